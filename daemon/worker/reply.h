/* Parts of replies that several methods have. */
#pragma once

#include "proto/writer.h"
#include "worker/plan.h"

void reply_hints(struct writer *writer, const struct hint_list *hints);

/* The most that hints can take, or one hint or chunk apart from its base64. */
uint64_t reply_item_bytes(const char *text);
uint64_t reply_hints_bytes(const struct hint_list *hints);

/* Kept free in every reply, for its envelope, and for an error or a summary. */
enum {
    REPLY_RESERVE_BYTES = 8 * KIB
};

/* Fails if this much content does not fit in one reply. */
bool reply_check_fits(uint64_t bytes, struct error *error);
