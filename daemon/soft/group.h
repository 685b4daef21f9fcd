/* A thread group that is resident: its threads take turns until all have ended. */
#pragma once

#include "soft/place.h"

/* What a host thread needs to run groups. */
struct soft_core {
    struct soft_memory memory;
    struct eu_code *code;
    const atomic_bool *cancel;
    uint64_t work; /* about how many instructions it has run for this walk */
};

/* Call it every few microseconds, so that memory can be unmapped. False once it is cancelled. */
static inline bool soft_core_refresh(struct soft_core *core)
{
    if (atomic_load_explicit(core->cancel, memory_order_relaxed))
        return FAIL(&core->memory.error, ERROR_CANCELLED, NULL, "cancelled");
    if (soft_view_refresh(&core->memory.view))
        soft_memory_forget(&core->memory);
    return true;
}

struct soft_thread {
    struct eu_thread eu;
    struct soft_port port;
    unsigned index; /* in its group */
};

/* A place for one group after another. A zeroed one is ready for soft_group_prepare(). */
struct soft_group {
    const struct soft_walk *walk;
    struct soft_shared shared;
    uint32_t slm_capacity;
    uint64_t number; /* within the walk */
    uint32_t id[3];

    /* A thread is started when its first turn comes, in the registers of one that has ended. */
    unsigned started_count, turn, live_count;
    unsigned threads_in_turn; /* that run together */
    struct soft_thread *threads[SOFT_MAX_GROUP_THREADS];

    unsigned place_capacity;
    struct soft_thread_place *places;
    struct eu_pair *pairs;

    /* Of this round of turns. */
    bool any_unblocked, any_polling;
    uint32_t completions_before;

    /* For noticing that its threads run and get nowhere. */
    uint64_t unchecked_work, work_between_checks;
    uint64_t register_checksum;

    struct check_group *watched; /* NULL unless the walk has a checker */
};

enum soft_progress {
    SOFT_RUNNING,
    SOFT_POLLING, /* running, but it seems to wait for another group */
    SOFT_FINISHED,
    SOFT_STOPPED, /* by a fault or by cancelling: see the core's error */
};

/* The most that it can hold, once it has been prepared for this walk too. */
uint64_t soft_group_bytes(const struct soft_group *group, const struct soft_walk *walk);

/* Each of a walk's resident groups has its own `slot`, which gives it its thread ids. */
void soft_group_prepare(struct soft_group *group, const struct soft_walk *walk, uint32_t slot);
void soft_group_finish(struct soft_group *group);

/* Begins the walk's group of that number, or the one after the last that it held. */
void soft_group_begin(struct soft_group *group, uint64_t number);
void soft_group_begin_next(struct soft_group *group);

/* Returns within microseconds. */
enum soft_progress soft_group_run(struct soft_group *group, struct soft_core *core);

/* Where a group that has stopped is: at the thread whose turn it was, if any had begun. */
void soft_group_place(const struct soft_group *group, struct soft_memory *memory,
                      struct soft_place *place);
