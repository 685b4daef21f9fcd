/* SPDX-License-Identifier: MIT */
/* One submission of a list to a queue. It belongs to whoever submitted it, who must keep it until
 * it has ended. */
#pragma once

#include "core/diagnosis.h"
#include "core/list.h"
#include "launch/printf.h"

enum task_state {
    TASK_WAITING, /* for the tasks before it, for those that it follows, or for a signal */
    TASK_STARTED, /* it has been in a batch */
    TASK_SUCCEEDED,
    TASK_FAILED,
};

/* A task, by its place. */
struct point {
    struct queue *queue;
    uint64_t sequence;
};

struct task {
    /* The owner sets these. */
    struct list *list; /* the queue holds it until the task ends */
    uint64_t repeat;
    uint64_t timeout_ms;
    bool timeout_is_strict;    /* it also counts the time that the task waits for a turn */
    uint64_t deadline_ns;      /* if 0, it is set when the task starts */
    const struct point *after; /* tasks that must have succeeded; these are submitted already */
    size_t after_count;
    bool linked;            /* it is cancelled unless the task before it succeeded */
    bool held;              /* until queue_signal() */
    bool timed;             /* it gets start_ns and end_ns */
    uint64_t *launch_ticks; /* for each launch, if wanted */

    struct diagnosis *diagnosis; /* may be NULL */
    struct printf_output *output;
    bool streams_printf;              /* it gets what a launch prints while that still runs */
    bool waits_for_reader;            /* no further launch starts while there is output */
    struct error *error;              /* gets its failure, unless it has one already */
    void (*ended)(struct task *task); /* may be NULL, and may free the task */

    /* The queue sets these. */
    struct queue *queue;
    enum task_state state;
    uint64_t sequence;
    uint64_t total, finished; /* launches, over all repeats */
    uint64_t ticks;
    uint64_t start_ns, end_ns; /* of CLOCK_MONOTONIC */

    /* The rest is private. */
    TAILQ_ENTRY(task) link;
    size_t in_batch;          /* launches that are on the device */
    uint64_t finished_groups; /* of the next launch, if that goes in portions */
    const struct error *stop;
    bool may_take_longest; /* its timeout was the longest allowed, and has counted no waiting */
    bool has_clock;
    uint64_t waited_ns; /* the tenant's, when its deadline was last put off */
};

TAILQ_HEAD(task_list, task);

static inline bool task_has_ended(const struct task *task)
{
    return task->state >= TASK_SUCCEEDED;
}

/* The launch that has not finished; after a failure, the one to blame. The list must be held. */
static inline const struct launch *task_next_launch(const struct task *task)
{
    return task->list->launches[task->finished % task->list->count];
}

/* Whether a task's failure is that of its next launch. */
static inline bool error_has_place(const struct error *error)
{
    return error->kind == ERROR_FAULT || error->kind == ERROR_TIMED_OUT;
}
