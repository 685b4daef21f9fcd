/* What i915 says of its GPU. Programs probe with these calls, so an unknown id is not reported. */
#include <string.h>

#include "i915.h"

bool has_shared_cache(void)
{
    return settings.version < 1255 && !settings.faults.no_llc && !settings.faults.non_coherent;
}

bool can_preempt(void)
{
    return settings.version >= 900;
}

bool has_engine(struct i915_engine_class_instance engine)
{
    if (engine.engine_class == I915_ENGINE_CLASS_COMPUTE)
        return engine.engine_instance < settings.part->compute_engines;
    return engine.engine_class <= I915_ENGINE_CLASS_COPY && !engine.engine_instance;
}

static bool is_retired(int parameter)
{
    return parameter == I915_PARAM_IRQ_ACTIVE || parameter == I915_PARAM_ALLOW_BATCHBUFFER ||
           parameter == I915_PARAM_LAST_DISPATCH || parameter == I915_PARAM_HAS_EXEC_CONSTANTS;
}

static int get_parameter(void *argument)
{
    const struct drm_i915_getparam *request = argument;
    const struct part *part = settings.part;
    const struct {
        int parameter, value;
    } values[] = {
        {I915_PARAM_CHIPSET_ID, settings.faults.pci_id},
        {I915_PARAM_REVISION, part->revision},
        {I915_PARAM_SUBSLICE_TOTAL, part->subslices},
        {I915_PARAM_EU_TOTAL, part->subslices * part->eus_per_subslice},
        {I915_PARAM_CS_TIMESTAMP_FREQUENCY, TIMESTAMP_HZ},
        {I915_PARAM_MMAP_GTT_VERSION, 4},
        {I915_PARAM_HAS_LLC, has_shared_cache()},
        {I915_PARAM_HAS_POOLED_EU, false},
        {I915_PARAM_HAS_SCHEDULER, I915_SCHEDULER_CAP_ENABLED | I915_SCHEDULER_CAP_PRIORITY |
                                       (can_preempt() ? I915_SCHEDULER_CAP_PREEMPTION : 0)},
        {I915_PARAM_HAS_EXEC_SOFTPIN, true},
        {I915_PARAM_HAS_EXEC_BATCH_FIRST, true},
        {I915_PARAM_HAS_EXEC_FENCE, true},
        {I915_PARAM_HAS_EXEC_FENCE_ARRAY, true},
        {I915_PARAM_HAS_USERPTR_PROBE, true},
    };

    for (size_t i = 0; i < ARRAY_SIZE(values); i++) {
        if (values[i].parameter == request->param) {
            REQUIRE(CAN_READ(request->value, 1), EFAULT);
            *request->value = values[i].value;
            return 0;
        }
    }
    return is_retired(request->param) ? -ENODEV : -EINVAL;
}

/* i915 gives all these parts a single slice. */
static size_t describe_topology(struct drm_i915_query_topology_info *info)
{
    const struct part *part = settings.part;
    /* From Xe-HPG on, it has a place for each bit of a fuse register. */
    const unsigned places =
        settings.version >= 1255 ? align_up(part->subslices, 32) : part->subslices;

    *info = (struct drm_i915_query_topology_info){
        .max_slices = 1,
        .max_subslices = places,
        .max_eus_per_subslice = part->eus_per_subslice,
        .subslice_offset = 1,
        .subslice_stride = div_round_up(places, 8),
        .eu_offset = 1 + div_round_up(places, 8),
        .eu_stride = part->eus_per_subslice / 8,
    };
    set_bits(info->data, 1);
    set_bits(info->data + info->subslice_offset, part->subslices);
    set_bits(info->data + info->eu_offset, part->subslices * part->eus_per_subslice);
    if (settings.faults.fused_eu)
        info->data[info->eu_offset] >>= 1;
    return sizeof(*info) + info->eu_offset + places * info->eu_stride;
}

static size_t describe_engines(struct drm_i915_query_engine_info *info)
{
    struct i915_engine_class_instance engine = {0};

    for (; engine.engine_class <= I915_ENGINE_CLASS_COMPUTE; engine.engine_class++)
        for (engine.engine_instance = 0; has_engine(engine); engine.engine_instance++)
            info->engines[info->num_engines++].engine = engine;
    return sizeof(*info) + info->num_engines * sizeof(*info->engines);
}

static size_t describe_regions(struct drm_i915_query_memory_regions *info)
{
    info->num_regions = settings.local_bytes ? 2 : 1;
    for (unsigned i = 0; i < info->num_regions; i++) {
        struct drm_i915_memory_region_info *region = &info->regions[i];

        region->region.memory_class = i ? I915_MEMORY_CLASS_DEVICE : I915_MEMORY_CLASS_SYSTEM;
        region->probed_size = i ? settings.local_bytes : SYSTEM_MEMORY_BYTES;
        region->probed_cpu_visible_size = i ? settings.visible_bytes : SYSTEM_MEMORY_BYTES;
        region->unallocated_size = region->probed_size;
        region->unallocated_cpu_visible_size = region->probed_cpu_visible_size;
    }
    return sizeof(*info) + info->num_regions * sizeof(*info->regions);
}

/* Returns the reply's size. The caller must have cleared the first `header_bytes` of its copy. */
static int describe(const struct drm_i915_query_item *item, void *reply, size_t *header_bytes)
{
    switch (item->query_id) {
    case DRM_I915_QUERY_HWCONFIG_BLOB:
        return (int)describe_hardware(reply) ?: -ENODEV;
    case DRM_I915_QUERY_GEOMETRY_SUBSLICES:
        if (settings.version < 1255)
            return -ENODEV;
        REQUIRE(!item->flags, EINVAL); /* they name the render engine */
        return describe_topology(reply);
    case DRM_I915_QUERY_TOPOLOGY_INFO:
        REQUIRE(!item->flags, EINVAL);
        return describe_topology(reply);
    case DRM_I915_QUERY_ENGINE_INFO:
        REQUIRE(!item->flags, EINVAL);
        *header_bytes = sizeof(struct drm_i915_query_engine_info);
        return describe_engines(reply);
    case DRM_I915_QUERY_MEMORY_REGIONS:
        REQUIRE(!item->flags, EINVAL);
        *header_bytes = sizeof(struct drm_i915_query_memory_regions);
        return describe_regions(reply);
    default:
        return -EINVAL;
    }
}

static int answer(const struct drm_i915_query_item *item)
{
    CLEANUP(free) void *reply = xcalloc(1, PAGE_BYTES);
    size_t header_bytes = 0;
    int size = describe(item, reply, &header_bytes);

    if (size < 0 || !item->length)
        return size;
    REQUIRE(item->length >= size, EINVAL);
    REQUIRE(is_mapped(item->data_ptr, size), EFAULT);
    REQUIRE(is_zero(POINTER(item->data_ptr), header_bytes), EINVAL);
    memcpy(POINTER(item->data_ptr), reply, size);
    return size;
}

static int query(void *argument)
{
    const struct drm_i915_query *request = argument;
    struct drm_i915_query_item *items = POINTER(request->items_ptr);

    REQUIRE(!request->flags, EINVAL);
    REQUIRE(CAN_READ(items, request->num_items), EFAULT);
    for (unsigned i = 0; i < request->num_items; i++) {
        REQUIRE(items[i].query_id, EINVAL);
        items[i].length = answer(&items[i]);
    }
    return 0;
}

static int read_register(void *argument)
{
    struct drm_i915_reg_read *request = argument;

    REQUIRE((request->offset & ~I915_REG_READ_8B_WA) == I915_RENDER_TIMESTAMP, EINVAL);
    request->val = timestamp_now();
    return 0;
}

const struct call i915_query_calls[] = {
    CALL(DRM_IOCTL_I915_GETPARAM, get_parameter),
    CALL(DRM_IOCTL_I915_QUERY, query),
    CALL(DRM_IOCTL_I915_REG_READ, read_register),
    {0},
};
