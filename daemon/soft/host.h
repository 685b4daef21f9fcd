/* SPDX-License-Identifier: MIT */
/* What a software GPU asks of whoever runs it, where the machine has others to serve. Any of its
 * threads may use this. */
#pragma once

#include <stdatomic.h>

#include "base/budget.h"

struct soft_host {
    /* For threads, translated code and resident groups. With too little, a batch runs more slowly,
     * or else fails with LimitExceeded. */
    struct budget *budget;

    /* While this is set, the threads call wait(), which must return once it is not or on `cancel`.
     */
    const atomic_bool *must_wait;
    void (*wait)(const struct soft_host *host, const atomic_bool *cancel);
    _Atomic uint32_t *busy_threads;
};
