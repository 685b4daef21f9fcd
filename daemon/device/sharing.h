/* SPDX-License-Identifier: MIT */
/* How a connection shares a device with those of other processes. */
#pragma once

#include "base/budget.h"
#include "proto/event.h"

/* With only a priority, it has the device to itself. */
struct device_sharing {
    int priority;          /* with a negative one, its queues yield to other clients */
    struct budget *budget; /* for what a software device needs besides the GPU's memory */

    /* A software device stops where it is while this is set. A GPU cannot. */
    const atomic_bool *must_wait;
    struct shared_event *changed;
    /* A software device's threads that have work, waiting or not; a GPU's pending submissions. */
    _Atomic uint32_t *busy_count;
};
