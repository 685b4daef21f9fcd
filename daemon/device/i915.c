/* i915: objects pinned in a VM of our own, and a context that is thrown away to stop its work. */
#include "device/i915.h"

#include <linux/sync_file.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>

#include "base/alloc.h"
#include "base/clock.h"

/* A destroyed context stops between groups. If a group goes on, the driver waits 640 ms or more
 * before it resets the engine, and the display waits too. */
#define PROMPT_STOP_MS 500

static struct i915 *i915_of(struct backend *backend)
{
    return CONTAINER_OF(backend, struct i915, node.base);
}

/* A context that is not persistent stops when it is destroyed, or we die. One that is not
 * recoverable is banned by a hang, and so never runs on with its state lost. */
static int create_context(struct i915 *i915)
{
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
    int result = node_call(&i915->node, DRM_IOCTL_I915_GEM_CONTEXT_CREATE_EXT, &create);
    if (result < 0)
        return result;
    i915->context = create.ctx_id;

    /* This is only a wish: to go above 0 takes CAP_SYS_NICE. */
    if (i915->priority)
        node_call(&i915->node, DRM_IOCTL_I915_GEM_CONTEXT_SETPARAM,
                  &(struct drm_i915_gem_context_param){.ctx_id = i915->context,
                                                       .param = I915_CONTEXT_PARAM_PRIORITY,
                                                       .value = i915->priority});
    return 0;
}

static void destroy_context(struct i915 *i915)
{
    if (i915->context)
        node_call(&i915->node, DRM_IOCTL_I915_GEM_CONTEXT_DESTROY,
                  &(struct drm_i915_gem_context_destroy){.ctx_id = i915->context});
    i915->context = 0;
}

static void destroy_handles(struct i915 *i915)
{
    destroy_context(i915);
    if (i915->syncobj)
        node_call(&i915->node, DRM_IOCTL_SYNCOBJ_DESTROY,
                  &(struct drm_syncobj_destroy){.handle = i915->syncobj});
    if (i915->vm)
        node_call(&i915->node, DRM_IOCTL_I915_GEM_VM_DESTROY,
                  &(struct drm_i915_gem_vm_control){.vm_id = i915->vm});
    i915->syncobj = i915->vm = 0;
}

static int create_handles(struct i915 *i915)
{
    struct drm_i915_gem_vm_control vm = {0};
    struct drm_syncobj_create syncobj = {0};
    int result = node_call(&i915->node, DRM_IOCTL_I915_GEM_VM_CREATE, &vm)
                     ?: node_call(&i915->node, DRM_IOCTL_SYNCOBJ_CREATE, &syncobj);

    i915->vm = vm.vm_id;
    i915->syncobj = syncobj.handle;
    return result ?: create_context(i915);
}

static int i915_start(struct backend *backend, uv_loop_t *loop, int priority)
{
    struct i915 *i915 = i915_of(backend);
    CLEANUP(close) int epoll_fd = epoll_create1(EPOLL_CLOEXEC);

    if (epoll_fd < 0)
        return -errno;

    i915->priority =
        CLAMP(priority, I915_CONTEXT_MIN_USER_PRIORITY, I915_CONTEXT_MAX_USER_PRIORITY);
    int result = create_handles(i915) ?: uv_poll_init(loop, &i915->fence_poll, epoll_fd);
    if (result < 0) {
        destroy_handles(i915);
        return result;
    }
    i915->epoll_fd = take_fd(&epoll_fd);
    i915->fence_fd = -1;
    return 0;
}

static void i915_cancel(struct backend *backend)
{
    struct i915 *i915 = i915_of(backend);

    destroy_context(i915);
    i915->prompt_until_ns = monotonic_ns() + PROMPT_STOP_MS * NS_PER_MS;
}

static bool stops_promptly(struct i915 *i915)
{
    struct pollfd fence = {.fd = i915->fence_fd, .events = POLLIN};
    uint64_t now_ns = monotonic_ns();

    return now_ns < i915->prompt_until_ns &&
           poll(&fence, 1, (int)div_round_up(i915->prompt_until_ns - now_ns, NS_PER_MS)) != 0;
}

static void i915_stop(struct backend *backend)
{
    struct i915 *i915 = i915_of(backend);

    if (i915->fence_fd >= 0) {
        device_cancel(&backend->device);
        backend->pending->stopped_slowly = !stops_promptly(i915);
    }
    destroy_handles(i915);
    uv_close((uv_handle_t *)&i915->fence_poll, NULL);
    close_at_exit(&i915->fence_fd);
    close(i915->epoll_fd);
}

static void i915_destroy(struct backend *backend)
{
    struct i915 *i915 = i915_of(backend);

    free(i915->objects);
    free(i915->owners);
    node_free(&i915->node);
}

static void place_object(struct i915 *i915, size_t slot, struct allocation *allocation)
{
    allocation->slot = slot;
    i915->owners[slot] = allocation;
    i915->objects[slot] = (struct drm_i915_gem_exec_object2){
        .handle = allocation->handle,
        .offset = allocation->pages.address,
        .flags = EXEC_OBJECT_PINNED | EXEC_OBJECT_SUPPORTS_48B_ADDRESS,
    };
}

static void list_object(struct i915 *i915, struct allocation *allocation)
{
    if (i915->object_count == i915->object_capacity) {
        i915->object_capacity = MAX(2 * i915->object_capacity, 16);
        i915->objects = xreallocarray(i915->objects, i915->object_capacity, sizeof(*i915->objects));
        i915->owners = xreallocarray(i915->owners, i915->object_capacity, sizeof(void *));
    }
    place_object(i915, i915->object_count++, allocation);
}

/* With both regions named, the driver spills to system memory what does not fit. */
static int create_object(struct i915 *i915, struct allocation *allocation)
{
    struct drm_i915_gem_memory_class_instance regions[] = {i915->local_region, i915->system_region};
    struct drm_i915_gem_create_ext_memory_regions placement = {
        .base.name = I915_GEM_CREATE_EXT_MEMORY_REGIONS,
        .num_regions = ARRAY_SIZE(regions),
        .regions = (uintptr_t)regions,
    };
    struct drm_i915_gem_create_ext create = {
        .size = allocation->pages.size,
        .extensions = allocation->is_local ? (uintptr_t)&placement : 0,
    };
    int result = node_call(&i915->node, DRM_IOCTL_I915_GEM_CREATE_EXT, &create);

    allocation->handle = create.handle;
    return result;
}

/* Chooses a mapping through which the CPU and the GPU always see each other's writes. */
static uint64_t make_coherent(struct i915 *i915, uint32_t handle)
{
    if (i915->node.local_bytes)
        return I915_MMAP_OFFSET_FIXED;
    if (i915->has_shared_cache)
        return I915_MMAP_OFFSET_WB;

    /* Have the GPU snoop. From Meteor Lake on it does so unasked, and there is no such call. */
    struct drm_i915_gem_caching caching = {.handle = handle, .caching = I915_CACHING_CACHED};
    int result = node_call(&i915->node, DRM_IOCTL_I915_GEM_SET_CACHING, &caching);
    return result == 0 || result == -EOPNOTSUPP ? I915_MMAP_OFFSET_WB : I915_MMAP_OFFSET_WC;
}

static int map_object(struct i915 *i915, struct allocation *allocation)
{
    struct drm_i915_gem_mmap_offset request = {
        .handle = allocation->handle,
        .flags = make_coherent(i915, allocation->handle),
    };

    return node_call(&i915->node, DRM_IOCTL_I915_GEM_MMAP_OFFSET, &request)
               ?: node_map(&i915->node, allocation, request.offset);
}

static int i915_create(struct backend *backend, struct allocation *allocation)
{
    struct i915 *i915 = i915_of(backend);
    int result = create_object(i915, allocation);

    if (result == 0 && node_needs_map(allocation))
        result = map_object(i915, allocation);
    if (result < 0) {
        node_close_object(&i915->node, allocation);
        return result;
    }
    list_object(i915, allocation);
    return 0;
}

static int i915_adopt(struct backend *backend, struct allocation *allocation)
{
    struct i915 *i915 = i915_of(backend);
    struct drm_i915_gem_userptr request = {
        .user_ptr = (uintptr_t)allocation->pages.map,
        .user_size = allocation->pages.size,
    };
    int result = node_call(&i915->node, DRM_IOCTL_I915_GEM_USERPTR, &request);

    if (result < 0)
        return result;
    allocation->handle = request.handle;
    list_object(i915, allocation);
    return 0;
}

static void i915_release(struct backend *backend, struct allocation *allocation)
{
    struct i915 *i915 = i915_of(backend);

    place_object(i915, allocation->slot, i915->owners[--i915->object_count]);
    node_close_object(&i915->node, allocation);
}

/* A fence signals after a reset too, so its signal alone proves nothing. */
static void finish(struct i915 *i915, int fence_status)
{
    struct backend *backend = &i915->node.base;
    struct error *outcome = &backend->pending->error;
    struct drm_i915_reset_stats resets = {.ctx_id = i915->context};
    int result =
        i915->context ? node_call(&i915->node, DRM_IOCTL_I915_GET_RESET_STATS, &resets) : 0;

    /* A driver that is being unbound first ends all work, as if it had hung. This call then fails,
     * and else has nothing to wait for. */
    if (result == 0 && !backend->pending_cancelled && (fence_status < 0 || resets.batch_active))
        result = node_call(&i915->node, DRM_IOCTL_I915_GEM_THROTTLE, NULL);

    backend->pending->stopped_slowly =
        backend->pending_cancelled && monotonic_ns() > i915->prompt_until_ns;
    if (result < 0)
        backend_fail(backend, result, "finish a batch", outcome);
    else if (resets.batch_active)
        node_report_hang(&i915->node);
    else if (resets.batch_pending || fence_status == -EAGAIN)
        error_set(outcome, ERROR_FAULT, NULL, "the GPU was reset for another program's work");
    else if (fence_status < 0)
        error_set(outcome, ERROR_FAULT, NULL,
                  "i915 ended the work early; by default it allows one dispatch 20 s");

    if (outcome->kind != ERROR_NONE)
        destroy_context(i915);
    backend_finish(backend);
}

static void on_fence(uv_poll_t *poll, int status UNUSED, int events UNUSED)
{
    struct i915 *i915 = CONTAINER_OF(poll, struct i915, fence_poll);
    CLEANUP(close) int fence_fd = take_fd(&i915->fence_fd);
    struct sync_file_info info = {0};

    uv_poll_stop(poll);
    epoll_ctl(i915->epoll_fd, EPOLL_CTL_DEL, fence_fd, NULL);
    ioctl(fence_fd, SYNC_IOC_FILE_INFO, &info);
    finish(i915, info.status);
}

static int watch_fence(struct i915 *i915)
{
    struct drm_syncobj_handle export = {
        .handle = i915->syncobj,
        .flags = DRM_SYNCOBJ_HANDLE_TO_FD_FLAGS_EXPORT_SYNC_FILE,
    };
    int result = node_call(&i915->node, DRM_IOCTL_SYNCOBJ_HANDLE_TO_FD, &export);
    if (result < 0)
        return result;

    CLEANUP(close) int fence_fd = export.fd;
    if (epoll_ctl(i915->epoll_fd, EPOLL_CTL_ADD, fence_fd,
                  &(struct epoll_event){.events = EPOLLIN}) < 0)
        return -errno;
    i915->fence_fd = take_fd(&fence_fd);
    return uv_poll_start(&i915->fence_poll, UV_READABLE, on_fence);
}

static int execute(struct i915 *i915)
{
    const struct device_submission *submission = i915->node.base.pending;
    struct allocation *batch = CONTAINER_OF(submission->batch, struct allocation, memory);

    int result = i915->context ? 0 : create_context(i915);
    if (result < 0)
        return result;

    place_object(i915, batch->slot, i915->owners[0]);
    place_object(i915, 0, batch);

    struct drm_i915_gem_exec_fence fence = {.handle = i915->syncobj,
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
    i915_execbuffer2_set_context_id(request, i915->context);
    return node_call(&i915->node, DRM_IOCTL_I915_GEM_EXECBUFFER2, &request);
}

static int i915_submit(struct backend *backend)
{
    struct i915 *i915 = i915_of(backend);
    int result = execute(i915);

    /* The context was banned as it sat idle. If the whole file is, this fails again. */
    if (result == -EIO) {
        destroy_context(i915);
        result = execute(i915);
    }
    if (result < 0)
        return result;

    struct drm_syncobj_wait wait = {.handles = (uintptr_t)&i915->syncobj, .count_handles = 1};
    if (node_call(&i915->node, DRM_IOCTL_SYNCOBJ_WAIT, &wait) == 0) {
        finish(i915, 0);
        return 0;
    }

    /* Work that we cannot watch is lost to us, so this is no mere shortage of memory. */
    if (watch_fence(i915) < 0) {
        destroy_context(i915);
        return -ENODEV;
    }
    return 0;
}

static const struct backend_ops i915_ops = {
    .start = i915_start,
    .stop = i915_stop,
    .destroy = i915_destroy,
    .create = i915_create,
    .adopt = i915_adopt,
    .release = i915_release,
    .submit = i915_submit,
    .cancel = i915_cancel,
};

const struct node_driver i915_driver = {
    .name = "i915",
    .id = HW_DRIVER_I915,
    .ops = &i915_ops,
    .size = sizeof(struct i915),
    .probe = i915_probe,
};
