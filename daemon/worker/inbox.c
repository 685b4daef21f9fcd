/* SPDX-License-Identifier: MIT */
#include "worker/inbox.h"

/* A stream of chunks or of long calls reuses its buffers. */
#define MAX_KEPT_BYTES (3 * MIB / 2)

void inbox_init(struct inbox *inbox, struct stream *stream, struct calls *calls)
{
    *inbox =
        (struct inbox){stream, calls, .expense = tenant_new_call_expense(calls->session.tenant)};
}

void inbox_finish(struct inbox *inbox)
{
    stream_message_finish(&inbox->message);
    expense_finish(&inbox->expense);
}

bool inbox_wants_input(const struct inbox *inbox)
{
    return !inbox->has_ended && !inbox->has_input && !inbox->is_stalled &&
           !calls_is_full(inbox->calls);
}

void inbox_settle(struct inbox *inbox, bool is_idle)
{
    struct stream *stream = inbox->stream;

    /* A message that waits points into the stream. */
    if (!inbox->message.text &&
        (is_idle || stream_held_bytes(stream) > stream_used_bytes(stream) + MAX_KEPT_BYTES))
        stream_trim(stream);

    /* What was reserved for the next read stays. */
    const size_t growth = inbox->is_stalled || inbox->has_input ? 0 : stream_growth_bytes(stream);
    expense_settle(&inbox->expense, stream_held_bytes(stream) + growth);
}

enum stream_status inbox_receive(struct inbox *inbox)
{
    const enum stream_status status = stream_receive(inbox->stream);

    inbox->has_ended = status == STREAM_ENDED;
    inbox->has_input = status == STREAM_OK;
    return status;
}

static bool reserve_next_read(struct inbox *inbox, struct error *error)
{
    const size_t growth = stream_growth_bytes(inbox->stream);

    return !growth ||
           expense_raise(&inbox->expense, stream_held_bytes(inbox->stream) + growth, error);
}

static bool add_message(struct inbox *inbox, struct error *error)
{
    return calls_add(inbox->calls, &inbox->message, error);
}

enum outcome {
    DONE,
    LATER,
    REFUSED,
};

static enum outcome attempt(struct inbox *inbox, bool (*action)(struct inbox *, struct error *),
                            struct error *error)
{
    struct session *session = &inbox->calls->session;

    allowance_begin_hurry();
    const bool is_done =
        action(inbox, error) || (session_trim_after(session, error) && action(inbox, error));
    const bool awaits_lease = allowance_end_hurry();

    if (is_done)
        return DONE;
    if (awaits_lease || inbox->calls->first || stream_unsent_bytes(inbox->stream)) {
        inbox->stalled_for_lease = awaits_lease;
        return LATER;
    }
    error_add_context(error, "the message is too large; send large data by descriptor");
    return REFUSED;
}

/* An empty message only wakes us for the ring. */
static bool deliver_message(struct inbox *inbox)
{
    struct stream_message *message = &inbox->message;
    struct error error;

    if (message->length || message->too_long || !inbox->calls->session.ring.memory) {
        const enum outcome outcome = attempt(inbox, add_message, &error);

        if (outcome == LATER)
            return false;
        if (outcome == REFUSED)
            calls_add_refused(inbox->calls, message, &error);
    }
    stream_message_finish(message);
    message->text = NULL;
    return true;
}

static bool prepare_to_read(struct inbox *inbox)
{
    struct error error;
    const enum outcome outcome = attempt(inbox, reserve_next_read, &error);

    if (outcome == REFUSED) {
        stream_skip_message(inbox->stream);
        calls_add_refused(inbox->calls, &(struct stream_message){0}, &error);
    }
    return outcome != LATER;
}

/* To ask costs a round trip, so a stalled inbox asks again only once something has changed. */
static bool may_try_again(const struct inbox *inbox)
{
    const struct calls *calls = inbox->calls;

    if (session_awaits_lease(&calls->session))
        return false;
    return inbox->stalled_for_lease || (!calls->first && !stream_unsent_bytes(inbox->stream));
}

void inbox_deliver(struct inbox *inbox)
{
    if (inbox->is_stalled ? !may_try_again(inbox) : !inbox->has_input)
        return;

    inbox->is_stalled = false;
    while (inbox->has_input && !inbox->is_stalled && !calls_is_full(inbox->calls)) {
        inbox->has_input = inbox->message.text || stream_next(inbox->stream, &inbox->message);
        inbox->is_stalled = inbox->has_input && !deliver_message(inbox);
    }
    if (!inbox->has_input)
        inbox->is_stalled = !prepare_to_read(inbox);
    inbox_settle(inbox, false);
}
