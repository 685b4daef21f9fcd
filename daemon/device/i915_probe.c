/* Asks i915 what its GPU is made of. */
#include <limits.h>

#include "base/alloc.h"
#include "device/i915.h"

static int get_parameter(const struct node *node, int parameter)
{
    int value = 0;

    node_call(node, DRM_IOCTL_I915_GETPARAM,
              &(struct drm_i915_getparam){.param = parameter, .value = &value});
    return value;
}

/* Returns NULL if the driver has no answer. */
static void *query(const struct node *node, uint64_t id)
{
    struct drm_i915_query_item item = {.query_id = id};
    struct drm_i915_query request = {.num_items = 1, .items_ptr = (uintptr_t)&item};

    if (node_call(node, DRM_IOCTL_I915_QUERY, &request) < 0 || item.length <= 0)
        return NULL;

    CLEANUP(free) void *reply = xcalloc(1, item.length);
    item.data_ptr = (uintptr_t)reply;
    if (node_call(node, DRM_IOCTL_I915_QUERY, &request) < 0 || item.length <= 0)
        return NULL;
    return TAKE_POINTER(reply);
}

/* From Gen11 on the driver shows one slice, as large as that of any part of the family. */
static unsigned slice_subslices(const struct hw_gpu *gpu,
                                const struct drm_i915_query_topology_info *info)
{
    if (info->max_slices > 1)
        return info->max_subslices;
    return gpu->product->generation->has_compute_walker ? XE_CORES_PER_SLICE : 1;
}

static int probe_topology(struct node *node)
{
    struct hw_gpu *gpu = &node->base.device.gpu;
    struct hw_topology *topology = &gpu->topology;
    unsigned fewest_eus = UINT_MAX;
    CLEANUP(free)
    struct drm_i915_query_topology_info *info = query(node, DRM_I915_QUERY_TOPOLOGY_INFO);

    if (!info)
        return -EOPNOTSUPP;

    const unsigned per_slice = slice_subslices(gpu, info);
    for (unsigned i = 0; i < (unsigned)info->max_slices * info->max_subslices; i++) {
        unsigned eus =
            count_bits(&info->data[info->eu_offset + i * info->eu_stride], info->eu_stride);

        if (!eus)
            continue;
        topology->subslices++;
        topology->max_subslices = (i / per_slice + 1) * per_slice;
        topology->eus_per_subslice = MAX(topology->eus_per_subslice, eus);
        fewest_eus = MIN(fewest_eus, eus);
    }
    topology->missing_eus = topology->eus_per_subslice - fewest_eus;
    return 0;
}

static int probe_engine(struct i915 *i915)
{
    const struct hw_generation *generation = i915->node.base.device.gpu.product->generation;
    uint16_t wanted =
        generation->has_compute_walker ? I915_ENGINE_CLASS_COMPUTE : I915_ENGINE_CLASS_RENDER;
    CLEANUP(free)
    struct drm_i915_query_engine_info *info = query(&i915->node, DRM_I915_QUERY_ENGINE_INFO);

    for (unsigned i = 0; info && i < info->num_engines; i++) {
        if (info->engines[i].engine.engine_class == wanted && !i915->node.engine_count++)
            i915->engine = info->engines[i].engine;
    }
    return i915->node.engine_count ? 0 : -EOPNOTSUPP;
}

static int probe_regions(struct i915 *i915)
{
    struct node *node = &i915->node;
    CLEANUP(free)
    struct drm_i915_query_memory_regions *info = query(node, DRM_I915_QUERY_MEMORY_REGIONS);

    if (!info)
        return -EOPNOTSUPP;

    for (unsigned i = 0; i < info->num_regions; i++) {
        const struct drm_i915_memory_region_info *region = &info->regions[i];

        if (region->region.memory_class == I915_MEMORY_CLASS_SYSTEM) {
            i915->system_region = region->region;
            node->system_bytes = region->probed_size;
        } else if (region->region.memory_class == I915_MEMORY_CLASS_DEVICE && !node->local_bytes) {
            i915->local_region = region->region;
            node->local_bytes = region->probed_size;
            node->base.device.page_bytes = DEVICE_LOCAL_PAGE_BYTES;
        }
    }
    return 0;
}

static int probe_address_bits(struct node *node)
{
    struct drm_i915_gem_context_param parameter = {.param = I915_CONTEXT_PARAM_GTT_SIZE};
    int result = node_call(node, DRM_IOCTL_I915_GEM_CONTEXT_GETPARAM, &parameter);

    /* The size can fall a page short of a power of two; we never go that high. */
    node->base.device.gpu.address_bits = log2_ceil(parameter.value);
    return result;
}

int i915_probe(struct node *node)
{
    struct i915 *i915 = CONTAINER_OF(node, struct i915, node);

    if (!get_parameter(node, I915_PARAM_HAS_EXEC_SOFTPIN) ||
        !get_parameter(node, I915_PARAM_HAS_EXEC_FENCE_ARRAY))
        return -EOPNOTSUPP;

    node->can_preempt =
        get_parameter(node, I915_PARAM_HAS_SCHEDULER) & I915_SCHEDULER_CAP_PREEMPTION;
    node->base.device.gpu.timestamp_hz = get_parameter(node, I915_PARAM_CS_TIMESTAMP_FREQUENCY);
    i915->has_shared_cache = get_parameter(node, I915_PARAM_HAS_LLC);
    return probe_topology(node) ?: probe_engine(i915) ?: probe_regions(i915) ?: probe_address_bits(node);
}
