#include "soft/image/payload.h"

#include "soft/bits.h"

/* The smallest register. Copies of a constant size need no call. */
#define PIECE_BYTES 32

static void copy_pieces(void *restrict to, const void *restrict from, unsigned bytes)
{
#pragma GCC unroll 4
    for (unsigned offset = 0; offset < sizeof(union lanes); offset += PIECE_BYTES)
        if (offset < bytes)
            memcpy((uint8_t *)to + offset, (const uint8_t *)from + offset, PIECE_BYTES);
}

void payload_read(const struct soft_message *message, const struct soft_operands *operands,
                  struct vectors vectors, unsigned index, union lanes *values)
{
    unsigned registers = vector_registers(message, vectors);
    unsigned first = vectors.first_register + index * registers;

    if (index >= vectors.count) {
        *values = (union lanes){0};
    } else if (vectors.value_bytes == sizeof(uint16_t)) {
        const uint8_t *words = soft_payload_register(message, operands, first);

        FOR_EACH_LANE(lane, vectors.lane_count)
            values->bits[lane] = words[2 * lane] | words[2 * lane + 1] << 8;
    } else {
        for (unsigned i = 0; i < registers; i++)
            copy_pieces((uint8_t *)values + i * message->grf_bytes,
                        soft_payload_register(message, operands, first + i), message->grf_bytes);
    }
}

void response_write(const struct soft_message *message, const struct soft_operands *operands,
                    struct vectors vectors, unsigned index, uint32_t enabled,
                    const union lanes *values)
{
    unsigned registers = vector_registers(message, vectors);

    if ((index + 1) * registers > message->send.dst_length)
        return;

    uint8_t *bytes = operands->dst + index * registers * message->grf_bytes;

    if (vectors.value_bytes == sizeof(uint16_t)) {
        FOR_EACH_BIT(lane, enabled)
            memcpy(bytes + lane * sizeof(uint16_t), &(uint16_t){values->bits[lane]},
                   sizeof(uint16_t));
    } else if (enabled == low_bits(vectors.lane_count)) {
        copy_pieces(bytes, values, vectors.lane_count * sizeof(uint32_t));
    } else {
        FOR_EACH_BIT(lane, enabled)
            memcpy(bytes + lane * sizeof(uint32_t), &values->bits[lane], sizeof(uint32_t));
    }
}
