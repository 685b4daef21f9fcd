/* Picks a group size for a dispatch that gives none: the one that Intel's driver would. */
#pragma once

#include "base/macro.h"

#define GROUP_MAX_ITEMS 1024

struct group_constraints {
    uint32_t simd;
    uint32_t max_items; /* at most GROUP_MAX_ITEMS */
    uint32_t subslice_threads;
    uint32_t preferred_groups; /* on a subslice, or 0 */
    uint32_t slm_bytes;        /* at most max_slm_bytes */
    uint32_t max_slm_bytes;
    bool has_barriers;
    bool has_images;
    bool fused_eus;
};

/* Unused dimensions of `global` are 1. The result always divides it. */
void group_size_choose(const struct group_constraints *constraints, unsigned dimensions,
                       const uint32_t global[3], uint32_t local[3]);
