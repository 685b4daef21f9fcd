/* SPDX-License-Identifier: MIT */
/* A short way through madm, math.invm and math.rsqtm on doubles. While all values are of moderate
 * size, no exponent needs extending and nothing finishes early. */
#pragma once

#include "soft/eu/functions.h"

#define DOUBLES (SIMD_BYTES / sizeof(double))
#define SIGN_BIT (UINT64_C(1) << 63)

/* Products of two such values, and all their bits, are far from the ends of the range. */
#define MODERATE_MIN ((EXPONENT_BIAS - UINT64_C(400)) << FRACTION_BITS)
#define MODERATE_MAX ((EXPONENT_BIAS + UINT64_C(400)) << FRACTION_BITS)

struct moderate_result {
    u32v value;
    uint32_t doubtful; /* a bit for each lane that must take the general path */
};

/* On one host vector of each source. Their number tells the three instructions apart. */
static ALWAYS_INLINE struct moderate_result
compute_moderate(const struct isa_instruction *instruction, unsigned source_count,
                 const uint8_t *const sources[static 3], size_t offset)
{
    const bool takes_zero = source_count == 3;
    u64v doubts = {0}; /* in the sign bits */
    f64v values[3] = {0};

#pragma GCC unroll 3
    for (unsigned i = 0; i < source_count; i++) {
        const u64v bits = (u64v)simd_load(sources[i] + offset, SIMD_BYTES);
        const u64v size = bits & ~SIGN_BIT;

        values[i] = (f64v)(bits ^ (uint64_t)instruction->src[i].negate << 63);
        doubts |=
            (MODERATE_MAX - size) | ((size - MODERATE_MIN) & (takes_zero ? -size : ~(u64v){0}));
    }
    if (source_count == 1)
        doubts |= (u64v)values[0];

    const struct inputs in = {(u32v)values[0], (u32v)values[1], .c = (u32v)values[2]};
    return (struct moderate_result){
        source_count == 3   ? multiply_add_df(&in)
        : source_count == 2 ? (u32v)(1 / values[1])
                            : (u32v)inverse_root(values[0]),
        simd_bits_from_mask((u32v)((i64v)doubts >> 63), sizeof(double)),
    };
}
