/* SPDX-License-Identifier: MIT */
/* A queue that a client has made. Submitting to it is answered at once, so it keeps what its tasks
 * have to tell until the client asks. Each task is linked to the one before it: the first failure
 * is the status of all later sequence numbers too. */
#pragma once

#include "core/queue.h"
#include "proto/ring.h"
#include "proto/schema.h"

struct task_times {
    uint64_t sequence, start_ns, end_ns;
};

struct client_queue {
    struct queue *queue;

    struct count failed_command;
    struct printf_output output;
    struct diagnosis diagnosis;
    size_t sent_findings;
    struct task_times *times;
    size_t time_count;

    /* The rest is private. */
    struct error failure, refusal; /* the first of each */
    struct ring_slot *slot;
    struct queue_status {
        uint64_t ended;
        bool has_news;
    } published;
    size_t unended, unended_timed;
    struct expense times_expense;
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

/* Takes a sequence number for a task that could not be made. It fails in its turn. */
void client_queue_refuse(struct client_queue *client_queue, const struct error *reason);

/* Once they have been sent. */
void client_queue_drop_times(struct client_queue *client_queue);

/* That of queue->first_failed; NULL while there is none. */
const struct error *client_queue_failure(const struct client_queue *client_queue);

/* Whether it has printed, or found, what the client has not been sent. */
static inline bool client_queue_has_news(const struct client_queue *client_queue)
{
    return client_queue->output.length ||
           client_queue->sent_findings < client_queue->diagnosis.findings.count;
}

/* From now on, client_queue_publish() brings this slot of the ring up to date. */
void client_queue_use_slot(struct client_queue *client_queue, struct ring_slot *slot);
void client_queue_publish(struct client_queue *client_queue);

/* Stops its tasks, and any that are yet to come. */
void client_queue_cancel(struct client_queue *client_queue);
