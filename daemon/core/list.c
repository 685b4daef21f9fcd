/* SPDX-License-Identifier: MIT */
#include "core/list.h"

#include <assert.h>
#include <string.h>

#include "base/alloc.h"
#include "core/save_area.h"

enum {
    EXPLAINED_BATCH_BYTES = 1 * MIB,
    /* Thousands of tasks can wait, most with one command of a few arguments. */
    SHORT_LIST_BYTES = 2 * KIB,
};

void workspace_trim(struct workspace *workspace)
{
    for (int kind = 0; kind < LAUNCH_MEMORY_COUNT; kind++)
        memory_release(TAKE_POINTER(workspace->memory[kind]));
}

/* Returns a new reference to at least `size` bytes. */
static struct memory *workspace_take(struct workspace *workspace, struct context *context,
                                     enum launch_memory kind, uint64_t size, struct error *error)
{
    struct memory **kept = &workspace->memory[kind];
    bool is_ours = kind >= LAUNCH_MEMORY_PRINTF;

    if (!*kept || (*kept)->span.size < size) {
        memory_release(*kept);
        *kept = memory_allocate(context, size,
                                is_ours ? DEVICE_MEMORY_CONTROL : DEVICE_MEMORY_SCRATCH, error);
        if (!*kept)
            return NULL;
        if (is_ours)
            launch_memory_reset(kind, (*kept)->span);
    }
    return memory_hold(*kept);
}

struct list *list_new(struct context *context, size_t count)
{
    struct list *list = XNEW(struct list);

    list->references = 1;
    list->context = context;
    list->count = count;
    list->expense = tenant_new_expense(context->tenant);
    if (count <= 1)
        arena_reserve(&list->arena, SHORT_LIST_BYTES);
    list->launches = ARENA_NEW(&list->arena, struct launch *, count);
    return list;
}

struct list *list_derive(struct list *base)
{
    struct list *list = list_new(base->context, base->count);

    memcpy(list->launches, base->launches, base->count * sizeof(struct launch *));
    list->base = list_hold(base);
    list->batch_bytes = base->batch_bytes;
    list->has_global_atomics = base->has_global_atomics;
    list->prints = base->prints;
    list->wants_save_area = base->wants_save_area;
    return list;
}

/* NULL if it is not set, or is the base's. */
static struct command *own_command(const struct list *list, size_t index)
{
    struct launch *launch = list->launches[index];

    if (!launch || (list->base && launch == list->base->launches[index]))
        return NULL;
    return CONTAINER_OF(launch, struct command, launch);
}

static void *copy_bytes(struct arena *arena, const void *bytes, size_t size)
{
    return size ? memcpy(arena_alloc_uninitialized(arena, size), bytes, size) : NULL;
}

static const struct launch_argument *copy_arguments(struct arena *arena,
                                                    const struct launch_request *request)
{
    struct launch_argument *arguments =
        copy_bytes(arena, request->arguments, request->argument_count * sizeof *arguments);

    for (size_t i = 0; i < request->argument_count; i++) {
        if (arguments[i].kind == LAUNCH_ARGUMENT_BYTES)
            arguments[i].bytes = copy_bytes(arena, arguments[i].bytes, arguments[i].size);
    }
    return arguments;
}

/* NULL if the argument is no buffer. */
static struct view *view_of_argument(const struct launch_request *request, size_t index)
{
    const struct launch_argument *argument = &request->arguments[index];

    return argument->kind == LAUNCH_ARGUMENT_BUFFER ? view_of_target(argument->buffer) : NULL;
}

struct command *list_set(struct list *list, size_t index, struct module *module,
                         const struct launch_request *request, struct error *error)
{
    struct command *command = ARENA_NEW(&list->arena, struct command, 1);
    struct launch_request own = *request;

    assert(!own_command(list, index));
    own.gpu = &list->context->device->gpu;
    own.program = module->program;
    own.arguments = copy_arguments(&list->arena, request);
    if (!launch_plan(&command->launch, &own, &list->arena, error) || !list_charge(list, error))
        return NULL;

    command->module = module_hold(module);
    for (size_t i = 0; i < own.argument_count; i++) {
        struct view *view = view_of_argument(&own, i);

        if (view)
            view_hold(view);
    }
    list->launches[index] = &command->launch;
    list->has_global_atomics |= own.kernel->has_global_atomics;
    list->prints |= command->launch.memory_bytes[LAUNCH_MEMORY_PRINTF] > 0;
    list->wants_save_area |=
        !own.kernel->disable_mid_thread_preemption && module != list->context->builtin;
    return command;
}

static bool provide_memory(struct list *list, struct workspace *workspace, enum launch_memory kind,
                           uint64_t size, struct error *error)
{
    list->memory[kind] = workspace_take(workspace, list->context, kind, size, error);
    for (size_t i = 0; list->memory[kind] && i < list->count; i++) {
        if (own_command(list, i) && list->launches[i]->memory_bytes[kind])
            list->launches[i]->memory[kind] = list->memory[kind]->span;
    }
    return list->memory[kind];
}

bool list_close(struct list *list, struct workspace *workspace, struct error *error)
{
    uint64_t sizes[LAUNCH_MEMORY_COUNT] = {0};

    for (size_t i = 0; i < list->count; i++) {
        if (!own_command(list, i))
            continue;
        for (int kind = 0; kind < LAUNCH_MEMORY_COUNT; kind++)
            sizes[kind] = MAX(sizes[kind], list->launches[i]->memory_bytes[kind]);

        uint64_t batch_bytes = batch_bytes_needed(list->launches[i]);
        list->batch_bytes = MAX(list->batch_bytes, batch_bytes);
    }
    for (int kind = 0; kind < LAUNCH_MEMORY_COUNT; kind++) {
        if (sizes[kind] && !provide_memory(list, workspace, kind, sizes[kind], error))
            return false;
    }
    return true;
}

bool list_record(struct list *list, struct error *error)
{
    return recording_make(&list->recording, list->launches, list->count, list->context,
                          &list->arena, error);
}

struct recording *list_recording(struct list *list)
{
    struct recording *recording = list->base ? &list->base->recording : &list->recording;

    return recording->memory ? recording : NULL;
}

void *list_allocate(struct list *list, size_t size)
{
    return arena_alloc(&list->arena, 1, size);
}

bool list_charge(struct list *list, struct error *error)
{
    return expense_raise(&list->expense, sizeof *list + arena_held_bytes(&list->arena), error);
}

void list_pin(struct list *list, bool pinned)
{
    const int change = pinned - list->is_pinned;

    list->is_pinned = pinned;
    for (size_t i = 0; change && i < list->count; i++) {
        const struct launch_request *request = &list->launches[i]->request;

        list_command(list, i)->module->pins += change;
        for (size_t a = 0; a < request->argument_count; a++) {
            struct view *view = view_of_argument(request, a);

            if (view)
                view->pins += change;
        }
    }
}

static void finish_command(struct command *command)
{
    const struct launch_request *request = &command->launch.request;

    for (size_t i = 0; i < request->argument_count; i++)
        view_release(view_of_argument(request, i));
    for (size_t i = 0; i < ARRAY_SIZE(command->views); i++)
        view_release(command->views[i]);
    module_release(command->module);
}

void list_release(struct list *list)
{
    while (list && --list->references == 0) {
        struct list *base = list->base;

        list_pin(list, false);
        for (size_t i = 0; i < list->count; i++) {
            struct command *command = own_command(list, i);

            if (command)
                finish_command(command);
        }
        for (int kind = 0; kind < LAUNCH_MEMORY_COUNT; kind++)
            memory_release(list->memory[kind]);
        memory_release(list->recording.memory);
        arena_finish(&list->arena);
        expense_finish(&list->expense);
        free(list);
        list = base;
    }
}

size_t list_explain(const struct list *list, size_t first, const struct explain_visitor *visitor,
                    struct error *error)
{
    CLEANUP(memory_release)
    struct memory *block = memory_allocate(
        list->context, MAX(list->batch_bytes, EXPLAINED_BATCH_BYTES), DEVICE_MEMORY_CONTROL, error);
    struct save_area save_area = {0};
    struct batch batch;

    if (!block)
        return 0;
    save_area_provide(&save_area, list->context, 0);
    batch_begin(&batch, &list->context->device->gpu, block->span);
    batch.save_area = save_area_addresses(&save_area);
    for (size_t i = first; i < list->count; i++) {
        if (!batch_add(&batch, list->launches[i]) || launch_ends_batch(list->launches[i]))
            break;
    }
    batch_end(&batch);
    batch_explain(&batch, (const struct launch *const *)list->launches + first, visitor);
    save_area_release(&save_area);
    return batch.launch_count;
}
