/* SPDX-License-Identifier: MIT */
/* The extended math functions on host vectors. eu_math() rounds the C library's double to a float.
 * These get close enough to that double to round the same way, and ask eu_math() when in doubt. */
#pragma once

#include <math.h>

#include "soft/eu/lane.h"
#include "soft/eu/simd.h"

/* A bound on the relative error of the series below. */
#define SERIES_ERROR 0x1p-39
/* Past it, the result is zero or infinite as a float. */
#define EXP2_LIMIT 200.0F
#define FRACTION_BITS 52
#define EXPONENT_BIAS 1023
/* Added to a small number, it leaves the nearest integer in the low bits of the sum. */
#define INTEGER_SHIFT 0x1.8p52

#define SELECT_DOUBLE(condition, yes, no) \
    ((f64v)simd_select((u32v)(condition), (u32v)((f64v){0} + (yes)), (u32v)(no)))

static ALWAYS_INLINE f64v polynomial(f64v x, const double *coefficients, unsigned count)
{
    f64v sum = (f64v)simd_broadcast(&coefficients[count - 1], sizeof(double));

#pragma GCC unroll 16
    for (unsigned i = count - 1; i > 0; i--) {
        f64v coefficient = (f64v)simd_broadcast(&coefficients[i - 1], sizeof(double));

        sum = (f64v)X86_OR(X86(fmadd_pd)(sum, x, coefficient), sum * x + coefficient);
    }
    return sum;
}

/* Of a number within EXP2_LIMIT. */
static ALWAYS_INLINE f64v approximate_exp2(f64v x)
{
    static const double taylor[] = {
        1,         1,          1.0 / 2,     1.0 / 6,      1.0 / 24,     1.0 / 120,
        1.0 / 720, 1.0 / 5040, 1.0 / 40320, 1.0 / 362880, 1.0 / 3628800};
    f64v shifted = x + INTEGER_SHIFT, fraction = x - (shifted - INTEGER_SHIFT);
    f64v power = (f64v)(((u64v)shifted + EXPONENT_BIAS) << FRACTION_BITS);

    return polynomial(fraction * M_LN2, taylor, ARRAY_SIZE(taylor)) * power;
}

/* With x = m * 2^e and m near 1, ln(m) = 2 atanh((m - 1) / (m + 1)). */
static ALWAYS_INLINE f64v approximate_log2(f64v x)
{
    static const double atanh_series[] = {1,       1.0 / 3,  1.0 / 5,  1.0 / 7,
                                          1.0 / 9, 1.0 / 11, 1.0 / 13, 1.0 / 15};
    u64v biased = (u64v)(x * M_SQRT2) >> FRACTION_BITS;
    f64v m = (f64v)((u64v)x - ((biased - EXPONENT_BIAS) << FRACTION_BITS));
    f64v e = (f64v)((u64v)((f64v){0} + INTEGER_SHIFT) + biased - EXPONENT_BIAS) - INTEGER_SHIFT;
    f64v s = (m - 1) / (m + 1);
    f64v result = e + s * M_LOG2E * 2 * polynomial(s * s, atanh_series, ARRAY_SIZE(atanh_series));

    result = SELECT_DOUBLE(x < INFINITY, result, x);
    return SELECT_DOUBLE(x < 0, NAN, SELECT_DOUBLE(x == 0, -INFINITY, result));
}

static __attribute__((noinline)) u32v math_by_lane(enum isa_math function, f32v a, f32v b)
{
    return EACH_LANE(f32v, eu_math(function, a[i], b[i]));
}

static ALWAYS_INLINE u32v math_by_series(enum isa_math function, f64v (*approximate)(f64v), f32v x)
{
    f64v low = approximate(simd_low_doubles(x)), high = approximate(simd_high_doubles(x));
    u32v smaller = simd_floats(low * (1 - SERIES_ERROR), high * (1 - SERIES_ERROR));
    u32v larger = simd_floats(low * (1 + SERIES_ERROR), high * (1 + SERIES_ERROR));

    return UNLIKELY(simd_any(smaller ^ larger)) ? math_by_lane(function, x, x) : smaller;
}

static ALWAYS_INLINE u32v math_exp2(f32v x)
{
    u32v sign = (u32v)x & UINT32_C(1) << 31;
    u32v limit = simd_broadcast(&(float){EXP2_LIMIT}, sizeof(float));

    x = (f32v)simd_select((u32v)((f32v)((u32v)x ^ sign) > EXP2_LIMIT), limit | sign, (u32v)x);
    return math_by_series(ISA_MATH_EXP, approximate_exp2, x);
}

static ALWAYS_INLINE f64v inverse_root(f64v x)
{
    return 1 / (f64v)X86_OR(X86(sqrt_pd)(x), EACH_LANE(f64v, sqrt(x[i])));
}
