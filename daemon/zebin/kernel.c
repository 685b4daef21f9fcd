/* A kernel's entry in .ze_info: how it must be run, and the memory that its threads need. */
#include <string.h>

#include "base/text.h"
#include "hw/encoding.h"
#include "zebin/arguments.h"
#include "zebin/schema.h"

struct entry {
    const struct tree_node *name, *user_attributes, *environment, *payload, *per_thread_payload;
    const struct tree_node *binding_table, *memory, *inline_samplers;
};

static const struct attribute entry_attributes[] = {
    ATTRIBUTE("name", TEXT, struct entry, name, .required = true),
    ATTRIBUTE("user_attributes", MAP, struct entry, user_attributes),
    ATTRIBUTE("execution_env", MAP, struct entry, environment, .required = true),
    ATTRIBUTE("payload_arguments", LIST, struct entry, payload),
    ATTRIBUTE("per_thread_payload_arguments", LIST, struct entry, per_thread_payload),
    ATTRIBUTE("binding_table_indices", LIST, struct entry, binding_table),
    ATTRIBUTE("per_thread_memory_buffers", LIST, struct entry, memory),
    ATTRIBUTE("inline_samplers", LIST, struct entry, inline_samplers),
    IGNORED("experimental_properties"),
    IGNORED("debug_env"),
};
static const struct schema entry_schema = SCHEMA("a kernel", entry_attributes);

static const char *const scheduling_modes[] = {
    [THREAD_SCHEDULING_AGE_BASED] = "age_based",
    [THREAD_SCHEDULING_ROUND_ROBIN] = "round_robin",
    [THREAD_SCHEDULING_ROUND_ROBIN_STALL] = "round_robin_stall",
};

static const char *const slm_modes[] = {
    [SLM_OFFSETS_FROM_ARGUMENTS] = "0",
    [SLM_OFFSETS_FROM_START] = "1",
};

#define KERNEL(key, type, ...) ATTRIBUTE(key, type, struct program_kernel, __VA_ARGS__)

static const struct attribute environment_attributes[] = {
    KERNEL("simd_size", NUMBER, simd, .required = true),
    KERNEL("grf_count", NUMBER, grf_count),
    KERNEL("eu_thread_count", NUMBER, eu_thread_count),
    KERNEL("barrier_count", NUMBER, barrier_count),
    KERNEL("slm_size", NUMBER, slm_bytes),
    KERNEL("slm_alloc_mode", CHOICE, slm_offsets, CHOICES(slm_modes)),
    KERNEL("spill_size", NUMBER, spill_bytes),
    KERNEL("private_size", NUMBER, variable_bytes),
    KERNEL("inline_data_payload_size", NUMBER, inline_bytes),
    KERNEL("offset_to_skip_per_thread_data_load", NUMBER, skip_local_id_bytes),
    KERNEL("required_work_group_size", TRIPLE, required_group_size),
    KERNEL("work_group_walk_order_dimensions", TRIPLE, walk_order),
    KERNEL("thread_scheduling_mode", CHOICE, thread_scheduling, CHOICES(scheduling_modes)),
    KERNEL("disable_mid_thread_preemption", FLAG, disable_mid_thread_preemption),
    KERNEL("require_disable_eufusion", FLAG, disable_eu_fusion),
    KERNEL("subgroup_independent_forward_progress", FLAG, independent_forward_progress),
    KERNEL("has_4gb_buffers", FLAG, has_4gb_buffers),
    KERNEL("has_dpas", FLAG, has_dpas),
    KERNEL("has_fence_for_image_access", FLAG, has_image_fence),
    KERNEL("has_global_atomics", FLAG, has_global_atomics),
    KERNEL("has_sample", FLAG, has_sample),
    KERNEL("has_stack_calls", FLAG, has_stack_calls),
    KERNEL("has_printf_calls", FLAG, has_printf),
    KERNEL("require_assert_buffer", FLAG, has_assert),
    KERNEL("require_sync_buffer", FLAG, has_sync_buffer),
    KERNEL("require_iab", FLAG, asks_for_implicit_arguments),
    REFUSED("has_device_enqueue", REFUSAL_DEVICE_ENQUEUE),
    REFUSED("has_rtcalls", REFUSAL_RAY_TRACING),
    REFUSED("has_bindless_image_read", REFUSAL_IMAGE_HANDLES),
    REFUSED("quantum_size", REFUSAL_QUANTUM_DISPATCH),
    IGNORED("quantum_walk_order"),
    IGNORED("quantum_partition_dimension"),
    IGNORED("hw_preemption_mode"), /* as by Intel's driver */
    /* Every buffer stays resident, and every cache is flushed between launches. */
    IGNORED("has_no_stateless_write"),
    IGNORED("indirect_stateless_count"),
    IGNORED("has_lsc_stores_with_non_default_l1_cache_controls"),
    /* Other attributes say the same. */
    IGNORED("has_indirect_calls"),
    IGNORED("has_multi_scratch_spaces"),
    IGNORED("required_sub_group_size"),
    IGNORED("generate_local_id"),
    /* Short cuts that we do not take. */
    IGNORED("offset_to_skip_set_ffid_gp"),
    IGNORED("actual_kernel_start_offset"),
};
static const struct schema environment_schema = SCHEMA("execution_env", environment_attributes);

struct user_attributes {
    uint32_t walk_order[3];
    uint32_t group_size[3];
    uint32_t group_size_hint[3];
    uint32_t group_dispatch_size;
    uint32_t sub_group_size;
    const struct tree_node *invalid, *type_hint;
};

static const struct attribute user_attributes[] = {
    ATTRIBUTE("intel_reqd_workgroup_walk_order", TRIPLE, struct user_attributes, walk_order),
    ATTRIBUTE("reqd_work_group_size", TRIPLE, struct user_attributes, group_size),
    ATTRIBUTE("intel_reqd_thread_group_dispatch_size", NUMBER, struct user_attributes,
              group_dispatch_size),
    ATTRIBUTE("invalid_kernel", TEXT, struct user_attributes, invalid),
    ATTRIBUTE("intel_reqd_sub_group_size", NUMBER, struct user_attributes, sub_group_size),
    ATTRIBUTE("vec_type_hint", TEXT, struct user_attributes, type_hint),
    ATTRIBUTE("work_group_size_hint", TRIPLE, struct user_attributes, group_size_hint),
};
static const struct schema user_schema = SCHEMA("user_attributes", user_attributes);

struct local_ids {
    enum {
        LOCAL_IDS_UNKNOWN,
        LOCAL_IDS_BY_LANE,
        LOCAL_IDS_PACKED,
    } layout;
    uint32_t offset, size;
};

static const char *const local_id_layouts[] = {
    [LOCAL_IDS_BY_LANE] = "local_id",
    [LOCAL_IDS_PACKED] = "packed_local_ids",
};

static const struct attribute local_id_attributes[] = {
    ATTRIBUTE("arg_type", CHOICE, struct local_ids, layout, CHOICES(local_id_layouts),
              .required = true),
    ATTRIBUTE("offset", NUMBER, struct local_ids, offset),
    ATTRIBUTE("size", NUMBER, struct local_ids, size),
};
static const struct schema local_id_schema = SCHEMA("a per-thread argument", local_id_attributes);

struct thread_memory {
    enum {
        MEMORY_UNKNOWN,
        MEMORY_GLOBAL,
        MEMORY_SCRATCH,
    } type;
    unsigned usage;
    uint32_t size, slot;
    bool for_each_lane;
};

static const char *const memory_types[] = {
    [MEMORY_GLOBAL] = "global",
    [MEMORY_SCRATCH] = "scratch",
};
static const char *const memory_usages[] = {"private_space", "spill_fill_space", "single_space"};

static const struct attribute memory_attributes[] = {
    ATTRIBUTE("type", CHOICE, struct thread_memory, type, CHOICES(memory_types), .required = true),
    ATTRIBUTE("usage", CHOICE, struct thread_memory, usage, CHOICES(memory_usages)),
    ATTRIBUTE("size", NUMBER, struct thread_memory, size, .required = true),
    ATTRIBUTE("slot", NUMBER, struct thread_memory, slot),
    ATTRIBUTE("is_simt_thread", FLAG, struct thread_memory, for_each_lane),
};
static const struct schema memory_schema = SCHEMA("a per-thread buffer", memory_attributes);

/* An order for fewer dimensions is padded with zeros: [1, 0, 0] means y, x, then z. */
static bool complete_walk_order(uint32_t order[3])
{
    const uint32_t candidates[] = {order[0], order[1], order[2], 0, 1, 2};
    unsigned taken = 0;

    for (size_t i = 0; i < ARRAY_SIZE(candidates); i++) {
        if (candidates[i] >= 3)
            return false;
        if (!(taken >> candidates[i] & 1))
            *order++ = candidates[i];
        taken |= 1U << candidates[i];
    }
    return true;
}

static const char *spell_user_attributes(struct decoder *decoder,
                                         const struct user_attributes *user)
{
    const uint32_t *size = user->group_size, *hint = user->group_size_hint;
    struct arena *arena = &decoder->scratch;
    const char *text = "";

    if (size[0])
        text = arena_printf(arena, " reqd_work_group_size(%u,%u,%u)", size[0], size[1], size[2]);
    if (hint[0])
        text = arena_printf(arena, "%s work_group_size_hint(%u,%u,%u)", text, hint[0], hint[1],
                            hint[2]);
    if (user->type_hint)
        text = arena_printf(arena, "%s vec_type_hint(%.32s)", text, user->type_hint->text);
    if (user->sub_group_size)
        text = arena_printf(arena, "%s intel_reqd_sub_group_size(%u)", text, user->sub_group_size);
    return *text ? decoder_keep(decoder, text + 1, strlen(text + 1)) : NULL;
}

static bool read_user_attributes(struct decoder *decoder, const struct tree_node *node)
{
    struct program_kernel *kernel = decoder->kernel;
    struct user_attributes user = {.walk_order = {ABSENT}};

    if (!schema_read(decoder, &user_schema, node, &user))
        return false;
    kernel->attributes = spell_user_attributes(decoder, &user);
    kernel->required_sub_group_size = user.sub_group_size;
    kernel->group_dispatch_size = user.group_dispatch_size;
    kernel->requires_walk_order = user.walk_order[0] != ABSENT;
    if (kernel->requires_walk_order)
        memcpy(kernel->walk_order, user.walk_order, sizeof user.walk_order);
    if (!kernel->required_group_size[0])
        memcpy(kernel->required_group_size, user.group_size, sizeof user.group_size);
    if (user.invalid)
        decoder_refuse(decoder, kernel, "invalid-kernel",
                       "could not be compiled for this product: %.96s", user.invalid->text);
    return true;
}

static bool check_environment(struct decoder *decoder, const struct tree_node *node)
{
    struct program_kernel *kernel = decoder->kernel;
    uint32_t *required = kernel->required_group_size;

    if (kernel->simd != 1 && kernel->simd != 8 && kernel->simd != 16 && kernel->simd != 32)
        return decoder_invalid(decoder, node, "simd_size is %u, not 1, 8, 16 or 32", kernel->simd);
    kernel->grf_count = kernel->grf_count ?: HW_DEFAULT_GRF_COUNT;
    if (kernel->inline_bytes && kernel->inline_bytes != 32 && kernel->inline_bytes != 64)
        decoder_refuse(decoder, kernel, "inline-data",
                       "has %u bytes of inline data, where a walker has 32 or 64",
                       kernel->inline_bytes);
    if (!complete_walk_order(kernel->walk_order))
        decoder_cannot_run(decoder, node, "the walk order has a dimension above 2");
    if (required[0] || required[1] || required[2])
        for (size_t i = 0; i < 3; i++)
            required[i] = MAX(required[i], 1);
    return true;
}

static bool read_local_ids(struct decoder *decoder, const struct tree_node *node)
{
    struct program_kernel *kernel = decoder->kernel;
    struct local_ids ids = {0};

    if (!schema_read(decoder, &local_id_schema, node, &ids))
        return false;
    if (ids.layout == LOCAL_IDS_UNKNOWN || !ids.size)
        return true;
    if (ids.offset != 0)
        return decoder_invalid(decoder, node, "the local ids must be at offset 0");
    /* A thread has one work item's ids, however wide its instructions are. */
    if (ids.layout == LOCAL_IDS_PACKED)
        kernel->simd = 1;
    kernel->local_id_bytes = ids.size;
    kernel->packed_local_ids = ids.layout == LOCAL_IDS_PACKED;
    return true;
}

static bool read_thread_memory(struct decoder *decoder, const struct tree_node *node)
{
    struct program_kernel *kernel = decoder->kernel;
    struct thread_memory memory = {0};

    if (!schema_read(decoder, &memory_schema, node, &memory))
        return false;
    if (memory.type == MEMORY_GLOBAL) {
        kernel->private_bytes = (uint64_t)memory.size * (memory.for_each_lane ? kernel->simd : 1);
    } else if (memory.type == MEMORY_SCRATCH) {
        if (memory.slot >= SCRATCH_SLOTS || kernel->scratch_bytes[memory.slot])
            return decoder_invalid(decoder, node, "scratch slot %u is not free", memory.slot);
        kernel->scratch_bytes[memory.slot] = memory.size;
    }
    return true;
}

static bool read_entry(struct decoder *decoder, const struct tree_node *node, struct entry *entry)
{
    entry->payload = entry->per_thread_payload = entry->binding_table = &empty_list;
    entry->memory = entry->inline_samplers = &empty_list;
    return schema_read(decoder, &entry_schema, node, entry) &&
           schema_read(decoder, &environment_schema, entry->environment, decoder->kernel);
}

static bool is_printable(const char *text, size_t length)
{
    for (size_t at = 0, size; at < length; at += size) {
        uint32_t code_point;

        size = text_decode(text + at, length - at, &code_point);
        if (!size || text_is_control(code_point))
            return false;
    }
    return true;
}

/* A name that we had to escape could not be told from its section's. */
static bool read_name(struct decoder *decoder, const struct tree_node *name)
{
    size_t length = strlen(name->text);

    if (is_printable(name->text, length)) {
        decoder->kernel->name = arena_strndup(&decoder->program->arena, name->text, length);
        return true;
    }
    decoder->kernel->name = decoder_keep(decoder, name->text, length);
    return decoder_cannot_run(decoder, name, "its name is not printable");
}

bool decode_kernel(struct decoder *decoder, const struct tree_node *node,
                   const struct tree_node *argument_infos)
{
    struct entry entry = {0};

    decoder->kernel = &decoder->kernels[decoder->program->kernel_count++];
    decoder->kernel_has_unknown = false;
    if (!read_entry(decoder, node, &entry) || !read_name(decoder, entry.name) ||
        !read_user_attributes(decoder, entry.user_attributes) ||
        !check_environment(decoder, entry.environment))
        return false;

    TREE_FOR_EACH(child, entry.per_thread_payload)
        if (!read_local_ids(decoder, child))
            return false;
    TREE_FOR_EACH(child, entry.memory)
        if (!read_thread_memory(decoder, child))
            return false;

    struct argument_lists lists = {argument_infos, entry.payload, entry.binding_table,
                                   entry.inline_samplers};
    if (!decode_arguments(decoder, &lists))
        return false;
    decoder->unknown_count += decoder->kernel_has_unknown;
    decoder->kernel = NULL;
    return true;
}

bool decode_function(struct decoder *decoder, const struct tree_node *node)
{
    struct program_kernel function = {0};
    struct entry entry = {0};

    decoder->kernel = &function;
    bool read = read_entry(decoder, node, &entry);
    decoder->kernel = NULL;
    kernel_inherit(&decoder->functions, &function);
    return read;
}

void kernel_inherit(struct program_kernel *caller, const struct program_kernel *callee)
{
    caller->barrier_count = MAX(caller->barrier_count, callee->barrier_count);
    caller->disable_eu_fusion |= callee->disable_eu_fusion;
    caller->has_dpas |= callee->has_dpas;
    caller->has_printf |= callee->has_printf;
    caller->has_assert |= callee->has_assert;
    caller->has_sync_buffer |= callee->has_sync_buffer;
    if (!caller->unsupported_feature) {
        caller->unsupported_feature = callee->unsupported_feature;
        caller->unsupported_reason = callee->unsupported_reason;
    }
}
