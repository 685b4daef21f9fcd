/* Image messages carry vectors: one value for each lane, in whole registers. */
#pragma once

#include "soft/image/lanes.h"
#include "soft/message/message.h"

/* Vectors of one shape, one after another. */
struct vectors {
    uint8_t first_register;
    uint8_t count;
    uint8_t lane_count;
    uint8_t value_bytes; /* 2 or 4 */
};

static inline unsigned vector_registers(const struct soft_message *message, struct vectors vectors)
{
    return vectors.lane_count * vectors.value_bytes > message->grf_bytes ? 2 : 1;
}

static inline unsigned payload_registers(const struct soft_message *message)
{
    return message->send.src0_length + message->send.src1_length;
}

/* A message may leave its last vectors out: one past the count reads as zeros. */
void payload_read(const struct soft_message *message, const struct soft_operands *operands,
                  struct vectors vectors, unsigned index, union lanes *values);

/* Writes the enabled lanes of one vector, unless the response is too short to hold it. */
void response_write(const struct soft_message *message, const struct soft_operands *operands,
                    struct vectors vectors, unsigned index, uint32_t enabled,
                    const union lanes *values);
