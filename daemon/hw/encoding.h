/* Sizes and counts as hardware fields hold them, both ways. An encoder rounds up, and takes no more
 * than the generation's limit. A decoder gives false for a value that hardware does not define. */
#pragma once

#include "hw/product.h"

#define HW_MAX_SIMD 32
#define HW_DEFAULT_GRF_COUNT 128
#define HW_LARGE_GRF_COUNT 256

/* What a thread that needs `bytes` of scratch is given: 0 for 0. */
uint32_t hw_scratch_round(const struct hw_generation *generation, uint32_t bytes);

/* How many thread ids there are. Scratch and private memory need a slot for each. */
uint32_t hw_thread_id_count(const struct hw_gpu *gpu);

/* The memory for all threads' scratch, given a rounded size. */
uint64_t hw_scratch_total_bytes(const struct hw_gpu *gpu, uint32_t thread_bytes);

/* MEDIA_VFE_STATE's field. With COMPUTE_WALKER the size is a surface's pitch instead. */
uint32_t hw_scratch_encode(uint32_t bytes);
bool hw_scratch_decode(uint32_t field, uint32_t *bytes);

/* A group's shared local memory. */
uint32_t hw_slm_round(const struct hw_generation *generation, uint32_t bytes);
uint32_t hw_slm_encode(const struct hw_generation *generation, uint32_t bytes);
bool hw_slm_decode(const struct hw_generation *generation, uint32_t field, uint32_t *bytes);

/* The part of a subslice's L1 cache to turn into SLM. More than it has gives all that it has. */
uint32_t hw_preferred_slm_encode(const struct hw_generation *generation, uint64_t bytes);

uint32_t hw_barriers_encode(uint32_t count);
bool hw_barriers_decode(const struct hw_generation *generation, uint32_t field, uint32_t *count);

/* The interface descriptor's registers per thread, where the generation has_variable_grf. */
uint32_t hw_grf_count_encode(uint32_t count);
bool hw_grf_count_decode(const struct hw_generation *generation, uint32_t field, uint32_t *count);

/* How many threads with this many registers an EU holds at once. */
unsigned hw_threads_per_eu(const struct hw_gpu *gpu, uint32_t grf_count);

/* SIMD1 kernels are dispatched as SIMD32. */
uint32_t hw_simd_encode(uint32_t lanes);
bool hw_simd_decode(uint32_t field, uint32_t *lanes);

/* An order is three dimensions, the one that changes fastest first. */
uint32_t hw_walk_order_encode(const uint8_t order[3]);
bool hw_walk_order_decode(uint32_t field, uint8_t order[3]);
