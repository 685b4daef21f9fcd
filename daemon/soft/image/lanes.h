/* Each step works on all of a message's lanes at once, in loops that the compiler vectorises. */
#pragma once

#include "base/macro.h"

#define MAX_LANES 32

enum {
    RED,
    GREEN,
    BLUE,
    ALPHA,
    CHANNEL_COUNT,
    ALL_CHANNELS = (1 << CHANNEL_COUNT) - 1,
};

/* Arithmetic covers `count` lanes. Only the enabled ones reach memory or registers. */
struct lane_set {
    uint32_t enabled;
    unsigned count;
};

union lanes {
    uint32_t bits[MAX_LANES];
    int32_t whole[MAX_LANES];
    float value[MAX_LANES];
};

/* Colours as a kernel sees them: integers for an integer format, and otherwise floats. */
struct texels {
    union lanes channels[CHANNEL_COUNT];
};

static inline void lanes_fill(union lanes *lanes, unsigned count, uint32_t bits)
{
    for (unsigned lane = 0; lane < count; lane++)
        lanes->bits[lane] = bits;
}

static inline uint32_t float_bits(float value)
{
    const union {
        float value;
        uint32_t bits;
    } both = {value};

    return both.bits;
}
