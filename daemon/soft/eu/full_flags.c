/* SPDX-License-Identifier: MIT */
#include "soft/eu/full_flags.h"

#include "soft/eu/accumulator.h"
#include "soft/eu/general.h"

enum {
    FLAG_BITS = 16
};

EU_HANDLER(run_expect_full_flag)
{
    if (LIKELY(*(const uint16_t *)eu_at(thread, op->flag) == UINT16_MAX))
        return true;
    return eu_general_step(thread, op) && eu_leave(thread, op, op->ip + op->size_bytes);
}

void eu_drop_full_predicate(struct eu_builder *builder, struct isa_instruction *instruction)
{
    unsigned flag = instruction->flag + instruction->first_lane / FLAG_BITS;
    struct isa_instruction plain = *instruction;

    if (instruction->predicate != ISA_PREDICATE_LANE || instruction->predicate_inverted ||
        !instruction->no_mask || instruction->opcode == ISA_OP_SEL ||
        instruction->first_lane % FLAG_BITS + instruction->lanes > FLAG_BITS)
        return;

    plain.predicate = ISA_PREDICATE_NONE;
    if (!(builder->full_flags >> flag & 1)) {
        if (!eu_begins_product(&plain))
            return;
        eu_lose_accumulator(builder);
        eu_emit_instruction(builder, instruction, run_expect_full_flag);
        builder->full_flags |= 1U << flag;
    }
    *instruction = plain;
}

void eu_follow_flags(struct eu_builder *builder, const struct isa_instruction *instruction)
{
    if (instruction->dst.file == ISA_FILE_FLAG)
        builder->full_flags = 0;
    else if (eu_writes_flag(instruction))
        builder->full_flags &= ~(3U << instruction->flag);
}
