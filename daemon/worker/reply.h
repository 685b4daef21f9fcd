/* Parts of replies that several methods have. */
#pragma once

#include "proto/writer.h"
#include "worker/plan.h"

/* What is still to be sent of a buffer. */
struct reading {
    struct buffer *buffer;
    uint64_t offset, end;
};

struct readings {
    struct reading *items;
    size_t count;
};

/* Writes "chunks", and takes them off the readings: a reply's worth, or all. */
void reply_chunks(struct writer *writer, struct readings *readings, bool all);
void reply_hints(struct writer *writer, const struct hint_list *hints);

/* The most that those can write. */
uint64_t reply_chunks_bytes(const struct readings *readings);
uint64_t reply_hints_bytes(const struct hint_list *hints);

/* Kept free in every reply, for its envelope, and for an error or a summary. */
enum {
    REPLY_RESERVE_BYTES = 8 * KIB
};

/* Fails if this much content does not fit in one reply. */
bool reply_check_fits(uint64_t bytes, struct error *error);
