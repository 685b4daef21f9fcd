/* xe: a long-running VM, so that no deadline applies but ours, and a queue that is thrown away to
 * stop its work. Such a VM has only user fences, which are words of memory. We look at the word
 * first; only work that is still going on takes a thread to wait for it. */
#include "device/xe.h"

#include <sys/random.h>

#include "base/clock.h"
#include "hw/layout.h"

#define WAIT_SLICE_NS (50 * NS_PER_MS)
/* The driver resets an engine that does not yield, by default within a second. */
#define DRAIN_TIMEOUT_NS (20 * NS_PER_S)

struct fence_page {
    uint32_t empty_batch[16];
    _Atomic uint64_t fence;
};

static struct fence_page *page_of(const struct xe *xe)
{
    return (struct fence_page *)xe->page->span.map;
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

static int execute_once(struct xe *xe, uint64_t address)
{
    int result = (xe->queue ? 0 : create_queue(xe)) ?: draw_secret(xe, &xe->awaited.expected);
    if (result < 0)
        return result;

    xe->awaited.word = &page_of(xe)->fence;
    xe->awaited_queue = xe->queue;

    struct xe_sync sync = {
        .type = XE_SYNC_USER_FENCE,
        .flags = XE_SYNC_SIGNAL,
        .address = xe->page->span.address + offsetof(struct fence_page, fence),
        .value = xe->awaited.expected,
    };
    struct xe_exec request = {
        .queue = xe->queue,
        .address = address,
        .batch_count = 1,
        .syncs = (uintptr_t)&sync,
        .sync_count = 1,
    };
    return node_call(&xe->node, XE_IOCTL_EXEC, &request);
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
    return result;
}

/* Goes through the stages until one has to be waited for. */
static int advance(struct xe *xe)
{
    struct backend *backend = &xe->node.base;

    if (xe->stage == XE_STAGE_BINDS && has_signalled(xe->awaited)) {
        int result = execute(xe, XE_STAGE_BATCH, backend->pending->start_address);
        if (result < 0)
            return result;
    }
    if (xe->stage != XE_STAGE_BINDS && has_signalled(xe->awaited)) {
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
        xe->stage == XE_STAGE_DRAIN ? monotonic_ns() + DRAIN_TIMEOUT_NS : UINT64_MAX;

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
 * time, so it has stopped once a new queue has had a turn there. */
static int drain(struct xe *xe)
{
    hw_mi_batch_buffer_end_pack(xe->node.base.device.gpu.product->generation->isa,
                                page_of(xe)->empty_batch, &(struct hw_mi_batch_buffer_end){0});
    return execute(xe, XE_STAGE_DRAIN, xe->page->span.address) ?: advance(xe);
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
