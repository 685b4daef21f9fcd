#include "zebin/refusal.h"

#include <string.h>

static const struct {
    const char *feature;
    const char *reason;
} refusals[] = {
#define X(name, feature, reason) [REFUSAL_##name] = {feature, reason},
    REFUSALS(X)
#undef X
};

/* Where .ze_info has no spelling for one, it has the compiler's own name in lower case. */
const struct refused_name refused_payload_kinds[] = {
    {"vme_mb_block_type", REFUSAL_VME},
    {"vme_subpixel_mode", REFUSAL_VME},
    {"vme_sad_adjust_mode", REFUSAL_VME},
    {"vme_search_path_type", REFUSAL_VME},
    {"device_enqueue_default_device_queue", REFUSAL_DEVICE_ENQUEUE},
    {"device_enqueue_event_pool", REFUSAL_DEVICE_ENQUEUE},
    {"device_enqueue_max_workgroup_size", REFUSAL_DEVICE_ENQUEUE},
    {"device_enqueue_parent_event", REFUSAL_DEVICE_ENQUEUE},
    {"device_enqueue_prefered_workgroup_multiple", REFUSAL_DEVICE_ENQUEUE},
    {"get_object_id", REFUSAL_DEVICE_ENQUEUE},
    {"get_block_simd_size", REFUSAL_DEVICE_ENQUEUE},
    {"local_memory_stateless_window_start_address", REFUSAL_GENERIC_WINDOWS},
    {"local_memory_stateless_window_size", REFUSAL_GENERIC_WINDOWS},
    {"private_memory_stateless_size", REFUSAL_GENERIC_WINDOWS},
    {"stage_in_grid_origin", REFUSAL_STAGE_IN_GRID},
    {"stage_in_grid_size", REFUSAL_STAGE_IN_GRID},
    {"rt_global_buffer", REFUSAL_RAY_TRACING},
    {"rt_global_buffer_pointer", REFUSAL_RAY_TRACING},
    {"rt_local_buffer_pointer", REFUSAL_RAY_TRACING},
    {"rt_inlined_data", REFUSAL_RAY_TRACING},
    {"rt_stack_id", REFUSAL_RAY_TRACING},
    {"region_group_size", REFUSAL_REGION_GROUPS},
    {"region_group_dimension", REFUSAL_REGION_GROUPS},
    {"region_group_wg_count", REFUSAL_REGION_GROUPS},
    {"region_group_barrier_buffer", REFUSAL_REGION_GROUPS},
    {NULL, REFUSAL_NONE},
};

enum refusal refusal_find(const struct refused_name *names, const char *name)
{
    while (names->name && strcmp(names->name, name) != 0)
        names++;
    return names->refusal;
}

const char *refusal_feature(enum refusal refusal)
{
    return refusals[refusal].feature;
}

const char *refusal_reason(enum refusal refusal)
{
    return refusals[refusal].reason;
}
