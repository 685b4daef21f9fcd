/* SPDX-License-Identifier: MIT */
#include "core/watch.h"

#include "base/alloc.h"
#include "zebin/source.h"

/* The compiler aligns variables, and their end, by no more than this. */
#define MAX_LOCAL_PADDING_BYTES 64

bool watch_is_possible(const struct device *device, const char *feature, struct error *error)
{
    return device->is_software ||
           FAIL(error, ERROR_UNSUPPORTED, feature,
                "only the software GPU can check kernels or count what they do; in place of %s use "
                "soft-%s, which a daemon has with soft_devices on",
                device->name, device->gpu.product->target);
}

static void add(struct soft_ranges *ranges, struct soft_range range)
{
    if (range.span.size)
        *XAPPEND(ranges->items, ranges->count) = range;
}

static int compare_ranges(const void *left, const void *right)
{
    const struct soft_range *a = left, *b = right;

    return (a->span.address > b->span.address) - (a->span.address < b->span.address);
}

/* Arguments may be views of the same bytes. */
static void put_in_order(struct soft_ranges *ranges)
{
    size_t kept = 0;

    if (ranges->count)
        qsort(ranges->items, ranges->count, sizeof *ranges->items, compare_ranges);
    for (size_t i = 0; i < ranges->count; i++) {
        const struct soft_range *range = &ranges->items[i];
        struct soft_range *last = kept ? &ranges->items[kept - 1] : NULL;

        if (last && range->span.address - last->span.address < last->span.size) {
            last->span.size =
                MAX(last->span.size, range->span.address + range->span.size - last->span.address);
            last->may_race |= range->may_race;
        } else {
            ranges->items[kept++] = *range;
        }
    }
    ranges->count = kept;
}

static bool is_argument(const struct launch_request *request, const struct memory *memory)
{
    for (size_t i = 0; i < request->argument_count; i++) {
        if (request->arguments[i].kind == LAUNCH_ARGUMENT_BUFFER &&
            view_of_target(request->arguments[i].buffer)->memory == memory)
            return true;
    }
    return false;
}

static void add_arguments(struct soft_ranges *ranges, const struct launch_request *request)
{
    for (size_t i = 0; i < request->argument_count; i++) {
        if (request->arguments[i].kind != LAUNCH_ARGUMENT_BUFFER)
            continue;

        const struct program_parameter *parameter = &request->kernel->parameters[i];
        const struct view *view = view_of_target(request->arguments[i].buffer);
        add(ranges,
            (struct soft_range){
                {view->target.address, view->target.size, view->memory->span.map + view->offset},
                .is_object = true,
                .may_race = parameter->kind == PARAMETER_BUFFER && !parameter->read_only,
                .is_poisoned = &view->memory->is_poisoned,
            });
    }
}

/* A kernel can follow a stored pointer to any buffer. But if it is given part of one, it has no
 * business in the rest. */
static void add_other_buffers(struct soft_ranges *ranges, struct context *context,
                              const struct launch_request *request)
{
    const uint64_t globals = request->program->segments[PROGRAM_SEGMENT_GLOBALS].address;
    struct memory *memory;

    LIST_FOREACH(memory, &context->buffers, link) {
        const uint64_t address = memory->span.address;

        if (!is_argument(request, memory))
            add(ranges,
                (struct soft_range){
                    memory->span,
                    .may_race = address >= DEVICE_FIRST_CHOSEN_ADDRESS || address == globals,
                    .is_poisoned = &memory->is_poisoned,
                });
    }
}

static void add_plumbing(struct soft_ranges *ranges, const struct launch *launch,
                         struct gpu_span batch)
{
    add(ranges, (struct soft_range){batch, .is_plumbing = true});
    add(ranges, (struct soft_range){launch->request.program->segments[PROGRAM_SEGMENT_CODE],
                                    .is_plumbing = true});
    for (int kind = LAUNCH_MEMORY_PRINTF; kind < LAUNCH_MEMORY_COUNT; kind++) {
        if (launch->memory_bytes[kind])
            add(ranges, (struct soft_range){launch->memory[kind], .is_plumbing = true});
    }
}

static struct soft_range local_range(uint32_t address, uint64_t size, bool is_object)
{
    return (struct soft_range){{address, size, NULL}, .is_object = is_object};
}

/* Between the variables that we know of lies padding, or what the compiler keeps there for group
 * functions and for variables that it has split. */
static void add_local_gap(struct soft_ranges *ranges, const struct program_kernel *kernel,
                          uint32_t start, uint32_t end)
{
    if (!kernel_lists_local_memory(kernel) || end - start >= MAX_LOCAL_PADDING_BYTES)
        add(ranges, local_range(start, end - start, false));
}

static void add_local_memory(struct soft_ranges *ranges, const struct launch *launch)
{
    const struct program_kernel *kernel = launch->request.kernel;
    uint32_t end = 0;

    for (size_t i = 0; i < kernel->local_variable_count; i++) {
        const struct local_variable *variable = &kernel->local_variables[i];

        add_local_gap(ranges, kernel, end, variable->offset);
        add(ranges, local_range(variable->offset, variable->size, true));
        end = variable->offset + variable->size;
    }
    add_local_gap(ranges, kernel, end, kernel->slm_bytes);

    for (size_t i = 0; i < kernel->parameter_count; i++) {
        if (kernel->parameters[i].kind == PARAMETER_LOCAL)
            add(ranges, local_range(launch_local_address(launch, i),
                                    launch->request.arguments[i].local_bytes, true));
    }
}

static struct soft_private private_space(const struct launch *launch, enum launch_memory kind,
                                         uint64_t stride, uint64_t used_bytes)
{
    return (struct soft_private){launch_memory_address(launch, kind), launch->memory_bytes[kind],
                                 stride, used_bytes, .spill_start = UINT64_MAX};
}

static void describe_private_memory(struct soft_private *spaces, const struct launch *launch)
{
    const struct program_kernel *kernel = launch->request.kernel;
    const bool shares_scratch = !kernel->scratch_bytes[1] && !kernel->private_bytes;

    for (unsigned slot = 0; slot < SCRATCH_SLOTS; slot++)
        spaces[slot] = private_space(launch, LAUNCH_MEMORY_SCRATCH + slot,
                                     launch->scratch_bytes[slot], kernel->scratch_bytes[slot]);
    spaces[SCRATCH_SLOTS] =
        private_space(launch, LAUNCH_MEMORY_PRIVATE, kernel->private_bytes, kernel->private_bytes);

    /* The size of scratch is rounded up. Where variables and spills share it, spills come last. */
    if (kernel->spill_bytes)
        spaces[0].spill_start = shares_scratch ? kernel->variable_bytes : 0;
    else if (shares_scratch && kernel->variable_bytes && !kernel->has_stack_calls)
        spaces[0].used_bytes = MIN(spaces[0].used_bytes, kernel->variable_bytes);
}

static void describe_groups(struct soft_watch *watch, const struct launch *launch)
{
    const struct program_kernel *kernel = launch->request.kernel;
    const uint32_t *required = kernel->required_group_size;

    for (unsigned axis = 0; axis < 3; axis++)
        watch->group_counts[axis] = MAX(launch->group_count[axis], 1);
    watch->group_threads = 1;
    for (size_t i = 0; i < launch->region_count; i++)
        watch->group_threads = MAX(watch->group_threads, launch->regions[i].threads_per_group);
    watch->slm_bytes = launch->slm_bytes;
    watch->is_assembled = !launch->request.program->from_compiler;
    watch->has_work_items = kernel->simd > 1 && !watch->is_assembled;
    watch->samples_images = kernel_may_use(kernel, KERNEL_USES_SAMPLING);

    /* The compiler drops the barriers of a group that it knows to be one thread. */
    watch->lanes_keep_step =
        kernel_may_use(kernel, KERNEL_USES_GROUP_FUNCTIONS) ||
        (required[0] && !kernel->barrier_count && kernel_may_use(kernel, KERNEL_USES_BARRIERS));
}

static void release(struct soft_watch *watch)
{
    free(watch->global.items);
    free(watch->local.items);
    arena_finish(&watch->arena);
    expense_finish(&watch->expense);
    free(watch);
}

struct soft_watch *watch_new(struct context *context, const struct launch *launch,
                             struct gpu_span batch, bool checks, bool counts, struct error *error)
{
    struct soft_watch *watch = XNEW(struct soft_watch);

    watch->checks = checks;
    watch->counts = counts;
    watch->expense = tenant_new_expense(context->tenant);
    describe_groups(watch, launch);
    describe_private_memory(watch->private_spaces, launch);
    add_local_memory(&watch->local, launch);
    add_arguments(&watch->global, &launch->request);
    add_other_buffers(&watch->global, context, &launch->request);
    add_plumbing(&watch->global, launch, batch);
    put_in_order(&watch->global);

    if (tenant_charge(context->tenant, soft_watch_mapped_bytes(watch), error))
        return watch;
    error_add_context(error,
                      "checking takes %d times the size of the buffers that a kernel can write",
                      SOFT_SHADOW_FACTOR);
    release(watch);
    return NULL;
}

void watch_free(struct context *context, struct soft_watch *watch)
{
    if (!watch)
        return;
    tenant_refund(context->tenant, soft_watch_mapped_bytes(watch));
    release(watch);
}
