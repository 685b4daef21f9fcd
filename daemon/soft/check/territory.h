/* SPDX-License-Identifier: MIT */
/* From a message's own addresses to the memory that they are in, if any. */
#pragma once

#include "soft/check/state.h"

/* What one message can reach. */
struct territory {
    const struct check_thread *thread;
    enum soft_target target;
    uint64_t base, limit;                     /* of a surface or a heap */
    const struct soft_private *private_space; /* where a stray address was meant to be, or NULL */
    const struct soft_range *recent;
};

/* Where an element is. */
struct spot {
    struct soft_location location;
    uint8_t stray_bytes;            /* a mask of those that are out of bounds */
    const struct soft_range *range; /* of global or local memory, if one holds all of it */
    uint64_t private_offset;        /* among all of the thread's private memory */
    uint64_t gpu_address;           /* or the offset in local memory */
};

/* False if the message is about to fault over its surface. */
bool territory_open(struct territory *territory, const struct check_thread *thread,
                    const struct soft_message *message, const struct soft_operands *operands);

void territory_find(struct territory *territory, const struct soft_piece *piece, struct spot *spot);

/* The same, but quicker, if `spot` is that of an earlier piece: most are in one range. */
static inline void territory_move(struct territory *territory, const struct soft_piece *from,
                                  const struct soft_piece *to, struct spot *spot)
{
    const uint64_t address = spot->location.address + (to->address - from->address);

    if (spot->range && to->bytes == from->bytes &&
        range_fits(address - spot->range->span.address, to->bytes, spot->range->span.size) &&
        range_fits(to->address, to->bytes, territory->limit))
        spot->gpu_address = spot->location.address = address;
    else
        territory_find(territory, to, spot);
}

uint64_t territory_private_bytes(const struct soft_watch *watch);
