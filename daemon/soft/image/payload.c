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
    uint16_t words[2 * MAX_LANES] = {0};
    uint8_t *bytes = vectors.value_bytes == sizeof(uint16_t) ? (uint8_t *)words : (uint8_t *)values;

    if (index >= vectors.count) {
        lanes_fill(values, MAX_LANES, 0);
        return;
    }
    for (unsigned i = 0; i < registers; i++)
        copy_pieces(bytes + i * message->grf_bytes,
                    soft_payload_register(message, operands, first + i), message->grf_bytes);
    if (vectors.value_bytes == sizeof(uint16_t))
        for (unsigned lane = 0; lane < vectors.lane_count; lane++)
            values->bits[lane] = words[lane];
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
