/* SPDX-License-Identifier: MIT */
/* Feeds a queue's tasks to the device, as many launches to a batch as will fit, and follows the
 * batch until it is over. It counts what has finished; what that means for a task, queue.c decides.
 */
#pragma once

#include "core/portion.h"
#include "core/save_area.h"
#include "core/task.h"

struct feeder {
    struct context *context;
    struct device_queue *device_queue;
    struct task_list *tasks;

    /* Whether this task can start within a batch, straight after the one before it. */
    bool (*can_follow)(const struct task *task);
    /* The first task has finished all its launches, and must leave the list. */
    void (*finished)(struct feeder *feeder);
    void (*done)(struct feeder *feeder); /* the state has become FEEDER_DONE */

    bool wants_save_area; /* for one of the tasks */

    enum feeder_state {
        FEEDER_IDLE,
        FEEDER_RUNNING,
        FEEDER_PAUSING,    /* the batch is to end before its next launch */
        FEEDER_CANCELLING, /* or sooner */
        FEEDER_DONE,
    } state;

    /* The rest is private. */
    enum feeder_state last_state; /* before it was done */
    struct memory *block;
    struct save_area save_area;
    struct batch own_batch;
    uint64_t start_secret; /* 0 if a kernel may have seen the last */

    /* The memory of a batch that was cancelled. xe can let such a batch run on for a moment. */
    struct memory *avoided;
    uint64_t avoided_until_ns;

    struct batch *batch;
    struct memory *batch_memory;
    struct task *last_task;
    const struct launch *last_launch;
    struct portion portion; /* if it has groups, the batch is just this */
    struct device_submission submission;
    uint64_t submitted_ns;
    uint64_t waited_ns;  /* the tenant's, at that time */
    uint64_t counted_ns; /* of the batch's time */
    size_t credited;     /* launches of the batch */
    size_t finished_at_pause;
    uint32_t printf_taken;
};

/* Has a block of at least this size from now until feeder_trim(). */
bool feeder_reserve(struct feeder *feeder, uint64_t batch_bytes, struct error *error);
void feeder_trim(struct feeder *feeder);

/* Submits the first task's next launches, and those of any that can follow. It may be done at once.
 */
bool feeder_submit(struct feeder *feeder, uint64_t now_ns, struct error *error);

/* For a batch that is running or pausing: takes in its progress, and says when to do so next. That
 * is UINT64_MAX if only the deadline is left to wait for. */
void feeder_look(struct feeder *feeder, uint64_t now_ns);
uint64_t feeder_next_look_ns(const struct feeder *feeder, uint64_t now_ns);

/* Has a running batch end before its next launch, so that another connection can have its turn. */
void feeder_yield(struct feeder *feeder);

/* Counts the time of a batch that will not be completed. */
void feeder_abandon(struct feeder *feeder);

/* Asks the batch to end. Returns the milliseconds that it may have for that before feeder_cancel().
 */
uint64_t feeder_interrupt(struct feeder *feeder);
void feeder_cancel(struct feeder *feeder);

/* For a batch that is done. Returns the failure of the task that is then first, or NULL. */
const struct error *feeder_complete(struct feeder *feeder);

/* Says in the first task's Fault or timeout where it had got to. */
void feeder_place_error(const struct feeder *feeder, struct error *error);

/* Whether the latest batch cost other clients a reset of the GPU, or a long wait for one. */
bool feeder_kept_others_waiting(const struct feeder *feeder);
