/* SPDX-License-Identifier: MIT */
/* Binary search that also says where a missing element belongs, which bsearch() does not. */
#pragma once

#include <stddef.h>

/* The first `index` below `count` at which `condition` holds, or else `count`. Once the condition
 * holds, it must hold for all later indices, as in FIRST_WHERE(i, count, sorted[i] >= key). */
#define FIRST_WHERE(index, count, condition)                         \
    ({                                                               \
        size_t low_bound = 0, high_bound = (count);                  \
        while (low_bound < high_bound) {                             \
            size_t index = low_bound + (high_bound - low_bound) / 2; \
            if (condition)                                           \
                high_bound = (index);                                \
            else                                                     \
                low_bound = (index) + 1;                             \
        }                                                            \
        low_bound;                                                   \
    })
