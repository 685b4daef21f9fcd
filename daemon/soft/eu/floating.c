/* Floating-point instructions, for one lane. All but fused operations on floats compute in double,
 * which is wide enough that rounding again, to a narrower type, changes nothing. */
#include <math.h>

#include "soft/eu/general.h"
#include "soft/eu/lane.h"

bool eu_has_float_form(const struct isa_instruction *instruction)
{
    switch (instruction->opcode) {
    case ISA_OP_MATH:
        return instruction->math >= ISA_MATH_INVM ||
               (!eu_has_integer_form(instruction) && eu_execution_type(instruction) != ISA_TYPE_DF);
    case ISA_OP_MOV ... ISA_OP_CMPN:
    case ISA_OP_ADD:
    case ISA_OP_MUL:
    case ISA_OP_MAC:
    case ISA_OP_MAD:
    case ISA_OP_MADM:
    case ISA_OP_FRC ... ISA_OP_SRND:
    case ISA_OP_DP2 ... ISA_OP_LRP:
        return true;
    default:
        return false;
    }
}

double eu_float_source(const struct eu_lanes *lanes, unsigned source, unsigned lane)
{
    const struct isa_operand *operand = &lanes->instruction->src[source];
    enum isa_type type = lanes->source_types[source];

    if (!eu_type_is_float(type))
        return (double)eu_integer_source(lanes, source, lane);

    double value = eu_float_value(lanes->sources[source][lane], type, lanes->control);
    if (operand->absolute)
        value = fabs(value);
    return operand->negate ? -value : value;
}

bool eu_compare_floats(enum isa_condition condition, double a, double b)
{
    switch (condition) {
    case ISA_CONDITION_EQ:
        return a == b;
    case ISA_CONDITION_NE:
        return a != b;
    case ISA_CONDITION_GT:
        return a > b;
    case ISA_CONDITION_GE:
        return a >= b;
    case ISA_CONDITION_LT:
        return a < b;
    case ISA_CONDITION_LE:
        return a <= b;
    case ISA_CONDITION_UNORDERED:
        return isunordered(a, b);
    default:
        return false;
    }
}

float eu_math(enum isa_math function, float a, float b)
{
    switch (function) {
    case ISA_MATH_INV:
        return 1 / a;
    case ISA_MATH_LOG:
        return (float)log2((double)a);
    case ISA_MATH_EXP:
        return (float)exp2((double)a);
    case ISA_MATH_SQRT:
        return sqrtf(a);
    case ISA_MATH_RSQRT:
        return (float)(1 / sqrt((double)a));
    case ISA_MATH_SIN:
        return sinf(a);
    case ISA_MATH_COS:
        return cosf(a);
    case ISA_MATH_TANH:
        return tanhf(a);
    case ISA_MATH_SIGMOID:
        return (float)(1 / (1 + exp(-(double)a)));
    case ISA_MATH_FDIV:
        return a / b;
    default:
        /* The additions make a signalling NaN quiet: powf tells the two apart. */
        return powf(fabsf(a) + 0, b + 0);
    }
}

static double multiply_add(const struct eu_lanes *lanes, double a, double b, double addend)
{
    if (lanes->execution_type == ISA_TYPE_F)
        return fmaf((float)a, (float)b, (float)addend);
    return fma(a, b, addend);
}

/* Over the first elements of the lane's group of four. */
static double dot_product(const struct eu_lanes *lanes, unsigned lane, unsigned count, double sum)
{
    for (unsigned other = lane & ~3U; count--; other++)
        sum = multiply_add(lanes, eu_float_source(lanes, 0, other),
                           eu_float_source(lanes, 1, other), sum);
    return sum;
}

/* The first source holds the plane's p, q, nothing and r; the other two are u and v. */
static double plane(const struct eu_lanes *lanes, unsigned lane, double u, double v)
{
    unsigned first = lane & ~3U;
    double sum = multiply_add(lanes, eu_float_source(lanes, 0, first), u,
                              eu_float_source(lanes, 0, first + 3));

    if (lanes->instruction->opcode == ISA_OP_LINE)
        return sum;
    return multiply_add(lanes, eu_float_source(lanes, 0, first + 1), v, sum);
}

/* Adds random bits to those that the destination has no room for, and then drops them. */
static double round_stochastically(const struct eu_lanes *lanes, unsigned lane)
{
    enum isa_type type = lanes->source_types[0], narrow = lanes->instruction->dst.type;
    unsigned dropped =
        eu_fraction_bits(type) - MIN(eu_fraction_bits(narrow), eu_fraction_bits(type));
    uint64_t bits = lanes->sources[0][lane];

    if (isfinite(eu_float_value(bits, type, UINT32_MAX)))
        bits = (bits + (lanes->sources[1][lane] & low_bits(dropped))) & ~low_bits(dropped);
    return eu_float_value(bits, type, UINT32_MAX);
}

static double round_to_even(double value)
{
    return isfinite(value) ? copysign(value - remainder(value, 1), value) : value;
}

/* Less than 1, even where the exact result of a tiny negative value would round up to it. */
static double fraction(double value, enum isa_type type)
{
    double limit = 1 - ldexp(1, -(int)eu_fraction_bits(type) - 1);
    double result = value - floor(value);

    return result > limit ? limit : result;
}

static double compute(const struct eu_lanes *lanes, unsigned lane)
{
    const struct isa_instruction *instruction = lanes->instruction;
    double a = eu_float_source(lanes, 0, lane), b = eu_float_source(lanes, 1, lane);

    switch (instruction->opcode) {
    case ISA_OP_ADD:
        return a + b;
    case ISA_OP_MUL:
        return a * b;
    case ISA_OP_MAC:
        return multiply_add(
            lanes, a, b,
            eu_float_value(lanes->accumulator[lane], lanes->accumulator_type, lanes->control));
    case ISA_OP_MAD:
        return multiply_add(lanes, b, eu_float_source(lanes, 2, lane), a);
    case ISA_OP_LRP:
        return multiply_add(lanes, a, b, (1 - a) * eu_float_source(lanes, 2, lane));
    case ISA_OP_MATH:
        return eu_math(instruction->math, (float)a, (float)b);
    case ISA_OP_FRC:
        return fraction(a, lanes->execution_type);
    case ISA_OP_RNDU:
        return ceil(a);
    case ISA_OP_RNDD:
        return floor(a);
    case ISA_OP_RNDE:
        return round_to_even(a);
    case ISA_OP_RNDZ:
        return trunc(a);
    case ISA_OP_SRND:
        return round_stochastically(lanes, lane);
    case ISA_OP_DP2 ... ISA_OP_DP4:
        return dot_product(lanes, lane, 2 + instruction->opcode - ISA_OP_DP2, -0.0);
    case ISA_OP_DPH:
        return dot_product(lanes, lane, 3, eu_float_source(lanes, 1, lane | 3));
    default:
        return plane(lanes, lane, b, eu_float_source(lanes, 2, lane));
    }
}

bool eu_float_lane(struct eu_lanes *lanes, unsigned lane)
{
    const struct isa_instruction *instruction = lanes->instruction;
    double value = compute(lanes, lane);

    /* A conversion takes the result as it was rounded; only narrow floats mix with wider ones. */
    if (!eu_type_is_float(instruction->dst.type) || lanes->execution_type == ISA_TYPE_F)
        value = eu_float_value(eu_bits_from_float(value, lanes->execution_type, false, UINT32_MAX),
                               lanes->execution_type, UINT32_MAX);
    lanes->results[lane] =
        eu_bits_from_float(value, instruction->dst.type, instruction->saturate, lanes->control);
    if (instruction->writes_accumulator)
        lanes->accumulator[lane] =
            eu_bits_from_float(value, lanes->accumulator_type, false, lanes->control);
    if (instruction->condition == ISA_CONDITION_OVERFLOW)
        return isinf(eu_float_value(lanes->results[lane], instruction->dst.type, lanes->control));
    return eu_test_result(lanes, lane);
}
