/* SPDX-License-Identifier: MIT */
/* The code does not show which object a pointer is for. But where neighbouring lanes step evenly
 * out of one and into another, it is almost always an index that has run over. The side with fewer
 * is astray. */
#pragma once

#include "soft/check/territory.h"

/* Returns the first lane past the border, or NULL. */
const struct soft_run *overrun_find(struct territory *territory,
                                    const struct soft_footprint *footprint,
                                    struct soft_location *location);
