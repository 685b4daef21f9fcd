/* i915: objects pinned in a VM of our own. */
#include "device/i915.h"

#include "base/alloc.h"

static int i915_start(struct backend *backend, int priority)
{
    struct i915 *i915 = i915_of(backend);
    struct drm_i915_gem_vm_control vm = {0};
    int result = node_call(&i915->node, DRM_IOCTL_I915_GEM_VM_CREATE, &vm);

    i915->vm = vm.vm_id;
    i915->priority =
        CLAMP(priority, I915_CONTEXT_MIN_USER_PRIORITY, I915_CONTEXT_MAX_USER_PRIORITY);
    return result;
}

static void i915_stop(struct backend *backend)
{
    struct i915 *i915 = i915_of(backend);

    node_call(&i915->node, DRM_IOCTL_I915_GEM_VM_DESTROY,
              &(struct drm_i915_gem_vm_control){.vm_id = i915->vm});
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

void i915_list_first(struct i915 *i915, struct allocation *allocation)
{
    place_object(i915, allocation->slot, i915->owners[0]);
    place_object(i915, 0, allocation);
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

static const struct backend_ops i915_ops = {
    .start = i915_start,
    .stop = i915_stop,
    .destroy = i915_destroy,
    .create = i915_create,
    .adopt = i915_adopt,
    .release = i915_release,
    .queue_bytes = sizeof(struct i915_queue),
    .open_queue = i915_open_queue,
    .close_queue = i915_close_queue,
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
