/* SPDX-License-Identifier: MIT */
/* Runs one job, and does to it what the drivers do when it goes wrong: reset and ban. */
#include "node.h"

#define BIND_DELAY_NS (NS_PER_MS / 10)
#define HANG_DELAY_NS (10 * NS_PER_MS)
#define WEDGED_NS (100 * NS_PER_MS)

enum {
    BAN_SCORE_PER_HANG = 3,
    BAN_SCORE_FOR_GOOD = 100,
};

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

int run_binds(struct queue *queue, const struct job *job)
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

/* The faults that keep a job from starting. Returns 0 if none is meant for this one. */
static int inject_before(struct queue *queue, const struct job *job)
{
    const bool is_reset = settings.is_xe && job->serial <= settings.faults.early_resets;

    if (!is_reset && job->serial != settings.faults.unplug)
        return 0;
    sleep_unlocked(HANG_DELAY_NS);
    return is_reset ? reset(queue) : unplug(queue);
}

/* A job hangs after its last command, where only the driver can tell that from success. */
static int inject_after(struct queue *queue, const struct job *job)
{
    if (job->serial != settings.faults.hang && job->serial != settings.faults.ban &&
        job->serial != settings.faults.reset)
        return 0;

    sleep_unlocked(HANG_DELAY_NS);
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
    queue_begin_turn(queue);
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

    if (!queue->gpu) {
        queue->gpu = soft_gpu_new(&settings.gpu, space_soft(space_of(queue)), 2);
        soft_gpu_allow_preemption(queue->gpu, &queue->yield);
    }

    bool succeeded = take_turn(queue, job, &fault);
    if (fault.preempted && settings.faults.contended)
        report("yielded: a batch made way for another client");
    while (!succeeded && fault.preempted && !queue->is_closed)
        succeeded = take_turn(queue, job, &fault);

    if (succeeded)
        return inject_after(queue, job) ?: 1;
    if (fault.error.kind != ERROR_CANCELLED) {
        report("fault: %s (instruction at 0x%jx)", fault.error.message,
               (uintmax_t)fault.place.instruction_address);
        return reset(queue);
    }
    if (!fault.preempted && queue_failed_to_yield(queue)) {
        report("timeout: a batch did not yield");
        return queue->is_closed ? -EIO : reset(queue);
    }
    if (queue->is_closed)
        return -EIO;

    /* i915's watchdog leaves no mark but the fence's status. */
    report("timeout: a batch ran for too long");
    return settings.is_xe ? reset(queue) : -EINTR;
}

int run_batch(struct queue *queue, const struct job *job)
{
    struct space *space = space_of(queue);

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
        status = inject_before(queue, job) ?: execute(queue, job);

    if (status == 1 && job->has_user_fence && job->serial != settings.faults.no_fence &&
        !space_store(space, job->user_fence_address, &job->user_fence_value, sizeof(uint64_t))) {
        report("fault: the user fence is not bound");
        return reset(queue);
    }
    return status;
}
