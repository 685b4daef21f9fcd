/* Named bit ranges of descriptors, message headers and thread payloads. */
#pragma once

#include <string.h>

#include "base/macro.h"

/* An integer constant, so that an enum can name the ranges of a word. */
#define BIT_RANGE(high, low) (((high) - (low) + 1) << 8 | (low))

static inline unsigned range_shift(unsigned range)
{
    return range & UINT8_MAX;
}

static inline unsigned range_width(unsigned range)
{
    return range >> 8;
}

static inline uint32_t range_mask(unsigned range)
{
    return (uint32_t)low_bits(range_width(range)) << range_shift(range);
}

static inline uint32_t range_get(uint32_t word, unsigned range)
{
    return (word & range_mask(range)) >> range_shift(range);
}

static inline uint32_t range_put(uint32_t value, unsigned range)
{
    return value << range_shift(range) & range_mask(range);
}

static inline int32_t range_get_signed(uint32_t word, unsigned range)
{
    uint32_t sign = UINT32_C(1) << (range_width(range) - 1);

    return (int32_t)((range_get(word, range) ^ sign) - sign);
}

static inline uint32_t dword_at(const uint8_t *bytes, unsigned index)
{
    uint32_t dword;

    memcpy(&dword, bytes + index * sizeof(dword), sizeof(dword));
    return dword;
}

#define FOR_EACH_BIT(bit, mask)               \
    for (uint32_t bit##_rest = (mask), (bit); \
         bit##_rest && ((bit) = __builtin_ctz(bit##_rest), true); bit##_rest &= bit##_rest - 1)
