/* Vector operations for floating-point instructions and conversions. Halves compute as floats. */
#include "soft/eu/general.h"
#include "soft/eu/lower.h"
#include "soft/eu/operand.h"

#define BY_TYPE(name, type) ((type) == ISA_TYPE_DF ? EU_MAP_##name##_DF : EU_MAP_##name##_F)

static uint64_t sign_bit(enum isa_type type)
{
    return UINT64_C(1) << (isa_type_bits(type) - 1);
}

static struct eu_value flush_denormals(struct eu_lowering *lowering, struct eu_value bits,
                                       enum isa_type type)
{
    uint64_t exponent = (sign_bit(type) - 1) & ~low_bits(eu_fraction_bits(type));

    if (eu_keeps_denormals(type, lowering->control))
        return bits;
    return eu_apply2(lowering, EU_SIZED(FLUSH, bits.lane_bytes), bits,
                     eu_constant(exponent, bits.lane_bytes));
}

struct eu_value eu_lower_float_bits(struct eu_lowering *lowering, struct eu_value bits,
                                    enum isa_type type)
{
    enum isa_type lane_type = eu_float_lane_type(type);

    if (!eu_type_is_float(type))
        return eu_give_up(lowering);
    if (bits.kind == EU_VALUE_IMMEDIATE) {
        double value = eu_float_value(bits.immediate, type, lowering->control);

        return eu_constant(eu_bits_from_float(value, lane_type, false, UINT32_MAX),
                           bits.lane_bytes);
    }

    bits = flush_denormals(lowering, bits, type);
    if (type == ISA_TYPE_HF)
        return eu_apply1(lowering, EU_MAP_F_FROM_HF, bits);
    if (type == ISA_TYPE_BF)
        return eu_apply2(lowering, EU_MAP_SHL_32, bits, eu_constant(16, 4));
    return type == lane_type ? bits : eu_give_up(lowering);
}

struct eu_value eu_lower_float_source(struct eu_lowering *lowering,
                                      const struct isa_operand *operand, enum isa_type type)
{
    unsigned bytes = eu_lane_bytes(type);
    struct eu_value value =
        eu_lower_float_bits(lowering, eu_load(lowering, operand), eu_element_type(operand->type));

    if (value.lane_bytes != bytes)
        return eu_give_up(lowering);
    if (operand->absolute && operand->negate)
        return eu_apply2(lowering, EU_SIZED(OR, bytes), value, eu_constant(sign_bit(type), bytes));
    if (operand->absolute)
        return eu_apply2(lowering, EU_SIZED(AND, bytes), value,
                         eu_constant(~sign_bit(type), bytes));
    if (operand->negate)
        return eu_apply2(lowering, EU_SIZED(XOR, bytes), value, eu_constant(sign_bit(type), bytes));
    return value;
}

/* From F or DF to the bits of a floating-point destination. */
static struct eu_value finish(struct eu_lowering *lowering, struct eu_value value,
                              enum isa_type type)
{
    enum isa_type dst_type = lowering->instruction->dst.type;

    if (lowering->instruction->saturate)
        value = eu_apply1(lowering, BY_TYPE(SATURATE, type), value);
    if (type == ISA_TYPE_F && dst_type == ISA_TYPE_HF)
        value = eu_apply1(lowering, EU_MAP_HF_FROM_F, value);
    else if (type == ISA_TYPE_F && dst_type == ISA_TYPE_DF)
        value = eu_apply1(lowering, EU_MAP_DF_FROM_F, value);
    else if (type == ISA_TYPE_DF && dst_type == ISA_TYPE_F)
        value = eu_apply1(lowering, EU_MAP_F_FROM_DF, value);
    else if (type != dst_type)
        return eu_give_up(lowering);
    return flush_denormals(lowering, value, dst_type);
}

static struct eu_value convert_integer(struct eu_lowering *lowering,
                                       const struct isa_operand *operand)
{
    static const uint8_t maps[ISA_TYPE_COUNT][2] = {
        [ISA_TYPE_D] = {EU_MAP_F_FROM_D, EU_MAP_DF_FROM_D},
        [ISA_TYPE_UD] = {EU_MAP_F_FROM_UD, EU_MAP_DF_FROM_UD},
        [ISA_TYPE_Q] = {EU_MAP_F_FROM_Q, EU_MAP_DF_FROM_Q},
        [ISA_TYPE_UQ] = {EU_MAP_F_FROM_UQ, EU_MAP_DF_FROM_UQ},
    };
    enum isa_type type = eu_type_holding(lowering, eu_source_range(operand));
    struct eu_value value = eu_lower_integer_source(lowering, operand, eu_lane_bytes(type));
    enum isa_type lane_type = eu_float_lane_type(lowering->instruction->dst.type);

    /* For a half, rounding twice is safe: what a float cannot hold exactly overflows anyway. */
    return finish(lowering, eu_apply1(lowering, maps[type][lane_type == ISA_TYPE_DF], value),
                  lane_type);
}

/* The conversions to integers truncate, so any other rounding comes before them. */
static struct eu_value round_for_integer(struct eu_lowering *lowering, struct eu_value value,
                                         enum isa_type type)
{
    static const uint8_t maps[] = {
        [EU_ROUND_TO_EVEN] = EU_MAP_RNDE_F,
        [EU_ROUND_UP] = EU_MAP_RNDU_F,
        [EU_ROUND_DOWN] = EU_MAP_RNDD_F,
    };
    enum eu_rounding rounding = eu_control_rounding(lowering->control);

    if (!(lowering->control & EU_CONTROL_ROUNDS_TO_INTEGER) || rounding == EU_ROUND_TO_ZERO)
        return value;
    return eu_apply1(lowering, type == ISA_TYPE_F ? maps[rounding] : EU_MAP_NONE, value);
}

struct eu_value eu_lower_conversion(struct eu_lowering *lowering, const struct isa_operand *operand)
{
    enum isa_type type = eu_element_type(operand->type), dst_type = lowering->instruction->dst.type;

    if (!eu_type_is_float(type))
        return convert_integer(lowering, operand);

    type = eu_float_lane_type(type);
    struct eu_value value = eu_lower_float_source(lowering, operand, type);
    if (eu_type_is_float(dst_type))
        return finish(lowering, value, type);

    value = round_for_integer(lowering, value, type);
    if (eu_lane_bytes(dst_type) == 8) {
        if (type == ISA_TYPE_F)
            value = eu_apply1(lowering, EU_MAP_DF_FROM_F, value);
        return eu_apply1(lowering, dst_type == ISA_TYPE_Q ? EU_MAP_Q_FROM_DF : EU_MAP_UQ_FROM_DF,
                         value);
    }
    if (dst_type == ISA_TYPE_UD)
        return eu_apply1(lowering, BY_TYPE(UD_FROM, type), value);
    return eu_lower_clamp(lowering, eu_apply1(lowering, BY_TYPE(D_FROM, type), value), ISA_TYPE_D,
                          (struct eu_range){INT32_MIN, INT32_MAX});
}

static struct eu_value source(struct eu_lowering *lowering, unsigned index, enum isa_type type)
{
    return eu_lower_float_source(lowering, &lowering->instruction->src[index], type);
}

static struct eu_value binary(struct eu_lowering *lowering, enum eu_map map, enum isa_type type)
{
    struct eu_value a = source(lowering, 0, type);

    return eu_apply2(lowering, map, a, source(lowering, 1, type));
}

static struct eu_value add(struct eu_lowering *lowering, enum isa_type type)
{
    const struct isa_operand *src = lowering->instruction->src;

    if (src[0].negate == src[1].negate)
        return binary(lowering, BY_TYPE(ADD, type), type);

    struct isa_operand subtrahend = src[src[1].negate];
    struct eu_value minuend = source(lowering, src[0].negate, type);
    subtrahend.negate = false;
    return eu_apply2(lowering, BY_TYPE(SUB, type), minuend,
                     eu_lower_float_source(lowering, &subtrahend, type));
}

/* mad, and mac. */
static struct eu_value multiply_add(struct eu_lowering *lowering, enum isa_type type)
{
    const struct isa_instruction *instruction = lowering->instruction;
    struct isa_operand accumulator = eu_implicit_accumulator(instruction);
    bool is_mad = instruction->opcode == ISA_OP_MAD;
    struct eu_value addend =
        eu_lower_float_source(lowering, is_mad ? &instruction->src[0] : &accumulator, type);
    struct isa_operand first = instruction->src[is_mad], second = instruction->src[is_mad + 1];
    bool subtracts = eu_execution_type(instruction) == ISA_TYPE_F && first.negate != second.negate;

    if (subtracts)
        first.negate = second.negate = false;

    struct eu_value a = eu_lower_float_source(lowering, &first, type);
    struct eu_value b = eu_lower_float_source(lowering, &second, type);

    /* Rounding twice does no harm if it is twice in the same direction. */
    if (eu_execution_type(instruction) == ISA_TYPE_HF && instruction->dst.type == ISA_TYPE_HF &&
        eu_control_rounding(lowering->control) == EU_ROUND_TO_EVEN)
        return eu_apply3(lowering, EU_MAP_MAD_FOR_HF, addend, a, b);
    return eu_apply3(lowering, subtracts ? EU_MAP_MSUB_F : BY_TYPE(MAD, type), addend, a, b);
}

static struct eu_value math(struct eu_lowering *lowering)
{
    static const uint8_t maps[ISA_MATH_FDIV] = {
        [ISA_MATH_INV] = EU_MAP_INV_F,     [ISA_MATH_SQRT] = EU_MAP_SQRT_F,
        [ISA_MATH_RSQRT] = EU_MAP_RSQRT_F, [ISA_MATH_EXP] = EU_MAP_EXP_F,
        [ISA_MATH_LOG] = EU_MAP_LOG_F,
    };
    const struct isa_instruction *instruction = lowering->instruction;
    struct eu_value a = source(lowering, 0, ISA_TYPE_F);
    struct eu_value b = instruction->math >= ISA_MATH_FDIV ? source(lowering, 1, ISA_TYPE_F) : a;

    lowering->failed |= instruction->math > ISA_MATH_POW;
    if (instruction->math < ARRAY_SIZE(maps) && maps[instruction->math])
        return eu_apply1(lowering, maps[instruction->math], a);

    return eu_apply(lowering, instruction->math == ISA_MATH_FDIV ? EU_MAP_DIV_F : EU_MAP_MATH_F,
                    (struct eu_detail){.function = instruction->math}, a, b, EU_NO_VALUE);
}

static struct eu_value compute(struct eu_lowering *lowering, enum isa_type type)
{
    static const uint8_t roundings[ISA_OPCODE_COUNT] = {
        [ISA_OP_RNDU] = EU_MAP_RNDU_F,
        [ISA_OP_RNDD] = EU_MAP_RNDD_F,
        [ISA_OP_RNDE] = EU_MAP_RNDE_F,
        [ISA_OP_RNDZ] = EU_MAP_RNDZ_F,
    };
    const struct isa_instruction *instruction = lowering->instruction;

    switch (instruction->opcode) {
    case ISA_OP_SEL:
        if (instruction->condition == ISA_CONDITION_LT)
            return binary(lowering, BY_TYPE(MIN, type), type);
        return binary(lowering,
                      instruction->condition == ISA_CONDITION_GE ? BY_TYPE(MAX, type) : EU_MAP_NONE,
                      type);
    case ISA_OP_ADD:
        return add(lowering, type);
    case ISA_OP_MUL:
        return binary(lowering, BY_TYPE(MUL, type), type);
    case ISA_OP_MAD:
    case ISA_OP_MAC:
        return multiply_add(lowering, type);
    case ISA_OP_MATH:
        return math(lowering);
    case ISA_OP_FRC:
        lowering->failed |= eu_execution_type(instruction) != ISA_TYPE_F;
        return eu_apply1(lowering, EU_MAP_FRC_F, source(lowering, 0, ISA_TYPE_F));
    default:
        return eu_apply1(lowering, roundings[instruction->opcode], source(lowering, 0, ISA_TYPE_F));
    }
}

struct eu_value eu_lower_float(struct eu_lowering *lowering)
{
    const struct isa_instruction *instruction = lowering->instruction;
    enum isa_type type = eu_float_lane_type(eu_execution_type(instruction));

    if (eu_lane_bytes(instruction->dst.type) != eu_lane_bytes(type))
        return eu_give_up(lowering);
    return finish(lowering, compute(lowering, type), type);
}
