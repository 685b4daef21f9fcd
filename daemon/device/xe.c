/* xe: a long-running VM, so that no deadline applies but ours, and a queue that is thrown away to
 * stop its work. Such a VM has only user fences, which are words of memory. We look at the word
 * first; only work that is still going on takes a thread to wait for it.
 *
 * A batch that is submitted while the driver resets the GPU can vanish, with no error and no fence
 * (guc_exec_queue_start). So one that keeps us waiting is followed by an empty batch, a chaser. A
 * queue runs in order: if the chaser ends and the batch has not, it never began, and is sent again.
 */
#include "device/xe.h"

#include <sys/random.h>

#include "base/clock.h"
#include "hw/layout.h"

#define WAIT_SLICE_NS (50 * NS_PER_MS)
/* The driver resets an engine that does not yield, by default within a second. */
#define DRAIN_PATIENCE_NS (10 * NS_PER_S)

struct fence_page {
    uint32_t empty_batch[16];
    /* Each new queue has the next pair, since the one before may still write to its own. */
    struct fence_pair {
        _Atomic uint64_t batch, chaser;
    } fences[64];
};

static struct fence_page *page_of(const struct xe *xe)
{
    return (struct fence_page *)xe->page->span.map;
}

static struct fence_pair *fences_of_queue(const struct xe *xe)
{
    struct fence_page *page = page_of(xe);

    return &page->fences[xe->queue_count % ARRAY_SIZE(page->fences)];
}

static uint64_t write_empty_batch(struct xe *xe)
{
    hw_mi_batch_buffer_end_pack(xe->node.base.device.gpu.product->generation->isa,
                                page_of(xe)->empty_batch, &(struct hw_mi_batch_buffer_end){0});
    return xe->page->span.address + offsetof(struct fence_page, empty_batch);
}

static int create_queue(struct xe *xe)
{
    struct xe_property priority = {.property = XE_QUEUE_PRIORITY, .value = xe->priority};
    struct xe_queue_create create = {
        .extensions = xe->priority == XE_PRIORITY_NORMAL ? 0 : (uintptr_t)&priority,
        .width = 1,
        .engine_count = 1,
        .engines = (uintptr_t)&xe->engine,
        .vm = xe->vm,
    };
    int result = node_call(&xe->node, XE_IOCTL_QUEUE_CREATE, &create);

    xe->queue = create.queue;
    xe->queue_count++;
    return result;
}

static void destroy_queue(struct xe *xe)
{
    if (xe->queue)
        node_call(&xe->node, XE_IOCTL_QUEUE_DESTROY, &(struct xe_destroy){.id = xe->queue});
    xe->queue = 0;
}

static void destroy_vm(struct xe *xe)
{
    destroy_queue(xe);
    node_call(&xe->node, XE_IOCTL_VM_DESTROY, &(struct xe_destroy){.id = xe->vm});
    xe->vm = 0;
}

static bool has_signalled(struct xe_fence fence)
{
    return atomic_load_explicit(fence.word, memory_order_acquire) == fence.expected;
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
static int send_batch(struct xe *xe, uint64_t address, _Atomic uint64_t *word)
{
    struct xe_sync sync = {
        .type = XE_SYNC_USER_FENCE,
        .flags = XE_SYNC_SIGNAL,
        .address = xe->page->span.address + ((uint8_t *)word - xe->page->span.map),
    };
    struct xe_exec request = {
        .queue = xe->queue,
        .address = address,
        .batch_count = 1,
        .syncs = (uintptr_t)&sync,
        .sync_count = 1,
    };
    int result = draw_secret(xe, &sync.value) ?: node_call(&xe->node, XE_IOCTL_EXEC, &request);
    if (result < 0)
        return result;

    xe->awaited = (struct xe_fence){word, sync.value};
    xe->awaited_queue = xe->queue;
    return 0;
}

static int execute_once(struct xe *xe, uint64_t address)
{
    int result = xe->queue ? 0 : create_queue(xe);

    return result ?: send_batch(xe, address, &fences_of_queue(xe)->batch);
}

static int execute(struct xe *xe, enum xe_stage stage, uint64_t address)
{
    int result = execute_once(xe, address);

    /* The queue was banned as it sat idle. */
    if (result == -ECANCELED) {
        destroy_queue(xe);
        result = execute_once(xe, address);
    }
    xe->stage = stage;
    xe->batch_fence = xe->awaited;
    xe->patience_ns = WAIT_SLICE_NS;
    return result;
}

static bool batch_was_dropped(const struct xe *xe)
{
    return xe->stage == XE_STAGE_BATCH && has_signalled(xe->awaited) &&
           !has_signalled(xe->batch_fence);
}

/* Goes through the stages until one has to be waited for. */
static int advance(struct xe *xe)
{
    struct backend *backend = &xe->node.base;

    if ((xe->stage == XE_STAGE_BINDS && has_signalled(xe->awaited)) || batch_was_dropped(xe)) {
        int result = execute(xe, XE_STAGE_BATCH, backend->pending->start_address);
        if (result < 0)
            return result;
    }
    if (xe->stage != XE_STAGE_BINDS && has_signalled(xe->awaited) && !batch_was_dropped(xe)) {
        backend_finish(backend);
        return 0;
    }

    /* Work that we cannot watch is lost to us, so this is no mere shortage of memory. */
    if (waiter_run(&xe->waiter) < 0) {
        destroy_queue(xe);
        return -ENODEV;
    }
    return 0;
}

static void wait_for_fence(struct waiter *waiter)
{
    struct xe *xe = CONTAINER_OF(waiter, struct xe, waiter);
    uint64_t deadline_ns =
        xe->stage == XE_STAGE_BINDS ? UINT64_MAX : monotonic_ns() + xe->patience_ns;

    do {
        struct xe_wait request = {
            .pointer = (uintptr_t)xe->awaited.word,
            .comparison = XE_WAIT_EQUAL,
            .value = xe->awaited.expected,
            .mask = UINT64_MAX,
            .timeout_ns = WAIT_SLICE_NS,
            .queue = xe->awaited_queue,
        };
        xe->wait_result = node_call(&xe->node, XE_IOCTL_WAIT, &request);
    } while (xe->wait_result == -ETIME && !waiter->interrupted && monotonic_ns() < deadline_ns);
}

/* A destroyed queue stops a little later, and nothing says when. But an engine runs one batch at a
 * time, so it is off the engine once a new queue has had a turn there. If the driver has not yet
 * got round to killing it, it can still come back for a moment. */
static int drain(struct xe *xe)
{
    return execute(xe, XE_STAGE_DRAIN, write_empty_batch(xe)) ?: advance(xe);
}

/* Chasers wait in the ring, which holds fewer than a hundred, so they come ever more seldom. One
 * that is refused changes nothing: if the queue is banned, the next wait says so. */
static int chase(struct xe *xe)
{
    if (xe->stage == XE_STAGE_DRAIN && xe->patience_ns > DRAIN_PATIENCE_NS)
        return -ETIME;
    xe->patience_ns *= 2;
    send_batch(xe, write_empty_batch(xe), &fences_of_queue(xe)->chaser);
    return advance(xe);
}

static int after_wait(struct xe *xe)
{
    struct backend *backend = &xe->node.base;

    if (xe->stage == XE_STAGE_BINDS && backend->pending_cancelled) {
        backend_finish(backend);
        return 0;
    }
    if (xe->stage == XE_STAGE_BATCH && backend->pending_cancelled)
        return drain(xe);
    if (xe->stage == XE_STAGE_BATCH && xe->wait_result == -EIO) {
        node_report_hang(&xe->node);
        destroy_queue(xe);
        backend_finish(backend);
        return 0;
    }
    if (xe->wait_result == -ETIME)
        return chase(xe);
    return xe->wait_result ?: advance(xe);
}

static void on_waited(struct waiter *waiter)
{
    struct xe *xe = CONTAINER_OF(waiter, struct xe, waiter);
    struct backend *backend = &xe->node.base;
    int result = after_wait(xe);

    if (result < 0) {
        backend_fail(backend, result, "finish a batch", &backend->pending->error);
        backend_finish(backend);
    }
}

static int xe_start(struct backend *backend, uv_loop_t *loop, int priority)
{
    struct xe *xe = xe_of(backend);
    struct xe_vm_create create = {.flags = XE_VM_LONG_RUNNING};
    int result = node_call(&xe->node, XE_IOCTL_VM_CREATE, &create);
    if (result < 0)
        return result;

    xe->vm = create.vm;
    xe->priority = MIN(XE_PRIORITY_NORMAL + CLAMP(priority, -1, 1), (int)xe->max_priority);
    xe->waiter = (struct waiter){.block = wait_for_fence, .done = on_waited};
    result = create_queue(xe) ?: waiter_init(&xe->waiter, loop);
    if (result < 0)
        destroy_vm(xe);
    return result;
}

static void xe_stop(struct backend *backend)
{
    struct xe *xe = xe_of(backend);

    destroy_queue(xe);
    waiter_stop(&xe->waiter);
    destroy_vm(xe);
}

static void xe_destroy(struct backend *backend)
{
    node_free(&xe_of(backend)->node);
}

static int xe_submit(struct backend *backend)
{
    struct xe *xe = xe_of(backend);
    struct error error;

    if (!xe->page)
        xe->page = device_allocate(&backend->device, sizeof(struct fence_page),
                                   DEVICE_MEMORY_CONTROL, &error);
    if (!xe->page)
        return error.kind == ERROR_LIMIT_EXCEEDED ? -ENOMEM : -ENODEV;

    int result = xe_fence_binds(xe, &xe->awaited);
    if (result < 0)
        return result;
    xe->stage = XE_STAGE_BINDS;
    xe->awaited_queue = 0;
    return advance(xe);
}

static void xe_cancel(struct backend *backend)
{
    struct xe *xe = xe_of(backend);

    xe->waiter.interrupted = true;
    if (xe->stage == XE_STAGE_BATCH)
        destroy_queue(xe);
}

static const struct backend_ops xe_ops = {
    .start = xe_start,
    .stop = xe_stop,
    .destroy = xe_destroy,
    .create = xe_create,
    .adopt = xe_adopt,
    .release = xe_release,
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
