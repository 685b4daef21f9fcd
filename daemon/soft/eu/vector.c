/* The handlers of the vector operations. Each is one of three loops, specialised by the compiler.
 * A loop covers whole host vectors, so it can read, and write back unchanged, a little more than
 * its operands: struct eu_registers has room for that. */
#include "soft/eu/vector.h"

#include "soft/eu/functions.h"

/* What is known of a handler at compile time. */
struct form {
    enum eu_shape shape;
    unsigned sources, source_bytes, result_bytes;
    unsigned traits;
    u32x8 (*function)(const struct inputs *in);
};

/* Where the vector sources are. */
struct cursor {
    const uint8_t *a, *b, *c;
};

static ALWAYS_INLINE const void *second_source(struct eu_thread *thread, const struct eu_op *op)
{
    return op->has_immediate ? (const void *)&op->immediate : eu_at(thread, op->src[1]);
}

static ALWAYS_INLINE struct cursor begin(struct eu_thread *thread, const struct eu_op *op,
                                         struct form form, struct inputs *in)
{
    struct cursor from = {eu_at(thread, op->src[0]), eu_at(thread, op->src[1]),
                          eu_at(thread, op->src[2])};

    *in = (struct inputs){.op = op};
    if (form.traits & EU_READS_FLAG)
        in->flag = eu_op_predicate(thread, op);
    if (form.shape == EU_SHAPE_ONE_SCALAR)
        in->b = simd_broadcast(second_source(thread, op), form.source_bytes);
    if (form.shape == EU_SHAPE_SCALARS)
        from.b = second_source(thread, op);
    return from;
}

/* Computes one vector of the result. */
static ALWAYS_INLINE u32x8 compute(struct form form, struct cursor from, unsigned step,
                                   struct inputs in)
{
    unsigned lanes = form.shape == EU_SHAPE_SCALARS ? 1 : EU_VECTOR_BYTES / form.result_bytes;
    unsigned bytes = lanes * form.source_bytes, offset = step * bytes;

    if (form.sources >= 2)
        in.a = simd_load(from.a + offset, bytes);
    if (form.shape != EU_SHAPE_ONE_SCALAR)
        in.b = simd_load(from.b + offset, MIN(bytes, EU_VECTOR_BYTES));
    if (form.sources == 3)
        in.c = simd_load(from.c + offset, bytes);
    if (bytes > EU_VECTOR_BYTES)
        in.c = simd_load(from.b + offset + EU_VECTOR_BYTES, EU_VECTOR_BYTES);
    in.flag >>= step * lanes;
    return form.function(&in);
}

static ALWAYS_INLINE void map(struct eu_thread *thread, const struct eu_op *op, struct form form)
{
    uint32_t enabled = eu_op_enabled(thread, op);
    uint8_t *to = eu_at(thread, op->dst);
    unsigned steps = op->steps, step = 0;
    struct inputs in;
    struct cursor from = begin(thread, op, form, &in);

    if (form.shape == EU_SHAPE_SCALARS) {
        if (LIKELY(enabled))
            simd_store(to, compute(form, from, 0, in), form.result_bytes);
    } else if (LIKELY(enabled == op->vector_lanes)) {
        do
            simd_store(to + step * EU_VECTOR_BYTES, compute(form, from, step, in), EU_VECTOR_BYTES);
        while (++step < steps);
    } else {
        do {
            u32x8 mask = simd_mask_from_bits(enabled, form.result_bytes);
            u32x8 old = simd_load(to, EU_VECTOR_BYTES);

            simd_store(to, simd_select(mask, compute(form, from, step, in), old), EU_VECTOR_BYTES);
            to += EU_VECTOR_BYTES;
            enabled >>= EU_VECTOR_BYTES / form.result_bytes;
        } while (++step < steps);
    }
}

static ALWAYS_INLINE void test(struct eu_thread *thread, const struct eu_op *op, struct form form)
{
    unsigned lanes = EU_VECTOR_BYTES / form.result_bytes, steps = op->steps, step = 0;
    uint8_t *to = eu_at(thread, op->dst);
    uint32_t bits = 0;
    struct inputs in;
    struct cursor from = begin(thread, op, form, &in);

    if (form.shape == EU_SHAPE_SCALARS) {
        u32x8 mask = compute(form, from, 0, in);

        simd_store(to, mask, form.result_bytes);
        bits = mask[0];
    } else {
        do {
            u32x8 mask = compute(form, from, step, in);

            simd_store(to + step * EU_VECTOR_BYTES, mask, EU_VECTOR_BYTES);
            bits |= simd_bits_from_mask(mask, form.result_bytes) << step * lanes;
        } while (++step < steps);
    }
    eu_op_set_flag(thread, op, bits ^ -(uint32_t)op->inverted);
}

static ALWAYS_INLINE void deposit(struct eu_thread *thread, const struct eu_op *op, unsigned pitch)
{
    unsigned lane_bytes = MAX(pitch, sizeof(uint32_t)), lanes = EU_VECTOR_BYTES / lane_bytes;
    uint64_t field_bits = low_bits(op->field_bits) << op->field_shift;
    u32x8 field = simd_broadcast(&field_bits, lane_bytes);
    uint32_t enabled = eu_op_enabled(thread, op);
    const uint8_t *from = eu_at(thread, op->src[1]);
    uint8_t *to = eu_at(thread, op->dst);
    unsigned shift = op->field_shift;

    for (unsigned steps = op->steps; steps--;) {
        struct inputs in = {.b = simd_load(from, lanes * sizeof(uint32_t))};
        u32x8 value = pitch == 8 ? (u32x8)((u64x4)q_from_ud(&in) << shift) : in.b << shift;
        u32x8 old = simd_widen(simd_load(to, lanes * pitch), pitch);
        u32x8 mask = simd_mask_from_bits(enabled, lane_bytes) & field;

        simd_store(to, simd_narrow(multiplex_bits(mask, value, old), pitch), lanes * pitch);
        from += lanes * sizeof(uint32_t);
        to += lanes * pitch;
        enabled >>= lanes;
    }
}

static ALWAYS_INLINE void copy(struct eu_thread *thread, const struct eu_op *op, unsigned bytes)
{
    if (LIKELY(eu_op_enabled(thread, op)))
        memmove(eu_at(thread, op->dst), second_source(thread, op), bytes);
}

#define HANDLER(name, loop, ...)                                                \
    static struct eu_op *run_##name(struct eu_thread *thread, struct eu_op *op) \
    {                                                                           \
        loop(thread, op, __VA_ARGS__);                                          \
        return eu_next(thread, op);                                             \
    }

#define HANDLERS(name, loop, ...)                                                     \
    HANDLER(name##_vectors, loop, (struct form){EU_SHAPE_VECTORS, __VA_ARGS__})       \
    HANDLER(name##_one_scalar, loop, (struct form){EU_SHAPE_ONE_SCALAR, __VA_ARGS__}) \
    HANDLER(name##_scalars, loop, (struct form){EU_SHAPE_SCALARS, __VA_ARGS__})

#define X(name, function, sources, source_bytes, result_bytes, traits) \
    HANDLERS(name, map, sources, source_bytes, result_bytes, traits, function)
EU_MAPS(X)
#undef X

#define X(name, bytes, type, operator)           \
    FUNCTION(compare_##name, type, a operator b) \
    HANDLERS(name, test, 2, bytes, bytes, 0, compare_##name)
EU_TESTS(X)
#undef X

HANDLER(deposit_1, deposit, 1)
HANDLER(deposit_2, deposit, 2)
HANDLER(deposit_4, deposit, 4)
HANDLER(deposit_8, deposit, 8)
HANDLER(copy_1, copy, 1)
HANDLER(copy_2, copy, 2)

/* What the table leaves out is not compiled. */
#define SHAPES(name, mixes)                                                                  \
    {                                                                                        \
        run_##name##_vectors, (mixes) ? run_##name##_one_scalar : NULL, run_##name##_scalars \
    }
#define MAP_ROW(name, function, sources, source_bytes, result_bytes, traits) \
    [EU_MAP_##name] = SHAPES(name, (sources) > 1 || (traits)&EU_BROADCASTS),
#define TEST_ROW(name, ...) [EU_TEST_##name] = SHAPES(name, true),

const struct eu_vector_handlers EU_VECTOR_HANDLERS = {
    .maps = {EU_MAPS(MAP_ROW)},
    .tests = {EU_TESTS(TEST_ROW)},
    .deposits = {run_deposit_1, run_deposit_2, run_deposit_4, run_deposit_8},
    .copies = {run_copy_1, run_copy_2},
};
