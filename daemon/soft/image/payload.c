#include "soft/image/payload.h"

#include "soft/bits.h"

void payload_read(const struct soft_message *message, const struct soft_operands *operands,
                  struct vectors vectors, unsigned index, uint32_t values[MAX_LANES])
{
    unsigned registers = vector_registers(message, vectors);
    uint16_t words[2 * MAX_LANES];
    uint8_t *bytes = vectors.value_bytes == 2 ? (uint8_t *)words : (uint8_t *)values;

    if (index >= vectors.count) {
        memset(values, 0, MAX_LANES * sizeof(*values));
        return;
    }
    for (unsigned i = 0; i < registers; i++)
        memcpy(bytes + i * message->grf_bytes,
               soft_payload_register(message, operands,
                                     vectors.first_register + index * registers + i),
               message->grf_bytes);
    if (vectors.value_bytes == 2)
        for (unsigned lane = 0; lane < vectors.lane_count; lane++)
            values[lane] = words[lane];
}

void response_write(const struct soft_message *message, const struct soft_operands *operands,
                    struct vectors vectors, unsigned index, uint32_t lanes,
                    const union texel texels[MAX_LANES], unsigned channel)
{
    unsigned registers = vector_registers(message, vectors);

    if ((index + 1) * registers > message->send.dst_length)
        return;

    uint8_t *bytes = operands->dst + index * registers * message->grf_bytes;

    FOR_EACH_BIT(lane, lanes) {
        uint32_t value = texels[lane].bits[channel];

        if (vectors.value_bytes == 2)
            memcpy(bytes + lane * sizeof(uint16_t), &(uint16_t){value}, sizeof(uint16_t));
        else
            memcpy(bytes + lane * sizeof(value), &value, sizeof(value));
    }
}
