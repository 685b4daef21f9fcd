/* SPDX-License-Identifier: MIT */
/* Preemption in mid-thread. Each thread jumps to a system routine, which puts its registers and its
 * group's SLM in a save area, and later takes them back. The routine is Intel's, and so is the
 * layout of the area. */
#pragma once

#include "hw/encoding.h"

/* What a batch must name. Each hardware context needs an area of its own. */
struct hw_save_area {
    uint64_t address;         /* 0 if there is none */
    uint64_t routine_address; /* from the instruction base */
};

/* Earlier generations could do it too, but Intel's current driver has given that up. */
static inline bool hw_can_save_threads(const struct hw_generation *generation)
{
    return generation->commands.descriptor_preempts;
}

/* No layout can do with less than a full GPU's registers and SLM. */
static inline uint64_t hw_least_save_area_bytes(const struct hw_generation *generation,
                                                const struct hw_topology *topology)
{
    const uint64_t threads = (uint64_t)topology->eus_per_subslice * topology->threads_per_eu;

    return topology->subslices * (threads * HW_DEFAULT_GRF_COUNT * generation->grf_bytes +
                                  generation->subslice_slm_bytes);
}
