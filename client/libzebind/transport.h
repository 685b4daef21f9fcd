/* SPDX-License-Identifier: MIT */
/* The socket, and the calls that await their replies. Nothing here waits or locks: that is for the
 * two layers above, connection.h and context.h. */
#pragma once

#include "libzebind/json.h"
#include "libzebind/pipeline.h"

struct request {
    const char *method;
    json_t *parameters; /* released by the call; NULL means that it could not be built */
    const int *fds;
    size_t fd_count;
    bool more;
};

struct transport {
    char *socket_path;
    struct stream stream;
    struct pipeline pipeline;
    struct descriptor_list descriptors;
    struct zebind_error ended; /* its status is 0 while the connection lives */
    bool in_callback;

    /* The rest is private. */
    int send_errno; /* why sending has stopped, or 0 */
};

/* `socket_path` is as for zebind_new(). Fails if memory runs out. */
bool transport_init(struct transport *transport, const char *socket_path);
void transport_finish(struct transport *transport);

/* For one that is new or closed. */
int transport_open(struct transport *transport, struct zebind_error *failure);

/* In place of transport_init() and transport_open(), with a socket that it takes. */
void transport_adopt(struct transport *transport, int fd);

/* These fail the calls that are left. A callback may close the transport. */
void transport_end(struct transport *transport, const struct zebind_error *reason);
void transport_close(struct transport *transport);

/* Without a `call`, the daemon is asked not to reply, and this overtakes calls that are held. */
int transport_send(struct transport *transport, struct request request, struct call *call,
                   struct zebind_error *failure);
void transport_flush(struct transport *transport);

/* Sends and receives what it can, and makes the callbacks. Poll for these events in between. */
void transport_exchange(struct transport *transport);
short transport_events(const struct transport *transport);
