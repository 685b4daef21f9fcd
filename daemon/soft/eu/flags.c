/* SPDX-License-Identifier: MIT */
#include "soft/eu/flags.h"

#include "soft/eu/accumulator.h"
#include "soft/eu/general.h"
#include "soft/eu/lower.h"
#include "soft/eu/operand.h"

enum {
    FLAG_BITS = 16
};

EU_HANDLER(run_copy_lanes)
{
    eu_op_set_flag(thread, op, UINT32_MAX);
    return LIKELY(eu_op_enabled(thread, op)) || eu_leave(thread, op, op->ip + op->size_bytes);
}

/* Compilers do that by comparing a register with itself. */
bool eu_lower_lane_copy(struct eu_builder *builder, const struct isa_instruction *instruction)
{
    if (instruction->opcode != ISA_OP_CMP || instruction->condition != ISA_CONDITION_EQ ||
        instruction->predicate || instruction->first_lane || instruction->writes_accumulator ||
        instruction->dst.file != ISA_FILE_NULL || eu_type_is_float(instruction->src[0].type) ||
        !eu_is_same_register(&instruction->src[0], &instruction->src[1], instruction->lanes))
        return false;

    eu_lose_accumulator(builder);
    eu_emit(builder, instruction, run_copy_lanes);
    builder->flags.occupied = instruction->flag;
    builder->flags.occupied_lanes = instruction->lanes;
    return true;
}

static bool passes_by_any_lane(const struct eu_flag_trace *trace,
                               const struct isa_instruction *instruction)
{
    return instruction->predicate == ISA_PREDICATE_ANY && instruction->flag == trace->occupied &&
           instruction->predicate_group == trace->occupied_lanes &&
           instruction->first_lane + instruction->lanes <= trace->occupied_lanes;
}

EU_HANDLER(run_expect_full_flag)
{
    if (LIKELY(*(const uint16_t *)eu_at(thread, op->flag) == UINT16_MAX))
        return true;
    return eu_general_step(thread, op) && eu_leave(thread, op, op->ip + op->size_bytes);
}

/* Only a product is worth the risk of expecting that of a flag that is not known. */
static bool passes_by_full_flag(struct eu_builder *builder,
                                const struct isa_instruction *instruction,
                                const struct isa_instruction *unpredicated)
{
    unsigned flag = 1U << (instruction->flag + instruction->first_lane / FLAG_BITS);

    if (instruction->predicate != ISA_PREDICATE_LANE ||
        instruction->first_lane % FLAG_BITS + instruction->lanes > FLAG_BITS)
        return false;
    if (!(builder->flags.full & flag) && eu_begins_product(unpredicated)) {
        eu_lose_accumulator(builder);
        eu_emit_instruction(builder, instruction, run_expect_full_flag);
        builder->flags.full |= flag;
    }
    return builder->flags.full & flag;
}

void eu_drop_passed_predicate(struct eu_builder *builder, struct isa_instruction *instruction)
{
    struct isa_instruction unpredicated = *instruction;

    if (!instruction->no_mask || instruction->predicate_inverted ||
        instruction->opcode == ISA_OP_SEL)
        return;
    unpredicated.predicate = ISA_PREDICATE_NONE;
    if (passes_by_any_lane(&builder->flags, instruction) ||
        passes_by_full_flag(builder, instruction, &unpredicated))
        *instruction = unpredicated;
}

/* A bit for each flag that an instruction with such a destination surely fills. */
static unsigned filled_flags(const struct eu_target *target,
                             const struct isa_instruction *instruction)
{
    const struct isa_operand *dst = &instruction->dst, *source = &instruction->src[0];
    unsigned bits = isa_type_bits(dst->type),
             byte = eu_operand_offset(target, dst) - EU_OFFSET(flags);

    if (instruction->opcode != ISA_OP_MOV || !instruction->no_mask || instruction->predicate ||
        instruction->condition || instruction->saturate || source->file != ISA_FILE_IMMEDIATE ||
        source->type != dst->type || source->negate || source->absolute ||
        source->immediate != low_bits(bits) || eu_type_is_float(dst->type) ||
        byte % sizeof(uint16_t))
        return 0;
    return low_bits(bits / FLAG_BITS) << byte / sizeof(uint16_t);
}

void eu_follow_flags(struct eu_builder *builder, const struct isa_instruction *instruction)
{
    struct eu_flag_trace *trace = &builder->flags;
    const unsigned written = 3U << instruction->flag; /* by as many as 32 lanes */

    if (instruction->dst.file == ISA_FILE_FLAG) {
        *trace = (struct eu_flag_trace){.full = filled_flags(builder->target, instruction)};
    } else if (eu_writes_flag(instruction)) {
        trace->full &= ~written;
        if (written & 3U << trace->occupied)
            trace->occupied_lanes = 0;
    }
}
