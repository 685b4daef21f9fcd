/* SPDX-License-Identifier: MIT */
#include "core/queue.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "core/share.h"

/* A thread's stack, or a context in the kernel driver. */
#define DEVICE_QUEUE_BYTES (128 * KIB)

static const struct error timed_out = {.kind = ERROR_TIMED_OUT};
static const struct error abandoned = {ERROR_CANCELLED, "", "the connection has ended"};
static const struct error link_broken = {ERROR_CANCELLED, "",
                                         "the run is linked to a call that did not succeed"};
static const struct error other_failed = {ERROR_CANCELLED, "",
                                          "a task that this one was to follow did not succeed"};
static const struct error never_signalled = {ERROR_CANCELLED, "",
                                             "the queue was released while the task was held"};

static struct queue *queue_of(struct feeder *feeder)
{
    return CONTAINER_OF(feeder, struct queue, feeder);
}

static bool is_on_device(const struct queue *queue)
{
    return queue->feeder.state != FEEDER_IDLE;
}

static void stop_awaiting_turn(struct queue *queue)
{
    if (!queue->awaits_turn)
        return;
    queue->awaits_turn = false;
    uv_timer_stop(&queue->timer);
}

/* Ending */

static void end_skipped(struct queue *queue)
{
    if (!queue->first_skipped || !TAILQ_EMPTY(&queue->tasks))
        return;
    queue->first_failed = queue->first_failed ?: queue->first_skipped;
    queue->ended = queue->submitted;
}

/* `failure` is NULL for success. */
static void end_first(struct queue *queue, const struct error *failure)
{
    struct task *task = TAILQ_FIRST(&queue->tasks);
    struct list *list = task->list;

    stop_awaiting_turn(queue);
    TAILQ_REMOVE(&queue->tasks, task, link);
    if (task->state == TASK_STARTED)
        shares_write_back(queue->context);
    if (task->timed && !task->finished)
        task->start_ns = task->end_ns = monotonic_ns();
    for (size_t i = 0; i < task->after_count; i++)
        task->after[i].queue->references--;

    task->state = failure ? TASK_FAILED : TASK_SUCCEEDED;
    if (failure && !task->error->kind)
        *task->error = *failure;
    if (failure && !queue->first_failed)
        queue->first_failed = task->sequence;
    queue->previous_failed = failure;
    queue->ended = task->sequence;

    if (task->ended)
        task->ended(task);
    list_release(list);
    end_skipped(queue);
}

static void end_stopped(struct queue *queue)
{
    const struct task *task = TAILQ_FIRST(&queue->tasks);
    struct error error;

    if (task->stop != &timed_out) {
        end_first(queue, task->stop);
        return;
    }
    error_set(&error, ERROR_TIMED_OUT, NULL, "the run was stopped after %" PRIu64 " ms",
              task->timeout_ms);
    feeder_place_error(&queue->feeder, &error);
    end_first(queue, &error);
}

/* Watching the device */

/* The supervisor holds us to the earliest deadline of what is on the device, or waits for it. */
static void tell_deadline(const struct context *context)
{
    const struct queue *queue;
    uint64_t earliest_ns = 0;

    LIST_FOREACH(queue, &context->queues, link) {
        uint64_t deadline_ns =
            is_on_device(queue) || queue->awaits_turn ? TAILQ_FIRST(&queue->tasks)->deadline_ns : 0;

        if (deadline_ns && (!earliest_ns || deadline_ns < earliest_ns))
            earliest_ns = deadline_ns;
    }
    tenant_set_deadline(context->tenant, earliest_ns);
}

/* A task that is kept from the device does no harm, so the daemon's limit does not count that time.
 * A client's own timeout does. */
static void run_clock(struct task *task, uint64_t now_ns)
{
    const uint64_t waited_ns = tenant_waited_ns(task->queue->context->tenant);

    if (!task->deadline_ns)
        task->deadline_ns = now_ns + task->timeout_ms * NS_PER_MS;
    if (task->has_clock && !task->timeout_is_strict)
        task->deadline_ns += waited_ns - task->waited_ns;
    else if (task->has_clock && waited_ns > task->waited_ns)
        task->may_take_longest = false;
    task->has_clock = true;
    task->waited_ns = waited_ns;
}

static void start_timer(struct queue *queue, uv_timer_cb callback, uint64_t delay_ms)
{
    uv_update_time(queue->timer.loop);
    uv_timer_start(&queue->timer, callback, delay_ms, 0);
}

static void on_look(uv_timer_t *timer);

static void watch(struct queue *queue, uint64_t now_ns)
{
    uint64_t look_ns = feeder_next_look_ns(&queue->feeder, now_ns);

    look_ns = CLAMP(TAILQ_FIRST(&queue->tasks)->deadline_ns, now_ns, look_ns);
    tell_deadline(queue->context);
    start_timer(queue, on_look, div_round_up(look_ns - now_ns, NS_PER_MS));
}

static void on_look(uv_timer_t *timer)
{
    struct queue *queue = CONTAINER_OF(timer, struct queue, timer);
    uint64_t now_ns = monotonic_ns();

    run_clock(TAILQ_FIRST(&queue->tasks), now_ns);
    feeder_look(&queue->feeder, now_ns);

    struct task *task = TAILQ_FIRST(&queue->tasks);
    run_clock(task, now_ns);
    if (now_ns >= task->deadline_ns)
        queue_stop_task(queue, task, &timed_out);
    else
        watch(queue, now_ns);
    queue->owner->wake(queue->owner);
}

static void on_grace_over(uv_timer_t *timer)
{
    feeder_cancel(&CONTAINER_OF(timer, struct queue, timer)->feeder);
}

void queue_stop_task(struct queue *queue, struct task *task, const struct error *reason)
{
    const enum feeder_state state = queue->feeder.state;

    if (task_has_ended(task) || task->stop)
        return;
    task->stop = reason;
    if (!task->in_batch || (state != FEEDER_RUNNING && state != FEEDER_PAUSING))
        return;

    uint64_t grace_ms = feeder_interrupt(&queue->feeder);
    if (grace_ms) {
        start_timer(queue, on_grace_over, grace_ms);
    } else {
        uv_timer_stop(&queue->timer);
        feeder_cancel(&queue->feeder);
    }
}

void queue_stop_all(struct queue *queue, const struct error *reason)
{
    struct task *task;

    TAILQ_FOREACH(task, &queue->tasks, link)
        queue_stop_task(queue, task, reason);
}

static void on_task_finished(struct feeder *feeder)
{
    end_first(queue_of(feeder), NULL);
}

static void on_batch_done(struct feeder *feeder)
{
    struct queue *queue = queue_of(feeder);

    uv_timer_stop(&queue->timer);
    queue->owner->wake(queue->owner);
}

static void complete(struct queue *queue)
{
    struct tenant *tenant = queue->context->tenant;
    const struct task *first = TAILQ_FIRST(&queue->tasks);
    bool used_all_time = first->stop == &timed_out && first->may_take_longest;

    if (used_all_time || feeder_kept_others_waiting(&queue->feeder))
        tenant_report_hang(tenant);

    const struct error *failure = feeder_complete(&queue->feeder);
    if (failure)
        end_first(queue, failure);
}

/* Starting */

static bool follows_a_failure(const struct task *task)
{
    for (size_t i = 0; i < task->after_count; i++) {
        const struct point *point = &task->after[i];

        if (point->queue->first_failed && point->queue->first_failed <= point->sequence)
            return true;
    }
    return false;
}

static bool awaits_signal(const struct task *task)
{
    return task->held && task->sequence > task->queue->signalled;
}

static bool is_ready(const struct task *task)
{
    for (size_t i = 0; i < task->after_count; i++) {
        if (task->after[i].queue->ended < task->after[i].sequence)
            return false;
    }
    return !awaits_signal(task);
}

static bool needs_more_mirrors(const struct task *task)
{
    return task->list->has_global_atomics && !LIST_EMPTY(&task->queue->context->lacking_atomics);
}

/* Mirrors are copied between tasks, so with any of those each task has its own batches. */
static bool can_follow(const struct task *task)
{
    return task->total && !task->stop && is_ready(task) && !follows_a_failure(task) &&
           LIST_EMPTY(&task->queue->context->mirrors) && !needs_more_mirrors(task);
}

/* NULL if the first task may yet run. */
static const struct error *reason_to_skip(const struct task *task)
{
    if (task->linked && task->queue->previous_failed)
        return &link_broken;
    if (follows_a_failure(task))
        return &other_failed;
    return task->queue->closed && awaits_signal(task) ? &never_signalled : NULL;
}

bool queues_rest(const struct context *context)
{
    const struct queue *queue;

    LIST_FOREACH(queue, &context->queues, link) {
        if (is_on_device(queue))
            return false;
    }
    return true;
}

static bool must_wait(const struct task *task)
{
    return !is_ready(task) || (task->waits_for_reader && task->output->length) ||
           (needs_more_mirrors(task) && !queues_rest(task->queue->context));
}

static void feed(struct queue *queue, struct task *task, uint64_t now_ns)
{
    struct error error;

    stop_awaiting_turn(queue);
    if (needs_more_mirrors(task) && !shares_allow_atomics(queue->context, &error)) {
        end_first(queue, &error);
        return;
    }
    shares_refresh_mirrors(queue->context);

    if (!feeder_submit(&queue->feeder, now_ns, &error))
        end_first(queue, &error);
    else if (queue->feeder.state != FEEDER_DONE)
        watch(queue, now_ns);
}

static void on_wait_over(uv_timer_t *timer)
{
    struct queue *queue = CONTAINER_OF(timer, struct queue, timer);

    queue->owner->wake(queue->owner);
}

/* The supervisor opens the way and then reads our deadline, so one of us sees the other. */
static bool await_turn(struct queue *queue, const struct task *task, uint64_t now_ns)
{
    const struct tenant *tenant = queue->context->tenant;

    if (!tenant_must_wait(tenant))
        return false;
    queue->awaits_turn = true;
    tell_deadline(queue->context);
    start_timer(queue, on_wait_over, div_round_up(task->deadline_ns - now_ns, NS_PER_MS));
    return tenant_must_wait(tenant);
}

static bool step(struct queue *queue)
{
    struct task *task = TAILQ_FIRST(&queue->tasks);

    if (queue->feeder.state == FEEDER_DONE) {
        complete(queue);
        return true;
    }
    if (queue->feeder.state == FEEDER_RUNNING && !queue->context->device->is_software &&
        tenant_must_wait(queue->context->tenant))
        feeder_yield(&queue->feeder);
    if (!task || is_on_device(queue))
        return false;
    if (task->stop || (task->stop = reason_to_skip(task))) {
        end_stopped(queue);
        return true;
    }
    if (must_wait(task))
        return false;

    uint64_t now_ns = monotonic_ns();
    run_clock(task, now_ns);
    if (!task->total)
        end_first(queue, NULL);
    else if (now_ns >= task->deadline_ns)
        task->stop = &timed_out;
    else if (await_turn(queue, task, now_ns))
        return false;
    else
        feed(queue, task, now_ns);
    return true;
}

/* A queue's life */

struct queue *queue_new(struct context *context, struct queue_owner *owner, struct error *error)
{
    struct expense expense = tenant_new_expense(context->tenant);

    if (!expense_set(&expense, sizeof(struct queue) + DEVICE_QUEUE_BYTES, error))
        return NULL;

    struct device_queue *device_queue = device_queue_new(context->device, owner->loop, error);
    if (!device_queue) {
        expense_finish(&expense);
        return NULL;
    }

    struct queue *queue = XNEW(struct queue);
    queue->context = context;
    queue->owner = owner;
    queue->expense = expense;
    queue->feeder = (struct feeder){
        .context = context,
        .device_queue = device_queue,
        .tasks = &queue->tasks,
        .can_follow = can_follow,
        .finished = on_task_finished,
        .done = on_batch_done,
    };
    TAILQ_INIT(&queue->tasks);
    uv_timer_init(owner->loop, &queue->timer);
    LIST_INSERT_HEAD(&context->queues, queue, link);
    return queue;
}

bool queue_reserve(struct queue *queue, uint64_t batch_bytes, struct error *error)
{
    return feeder_reserve(&queue->feeder, batch_bytes, error);
}

void queue_trim(struct queue *queue, bool keep_reserve)
{
    if (!TAILQ_EMPTY(&queue->tasks))
        return;
    workspace_trim(&queue->workspace);
    device_queue_trim(queue->feeder.device_queue);
    if (!keep_reserve)
        feeder_trim(&queue->feeder);
}

bool queue_submit(struct queue *queue, struct task *task, struct error *error)
{
    task->total = task->list->count * task->repeat;
    if (task->total && !queue_reserve(queue, task->list->batch_bytes, error))
        return false;

    list_hold(task->list);
    for (size_t i = 0; i < task->after_count; i++)
        task->after[i].queue->references++;
    task->queue = queue;
    task->may_take_longest =
        task->timeout_ms >= tenant_limits(queue->context->tenant)->max_timeout_ms;
    task->sequence = ++queue->submitted;
    queue->feeder.wants_save_area = task->list->wants_save_area ||
                                    (queue->feeder.wants_save_area && !TAILQ_EMPTY(&queue->tasks));
    TAILQ_INSERT_TAIL(&queue->tasks, task, link);
    return true;
}

uint64_t queue_skip(struct queue *queue)
{
    queue->submitted++;
    queue->first_skipped = queue->first_skipped ?: queue->submitted;
    end_skipped(queue);
    return queue->submitted;
}

void queue_signal(struct queue *queue, uint64_t sequence)
{
    queue->signalled = MAX(queue->signalled, sequence);
}

static void on_timer_closed(uv_handle_t *timer)
{
    free(CONTAINER_OF(timer, struct queue, timer));
}

static void destroy(struct queue *queue)
{
    workspace_trim(&queue->workspace);
    feeder_trim(&queue->feeder);
    expense_finish(&queue->expense);
    LIST_REMOVE(queue, link);
    uv_close((uv_handle_t *)&queue->timer, on_timer_closed);
}

static void destroy_if_unused(struct queue *queue)
{
    if (queue->closed && !queue->references && TAILQ_EMPTY(&queue->tasks)) {
        device_queue_free(queue->feeder.device_queue);
        destroy(queue);
    }
}

void queue_close(struct queue *queue)
{
    queue->closed = true;
    destroy_if_unused(queue);
}

bool queues_step(struct context *context)
{
    struct queue *next = LIST_FIRST(&context->queues);
    bool any = false;

    for (struct queue *queue; (queue = next);) {
        next = LIST_NEXT(queue, link);
        any |= step(queue);
        destroy_if_unused(queue);
    }

    /* Not between two batches, where the supervisor would take us to be idle. */
    if (!any)
        tell_deadline(context);
    return any;
}

void queues_abandon(struct context *context)
{
    struct queue *queue;

    LIST_FOREACH(queue, &context->queues, link) {
        if (is_on_device(queue) && feeder_kept_others_waiting(&queue->feeder))
            tenant_report_hang(context->tenant);
        if (is_on_device(queue))
            feeder_abandon(&queue->feeder);
        queue->feeder.state = FEEDER_IDLE;
        while (!TAILQ_EMPTY(&queue->tasks))
            end_first(queue, &abandoned);
    }
    while (!LIST_EMPTY(&context->queues))
        destroy(LIST_FIRST(&context->queues));
    tenant_set_deadline(context->tenant, 0);
}
