/* SPDX-License-Identifier: MIT */
/* Takes a client's messages off the socket, as fast as the tenant's memory allows. One that there
 * is no memory for waits while earlier calls can still free some, and is then refused. */
#pragma once

#include "worker/calls.h"

struct inbox {
    struct stream *stream;
    struct calls *calls;
    bool has_ended; /* no more is to be read */

    /* The rest is private. */
    struct expense expense; /* of the stream, both ways */
    bool has_input;         /* in the stream, that may hold more messages */
    bool is_stalled, stalled_for_lease;
    struct stream_message message; /* that could not be added, if it has a text */
};

void inbox_init(struct inbox *inbox, struct stream *stream, struct calls *calls);
void inbox_finish(struct inbox *inbox);

/* Reads once. Call it only while inbox_wants_input(). */
bool inbox_wants_input(const struct inbox *inbox);
enum stream_status inbox_receive(struct inbox *inbox);

/* Adds to the calls all that have been read, as far as they have room. */
void inbox_deliver(struct inbox *inbox);

static inline bool inbox_is_empty(const struct inbox *inbox)
{
    return !inbox->has_input;
}

static inline bool inbox_is_stalled(const struct inbox *inbox)
{
    return inbox->is_stalled;
}

/* Call this after replies have been written or sent. With `is_idle`, all that can go is freed. */
void inbox_settle(struct inbox *inbox, bool is_idle);
