/* SPDX-License-Identifier: MIT */
/* The descriptors of sendg. Its messages do what Xe2's do, so each is restated as one of those, and
 * then given what is new: a base, a scale, wider offsets, and states by their addresses. Cache
 * controls and the hint of a surface's type have no effect here. */
#include "soft/image/image.h"
#include "soft/message/atomic.h"
#include "soft/message/transfer.h"
#include "soft/router/descriptor.h"
#include "soft/router/lsc.h"
#include "soft/router/router.h"

enum {
    GENERAL_OPCODE = BIT_RANGE(5, 0),
    GENERAL_VECTOR_SIZE = BIT_RANGE(9, 7),
    GENERAL_CHANNELS = BIT_RANGE(10, 7),
    GENERAL_PACKS_ROWS = BIT_RANGE(9, 9),
    GENERAL_TRANSPOSED = BIT_RANGE(10, 10),
    GENERAL_DATA_SIZE = BIT_RANGE(13, 11),
    GENERAL_ADDRESSING = BIT_RANGE(15, 14),
    CACHING = BIT_RANGE(19, 16),
    OVERFETCH = BIT_RANGE(21, 21),
    STATE_INDEX = BIT_RANGE(26, 22),
    FLAT_OFFSET = BIT_RANGE(43, 22), /* in elements, as the next */
    SURFACE_OFFSET = BIT_RANGE(43, 27),
    SCALE = BIT_RANGE(45, 44),
    BLOCK_X = BIT_RANGE(33, 22),
    BLOCK_Y = BIT_RANGE(45, 34),
    FENCE_FIELDS = BIT_RANGE(13, 8),
};

/* Of typed messages and the sampler's. */
enum {
    CACHES_IN_LSC = BIT_RANGE(6, 6),
    GATHER_CHANNEL = BIT_RANGE(10, 9),
    TYPE_HINT = BIT_RANGE(13, 11),
    HALF_COORDINATES = BIT_RANGE(14, 14),
    HALF_DATA = BIT_RANGE(15, 15),
    SAMPLER_INDEX = BIT_RANGE(29, 27),
    OFFSET_R = BIT_RANGE(33, 30),
    OFFSET_V = BIT_RANGE(37, 34),
    OFFSET_U = BIT_RANGE(41, 38),
};

enum {
    ACTIVE_THREADS_ONLY = BIT_RANGE(7, 7),
};

enum addressing {
    UNSIGNED_INDICES, /* the only kind that SLM has */
    SIGNED_INDICES,
    WIDE_INDICES,
    SURFACE_INDICES,
};

/* The other opcodes are LSC's own. */
enum {
    OPCODE_LOAD_QUAD_STATUS = 28,
    SAMPLER_GATHER = 8,
    GATEWAY_END_OF_THREAD = 0,
    GATEWAY_BARRIER = 4,
    GATEWAY_NAMED_BARRIER = 5,
};

#define MAX_SCALE_BYTES 32
#define REGISTER_LANES 16

/* A descriptor, and which of its bits have been given a meaning. */
struct reading {
    uint64_t bits, known;
};

static struct reading begin_reading(const struct soft_send *send)
{
    return (struct reading){(uint64_t)send->extended_descriptor << 32 | send->descriptor, 0};
}

static uint32_t take(struct reading *reading, unsigned range)
{
    reading->known |= low_bits(range_width(range)) << range_shift(range);
    return reading->bits >> range_shift(range) & low_bits(range_width(range));
}

static int32_t take_signed(struct reading *reading, unsigned range)
{
    return range_get_signed(take(reading, range), BIT_RANGE(range_width(range) - 1, 0));
}

static bool is_block_2d(unsigned opcode)
{
    return opcode == OPCODE_LOAD_BLOCK_2D || opcode == OPCODE_STORE_BLOCK_2D;
}

static bool has_channels(unsigned opcode)
{
    return opcode == OPCODE_LOAD_QUAD || opcode == OPCODE_STORE_QUAD ||
           opcode == OPCODE_LOAD_QUAD_STATUS;
}

static unsigned element_count(struct reading *reading)
{
    if (has_channels(take(reading, GENERAL_OPCODE)))
        return __builtin_popcount(take(reading, GENERAL_CHANNELS));
    return vector_sizes[take(reading, GENERAL_VECTOR_SIZE)];
}

static unsigned sampler_channels(struct reading *reading)
{
    if (take(reading, GENERAL_OPCODE) == SAMPLER_GATHER)
        return low_bits(range_width(GENERAL_CHANNELS));
    return take(reading, GENERAL_CHANNELS);
}

unsigned soft_general_response_length(const struct soft_send *send, unsigned grf_bytes)
{
    struct reading reading = begin_reading(send);
    const unsigned opcode = take(&reading, GENERAL_OPCODE);
    const unsigned lanes = MAX(send->lane_count, REGISTER_LANES);
    const unsigned image_bytes = take(&reading, HALF_DATA) ? sizeof(uint16_t) : sizeof(uint32_t);
    unsigned bytes = data_sizes[take(&reading, GENERAL_DATA_SIZE)].register_bytes;

    if (send->sfid == ISA_SFID_SAMPLER)
        return __builtin_popcount(sampler_channels(&reading)) *
               div_round_up(lanes * image_bytes, grf_bytes);
    if (send->sfid == ISA_SFID_GATEWAY || opcode == OPCODE_FENCE)
        return 0;
    if (is_block_2d(opcode))
        return SOFT_MAX_LENGTH;
    if (opcode == OPCODE_LOAD_STATUS || opcode == OPCODE_LOAD_QUAD_STATUS)
        return 1;
    if (!has_channels(opcode) && take(&reading, GENERAL_TRANSPOSED))
        return div_round_up(element_count(&reading) * bytes, grf_bytes);
    if (send->sfid == ISA_SFID_TGM && has_channels(opcode))
        bytes = image_bytes;

    /* The last element of a few lanes may leave the rest of its registers out. */
    return (MAX(element_count(&reading), 1) - 1) * div_round_up(lanes * bytes, grf_bytes) +
           div_round_up(send->lane_count * bytes, grf_bytes);
}

static bool decode_as_lsc(struct soft_message *message, const struct hw_generation *generation,
                          uint32_t descriptor, struct error *error)
{
    message->send.descriptor = descriptor;
    return soft_lsc_decode(message, generation, error);
}

static bool name_surface(struct soft_message *message, unsigned index, struct error *error)
{
    message->surface = (struct soft_surface){SOFT_SURFACE_STATE_HEAP,
                                             index * SOFT_SURFACE_STATE_DWORDS * sizeof(uint32_t)};
    return message->send.scalars[0].is_present ||
           FAIL(error, ERROR_FAULT, NULL, "it names no surface");
}

static void take_pixel_offsets(struct soft_message *message, struct reading *reading)
{
    message->offsets[0] = take_signed(reading, OFFSET_U);
    message->offsets[1] = take_signed(reading, OFFSET_V);
    message->offsets[2] = take_signed(reading, OFFSET_R);
}

static bool decode_sampling(struct soft_message *message, const struct hw_generation *generation,
                            struct reading *reading, struct error *error)
{
    struct soft_sampling sampling = {
        .type = take(reading, GENERAL_OPCODE),
        .sampler_index = take(reading, SAMPLER_INDEX),
        .channels = sampler_channels(reading),
        .half_parameters = take(reading, HALF_COORDINATES),
        .half_results = take(reading, HALF_DATA),
    };

    if (sampling.type == SAMPLER_GATHER)
        sampling.gather_channel = take(reading, GATHER_CHANNEL);
    take(reading, CACHES_IN_LSC);
    take(reading, TYPE_HINT);
    take(reading, CACHING);
    take_pixel_offsets(message, reading);
    return soft_sampler_decode_general(message, generation, &sampling, error) &&
           name_surface(message, take(reading, STATE_INDEX), error);
}

static bool decode_gateway(struct soft_message *message, const struct hw_generation *generation,
                           struct reading *reading, struct error *error)
{
    const unsigned opcode = take(reading, GENERAL_OPCODE);

    if (opcode == GATEWAY_BARRIER) {
        soft_group_barrier_prepare(message, take(reading, ACTIVE_THREADS_ONLY));
        return soft_message_check_lengths(message, message->grf_bytes, 0, error);
    }
    if (opcode != GATEWAY_END_OF_THREAD && opcode != GATEWAY_NAMED_BARRIER)
        return FAIL(error, ERROR_FAULT, NULL, "gateway operation %u is not implemented", opcode);

    /* Before, every barrier had a name. */
    message->send.descriptor = opcode == GATEWAY_NAMED_BARRIER ? GATEWAY_BARRIER : opcode;
    return soft_gateway_decode(message, generation, error);
}

static bool decode_block_2d(struct soft_message *message, const struct hw_generation *generation,
                            struct reading *reading, struct error *error)
{
    const bool is_typed = message->send.sfid == ISA_SFID_TGM;
    uint32_t descriptor = take(reading, GENERAL_OPCODE) |
                          range_put(take(reading, GENERAL_DATA_SIZE), DATA_SIZE) |
                          range_put(is_typed ? ADDRESS_STATE_HEAP : ADDRESS_FLAT, ADDRESS_TYPE);

    if (take(reading, GENERAL_ADDRESSING) != (is_typed ? SURFACE_INDICES : WIDE_INDICES) ||
        (!is_typed && message->send.scalars[0].is_present))
        return FAIL(error, ERROR_FAULT, NULL, "a 2D block cannot be addressed in that way");
    if (!is_typed)
        descriptor |= range_put(take(reading, GENERAL_PACKS_ROWS), PACKS_ROWS) |
                      range_put(take(reading, GENERAL_TRANSPOSED), TRANSPOSED);
    if (!decode_as_lsc(message, generation, descriptor, error))
        return false;
    message->offsets[0] = take_signed(reading, BLOCK_X);
    message->offsets[1] = take_signed(reading, BLOCK_Y);
    return !is_typed || name_surface(message, 0, error);
}

static bool decode_typed(struct soft_message *message, const struct hw_generation *generation,
                         struct reading *reading, struct error *error)
{
    const unsigned opcode = take(reading, GENERAL_OPCODE);
    uint32_t descriptor = opcode | range_put(ADDRESS_STATE_HEAP, ADDRESS_TYPE);

    if (soft_atomic_from_lsc(opcode)) {
        if (take(reading, GENERAL_ADDRESSING) != SURFACE_INDICES)
            return FAIL(error, ERROR_FAULT, NULL, "it names no surface");
        descriptor |= range_put(ADDRESS_32, ADDRESS_SIZE) |
                      range_put(take(reading, GENERAL_DATA_SIZE), DATA_SIZE);
    } else {
        take(reading, TYPE_HINT);
        descriptor |=
            range_put(take(reading, HALF_COORDINATES) ? ADDRESS_16 : ADDRESS_32, ADDRESS_SIZE) |
            range_put(take(reading, HALF_DATA) ? DATA_16 : DATA_32, DATA_SIZE) |
            range_put(take(reading, GENERAL_CHANNELS), CHANNELS);
    }
    take_pixel_offsets(message, reading);
    return decode_as_lsc(message, generation, descriptor, error) &&
           name_surface(message, take(reading, STATE_INDEX), error);
}

/* An index counts bytes, or once, twice or four times what a lane moves. */
static bool take_scale(struct soft_transfer *transfer, struct reading *reading, struct error *error)
{
    const unsigned scale = take(reading, SCALE);
    const unsigned bytes = element_count(reading) * transfer->memory_bytes << scale >> 1;

    if (scale && (!is_power_of_two(bytes) || bytes > MAX_SCALE_BYTES))
        return FAIL(error, ERROR_FAULT, NULL, "an index cannot be scaled by %u", bytes);
    transfer->address_shift = scale ? log2_ceil(bytes) : 0;
    return true;
}

static bool take_addressing(struct soft_message *message, struct reading *reading,
                            struct error *error)
{
    struct soft_transfer *transfer = &message->transfer;
    const enum addressing addressing = take(reading, GENERAL_ADDRESSING);
    const bool has_surface = addressing == SURFACE_INDICES;

    if (transfer->target == SOFT_TARGET_SLM && addressing != UNSIGNED_INDICES)
        return FAIL(error, ERROR_FAULT, NULL, "SLM cannot be addressed in that way");
    if (transfer->target != SOFT_TARGET_SLM)
        soft_transfer_set_target(transfer, has_surface ? SOFT_TARGET_SURFACE : SOFT_TARGET_FLAT,
                                 transfer->address_mask & -transfer->address_mask);
    if (!take_scale(transfer, reading, error))
        return false;

    transfer->address_offset =
        take_signed(reading, has_surface ? SURFACE_OFFSET : FLAT_OFFSET) * transfer->memory_bytes;
    transfer->index_is_signed = addressing == SIGNED_INDICES;
    transfer->is_indexed = transfer->address_shift ||
                           (!has_surface && message->send.scalars[0].is_present) ||
                           (transfer->target == SOFT_TARGET_FLAT && addressing != WIDE_INDICES);
    if (transfer->lane_count * transfer->address_bytes >
        message->send.src0_length * message->grf_bytes)
        return FAIL(error, ERROR_FAULT, NULL, "its first source is too short for its addresses");
    return !has_surface || name_surface(message, take(reading, STATE_INDEX), error);
}

static bool decode_untyped(struct soft_message *message, const struct hw_generation *generation,
                           struct reading *reading, struct error *error)
{
    const unsigned opcode = take(reading, GENERAL_OPCODE);
    const bool is_wide = take(reading, GENERAL_ADDRESSING) == WIDE_INDICES;
    uint32_t descriptor = range_put(is_wide ? ADDRESS_64 : ADDRESS_32, ADDRESS_SIZE) |
                          range_put(take(reading, GENERAL_DATA_SIZE), DATA_SIZE);

    take(reading, OVERFETCH);
    if (opcode == OPCODE_LOAD_QUAD_STATUS)
        descriptor |= OPCODE_LOAD_STATUS;
    else if (has_channels(opcode))
        descriptor |= opcode | range_put(take(reading, GENERAL_CHANNELS), CHANNELS);
    else
        descriptor |= opcode | range_put(take(reading, GENERAL_VECTOR_SIZE), VECTOR_SIZE) |
                      range_put(take(reading, GENERAL_TRANSPOSED), TRANSPOSED);
    if (take(reading, GENERAL_DATA_SIZE) == DATA_16_IN_HIGH_HALF)
        return FAIL(error, ERROR_FAULT, NULL, "its data size is reserved");
    return decode_as_lsc(message, generation, descriptor, error) &&
           take_addressing(message, reading, error);
}

static bool decode_data_port(struct soft_message *message, const struct hw_generation *generation,
                             struct reading *reading, struct error *error)
{
    const unsigned opcode = take(reading, GENERAL_OPCODE);

    if (opcode == OPCODE_LOAD_STRIDED || opcode == OPCODE_STORE_STRIDED ||
        opcode == OPCODE_STORE_UNCOMPRESSED_QUAD)
        return FAIL(error, ERROR_FAULT, NULL, "opcode %u is reserved", opcode);
    if (opcode == OPCODE_FENCE) {
        take(reading, FENCE_FIELDS);
        return decode_as_lsc(message, generation, opcode, error);
    }
    take(reading, CACHING);
    if (is_block_2d(opcode))
        return decode_block_2d(message, generation, reading, error);
    if (message->send.sfid == ISA_SFID_TGM)
        return decode_typed(message, generation, reading, error);
    return decode_untyped(message, generation, reading, error);
}

static bool decode_for_function(struct soft_message *message,
                                const struct hw_generation *generation, struct reading *reading,
                                struct error *error)
{
    switch (message->send.sfid) {
    case ISA_SFID_UGM:
    case ISA_SFID_SLM:
    case ISA_SFID_TGM:
        return decode_data_port(message, generation, reading, error);
    case ISA_SFID_GATEWAY:
        return decode_gateway(message, generation, reading, error);
    case ISA_SFID_SAMPLER:
        return decode_sampling(message, generation, reading, error);
    default:
        return FAIL(error, ERROR_FAULT, NULL, "this shared function is not implemented");
    }
}

bool soft_general_decode(struct soft_message *message, const struct hw_generation *generation,
                         struct error *error)
{
    struct reading reading = begin_reading(&message->send);

    message->send.extended_descriptor = 0;
    if (!decode_for_function(message, generation, &reading, error))
        return false;
    return !(reading.bits & ~reading.known) ||
           FAIL(error, ERROR_FAULT, NULL, "bit %d of the descriptor is not implemented",
                __builtin_ctzll(reading.bits & ~reading.known));
}
