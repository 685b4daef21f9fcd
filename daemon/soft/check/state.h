/* SPDX-License-Identifier: MIT */
/* What the parts of the checker share. */
#pragma once

#include "soft/check/check.h"
#include "soft/eu/observer.h"
#include "soft/message/footprint.h"

enum {
    CHECK_SITE_BITS = 14,
    CHECK_SITE_BUCKETS = 4096,
    CHECK_MAX_MESSAGE_LINES = 1024,
    CHECK_RELEASE_BUCKETS = 4096,
    CHECK_PUBLICATION_BUCKETS = 16384,

    /* What a thread does as a whole, for all its lanes. */
    ANY_LANE = EU_MAX_LANES,
};

/* An instruction. */
struct site {
    struct soft_counts counts;
    uint32_t ip;
    uint16_t number; /* among the sends, or 0, which all that there is no number for share */
    uint8_t usage_registers; /* 0 until `usage` has been looked for; see usage.h */
    const bool *usage;
    struct site *next_in_bucket;
    struct tainted_read *reads[2]; /* see taint.c */
};

/* The lighter form of a struct soft_event. */
struct act {
    enum soft_action action;
    const struct site *site;
    uint32_t thread; /* its number within the launch */
    uint8_t lane;
};

/* A thread counts epochs, which end when it synchronises. A horizon says which of its accesses
 * another thread knows of: for each need, those of the epochs before that one. */
enum need {
    NEED_NO_FENCE,
    NEED_ANY_FENCE,
    NEED_GLOBAL_FENCE,
    NEED_COUNT
};

struct horizon {
    uint32_t epochs[NEED_COUNT];
};

struct knowledge {
    uint64_t acquired;        /* the time of the latest release that it has seen, or 0 */
    struct horizon *horizons; /* of each thread of its group */
};

/* For each byte, the bits that are tainted, and where they came from. */
struct shadow {
    uint8_t *bits;
    uint16_t *origins;
};

struct check_thread {
    struct checker *checker;
    struct check_group *group;
    struct eu_thread *eu;
    uint32_t index, number;
    uint32_t lanes; /* that it was dispatched with */

    /* Of the instruction that is running. */
    struct site *site;
    const struct eu_op *step;

    uint32_t epoch;
    bool epoch_is_used, has_news;
    struct horizon fenced;
    struct knowledge knowledge;
    uint32_t awaited_barriers;
    uint32_t awaited_phases[SOFT_MAX_BARRIERS];
    uint64_t barrier_count;
    struct act last_barrier;

    bool is_tainted; /* or else both shadows are clean */
    struct shadow registers, private_memory;
};

struct check_group {
    struct checker *checker;
    struct soft_shared *shared;
    uint32_t first_thread;
    struct check_thread *threads[SOFT_MAX_GROUP_THREADS];

    struct race_cell *cells; /* of local memory */
    struct shadow local_memory;
    struct knowledge *barriers; /* two for each, which its phases use in turns */

    /* The thread that has reached most barriers, and the one that ended after fewest. */
    struct progress {
        uint64_t barrier_count;
        struct act act;
    } leader, quitter;
    bool has_diverged;
};

struct checker {
    struct eu_observer observer;
    struct soft_watch *watch;
    uint64_t private_bytes; /* of a thread, in all spaces */

    /* Of the walk that is running. */
    const struct soft_walk *walk;
    struct soft_memory *memory;
    struct arena walk_arena;
    uint64_t group_bytes; /* the most that its resident groups can take of that */

    struct site *buckets[CHECK_SITE_BUCKETS];
    struct site *sends[1 << CHECK_SITE_BITS];
    size_t site_count, send_count;

    struct race_cell **cells; /* for each global range that may race */
    void *cell_memory;
    unsigned thread_bits;
    uint32_t last_epoch; /* in which a thread is no longer watched for races */

    uint64_t time; /* counts releases */
    uint64_t releases[CHECK_RELEASE_BUCKETS];
    struct publication {
        uint64_t first_time;
        struct horizon horizon;
    } publications[CHECK_PUBLICATION_BUCKETS];

    /* Of the message that is running. */
    struct soft_footprint footprint;
    uint64_t lines[CHECK_MAX_MESSAGE_LINES];
    size_t line_count;
};

/* `lane` counts from the first of the running instruction. */
static inline struct act act_of(const struct check_thread *thread, enum soft_action action,
                                unsigned lane)
{
    uint32_t active = thread->eu->registers.masks[EU_MASK_ACTIVE];

    if (lane == ANY_LANE || thread->step->mask == EU_MASK_ALL)
        lane = active ? __builtin_ctz(active) : 0;
    else
        lane += thread->step->first_lane;
    return (struct act){action, thread->site, thread->number, lane};
}

/* `other` and `location` may be NULL. */
void check_report(struct checker *checker, enum soft_bug bug, struct act act,
                  const struct act *other, const struct soft_location *location);
