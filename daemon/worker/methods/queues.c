/* SPDX-License-Identifier: MIT */
/* CreateQueue, Submit, Signal, Wait and Cancel. */
#include <inttypes.h>

#include "base/clock.h"
#include "worker/bounds.h"
#include "worker/intake.h"
#include "worker/methods/methods.h"
#include "worker/reply.h"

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
    return intake_choose_device(call, call->request.device.device, NULL, error) &&
           check_queue_count(call->session->context, error);
}

static bool create_queue(struct call *call, struct error *error)
{
    struct session *session = call->session;
    struct client_queue *queue = client_queue_new(session->context, &session->owner, error);

    if (!queue)
        return false;
    registry_add(&session->queues, BY_ID(++session->queues.last_id), queue);

    varlink_begin_reply(&call->answer);
    writer_integer(&call->answer, "queue", (int64_t)session->queues.last_id);
    writer_string(&call->answer, "device", session->context->device->name);
    varlink_end_reply(&call->answer, false);
    return true;
}

const struct method create_queue_method = {
    .name = "io.zebind.CreateQueue",
    .schema = &device_schema,
    .steps = {choose_device, create_queue},
};

static struct client_queue *find_queue(const struct call *call, struct count id,
                                       struct error *error)
{
    struct client_queue *queue = session_find_queue(call->session, id.value, error);

    if (!queue)
        error_nest_field(error, "queue");
    return queue;
}

/* Since only what is already submitted can be waited for, queues cannot wait in a circle. */
static struct client_queue *find_point(const struct call *call, const struct point_request *point,
                                       struct error *error)
{
    struct client_queue *found = find_queue(call, point->queue, error);

    if (found && point->sequence.value > found->queue->submitted) {
        error_set(error, ERROR_INVALID_JOB, "sequence",
                  "queue %" PRIu64 " has had %" PRIu64 " tasks, not %" PRIu64, point->queue.value,
                  found->queue->submitted, point->sequence.value);
        return NULL;
    }
    return found;
}

static bool find_points(struct call *call, struct task *task, struct error *error)
{
    const struct job_request *job = &call->request.job;
    struct point *points = ARENA_NEW(&call->arena, struct point, job->after.count);

    for (size_t i = 0; i < job->after.count; i++) {
        const struct client_queue *other = find_point(call, &job->after.items[i], error);

        if (!other) {
            error_nest_field(error, "after[%zu]", i);
            return false;
        }
        points[i] = (struct point){other->queue, job->after.items[i].sequence.value};
    }
    task->after = points;
    task->after_count = job->after.count;
    return true;
}

static struct list *make_list(struct call *call, struct error *error)
{
    const struct job_request *job = &call->request.job;
    struct scope scope = {call->session, call->session->context, .arena = &call->arena};
    struct list *list = NULL;

    if (!job->program.given || scope_use_program(&scope, job, error))
        list = list_of_commands(&scope, job, error);
    scope_finish(&scope);
    return list;
}

static bool submit(struct call *call, struct error *error)
{
    const struct job_request *job = &call->request.job;
    struct client_queue *target = find_queue(call, job->queue, error);
    struct task task = {
        .timeout_ms = call_timeout_ms(call), .held = job->held, .timed = job->profile};

    if (!target || !call_check_timeout(call, error) || !find_points(call, &task, error))
        return false;

    CLEANUP(list_release) struct list *list = task.list = make_list(call, error);
    if (!list || !list_close(list, &target->queue->workspace, error))
        return false;

    uint64_t sequence = client_queue_submit(target, &task, error);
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
    const struct point_request *point = &call->request.point;
    struct client_queue *target = find_queue(call, point->queue, error);

    if (target)
        queue_signal(target->queue, point->sequence.value);
    return target;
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
    call->state = find_point(call, point, error);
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
    free(TAKE_POINTER(queue->times));
    queue->time_count = 0;
}

static void write_failure(struct writer *writer, const struct client_queue *queue)
{
    if (!queue->queue->first_failed)
        return;
    writer_begin_object(writer, "failure");
    writer_integer(writer, "sequence", (int64_t)queue->queue->first_failed);
    if (queue->failed_command.given)
        writer_integer(writer, "command", (int64_t)queue->failed_command.value);
    writer_string(writer, "error", error_kind_name(queue->failure.kind));
    writer_string(writer, "message", queue->failure.message);
    writer_end_object(writer);
}

static enum reply_status reply_to_wait(struct call *call, struct writer *writer)
{
    struct client_queue *queue = call->state;
    const bool is_over = queue->queue->ended >= call->request.point.sequence.value ||
                         (call->wake_ns && monotonic_ns() >= call->wake_ns);

    if (!is_over && !(call->more && queue->output.length))
        return REPLY_NOT_YET;

    varlink_begin_reply(writer);
    writer_integer(writer, "ended", (int64_t)queue->queue->ended);
    reply_printf(writer, &queue->output, true);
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
    struct client_queue *target = id.given ? find_queue(call, id, error) : NULL;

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
