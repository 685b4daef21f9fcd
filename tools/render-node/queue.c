/* Runs each queue's jobs on a thread, and does to them what the drivers do: kill, reset and ban. */
#include <string.h>

#include "node.h"

/* Work goes on for a while after its queue is closed, and a bind takes time. */
#define KILL_DELAY_NS (20 * NS_PER_MS)
#define BIND_DELAY_NS (NS_PER_MS / 10)
#define HANG_DELAY_NS (10 * NS_PER_MS)
#define WEDGED_NS 0

/* The drivers' time limits. */
#define XE_SLOW_KILL_NS (300 * NS_PER_MS)
#define I915_HEARTBEAT_NS (3500 * NS_PER_MS) /* until it first asks a batch to yield */
#define I915_REQUEST_TIMEOUT_NS (20 * NS_PER_S)
#define XE_JOB_TIMEOUT_NS (5 * NS_PER_S)

enum {
    BAN_SCORE_PER_HANG = 3,
    BAN_SCORE_FOR_GOOD = 100,
};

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

/* When i915 gives up on a batch that it has asked to yield. */
static uint64_t reset_at_ns(const struct queue *queue)
{
    uint64_t timeout_ns = (settings.version >= 1200 ? 7500 : 640) * NS_PER_MS;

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

static bool job_has(const struct job *job, const struct buffer *buffer, const uint64_t *address)
{
    for (size_t i = 0; i < job->binding_count; i++)
        if (job->bindings[i].buffer == buffer &&
            (!address || job->bindings[i].span.address == *address))
            return true;
    return false;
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

static struct space *space_of(struct queue *queue)
{
    return settings.is_xe ? &queue->vm->space : &queue->own_space;
}

/* i915 promises a batch only the objects that it lists. */
static void bind_only(struct space *space, const struct job *job)
{
    for (size_t i = space->count; i--;) {
        struct binding old = space->bindings[i];

        if (!job_has(job, old.buffer, &old.span.address))
            space_unbind(space, old.span.address, old.span.size);
    }
    for (size_t i = 0; i < job->binding_count; i++)
        if (!space_find(space, job->bindings[i].span.address, job->bindings[i].span.size))
            space_bind(space, job->bindings[i]);
}

static void sleep_unlocked(uint64_t duration_ns)
{
    for (uint64_t deadline_ns = monotonic_ns() + duration_ns; node_wait(deadline_ns);)
        continue;
}

static int run_binds(struct queue *queue, const struct job *job)
{
    if (!settings.is_null && job->binding_count)
        sleep_unlocked(BIND_DELAY_NS);

    for (size_t i = 0; i < job->binding_count; i++)
        space_bind(&queue->vm->space, job->bindings[i]);
    if (job->has_user_fence)
        atomic_store((_Atomic uint64_t *)POINTER(job->user_fence_address), job->user_fence_value);
    return 1;
}

static int reset(struct queue *queue)
{
    queue->hang_count++;
    if (!queue->is_recoverable) {
        queue->is_banned = true;
        node.ban_score += BAN_SCORE_PER_HANG;
    }
    return -EIO;
}

/* i915 first ends all work as if it had hung. xe leaves it where it is. */
static int unplug(struct queue *queue)
{
    node.is_wedged = !settings.is_xe;
    node.unplugged_at_ns = monotonic_ns() + (node.is_wedged ? WEDGED_NS : 0);
    return node.is_wedged ? reset(queue) : -ENODEV;
}

/* Returns 0 if no fault is meant for this job. */
static int inject(struct queue *queue, const struct job *job)
{
    if (job->serial != settings.faults.hang && job->serial != settings.faults.ban &&
        job->serial != settings.faults.reset && job->serial != settings.faults.unplug)
        return 0;

    sleep_unlocked(HANG_DELAY_NS);
    if (job->serial == settings.faults.unplug)
        return unplug(queue);
    if (job->serial == settings.faults.ban) {
        node.ban_score += BAN_SCORE_FOR_GOOD;
        queue->vm->is_banned = settings.is_xe;
    }
    node.drops_next_batch = job->serial == settings.faults.reset;
    return reset(queue);
}

/* Runs a batch until it ends or yields. */
static bool take_turn(struct queue *queue, const struct job *job, struct soft_fault *fault)
{
    if (asks_to_yield() && !queue->is_closed) {
        queue->yield = false;
        queue->yield_at_ns = after(I915_HEARTBEAT_NS);
        node_wake();
    }

    pthread_mutex_unlock(&node_lock);
    bool succeeded = fault->preempted
                         ? soft_gpu_resume(queue->gpu, &queue->stop, fault)
                         : soft_gpu_execute(queue->gpu, job->batch_address, &queue->stop, fault);
    pthread_mutex_lock(&node_lock);
    return succeeded;
}

static int execute(struct queue *queue, const struct job *job)
{
    struct soft_fault fault = {0};
    bool succeeded;

    if (!queue->gpu) {
        queue->gpu = soft_gpu_new(&settings.gpu, space_soft(space_of(queue)), 2);
        soft_gpu_allow_preemption(queue->gpu, &queue->yield);
    }
    do
        succeeded = take_turn(queue, job, &fault);
    while (!succeeded && fault.preempted && !queue->is_closed);

    if (succeeded)
        return 1;
    if (fault.error.kind != ERROR_CANCELLED) {
        report("fault: %s (instruction at 0x%jx)", fault.error.message,
               (uintmax_t)fault.instruction_address);
        return reset(queue);
    }
    if (!fault.preempted && reset_at_ns(queue) < MIN(queue->stop_at_ns, job->deadline_ns)) {
        report("timeout: a batch did not yield");
        return queue->is_closed ? -EIO : reset(queue);
    }
    if (queue->is_closed)
        return -EIO;

    /* i915's watchdog leaves no mark but the fence's status. */
    report("timeout: a batch ran for too long");
    return settings.is_xe ? reset(queue) : -EINTR;
}

static int run_batch(struct queue *queue, const struct job *job)
{
    struct space *space = space_of(queue);

    while (!settings.faults.slow_stop && !queue->is_closed && others_linger(queue))
        node_wait(FOREVER);
    if (queue->is_banned || node.unplugged_at_ns)
        return -EIO;
    if (!settings.is_xe)
        bind_only(space, job);
    if (settings.dump_folder)
        dump_submission(space, job->batch_address, queue->handle);

    int status = 1;
    if (settings.is_null)
        walk_batch(space, job->batch_address, NULL);
    else
        status = inject(queue, job) ?: execute(queue, job);

    if (status == 1 && job->has_user_fence &&
        !space_store(space, job->user_fence_address, &job->user_fence_value, sizeof(uint64_t))) {
        report("fault: the user fence is not bound");
        return reset(queue);
    }
    return status;
}

static void run_first_job(struct queue *queue)
{
    struct job *job = TAILQ_FIRST(&queue->jobs);
    int status = -ECANCELED;

    while (!job_is_ready(job) && !queue->stop)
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
