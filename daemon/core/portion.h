/* SPDX-License-Identifier: MIT */
/* A GPU cannot be stopped in the middle of a launch. So while it is shared, a launch that may be
 * long goes to it as a series of portions: ranges of its groups, each sized by the pace so far. */
#pragma once

#include "launch/launch.h"

struct portion {
    struct launch launch;
    struct launch_region region;
    uint64_t group_count;
    bool is_last;
};

/* How many groups to give the GPU at once, if the kernel's last took `group_ns` each; that is 0 if
 * it is not known. UINT64_MAX for a launch that cannot be parted. */
uint64_t portion_size(const struct launch *launch, float group_ns);

/* At most `size` groups, in the hardware's order, after the first `finished`. It refers to what the
 * launch does. */
void portion_cut(struct portion *portion, const struct launch *launch, uint64_t finished,
                 uint64_t size);

/* It stops at UINT64_MAX. */
uint64_t launch_group_count(const struct launch *launch);
