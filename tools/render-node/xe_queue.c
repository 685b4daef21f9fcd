/* SPDX-License-Identifier: MIT */
/* xe's queues, batches and user fences. */
#include "xe.h"

enum {
    MAX_ENGINES_OF_A_QUEUE = 9,
    MAX_PROPERTIES = 16,
    MAX_TIMESLICE_US = 10 * 1000 * 1000,
};

static int check_property(const struct xe_property *property)
{
    REQUIRE(CAN_READ(property, 1), EFAULT);
    REQUIRE(!property->zero && !property->more_zero, EINVAL);
    if (property->property == XE_QUEUE_TIMESLICE) {
        REQUIRE(property->value && property->value <= MAX_TIMESLICE_US, EINVAL);
        return 0;
    }

    REQUIRE(property->property == XE_QUEUE_PRIORITY && property->value <= XE_PRIORITY_HIGH, EINVAL);
    REQUIRE(property->value <= XE_PRIORITY_NORMAL, EPERM);
    report("priority: %d", (int)property->value - XE_PRIORITY_NORMAL);
    return 0;
}

static int check_properties(const struct xe_property *property)
{
    for (unsigned count = 0; property; property = POINTER(property->next), count++) {
        REQUIRE(count < MAX_PROPERTIES, E2BIG);
        TRY(check_property(property));
    }
    return 0;
}

static int check_engines(const struct xe_queue_create *request)
{
    const struct xe_engine *engines = POINTER(request->engines);
    unsigned count = (unsigned)request->width * request->engine_count;

    REQUIRE(count && count <= MAX_ENGINES_OF_A_QUEUE, EINVAL);
    REQUIRE(CAN_READ(engines, count), EFAULT);
    if (engines->engine_class == XE_ENGINE_BIND) {
        REQUIRE(count == 1 && !engines->gt && !engines->instance, EINVAL);
        return 0;
    }

    for (unsigned i = 0; i < count; i++) {
        REQUIRE(xe_has_engine(engines[i]) && engines[i].engine_class == engines->engine_class,
                EINVAL);
        REQUIRE(i % request->width == 0 || engines[i].instance == engines[i - 1].instance + 1,
                EINVAL);
    }
    LACKS(request->width > 1, "queues that run batches side by side");
    return 0;
}

static int create_queue(void *argument)
{
    struct xe_queue_create *request = argument;
    const struct xe_engine *engines = POINTER(request->engines);
    struct vm *vm = handle_find(request->vm, HANDLE_VM);

    REQUIRE(!(request->flags & ~XE_QUEUE_LOW_LATENCY) && IS_ZERO(request->zero), EINVAL);
    TRY(check_engines(request));
    REQUIRE(vm, ENOENT);
    if (vm->is_banned)
        return -ENOENT;
    TRY(check_properties(POINTER(request->extensions)));

    struct queue *queue = queue_new(vm);
    queue->is_for_binds = engines->engine_class == XE_ENGINE_BIND;
    vm->batch_queue_count += !queue->is_for_binds;
    request->queue = queue->handle = handle_add(HANDLE_QUEUE, queue);
    return 0;
}

static int destroy_queue(void *argument)
{
    const struct xe_destroy *request = argument;
    const struct queue *queue = handle_find(request->id, HANDLE_QUEUE);

    REQUIRE(IS_ZERO(request->zero), EINVAL);
    REQUIRE(queue, ENOENT);
    queue->vm->batch_queue_count -= !queue->is_for_binds;
    return handle_close(request->id, HANDLE_QUEUE);
}

static int get_ban(void *argument)
{
    struct xe_queue_ban *request = argument;
    const struct queue *queue = handle_find(request->queue, HANDLE_QUEUE);

    REQUIRE(IS_ZERO(request->zero), EINVAL);
    REQUIRE(queue, ENOENT);
    REQUIRE(!request->property, EINVAL);
    request->is_banned = queue->is_banned;
    return 0;
}

static int read_user_fence(struct job *job, const struct xe_sync *sync)
{
    REQUIRE(sync->flags & XE_SYNC_SIGNAL, EOPNOTSUPP);
    REQUIRE(sync->address % sizeof(uint64_t) == 0, EINVAL);
    REQUIRE(!job->is_bind || is_mapped(sync->address, sizeof(uint64_t)), EFAULT);
    REQUIRE(!job->is_bind || !job->has_user_fence, EINVAL);

    /* A batch may name several, and only the last is written. */
    job->has_user_fence = true;
    job->user_fence_address = sync->address;
    job->user_fence_value = sync->value;
    return 0;
}

static int read_syncobj(struct job *job, const struct vm *vm, const struct xe_sync *sync)
{
    bool signals = sync->flags & XE_SYNC_SIGNAL;

    REQUIRE(!signals || !vm->is_long_running, EOPNOTSUPP);
    REQUIRE(sync->address <= UINT32_MAX, EINVAL);
    REQUIRE(sync->type == XE_SYNC_SYNCOBJ || sync->value, EINVAL);
    LACKS(sync->type == XE_SYNC_TIMELINE, "timelines");
    return job_add_syncobj(job, sync->address, !signals, signals);
}

int xe_read_syncs(struct job *job, const struct vm *vm, const struct xe_sync *syncs, unsigned count)
{
    REQUIRE(count <= XE_MAX_SYNCS, EINVAL);
    REQUIRE(CAN_READ(syncs, count), EFAULT);
    for (const struct xe_sync *sync = syncs; count--; sync++) {
        REQUIRE(!(sync->flags & ~XE_SYNC_SIGNAL) && IS_ZERO(sync->zero), EINVAL);
        REQUIRE(sync->type <= XE_SYNC_USER_FENCE, EINVAL);
        TRY(sync->type == XE_SYNC_USER_FENCE ? read_user_fence(job, sync)
                                             : read_syncobj(job, vm, sync));
    }
    return 0;
}

static int execute(void *argument)
{
    const struct xe_exec *request = argument;
    struct queue *queue = handle_find(request->queue, HANDLE_QUEUE);

    REQUIRE(!request->extensions && IS_ZERO(request->zero), EINVAL);
    REQUIRE(queue, ENOENT);
    REQUIRE(!queue->is_for_binds && request->batch_count <= 1, EINVAL);
    if (queue->is_banned || queue->vm->is_banned)
        return -ECANCELED;

    CLEANUP(job_free) struct job *job = job_new();
    TRY(xe_read_syncs(job, queue->vm, POINTER(request->syncs), request->sync_count));
    job->batch_address = plain_address(request->address);

    /* With no batch, a long-running VM does nothing: not even its user fence is written. */
    LACKS(!request->batch_count && !queue->vm->is_long_running, "syncs without a batch");
    if (request->batch_count)
        queue_submit(queue, TAKE_POINTER(job));
    return 0;
}

static bool fence_is_met(const struct xe_wait *request)
{
    uint64_t is = atomic_load((_Atomic uint64_t *)POINTER(request->pointer)) & request->mask;
    uint64_t wanted = request->value & request->mask;
    const bool met[] = {is == wanted, is != wanted, is > wanted,
                        is >= wanted, is < wanted,  is <= wanted};

    return met[request->comparison];
}

static int await_fence(const struct xe_wait *request, const struct queue *queue,
                       uint64_t deadline_ns)
{
    while (!fence_is_met(request)) {
        if (queue && (queue->is_banned || queue->is_closed))
            return -EIO;
        if (!node_wait(deadline_ns))
            return -ETIME;
    }
    return 0;
}

static int wait_for_fence(void *argument)
{
    struct xe_wait *request = argument;
    const struct queue *queue = handle_find(request->queue, HANDLE_QUEUE);

    REQUIRE(!request->extensions && !request->zero && IS_ZERO(request->more_zero), EINVAL);
    REQUIRE(!(request->flags & ~XE_WAIT_ABSOLUTE) && request->comparison <= XE_WAIT_AT_MOST,
            EINVAL);
    REQUIRE(request->pointer % sizeof(uint64_t) == 0, EINVAL);
    /* A wait can lose the race with its queue's destruction, so this is no mistake. */
    if (request->queue && !queue)
        return -ENOENT;
    REQUIRE(is_mapped(request->pointer, sizeof(uint64_t)), EFAULT);

    if (request->timeout_ns < 0)
        return await_fence(request, queue, FOREVER);
    if (request->flags & XE_WAIT_ABSOLUTE)
        return await_fence(request, queue, request->timeout_ns);

    uint64_t deadline_ns = monotonic_ns() + request->timeout_ns;
    int result = await_fence(request, queue, deadline_ns);
    request->timeout_ns = time_left_ns(deadline_ns);
    return result;
}

const struct call xe_queue_calls[] = {
    ALLOCATING_CALL(XE_IOCTL_EXEC, execute),
    CALL(XE_IOCTL_WAIT, wait_for_fence),
    ALLOCATING_CALL(XE_IOCTL_QUEUE_CREATE, create_queue),
    CALL(XE_IOCTL_QUEUE_DESTROY, destroy_queue),
    CALL(XE_IOCTL_QUEUE_BAN, get_ban),
    {0},
};
