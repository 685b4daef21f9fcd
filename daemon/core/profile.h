/* SPDX-License-Identifier: MIT */
/* What kernels did, added up by kernel and by source line. These are counts, and never times. */
#pragma once

#include "core/terms.h"

/* Further kernels are left out, and further lines count only for their kernel. */
enum {
    PROFILE_MAX_KERNELS = 256,
    PROFILE_MAX_LINES = 4096,
};

struct counts {
    uint64_t instructions, lanes, active_lanes;
    struct soft_traffic traffic[SOFT_STORAGE_COUNT];
};

struct line_profile {
    const char *file;
    uint32_t line;
    struct counts counts;
};

struct kernel_profile {
    const char *name;
    uint32_t simd, registers;
    uint64_t dispatches, threads;
    struct counts counts;
    struct line_profile *lines; /* by number */
    size_t line_count;

    /* Of the dispatch that ran most instructions. */
    uint64_t most_instructions;
    struct launch_occupancy occupancy;
};

/* A zeroed one is empty. */
struct profile {
    struct kernel_profile *kernels;
    size_t kernel_count, line_count;
    struct arena arena;
};

void profile_add(struct profile *profile, const struct launch *launch,
                 const struct soft_watch *watch);
uint64_t profile_bytes(const struct profile *profile);
void profile_finish(struct profile *profile);
