/* SPDX-License-Identifier: MIT */
#include "opencl/schedule.h"

#include <string.h>

#include "base/clock.h"
#include "opencl/lane.h"

#define FOLLOWED_A_FAILURE CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST
#define FOREVER (-1)
/* How many commands a lane gets between looks at what has ended. */
#define COLLECT_INTERVAL 32

static void lock(cl_context context)
{
    pthread_mutex_lock(&context->lock);
}

/* Letting go of a command can call the program, so that is left until now. */
static void unlock(cl_context context)
{
    cl_event event = STAILQ_FIRST(&context->finished);

    STAILQ_INIT(&context->finished);
    pthread_mutex_unlock(&context->lock);
    for (cl_event next; event; event = next) {
        next = STAILQ_NEXT(event, link);
        if (event->explanation)
            context_refuse(context, event->status, "%s", event->explanation);
        command_clear(event);
        object_drop(event);
    }
}

/* Before a thread sleeps. Returns whether the lock was let go. */
static bool tidy(cl_context context)
{
    if (STAILQ_EMPTY(&context->finished))
        return false;
    unlock(context);
    lock(context);
    return true;
}

static void stamp(cl_event event, uint64_t *time_ns)
{
    if (event->queue && (event->queue->flags & CL_QUEUE_PROFILING_ENABLE))
        *time_ns = monotonic_ns();
}

/* The program is about to learn the event's status. */
static cl_int tell(cl_event event)
{
    if (event->status < 0 && event->queue)
        event->queue->failure = CL_SUCCESS;
    return event->status;
}

/*
 * Changes of status
 */

static bool call_back(struct helper *caller)
{
    cl_context context = caller->context;
    struct callback *callback = STAILQ_FIRST(&context->due_callbacks);

    if (!callback)
        return false;
    STAILQ_REMOVE_HEAD(&context->due_callbacks, link);

    const cl_int status = tell(callback->event);
    unlock(context);
    callback->function(callback->event, status < 0 ? status : callback->status, callback->userdata);
    object_drop(callback->event);
    free(callback);
    lock(context);
    return true;
}

static void pass_on_due_callbacks(cl_event event)
{
    struct callback *callback = STAILQ_FIRST(&event->callbacks);
    cl_context context = event->context;

    STAILQ_INIT(&event->callbacks);
    for (struct callback *next; callback; callback = next) {
        next = STAILQ_NEXT(callback, link);
        if (event->status > callback->status) {
            STAILQ_INSERT_TAIL(&event->callbacks, callback, link);
        } else {
            STAILQ_INSERT_TAIL(&context->due_callbacks, callback, link);
            helper_wake(&context->caller, context, call_back);
        }
    }
}

static bool is_in_the_way(const struct edge *edge)
{
    return !event_has_finished(edge->before) && (!edge->before->lane || edge->after->work.on_host);
}

static void set_status(cl_event event, cl_int status)
{
    struct edge *edge = STAILQ_FIRST(&event->followers);
    cl_context context = event->context;

    event->status = status;
    STAILQ_INIT(&event->followers);
    for (struct edge *next; edge; edge = next) {
        next = STAILQ_NEXT(edge, link);
        if (is_in_the_way(edge))
            STAILQ_INSERT_TAIL(&event->followers, edge, link);
        else if (--edge->after->edges_in_the_way == 0)
            STAILQ_INSERT_TAIL(&context->ready, edge->after, link);
    }
    pass_on_due_callbacks(event);
    pthread_cond_broadcast(&context->progress);
}

static void finish(cl_event command, cl_int status)
{
    cl_command_queue queue = command->queue;

    command->lane = NULL;
    TAILQ_REMOVE(&queue->unfinished, command, queue_link);
    if (queue->barrier == command)
        queue->barrier = NULL;
    STAILQ_INSERT_TAIL(&command->context->finished, command, link);
    set_status(command, status);
}

static void fail(cl_event command, const struct zebind_error *error)
{
    command->explanation = strdup(error->message);
    command->queue->failure = status_of_error(error);
    finish(command,
           error->status == ZEBIND_ERROR_CANCELLED ? FOLLOWED_A_FAILURE : command->queue->failure);
}

/*
 * Starting and collecting
 */

static bool watch_lane(struct helper *watcher);

static void watch(cl_event event)
{
    struct lane *lane = event->lane;

    event->is_watched = true;
    if (lane && lane->watched < event->sequence) {
        lane->watched = event->sequence;
        helper_wake(&lane->watcher, event->context, watch_lane);
    }
}

static void run_on_host(cl_event command)
{
    struct zebind_error error;
    int status = 0;

    stamp(command, &command->times.start_ns);
    if (command->work.on_host) {
        set_status(command, CL_RUNNING);
        unlock(command->context);
        status = command->work.on_host(command, &error);
        lock(command->context);
    }
    stamp(command, &command->times.end_ns);
    if (status < 0)
        fail(command, &error);
    else
        finish(command, CL_COMPLETE);
}

static void start(cl_event command)
{
    const struct zebind_command *work = &command->work.for_daemon;
    bool needs_daemon = work->launch || work->copy || work->fill;
    bool is_doomed = command->is_doomed;
    struct zebind_error error;

    for (size_t i = 0; i < command->edge_count; i++) {
        is_doomed |= command->edges[i].before->status < 0;
        needs_daemon |= command->edges[i].before->lane != NULL;
    }
    stamp(command, &command->submitted_ns);
    if (is_doomed) {
        finish(command, FOLLOWED_A_FAILURE);
    } else if (!needs_daemon) {
        run_on_host(command);
    } else if (lane_submit(command, &error) < 0) {
        fail(command, &error);
    } else {
        if (command->is_watched)
            watch(command);
        set_status(command, CL_SUBMITTED);
    }
}

static void start_ready(cl_context context)
{
    for (cl_event command; (command = STAILQ_FIRST(&context->ready));) {
        STAILQ_REMOVE_HEAD(&context->ready, link);
        start(command);
    }
}

/* The daemon cancels all that is behind a failure. */
static void fail_lane(struct lane *lane, const struct zebind_error *error)
{
    cl_event command = lane_take_ended(lane, UINT64_MAX);

    lane_give_up(lane);
    if (command)
        fail(command, error);
    while ((command = lane_take_ended(lane, UINT64_MAX))) {
        command->queue->failure = status_of_error(error);
        finish(command, FOLLOWED_A_FAILURE);
    }
}

static void collect(cl_context context, struct lane *lane, uint64_t sequence, int64_t timeout_ns)
{
    struct zebind_error error;

    lane->waiters++;
    unlock(context);
    const int status = zebind_queue_wait(lane->queue, sequence, timeout_ns, &error);
    lock(context);
    lane->waiters--;
    if (status == ZEBIND_PENDING)
        return;

    const uint64_t succeeded = status == 0 ? sequence : MAX(error.sequence, 1) - 1;
    for (cl_event command; (command = lane_take_ended(lane, succeeded));)
        finish(command, CL_COMPLETE);
    if (status < 0)
        fail_lane(lane, &error);
    start_ready(context);
}

static void collect_ended(cl_context context, struct lane *lane)
{
    if (STAILQ_EMPTY(&lane->running))
        return;

    const uint64_t ended = zebind_queue_ended(lane->queue);
    if (ended > lane->collected)
        collect(context, lane, ended, 0);
}

static bool watch_lane(struct helper *watcher)
{
    struct lane *lane = CONTAINER_OF(watcher, struct lane, watcher);
    cl_event first = STAILQ_FIRST(&lane->running);

    if (!first || first->sequence > lane->watched)
        return tidy(watcher->context);
    collect(watcher->context, lane, MAX(first->sequence, zebind_queue_ended(lane->queue)), FOREVER);
    return true;
}

/* If no watcher could be started, those who wait must do its work. */
static bool stand_in_for_watcher(cl_context context)
{
    for (struct lane *lane = context->lanes; lane < context->lanes + CONTEXT_LANES; lane++) {
        if (!lane->watcher.is_alive && !STAILQ_EMPTY(&lane->running) &&
            lane->watched > lane->collected)
            return watch_lane(&lane->watcher);
    }
    return false;
}

/* Returns after some progress, not necessarily that event's. */
static void wait_a_while(cl_event event)
{
    cl_context context = event->context;

    if (event->lane)
        collect(context, event->lane, event->sequence, FOREVER);
    else if (!tidy(context) && !stand_in_for_watcher(context))
        pthread_cond_wait(&context->progress, &context->lock);
}

static void wait_for(cl_event event)
{
    while (!event_has_finished(event))
        wait_a_while(event);
}

/* For a command that the caller has no reference to. */
static void wait_for_borrowed(cl_event command)
{
    cl_context context = command->context;

    object_hold(command);
    wait_for(command);
    unlock(context);
    object_drop(command);
    lock(context);
}

/*
 * Enqueuing
 */

static bool is_in_order(cl_command_queue queue)
{
    return !(queue->flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
}

static cl_event implied_predecessor(cl_command_queue queue)
{
    return is_in_order(queue) ? TAILQ_LAST(&queue->unfinished, command_list) : queue->barrier;
}

static void add_edge(cl_event before, cl_event after)
{
    struct edge *edge = &after->edges[after->edge_count++];

    *edge = (struct edge){.before = object_hold(before), .after = after};
    if (!is_in_the_way(edge))
        return;
    STAILQ_INSERT_TAIL(&before->followers, edge, link);
    after->edges_in_the_way++;
    if (after->work.on_host)
        watch(before);
}

static cl_int add_edges(cl_event command, struct order order)
{
    cl_command_queue queue = command->queue;
    cl_event each, predecessor = implied_predecessor(queue);
    const bool follows_all =
        !is_in_order(queue) && !order.wait_count &&
        (command->type == CL_COMMAND_MARKER || command->type == CL_COMMAND_BARRIER);
    size_t count = order.wait_count + 1;

    if (follows_all) {
        TAILQ_FOREACH(each, &queue->unfinished, queue_link)
            count++;
    }
    command->edges = count > 1 ? malloc(count * sizeof *command->edges) : &command->only_edge;
    if (!command->edges)
        return CL_OUT_OF_HOST_MEMORY;

    for (cl_uint i = 0; i < order.wait_count; i++)
        add_edge(order.wait_list[i], command);
    if (follows_all) {
        TAILQ_FOREACH(each, &queue->unfinished, queue_link)
            add_edge(each, command);
    } else if (predecessor) {
        add_edge(predecessor, command);
    }
    return CL_SUCCESS;
}

/* A caller that is to block anyway does its own waiting, which spares waking a watcher. */
static void wait_for_predecessors(cl_command_queue queue, struct order order)
{
    for (cl_uint i = 0; i < order.wait_count; i++) {
        if (order.wait_list[i]->lane)
            wait_for(order.wait_list[i]);
    }

    cl_event predecessor = implied_predecessor(queue);
    if (predecessor && predecessor->lane)
        wait_for_borrowed(predecessor);
}

/* The library would wait for a full queue too, but with our lock held. */
static void make_room(cl_context context, struct lane *lane)
{
    if (lane->submitted - lane->collected >= ZEBIND_QUEUE_DEPTH - 1)
        collect(context, lane, lane->submitted - ZEBIND_QUEUE_DEPTH * 3 / 4, FOREVER);
    else if (lane->submitted % COLLECT_INTERVAL == 0)
        collect_ended(context, lane);
}

static cl_int enqueue(cl_event command, struct order order)
{
    cl_command_queue queue = command->queue;

    stamp(command, &command->queued_ns);
    if (order.blocking)
        wait_for_predecessors(queue, order);
    else if (queue->lane)
        make_room(queue->context, queue->lane);

    TRY(add_edges(command, order));
    command->is_doomed = queue->failure;
    command->position = ++queue->context->enqueued;
    object_hold(command);
    TAILQ_INSERT_TAIL(&queue->unfinished, command, queue_link);
    if (command->type == CL_COMMAND_BARRIER)
        queue->barrier = command;
    if (!command->edges_in_the_way)
        STAILQ_INSERT_TAIL(&queue->context->ready, command, link);
    start_ready(queue->context);
    return CL_SUCCESS;
}

cl_int schedule_command(cl_event command, struct order order)
{
    cl_command_queue queue = command->queue;
    cl_context context = command->context;

    lock(context);
    cl_int status = enqueue(command, order);
    if (status == CL_SUCCESS && order.blocking) {
        wait_for(command);
        if (command->status < 0)
            status = queue->failure && !order.wait_count ? queue->failure : FOLLOWED_A_FAILURE;
        tell(command);
    }
    unlock(context);

    if (status == CL_SUCCESS && order.event)
        *order.event = command;
    else
        object_drop(command);
    return status;
}

/*
 * The program's other questions
 */

cl_int schedule_wait(cl_event event)
{
    lock(event->context);
    wait_for(event);
    const cl_int status = tell(event);
    unlock(event->context);
    return status;
}

cl_int schedule_poll(cl_event event)
{
    lock(event->context);
    if (event->lane)
        collect(event->context, event->lane, event->sequence, 0);
    const cl_int status = tell(event);
    unlock(event->context);
    return status;
}

cl_int schedule_finish(cl_command_queue queue)
{
    lock(queue->context);

    const uint64_t last = queue->context->enqueued;
    /* The others have nearly always ended before it. */
    cl_event command = TAILQ_LAST(&queue->unfinished, command_list);
    for (; command && command->position <= last; command = TAILQ_FIRST(&queue->unfinished))
        wait_for_borrowed(command);

    const cl_int failure = queue->failure;
    queue->failure = CL_SUCCESS;
    unlock(queue->context);
    return failure;
}

cl_int schedule_set_user_event(cl_event event, cl_int status)
{
    /* A callback may release the program's last handle. */
    cl_context context = object_hold(event->context);

    lock(context);
    const bool was_set = event_has_finished(event);
    if (!was_set) {
        context->unset_user_events--;
        set_status(event, status);
        start_ready(context);
    }
    unlock(context);
    object_drop(context);
    return was_set ? CL_INVALID_OPERATION : CL_SUCCESS;
}

cl_int schedule_add_callback(cl_event event, cl_int status, event_listener *function,
                             void *userdata)
{
    struct callback *callback = malloc(sizeof *callback);
    cl_context context = event->context;

    lock(context);
    const bool can_call = callback && helper_wake(&context->caller, context, call_back);
    if (can_call) {
        *callback = (struct callback){object_hold(event), status, function, .userdata = userdata};
        STAILQ_INSERT_TAIL(&event->callbacks, callback, link);
        pass_on_due_callbacks(event);
        watch(event);
    }
    unlock(context);
    if (!can_call)
        free(callback);
    return can_call ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
}

void schedule_collect(cl_context context)
{
    lock(context);
    for (size_t i = 0; i < CONTEXT_LANES; i++)
        collect_ended(context, &context->lanes[i]);
    unlock(context);
}

void schedule_collect_later(cl_context context)
{
    cl_command_queue queue;
    cl_event command;

    lock(context);
    TAILQ_FOREACH(queue, &context->queues, link) {
        TAILQ_FOREACH(command, &queue->unfinished, queue_link)
            watch(command);
    }
    unlock(context);
}

/* Of the commands that were there when the drain began. */
static cl_event next_to_drain(cl_context context, uint64_t last)
{
    cl_command_queue queue;
    cl_event command;

    TAILQ_FOREACH(queue, &context->queues, link) {
        TAILQ_FOREACH_REVERSE(command, &queue->unfinished, command_list, queue_link)
        {
            if (command->position <= last && (command->lane || !context->unset_user_events))
                return command;
        }
    }
    return NULL;
}

void schedule_drain(cl_context context)
{
    lock(context);

    const uint64_t last = context->enqueued;
    for (cl_event command; (command = next_to_drain(context, last));)
        wait_for_borrowed(command);
    unlock(context);
}
