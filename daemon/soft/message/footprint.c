/* SPDX-License-Identifier: MIT */
#include "soft/message/footprint.h"

static uint64_t lane_elements(const struct soft_message *message)
{
    const struct soft_transfer *transfer = &message->transfer;

    if (message->form == SOFT_FORM_ATOMIC)
        return 1;
    return transfer->channels ?: low_bits(transfer->element_count);
}

static void find_lanes(const struct soft_message *message, const struct soft_operands *operands,
                       struct soft_footprint *footprint)
{
    const struct soft_transfer *transfer = &message->transfer;
    const uint64_t elements = lane_elements(message);
    const unsigned first = (transfer->access == SOFT_READ ? 0 : transfer->data_position) +
                           (transfer->in_high_half ? sizeof(uint16_t) : 0);
    struct soft_piece *piece = footprint->pieces;
    uint64_t addresses[TRANSFER_MAX_LANES];

    FOR_EACH_BIT(lane, soft_transfer_addresses(message, operands, addresses)) {
        struct soft_run *run = &footprint->runs[footprint->run_count++];
        unsigned position = first + lane * transfer->register_bytes;

        *run = (struct soft_run){piece, .lane = lane};
        for (uint64_t left = elements; left; left &= left - 1, run->count++) {
            *piece++ = (struct soft_piece){addresses[lane] +
                                               __builtin_ctzll(left) * transfer->memory_bytes,
                                           position, transfer->memory_bytes};
            position += transfer->element_stride;
        }
    }
}

void soft_find_footprint(const struct soft_message *message, const struct soft_operands *operands,
                         struct soft_footprint *footprint)
{
    unsigned count = 0;

    footprint->run_count = 0;
    if (!operands->lanes)
        return;
    if (soft_has_lanes(message))
        find_lanes(message, operands, footprint);
    else if (message->form == SOFT_FORM_BLOCK || message->form == SOFT_FORM_SCRATCH_BLOCK)
        count = soft_block_pieces(message, operands, footprint->pieces);
    else if (message->form == SOFT_FORM_BLOCK_2D)
        count = soft_block_2d_pieces(message, operands, footprint->pieces);
    if (count)
        footprint->runs[footprint->run_count++] =
            (struct soft_run){footprint->pieces, count, __builtin_ctz(operands->lanes)};
}

unsigned soft_blame_lane(const struct soft_message *message, const struct soft_operands *operands,
                         uint64_t address)
{
    uint64_t addresses[TRANSFER_MAX_LANES];

    if (soft_has_lanes(message)) {
        uint64_t lane_bytes =
            (64 - __builtin_clzll(lane_elements(message))) * message->transfer.memory_bytes;

        FOR_EACH_BIT(lane, soft_transfer_addresses(message, operands, addresses)) {
            if (address - addresses[lane] < lane_bytes)
                return lane;
        }
    }
    return operands->lanes ? __builtin_ctz(operands->lanes) : 0;
}
