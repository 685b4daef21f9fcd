/* SPDX-License-Identifier: MIT */
/* The worker's side of a client's ring: its memory, and whole records out of it. A zeroed ring is
 * one that has not been opened. */
#pragma once

#include "core/tenant.h"
#include "proto/ring.h"
#include "proto/schema.h"

struct ring {
    struct ring_memory *memory;
    bool may_spin;
    bool has_put_back; /* a record that is yet to be given again */

    /* The rest is private. */
    uint32_t taken, written; /* the second as we last saw it */
    struct arena arena;
};

/* `fd` is a memfd that cannot shrink, and stays the caller's. */
bool ring_open(struct ring *ring, int fd, struct tenant *tenant, struct error *error);
void ring_close(struct ring *ring, struct tenant *tenant);

/* Says whether there are records. ring_next() gives those that were there at this moment. */
bool ring_look(struct ring *ring);

/* Gives a copy of the next record, or else no bytes. It lasts until the next call, as does what is
 * allocated from `*arena`. */
bool ring_next(struct ring *ring, struct blob *record, struct arena **arena, struct error *error);

/* Has ring_next() give its latest record once more. */
void ring_put_back(struct ring *ring, struct blob record);

/* Asks the client to send a message with its next record. False if one has come meanwhile. */
bool ring_sleep(struct ring *ring);
void ring_wake(struct ring *ring);

/* One turn of waiting for records, awake. */
void ring_spin(struct ring *ring);

/* Frees what is only kept for the next record. */
void ring_trim(struct ring *ring);
