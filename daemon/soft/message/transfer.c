/* What all untyped messages have in common: targets, lengths and addresses. */
#include "soft/message/transfer.h"

enum {
    STRIDED_PITCH_DWORD = 2
};

enum {
    EXTENDED_STATE_INDEX = BIT_RANGE(31, 12),
    EXTENDED_STATE_OFFSET = BIT_RANGE(31, 6),
};

void soft_transfer_set_target(struct soft_transfer *transfer, enum soft_target target,
                              unsigned alignment)
{
    unsigned bits = target == SOFT_TARGET_FLAT  ? 64
                    : target == SOFT_TARGET_SLM ? TRANSFER_SLM_ADDRESS_BITS
                                                : 32;

    transfer->target = target;
    transfer->address_mask = align_down(low_bits(bits), alignment);
}

void soft_transfer_set_channels(struct soft_transfer *transfer, unsigned channels)
{
    transfer->element_count = __builtin_popcount(channels);
    transfer->channels = channels == low_bits(transfer->element_count) ? 0 : channels;
}

void soft_message_set_state_offset(struct soft_message *message, enum soft_surface_kind kind,
                                   bool whole_descriptor)
{
    unsigned range = whole_descriptor ? EXTENDED_STATE_OFFSET : EXTENDED_STATE_INDEX;
    unsigned shift = range_shift(range) - range_shift(EXTENDED_STATE_OFFSET);

    message->surface.kind = kind;
    if (message->send.extended_in_register) {
        message->surface_mask = range_mask(range);
        message->surface_shift = shift;
    } else {
        message->surface.position =
            (message->send.extended_descriptor & range_mask(range)) >> shift;
    }
}

bool soft_message_check_lengths(const struct soft_message *message, unsigned payload_bytes,
                                unsigned response_bytes, struct error *error)
{
    const struct soft_send *send = &message->send;
    unsigned sent = (send->src0_length + send->src1_length) * message->grf_bytes;
    unsigned room = send->dst_length * message->grf_bytes;

    if (payload_bytes > MIN(sent, TRANSFER_MAX_PAYLOAD_BYTES))
        return FAIL(error, ERROR_FAULT, NULL, "its payload has %u bytes, and needs %u", sent,
                    payload_bytes);
    if (response_bytes > room)
        return FAIL(error, ERROR_FAULT, NULL, "its response has %u bytes, and room for %u",
                    response_bytes, room);
    return true;
}

static ALWAYS_INLINE void widen_addresses(uint64_t *addresses, const struct soft_transfer *transfer,
                                          const uint8_t *values, unsigned bytes, uint64_t offset)
{
    uint64_t mask = transfer->address_mask, shift = transfer->address_shift;

#pragma GCC unroll 4
    for (size_t lane = 0, count = transfer->lane_count; lane < count; lane++)
        addresses[lane] = ((soft_address_value(values, lane, bytes) << shift) + offset) & mask;
}

void soft_index_addresses(const struct soft_message *message, const struct soft_operands *operands,
                          unsigned count, uint64_t *addresses)
{
    const struct soft_transfer *transfer = &message->transfer;
    const uint64_t mask = transfer->address_mask, shift = transfer->address_shift;
    const uint64_t sign = transfer->index_is_signed ? UINT32_C(1) << 31 : 0;
    const uint8_t *values = operands->src0;
    uint64_t start = (int64_t)transfer->address_offset - (sign << shift);

    /* A surface's scalar is the address of its state. */
    if (transfer->target != SOFT_TARGET_SURFACE)
        start += soft_scalar(message, operands, 0);
    if (transfer->address_bytes == sizeof(uint64_t)) {
        for (size_t lane = 0; lane < count; lane++)
            addresses[lane] =
                (start + (soft_address_value(values, lane, sizeof(uint64_t)) << shift)) & mask;
    } else {
        for (size_t lane = 0; lane < count; lane++)
            addresses[lane] = (start + ((dword_at(values, lane) ^ sign) << shift)) & mask;
    }
}

uint32_t soft_transfer_addresses(const struct soft_message *message,
                                 const struct soft_operands *operands,
                                 uint64_t addresses[static TRANSFER_MAX_LANES])
{
    const struct soft_transfer *transfer = &message->transfer;
    const uint8_t *header = operands->src0;
    uint32_t lanes = operands->lanes & low_bits(transfer->lane_count);
    uint64_t offset = soft_transfer_offset(transfer, header);

    if (transfer->header_fields & HEADER_LANE_MASK)
        lanes &= range_get(dword_at(header, HEADER_LANE_MASK_DWORD), HEADER_LANE_MASK_RANGE);

    if (transfer->is_indexed) {
        soft_index_addresses(message, operands, transfer->lane_count, addresses);
        return lanes;
    }
    if (transfer->strided) {
        int64_t pitch = (int32_t)dword_at(header, STRIDED_PITCH_DWORD);

        offset += soft_address_value(header, 0, transfer->address_bytes);
        FOR_EACH_BIT(lane, lanes)
            addresses[lane] = (offset + lane * pitch) & transfer->address_mask;
        return lanes;
    }

    uint8_t spare[TRANSFER_MAX_LANES * sizeof(uint64_t)];
    const uint8_t *values =
        soft_payload_range(message, operands, transfer->address_position,
                           transfer->lane_count * transfer->address_bytes, spare);
    if (transfer->address_bytes == sizeof(uint32_t))
        widen_addresses(addresses, transfer, values, sizeof(uint32_t), offset);
    else if (transfer->address_bytes == sizeof(uint64_t))
        widen_addresses(addresses, transfer, values, sizeof(uint64_t), offset);
    else
        widen_addresses(addresses, transfer, values, sizeof(uint16_t), offset);
    return lanes;
}

bool soft_no_effect(UNUSED const struct soft_message *message, UNUSED struct soft_port *port,
                    UNUSED const struct soft_operands *operands)
{
    return true;
}
