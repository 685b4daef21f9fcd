/* SPDX-License-Identifier: MIT */
/* A context is one connection to the daemon, with its memory and the commands of all its queues. */
#pragma once

#include "libzebind/zebind-compiler.h"
#include "opencl/transfer.h"

/* The daemon allows a connection 64 queues, and those that have failed count for a while. */
#define CONTEXT_LANES 48

STAILQ_HEAD(event_list, _cl_event);

/* A thread that is started when it first has work, and ends when the program has released the
 * context and there is no more. */
struct helper {
    cl_context context;
    bool (*work)(struct helper *helper); /* has the lock; returns false if there was none to do */
    pthread_cond_t wake;
    bool is_alive;
};

/* One of the daemon's queues. Command queues each have their own, until there are too many. */
struct lane {
    struct zebind_queue *queue;             /* NULL until it is needed */
    struct event_list running;              /* in the order of their sequence numbers */
    uint64_t submitted, collected, watched; /* the latest such numbers */
    unsigned users, waiters;
    bool has_failed;
    struct helper watcher;
};

typedef void CL_CALLBACK context_listener(const char *message, const void *details, size_t size,
                                          void *userdata);

struct _cl_context {
    struct object object;
    cl_device_id device;
    struct zebind_context *connection;
    cl_context_properties *properties;
    size_t properties_size;
    context_listener *listener;
    void *userdata;

    struct heap heap;
    struct stage stage;
    struct zebind_compiler *_Atomic compiler;

    pthread_mutex_t memory_lock; /* for the allocations, and for each buffer's mappings */
    void *allocations;           /* a tree of tsearch() */

    /* The rest, and all that changes in an event or a queue, is under this lock. See schedule.h. */
    pthread_mutex_t lock;
    pthread_cond_t progress;
    struct lane lanes[CONTEXT_LANES];
    TAILQ_HEAD(, _cl_command_queue) queues;
    struct event_list ready, finished;
    STAILQ_HEAD(, callback) due_callbacks;
    struct helper caller;
    uint64_t enqueued; /* how many commands there have been */
    unsigned unset_user_events;
};

extern const struct object_type context_type;

static inline cl_int context_validate(cl_context context)
{
    return object_validate(context, &context_type);
}

/* Takes the connection, also when it returns NULL. */
cl_context context_new(cl_device_id device, struct zebind_context *connection);

/* These tell the context's listener why, and return a status. No lock may be held. */
cl_int context_refuse(cl_context context, cl_int status, const char *format, ...) PRINTF_LIKE(3);
cl_int context_fail(cl_context context, const struct zebind_error *error);

cl_int status_of_error(const struct zebind_error *error);

int context_compiler(cl_context context, struct zebind_compiler **compiler,
                     struct zebind_error *error);

/* The context's lock is held. Returns false if the thread cannot be started. */
bool helper_wake(struct helper *helper, cl_context context, bool (*work)(struct helper *));
