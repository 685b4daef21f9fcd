/* SPDX-License-Identifier: MIT */
/* Command queues and events. Every command is an event, whether or not the program asks for it. */
#pragma once

#include "opencl/context.h"

struct _cl_command_queue {
    struct object object;
    cl_context context;
    cl_command_queue_properties flags;
    cl_queue_properties *properties;
    size_t properties_size;

    TAILQ_ENTRY(_cl_command_queue) link;
    TAILQ_HEAD(command_list, _cl_event) unfinished;
    cl_event barrier;  /* the latest, until it has finished */
    struct lane *lane; /* NULL until it is needed */
    cl_int failure;    /* that the program has not been told of; it fails each new command */
};

/* What a command does. At most one of these is set. */
struct work {
    struct zebind_command for_daemon;
    int (*on_host)(cl_event event, struct zebind_error *error); /* is called with no lock */
};

/* That one event must wait for another. */
struct edge {
    cl_event before, after;
    STAILQ_ENTRY(edge) link; /* among the followers of `before`, while it is in the way */
};

typedef void CL_CALLBACK event_listener(cl_event event, cl_int status, void *userdata);

struct callback {
    cl_event event;
    cl_int status;
    event_listener *function;
    void *userdata;
    STAILQ_ENTRY(callback) link;
};

struct _cl_event {
    struct object object;
    cl_context context;
    cl_command_queue queue; /* NULL for a user event */
    cl_command_type type;
    cl_int status;
    uint64_t queued_ns, submitted_ns;
    struct zebind_times times;

    struct work work;
    void *details; /* room for what the work needs */
    void **used;   /* objects that it holds until it has finished */
    size_t used_count;

    uint64_t position; /* among all the context's commands */
    TAILQ_ENTRY(_cl_event) queue_link;
    STAILQ_ENTRY(_cl_event) link; /* among the ready, a lane's running, or the finished */
    struct edge *edges, only_edge;
    size_t edge_count, edges_in_the_way;
    STAILQ_HEAD(edge_list, edge) followers;
    STAILQ_HEAD(callback_list, callback) callbacks;
    struct lane *lane; /* while the daemon has it */
    uint64_t sequence;
    bool is_watched; /* its end must be noticed even if no thread waits for it */
    bool is_doomed;  /* by an earlier failure in its queue */
    char *explanation;
};

extern const struct object_type queue_type, event_type;

static inline cl_int queue_validate(cl_command_queue queue)
{
    return object_validate(queue, &queue_type);
}

static inline cl_int event_validate(cl_event event)
{
    return object_validate(event, &event_type);
}

static inline bool event_has_finished(cl_event event)
{
    return event->status <= CL_COMPLETE;
}

/* These return NULL if memory has run out. */
cl_command_queue queue_new(cl_context context, cl_command_queue_properties flags);
cl_event user_event_new(cl_context context);
/* With room for so many bytes of details, and for so many calls of command_use(). */
cl_event command_new(cl_command_queue queue, cl_command_type type, size_t details_size,
                     size_t most_used);

/* Takes NULL too. */
void command_use(cl_event command, void *object);
/* For an object that the caller has only pinned. */
bool command_use_if_alive(cl_event command, void *object);
/* Lets go of all that only an unfinished command needs. No lock may be held. */
void command_clear(cl_event command);
