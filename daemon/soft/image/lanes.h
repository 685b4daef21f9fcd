/* Each step works on all of a message's lanes at once, in loops that the compiler vectorises. */
#pragma once

#include "base/macro.h"

#define MAX_LANES 32

/* A message has 8, 16 or 32 lanes. Saying so spares each loop its code for a remainder. */
#define FOR_EACH_LANE(lane, count) \
    for (size_t(lane) = 0; (lane) < (size_t)(count) / 8 * 8; (lane)++)

/* For a step of its own: it is compiled for any host, and again for one with wider vectors. */
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define LANE_STEP __attribute__((flatten, target_clones("avx2", "default")))
#else
#define LANE_STEP
#endif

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
    FOR_EACH_LANE(lane, count)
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
