/* SPDX-License-Identifier: MIT */
/* Loads and stores of a slice. Unless alike.h or rows.h takes one, its lanes' offsets are worked
 * out and checked a host vector at a time. What lies outside the window goes lane by lane. */
#include "soft/convoy/alike.h"
#include "soft/convoy/rows.h"

static ALWAYS_INLINE void load_pairs(const uint8_t *memory, uint32_t *list, const uint32_t *end,
                                     unsigned bytes)
{
    for (; list < end; list += SIMD_LANES) {
#pragma GCC unroll 8
        for (size_t i = 0; i < SIMD_LANES; i += 2) {
            uint64_t pair = read_qword((const uint8_t *)(list + i));

            pair = read_narrow(memory + (uint32_t)pair, bytes) |
                   (uint64_t)read_narrow(memory + (pair >> 32), bytes) << 32;
            memcpy(list + i, &pair, sizeof(pair));
        }
    }
}

/* Puts the elements in the place of their offsets. It needs all of the host's registers. */
static __attribute__((noinline)) void load_listed(const uint8_t *memory, uint32_t *list,
                                                  const uint32_t *end, unsigned bytes)
{
    if (bytes == sizeof(uint32_t))
        load_pairs(memory, list, end, sizeof(uint32_t));
    else if (bytes == sizeof(uint16_t))
        load_pairs(memory, list, end, sizeof(uint16_t));
    else
        load_pairs(memory, list, end, sizeof(uint8_t));
}

/* Loads single elements that lie anywhere. All the offsets are listed first, so that no check, and
 * no lane that is not enabled, keeps the host from having many loads under way. */
static ALWAYS_INLINE size_t gather_threads(struct frame *frame, const struct lanes *lanes,
                                           struct form form, size_t first, size_t end)
{
    alignas(SIMD_BYTES) uint32_t list[(CONVOY_MAX_THREADS + 1) * SLICE_LANES];
    const uint8_t *memory = lanes->route.memory;
    uint32_t *listed = list;
    size_t thread;

    for (thread = first; thread < end; thread++) {
        const uint32_t enabled = lanes->mask[thread] & lanes->lanes;
        u32v offsets[SLICE_PARTS] = {0};

        if (UNLIKELY(!find_offsets(lanes, thread, offsets)) && enabled)
            break;
#pragma GCC unroll 2
        for (size_t part = 0; part < SLICE_PARTS; part++)
            offsets[part] = simd_compress(enabled >> part * SIMD_LANES, offsets[part]);
        if (UNLIKELY(simd_any_above(offsets[0], lanes->route.last) ||
                     simd_any_above(offsets[SLICE_PARTS - 1], lanes->route.last)))
            break;
#pragma GCC unroll 2
        for (size_t part = 0; part < SLICE_PARTS; part++) {
            simd_store(listed, offsets[part] + lanes->displacements[thread], SIMD_BYTES);
            listed += simd_compressed_lanes(enabled);
        }
    }
    simd_store(listed, ZERO, SIMD_BYTES);

    load_listed(memory, list, listed, element_bytes(form));
    for (listed = list; first < thread; first++) {
        const uint32_t enabled = lanes->mask[first] & lanes->lanes;

#pragma GCC unroll 2
        for (size_t lane = 0; lane < SLICE_LANES; lane += SIMD_LANES) {
            simd_store(registers_of(frame, lanes->first_slot, form, first, lane),
                       simd_expand(enabled, simd_load(listed, SIMD_BYTES)), SIMD_BYTES);
            listed += simd_compressed_lanes(enabled);
        }
    }
    return thread;
}

/* Returns the first thread that has a lane outside the window, or `end`. */
static ALWAYS_INLINE size_t move_threads(struct frame *frame, const struct access *access,
                                         const struct opening *opening, struct form form,
                                         size_t thread, size_t end)
{
    const struct lanes lanes = lanes_of(frame, access, opening, form, thread);
    const bool may_gather = form.access == SOFT_READ && form.elements < EU_DWORDS;
    struct route route = lanes.route;

    for (; thread < end; thread++) {
        const uint32_t enabled = lanes.mask[thread] & lanes.lanes;
        u32v offsets[SLICE_PARTS];

        if (!enabled)
            continue;
        if (!find_offsets(&lanes, thread, offsets))
            return thread;
        route.memory = lanes.route.memory + lanes.displacements[thread];

#pragma GCC unroll 2
        for (size_t lane = 0; lane < SLICE_LANES; lane += SIMD_LANES) {
            struct part part = {registers_of(frame, lanes.first_slot, form, thread, lane),
                                enabled >> lane & ALL_LANES, offsets[lane / SIMD_LANES]};

            if (SIMD_LANES < SLICE_LANES && !part.enabled)
                continue;
            if (part.enabled != ALL_LANES)
                part.offsets = fill_disabled_lanes(part);
            if (may_gather && !(SIMD_CAN_PICK && load_neighbours(&route, part, form)))
                return gather_threads(frame, &lanes, form, thread, end);
            if (!may_gather && UNLIKELY(!move_part(&route, part, form)))
                return thread;
        }
    }
    return end;
}

static ALWAYS_INLINE const struct step *move(struct frame *frame, const struct step *step,
                                             struct form form)
{
    const struct access *access = step->access;
    struct opening *opening = access_opening(frame, access);
    const size_t end = MIN(frame->end_thread, frame->thread_count);
    size_t thread = frame->first_thread, opener = SIZE_MAX;

    if (form.access == SOFT_WRITE)
        access_count_write(frame, access);
    if (access->slots[ACCESS_FIRSTS] && !opening->window.is_private &&
        opening->surface == access_column(frame, access, ACCESS_SURFACE)[thread] &&
        move_alike(frame, access, opening, form, end))
        return step + 1;
    if (form.access == SOFT_READ && form.elements != EU_QWORDS && access->lookahead &&
        reads_rows(frame, access, &opening->rows))
        thread = load_rows(frame, access, opening, form, end);
    while (thread < end &&
           (thread = move_threads(frame, access, opening, form, thread, end)) < end) {
        if (thread == opener ? !access_move_lanes(frame, access, thread++)
                             : !access_open_for_lanes(frame, access, opener = thread))
            return NULL;
    }
    return step + 1;
}

#define ELEMENTS(X, access) \
    X(access, ONE_BYTE) X(access, ONE_WORD) X(access, ONE_DWORD) X(access, DWORDS) X(access, QWORDS)
#define FORMS(X) ELEMENTS(X, READ) ELEMENTS(X, WRITE)

/* What a load leaves in the lanes that are not enabled is never used. */
#define HANDLER(kind, of)                                                                     \
    static const struct step *run_##kind##_##of(struct frame *frame, const struct step *step) \
    {                                                                                         \
        return move(frame, step,                                                              \
                    (struct form){.access = SOFT_##kind,                                      \
                                  .elements = EU_##of,                                        \
                                  .has_all_lanes = true,                                      \
                                  .lists_elements = EU_##of >= EU_DWORDS});                   \
    }
#define ROW(kind, of) [SOFT_##kind][EU_##of] = run_##kind##_##of,

FORMS(HANDLER)

step_handler *const EU_FOR_PATH(vector_accesses)[][EU_ELEMENTS_COUNT] = {FORMS(ROW)};
