/* What the parts of the batch builder share. batch_add() has made sure that there is room. */
#pragma once

#include "batch/batch.h"
#include "hw/state.h"

#define STATE_ALIGNMENT 64

/* The start of a block. */
struct batch_control {
    uint64_t keep_going;
    uint64_t start_ticks;
    _Alignas(STATE_ALIGNMENT) float border_color[HW_BORDER_COLOR_BYTES / sizeof(float)];
    uint64_t marks[];
};

/* The offsets in the block of a launch's states; 0 where it has none. */
struct launch_states {
    uint32_t binding_table, surfaces, samplers;
    uint32_t scratch; /* only for a heapless kernel */
};

static inline const struct hw_generation *batch_generation(const struct batch *batch)
{
    return batch->gpu->product->generation;
}

static inline enum hw_isa batch_isa(const struct batch *batch)
{
    return batch_generation(batch)->isa;
}

static inline const struct hw_command_traits *batch_traits(const struct batch *batch)
{
    return &batch_generation(batch)->commands;
}

static inline bool has_layout(const struct batch *batch, enum hw_layout_id id)
{
    return hw_layout_exists(id, batch_isa(batch));
}

static inline bool needs_workaround(const struct batch *batch, enum hw_workaround workaround)
{
    return batch_generation(batch)->workarounds & workaround;
}

/* The compiler forbids it for kernels that it knows to be short, and where it would go wrong. */
static inline bool stops_mid_thread(const struct batch *batch, const struct program_kernel *kernel)
{
    return batch->save_area.address && !kernel->disable_mid_thread_preemption;
}

static inline uint32_t allocate_state(struct batch *batch, uint64_t bytes)
{
    return batch->at.state -= align_up(bytes, STATE_ALIGNMENT);
}

/* The block may be slow to read, so everything is packed on the stack and copied. */
HW_INLINE void emit_dwords(struct batch *batch, const uint32_t *dwords, unsigned count)
{
    memcpy(batch->memory.map + batch->at.command, dwords, count * sizeof(*dwords));
    batch->at.command += count * sizeof(*dwords);
}

#define PACK(batch, layout, dwords, ...) \
    hw_##layout##_pack(batch_isa(batch), dwords, &(struct hw_##layout){__VA_ARGS__})

#define EMIT(batch, command, ...)                                              \
    ({                                                                         \
        uint32_t packed[HW_MAX_LAYOUT_DWORDS];                                 \
        emit_dwords(batch, packed, PACK(batch, command, packed, __VA_ARGS__)); \
    })

/* A PIPE_CONTROL that waits for all earlier work, and does what its other fields ask. */
#define EMIT_STALL(batch, ...) emit_stalling(batch, (struct hw_pipe_control){__VA_ARGS__})

HW_INLINE void emit_stalling(struct batch *batch, struct hw_pipe_control fields)
{
    uint32_t dwords[HW_MAX_LAYOUT_DWORDS];

    fields.cs_stall = fields.drain_queue = true;
    fields.data_cache_flush |= needs_workaround(batch, HW_WA_STALL_NEEDS_FLUSH);
    emit_dwords(batch, dwords, hw_pipe_control_pack(batch_isa(batch), dwords, &fields));
}

#define EMIT_REGISTER(batch, id, layout, ...)          \
    ({                                                 \
        uint32_t value;                                \
        PACK(batch, layout, &value, __VA_ARGS__);      \
        emit_register(batch, HW_REGISTER_##id, value); \
    })

/* Whether a member of the mode must be set. `old` is NULL at the start of a batch. */
#define CHANGED(old, mode, member) \
    bytes_changed(old, mode, offsetof(struct batch_mode, member), sizeof((mode)->member))

HW_INLINE bool bytes_changed(const void *old, const void *mode, size_t offset, size_t size)
{
    return !old || memcmp((const char *)old + offset, (const char *)mode + offset, size) != 0;
}

/* pipeline.c */
void emit_register(struct batch *batch, enum hw_register offset, uint32_t value);
void emit_pipeline_select(struct batch *batch, enum hw_pipeline pipeline, bool systolic);
void emit_preemption(struct batch *batch, enum hw_preemption preemption);
void emit_save_area(struct batch *batch);
void emit_system_routine(struct batch *batch);
void emit_base_addresses(struct batch *batch, uint64_t general_base, enum hw_l1_policy l1_policy);
void emit_no_bases(struct batch *batch, enum hw_l1_policy l1_policy);
void emit_start(struct batch *batch);
void emit_invalidation(struct batch *batch, const struct launch *launch);
void emit_code_prefetch(struct batch *batch, const struct launch *launch);
void emit_finish(struct batch *batch, uint64_t mark_address, bool flush_l3);

/* mode.c */
struct batch_mode choose_mode(const struct launch *launch, const struct batch_mode *old);
bool same_mode(const struct batch_mode *a, const struct batch_mode *b);

/* A family of generations: those with GPGPU_WALKER, with COMPUTE_WALKER, or with no heaps. */
struct walker_family {
    void (*emit_mode)(struct batch *batch, const struct batch_mode *old,
                      const struct batch_mode *mode);
    void (*emit_region)(struct batch *batch, const struct launch *launch,
                        const struct launch_region *region, const struct launch_states *states,
                        const struct batch_mode *mode);
};

extern const struct walker_family gpgpu_walker_family, compute_walker_family, heapless_family;

/* states.c */
uint64_t launch_table_bytes(const struct launch *launch);
uint64_t launch_state_bytes(const struct launch *launch);
struct launch_states write_states(struct batch *batch, const struct launch *launch,
                                  const struct batch_mode *mode);

/* Returns the offset of the first slot's state. The second's follows it. */
uint32_t write_scratch_surfaces(struct batch *batch, const struct batch_mode *mode);

/* Returns the offset of the walker's indirect data. */
uint32_t write_payload(struct batch *batch, const struct launch *launch,
                       const struct launch_region *region, const struct launch_states *states,
                       uint8_t *inline_data);
