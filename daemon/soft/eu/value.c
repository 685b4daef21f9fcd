#include "soft/eu/value.h"

#include "soft/eu/gang.h"
#include "soft/eu/lanewise.h"
#include "soft/eu/number.h"
#include "soft/eu/operand.h"

static const struct map_form {
    uint8_t sources, source_bytes, result_bytes, traits;
} forms[EU_MAP_COUNT] = {
#define X(name, function, ...) [EU_MAP_##name] = {__VA_ARGS__},
    EU_MAPS(X)
#undef X
};

/* The map that gives the same with src[0] and src[1] exchanged, where that is another one. */
static const uint8_t mirrors[EU_MAP_COUNT] = {
    [EU_MAP_SUB_32] = EU_MAP_SUB_FROM_32,
    [EU_MAP_SUB_F] = EU_MAP_SUB_FROM_F,
    [EU_MAP_MAD_32] = EU_MAP_MAD_ONTO_32,
    [EU_MAP_MAD_F] = EU_MAP_MAD_ONTO_F,
};

#define SWAP(a, b)                   \
    do {                             \
        __typeof__(a) swapped = (a); \
        (a) = (b);                   \
        (b) = swapped;               \
    } while (0)

/* For a result of that shape, in lanes of that size. */
static const struct eu_vector_handlers *handlers(const struct eu_lowering *lowering,
                                                 enum eu_shape shape, unsigned lane_bytes)
{
    const struct eu_vector_handlers *widest = lowering->builder->vector_handlers;
    bool fills = shape != EU_SHAPE_SCALARS &&
                 lowering->instruction->lanes * lane_bytes >= widest->vector_bytes;

    return fills || !widest->narrower ? widest : widest->narrower;
}

static eu_handler *by_width(const struct eu_lowering *lowering, eu_handler *const *widths,
                            unsigned lane_bytes)
{
    unsigned bytes = lowering->instruction->lanes * lane_bytes;
    enum eu_width width = bytes == 32    ? EU_WIDTH_32
                          : bytes == 64  ? EU_WIDTH_64
                          : bytes == 128 ? EU_WIDTH_128
                                         : EU_WIDTH_ANY;

    return widths[width] ?: widths[EU_WIDTH_ANY];
}

static bool is_vector(struct eu_value value)
{
    return value.kind == EU_VALUE_VECTOR;
}

static bool is_uniform(struct eu_value value)
{
    return value.kind == EU_VALUE_SCALAR || value.kind == EU_VALUE_IMMEDIATE;
}

static bool is_temporary(struct eu_value value)
{
    return value.offset >= EU_OFFSET(temporaries) && value.offset < EU_OFFSET(accumulators);
}

unsigned eu_temporary(struct eu_lowering *lowering)
{
    if (lowering->temporaries == EU_TEMPORARY_COUNT)
        lowering->failed = true;
    else
        lowering->temporaries++;
    return EU_OFFSET(temporaries) + (lowering->temporaries - 1) * EU_TEMPORARY_BYTES;
}

/* An operation on the enabled lanes, which are `lane_bytes` wide. */
static struct eu_op *emit(struct eu_lowering *lowering, eu_handler *run, unsigned lane_bytes,
                          struct eu_value second)
{
    struct eu_op *op = eu_emit(lowering->builder, lowering->instruction, run);
    unsigned vector_bytes = handlers(lowering, EU_SHAPE_VECTORS, lane_bytes)->vector_bytes;

    op->mask = lowering->mask;
    op->steps = div_round_up(lowering->instruction->lanes * lane_bytes, vector_bytes);
    op->src[1] = second.offset;
    op->immediate = second.immediate;
    op->has_immediate = second.kind == EU_VALUE_IMMEDIATE;
    lowering->producer = NULL;
    return op;
}

static void run_set_rounding(struct eu_gang *gang, const struct eu_op *op)
{
    eu_set_host_rounding(op->function);
    eu_next(gang, op);
}

static void emit_rounding(struct eu_lowering *lowering, enum eu_rounding rounding)
{
    eu_emit(lowering->builder, lowering->instruction, run_set_rounding)->function = rounding;
}

/* The sources already have the kinds that the shape asks for. */
static struct eu_value emit_map(struct eu_lowering *lowering, enum eu_map map, enum eu_shape shape,
                                struct eu_value a, struct eu_value b, struct eu_value c)
{
    const struct map_form *form = &forms[map];
    eu_handler *const *widths = handlers(lowering, shape, form->result_bytes)->maps[map][shape];
    enum eu_rounding rounding =
        form->traits & EU_ROUNDS ? eu_control_rounding(lowering->control) : EU_ROUND_TO_EVEN;

    if (rounding != EU_ROUND_TO_EVEN)
        emit_rounding(lowering, rounding);
    struct eu_op *op =
        emit(lowering, by_width(lowering, widths, form->result_bytes), form->result_bytes, b);
    if (rounding != EU_ROUND_TO_EVEN)
        emit_rounding(lowering, EU_ROUND_TO_EVEN);

    op->mask = EU_MASK_ALL;
    op->first_lane = 0;
    op->dst = eu_temporary(lowering);
    op->src[0] = a.offset;
    op->src[2] = c.offset;
    lowering->producer = op;
    lowering->producer_map = map;
    lowering->producer_shape = shape;
    return (struct eu_value){shape == EU_SHAPE_SCALARS ? EU_VALUE_SCALAR : EU_VALUE_VECTOR,
                             form->result_bytes, .offset = op->dst};
}

static struct eu_value copy(struct eu_lowering *lowering, struct eu_value value, bool as_vector)
{
    enum eu_shape shape = !as_vector         ? EU_SHAPE_SCALARS
                          : is_vector(value) ? EU_SHAPE_VECTORS
                                             : EU_SHAPE_ONE_SCALAR;

    return emit_map(lowering, value.lane_bytes == 8 ? EU_MAP_MOV_64 : EU_MAP_MOV_32, shape,
                    (struct eu_value){0}, value, (struct eu_value){0});
}

/* Makes a value fit to be src[0] or src[2]. */
static struct eu_value in_register(struct eu_lowering *lowering, struct eu_value value,
                                   bool as_vector)
{
    bool fits = as_vector ? !is_uniform(value) : value.kind != EU_VALUE_IMMEDIATE;

    return fits ? value : copy(lowering, value, as_vector);
}

/* src[1] is the place for what is furthest from being a vector. */
static bool belongs_second(struct eu_value value, struct eu_value second)
{
    return value.kind > second.kind;
}

static enum eu_shape shape_of(bool has_vectors, struct eu_value second)
{
    return !has_vectors        ? EU_SHAPE_SCALARS
           : is_vector(second) ? EU_SHAPE_VECTORS
                               : EU_SHAPE_ONE_SCALAR;
}

struct eu_value eu_apply3(struct eu_lowering *lowering, enum eu_map map, struct eu_value a,
                          struct eu_value b, struct eu_value c)
{
    unsigned traits = forms[map].traits;
    bool has_vectors = is_vector(a) || is_vector(b) || is_vector(c) ||
                       (traits & EU_READS_FLAG && lowering->instruction->lanes > 1);

    if (map == EU_MAP_NONE)
        return eu_give_up(lowering);
    if (traits & EU_SWAPS_FIRST && belongs_second(a, b))
        SWAP(a, b);
    if (traits & EU_SWAPS_LAST && belongs_second(c, b))
        SWAP(c, b);
    if (mirrors[map] && belongs_second(a, b)) {
        SWAP(a, b);
        map = mirrors[map];
    }
    a = in_register(lowering, a, has_vectors);
    c = in_register(lowering, c, has_vectors);
    return emit_map(lowering, map, shape_of(has_vectors, b), a, b, c);
}

struct eu_value eu_extract(struct eu_lowering *lowering, struct eu_value value, unsigned shift,
                           unsigned bits, bool is_signed)
{
    if (bits >= 32)
        return value;
    value = eu_apply1(lowering, is_signed ? EU_MAP_SIGNED_FIELD : EU_MAP_UNSIGNED_FIELD, value);
    lowering->producer->field_shift = shift;
    lowering->producer->field_bits = bits;
    return value;
}

struct eu_value eu_resize(struct eu_lowering *lowering, struct eu_value value, unsigned lane_bytes,
                          bool is_signed)
{
    if (value.lane_bytes == lane_bytes)
        return value;
    if (value.kind == EU_VALUE_IMMEDIATE)
        return eu_constant(eu_integer_value(value.immediate, is_signed ? ISA_TYPE_D : ISA_TYPE_UD),
                           lane_bytes);
    if (lane_bytes == 8)
        return eu_apply1(lowering, is_signed ? EU_MAP_Q_FROM_D : EU_MAP_Q_FROM_UD, value);
    if (is_vector(value))
        return eu_apply1(lowering, EU_MAP_LOW_HALVES, value);
    value.lane_bytes = lane_bytes;
    return value;
}

/* What is missing is the inverse of another: NE of EQ, and for integers, GE of LT and LE of GT. */
static const uint8_t tests[ISA_TYPE_COUNT][ISA_CONDITION_LE + 1] = {
#define ORDERED(eq, suffix)                                                         \
    [ISA_CONDITION_EQ] = EU_TEST_EQ_##eq, [ISA_CONDITION_GT] = EU_TEST_GT_##suffix, \
    [ISA_CONDITION_LT] = EU_TEST_LT_##suffix
    [ISA_TYPE_D] = {ORDERED(32, D)},
    [ISA_TYPE_UD] = {ORDERED(32, UD)},
    [ISA_TYPE_Q] = {ORDERED(64, Q)},
    [ISA_TYPE_UQ] = {ORDERED(64, UQ)},
    [ISA_TYPE_F] =
        {ORDERED(F, F), [ISA_CONDITION_GE] = EU_TEST_GE_F, [ISA_CONDITION_LE] = EU_TEST_LE_F},
    [ISA_TYPE_DF] =
        {ORDERED(DF, DF), [ISA_CONDITION_GE] = EU_TEST_GE_DF, [ISA_CONDITION_LE] = EU_TEST_LE_DF},
#undef ORDERED
};

static const struct {
    enum isa_condition mirrored, inverse;
} relatives[] = {
    [ISA_CONDITION_EQ] = {ISA_CONDITION_EQ, ISA_CONDITION_NE},
    [ISA_CONDITION_NE] = {ISA_CONDITION_NE, ISA_CONDITION_EQ},
    [ISA_CONDITION_GT] = {ISA_CONDITION_LT, ISA_CONDITION_LE},
    [ISA_CONDITION_GE] = {ISA_CONDITION_LE, ISA_CONDITION_LT},
    [ISA_CONDITION_LT] = {ISA_CONDITION_GT, ISA_CONDITION_GE},
    [ISA_CONDITION_LE] = {ISA_CONDITION_GE, ISA_CONDITION_GT},
};

struct eu_outcome eu_test(struct eu_lowering *lowering, enum isa_condition condition,
                          enum isa_type type, struct eu_value a, struct eu_value b)
{
    bool has_vectors = is_vector(a) || is_vector(b);

    if (belongs_second(a, b)) {
        SWAP(a, b);
        condition = relatives[condition].mirrored;
    }
    a = in_register(lowering, a, has_vectors);

    enum eu_test test = tests[type][condition] ?: tests[type][relatives[condition].inverse];
    enum eu_shape shape = shape_of(has_vectors, b);
    eu_handler *const *widths = handlers(lowering, shape, a.lane_bytes)->tests[test][shape];
    struct eu_op *op = emit(lowering, by_width(lowering, widths, a.lane_bytes), a.lane_bytes, b);
    op->src[0] = a.offset;
    op->dst = eu_temporary(lowering);
    op->inverted = !tests[type][condition];
    lowering->failed |= test == EU_TEST_NONE;
    return (struct eu_outcome){
        op, {has_vectors ? EU_VALUE_VECTOR : EU_VALUE_SCALAR, a.lane_bytes, .offset = op->dst}};
}

int eu_operand_stride(const struct isa_operand *operand, unsigned lanes)
{
    if (!eu_is_register(operand))
        return -1;

    unsigned stride = lanes > 1 ? eu_region_element(operand->region, 1) : 0;
    for (unsigned lane = 2; lane < lanes; lane++) {
        if (eu_region_element(operand->region, lane) != lane * stride)
            return -1;
    }
    return stride;
}

static struct eu_value gather(struct eu_lowering *lowering, const struct isa_operand *operand)
{
    enum isa_type type = eu_element_type(operand->type);
    struct eu_op *op = eu_emit_gather(lowering->builder, lowering->instruction, operand);

    lowering->producer = NULL;
    op->mask = lowering->mask;
    op->dst = eu_temporary(lowering);
    struct eu_value value = {lowering->instruction->lanes > 1 ? EU_VALUE_VECTOR : EU_VALUE_SCALAR,
                             MAX(eu_type_bytes(type), 4), .offset = op->dst};
    return eu_type_is_signed(type) ? eu_extract(lowering, value, 0, isa_type_bits(type), true)
                                   : value;
}

/* Whether elements of `size` bytes, `pitch` apart, are each a field of one host integer. */
static bool is_in_fields(unsigned offset, unsigned size, int pitch)
{
    return pitch >= (int)size && pitch <= 8 && is_power_of_two(pitch) && offset % size == 0;
}

struct eu_value eu_load(struct eu_lowering *lowering, const struct isa_operand *operand)
{
    enum isa_type type = operand->type;
    unsigned size = eu_type_bytes(type);
    bool is_signed = eu_type_is_signed(type);

    if (operand->file == ISA_FILE_NONE || operand->file == ISA_FILE_NULL)
        return eu_give_up(lowering);
    if (operand->file == ISA_FILE_IMMEDIATE && type == eu_element_type(type))
        return eu_constant(eu_integer_value(operand->immediate, type), MAX(size, 4));

    int stride = eu_operand_stride(operand, lowering->instruction->lanes);
    int pitch = (stride ?: 1) * (int)size;
    unsigned offset = stride < 0 ? 0 : eu_operand_offset(lowering->builder->target, operand);
    if (!is_in_fields(offset, size, pitch))
        return gather(lowering, operand);

    unsigned shift = offset % pitch * 8;
    struct eu_value value = {stride ? EU_VALUE_VECTOR : EU_VALUE_SCALAR, pitch,
                             .offset = offset - offset % pitch};
    if (type == ISA_TYPE_W && pitch == 2)
        return eu_apply1(lowering, EU_MAP_D_FROM_W, value);
    if (pitch < 4)
        value = eu_apply1(lowering, pitch == 1 ? EU_MAP_D_FROM_UB : EU_MAP_D_FROM_UW, value);
    else if (pitch == 8 && size < 8)
        value = eu_apply1(lowering, shift < 32 ? EU_MAP_LOW_HALVES : EU_MAP_HIGH_HALVES, value);
    if (pitch == (int)size && !is_signed)
        return value;
    return eu_extract(lowering, value, shift % 32, size * 8, is_signed);
}

struct eu_value eu_load_extended(struct eu_lowering *lowering, const struct isa_operand *operand)
{
    unsigned size = eu_type_bytes(operand->type), pitch = sizeof(uint64_t);
    bool is_signed = eu_type_is_signed(eu_element_type(operand->type));
    int stride = eu_operand_stride(operand, lowering->instruction->lanes);
    unsigned offset = stride < 0 ? 0 : eu_operand_offset(lowering->builder->target, operand);

    if (stride < 2 || stride * size != pitch || offset % size)
        return eu_resize(lowering, eu_load(lowering, operand), pitch, is_signed);

    struct eu_value value =
        eu_apply1(lowering, is_signed ? EU_MAP_SIGNED_WIDE_FIELD : EU_MAP_UNSIGNED_WIDE_FIELD,
                  (struct eu_value){EU_VALUE_VECTOR, pitch, .offset = offset - offset % pitch});
    lowering->producer->field_shift = offset % pitch * 8;
    lowering->producer->field_bits = size * 8;
    return value;
}

struct eu_value eu_shift_left(struct eu_lowering *lowering, struct eu_value value,
                              struct eu_value count)
{
    struct eu_op *op = lowering->producer;
    enum eu_map map = lowering->producer_map;

    /* That is how an index becomes an offset. */
    if (op && op->dst == value.offset && count.kind == EU_VALUE_IMMEDIATE &&
        (map == EU_MAP_SIGNED_WIDE_FIELD || map == EU_MAP_UNSIGNED_WIDE_FIELD)) {
        op->field_scale = count.immediate % 64;
        return value;
    }
    return eu_apply2(lowering, value.lane_bytes == 8 ? EU_MAP_SHL_64 : EU_MAP_SHL_32, value, count);
}

/* Whether the producer can write to `offset` itself, and not overwrite what it has yet to read. */
static bool can_redirect(const struct eu_lowering *lowering, struct eu_value value, unsigned offset)
{
    const struct eu_op *op = lowering->producer;
    const struct map_form *form = &forms[lowering->producer_map];
    unsigned lanes = lowering->instruction->lanes;

    if (!op || value.kind == EU_VALUE_IMMEDIATE || op->dst != value.offset ||
        value.lane_bytes != form->result_bytes || is_vector(value) != (lanes > 1))
        return false;

    bool reads[] = {form->sources > 1, lowering->producer_shape == EU_SHAPE_VECTORS,
                    form->sources > 2};
    for (unsigned i = 0; i < ARRAY_SIZE(reads) && op->steps > 1; i++) {
        bool in_place = op->src[i] == offset && form->source_bytes >= form->result_bytes;

        if (reads[i] && !in_place &&
            eu_ranges_overlap(op->src[i], lanes * form->source_bytes, offset,
                              lanes * form->result_bytes))
            return false;
    }
    return true;
}

struct eu_value eu_store_packed(struct eu_lowering *lowering, unsigned offset,
                                struct eu_value value)
{
    const struct isa_instruction *instruction = lowering->instruction;

    /* The second copy at the latest reads only a temporary. */
    while (!lowering->failed && !can_redirect(lowering, value, offset))
        value = copy(lowering, value, instruction->lanes > 1);
    if (lowering->failed)
        return value;

    struct eu_op *op = TAKE_POINTER(lowering->producer);
    op->dst = value.offset = offset;
    op->mask = lowering->mask;
    op->first_lane = instruction->first_lane;
    op->lanes = low_bits(instruction->lanes);
    return value;
}

/* A value that still lies in the source's registers moves out of the destination's way. */
static struct eu_value clear_of(struct eu_lowering *lowering, struct eu_value value,
                                unsigned offset, unsigned size)
{
    unsigned lanes = is_vector(value) ? lowering->instruction->lanes : 1;

    if (value.kind == EU_VALUE_IMMEDIATE ||
        !eu_ranges_overlap(value.offset, lanes * value.lane_bytes, offset, size))
        return value;
    return copy(lowering, value, is_vector(value));
}

struct eu_value eu_store(struct eu_lowering *lowering, const struct isa_operand *operand,
                         struct eu_value value)
{
    unsigned lanes = lowering->instruction->lanes, size = eu_type_bytes(operand->type);

    lowering->failed |= value.lane_bytes != MAX(size, sizeof(uint32_t));
    if (lowering->failed || operand->file == ISA_FILE_NONE || operand->file == ISA_FILE_NULL)
        return value;

    int stride = eu_operand_stride(operand, lanes);
    int pitch = (lanes == 1 && stride == 0 ? 1 : stride) * (int)size;
    unsigned offset = stride < 0 ? 0 : eu_operand_offset(lowering->builder->target, operand);
    struct eu_op *op;

    if (!is_in_fields(offset, size, pitch)) {
        if (value.kind == EU_VALUE_IMMEDIATE || !is_temporary(value))
            value = copy(lowering, value, is_vector(value));
        op = eu_emit_scatter(lowering->builder, lowering->instruction, operand, value.offset,
                             is_vector(value) ? value.lane_bytes : 0);
        op->mask = lowering->mask;
        lowering->producer = NULL;
    } else if (pitch == value.lane_bytes && size == value.lane_bytes) {
        return eu_store_packed(lowering, offset, value);
    } else if (lanes == 1) {
        value = clear_of(lowering, value, offset, size);
        emit(lowering, handlers(lowering, EU_SHAPE_SCALARS, size)->copies[size / 2],
             sizeof(uint32_t), value)
            ->dst = offset;
    } else {
        value = clear_of(lowering, in_register(lowering, value, true), offset - offset % pitch,
                         lanes * pitch);
        unsigned lane_bytes = MAX(pitch, 4);
        op = emit(lowering,
                  handlers(lowering, EU_SHAPE_VECTORS, lane_bytes)->deposits[log2_ceil(pitch)],
                  lane_bytes, value);
        op->dst = offset - offset % pitch;
        op->field_shift = offset % pitch * 8;
        op->field_bits = size * 8;
    }
    return value;
}
