/* SPDX-License-Identifier: MIT */
#include "random_code.h"

#include <math.h>
#include <string.h>

#include "soft/eu/number.h"
#include "soft/eu/operand.h"

uint64_t random_seed;

uint64_t random_bits(void)
{
    random_seed ^= random_seed << 13;
    random_seed ^= random_seed >> 7;
    random_seed ^= random_seed << 17;
    return random_seed;
}

unsigned below(unsigned limit)
{
    return (random_bits() >> 16) % limit;
}

bool one_in(unsigned count)
{
    return below(count) == 0;
}

uint32_t random_dword(void)
{
    static const float floats[] = {0,       0.5F,    1,        1.5F,     2.5F,      255.5F,
                                   65504,   65520,   0x1p-14F, 0x1p-25F, 0x1p-126F, 0x1p-140F,
                                   0x1p31F, 0x1p32F, INFINITY, NAN};
    float value = one_in(2) ? floats[below(ARRAY_SIZE(floats))]
                            : ldexpf((float)below(1 << 24), (int)below(40) - 36);
    uint32_t bits;

    memcpy(&bits, &value, sizeof(bits));
    switch (below(4)) {
    case 0:
        return bits | below(2) << 31;
    case 1:
        return PICK(0, 1U << 7, 1U << 15, 1U << 16, 1U << 31, 31, 64) + below(3) - 1;
    default:
        return random_bits();
    }
}

void fill(void *memory, size_t size)
{
    for (size_t offset = 0; offset < size; offset += sizeof(uint32_t)) {
        uint32_t value = random_dword();

        memcpy((uint8_t *)memory + offset, &value, sizeof(value));
    }
}

enum isa_type random_type(bool is_float)
{
    if (is_float)
        return PICK(ISA_TYPE_F, ISA_TYPE_F, ISA_TYPE_F, ISA_TYPE_HF, ISA_TYPE_HF, ISA_TYPE_DF,
                    ISA_TYPE_DF, ISA_TYPE_BF);
    return one_in(2) ? PICK(ISA_TYPE_D, ISA_TYPE_UD) : ISA_TYPE_UB + below(8);
}

struct isa_operand random_operand(enum isa_type type, bool is_source)
{
    struct isa_operand operand = {
        .file = one_in(3) ? PICK(ISA_FILE_IMMEDIATE, ISA_FILE_IMMEDIATE, ISA_FILE_ACCUMULATOR,
                                 ISA_FILE_ACCUMULATOR, ISA_FILE_INDIRECT)
                          : ISA_FILE_GRF,
        .type = type,
        .number = below(8),
        .byte = one_in(3) ? below(32) / eu_type_bytes(type) * eu_type_bytes(type) : 0,
        .region = {PICK(1, 1, 1, 1, 2, 2, 4), 1, 0},
        .address_word = below(4),
        .immediate =
            (random_dword() | (uint64_t)random_dword() << 32) & low_bits(isa_type_bits(type)),
    };

    if (operand.file == ISA_FILE_ACCUMULATOR)
        operand.number %= 2;
    if (!is_source) {
        operand.file = operand.file == ISA_FILE_IMMEDIATE ? ISA_FILE_NULL : operand.file;
        return operand;
    }
    if (operand.file == ISA_FILE_IMMEDIATE && one_in(8))
        operand.type = eu_type_is_float(type) ? ISA_TYPE_VF : PICK(ISA_TYPE_V, ISA_TYPE_UV);
    if (one_in(4))
        operand.region.vertical = 0;
    else if (one_in(8))
        operand.region = (struct isa_region){PICK(0, 1, 4, 8), PICK(1, 2, 4), PICK(0, 1, 2)};
    operand.address_per_row = one_in(2);
    operand.negate = one_in(5);
    operand.absolute = one_in(8);
    return operand;
}

static unsigned source_count(enum isa_opcode opcode)
{
    switch (opcode) {
    case ISA_OP_MOV:
    case ISA_OP_NOT:
    case ISA_OP_LZD ... ISA_OP_CBIT:
    case ISA_OP_FRC ... ISA_OP_RNDZ:
        return 1;
    case ISA_OP_CSEL:
    case ISA_OP_BFN:
    case ISA_OP_BFE:
    case ISA_OP_BFI2:
    case ISA_OP_ADD3:
    case ISA_OP_MAD:
    case ISA_OP_DP4A:
    case ISA_OP_MADM:
        return 3;
    default:
        return 2;
    }
}

struct isa_instruction random_instruction(bool is_float)
{
    enum isa_opcode opcode = one_in(4) ? PICK(ISA_OP_MOV, ISA_OP_MOV, ISA_OP_MOV, ISA_OP_MOV,
                                              ISA_OP_MOV, ISA_OP_MAD, ISA_OP_SHL, ISA_OP_DP4A)
                                       : ISA_OP_MOV + below(ISA_OP_RNDZ - ISA_OP_MOV + 1);
    unsigned lanes = 1 << below(6);
    bool compares = opcode == ISA_OP_CMP || opcode == ISA_OP_CSEL;
    enum isa_type usual = random_type(is_float);
    struct isa_instruction instruction = {
        .opcode = opcode,
        .lanes = lanes,
        .first_lane = below(EU_MAX_LANES / lanes) * lanes,
        .no_mask = one_in(3),
        .saturate = one_in(8),
        .writes_accumulator = one_in(opcode >= ISA_OP_ADDC && opcode <= ISA_OP_MACH ? 2 : 30),
        .predicate = one_in(3) ? PICK(ISA_PREDICATE_LANE, ISA_PREDICATE_LANE, ISA_PREDICATE_ANY,
                                      ISA_PREDICATE_ALL_VERTICAL)
                               : ISA_PREDICATE_NONE,
        .predicate_group = PICK(0, 2, 16),
        .predicate_inverted = one_in(2),
        .condition = compares || one_in(opcode == ISA_OP_SEL ? 2 : 5) ? ISA_CONDITION_EQ + below(6)
                                                                      : ISA_CONDITION_NONE,
        .flag = below(2) * 2,
        .source_count = source_count(opcode),
    };

    if (opcode == ISA_OP_MATH)
        instruction.math = one_in(4) ? ISA_MATH_FDIV + below(5) : ISA_MATH_INV + below(7);
    else if (opcode == ISA_OP_BFN)
        instruction.truth_table = one_in(2) ? below(256) : PICK(0x96, 0xd8);
    instruction.dst = random_operand(
        one_in(opcode == ISA_OP_MOV ? 2 : 5) ? random_type(one_in(2)) : usual, false);
    for (unsigned i = 0; i < instruction.source_count; i++)
        instruction.src[i] = random_operand(one_in(4) ? random_type(is_float) : usual, true);
    return instruction;
}

void make_product(struct isa_instruction *mul, struct isa_instruction *finish)
{
    *finish = (struct isa_instruction){
        .opcode = PICK(ISA_OP_MACH, ISA_OP_MACL),
        .lanes = PICK(1, 8, 8, 16),
        .first_lane = PICK(0, 0, 16),
        .no_mask = one_in(3),
        .writes_accumulator = one_in(2),
        .source_count = 2,
        .dst = {ISA_FILE_GRF, ISA_TYPE_D, below(8), .region = {1, 1, 0}},
        .src = {random_operand(PICK(ISA_TYPE_D, ISA_TYPE_UD), true),
                random_operand(PICK(ISA_TYPE_D, ISA_TYPE_UD), true)},
    };
    *mul = *finish;
    mul->opcode = ISA_OP_MUL;
    mul->first_lane = PICK(0, 0, 16);
    mul->no_mask = one_in(2);
    mul->predicate = one_in(3) ? ISA_PREDICATE_LANE : ISA_PREDICATE_NONE;
    mul->writes_accumulator = false;
    mul->dst.file = ISA_FILE_ACCUMULATOR;
    mul->dst.number = 0;
    mul->src[1].type = ISA_TYPE_UW;
    mul->src[1].immediate &= UINT16_MAX;
    mul->src[1].region.vertical *= one_in(8) ? 1 : 2;
}

void make_flag_of_lanes(struct isa_instruction *sequence, unsigned count)
{
    const struct isa_operand same = {ISA_FILE_GRF, ISA_TYPE_UW, .region = {0, 1, 0}};
    enum isa_type type = PICK(ISA_TYPE_UW, ISA_TYPE_UD);

    for (unsigned i = 1; i < count; i++) {
        sequence[i].no_mask = !one_in(4);
        sequence[i].predicate = PICK(ISA_PREDICATE_LANE, ISA_PREDICATE_ANY);
        sequence[i].predicate_group = 16;
        sequence[i].predicate_inverted = one_in(8);
    }
    sequence[0] = (struct isa_instruction){
        .opcode = ISA_OP_CMP,
        .lanes = PICK(8, 16, 16, 32),
        .condition = ISA_CONDITION_EQ,
        .source_count = 2,
        .dst = {ISA_FILE_NULL, ISA_TYPE_UW, .region = {1, 1, 0}},
        .src = {same, same},
    };
    if (one_in(3))
        return;
    sequence[1] = (struct isa_instruction){
        .opcode = ISA_OP_MOV,
        .lanes = 1,
        .no_mask = true,
        .predicate = ISA_PREDICATE_ANY,
        .predicate_group = PICK(16, 16, 32),
        .source_count = 1,
        .dst = {ISA_FILE_FLAG, type, .region = {1, 1, 0}},
        .src = {{ISA_FILE_IMMEDIATE, type, .immediate = low_bits(isa_type_bits(type)) - one_in(8)}},
    };
}

uint32_t random_control(void)
{
    uint32_t modes = EU_CONTROL_DENORMALS | EU_CONTROL_ROUNDING | EU_CONTROL_ROUNDS_TO_INTEGER;

    return one_in(2) ? EU_CONTROL_DENORMALS : random_bits() & modes;
}

bool are_both_nan(const uint8_t *a, const uint8_t *b, size_t offset, enum isa_type type)
{
    uint64_t x = 0, y = 0;

    if (!eu_type_is_float(type))
        return false;
    offset = align_down(offset, eu_type_bytes(type));
    memcpy(&x, a + offset, eu_type_bytes(type));
    memcpy(&y, b + offset, eu_type_bytes(type));
    return isnan(eu_float_value(x, type, 0)) && isnan(eu_float_value(y, type, 0));
}

void make_macro(struct isa_instruction *instruction)
{
    struct isa_operand *operands[] = {&instruction->dst, &instruction->src[0], &instruction->src[1],
                                      &instruction->src[2]};
    const unsigned most_lanes = PICK(4, 4, 8, 16);

    instruction->opcode = PICK(ISA_OP_MADM, ISA_OP_MATH);
    instruction->math = PICK(ISA_MATH_INVM, ISA_MATH_RSQRTM);
    instruction->condition =
        instruction->opcode == ISA_OP_MATH ? ISA_CONDITION_EARLY_OUT : ISA_CONDITION_NONE;
    instruction->source_count = instruction->opcode == ISA_OP_MADM   ? 3
                                : instruction->math == ISA_MATH_INVM ? 2
                                                                     : 1;
    instruction->lanes = MIN(instruction->lanes, most_lanes);
    for (unsigned i = 0; i < ARRAY_SIZE(operands); i++)
        *operands[i] = (struct isa_operand){ISA_FILE_GRF,
                                            ISA_TYPE_DF,
                                            below(8),
                                            .region = {1, 1, 0},
                                            .negate = i && one_in(2),
                                            .macro = ISA_MACRO_NOMME + below(3)};
}
