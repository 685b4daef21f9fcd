/* Integer instructions, for one lane. */
#include "soft/eu/general.h"
#include "soft/eu/lane.h"

bool eu_has_integer_form(const struct isa_instruction *instruction)
{
    switch (instruction->opcode) {
    case ISA_OP_MATH:
        return instruction->math >= ISA_MATH_INT_DIVIDE &&
               instruction->math <= ISA_MATH_INT_REMAINDER;
    case ISA_OP_MOV ... ISA_OP_MAD:
    case ISA_OP_DNSCL ... ISA_OP_SADA2:
    case ISA_OP_DP4A:
        return true;
    default:
        return false;
    }
}

eu_integer eu_integer_source(const struct eu_lanes *lanes, unsigned source, unsigned lane)
{
    const struct isa_operand *operand = &lanes->instruction->src[source];
    eu_integer value = eu_integer_value(lanes->sources[source][lane], lanes->source_types[source]);

    if (eu_is_logic(lanes->instruction->opcode))
        return operand->negate ? ~value : value;
    if (operand->absolute && value < 0)
        value = -value;
    return operand->negate ? -value : value;
}

bool eu_compare_integers(enum isa_condition condition, eu_integer a, eu_integer b)
{
    return eu_compare_floats(condition, (a > b) - (a < b), 0);
}

/* Wraps where two 64-bit operands overflow, of which only the low bits are ever kept. */
static eu_integer multiply_add(eu_integer a, eu_integer b, eu_integer addend)
{
    return (eu_integer)((unsigned __int128)a * (unsigned __int128)b + (unsigned __int128)addend);
}

static eu_integer boolean_function(uint8_t table, eu_integer a, eu_integer b, eu_integer c)
{
    eu_integer result = 0;

    for (unsigned row = 0; row < 8; row++) {
        if (table >> row & 1)
            result |= (row & 1 ? a : ~a) & (row & 2 ? b : ~b) & (row & 4 ? c : ~c);
    }
    return result;
}

static eu_integer shift(const struct eu_lanes *lanes, eu_integer value, eu_integer count)
{
    const struct isa_instruction *instruction = lanes->instruction;
    unsigned own_bits = isa_type_bits(lanes->source_types[0]);
    unsigned bits = MAX(own_bits, isa_type_bits(instruction->dst.type)) == 64 ? 64 : 32;

    switch (instruction->opcode) {
    case ISA_OP_SHL:
        return multiply_add(value, (eu_integer)1 << (count & (bits - 1)), 0);
    case ISA_OP_SHR:
        return (value & low_bits(bits)) >> (count & (bits - 1));
    case ISA_OP_ASR:
        return value >> (count & (bits - 1));
    default: {
        unsigned left = (instruction->opcode == ISA_OP_ROL ? count : -count) & (own_bits - 1);

        value &= low_bits(own_bits);
        return (value << left | value >> (own_bits - left)) & low_bits(own_bits);
    }
    }
}

static uint32_t reverse_bits(uint32_t value)
{
    uint32_t result = 0;

    for (unsigned bit = 0; bit < 32; bit++)
        result |= (value >> bit & 1) << (31 - bit);
    return result;
}

static eu_integer extract_field(unsigned width, unsigned offset, eu_integer value, bool is_signed)
{
    eu_integer sign = is_signed && width ? (eu_integer)1 << (width - 1) : 0;

    value = is_signed ? (eu_integer)(int32_t)value : (eu_integer)(uint32_t)value;
    return ((value >> offset & low_bits(width)) ^ sign) - sign;
}

static eu_integer bit_operation(const struct isa_instruction *instruction, eu_integer a,
                                eu_integer b, eu_integer c)
{
    uint32_t bits = a;

    switch (instruction->opcode) {
    case ISA_OP_BFREV:
        return reverse_bits(bits);
    case ISA_OP_BFE:
        return extract_field(a & 31, b & 31, c, eu_type_is_signed(instruction->dst.type));
    case ISA_OP_BFI1:
        return (uint32_t)(low_bits(a & 31) << (b & 31));
    case ISA_OP_BFI2:
        return bits ? ((uint32_t)b << __builtin_ctz(bits) & bits) | ((uint32_t)c & ~bits) : c;
    case ISA_OP_LZD:
        return bits ? __builtin_clz(bits) : 32;
    case ISA_OP_FBH:
        bits = a < 0 ? ~bits : bits;
        return bits ? (uint32_t)__builtin_clz(bits) : UINT32_MAX;
    case ISA_OP_FBL:
        return bits ? (uint32_t)__builtin_ctz(bits) : UINT32_MAX;
    default:
        return __builtin_popcount(bits & low_bits(isa_type_bits(instruction->src[0].type)));
    }
}

static eu_integer dot_bytes(const struct eu_lanes *lanes, unsigned lane)
{
    eu_integer sum = 0;

    for (unsigned position = 0; position < 32; position += 8) {
        eu_integer product = 1;

        for (unsigned source = 1; source <= 2; source++) {
            bool is_signed = eu_type_is_signed(lanes->source_types[source]);

            product *= eu_integer_value(lanes->sources[source][lane] >> position,
                                        is_signed ? ISA_TYPE_B : ISA_TYPE_UB);
        }
        sum += product;
    }
    return sum;
}

static eu_integer sum_of_differences(const struct eu_lanes *lanes, unsigned lane)
{
    eu_integer sum = 0;

    for (unsigned other = lane & ~1U; other <= (lane | 1); other++) {
        eu_integer difference =
            eu_integer_source(lanes, 0, other) - eu_integer_source(lanes, 1, other);

        sum += difference < 0 ? -difference : difference;
    }
    return sum;
}

static eu_integer divide(struct eu_lanes *lanes, unsigned lane, eu_integer a, eu_integer b)
{
    enum isa_type type = lanes->source_types[0];
    eu_integer by_zero = a < 0 ? eu_type_min(type) : eu_type_max(type);
    eu_integer remainder = b ? a % b : by_zero;

    lanes->second_results[lane] = remainder;
    if (lanes->instruction->math == ISA_MATH_INT_REMAINDER)
        return remainder;
    return b ? a / b : by_zero;
}

/* The exact result. For mach and macl, all 64 bits of it. */
static eu_integer compute(struct eu_lanes *lanes, unsigned lane, eu_integer a, eu_integer b)
{
    const struct isa_instruction *instruction = lanes->instruction;
    eu_integer c = eu_integer_source(lanes, 2, lane);
    eu_integer accumulator = (int64_t)lanes->accumulator[lane];

    switch (instruction->opcode) {
    case ISA_OP_NOT:
        return ~a;
    case ISA_OP_AND:
        return a & b;
    case ISA_OP_OR:
        return a | b;
    case ISA_OP_XOR:
        return a ^ b;
    case ISA_OP_BFN:
        return boolean_function(instruction->truth_table, a, b, c);
    case ISA_OP_SHR ... ISA_OP_ROL:
        return shift(lanes, a, b);
    case ISA_OP_BFREV ... ISA_OP_CBIT:
        return bit_operation(instruction, a, b, c);
    case ISA_OP_ADD:
    case ISA_OP_ADD3:
        return a + b + c;
    case ISA_OP_ADDC:
        return (eu_integer)(uint32_t)a + (uint32_t)b;
    case ISA_OP_SUBB:
        return (eu_integer)(uint32_t)a - (uint32_t)b;
    case ISA_OP_AVG:
        return (a + b + 1) >> 1;
    case ISA_OP_MUL:
        return multiply_add(a, b, 0);
    case ISA_OP_MULLH:
        lanes->second_results[lane] = multiply_add(a, b, 0) >> 32;
        return multiply_add(a, b, 0);
    case ISA_OP_MAC:
        return multiply_add(a, b, accumulator);
    case ISA_OP_MACH:
    case ISA_OP_MACL:
        /* An earlier mul has left the product with b's low word in the accumulator. */
        return multiply_add(a, b & ~(eu_integer)UINT16_MAX, accumulator);
    case ISA_OP_MAD:
        return multiply_add(b, c, a);
    case ISA_OP_MATH:
        return divide(lanes, lane, a, b);
    case ISA_OP_DNSCL ... ISA_OP_SHFL:
        return eu_nibble_result(lanes, lane);
    case ISA_OP_SAD2:
        return sum_of_differences(lanes, lane);
    case ISA_OP_SADA2:
        return sum_of_differences(lanes, lane) + accumulator;
    default:
        return a + dot_bytes(lanes, lane);
    }
}

bool eu_integer_lane(struct eu_lanes *lanes, unsigned lane)
{
    const struct isa_instruction *instruction = lanes->instruction;
    enum isa_type type = instruction->dst.type;
    eu_integer value =
        compute(lanes, lane, eu_integer_source(lanes, 0, lane), eu_integer_source(lanes, 1, lane));

    if (instruction->opcode == ISA_OP_ADDC || instruction->opcode == ISA_OP_SUBB)
        lanes->accumulator[lane] = value >> 32 != 0;
    else
        lanes->accumulator[lane] = value;
    if (instruction->opcode == ISA_OP_MACH)
        value >>= 32;

    lanes->results[lane] = eu_bits_from_integer(value, type, instruction->saturate, lanes->control);
    if (instruction->condition == ISA_CONDITION_OVERFLOW)
        return value < eu_type_min(type) || value > eu_type_max(type);
    return eu_test_result(lanes, lane);
}
