/* SPDX-License-Identifier: MIT */
/* The backend that lowers an instruction to a gang's vector operations. Its values are packed lanes
 * in a thread's registers or temporaries. */
#include "soft/eu/accumulator.h"
#include "soft/eu/general.h"
#include "soft/eu/lanewise.h"
#include "soft/eu/lower.h"
#include "soft/eu/operand.h"

struct packer {
    struct eu_lowering lowering;
    struct eu_builder *builder;
    enum eu_mask mask;
    unsigned temporaries;
    struct eu_op *producer; /* of the latest value, while nothing has read it */
    enum eu_map producer_map;
    enum eu_shape producer_shape;
    struct eu_op *high_write; /* to an accumulator's upper halves */
    struct eu_bits choice;    /* of a csel */
};

static struct packer *packer_of(struct eu_lowering *lowering)
{
    return CONTAINER_OF(lowering, struct packer, lowering);
}

/* For a result of that shape, in lanes of that size. */
static const struct eu_vector_handlers *handlers(const struct packer *packer, enum eu_shape shape,
                                                 unsigned lane_bytes)
{
    const struct eu_vector_handlers *widest = packer->builder->vector_handlers;
    bool fills = shape != EU_SHAPE_SCALARS &&
                 packer->lowering.instruction->lanes * lane_bytes >= widest->vector_bytes;

    return fills || !widest->narrower ? widest : widest->narrower;
}

static eu_handler *by_width(const struct packer *packer, eu_handler *const *widths,
                            unsigned lane_bytes)
{
    unsigned bytes = packer->lowering.instruction->lanes * lane_bytes;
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

/* Room for a value, which lasts until the end of the instruction. */
static unsigned temporary(struct packer *packer)
{
    if (packer->temporaries == EU_TEMPORARY_COUNT)
        packer->lowering.failed = true;
    else
        packer->temporaries++;
    return EU_OFFSET(temporaries) + (packer->temporaries - 1) * EU_TEMPORARY_BYTES;
}

/* An operation on the enabled lanes, which are `lane_bytes` wide. */
static struct eu_op *emit(struct packer *packer, eu_handler *run, unsigned lane_bytes,
                          struct eu_value second)
{
    struct eu_op *op = eu_emit(packer->builder, packer->lowering.instruction, run);
    unsigned vector_bytes = handlers(packer, EU_SHAPE_VECTORS, lane_bytes)->vector_bytes;

    op->mask = packer->mask;
    op->steps = div_round_up(packer->lowering.instruction->lanes * lane_bytes, vector_bytes);
    op->src[1] = second.offset;
    op->immediate = second.immediate;
    op->has_immediate = second.kind == EU_VALUE_IMMEDIATE;
    packer->producer = NULL;
    return op;
}

static void run_set_rounding(struct eu_gang *gang, const struct eu_op *op)
{
    eu_set_host_rounding(op->detail.function);
    eu_next(gang, op);
}

static void emit_rounding(struct packer *packer, enum eu_rounding rounding)
{
    eu_emit(packer->builder, packer->lowering.instruction, run_set_rounding)->detail.function =
        rounding;
}

/* The sources already have the kinds that the shape asks for. */
static struct eu_value emit_map(struct packer *packer, enum eu_map map, enum eu_shape shape,
                                struct eu_value a, struct eu_value b, struct eu_value c)
{
    const struct eu_map_form *form = &eu_map_forms[map];
    eu_handler *const *widths = handlers(packer, shape, form->result_bytes)->maps[map][shape];
    enum eu_rounding rounding =
        form->traits & EU_ROUNDS ? eu_control_rounding(packer->lowering.control) : EU_ROUND_TO_EVEN;

    if (rounding != EU_ROUND_TO_EVEN)
        emit_rounding(packer, rounding);
    struct eu_op *op =
        emit(packer, by_width(packer, widths, form->result_bytes), form->result_bytes, b);
    if (rounding != EU_ROUND_TO_EVEN)
        emit_rounding(packer, EU_ROUND_TO_EVEN);

    op->mask = EU_MASK_ALL;
    op->first_lane = 0;
    op->dst = temporary(packer);
    op->src[0] = a.offset;
    op->src[2] = c.offset;
    packer->producer = op;
    packer->producer_map = map;
    packer->producer_shape = shape;
    return (struct eu_value){shape == EU_SHAPE_SCALARS ? EU_VALUE_SCALAR : EU_VALUE_VECTOR,
                             form->result_bytes, .offset = op->dst};
}

static struct eu_value copy(struct packer *packer, struct eu_value value, bool as_vector)
{
    enum eu_shape shape = !as_vector         ? EU_SHAPE_SCALARS
                          : is_vector(value) ? EU_SHAPE_VECTORS
                                             : EU_SHAPE_ONE_SCALAR;

    return emit_map(packer, value.lane_bytes == 8 ? EU_MAP_MOV_64 : EU_MAP_MOV_32, shape,
                    EU_NO_VALUE, value, EU_NO_VALUE);
}

/* Makes a value fit to be src[0] or src[2]. */
static struct eu_value in_register(struct packer *packer, struct eu_value value, bool as_vector)
{
    bool fits = as_vector ? !is_uniform(value) : value.kind != EU_VALUE_IMMEDIATE;

    return fits ? value : copy(packer, value, as_vector);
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

/* That is how an index becomes an offset. */
static bool scales_field(const struct packer *packer, enum eu_map map, struct eu_value value,
                         struct eu_value count)
{
    return map == EU_MAP_SHL_64 && count.kind == EU_VALUE_IMMEDIATE && packer->producer &&
           packer->producer->dst == value.offset &&
           (packer->producer_map == EU_MAP_SIGNED_WIDE_FIELD ||
            packer->producer_map == EU_MAP_UNSIGNED_WIDE_FIELD);
}

static struct eu_value apply(struct eu_lowering *lowering, enum eu_map map, struct eu_detail detail,
                             struct eu_value a, struct eu_value b, struct eu_value c)
{
    struct packer *packer = packer_of(lowering);
    unsigned traits = eu_map_forms[map].traits;
    bool has_vectors = is_vector(a) || is_vector(b) || is_vector(c) ||
                       (traits & EU_READS_FLAG && packer->lowering.instruction->lanes > 1);

    if (scales_field(packer, map, a, b)) {
        packer->producer->detail.field_scale = b.immediate % 64;
        return a;
    }
    if (traits & EU_SWAPS_FIRST && belongs_second(a, b))
        SWAP(a, b);
    if (traits & EU_SWAPS_LAST && belongs_second(c, b))
        SWAP(c, b);
    if (eu_map_mirrors[map] && belongs_second(a, b)) {
        SWAP(a, b);
        map = eu_map_mirrors[map];
    }
    a = in_register(packer, a, has_vectors);
    c = in_register(packer, c, has_vectors);

    struct eu_value result = emit_map(packer, map, shape_of(has_vectors, b), a, b, c);
    packer->producer->detail = detail;
    return result;
}

static struct eu_outcome test(struct eu_lowering *lowering, enum isa_condition condition,
                              enum isa_type type, struct eu_value a, struct eu_value b)
{
    struct packer *packer = packer_of(lowering);
    bool has_vectors = is_vector(a) || is_vector(b), swaps = belongs_second(a, b), is_inverted;
    enum eu_test found = eu_find_test(condition, type, swaps, &is_inverted);

    if (swaps)
        SWAP(a, b);
    a = in_register(packer, a, has_vectors);

    enum eu_shape shape = shape_of(has_vectors, b);
    eu_handler *const *widths = handlers(packer, shape, a.lane_bytes)->tests[found][shape];
    struct eu_op *op = emit(packer, by_width(packer, widths, a.lane_bytes), a.lane_bytes, b);
    op->src[0] = a.offset;
    op->dst = temporary(packer);
    op->inverted = is_inverted;
    if (lowering->instruction->opcode == ISA_OP_CSEL)
        op->flag = packer->choice.flag = temporary(packer);
    lowering->failed |= found == EU_TEST_NONE;
    return (struct eu_outcome){
        {has_vectors ? EU_VALUE_VECTOR : EU_VALUE_SCALAR, a.lane_bytes, .offset = op->dst},
        is_inverted};
}

static struct eu_value choose(struct eu_lowering *lowering, struct eu_value a, struct eu_value b)
{
    struct packer *packer = packer_of(lowering);
    struct eu_bits choice = lowering->instruction->opcode == ISA_OP_CSEL
                                ? packer->choice
                                : eu_emit_predicate_bits(packer->builder, lowering->instruction);
    bool swaps = belongs_second(a, b);
    struct eu_value value =
        eu_apply2(lowering, EU_SIZED(SELECT, a.lane_bytes), swaps ? b : a, swaps ? a : b);

    packer->producer->flag = choice.flag;
    packer->producer->inverted = choice.inverted != swaps;
    return value;
}

static struct eu_value gather(struct packer *packer, const struct isa_operand *operand)
{
    enum isa_type type = eu_element_type(operand->type);
    struct eu_op *op = eu_emit_gather(packer->builder, packer->lowering.instruction, operand);

    packer->producer = NULL;
    op->mask = packer->mask;
    op->dst = temporary(packer);
    struct eu_value value = {packer->lowering.instruction->lanes > 1 ? EU_VALUE_VECTOR
                                                                     : EU_VALUE_SCALAR,
                             MAX(eu_type_bytes(type), 4), .offset = op->dst};
    return eu_type_is_signed(type)
               ? eu_extract(&packer->lowering, value, 0, isa_type_bits(type), true)
               : value;
}

/* Whether elements of `size` bytes, `pitch` apart, are each a field of one host integer. */
static bool is_in_fields(unsigned offset, unsigned size, int pitch)
{
    return pitch >= (int)size && pitch <= 8 && is_power_of_two(pitch) && offset % size == 0;
}

static struct eu_value load_lanes(struct packer *packer, const struct isa_operand *operand)
{
    enum isa_type type = operand->type;
    unsigned size = eu_type_bytes(type);
    bool is_signed = eu_type_is_signed(type);

    if (operand->file == ISA_FILE_NONE || operand->file == ISA_FILE_NULL)
        return eu_give_up(&packer->lowering);
    if (operand->file == ISA_FILE_IMMEDIATE && type == eu_element_type(type))
        return eu_constant(eu_integer_value(operand->immediate, type), MAX(size, 4));

    int stride = eu_operand_stride(operand, packer->lowering.instruction->lanes);
    int pitch = (stride ?: 1) * (int)size;
    unsigned offset = stride < 0 ? 0 : eu_operand_offset(packer->lowering.target, operand);
    if (!is_in_fields(offset, size, pitch))
        return gather(packer, operand);

    unsigned shift = offset % pitch * 8;
    struct eu_value value = {stride ? EU_VALUE_VECTOR : EU_VALUE_SCALAR, pitch,
                             .offset = offset - offset % pitch};
    if (type == ISA_TYPE_W && pitch == 2)
        return eu_apply1(&packer->lowering, EU_MAP_D_FROM_W, value);
    if (pitch < 4)
        value =
            eu_apply1(&packer->lowering, pitch == 1 ? EU_MAP_D_FROM_UB : EU_MAP_D_FROM_UW, value);
    else if (pitch == 8 && size < 8)
        value = eu_apply1(&packer->lowering, shift < 32 ? EU_MAP_LOW_HALVES : EU_MAP_HIGH_HALVES,
                          value);
    if (pitch == (int)size && !is_signed)
        return value;
    return eu_extract(&packer->lowering, value, shift % 32, size * 8, is_signed);
}

static struct eu_value load_wide(struct packer *packer, const struct isa_operand *operand)
{
    unsigned size = eu_type_bytes(operand->type), pitch = sizeof(uint64_t);
    bool is_signed = eu_type_is_signed(eu_element_type(operand->type));
    int stride = eu_operand_stride(operand, packer->lowering.instruction->lanes);
    unsigned offset = stride < 0 ? 0 : eu_operand_offset(packer->lowering.target, operand);

    if (stride < 2 || stride * size != pitch || offset % size)
        return eu_resize(&packer->lowering, load_lanes(packer, operand), pitch, is_signed);

    struct eu_value value = eu_apply1(
        &packer->lowering, is_signed ? EU_MAP_SIGNED_WIDE_FIELD : EU_MAP_UNSIGNED_WIDE_FIELD,
        (struct eu_value){EU_VALUE_VECTOR, pitch, .offset = offset - offset % pitch});
    packer->producer->detail.field_shift = offset % pitch * 8;
    packer->producer->detail.field_bits = size * 8;
    return value;
}

static struct eu_value load(struct eu_lowering *lowering, const struct isa_operand *operand,
                            enum eu_extension extension)
{
    /* Then a lone narrow element need not be loaded. */
    if (extension == EU_EXTEND_ANYHOW && lowering->instruction->lanes == 1 &&
        eu_is_register(operand))
        return (struct eu_value){EU_VALUE_SCALAR, eu_lane_bytes(operand->type),
                                 .offset = eu_operand_offset(lowering->target, operand)};
    return (extension == EU_EXTEND_TO_64 ? load_wide : load_lanes)(packer_of(lowering), operand);
}

/* Whether the producer can write to `offset` itself, and not overwrite what it has yet to read. */
static bool can_redirect(const struct packer *packer, struct eu_value value, unsigned offset)
{
    const struct eu_op *op = packer->producer;
    const struct eu_map_form *form = &eu_map_forms[packer->producer_map];
    unsigned lanes = packer->lowering.instruction->lanes;

    if (!op || value.kind == EU_VALUE_IMMEDIATE || op->dst != value.offset ||
        value.lane_bytes != form->result_bytes || is_vector(value) != (lanes > 1))
        return false;

    bool reads[] = {form->sources > 1, packer->producer_shape == EU_SHAPE_VECTORS,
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

static struct eu_value store_packed(struct packer *packer, unsigned offset, struct eu_value value)
{
    const struct isa_instruction *instruction = packer->lowering.instruction;

    /* The second copy at the latest reads only a temporary. */
    while (!packer->lowering.failed && !can_redirect(packer, value, offset))
        value = copy(packer, value, instruction->lanes > 1);
    if (packer->lowering.failed)
        return value;

    struct eu_op *op = TAKE_POINTER(packer->producer);
    op->dst = value.offset = offset;
    op->mask = packer->mask;
    op->first_lane = instruction->first_lane;
    op->lanes = low_bits(instruction->lanes);
    if (offset >= EU_OFFSET(accumulators_high) && offset < EU_OFFSET(address))
        packer->high_write = op;
    return value;
}

/* A value that still lies in the source's registers moves out of the destination's way. */
static struct eu_value clear_of(struct packer *packer, struct eu_value value, unsigned offset,
                                unsigned size)
{
    unsigned lanes = is_vector(value) ? packer->lowering.instruction->lanes : 1;

    if (value.kind == EU_VALUE_IMMEDIATE ||
        !eu_ranges_overlap(value.offset, lanes * value.lane_bytes, offset, size))
        return value;
    return copy(packer, value, is_vector(value));
}

static struct eu_value store(struct eu_lowering *lowering, const struct isa_operand *operand,
                             struct eu_value value)
{
    struct packer *packer = packer_of(lowering);
    unsigned lanes = packer->lowering.instruction->lanes, size = eu_type_bytes(operand->type);

    packer->lowering.failed |= value.lane_bytes != MAX(size, sizeof(uint32_t));
    if (packer->lowering.failed || operand->file == ISA_FILE_NONE || operand->file == ISA_FILE_NULL)
        return value;

    int stride = eu_operand_stride(operand, lanes);
    int pitch = (lanes == 1 && stride == 0 ? 1 : stride) * (int)size;
    unsigned offset = stride < 0 ? 0 : eu_operand_offset(packer->lowering.target, operand);
    struct eu_op *op;

    if (!is_in_fields(offset, size, pitch)) {
        if (value.kind == EU_VALUE_IMMEDIATE || !is_temporary(value))
            value = copy(packer, value, is_vector(value));
        op = eu_emit_scatter(packer->builder, packer->lowering.instruction, operand, value.offset,
                             is_vector(value) ? value.lane_bytes : 0);
        op->mask = packer->mask;
        packer->producer = NULL;
    } else if (pitch == value.lane_bytes && size == value.lane_bytes) {
        return store_packed(packer, offset, value);
    } else if (lanes == 1) {
        value = clear_of(packer, value, offset, size);
        emit(packer, handlers(packer, EU_SHAPE_SCALARS, size)->copies[size / 2], sizeof(uint32_t),
             value)
            ->dst = offset;
    } else {
        value = clear_of(packer, in_register(packer, value, true), offset - offset % pitch,
                         lanes * pitch);
        unsigned lane_bytes = MAX(pitch, 4);
        op =
            emit(packer, handlers(packer, EU_SHAPE_VECTORS, lane_bytes)->deposits[log2_ceil(pitch)],
                 lane_bytes, value);
        op->dst = offset - offset % pitch;
        op->detail.field_shift = offset % pitch * 8;
        op->detail.field_bits = size * 8;
    }
    return value;
}

static const struct eu_backend backend = {load, store, apply, test, choose};

bool eu_lower(struct eu_builder *builder, const struct isa_instruction *instruction)
{
    struct packer packer = {
        eu_begin_lowering(&backend, builder->target, instruction, builder->control,
                          &builder->accumulator.product),
        builder,
        .mask = instruction->no_mask ? EU_MASK_ALL : EU_MASK_ACTIVE,
    };
    unsigned count = builder->count;

    if (eu_is_macro(instruction))
        return eu_lower_macro(builder, instruction);
    if (packer.lowering.failed)
        return false;
    if (eu_has_no_effect(instruction))
        return true;

    /* sel writes every lane, and its predicate chooses. */
    if (instruction->opcode != ISA_OP_SEL)
        packer.mask = eu_emit_predicate(builder, instruction);
    if (!eu_lower_to_backend(&packer.lowering)) {
        builder->count = count;
        return false;
    }
    eu_follow_accumulator(builder, instruction, &builder->ops[count], packer.high_write);
    return true;
}
