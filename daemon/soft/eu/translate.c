#include "soft/eu/translate.h"

#include "soft/eu/accumulator.h"
#include "soft/eu/flags.h"
#include "soft/eu/general.h"
#include "soft/eu/lower.h"
#include "soft/eu/modes.h"
#include "soft/eu/operand.h"

static bool translate_arithmetic(struct eu_builder *builder, struct isa_instruction *instruction,
                                 struct error *error)
{
    if (!eu_prepare_arithmetic(builder->target, instruction, error))
        return false;

    struct isa_instruction simplified = *instruction;
    if (builder->vector_handlers) {
        if (eu_lower_lane_copy(builder, instruction))
            return true;
        eu_drop_passed_predicate(builder, &simplified);
    }
    if (!builder->vector_handlers || !eu_lower(builder, &simplified)) {
        eu_lose_accumulator(builder);
        if (!eu_translate_general(builder, instruction, error))
            return false;
    }
    eu_follow_flags(builder, &simplified);
    eu_follow_modes(builder, instruction);
    return true;
}

bool eu_translate(struct eu_builder *builder, struct isa_instruction *instruction,
                  struct error *error)
{
    if (instruction->opcode == ISA_OP_ILLEGAL)
        return FAIL(error, ERROR_FAULT, NULL, "illegal instruction");
    if (instruction->opcode == ISA_OP_NOP)
        return true;
    if (!eu_check_control(builder->control, error) ||
        !eu_check_lanes(builder->target, instruction, error))
        return false;

    switch (instruction->opcode) {
    case ISA_OP_SYNC:
    case ISA_OP_WAIT:
        return eu_translate_wait(builder, instruction, error);
    case ISA_OP_SEND:
    case ISA_OP_SENDC:
        return eu_translate_send(builder, instruction, error);
    case ISA_OP_JMPI ... ISA_OP_RET:
        eu_lose_accumulator(builder);
        eu_follow_flags(builder, instruction);
        return eu_translate_branch(builder, instruction, error);
    case ISA_OP_DPAS:
    case ISA_OP_DPASW:
        eu_lose_accumulator(builder);
        eu_follow_flags(builder, instruction);
        return eu_translate_dpas(builder, instruction, error);
    default:
        return translate_arithmetic(builder, instruction, error);
    }
}
