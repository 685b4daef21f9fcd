/* i915's objects, and execbuffer. Only pinned objects are taken: there are no relocations. */
#include "i915.h"

#include <sys/mman.h>

/* Newer than Debian 12's header. */
enum {
    GEM_CREATE_EXT_SET_PAT = 2
};

DEFINE_CLEANUP(struct job *, job_free)

static bool can_snoop(void)
{
    return !settings.faults.non_coherent;
}

static int read_placements(const struct drm_i915_gem_create_ext_memory_regions *extension,
                           unsigned *classes)
{
    const struct drm_i915_gem_memory_class_instance *regions = POINTER(extension->regions);

    REQUIRE(!extension->pad && extension->num_regions && !*classes, EINVAL);
    for (unsigned i = 0; i < extension->num_regions; i++) {
        REQUIRE(regions[i].memory_class <= (settings.local_bytes > 0), EINVAL);
        REQUIRE(!regions[i].memory_instance && !(*classes >> regions[i].memory_class & 1), EINVAL);
        *classes |= 1 << regions[i].memory_class;
    }
    return 0;
}

static int create_object(void *argument)
{
    enum {
        SYSTEM = 1 << I915_MEMORY_CLASS_SYSTEM,
        LOCAL = 1 << I915_MEMORY_CLASS_DEVICE,
    };
    struct drm_i915_gem_create_ext *request = argument;
    unsigned classes = 0;

    for (const struct i915_user_extension *extension = POINTER(request->extensions); extension;
         extension = POINTER(extension->next_extension)) {
        REQUIRE(!extension->flags && IS_ZERO(extension->rsvd), EINVAL);
        if (extension->name == GEM_CREATE_EXT_SET_PAT && settings.version >= 1270)
            continue;
        REQUIRE(extension->name == I915_GEM_CREATE_EXT_MEMORY_REGIONS, EINVAL);

        int result = read_placements((const void *)extension, &classes);
        if (result < 0)
            return result;
    }
    REQUIRE(request->size, EINVAL);
    REQUIRE(!(request->flags & ~I915_GEM_CREATE_EXT_FLAG_NEEDS_CPU_ACCESS), EINVAL);
    REQUIRE(!request->flags || classes == (SYSTEM | LOCAL), EINVAL);

    request->size = align_up(request->size, classes & LOCAL ? LOCAL_PAGE_BYTES : PAGE_BYTES);
    struct buffer buffer = {
        .size = request->size,
        .may_be_local = classes & LOCAL,
        .is_visible = !(classes & LOCAL) || request->flags || !settings.faults.small_bar,
        .gpu_snoops = has_shared_cache() || settings.version >= 1255,
    };
    buffer.is_local = classes & LOCAL && local_memory_has_room(buffer.size, buffer.is_visible);
    if (classes == LOCAL && !buffer.is_local)
        return -ENOSPC;
    return buffer_create(buffer, &request->handle);
}

static int wrap_user_memory(void *argument)
{
    struct drm_i915_gem_userptr *request = argument;

    if (settings.faults.no_userptr || !can_snoop())
        return -ENODEV;
    REQUIRE(!(request->flags & ~I915_USERPTR_PROBE), EINVAL);
    REQUIRE(request->user_size && (request->user_ptr | request->user_size) % PAGE_BYTES == 0,
            EINVAL);
    return buffer_create((struct buffer){.memory = POINTER(request->user_ptr),
                                         .size = request->user_size,
                                         .is_user_memory = true},
                         &request->handle);
}

static int set_caching(void *argument)
{
    const struct drm_i915_gem_caching *request = argument;
    struct buffer *buffer = handle_find(request->handle, HANDLE_BUFFER);

    REQUIRE(!settings.local_bytes, ENODEV);
    if (settings.version >= 1270)
        return -EOPNOTSUPP;
    REQUIRE(buffer, ENOENT);
    REQUIRE(request->caching <= I915_CACHING_DISPLAY, EINVAL);
    if (request->caching == I915_CACHING_CACHED && !can_snoop())
        return -ENODEV;
    buffer->gpu_snoops = request->caching == I915_CACHING_CACHED;
    return 0;
}

static int get_mmap_offset(void *argument)
{
    struct drm_i915_gem_mmap_offset *request = argument;
    struct buffer *buffer = handle_find(request->handle, HANDLE_BUFFER);

    REQUIRE(!request->extensions && request->flags <= I915_MMAP_OFFSET_FIXED, EINVAL);
    REQUIRE(buffer, ENOENT);
    REQUIRE(!buffer->is_user_memory, ENODEV);
    REQUIRE((request->flags == I915_MMAP_OFFSET_FIXED) == (settings.local_bytes > 0), ENODEV);
    buffer->has_offset = true;
    buffer->cpu_caches = request->flags == I915_MMAP_OFFSET_WB;
    request->offset = arena_offset(buffer);
    return 0;
}

/* Intel's older driver maps tiled images this way. */
static int map_in_the_old_way(void *argument)
{
    struct drm_i915_gem_mmap *request = argument;
    const struct buffer *buffer = handle_find(request->handle, HANDLE_BUFFER);

    REQUIRE(buffer && !buffer->is_user_memory, ENOENT);
    REQUIRE(range_fits(request->offset, request->size, buffer->size), EINVAL);

    void *map = mremap(buffer->memory + request->offset, 0, request->size, MREMAP_MAYMOVE);
    request->addr_ptr = (uintptr_t)map;
    return map == MAP_FAILED ? -errno : 0;
}

static int wait_until_idle(uint32_t handle, int64_t timeout_ns)
{
    struct buffer *buffer = buffer_hold(handle_find(handle, HANDLE_BUFFER));
    uint64_t deadline_ns = timeout_ns < 0 ? FOREVER : monotonic_ns() + timeout_ns;
    bool busy;

    REQUIRE(buffer, ENOENT);
    while ((busy = queues_use(buffer)) && node_wait(deadline_ns))
        continue;
    buffer_drop(buffer);
    return busy ? -ETIME : 0;
}

static int wait_for_object(void *argument)
{
    const struct drm_i915_gem_wait *request = argument;

    REQUIRE(!request->flags, EINVAL);
    return wait_until_idle(request->bo_handle, request->timeout_ns);
}

static int set_domain(void *argument)
{
    const struct drm_i915_gem_set_domain *request = argument;

    return settings.local_bytes ? -ENODEV : wait_until_idle(request->handle, -1);
}

/* Tiling matters only to the aperture, which the node lacks. */
static int accept_tiling(void *argument)
{
    const struct drm_i915_gem_get_tiling *request = argument;

    return handle_find(request->handle, HANDLE_BUFFER) ? 0 : -ENOENT;
}

static int add_object(struct job *job, const struct drm_i915_gem_exec_object2 *entry)
{
    struct buffer *buffer = handle_find(entry->handle, HANDLE_BUFFER);
    uint64_t address = plain_address(entry->offset);
    uint64_t canonical = address >> 47 ? address | ~low_bits(48) : address;
    uint64_t limit =
        entry->flags & EXEC_OBJECT_SUPPORTS_48B_ADDRESS ? UINT64_MAX : 4 * GIB - PAGE_BYTES;

    REQUIRE(buffer, ENOENT);
    REQUIRE(!(entry->flags & __EXEC_OBJECT_UNKNOWN_FLAGS), EINVAL);
    REQUIRE(entry->flags & EXEC_OBJECT_PINNED && !entry->relocation_count, EINVAL);
    REQUIRE(entry->offset == canonical, EINVAL);
    REQUIRE(address % (buffer->is_local ? LOCAL_PAGE_BYTES : PAGE_BYTES) == 0, EINVAL);
    REQUIRE(range_fits(address, buffer->size, MIN(limit, address_space_bytes())), EINVAL);

    for (size_t i = 0; i < job->binding_count; i++) {
        const struct gpu_span *other = &job->bindings[i].span;

        /* The driver refuses an object that is listed twice. Intel's lists its batch so. */
        if (job->bindings[i].buffer == buffer && other->address == address)
            return 0;
        REQUIRE(address >= other->address + other->size || other->address >= address + buffer->size,
                ENOSPC);
    }
    job_add_binding(job, (struct binding){{address, buffer->size, buffer->memory}, buffer, false});
    return 0;
}

static int find_batch(const struct drm_i915_gem_execbuffer2 *request, uint64_t *address)
{
    const struct drm_i915_gem_exec_object2 *entries = POINTER(request->buffers_ptr);
    const struct drm_i915_gem_exec_object2 *entry =
        &entries[request->flags & I915_EXEC_BATCH_FIRST ? 0 : request->buffer_count - 1];
    const struct buffer *batch = handle_find(entry->handle, HANDLE_BUFFER);

    REQUIRE(!(entry->flags & EXEC_OBJECT_WRITE), EINVAL);
    REQUIRE((request->batch_start_offset | request->batch_len) % 8 == 0, EINVAL);
    REQUIRE(range_fits(request->batch_start_offset, request->batch_len ?: 1, batch->size), EINVAL);
    *address = plain_address(entry->offset) + request->batch_start_offset;
    return 0;
}

static int attach_fences(struct drm_i915_gem_execbuffer2 *request, struct fence *fence)
{
    const struct drm_i915_gem_exec_fence *fences = POINTER(request->cliprects_ptr);

    REQUIRE(request->flags & I915_EXEC_FENCE_ARRAY || !(fences || request->num_cliprects), EINVAL);
    for (unsigned i = 0; i < request->num_cliprects; i++) {
        REQUIRE(fences[i].flags == I915_EXEC_FENCE_SIGNAL, EINVAL);
        REQUIRE(handle_find(fences[i].handle, HANDLE_SYNCOBJ), ENOENT);
    }
    if (request->flags & I915_EXEC_FENCE_OUT) {
        int fd = fence_export(fence);

        if (fd < 0)
            return fd;
        request->rsvd2 = (uint32_t)request->rsvd2 | (uint64_t)fd << 32;
    }
    for (unsigned i = 0; i < request->num_cliprects; i++)
        syncobj_set(handle_find(fences[i].handle, HANDLE_SYNCOBJ), fence);
    return 0;
}

static int execute(void *argument)
{
    const uint64_t known_flags = I915_EXEC_RING_MASK | I915_EXEC_NO_RELOC | I915_EXEC_HANDLE_LUT |
                                 I915_EXEC_BATCH_FIRST | I915_EXEC_FENCE_OUT |
                                 I915_EXEC_FENCE_ARRAY;
    struct drm_i915_gem_execbuffer2 *request = argument;
    const struct drm_i915_gem_exec_object2 *entries = POINTER(request->buffers_ptr);
    struct queue *context = handle_find(i915_execbuffer2_get_context_id(*request), HANDLE_QUEUE);

    REQUIRE(!(request->flags & ~known_flags) && !request->DR1 && !request->DR4, EINVAL);
    REQUIRE(request->buffer_count, EINVAL);
    REQUIRE(context, ENOENT);
    REQUIRE((request->flags & I915_EXEC_RING_MASK) < (context->engine_count ?: I915_EXEC_VEBOX),
            EINVAL);
    if (context->is_banned)
        return -EIO;

    CLEANUP(job_free) struct job *job = job_new();
    int result = 0;
    for (unsigned i = 0; i < request->buffer_count && result == 0; i++)
        result = add_object(job, &entries[i]);
    result = result ?: find_batch(request, &job->batch_address) ?: attach_fences(request, job->fence);
    if (result == 0)
        queue_submit(context, TAKE_POINTER(job));
    return result;
}

const struct call i915_calls[] = {
    ALLOCATING_CALL(DRM_IOCTL_I915_GEM_EXECBUFFER2_WR, execute),
    CALL(DRM_IOCTL_I915_GEM_WAIT, wait_for_object),
    ALLOCATING_CALL(DRM_IOCTL_I915_GEM_CREATE, create_object),
    ALLOCATING_CALL(DRM_IOCTL_I915_GEM_CREATE_EXT, create_object),
    ALLOCATING_CALL(DRM_IOCTL_I915_GEM_USERPTR, wrap_user_memory),
    ALLOCATING_CALL(DRM_IOCTL_I915_GEM_MMAP_OFFSET, get_mmap_offset),
    ALLOCATING_CALL(DRM_IOCTL_I915_GEM_MMAP, map_in_the_old_way),
    CALL(DRM_IOCTL_I915_GEM_SET_CACHING, set_caching),
    CALL(DRM_IOCTL_I915_GEM_SET_DOMAIN, set_domain),
    CALL(DRM_IOCTL_I915_GEM_SET_TILING, accept_tiling),
    CALL(DRM_IOCTL_I915_GEM_GET_TILING, accept_tiling),
    {0},
};
