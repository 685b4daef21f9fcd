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
    .grf_bytes = 32,                                               \
    .has_images = true,                                            \
    .has_fp64 = true,                                              \
    .has_llc = true,                                               \
    .max_slm_bytes = 64 * KIB,                                     \
    .subslice_slm_bytes = 64 * KIB,                                \
    .max_scratch_bytes = 2 * MIB,                                  \
    .max_barriers = 1,                                             \
    .timestamp_bits = 36,                                          \
    .mocs_cached = GEN8_MOCS(GEN8_WRITE_BACK, GEN8_L3_AND_LLC, 1), \
    .needs_l3_flush = true,                                        \
    .workarounds = HW_WA_STALL_NEEDS_FLUSH | HW_WA_IMAGE_FENCE

#define GEN9 GEN8,                \
    .name = "Gen9",               \
    .isa = HW_ISA_GEN9,           \
    .core_family = 12,            \
    .can_preempt = true,          \
    .mocs_cached = MOCS_INDEX(2), \
    .workarounds = HW_WA_FLUSH_BEFORE_FRONT_END | HW_WA_STALL_BEFORE_POST_SYNC

#define GEN9_EARLY GEN9, \
    .workarounds = HW_WA_FLUSH_BEFORE_FRONT_END | HW_WA_STALL_BEFORE_POST_SYNC | HW_WA_IMAGE_FENCE

#define GEN9_LP GEN9, \
    .has_llc = false

#define GEN11 GEN9,         \
    .name = "Gen11",        \
    .isa = HW_ISA_GEN11,    \
    .core_family = 15,      \
    .has_fp64 = false,      \
    .thread_ids_per_eu = 8, \
    .workarounds = 0

#define XE_LP GEN11,                          \
    .name = "Xe-LP",                          \
    .isa = HW_ISA_XE_LP,                      \
    .core_family = 18,                        \
    .drivers = HW_DRIVER_I915 | HW_DRIVER_XE, \
    .has_fused_eus = true,                    \
    .subslice_slm_bytes = 128 * KIB,          \
    .workarounds = HW_WA_STATE_NEEDS_3D

#define XE_LP_ATOM XE_LP, \
    .workarounds = HW_WA_STATE_NEEDS_3D | HW_WA_STALL_BEFORE_POST_SYNC

#define XE_LP_DISCRETE XE_LP, \
    .has_llc = false,         \
    .mocs_cached = MOCS_INDEX(5)

#define XE_HPG XE_LP,               \
    .name = "Xe-HPG",               \
    .isa = HW_ISA_XE_HPG,           \
    .core_family = 3079,            \
    .has_large_grf = true,          \
    .has_compute_walker = true,     \
    .has_lsc = true,                \
    .has_llc = false,               \
    .has_dpas = true,               \
    .max_scratch_bytes = 256 * KIB, \
    .thread_ids_per_eu = 0,         \
    .mocs_cached = MOCS_INDEX(3),   \
    .l1_write_back = true,          \
    .workarounds = HW_WA_STALL_BEFORE_MODE | HW_WA_UNFUSE_ODD_DPAS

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

#define XE_HPC XE_HPG,            \
    .name = "Xe-HPC",             \
    .isa = HW_ISA_XE_HPC,         \
    .core_family = 3080,          \
    .drivers = 0,                 \
    .grf_bytes = 64,              \
    .has_images = false,          \
    .has_fp64 = true,             \
    .has_fused_eus = false,       \
    .max_slm_bytes = 128 * KIB,   \
    .max_barriers = 32,           \
    .thread_ids_per_eu = 16,      \
    .mocs_cached = MOCS_INDEX(2), \
    .has_system_fence = true,     \
    .needs_l3_flush = false,      \
    .l1_write_back = false,       \
    .workarounds = 0

/* Entry 0 leaves caching to the page's attributes. */
#define XE2_LPG XE_HPC,           \
    .name = "Xe2",                \
    .isa = HW_ISA_XE2,            \
    .core_family = 3081,          \
    .drivers = HW_DRIVER_XE,      \
    .has_images = true,           \
    .thread_ids_per_eu = 0,       \
    .timestamp_bits = 64,         \
    .mocs_cached = MOCS_INDEX(0), \
    .has_system_fence = false,    \
    .needs_l3_flush = true,       \
    .prefetch_faults = true,      \
    .workarounds = HW_WA_STALE_STATE_CACHE

#define XE2_HPG XE2_LPG,                                                    \
    .subslice_slm_bytes = 160 * KIB,                                        \
    .has_system_fence = true,                                               \
    .needs_l3_flush = false,                                                \
    .workarounds = HW_WA_STALE_STATE_CACHE | HW_WA_STALL_BEFORE_POST_SYNC | \
                   HW_WA_DOUBLE_SCRATCH | HW_WA_SPREAD_SMALL_LAUNCH

#define XE3 XE2_LPG,                 \
    .name = "Xe3",                   \
    .isa = HW_ISA_XE3,               \
    .core_family = 7680,             \
    .has_variable_grf = true,        \
    .subslice_slm_bytes = 192 * KIB, \
    .l1_write_back = true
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
