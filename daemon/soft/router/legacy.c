/* Descriptors of the data ports that came before LSC: dc0, dc1, dc2 and the constant cache. The
 * bits that have no name here only steer caches, which we lack: "invalidate after read", a fence's
 * flushes, and an A64 message's index, which says whether it is coherent. */
#include "soft/image/image.h"
#include "soft/message/atomic.h"
#include "soft/message/transfer.h"
#include "soft/router/descriptor.h"

#define OWORD_BYTES 16
#define HWORD_BYTES 32

enum {
    TABLE_INDEX = BIT_RANGE(7, 0),
    MESSAGE_TYPE = BIT_RANGE(18, 14),
    HAS_HEADER = BIT_RANGE(19, 19),
    RESERVED = BIT_RANGE(31, 29),

    BLOCK_SIZE = BIT_RANGE(10, 8),
    BLOCK_RESERVED = BIT_RANGE(12, 11),
    BLOCK_OF_HWORDS = BIT_RANGE(13, 13),
    A64_BLOCK_KIND = BIT_RANGE(12, 11),

    MEDIA_BLOCK_RESERVED = BIT_RANGE(13, 11),

    SCRATCH_HWORD = BIT_RANGE(11, 0),
    SCRATCH_SIZE = BIT_RANGE(13, 12),
    SCRATCH_RESERVED = BIT_RANGE(14, 14),
    SCRATCH_MASKS_DWORDS = BIT_RANGE(16, 16), /* as it always does from Gen11 on */
    SCRATCH_WRITES = BIT_RANGE(17, 17),
    IS_SCRATCH = BIT_RANGE(18, 18),

    SCATTERED_SIMD16 = BIT_RANGE(8, 8),
    SCATTERED_COUNT = BIT_RANGE(11, 10),
    SCATTERED_RESERVED = BIT_RANGE(12, 12),
    A64_SCATTERED_KIND = BIT_RANGE(9, 8),
    A64_SCATTERED_SIMD16 = BIT_RANGE(12, 12),

    UNTYPED_DISABLED_CHANNELS = BIT_RANGE(11, 8),
    UNTYPED_SIMD = BIT_RANGE(13, 12),

    ATOMIC_OPERATION = BIT_RANGE(11, 8),
    ATOMIC_FLOAT_OPERATION = BIT_RANGE(10, 8),
    ATOMIC_FLOAT_RESERVED = BIT_RANGE(11, 11),
    ATOMIC_SIMD8 = BIT_RANGE(12, 12),
    A64_ATOMIC_ON_QWORDS = BIT_RANGE(12, 12),
    ATOMIC_RETURNS = BIT_RANGE(13, 13),
};

enum a64_block_kind {
    A64_BLOCK_OWORDS,
    A64_BLOCK_UNALIGNED_OWORDS,
    A64_BLOCK_DUAL,
    A64_BLOCK_HWORDS,
};

enum untyped_simd {
    UNTYPED_SIMD16 = 1,
    UNTYPED_SIMD8,
};

enum {
    BLOCK_SIZE_HIGH_OWORD = 1,
    MAX_BLOCK_OWORDS = 8, /* twice that from Xe-HPG on */
    MAX_BLOCK_HWORDS = 8,
    ATOMIC_WIDE_COMPARE_EXCHANGE = 0,
};

enum form {
    FORM_UNKNOWN,
    FORM_OWORD_BLOCK,
    FORM_UNALIGNED_BLOCK,
    FORM_A64_BLOCK,
    FORM_SCATTERED,
    FORM_A64_SCATTERED,
    FORM_UNTYPED,
    FORM_ATOMIC,
    FORM_FLOAT_ATOMIC,
    FORM_FENCE,
    FORM_TYPED,
    FORM_MEDIA_BLOCK,
    FORM_COUNT
};

static const unsigned reserved_ranges[FORM_COUNT] = {
    [FORM_OWORD_BLOCK] = BLOCK_RESERVED,       [FORM_UNALIGNED_BLOCK] = BLOCK_RESERVED,
    [FORM_SCATTERED] = SCATTERED_RESERVED,     [FORM_FLOAT_ATOMIC] = ATOMIC_FLOAT_RESERVED,
    [FORM_MEDIA_BLOCK] = MEDIA_BLOCK_RESERVED,
};

struct message_type {
    const char *name;
    enum form form;
    enum soft_access access;
    uint8_t element_bytes;
    bool a64;
    enum hw_isa since;
};

#define TYPE_COUNT 32

static const struct message_type dc0_types[TYPE_COUNT] = {
    [0] = {"oword block read", FORM_OWORD_BLOCK, .access = SOFT_READ},
    [1] = {"unaligned block read", FORM_UNALIGNED_BLOCK, .access = SOFT_READ},
    [2] = {.name = "oword dual block read"},
    [3] = {"dword scattered read", FORM_SCATTERED, SOFT_READ, .element_bytes = 4},
    [4] = {"byte scattered read", FORM_SCATTERED, SOFT_READ, .element_bytes = 1},
    [5] = {"qword scattered read", FORM_SCATTERED, SOFT_READ, 8, .since = HW_ISA_XE_HPG},
    [7] = {"memory fence", .form = FORM_FENCE},
    [8] = {"oword block write", FORM_OWORD_BLOCK, .access = SOFT_WRITE},
    [9] = {"unaligned block write", FORM_UNALIGNED_BLOCK, SOFT_WRITE, .since = HW_ISA_XE_HPG},
    [10] = {.name = "oword dual block write"},
    [11] = {"dword scattered write", FORM_SCATTERED, SOFT_WRITE, .element_bytes = 4},
    [12] = {"byte scattered write", FORM_SCATTERED, SOFT_WRITE, .element_bytes = 1},
    [13] = {"qword scattered write", FORM_SCATTERED, SOFT_WRITE, 8, .since = HW_ISA_XE_HPG},
};

static const struct message_type dc1_types[TYPE_COUNT] = {
    [1] = {"untyped read", FORM_UNTYPED, .access = SOFT_READ},
    [2] = {"untyped atomic", FORM_ATOMIC, .element_bytes = 4},
    [3] = {"untyped 16-bit atomic", FORM_ATOMIC, .element_bytes = 2, .since = HW_ISA_XE_LP},
    [4] = {"media block read", .form = FORM_MEDIA_BLOCK},
    [5] = {"typed read", .form = FORM_TYPED},
    [6] = {"typed atomic", .form = FORM_TYPED},
    [7] = {"typed 16-bit atomic", FORM_TYPED, .since = HW_ISA_XE_LP},
    [9] = {"untyped write", FORM_UNTYPED, .access = SOFT_WRITE},
    [10] = {"media block write", .form = FORM_MEDIA_BLOCK},
    [11] = {.name = "atomic counter"},
    [12] = {.name = "16-bit atomic counter"},
    [13] = {"typed write", .form = FORM_TYPED},
    [16] = {"A64 scattered read", FORM_A64_SCATTERED, SOFT_READ, .a64 = true},
    [17] = {"A64 untyped read", FORM_UNTYPED, SOFT_READ, .a64 = true},
    [18] = {"A64 atomic", FORM_ATOMIC, .element_bytes = 4, .a64 = true},
    [19] = {"A64 16-bit atomic", FORM_ATOMIC, .element_bytes = 2, true, HW_ISA_XE_LP},
    [20] = {"A64 block read", FORM_A64_BLOCK, SOFT_READ, .a64 = true},
    [21] = {"A64 block write", FORM_A64_BLOCK, SOFT_WRITE, .a64 = true},
    [25] = {"A64 untyped write", FORM_UNTYPED, SOFT_WRITE, .a64 = true},
    [26] = {"A64 scattered write", FORM_A64_SCATTERED, SOFT_WRITE, .a64 = true},
    [27] = {"float atomic", FORM_FLOAT_ATOMIC, .element_bytes = 4, .since = HW_ISA_GEN9},
    [28] = {"half atomic", FORM_FLOAT_ATOMIC, .element_bytes = 2, .since = HW_ISA_XE_LP},
    [29] = {"A64 float atomic", FORM_FLOAT_ATOMIC, .element_bytes = 4, true, HW_ISA_GEN9},
    [30] = {"A64 half atomic", FORM_FLOAT_ATOMIC, .element_bytes = 2, true, HW_ISA_XE_LP},
};

static const struct message_type constant_cache_types[TYPE_COUNT] = {
    [0] = {"oword block read", FORM_OWORD_BLOCK, .access = SOFT_READ},
    [1] = {"unaligned block read", FORM_UNALIGNED_BLOCK, .access = SOFT_READ},
    [2] = {.name = "oword dual block read"},
    [3] = {"dword scattered read", FORM_SCATTERED, SOFT_READ, .element_bytes = 4},
    /* Gen9 moved the sampler cache's messages here. */
    [4] = {"unaligned block read", FORM_UNALIGNED_BLOCK, SOFT_READ, .since = HW_ISA_GEN9},
    [5] = {"media block read", FORM_MEDIA_BLOCK, .since = HW_ISA_GEN9},
};

/* On Gen8, dc2 is the sampler cache. */
static const struct message_type sampler_cache_types[TYPE_COUNT] = {
    [1] = {"unaligned block read", FORM_UNALIGNED_BLOCK, .access = SOFT_READ},
    [4] = {"media block read", .form = FORM_MEDIA_BLOCK},
};

static uint32_t field(const struct soft_message *message, unsigned range)
{
    return range_get(message->send.descriptor, range);
}

static bool check_reserved(const struct soft_message *message, unsigned range, struct error *error)
{
    return soft_refuse_bits(message->send.descriptor, range_mask(range) | range_mask(RESERVED),
                            "descriptor", error);
}

static enum soft_target decode_table_index(struct soft_message *message)
{
    unsigned index = field(message, TABLE_INDEX);

    if (index == INDEX_SLM)
        return SOFT_TARGET_SLM;
    if (index == INDEX_STATELESS || index == INDEX_STATELESS_INCOHERENT)
        return SOFT_TARGET_GENERAL;

    if (index == INDEX_BINDLESS || index == INDEX_STATE_HEAP)
        soft_message_set_state_offset(
            message, index == INDEX_BINDLESS ? SOFT_SURFACE_BINDLESS : SOFT_SURFACE_STATE_HEAP,
            message->send.extended_is_surface_offset);
    else
        message->surface = (struct soft_surface){SOFT_SURFACE_BINDING_TABLE, index};
    return SOFT_TARGET_SURFACE;
}

/* `header_fields` apply if there is a header, and the target is not flat. */
static void set_addressing(struct soft_message *message, const struct message_type *type,
                           unsigned alignment, unsigned header_fields)
{
    struct soft_transfer *transfer = &message->transfer;
    enum soft_target target = type->a64 ? SOFT_TARGET_FLAT : decode_table_index(message);

    soft_transfer_set_target(transfer, target, alignment);
    transfer->access = type->access;
    if (field(message, HAS_HEADER) && !type->a64)
        transfer->header_fields =
            header_fields | (target == SOFT_TARGET_GENERAL ? HEADER_BUFFER_BASE : 0);
}

/* The payload is a header, if any, then the addresses, then each element for all lanes. */
static void set_lanes(struct soft_message *message, const struct message_type *type, unsigned lanes,
                      unsigned element_bytes)
{
    struct soft_transfer *transfer = &message->transfer;
    unsigned grf_bytes = message->grf_bytes;

    /* Wider registers have no SIMD8 messages. */
    lanes = MAX(lanes, grf_bytes / sizeof(uint32_t));

    transfer->lane_count = lanes;
    transfer->memory_bytes = element_bytes;
    transfer->register_bytes = MAX(element_bytes, sizeof(uint32_t));
    transfer->element_stride = lanes * transfer->register_bytes;
    transfer->address_bytes = type->a64 ? sizeof(uint64_t) : sizeof(uint32_t);
    transfer->address_position = field(message, HAS_HEADER) * grf_bytes;
    transfer->data_position = transfer->address_position + lanes * transfer->address_bytes;
}

static bool finish_block(struct soft_message *message, enum soft_form form, struct error *error)
{
    if (!field(message, HAS_HEADER))
        return FAIL(error, ERROR_FAULT, NULL, "it has no header");
    if (message->transfer.access == SOFT_WRITE)
        message->transfer.data_position += message->grf_bytes;
    return soft_block_prepare(message, form, error);
}

/* 0 for a size that is reserved. An A64 message counts hwords as it does owords, from 1, and dc0
 * counts them from 0: so nGEN sends the one, and IGC the other. */
static unsigned block_bytes(const struct soft_message *message, const struct message_type *type,
                            bool hwords, const struct hw_message_traits *traits)
{
    unsigned size = field(message, BLOCK_SIZE);

    if (hwords) {
        unsigned count = 1U << size >> type->a64;

        return count <= MAX_BLOCK_HWORDS ? count * HWORD_BYTES : 0;
    }

    unsigned count = MAX(1U << size >> 1, 1);
    return count <= (traits->has_large_blocks ? 2U : 1U) * MAX_BLOCK_OWORDS ? count * OWORD_BYTES
                                                                            : 0;
}

static enum soft_block_mask block_mask(const struct soft_message *message,
                                       const struct message_type *type, bool hwords,
                                       const struct hw_message_traits *traits)
{
    if (hwords)
        return traits->has_channel_mode ? SOFT_BLOCK_BY_HEADER : SOFT_BLOCK_DWORDS;

    bool unaligned = type->a64 ? field(message, A64_BLOCK_KIND) == A64_BLOCK_UNALIGNED_OWORDS
                               : type->form == FORM_UNALIGNED_BLOCK;
    return unaligned && type->access == SOFT_READ ? SOFT_BLOCK_WHOLE : SOFT_BLOCK_DWORDS;
}

static bool decode_block(struct soft_message *message, const struct message_type *type,
                         const struct hw_generation *generation, struct error *error)
{
    struct soft_transfer *transfer = &message->transfer;
    unsigned kind = field(message, A64_BLOCK_KIND);
    bool hwords = type->a64
                      ? kind == A64_BLOCK_HWORDS
                      : generation->messages.has_large_blocks &&
                            message->send.sfid == ISA_SFID_DC0 && field(message, BLOCK_OF_HWORDS);

    if (type->a64 && kind == A64_BLOCK_DUAL)
        return FAIL(error, ERROR_FAULT, NULL, "dual blocks are not implemented");

    set_addressing(message, type, sizeof(uint32_t), HEADER_OFFSET);
    transfer->address_bytes = type->a64 ? sizeof(uint64_t) : 0;
    if (type->form == FORM_OWORD_BLOCK)
        transfer->address_shift = log2_ceil(hwords ? HWORD_BYTES : OWORD_BYTES);
    if (!hwords && field(message, BLOCK_SIZE) == BLOCK_SIZE_HIGH_OWORD)
        transfer->data_position = OWORD_BYTES;
    transfer->block_bytes = block_bytes(message, type, hwords, &generation->messages);
    transfer->block_mask = block_mask(message, type, hwords, &generation->messages);
    return finish_block(message, SOFT_FORM_BLOCK, error);
}

static bool decode_scratch(struct soft_message *message, const struct hw_generation *generation,
                           struct error *error)
{
    message->transfer = (struct soft_transfer){
        .target = generation->has_compute_walker ? SOFT_TARGET_SURFACE : SOFT_TARGET_GENERAL,
        .access = field(message, SCRATCH_WRITES) ? SOFT_WRITE : SOFT_READ,
        .address_offset = field(message, SCRATCH_HWORD) * HWORD_BYTES,
        .block_mask = field(message, SCRATCH_MASKS_DWORDS) || !generation->messages.has_channel_mode
                          ? SOFT_BLOCK_DWORDS
                          : SOFT_BLOCK_OWORDS,
        .block_bytes = HWORD_BYTES << field(message, SCRATCH_SIZE),
    };
    return finish_block(message, SOFT_FORM_SCRATCH_BLOCK, error);
}

/* Bytes come several to a lane's dword; dwords and qwords come as vectors. */
static bool decode_scattered(struct soft_message *message, const struct message_type *type,
                             struct error *error)
{
    static const uint8_t a64_element_bytes[4] = {1, 4, 8};
    unsigned bytes =
        type->a64 ? a64_element_bytes[field(message, A64_SCATTERED_KIND)] : type->element_bytes;
    unsigned count = 1U << field(message, SCATTERED_COUNT);
    bool simd16 = field(message, type->a64 ? A64_SCATTERED_SIMD16 : SCATTERED_SIMD16);

    if (!bytes)
        return FAIL(error, ERROR_FAULT, NULL, "returning a status is not implemented");
    if (!type->a64 && bytes == 1 && count > sizeof(uint32_t))
        return FAIL(error, ERROR_FAULT, NULL, "its data size is reserved");

    set_addressing(message, type, MIN(bytes, sizeof(uint32_t)), HEADER_OFFSET);
    set_lanes(message, type, simd16 ? 16 : 8, bytes == 1 ? count : bytes);
    message->transfer.element_count = bytes == 1 ? 1 : count;
    if (!type->a64 && bytes == sizeof(uint32_t))
        message->transfer.address_shift = log2_ceil(bytes);
    return soft_scatter_prepare(message, error);
}

static bool decode_untyped(struct soft_message *message, const struct message_type *type,
                           struct error *error)
{
    unsigned simd = field(message, UNTYPED_SIMD);
    unsigned channels = range_get(~message->send.descriptor, UNTYPED_DISABLED_CHANNELS);

    if (simd != UNTYPED_SIMD16 && simd != UNTYPED_SIMD8)
        return FAIL(error, ERROR_FAULT, NULL, "SIMD4x2 is not implemented");
    if (!channels)
        return FAIL(error, ERROR_FAULT, NULL, "all its channels are disabled");

    set_addressing(message, type, sizeof(uint32_t), HEADER_LANE_MASK);
    set_lanes(message, type, simd == UNTYPED_SIMD16 ? 16 : 8, sizeof(uint32_t));
    soft_transfer_set_channels(&message->transfer, channels);
    return soft_scatter_prepare(message, error);
}

static bool decode_atomic(struct soft_message *message, const struct message_type *type,
                          struct error *error)
{
    static const struct {
        uint8_t operation;
        bool on_doubles;
    } float_operations[] = {
        [1] = {SOFT_ATOMIC_FLOAT_MAX, false},        {SOFT_ATOMIC_FLOAT_MIN, false},
        {SOFT_ATOMIC_FLOAT_COMPARE_EXCHANGE, false}, {SOFT_ATOMIC_FLOAT_ADD, false},
        {SOFT_ATOMIC_FLOAT_SUBTRACT, false},         {SOFT_ATOMIC_FLOAT_ADD, true},
        {SOFT_ATOMIC_FLOAT_SUBTRACT, true},
    };
    enum soft_atomic operation = soft_atomic_from_legacy(field(message, ATOMIC_OPERATION));
    unsigned bytes = type->element_bytes;

    if (type->form == FORM_FLOAT_ATOMIC) {
        operation = float_operations[field(message, ATOMIC_FLOAT_OPERATION)].operation;
        if (float_operations[field(message, ATOMIC_FLOAT_OPERATION)].on_doubles)
            bytes = sizeof(double);
    } else if (type->a64 && bytes == sizeof(uint32_t) && field(message, A64_ATOMIC_ON_QWORDS)) {
        bytes = sizeof(uint64_t);
    } else if (field(message, ATOMIC_OPERATION) == ATOMIC_WIDE_COMPARE_EXCHANGE) {
        operation = SOFT_ATOMIC_COMPARE_EXCHANGE;
        bytes *= 2;
    }

    set_addressing(message, type, 1, HEADER_LANE_MASK);
    set_lanes(message, type, type->a64 || field(message, ATOMIC_SIMD8) ? 8 : 16, bytes);
    message->transfer.atomic_operation = operation;
    if (!field(message, ATOMIC_RETURNS))
        message->send.dst_length = 0;
    return soft_atomic_prepare(message, error);
}

static bool decode_form(struct soft_message *message, const struct message_type *type,
                        const struct hw_generation *generation, struct error *error)
{
    switch (type->form) {
    case FORM_OWORD_BLOCK:
    case FORM_UNALIGNED_BLOCK:
    case FORM_A64_BLOCK:
        return decode_block(message, type, generation, error);
    case FORM_SCATTERED:
    case FORM_A64_SCATTERED:
        return decode_scattered(message, type, error);
    case FORM_UNTYPED:
        return decode_untyped(message, type, error);
    case FORM_ATOMIC:
    case FORM_FLOAT_ATOMIC:
        return decode_atomic(message, type, error);
    case FORM_FENCE:
        soft_fence_prepare(message, field(message, TABLE_INDEX) == INDEX_SLM);
        return true;
    case FORM_TYPED:
        soft_legacy_decode_surface(message);
        return soft_typed_decode(message, generation, error);
    case FORM_MEDIA_BLOCK:
        soft_legacy_decode_surface(message);
        return soft_media_block_decode(message, generation, error);
    default:
        return FAIL(error, ERROR_FAULT, NULL, "not implemented");
    }
}

void soft_legacy_decode_surface(struct soft_message *message)
{
    if (decode_table_index(message) != SOFT_TARGET_SURFACE)
        message->surface =
            (struct soft_surface){SOFT_SURFACE_BINDING_TABLE, field(message, TABLE_INDEX)};
}

bool soft_legacy_decode(struct soft_message *message, const struct hw_generation *generation,
                        struct error *error)
{
    enum isa_sfid sfid = message->send.sfid;
    const struct message_type *types = sfid == ISA_SFID_DC0   ? dc0_types
                                       : sfid == ISA_SFID_DC1 ? dc1_types
                                       : sfid == ISA_SFID_DC2 ? sampler_cache_types
                                                              : constant_cache_types;
    const struct message_type *type = &types[field(message, MESSAGE_TYPE)];

    if (!generation->messages.has_legacy_ports)
        return FAIL(error, ERROR_FAULT, NULL, "%s has no such data port", generation->name);
    if (sfid == ISA_SFID_DC2 && !generation->messages.has_sampler_cache_port)
        return FAIL(error, ERROR_FAULT, NULL, "scaled messages are not implemented");
    if (field(message, HAS_HEADER) && !message->send.src0_length)
        return FAIL(error, ERROR_FAULT, NULL, "its header is missing");
    if (sfid == ISA_SFID_DC0 && field(message, IS_SCRATCH))
        return check_reserved(message, SCRATCH_RESERVED, error) &&
               decode_scratch(message, generation, error);
    if (!type->name || generation->isa < type->since)
        return FAIL(error, ERROR_FAULT, NULL, "type %u is not implemented for %s",
                    field(message, MESSAGE_TYPE), generation->name);

    if (check_reserved(message, reserved_ranges[type->form], error) &&
        decode_form(message, type, generation, error))
        return true;
    error_add_context(error, "%s", type->name);
    return false;
}
