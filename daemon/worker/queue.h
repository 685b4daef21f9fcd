/* A connection's calls, from when they are read until they are answered, in order. */
#pragma once

#include "worker/call.h"

struct queue {
    struct session session;
    void (*wake)(struct queue *queue);

    struct call *first, *last;
    size_t count, held_bytes, held_fds;
    bool previous_failed;
    bool device_lost;

    /* The executor has all the calls before this one. */
    struct call *next_early;
    bool early_refused; /* so that one waits for its turn */
    uint64_t early_bytes;

    size_t abandoned;      /* calls that are answered, and still have a thread in a client's file */
    uv_timer_t file_timer; /* the owner's to close */

    struct call *spare;
    size_t spare_count;
    struct arena json_arena;
};

/* `wake` is called from the loop when queue_step() may have more to do. */
void queue_init(struct queue *queue, uv_loop_t *loop, const struct device_list *devices,
                struct tenant *tenant, void (*wake)(struct queue *queue));

/* Stops the device and drops every call. Once none is `abandoned`, queue_finish() may follow. */
void queue_abort(struct queue *queue);
void queue_finish(struct queue *queue);

bool queue_is_full(const struct queue *queue);

/* Takes the message's descriptors. A Cancel acts here. */
void queue_add(struct queue *queue, struct stream_message *message);

/* Does a bounded piece of work, and says whether there was one. With no `output`, the client is
 * behind, and no reply is made. */
bool queue_step(struct queue *queue, struct writer *output);

/* Frees what is only kept for the next call. The queue must be empty. */
void queue_trim(struct queue *queue);
