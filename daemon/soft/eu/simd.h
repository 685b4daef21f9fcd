/* Host vectors, as wide as the file is compiled for, and what the compiler's own vector operators
 * lack or do badly. */
#pragma once

#include <string.h>
#ifdef __AVX2__
#include <immintrin.h>
#endif

#include "base/macro.h"

/* X86() names an intrinsic of that width. */
#ifdef __AVX512F__
#define SIMD_BYTES 64
#define X86(name) _mm512_##name
#define LOW_HALF(vector) _mm512_castsi512_si256((__m512i)(vector))
#define FROM_HALF(half) _mm512_castsi256_si512((__m256i)(half))
#define JOIN_HALVES(low, high) _mm512_inserti64x4(FROM_HALF(low), (__m256i)(high), 1)
#define LOW_128(vector) _mm512_castsi512_si128((__m512i)(vector))
#define FROM_128(part) _mm512_castsi128_si512(part)
#define SIMD_LANES_BY(X)                                                                           \
    X(0), X(1), X(2), X(3), X(4), X(5), X(6), X(7), X(8), X(9), X(10), X(11), X(12), X(13), X(14), \
        X(15)
#define SIMD_WIDE_LANES_BY(X) X(0), X(1), X(2), X(3), X(4), X(5), X(6), X(7)
#else
#define SIMD_BYTES 32
#define X86(name) _mm256_##name
#define LOW_HALF(vector) _mm256_castsi256_si128((__m256i)(vector))
#define FROM_HALF(half) _mm256_castsi128_si256((__m128i)(half))
#define JOIN_HALVES(low, high) _mm256_set_m128i((__m128i)(high), (__m128i)(low))
#define LOW_128 LOW_HALF
#define FROM_128 FROM_HALF
#define SIMD_LANES_BY(X) X(0), X(1), X(2), X(3), X(4), X(5), X(6), X(7)
#define SIMD_WIDE_LANES_BY(X) X(0), X(1), X(2), X(3)
#endif

/* For what a file exports that is compiled once for each path. */
#if defined(__AVX512F__)
#define EU_FOR_PATH(name) name##_avx512
#elif defined(__AVX2__)
#define EU_FOR_PATH(name) name##_avx2
#else
#define EU_FOR_PATH(name) name##_portable
#endif

#define SIMD_LANES (SIMD_BYTES / 4)

/* Patterns for SIMD_LANES_BY(). */
#define SIMD_INDEX(i) (i)
#define SIMD_EVEN(i) (2 * (i))
#define SIMD_ODD(i) (2 * (i) + 1)

typedef uint8_t u8v __attribute__((vector_size(SIMD_BYTES)));
typedef int8_t i8v __attribute__((vector_size(SIMD_BYTES)));
typedef uint16_t u16v __attribute__((vector_size(SIMD_BYTES)));
typedef int16_t i16v __attribute__((vector_size(SIMD_BYTES)));
typedef uint32_t u32v __attribute__((vector_size(SIMD_BYTES)));
typedef int32_t i32v __attribute__((vector_size(SIMD_BYTES)));
typedef float f32v __attribute__((vector_size(SIMD_BYTES)));
typedef uint64_t u64v __attribute__((vector_size(SIMD_BYTES)));
typedef int64_t i64v __attribute__((vector_size(SIMD_BYTES)));
typedef double f64v __attribute__((vector_size(SIMD_BYTES)));
typedef float f32_half __attribute__((vector_size(SIMD_BYTES / 2)));
typedef long long x86v __attribute__((vector_size(SIMD_BYTES))); /* what intrinsics take */

/* A vector whose lane i is the expression. */
#define EACH_LANE(type, expression)                                   \
    ({                                                                \
        type each = {0};                                              \
        for (unsigned i = 0; i < sizeof(each) / sizeof(each[0]); i++) \
            each[i] = (expression);                                   \
        (u32v) each;                                                  \
    })

#ifdef __AVX2__
#define SIMD_CAN_PICK true
#define X86_OR(x86, portable) ((u32v)(x86))
#else
#define SIMD_CAN_PICK false
#define X86_OR(x86, portable) ((u32v)(portable))
#endif
#ifdef __AVX512F__
#define AVX512_OR(avx512, other) ((u32v)(avx512))
#else
#define AVX512_OR(avx512, other) ((u32v)(other))
#endif

/* Into the start of a vector; the rest is unspecified. */
static ALWAYS_INLINE u32v simd_load(const void *from, unsigned bytes)
{
    u32v vector = {0};
    uint64_t first = 0;

#ifdef __AVX2__
    if (bytes == sizeof(__m128i))
        return (u32v)FROM_128(_mm_loadu_si128(from));
#endif
#ifdef __AVX512F__
    if (bytes == sizeof(__m256i))
        return (u32v)FROM_HALF(_mm256_loadu_si256(from));
#endif
    if (bytes > sizeof(first)) {
        memcpy(&vector, from, bytes);
        return vector;
    }
    memcpy(&first, from, bytes);
    return bytes == sizeof(first) ? (u32v)(u64v){first} : (u32v){first};
}

static ALWAYS_INLINE void simd_store(void *to, u32v vector, unsigned bytes)
{
#ifdef __AVX2__
    if (bytes == sizeof(__m128i))
        return _mm_storeu_si128(to, LOW_128(vector));
#endif
#ifdef __AVX512F__
    if (bytes == sizeof(__m256i))
        return _mm256_storeu_si256(to, LOW_HALF(vector));
#endif
    memcpy(to, &vector, bytes);
}

static ALWAYS_INLINE u32v simd_broadcast(const void *from, unsigned lane_bytes)
{
    uint64_t wide;
    uint32_t narrow;

    if (lane_bytes == sizeof(wide)) {
        memcpy(&wide, from, sizeof(wide));
        return (u32v)((u64v){0} + wide);
    }
    memcpy(&narrow, from, sizeof(narrow));
    return (u32v){0} + narrow;
}

/* Each lane of a mask is all ones or all zeros. */
static ALWAYS_INLINE u32v simd_select(u32v mask, u32v yes, u32v no)
{
    return AVX512_OR(no ^ ((no ^ yes) & mask),
                     X86_OR(_mm256_blendv_ps((__m256)no, (__m256)yes, (__m256)mask),
                            (yes & mask) | (no & ~mask)));
}

static ALWAYS_INLINE u32v simd_mask_from_bits(uint32_t bits, unsigned lane_bytes)
{
#ifdef __AVX512F__
    return (u32v)(lane_bytes == 8 ? _mm512_movm_epi64(bits) : _mm512_movm_epi32(bits));
#else
    u32v lanes =
        lane_bytes == 8 ? (u32v){1, 1, 2, 2, 4, 4, 8, 8} : (u32v){1, 2, 4, 8, 16, 32, 64, 128};

    return (u32v)((lanes & bits) == lanes);
#endif
}

/* A bit for each lane chooses. */
static ALWAYS_INLINE u32v simd_blend(uint32_t bits, u32v yes, u32v no, unsigned lane_bytes)
{
    return AVX512_OR(lane_bytes == 8 ? _mm512_mask_blend_epi64(bits, (x86v)no, (x86v)yes)
                                     : _mm512_mask_blend_epi32(bits, (x86v)no, (x86v)yes),
                     simd_select(simd_mask_from_bits(bits, lane_bytes), yes, no));
}

/* Writes the lanes that `bits` names. It is a whole store, because a host cannot hand a masked one
 * straight to the next load. */
static ALWAYS_INLINE void simd_store_lanes(void *to, u32v vector, uint32_t bits,
                                           unsigned lane_bytes)
{
    vector = simd_blend(bits, vector, simd_load(to, SIMD_BYTES), lane_bytes);
#ifdef __AVX512F__
    __asm__("" : "+v"(vector));
#endif
    simd_store(to, vector, SIMD_BYTES);
}

static ALWAYS_INLINE uint32_t simd_bits_from_mask(u32v mask, unsigned lane_bytes)
{
#if defined(__AVX512F__)
    return lane_bytes == 8 ? _mm512_movepi64_mask((x86v)mask) : _mm512_movepi32_mask((x86v)mask);
#elif defined(__AVX2__)
    return lane_bytes == 8 ? _mm256_movemask_pd((__m256d)mask) : _mm256_movemask_ps((__m256)mask);
#else
    uint32_t bits = 0;

    for (unsigned i = 0; i < sizeof(mask) / lane_bytes; i++)
        bits |= mask[i * lane_bytes / sizeof(mask[0])] & 1U << i;
    return bits;
#endif
}

/* Elements of 1, 2 or 4 bytes, at the start of a vector, to and from 32-bit lanes. */
static ALWAYS_INLINE u32v simd_widen(u32v vector, unsigned bytes)
{
    if (bytes == 1)
        return X86_OR(X86(cvtepu8_epi32)(LOW_128(vector)), EACH_LANE(u32v, ((u8v)vector)[i]));
    if (bytes == 2)
        return X86_OR(X86(cvtepu16_epi32)(LOW_HALF(vector)), EACH_LANE(u32v, ((u16v)vector)[i]));
    return vector;
}

/* Upper bits are dropped. */
static ALWAYS_INLINE u32v simd_narrow(u32v vector, unsigned bytes)
{
    if (bytes >= sizeof(uint32_t))
        return vector;
#if defined(__AVX512F__)
    return (u32v)(bytes == 1 ? FROM_128(_mm512_cvtepi32_epi8((x86v)vector))
                             : FROM_HALF(_mm512_cvtepi32_epi16((x86v)vector)));
#elif defined(__AVX2__)
    x86v low = (x86v)(vector & (bytes == 1 ? UINT8_MAX : UINT16_MAX));
    __m128i words = _mm_packus_epi32(LOW_128(low), _mm256_extracti128_si256(low, 1));

    return (u32v)FROM_128(bytes == 1 ? _mm_packus_epi16(words, words) : words);
#else
    return bytes == 1 ? EACH_LANE(u8v, vector[i % SIMD_LANES])
                      : EACH_LANE(u16v, vector[i % SIMD_LANES]);
#endif
}

/* Moves it to the low half. */
static ALWAYS_INLINE u32v simd_high_half(u32v vector)
{
#define HIGH(i) ((i) % (SIMD_LANES / 2) + SIMD_LANES / 2)
    return __builtin_shufflevector(vector, vector, SIMD_LANES_BY(HIGH));
#undef HIGH
}

/* From either half of a vector of floats, and back. */
static ALWAYS_INLINE f64v simd_low_doubles(f32v floats)
{
    return (f64v)X86_OR(X86(cvtps_pd)((f32_half)LOW_HALF(floats)), EACH_LANE(f64v, floats[i]));
}

static ALWAYS_INLINE f64v simd_high_doubles(f32v floats)
{
    return simd_low_doubles((f32v)simd_high_half((u32v)floats));
}

static ALWAYS_INLINE u32v simd_floats(f64v low, f64v high)
{
    return X86_OR(JOIN_HALVES(X86(cvtpd_ps)(low), X86(cvtpd_ps)(high)),
                  EACH_LANE(f32v, (i < SIMD_LANES / 2 ? low : high)[i % (SIMD_LANES / 2)]));
}

/* The low or the high halves of two vectors' 64-bit lanes. */
static ALWAYS_INLINE u32v simd_evens(u32v first, u32v second)
{
    return __builtin_shufflevector(first, second, SIMD_LANES_BY(SIMD_EVEN));
}

static ALWAYS_INLINE u32v simd_odds(u32v first, u32v second)
{
    return __builtin_shufflevector(first, second, SIMD_LANES_BY(SIMD_ODD));
}

/* Undoes those two. */
static ALWAYS_INLINE void simd_zip(u32v zipped[static 2], u32v evens, u32v odds)
{
#define LOW_ZIP(i) ((i) / 2 + (i) % 2 * SIMD_LANES)
#define HIGH_ZIP(i) (LOW_ZIP(i) + SIMD_LANES / 2)
    zipped[0] = __builtin_shufflevector(evens, odds, SIMD_LANES_BY(LOW_ZIP));
    zipped[1] = __builtin_shufflevector(evens, odds, SIMD_LANES_BY(HIGH_ZIP));
#undef LOW_ZIP
#undef HIGH_ZIP
}

static ALWAYS_INLINE void simd_transpose(u32v rows[static SIMD_LANES])
{
#pragma GCC unroll 4
    for (unsigned done = 1; done < SIMD_LANES; done *= 2) {
        u32v zipped[SIMD_LANES];

#pragma GCC unroll 8
        for (size_t i = 0; i < SIMD_LANES / 2; i++)
            simd_zip(&zipped[2 * i], rows[i], rows[i + SIMD_LANES / 2]);
#pragma GCC unroll 16
        for (size_t i = 0; i < SIMD_LANES; i++)
            rows[i] = zipped[i];
    }
}

static ALWAYS_INLINE bool simd_any(u32v vector)
{
#if defined(__AVX512F__)
    return _mm512_test_epi32_mask((x86v)vector, (x86v)vector);
#elif defined(__AVX2__)
    return !_mm256_testz_si256((x86v)vector, (x86v)vector);
#else
    u64v wide = (u64v)vector;

    return wide[0] | wide[1] | wide[2] | wide[3];
#endif
}

static ALWAYS_INLINE bool simd_any_above(u32v vector, uint32_t limit)
{
#ifdef __AVX512F__
    return _mm512_cmpgt_epu32_mask((x86v)vector, (x86v)((u32v){0} + limit));
#else
    return simd_any((u32v)(vector > limit));
#endif
}

/* Each index names a lane of the two vectors together. It is slow unless SIMD_CAN_PICK. */
static ALWAYS_INLINE u32v simd_pick(u32v first, u32v second, u32v indices)
{
    return AVX512_OR(
        _mm512_permutex2var_epi32((x86v)first, (x86v)indices, (x86v)second),
        X86_OR(
            _mm256_blendv_ps(_mm256_permutevar8x32_ps((f32v)first, (x86v)indices),
                             _mm256_permutevar8x32_ps((f32v)second, (x86v)indices),
                             (f32v)(indices << 28)),
            EACH_LANE(u32v, (indices[i] < SIMD_LANES ? first : second)[indices[i] % SIMD_LANES])));
}

/* Each byte of `indices` names one of the same 16 bytes of the vector, or with its top bit, 0. */
static ALWAYS_INLINE u32v simd_pick_bytes(u32v vector, u32v indices)
{
    return X86_OR(X86(shuffle_epi8)((x86v)vector, (x86v)indices),
                  EACH_LANE(u8v, ((i8v)indices)[i] < 0
                                     ? 0
                                     : ((u8v)vector)[i / 16 * 16 + ((u8v)indices)[i] % 16]));
}

/* Keeps the lanes that `bits` names, and clears the others. A host that can moves them together, to
 * the first simd_compressed_lanes(), and simd_expand() moves them back. */
static ALWAYS_INLINE u32v simd_compress(uint32_t bits, u32v vector)
{
    return AVX512_OR(_mm512_maskz_compress_epi32(bits, (x86v)vector),
                     vector & simd_mask_from_bits(bits, sizeof(uint32_t)));
}

static ALWAYS_INLINE unsigned simd_compressed_lanes(uint32_t bits)
{
    return SIMD_BYTES == 64 ? __builtin_popcount(bits) : SIMD_LANES;
}

static ALWAYS_INLINE u32v simd_expand(UNUSED uint32_t bits, u32v vector)
{
    return AVX512_OR(_mm512_maskz_expand_epi32(bits, (x86v)vector), vector);
}

/* Each 16 bytes of the vector come from their own offset: the first, the fifth, and so on. */
static ALWAYS_INLINE u32v simd_load_quads(const uint8_t *base, const uint32_t *offsets)
{
#define QUAD(i) _mm_loadu_si128((const void *)(base + offsets[i]))
#if defined(__AVX512F__)
    x86v low = _mm512_inserti32x4(FROM_128(QUAD(0)), QUAD(4), 1);

    return (u32v)_mm512_inserti32x4(_mm512_inserti32x4(low, QUAD(8), 2), QUAD(12), 3);
#elif defined(__AVX2__)
    return (u32v)JOIN_HALVES(QUAD(0), QUAD(4));
#else
    u32v vector;

    memcpy(&vector, base + offsets[0], SIMD_BYTES / 2);
    memcpy((uint8_t *)&vector + SIMD_BYTES / 2, base + offsets[4], SIMD_BYTES / 2);
    return vector;
#endif
#undef QUAD
}

/* Within each 16 bytes, the rows become the columns. */
static ALWAYS_INLINE void simd_transpose_quads(u32v rows[static 4])
{
#define LOW_DWORDS(i) ((i) / 4 * 4 + (i) % 4 / 2 + (i) % 2 * SIMD_LANES)
#define HIGH_DWORDS(i) (LOW_DWORDS(i) + 2)
#define LOW_PAIRS(i) ((i) / 4 * 4 + (i) % 2 + (i) % 4 / 2 * SIMD_LANES)
#define HIGH_PAIRS(i) (LOW_PAIRS(i) + 2)
    u32v a = __builtin_shufflevector(rows[0], rows[1], SIMD_LANES_BY(LOW_DWORDS));
    u32v b = __builtin_shufflevector(rows[2], rows[3], SIMD_LANES_BY(LOW_DWORDS));
    u32v c = __builtin_shufflevector(rows[0], rows[1], SIMD_LANES_BY(HIGH_DWORDS));
    u32v d = __builtin_shufflevector(rows[2], rows[3], SIMD_LANES_BY(HIGH_DWORDS));

    rows[0] = __builtin_shufflevector(a, b, SIMD_LANES_BY(LOW_PAIRS));
    rows[1] = __builtin_shufflevector(a, b, SIMD_LANES_BY(HIGH_PAIRS));
    rows[2] = __builtin_shufflevector(c, d, SIMD_LANES_BY(LOW_PAIRS));
    rows[3] = __builtin_shufflevector(c, d, SIMD_LANES_BY(HIGH_PAIRS));
#undef LOW_DWORDS
#undef HIGH_DWORDS
#undef LOW_PAIRS
#undef HIGH_PAIRS
}
