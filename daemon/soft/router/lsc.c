/* Descriptors of the load and store cache, from Xe-HPG on: ugm, ugml, slm and tgm. Bits 19:16,
 * and all the fields of a fence, only steer caches, which we lack. */
#include "soft/router/lsc.h"

#include "soft/image/image.h"
#include "soft/message/atomic.h"
#include "soft/message/transfer.h"
#include "soft/router/descriptor.h"

/* In the extended descriptor. The offsets came with Xe2. */
enum {
    TABLE_INDEX = BIT_RANGE(31, 24),
    TABLE_OFFSET = BIT_RANGE(23, 12),
    FLAT_OFFSET = BIT_RANGE(31, 12),
    STATE_OFFSET_HIGH = BIT_RANGE(31, 19),
    STATE_OFFSET_LOW = BIT_RANGE(15, 12),
    BLOCK_X = BIT_RANGE(21, 12),
    BLOCK_Y = BIT_RANGE(31, 22),
};

enum form {
    FORM_UNKNOWN,
    FORM_VECTOR,
    FORM_STRIDED,
    FORM_QUAD,
    FORM_BLOCK_2D,
    FORM_STATUS,
    FORM_ATOMIC,
};

static const struct operation {
    enum form form;
    enum soft_access access;
} operations[OPCODE_COUNT] = {
    [OPCODE_LOAD] = {FORM_VECTOR, SOFT_READ},
    [OPCODE_LOAD_STRIDED] = {FORM_STRIDED, SOFT_READ},
    [OPCODE_LOAD_QUAD] = {FORM_QUAD, SOFT_READ},
    [OPCODE_LOAD_BLOCK_2D] = {FORM_BLOCK_2D, SOFT_READ},
    [OPCODE_LOAD_STATUS] = {FORM_STATUS, SOFT_READ},
    [OPCODE_STORE] = {FORM_VECTOR, SOFT_WRITE},
    [OPCODE_STORE_STRIDED] = {FORM_STRIDED, SOFT_WRITE},
    [OPCODE_STORE_QUAD] = {FORM_QUAD, SOFT_WRITE},
    [OPCODE_STORE_BLOCK_2D] = {FORM_BLOCK_2D, SOFT_WRITE},
    [OPCODE_STORE_UNCOMPRESSED] = {FORM_VECTOR, SOFT_WRITE},
    [OPCODE_STORE_UNCOMPRESSED_QUAD] = {FORM_QUAD, SOFT_WRITE},
};

static const uint8_t address_sizes[4] = {0, 2, 4, 8};

static uint32_t field(const struct soft_message *message, unsigned range)
{
    return range_get(message->send.descriptor, range);
}

static void decode_surface(struct soft_message *message, const struct hw_generation *generation)
{
    const struct soft_send *send = &message->send;
    enum address_type type = field(message, ADDRESS_TYPE);

    if (type != ADDRESS_BINDING_TABLE) {
        soft_message_set_state_offset(
            message, type == ADDRESS_BINDLESS ? SOFT_SURFACE_BINDLESS : SOFT_SURFACE_STATE_HEAP,
            send->extended_is_surface_offset ||
                (generation->messages.has_address_offsets && send->sfid == ISA_SFID_UGM));
    } else if (send->extended_in_register) {
        message->surface_mask = range_mask(TABLE_INDEX);
        message->surface_shift = range_shift(TABLE_INDEX);
    } else {
        message->surface.position = range_get(send->extended_descriptor, TABLE_INDEX);
    }
}

static enum soft_target decode_target(struct soft_message *message,
                                      const struct hw_generation *generation)
{
    if (message->send.sfid == ISA_SFID_SLM)
        return SOFT_TARGET_SLM;
    if (field(message, ADDRESS_TYPE) == ADDRESS_FLAT)
        return message->transfer.address_bytes == sizeof(uint64_t) ? SOFT_TARGET_FLAT
                                                                   : SOFT_TARGET_GENERAL;

    decode_surface(message, generation);
    if (message->surface.kind == SOFT_SURFACE_BINDING_TABLE &&
        (message->surface.position == INDEX_STATELESS ||
         message->surface.position == INDEX_STATELESS_INCOHERENT))
        return SOFT_TARGET_GENERAL;
    return SOFT_TARGET_SURFACE;
}

static int32_t immediate_offset(const struct soft_message *message)
{
    uint32_t extended = message->send.extended_descriptor;

    switch (field(message, ADDRESS_TYPE)) {
    case ADDRESS_FLAT:
        return range_get_signed(extended, FLAT_OFFSET);
    case ADDRESS_BINDING_TABLE:
        return range_get_signed(extended, TABLE_OFFSET);
    default:
        if (!message->send.extended_in_register)
            return 0;
        return range_get_signed(extended, STATE_OFFSET_HIGH) * 16 +
               (int32_t)range_get(extended, STATE_OFFSET_LOW);
    }
}

/* Of the extended descriptor's immediate bits, those that name the surface or give an offset. */
static uint32_t extended_fields(const struct soft_message *message,
                                const struct hw_generation *generation)
{
    bool in_register = message->send.extended_in_register;
    bool has_offset =
        generation->messages.has_address_offsets && message->send.sfid != ISA_SFID_TGM;

    switch (field(message, ADDRESS_TYPE)) {
    case ADDRESS_FLAT:
        return has_offset ? range_mask(FLAT_OFFSET) : 0;
    case ADDRESS_BINDING_TABLE:
        if (in_register)
            return 0;
        return range_mask(TABLE_INDEX) | (has_offset ? range_mask(TABLE_OFFSET) : 0);
    default:
        if (!in_register)
            return UINT32_MAX;
        return has_offset ? range_mask(STATE_OFFSET_HIGH) | range_mask(STATE_OFFSET_LOW) : 0;
    }
}

/* No page is sparse here, so every lane's is valid. */
static bool load_status(UNUSED const struct soft_message *message, UNUSED struct soft_port *port,
                        const struct soft_operands *operands)
{
    memcpy(operands->dst, &operands->lanes, sizeof(operands->lanes));
    return true;
}

static bool decode_block_2d(struct soft_message *message, const struct hw_generation *generation,
                            struct error *error)
{
    struct soft_transfer *transfer = &message->transfer;

    if (!generation->messages.has_2d_blocks || message->send.sfid == ISA_SFID_SLM ||
        field(message, ADDRESS_TYPE) != ADDRESS_FLAT ||
        transfer->memory_bytes != transfer->register_bytes)
        return FAIL(error, ERROR_FAULT, NULL, "%s has no such 2D block", generation->name);

    message->offsets[0] = range_get_signed(message->send.extended_descriptor, BLOCK_X);
    message->offsets[1] = range_get_signed(message->send.extended_descriptor, BLOCK_Y);

    bool prefetches = transfer->access == SOFT_READ && !message->send.dst_length;
    message->form = prefetches ? SOFT_FORM_OTHER : SOFT_FORM_BLOCK_2D;
    message->handler = prefetches ? soft_no_effect : soft_block_2d;
    return true;
}

static bool decode_transposed(struct soft_message *message, struct error *error)
{
    struct soft_transfer *transfer = &message->transfer;

    if (transfer->memory_bytes != transfer->register_bytes)
        return FAIL(error, ERROR_FAULT, NULL, "its data size cannot be transposed");

    transfer->address_mask &= ~(uint64_t)(MIN(transfer->memory_bytes, sizeof(uint32_t)) - 1);
    transfer->block_bytes = transfer->element_count * transfer->memory_bytes;
    transfer->data_position = transfer->access == SOFT_WRITE ? message->grf_bytes : 0;
    return soft_block_prepare(message, SOFT_FORM_BLOCK, error);
}

/* Registers are laid out for at least one register's worth of dwords, however few lanes run. */
static void set_lanes(struct soft_message *message)
{
    struct soft_transfer *transfer = &message->transfer;
    unsigned grf_bytes = message->grf_bytes;
    unsigned width = MAX(message->send.lane_count, grf_bytes / sizeof(uint32_t));
    unsigned address_bytes =
        (transfer->strided ? 1 : message->send.lane_count) * transfer->address_bytes;

    transfer->lane_count = message->send.lane_count;
    transfer->element_stride = align_up(width * transfer->register_bytes, grf_bytes);
    transfer->data_position = align_up(address_bytes, grf_bytes);
    if (message->send.src1_length)
        transfer->data_position =
            MAX(transfer->data_position, message->send.src0_length * grf_bytes);
}

static bool decode_lanes(struct soft_message *message, enum form form, struct error *error)
{
    struct soft_transfer *transfer = &message->transfer;

    transfer->element_count = vector_sizes[field(message, VECTOR_SIZE)];
    transfer->strided = form == FORM_STRIDED;
    if (form == FORM_QUAD) {
        soft_transfer_set_channels(transfer, field(message, CHANNELS));
        if (!transfer->element_count)
            return FAIL(error, ERROR_FAULT, NULL, "all its channels are disabled");
    } else if (field(message, TRANSPOSED)) {
        if (form != FORM_VECTOR || message->send.lane_count != 1)
            return FAIL(error, ERROR_FAULT, NULL,
                        "only one lane's load or store can be transposed");
        return decode_transposed(message, error);
    }

    set_lanes(message);
    if (form == FORM_STATUS) {
        message->handler = load_status;
        return soft_message_check_lengths(message, 0, sizeof(uint32_t), error);
    }
    if (form != FORM_ATOMIC)
        return soft_scatter_prepare(message, error);
    if (transfer->element_count != 1)
        return FAIL(error, ERROR_FAULT, NULL, "atomic operations take no vectors");
    return soft_atomic_prepare(message, error);
}

bool soft_lsc_decode(struct soft_message *message, const struct hw_generation *generation,
                     struct error *error)
{
    struct soft_transfer *transfer = &message->transfer;
    unsigned opcode = field(message, OPCODE), data_size = field(message, DATA_SIZE);
    enum soft_atomic atomic = soft_atomic_from_lsc(opcode);
    enum form form = atomic ? FORM_ATOMIC : operations[opcode].form;

    if (!soft_refuse_bits(message->send.descriptor,
                          range_mask(RESERVED_LOW) | range_mask(RESERVED_HIGH), "descriptor",
                          error))
        return false;
    if (opcode == OPCODE_FENCE) {
        soft_fence_prepare(message, message->send.sfid == ISA_SFID_SLM);
        return true;
    }
    if (!soft_refuse_bits(message->send.extended_descriptor, ~extended_fields(message, generation),
                          "extended descriptor", error))
        return false;
    if (message->send.sfid == ISA_SFID_SLM && field(message, ADDRESS_TYPE) != ADDRESS_FLAT)
        return FAIL(error, ERROR_FAULT, NULL, "SLM has no surfaces");
    if (message->send.sfid == ISA_SFID_TGM) {
        if (field(message, ADDRESS_TYPE) == ADDRESS_FLAT)
            return FAIL(error, ERROR_FAULT, NULL, "it names no surface");
        decode_surface(message, generation);
        return soft_lsc_typed_decode(message, generation, error);
    }

    *transfer = (struct soft_transfer){
        .access = operations[opcode].access,
        .address_offset = immediate_offset(message),
        .address_bytes = address_sizes[field(message, ADDRESS_SIZE)],
        .memory_bytes = data_sizes[data_size].memory_bytes,
        .register_bytes = data_sizes[data_size].register_bytes,
        .in_high_half = data_size == DATA_16_IN_HIGH_HALF,
        .atomic_operation = atomic,
    };
    if (form == FORM_UNKNOWN)
        return FAIL(error, ERROR_FAULT, NULL, "opcode %u is not implemented", opcode);
    if (!transfer->memory_bytes)
        return FAIL(error, ERROR_FAULT, NULL, "its data size is reserved");
    if (!message->send.src0_length)
        return FAIL(error, ERROR_FAULT, NULL, "it has no address");
    if (form == FORM_BLOCK_2D)
        return decode_block_2d(message, generation, error);
    if (!transfer->address_bytes)
        return FAIL(error, ERROR_FAULT, NULL, "its address size is reserved");

    soft_transfer_set_target(transfer, decode_target(message, generation), 1);
    return decode_lanes(message, form, error);
}
