/* madm, math.invm and math.rsqtm, from which compilers build correctly rounded division and square
 * roots. Their intermediate values have a wider exponent than a register holds: the register then
 * has the significand, and a macro accumulator the rest. */
#include <float.h>
#include <math.h>

#include "soft/eu/lane.h"

/* significand * 2^exponent, where a finite significand other than 0 is from 0.5 to under 1. */
struct extended {
    double significand;
    int exponent;
};

enum {
    /* An addend this much smaller than the product only says which way to round. */
    NEGLIGIBLE_EXPONENT = 4 * DBL_MANT_DIG,
    MAX_EXPONENT = 4 * DBL_MAX_EXP,
};

static struct extended extend(double value, int exponent)
{
    struct extended result = {value, 0};

    if (isfinite(value) && value) {
        result.significand = frexp(value, &result.exponent);
        result.exponent += exponent;
    }
    return result;
}

static bool is_ordinary(struct extended value)
{
    return isfinite(value.significand) && value.significand;
}

static struct extended read_source(const struct eu_lanes *lanes, unsigned source, unsigned lane)
{
    return extend(eu_float_source(lanes, source, lane), lanes->source_exponents[source][lane]);
}

/* Whether the value is a normal number of the type, or stays one in the next binade. */
static bool is_in_range(struct extended value, enum isa_type type)
{
    if (type == ISA_TYPE_DF)
        return value.exponent > DBL_MIN_EXP && value.exponent < DBL_MAX_EXP;
    return value.exponent > FLT_MIN_EXP && value.exponent < FLT_MAX_EXP;
}

static void write_result(struct eu_lanes *lanes, unsigned lane, struct extended value)
{
    const struct isa_operand *dst = &lanes->instruction->dst;
    const int excess =
        dst->macro < ISA_MACRO_MME0 || is_in_range(value, dst->type) ? 0 : value.exponent;

    lanes->result_exponents[lane] = CLAMP(excess, -MAX_EXPONENT, MAX_EXPONENT);
    lanes->results[lane] =
        eu_bits_from_float(ldexp(value.significand, value.exponent - excess), dst->type,
                           lanes->instruction->saturate, lanes->control);
}

static struct extended multiply_add(struct extended a, struct extended b, struct extended addend,
                                    enum isa_type type)
{
    int limit = type == ISA_TYPE_DF ? NEGLIGIBLE_EXPONENT : 4 * FLT_MANT_DIG;
    int product = is_ordinary(a) && is_ordinary(b) ? a.exponent + b.exponent : addend.exponent;
    int common = is_ordinary(addend) ? MAX(product, addend.exponent) : product;
    double x = ldexp(a.significand, MAX(product - common, -limit));
    double z = ldexp(addend.significand, MAX(addend.exponent - common, -limit));

    if (type == ISA_TYPE_DF)
        return extend(fma(x, b.significand, z), common);
    return extend(fmaf((float)x, (float)b.significand, (float)z), common);
}

/* A first estimate of 1 / b. Where refining it could not give a / b, that itself, and true. */
static bool begin_division(struct extended a, struct extended b, enum isa_type type,
                           struct extended *result)
{
    struct extended quotient = extend(a.significand / b.significand, a.exponent - b.exponent);

    if (is_ordinary(quotient) && is_in_range(quotient, type)) {
        *result = extend(1 / b.significand, -b.exponent);
        return false;
    }
    *result = extend(ldexp(a.significand, a.exponent) / ldexp(b.significand, b.exponent), 0);
    return true;
}

/* A first estimate of 1 / sqrt(a), or else sqrt(a) itself, and true. */
static bool begin_square_root(struct extended a, struct extended *result)
{
    double root = sqrt(ldexp(a.significand, a.exponent));
    bool early_out = !isfinite(root) || !root;

    *result = extend(early_out ? root : 1 / root, 0);
    return early_out;
}

bool eu_macro_lane(struct eu_lanes *lanes, unsigned lane)
{
    const struct isa_instruction *instruction = lanes->instruction;
    struct extended a = read_source(lanes, 0, lane), b = read_source(lanes, 1, lane);
    struct extended result;

    if (instruction->opcode == ISA_OP_MADM) {
        result = multiply_add(b, read_source(lanes, 2, lane), a, instruction->dst.type);
        write_result(lanes, lane, result);
        return eu_test_result(lanes, lane);
    }

    bool early_out = instruction->math == ISA_MATH_INVM
                         ? begin_division(a, b, instruction->dst.type, &result)
                         : begin_square_root(a, &result);
    /* A finished result is read as a plain register. */
    if (early_out)
        result = (struct extended){ldexp(result.significand, result.exponent), 0};
    write_result(lanes, lane, result);
    return early_out;
}
