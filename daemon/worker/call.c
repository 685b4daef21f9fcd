#include "worker/call.h"

#include <string.h>

#include "base/clock.h"

enum {
    /* A longer message is parsed with malloc, which can reuse what jansson frees on the way. */
    LONGEST_ARENA_MESSAGE = 256 * KIB,
    /* What such a message can take is within a connection's own margin. */
    LONGEST_FREE_MESSAGE = 2 * KIB,
    ANSWER_STEP_BYTES = 64 * KIB,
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
                  const struct stream_message *message, struct varlink_shape shape)
{
    bool in_arena = message->length <= LONGEST_ARENA_MESSAGE;
    struct varlink_call envelope;

    json_memory = &setting->json_arena;
    if (in_arena)
        json_set_alloc_funcs(json_allocate, json_forget);
    if (varlink_parse_call(&envelope, message, shape, &call->error))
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

/* jansson holds a string twice, and the request holds it again, with less than the tree. */
uint64_t call_decoding_bytes(const struct stream_message *message, struct varlink_shape shape)
{
    if (message->length <= LONGEST_FREE_MESSAGE)
        return 0;
    return (varlink_shape_fits(shape) ? shape.tree_bytes * 3 / 2 : 0) + 3 * message->length;
}

/* The answer counts twice, since it is copied to the output. */
static uint64_t held_bytes(const struct call *call)
{
    return sizeof *call + arena_held_bytes(&call->arena) + 2 * call->answer.length +
           call->reserved_bytes;
}

bool call_reserve(struct call *call, uint64_t bytes, struct error *error)
{
    if (!expense_raise(&call->expense, held_bytes(call) + bytes, error))
        return false;
    call->reserved_bytes += bytes;
    return true;
}

void call_decode(struct call *call, struct call_setting *setting, struct stream_message *message,
                 struct varlink_shape shape, const struct error *refusal)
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
    call->expense = call->zebin_expense = tenant_new_call_expense(session->tenant);

    if (refusal)
        call->error = *refusal;
    else
        parse(call, setting, message, shape);
    call->request_bytes = call->arena.used_bytes + call->answer.capacity;
    call->decoded_bytes = held_bytes(call);
}

void call_drop_zebin(struct call *call)
{
    free(TAKE_POINTER(call->zebin_copy));
    expense_finish(&call->zebin_expense);
}

static void undo_steps(struct call *call)
{
    if (call->state && call->method->finish)
        call->method->finish(call);
    call_drop_zebin(call);
    transfers_drop(&call->transfers);
    writer_finish(&call->answer);
    call->state = NULL;
    call->next_step = call->reserved_bytes = 0;
}

void call_finish(struct call *call)
{
    undo_steps(call);
    files_finish(&call->files, call->session->owner.loop);
    arena_reset(&call->arena);
    expense_finish(&call->expense);
}

static bool has_next_step(const struct call *call)
{
    return call->method && call->next_step < ARRAY_SIZE(call->method->steps) &&
           call->method->steps[call->next_step];
}

/* Returns false, as if nothing had been tried, if the supervisor is slow to give it memory. */
static bool take_step(struct call *call)
{
    struct error *error = &call->error;

    allowance_begin_hurry();
    const bool succeeded = call->method->steps[call->next_step++](call, error);
    const bool awaits_lease = allowance_end_hurry() && !succeeded;

    expense_settle(&call->expense, held_bytes(call));
    if (succeeded)
        return true;
    if (awaits_lease || (!call->retried && session_trim_after(call->session, error))) {
        undo_steps(call);
        session_end_trial(call->session, false);
        call->retried |= !awaits_lease;
        error->kind = ERROR_NONE;
    }
    return !awaits_lease;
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
        else if (!has_next_step(call))
            call->phase = CALL_ACCEPTED;
        else if ((!call->next_step && session_awaits_lease(call->session)) || !take_step(call))
            return false;
    }
    session_end_trial(call->session, call->phase == CALL_ACCEPTED);
    return true;
}

bool call_advance_early(struct call *call)
{
    /* A descriptor is read when the call's turn comes, and no sooner. Other transfers wait too. */
    if (!call_is_run(call) || call->error.kind || call->stop || call->files.count)
        return false;

    bool is_ready = true;
    allowance_begin_hurry();
    while (is_ready && has_next_step(call))
        is_ready =
            call->method->steps[call->next_step++](call, &call->error) && !call->transfers.count;
    allowance_end_hurry();

    if (is_ready) {
        call->phase = CALL_ACCEPTED;
    } else {
        undo_steps(call);
        call->error.kind = ERROR_NONE;
    }
    expense_settle(&call->expense, held_bytes(call));
    return is_ready;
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
    return (call->turn_ns ?: monotonic_ns()) +
           session_timeout_ms(call->session, &call->request.job) * NS_PER_MS;
}

bool call_answer_may_grow(struct call *call)
{
    const uint64_t bytes = held_bytes(call);

    if (call->answer.length > STREAM_MAX_MESSAGE_BYTES || call->error.kind)
        return false;
    return bytes <= call->expense.bytes ||
           expense_set(&call->expense, bytes + ANSWER_STEP_BYTES, &call->error);
}

bool call_check_answer(struct call *call, const char *advice, struct error *error)
{
    if (call->answer.failed || call->answer.length > STREAM_MAX_MESSAGE_BYTES)
        return FAIL(error, ERROR_LIMIT_EXCEEDED, "message-size",
                    "the reply would be longer than %d bytes; %s", STREAM_MAX_MESSAGE_BYTES,
                    advice);
    return call_answer_may_grow(call);
}
