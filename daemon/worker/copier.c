/* SPDX-License-Identifier: MIT */
#include "worker/copier.h"

__asm__(".pushsection .rodata\n"
        "builtin_kernels: .incbin \"daemon/worker/kernels.ar\"\n"
        "builtin_kernels_end:\n"
        ".popsection");
extern const char builtin_kernels[], builtin_kernels_end[];

enum {
    ITEM_BYTES = 16,
    GROUP_ITEMS = 128,
};

static bool load_kernel(struct copier *copier, struct error *error)
{
    struct allocator *allocator = copier->executor->allocator;
    CLEANUP(zebin_archive_close) struct zebin_archive archive = {0};

    if (!zebin_archive_open(&archive, builtin_kernels, builtin_kernels_end - builtin_kernels,
                            error))
        return false;

    CLEANUP(module_free)
    struct module *module =
        module_decode(&archive, &allocator->device->gpu, allocator->tenant, error);
    if (!module || !module_place(module, allocator, error))
        return false;

    copier->kernel = program_find_kernel(module->program, "copy", error);
    copier->module = TAKE_POINTER(module);
    return copier->kernel;
}

bool copier_open(struct copier *copier, struct error *error)
{
    if (!copier->module && !load_kernel(copier, error))
        return false;
    if (!copier->window)
        copier->window = memory_allocate(copier->executor->allocator, COPIER_WINDOW_BYTES,
                                         DEVICE_MEMORY_MAPPED, 0, error);
    return copier->window && executor_reserve(copier->executor, 0, error);
}

void copier_close(struct copier *copier)
{
    if (copier->module)
        module_free(TAKE_POINTER(copier->module));
    memory_release(TAKE_POINTER(copier->window));
    arena_finish(&copier->arena);
}

struct memory *copier_take_window(struct copier *copier, struct error *error)
{
    /* A cancelled call keeps its window for as long as its thread is stuck in a file. */
    if (copier->window && copier->window->references > 1)
        memory_release(TAKE_POINTER(copier->window));
    return copier_open(copier, error) ? memory_hold(copier->window) : NULL;
}

static bool plan_copy(struct copier *copier, uint64_t first, uint64_t end, struct error *error)
{
    const struct launch_request request = {
        .gpu = copier->module->gpu,
        .program = copier->module->program,
        .kernel = copier->kernel,
        .dimensions = 1,
        .global = {align_up(div_round_up(end, ITEM_BYTES), GROUP_ITEMS)},
        .local = {GROUP_ITEMS},
        .arguments = copier->arguments,
        .argument_count = ARRAY_SIZE(copier->arguments),
    };
    struct launch_argument *argument = copier->arguments;

    *argument++ = (struct launch_argument){LAUNCH_ARGUMENT_BUFFER, .buffer = &copier->to};
    *argument++ = (struct launch_argument){LAUNCH_ARGUMENT_BUFFER, .buffer = &copier->from};
    *argument++ = (struct launch_argument){LAUNCH_ARGUMENT_INTEGER, .integer = (int64_t)first};
    *argument = (struct launch_argument){LAUNCH_ARGUMENT_INTEGER, .integer = (int64_t)end};
    arena_reset(&copier->arena);
    return launch_plan(&copier->launch, &request, &copier->arena, error);
}

bool copier_start(struct copier *copier, const struct memory *window, struct gpu_span card,
                  bool to_card, struct error *error)
{
    const uint64_t first = copier_lead(card.address), end = first + card.size;
    const struct launch_buffer on_card = {.address = card.address - first, .size = end};
    const struct launch_buffer in_window = {.address = window->span.address, .size = end};

    copier->to = to_card ? on_card : in_window;
    copier->from = to_card ? in_window : on_card;
    if (!plan_copy(copier, first, end, error))
        return false;

    /* A client's kernel can overwrite ours, so a copy has a deadline too. */
    copier->launches[0] = &copier->launch;
    copier->execution = (struct execution){
        .launches = copier->launches,
        .count = 1,
        .total = 1,
        .timeout_ms = tenant_limits(copier->module->tenant)->default_timeout_ms,
        .goes_first = true,
        .error = error,
    };
    return executor_add(copier->executor, &copier->execution, batch_bytes_needed(&copier->launch),
                        error);
}
