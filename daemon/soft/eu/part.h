/* SPDX-License-Identifier: MIT */
/* Loading or storing a part: one host vector of a thread's lanes, whose addresses are offsets in a
 * window. This is for the files that are compiled once for each path. */
#pragma once

#include "soft/eu/simd.h"
#include "soft/eu/transfer.h"
#include "soft/message/transfer.h"

#define ALL_LANES ((UINT32_C(1) << SIMD_LANES) - 1)
#define LANE_NUMBERS ((u32v){SIMD_LANES_BY(SIMD_INDEX)})

/* The threads that come next are likely to want what comes next. */
#define PREFETCH_DISTANCE_BYTES 2048

/* A quad is four dwords of one lane. Each 16 bytes of a host vector can hold one. */
enum {
    QUAD_DWORDS = 4,
    QUAD_BYTES = QUAD_DWORDS * sizeof(uint32_t),
    NEIGHBOURHOOD_BYTES = 2 * SIMD_BYTES,
};

/* What is known at compile time. */
struct form {
    enum soft_access access;
    bool is_flat;
    enum eu_elements elements;
    bool has_all_lanes;
    bool lists_elements; /* a lane's are not evenly spaced in the registers */
};

/* What is the same for the threads that share a window. */
struct route {
    uint8_t *memory;
    uint64_t first; /* the address of that */
    uint32_t size;
    uint32_t last; /* offset at which a lane can start */
    uint64_t address_offset, address_mask;
    size_t element_count, element_stride;
    const uint32_t *element_offsets; /* in place of the stride, if the form lists them */
};

struct part {
    uint8_t *registers;
    uint32_t enabled;
    u32v offsets; /* in the window; a disabled lane has that of an enabled one */
};

static ALWAYS_INLINE unsigned element_bytes(struct form form)
{
    return form.elements == EU_ONE_BYTE   ? 1
           : form.elements == EU_ONE_WORD ? 2
           : form.elements == EU_QWORDS   ? 8
                                          : 4;
}

static ALWAYS_INLINE unsigned register_bytes(struct form form)
{
    return MAX(element_bytes(form), sizeof(uint32_t));
}

static ALWAYS_INLINE unsigned address_bytes(struct form form)
{
    return form.is_flat ? sizeof(uint64_t) : sizeof(uint32_t);
}

static ALWAYS_INLINE uint8_t *element_at(const struct route *route, struct part part,
                                         struct form form, size_t element)
{
    return part.registers + (form.lists_elements ? route->element_offsets[element]
                                                 : element * route->element_stride);
}

/* The bytes from a lane's offset that may be touched. */
static ALWAYS_INLINE uint32_t reach_of(struct form form, size_t element_count)
{
    bool reads_quads = form.elements == EU_DWORDS && form.access == SOFT_READ;

    return (reads_quads ? align_up(element_count, QUAD_DWORDS) : element_count) *
           element_bytes(form);
}

/* From addresses of 32 bits. */
static ALWAYS_INLINE u32v find_heap_offsets(const struct route *route, const uint8_t *values)
{
    return ((simd_load(values, SIMD_BYTES) + (uint32_t)route->address_offset) &
            (uint32_t)route->address_mask) -
           (uint32_t)route->first;
}

/* From addresses of 64 bits. All ones stands for any offset past 32. */
static ALWAYS_INLINE u32v find_flat_offsets(const struct route *route, const uint8_t *values)
{
    uint64_t offset = route->address_offset, mask = route->address_mask;
    u32v a = (u32v)((((u64v)simd_load(values, SIMD_BYTES) + offset) & mask) - route->first);
    u32v b =
        (u32v)((((u64v)simd_load(values + SIMD_BYTES, SIMD_BYTES) + offset) & mask) - route->first);

    return simd_evens(a, b) | (u32v)(simd_odds(a, b) != 0);
}

/* Gives the disabled lanes the offset of an enabled one. */
static ALWAYS_INLINE u32v fill_disabled_lanes(struct part part)
{
    u32v first = simd_pick(part.offsets, part.offsets, (u32v){0} + __builtin_ctz(part.enabled));

    return simd_blend(part.enabled, part.offsets, first, sizeof(uint32_t));
}

static ALWAYS_INLINE bool are_spaced_by(struct part part, uint32_t step)
{
    return !simd_any((part.offsets - part.offsets[0]) ^ LANE_NUMBERS * step);
}

/* For reading lane by lane, which is faster from memory. The compiler would not go there. */
#define SPILL_OFFSETS(name, part)                  \
    alignas(SIMD_BYTES) uint32_t name[SIMD_LANES]; \
    simd_store(name, (part).offsets, SIMD_BYTES);  \
    __asm__("" : "+m"(name))

/* Mostly all are, and then no lane waits for the search for it. */
#define FOR_EACH_ENABLED(lane, part, statement)                                  \
    do {                                                                         \
        if (SIMD_CAN_PICK && (part).enabled == ALL_LANES) {                      \
            _Pragma("GCC unroll 16") for (size_t(lane) = 0; (lane) < SIMD_LANES; \
                                          (lane)++)(statement);                  \
        } else {                                                                 \
            FOR_EACH_BIT(lane, (part).enabled)                                   \
                (statement);                                                     \
        }                                                                        \
    } while (0)

static ALWAYS_INLINE void write_register(uint8_t *to, u32v value, uint32_t enabled,
                                         struct form form)
{
    if (form.has_all_lanes)
        simd_store(to, value, SIMD_BYTES);
    else
        simd_store_lanes(to, value, enabled, register_bytes(form));
}

static ALWAYS_INLINE uint32_t read_narrow(const uint8_t *from, unsigned bytes)
{
    uint16_t word;

    if (bytes != sizeof(word))
        return bytes == 1 ? *from : dword_at(from, 0);
    memcpy(&word, from, sizeof(word));
    return word;
}

static ALWAYS_INLINE uint64_t read_qword(const uint8_t *from)
{
    uint64_t value;

    memcpy(&value, from, sizeof(value));
    return value;
}

/* Whether the elements at those places lie within two vectors, and dwords at multiples of four. */
static ALWAYS_INLINE bool are_neighbours(u32v places, struct form form)
{
    const unsigned bytes = element_bytes(form), span = NEIGHBOURHOOD_BYTES;

    return !simd_any(bytes == 4 ? places & ~(span - 4) : (places | (places + bytes - 1)) & -span);
}

static ALWAYS_INLINE u32v pick_neighbours(const uint8_t *from, u32v places, struct form form)
{
    const unsigned bytes = element_bytes(form);
    u32v first = simd_load(from, SIMD_BYTES), second = simd_load(from + SIMD_BYTES, SIMD_BYTES);
    u32v value = bytes == 4 ? simd_pick(first, second, places / 4) : (u32v){0};

#pragma GCC unroll 2
    for (unsigned byte = 0; byte < bytes % 4; byte++, places += 1)
        value |= (simd_pick(first, second, places / 4) >> places % 4 * 8 & UINT8_MAX) << byte * 8;
    return value;
}

/* Lanes mostly read the same element, consecutive ones, or others that lie close together. Then two
 * vectors hold them all. */
static ALWAYS_INLINE bool load_neighbours(const struct route *route, struct part part,
                                          struct form form)
{
    uint32_t start = MIN(part.offsets[0] & -SIMD_BYTES, route->size - NEIGHBOURHOOD_BYTES);

    if (route->size < NEIGHBOURHOOD_BYTES || !are_neighbours(part.offsets - start, form))
        return false;
    __builtin_prefetch(route->memory + start + PREFETCH_DISTANCE_BYTES);
    write_register(part.registers,
                   pick_neighbours(route->memory + start, part.offsets - start, form), part.enabled,
                   form);
    return true;
}

static ALWAYS_INLINE void gather(const struct route *route, struct part part, struct form form)
{
    SPILL_OFFSETS(offsets, part);
#define LANE(i) read_narrow(route->memory + offsets[i], element_bytes(form))
    write_register(part.registers, (u32v){SIMD_LANES_BY(LANE)}, part.enabled, form);
#undef LANE
}

static ALWAYS_INLINE void read_consecutive_quads(const uint8_t *from, u32v rows[static QUAD_DWORDS])
{
    u32v evens[2], odds[2];

#pragma GCC unroll 2
    for (size_t i = 0; i < 2; i++, from += NEIGHBOURHOOD_BYTES) {
        u32v first = simd_load(from, SIMD_BYTES), second = simd_load(from + SIMD_BYTES, SIMD_BYTES);

        evens[i] = simd_evens(first, second);
        odds[i] = simd_odds(first, second);
    }
    rows[0] = simd_evens(evens[0], evens[1]);
    rows[1] = simd_evens(odds[0], odds[1]);
    rows[2] = simd_odds(evens[0], evens[1]);
    rows[3] = simd_odds(odds[0], odds[1]);
}

static ALWAYS_INLINE void load_dwords(const struct route *route, struct part part, struct form form)
{
    const uint8_t *from = route->memory;
    size_t element = 0;

    do {
        u32v rows[QUAD_DWORDS];

        if (are_spaced_by(part, 0)) {
#pragma GCC unroll 4
            for (size_t i = 0; i < QUAD_DWORDS; i++)
                rows[i] =
                    simd_broadcast(from + part.offsets[0] + i * sizeof(uint32_t), sizeof(uint32_t));
        } else if (are_spaced_by(part, QUAD_BYTES)) {
            read_consecutive_quads(from + part.offsets[0], rows);
        } else {
            SPILL_OFFSETS(offsets, part);
#pragma GCC unroll 4
            for (size_t i = 0; i < QUAD_DWORDS; i++)
                rows[i] = simd_load_quads(from, offsets + i);
            simd_transpose_quads(rows);
        }
#pragma GCC unroll 4
        for (size_t i = 0; i < QUAD_DWORDS; i++) {
            write_register(element_at(route, part, form, element), rows[i], part.enabled, form);
            if (++element == route->element_count)
                return;
        }
        from += QUAD_BYTES;
    } while (true);
}

static ALWAYS_INLINE void load_qwords(const struct route *route, struct part part, struct form form)
{
    SPILL_OFFSETS(offsets, part);
    for (size_t element = 0; element < route->element_count; element++) {
        const uint8_t *from = route->memory + element * sizeof(uint64_t);
        uint8_t *to = element_at(route, part, form, element);

        for (size_t lane = 0; lane < SIMD_LANES; lane += SIMD_LANES / 2) {
#define LANE(i) read_qword(from + offsets[lane + (i)])
            write_register(to + lane * sizeof(uint64_t), (u32v)(u64v){SIMD_WIDE_LANES_BY(LANE)},
                           part.enabled >> lane, form);
#undef LANE
        }
    }
}

static ALWAYS_INLINE void store_consecutive(const struct route *route, struct part part,
                                            struct form form)
{
    unsigned bytes = element_bytes(form);
    const uint8_t *from = element_at(route, part, form, 0);
    uint8_t *to = route->memory + part.offsets[0];

    __builtin_prefetch(to + PREFETCH_DISTANCE_BYTES);
    simd_store(to, simd_narrow(simd_load(from, SIMD_BYTES), bytes),
               MIN(bytes * SIMD_LANES, SIMD_BYTES));
    if (bytes == sizeof(uint64_t))
        simd_store(to + SIMD_BYTES, simd_load(from + SIMD_BYTES, SIMD_BYTES), SIMD_BYTES);
}

/* Of two to four dwords. */
static ALWAYS_INLINE void store_quads(const struct route *route, struct part part, struct form form,
                                      size_t count)
{
    alignas(SIMD_BYTES) uint8_t quads[QUAD_DWORDS][QUAD_DWORDS][QUAD_BYTES];
    u32v rows[QUAD_DWORDS];

    SPILL_OFFSETS(offsets, part);
#pragma GCC unroll 4
    for (size_t i = 0; i < QUAD_DWORDS; i++)
        rows[i] = simd_load(element_at(route, part, form, MIN(i, count - 1)), SIMD_BYTES);
    simd_transpose_quads(rows);
#pragma GCC unroll 4
    for (size_t i = 0; i < QUAD_DWORDS; i++)
        simd_store(quads[i], rows[i], SIMD_BYTES);
    __asm__("" : "+m"(quads));
    FOR_EACH_ENABLED(lane, part,
                     memcpy(route->memory + offsets[lane],
                            quads[lane % QUAD_DWORDS][lane / QUAD_DWORDS],
                            count * sizeof(uint32_t)));
}

static ALWAYS_INLINE void scatter(const struct route *route, struct part part, struct form form)
{
    size_t bytes = element_bytes(form);

    SPILL_OFFSETS(offsets, part);
    if (form.elements < EU_DWORDS) {
        const uint8_t *from = element_at(route, part, form, 0);

        FOR_EACH_ENABLED(
            lane, part,
            memcpy(route->memory + offsets[lane], from + lane * sizeof(uint32_t), bytes));
        return;
    }
    FOR_EACH_BIT(lane, part.enabled) {
        for (size_t element = 0; element < route->element_count; element++)
            memcpy(route->memory + offsets[lane] + element * bytes,
                   element_at(route, part, form, element) + (size_t)lane * register_bytes(form),
                   bytes);
    }
}

/* Stores the enabled lanes. `are_packed` says that they have one element each, with no gaps. */
static ALWAYS_INLINE void store_some(const struct route *route, struct part part, struct form form,
                                     bool are_packed)
{
#ifdef __AVX512F__
    if (are_packed && form.elements < EU_DWORDS) {
        x86v values = (x86v)simd_load(part.registers, SIMD_BYTES);
        uint8_t *to = route->memory + part.offsets[0];

        if (form.elements == EU_ONE_BYTE)
            _mm_mask_storeu_epi8(to, part.enabled, _mm512_cvtepi32_epi8(values));
        else if (form.elements == EU_ONE_WORD)
            _mm256_mask_storeu_epi16(to, part.enabled, _mm512_cvtepi32_epi16(values));
        else
            _mm512_mask_storeu_epi32(to, part.enabled, values);
        return;
    }
#endif
    (void)are_packed;
    scatter(route, part, form);
}

/* Its lanes must be in the window. */
static ALWAYS_INLINE void move_checked_part(const struct route *route, struct part part,
                                            struct form form)
{
    if (form.access == SOFT_READ) {
        if (form.elements == EU_DWORDS)
            load_dwords(route, part, form);
        else if (form.elements == EU_QWORDS)
            load_qwords(route, part, form);
        else
            gather(route, part, form);
    } else if (form.elements == EU_DWORDS && route->element_count == QUAD_DWORDS) {
        store_quads(route, part, form, QUAD_DWORDS);
    } else if (form.elements == EU_DWORDS && route->element_count == 2) {
        store_quads(route, part, form, 2);
    } else if (form.elements == EU_DWORDS && route->element_count == 3) {
        store_quads(route, part, form, 3);
    } else if (form.elements != EU_DWORDS && route->element_count == 1 &&
               part.enabled == ALL_LANES && are_spaced_by(part, element_bytes(form))) {
        store_consecutive(route, part, form);
    } else {
        scatter(route, part, form);
    }
}

/* False, with nothing done, if a lane is outside the window. */
static ALWAYS_INLINE bool move_part(const struct route *route, struct part part, struct form form)
{
    if (SIMD_CAN_PICK && form.access == SOFT_READ && form.elements < EU_DWORDS &&
        load_neighbours(route, part, form))
        return true;
    if (UNLIKELY(simd_any_above(part.offsets, route->last)))
        return false;
    move_checked_part(route, part, form);
    return true;
}
