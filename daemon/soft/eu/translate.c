#include "soft/eu/translate.h"

#include "soft/eu/accumulator.h"
#include "soft/eu/general.h"
#include "soft/eu/lower.h"
#include "soft/eu/operand.h"

static bool is_control_word(const struct isa_operand *operand)
{
    return operand->file == ISA_FILE_CONTROL && operand->type == ISA_TYPE_UD && !operand->number &&
           !operand->byte && !operand->negate;
}

/* Applies a write to cr0 to the builder's copy. False if its effect is known only as it runs. */
static bool follow_control(struct eu_builder *builder, const struct isa_instruction *instruction)
{
    const struct isa_operand *change = &instruction->src[1];

    if (!instruction->no_mask || instruction->predicate || instruction->saturate ||
        instruction->lanes > 1 || !is_control_word(&instruction->dst) ||
        !is_control_word(&instruction->src[0]) || change->file != ISA_FILE_IMMEDIATE ||
        (change->type != ISA_TYPE_UW && change->type != ISA_TYPE_UD))
        return false;

    switch (instruction->opcode) {
    case ISA_OP_AND:
        builder->control &= change->immediate;
        return true;
    case ISA_OP_OR:
        builder->control |= change->immediate;
        return true;
    case ISA_OP_XOR:
        builder->control ^= change->immediate;
        return true;
    default:
        return false;
    }
}

static bool translate_arithmetic(struct eu_builder *builder, struct isa_instruction *instruction,
                                 struct error *error)
{
    if (!eu_prepare_arithmetic(builder->target, instruction, error))
        return false;
    if (!builder->vector_handlers || !eu_lower(builder, instruction)) {
        eu_lose_accumulator(builder);
        if (!eu_translate_general(builder, instruction, error))
            return false;
    }

    /* Translation depends on the floating-point modes. */
    if (instruction->dst.file == ISA_FILE_CONTROL && !follow_control(builder, instruction))
        eu_emit_exit(builder, builder->ip + instruction->size_bytes);
    return true;
}

bool eu_translate(struct eu_builder *builder, struct isa_instruction *instruction,
                  struct error *error)
{
    if (instruction->opcode == ISA_OP_ILLEGAL)
        return FAIL(error, ERROR_FAULT, NULL, "illegal instruction");
    if (instruction->opcode == ISA_OP_NOP)
        return true;
    if (!eu_check_lanes(builder->target, instruction, error))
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
        return eu_translate_branch(builder, instruction, error);
    case ISA_OP_DPAS:
    case ISA_OP_DPASW:
        eu_lose_accumulator(builder);
        return eu_translate_dpas(builder, instruction, error);
    default:
        return translate_arithmetic(builder, instruction, error);
    }
}
