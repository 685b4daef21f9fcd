/* SPDX-License-Identifier: MIT */
#include "worker/intake.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/alloc.h"

bool intake_fetch_zebin(struct call *call, const struct bytes_request *request, struct error *error)
{
    struct source source;

    if (!files_find_source(&call->files, request, &source, error)) {
        error_nest_field(error, "zebin");
        return false;
    }
    call->zebin = (struct blob){source.bytes, source.size};
    if (!source.file)
        return true;

    if (source.size > ZEBIN_MAX_BYTES)
        return FAIL(error, ERROR_LIMIT_EXCEEDED, "zebin-size",
                    "the zebin has %" PRIu64 " bytes, and the limit is %" PRIu64, source.size,
                    ZEBIN_MAX_BYTES);
    if (!expense_set(&call->zebin_expense, source.size, error))
        return false;

    /* A copy, since the client can change its file while we parse. */
    call->zebin.bytes = call->zebin_copy = xreallocarray(NULL, 1, source.size + 1);
    transfers_add(&call->transfers, (struct transfer){.field = "zebin",
                                                      .file = source.file,
                                                      .file_offset = source.offset,
                                                      .storage = host_storage(call->zebin_copy),
                                                      .size = source.size});
    return true;
}

void intake_data(struct call *call, struct buffer *buffer, uint64_t offset,
                 const struct source *data, const char *field)
{
    buffer->written |= data->size > 0;
    transfers_add(&call->transfers, (struct transfer){.field = field,
                                                      .file = data->file,
                                                      .file_offset = data->offset,
                                                      .bytes = (uint8_t *)data->bytes,
                                                      .storage = buffer_storage(buffer),
                                                      .offset = offset,
                                                      .size = data->size});
}

static bool make_reachable(struct call *call, const struct buffer *buffer, struct error *error)
{
    return buffer_storage(buffer).span.map || copier_open(&call->session->copier, error);
}

bool intake_choose_device(struct call *call, const char *name, const struct zebin_archive *archive,
                          struct error *error)
{
    struct session *session = call->session;

    if (!session_choose_device(session, name, archive, error))
        return false;

    for (size_t i = 0; !session->settled && i < session->buffers.count; i++) {
        struct buffer *buffer = session->buffers.entries[i].object;
        const struct source held = {.bytes = buffer->host, .size = buffer->size};

        if (!make_reachable(call, buffer, error))
            return false;
        if (buffer->written && buffer->share.fd < 0)
            intake_data(call, buffer, 0, &held, NULL);
    }
    return true;
}

struct module *intake_load_zebin(struct call *call, const char *device, struct error *error)
{
    CLEANUP(zebin_archive_close) struct zebin_archive archive = {0};

    if (!zebin_archive_open(&archive, call->zebin.bytes, call->zebin.size, error) ||
        !intake_choose_device(call, device, &archive, error))
        return NULL;

    struct module *module = module_new(call->session->context, &archive, error);
    if (!module)
        return NULL;

    for (int i = 0; i < PROGRAM_SEGMENT_COUNT; i++) {
        if (module->images[i])
            transfers_add(&call->transfers,
                          (struct transfer){.bytes = module->images[i],
                                            .storage.span = module->segments[i]->span,
                                            .size = module->segments[i]->span.size});
    }
    call_drop_zebin(call);
    return module;
}

static bool check_name(const struct scope *scope, const char *name, struct error *error)
{
    return (!registry_find(&scope->session->buffers, BY_NAME(name)) &&
            !registry_find(&scope->buffers, BY_NAME(name))) ||
           FAIL(error, ERROR_INVALID_JOB, "name", "there is already a buffer \"%s\"", name);
}

static bool check_device(const struct scope *scope, const char *field, struct error *error)
{
    return scope->context ||
           FAIL(error, ERROR_INVALID_JOB, field,
                "\"%s\" needs a device: load a program or create a queue first", field);
}

static struct buffer *make_part(struct scope *scope, const struct buffer_request *request,
                                struct error *error)
{
    if (!check_device(scope, "parent", error))
        return NULL;

    const uint64_t offset = request->offset.value;
    const struct buffer *parent =
        session_find_buffer(scope->session, &scope->buffers, request->parent, error);
    const struct view *view = parent ? scope_view_of(scope, parent, error) : NULL;
    if (!view) {
        error_nest_field(error, "parent");
        return NULL;
    }

    CLEANUP(buffer_free)
    struct buffer *buffer = buffer_new(scope->session->tenant, request,
                                       parent->size - MIN(offset, parent->size), error);
    if (!buffer || !buffer_check_range(parent, offset, buffer->size, "size", error) ||
        !buffer_place_over(buffer, view, offset, error))
        return NULL;
    return TAKE_POINTER(buffer);
}

static bool give_memory(struct call *call, const struct scope *scope, struct buffer *buffer,
                        struct error *error)
{
    if (!scope->context)
        return buffer_wait_for_device(buffer, error);
    if (!buffer_place(buffer, scope->context, error))
        return false;
    buffer_settle(buffer, true);
    return scope->context->device->is_null || make_reachable(call, buffer, error);
}

static struct buffer *make_whole(struct call *call, const struct scope *scope,
                                 const struct buffer_request *request, const char *field,
                                 struct error *error)
{
    const bool is_real = !scope->context || !scope->context->device->is_null;
    struct source data = {0};

    if (request->address.given && !check_device(scope, "address", error))
        return NULL;
    if (request->data && (!files_find_source(&call->files, request->data, &data, error) ||
                          (request->shared && !files_check_shareable(data.file, error)))) {
        error_nest_field(error, "data");
        return NULL;
    }

    CLEANUP(buffer_free)
    struct buffer *buffer = buffer_new(scope->session->tenant, request, data.size, error);
    if (!buffer)
        return NULL;
    if (is_real && data.file && request->shared &&
        !buffer_share(buffer, data.file->fd, data.offset, error))
        return NULL;
    if (!give_memory(call, scope, buffer, error))
        return NULL;
    if (request->uninitialized && buffer->view)
        view_poison(buffer->view);
    if (is_real && !request->shared)
        intake_data(call, buffer, 0, &data,
                    data.file ? arena_printf(&call->arena, "%s.data", field) : NULL);
    return TAKE_POINTER(buffer);
}

struct buffer *intake_buffer(struct call *call, struct scope *scope,
                             const struct buffer_request *request, const char *field,
                             struct error *error)
{
    struct buffer *buffer = NULL;

    if (check_name(scope, request->name, error))
        buffer = request->parent ? make_part(scope, request, error)
                                 : make_whole(call, scope, request, field, error);
    if (!buffer)
        error_nest_field(error, "%s", field);
    return buffer;
}

bool intake_own_buffers(struct call *call, struct scope *scope, struct error *error)
{
    const struct job_request *job = &call->request.job;

    for (size_t i = 0; i < job->buffers.count; i++) {
        char field[32];

        if (i && !scope_check_time(scope, error))
            return false;
        snprintf(field, sizeof field, "buffers[%zu]", i);
        struct buffer *buffer = intake_buffer(call, scope, &job->buffers.items[i], field, error);
        if (!buffer)
            return false;
        registry_add(&scope->buffers, BY_NAME(buffer->name), buffer);
    }
    return true;
}
