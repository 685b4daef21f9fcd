/* SPDX-License-Identifier: MIT */
/* Where a vector access has its memory, its values and its lanes' offsets. This is for
 * vector_access.c, as are the other headers that include it. */
#pragma once

#include "soft/convoy/steps.h"
#include "soft/eu/functions.h"
#include "soft/eu/part.h"

#define SLICE_PARTS (SLICE_LANES / SIMD_LANES)

static ALWAYS_INLINE struct route route_of(const struct access *access,
                                           const struct opening *opening, struct form form)
{
    const struct soft_transfer *transfer = &access->message.transfer;
    const size_t count = form.elements < EU_DWORDS ? 1 : transfer->element_count;
    const uint32_t reach = reach_of(form, count);
    const uint32_t size = MIN(opening->window.direct_bytes, UINT32_MAX);
    /* Offsets are aligned in the place of addresses. */
    const bool is_usable = size >= reach && !(opening->window.first & ~transfer->address_mask);

    return (struct route){
        .memory = opening->window.map,
        .first = opening->window.first,
        .size = is_usable ? size : 0,
        .last = size - reach,
        .address_mask = transfer->address_mask,
        .element_count = count,
        .element_offsets = &access->slots[ACCESS_DATA],
    };
}

/* Where a lane of a thread's first element is. With several, their slots are still to be added. */
static ALWAYS_INLINE uint8_t *registers_of(struct frame *frame, uint32_t first_slot,
                                           struct form form, size_t thread, size_t lane)
{
    return frame_at(frame, (form.lists_elements ? 0 : first_slot) +
                               (thread * SLICE_LANES + lane) * register_bytes(form));
}

/* What turns one thread's 32-bit indices into offsets: origin + ((index + bias) << shift), as long
 * as the inner sum is within `last`. */
struct scale {
    uint32_t origin, bias, last;
};

/* False if no index is in the window. */
static ALWAYS_INLINE bool find_scale(const struct route *route, uint64_t base, uint32_t bias,
                                     unsigned shift, struct scale *scale)
{
    const uint64_t distance = base - route->first;
    const uint64_t lowest = (int64_t)distance < 0 ? -(uint64_t)((int64_t)distance >> shift) : 0;
    const uint64_t origin = distance + (lowest << shift);

    *scale = (struct scale){origin, bias - lowest,
                            MIN((route->last - origin) >> shift, UINT32_MAX - lowest)};
    return lowest <= UINT32_MAX && origin <= route->last;
}

/* An access's operands, where the compiler can see that no store changes them. */
struct lanes {
    const uint32_t *mask, *surfaces, *biases, *displacements;
    const uint64_t *bases;
    const uint8_t *indices;
    uint32_t first_slot, lanes, surface, shift;
    bool is_flat, has_wide_index, shares_scale;
    struct scale scale;
    struct route route;
    size_t usable_end; /* of the threads that may use the window */
};

static ALWAYS_INLINE struct lanes lanes_of(struct frame *frame, const struct access *access,
                                           const struct opening *opening, struct form form,
                                           size_t thread)
{
    const struct route route = route_of(access, opening, form);
    const size_t private_end = opening->thread == thread ? thread + 1 : 0;

    struct lanes lanes = {
        .mask = access_column(frame, access, ACCESS_MASK),
        .surfaces = access_column(frame, access, ACCESS_SURFACE),
        .biases = access_column(frame, access, ACCESS_BIAS),
        .displacements = opening->displacements,
        .bases = frame_at(frame, access->slots[ACCESS_BASE]),
        .indices = frame_at(frame, access->slots[ACCESS_INDEX]),
        .first_slot = access->slots[ACCESS_DATA],
        .lanes = access->lanes,
        .surface = opening->surface,
        .shift = access->shift,
        .is_flat = access->message.transfer.target == SOFT_TARGET_FLAT,
        .has_wide_index = access->has_wide_index,
        .route = route,
        .usable_end = !route.size                  ? 0
                      : opening->window.is_private ? private_end
                                                   : SIZE_MAX,
    };

    lanes.shares_scale =
        access->shares_base &&
        find_scale(&route, lanes.bases[thread], lanes.biases[thread], lanes.shift, &lanes.scale);
    return lanes;
}

/* A lane outside the window gets an offset past it. False if the window is not the thread's. */
static ALWAYS_INLINE bool find_offsets(const struct lanes *lanes, size_t thread,
                                       u32v offsets[static SLICE_PARTS])
{
    struct route route = lanes->route;
    struct scale scale = lanes->scale;

    if (UNLIKELY(thread >= lanes->usable_end || lanes->surfaces[thread] != lanes->surface))
        return false;
    if (lanes->is_flat && !lanes->shares_scale && !lanes->has_wide_index &&
        !find_scale(&route, lanes->bases[thread], lanes->biases[thread], lanes->shift, &scale))
        return false;

#pragma GCC unroll 2
    for (size_t part = 0; part < SLICE_PARTS; part++) {
        const size_t position = thread * SLICE_LANES + part * SIMD_LANES;

        if (UNLIKELY(lanes->has_wide_index)) {
            route.address_offset = lanes->bases[thread];
            offsets[part] = find_flat_offsets(&route, lanes->indices + position * sizeof(uint64_t));
        } else if (lanes->is_flat) {
            u32v sum =
                simd_load(lanes->indices + position * sizeof(uint32_t), SIMD_BYTES) + scale.bias;

            offsets[part] =
                ((scale.origin + (sum << lanes->shift)) & (uint32_t)route.address_mask) |
                (u32v)(sum > scale.last);
        } else {
            route.address_offset = lanes->biases[thread];
            offsets[part] = find_heap_offsets(&route, lanes->indices + position * sizeof(uint32_t));
        }
    }
    return true;
}
