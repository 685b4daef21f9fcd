/* What each of EU_MAPS computes, on one host vector. */
#pragma once

#include <float.h>

#include "soft/eu/lane.h"
#include "soft/eu/simd.h"

/* A single source is b. If its lanes are wider than the result's, it goes on in c. */
struct inputs {
    u32x8 a, b, c;
    uint32_t flag;
    const struct eu_op *op;
};

/* Defines a function of a, b and c, seen as vectors of one type. */
#define FUNCTION(name, type, expression)                                             \
    static ALWAYS_INLINE u32x8 name(const struct inputs *in)                         \
    {                                                                                \
        type a UNUSED = (type)in->a, b UNUSED = (type)in->b, c UNUSED = (type)in->c; \
        return (u32x8)(expression);                                                  \
    }

#define SELECT(condition, yes, no) simd_select((u32x8)(condition), (u32x8)(yes), (u32x8)(no))
#define ZERO ((u32x8){0})

static ALWAYS_INLINE u32x8 multiplex_bits(u32x8 selector, u32x8 yes, u32x8 no)
{
    return no ^ ((no ^ yes) & selector);
}

/* Four rows of a truth table, as a function of two inputs. */
static ALWAYS_INLINE u32x8 look_up_bits(unsigned table, unsigned first_row, u32x8 a, u32x8 b)
{
    u32x8 rows[4];

#pragma GCC unroll 4
    for (unsigned row = 0; row < ARRAY_SIZE(rows); row++)
        rows[row] = (u32x8)((i32x8)((ZERO + table) << (31 - first_row - row)) >> 31);
    return multiplex_bits(b, multiplex_bits(a, rows[3], rows[2]),
                          multiplex_bits(a, rows[1], rows[0]));
}

static ALWAYS_INLINE u32x8 multiply_high(u32x8 a, u32x8 b)
{
#ifdef __AVX2__
    __m256i even = _mm256_mul_epu32((__m256i)a, (__m256i)b);
    __m256i odd = _mm256_mul_epu32((__m256i)((u64x4)a >> 32), (__m256i)((u64x4)b >> 32));
#endif
    return EITHER(__builtin_shufflevector((u32x8)even, (u32x8)odd, 1, 9, 3, 11, 5, 13, 7, 15),
                  EACH_LANE(u32x8, (uint64_t)a[i] * b[i] >> 32));
}

/* The product of two halves is exact. An inexact sum gets an odd last bit, so that rounding it to
 * a half gives what one rounding would. */
static ALWAYS_INLINE u32x8 add_to_odd(f32x8 a, f32x8 b)
{
    f32x8 sum = a + b, part = sum - a;
    f32x8 error = (a - (sum - part)) + (b - part);
    u32x8 inexact = (u32x8)((error < 0) | (error > 0));
    u32x8 too_large = (u32x8)((i32x8)((u32x8)sum ^ (u32x8)error) >> 31) & inexact;

    return ((u32x8)sum + too_large) | (inexact & 1);
}

static ALWAYS_INLINE u32x8 truncate_to_d(f32x8 value)
{
    f32x8 low = (f32x8)SELECT(value > -0x1p31F, value, (f32x8){0} - 0x1p31F);
    u32x8 high = (u32x8)(value >= 0x1p31F);
    u32x8 result = (u32x8) __builtin_convertvector((f32x8)((u32x8)low & ~high), i32x8);

    return (result | (high & INT32_MAX)) & (u32x8)((value < 0) | (value >= 0));
}

static ALWAYS_INLINE u32x8 truncate_to_ud(f32x8 value)
{
    u32x8 upper = (truncate_to_d(value - 0x1p31F)) | 1U << 31;

    return SELECT(value >= 0x1p31F, upper, truncate_to_d(value) & (u32x8)(value > 0));
}

static ALWAYS_INLINE u32x8 below_one(f32x8 value)
{
    return SELECT(value >= 1, (f32x8){0} + (1 - FLT_EPSILON / 2), value);
}

static ALWAYS_INLINE int32_t truncate_double(double value)
{
    return isnan(value) ? 0 : (int32_t)CLAMP(value, INT32_MIN, INT32_MAX);
}

static ALWAYS_INLINE uint32_t half_bits(float value)
{
    return eu_bits_from_float(value, ISA_TYPE_HF, false, UINT32_MAX);
}

/* A field's own bits, at the top of the lane. */
static ALWAYS_INLINE u32x8 field_at_top(const struct inputs *in)
{
    return in->b << (32 - in->op->field_bits - in->op->field_shift);
}

#define BY_ZERO(dividend) ((dividend) < 0 ? INT32_MIN : INT32_MAX)
#define ROUND(mode, function) \
    EITHER(_mm256_round_ps((__m256)b, (mode) | _MM_FROUND_NO_EXC), EACH_LANE(f32x8, function(b[i])))

FUNCTION(mov, u32x8, b)
FUNCTION(select_32, u32x8, simd_select(simd_mask_from_bits(in->flag, 4), a, b))
FUNCTION(select_64, u32x8, simd_select(simd_mask_from_bits(in->flag, 8), a, b))

FUNCTION(bit_and, u32x8, (a & b))
FUNCTION(bit_or, u32x8, a | b)
FUNCTION(bit_xor, u32x8, a ^ b)
FUNCTION(xor3, u32x8, a ^ b ^ c)
FUNCTION(multiplex, u32x8, multiplex_bits(a, b, c))
FUNCTION(boolean_function, u32x8,
         multiplex_bits(c, look_up_bits(in->op->function, 4, a, b),
                        look_up_bits(in->op->function, 0, a, b)))

FUNCTION(add_32, u32x8, a + b)
FUNCTION(add_64, u64x4, a + b)
FUNCTION(add3_32, u32x8, a + b + c)
FUNCTION(subtract_32, u32x8, a - b)
FUNCTION(subtract_64, u64x4, a - b)
FUNCTION(negate_32, u32x8, -b)
FUNCTION(negate_64, u64x4, -b)
FUNCTION(absolute_32, u32x8, SELECT((i32x8)b < 0, -b, b))
FUNCTION(absolute_64, u64x4, SELECT((i64x4)b < 0, -b, b))
FUNCTION(carry_32, u32x8, (a + b < a) & 1)
FUNCTION(borrow_32, u32x8, (a < b) & 1)
FUNCTION(multiply_32, u32x8, (a * b))
FUNCTION(multiply_64, u64x4, (a * b))
FUNCTION(multiply_add_32, u32x8, a + b * c)
FUNCTION(multiply_high_ud, u32x8, multiply_high(a, b))
FUNCTION(multiply_high_d, i32x8,
         multiply_high(in->a, in->b) - (u32x8)((a >> 31) & b) - (u32x8)((b >> 31) & a))

FUNCTION(quotient_d, i32x8, EACH_LANE(u32x8, b[i] ? (int64_t)a[i] / b[i] : BY_ZERO(a[i])))
FUNCTION(quotient_ud, u32x8, EACH_LANE(u32x8, b[i] ? a[i] / b[i] : UINT32_MAX))
FUNCTION(remainder_d, i32x8, EACH_LANE(u32x8, b[i] ? (int64_t)a[i] % b[i] : BY_ZERO(a[i])))
FUNCTION(remainder_ud, u32x8, EACH_LANE(u32x8, b[i] ? a[i] % b[i] : UINT32_MAX))

FUNCTION(shift_left_32, u32x8, a << (b & 31))
FUNCTION(shift_left_64, u64x4, a << (b & 63))
FUNCTION(shift_right_ud, u32x8, a >> (b & 31))
FUNCTION(shift_right_uq, u64x4, a >> (b & 63))
FUNCTION(shift_right_d, i32x8, a >> (b & 31))
FUNCTION(shift_right_q, i64x4, a >> (b & 63))
FUNCTION(rotate_left_32, u32x8, a << (b & 31) | a >> (-b & 31))
FUNCTION(leading_zeros_32, u32x8, EACH_LANE(u32x8, b[i] ? __builtin_clz(b[i]) : 32))
FUNCTION(lowest_bit_32, u32x8, EACH_LANE(i32x8, __builtin_ffs(b[i]) - 1))
FUNCTION(count_bits_32, u32x8, EACH_LANE(u32x8, __builtin_popcount(b[i])))

FUNCTION(min_d, i32x8, SELECT(a < b, a, b))
FUNCTION(max_d, i32x8, SELECT(a > b, a, b))
FUNCTION(min_ud, u32x8, SELECT(a < b, a, b))
FUNCTION(max_ud, u32x8, SELECT(a > b, a, b))
FUNCTION(min_q, i64x4, SELECT(a < b, a, b))
FUNCTION(max_q, i64x4, SELECT(a > b, a, b))

FUNCTION(add_f, f32x8, a + b)
FUNCTION(add_df, f64x4, a + b)
FUNCTION(subtract_f, f32x8, a - b)
FUNCTION(subtract_df, f64x4, a - b)
FUNCTION(multiply_f, f32x8, (a * b))
FUNCTION(multiply_df, f64x4, (a * b))
FUNCTION(multiply_add_f, f32x8,
         EITHER(_mm256_fmadd_ps(b, c, a), EACH_LANE(f32x8, fmaf(b[i], c[i], a[i]))))
FUNCTION(multiply_add_df, f64x4,
         EITHER(_mm256_fmadd_pd(b, c, a), EACH_LANE(f64x4, fma(b[i], c[i], a[i]))))
FUNCTION(multiply_add_for_hf, f32x8, add_to_odd(a, (b * c)))

/* b <= INFINITY is false only for NaN, which loses to any number. */
FUNCTION(min_f, f32x8, SELECT((a < b) | ~(b <= INFINITY), a, b))
FUNCTION(max_f, f32x8, SELECT((a >= b) | ~(b <= INFINITY), a, b))
FUNCTION(min_df, f64x4, SELECT((a < b) | ~(b <= INFINITY), a, b))
FUNCTION(max_df, f64x4, SELECT((a >= b) | ~(b <= INFINITY), a, b))
FUNCTION(saturate_f, f32x8, SELECT(b < 1, b, (f32x8){0} + 1) & (u32x8)(b > 0))

/* b is the mask of the exponent, and the sign is the bit above it. */
FUNCTION(flush_32, u32x8, SELECT((a & b) == 0, a &b << 1, a))
FUNCTION(flush_64, u64x4, SELECT((a & b) == 0, a &b << 1, a))

FUNCTION(round_up_f, f32x8, ROUND(_MM_FROUND_TO_POS_INF, ceilf))
FUNCTION(round_down_f, f32x8, ROUND(_MM_FROUND_TO_NEG_INF, floorf))
FUNCTION(round_to_even_f, f32x8, ROUND(_MM_FROUND_TO_NEAREST_INT, nearbyintf))
FUNCTION(round_to_zero_f, f32x8, ROUND(_MM_FROUND_TO_ZERO, truncf))
FUNCTION(fraction_f, f32x8, below_one(b - (f32x8)round_down_f(in)))
FUNCTION(invert_f, f32x8, 1 / b)
FUNCTION(divide_f, f32x8, a / b)
FUNCTION(square_root_f, f32x8, EITHER(_mm256_sqrt_ps(b), EACH_LANE(f32x8, sqrtf(b[i]))))
FUNCTION(math_f, f32x8, EACH_LANE(f32x8, eu_math(in->op->function, a[i], b[i])))

FUNCTION(f_from_d, i32x8, __builtin_convertvector(b, f32x8))
FUNCTION(f_from_ud, u32x8,
         __builtin_convertvector((i32x8)(b >> 16), f32x8) * 0x1p16F +
             __builtin_convertvector((i32x8)(b & UINT16_MAX), f32x8))
FUNCTION(f_from_hf, u32x8,
         EITHER(_mm256_cvtph_ps(LOW_128(simd_narrow(b, 2))),
                EACH_LANE(f32x8, eu_float_value(b[i], ISA_TYPE_HF, UINT32_MAX))))
FUNCTION(f_from_df, f64x4,
         EITHER(_mm256_set_m128(_mm256_cvtpd_ps(c), _mm256_cvtpd_ps(b)),
                EACH_LANE(f32x8, i < 4 ? b[i % 4] : c[i % 4])))
FUNCTION(d_from_f, f32x8, truncate_to_d(b))
FUNCTION(ud_from_f, f32x8, truncate_to_ud(b))
FUNCTION(hf_from_f, f32x8,
         EITHER(_mm256_cvtepu16_epi32(_mm256_cvtps_ph(b, _MM_FROUND_CUR_DIRECTION)),
                EACH_LANE(u32x8, half_bits(b[i]))))
FUNCTION(df_from_f, f32x8, EITHER(_mm256_cvtps_pd((__m128)LOW_128(b)), EACH_LANE(f64x4, b[i])))
FUNCTION(df_from_d, i32x8, EITHER(_mm256_cvtepi32_pd(LOW_128(b)), EACH_LANE(f64x4, b[i])))
FUNCTION(df_from_ud, u32x8, EACH_LANE(f64x4, b[i]))
FUNCTION(d_from_df, f64x4, EACH_LANE(i32x8, truncate_double(i < 4 ? b[i % 4] : c[i % 4])))
FUNCTION(q_from_d, i32x8, EITHER(_mm256_cvtepi32_epi64(LOW_128(b)), EACH_LANE(i64x4, b[i])))
FUNCTION(q_from_ud, u32x8, EITHER(_mm256_cvtepu32_epi64(LOW_128(b)), EACH_LANE(u64x4, b[i])))
FUNCTION(d_from_ub, u32x8, simd_widen(b, 1))
FUNCTION(d_from_uw, u32x8, simd_widen(b, 2))
FUNCTION(d_from_w, i16x16, EITHER(_mm256_cvtepi16_epi32(LOW_128(b)), EACH_LANE(i32x8, b[i])))
FUNCTION(low_halves, u32x8, __builtin_shufflevector(b, c, 0, 2, 4, 6, 8, 10, 12, 14))
FUNCTION(high_halves, u32x8, __builtin_shufflevector(b, c, 1, 3, 5, 7, 9, 11, 13, 15))
FUNCTION(signed_field, u32x8, (i32x8)field_at_top(in) >> (32 - in->op->field_bits))
FUNCTION(unsigned_field, u32x8, field_at_top(in) >> (32 - in->op->field_bits))
