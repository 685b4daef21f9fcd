/* How a thread learns where it runs: r0, and the state registers. */
#pragma once

#include "soft/eu/thread.h"
#include "soft/walk.h"

enum {
    R0_INDIRECT_DATA,
    R0_GROUP_X,
    R0_BARRIER,
    R0_SAMPLERS,
    R0_THREAD,
    R0_SCRATCH,
    R0_GROUP_Y,
    R0_GROUP_Z,
    R0_INDIRECT_ADDRESS = 14,
    R0_DWORDS = 16,
};

/* What is the same for a group's nth thread, whichever group it is. */
struct soft_thread_place {
    uint32_t header[R0_DWORDS]; /* r0, without the group's id */
    uint32_t thread_id;
    struct eu_start start;
};

/* For thread `index` of the group in `slot`. */
void soft_place_thread(struct soft_thread_place *place, const struct soft_walk *walk, uint32_t slot,
                       uint32_t index);
