/* The general path: any arithmetic or logic instruction, one lane at a time. It defines what
 * instructions mean; the vector operations only get the same results sooner. */
#pragma once

#include "soft/eu/gang.h"

/* Checks an instruction, and puts it in the form that both paths take. */
bool eu_prepare_arithmetic(const struct eu_target *target, struct isa_instruction *instruction,
                           struct error *error);

bool eu_translate_general(struct eu_builder *builder, const struct isa_instruction *instruction,
                          struct error *error);

/* What the operation that eu_translate_general() emits does in one thread. */
eu_step eu_general_step;

/* Whether each lane of the destination, and its flag, depend on that lane of the sources alone, and
 * nothing else is written. A macro's operands include their exponents. */
bool eu_is_lanewise(const struct isa_instruction *instruction);

/* The arithmetic itself, on sources that the caller fills in between the two. `control` is cr0.0.
 * Returns the lanes whose condition holds. */
struct eu_lanes;
void eu_begin_lanes(struct eu_lanes *lanes, const struct isa_instruction *instruction,
                    uint32_t control);
uint32_t eu_execute_lanes(struct eu_lanes *lanes, uint32_t enabled, uint32_t predicate);

/* The type in which an instruction computes: the widest of its sources', a float's first. */
enum isa_type eu_execution_type(const struct isa_instruction *instruction);

/* The floating-point modes that apply to an instruction, in the form of cr0.0. */
uint32_t eu_effective_control(const struct isa_instruction *instruction, uint32_t control);

/* The accumulator that mac, mach, addc and AccWrEn use without naming it. */
struct isa_operand eu_implicit_accumulator(const struct isa_instruction *instruction);

/* A remainder, or the upper half of a product. It goes to the registers after the destination. */
static inline bool eu_has_second_result(const struct isa_instruction *instruction)
{
    return instruction->opcode == ISA_OP_MULLH ||
           (instruction->opcode == ISA_OP_MATH && instruction->math == ISA_MATH_INT_DIVIDE);
}

struct isa_operand eu_second_result(const struct eu_target *target,
                                    const struct isa_instruction *instruction);

static inline bool eu_is_macro(const struct isa_instruction *instruction)
{
    return instruction->opcode == ISA_OP_MADM ||
           (instruction->opcode == ISA_OP_MATH && instruction->math >= ISA_MATH_INVM);
}

static inline bool eu_is_logic(enum isa_opcode opcode)
{
    return opcode == ISA_OP_NOT || opcode == ISA_OP_AND || opcode == ISA_OP_OR ||
           opcode == ISA_OP_XOR || opcode == ISA_OP_BFN;
}

static inline bool eu_reads_accumulator(enum isa_opcode opcode)
{
    return opcode == ISA_OP_MAC || opcode == ISA_OP_MACH || opcode == ISA_OP_MACL ||
           opcode == ISA_OP_SADA2;
}

/* sel and csel choose by their condition; all others record it in the flag. */
static inline bool eu_writes_flag(const struct isa_instruction *instruction)
{
    return instruction->condition && instruction->opcode != ISA_OP_SEL &&
           instruction->opcode != ISA_OP_CSEL;
}
