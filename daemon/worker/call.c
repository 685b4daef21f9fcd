#include "worker/call.h"

#include <string.h>

#include "base/clock.h"

enum {
    /* A longer message is parsed with malloc, which can reuse what jansson frees on the way. */
    LONGEST_ARENA_MESSAGE = 256 * KIB,
};

static struct arena *json_memory;

static void *json_allocate(size_t size)
{
    return arena_alloc_uninitialized(json_memory, size);
}

static void json_forget(void *memory UNUSED)
{
}

static const struct method *find_method(const struct method *const *methods, const char *name)
{
    while (*methods && strcmp((*methods)->name, name) != 0)
        methods++;
    return *methods;
}

static void decode_parameters(struct call *call, const struct call_setting *setting,
                              const struct varlink_call *envelope)
{
    call->method = find_method(setting->methods, envelope->method);
    if (call->method)
        schema_decode(call->method->schema, envelope->parameters, &call->request, &call->arena,
                      &call->error);
    else
        call->unknown = !varlink_answer_service(&call->answer, envelope, &varlink_zebind_interface);
}

static void parse(struct call *call, struct call_setting *setting,
                  const struct stream_message *message)
{
    bool in_arena = message->length <= LONGEST_ARENA_MESSAGE;
    struct varlink_call envelope;

    json_memory = &setting->json_arena;
    if (in_arena)
        json_set_alloc_funcs(json_allocate, json_forget);
    if (varlink_parse_call(&envelope, message, &call->error))
        decode_parameters(call, setting, &envelope);
    if (in_arena) {
        json_set_alloc_funcs(malloc, free);
        arena_reset(json_memory);
    } else {
        json_decref(envelope.root);
    }
    call->more = envelope.more;
    call->oneway = envelope.oneway;
}

void call_decode(struct call *call, struct call_setting *setting, struct stream_message *message)
{
    struct session *session = setting->session;

    memset(call, 0, offsetof(struct call, arena));
    call->error.kind = ERROR_NONE;
    call->session = session;
    files_init(&call->files, message);
    call->transfers.loop = session->owner.loop;
    call->transfers.copier = &session->copier;
    call->transfers.files = &call->files;
    call->transfers.error = &call->error;
    call->transfers.thread_done = setting->thread_done;

    parse(call, setting, message);
    call->held_bytes = call->arena.used_bytes + call->answer.capacity;
}

void call_drop_zebin(struct call *call)
{
    if (call->zebin_copy)
        tenant_refund(call->session->tenant, call->zebin.size);
    free(TAKE_POINTER(call->zebin_copy));
}

static void undo_steps(struct call *call)
{
    if (call->state && call->method->finish)
        call->method->finish(call);
    call_drop_zebin(call);
    transfers_drop(&call->transfers);
    writer_finish(&call->answer);
    call->state = NULL;
    call->next_step = 0;
}

void call_finish(struct call *call)
{
    undo_steps(call);
    files_finish(&call->files, call->session->owner.loop);
    arena_reset(&call->arena);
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

    if (!call->retried && session_trim_after(call->session, error)) {
        undo_steps(call);
        session_end_trial(call->session, false);
        call->retried = true;
        error->kind = ERROR_NONE;
    }
}

bool call_advance(struct call *call)
{
    while (call->phase == CALL_STEPPING) {
        /* A run that is stopped is answered at once, however long its file takes. */
        bool gives_up = call->stop && transfers_wait_for_file(&call->transfers);

        if (!gives_up && !transfers_advance(&call->transfers))
            return false;
        if (call->stop || call->error.kind)
            call->phase = CALL_REFUSED;
        else if (has_next_step(call))
            take_step(call);
        else
            call->phase = CALL_ACCEPTED;
    }
    session_end_trial(call->session, call->phase == CALL_ACCEPTED);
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
    call->phase = CALL_ACCEPTED;
    return true;
}

enum reply_status call_reply(struct call *call, struct writer *writer)
{
    if (call->phase == CALL_ACCEPTED && !transfers_advance(&call->transfers))
        return REPLY_NOT_YET;

    /* A run has more to say of its failure. */
    if (call->phase == CALL_REFUSED || (call->error.kind && !call->task)) {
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
    if (call->task)
        queue_stop_task(call->session->queue, call->task, reason);
    transfers_stop(&call->transfers, reason);
}

uint64_t call_deadline_ns(const struct call *call)
{
    return call->turn_ns + session_timeout_ms(call->session, &call->request.job) * NS_PER_MS;
}

bool call_check_answer(const struct call *call, const char *advice, struct error *error)
{
    return (!call->answer.failed && call->answer.length <= STREAM_MAX_MESSAGE_BYTES) ||
           FAIL(error, ERROR_LIMIT_EXCEEDED, "message-size",
                "the reply would be longer than %d bytes; %s", STREAM_MAX_MESSAGE_BYTES, advice);
}
