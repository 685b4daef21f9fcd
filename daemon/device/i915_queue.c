/* SPDX-License-Identifier: MIT */
/* A queue on i915: a context, which is thrown away to stop its work. */
#include <linux/sync_file.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>

#include "base/clock.h"
#include "device/i915.h"

/* A destroyed context stops between groups. If a group goes on, the driver waits 640 ms or more
 * before it resets the engine, and the display waits too. */
#define PROMPT_STOP_MS 500

static struct i915_queue *queue_of(struct device_queue *base)
{
    return CONTAINER_OF(base, struct i915_queue, base);
}

static int call(const struct i915_queue *queue, unsigned long request, void *argument)
{
    return node_call(&i915_of(queue->base.backend)->node, request, argument);
}

/* A context that is not persistent stops when it is destroyed, or we die. One that is not
 * recoverable is banned by a hang, and so never runs on with its state lost. */
static int create_context(struct i915_queue *queue)
{
    const struct i915 *i915 = i915_of(queue->base.backend);
    I915_DEFINE_CONTEXT_PARAM_ENGINES(engines, 1) = {.engines = {i915->engine}};
    struct drm_i915_gem_context_create_ext_setparam chain[] = {
        {.param = {.param = I915_CONTEXT_PARAM_VM, .value = i915->vm}},
        {.param = {.param = I915_CONTEXT_PARAM_ENGINES,
                   .size = sizeof(engines),
                   .value = (uintptr_t)&engines}},
        {.param = {.param = I915_CONTEXT_PARAM_RECOVERABLE, .value = false}},
        {.param = {.param = I915_CONTEXT_PARAM_PERSISTENCE, .value = false}},
    };
    /* Without preemption, the driver refuses the last. */
    size_t count = ARRAY_SIZE(chain) - !i915->node.can_preempt;

    for (size_t i = 0; i < count; i++)
        chain[i].base = (struct i915_user_extension){
            .name = I915_CONTEXT_CREATE_EXT_SETPARAM,
            .next_extension = i + 1 < count ? (uintptr_t)&chain[i + 1] : 0,
        };

    struct drm_i915_gem_context_create_ext create = {
        .flags = I915_CONTEXT_CREATE_FLAGS_USE_EXTENSIONS,
        .extensions = (uintptr_t)chain,
    };
    int result = call(queue, DRM_IOCTL_I915_GEM_CONTEXT_CREATE_EXT, &create);
    if (result < 0)
        return result;
    queue->context = create.ctx_id;

    /* This is only a wish: to go above 0 takes CAP_SYS_NICE. */
    if (i915->priority)
        call(queue, DRM_IOCTL_I915_GEM_CONTEXT_SETPARAM,
             &(struct drm_i915_gem_context_param){.ctx_id = queue->context,
                                                  .param = I915_CONTEXT_PARAM_PRIORITY,
                                                  .value = i915->priority});
    return 0;
}

static void destroy_context(struct i915_queue *queue)
{
    if (queue->context)
        call(queue, DRM_IOCTL_I915_GEM_CONTEXT_DESTROY,
             &(struct drm_i915_gem_context_destroy){.ctx_id = queue->context});
    queue->context = 0;
}

static bool has_signalled(int fence_fd, int timeout_ms)
{
    return poll(&(struct pollfd){.fd = fence_fd, .events = POLLIN}, 1, timeout_ms) != 0;
}

static bool others_are_running(const struct i915_queue *queue)
{
    struct device_queue *other;

    LIST_FOREACH(other, &queue->base.backend->queues, link) {
        if (queue_of(other)->fence_fd >= 0 && !has_signalled(queue_of(other)->fence_fd, 0))
            return true;
    }
    return false;
}

/* A fence signals after a reset too, so its signal alone proves nothing. */
static void finish(struct i915_queue *queue, int fence_status)
{
    struct device_queue *base = &queue->base;
    struct error *outcome = &base->pending->error;
    struct drm_i915_reset_stats resets = {.ctx_id = queue->context};
    int result = queue->context ? call(queue, DRM_IOCTL_I915_GET_RESET_STATS, &resets) : 0;

    /* A driver that is being unbound first ends all work, as if it had hung. This call then fails.
     * Else it waits for our other queues' work, so with any of that we do without. */
    if (result == 0 && !base->pending_cancelled && (fence_status < 0 || resets.batch_active) &&
        !others_are_running(queue))
        result = call(queue, DRM_IOCTL_I915_GEM_THROTTLE, NULL);

    base->pending->stopped_slowly =
        base->pending_cancelled && monotonic_ns() > queue->prompt_until_ns;
    if (result < 0)
        backend_fail(base->backend, result, "finish a batch", outcome);
    else if (resets.batch_active)
        node_report_hang(base);
    else if (resets.batch_pending || fence_status == -EAGAIN)
        error_set(outcome, ERROR_FAULT, NULL, "the GPU was reset for another program's work");
    else if (fence_status < 0)
        error_set(outcome, ERROR_FAULT, NULL,
                  "i915 ended the work early; by default it allows one dispatch 20 s");

    if (outcome->kind != ERROR_NONE)
        destroy_context(queue);
    backend_finish(base);
}

static void on_fence(uv_poll_t *poll, int status UNUSED, int events UNUSED)
{
    struct i915_queue *queue = CONTAINER_OF(poll, struct i915_queue, fence_poll);
    CLEANUP(close) int fence_fd = take_fd(&queue->fence_fd);
    struct sync_file_info info = {0};

    uv_poll_stop(poll);
    epoll_ctl(queue->epoll_fd, EPOLL_CTL_DEL, fence_fd, NULL);
    ioctl(fence_fd, SYNC_IOC_FILE_INFO, &info);
    finish(queue, info.status);
}

static int watch_fence(struct i915_queue *queue)
{
    struct drm_syncobj_handle export = {
        .handle = queue->syncobj,
        .flags = DRM_SYNCOBJ_HANDLE_TO_FD_FLAGS_EXPORT_SYNC_FILE,
    };
    int result = call(queue, DRM_IOCTL_SYNCOBJ_HANDLE_TO_FD, &export);
    if (result < 0)
        return result;

    CLEANUP(close) int fence_fd = export.fd;
    if (epoll_ctl(queue->epoll_fd, EPOLL_CTL_ADD, fence_fd,
                  &(struct epoll_event){.events = EPOLLIN}) < 0)
        return -errno;
    queue->fence_fd = take_fd(&fence_fd);
    return uv_poll_start(&queue->fence_poll, UV_READABLE, on_fence);
}

static int execute(struct i915_queue *queue)
{
    struct i915 *i915 = i915_of(queue->base.backend);
    const struct device_submission *submission = queue->base.pending;
    struct allocation *batch = CONTAINER_OF(submission->batch, struct allocation, memory);

    int result = queue->context ? 0 : create_context(queue);
    if (result < 0)
        return result;

    i915_list_first(i915, batch);

    struct drm_i915_gem_exec_fence fence = {.handle = queue->syncobj,
                                            .flags = I915_EXEC_FENCE_SIGNAL};
    struct drm_i915_gem_execbuffer2 request = {
        .buffers_ptr = (uintptr_t)i915->objects,
        .buffer_count = i915->object_count,
        .batch_start_offset = submission->start_address - batch->pages.address,
        .flags = I915_EXEC_NO_RELOC | I915_EXEC_HANDLE_LUT | I915_EXEC_BATCH_FIRST |
                 I915_EXEC_FENCE_ARRAY,
        .cliprects_ptr = (uintptr_t)&fence,
        .num_cliprects = 1,
    };
    i915_execbuffer2_set_context_id(request, queue->context);
    return call(queue, DRM_IOCTL_I915_GEM_EXECBUFFER2, &request);
}

int i915_submit(struct device_queue *base)
{
    struct i915_queue *queue = queue_of(base);
    int result = execute(queue);

    /* The context was banned as it sat idle. If the whole file is, this fails again. */
    if (result == -EIO) {
        destroy_context(queue);
        result = execute(queue);
    }
    if (result < 0)
        return result;

    struct drm_syncobj_wait wait = {.handles = (uintptr_t)&queue->syncobj, .count_handles = 1};
    if (call(queue, DRM_IOCTL_SYNCOBJ_WAIT, &wait) == 0) {
        finish(queue, 0);
        return 0;
    }

    /* Work that we cannot watch is lost to us, so this is no mere shortage of memory. */
    if (watch_fence(queue) < 0) {
        destroy_context(queue);
        return -ENODEV;
    }
    return 0;
}

void i915_cancel(struct device_queue *base)
{
    struct i915_queue *queue = queue_of(base);

    destroy_context(queue);
    queue->prompt_until_ns = monotonic_ns() + PROMPT_STOP_MS * NS_PER_MS;
}

static void destroy_handles(struct i915_queue *queue)
{
    destroy_context(queue);
    if (queue->syncobj)
        call(queue, DRM_IOCTL_SYNCOBJ_DESTROY,
             &(struct drm_syncobj_destroy){.handle = queue->syncobj});
}

int i915_open_queue(struct device_queue *base, uv_loop_t *loop)
{
    struct i915_queue *queue = queue_of(base);
    struct drm_syncobj_create syncobj = {0};
    CLEANUP(close) int epoll_fd = epoll_create1(EPOLL_CLOEXEC);

    if (epoll_fd < 0)
        return -errno;

    int result = call(queue, DRM_IOCTL_SYNCOBJ_CREATE, &syncobj);
    queue->syncobj = syncobj.handle;
    if (result == 0)
        result = create_context(queue);
    if (result == 0)
        result = uv_poll_init(loop, &queue->fence_poll, epoll_fd);
    if (result < 0) {
        destroy_handles(queue);
        return result;
    }
    queue->epoll_fd = take_fd(&epoll_fd);
    queue->fence_fd = -1;
    return 0;
}

void i915_close_queue(struct device_queue *base)
{
    struct i915_queue *queue = queue_of(base);

    if (queue->fence_fd >= 0) {
        uint64_t left_ns = queue->prompt_until_ns - MIN(monotonic_ns(), queue->prompt_until_ns);

        base->pending->stopped_slowly =
            !has_signalled(queue->fence_fd, (int)div_round_up(left_ns, NS_PER_MS));
    }
    destroy_handles(queue);
    backend_close_handle(base, (uv_handle_t *)&queue->fence_poll);
    close_at_exit(&queue->fence_fd);
    close(queue->epoll_fd);
}
