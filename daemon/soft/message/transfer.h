/* Between the decoders of untyped messages and the handlers that carry them out. */
#pragma once

#include "soft/bits.h"
#include "soft/message/message.h"

enum {
    TRANSFER_MAX_LANES = 32,
    TRANSFER_MAX_PAYLOAD_BYTES = 2 * SOFT_MAX_LENGTH * 64,
    TRANSFER_SLM_ADDRESS_BITS = 20, /* the rest is ignored, and compilers keep tags there */
};

/* The parts of a legacy header that a message heeds. */
enum header_field {
    HEADER_OFFSET = 1 << 0,
    HEADER_BUFFER_BASE = 1 << 1,
    HEADER_LANE_MASK = 1 << 2,
};

/* Their places. A thread's r0 has the same shape, so it serves as the header for scratch. */
enum {
    HEADER_OFFSET_DWORD = 2,
    HEADER_BUFFER_BASE_DWORD = 5,
    HEADER_LANE_MASK_DWORD = 7,
};

enum {
    HEADER_BUFFER_BASE_RANGE = BIT_RANGE(31, 10),
    HEADER_MASKS_DWORDS_RANGE = BIT_RANGE(31, 31), /* an A64 message has it in place of the base */
    HEADER_LANE_MASK_RANGE = BIT_RANGE(15, 0),
};

/* Binding table indices that name no entry. */
enum {
    INDEX_FIRST_RESERVED = 240,
    INDEX_STATE_HEAP = 251,
    INDEX_BINDLESS = 252,
    INDEX_STATELESS_INCOHERENT = 253,
    INDEX_SLM = 254,
    INDEX_STATELESS = 255,
};

bool soft_gateway_decode(struct soft_message *message, const struct hw_generation *generation,
                         struct error *error);

/* Of its payload, the one that a message of SOFT_FORM_BARRIER reads. */
enum {
    SOFT_BARRIER_DWORD = 2
};

/* Whether barrier 0 holds each thread of such a group until the last has signalled with its dword.
 */
bool soft_barrier_gathers_group(const struct soft_message *message, const struct soft_port *like,
                                const uint32_t *signals);

/* The barrier that a message of SOFT_FORM_BARRIER signals. */
unsigned soft_barrier_named(const struct soft_message *message,
                            const struct soft_operands *operands);

/* These check the message's lengths, and choose its handler. */
bool soft_scatter_prepare(struct soft_message *message, struct error *error);
bool soft_block_prepare(struct soft_message *message, enum soft_form form, struct error *error);
bool soft_atomic_prepare(struct soft_message *message, struct error *error);
void soft_fence_prepare(struct soft_message *message, bool is_local);
void soft_group_barrier_prepare(struct soft_message *message, bool excuses_ended_threads);

void soft_transfer_set_target(struct soft_transfer *transfer, enum soft_target target,
                              unsigned alignment);
void soft_transfer_set_channels(struct soft_transfer *transfer, unsigned channels);

/* Takes a surface state's offset from the extended descriptor. */
void soft_message_set_state_offset(struct soft_message *message, enum soft_surface_kind kind,
                                   bool whole_descriptor);

/* Whether the instruction sends, and has room to receive, so many bytes. */
bool soft_message_check_lengths(const struct soft_message *message, unsigned payload_bytes,
                                unsigned response_bytes, struct error *error);

/* The bytes of registers that `count` elements for each lane span. */
static inline unsigned soft_transfer_data_bytes(const struct soft_transfer *transfer,
                                                unsigned count)
{
    return count ? (count - 1) * transfer->element_stride +
                       transfer->lane_count * transfer->register_bytes
                 : 0;
}

/* A range of the payload. It is put together in `spare` if it is partly in each source. */
static inline const uint8_t *soft_payload_range(const struct soft_message *message,
                                                const struct soft_operands *operands,
                                                unsigned position, unsigned size, uint8_t *spare)
{
    unsigned split = message->send.src0_length * message->grf_bytes;

    if (position + size <= split)
        return operands->src0 + position;
    if (position >= split)
        return operands->src1 + (position - split);
    memcpy(spare, operands->src0 + position, split - position);
    memcpy(spare + (split - position), operands->src1, position + size - split);
    return spare;
}

static inline uint64_t soft_address_value(const uint8_t *values, unsigned lane, unsigned bytes)
{
    uint16_t word;
    uint64_t qword;

    switch (bytes) {
    case sizeof(word):
        memcpy(&word, values + lane * sizeof(word), sizeof(word));
        return word;
    case sizeof(uint32_t):
        return dword_at(values, lane);
    case sizeof(qword):
        memcpy(&qword, values + lane * sizeof(qword), sizeof(qword));
        return qword;
    default:
        return 0;
    }
}

/* What the header and the descriptor add to each address. */
static inline uint64_t soft_transfer_offset(const struct soft_transfer *transfer,
                                            const uint8_t *header)
{
    uint64_t offset = (int64_t)transfer->address_offset;

    if (transfer->header_fields & HEADER_OFFSET)
        offset += (uint64_t)dword_at(header, HEADER_OFFSET_DWORD) << transfer->address_shift;
    if (transfer->header_fields & HEADER_BUFFER_BASE)
        offset += dword_at(header, HEADER_BUFFER_BASE_DWORD) & range_mask(HEADER_BUFFER_BASE_RANGE);
    return offset;
}

static inline uint64_t soft_block_address(const struct soft_transfer *transfer,
                                          const uint8_t *header)
{
    return (soft_address_value(header, 0, transfer->address_bytes) +
            soft_transfer_offset(transfer, header)) &
           transfer->address_mask;
}

/* Of a transfer that is_indexed, for its first lanes. */
void soft_index_addresses(const struct soft_message *message, const struct soft_operands *operands,
                          unsigned count, uint64_t *addresses);

/* Returns the lanes that take part. */
uint32_t soft_transfer_addresses(const struct soft_message *message,
                                 const struct soft_operands *operands,
                                 uint64_t addresses[static TRANSFER_MAX_LANES]);

soft_handler soft_scatter, soft_block_2d, soft_no_effect;
