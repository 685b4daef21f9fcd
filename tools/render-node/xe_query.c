/* What xe says of its GPU. Programs probe with this call, so an unknown query is not reported. */
#include <string.h>

#include "xe.h"

bool xe_has_engine(struct xe_engine engine)
{
    if (engine.gt)
        return false;
    if (engine.engine_class == XE_ENGINE_COMPUTE)
        return engine.instance < settings.part->compute_engines;
    if (engine.engine_class == XE_ENGINE_RENDER && settings.version == 1260)
        return false;
    return engine.engine_class <= XE_ENGINE_COPY && !engine.instance;
}

static size_t describe_engines(struct xe_engine_list *list)
{
    struct xe_engine engine = {0};

    for (; engine.engine_class <= XE_ENGINE_COMPUTE; engine.engine_class++)
        for (engine.instance = 0; xe_has_engine(engine); engine.instance++)
            list->entries[list->count++].engine = engine;
    return sizeof(*list) + list->count * sizeof(*list->entries);
}

static size_t describe_regions(struct xe_region_list *list)
{
    list->entries[list->count++] =
        (struct xe_region){.page_bytes = PAGE_BYTES, .total_bytes = SYSTEM_MEMORY_BYTES};
    if (settings.local_bytes)
        list->entries[list->count++] = (struct xe_region){
            .region_class = XE_REGION_LOCAL,
            .instance = 1,
            .page_bytes = xe_local_page_bytes(),
            .total_bytes = settings.local_bytes,
            .visible_bytes = settings.visible_bytes,
        };
    return sizeof(*list) + list->count * sizeof(*list->entries);
}

static size_t describe_config(struct xe_config *config)
{
    *config = (struct xe_config){
        .value_count = 5,
        .revision_and_device = settings.part->revision << 16 | settings.faults.pci_id,
        .flags = settings.local_bytes ? XE_CONFIG_HAS_LOCAL_MEMORY : 0,
        .alignment = xe_local_page_bytes(),
        .address_bits = settings.faults.address_bits,
        .max_priority = XE_PRIORITY_NORMAL,
    };
    return sizeof(*config);
}

static size_t describe_gts(struct xe_gt_list *list)
{
    struct xe_gt *gt = &list->entries[list->count++];

    gt->timestamp_hz = TIMESTAMP_HZ;
    gt->near_regions = settings.local_bytes ? XE_PLACE_LOCAL : XE_PLACE_SYSTEM;
    gt->far_regions = settings.local_bytes ? XE_PLACE_SYSTEM : 0;
    /* Older parts have no register that gives it. */
    if (settings.version >= 1270)
        memcpy(gt->ip_version, settings.part->ip_version, sizeof(gt->ip_version));
    return sizeof(*list) + sizeof(*gt);
}

static size_t describe_topology(uint8_t *reply)
{
    const struct part *part = settings.part;
    const struct {
        struct xe_mask mask;
        unsigned count;
    } masks[] = {
        {{0, XE_MASK_GEOMETRY_SUBSLICES, 16}, settings.version == 1260 ? 0 : part->subslices},
        {{0, XE_MASK_COMPUTE_SUBSLICES, 16}, part->compute_engines ? part->subslices : 0},
        {{0, XE_MASK_L3_BANKS, 8}, part->l3_banks},
        {{0, settings.gpu.product->generation->grf_bytes == 64 ? XE_MASK_WIDE_EUS : XE_MASK_EUS, 8},
         part->eus_per_subslice},
    };
    size_t size = 0;

    for (size_t i = 0; i < ARRAY_SIZE(masks); i++) {
        memcpy(reply + size, &masks[i].mask, sizeof(struct xe_mask));
        set_bits(reply + size + sizeof(struct xe_mask), masks[i].count);
        size += sizeof(struct xe_mask) + masks[i].mask.size;
    }
    return size;
}

static bool is_system_clock(clockid_t clock)
{
    return clock == CLOCK_MONOTONIC || clock == CLOCK_MONOTONIC_RAW || clock == CLOCK_REALTIME ||
           clock == CLOCK_BOOTTIME || clock == CLOCK_TAI;
}

/* This reply begins with the question. */
static int read_cycles(struct xe_cycles *cycles)
{
    struct timespec now;

    REQUIRE(is_system_clock(cycles->clock) && xe_has_engine(cycles->engine), EINVAL);
    clock_gettime(cycles->clock, &now);
    cycles->width = settings.version >= 2000 ? 64 : 36;
    cycles->ticks = timestamp_now();
    cycles->cpu_ns = now.tv_sec * NS_PER_S + now.tv_nsec;
    cycles->cpu_delta_ns = 0;
    return 0;
}

static size_t describe(const struct xe_query *request, void *reply)
{
    switch (request->kind) {
    case XE_QUERY_ENGINES:
        return describe_engines(reply);
    case XE_QUERY_REGIONS:
        return describe_regions(reply);
    case XE_QUERY_CONFIG:
        return describe_config(reply);
    case XE_QUERY_GTS:
        return describe_gts(reply);
    case XE_QUERY_HARDWARE:
        return describe_hardware(reply);
    case XE_QUERY_TOPOLOGY:
        return describe_topology(reply);
    case XE_QUERY_CYCLES:
        return sizeof(struct xe_cycles);
    default:
        return 0;
    }
}

static int query(void *argument)
{
    struct xe_query *request = argument;
    CLEANUP(free) void *reply = xcalloc(1, PAGE_BYTES);
    size_t size = describe(request, reply);

    REQUIRE(!request->extensions && IS_ZERO(request->zero), EINVAL);
    if (!size && request->kind != XE_QUERY_HARDWARE)
        return -EINVAL;
    if (!request->size) {
        request->size = size;
        return 0;
    }

    REQUIRE(request->size == size, EINVAL);
    REQUIRE(is_mapped(request->reply, size), EFAULT);
    if (request->kind == XE_QUERY_CYCLES)
        return read_cycles(POINTER(request->reply));
    memcpy(POINTER(request->reply), reply, size);
    return 0;
}

const struct call xe_query_calls[] = {
    CALL(XE_IOCTL_QUERY, query),
    {0},
};
