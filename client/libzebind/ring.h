/* SPDX-License-Identifier: MIT */
/* The client's side of the ring. Writing to it, and handing out its slots, need submit_lock. */
#pragma once

#include "libzebind/failure.h"
#include "proto/ring.h"

struct ring {
    struct ring_memory *memory; /* NULL if there is none */

    /* The rest is private. */
    bool may_spin;
    uint32_t written, taken; /* the second as we last saw it */
    uint64_t used_slots;
};

/* Succeeds with no memory if the daemon has no ring that we know. */
int ring_open(struct zebind_context *context, struct zebind_error *error);
void ring_close(struct ring *ring);

/* Returns -1 if there is none. */
int ring_take_slot(struct ring *ring);
void ring_return_slot(struct ring *ring, int index);

/* Puts a record's parts one after another. With no memory, it only counts their bytes. */
struct ring_writer {
    struct ring_memory *memory;
    uint32_t start;
    uint64_t bytes;
};

static inline void ring_put(struct ring_writer *writer, const void *part, size_t size)
{
    if (writer->memory && size)
        ring_store(writer->memory, writer->start + writer->bytes, part, size);
    writer->bytes += align_up(size, RING_ALIGNMENT);
}

/* Waits for room for a header and `bytes` more, and puts the header. */
int ring_begin_record(struct zebind_context *context, enum ring_record_kind kind, uint32_t bytes,
                      struct ring_writer *writer, struct zebind_error *error);
int ring_end_record(struct zebind_context *context, const struct ring_writer *writer,
                    struct zebind_error *error);

/* Waits until the event's count is no longer `seen`, but may return sooner, and does at `end_ns`.
 * It fails if the daemon has gone. */
int ring_await(struct zebind_context *context, struct shared_event *event, uint32_t seen,
               uint64_t end_ns, struct zebind_error *error);
