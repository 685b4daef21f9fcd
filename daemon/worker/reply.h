/* Parts of replies that several methods have. */
#pragma once

#include "core/list.h"
#include "launch/printf.h"
#include "proto/schema.h"
#include "worker/call.h"

struct placed_hint {
    struct hint hint;
    struct count dispatch;
    unsigned dimensions;
};

struct hint_list {
    struct placed_hint *items;
    size_t count;
};

/* Those of the program, then those of each launch; at most MAX_HINTS. Either may be NULL. */
struct hint_list hints_of(const struct list *list, const struct program *program,
                          struct arena *arena);

void reply_hints(struct writer *writer, const struct hint_list *hints);

#define REPLY_PRINTF_PIECE_BYTES (256 * KIB)

/* Writes "printf", if there is any, and takes it from the output: a piece, or else all. */
void reply_printf(struct writer *writer, struct printf_output *output, bool in_pieces);

/* The most that hints can take, or one hint or chunk apart from its base64. */
uint64_t reply_item_bytes(const char *text);
uint64_t reply_hints_bytes(const struct hint_list *hints);

/* Kept free in every reply, for its envelope, and for an error or a summary. */
enum {
    REPLY_RESERVE_BYTES = 8 * KIB
};

/* Fails if this much content does not fit in one reply, or in the tenant's memory. */
bool reply_check_fits(struct call *call, uint64_t bytes, struct error *error);
