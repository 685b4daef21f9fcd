/* Each generation is an earlier one, and what changed. */
#include "hw/generation.h"

#pragma GCC diagnostic ignored "-Woverride-init"

#define MOCS_INDEX(index) ((index) << 1)

/* Gen8 has no table: the state itself says how to cache. */
#define GEN8_MOCS(memory_type, target_cache, age) ((memory_type) << 5 | (target_cache) << 3 | (age))
#define GEN8_WRITE_BACK 3
#define GEN8_L3_AND_LLC 3

// clang-format off
#define GEN8                                                       \
    .name = "Gen8",                                                \
    .isa = HW_ISA_GEN8,                                            \
    .core_family = 11,                                             \
    .drivers = HW_DRIVER_I915,                                     \
    .address_bits = 48,                                            \
    .max_grf_count = 128,                                          \
    .grf_bytes = 32,                                               \
    .has_images = true,                                            \
    .images.max_samples = 8,                                       \
    .has_fp64 = true,                                              \
    .has_llc = true,                                               \
    .max_slm_bytes = 64 * KIB,                                     \
    .subslice_slm_bytes = 64 * KIB,                                \
    .max_scratch_bytes = 2 * MIB,                                  \
    .max_barriers = 1,                                             \
    .timestamp_bits = 36,                                          \
    .mocs_cached = GEN8_MOCS(GEN8_WRITE_BACK, GEN8_L3_AND_LLC, 1), \
    .needs_l3_flush = true,                                        \
    .workarounds = HW_WA_STALL_NEEDS_FLUSH | HW_WA_IMAGE_FENCE,    \
    .subslice_barriers = 16,                                       \
    .page_table_levels = 4,                                        \
    .commands.needs_pipeline_select = true,                        \
    .commands.has_slm_in_l3 = true,                                \
    .commands.has_predicated_start = true,                         \
    .commands.prefetches_states = true,                            \
    .commands.urb_entry_size = 1922,                               \
    .commands.slm_encoding = HW_SLM_GEN8,                          \
    .eu.goto_inverts_predicate = true,                             \
    .eu.flag_registers = 2,                                        \
    .eu.src1_length_bits = 4,                                      \
    .messages.has_legacy_ports = true,                             \
    .messages.has_sampler_cache_port = true,                       \
    .messages.has_gen8_sampler = true,                             \
    .messages.has_channel_mode = true,                             \
    .messages.shifts_surface_offsets = true,                       \
    .eu.thread_ids = 7

#define GEN9 GEN8,                                                              \
    .name = "Gen9",                                                             \
    .isa = HW_ISA_GEN9,                                                         \
    .core_family = 12,                                                          \
    .can_preempt = true,                                                        \
    .mocs_cached = MOCS_INDEX(2),                                               \
    .workarounds = HW_WA_FLUSH_BEFORE_FRONT_END | HW_WA_STALL_BEFORE_POST_SYNC, \
    .has_bindless_surfaces = true,                                              \
    .subslice_barriers = 32,                                                    \
    .commands.has_pipeline_masks = true,                                        \
    .commands.slm_encoding = HW_SLM_GEN9,                                       \
    .images.layers_share_a_row = true,                                          \
    .images.has_3d_pitch = true,                                                \
    .images.has_mip_tail = true,                                                \
    .images.max_samples = 16,                                                   \
    .messages.has_sampler_cache_port = false,                                   \
    .messages.has_gen8_sampler = false

#define GEN9_EARLY GEN9, \
    .workarounds = HW_WA_FLUSH_BEFORE_FRONT_END | HW_WA_STALL_BEFORE_POST_SYNC | HW_WA_IMAGE_FENCE

#define GEN9_LP GEN9, \
    .has_llc = false

#define GEN11 GEN9,                          \
    .name = "Gen11",                         \
    .isa = HW_ISA_GEN11,                     \
    .core_family = 15,                       \
    .has_fp64 = false,                       \
    .thread_ids_per_eu = 8,                  \
    .workarounds = 0,                        \
    .has_bindless_samplers = true,           \
    .commands.has_media_power_gate = true,   \
    .commands.has_slm_in_l3 = false,         \
    .commands.prefetches_states = false,     \
    .commands.needs_bindless_mocs = true,    \
    .images.needs_zero_taps = true,          \
    .eu.goto_inverts_predicate = false,      \
    .eu.mach_can_be_macl = true,             \
    .eu.src1_length_bits = 5,                \
    .messages.has_channel_mode = false,      \
    .messages.has_slm_fence = true,          \
    .messages.has_wide_barrier_count = true, \
    .eu.thread_ids = 8

#define XE_LP GEN11,                          \
    .name = "Xe-LP",                          \
    .isa = HW_ISA_XE_LP,                      \
    .core_family = 18,                        \
    .drivers = HW_DRIVER_I915 | HW_DRIVER_XE, \
    .has_fused_eus = true,                    \
    .subslice_slm_bytes = 128 * KIB,          \
    .workarounds = HW_WA_STATE_NEEDS_3D,      \
    .commands.has_media_power_gate = false,   \
    .commands.urb_entry_size = 1024,          \
    .images.needs_zero_taps = false

#define XE_LP_ATOM XE_LP, \
    .workarounds = HW_WA_STATE_NEEDS_3D | HW_WA_STALL_BEFORE_POST_SYNC

#define XE_LP_DISCRETE XE_LP, \
    .has_llc = false,         \
    .mocs_cached = MOCS_INDEX(5)

#define XE_HPG XE_LP,                                               \
    .name = "Xe-HPG",                                               \
    .isa = HW_ISA_XE_HPG,                                           \
    .core_family = 3079,                                            \
    .max_grf_count = 256,                                           \
    .inline_bytes = 32,                                             \
    .has_compute_walker = true,                                     \
    .has_lsc = true,                                                \
    .has_llc = false,                                               \
    .has_dpas = true,                                               \
    .max_scratch_bytes = 256 * KIB,                                 \
    .thread_ids_per_eu = 0,                                         \
    .mocs_cached = MOCS_INDEX(3),                                   \
    .l1_write_back = true,                                          \
    .workarounds = HW_WA_STALL_BEFORE_MODE | HW_WA_UNFUSE_ODD_DPAS, \
    .commands.has_systolic_mode = true,                             \
    .commands.has_predicated_start = false,                         \
    .images.aligns_in_bytes = true,                                 \
    .images.has_tile4 = true,                                       \
    .messages.has_large_blocks = true,                              \
    .messages.shifts_surface_offsets = false

#define XE_HPG_SMALL XE_HPG, \
    .subslice_slm_bytes = 96 * KIB

#define XE_LPG XE_HPG_SMALL,      \
    .name = "Xe-LPG",             \
    .has_fp64 = true,             \
    .has_dpas = false,            \
    .mocs_cached = MOCS_INDEX(1), \
    .l1_write_back = false,       \
    .workarounds = 0

#define XE_LPG_PLUS XE_LPG,          \
    .has_dpas = true,                \
    .subslice_slm_bytes = 128 * KIB, \
    .workarounds = HW_WA_STALL_BEFORE_SELECT

#define XE_HPC XE_HPG,                        \
    .name = "Xe-HPC",                         \
    .isa = HW_ISA_XE_HPC,                     \
    .core_family = 3080,                      \
    .drivers = 0,                             \
    .grf_bytes = 64,                          \
    .has_images = false,                      \
    .has_fp64 = true,                         \
    .has_fused_eus = false,                   \
    .max_slm_bytes = 128 * KIB,               \
    .max_barriers = 32,                       \
    .thread_ids_per_eu = 16,                  \
    .mocs_cached = MOCS_INDEX(2),             \
    .has_system_fence = true,                 \
    .needs_l3_flush = false,                  \
    .l1_write_back = false,                   \
    .workarounds = 0,                         \
    .commands.has_systolic_mode = false,      \
    .commands.needs_release_fence = true,     \
    .commands.progress_by_round_robin = true, \
    .commands.slm_encoding = HW_SLM_XE_HPC,   \
    .eu.mach_can_be_macl = false,             \
    .eu.implies_accumulator = true,           \
    .eu.flag_registers = 4,                   \
    .messages.has_2d_blocks = true

/* Entry 0 leaves caching to the page's attributes. */
#define XE2_LPG XE_HPC,                           \
    .name = "Xe2",                                \
    .isa = HW_ISA_XE2,                            \
    .core_family = 3081,                          \
    .drivers = HW_DRIVER_XE,                      \
    .has_images = true,                           \
    .thread_ids_per_eu = 0,                       \
    .timestamp_bits = 64,                         \
    .mocs_cached = MOCS_INDEX(0),                 \
    .has_system_fence = false,                    \
    .needs_l3_flush = true,                       \
    .prefetch_faults = true,                      \
    .workarounds = HW_WA_STALE_STATE_CACHE,       \
    .has_atomic_pages = true,                     \
    .page_table_levels = 5,                       \
    .commands.needs_pipeline_select = false,      \
    .commands.has_wide_timestamps = true,         \
    .commands.has_group_walk_order = true,        \
    .commands.needs_release_fence = false,        \
    .commands.walker_dispatches_all = true,       \
    .commands.descriptor_preempts = true,         \
    .commands.slm_encoding = HW_SLM_XE2,          \
    .images.has_xe2_tile64 = true,                \
    .eu.dpas_flushes_denormals = true,            \
    .messages.has_legacy_ports = false,           \
    .messages.flushes_sampler_by_any_simd = true, \
    .messages.has_typed_2d_blocks = true,         \
    .messages.has_address_offsets = true,         \
    .messages.has_active_barriers = true,         \
    .messages.scratch_through_lsc = true

#define XE2_HPG XE2_LPG,                                                    \
    .subslice_slm_bytes = 160 * KIB,                                        \
    .has_system_fence = true,                                               \
    .needs_l3_flush = false,                                                \
    .workarounds = HW_WA_STALE_STATE_CACHE | HW_WA_STALL_BEFORE_POST_SYNC | \
                   HW_WA_DOUBLE_SCRATCH | HW_WA_SPREAD_SMALL_LAUNCH

#define XE3 XE2_LPG,                       \
    .name = "Xe3",                         \
    .isa = HW_ISA_XE3,                     \
    .core_family = 7680,                   \
    .has_variable_grf = true,              \
    .subslice_slm_bytes = 192 * KIB,       \
    .l1_write_back = true,                 \
    .commands.has_morton_walk = true,      \
    .images.max_samples = 8,               \
    .messages.scratch_through_lsc = false, \
    .eu.thread_ids = 10

#define XE3P_LPG XE3,                     \
    .name = "Xe3p",                       \
    .isa = HW_ISA_XE3P,                   \
    .core_family = 8960,                  \
    .is_heapless = true,                  \
    .max_grf_count = 512,                 \
    .inline_bytes = 64,                   \
    .max_slm_bytes = 192 * KIB,           \
    .max_scratch_bytes = 16 * MIB,        \
    .workarounds = 0,                     \
    .commands.slm_encoding = HW_SLM_XE3P, \
    .messages.has_extended_scratch = true

#define XE3P_XPC XE3P_LPG,                \
    .address_bits = 57,                   \
    .preferred_groups = 4,                \
    .fewest_threads_per_eu = 4,           \
    .has_images = false,                  \
    .max_slm_bytes = 384 * KIB,           \
    .subslice_slm_bytes = 384 * KIB,      \
    .has_system_fence = true,             \
    .needs_l3_flush = false,              \
    .commands.needs_release_fence = true, \
    .eu.thread_ids = 8
// clang-format on

const struct hw_generation hw_gen8 = {GEN8};
const struct hw_generation hw_gen9 = {GEN9};
const struct hw_generation hw_gen9_early = {GEN9_EARLY};
const struct hw_generation hw_gen9_lp = {GEN9_LP};
const struct hw_generation hw_gen11 = {GEN11};
const struct hw_generation hw_xe_lp = {XE_LP};
const struct hw_generation hw_xe_lp_atom = {XE_LP_ATOM};
const struct hw_generation hw_xe_lp_discrete = {XE_LP_DISCRETE};
const struct hw_generation hw_xe_hpg = {XE_HPG};
const struct hw_generation hw_xe_hpg_small = {XE_HPG_SMALL};
const struct hw_generation hw_xe_lpg = {XE_LPG};
const struct hw_generation hw_xe_lpg_plus = {XE_LPG_PLUS};
const struct hw_generation hw_xe_hpc = {XE_HPC};
const struct hw_generation hw_xe2_lpg = {XE2_LPG};
const struct hw_generation hw_xe2_hpg = {XE2_HPG};
const struct hw_generation hw_xe3 = {XE3};
const struct hw_generation hw_xe3p_lpg = {XE3P_LPG};
const struct hw_generation hw_xe3p_xpc = {XE3P_XPC};
