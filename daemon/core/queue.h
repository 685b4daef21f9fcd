/* SPDX-License-Identifier: MIT */
/* A queue runs tasks in order, and numbers them from 1. Queues run side by side.
 *
 * Nothing here waits. queue_submit() only adds a task; the owner then calls queues_step() until it
 * has nothing to do, and again after each `wake`. So tasks that arrive together share a batch.
 *
 * Failure travels as the status of a sequence number. A task fails by itself, or because it is
 * linked to the one before it, or is to run after one of another queue that has failed. */
#pragma once

#include "core/feeder.h"

struct queue_owner {
    uv_loop_t *loop;
    void (*wake)(struct queue_owner *owner);
};

struct queue {
    struct context *context;
    struct workspace workspace; /* for the lists that are submitted to it */
    uint64_t submitted, ended;  /* sequence numbers */
    uint64_t first_failed;      /* 0 while all have succeeded */

    /* The rest is private. */
    unsigned references; /* by tasks that are to follow one of its own */
    LIST_ENTRY(queue) link;
    struct queue_owner *owner;
    struct task_list tasks; /* those that have not ended */
    uint64_t signalled;
    uint64_t first_skipped; /* or 0 */
    bool previous_failed;
    bool awaits_turn; /* its first task could go to the device, but for other connections */
    bool closed;
    struct feeder feeder;
    uv_timer_t timer;
    struct expense expense;
};

struct queue *queue_new(struct context *context, struct queue_owner *owner, struct error *error);

/* Its tasks go on, but for those that still wait for a signal. It is freed after the last. */
void queue_close(struct queue *queue);

/* Gets the memory for a batch, and keeps it until queue_trim(). */
bool queue_reserve(struct queue *queue, uint64_t batch_bytes, struct error *error);

/* Lets go of memory that is only kept for the next task, unless there is one. */
void queue_trim(struct queue *queue, bool keep_reserve);

bool queue_submit(struct queue *queue, struct task *task, struct error *error);

/* Takes the next sequence number for no task, and so needs no memory. That number fails once the
 * earlier ones have ended. Only this may follow it. */
uint64_t queue_skip(struct queue *queue);

/* Lets the held tasks up to this number start, now or once they are submitted. */
void queue_signal(struct queue *queue, uint64_t sequence);

/* The task ends with `reason`, which must last, unless it finishes first. If it is on the device,
 * stop the earlier ones too. */
void queue_stop_task(struct queue *queue, struct task *task, const struct error *reason);
void queue_stop_all(struct queue *queue, const struct error *reason);

/* Does the next piece of work of each queue, and says whether there was any. */
bool queues_step(struct context *context);

/* Whether none has a batch on the device. */
bool queues_rest(const struct context *context);

/* Once the context has been stopped: fails all tasks, and frees all queues, closed or not. */
void queues_abandon(struct context *context);
