/* SPDX-License-Identifier: MIT */
/* i915's objects and their mappings. */
#include <sys/mman.h>

#include "i915.h"

static const struct drm_i915_gem_memory_class_instance system_region = {I915_MEMORY_CLASS_SYSTEM,
                                                                        0},
                                                       local_region = {I915_MEMORY_CLASS_DEVICE, 0};

uint32_t i915_new_object(void)
{
    struct drm_i915_gem_create create = {.size = OBJECT_BYTES};

    MUST(call(DRM_IOCTL_I915_GEM_CREATE, &create));
    return create.handle;
}

uint32_t i915_new_local_object(void)
{
    struct drm_i915_gem_create_ext_memory_regions place = {.num_regions = 1,
                                                           .regions = AT(local_region)};
    struct drm_i915_gem_create_ext create = {.size = OBJECT_BYTES, .extensions = AT(place)};

    return call(DRM_IOCTL_I915_GEM_CREATE_EXT, &create) ? UNKNOWN_ID : create.handle;
}

uint32_t i915_wrap(uintptr_t memory)
{
    struct drm_i915_gem_userptr request = {.user_ptr = memory, .user_size = OBJECT_BYTES};

    MUST(call(DRM_IOCTL_I915_GEM_USERPTR, &request));
    return request.handle;
}

/* A card takes only the first kind of mapping, and other GPUs only the rest. */
static uint64_t offset_of(uint32_t handle)
{
    struct drm_i915_gem_mmap_offset request = {.handle = handle, .flags = I915_MMAP_OFFSET_FIXED};

    if (call(DRM_IOCTL_I915_GEM_MMAP_OFFSET, &request)) {
        request.flags = I915_MMAP_OFFSET_WC;
        MUST(call(DRM_IOCTL_I915_GEM_MMAP_OFFSET, &request));
    }
    return request.offset;
}

uint32_t *i915_map(uint32_t handle)
{
    return map_object(offset_of(handle));
}

static void probe_create(void)
{
    struct drm_i915_gem_create it, valid = {.size = PAGE};

    SUBJECT("GEM_CREATE", DRM_IOCTL_I915_GEM_CREATE);
    PROBE("valid", UNCHANGED);
    PROBE("padding", it.pad = UNKNOWN_FLAG);
    PROBE("no size", it.size = 0);
    PROBE("one byte", it.size = 1);
    PROBE("size that wraps", it.size = UINT64_MAX);
}

static void probe_placement(void)
{
    const uint32_t visible = I915_GEM_CREATE_EXT_FLAG_NEEDS_CPU_ACCESS;
    struct {
        struct drm_i915_gem_create_ext call;
        struct drm_i915_gem_create_ext_memory_regions place;
        struct drm_i915_gem_memory_class_instance regions[2];
    } it, valid = {{.size = PAGE, .extensions = AT(it.place)},
                   {.num_regions = 1, .regions = AT(it.regions)},
                   {system_region, system_region}};

    SUBJECT("GEM_CREATE_EXT", DRM_IOCTL_I915_GEM_CREATE_EXT);
    PROBE("valid", UNCHANGED);
    PROBE("no extension", it.call.extensions = 0);
    PROBE("no size", it.call.size = 0);
    PROBE("unknown flag", it.call.flags = UNKNOWN_FLAG);
    PROBE("visible", it.call.flags = visible);
    PROBE("unmapped extension", it.call.extensions = UNMAPPED);
    PROBE("unknown extension", it.place.base.name = UNKNOWN_ID);
    PROBE("protected", it.place.base.name = I915_GEM_CREATE_EXT_PROTECTED_CONTENT);
    PROBE("extension's flag", it.place.base.flags = 1);
    PROBE("extension's reserved bits", it.place.base.rsvd[3] = 1);
    PROBE("placed twice", it.place.base.next_extension = AT(it.place));
    PROBE("padding", it.place.pad = 1);
    PROBE("no regions", it.place.num_regions = 0);
    PROBE("too many regions", it.place.num_regions = 1000);
    PROBE("one region twice", it.place.num_regions = 2);
    PROBE("unmapped regions", it.place.regions = UNMAPPED);
    PROBE("unknown class", it.regions->memory_class = 9);
    PROBE("unknown instance", it.regions->memory_instance = 9);

    valid.regions[0] = local_region;
    SUBJECT("GEM_CREATE_EXT on a card", DRM_IOCTL_I915_GEM_CREATE_EXT);
    PROBE("valid", UNCHANGED);
    PROBE("visible", it.call.flags = visible);
    PROBE("or in system memory", it.place.num_regions = 2);
    PROBE("visible, or in system memory", it.place.num_regions = 2, it.call.flags = visible);
}

static void probe_pat_index(void)
{
    struct {
        struct drm_i915_gem_create_ext call;
        struct i915_set_pat set;
    } it, valid = {{.size = PAGE, .extensions = AT(it.set)}, {.base.name = I915_CREATE_SET_PAT}};

    SUBJECT("GEM_CREATE_EXT with a PAT index", DRM_IOCTL_I915_GEM_CREATE_EXT);
    PROBE("the last", it.set.pat_index = 4);
    PROBE("unknown", it.set.pat_index = 5);
    PROBE("endless chain", it.set.base.next_extension = AT(it.set));
}

static void probe_user_memory(void)
{
    struct drm_i915_gem_userptr it,
        valid = {.user_ptr = user_memory(PROT_READ | PROT_WRITE), .user_size = PAGE};

    SUBJECT("GEM_USERPTR", DRM_IOCTL_I915_GEM_USERPTR);
    PROBE("valid", UNCHANGED);
    PROBE("unknown flag", it.flags = UNKNOWN_FLAG);
    PROBE("unsynchronized", it.flags = I915_USERPTR_UNSYNCHRONIZED);
    PROBE("read-only", it.flags = I915_USERPTR_READ_ONLY);
    PROBE("no size", it.user_size = 0);
    PROBE("size within a page", it.user_size += 64);
    PROBE("start within a page", it.user_ptr += 64);
    PROBE("the kernel's memory", it.user_ptr = -MIB);
    PROBE("unmapped", it.user_ptr = UNMAPPED);
    PROBE("probed", it.flags = I915_USERPTR_PROBE);
    PROBE("probed, unmapped", it.flags = I915_USERPTR_PROBE, it.user_ptr = UNMAPPED);
    PROBE("probed, an object's mapping", it.flags = I915_USERPTR_PROBE,
          it.user_ptr = (uintptr_t)i915_map(i915_new_object()));
}

static void probe_offset(uint32_t wrapped)
{
    struct {
        struct drm_i915_gem_mmap_offset call;
        struct i915_user_extension extension;
    } it, valid = {.call = {.handle = i915_new_object(), .flags = I915_MMAP_OFFSET_WB}};

    SUBJECT("GEM_MMAP_OFFSET", DRM_IOCTL_I915_GEM_MMAP_OFFSET);
    PROBE("write-back", UNCHANGED);
    PROBE("write-combined", it.call.flags = I915_MMAP_OFFSET_WC);
    PROBE("uncached", it.call.flags = I915_MMAP_OFFSET_UC);
    PROBE("aperture", it.call.flags = I915_MMAP_OFFSET_GTT);
    PROBE("fixed", it.call.flags = I915_MMAP_OFFSET_FIXED);
    PROBE("unknown kind", it.call.flags = I915_MMAP_OFFSET_FIXED + 1);
    PROBE("padding", it.call.pad = 1);
    PROBE("extension", it.call.extensions = AT(it.extension));
    PROBE("unknown object", it.call.handle = UNKNOWN_ID);
    PROBE("user memory", it.call.handle = wrapped);
    probe_mmap(offset_of(i915_new_object()));
}

static void probe_old_mmap(uint32_t wrapped)
{
    struct drm_i915_gem_mmap it, valid = {.handle = i915_new_object(), .size = PAGE};

    SUBJECT("GEM_MMAP", DRM_IOCTL_I915_GEM_MMAP);
    PROBE("valid", UNCHANGED);
    PROBE("write-combined", it.flags = I915_MMAP_WC);
    PROBE("unknown flag", it.flags = UNKNOWN_FLAG);
    PROBE("unknown object", it.handle = UNKNOWN_ID);
    PROBE("user memory", it.handle = wrapped);
    PROBE("no size", it.size = 0);
    PROBE("offset within a page", it.offset = 64);
    PROBE("past the end", it.offset = OBJECT_BYTES);
}

static void probe_caching(uint32_t wrapped)
{
    struct drm_i915_gem_caching it,
        valid = {.handle = i915_new_object(), .caching = I915_CACHING_CACHED};

    SUBJECT("GEM_SET_CACHING", DRM_IOCTL_I915_GEM_SET_CACHING);
    PROBE("valid", UNCHANGED);
    PROBE("display", it.caching = I915_CACHING_DISPLAY);
    PROBE("unknown caching", it.caching = UNKNOWN_ID);
    PROBE("unknown object", it.handle = UNKNOWN_ID);
    PROBE("both unknown", it.handle = it.caching = UNKNOWN_ID);
    PROBE("user memory", it.handle = wrapped);
    PROBE("uncached user memory", it.handle = wrapped, it.caching = I915_CACHING_NONE);
}

static void probe_domain(uint32_t wrapped)
{
    struct drm_i915_gem_set_domain it,
        valid = {.handle = i915_new_object(), .read_domains = I915_GEM_DOMAIN_CPU};

    SUBJECT("GEM_SET_DOMAIN", DRM_IOCTL_I915_GEM_SET_DOMAIN);
    PROBE("valid", UNCHANGED);
    PROBE("to write", it.write_domain = I915_GEM_DOMAIN_CPU);
    PROBE("to write elsewhere", it.write_domain = I915_GEM_DOMAIN_WC);
    PROBE("the GPU's", it.read_domains = I915_GEM_DOMAIN_RENDER);
    PROBE("unknown object", it.handle = UNKNOWN_ID);
    PROBE("unknown object, no domain", it.handle = UNKNOWN_ID, it.read_domains = 0);
    PROBE("user memory", it.handle = wrapped);
    PROBE("unmapped user memory", it.handle = i915_wrap(UNMAPPED));
}

static void probe_tiling(uint32_t wrapped)
{
    struct drm_i915_gem_set_tiling it,
        valid = {.handle = i915_new_object(), .tiling_mode = I915_TILING_Y, .stride = 128};

    SUBJECT("GEM_SET_TILING", DRM_IOCTL_I915_GEM_SET_TILING);
    PROBE("valid", UNCHANGED);
    PROBE("unknown object", it.handle = UNKNOWN_ID);
    PROBE("user memory", it.handle = wrapped);
    PROBE("unknown tiling", it.tiling_mode = I915_TILING_LAST + 1);
    PROBE("no stride", it.stride = 0);
    PROBE("stride within a tile", it.tiling_mode = I915_TILING_X);
    PROBE("widest stride", it.stride = 256 * KIB);
    PROBE("wider stride", it.stride = 256 * KIB + 128);
    PROBE("linear, any stride", it.tiling_mode = I915_TILING_NONE, it.stride = 1);

    SUBJECT("GEM_GET_TILING", DRM_IOCTL_I915_GEM_GET_TILING);
    PROBE("valid", UNCHANGED);
    PROBE("unknown object", it.handle = UNKNOWN_ID);
}

static void probe_wait(void)
{
    struct drm_i915_gem_wait it, valid = {.bo_handle = i915_new_object()};

    SUBJECT("GEM_WAIT", DRM_IOCTL_I915_GEM_WAIT);
    PROBE("valid", UNCHANGED);
    PROBE("flag", it.flags = 1);
    PROBE("unknown object", it.bo_handle = UNKNOWN_ID);
}

void probe_i915_objects(void)
{
    uint32_t wrapped = i915_wrap(user_memory(PROT_READ | PROT_WRITE));

    probe_create();
    probe_placement();
    probe_pat_index();
    probe_user_memory();
    probe_offset(wrapped);
    probe_old_mmap(wrapped);
    probe_caching(wrapped);
    probe_domain(wrapped);
    probe_tiling(wrapped);
    probe_wait();
}
