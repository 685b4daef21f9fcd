/* SPDX-License-Identifier: MIT */
/* The groups that are resident in a pool, and the rest of its state.
 *
 * A host thread runs one group after another in the same place. A group that waits for one that has
 * not begun is parked in favour of a new one, until as many are resident as the hardware would
 * hold. Any host thread can go on with a parked group. */
#pragma once

#include <pthread.h>
#include <sys/queue.h>

#include "soft/convoy/library.h"
#include "soft/group.h"
#include "soft/lines.h"

struct resident {
    struct soft_group group;
    uint32_t slot;
    uint64_t groups_to_follow; /* that it has claimed */
    uint64_t reserved_groups;
    struct expense expense;
    STAILQ_ENTRY(resident) link;
};

struct soft_pool {
    const struct hw_gpu *gpu;
    struct soft_space *space;
    const struct soft_host *host;
    struct host_thread **threads; /* the caller's is the first */
    unsigned thread_count, max_threads;
    struct convoy_library library;

    /* Fixed during a walk. */
    const struct soft_walk *walk;
    const atomic_bool *cancel;
    struct soft_fault *fault;
    uint64_t group_count;
    struct library_entry *entry; /* NULL unless convoys may run it */
    atomic_bool stopped;
    atomic_int wanted_threads; /* that are counted among the host's busy ones */

    alignas(HOST_LINE_BYTES) pthread_mutex_t lock; /* for all below */
    pthread_cond_t invited, helpers_left;
    unsigned invitations;
    atomic_uint busy_helpers;
    bool closing;
    uint64_t next_group, reserved_groups;
    unsigned convoy_groups; /* of which claims are multiples */
    struct resident **residents;
    size_t resident_count, used_residents;
    uint32_t used_slots, *returned_slots;
    size_t returned_count;
    size_t late_groups;   /* admitted though the walk was asked to stop */
    size_t patient_turns; /* since a group that did not seem to wait let a new one in */
    STAILQ_HEAD(, resident) parked, vacant;
    size_t parked_count;
    struct error refusal; /* of memory for another resident group */
};

/* These give the group to run next, or NULL if the caller has no more to do. `finished` may be
 * NULL. */
struct resident *residents_take_next(struct soft_pool *pool, struct resident *finished);
struct resident *residents_park(struct soft_pool *pool, struct resident *resident, bool waits);

/* With the lock. A slot is a group's place on the GPU, which gives its threads their ids. */
uint64_t residents_free_slots(const struct soft_pool *pool);
uint32_t residents_take_slot(struct soft_pool *pool);

/* Between walks. */
void residents_forget(struct soft_pool *pool);
void residents_free_from(struct soft_pool *pool, size_t kept);
