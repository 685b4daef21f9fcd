/* xe: a long-running VM, so that no deadline applies but ours, and queues that are thrown away to
 * stop their work. Such a VM has only user fences, which are words of memory. We look at the word
 * first; only work that is still going on takes a thread to wait for it.
 *
 * When the driver resets the GPU, a batch can vanish with no error and no fence: one that is
 * submitted meanwhile (guc_exec_queue_start), or one with another such behind it
 * (guc_exec_queue_stop). So a batch that keeps us waiting is followed by an empty one, a chaser. A
 * queue runs in order: if the chaser ends and the batch has not, the batch was dropped.
 *
 * A reset also bans every queue that has work, even work that only waits for its turn. Either way,
 * a batch that never started did not cause the reset, and is sent again. */
#include "device/xe.h"

#include <sys/random.h>

#include "base/clock.h"
#include "hw/layout.h"

#define WAIT_SLICE_NS (50 * NS_PER_MS)
/* The driver resets an engine that does not yield, by default within a second. */
#define DRAIN_PATIENCE_NS (10 * NS_PER_S)
/* A batch that a kernel has damaged could hang before its start mark every time. */
#define MAX_BANS_FORGIVEN 2

struct fence_page {
    uint32_t empty_batch[16];
    /* Each new queue has the next pair, since the one before may still write to its own. */
    struct fence_pair {
        _Atomic uint64_t batch, chaser;
    } fences[64];
};

static struct xe_queue *queue_of(struct device_queue *base)
{
    return CONTAINER_OF(base, struct xe_queue, base);
}

static int call(const struct xe_queue *queue, unsigned long request, void *argument)
{
    return node_call(&xe_of(queue->base.backend)->node, request, argument);
}

static struct fence_page *page_of(const struct xe_queue *queue)
{
    return (struct fence_page *)queue->page->span.map;
}

static struct fence_pair *fences_of_queue(const struct xe_queue *queue)
{
    struct fence_page *page = page_of(queue);

    return &page->fences[queue->fence_index % ARRAY_SIZE(page->fences)];
}

static uint64_t write_empty_batch(struct xe_queue *queue)
{
    hw_mi_batch_buffer_end_pack(queue->base.backend->device.gpu.product->generation->isa,
                                page_of(queue)->empty_batch, &(struct hw_mi_batch_buffer_end){0});
    return queue->page->span.address + offsetof(struct fence_page, empty_batch);
}

static int create_queue(struct xe_queue *queue)
{
    struct xe *xe = xe_of(queue->base.backend);
    struct xe_property priority = {.property = XE_QUEUE_PRIORITY, .value = xe->priority};
    struct xe_queue_create create = {
        .extensions = xe->priority == XE_PRIORITY_NORMAL ? 0 : (uintptr_t)&priority,
        .width = 1,
        .engine_count = 1,
        .engines = (uintptr_t)&xe->engine,
        .vm = xe->vm,
    };
    int result = call(queue, XE_IOCTL_QUEUE_CREATE, &create);

    queue->id = create.queue;
    queue->fence_index = xe->created_queues++;
    return result;
}

static int destroy_queue(struct xe_queue *queue)
{
    struct xe_destroy request = {.id = queue->id};

    queue->id = 0;
    return request.id ? call(queue, XE_IOCTL_QUEUE_DESTROY, &request) : 0;
}

static bool has_signalled(struct xe_fence fence)
{
    uint64_t value = atomic_load_explicit(fence.word, memory_order_acquire);

    return fence.counts ? value >= fence.expected : value == fence.expected;
}

/* A kernel can write to the fence. If it could guess the value, it could pass for finished, and
 * run on with no timeout. */
static int draw_secret(struct xe *xe, uint64_t *secret)
{
    if (!xe->secret_count) {
        if (getrandom(xe->secrets, sizeof(xe->secrets), 0) < 0)
            return -errno;
        xe->secret_count = ARRAY_SIZE(xe->secrets);
    }
    *secret = xe->secrets[--xe->secret_count];
    return 0;
}

/* Sends a batch to the queue, and makes its fence the awaited one. */
static int send_batch(struct xe_queue *queue, uint64_t address, _Atomic uint64_t *word)
{
    struct xe_sync sync = {
        .type = XE_SYNC_USER_FENCE,
        .flags = XE_SYNC_SIGNAL,
        .address = queue->page->span.address + ((uint8_t *)word - queue->page->span.map),
    };
    struct xe_exec request = {
        .queue = queue->id,
        .address = address,
        .batch_count = 1,
        .syncs = (uintptr_t)&sync,
        .sync_count = 1,
    };
    int result = draw_secret(xe_of(queue->base.backend), &sync.value)
                     ?: call(queue, XE_IOCTL_EXEC, &request);
    if (result < 0)
        return result;

    queue->awaited = (struct xe_fence){.word = word, .expected = sync.value};
    queue->awaited_queue = queue->id;
    return 0;
}

static int execute_once(struct xe_queue *queue, uint64_t address)
{
    int result = queue->id ? 0 : create_queue(queue);

    return result ?: send_batch(queue, address, &fences_of_queue(queue)->batch);
}

static int execute(struct xe_queue *queue, enum xe_stage stage, uint64_t address)
{
    int result = execute_once(queue, address);

    /* The queue was banned as it sat idle. */
    if (result == -ECANCELED) {
        destroy_queue(queue);
        result = execute_once(queue, address);
    }
    queue->stage = stage;
    queue->batch_fence = queue->awaited;
    queue->patience_ns = WAIT_SLICE_NS;
    return result;
}

static bool batch_was_dropped(const struct xe_queue *queue)
{
    return queue->stage == XE_STAGE_BATCH && has_signalled(queue->awaited) &&
           !has_signalled(queue->batch_fence);
}

/* To a wait that has begun, unplugging looks like a reset. The next call tells them apart. */
static int finish_as_reset(struct xe_queue *queue)
{
    if (destroy_queue(queue) == -ENODEV)
        return -ENODEV;
    node_report_hang(&queue->base);
    backend_finish(&queue->base);
    return 0;
}

/* Goes through the stages until one has to be waited for. */
static int advance(struct xe_queue *queue)
{
    struct device_queue *base = &queue->base;
    const bool dropped = batch_was_dropped(queue);

    if (dropped && base->pending->has_started(base->pending))
        return finish_as_reset(queue);
    if (dropped || (queue->stage == XE_STAGE_BINDS && has_signalled(queue->awaited))) {
        int result = execute(queue, XE_STAGE_BATCH, base->pending->start_address);
        if (result < 0)
            return result;
    }
    if (queue->stage != XE_STAGE_BINDS && has_signalled(queue->awaited) &&
        !batch_was_dropped(queue)) {
        backend_finish(base);
        return 0;
    }

    /* Work that we cannot watch is lost to us, so this is no mere shortage of memory. */
    if (waiter_run(&queue->waiter) < 0) {
        destroy_queue(queue);
        return -ENODEV;
    }
    return 0;
}

static void wait_for_fence(struct waiter *waiter)
{
    struct xe_queue *queue = CONTAINER_OF(waiter, struct xe_queue, waiter);
    uint64_t deadline_ns =
        queue->stage == XE_STAGE_BINDS ? UINT64_MAX : monotonic_ns() + queue->patience_ns;

    do {
        struct xe_wait request = {
            .pointer = (uintptr_t)queue->awaited.word,
            .comparison = queue->awaited.counts ? XE_WAIT_AT_LEAST : XE_WAIT_EQUAL,
            .value = queue->awaited.expected,
            .mask = UINT64_MAX,
            .timeout_ns = WAIT_SLICE_NS,
            .queue = queue->awaited_queue,
        };
        queue->wait_result = call(queue, XE_IOCTL_WAIT, &request);
    } while (queue->wait_result == -ETIME && !waiter->interrupted && monotonic_ns() < deadline_ns);
}

/* A destroyed queue stops a little later, and nothing says when. But an engine runs one batch at a
 * time, so it is off the engine once a new queue has had a turn there. If the driver has not yet
 * got round to killing it, it can still come back for a moment. */
static int drain(struct xe_queue *queue)
{
    return execute(queue, XE_STAGE_DRAIN, write_empty_batch(queue)) ?: advance(queue);
}

/* Chasers wait in the ring, which holds fewer than a hundred, so they come ever more seldom. One
 * that is refused changes nothing: if the queue is banned, the next wait says so. */
static int chase(struct xe_queue *queue)
{
    if (queue->stage == XE_STAGE_DRAIN && queue->patience_ns > DRAIN_PATIENCE_NS)
        return -ETIME;
    queue->patience_ns *= 2;
    send_batch(queue, write_empty_batch(queue), &fences_of_queue(queue)->chaser);
    return advance(queue);
}

static int after_ban(struct xe_queue *queue)
{
    const struct device_submission *pending = queue->base.pending;

    if (pending->has_started(pending) || queue->bans_forgiven++ == MAX_BANS_FORGIVEN)
        return finish_as_reset(queue);
    if (destroy_queue(queue) == -ENODEV)
        return -ENODEV;
    return execute(queue, XE_STAGE_BATCH, pending->start_address) ?: advance(queue);
}

static int after_wait(struct xe_queue *queue)
{
    struct device_queue *base = &queue->base;

    if (queue->stage == XE_STAGE_BINDS && base->pending_cancelled) {
        backend_finish(base);
        return 0;
    }
    if (queue->stage == XE_STAGE_BATCH && base->pending_cancelled)
        return drain(queue);
    if (queue->stage == XE_STAGE_BATCH && queue->wait_result == -EIO)
        return after_ban(queue);
    if (queue->wait_result == -ETIME)
        return chase(queue);
    return queue->wait_result ?: advance(queue);
}

static void on_waited(struct waiter *waiter)
{
    struct xe_queue *queue = CONTAINER_OF(waiter, struct xe_queue, waiter);
    struct device_queue *base = &queue->base;
    int result = after_wait(queue);

    if (result < 0) {
        backend_fail(base->backend, result, "finish a batch", &base->pending->error);
        backend_finish(base);
    }
}

static int xe_open_queue(struct device_queue *base, uv_loop_t *loop)
{
    struct xe_queue *queue = queue_of(base);

    queue->waiter = (struct waiter){.block = wait_for_fence, .done = on_waited};
    int result = create_queue(queue) ?: waiter_init(&queue->waiter, loop);
    if (result < 0)
        destroy_queue(queue);
    return result;
}

static void xe_close_queue(struct device_queue *base)
{
    struct xe_queue *queue = queue_of(base);

    destroy_queue(queue);
    waiter_stop(&queue->waiter);
    backend_close_handle(base, (uv_handle_t *)&queue->waiter.wake_loop);
    device_free(&base->backend->device, queue->page);
}

static int xe_submit(struct device_queue *base)
{
    struct xe_queue *queue = queue_of(base);
    struct error error;

    if (!queue->page)
        queue->page = device_allocate(&base->backend->device, sizeof(struct fence_page),
                                      DEVICE_MEMORY_CONTROL, &error);
    if (!queue->page)
        return error.kind == ERROR_LIMIT_EXCEEDED ? -ENOMEM : -ENODEV;

    int result = xe_fence_binds(xe_of(base->backend), &queue->awaited);
    if (result < 0)
        return result;
    queue->stage = XE_STAGE_BINDS;
    queue->awaited_queue = 0;
    queue->bans_forgiven = 0;
    return advance(queue);
}

static void xe_cancel(struct device_queue *base)
{
    struct xe_queue *queue = queue_of(base);

    queue->waiter.interrupted = true;
    if (queue->stage == XE_STAGE_BATCH)
        destroy_queue(queue);
}

static int xe_start(struct backend *backend, int priority)
{
    struct xe *xe = xe_of(backend);
    struct xe_vm_create create = {.flags = XE_VM_LONG_RUNNING};
    int result = node_call(&xe->node, XE_IOCTL_VM_CREATE, &create);

    xe->vm = create.vm;
    xe->priority = MIN(XE_PRIORITY_NORMAL + CLAMP(priority, -1, 1), (int)xe->max_priority);
    return result;
}

static void xe_stop(struct backend *backend)
{
    struct xe *xe = xe_of(backend);

    node_call(&xe->node, XE_IOCTL_VM_DESTROY, &(struct xe_destroy){.id = xe->vm});
    xe->vm = 0;
}

static void xe_destroy(struct backend *backend)
{
    node_free(&xe_of(backend)->node);
}

static const struct backend_ops xe_ops = {
    .start = xe_start,
    .stop = xe_stop,
    .destroy = xe_destroy,
    .create = xe_create,
    .adopt = xe_adopt,
    .release = xe_release,
    .queue_bytes = sizeof(struct xe_queue),
    .open_queue = xe_open_queue,
    .close_queue = xe_close_queue,
    .submit = xe_submit,
    .cancel = xe_cancel,
};

const struct node_driver xe_driver = {
    .name = "xe",
    .id = HW_DRIVER_XE,
    .ops = &xe_ops,
    .size = sizeof(struct xe),
    .probe = xe_probe,
};
