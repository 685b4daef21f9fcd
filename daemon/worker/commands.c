#include "worker/commands.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "core/builtin.h"

#define INVALID(error, field, ...) FAIL(error, ERROR_INVALID_JOB, field, __VA_ARGS__)

struct part {
    struct view *view;
    struct part *next;
};

static bool suits(const struct scope *scope, const struct context *context)
{
    return context->device->gpu.product == scope->context->device->gpu.product;
}

static struct module *find_module(const struct scope *scope, struct count id, struct error *error)
{
    struct module *module =
        id.given ? session_find_module(scope->session, id.value, error) : scope->module;

    if (!id.given && !module) {
        error_set(error, ERROR_INVALID_JOB, "", "\"program\" is missing");
    } else if (module && !suits(scope, module->context)) {
        error_set(error, ERROR_INVALID_JOB, "", "program %" PRIu64 " was loaded for %s", id.value,
                  module->context->device->gpu.product->target);
        module = NULL;
    }
    if (!module)
        error_nest_field(error, "program");
    return module;
}

bool scope_use_program(struct scope *scope, const struct job_request *job, struct error *error)
{
    if (!job->program.given)
        return scope->session->modules.count ||
               INVALID(error, "dispatches[0].program", "this connection has no programs");

    struct module *module = find_module(scope, job->program, error);
    if (module)
        scope->module = module_hold(module);
    return module;
}

struct view *scope_view_of(struct scope *scope, const struct buffer *buffer, struct error *error)
{
    if (buffer->view && suits(scope, buffer->view->memory->context))
        return buffer->view;

    struct buffer *stand_in = registry_find(&scope->buffers, BY_NAME(buffer->name));
    if (stand_in)
        return stand_in->view;
    stand_in = buffer_new_like(buffer);
    registry_add(&scope->buffers, BY_NAME(stand_in->name), stand_in);
    return buffer_place(stand_in, scope->context, error) ? stand_in->view : NULL;
}

bool scope_check_time(const struct scope *scope, struct error *error)
{
    return !scope->deadline_ns || coarse_monotonic_ns() < scope->deadline_ns ||
           FAIL(error, ERROR_TIMED_OUT, NULL, "the run's time ran out while it was being checked");
}

void scope_finish(struct scope *scope)
{
    struct buffer *buffer;

    while ((buffer = registry_pop(&scope->buffers)))
        buffer_free(buffer);
    for (; scope->parts; scope->parts = scope->parts->next)
        view_release(scope->parts->view);
    module_release(TAKE_POINTER(scope->module));
}

/* Dispatches */

static bool resolve_part(struct scope *scope, const struct buffer *buffer, const struct view *whole,
                         const struct argument_request *given, struct launch_argument *out,
                         struct error *error)
{
    if (whole->target.image)
        return INVALID(error, "size", "an image is passed whole");
    if (!buffer_check_range(buffer, given->offset.value, given->size.value, "size", error))
        return false;

    struct part *part = arena_alloc_uninitialized(scope->arena, sizeof *part);
    part->view =
        view_new(whole->memory, whole->offset + given->offset.value, given->size.value, NULL);
    part->next = scope->parts;
    scope->parts = part;
    *out = (struct launch_argument){LAUNCH_ARGUMENT_BUFFER, .buffer = &part->view->target};
    return true;
}

static bool resolve_pointer(struct scope *scope, const struct argument_request *given,
                            struct launch_argument *out, struct error *error)
{
    const struct buffer *buffer =
        given->buffer ? session_find_buffer(scope->session, &scope->buffers, given->buffer, error)
                      : session_find_address(scope->session, given->address.value);

    if (!buffer && !given->buffer) {
        *out =
            (struct launch_argument){LAUNCH_ARGUMENT_STRAY, .stray_address = given->address.value};
        return true;
    }

    const struct view *view = buffer ? scope_view_of(scope, buffer, error) : NULL;
    if (!view)
        return false;
    if (given->size.given)
        return resolve_part(scope, buffer, view, given, out, error);
    *out = (struct launch_argument){
        LAUNCH_ARGUMENT_BUFFER, .buffer = &view->target,
        .offset = given->buffer ? given->offset.value : given->address.value - buffer->address};
    return true;
}

static struct hw_sampler sampler_of(const struct sampler_request *given)
{
    struct hw_sampler sampler = given->state;

    sampler.limits_lod = given->min_lod.given || given->max_lod.given;
    sampler.min_lod = (float)given->min_lod.value;
    sampler.max_lod = given->max_lod.given ? (float)given->max_lod.value : INFINITY;
    return sampler;
}

static bool resolve_argument(struct scope *scope, const struct argument_request *given,
                             struct launch_argument *out, struct error *error)
{
    if (given->buffer || given->address.given)
        return resolve_pointer(scope, given, out, error);

    if (given->integer.given) {
        *out = (struct launch_argument){LAUNCH_ARGUMENT_INTEGER, .integer = given->integer.value};
    } else if (given->real.given) {
        *out = (struct launch_argument){LAUNCH_ARGUMENT_REAL, .real = given->real.value};
    } else if (given->base64.bytes) {
        *out = (struct launch_argument){LAUNCH_ARGUMENT_BYTES, .bytes = given->base64.bytes,
                                        .size = given->base64.size};
    } else if (given->local.given) {
        *out = (struct launch_argument){LAUNCH_ARGUMENT_LOCAL, .local_bytes = given->local.value};
    } else if (given->sampler) {
        *out = (struct launch_argument){LAUNCH_ARGUMENT_SAMPLER,
                                        .sampler = sampler_of(given->sampler)};
    } else {
        *out = (struct launch_argument){.kind = LAUNCH_ARGUMENT_NULL};
    }
    return true;
}

static void set_sizes(uint64_t sizes[3], const struct dimensions *given)
{
    if (given->count)
        memcpy(sizes, given->values, sizeof given->values);
}

static const struct program_kernel *find_kernel(const struct program *program,
                                                const struct dispatch_request *dispatch,
                                                struct error *error)
{
    if (dispatch->kernel)
        return program_find_kernel(program, dispatch->kernel, error);
    if (dispatch->kernel_index < program->kernel_count)
        return &program->kernels[dispatch->kernel_index];
    error_set(error, ERROR_INVALID_JOB, "kernel", "there is no kernel %u: the program has %zu",
              dispatch->kernel_index, program->kernel_count);
    return NULL;
}

static bool set_dispatch(struct list *list, size_t index, struct scope *scope,
                         const struct dispatch_request *dispatch, struct error *error)
{
    struct module *module = find_module(scope, dispatch->program, error);

    if (!module)
        return false;

    struct launch_argument *arguments =
        arena_alloc_uninitialized(scope->arena, dispatch->args.count * sizeof *arguments);
    struct launch_request request = {
        .kernel = find_kernel(module->program, dispatch, error),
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
        if (!resolve_argument(scope, &dispatch->args.items[i], &arguments[i], error)) {
            error_nest_field(error, "args[%zu]", i);
            return false;
        }
    }
    return list_set(list, index, module, &request, error);
}

struct list *list_of_dispatches(struct scope *scope, const struct job_request *job,
                                struct error *error)
{
    CLEANUP(list_release) struct list *list = list_new(scope->context, job->dispatches.count);

    for (size_t i = 0; i < list->count; i++) {
        if (i && !scope_check_time(scope, error))
            return NULL;
        if (!set_dispatch(list, i, scope, &job->dispatches.items[i], error)) {
            error_nest_field(error, "dispatches[%zu]", i);
            return NULL;
        }
    }
    return TAKE_POINTER(list);
}

/* Copies and fills */

static struct box box_of(const struct dimensions *size)
{
    return (struct box){size->values[0], size->count > 1 ? size->values[1] : 1,
                        size->count > 2 ? size->values[2] : 1};
}

static bool resolve_place(struct place *place, struct scope *scope, const char *field,
                          const struct place_request *given, struct box box, struct error *error)
{
    const struct buffer *buffer = session_find_buffer(scope->session, NULL, given->buffer, error);
    bool found = false;

    if (!buffer) {
        error_nest_field(error, "buffer");
    } else if (!buffer->shape.format && given->level.given) {
        error_set(error, ERROR_INVALID_JOB, "level", "only an image has levels");
    } else if (!buffer->shape.format && given->origin.count) {
        error_set(error, ERROR_INVALID_JOB, "origin", "\"origin\" is for images; give \"offset\"");
    } else if (!buffer->shape.format) {
        *place = (struct place){buffer->view, .row_pitch = given->row_pitch.value,
                                .slice_pitch = given->slice_pitch.value};
        found = place_in_buffer(place, given->offset.value, box, error);
    } else if (given->offset.given || given->row_pitch.given || given->slice_pitch.given) {
        error_set(error, ERROR_INVALID_JOB, "",
                  "a place in an image has only \"origin\" and \"level\"");
    } else {
        *place = (struct place){.view = buffer->view};
        found = place_in_image(place, given->level.value, given->origin.values, box, error);
    }
    if (!found)
        error_nest_field(error, "%s", field);
    return found;
}

static bool set_copy(struct list *list, size_t index, struct scope *scope,
                     const struct copy_request *copy, struct error *error)
{
    const struct box box = box_of(&copy->size);
    struct place to, from;

    return resolve_place(&to, scope, "to", copy->to, box, error) &&
           resolve_place(&from, scope, "from", copy->from, box, error) &&
           list_set_copy(list, index, &to, &from, box, error);
}

static bool set_fill(struct list *list, size_t index, struct scope *scope,
                     const struct fill_request *fill, struct error *error)
{
    const struct box box = box_of(&fill->size);
    struct place to;

    return resolve_place(&to, scope, "to", fill->to, box, error) &&
           list_set_fill(list, index, &to, box, fill->pattern.bytes, fill->pattern.size, error);
}

struct list *list_of_commands(struct scope *scope, const struct job_request *job,
                              struct error *error)
{
    CLEANUP(list_release) struct list *list = list_new(scope->context, job->commands.count);

    for (size_t i = 0; i < list->count; i++) {
        const struct command_request *command = &job->commands.items[i];
        const char *member = command->copy ? "copy" : command->fill ? "fill" : "dispatch";
        bool is_set = command->copy   ? set_copy(list, i, scope, command->copy, error)
                      : command->fill ? set_fill(list, i, scope, command->fill, error)
                                      : set_dispatch(list, i, scope, command->dispatch, error);

        if (!is_set) {
            error_nest_field(error, "commands[%zu].%s", i, member);
            return NULL;
        }
    }
    return TAKE_POINTER(list);
}

/* Changes */

/* A dispatch as its changes have left it, and which of them set each part. */
struct draft {
    struct launch_request request;
    struct launch_argument *arguments;
    size_t last_change;
    struct count global_change, local_change, offset_change, *argument_changes;
};

static struct draft *draft_of(const struct launch *launch, struct arena *arena)
{
    struct draft *draft = ARENA_NEW(arena, struct draft, 1);
    const size_t count = launch->request.argument_count;

    draft->request = launch->request;
    draft->request.arguments = draft->arguments = ARENA_NEW(arena, struct launch_argument, count);
    draft->argument_changes = ARENA_NEW(arena, struct count, count);
    for (size_t i = 0; i < count; i++)
        draft->arguments[i] = launch->request.arguments[i];
    if (launch->local_chosen)
        memset(draft->request.local, 0, sizeof draft->request.local);
    return draft;
}

static bool change_sizes(const struct draft *draft, uint64_t sizes[3], struct count *changed_by,
                         const struct dimensions *given, const char *field, struct error *error)
{
    if (given->count)
        *changed_by = (struct count){true, draft->last_change};
    set_sizes(sizes, given);
    return request_check_dimensions(given, draft->request.dimensions, field, error);
}

static bool apply_change(struct draft *draft, struct scope *scope,
                         const struct change_request *change, struct error *error)
{
    struct launch_request *request = &draft->request;
    const uint64_t argument = change->argument.value;

    if (!change_sizes(draft, request->global, &draft->global_change, &change->global, "global",
                      error) ||
        !change_sizes(draft, request->local, &draft->local_change, &change->local, "local",
                      error) ||
        !change_sizes(draft, request->offset, &draft->offset_change, &change->offset, "offset",
                      error))
        return false;

    if (!change->value)
        return true;
    if (argument >= request->argument_count)
        return INVALID(error, "argument",
                       "there is no argument %" PRIu64 ": kernel \"%s\" takes %zu", argument,
                       SHORT_NAME(request->kernel->name), request->argument_count);
    draft->argument_changes[argument] = (struct count){true, draft->last_change};
    if (!resolve_argument(scope, change->value, &draft->arguments[argument], error)) {
        error_nest_field(error, "value");
        return false;
    }
    return true;
}

/* Moves the blame from a dispatch's field to the change that set it, or else to its last change. */
static void blame_change(const struct draft *draft, struct error *error)
{
    const size_t length = strcspn(error->subject, "[");
    const uint64_t index =
        error->subject[length] ? strtoul(error->subject + length + 1, NULL, 10) : 0;
    const struct {
        const char *field, *member;
        struct count change;
    } parts[] = {
        {"global", ".global", draft->global_change},
        {"local", ".local", draft->local_change},
        {"offset", ".offset", draft->offset_change},
        {"args", ".value",
         index < draft->request.argument_count ? draft->argument_changes[index]
                                               : (struct count){0}},
    };
    uint64_t change = draft->last_change;
    const char *member = "";

    error->subject[length] = '\0';
    for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
        if (parts[i].change.given && !strcmp(error->subject, parts[i].field)) {
            change = parts[i].change.value;
            member = parts[i].member;
        }
    }
    snprintf(error->subject, sizeof error->subject, "changes[%" PRIu64 "]%s", change, member);
}

static bool draft_change(struct draft **drafts, struct scope *scope, const struct list *base,
                         const struct change_request *change, size_t number, struct error *error)
{
    const uint64_t index = change->dispatch.value;

    if (index >= base->count)
        return INVALID(error, "dispatch", "there is no dispatch %" PRIu64 ": %zu were prepared",
                       index, base->count);
    if (!drafts[index])
        drafts[index] = draft_of(base->launches[index], scope->arena);
    drafts[index]->last_change = number;
    return apply_change(drafts[index], scope, change, error);
}

struct list *list_of_changes(struct scope *scope, struct list *base, const struct job_request *job,
                             struct error *error)
{
    struct draft **drafts = ARENA_NEW(scope->arena, struct draft *, base->count);
    CLEANUP(list_release) struct list *list = list_derive(base);
    CLEANUP(expense_finish)
    struct expense expense = tenant_new_call_expense(scope->session->tenant);

    /* A short change can stand for a draft of many arguments. */
    for (size_t i = 0; i < job->changes.count; i++) {
        if (i && !expense_raise(&expense, arena_held_bytes(scope->arena), error))
            return NULL;
        if (!draft_change(drafts, scope, base, &job->changes.items[i], i, error)) {
            error_nest_field(error, "changes[%zu]", i);
            return NULL;
        }
    }
    for (size_t i = 0; i < list->count; i++) {
        if (drafts[i] && !scope_check_time(scope, error))
            return NULL;
        if (!drafts[i] ||
            list_set(list, i, list_command(base, i)->module, &drafts[i]->request, error))
            continue;
        if (error->kind == ERROR_INVALID_JOB)
            blame_change(drafts[i], error);
        return NULL;
    }
    return TAKE_POINTER(list);
}
