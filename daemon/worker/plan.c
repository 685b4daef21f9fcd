#include "worker/plan.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "worker/bounds.h"

static void note_use(struct use **list, struct entry *entry, const struct scope *scope)
{
    if (entry->mark == scope->session->last_mark)
        return;
    entry->mark = scope->session->last_mark;

    struct use *use = ARENA_NEW(scope->arena, struct use, 1);
    *use = (struct use){entry, *list};
    *list = use;
}

static bool resolve_argument(struct plan *plan, const struct scope *scope,
                             const struct argument_request *given, struct launch_argument *out,
                             struct error *error)
{
    if (given->buffer) {
        struct buffer *buffer =
            session_find_buffer(scope->session, &scope->buffers, given->buffer, error);
        if (!buffer)
            return false;
        note_use(&plan->buffers, &buffer->entry, scope);
        *out = (struct launch_argument){LAUNCH_ARGUMENT_BUFFER, .buffer = &buffer->target,
                                        .offset = given->offset.value};
    } else if (given->integer.given) {
        *out = (struct launch_argument){LAUNCH_ARGUMENT_INTEGER, .integer = given->integer.value};
    } else if (given->real.given) {
        *out = (struct launch_argument){LAUNCH_ARGUMENT_REAL, .real = given->real.value};
    } else if (given->base64.bytes) {
        *out = (struct launch_argument){LAUNCH_ARGUMENT_BYTES, .bytes = given->base64.bytes,
                                        .size = given->base64.size};
    } else if (given->local.given) {
        *out = (struct launch_argument){LAUNCH_ARGUMENT_LOCAL, .local_bytes = given->local.value};
    } else if (given->sampler) {
        *out = (struct launch_argument){LAUNCH_ARGUMENT_SAMPLER, .sampler = *given->sampler};
    } else {
        *out = (struct launch_argument){.kind = LAUNCH_ARGUMENT_NULL};
    }
    return true;
}

static struct module *resolve_module(const struct scope *scope, struct count id,
                                     struct error *error)
{
    struct module *module =
        id.given ? session_find_module(scope->session, id.value, error) : scope->module;

    if (module && module->gpu != scope->gpu) {
        error_set(error, ERROR_INVALID_JOB, "", "program %" PRIu64 " was loaded for %s", id.value,
                  module->gpu->product->target);
        module = NULL;
    }
    if (!module)
        error_nest_field(error, "program");
    return module;
}

bool scope_use_program(struct scope *scope, const struct job_request *job, struct error *error)
{
    if (job->program.given)
        return (scope->module = resolve_module(scope, job->program, error));
    return scope->session->modules.count || FAIL(error, ERROR_INVALID_JOB, "dispatches[0].program",
                                                 "this connection has no programs");
}

static void set_sizes(uint64_t sizes[3], const struct dimensions *given)
{
    if (given->count)
        memcpy(sizes, given->values, sizeof given->values);
}

static bool plan_dispatch(struct plan *plan, const struct scope *scope,
                          const struct dispatch_request *dispatch, struct launch *launch,
                          struct error *error)
{
    struct module *module = resolve_module(scope, dispatch->program, error);

    if (!module)
        return false;
    note_use(&plan->modules, &module->entry, scope);

    struct launch_argument *arguments =
        arena_alloc_uninitialized(scope->arena, dispatch->args.count * sizeof *arguments);
    struct launch_request request = {
        .gpu = scope->gpu,
        .program = module->program,
        .kernel = program_find_kernel(module->program, dispatch->kernel, error),
        .dimensions = dispatch->global.count,
        .arguments = arguments,
        .argument_count = dispatch->args.count,
    };
    if (!request.kernel)
        return false;
    set_sizes(request.global, &dispatch->global);
    set_sizes(request.local, &dispatch->local);
    set_sizes(request.offset, &dispatch->offset);

    for (size_t i = 0; i < dispatch->args.count; i++) {
        if (!resolve_argument(plan, scope, &dispatch->args.items[i], &arguments[i], error)) {
            error_nest_field(error, "args[%zu]", i);
            return false;
        }
    }
    return launch_plan(launch, &request, scope->arena, error);
}

bool plan_dispatches(struct plan *plan, struct scope *scope, const struct job_request *job,
                     struct error *error)
{
    struct launch *launches = ARENA_NEW(scope->arena, struct launch, job->dispatches.count);

    scope->session->last_mark++;
    plan->count = job->dispatches.count;
    plan->launches = ARENA_NEW(scope->arena, struct launch *, plan->count);
    for (size_t i = 0; i < plan->count; i++) {
        plan->launches[i] = &launches[i];
        if (!plan_dispatch(plan, scope, &job->dispatches.items[i], &launches[i], error)) {
            error_nest_field(error, "dispatches[%zu]", i);
            return false;
        }
    }
    return true;
}

/* A launch that has only its request so far, with arguments of its own. */
static struct launch *reopen(const struct launch *original, struct arena *arena)
{
    struct launch *launch = ARENA_NEW(arena, struct launch, 1);
    struct launch_request *request = &launch->request;
    size_t size = original->request.argument_count * sizeof *request->arguments;

    *request = original->request;
    request->arguments = memcpy(arena_alloc_uninitialized(arena, size), request->arguments, size);
    if (original->local_chosen)
        memset(request->local, 0, sizeof request->local);
    return launch;
}

static bool apply_change(struct plan *plan, const struct plan *base, const struct scope *scope,
                         const struct change_request *change, struct error *error)
{
    uint64_t index = change->dispatch.value, argument = change->argument.value;

    if (index >= plan->count)
        return FAIL(error, ERROR_INVALID_JOB, "dispatch",
                    "there is no dispatch %" PRIu64 ": %zu were prepared", index, plan->count);
    if (plan->launches[index] == base->launches[index])
        plan->launches[index] = reopen(base->launches[index], scope->arena);

    struct launch_request *request = &plan->launches[index]->request;
    if (!request_check_dimensions(&change->global, request->dimensions, "global", error) ||
        !request_check_dimensions(&change->local, request->dimensions, "local", error) ||
        !request_check_dimensions(&change->offset, request->dimensions, "offset", error))
        return false;
    set_sizes(request->global, &change->global);
    set_sizes(request->local, &change->local);
    set_sizes(request->offset, &change->offset);

    if (!change->value)
        return true;
    if (argument >= request->argument_count)
        return FAIL(error, ERROR_INVALID_JOB, "argument",
                    "there is no argument %" PRIu64 ": kernel \"%s\" takes %zu", argument,
                    SHORT_NAME(request->kernel->name), request->argument_count);
    if (!resolve_argument(plan, scope, change->value,
                          (struct launch_argument *)&request->arguments[argument], error)) {
        error_nest_field(error, "value");
        return false;
    }
    return true;
}

/* The member of a change that sets this field of a dispatch; NULL if it has none. */
static const char *member_for_field(const struct change_request *change, const char *field)
{
    char argument[32];

    snprintf(argument, sizeof argument, "args[%" PRIu64 "]", change->argument.value);
    if (change->value && strstr(field, argument))
        return ".value";
    if (change->global.count && strstr(field, "global"))
        return ".global";
    if (change->local.count && strstr(field, "local"))
        return ".local";
    return change->offset.count && strstr(field, "offset") ? ".offset" : NULL;
}

/* Moves the blame from a dispatch's field to the change that set it, or else to its last change. */
static void blame_change(const struct job_request *job, size_t dispatch, struct error *error)
{
    const char *blamed_member = NULL;
    size_t blamed = 0;

    for (size_t i = 0; i < job->changes.count; i++) {
        if (job->changes.items[i].dispatch.value != dispatch)
            continue;

        const char *member = member_for_field(&job->changes.items[i], error->subject);
        if (member || !blamed_member) {
            blamed = i;
            blamed_member = member;
        }
    }
    snprintf(error->subject, sizeof error->subject, "changes[%zu]%s", blamed, blamed_member ?: "");
}

bool plan_changes(struct plan *plan, const struct plan *base, struct scope *scope,
                  const struct job_request *job, struct error *error)
{
    size_t table_bytes = base->count * sizeof(struct launch *);

    *plan = (struct plan){.launches = base->launches, .count = base->count};
    scope->session->last_mark++;
    for (const struct use *use = base->buffers; use; use = use->next)
        note_use(&plan->buffers, use->entry, scope);
    if (!job->changes.count)
        return true;

    plan->launches = arena_alloc_uninitialized(scope->arena, table_bytes);
    memcpy(plan->launches, base->launches, table_bytes);
    for (size_t i = 0; i < job->changes.count; i++) {
        if (!apply_change(plan, base, scope, &job->changes.items[i], error)) {
            error_nest_field(error, "changes[%zu]", i);
            return false;
        }
    }
    for (size_t i = 0; i < plan->count; i++) {
        if (plan->launches[i] == base->launches[i])
            continue;
        struct launch_request request = plan->launches[i]->request;
        if (!launch_plan(plan->launches[i], &request, scope->arena, error)) {
            if (error->kind == ERROR_INVALID_JOB)
                blame_change(job, i, error);
            return false;
        }
    }
    return true;
}

static bool is_own(const struct plan *plan, const struct plan *base, size_t index)
{
    return !base || plan->launches[index] != base->launches[index];
}

void plan_measure(struct plan *plan, const struct plan *base,
                  struct gpu_span spans[LAUNCH_MEMORY_COUNT])
{
    plan->batch_bytes = base ? base->batch_bytes : 0;
    for (size_t i = 0; i < plan->count; i++) {
        if (!is_own(plan, base, i))
            continue;
        for (int kind = 0; kind < LAUNCH_MEMORY_COUNT; kind++)
            spans[kind].size = MAX(spans[kind].size, plan->launches[i]->memory_bytes[kind]);

        uint64_t batch_bytes = batch_bytes_needed(plan->launches[i]);
        plan->batch_bytes = MAX(plan->batch_bytes, batch_bytes);
    }
}

void plan_assign_memory(struct plan *plan, const struct plan *base,
                        const struct gpu_span spans[LAUNCH_MEMORY_COUNT])
{
    for (int kind = 0; kind < LAUNCH_MEMORY_COUNT; kind++) {
        for (size_t i = 0; spans[kind].size && i < plan->count; i++) {
            if (is_own(plan, base, i) && plan->launches[i]->memory_bytes[kind])
                plan->launches[i]->memory[kind] = spans[kind];
        }
    }
}

bool plan_provide_memory(struct plan *plan, const struct plan *base, struct session *session,
                         struct error *error)
{
    struct gpu_span spans[LAUNCH_MEMORY_COUNT] = {0};

    plan_measure(plan, base, spans);
    for (int kind = 0; kind < LAUNCH_MEMORY_COUNT; kind++) {
        if (!spans[kind].size)
            continue;
        plan->memory[kind] = session_launch_memory(session, kind, spans[kind].size, error);
        if (!plan->memory[kind])
            return false;
        spans[kind] = plan->memory[kind]->span;
    }
    plan_assign_memory(plan, base, spans);
    return true;
}

void plan_finish(struct plan *plan)
{
    for (int kind = 0; kind < LAUNCH_MEMORY_COUNT; kind++)
        memory_release(TAKE_POINTER(plan->memory[kind]));
}

struct hint_list plan_hints(const struct plan *plan, const struct program *program,
                            struct arena *arena)
{
    size_t own = program ? program->hint_count : 0;
    size_t room = MIN(own + plan->count * LAUNCH_MAX_HINTS, MAX_HINTS);
    struct hint_list list = {.items = ARENA_NEW(arena, struct placed_hint, room)};

    for (size_t i = 0; i < own && list.count < room; i++)
        list.items[list.count++].hint = program->hints[i];
    for (size_t i = 0; i < plan->count && list.count < room; i++) {
        struct hint hints[LAUNCH_MAX_HINTS];
        size_t count = launch_hints(plan->launches[i], arena, hints);
        for (size_t h = 0; h < count && list.count < room; h++)
            list.items[list.count++] =
                (struct placed_hint){hints[h], {true, i}, plan->launches[i]->request.dimensions};
    }
    return list;
}
