/* i915's objects. */
#include "i915.h"

#include <sys/mman.h>

#define USER_ADDRESS_LIMIT (UINT64_C(1) << 47)
#define MAX_TILED_STRIDE (256 * KIB)

enum {
    MAX_EXTENSIONS = 512,
    MAX_PAT_INDEX = 4,
    X_TILE_WIDTH = 512,
    Y_TILE_WIDTH = 128,
};

/* Sets of memory classes. */
enum {
    SYSTEM = 1 << I915_MEMORY_CLASS_SYSTEM,
    LOCAL = 1 << I915_MEMORY_CLASS_DEVICE,
};

int apply_extensions(uint64_t first, extension_handler *handler, void *target)
{
    const struct i915_user_extension *extension = POINTER(first);

    for (unsigned count = 0; extension; extension = POINTER(extension->next_extension), count++) {
        REQUIRE(count < MAX_EXTENSIONS, E2BIG);
        REQUIRE(CAN_READ(extension, 1), EFAULT);
        REQUIRE(handler && !extension->flags && IS_ZERO(extension->rsvd), EINVAL);
        TRY(handler(extension, target));
    }
    return 0;
}

static bool can_snoop(void)
{
    return !settings.faults.non_coherent;
}

static bool has_aperture(void)
{
    return settings.version < 1255;
}

static int read_placements(const struct drm_i915_gem_create_ext_memory_regions *extension,
                           unsigned *classes)
{
    const struct drm_i915_gem_memory_class_instance *regions = POINTER(extension->regions);

    REQUIRE(!extension->pad && extension->num_regions && !*classes, EINVAL);
    for (unsigned i = 0; i < extension->num_regions; i++) {
        REQUIRE(CAN_READ(&regions[i], 1), EFAULT);
        REQUIRE(regions[i].memory_class <= (settings.local_bytes > 0), EINVAL);
        REQUIRE(!regions[i].memory_instance && !(*classes >> regions[i].memory_class & 1), EINVAL);
        *classes |= 1 << regions[i].memory_class;
    }
    return 0;
}

static int extend_object(const struct i915_user_extension *extension, void *classes)
{
    if (extension->name == I915_GEM_CREATE_EXT_MEMORY_REGIONS)
        return read_placements((const void *)extension, classes);

    REQUIRE(extension->name != I915_GEM_CREATE_EXT_PROTECTED_CONTENT, ENODEV);
    REQUIRE(extension->name == I915_CREATE_SET_PAT, EINVAL);
    REQUIRE(settings.version >= 1270, ENODEV);
    REQUIRE(((const struct i915_set_pat *)extension)->pat_index <= MAX_PAT_INDEX, EINVAL);
    return 0;
}

static int create_extended_object(void *argument)
{
    struct drm_i915_gem_create_ext *request = argument;
    unsigned classes = 0;

    REQUIRE(!(request->flags & ~I915_GEM_CREATE_EXT_FLAG_NEEDS_CPU_ACCESS), EINVAL);
    TRY(apply_extensions(request->extensions, extend_object, &classes));
    REQUIRE(!request->flags || classes == (SYSTEM | LOCAL), EINVAL);

    struct buffer buffer = {
        .size = align_up(request->size, classes & LOCAL ? LOCAL_PAGE_BYTES : PAGE_BYTES),
        .may_be_local = classes & LOCAL,
        .is_visible = !(classes & LOCAL) || request->flags || !settings.faults.small_bar,
        .gpu_snoops = has_shared_cache() || settings.version >= 1255,
    };
    REQUIRE(buffer.size, EINVAL);
    buffer.is_local = classes & LOCAL && local_memory_has_room(buffer.size, buffer.is_visible);
    if (classes == LOCAL && !buffer.is_local)
        return -ENOSPC;
    request->size = buffer.size;
    return buffer_create(buffer, &request->handle);
}

static int create_object(void *argument)
{
    struct drm_i915_gem_create *request = argument;
    struct drm_i915_gem_create_ext extended = {.size = request->size};

    TRY(create_extended_object(&extended));
    request->size = extended.size;
    request->handle = extended.handle;
    return 0;
}

static int wrap_user_memory(void *argument)
{
    const uint32_t known_flags =
        I915_USERPTR_READ_ONLY | I915_USERPTR_PROBE | I915_USERPTR_UNSYNCHRONIZED;
    struct drm_i915_gem_userptr *request = argument;
    bool read_only = request->flags & I915_USERPTR_READ_ONLY;

    if (settings.faults.no_userptr || !can_snoop())
        return -ENODEV;
    REQUIRE(!(request->flags & ~known_flags), EINVAL);
    REQUIRE(request->user_size && (request->user_ptr | request->user_size) % PAGE_BYTES == 0,
            EINVAL);
    REQUIRE(range_fits(request->user_ptr, request->user_size, USER_ADDRESS_LIMIT), EFAULT);
    REQUIRE(!(request->flags & I915_USERPTR_UNSYNCHRONIZED), ENODEV);
    REQUIRE(!read_only || settings.version < 1100, ENODEV);
    REQUIRE(!(request->flags & I915_USERPTR_PROBE) ||
                has_pages(request->user_ptr, request->user_size),
            EFAULT);
    return buffer_create((struct buffer){.memory = POINTER(request->user_ptr),
                                         .size = request->user_size,
                                         .is_user_memory = true,
                                         .is_read_only = read_only},
                         &request->handle);
}

int pin_pages(struct buffer *buffer)
{
    uint64_t pointer = (uintptr_t)buffer->memory;

    if (buffer->is_user_memory && !buffer->is_pinned) {
        REQUIRE(has_pages(pointer, buffer->size), EFAULT);
        REQUIRE(can_pin(pointer, buffer->size, buffer->is_read_only), EFAULT);
    }
    buffer->is_pinned = true;
    return 0;
}

static int set_caching(void *argument)
{
    const struct drm_i915_gem_caching *request = argument;
    struct buffer *buffer = handle_find(request->handle, HANDLE_BUFFER);

    REQUIRE(!settings.local_bytes, ENODEV);
    if (settings.version >= 1270)
        return -EOPNOTSUPP;
    REQUIRE(request->caching <= I915_CACHING_DISPLAY, EINVAL);
    if (request->caching == I915_CACHING_CACHED && !can_snoop())
        return -ENODEV;
    REQUIRE(buffer, ENOENT);
    REQUIRE(!buffer->is_user_memory || request->caching == I915_CACHING_CACHED, ENXIO);
    buffer->gpu_snoops = request->caching == I915_CACHING_CACHED;
    return 0;
}

static int get_mmap_offset(void *argument)
{
    struct drm_i915_gem_mmap_offset *request = argument;
    struct buffer *buffer = handle_find(request->handle, HANDLE_BUFFER);

    TRY(apply_extensions(request->extensions, NULL, NULL));
    REQUIRE(request->flags <= I915_MMAP_OFFSET_FIXED, EINVAL);
    REQUIRE(request->flags != I915_MMAP_OFFSET_GTT || has_aperture(), ENODEV);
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

    REQUIRE(settings.version <= 1200, EOPNOTSUPP);
    REQUIRE(!(request->flags & ~I915_MMAP_WC), EINVAL);
    REQUIRE(buffer, ENOENT);
    REQUIRE(!buffer->is_user_memory, ENXIO);
    REQUIRE(range_fits(request->offset, request->size, buffer->size), EINVAL);

    void *map = mremap(buffer->memory + request->offset, 0, request->size, MREMAP_MAYMOVE);
    request->addr_ptr = (uintptr_t)map;
    return map == MAP_FAILED ? -errno : 0;
}

static int wait_until_idle(struct buffer *buffer, uint64_t deadline_ns)
{
    bool busy;

    buffer_hold(buffer);
    while ((busy = queues_use(buffer)) && node_wait(deadline_ns))
        continue;
    buffer_drop(buffer);
    return busy ? -ETIME : 0;
}

static int wait_for_object(void *argument)
{
    struct drm_i915_gem_wait *request = argument;
    struct buffer *buffer = handle_find(request->bo_handle, HANDLE_BUFFER);

    REQUIRE(!request->flags, EINVAL);
    REQUIRE(buffer, ENOENT);
    if (request->timeout_ns < 0)
        return wait_until_idle(buffer, FOREVER);

    uint64_t deadline_ns = monotonic_ns() + request->timeout_ns;
    int result = wait_until_idle(buffer, deadline_ns);
    request->timeout_ns = time_left_ns(deadline_ns);
    return result;
}

static int set_domain(void *argument)
{
    const uint32_t gpu_domains = I915_GEM_DOMAIN_RENDER | I915_GEM_DOMAIN_SAMPLER |
                                 I915_GEM_DOMAIN_COMMAND | I915_GEM_DOMAIN_INSTRUCTION |
                                 I915_GEM_DOMAIN_VERTEX;
    const struct drm_i915_gem_set_domain *request = argument;
    struct buffer *buffer = handle_find(request->handle, HANDLE_BUFFER);

    if (settings.local_bytes)
        return -ENODEV;
    REQUIRE(!((request->read_domains | request->write_domain) & gpu_domains), EINVAL);
    REQUIRE(!request->write_domain || request->write_domain == request->read_domains, EINVAL);
    if (!request->read_domains)
        return 0;
    REQUIRE(buffer, ENOENT);
    TRY(pin_pages(buffer));
    return wait_until_idle(buffer, FOREVER);
}

/* Tiling matters only through the aperture, and the node's does not untile. */
static int set_tiling(void *argument)
{
    struct drm_i915_gem_set_tiling *request = argument;
    struct buffer *buffer = handle_find(request->handle, HANDLE_BUFFER);
    unsigned tile_width = request->tiling_mode == I915_TILING_Y ? Y_TILE_WIDTH : X_TILE_WIDTH;

    REQUIRE(has_aperture(), EOPNOTSUPP);
    REQUIRE(buffer, ENOENT);
    REQUIRE(!buffer->is_user_memory, ENXIO);
    REQUIRE(request->tiling_mode <= I915_TILING_LAST, EINVAL);
    REQUIRE(request->tiling_mode == I915_TILING_NONE ||
                (request->stride && request->stride % tile_width == 0 &&
                 request->stride <= MAX_TILED_STRIDE),
            EINVAL);
    buffer->tiling = request->tiling_mode;
    request->swizzle_mode = I915_BIT_6_SWIZZLE_NONE;
    return 0;
}

static int get_tiling(void *argument)
{
    struct drm_i915_gem_get_tiling *request = argument;
    const struct buffer *buffer = handle_find(request->handle, HANDLE_BUFFER);

    REQUIRE(has_aperture(), EOPNOTSUPP);
    REQUIRE(buffer, ENOENT);
    request->tiling_mode = buffer->tiling;
    request->swizzle_mode = request->phys_swizzle_mode = I915_BIT_6_SWIZZLE_NONE;
    return 0;
}

const struct call i915_calls[] = {
    CALL(DRM_IOCTL_I915_GEM_WAIT, wait_for_object),
    ALLOCATING_CALL(DRM_IOCTL_I915_GEM_CREATE, create_object),
    ALLOCATING_CALL(DRM_IOCTL_I915_GEM_CREATE_EXT, create_extended_object),
    ALLOCATING_CALL(DRM_IOCTL_I915_GEM_USERPTR, wrap_user_memory),
    ALLOCATING_CALL(DRM_IOCTL_I915_GEM_MMAP_OFFSET, get_mmap_offset),
    ALLOCATING_CALL(DRM_IOCTL_I915_GEM_MMAP, map_in_the_old_way),
    CALL(DRM_IOCTL_I915_GEM_SET_CACHING, set_caching),
    CALL(DRM_IOCTL_I915_GEM_SET_DOMAIN, set_domain),
    CALL(DRM_IOCTL_I915_GEM_SET_TILING, set_tiling),
    CALL(DRM_IOCTL_I915_GEM_GET_TILING, get_tiling),
    {0},
};
