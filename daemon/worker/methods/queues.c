/* SPDX-License-Identifier: MIT */
/* CreateQueue, Submit, Signal, Wait and Cancel. */
#include "base/clock.h"
#include "core/watch.h"
#include "worker/bounds.h"
#include "worker/intake.h"
#include "worker/methods/methods.h"
#include "worker/reply.h"
#include "worker/reply_diagnosis.h"
#include "worker/submission.h"

/* A queue that has been released counts until its last task has ended. */
static bool check_queue_count(const struct context *context, struct error *error)
{
    const struct queue *queue;
    size_t count = 0;

    LIST_FOREACH(queue, &context->queues, link)
        count++;
    return count <= MAX_QUEUES || FAIL(error, ERROR_LIMIT_EXCEEDED, "queues",
                                       "a connection can have %d queues; release some", MAX_QUEUES);
}

static bool choose_device(struct call *call, struct error *error)
{
    const struct queue_request *request = &call->request.queue;

    if (request->slot.given && !call->session->ring.memory)
        return FAIL(error, ERROR_INVALID_JOB, "slot", "this connection has no ring");
    if (request->slot.value >= RING_SLOTS)
        return FAIL(error, ERROR_INVALID_JOB, "slot", "a ring has %d slots", RING_SLOTS);
    return intake_choose_device(call, request->device, NULL, error) &&
           (!request->check || watch_is_possible(call->session->context->device, "check", error)) &&
           check_queue_count(call->session->context, error);
}

static bool create_queue(struct call *call, struct error *error)
{
    const struct count slot = call->request.queue.slot;
    struct session *session = call->session;
    struct client_queue *queue = client_queue_new(session->context, &session->owner, error);

    if (!queue)
        return false;
    queue->diagnosis.checks = call->request.queue.check;
    if (slot.given)
        client_queue_use_slot(queue, &session->ring.memory->slots[slot.value]);
    registry_add(&session->queues, BY_ID(++session->queues.last_id), queue);

    varlink_begin_reply(&call->answer);
    writer_integer(&call->answer, "queue", (int64_t)session->queues.last_id);
    writer_string(&call->answer, "device", session->context->device->name);
    varlink_end_reply(&call->answer, false);
    return true;
}

const struct method create_queue_method = {
    .name = "io.zebind.CreateQueue",
    .schema = &queue_schema,
    .steps = {choose_device, create_queue},
};

static bool submit(struct call *call, struct error *error)
{
    const uint64_t sequence =
        submission_make(call->session, &call->request.job, &call->arena, error);

    if (!sequence)
        return false;
    varlink_begin_reply(&call->answer);
    writer_integer(&call->answer, "sequence", (int64_t)sequence);
    varlink_end_reply(&call->answer, false);
    return true;
}

const struct method submit_method = {
    .name = "io.zebind.Submit",
    .schema = &submit_schema,
    .steps = {submit},
};

static bool signal_queue(struct call *call, struct error *error)
{
    return submission_signal(call->session, &call->request.point, error);
}

/* A Wait before it may be waiting for this. If the queue is yet to be made, its turn will do. */
static void signal_at_once(struct call *call, UNUSED struct call *first)
{
    signal_queue(call, &(struct error){0});
}

const struct method signal_method = {
    .name = "io.zebind.Signal",
    .schema = &point_schema,
    .arrive = signal_at_once,
    .steps = {signal_queue},
};

static bool begin_wait(struct call *call, struct error *error)
{
    const struct point_request *point = &call->request.point;

    if (point->timeout_ms.given)
        call->wake_ns = call->turn_ns + MIN(point->timeout_ms.value, UINT32_MAX) * NS_PER_MS;
    call->state = submission_find_point(call->session, point, error);
    return call->state;
}

static void write_times(struct writer *writer, struct client_queue *queue)
{
    if (!queue->time_count)
        return;
    writer_begin_array(writer, "times");
    for (size_t i = 0; i < queue->time_count; i++) {
        writer_begin_object(writer, NULL);
        writer_integer(writer, "sequence", (int64_t)queue->times[i].sequence);
        writer_integer(writer, "startNs", (int64_t)queue->times[i].start_ns);
        writer_integer(writer, "endNs", (int64_t)queue->times[i].end_ns);
        writer_end_object(writer);
    }
    writer_end_array(writer);
    client_queue_drop_times(queue);
}

static void write_failure(struct writer *writer, const struct client_queue *queue)
{
    const struct error *failure = client_queue_failure(queue);

    if (!failure)
        return;
    writer_begin_object(writer, "failure");
    writer_integer(writer, "sequence", (int64_t)queue->queue->first_failed);
    if (queue->failed_command.given)
        writer_integer(writer, "command", (int64_t)queue->failed_command.value);
    writer_string(writer, "error", error_kind_name(failure->kind));
    if (*failure->subject)
        writer_string(writer, "subject", failure->subject);
    writer_string(writer, "message", failure->message);
    if (error_has_place(failure))
        reply_stop(writer, &queue->diagnosis);
    writer_end_object(writer);
}

static enum reply_status reply_to_wait(struct call *call, struct writer *writer)
{
    struct client_queue *queue = call->state;
    const bool is_over = queue->queue->ended >= call->request.point.sequence.value ||
                         (call->wake_ns && monotonic_ns() >= call->wake_ns);

    if (!is_over && !(call->more && client_queue_has_news(queue)))
        return REPLY_NOT_YET;

    varlink_begin_reply(writer);
    writer_integer(writer, "ended", (int64_t)queue->queue->ended);
    reply_printf(writer, &queue->output, true);
    if (queue->sent_findings < queue->diagnosis.findings.count)
        reply_findings(writer, &queue->diagnosis.findings, queue->sent_findings);
    queue->sent_findings = queue->diagnosis.findings.count;
    write_times(writer, queue);
    write_failure(writer, queue);

    const bool continues = call->more && (!is_over || queue->output.length);
    varlink_end_reply(writer, continues);
    return continues ? REPLY_CONTINUES : REPLY_WAS_LAST;
}

const struct method wait_method = {
    .name = "io.zebind.Wait",
    .schema = &wait_schema,
    .steps = {begin_wait},
    .reply = reply_to_wait,
};

static bool cancel_queue(struct call *call, struct error *error)
{
    const struct count id = call->request.point.queue;
    struct client_queue *target = id.given ? submission_find_queue(call->session, id, error) : NULL;

    if (target)
        client_queue_cancel(target);
    return target || !id.given;
}

static void cancel_at_once(struct call *call, struct call *first)
{
    static const struct error cancelled = {ERROR_CANCELLED, "", "the run was cancelled"};

    if (call->request.point.queue.given) {
        cancel_queue(call, &(struct error){0});
        return;
    }
    for (struct call *earlier = first; earlier; earlier = earlier->next) {
        if (call_is_run(earlier))
            call_stop(earlier, &cancelled);
    }
}

const struct method cancel_method = {
    .name = "io.zebind.Cancel",
    .schema = &cancel_schema,
    .arrive = cancel_at_once,
    .steps = {cancel_queue},
};
