/* The handlers of the vector operations. Each is one of a few loops, specialised by the compiler.
 * A loop covers whole host vectors, so it can read, and write back unchanged, a little more than
 * its operands: struct eu_registers has room for that.
 *
 * The loops take a copy of the operation, which the compiler can see that no store changes. */
#include "soft/eu/vector.h"

#include "soft/eu/functions.h"
#include "soft/eu/gang.h"

/* What is known of a handler at compile time. */
struct form {
    enum eu_shape shape;
    unsigned sources, source_bytes, result_bytes;
    unsigned traits;
    u32v (*function)(const struct inputs *in);
};

static ALWAYS_INLINE uint64_t scalar_source(struct eu_thread *thread, const struct eu_op *op,
                                            unsigned bytes)
{
    uint64_t value = 0;

    memcpy(&value, eu_at(thread, op->src[1]), bytes);
    return op->has_immediate ? op->immediate : value;
}

/* The inputs that are the same for each vector. */
struct shared_inputs {
    u32v scalar;
    uint32_t flag;
};

static ALWAYS_INLINE struct shared_inputs begin(struct eu_thread *thread, const struct eu_op *op,
                                                struct form form)
{
    struct shared_inputs in = {0};

    if (form.traits & EU_READS_FLAG)
        in.flag = eu_op_predicate(thread, op);
    if (form.shape != EU_SHAPE_VECTORS) {
        uint64_t value = scalar_source(thread, op, form.source_bytes);

        in.scalar = simd_broadcast(&value, form.source_bytes);
    }
    return in;
}

/* Computes one vector of the result. */
static ALWAYS_INLINE u32v compute(struct eu_thread *thread, const struct eu_op *op,
                                  struct form form, size_t step, struct shared_inputs shared)
{
    size_t lanes = form.shape == EU_SHAPE_SCALARS ? 1 : SIMD_BYTES / form.result_bytes;
    size_t bytes = lanes * form.source_bytes, offset = step * bytes;
    const uint16_t *src = op->src;
    struct inputs in = {.b = shared.scalar, .flag = shared.flag >> step * lanes, op->detail};

    if (form.sources >= 2)
        in.a = simd_load(eu_at(thread, src[0]) + offset, bytes);
    if (form.shape == EU_SHAPE_VECTORS)
        in.b = simd_load(eu_at(thread, src[1]) + offset, MIN(bytes, SIMD_BYTES));
    if (form.sources == 3)
        in.c = simd_load(eu_at(thread, src[2]) + offset, bytes);
    if (bytes > SIMD_BYTES)
        in.c = simd_load(eu_at(thread, src[1]) + offset + SIMD_BYTES, SIMD_BYTES);
    return form.function(&in);
}

static ALWAYS_INLINE void map(struct eu_thread *thread, const struct eu_op *op, struct form form)
{
    uint32_t enabled = eu_op_enabled(thread, op);
    uint8_t *to = eu_at(thread, op->dst);
    struct shared_inputs in = begin(thread, op, form);
    size_t step = 0;

    if (form.shape == EU_SHAPE_SCALARS) {
        if (LIKELY(enabled))
            simd_store(to, compute(thread, op, form, 0, in), form.result_bytes);
        return;
    }
    do {
        simd_store_lanes(to, compute(thread, op, form, step, in), enabled, form.result_bytes);
        to += SIMD_BYTES;
        enabled >>= SIMD_BYTES / form.result_bytes;
    } while (++step < op->steps);
}

static ALWAYS_INLINE void map_all_lanes(struct eu_thread *thread, const struct eu_op *op,
                                        struct form form, unsigned steps)
{
    struct shared_inputs in = begin(thread, op, form);

#pragma GCC unroll 4
    for (size_t step = 0; step < steps; step++)
        simd_store(eu_at(thread, op->dst) + step * SIMD_BYTES, compute(thread, op, form, step, in),
                   SIMD_BYTES);
}

/* Returns a bit for each lane, before any inversion. */
static ALWAYS_INLINE uint32_t compare(struct eu_thread *thread, const struct eu_op *op,
                                      struct form form, size_t steps)
{
    size_t lanes = SIMD_BYTES / form.result_bytes, step = 0;
    uint8_t *to = eu_at(thread, op->dst);
    uint32_t bits = 0;
    struct shared_inputs in = begin(thread, op, form);

    if (form.shape == EU_SHAPE_SCALARS) {
        u32v mask = compute(thread, op, form, 0, in);

        simd_store(to, mask, form.result_bytes);
        return mask[0];
    }
    do {
        u32v mask = compute(thread, op, form, step, in);

        simd_store(to + step * SIMD_BYTES, mask, SIMD_BYTES);
        bits |= simd_bits_from_mask(mask, form.result_bytes) << step * lanes;
    } while (++step < steps);
    return bits;
}

static ALWAYS_INLINE void test(struct eu_thread *thread, const struct eu_op *op, struct form form)
{
    eu_op_set_flag(thread, op, compare(thread, op, form, op->steps) ^ -(uint32_t)op->inverted);
}

/* For 16 or 32 lanes, which have whole flags to themselves. */
static ALWAYS_INLINE void test_whole_flags(struct eu_thread *thread, const struct eu_op *op,
                                           struct form form, unsigned lanes)
{
    uint32_t bits =
        compare(thread, op, form, lanes * form.result_bytes / SIMD_BYTES) ^ -(uint32_t)op->inverted;
    uint32_t enabled = thread->registers.masks[op->mask] >> op->first_lane;
    uint16_t *flags = (uint16_t *)eu_at(thread, op->flag);

    flags[0] ^= (flags[0] ^ bits) & enabled;
    if (lanes > 16)
        flags[1] ^= (flags[1] ^ bits >> 16) & enabled >> 16;
}

static ALWAYS_INLINE void deposit(struct eu_thread *thread, const struct eu_op *op, unsigned pitch)
{
    size_t lane_bytes = MAX(pitch, sizeof(uint32_t)), lanes = SIMD_BYTES / lane_bytes;
    uint64_t field_bits = low_bits(op->detail.field_bits) << op->detail.field_shift;
    u32v field = simd_broadcast(&field_bits, lane_bytes);
    uint32_t enabled = eu_op_enabled(thread, op);
    const uint8_t *from = eu_at(thread, op->src[1]);
    uint8_t *to = eu_at(thread, op->dst);
    unsigned shift = op->detail.field_shift, steps = op->steps;
    bool keeps_nothing =
        pitch < 4 && op->detail.field_bits == pitch * 8 && enabled == low_bits(steps * lanes);

    do {
        struct inputs in = {.b = simd_load(from, lanes * sizeof(uint32_t))};
        u32v value = pitch == 8 ? (u32v)((u64v)q_from_ud(&in) << shift) : in.b << shift;

        if (!keeps_nothing) {
            u32v old = simd_widen(simd_load(to, lanes * pitch), pitch);

            value = simd_blend(enabled, multiplex_bits(field, value, old), old, lane_bytes);
        }
        simd_store(to, simd_narrow(value, pitch), lanes * pitch);
        from += lanes * sizeof(uint32_t);
        to += lanes * pitch;
        enabled >>= lanes;
    } while (--steps);
}

static ALWAYS_INLINE void copy(struct eu_thread *thread, const struct eu_op *op, unsigned bytes)
{
    uint64_t value = scalar_source(thread, op, bytes);

    if (LIKELY(eu_op_enabled(thread, op)))
        memcpy(eu_at(thread, op->dst), &value, bytes);
}

#define RUN(loop, ...)               \
    EU_FOR_EACH_THREAD(thread, gang) \
    loop(thread, &fixed, __VA_ARGS__)

#define HANDLER(name, loop, ...)                                                                   \
    static __attribute__((noinline)) void run_##name(struct eu_gang *gang, const struct eu_op *op) \
    {                                                                                              \
        const struct eu_op fixed = *op;                                                            \
                                                                                                   \
        RUN(loop, __VA_ARGS__);                                                                    \
        eu_next(gang, op);                                                                         \
    }

/* In each of its two loops, the compiler knows where a scalar comes from. */
#define UNROLLED_HANDLER(name, bytes, ...)                                         \
    static void run_##name##_##bytes(struct eu_gang *gang, const struct eu_op *op) \
    {                                                                              \
        const struct eu_op fixed = *op;                                            \
        const struct form form = __VA_ARGS__;                                      \
                                                                                   \
        if (UNLIKELY(!eu_all_enabled(gang, op)))                                   \
            return run_##name(gang, op);                                           \
        if (form.shape == EU_SHAPE_ONE_SCALAR && fixed.has_immediate)              \
            RUN(map_all_lanes, form, (bytes) / SIMD_BYTES);                        \
        else                                                                       \
            RUN(map_all_lanes, form, (bytes) / SIMD_BYTES);                        \
        eu_next(gang, op);                                                         \
    }

#define MAP_HANDLERS(name, ...)                            \
    HANDLER(name, map, (struct form){__VA_ARGS__})         \
    UNROLLED_HANDLER(name, 32, (struct form){__VA_ARGS__}) \
    UNROLLED_HANDLER(name, 64, (struct form){__VA_ARGS__}) \
    UNROLLED_HANDLER(name, 128, (struct form){__VA_ARGS__})

#define X(name, function, ...)                                                  \
    MAP_HANDLERS(name##_vectors, EU_SHAPE_VECTORS, __VA_ARGS__, function)       \
    MAP_HANDLERS(name##_one_scalar, EU_SHAPE_ONE_SCALAR, __VA_ARGS__, function) \
    HANDLER(name##_scalars, map, (struct form){EU_SHAPE_SCALARS, __VA_ARGS__, function})
EU_MAPS(X)
#undef X

#define TEST_HANDLERS(name, ...)                                         \
    HANDLER(name, test, (struct form){__VA_ARGS__})                      \
    HANDLER(name##_64, test_whole_flags, (struct form){__VA_ARGS__}, 16) \
    HANDLER(name##_128, test_whole_flags, (struct form){__VA_ARGS__}, 32)
#define X(name, bytes, type, operator)                                                        \
    FUNCTION(compare_##name, type, a operator b)                                              \
    TEST_HANDLERS(name##_vectors, EU_SHAPE_VECTORS, 2, bytes, bytes, 0, compare_##name)       \
    TEST_HANDLERS(name##_one_scalar, EU_SHAPE_ONE_SCALAR, 2, bytes, bytes, 0, compare_##name) \
    HANDLER(name##_scalars, test,                                                             \
            (struct form){EU_SHAPE_SCALARS, 2, bytes, bytes, 0, compare_##name})
EU_TESTS(X)
#undef X

HANDLER(deposit_1, deposit, 1)
HANDLER(deposit_2, deposit, 2)
HANDLER(deposit_4, deposit, 4)
HANDLER(deposit_8, deposit, 8)
HANDLER(copy_1, copy, 1)
HANDLER(copy_2, copy, 2)

#ifdef __AVX512F__
#define NARROWER (&eu_vector_avx2)
#else
#define NARROWER NULL
#endif
#ifdef __AVX2__
#define UNROLLS true
#else
#define UNROLLS false
#endif

/* What the table leaves out is not compiled. */
#define IF(condition, name) ((condition) ? run_##name : NULL)
#define SCALARS(name) IF(SIMD_BYTES == 32, name##_scalars)
#define WIDTHS(name, exists, unrolls)                                                   \
    {                                                                                   \
        IF(exists, name), IF((exists) && (unrolls) && SIMD_BYTES == 32, name##_32),     \
            IF((exists) && (unrolls), name##_64), IF((exists) && (unrolls), name##_128) \
    }
#define MAP_ROW(name, function, sources, source_bytes, result_bytes, traits)              \
    [EU_MAP_##name] = {WIDTHS(name##_vectors, true, UNROLLS && !((traits)&EU_RARE)),      \
                       WIDTHS(name##_one_scalar, (sources) > 1 || (traits)&EU_BROADCASTS, \
                              UNROLLS && !((traits)&EU_RARE)),                            \
                       {SCALARS(name)}},
#define TEST_WIDTHS(name, unrolls)                                        \
    {                                                                     \
        run_##name, NULL, IF(unrolls, name##_64), IF(unrolls, name##_128) \
    }
#define TEST_ROW(name, bytes, ...)                                               \
    [EU_TEST_##name] = {TEST_WIDTHS(name##_vectors, UNROLLS && (bytes) == 4),    \
                        TEST_WIDTHS(name##_one_scalar, UNROLLS && (bytes) == 4), \
                        {SCALARS(name)}},

const struct eu_vector_handlers EU_FOR_PATH(eu_vector) = {
    .vector_bytes = SIMD_BYTES,
    .narrower = NARROWER,
    .maps = {EU_MAPS(MAP_ROW)},
    .tests = {EU_TESTS(TEST_ROW)},
    .deposits = {run_deposit_1, run_deposit_2, run_deposit_4, run_deposit_8},
    .copies = {run_copy_1, run_copy_2},
    .multiply = EU_FOR_PATH(eu_multiply),
    .macro = EU_FOR_PATH(eu_macro),
};
