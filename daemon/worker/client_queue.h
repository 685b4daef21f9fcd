/* SPDX-License-Identifier: MIT */
/* A queue that a client has made. Submitting to it is answered at once, so it keeps what its tasks
 * have to tell until the client asks. Each task is linked to the one before it: the first failure
 * is the status of all later sequence numbers too. */
#pragma once

#include "core/queue.h"
#include "proto/schema.h"

struct task_times {
    uint64_t sequence, start_ns, end_ns;
};

struct client_queue {
    struct queue *queue;

    struct error failure; /* of queue->first_failed */
    struct count failed_command;
    struct printf_output output;
    struct task_times *times;
    size_t time_count;

    /* The rest is private. */
    size_t unended, unended_timed;
    bool cancelled, released;
};

struct client_queue *client_queue_new(struct context *context, struct queue_owner *owner,
                                      struct error *error);

/* Its tasks go on. It is freed after the last. */
void client_queue_release(struct client_queue *client_queue);

/* For one that was not released, once its context's queues have been abandoned. */
void client_queue_free(struct client_queue *client_queue);

/* Of `like`, it takes the list, which it charges for, and when and how to run. Returns the sequence
 * number, or 0. */
uint64_t client_queue_submit(struct client_queue *client_queue, const struct task *like,
                             struct error *error);

/* Stops its tasks, and any that are yet to come. */
void client_queue_cancel(struct client_queue *client_queue);
