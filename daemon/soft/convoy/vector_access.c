/* SPDX-License-Identifier: MIT */
/* Loads and stores of a slice, in three ways. If it is known beforehand that each thread's lanes
 * are consecutive in memory, one check serves many threads. Otherwise the lanes' offsets are worked
 * out and checked a host vector at a time. What lies outside the window goes lane by lane. */
#include "soft/convoy/steps.h"
#include "soft/eu/functions.h"
#include "soft/eu/part.h"
#include "soft/lines.h"

#define WIDE_LANES (SIMD_LANES / 2)
#define SLICE_PARTS (SLICE_LANES / SIMD_LANES)
#define MAX_PATTERN_BYTES (SLICE_LANES * QUAD_BYTES)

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

static ALWAYS_INLINE u64v widen_half(u32v vector, size_t first_lane)
{
    return (u64v)q_from_ud(&(struct inputs){.b = first_lane ? simd_high_half(vector) : vector});
}

/* How each thread's lanes lie, if that is the same for all. */
struct pattern {
    u32v places[SLICE_PARTS]; /* from each part's first lane */
    uint32_t part_starts[SLICE_PARTS];
    uint32_t span; /* of all that is read or written */
    bool is_consecutive;
    bool overlaps; /* as when neighbours in a stencil are loaded together */
};

/* False unless they are consecutive or, for a load of single elements, close together. */
static ALWAYS_INLINE bool find_pattern(struct frame *frame, const struct access *access,
                                       const struct route *route, struct form form,
                                       struct pattern *pattern)
{
    const uint32_t *indices = access_column(frame, access, ACCESS_INDEX);
    const uint32_t count = route->element_count, lane_bytes = count * element_bytes(form);
    const bool may_pick = SIMD_CAN_PICK && form.access == SOFT_READ && form.elements < EU_DWORDS;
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
    pattern->is_consecutive = !simd_any(gaps);
    pattern->span = SLICE_LANES * lane_bytes;
    if (simd_any(strays))
        return false;
    pattern->overlaps = form.access == SOFT_READ && form.elements == EU_DWORDS && !simd_any(steps);
    if (pattern->overlaps) {
        pattern->span = (SLICE_LANES + count - 1) * element_bytes(form);
        return true;
    }
    if (pattern->is_consecutive)
        return count == 1 || (form.elements == EU_DWORDS && (count == 2 || count == QUAD_DWORDS));
    pattern->span = pattern->part_starts[SLICE_PARTS - 1] + NEIGHBOURHOOD_BYTES;
    return may_pick && are_neighbours(pattern->places[0], form) &&
           are_neighbours(pattern->places[SLICE_PARTS - 1], form);
}

/* Finds each thread's first lane. False unless all have the pattern, and are in the window. */
static ALWAYS_INLINE bool find_starts(struct frame *frame, const struct access *access,
                                      const struct route *route, uint64_t span, size_t end,
                                      uint64_t starts[static CONVOY_MAX_THREADS])
{
    const uint64_t *bases = frame_at(frame, access->slots[ACCESS_BASE]);
    const uint32_t *firsts = access_column(frame, access, ACCESS_FIRSTS);
    const uint32_t *biases = access_column(frame, access, ACCESS_BIAS);
    const uint32_t *alike = access_column(frame, access, ACCESS_ALIKE);
    const uint32_t *displacements = frame_at(frame, access->displacements);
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

#define LOW_ZIP(i) ((i) / 2 + (i) % 2 * SIMD_LANES)
#define HIGH_ZIP(i) (LOW_ZIP(i) + SIMD_LANES / 2)

static ALWAYS_INLINE void zip(u32v zipped[static 2], u32v a, u32v b)
{
    zipped[0] = __builtin_shufflevector(a, b, SIMD_LANES_BY(LOW_ZIP));
    zipped[1] = __builtin_shufflevector(a, b, SIMD_LANES_BY(HIGH_ZIP));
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
        zip(evens, rows[0], rows[2]);
        zip(odds, rows[1], rows[3]);
        zip(rows, evens[0], odds[0]);
        zip(rows + 2, evens[1], odds[1]);
    } else {
        zip(rows, rows[0], rows[1]);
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

static ALWAYS_INLINE bool move_alike(struct frame *frame, const struct access *access,
                                     struct opening *opening, struct form form, size_t end)
{
    const struct route route = route_of(access, opening, form);
    alignas(SIMD_BYTES) uint64_t starts[CONVOY_MAX_THREADS];
    struct pattern pattern;

    if (!find_pattern(frame, access, &route, form, &pattern) ||
        !find_starts(frame, access, &route, pattern.span, end, starts))
        return false;

    const uint64_t start = starts[frame->first_thread];
    const struct file file = {starts, frame->first_thread, end, start - opening->last_start};
    opening->last_start = start;
    if (form.access == SOFT_READ && form.elements < EU_DWORDS && !pattern.is_consecutive)
        load_near(frame, access, &route, form, file, &pattern);
    else if (pattern.overlaps)
        load_overlapping(frame, &route, file);
    else if (form.elements != EU_DWORDS)
        move_consecutive(frame, access, &route, form, file, 1);
    else if (route.element_count == 2)
        move_consecutive(frame, access, &route, form, file, 2);
    else
        move_consecutive(frame, access, &route, form, file, QUAD_DWORDS);
    return true;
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
        .displacements = frame_at(frame, access->displacements),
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

    if (access->slots[ACCESS_FIRSTS] && !opening->window.is_private &&
        opening->surface == access_column(frame, access, ACCESS_SURFACE)[thread] &&
        move_alike(frame, access, opening, form, end))
        return step + 1;
    while ((thread = move_threads(frame, access, opening, form, thread, end)) < end) {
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
