/* Runs each queue's jobs on a thread, and does to them what the drivers do: kill, reset and ban. */
#include <string.h>

#include "node.h"

/* Work goes on for a while after its queue is closed, and a bind takes time. */
#define KILL_DELAY_NS (20 * NS_PER_MS)
#define BIND_DELAY_NS (NS_PER_MS / 10)
#define HANG_DELAY_NS (10 * NS_PER_MS)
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

struct job *job_new(void)
{
    struct job *job = XNEW(struct job);

    job->fence = fence_new();
    job->deadline_ns = FOREVER;
    return job;
}

void job_add_binding(struct job *job, struct binding binding)
{
    buffer_hold(binding.buffer);
    *XAPPEND(job->bindings, job->binding_count) = binding;
}

void job_free(struct job *job)
{
    for (size_t i = 0; i < job->binding_count; i++)
        buffer_drop(job->bindings[i].buffer);
    fence_drop(job->fence);
    free(job->bindings);
    free(job);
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

    for (size_t i = 0; i < job->binding_count; i++) {
        const struct binding *binding = &job->bindings[i];

        if (binding->span.map)
            space_bind(&queue->vm->space, *binding);
        else
            space_unbind(&queue->vm->space, binding->span.address, binding->span.size);
    }
    if (job->user_fence_address)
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

/* Returns 0 if no fault is meant for this job. */
static int inject(struct queue *queue, const struct job *job)
{
    if (job->serial != settings.faults.hang && job->serial != settings.faults.ban &&
        job->serial != settings.faults.unplug)
        return 0;

    sleep_unlocked(HANG_DELAY_NS);
    node.is_unplugged = job->serial == settings.faults.unplug;
    if (job->serial == settings.faults.ban) {
        node.ban_score += BAN_SCORE_FOR_GOOD;
        queue->vm->is_banned = settings.is_xe;
    }
    return reset(queue);
}

static int execute(struct queue *queue, const struct job *job)
{
    struct soft_fault fault;

    if (!queue->gpu)
        queue->gpu = soft_gpu_new(&settings.gpu, space_soft(space_of(queue)), 2);

    pthread_mutex_unlock(&node_lock);
    bool succeeded = soft_gpu_execute(queue->gpu, job->batch_address, &queue->stop, &fault);
    pthread_mutex_lock(&node_lock);

    if (succeeded)
        return 1;
    if (fault.error.kind != ERROR_CANCELLED) {
        report("fault: %s (instruction at 0x%jx)", fault.error.message,
               (uintmax_t)fault.instruction_address);
        return reset(queue);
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

    while (!queue->is_closed && others_linger(queue))
        node_wait(FOREVER);
    if (queue->is_banned || node.is_unplugged)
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

    if (status == 1 && job->user_fence_address &&
        !space_store(space, job->user_fence_address, &job->user_fence_value, sizeof(uint64_t))) {
        report("fault: the user fence is not bound");
        return reset(queue);
    }
    return status;
}

static void run_first_job(struct queue *queue)
{
    struct job *job = TAILQ_FIRST(&queue->jobs);
    int status = job->is_bind ? run_binds(queue, job) : run_batch(queue, job);

    TAILQ_REMOVE(&queue->jobs, job, link);
    queue->stop = false;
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

static void *watchdog_main(void *argument)
{
    pthread_mutex_lock(&node_lock);
    while (!watchdog_must_end) {
        uint64_t now_ns = monotonic_ns(), next_ns = FOREVER;

        for (struct queue *queue = LIST_FIRST(&queues); queue; queue = LIST_NEXT(queue, link)) {
            if (!is_busy(queue))
                continue;

            uint64_t due_ns = MIN(queue->stop_at_ns, TAILQ_FIRST(&queue->jobs)->deadline_ns);
            if (due_ns <= now_ns)
                queue->stop = true;
            else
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
    queue->stop_at_ns = FOREVER;
    TAILQ_INIT(&queue->jobs);
    LIST_INSERT_HEAD(&queues, queue, link);
    return queue;
}

void queue_submit(struct queue *queue, struct job *job)
{
    TAILQ_INSERT_TAIL(&queue->jobs, job, link);
    if (!job->is_bind)
        job->serial = ++submission_count;
    if (settings.is_null) {
        run_first_job(queue);
        return;
    }

    uint64_t timeout_ns = settings.is_xe ? XE_JOB_TIMEOUT_NS : I915_REQUEST_TIMEOUT_NS;
    if (!queue->vm->is_long_running)
        job->deadline_ns = monotonic_ns() + timeout_ns / settings.faults.clock_speed;
    start_thread(&queue->has_thread, &queue->thread, queue_main, queue);
    start_thread(&has_watchdog, &watchdog, watchdog_main, NULL);
    node_wake();
}

void queue_close(struct queue *queue)
{
    queue->is_closed = true;
    if (!queue->is_persistent)
        queue->stop_at_ns = monotonic_ns() + KILL_DELAY_NS;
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
