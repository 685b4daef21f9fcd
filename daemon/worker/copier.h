/* SPDX-License-Identifier: MIT */
/* Has the GPU copy between a card's own memory, which we never map, and a window of system memory.
 * One copy is made at a time, on the queue of the connection's runs, while none of them is there.
 */
#pragma once

#include "core/queue.h"

/* The most that one copy moves. */
#define COPIER_WINDOW_BYTES (4 * MIB)

/* A copy begins this far into the window, since it is faster with both sides aligned alike. */
static inline uint64_t copier_lead(uint64_t card_address)
{
    return card_address % 16;
}

struct copier {
    struct queue *queue;
    struct memory *window; /* NULL until it is opened */
    struct task task;      /* of the latest copy */
};

/* Gets all the memory that copies need, unless it has it. This comes before a buffer is put on a
 * card, so that a tenant at its limit can still read that buffer. */
bool copier_open(struct copier *copier, struct error *error);
void copier_close(struct copier *copier);

/* Returns a reference to a window that nobody else uses. */
struct memory *copier_take_window(struct copier *copier, struct error *error);

/* The copy is over once its task has ended. If it has failed, `error` then says so. */
bool copier_start(struct copier *copier, const struct memory *window, struct gpu_span card,
                  bool to_card, struct error *error);
