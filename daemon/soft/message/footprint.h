/* SPDX-License-Identifier: MIT */
/* The memory that an untyped message is about to touch, for those who watch a kernel. */
#pragma once

#include "soft/message/transfer.h"

/* An element. Its address is the message's own: flat, or within a surface, a heap or SLM. */
struct soft_piece {
    uint64_t address;
    uint16_t position; /* of its register's bytes, in the payload or the response */
    uint8_t bytes;
};

/* The pieces of one lane, or of a whole block, by rising address. */
struct soft_run {
    struct soft_piece *pieces;
    uint16_t count;
    uint8_t lane;
};

struct soft_footprint {
    unsigned run_count;
    struct soft_run runs[TRANSFER_MAX_LANES];
    struct soft_piece pieces[TRANSFER_MAX_PAYLOAD_BYTES];
};

static inline bool soft_has_footprint(const struct soft_message *message)
{
    return message->form >= SOFT_FORM_SCATTER && message->form <= SOFT_FORM_BLOCK_2D;
}

/* A message that moves nothing, or is malformed, has no runs. */
void soft_find_footprint(const struct soft_message *message, const struct soft_operands *operands,
                         struct soft_footprint *footprint);

/* For the above, from the files that know each shape. They return how many pieces there are. */
unsigned soft_block_pieces(const struct soft_message *message, const struct soft_operands *operands,
                           struct soft_piece *pieces);
unsigned soft_block_2d_pieces(const struct soft_message *message,
                              const struct soft_operands *operands, struct soft_piece *pieces);

/* The scratch surface that a scratch block's header names. */
struct soft_surface soft_scratch_surface(const struct soft_operands *operands);

/* The lane of a message that reached for this flat address, or else its first. */
unsigned soft_blame_lane(const struct soft_message *message, const struct soft_operands *operands,
                         uint64_t address);
