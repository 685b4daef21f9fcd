/* SPDX-License-Identifier: MIT */
/* What i915 says of its GPU. */
#include "i915.h"

static void probe_parameter(void)
{
    int value;
    struct drm_i915_getparam it, valid = {.param = I915_PARAM_CHIPSET_ID, .value = &value};

    SUBJECT("GETPARAM", DRM_IOCTL_I915_GETPARAM);
    PROBE("valid", UNCHANGED);
    PROBE("unknown", it.param = UNKNOWN_ID);
    PROBE("retired", it.param = I915_PARAM_HAS_EXEC_CONSTANTS);
    PROBE("probing of user memory", it.param = I915_PARAM_HAS_USERPTR_PROBE);
    PROBE("unmapped value", it.value = (int *)UNMAPPED);
}

static void probe_query(void)
{
    struct {
        struct drm_i915_query call;
        struct drm_i915_query_item item;
    } it, valid = {{.num_items = 1, .items_ptr = AT(it.item)},
                   {.query_id = DRM_I915_QUERY_ENGINE_INFO}};

    SUBJECT("QUERY", DRM_IOCTL_I915_QUERY);
    PROBE("valid", UNCHANGED);
    PROBE("flag", it.call.flags = 1);
    PROBE("no items", it.call.num_items = 0, it.call.items_ptr = 0);
    PROBE("unmapped items", it.call.items_ptr = UNMAPPED);
    PROBE("item 0", it.item.query_id = 0);
    PROBE("unknown item", it.item.query_id = UNKNOWN_ID);
    ANSWER("the unknown item's length", -it.item.length);
}

/* An item's error is in its length. */
static int ask(struct drm_i915_query_item *item)
{
    MUST(call(DRM_IOCTL_I915_QUERY,
              &(struct drm_i915_query){.num_items = 1, .items_ptr = (uintptr_t)item}));
    return MAX(-item->length, 0);
}

static void probe_item(const char *name, uint64_t id)
{
    struct {
        struct drm_i915_query_item item;
        uint32_t reply[1024];
    } it, valid = {.item = {.query_id = id, .length = sizeof(it.reply), .data_ptr = AT(it.reply)}};

#define PROBE_ITEM(name, ...) (it = valid, (void)(__VA_ARGS__), ANSWER(name, ask(&it.item)))
    SUBJECT(name);
    PROBE_ITEM("valid", UNCHANGED);
    PROBE_ITEM("flag", it.item.flags = 1);
    PROBE_ITEM("short reply", it.item.length = 1);
    PROBE_ITEM("unmapped reply", it.item.data_ptr = UNMAPPED);
    PROBE_ITEM("reply with a count", it.reply[0] = 1);
    PROBE_ITEM("reply with reserved bits", it.reply[3] = 1);
}

static void probe_register(void)
{
    struct drm_i915_reg_read it, valid = {.offset = I915_RENDER_TIMESTAMP};

    SUBJECT("REG_READ", DRM_IOCTL_I915_REG_READ);
    PROBE("timestamp", UNCHANGED);
    PROBE("in two halves", it.offset |= I915_REG_READ_8B_WA);
    PROBE("its upper half", it.offset += 4);
    PROBE("another register", it.offset += 8);
}

void probe_i915_queries(void)
{
    probe_parameter();
    probe_query();
    probe_item("QUERY of the topology", DRM_I915_QUERY_TOPOLOGY_INFO);
    probe_item("QUERY of engines", DRM_I915_QUERY_ENGINE_INFO);
    probe_item("QUERY of regions", DRM_I915_QUERY_MEMORY_REGIONS);
    probe_item("QUERY of geometry", DRM_I915_QUERY_GEOMETRY_SUBSLICES);
    probe_item("QUERY of the firmware's table", DRM_I915_QUERY_HWCONFIG_BLOB);
    probe_register();
}
