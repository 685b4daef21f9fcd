/* The commands and states that dispatch threads. layout/field.h explains the columns. */
#pragma once

// clang-format off
/* Scratch is relative to the general state base. */
#define HW_FIELDS_media_vfe_state(FIELD, MOVED)                          \
    FIELD(scratch_size,        NUMBER,   1,  3,  0, ALL)                 \
    FIELD(stack_size,          NUMBER,   1,  7,  4, ALL)                 \
    FIELD(scratch_offset,      OFFSET,   1, 47, 10, ALL)                 \
    FIELD(reset_gateway_timer, FLAG,     3,  7,  7, UNTIL(GEN9))         \
    FIELD(bypass_gateway,      FLAG,     3,  6,  6, ONLY(GEN8))          \
    FIELD(disable_eu_fusion,   FLAG,     3,  6,  6, RANGE(GEN11, XE_LP)) \
    FIELD(urb_entries,         NUMBER,   3, 15,  8, ALL)                 \
    FIELD(last_thread,         NUMBER,   3, 31, 16, ALL)                 \
    FIELD(curbe_size,          NUMBER,   5, 15,  0, ALL)                 \
    FIELD(urb_entry_size,      NUMBER,   5, 31, 16, ALL)

/* Of both MEDIA_CURBE_LOAD and MEDIA_INTERFACE_DESCRIPTOR_LOAD: a range of the dynamic state. */
#define HW_FIELDS_media_load(FIELD, MOVED)  \
    FIELD(bytes,  NUMBER,   2, 16,  0, ALL) \
    FIELD(offset, OFFSET,   3, 31,  0, ALL)

#define HW_FIELDS_media_state_flush(FIELD, MOVED)     \
    FIELD(descriptor_index, NUMBER,   1,  5,  0, ALL) \
    FIELD(flush_to_go,      FLAG,     1,  7,  7, ALL)

/* In both walkers, groups run from `start` to just before `end`. */
#define HW_FIELDS_gpgpu_walker(FIELD, MOVED)             \
    FIELD(predicated,          FLAG,     0,  8,  8, ALL) \
    FIELD(indirect_parameters, FLAG,     0, 10, 10, ALL) \
    FIELD(descriptor_index,    NUMBER,   1,  5,  0, ALL) \
    FIELD(indirect_bytes,      NUMBER,   2, 16,  0, ALL) \
    FIELD(indirect_offset,     OFFSET,   3, 31,  6, ALL) \
    FIELD(last_thread_x,       NUMBER,   4,  5,  0, ALL) \
    FIELD(last_thread_y,       NUMBER,   4, 13,  8, ALL) \
    FIELD(last_thread_z,       NUMBER,   4, 21, 16, ALL) \
    FIELD(simd,                NUMBER,   4, 31, 30, ALL) \
    FIELD(start_x,             NUMBER,   5, 31,  0, ALL) \
    FIELD(end_x,               NUMBER,   7, 31,  0, ALL) \
    FIELD(start_y,             NUMBER,   8, 31,  0, ALL) \
    FIELD(end_y,               NUMBER,  10, 31,  0, ALL) \
    FIELD(start_z,             NUMBER,  11, 31,  0, ALL) \
    FIELD(end_z,               NUMBER,  12, 31,  0, ALL) \
    FIELD(right_mask,          BITS,    13, 31,  0, ALL) \
    FIELD(bottom_mask,         BITS,    14, 31,  0, ALL)

enum hw_overdispatch {
    HW_OVERDISPATCH_NONE,
    HW_OVERDISPATCH_LOW,
    HW_OVERDISPATCH_NORMAL,
    HW_OVERDISPATCH_HIGH,
};

/* `scratch_surface` counts surface states from the surface state base. */
#define HW_FIELDS_cfe_state(FIELD, MOVED)                                       \
    FIELD(scratch_surface,          NUMBER,   1, 31, 10, ALL)                   \
    FIELD(stack_id_control,         NUMBER,   3,  1,  0, FROM(XE2))             \
    FIELD(dynamic_stack_ids,        FLAG,     3,  2,  2, ONLY(XE3))             \
    FIELD(walkers,                  NUMBER,   3,  5,  3, RANGE(XE_HPG, XE_HPC)) \
    FIELD(disable_eu_fusion,        FLAG,     3,  6,  6, ONLY(XE_HPG))          \
    FIELD(disable_large_grf_adjust, FLAG,     3, 10, 10, RANGE(XE_HPG, XE2))    \
    FIELD(disable_overdispatch,     FLAG,     3, 11, 11, ALL)                   \
    FIELD(dispatch_all,             FLAG,     3, 12, 12, FROM(XE_HPC))          \
    FIELD(single_slice,             FLAG,     3, 13, 13, ALL)                   \
    FIELD(overdispatch,             NUMBER,   3, 15, 14, ALL)                   \
    FIELD(max_threads,              NUMBER,   3, 31, 16, ALL)

/* A descriptor, post-sync operations and inline data follow: see hw_walker_parts(). Xe3p's
 * COMPUTE_WALKER_2 keeps most of these fields, and takes over those of CFE_STATE. */
#define HW_FIELDS_compute_walker(FIELD, MOVED)                              \
    FIELD(predicated,           FLAG,     0,  8,  8, ALL)                   \
    FIELD(partitioned,          FLAG,     0,  9,  9, ALL)                   \
    FIELD(indirect_parameters,  FLAG,     0, 10, 10, ALL)                   \
    FIELD(systolic_mode,        FLAG,     0, 14, 14, RANGE(XE_HPG, XE_HPC)) \
    FIELD(indirect_bytes,       NUMBER,   2, 16,  0, UNTIL(XE3))            \
    FIELD(disable_l3_prefetch,  FLAG,     2, 17, 17, UNTIL(XE3))            \
    FIELD(partition_type,       NUMBER,   2, 31, 30, UNTIL(XE3))            \
    MOVED(partition_type,       NUMBER,  13,  9,  8, FROM(XE3P))            \
    FIELD(indirect_offset,      OFFSET,   3, 31,  6, UNTIL(XE3))            \
    FIELD(depth_first,          FLAG,     3,  0,  0, FROM(XE3P))            \
    FIELD(stack_id_control,     NUMBER,   3,  3,  2, FROM(XE3P))            \
    FIELD(dynamic_stack_ids,    FLAG,     3,  5,  5, FROM(XE3P))            \
    FIELD(disable_overdispatch, FLAG,     3,  7,  7, FROM(XE3P))            \
    FIELD(overdispatch,         NUMBER,   3, 10,  9, FROM(XE3P))            \
    FIELD(arbitration,          NUMBER,   3, 13, 12, FROM(XE3P))            \
    FIELD(max_threads,          NUMBER,   3, 31, 16, FROM(XE3P))            \
    FIELD(dispatch_all,         FLAG,     4,  0,  0, FROM(XE_HPC))          \
    FIELD(group_batch_size,     NUMBER,   4,  4,  3, FROM(XE3))             \
    FIELD(group_walk_order,     NUMBER,   4,  6,  5, UNTIL(XE3))            \
    MOVED(group_walk_order,     NUMBER,   4,  7,  5, FROM(XE3P))            \
    FIELD(message_simd,         NUMBER,   4, 18, 17, ALL)                   \
    FIELD(tile_layout,          NUMBER,   4, 21, 19, ALL)                   \
    FIELD(walk_order,           NUMBER,   4, 24, 22, ALL)                   \
    FIELD(emit_inline_data,     FLAG,     4, 25, 25, ALL)                   \
    FIELD(emit_local_ids,       BITS,     4, 28, 26, ALL)                   \
    FIELD(generate_local_ids,   FLAG,     4, 29, 29, ALL)                   \
    FIELD(simd,                 NUMBER,   4, 31, 30, ALL)                   \
    FIELD(right_mask,           BITS,     5, 31,  0, ALL)                   \
    FIELD(last_local_x,         NUMBER,   6,  9,  0, ALL)                   \
    FIELD(last_local_y,         NUMBER,   6, 19, 10, ALL)                   \
    FIELD(last_local_z,         NUMBER,   6, 29, 20, ALL)                   \
    FIELD(end_x,                NUMBER,   7, 31,  0, ALL)                   \
    FIELD(end_y,                NUMBER,   8, 31,  0, ALL)                   \
    FIELD(end_z,                NUMBER,   9, 31,  0, ALL)                   \
    FIELD(start_x,              NUMBER,  10, 31,  0, ALL)                   \
    FIELD(start_y,              NUMBER,  11, 31,  0, ALL)                   \
    FIELD(start_z,              NUMBER,  12, 31,  0, ALL)                   \
    FIELD(partition_id,         NUMBER,  13, 31,  0, UNTIL(XE3))            \
    MOVED(partition_id,         NUMBER,  13,  7,  0, FROM(XE3P))            \
    FIELD(partition_size,       NUMBER,  14, 31,  0, ALL)

enum hw_post_sync_operation {
    HW_POST_SYNC_NO_WRITE = 0,
    HW_POST_SYNC_WRITE_DATA = 1,
    HW_POST_SYNC_ATOMIC = 2, /* from Xe3p on */
    HW_POST_SYNC_WRITE_TIMESTAMPS = 3,
};

#define HW_FIELDS_post_sync(FIELD, MOVED)                        \
    FIELD(operation,            NUMBER,   0,  1,  0, UNTIL(XE3)) \
    MOVED(operation,            NUMBER,   0, 17, 16, FROM(XE3P)) \
    FIELD(data_port_flush,      FLAG,     0,  2,  2, ALL)        \
    FIELD(interrupt,            FLAG,     0,  3,  3, FROM(XE3P)) \
    FIELD(mocs,                 NUMBER,   0, 10,  4, ALL)        \
    FIELD(system_memory_fence,  FLAG,     0, 11, 11, ALL)        \
    FIELD(subslice_cache_flush, FLAG,     0, 12, 12, ALL)        \
    FIELD(l2_flush,             FLAG,     0, 13, 13, FROM(XE3P)) \
    FIELD(l2_transient_flush,   FLAG,     0, 14, 14, FROM(XE3P)) \
    FIELD(serialized,           FLAG,     0, 19, 19, FROM(XE3P)) \
    FIELD(atomic_is_qword,      FLAG,     0, 20, 20, FROM(XE3P)) \
    FIELD(atomic_opcode,        BITS,     0, 31, 24, FROM(XE3P)) \
    FIELD(address,              ADDRESS,  1, 47,  0, ALL)        \
    FIELD(data,                 QWORD,    3, 63,  0, ALL)

/* The sampler and binding table counts only say how much to prefetch. With no heaps, the
 * kernel's offset is its address. */
#define HW_FIELDS_interface_descriptor(FIELD, MOVED)                                 \
    FIELD(kernel_offset,                 OFFSET,   0, 47,  6, UNTIL(XE_LP))          \
    MOVED(kernel_offset,                 OFFSET,   0, 31,  6, RANGE(XE_HPG, XE3))    \
    MOVED(kernel_offset,                 OFFSET,   0, 63,  6, FROM(XE3P))            \
    FIELD(scheduling,                    NUMBER,   2,  1,  0, FROM(XE3))             \
    FIELD(software_exception,            FLAG,     2,  7,  7, ALL)                   \
    FIELD(mask_stack_exception,          FLAG,     2, 11, 11, UNTIL(XE2))            \
    FIELD(illegal_opcode_exception,      FLAG,     2, 13, 13, ALL)                   \
    FIELD(alternate_float_mode,          FLAG,     2, 16, 16, ALL)                   \
    FIELD(high_priority,                 FLAG,     2, 17, 17, UNTIL(XE_LP))          \
    FIELD(single_program_flow,           FLAG,     2, 18, 18, ALL)                   \
    FIELD(retain_denormals,              FLAG,     2, 19, 19, ALL)                   \
    FIELD(disable_mid_thread_preemption, FLAG,     2, 20, 20, RANGE(GEN11, XE_HPC))  \
    FIELD(mid_thread_preemption,         FLAG,     2, 20, 20, FROM(XE2))             \
    FIELD(grf_count,                     NUMBER,   2, 30, 26, FROM(XE3))             \
    FIELD(sampler_prefetch,              NUMBER,   3,  4,  2, UNTIL(XE3))            \
    FIELD(sampler_offset,                OFFSET,   3, 31,  5, UNTIL(XE3))            \
    FIELD(binding_table_prefetch,        NUMBER,   4,  4,  0, UNTIL(XE3))            \
    FIELD(binding_table_offset,          OFFSET,   4, 15,  5, UNTIL(XE_LP))          \
    MOVED(binding_table_offset,          OFFSET,   4, 20,  5, RANGE(XE_HPG, XE3))    \
    FIELD(per_thread_read_offset,        NUMBER,   5, 15,  0, UNTIL(XE_LP))          \
    FIELD(per_thread_registers,          NUMBER,   5, 31, 16, UNTIL(XE_LP))          \
    FIELD(cross_thread_registers,        NUMBER,   7,  7,  0, UNTIL(XE_LP))          \
    FIELD(threads,                       NUMBER,   6,  9,  0, UNTIL(XE_LP))          \
    MOVED(threads,                       NUMBER,   5,  9,  0, RANGE(XE_HPG, XE3))    \
    MOVED(threads,                       NUMBER,   5,  7,  0, FROM(XE3P))            \
    FIELD(slm_size,                      NUMBER,   6, 20, 16, UNTIL(XE_LP))          \
    MOVED(slm_size,                      NUMBER,   5, 20, 16, FROM(XE_HPG))          \
    FIELD(barriers,                      NUMBER,   6, 21, 21, UNTIL(XE_LP))          \
    MOVED(barriers,                      NUMBER,   5, 30, 28, RANGE(XE_HPG, XE3))    \
    MOVED(barriers,                      NUMBER,   5, 31, 28, FROM(XE3P))            \
    FIELD(rounding_mode,                 NUMBER,   6, 23, 22, UNTIL(XE_LP))          \
    MOVED(rounding_mode,                 NUMBER,   5, 23, 22, FROM(XE_HPG))          \
    FIELD(forward_progress,              FLAG,     5, 13, 13, FROM(XE2))             \
    FIELD(group_dispatch_size,           NUMBER,   5, 27, 26, FROM(XE_HPG))          \
    FIELD(ray_tracing,                   FLAG,     5, 31, 31, RANGE(XE_HPG, XE3))    \
    MOVED(ray_tracing,                   FLAG,     5, 15, 15, FROM(XE3P))            \
    FIELD(preferred_slm_size,            NUMBER,   6,  3,  0, RANGE(XE_HPG, XE_HPC)) \
    MOVED(preferred_slm_size,            NUMBER,   7,  3,  0, FROM(XE2))             \
    FIELD(slm_increase,                  NUMBER,   7, 11, 10, FROM(XE3P))
// clang-format on
