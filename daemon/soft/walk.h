/* A walker's grid of thread groups, in the same terms for every generation. */
#pragma once

#include "soft/message/port.h"

enum {
    SOFT_MAX_GROUP_THREADS = 128,
};

/* Bytes that a new thread finds in its registers. */
struct soft_payload {
    const uint8_t *bytes;
    uint32_t size;
    uint32_t thread_stride; /* 0 if all threads get the same */
};

/* Nothing here points into the GPU's memory. */
struct soft_walk {
    struct soft_bindings bindings;
    uint32_t first_group[3], group_counts[3];
    uint64_t finished_groups;              /* before a preemption */
    const atomic_bool *preemption_request; /* NULL unless it may stop between groups */
    bool stops_mid_thread;                 /* and within them */
    struct checker *checker;               /* NULL unless it is watched */

    uint32_t thread_count; /* in a group */
    uint32_t barrier_count;
    uint32_t slm_bytes;
    uint32_t max_resident_groups;

    uint32_t kernel_offset;
    uint32_t grf_count;
    uint32_t control; /* cr0.0 */
    uint32_t lanes[SOFT_MAX_GROUP_THREADS];

    /* What r0 points to. */
    uint32_t indirect_offset;
    uint32_t scratch_surface;
    uint64_t indirect_address; /* with no heaps: the first qword of the inline data */
    /* They follow r0. */
    struct soft_payload payloads[2];
};
