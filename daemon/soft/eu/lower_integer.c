/* Vector operations for integer instructions. Where only low bits are kept, lanes are as wide as
 * the destination. Where upper bits matter, they are wide enough for every value that can occur. */
#include "soft/eu/accumulator.h"
#include "soft/eu/general.h"
#include "soft/eu/lower.h"
#include "soft/eu/operand.h"

/* Truth tables of bfn, built from those of its sources. */
enum {
    SOURCE_0 = 0xaa,
    SOURCE_1 = 0xcc,
    SOURCE_2 = 0xf0,
    TABLE_XOR3 = SOURCE_0 ^ SOURCE_1 ^ SOURCE_2,
    TABLE_MUX = (SOURCE_0 & SOURCE_1) | (~SOURCE_0 & SOURCE_2),
};

static struct eu_range type_range(enum isa_type type)
{
    return (struct eu_range){eu_type_min(type), eu_type_max(type)};
}

static struct eu_range either(struct eu_range a, struct eu_range b)
{
    return (struct eu_range){MIN(a.min, b.min), MAX(a.max, b.max)};
}

struct eu_range eu_source_range(const struct isa_operand *operand)
{
    struct eu_range range = type_range(eu_element_type(operand->type));

    if (operand->file == ISA_FILE_IMMEDIATE && operand->type == eu_element_type(operand->type))
        range.min = range.max = eu_integer_value(operand->immediate, operand->type);
    if (operand->absolute && range.min < 0)
        range = (struct eu_range){0, MAX(-range.min, range.max)};
    return operand->negate ? (struct eu_range){-range.max, -range.min} : range;
}

static struct eu_range both_sources(const struct isa_instruction *instruction)
{
    return either(eu_source_range(&instruction->src[0]), eu_source_range(&instruction->src[1]));
}

enum isa_type eu_type_holding(struct eu_lowering *lowering, struct eu_range range)
{
    static const enum isa_type types[] = {ISA_TYPE_D, ISA_TYPE_UD, ISA_TYPE_Q, ISA_TYPE_UQ};

    for (unsigned i = 0; i < ARRAY_SIZE(types); i++) {
        if (range.min >= eu_type_min(types[i]) && range.max <= eu_type_max(types[i]))
            return types[i];
    }
    lowering->failed = true;
    return ISA_TYPE_Q;
}

struct eu_value eu_lower_integer_source(struct eu_lowering *lowering,
                                        const struct isa_operand *operand, unsigned lane_bytes)
{
    bool is_signed = eu_type_is_signed(eu_element_type(operand->type));
    bool is_logic = eu_is_logic(lowering->instruction->opcode);
    struct eu_value value = lowering->backend->load(
        lowering, operand,
        lane_bytes == 8 && !operand->absolute ? EU_EXTEND_TO_64 : EU_EXTEND_TO_32);

    /* The absolute value of a lane always fits, if it is read as unsigned. */
    if (operand->absolute && is_signed && !is_logic) {
        value = eu_apply1(lowering, EU_SIZED(ABS, value.lane_bytes), value);
        is_signed = false;
    }
    value = eu_resize(lowering, value, lane_bytes, is_signed);
    if (!operand->negate)
        return value;
    if (is_logic)
        return eu_apply2(lowering, EU_SIZED(XOR, lane_bytes), value,
                         eu_constant(UINT64_MAX, lane_bytes));
    return eu_apply1(lowering, EU_SIZED(NEGATE, lane_bytes), value);
}

static struct eu_value source(struct eu_lowering *lowering, unsigned index, unsigned lane_bytes)
{
    return eu_lower_integer_source(lowering, &lowering->instruction->src[index], lane_bytes);
}

static struct eu_value binary(struct eu_lowering *lowering, enum eu_map map, unsigned lane_bytes)
{
    struct eu_value a = source(lowering, 0, lane_bytes);

    return eu_apply2(lowering, map, a, source(lowering, 1, lane_bytes));
}

static struct eu_value ternary(struct eu_lowering *lowering, enum eu_map map, uint8_t function)
{
    struct eu_value a = source(lowering, 0, 4), b = source(lowering, 1, 4);

    return eu_apply(lowering, map, (struct eu_detail){.function = function}, a, b,
                    source(lowering, 2, 4));
}

static enum eu_map min_or_max(enum isa_type type, bool is_min)
{
    static const uint8_t maps[ISA_TYPE_COUNT][2] = {
        [ISA_TYPE_D] = {EU_MAP_MAX_D, EU_MAP_MIN_D},
        [ISA_TYPE_UD] = {EU_MAP_MAX_UD, EU_MAP_MIN_UD},
        [ISA_TYPE_Q] = {EU_MAP_MAX_Q, EU_MAP_MIN_Q},
    };

    return maps[type][is_min];
}

struct eu_value eu_lower_clamp(struct eu_lowering *lowering, struct eu_value value,
                               enum isa_type type, struct eu_range range)
{
    enum isa_type dst_type = lowering->instruction->dst.type;
    struct eu_range limits = type_range(dst_type);

    if (range.min < limits.min)
        value = eu_apply2(lowering, min_or_max(type, false), value,
                          eu_constant(limits.min, value.lane_bytes));
    if (range.max > limits.max)
        value = eu_apply2(lowering, min_or_max(type, true), value,
                          eu_constant(limits.max, value.lane_bytes));
    return eu_resize(lowering, value, eu_lane_bytes(dst_type), eu_type_is_signed(type));
}

static struct eu_value add(struct eu_lowering *lowering, unsigned lane_bytes)
{
    const struct isa_operand *src = lowering->instruction->src;

    if (src[0].negate == src[1].negate)
        return binary(lowering, EU_SIZED(ADD, lane_bytes), lane_bytes);

    struct isa_operand subtrahend = src[src[1].negate];
    struct eu_value minuend = source(lowering, src[0].negate, lane_bytes);
    subtrahend.negate = false;
    return eu_apply2(lowering, EU_SIZED(SUB, lane_bytes), minuend,
                     eu_lower_integer_source(lowering, &subtrahend, lane_bytes));
}

static struct eu_value saturating_add(struct eu_lowering *lowering)
{
    const struct isa_operand *src = lowering->instruction->src;
    struct eu_range a = eu_source_range(&src[0]), b = eu_source_range(&src[1]);
    struct eu_range sum = {a.min + b.min, a.max + b.max};
    enum isa_type type = eu_type_holding(lowering, sum);

    return eu_lower_clamp(lowering, add(lowering, eu_lane_bytes(type)), type, sum);
}

static struct eu_value select_extreme(struct eu_lowering *lowering)
{
    const struct isa_instruction *instruction = lowering->instruction;
    enum isa_type type = eu_type_holding(lowering, both_sources(instruction));

    if (instruction->condition < ISA_CONDITION_GT)
        return eu_give_up(lowering);

    struct eu_value value =
        binary(lowering, min_or_max(type, instruction->condition >= ISA_CONDITION_LT),
               eu_lane_bytes(type));
    return eu_resize(lowering, value, eu_lane_bytes(instruction->dst.type),
                     eu_type_is_signed(type));
}

static struct eu_value shift(struct eu_lowering *lowering)
{
    const struct isa_instruction *instruction = lowering->instruction;
    unsigned dst_bytes = eu_lane_bytes(instruction->dst.type);
    unsigned bytes = MAX(dst_bytes, eu_lane_bytes(instruction->src[0].type));
    enum eu_map map = bytes == 8 ? EU_MAP_SHR_UQ : EU_MAP_SHR_UD;

    if (instruction->opcode == ISA_OP_SHL)
        map = EU_SIZED(SHL, bytes);
    if (instruction->opcode == ISA_OP_ASR) {
        struct eu_range range = eu_source_range(&instruction->src[0]);

        lowering->failed |= eu_lane_bytes(eu_type_holding(lowering, range)) > bytes;
        if (range.min < 0)
            map = bytes == 8 ? EU_MAP_SHR_Q : EU_MAP_SHR_D;
    }
    return eu_resize(lowering, binary(lowering, map, bytes), dst_bytes, false);
}

static struct eu_value rotate(struct eu_lowering *lowering, unsigned bytes)
{
    struct eu_value value = source(lowering, 0, bytes), count = source(lowering, 1, bytes);

    if (eu_type_bytes(eu_element_type(lowering->instruction->src[0].type)) != bytes)
        return eu_give_up(lowering);
    if (lowering->instruction->opcode == ISA_OP_ROR)
        count = eu_apply1(lowering, EU_SIZED(NEGATE, bytes), count);
    return eu_apply2(lowering, EU_SIZED(ROL, bytes), value, count);
}

static struct eu_value boolean_function(struct eu_lowering *lowering)
{
    uint8_t table = lowering->instruction->truth_table;

    return ternary(lowering,
                   table == TABLE_XOR3  ? EU_MAP_XOR3_32
                   : table == TABLE_MUX ? EU_MAP_MUX_32
                                        : EU_MAP_BFN_32,
                   table);
}

static struct eu_value dot_product(struct eu_lowering *lowering)
{
    const struct isa_operand *src = lowering->instruction->src;
    struct eu_value addend = source(lowering, 0, 4), factors[2];
    unsigned are_signed = 0;

    for (unsigned i = 0; i < 2; i++) {
        factors[i] = eu_load(lowering, &src[1 + i]);
        are_signed |= (unsigned)eu_type_is_signed(src[1 + i].type) << i;
        lowering->failed |= src[1 + i].type != ISA_TYPE_D && src[1 + i].type != ISA_TYPE_UD;
    }
    return eu_apply(lowering, EU_MAP_DP4A, (struct eu_detail){.function = are_signed}, addend,
                    factors[0], factors[1]);
}

static struct eu_value count_bits(struct eu_lowering *lowering)
{
    unsigned bits = isa_type_bits(lowering->instruction->src[0].type);

    return eu_apply1(lowering, EU_MAP_CBIT_32,
                     eu_extract(lowering, source(lowering, 0, 4), 0, bits, false));
}

static struct eu_value divide(struct eu_lowering *lowering)
{
    const struct isa_instruction *instruction = lowering->instruction;
    enum isa_type type = instruction->src[0].type;
    struct eu_range range = both_sources(instruction), limits = type_range(type);
    bool is_signed = type == ISA_TYPE_D;

    if (instruction->math == ISA_MATH_INT_DIVIDE || (!is_signed && type != ISA_TYPE_UD) ||
        range.min < limits.min || range.max > limits.max)
        return eu_give_up(lowering);
    if (instruction->math == ISA_MATH_INT_QUOTIENT)
        return binary(lowering, is_signed ? EU_MAP_QUOTIENT_D : EU_MAP_QUOTIENT_UD, 4);
    return binary(lowering, is_signed ? EU_MAP_REMAINDER_D : EU_MAP_REMAINDER_UD, 4);
}

static bool is_packed_dwords(const struct isa_operand *operand, unsigned lanes)
{
    return eu_type_bytes(operand->type) == 4 &&
           (lanes == 1 || eu_operand_stride(operand, lanes) == 1);
}

/* They lie where further accumulators would. */
static struct isa_operand high_halves(const struct eu_lowering *lowering,
                                      struct isa_operand accumulator)
{
    accumulator.number += EU_ACCUMULATOR_TO_HIGH / lowering->target->grf_bytes;
    return accumulator;
}

void eu_lower_high_halves(struct eu_lowering *lowering, const struct isa_operand *accumulator,
                          struct eu_value value)
{
    struct isa_operand high = high_halves(lowering, *accumulator);

    lowering->failed |= !is_packed_dwords(accumulator, lowering->instruction->lanes);
    eu_store(lowering, &high, value);
}

static enum eu_map multiply_high_map(struct eu_lowering *lowering)
{
    enum isa_type type = eu_type_holding(lowering, both_sources(lowering->instruction));

    return type == ISA_TYPE_D    ? EU_MAP_MUL_HIGH_D
           : type == ISA_TYPE_UD ? EU_MAP_MUL_HIGH_UD
                                 : EU_MAP_NONE;
}

static struct eu_value multiply(struct eu_lowering *lowering, unsigned lane_bytes)
{
    const struct isa_operand *dst = &lowering->instruction->dst;
    struct eu_value a = source(lowering, 0, lane_bytes), b = source(lowering, 1, lane_bytes);

    if (eu_has_high_half(dst))
        eu_lower_high_halves(lowering, dst, eu_apply2(lowering, multiply_high_map(lowering), a, b));
    return eu_apply2(lowering, EU_SIZED(MUL, lane_bytes), a, b);
}

static struct eu_value without_low_word(struct eu_lowering *lowering, struct eu_value value)
{
    if (value.kind == EU_VALUE_IMMEDIATE)
        return eu_constant(value.immediate & ~UINT16_MAX, 4);
    return eu_apply2(lowering, EU_MAP_AND_32, value, eu_constant(~UINT16_MAX, 4));
}

/* A macl or mach whose mul is known. */
static struct eu_value whole_product(struct eu_lowering *lowering)
{
    const struct isa_instruction *instruction = lowering->instruction;
    struct isa_operand accumulator = eu_implicit_accumulator(instruction);
    struct eu_value a = source(lowering, 0, 4), b = source(lowering, 1, 4);

    if (instruction->writes_accumulator)
        eu_store(lowering, &accumulator, eu_apply2(lowering, EU_MAP_MUL_32, a, b));
    if (instruction->opcode == ISA_OP_MACL)
        return eu_apply2(lowering, EU_MAP_MUL_32, a, b);

    struct eu_value high = eu_apply2(lowering, multiply_high_map(lowering), a, b);
    if (instruction->writes_accumulator)
        eu_lower_high_halves(lowering, &accumulator, eu_apply1(lowering, EU_MAP_MOV_32, high));
    return high;
}

/* The destination may be a source too, so the lower half waits for the upper. */
static struct eu_value both_halves(struct eu_lowering *lowering)
{
    const struct isa_instruction *instruction = lowering->instruction;
    struct isa_operand upper = eu_second_result(lowering->target, instruction);

    if (upper.file != ISA_FILE_GRF || eu_type_bytes(upper.type) != 4)
        return eu_give_up(lowering);

    struct eu_value a = source(lowering, 0, 4), b = source(lowering, 1, 4);
    struct eu_value lower = eu_apply2(lowering, EU_MAP_MUL_32, a, b);

    eu_store(lowering, &upper, eu_apply2(lowering, multiply_high_map(lowering), a, b));
    return eu_apply1(lowering, EU_MAP_MOV_32, lower);
}

/* mac, macl and mach. */
static struct eu_value multiply_accumulate(struct eu_lowering *lowering)
{
    const struct isa_instruction *instruction = lowering->instruction;
    struct isa_operand accumulator = eu_implicit_accumulator(instruction);
    struct eu_value a = source(lowering, 0, 4), b = source(lowering, 1, 4);
    struct eu_value low = eu_load(lowering, &accumulator);

    lowering->failed |= low.lane_bytes != 4;
    if (instruction->opcode != ISA_OP_MAC)
        b = without_low_word(lowering, b);
    if (instruction->opcode != ISA_OP_MACH)
        return eu_apply3(lowering, EU_MAP_MAD_32, low, a, b);

    lowering->failed |= !eu_has_high_half(&accumulator);

    struct isa_operand upper_halves = high_halves(lowering, accumulator);
    struct eu_value high = eu_load(lowering, &upper_halves);
    struct eu_value product = eu_apply2(lowering, EU_MAP_MUL_32, a, b);
    struct eu_value carry = eu_apply2(lowering, EU_MAP_CARRY_32, low, product);
    struct eu_value upper = eu_apply2(lowering, multiply_high_map(lowering), a, b);
    high = eu_apply3(lowering, EU_MAP_ADD3_32, high, upper, carry);
    if (instruction->writes_accumulator) {
        eu_store(lowering, &accumulator, eu_apply2(lowering, EU_MAP_ADD_32, low, product));
        eu_lower_high_halves(lowering, &accumulator, eu_apply1(lowering, EU_MAP_MOV_32, high));
    }
    return high;
}

static struct eu_value add_with_carry(struct eu_lowering *lowering)
{
    const struct isa_instruction *instruction = lowering->instruction;
    struct isa_operand accumulator = eu_implicit_accumulator(instruction);
    struct eu_value a = source(lowering, 0, 4), b = source(lowering, 1, 4);
    bool adds = instruction->opcode == ISA_OP_ADDC;

    /* The carry goes first, so that the sum can be computed straight into its place. */
    lowering->failed |= instruction->src[0].file == ISA_FILE_ACCUMULATOR ||
                        instruction->src[1].file == ISA_FILE_ACCUMULATOR;
    if (instruction->writes_accumulator) {
        eu_store(lowering, &accumulator,
                 eu_apply2(lowering, adds ? EU_MAP_CARRY_32 : EU_MAP_BORROW_32, a, b));
        eu_lower_high_halves(lowering, &accumulator, eu_constant(0, 4));
    }
    return eu_apply2(lowering, adds ? EU_MAP_ADD_32 : EU_MAP_SUB_32, a, b);
}

/* The instructions that have no form for 64-bit lanes. */
static struct eu_value lower_narrow(struct eu_lowering *lowering)
{
    switch (lowering->instruction->opcode) {
    case ISA_OP_BFN:
        return boolean_function(lowering);
    case ISA_OP_BFREV:
        return eu_apply1(lowering, EU_MAP_BFREV_32, source(lowering, 0, 4));
    case ISA_OP_LZD:
        return eu_apply1(lowering, EU_MAP_LZD_32, source(lowering, 0, 4));
    case ISA_OP_FBL:
        return eu_apply1(lowering, EU_MAP_FBL_32, source(lowering, 0, 4));
    case ISA_OP_MATH:
        return divide(lowering);
    case ISA_OP_CBIT:
        return count_bits(lowering);
    case ISA_OP_DP4A:
        return dot_product(lowering);
    case ISA_OP_ADD3:
        return ternary(lowering, EU_MAP_ADD3_32, 0);
    case ISA_OP_MAD:
        return ternary(lowering, EU_MAP_MAD_32, 0);
    case ISA_OP_ADDC:
    case ISA_OP_SUBB:
        return add_with_carry(lowering);
    case ISA_OP_MULLH:
        return both_halves(lowering);
    case ISA_OP_MAC:
    case ISA_OP_MACH:
    case ISA_OP_MACL:
        return lowering->completes_product ? whole_product(lowering)
                                           : multiply_accumulate(lowering);
    default:
        return eu_give_up(lowering);
    }
}

struct eu_value eu_lower_integer(struct eu_lowering *lowering)
{
    const struct isa_instruction *instruction = lowering->instruction;
    unsigned bytes = eu_lane_bytes(instruction->dst.type);

    if (eu_type_is_float(instruction->dst.type))
        return eu_give_up(lowering);
    if (instruction->saturate)
        return instruction->opcode == ISA_OP_ADD ? saturating_add(lowering) : eu_give_up(lowering);

    switch (instruction->opcode) {
    case ISA_OP_SEL:
        return select_extreme(lowering);
    case ISA_OP_NOT:
        return eu_apply2(lowering, EU_SIZED(XOR, bytes), source(lowering, 0, bytes),
                         eu_constant(UINT64_MAX, bytes));
    case ISA_OP_AND:
        return binary(lowering, EU_SIZED(AND, bytes), bytes);
    case ISA_OP_OR:
        return binary(lowering, EU_SIZED(OR, bytes), bytes);
    case ISA_OP_XOR:
        return binary(lowering, EU_SIZED(XOR, bytes), bytes);
    case ISA_OP_SHR:
    case ISA_OP_SHL:
    case ISA_OP_ASR:
        return shift(lowering);
    case ISA_OP_ROL:
    case ISA_OP_ROR:
        return rotate(lowering, bytes);
    case ISA_OP_ADD:
        return add(lowering, bytes);
    case ISA_OP_MUL:
        return multiply(lowering, bytes);
    default:
        return bytes == 4 ? lower_narrow(lowering) : eu_give_up(lowering);
    }
}
