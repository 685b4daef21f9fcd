/* SPDX-License-Identifier: MIT */
/* A queue's slot in the ring says how far it has got. All else is news, which one thread at a time
 * fetches with a call of Wait: what was printed or found, times, and the failure. Without a slot,
 * so is how far it has got. */
#pragma once

#include "libzebind/context.h"

/* A task whose times are yet to come. */
struct timed_task {
    uint64_t sequence;
    struct zebind_times *times;
    TAILQ_ENTRY(timed_task) link;
};

struct zebind_queue {
    struct zebind_context *context;
    uint64_t id;
    struct zebind_queue_info info;
    int slot_index;         /* or -1 */
    struct ring_slot *slot; /* or NULL */

    /* These change under the context's submit_lock. */
    _Atomic uint64_t submitted;
    uint64_t last_held, signalled;

    /* These change under the queue's own. */
    pthread_mutex_t lock;
    pthread_cond_t news_came;
    _Atomic bool is_fetching;
    _Atomic uint64_t fetched; /* the latest task whose news are all in */
    TAILQ_HEAD(, timed_task) timed;
    _Atomic uint64_t first_timed; /* or 0 */
    _Atomic size_t timed_count;
    _Atomic bool has_failure;
    struct zebind_error failure;
};
