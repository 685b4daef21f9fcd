/* SPDX-License-Identifier: MIT */
/* The objects of zebind-context.h, and a transport that threads share.
 *
 * Locks are taken in this order: submit_lock, a queue's, socket_lock. Only the first is held while
 * the daemon is waited for. */
#pragma once

#include <pthread.h>

#include "base/mutex.h"
#include "libzebind/ring.h"
#include "libzebind/transport.h"

struct zebind_context {
    json_t *description; /* the reply to DescribeDevice */
    _Atomic uint64_t last_buffer_number;

    /* Held from when a task gets its number until it has been sent. */
    pthread_mutex_t submit_lock;
    bool wants_ring; /* and has not asked for it yet */
    struct ring ring;
    _Atomic unsigned holding_queues; /* that have a task which awaits its signal */

    /* The rest is private, but for the transport's path. */
    unsigned forks; /* as counted when it was opened */
    pthread_mutex_t socket_lock;
    pthread_cond_t exchanged;
    bool is_polled; /* by one thread, which takes the replies for all */
    _Atomic bool has_ended;
    struct transport transport;
};

struct zebind_buffer {
    struct zebind_context *context;
    char name[RING_NAME_BYTES];
    void *pointer;
    size_t reserved_bytes; /* of this process's addresses, from `pointer` on */
};

struct zebind_module {
    struct zebind_context *context;
    json_t *description; /* the reply to Load */
    uint64_t id;
    size_t kernel_count;
};

/* Whether this is a forked child, in which any lock may be held for ever. */
bool context_is_inherited(const struct zebind_context *context);

/* Fails for a context that is inherited, or whose connection is known to have ended. */
int context_check(struct zebind_context *context, struct zebind_error *error);

/* The same, after a look at the socket. */
int context_probe(struct zebind_context *context, struct zebind_error *error);

/* Sends and waits. `reply` may be NULL. With `more`, it gets an array of all the replies. */
int context_call(struct zebind_context *context, struct request request, json_t **reply,
                 struct zebind_error *error);

/* Takes `parameters`, and does not wait for the daemon to act. */
void context_release(struct zebind_context *context, json_t *parameters);

/* Sends the empty message that has the worker look at the ring. */
int context_wake_worker(struct zebind_context *context, struct zebind_error *error);

static inline const char *context_device_name(const struct zebind_context *context)
{
    return zebind_device_name(zebind_context_device(context));
}
