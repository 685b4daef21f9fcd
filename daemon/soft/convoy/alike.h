/* SPDX-License-Identifier: MIT */
/* Loads and stores whose lanes lie alike in all threads, and close together. One check serves many
 * threads. */
#pragma once

#include "soft/convoy/route.h"
#include "soft/lines.h"

#define WIDE_LANES (SIMD_LANES / 2)
#define MAX_PATTERN_BYTES (SLICE_LANES * 2 * QUAD_BYTES)

static ALWAYS_INLINE u64v widen_half(u32v vector, size_t first_lane)
{
    return (u64v)q_from_ud(&(struct inputs){.b = first_lane ? simd_high_half(vector) : vector});
}

/* How each thread's lanes lie, if that is the same for all. */
struct pattern {
    enum {
        PATTERN_CONSECUTIVE,
        PATTERN_OVERLAPPING, /* as when neighbours in a stencil are loaded together */
        PATTERN_NEAR,        /* single elements to load, within two host vectors for each part */
        PATTERN_SPREAD,
    } kind;
    u32v places[SLICE_PARTS]; /* from each part's first lane */
    uint32_t part_starts[SLICE_PARTS];
    uint32_t span; /* of all that is read or written */
};

/* False unless they are close after the first lane. */
static ALWAYS_INLINE bool find_pattern(struct frame *frame, const struct access *access,
                                       const struct route *route, struct form form,
                                       struct pattern *pattern)
{
    const uint32_t *indices = access_column(frame, access, ACCESS_INDEX);
    const uint32_t count = route->element_count, lane_bytes = count * element_bytes(form);
    const bool may_pick = form.access == SOFT_READ && form.elements < EU_DWORDS;
    u32v gaps = {0}, steps = {0}, strays = {0};

#pragma GCC unroll 2
    for (size_t part = 0; part < SLICE_PARTS; part++) {
        const u32v enabled =
            simd_mask_from_bits(access->lanes >> part * SIMD_LANES, sizeof(uint32_t));
        const u32v distances =
            (simd_load(indices + part * SIMD_LANES, SIMD_BYTES) - indices[0]) & enabled;
        const u32v offsets = distances << access->shift;

        pattern->part_starts[part] = part ? offsets[0] : 0;
        pattern->places[part] = (offsets - pattern->part_starts[part]) & enabled;
        gaps |= (offsets ^ (LANE_NUMBERS + (uint32_t)part * SIMD_LANES) * lane_bytes) & enabled;
        steps |= (offsets ^ (LANE_NUMBERS + (uint32_t)part * SIMD_LANES) * element_bytes(form)) &
                 enabled;
        /* The whole address is aligned, and not only its start. */
        strays |= (u32v)(distances > MAX_PATTERN_BYTES >> access->shift) |
                  (offsets & ~(uint32_t)route->address_mask);
    }
    if (simd_any(strays))
        return false;

    if (form.access == SOFT_READ && form.elements == EU_DWORDS && !simd_any(steps)) {
        pattern->kind = PATTERN_OVERLAPPING;
        pattern->span = (SLICE_LANES + count - 1) * element_bytes(form);
    } else if (!simd_any(gaps) && (count == 1 || (form.elements == EU_DWORDS &&
                                                  (count == 2 || count == QUAD_DWORDS)))) {
        pattern->kind = PATTERN_CONSECUTIVE;
        pattern->span = SLICE_LANES * lane_bytes;
    } else if (may_pick) {
        pattern->kind = PATTERN_NEAR;
        pattern->span = pattern->part_starts[SLICE_PARTS - 1] + NEIGHBOURHOOD_BYTES;
        return SIMD_CAN_PICK && are_neighbours(pattern->places[0], form) &&
               are_neighbours(pattern->places[SLICE_PARTS - 1], form);
    } else {
        pattern->kind = PATTERN_SPREAD;
        pattern->span = 0;
        for (size_t lane = 0; lane < SLICE_LANES; lane++) {
            const size_t part = lane / SIMD_LANES;

            pattern->span = MAX(pattern->span, pattern->part_starts[part] +
                                                   pattern->places[part][lane % SIMD_LANES]);
        }
        pattern->span += reach_of(form, count);
    }
    return true;
}

/* Finds each thread's first lane. False unless all have the pattern, and are in the window. */
static ALWAYS_INLINE bool find_starts(struct frame *frame, const struct access *access,
                                      const uint32_t *displacements, const struct route *route,
                                      uint64_t span, size_t end,
                                      uint64_t starts[static CONVOY_MAX_THREADS])
{
    const uint64_t *bases = frame_at(frame, access->slots[ACCESS_BASE]);
    const uint32_t *firsts = access_column(frame, access, ACCESS_FIRSTS);
    const uint32_t *biases = access_column(frame, access, ACCESS_BIAS);
    const uint32_t *alike = access_column(frame, access, ACCESS_ALIKE);
    const uint32_t lanes = access->lanes, shift = access->shift;
    uint64_t strays = 0;

    if (route->size < span)
        return false;
    for (size_t t = align_down(frame->first_thread, SIMD_LANES); t < end; t += SIMD_LANES) {
        const u32v indices = simd_load(firsts + t, SIMD_BYTES) + simd_load(biases + t, SIMD_BYTES);
        const u32v unlike = ~simd_load(alike + t, SIMD_BYTES) & lanes;
        const u32v moved = simd_load(displacements + t, SIMD_BYTES);
        uint32_t bits = simd_bits_from_mask((u32v)(indices > UINT32_MAX - MAX_PATTERN_BYTES) |
                                                (u32v)(unlike != 0),
                                            sizeof(uint32_t));

#pragma GCC unroll 2
        for (size_t half = 0; half < SIMD_LANES; half += WIDE_LANES) {
            u64v address = (u64v)simd_load(bases + t + half, SIMD_BYTES) +
                           (widen_half(indices, half) << shift);
            u64v offset = (address & route->address_mask) - route->first;

            bits |= simd_bits_from_mask((u32v)(offset > route->size - span), sizeof(uint64_t))
                    << half;
            simd_store(starts + t + half, (u32v)(offset + widen_half(moved, half)), SIMD_BYTES);
        }
        strays |= (uint64_t)bits << t;
    }
    return !((strays & low_bits(end)) >> frame->first_thread);
}

/* Of two or four dwords for each lane. */
static ALWAYS_INLINE void move_consecutive_dwords(const struct route *route, struct part part,
                                                  struct form form, uint8_t *memory, size_t count)
{
    u32v rows[QUAD_DWORDS], evens[2], odds[2];

    if (form.access == SOFT_READ) {
        if (count == QUAD_DWORDS) {
            read_consecutive_quads(memory, rows);
        } else {
            u32v first = simd_load(memory, SIMD_BYTES);
            u32v second = simd_load(memory + SIMD_BYTES, SIMD_BYTES);

            rows[0] = simd_evens(first, second);
            rows[1] = simd_odds(first, second);
        }
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++)
            simd_store(element_at(route, part, form, i), rows[i], SIMD_BYTES);
        return;
    }

#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        rows[i] = simd_load(element_at(route, part, form, i), SIMD_BYTES);
    if (count == QUAD_DWORDS) {
        simd_zip(evens, rows[0], rows[2]);
        simd_zip(odds, rows[1], rows[3]);
        simd_zip(rows, evens[0], odds[0]);
        simd_zip(rows + 2, evens[1], odds[1]);
    } else {
        simd_zip(rows, rows[0], rows[1]);
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        simd_store(memory + i * SIMD_BYTES, rows[i], SIMD_BYTES);
}

static ALWAYS_INLINE void move_consecutive_part(const struct route *route, struct part part,
                                                struct form form, uint8_t *memory, size_t count)
{
    const size_t bytes = element_bytes(form);
    uint8_t *registers = element_at(route, part, form, 0);

    if (form.elements == EU_DWORDS)
        move_consecutive_dwords(route, part, form, memory, count);
    else if (form.elements == EU_QWORDS)
        memcpy(form.access == SOFT_READ ? registers : memory,
               form.access == SOFT_READ ? memory : registers, SIMD_LANES * bytes);
    else if (form.access == SOFT_READ)
        simd_store(registers, simd_widen(simd_load(memory, SIMD_LANES * bytes), bytes), SIMD_BYTES);
    else
        simd_store(memory, simd_narrow(simd_load(registers, SIMD_BYTES), bytes),
                   SIMD_LANES * bytes);
}

/* The threads whose lanes all lie alike. */
struct file {
    const uint64_t *starts;
    size_t first, end;
    ptrdiff_t ahead; /* where the access is likely to be the next time */
};

/* Lanes that are not enabled can be loaded all the same. */
static ALWAYS_INLINE void move_consecutive(struct frame *frame, const struct access *access,
                                           const struct route *route, struct form form,
                                           struct file file, size_t count)
{
    const size_t lane_bytes = count * element_bytes(form);
    const uint32_t *mask = access_column(frame, access, ACCESS_MASK);
    const uint32_t first_slot = access->slots[ACCESS_DATA], lanes = access->lanes;

#pragma GCC unroll 2
    for (size_t thread = file.first; thread < file.end; thread++) {
        uint8_t *memory = route->memory + file.starts[thread];
        const uint32_t enabled = form.access == SOFT_READ ? ALL_SLICE_LANES : mask[thread] & lanes;

#pragma GCC unroll 4
        for (size_t line = 0; line + HOST_LINE_BYTES <= SLICE_LANES * lane_bytes;
             line += HOST_LINE_BYTES)
            __builtin_prefetch(memory + file.ahead + line);
#pragma GCC unroll 2
        for (size_t lane = 0; lane < SLICE_LANES; lane += SIMD_LANES) {
            struct part part = {registers_of(frame, first_slot, form, thread, lane),
                                enabled >> lane & ALL_LANES, (u32v){0}};

            if (LIKELY(part.enabled == ALL_LANES)) {
                move_consecutive_part(route, part, form, memory + lane * lane_bytes, count);
            } else if (part.enabled) {
                part.offsets = (LANE_NUMBERS + (uint32_t)lane) * (uint32_t)lane_bytes +
                               (uint32_t)file.starts[thread];
                store_some(route, part, form, count == 1);
            }
        }
    }
}

/* Bytes and words that are a few bytes apart take just two shuffles: one brings each four lanes the
 * 16 bytes that they lie in, and the other picks among those. */
struct shuffles {
    u32v dwords, bytes;
};

#define FIRST_OF_FOUR(i) ((i) / 4 * 4)

static ALWAYS_INLINE bool find_shuffles(u32v places, struct form form, struct shuffles *shuffles)
{
    const uint32_t size = element_bytes(form), zero_bytes = 0x80808080U << size % 4 * 8;
    const u32v firsts = __builtin_shufflevector(places, places, SIMD_LANES_BY(FIRST_OF_FOUR)) / 4;
    const u32v within = places - firsts * 4;

    *shuffles = (struct shuffles){firsts + LANE_NUMBERS % 4,
                                  within | (size == 2 ? (within + 1) << 8 : ZERO) | zero_bytes};
    return size < 4 && !simd_any_above(within, QUAD_BYTES - size) &&
           !simd_any_above(places, SIMD_BYTES - size);
}

static ALWAYS_INLINE void load_near(struct frame *frame, const struct access *access,
                                    const struct route *route, struct form form, struct file file,
                                    const struct pattern *pattern)
{
    const uint32_t slot = access->slots[ACCESS_DATA];

#pragma GCC unroll 2
    for (size_t part = 0; part < SLICE_PARTS; part++) {
        const uint8_t *memory = route->memory + pattern->part_starts[part];
        uint8_t *to = registers_of(frame, slot, form, 0, part * SIMD_LANES);
        const size_t pitch = SLICE_LANES * sizeof(uint32_t);
        struct shuffles shuffles;

        if (find_shuffles(pattern->places[part], form, &shuffles)) {
#pragma GCC unroll 2
            for (size_t thread = file.first; thread < file.end; thread++) {
                u32v near = simd_load(memory + file.starts[thread], SIMD_BYTES);

                simd_store(to + thread * pitch,
                           simd_pick_bytes(simd_pick(near, near, shuffles.dwords), shuffles.bytes),
                           SIMD_BYTES);
            }
            continue;
        }
        for (size_t thread = file.first; thread < file.end; thread++) {
            __builtin_prefetch(memory + file.starts[thread] + file.ahead);
            simd_store(to + thread * pitch,
                       pick_neighbours(memory + file.starts[thread], pattern->places[part], form),
                       SIMD_BYTES);
        }
    }
}

static ALWAYS_INLINE void load_overlapping(struct frame *frame, const struct route *route,
                                           struct file file)
{
    const size_t bytes = SLICE_LANES * sizeof(uint32_t);

    for (size_t element = 0; element < route->element_count; element++) {
        const uint8_t *memory = route->memory + element * sizeof(uint32_t);
        uint8_t *to = frame_at(frame, route->element_offsets[element]);

        for (size_t thread = file.first; thread < file.end; thread++) {
            __builtin_prefetch(memory + file.starts[thread] + file.ahead);
            memcpy(to + thread * bytes, memory + file.starts[thread], bytes);
        }
    }
}

static ALWAYS_INLINE void move_spread(struct frame *frame, const struct access *access,
                                      struct route route, struct form form, struct file file,
                                      const struct pattern *pattern)
{
    const uint32_t *mask = access_column(frame, access, ACCESS_MASK);
    const uint32_t first_slot = access->slots[ACCESS_DATA], lanes = access->lanes;
    uint8_t *const memory = route.memory;

    for (size_t thread = file.first; thread < file.end; thread++) {
        route.memory = memory + file.starts[thread];
        for (size_t line = 0; line < pattern->span; line += HOST_LINE_BYTES)
            __builtin_prefetch(route.memory + file.ahead + line);
#pragma GCC unroll 2
        for (size_t part = 0; part < SLICE_PARTS; part++) {
            const uint32_t enabled = (mask[thread] & lanes) >> part * SIMD_LANES & ALL_LANES;

            if (enabled)
                move_checked_part(
                    &route,
                    (struct part){registers_of(frame, first_slot, form, thread, part * SIMD_LANES),
                                  enabled, pattern->places[part] + pattern->part_starts[part]},
                    form);
        }
    }
}

static ALWAYS_INLINE bool move_alike(struct frame *frame, const struct access *access,
                                     struct opening *opening, struct form form, size_t end)
{
    const struct route route = route_of(access, opening, form);
    alignas(SIMD_BYTES) uint64_t starts[CONVOY_MAX_THREADS];
    struct pattern pattern;

    if (!find_pattern(frame, access, &route, form, &pattern) ||
        !find_starts(frame, access, opening->displacements, &route, pattern.span, end, starts))
        return false;

    const uint64_t start = starts[frame->first_thread];
    const struct file file = {starts, frame->first_thread, end, start - opening->last_start};
    opening->last_start = start;
    if (form.access == SOFT_READ && form.elements < EU_DWORDS && pattern.kind == PATTERN_NEAR)
        load_near(frame, access, &route, form, file, &pattern);
    else if (pattern.kind == PATTERN_SPREAD)
        move_spread(frame, access, route, form, file, &pattern);
    else if (pattern.kind == PATTERN_OVERLAPPING)
        load_overlapping(frame, &route, file);
    else if (form.elements != EU_DWORDS)
        move_consecutive(frame, access, &route, form, file, 1);
    else if (route.element_count == 2)
        move_consecutive(frame, access, &route, form, file, 2);
    else
        move_consecutive(frame, access, &route, form, file, QUAD_DWORDS);
    return true;
}
