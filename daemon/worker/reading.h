/* SPDX-License-Identifier: MIT */
/* The ranges of buffers that a call sends back: as chunks of its replies, or to its files. */
#pragma once

#include "worker/call.h"

/* What is still to be sent of a range. */
struct reading {
    struct buffer *buffer;
    uint64_t offset, end;

    const struct client_file *file; /* NULL for chunks */
    uint64_t file_offset;
    const char *file_field;

    uint64_t ready_end; /* up to here it is in its file, or where the CPU can read it */
    uint8_t *fetched;   /* the bytes from `offset` on, of a buffer that is on a card */
};

struct readings {
    struct reading *items; /* with room for all that are added */
    size_t count;
    uint8_t *fetched; /* holds what has come from a card */
    uint64_t fetched_room;
};

/* `file_field` names the request's "fd" within the call. Any other InvalidJob's field is within the
 * request. */
bool readings_add(struct readings *readings, const struct call *call, struct buffer *buffer,
                  const struct read_request *request, const char *file_field, struct error *error);

/* The most that their chunks can take in replies. */
uint64_t readings_chunk_bytes(const struct readings *readings);

/* Pays for the memory that they will pass through. */
bool readings_reserve(const struct readings *readings, struct call *call, struct error *error);

/* Adds the transfers that must come before the next reply, and says whether there are any. */
bool readings_fetch(struct readings *readings, struct call *call);

/* Writes "chunks", and takes them off the readings: with "more" a reply's worth, else all. */
void readings_write(struct readings *readings, const struct call *call, struct writer *writer);
