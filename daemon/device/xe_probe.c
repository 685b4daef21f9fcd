/* Asks xe what its GPU is made of. */
#include <string.h>

#include "base/alloc.h"
#include "device/xe.h"

enum {
    MAX_MASK_BYTES = 32
};

/* Xe3p has other tables, in which these entries mean what they do on Xe2. */
static const struct xe_pat_indices newest_pat_first[] = {
    {HW_IP_VERSION(20, 0, 0), .local = 0, .system = 1, .control = 2},
    {HW_IP_VERSION(12, 70, 0), .system = 3, .control = 3},
    {0, .local = 0, .system = 0, .control = 0},
};

/* Returns NULL if the driver has no answer. */
static void *query(const struct node *node, enum xe_query_kind kind, size_t *size)
{
    struct xe_query request = {.kind = kind};

    if (node_call(node, XE_IOCTL_QUERY, &request) < 0 || !request.size)
        return NULL;

    CLEANUP(free) void *reply = xcalloc(1, request.size);
    request.reply = (uintptr_t)reply;
    if (node_call(node, XE_IOCTL_QUERY, &request) < 0)
        return NULL;
    if (size)
        *size = request.size;
    return TAKE_POINTER(reply);
}

/* From Xe2 on a page must be marked for atomics. On a card, a long-running VM marks system memory
 * only in objects that can be nowhere else. Linux 6.12 does the same on an integrated GPU. No flag
 * says that it has stopped, so we go by one that came later. */
static bool user_memory_lacks_atomics(const struct hw_product *product, uint64_t config_flags)
{
    return product->generation->has_atomic_pages &&
           (product->discrete || !(config_flags & XE_CONFIG_HAS_COMPRESSION_HINT));
}

static int probe_config(struct xe *xe)
{
    size_t size = 0;
    CLEANUP(free) struct xe_config *config = query(&xe->node, XE_QUERY_CONFIG, &size);

    if (size < sizeof(*config))
        return -EOPNOTSUPP;
    xe->node.base.device.gpu.address_bits = config->address_bits;
    xe->node.base.device.page_bytes = MAX(config->alignment, HOST_PAGE_BYTES);
    xe->max_priority = config->max_priority;
    xe->node.base.device.imports_lack_atomics =
        user_memory_lacks_atomics(xe->node.base.device.gpu.product, config->flags);
    return 0;
}

static int probe_engine(struct xe *xe)
{
    const struct hw_generation *generation = xe->node.base.device.gpu.product->generation;
    uint16_t wanted = generation->has_compute_walker ? XE_ENGINE_COMPUTE : XE_ENGINE_RENDER;
    CLEANUP(free) struct xe_engine_list *list = query(&xe->node, XE_QUERY_ENGINES, NULL);

    for (unsigned i = 0; list && i < list->count; i++) {
        if (list->entries[i].engine.engine_class == wanted && !xe->node.engine_count++)
            xe->engine = list->entries[i].engine;
    }
    return xe->node.engine_count ? 0 : -EOPNOTSUPP;
}

static int probe_regions(struct xe *xe, uint64_t near_regions)
{
    struct node *node = &xe->node;
    CLEANUP(free) struct xe_region_list *list = query(node, XE_QUERY_REGIONS, NULL);

    for (unsigned i = 0; list && i < list->count; i++) {
        const struct xe_region *region = &list->entries[i];
        uint32_t placement = UINT32_C(1) << region->instance;

        if (region->region_class == XE_REGION_SYSTEM) {
            xe->system_placement = placement;
            node->system_bytes = region->total_bytes;
        } else if (region->region_class == XE_REGION_LOCAL && placement & near_regions) {
            xe->local_placement = placement;
            node->local_bytes = region->total_bytes;
        }
    }
    return xe->system_placement ? 0 : -EOPNOTSUPP;
}

static int probe_gt(struct xe *xe)
{
    CLEANUP(free) struct xe_gt_list *list = query(&xe->node, XE_QUERY_GTS, NULL);

    for (unsigned i = 0; list && i < list->count; i++) {
        if (list->entries[i].id == xe->engine.gt) {
            xe->node.base.device.gpu.timestamp_hz = list->entries[i].timestamp_hz;
            return probe_regions(xe, list->entries[i].near_regions);
        }
    }
    return -EOPNOTSUPP;
}

static int probe_topology(struct xe *xe)
{
    struct hw_gpu *gpu = &xe->node.base.device.gpu;
    uint8_t subslices[MAX_MASK_BYTES] = {0};
    size_t size = 0;
    CLEANUP(free) uint8_t *reply = query(&xe->node, XE_QUERY_TOPOLOGY, &size);
    struct xe_mask mask;

    for (size_t at = 0; range_fits(at, sizeof(mask), size); at += mask.size) {
        memcpy(&mask, reply + at, sizeof(mask));
        at += sizeof(mask);
        if (mask.gt != xe->engine.gt || !range_fits(at, mask.size, size))
            continue;

        if (mask.kind == XE_MASK_EUS || mask.kind == XE_MASK_WIDE_EUS)
            gpu->topology.eus_per_subslice = count_bits(reply + at, mask.size);
        if (mask.kind == XE_MASK_GEOMETRY_SUBSLICES || mask.kind == XE_MASK_COMPUTE_SUBSLICES)
            for (size_t i = 0; i < MIN(mask.size, sizeof(subslices)); i++)
                subslices[i] |= reply[at + i];
    }

    gpu->topology.subslices = count_bits(subslices, sizeof(subslices));
    for (unsigned i = 0; i < 8 * sizeof(subslices); i++)
        if (subslices[i / 8] >> i % 8 & 1)
            gpu->topology.max_subslices = i + 1;
    return 0;
}

int xe_probe(struct node *node)
{
    struct xe *xe = xe_of(&node->base);
    const struct hw_product *product = node->base.device.gpu.product;

    xe->pat = newest_pat_first;
    while (product->ip_version < xe->pat->from_ip_version)
        xe->pat++;
    return probe_config(xe) ?: probe_engine(xe) ?: probe_gt(xe) ?: probe_topology(xe);
}
