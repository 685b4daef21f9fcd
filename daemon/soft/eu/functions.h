/* What each of EU_MAPS computes, on one host vector. */
#pragma once

#include <float.h>
#include <math.h>

#include "soft/eu/lane.h"
#include "soft/eu/op.h"
#include "soft/eu/transcendental.h"

/* A single source is b. If its lanes are wider than the result's, it goes on in c. */
struct inputs {
    u32v a, b, c;
    uint32_t flag;
    struct eu_detail detail;
};

/* Defines a function of a, b and c, seen as vectors of one type. */
#define FUNCTION(name, type, expression)                                             \
    static ALWAYS_INLINE u32v name(const struct inputs *in)                          \
    {                                                                                \
        type a UNUSED = (type)in->a, b UNUSED = (type)in->b, c UNUSED = (type)in->c; \
        return (u32v)(expression);                                                   \
    }

#define SELECT(condition, yes, no) simd_select((u32v)(condition), (u32v)(yes), (u32v)(no))
#define ZERO ((u32v){0})

static ALWAYS_INLINE u32v multiplex_bits(u32v selector, u32v yes, u32v no)
{
    return no ^ ((no ^ yes) & selector);
}

/* Four rows of a truth table, as a function of two inputs. */
static ALWAYS_INLINE u32v look_up_bits(unsigned table, unsigned first_row, u32v a, u32v b)
{
    u32v rows[4];

#pragma GCC unroll 4
    for (unsigned row = 0; row < ARRAY_SIZE(rows); row++)
        rows[row] = (u32v)((i32v)((ZERO + table) << (31 - first_row - row)) >> 31);
    return multiplex_bits(b, multiplex_bits(a, rows[3], rows[2]),
                          multiplex_bits(a, rows[1], rows[0]));
}

#define ODD_OF_EACH(i) ((i) % 2 ? SIMD_LANES + (i) : (i) + 1)

static ALWAYS_INLINE u32v multiply_high(u32v a, u32v b)
{
#ifdef __AVX2__
    u32v even = (u32v)X86(mul_epu32)((x86v)a, (x86v)b);
    u32v odd = (u32v)X86(mul_epu32)((x86v)((u64v)a >> 32), (x86v)((u64v)b >> 32));
#endif
    return X86_OR(__builtin_shufflevector(even, odd, SIMD_LANES_BY(ODD_OF_EACH)),
                  EACH_LANE(u32v, (uint64_t)a[i] * b[i] >> 32));
}

/* Every other byte, extended to a word. `sign` is a byte's sign bit, or 0 if it has none. */
static ALWAYS_INLINE i16v even_bytes(u32v bytes, int16_t sign)
{
    return (((i16v)bytes & UINT8_MAX) ^ sign) - sign;
}

static ALWAYS_INLINE u32v dot_words(i16v a, i16v b)
{
    return X86_OR(X86(madd_epi16)((x86v)a, (x86v)b),
                  EACH_LANE(i32v, a[2 * i] * b[2 * i] + a[2 * i + 1] * b[2 * i + 1]));
}

/* Bits 0 and 1 of `are_signed` are for the two sources. */
static ALWAYS_INLINE u32v dot_bytes(u32v a, u32v b, unsigned are_signed)
{
    int16_t a_sign = are_signed & 1 ? 0x80 : 0, b_sign = are_signed & 2 ? 0x80 : 0;

    return dot_words(even_bytes(a, a_sign), even_bytes(b, b_sign)) +
           dot_words(even_bytes(a >> 8, a_sign), even_bytes(b >> 8, b_sign));
}

static ALWAYS_INLINE u32v fused(f32v a, f32v b, f32v addend)
{
    return X86_OR(X86(fmadd_ps)(a, b, addend), EACH_LANE(f32v, fmaf(a[i], b[i], addend[i])));
}

/* The product of two halves is exact. An inexact sum gets an odd last bit, so that rounding it to
 * a half gives what one rounding would. */
static ALWAYS_INLINE u32v add_to_odd(f32v a, f32v b)
{
    f32v sum = a + b, part = sum - a;
    f32v error = (a - (sum - part)) + (b - part);
    u32v inexact = (u32v)((error < 0) | (error > 0));
    u32v too_large = (u32v)((i32v)((u32v)sum ^ (u32v)error) >> 31) & inexact;

    return ((u32v)sum + too_large) | (inexact & 1);
}

static ALWAYS_INLINE u32v truncate_to_d(f32v value)
{
    f32v low = (f32v)SELECT(value > -0x1p31F, value, (f32v){0} - 0x1p31F);
    u32v high = (u32v)(value >= 0x1p31F);
    u32v result = (u32v) __builtin_convertvector((f32v)((u32v)low & ~high), i32v);

    return (result | (high & INT32_MAX)) & (u32v)((value < 0) | (value >= 0));
}

/* Given a NaN, x86's maximum is its second source. */
static ALWAYS_INLINE u32v truncate_to_ud(f32v value)
{
    return AVX512_OR(_mm512_cvttps_epu32(_mm512_max_ps(value, (f32v){0})),
                     SELECT(value >= 0x1p31F, truncate_to_d(value - 0x1p31F) | 1U << 31,
                            truncate_to_d(value) & (u32v)(value > 0)));
}

static ALWAYS_INLINE u32v below_one(f32v value)
{
    return SELECT(value >= 1, (f32v){0} + (1 - FLT_EPSILON / 2), value);
}

/* The low half of a vector of dwords. */
static ALWAYS_INLINE f64v doubles_from_dwords(u32v dwords, bool is_signed)
{
    const i32v from_lowest = (i32v)(is_signed ? dwords : dwords ^ 1U << 31);
    const f64v value =
        (f64v)X86_OR(X86(cvtepi32_pd)(LOW_HALF(from_lowest)), EACH_LANE(f64v, from_lowest[i]));

    /* Rounding down, a sum of zero is negative. */
    return is_signed ? value : (f64v)((u64v)(value + 0x1p31) & INT64_MAX);
}

/* Rounds towards zero, and keeps within the type. A NaN gives 0. */
static ALWAYS_INLINE f64v within_dword(f64v value, bool is_signed)
{
    const double min = is_signed ? INT32_MIN : 0, max = is_signed ? INT32_MAX : UINT32_MAX;

    value = (f64v)((u64v)value & (u64v)(value <= INFINITY));
    value = SELECT_DOUBLE(value < min, min, SELECT_DOUBLE(value > max, max, value));
    return (f64v)AVX512_OR(_mm512_roundscale_pd(value, _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC),
                           X86_OR(_mm256_round_pd(value, _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC),
                                  EACH_LANE(f64v, trunc(value[i]))));
}

static ALWAYS_INLINE u32v dwords_from_doubles(f64v low, f64v high, bool is_signed)
{
    return simd_evens((u32v)(within_dword(low, is_signed) + INTEGER_SHIFT),
                      (u32v)(within_dword(high, is_signed) + INTEGER_SHIFT));
}

/* A double has enough digits that rounding never takes a quotient to the next whole number. */
static ALWAYS_INLINE u32v divide_dwords(u32v a, u32v b, bool is_signed, bool wants_remainder)
{
    f64v low = doubles_from_dwords(a, is_signed) / doubles_from_dwords(b, is_signed);
    f64v high = doubles_from_dwords(simd_high_half(a), is_signed) /
                doubles_from_dwords(simd_high_half(b), is_signed);
    u32v quotient = dwords_from_doubles(low, high, is_signed);
    u32v by_zero = is_signed ? (u32v)((i32v)a >> 31) ^ INT32_MAX : ~ZERO;

    /* The one quotient that does not fit wraps round. */
    if (is_signed)
        quotient = SELECT((i32v)b == -1, -a, quotient);
    return SELECT(b == 0, by_zero, wants_remainder ? a - quotient * b : quotient);
}

static ALWAYS_INLINE int64_t truncate_to_q(double value)
{
    return isnan(value) ? 0 : value >= 0x1p63 ? INT64_MAX : (int64_t)MAX(value, -0x1p63);
}

static ALWAYS_INLINE uint64_t truncate_to_uq(double value)
{
    return value >= 0x1p64 ? UINT64_MAX : value >= 1 ? (uint64_t)value : 0;
}

/* Exchanges the bits that `mask` has with those `distance` above them. */
static ALWAYS_INLINE u32v swap_bits(u32v bits, uint32_t mask, unsigned distance)
{
    return (bits & mask) << distance | (bits >> distance & mask);
}

static ALWAYS_INLINE u32v reverse_bits(u32v bits)
{
    bits = swap_bits(swap_bits(swap_bits(bits, 0x55555555, 1), 0x33333333, 2), 0x0f0f0f0f, 4);
    return swap_bits(swap_bits(bits, 0x00ff00ff, 8), 0x0000ffff, 16);
}

static ALWAYS_INLINE u32v count_bits(u32v bits)
{
    bits -= bits >> 1 & 0x55555555;
    bits = (bits & 0x33333333) + (bits >> 2 & 0x33333333);
    return ((bits + (bits >> 4)) & 0x0f0f0f0f) * 0x01010101 >> 24;
}

static ALWAYS_INLINE uint32_t half_bits(float value)
{
    return eu_bits_from_float(value, ISA_TYPE_HF, false, UINT32_MAX);
}

/* A field's own bits, at the top of the lane. */
static ALWAYS_INLINE u32v field_at_top(const struct inputs *in)
{
    return in->b << (32 - in->detail.field_bits - in->detail.field_shift);
}

static ALWAYS_INLINE u64v wide_field_at_top(const struct inputs *in)
{
    return (u64v)in->b << (64 - in->detail.field_bits - in->detail.field_shift);
}

#define ROUND(mode, function)                                \
    AVX512_OR(                                               \
        _mm512_roundscale_ps(b, (mode) | _MM_FROUND_NO_EXC), \
        X86_OR(_mm256_round_ps(b, (mode) | _MM_FROUND_NO_EXC), EACH_LANE(f32v, function(b[i]))))
/* Of a source that goes on in c. */
#define FLOATS_FROM_WIDE                                          \
    __builtin_shufflevector(__builtin_convertvector(b, f32_half), \
                            __builtin_convertvector(c, f32_half), SIMD_LANES_BY(SIMD_INDEX))

FUNCTION(mov, u32v, b)
FUNCTION(select_32, u32v, simd_blend(in->flag, a, b, 4))
FUNCTION(select_64, u32v, simd_blend(in->flag, a, b, 8))

FUNCTION(bit_and, u32v, (a & b))
FUNCTION(bit_or, u32v, a | b)
FUNCTION(bit_xor, u32v, a ^ b)
FUNCTION(xor3, u32v, a ^ b ^ c)
FUNCTION(multiplex, u32v, multiplex_bits(a, b, c))
FUNCTION(boolean_function, u32v,
         multiplex_bits(c, look_up_bits(in->detail.function, 4, a, b),
                        look_up_bits(in->detail.function, 0, a, b)))

FUNCTION(add_32, u32v, a + b)
FUNCTION(add_64, u64v, a + b)
FUNCTION(add3_32, u32v, a + b + c)
FUNCTION(subtract_32, u32v, a - b)
FUNCTION(subtract_from_32, u32v, b - a)
FUNCTION(subtract_64, u64v, a - b)
FUNCTION(negate_32, u32v, -b)
FUNCTION(negate_64, u64v, -b)
FUNCTION(absolute_32, u32v, X86_OR(X86(abs_epi32)((x86v)b), SELECT((i32v)b < 0, -b, b)))
FUNCTION(absolute_64, u64v, SELECT((i64v)b < 0, -b, b))
FUNCTION(carry_32, u32v, (a + b < a) & 1)
FUNCTION(borrow_32, u32v, (a < b) & 1)
FUNCTION(multiply_32, u32v, (a * b))
FUNCTION(multiply_64, u64v, (a * b))
FUNCTION(multiply_add_32, u32v, a + b * c)
FUNCTION(multiply_onto_32, u32v, b + a * c)
FUNCTION(dot_add_32, u32v, a + dot_bytes(b, c, in->detail.function))
FUNCTION(multiply_high_ud, u32v, multiply_high(a, b))
FUNCTION(multiply_high_d, i32v,
         multiply_high(in->a, in->b) - (u32v)((a >> 31) & b) - (u32v)((b >> 31) & a))

FUNCTION(quotient_d, u32v, divide_dwords(a, b, true, false))
FUNCTION(quotient_ud, u32v, divide_dwords(a, b, false, false))
FUNCTION(remainder_d, u32v, divide_dwords(a, b, true, true))
FUNCTION(remainder_ud, u32v, divide_dwords(a, b, false, true))

FUNCTION(shift_left_32, u32v, a << (b & 31))
FUNCTION(shift_left_64, u64v, a << (b & 63))
FUNCTION(shift_right_ud, u32v, a >> (b & 31))
FUNCTION(shift_right_uq, u64v, a >> (b & 63))
FUNCTION(shift_right_d, i32v, a >> (b & 31))
FUNCTION(shift_right_q, i64v, a >> (b & 63))
FUNCTION(rotate_left_32, u32v,
         AVX512_OR(_mm512_rolv_epi32((x86v)a, (x86v)b), a << (b & 31) | a >> (-b & 31)))
FUNCTION(rotate_left_64, u64v, a << (b & 63) | a >> (-b & 63))
FUNCTION(reverse_bits_32, u32v, reverse_bits(b))
FUNCTION(leading_zeros_32, u32v,
         AVX512_OR(_mm512_lzcnt_epi32((x86v)b), EACH_LANE(u32v, b[i] ? __builtin_clz(b[i]) : 32)))
FUNCTION(lowest_bit_32, u32v, count_bits((b - 1) & ~b) | (u32v)(b == 0))
FUNCTION(count_bits_32, u32v, count_bits(b))

FUNCTION(min_d, i32v, X86_OR(X86(min_epi32)((x86v)a, (x86v)b), SELECT(a < b, a, b)))
FUNCTION(max_d, i32v, X86_OR(X86(max_epi32)((x86v)a, (x86v)b), SELECT(a > b, a, b)))
FUNCTION(min_ud, u32v, X86_OR(X86(min_epu32)((x86v)a, (x86v)b), SELECT(a < b, a, b)))
FUNCTION(max_ud, u32v, X86_OR(X86(max_epu32)((x86v)a, (x86v)b), SELECT(a > b, a, b)))
FUNCTION(min_q, i64v, SELECT(a < b, a, b))
FUNCTION(max_q, i64v, SELECT(a > b, a, b))

FUNCTION(add_f, f32v, a + b)
FUNCTION(add_df, f64v, a + b)
FUNCTION(subtract_f, f32v, a - b)
FUNCTION(subtract_from_f, f32v, b - a)
FUNCTION(subtract_df, f64v, a - b)
FUNCTION(multiply_f, f32v, (a * b))
FUNCTION(multiply_df, f64v, (a * b))
FUNCTION(multiply_add_f, f32v, fused(b, c, a))
FUNCTION(multiply_onto_f, f32v, fused(a, c, b))
FUNCTION(multiply_subtract_f, f32v, fused(-b, c, a))
FUNCTION(multiply_add_df, f64v,
         X86_OR(X86(fmadd_pd)(b, c, a), EACH_LANE(f64v, fma(b[i], c[i], a[i]))))
FUNCTION(multiply_add_for_hf, f32v, add_to_odd(a, (b * c)))

/* b <= INFINITY is false only for NaN, which loses to any number. */
FUNCTION(min_f, f32v, SELECT((a < b) | ~(b <= INFINITY), a, b))
FUNCTION(max_f, f32v, SELECT((a >= b) | ~(b <= INFINITY), a, b))
FUNCTION(min_df, f64v, SELECT((a < b) | ~(b <= INFINITY), a, b))
FUNCTION(max_df, f64v, SELECT((a >= b) | ~(b <= INFINITY), a, b))
FUNCTION(saturate_f, f32v, SELECT(b < 1, b, (f32v){0} + 1) & (u32v)(b > 0))
FUNCTION(saturate_df, f64v, SELECT(b < 1, b, (f64v){0} + 1) & (u32v)(b > 0))

/* b is the mask of the exponent, and the sign is the bit above it. */
FUNCTION(flush_32, u32v, SELECT((a & b) == 0, a &b << 1, a))
FUNCTION(flush_64, u64v, SELECT((a & b) == 0, a &b << 1, a))

FUNCTION(round_up_f, f32v, ROUND(_MM_FROUND_TO_POS_INF, ceilf))
FUNCTION(round_down_f, f32v, ROUND(_MM_FROUND_TO_NEG_INF, floorf))
FUNCTION(round_to_even_f, f32v, ROUND(_MM_FROUND_TO_NEAREST_INT, nearbyintf))
FUNCTION(round_to_zero_f, f32v, ROUND(_MM_FROUND_TO_ZERO, truncf))
FUNCTION(fraction_f, f32v, below_one(b - (f32v)round_down_f(in)))
FUNCTION(invert_f, f32v, 1 / b)
FUNCTION(divide_f, f32v, a / b)
FUNCTION(square_root_f, f32v, X86_OR(X86(sqrt_ps)(b), EACH_LANE(f32v, sqrtf(b[i]))))
FUNCTION(inverse_root_f, f32v,
         simd_floats(inverse_root(simd_low_doubles(b)), inverse_root(simd_high_doubles(b))))
FUNCTION(exp2_f, f32v, math_exp2(b))
FUNCTION(log2_f, f32v, math_by_series(ISA_MATH_LOG, approximate_log2, b))
FUNCTION(math_f, f32v, math_by_lane(in->detail.function, a, b))

FUNCTION(f_from_d, i32v, __builtin_convertvector(b, f32v))
FUNCTION(f_from_ud, u32v,
         AVX512_OR(_mm512_cvtepu32_ps((x86v)b),
                   __builtin_convertvector((i32v)(b >> 16), f32v) * 0x1p16F +
                       __builtin_convertvector((i32v)(b & UINT16_MAX), f32v)))
FUNCTION(f_from_hf, u32v,
         X86_OR(X86(cvtph_ps)(LOW_HALF(simd_narrow(b, 2))),
                EACH_LANE(f32v, eu_float_value(b[i], ISA_TYPE_HF, UINT32_MAX))))
FUNCTION(f_from_df, f64v, simd_floats(b, c))
FUNCTION(d_from_f, f32v, truncate_to_d(b))
FUNCTION(ud_from_f, f32v, truncate_to_ud(b))
FUNCTION(hf_from_f, f32v,
         X86_OR(X86(cvtepu16_epi32)(X86(cvtps_ph)(b, _MM_FROUND_CUR_DIRECTION)),
                EACH_LANE(u32v, half_bits(b[i]))))
FUNCTION(df_from_f, f32v, simd_low_doubles(b))
FUNCTION(df_from_d, u32v, doubles_from_dwords(b, true))
FUNCTION(df_from_ud, u32v, doubles_from_dwords(b, false))
FUNCTION(d_from_df, f64v, dwords_from_doubles(b, c, true))
FUNCTION(ud_from_df, f64v, dwords_from_doubles(b, c, false))
FUNCTION(q_from_df, f64v, EACH_LANE(i64v, truncate_to_q(b[i])))
FUNCTION(uq_from_df, f64v,
         AVX512_OR(_mm512_cvttpd_epu64(_mm512_max_pd(b, (f64v){0})),
                   EACH_LANE(u64v, truncate_to_uq(b[i]))))
FUNCTION(df_from_q, i64v, __builtin_convertvector(b, f64v))
FUNCTION(df_from_uq, u64v, __builtin_convertvector(b, f64v))
FUNCTION(f_from_q, i64v, FLOATS_FROM_WIDE)
FUNCTION(f_from_uq, u64v, FLOATS_FROM_WIDE)
FUNCTION(q_from_d, i32v, X86_OR(X86(cvtepi32_epi64)(LOW_HALF(b)), EACH_LANE(i64v, b[i])))
FUNCTION(q_from_ud, u32v, X86_OR(X86(cvtepu32_epi64)(LOW_HALF(b)), EACH_LANE(u64v, b[i])))
FUNCTION(d_from_ub, u32v, simd_widen(b, 1))
FUNCTION(d_from_uw, u32v, simd_widen(b, 2))
FUNCTION(d_from_w, i16v, X86_OR(X86(cvtepi16_epi32)(LOW_HALF(b)), EACH_LANE(i32v, b[i])))
FUNCTION(low_halves, u32v, simd_evens(b, c))
FUNCTION(high_halves, u32v, simd_odds(b, c))
FUNCTION(signed_field, u32v, (i32v)field_at_top(in) >> (32 - in->detail.field_bits))
FUNCTION(unsigned_field, u32v, field_at_top(in) >> (32 - in->detail.field_bits))
FUNCTION(signed_wide_field, u64v,
         (u64v)((i64v)wide_field_at_top(in) >> (64 - in->detail.field_bits))
             << in->detail.field_scale)
FUNCTION(unsigned_wide_field, u64v,
         wide_field_at_top(in) >> (64 - in->detail.field_bits) << in->detail.field_scale)
