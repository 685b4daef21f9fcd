/* How a thread learns where it runs: r0, and the state registers. */
#pragma once

#include "soft/group.h"

enum {
    R0_INDIRECT_DATA,
    R0_GROUP_X,
    R0_BARRIER,
    R0_SAMPLERS,
    R0_THREAD,
    R0_SCRATCH,
    R0_GROUP_Y,
    R0_GROUP_Z,
};

/* For thread `index` of the group in `slot`. */
void soft_place_thread(struct soft_thread_place *place, const struct soft_walk *walk, uint32_t slot,
                       uint32_t index);
