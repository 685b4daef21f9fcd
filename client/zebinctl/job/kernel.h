/* SPDX-License-Identifier: MIT */
/* Which kernel a dispatch means. */
#pragma once

#include "zebinctl/job/job.h"

/* By its "program" and "kernel". Dies unless there is exactly one. */
const struct signature *kernel_find(const struct job *job, const struct tree_node *dispatch);
