/* SPDX-License-Identifier: MIT */
/* Something in shared memory that another process's threads can sleep on. */
#pragma once

#include <stdatomic.h>

#include "base/macro.h"

struct shared_event {
    _Atomic uint32_t count; /* a futex */
    _Atomic uint32_t sleepers;
};

/* Call this after the change. */
void shared_event_announce(struct shared_event *event);

/* Sleeps unless the count has changed from `seen`. Returns false if the time ran out. */
bool shared_event_sleep(struct shared_event *event, uint32_t seen, uint64_t timeout_ns);
