/* Which work item each lane of a group's threads is. */
#pragma once

#include "launch/launch.h"

/* Whether the walker can make the ids, and in what order it or we will. */
void local_ids_plan(const struct launch *launch, struct launch_region *region);

/* The ids of one thread: a row of lanes for each dimension. */
struct local_id_layout {
    unsigned dimensions;
    uint32_t row_bytes; /* 32 or 64; for packed ids, 2 */
    uint32_t thread_bytes;
};

static inline uint32_t local_id_row_bytes(const struct program_kernel *kernel, uint32_t grf_bytes)
{
    return kernel->packed_local_ids ? sizeof(uint16_t)
                                    : MAX(kernel->simd * sizeof(uint16_t), grf_bytes);
}

void local_ids_write(uint8_t *out, const struct launch_region *region, uint32_t simd,
                     struct local_id_layout layout);
