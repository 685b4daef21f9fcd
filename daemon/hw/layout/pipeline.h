/* The commands that set up and flush the pipeline. layout/field.h explains the columns. */
#pragma once

// clang-format off
enum hw_pipeline {
    HW_PIPELINE_3D,
    HW_PIPELINE_MEDIA,
    HW_PIPELINE_GPGPU,
};

#define HW_FIELDS_pipeline_select(FIELD, MOVED)                                          \
    FIELD(pipeline,                          NUMBER,   0,  1,  0, ALL)                   \
    FIELD(media_sampler_clock_gate,          FLAG,     0,  4,  4, RANGE(GEN9, XE_HPC))   \
    FIELD(media_sampler_power_gate_off,      FLAG,     0,  6,  6, RANGE(GEN11, XE_HPC))  \
    FIELD(systolic_mode,                     FLAG,     0,  7,  7, RANGE(XE_HPG, XE_HPC)) \
    FIELD(pipeline_mask,                     MASK,     0,  9,  8, FROM(GEN9))            \
    FIELD(media_sampler_clock_gate_mask,     MASK,     0, 12, 12, RANGE(GEN9, XE_HPC))   \
    FIELD(media_sampler_power_gate_off_mask, MASK,     0, 14, 14, RANGE(GEN11, XE_HPC))  \
    FIELD(systolic_mode_mask,                MASK,     0, 15, 15, RANGE(XE_HPG, XE_HPC))

enum hw_pipe_control_operation {
    HW_PIPE_CONTROL_NO_WRITE,
    HW_PIPE_CONTROL_WRITE_DATA,
    HW_PIPE_CONTROL_WRITE_DEPTH_COUNT,
    HW_PIPE_CONTROL_WRITE_TIMESTAMP,
    HW_PIPE_CONTROL_WRITE_DWORD,
};

#define HW_FIELDS_pipe_control(FIELD, MOVED)                                       \
    FIELD(mocs_index,                   NUMBER,   0,  7,  4, FROM(XE3P))           \
    FIELD(predicated,                   FLAG,     0,  8,  8, FROM(XE_HPG))         \
    FIELD(data_port_flush,              FLAG,     0,  9,  9, FROM(XE_LP))          \
    FIELD(l3_read_only_invalidate,      FLAG,     0, 10, 10, FROM(XE2))            \
    FIELD(untyped_cache_flush,          FLAG,     0, 11, 11, FROM(XE_HPG))         \
    FIELD(drain_queue,                  FLAG,     0, 12, 12, FROM(XE3P))           \
    FIELD(compression_surface_flush,    FLAG,     0, 13, 13, FROM(XE_HPG))         \
    FIELD(skip_walker_post_sync,        FLAG,     0, 15, 15, FROM(XE3P))           \
    FIELD(depth_cache_flush,            FLAG,     1,  0,  0, ALL)                  \
    FIELD(stall_at_pixel_scoreboard,    FLAG,     1,  1,  1, ALL)                  \
    FIELD(state_cache_invalidate,       FLAG,     1,  2,  2, ALL)                  \
    FIELD(constant_cache_invalidate,    FLAG,     1,  3,  3, ALL)                  \
    FIELD(vertex_cache_invalidate,      FLAG,     1,  4,  4, ALL)                  \
    FIELD(data_cache_flush,             FLAG,     1,  5,  5, ALL)                  \
    FIELD(pipe_control_flush,           FLAG,     1,  7,  7, ALL)                  \
    FIELD(notify,                       FLAG,     1,  8,  8, ALL)                  \
    FIELD(texture_cache_invalidate,     FLAG,     1, 10, 10, ALL)                  \
    FIELD(instruction_cache_invalidate, FLAG,     1, 11, 11, ALL)                  \
    FIELD(render_target_flush,          FLAG,     1, 12, 12, ALL)                  \
    FIELD(depth_stall,                  FLAG,     1, 13, 13, ALL)                  \
    FIELD(post_sync_operation,          NUMBER,   1, 15, 14, UNTIL(XE3))           \
    MOVED(post_sync_operation,          NUMBER,   1, 16, 14, FROM(XE3P))           \
    FIELD(media_state_clear,            FLAG,     1, 16, 16, UNTIL(XE_HPC))        \
    FIELD(tlb_invalidate,               FLAG,     1, 18, 18, ALL)                  \
    FIELD(cs_stall,                     FLAG,     1, 20, 20, ALL)                  \
    FIELD(store_data_index,             FLAG,     1, 21, 21, ALL)                  \
    FIELD(write_register,               FLAG,     1, 23, 23, ALL)                  \
    FIELD(global_gtt,                   FLAG,     1, 24, 24, ALL)                  \
    FIELD(amfs_flush,                   FLAG,     1, 25, 25, FROM(XE_LP))          \
    FIELD(llc_flush,                    FLAG,     1, 26, 26, RANGE(GEN9, XE_HPC))  \
    FIELD(tile_cache_flush,             FLAG,     1, 28, 28, RANGE(GEN11, XE_HPC)) \
    FIELD(command_cache_invalidate,     FLAG,     1, 29, 29, FROM(XE_LP))          \
    FIELD(address,                      ADDRESS,  2, 47,  2, ALL)                  \
    FIELD(data,                         QWORD,    4, 63,  0, ALL)

#define HW_FIELDS_resource_barrier(FIELD, MOVED)                      \
    FIELD(drain_queue,               FLAG,     0, 12, 12, FROM(XE3P)) \
    FIELD(skip_walker_post_sync,     FLAG,     0, 15, 15, FROM(XE3P)) \
    FIELD(mocs_index,                NUMBER,   0, 19, 16, FROM(XE3P)) \
    FIELD(predicated,                FLAG,     0, 24, 24, ALL)        \
    FIELD(wait_stage,                BITS,     1, 11,  0, ALL)        \
    FIELD(signal_stage,              BITS,     1, 23, 12, ALL)        \
    FIELD(barrier_type,              NUMBER,   1, 31, 30, ALL)        \
    FIELD(l1_invalidate,             FLAG,     2, 21, 21, ALL)        \
    FIELD(l1_flush,                  FLAG,     2, 24, 24, ALL)        \
    FIELD(texture_cache_invalidate,  FLAG,     2, 25, 25, ALL)        \
    FIELD(state_cache_invalidate,    FLAG,     2, 26, 26, ALL)        \
    FIELD(constant_cache_invalidate, FLAG,     2, 29, 29, ALL)        \
    FIELD(address,                   ADDRESS,  3, 47,  3, ALL)

enum hw_l1_policy {
    HW_L1_WRITE_BYPASS,
    HW_L1_UNCACHED,
    HW_L1_WRITE_BACK,
    HW_L1_WRITE_THROUGH,
    HW_L1_WRITE_STREAMING,
};

/* The bindless surface heap is measured in surface states, less one. */
#define HW_FIELDS_state_base_address(FIELD, MOVED)                              \
    FIELD(general_modify,           FLAG,     1,  0,  0, ALL)                   \
    FIELD(general_mocs,             NUMBER,   1, 10,  4, ALL)                   \
    FIELD(general_base,             ADDRESS,  1, 47, 12, ALL)                   \
    FIELD(single_tile_atomics,      FLAG,     3, 14, 14, RANGE(XE_HPG, XE_HPC)) \
    FIELD(single_tile_writes,       FLAG,     3, 15, 15, RANGE(XE_HPG, XE_HPC)) \
    FIELD(stateless_mocs,           NUMBER,   3, 22, 16, ALL)                   \
    FIELD(stateless_l1_policy,      NUMBER,   3, 25, 23, FROM(XE_HPG))          \
    FIELD(disable_bases,            FLAG,     3, 30, 30, FROM(XE3P))            \
    FIELD(surface_modify,           FLAG,     4,  0,  0, ALL)                   \
    FIELD(surface_mocs,             NUMBER,   4, 10,  4, ALL)                   \
    FIELD(surface_base,             ADDRESS,  4, 47, 12, ALL)                   \
    FIELD(dynamic_modify,           FLAG,     6,  0,  0, ALL)                   \
    FIELD(dynamic_mocs,             NUMBER,   6, 10,  4, ALL)                   \
    FIELD(dynamic_base,             ADDRESS,  6, 47, 12, ALL)                   \
    FIELD(indirect_modify,          FLAG,     8,  0,  0, UNTIL(XE_LP))          \
    FIELD(indirect_mocs,            NUMBER,   8, 10,  4, UNTIL(XE_LP))          \
    FIELD(indirect_base,            ADDRESS,  8, 47, 12, UNTIL(XE_LP))          \
    FIELD(instruction_modify,       FLAG,    10,  0,  0, ALL)                   \
    FIELD(instruction_mocs,         NUMBER,  10, 10,  4, ALL)                   \
    FIELD(instruction_base,         ADDRESS, 10, 47, 12, ALL)                   \
    FIELD(general_pages_modify,     FLAG,    12,  0,  0, ALL)                   \
    FIELD(general_pages,            NUMBER,  12, 31, 12, ALL)                   \
    FIELD(dynamic_pages_modify,     FLAG,    13,  0,  0, ALL)                   \
    FIELD(dynamic_pages,            NUMBER,  13, 31, 12, ALL)                   \
    FIELD(indirect_pages_modify,    FLAG,    14,  0,  0, UNTIL(XE_HPC))         \
    FIELD(indirect_pages,           NUMBER,  14, 31, 12, UNTIL(XE_HPC))         \
    FIELD(instruction_pages_modify, FLAG,    15,  0,  0, ALL)                   \
    FIELD(instruction_pages,        NUMBER,  15, 31, 12, ALL)                   \
    FIELD(bindless_surface_modify,  FLAG,    16,  0,  0, FROM(GEN9))            \
    FIELD(bindless_surface_mocs,    NUMBER,  16, 10,  4, FROM(GEN9))            \
    FIELD(bindless_surface_base,    ADDRESS, 16, 47, 12, FROM(GEN9))            \
    FIELD(bindless_surface_last,    NUMBER,  18, 31, 12, RANGE(GEN9, XE_LP))    \
    MOVED(bindless_surface_last,    NUMBER,  18, 31,  0, FROM(XE_HPG))          \
    FIELD(bindless_sampler_modify,  FLAG,    19,  0,  0, FROM(GEN11))           \
    FIELD(bindless_sampler_mocs,    NUMBER,  19, 10,  4, FROM(GEN11))           \
    FIELD(bindless_sampler_base,    ADDRESS, 19, 47, 12, FROM(GEN11))           \
    FIELD(bindless_sampler_pages,   NUMBER,  21, 31, 12, FROM(GEN11))

#define HW_FIELDS_binding_table_pool_alloc(FIELD, MOVED) \
    FIELD(mocs,   NUMBER,   1,  6,  0, ALL)              \
    FIELD(enable, FLAG,     1, 11, 11, UNTIL(XE_LP))     \
    FIELD(base,   ADDRESS,  1, 47, 12, ALL)              \
    FIELD(pages,  NUMBER,   3, 31, 12, ALL)

enum hw_coherency {
    HW_COHERENCY_AS_SURFACE,
    HW_COHERENCY_NOT_WITH_CPU,
    HW_COHERENCY_NOT_WITH_GPU,
};

enum hw_scheduling {
    HW_SCHEDULING_DEFAULT,
    HW_SCHEDULING_OLDEST_FIRST,
    HW_SCHEDULING_ROUND_ROBIN,
    HW_SCHEDULING_ROUND_ROBIN_ON_STALL,
};

#define HW_FIELDS_state_compute_mode(FIELD, MOVED)                              \
    FIELD(coherency,                 NUMBER,   1,  4,  3, RANGE(XE_LP, XE_HPC)) \
    FIELD(sampler_backing,           NUMBER,   1,  6,  5, FROM(XE3P))           \
    FIELD(variable_grf,              FLAG,     1, 10, 10, FROM(XE3))            \
    FIELD(pipelined_scheduling,      FLAG,     1, 12, 12, FROM(XE3))            \
    FIELD(scheduling,                NUMBER,   1, 14, 13, FROM(XE_HPC))         \
    FIELD(large_grf,                 FLAG,     1, 15, 15, FROM(XE_HPG))         \
    FIELD(coherency_mask,            MASK,     1, 20, 19, RANGE(XE_LP, XE_HPC)) \
    FIELD(sampler_backing_mask,      MASK,     1, 22, 21, FROM(XE3P))           \
    FIELD(variable_grf_mask,         MASK,     1, 26, 26, FROM(XE3))            \
    FIELD(pipelined_scheduling_mask, MASK,     1, 28, 28, FROM(XE3))            \
    FIELD(scheduling_mask,           MASK,     1, 30, 29, FROM(XE_HPC))         \
    FIELD(large_grf_mask,            MASK,     1, 31, 31, FROM(XE_HPG))         \
    FIELD(uav_coherency,             FLAG,     2,  6,  6, FROM(XE2))            \
    FIELD(extended_scratch,          FLAG,     2, 11, 11, ONLY(XE2))            \
    FIELD(system_read_fence,         FLAG,     2, 11, 11, FROM(XE3P))           \
    FIELD(uav_coherency_mask,        MASK,     2, 22, 22, FROM(XE2))            \
    FIELD(extended_scratch_mask,     MASK,     2, 27, 27, ONLY(XE2))            \
    FIELD(system_read_fence_mask,    MASK,     2, 27, 27, FROM(XE3P))

#define HW_FIELDS_state_sip(FIELD, MOVED)                  \
    FIELD(system_routine, OFFSET,   1, 47,  4, UNTIL(XE3)) \
    MOVED(system_routine, OFFSET,   1, 63,  4, FROM(XE3P))

/* Of the commands that give one page's address and nothing else. */
#define HW_FIELDS_page_address(FIELD, MOVED) \
    FIELD(address, ADDRESS,  1, 47, 12, ALL)

#define HW_FIELDS_state_prefetch(FIELD, MOVED)    \
    FIELD(last_line,    NUMBER,   1,  9,  0, ALL) \
    FIELD(instructions, FLAG,     1, 16, 16, ALL) \
    FIELD(parser_stall, FLAG,     1, 20, 20, ALL) \
    FIELD(mocs,         NUMBER,   1, 30, 24, ALL) \
    FIELD(address,      ADDRESS,  2, 47,  6, ALL)
// clang-format on
