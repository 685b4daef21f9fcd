/* Host vectors of 32 bytes, and what the compiler's own vector operators lack or do badly. */
#pragma once

#include <math.h>
#include <string.h>
#ifdef __AVX2__
#include <immintrin.h>
#endif

#include "soft/eu/number.h"
#include "soft/eu/op.h"

typedef uint32_t u32x8 __attribute__((vector_size(32)));
typedef int32_t i32x8 __attribute__((vector_size(32)));
typedef float f32x8 __attribute__((vector_size(32)));
typedef uint64_t u64x4 __attribute__((vector_size(32)));
typedef int64_t i64x4 __attribute__((vector_size(32)));
typedef double f64x4 __attribute__((vector_size(32)));
typedef uint8_t u8x32 __attribute__((vector_size(32)));
typedef uint16_t u16x16 __attribute__((vector_size(32)));
typedef int16_t i16x16 __attribute__((vector_size(32)));

/* A vector whose lane i is the expression. */
#define EACH_LANE(type, expression)                                   \
    ({                                                                \
        type each;                                                    \
        for (unsigned i = 0; i < sizeof(each) / sizeof(each[0]); i++) \
            each[i] = (expression);                                   \
        (u32x8) each;                                                 \
    })

#ifdef __AVX2__
#define EITHER(avx2, portable) ((u32x8)(avx2))
#define LOW_128(vector) _mm256_castsi256_si128((__m256i)(vector))
#else
#define EITHER(avx2, portable) ((u32x8)(portable))
#endif

/* Into the start of a vector; the rest is unspecified. */
static ALWAYS_INLINE u32x8 simd_load(const void *from, unsigned bytes)
{
    u32x8 vector = {0};
    uint64_t first = 0;

#ifdef __AVX2__
    if (bytes == sizeof(__m128i))
        return (u32x8)_mm256_castsi128_si256(_mm_loadu_si128(from));
#endif
    if (bytes > sizeof(first)) {
        memcpy(&vector, from, bytes);
        return vector;
    }
    memcpy(&first, from, bytes);
    return bytes == sizeof(first) ? (u32x8)(u64x4){first} : (u32x8){first};
}

static ALWAYS_INLINE void simd_store(void *to, u32x8 vector, unsigned bytes)
{
    memcpy(to, &vector, bytes);
}

static ALWAYS_INLINE u32x8 simd_broadcast(const void *from, unsigned lane_bytes)
{
    uint64_t wide;
    uint32_t narrow;

    if (lane_bytes == sizeof(wide)) {
        memcpy(&wide, from, sizeof(wide));
        return (u32x8)((u64x4){0} + wide);
    }
    memcpy(&narrow, from, sizeof(narrow));
    return (u32x8){0} + narrow;
}

/* Each lane of a mask is all ones or all zeros. */
static ALWAYS_INLINE u32x8 simd_select(u32x8 mask, u32x8 yes, u32x8 no)
{
    return EITHER(_mm256_blendv_ps((__m256)no, (__m256)yes, (__m256)mask),
                  (yes & mask) | (no & ~mask));
}

static ALWAYS_INLINE u32x8 simd_mask_from_bits(uint32_t bits, unsigned lane_bytes)
{
    u32x8 lanes =
        lane_bytes == 8 ? (u32x8){1, 1, 2, 2, 4, 4, 8, 8} : (u32x8){1, 2, 4, 8, 16, 32, 64, 128};

    return (u32x8)((lanes & bits) == lanes);
}

static ALWAYS_INLINE uint32_t simd_bits_from_mask(u32x8 mask, unsigned lane_bytes)
{
#ifdef __AVX2__
    return lane_bytes == 8 ? _mm256_movemask_pd((__m256d)mask) : _mm256_movemask_ps((__m256)mask);
#else
    uint32_t bits = 0;

    for (unsigned i = 0; i < sizeof(mask) / lane_bytes; i++)
        bits |= mask[i * lane_bytes / sizeof(mask[0])] & 1U << i;
    return bits;
#endif
}

/* Eight elements of 1, 2 or 4 bytes, at the start of a vector, to and from 32-bit lanes. */
static ALWAYS_INLINE u32x8 simd_widen(u32x8 vector, unsigned bytes)
{
    if (bytes == 1)
        return EITHER(_mm256_cvtepu8_epi32(LOW_128(vector)), EACH_LANE(u32x8, ((u8x32)vector)[i]));
    if (bytes == 2)
        return EITHER(_mm256_cvtepu16_epi32(LOW_128(vector)),
                      EACH_LANE(u32x8, ((u16x16)vector)[i]));
    return vector;
}

/* Every lane must fit. */
static ALWAYS_INLINE u32x8 simd_narrow(u32x8 vector, unsigned bytes)
{
#ifdef __AVX2__
    __m128i words = _mm_packus_epi32(LOW_128(vector), _mm256_extracti128_si256((__m256i)vector, 1));
#endif
    if (bytes == 1)
        return EITHER(_mm256_castsi128_si256(_mm_packus_epi16(words, words)),
                      EACH_LANE(u8x32, vector[i % 8]));
    if (bytes == 2)
        return EITHER(_mm256_castsi128_si256(words), EACH_LANE(u16x16, vector[i % 8]));
    return vector;
}
