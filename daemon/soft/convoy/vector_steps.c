/* SPDX-License-Identifier: MIT */
/* The steps that compute with host vectors. */
#include "soft/convoy/steps.h"
#include "soft/eu/general.h"
#include "soft/eu/moderate.h"

#ifdef __AVX2__
#define UNROLLS true
#else
#define UNROLLS false
#endif

/* What is known of a handler at compile time. */
struct form {
    enum eu_shape shape;
    size_t sources, source_bytes, result_bytes;
    unsigned traits;
    u32v (*function)(const struct inputs *in);
};

/* A step's operands, where the compiler can see that no store changes them. */
struct operands {
    uint8_t *dst;
    const uint8_t *a, *b, *c;
    const uint32_t *mask;
    struct eu_detail detail;
};

static ALWAYS_INLINE u32v pair_halves(const struct inputs *in)
{
    return q_from_ud(&(struct inputs){.b = in->a}) | (u32v)((u64v)q_from_ud(in) << 32);
}

FUNCTION(join_fields, u32v, (a & ((1U << in->detail.field_bits) - 1)) | b << in->detail.field_bits)

static ALWAYS_INLINE struct operands operands_of(struct frame *frame, const struct step *step)
{
    return (struct operands){frame_at(frame, step->dst),    frame_at(frame, step->src[0]),
                             frame_at(frame, step->src[1]), frame_at(frame, step->src[2]),
                             frame_at(frame, step->mask),   step->detail};
}

/* One host vector of the result, from a lane of a thread on. A column counts as one long slice. */
static ALWAYS_INLINE u32v compute(struct operands operands, struct form form, size_t thread,
                                  size_t lane)
{
    const size_t bytes = SIMD_BYTES / form.result_bytes * form.source_bytes;
    const size_t offset = (thread * SLICE_LANES + lane) * form.source_bytes;
    struct inputs in = {.detail = operands.detail};

    if (form.sources >= 2)
        in.a = simd_load(operands.a + offset, bytes);
    if (form.shape == EU_SHAPE_ONE_SCALAR)
        in.b = simd_broadcast(operands.b + thread * form.source_bytes, form.source_bytes);
    else
        in.b = simd_load(operands.b + offset, MIN(bytes, SIMD_BYTES));
    if (form.sources == 3)
        in.c = simd_load(operands.c + offset, bytes);
    if (bytes > SIMD_BYTES)
        in.c = simd_load(operands.b + offset + SIMD_BYTES, SIMD_BYTES);
    if (form.traits & EU_READS_FLAG)
        in.flag = (operands.mask[thread] ^ -(uint32_t)operands.detail.function) >> lane;
    return form.function(&in);
}

static ALWAYS_INLINE void map_one(struct operands operands, struct form form, size_t thread,
                                  size_t lane)
{
    simd_store(operands.dst + (thread * SLICE_LANES + lane) * form.result_bytes,
               compute(operands, form, thread, lane), SIMD_BYTES);
}

static ALWAYS_INLINE void map(struct frame *frame, const struct step *step, struct form form)
{
    const struct operands operands = operands_of(frame, step);
    const size_t lanes = SIMD_BYTES / form.result_bytes, parts = SLICE_LANES / lanes;
    const bool is_column = form.shape == EU_SHAPE_SCALARS;
    const size_t end = is_column ? frame->thread_count : frame->end_thread;
    size_t thread = is_column ? 0 : frame->first_thread;

    if (is_column) {
        do
            map_one(operands, form, 0, thread);
        while ((thread += lanes) < end);
    } else if (!UNROLLS || form.traits & EU_RARE) {
        for (size_t part = thread * parts; part < end * parts; part++)
            map_one(operands, form, part / parts, part % parts * lanes);
    } else {
        do {
#pragma GCC unroll 4
            for (size_t part = 0; part < THREADS_AT_A_TIME; part++)
                map_one(operands, form, thread + part / parts, part % parts * lanes);
        } while ((thread += THREADS_AT_A_TIME / parts) < end);
    }
}

static ALWAYS_INLINE void test(struct frame *frame, const struct step *step, struct form form)
{
    const struct operands operands = operands_of(frame, step);
    const size_t lanes = SIMD_BYTES / form.result_bytes, end = frame->end_thread;

#pragma GCC unroll 2
    for (size_t thread = frame->first_thread; thread < end; thread++) {
        uint32_t bits = 0;

#pragma GCC unroll 4
        for (size_t lane = 0; lane < SLICE_LANES; lane += lanes)
            bits |= simd_bits_from_mask(compute(operands, form, thread, lane), form.result_bytes)
                    << lane;
        memcpy(operands.dst + thread * sizeof(bits), &bits, sizeof(bits));
    }
}

#define HANDLER(name, loop, ...)                                                       \
    static const struct step *run_##name(struct frame *frame, const struct step *step) \
    {                                                                                  \
        loop(frame, step, (struct form){__VA_ARGS__});                                 \
        return step + 1;                                                               \
    }

#define X(name, function, ...)                                                  \
    HANDLER(name##_vectors, map, EU_SHAPE_VECTORS, __VA_ARGS__, function)       \
    HANDLER(name##_one_scalar, map, EU_SHAPE_ONE_SCALAR, __VA_ARGS__, function) \
    HANDLER(name##_columns, map, EU_SHAPE_SCALARS, __VA_ARGS__, function)
EU_MAPS(X)
CONVOY_MAPS(X)
#undef X

#define FUSED_HANDLERS(name, expression)                                     \
    FUNCTION(fused_##name, u32v, expression)                                 \
    HANDLER(name##_vectors, map, EU_SHAPE_VECTORS, 3, 4, 4, 0, fused_##name) \
    HANDLER(name##_one_scalar, map, EU_SHAPE_ONE_SCALAR, 3, 4, 4, 0, fused_##name)
#define CALL(function, first, second) \
    function(&(struct inputs){first, second, .detail = in->detail})
#define X(outer, outer_function, inner, inner_function) \
    FUSED_HANDLERS(outer##_OF_##inner, CALL(outer_function, a, CALL(inner_function, c, b)))
MAPS_FUSED_INTO_SECOND(X)
#undef X
#define X(outer, outer_function, inner, inner_function) \
    FUSED_HANDLERS(inner##_THEN_##outer, CALL(outer_function, CALL(inner_function, a, c), b))
MAPS_FUSED_INTO_FIRST(X)
#undef X

#define X(name, bytes, type, operator)                                                        \
    FUNCTION(compare_##name, type, a operator b)                                              \
    HANDLER(name##_vectors, test, EU_SHAPE_VECTORS, 2, bytes, bytes, 0, compare_##name)       \
    HANDLER(name##_one_scalar, test, EU_SHAPE_ONE_SCALAR, 2, bytes, bytes, 0, compare_##name) \
    HANDLER(name##_columns, map, EU_SHAPE_SCALARS, 2, bytes, bytes, 0, compare_##name)
EU_TESTS(X)
#undef X

static const struct step *permute(struct frame *frame, const struct step *step)
{
    const struct operands operands = operands_of(frame, step);
    const size_t slice_bytes = SLICE_LANES * sizeof(uint32_t);

    for (size_t thread = frame->first_thread; thread < frame->end_thread; thread++) {
        const uint8_t *slice = operands.a + thread * slice_bytes;
        u32v first = simd_load(slice, SIMD_BYTES);
        u32v last = simd_load(slice + slice_bytes - SIMD_BYTES, SIMD_BYTES);

        for (size_t lane = 0; lane < SLICE_LANES; lane += SIMD_LANES)
            simd_store(
                operands.dst + thread * slice_bytes + lane * sizeof(uint32_t),
                simd_pick(first, last, simd_load(operands.b + lane * sizeof(uint32_t), SIMD_BYTES)),
                SIMD_BYTES);
    }
    return step + 1;
}

static const struct step *likeness(struct frame *frame, const struct step *step)
{
    const uint32_t(*slices)[SLICE_LANES] = frame_at(frame, step->src[0]);
    uint32_t *mask = frame_at(frame, step->dst);

    for (size_t thread = 0; thread < frame->thread_count; thread++) {
        const uint32_t distance = slices[thread][0] - slices[0][0];
        uint32_t bits = 0;

        for (size_t lane = 0; lane < SLICE_LANES; lane += SIMD_LANES) {
            u32v expected = simd_load(&slices[0][lane], SIMD_BYTES) + distance;

            bits |= simd_bits_from_mask(
                        (u32v)(simd_load(&slices[thread][lane], SIMD_BYTES) == expected),
                        sizeof(uint32_t))
                    << lane;
        }
        mask[thread] = bits;
    }
    return step + 1;
}

static const struct step *group_ids(struct frame *frame, const struct step *step)
{
    const uint32_t *first = frame->walk->first_group, *counts = frame->walk->group_counts;

    for (size_t thread = 0; thread < frame->thread_count; thread += SIMD_LANES) {
        u32v x = ZERO + (frame->first_id[0] - first[0]), y = ZERO + (frame->first_id[1] - first[1]);
        u32v z = ZERO + frame->first_id[2], left = simd_load(frame->groups + thread, SIMD_BYTES);

        for (u32v ends; simd_any(ends = (u32v)(left >= counts[0] - x));) {
            left -= (counts[0] - x) & ends;
            x &= ~ends;
            y -= ends;
            ends = (u32v)(y == counts[1]);
            y &= ~ends;
            z -= ends;
        }
        simd_store(frame->group_ids[0] + thread, x + left + first[0], SIMD_BYTES);
        simd_store(frame->group_ids[1] + thread, y + first[1], SIMD_BYTES);
        simd_store(frame->group_ids[2] + thread, z, SIMD_BYTES);
    }
    return step + 1;
}

static ALWAYS_INLINE void pick_packed(struct frame *frame, const struct step *step, size_t size)
{
    const size_t lanes = SIMD_BYTES / MAX(size, sizeof(uint32_t)), offset = step->pick->offsets[0];
    const size_t stride = step->pick->varies & (BY_THREAD | BY_GROUP) ? 1 : 0;
    uint8_t *to = frame_at(frame, step->dst);

    for (size_t thread = 0, count = frame->thread_count; thread < count; thread++) {
        const uint8_t *from = frame->blocks[thread * stride] + offset;

        for (size_t lane = 0; lane < SLICE_LANES; lane += lanes, to += SIMD_BYTES)
            simd_store(to, simd_widen(simd_load(from + lane * size, lanes * size), size),
                       SIMD_BYTES);
    }
}

#define PICK_HANDLER(size)                                                                     \
    static const struct step *pick_packed_##size(struct frame *frame, const struct step *step) \
    {                                                                                          \
        pick_packed(frame, step, size);                                                        \
        return step + 1;                                                                       \
    }
PICK_HANDLER(1)
PICK_HANDLER(2)
PICK_HANDLER(4)
PICK_HANDLER(8)

static const struct step *pick_uniform(struct frame *frame, const struct step *step)
{
    const uint8_t *from = frame->blocks[0] + step->pick->offsets[0];
    const size_t size = step->pick->size, lane_bytes = MAX(size, sizeof(uint32_t));
    const u32v value = size == 1   ? ZERO + *from
                       : size == 2 ? ZERO + (from[0] | from[1] << 8)
                       : size == 4 ? simd_broadcast(from, sizeof(uint32_t))
                                   : simd_broadcast(from, sizeof(uint64_t));

    for (size_t byte = 0, end = frame->thread_count * lane_bytes; byte < end; byte += SIMD_BYTES)
        simd_store(frame_at(frame, step->dst + byte), value, SIMD_BYTES);
    return step + 1;
}

static __attribute__((noinline)) void redo_macro(struct frame *frame, const struct step *step,
                                                 size_t thread)
{
    struct eu_lanes lanes;

    eu_begin_lanes(&lanes, &step->general->instruction, step->general->control);
    step_general_in_thread(frame, step, &lanes, thread);
}

static ALWAYS_INLINE void run_macro(struct frame *frame, const struct step *step,
                                    unsigned source_count)
{
    const struct general general = *step->general;
    const struct operands operands = operands_of(frame, step);
    const uint8_t *sources[] = {operands.a, operands.b, operands.c};
    const size_t end = MIN(frame->end_thread, frame->thread_count);

    memset(frame_at(frame, general.outcome), 0, frame->thread_count * sizeof(uint32_t));
    for (size_t thread = frame->first_thread; thread < end; thread++) {
        uint32_t doubtful = 0;

#pragma GCC unroll 2
        for (size_t lane = 0; lane < SLICE_LANES; lane += SIMD_LANES) {
            const size_t offset = (thread * SLICE_LANES + lane) * sizeof(uint32_t);
            u32v exponents = ZERO;

#pragma GCC unroll 3
            for (unsigned i = 0; i < source_count; i++) {
                if (general.source_exponents[i])
                    exponents |= simd_load(frame_at(frame, general.source_exponents[i] + offset),
                                           SIMD_BYTES);
            }
            doubtful |= simd_bits_from_mask((u32v)((exponents & UINT16_MAX) != 0), sizeof(uint32_t))
                        << lane;
            simd_store(frame_at(frame, general.result_exponent + offset), ZERO, SIMD_BYTES);
        }
#pragma GCC unroll 4
        for (size_t lane = 0; lane < SLICE_LANES; lane += DOUBLES) {
            const size_t offset = (thread * SLICE_LANES + lane) * sizeof(double);
            const struct moderate_result result =
                compute_moderate(&general.instruction, source_count, sources, offset);

            simd_store(operands.dst + offset, result.value, SIMD_BYTES);
            doubtful |= result.doubtful << lane;
        }
        if (UNLIKELY(doubtful & operands.mask[thread] & general.lanes))
            redo_macro(frame, step, thread);
    }
}

static const struct step *macro(struct frame *frame, const struct step *step)
{
    const unsigned count = step->general->instruction.source_count;

    if (count == 3)
        run_macro(frame, step, 3);
    else if (count == 2)
        run_macro(frame, step, 2);
    else
        run_macro(frame, step, 1);
    return step + 1;
}

/* A bit for each thread that has a lane in the mask. */
static ALWAYS_INLINE uint64_t present_threads(struct frame *frame, const struct step *step)
{
    const uint32_t *mask = frame_at(frame, step->mask);
    uint64_t threads = 0;

    for (size_t thread = 0; thread < frame->thread_count; thread += SIMD_LANES) {
        u32v lanes = simd_load(mask + thread, SIMD_BYTES) & step->jump.lanes;

        threads |= (uint64_t)simd_bits_from_mask((u32v)(lanes != 0), sizeof(uint32_t)) << thread;
    }
    return threads & low_bits(frame->thread_count);
}

static const struct step *guard(struct frame *frame, const struct step *step)
{
    uint64_t threads = present_threads(frame, step);

    if (!threads)
        return step + step->jump.distance;
    /* As a branch, so that the next step need not wait to learn the usual range. */
    if (threads & low_bits(THREADS_AT_A_TIME) && threads >> (frame->end_thread - THREADS_AT_A_TIME))
        return step + 1;
    frame->first_thread = align_down(__builtin_ctzll(threads), THREADS_AT_A_TIME);
    frame->end_thread = align_up(64 - __builtin_clzll(threads), THREADS_AT_A_TIME);
    return step + 1;
}

static const struct step *leave_loop(struct frame *frame, const struct step *step)
{
    if (UNLIKELY(!present_threads(frame, step)))
        return step + step->jump.distance;
    __asm__ volatile(""); /* with a conditional move, the next round could not begin early */
    return step + 1;
}

/* What the table leaves out is not compiled. */
#define IF(condition, name) ((condition) ? run_##name : NULL)
#define MAP_ROW(name, function, sources, source_bytes, result_bytes, traits)           \
    [EU_MAP_##name] = {IF((source_bytes) >= 4, name##_vectors),                        \
                       IF((sources) > 1 || (traits)&EU_BROADCASTS, name##_one_scalar), \
                       IF((source_bytes) >= 4 && !((traits)&EU_READS_FLAG), name##_columns)},
#define FUSED_ROW(name) [MAP_##name] = {run_##name##_vectors, run_##name##_one_scalar},
#define SECOND_ROW(outer, outer_function, inner, ...) FUSED_ROW(outer##_OF_##inner)
#define FIRST_ROW(outer, outer_function, inner, ...) FUSED_ROW(inner##_THEN_##outer)
#define COLUMN_TEST_ROW(name, ...) \
    [MAP_FIRST_TEST + EU_TEST_##name] = {[EU_SHAPE_SCALARS] = run_##name##_columns},
#define TEST_ROW(name, ...) [EU_TEST_##name] = {run_##name##_vectors, run_##name##_one_scalar},

const struct vector_steps EU_FOR_PATH(vector_steps) = {
    .maps = {EU_MAPS(MAP_ROW) CONVOY_MAPS(MAP_ROW) MAPS_FUSED_INTO_SECOND(SECOND_ROW)
                 MAPS_FUSED_INTO_FIRST(FIRST_ROW) EU_TESTS(COLUMN_TEST_ROW)},
    .tests = {EU_TESTS(TEST_ROW)},
    .permute = permute,
    .likeness = likeness,
    .group_ids = group_ids,
    .packed_picks = {pick_packed_1, pick_packed_2, pick_packed_4, pick_packed_8},
    .uniform_pick = pick_uniform,
    .macro = macro,
    .guard = guard,
    .leave_loop = leave_loop,
    .accesses = EU_FOR_PATH(vector_accesses),
};
