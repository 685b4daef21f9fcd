/* SPDX-License-Identifier: MIT */
/* Which accesses of other threads come before a thread's own.
 *
 * Within a group, barriers pass on vector clocks. Across the launch, a thread that writes with an
 * atomic operation publishes what it knows, and one that reads the result acquires that. There are
 * too many threads for clocks, so it acquires all that had been published by then, by anyone. */
#pragma once

#include "soft/check/state.h"

void order_prepare_group(struct check_group *group);
void order_begin_group(struct check_group *group);
void order_begin_thread(struct check_thread *thread);

void order_fence(struct check_thread *thread, bool is_global);
void order_signal_barrier(struct check_thread *thread, unsigned id);

/* Learns from the barriers that it has signalled, and that have completed. */
void order_pass_barriers(struct check_thread *thread);

/* For an atomic operation. */
void order_acquire(struct check_thread *thread, uint64_t address);
void order_release(struct check_thread *thread, uint64_t address);

/* Whether the thread has acquired what another did in that epoch. */
static inline bool order_has_acquired(const struct check_thread *thread, uint32_t other,
                                      uint32_t epoch, enum need need)
{
    const struct publication *publication =
        &thread->checker->publications[other % CHECK_PUBLICATION_BUCKETS];

    return thread->knowledge.acquired && publication->first_time <= thread->knowledge.acquired &&
           epoch < publication->horizon.epochs[need];
}
