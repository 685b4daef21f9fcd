/* The job API's connection: a transport for one thread, which remembers its latest failure. */
#pragma once

#include "libzebind/transport.h"

/* Something that the daemon keeps for one connection: a program or a prepared run. */
struct handle {
    struct zebind *zebind;
    unsigned connection_number;
    json_t *reply;
    struct handle *next;
};

struct zebind {
    unsigned references; /* the host's, one for each job, and those of HOLD_CONNECTION() */
    bool freed;          /* by the host */
    struct transport transport;
    pid_t pid;                  /* that connected */
    unsigned connection_number; /* 0 before the first */

    struct zebind_error latest;
    json_t *devices; /* as zebind_list_devices() last gave them */
    struct handle *handles;
    struct staging_file *staging;
};

/* For a call of the host's that fails here, and not in the daemon. Both return the status. */
#define FAIL_WITH(zebind, code, ...)                    \
    ((zebind)->transport.pipeline.latest_failed = true, \
     SET_FAILURE(&(zebind)->latest, code, __VA_ARGS__))
static inline int connection_fail(struct zebind *zebind, const struct zebind_error *failure)
{
    zebind->transport.pipeline.latest_failed = true;
    zebind->latest = *failure;
    return failure->status;
}

/* Callbacks run during any wait, and may call zebind_free(). A function that uses the connection
 * after a wait holds it, to the end of its scope. */
#define HOLD_CONNECTION(connection) \
    CLEANUP(connection_release) struct zebind *held_connection = connection_hold(connection)
struct zebind *connection_hold(struct zebind *zebind);
void connection_release(struct zebind *zebind);
DEFINE_CLEANUP(struct zebind *, connection_release)

/* Connects if that has not been done, and fails if the connection is not this process's to use. */
int connection_ensure(struct zebind *zebind);

int connection_send(struct zebind *zebind, struct request request, struct call *call);

/* Checks that this is a place where a call may wait; do so before sending it. */
int connection_may_wait(struct zebind *zebind);
/* Dispatches while `*pending`, which a reply, or the end of the connection, makes false. */
void connection_wait(struct zebind *zebind, const bool *pending);

/* Sends and waits. `reply` may be NULL. */
int connection_call(struct zebind *zebind, struct request request, json_t **reply);
