/* Gives each queue a thread for its jobs, and stops those that are killed or take too long. */
#include "node.h"

/* Work goes on for a while after its queue is closed. */
#define KILL_DELAY_NS (20 * NS_PER_MS)

/* The drivers' time limits. */
#define XE_SLOW_KILL_NS (300 * NS_PER_MS)
#define I915_HEARTBEAT_NS (3500 * NS_PER_MS) /* until it first asks a batch to yield */
#define TIME_SLICE_NS NS_PER_MS
#define I915_REQUEST_TIMEOUT_NS (20 * NS_PER_S)
#define XE_JOB_TIMEOUT_NS (5 * NS_PER_S)

struct node_state node;

static LIST_HEAD(, queue) queues;
static unsigned submission_count;
static bool has_watchdog, watchdog_must_end;
static pthread_t watchdog;

bool node_is_unplugged(void)
{
    return node.unplugged_at_ns && monotonic_ns() >= node.unplugged_at_ns;
}

static uint64_t after(uint64_t limit_ns)
{
    return monotonic_ns() + limit_ns / settings.faults.clock_speed;
}

/* When the driver gives up on a batch that it has asked to yield. */
static uint64_t reset_at_ns(const struct queue *queue)
{
    uint64_t i915_timeout_ms = settings.version >= 1200 ? 7500 : 640;
    uint64_t timeout_ns = (settings.faults.contended ?: i915_timeout_ms) * NS_PER_MS;

    if (queue->yield_at_ns == FOREVER)
        return FOREVER;
    return queue->yield_at_ns + timeout_ns / settings.faults.clock_speed;
}

static bool asks_to_yield(void)
{
    return settings.faults.slow_stop && !settings.is_xe;
}

struct vm *vm_new(void)
{
    return vm_hold(XNEW(struct vm));
}

struct vm *vm_hold(struct vm *vm)
{
    vm->references++;
    return vm;
}

void vm_drop(struct vm *vm)
{
    if (!--vm->references) {
        space_finish(&vm->space);
        space_finish(&vm->promised);
        free(vm);
    }
}

static bool is_busy(const struct queue *queue)
{
    return !TAILQ_EMPTY(&queue->jobs);
}

/* Whether a closed queue, other than this one, is still on the engine or in its VM. */
static bool others_linger(const struct queue *self)
{
    for (struct queue *queue = LIST_FIRST(&queues); queue; queue = LIST_NEXT(queue, link))
        if (queue != self && queue->is_closed && !queue->is_persistent && is_busy(queue))
            return true;
    return false;
}

void vm_close(struct vm *vm)
{
    if (settings.is_xe) {
        vm->is_banned = true;
        if (vm->bind_queue)
            queue_close(TAKE_POINTER(vm->bind_queue));
        while (others_linger(NULL))
            node_wait(FOREVER);
    }
    vm_drop(vm);
}

bool queues_use(const struct buffer *buffer)
{
    for (struct queue *queue = LIST_FIRST(&queues); queue; queue = LIST_NEXT(queue, link))
        for (struct job *job = TAILQ_FIRST(&queue->jobs); job; job = TAILQ_NEXT(job, link))
            if (job_has(job, buffer, NULL))
                return true;
    return false;
}

bool queues_have_jobs_from(uint64_t before_ns)
{
    for (struct queue *queue = LIST_FIRST(&queues); queue; queue = LIST_NEXT(queue, link))
        if (is_busy(queue) && !queue->is_closed &&
            TAILQ_FIRST(&queue->jobs)->submitted_ns < before_ns)
            return true;
    return false;
}

void queue_begin_turn(struct queue *queue)
{
    if ((asks_to_yield() || settings.faults.contended) && !queue->is_closed) {
        queue->yield = false;
        queue->yield_at_ns = after(settings.faults.contended ? TIME_SLICE_NS : I915_HEARTBEAT_NS);
        node_wake();
    }
}

bool queue_failed_to_yield(const struct queue *queue)
{
    return reset_at_ns(queue) < MIN(queue->stop_at_ns, TAILQ_FIRST(&queue->jobs)->deadline_ns);
}

static bool may_start(const struct queue *queue, const struct job *job)
{
    return job_is_ready(job) &&
           (job->is_bind || queue->is_closed || settings.faults.slow_stop || !others_linger(queue));
}

static void run_first_job(struct queue *queue)
{
    struct job *job = TAILQ_FIRST(&queue->jobs);
    int status = -ECANCELED;

    while (!may_start(queue, job) && !queue->stop)
        node_wait(FOREVER);
    if (job_is_ready(job))
        status = job->is_bind ? run_binds(queue, job) : run_batch(queue, job);

    TAILQ_REMOVE(&queue->jobs, job, link);
    queue->stop = queue->yield = false;
    if (!queue->is_closed)
        queue->yield_at_ns = FOREVER;
    fence_signal(job->fence, status);
    job_free(job);
}

static void release_resources(struct queue *queue)
{
    if (queue->gpu)
        soft_gpu_free(TAKE_POINTER(queue->gpu));
    space_finish(&queue->own_space);
    vm_drop(TAKE_POINTER(queue->vm));
}

static void *queue_main(void *argument)
{
    struct queue *queue = argument;

    pthread_mutex_lock(&node_lock);
    while (!queue->is_closed || is_busy(queue)) {
        if (is_busy(queue))
            run_first_job(queue);
        else
            node_wait(FOREVER);
    }
    release_resources(queue);
    pthread_mutex_unlock(&node_lock);
    return NULL;
}

/* Sets a flag that is due, or else returns when it will be. */
static uint64_t raise_at(atomic_bool *flag, uint64_t due_ns)
{
    if (due_ns > monotonic_ns())
        return due_ns;
    if (!atomic_exchange(flag, true))
        node_wake();
    return FOREVER;
}

static uint64_t watch(struct queue *queue)
{
    uint64_t stop_at_ns = MIN(queue->stop_at_ns, TAILQ_FIRST(&queue->jobs)->deadline_ns);
    uint64_t next_yield_ns = raise_at(&queue->yield, queue->yield_at_ns);
    uint64_t next_stop_ns = raise_at(&queue->stop, MIN(stop_at_ns, reset_at_ns(queue)));

    return MIN(next_yield_ns, next_stop_ns);
}

static void *watchdog_main(void *argument)
{
    pthread_mutex_lock(&node_lock);
    while (!watchdog_must_end) {
        uint64_t next_ns = FOREVER;

        for (struct queue *queue = LIST_FIRST(&queues); queue; queue = LIST_NEXT(queue, link)) {
            uint64_t due_ns = is_busy(queue) ? watch(queue) : FOREVER;

            next_ns = MIN(next_ns, due_ns);
        }
        node_wait(next_ns);
    }
    pthread_mutex_unlock(&node_lock);
    return argument;
}

static void start_thread(bool *started, pthread_t *thread, void *(*function)(void *),
                         void *argument)
{
    if (!*started && pthread_create(thread, NULL, function, argument) != 0)
        die("cannot start a thread");
    *started = true;
}

struct queue *queue_new(struct vm *vm)
{
    struct queue *queue = XNEW(struct queue);

    queue->vm = vm_hold(vm);
    queue->yield_at_ns = queue->stop_at_ns = FOREVER;
    TAILQ_INIT(&queue->jobs);
    LIST_INSERT_HEAD(&queues, queue, link);
    return queue;
}

void queue_submit(struct queue *queue, struct job *job)
{
    if (node.drops_next_batch && !job->is_bind && queue->vm->is_long_running) {
        report("injected: a batch is dropped");
        node.drops_next_batch = false;
        job_free(job);
        return;
    }

    TAILQ_INSERT_TAIL(&queue->jobs, job, link);
    job->submitted_ns = monotonic_ns();
    while (job->signal_count)
        syncobj_set(job->signals[--job->signal_count], job->fence);
    if (!job->is_bind)
        job->serial = ++submission_count;
    if (settings.is_null) {
        run_first_job(queue);
        return;
    }

    uint64_t timeout_ns = settings.is_xe ? XE_JOB_TIMEOUT_NS : I915_REQUEST_TIMEOUT_NS;
    if (!queue->vm->is_long_running)
        job->deadline_ns = after(timeout_ns);
    start_thread(&queue->has_thread, &queue->thread, queue_main, queue);
    start_thread(&has_watchdog, &watchdog, watchdog_main, NULL);
    node_wake();
}

static void schedule_stop(struct queue *queue)
{
    if (asks_to_yield())
        queue->yield_at_ns = MIN(queue->yield_at_ns, monotonic_ns());
    else if (settings.faults.slow_stop)
        queue->stop_at_ns = after(XE_SLOW_KILL_NS);
    else
        queue->stop_at_ns = monotonic_ns() + KILL_DELAY_NS;
}

void queue_close(struct queue *queue)
{
    queue->is_closed = true;
    if (!queue->is_persistent)
        schedule_stop(queue);
    else if (is_busy(queue))
        report("outlived: work goes on after its context is closed");
    if (!queue->has_thread)
        release_resources(queue);
    node_wake();
}

static void join(pthread_t thread)
{
    node_wake();
    pthread_mutex_unlock(&node_lock);
    pthread_join(thread, NULL);
    pthread_mutex_lock(&node_lock);
}

void queues_finish(void)
{
    if (node.default_context)
        queue_close(node.default_context);
    for (struct queue *queue = LIST_FIRST(&queues); queue; queue = LIST_NEXT(queue, link)) {
        queue->stop_at_ns = 0;
        if (queue->has_thread)
            join(queue->thread);
    }
    watchdog_must_end = true;
    if (has_watchdog)
        join(watchdog);

    for (struct queue *queue = LIST_FIRST(&queues), *next; queue; queue = next) {
        next = LIST_NEXT(queue, link);
        free(queue);
    }
    LIST_INIT(&queues);
    has_watchdog = watchdog_must_end = false;
    submission_count = 0;
    node = (struct node_state){0};
}
