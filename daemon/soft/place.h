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

/* What a walk's groups have in common, but for their SLM itself. */
void soft_place_group(struct soft_shared *shared, const struct soft_walk *walk);

/* The registers that thread `index` starts with, but for its group's id. */
static inline void soft_place_payload(uint8_t *registers, const struct soft_thread_place *place,
                                      const struct soft_walk *walk, uint32_t index)
{
    memcpy(registers, place->header, sizeof(place->header));
    registers += walk->bindings.generation->grf_bytes;
    for (size_t i = 0; i < ARRAY_SIZE(walk->payloads); i++) {
        const struct soft_payload *payload = &walk->payloads[i];

        if (payload->size)
            memcpy(registers, payload->bytes + index * payload->thread_stride, payload->size);
        registers += payload->size;
    }
}

static inline void soft_place_next_group(uint32_t id[static 3], const struct soft_walk *walk)
{
    for (unsigned axis = 0; axis < 3; axis++) {
        if (++id[axis] - walk->first_group[axis] < walk->group_counts[axis])
            break;
        id[axis] = walk->first_group[axis];
    }
}
