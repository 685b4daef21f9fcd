#include "worker/call.h"

#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"
#include "worker/methods.h"

enum {
    /* A longer message is parsed with malloc, which can reuse what jansson frees on the way. */
    LONGEST_ARENA_MESSAGE = 256 * KIB,
    LONGEST_KEPT_MESSAGE = 32 * KIB,
};

static struct arena *json_memory;

static void *json_allocate(size_t size)
{
    return arena_alloc_uninitialized(json_memory, size);
}

static void json_forget(void *memory UNUSED)
{
}

static const struct method *find_method(const char *name)
{
    static const struct method *const methods[] = {
        &run_method,           &replay_method,       &write_buffer_method, &read_buffer_method,
        &create_buffer_method, &release_method,      &load_method,         &prepare_method,
        &cancel_method,        &list_devices_method, &explain_method,
    };

    for (size_t i = 0; i < ARRAY_SIZE(methods); i++) {
        if (!strcmp(name, methods[i]->name))
            return methods[i];
    }
    return NULL;
}

static void decode_parameters(struct call *call, const struct varlink_call *envelope)
{
    call->method = find_method(envelope->method);
    if (call->method)
        schema_decode(call->method->schema, envelope->parameters, &call->request,
                      call->method->is_run ? &call->run_arena : &call->arena, &call->error);
    else
        call->unknown = !varlink_answer_service(&call->answer, envelope, &varlink_zebind_interface);
}

static void parse(struct call *call, const struct stream_message *message, struct arena *json_arena)
{
    bool in_arena = message->length <= LONGEST_ARENA_MESSAGE;
    struct varlink_call envelope;

    json_memory = json_arena;
    if (in_arena)
        json_set_alloc_funcs(json_allocate, json_forget);
    if (varlink_parse_call(&envelope, message, &call->error))
        decode_parameters(call, &envelope);
    if (in_arena) {
        json_set_alloc_funcs(malloc, free);
        arena_reset(json_arena);
    } else {
        json_decref(envelope.root);
    }
    call->more = envelope.more;
    call->oneway = envelope.oneway;
}

bool call_matches(const struct call *call, const struct stream_message *message)
{
    return call->text.bytes && call->text.size == message->length && !message->too_many_fds &&
           !memcmp(call->text.bytes, message->text, message->length);
}

void call_decode(struct call *call, struct session *session, struct stream_message *message,
                 struct arena *json_arena, void (*thread_done)(struct transfers *transfers))
{
    memset(call, 0, offsetof(struct call, method));
    call->error.kind = ERROR_NONE;
    call->session = session;
    files_init(&call->files, message);
    call->transfers.loop = session->loop;
    call->transfers.copier = &session->copier;
    call->transfers.files = &call->files;
    call->transfers.error = &call->error;
    call->transfers.thread_done = thread_done;

    if (!call_matches(call, message)) {
        call->method = NULL;
        memset(&call->request, 0, sizeof call->request);
        call->text = (struct blob){0};
        arena_reset(&call->run_arena);

        parse(call, message, json_arena);
        if (call_is_run(call) && !call->error.kind && message->length <= LONGEST_KEPT_MESSAGE)
            call->text = (struct blob){
                (uint8_t *)arena_strndup(&call->run_arena, message->text, message->length),
                message->length};
    }
    call->held_bytes = call->arena.used_bytes + call->run_arena.used_bytes + call->answer.capacity;
}

static void drop_zebin(struct call *call)
{
    if (call->zebin_copy)
        tenant_refund(call->session->tenant, call->zebin.size);
    free(TAKE_POINTER(call->zebin_copy));
}

static void undo_steps(struct call *call)
{
    if (call->state && call->method->finish)
        call->method->finish(call);
    drop_zebin(call);
    transfers_drop(&call->transfers);
    writer_finish(&call->answer);
    call->state = NULL;
    call->next_step = 0;
}

void call_finish(struct call *call)
{
    undo_steps(call);
    files_finish(&call->files, call->session->loop);
    arena_reset(&call->arena);
    if (!call->text.bytes)
        arena_reset(&call->run_arena);
}

static bool has_next_step(const struct call *call)
{
    return call->method && call->next_step < ARRAY_SIZE(call->method->steps) &&
           call->method->steps[call->next_step];
}

static void take_step(struct call *call)
{
    struct error *error = &call->error;

    if (call->method->steps[call->next_step++](call, error))
        return;

    /* What was kept for the sake of speed is no reason to refuse. */
    if (error->kind == ERROR_LIMIT_EXCEEDED && !strcmp(error->subject, "memory") &&
        !call->retried && session_trim(call->session)) {
        undo_steps(call);
        session_end_trial(call->session, false);
        call->retried = true;
        error->kind = ERROR_NONE;
    }
}

bool call_advance(struct call *call)
{
    while (!call->accepted) {
        /* A run that is stopped is answered at once, however long its file takes. */
        if (call->stop && transfers_wait_for_file(&call->transfers))
            break;
        if (!transfers_advance(&call->transfers))
            return false;
        if (call->stop || call->error.kind)
            break;
        if (has_next_step(call))
            take_step(call);
        else
            call->accepted = true;
    }
    session_end_trial(call->session, call->accepted);
    return true;
}

bool call_advance_early(struct call *call)
{
    /* A descriptor is read when the call's turn comes, and no sooner. Other transfers wait too. */
    if (!call_is_run(call) || call->error.kind || call->stop || call->files.count)
        return false;

    while (has_next_step(call)) {
        if (!call->method->steps[call->next_step++](call, &call->error) || call->transfers.count) {
            undo_steps(call);
            call->error.kind = ERROR_NONE;
            return false;
        }
    }
    call->accepted = true;
    return true;
}

enum reply_status call_reply(struct call *call, struct writer *writer)
{
    if (call->accepted && !transfers_advance(&call->transfers))
        return REPLY_NOT_YET;

    /* A run has more to say of its failure. */
    if (!call->accepted || (call->error.kind && !call->execution)) {
        varlink_write_error(writer, call_failure(call));
    } else if (call->method && call->method->reply) {
        return call->method->reply(call, writer);
    } else if (call->answer.length) {
        writer_raw(writer, call->answer.bytes, call->answer.length);
    } else {
        varlink_begin_reply(writer);
        varlink_end_reply(writer, false);
    }
    return REPLY_WAS_LAST;
}

void call_stop(struct call *call, const struct error *reason)
{
    if (call->stop || (call->transfers.state != TRANSFERS_ON_THREAD && call->error.kind))
        return;
    call->stop = reason;
    if (call->execution)
        executor_stop(&call->session->executor, call->execution, reason);
    transfers_stop(&call->transfers, reason);
}

uint64_t call_timeout_ms(const struct call *call)
{
    struct count given = call->request.job.timeout_ms;

    return given.given ? given.value : tenant_limits(call->session->tenant)->default_timeout_ms;
}

bool call_fetch_zebin(struct call *call, const struct bytes_request *request, struct error *error)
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
    if (!tenant_charge(call->session->tenant, source.size, error))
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

static bool make_reachable(struct call *call, const struct buffer *buffer, struct error *error)
{
    return buffer_storage(buffer).span.map || copier_open(&call->session->copier, error);
}

/* Gives a device that is on trial what the buffers from before it hold. */
static bool move_buffers(struct call *call, struct error *error)
{
    const struct registry *buffers = &call->session->buffers;

    for (size_t i = 0; !call->session->settled && i < buffers->count; i++) {
        struct buffer *buffer = (struct buffer *)buffers->entries[i];

        if (!make_reachable(call, buffer, error))
            return false;
        if (buffer->written && !buffer->shared)
            call_write_buffer(call, buffer, 0,
                              &(struct source){.bytes = buffer->host, .size = buffer->size}, NULL);
    }
    return true;
}

static void move_images(struct call *call, const struct module *module)
{
    for (int i = 0; i < PROGRAM_SEGMENT_COUNT; i++) {
        if (module->images[i])
            transfers_add(&call->transfers,
                          (struct transfer){.bytes = module->images[i],
                                            .storage.span = module->segments[i]->span,
                                            .size = module->segments[i]->span.size});
    }
}

struct module *call_load_zebin(struct call *call, const char *device, struct error *error)
{
    struct session *session = call->session;
    CLEANUP(zebin_archive_close) struct zebin_archive archive = {0};

    if (!zebin_archive_open(&archive, call->zebin.bytes, call->zebin.size, error) ||
        !session_choose_device(session, device, &archive, error))
        return NULL;

    CLEANUP(module_free)
    struct module *module =
        module_decode(&archive, &session->allocator.device->gpu, session->tenant, error);
    if (!module || !module_place(module, &session->allocator, error) || !move_buffers(call, error))
        return NULL;
    move_images(call, module);
    drop_zebin(call);
    return TAKE_POINTER(module);
}

struct buffer *call_describe_buffer(struct call *call, const struct buffer_request *request,
                                    const struct registry *others, struct source *data,
                                    struct error *error)
{
    *data = (struct source){0};
    if (registry_find_name(&call->session->buffers, request->name) ||
        (others && registry_find_name(others, request->name))) {
        error_set(error, ERROR_INVALID_JOB, "name", "there is already a buffer \"%s\"",
                  request->name);
        return NULL;
    }
    if (request->data && (!files_find_source(&call->files, request->data, data, error) ||
                          (request->shared && !files_check_shareable(data->file, error)))) {
        error_nest_field(error, "data");
        return NULL;
    }
    return buffer_new(&call->session->allocator, request, data->size, error);
}

static bool fill_buffer(struct call *call, struct buffer *buffer, const struct source *data,
                        bool shared, const char *field, struct error *error)
{
    if (data->file && shared)
        return buffer_share(buffer, data->file->fd, data->offset, error);
    if (!buffer_allocate(buffer, error) || !make_reachable(call, buffer, error))
        return false;
    call_write_buffer(call, buffer, 0, data,
                      data->file ? arena_printf(&call->arena, "%s.data", field) : NULL);
    return true;
}

struct buffer *call_make_buffer(struct call *call, const struct buffer_request *request,
                                const struct registry *others, const char *field,
                                struct error *error)
{
    struct source data;
    CLEANUP(buffer_free)
    struct buffer *buffer = call_describe_buffer(call, request, others, &data, error);

    if (buffer && fill_buffer(call, buffer, &data, request->shared, field, error))
        return TAKE_POINTER(buffer);
    error_nest_field(error, "%s", field);
    return NULL;
}

void call_write_buffer(struct call *call, struct buffer *buffer, uint64_t offset,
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

bool call_check_answer(const struct call *call, const char *advice, struct error *error)
{
    return (!call->answer.failed && call->answer.length <= STREAM_MAX_MESSAGE_BYTES) ||
           FAIL(error, ERROR_LIMIT_EXCEEDED, "message-size",
                "the reply would be longer than %d bytes; %s", STREAM_MAX_MESSAGE_BYTES, advice);
}
