/* SPDX-License-Identifier: MIT */
/* Where each lane of a load goes along a row of its own, a gather would touch as many cache lines
 * in every round of the loop. So the next bytes of each row are fetched at once, and transposed. As
 * in a GPU's cache, they last until the convoy writes to memory or meets a fence. */
#pragma once

#include "soft/convoy/route.h"

/* A load that has moved on by at most so much, in so many rounds, is taken to be reading rows. */
#define MAX_ROW_STEP_BYTES (LOOKAHEAD_BYTES / 4)
#define FEWEST_ROW_ROUNDS 5
#define LOOKAHEAD_PITCH sizeof(*((struct lookahead *)0)->dwords)

static ALWAYS_INLINE struct lookahead *lookahead_of(struct frame *frame,
                                                    const struct access *access)
{
    struct lookahead *all = frame_at(frame, frame->plan->lookaheads);

    return &all[access->lookahead - 1];
}

/* Call it in each round. It also goes by what the load did the last time in its loop. */
static ALWAYS_INLINE bool reads_rows(struct frame *frame, const struct access *access,
                                     struct rows *rows)
{
    const uint64_t *bases = frame_at(frame, access->slots[ACCESS_BASE]);
    const uint64_t bias = access_column(frame, access, ACCESS_BIAS)[0];
    const uint64_t origin = bases[0] + (bias << access->shift);

    if (rows->change_count != frame->change_count || origin - rows->origin > MAX_ROW_STEP_BYTES)
        *rows = (struct rows){frame->change_count, .earlier_rounds = rows->rounds};
    else
        rows->rounds++;
    rows->origin = origin;
    return MAX(rows->rounds, rows->earlier_rounds) >= FEWEST_ROW_ROUNDS;
}

static ALWAYS_INLINE void fetch_rows(const uint8_t *memory, struct part part)
{
    SPILL_OFFSETS(offsets, part);
    for (size_t first = 0; first < LOOKAHEAD_DWORDS; first += SIMD_LANES) {
        u32v rows[SIMD_LANES];

#pragma GCC unroll 16
        for (size_t lane = 0; lane < SIMD_LANES; lane++)
            rows[lane] = simd_load(memory + offsets[lane] + first * sizeof(uint32_t), SIMD_BYTES);
        simd_transpose(rows);
#pragma GCC unroll 16
        for (size_t i = 0; i < SIMD_LANES; i++)
            simd_store(part.registers + (first + i) * LOOKAHEAD_PITCH, rows[i], SIMD_BYTES);
    }
}

/* False unless all that is ahead of the thread's lanes is in the window. */
static __attribute__((noinline)) bool look_ahead(struct lookahead *lookahead,
                                                 const struct lanes *lanes, size_t thread)
{
    const uint32_t enabled = lanes->mask[thread] & lanes->lanes;
    u32v offsets[SLICE_PARTS];

    lookahead->starts[thread].lanes = 0;
    if (!find_offsets(lanes, thread, offsets))
        return false;
    for (size_t lane = 0; lane < SLICE_LANES; lane += SIMD_LANES) {
        const size_t position = thread * SLICE_LANES + lane;
        const u32v indices = simd_load(lanes->indices + position * sizeof(uint32_t), SIMD_BYTES) +
                             lanes->biases[thread];
        struct part part = {(uint8_t *)&lookahead->dwords[0][position], enabled >> lane & ALL_LANES,
                            offsets[lane / SIMD_LANES]};

        if (!part.enabled)
            continue;
        part.offsets = fill_disabled_lanes(part);
        /* A row ends where its index wraps round. */
        if (simd_any_above(part.offsets, lanes->route.size - LOOKAHEAD_BYTES) ||
            (!lanes->has_wide_index &&
             simd_any_above(simd_compress(part.enabled, indices), UINT32_MAX - LOOKAHEAD_BYTES)))
            return false;
        fetch_rows(lanes->route.memory + lanes->displacements[thread], part);
    }
    lookahead->starts[thread] =
        (struct row_start){lanes->bases[thread], lanes->biases[thread], enabled};
    return true;
}

/* Returns the first thread that has a lane near the window's end or outside it, or `end`. */
static ALWAYS_INLINE size_t load_rows(struct frame *frame, const struct access *access,
                                      struct opening *opening, struct form form, size_t end)
{
    const struct lanes lanes = lanes_of(frame, access, opening, form, frame->first_thread);
    const struct lanes shared = lanes; /* so that the first can stay in registers */
    const size_t size = element_bytes(form), count = lanes.route.element_count;
    const uint32_t misalignment = ~lanes.route.address_mask | (size - 1);
    struct lookahead *lookahead = lookahead_of(frame, access);

    if (lanes.route.size < LOOKAHEAD_BYTES || opening->window.is_private)
        return frame->first_thread;
    if (!opening->rows.has_looked_ahead)
        memset(lookahead->starts, 0, sizeof(lookahead->starts));
    opening->rows.has_looked_ahead = true;

    for (size_t thread = frame->first_thread; thread < end; thread++) {
        const uint32_t enabled = lanes.mask[thread] & lanes.lanes;
        const struct row_start start = lookahead->starts[thread];
        const uint64_t bytes = lanes.bases[thread] - start.base;
        const uint64_t elements = (uint32_t)(lanes.biases[thread] - start.bias);
        uint64_t distance = bytes + (elements << lanes.shift);

        if (UNLIKELY((enabled & ~start.lanes) | (distance & misalignment) ||
                     (bytes | elements) >= LOOKAHEAD_BYTES ||
                     distance > LOOKAHEAD_BYTES - count * size)) {
            if (enabled && !look_ahead(lookahead, &shared, thread))
                return thread;
            distance = 0;
        }
#pragma GCC unroll 2
        for (size_t lane = 0; lane < SLICE_LANES; lane += SIMD_LANES) {
            const struct part part = {
                .registers = registers_of(frame, lanes.first_slot, form, thread, lane)};

            for (size_t i = 0; i < count; i++) {
                const u32v dwords = simd_load(
                    &lookahead->dwords[distance / 4 + i][thread * SLICE_LANES + lane], SIMD_BYTES);

                simd_store(element_at(&lanes.route, part, form, i),
                           size == 4 ? dwords
                                     : dwords >> (uint32_t)(distance % 4 * 8) &
                                           (uint32_t)low_bits(size * 8),
                           SIMD_BYTES);
            }
        }
    }
    return end;
}
