/* Appending operations to a block, and the few that every kind of instruction needs. */
#include "soft/eu/op.h"

#include <assert.h>

#include "soft/eu/accumulator.h"
#include "soft/eu/operand.h"

static struct eu_op *append(struct eu_builder *builder, eu_handler *run)
{
    assert(builder->count < EU_BLOCK_OPS);

    struct eu_op *op = &builder->ops[builder->count++];
    *op = (struct eu_op){.run = run, .ip = builder->ip, .instructions = builder->instructions};
    return op;
}

struct eu_op *eu_emit(struct eu_builder *builder, const struct isa_instruction *instruction,
                      eu_handler *run)
{
    struct eu_op *op = append(builder, run);

    op->mask = instruction->no_mask ? EU_MASK_ALL : EU_MASK_ACTIVE;
    op->first_lane = instruction->first_lane;
    op->lanes = low_bits(instruction->lanes);
    op->flag = EU_OFFSET(flags) + sizeof(uint16_t) * (instruction->flag + op->first_lane / 16);
    op->flag_shift = op->first_lane % 16;
    return op;
}

struct eu_op *eu_emit_instruction(struct eu_builder *builder,
                                  const struct isa_instruction *instruction, eu_handler *run)
{
    struct isa_instruction *copy = arena_alloc_uninitialized(builder->arena, sizeof(*copy));
    struct eu_op *op = eu_emit(builder, instruction, run);

    *copy = *instruction;
    op->instruction = copy;
    return op;
}

static struct eu_op *run_lane_predicate(struct eu_thread *thread, struct eu_op *op)
{
    uint32_t *masks = thread->registers.masks;
    uint32_t bits = eu_op_flag(thread, op) ^ -(uint32_t)op->inverted;

    masks[EU_MASK_PREDICATED] = masks[op->mask] & bits << op->first_lane;
    return eu_next(thread, op);
}

static struct eu_op *run_any_predicate(struct eu_thread *thread, struct eu_op *op)
{
    uint32_t *masks = thread->registers.masks;
    uint32_t bits = eu_predicate(&thread->registers, op->instruction);

    masks[EU_MASK_PREDICATED] = masks[op->mask] & bits << op->first_lane;
    return eu_next(thread, op);
}

enum eu_mask eu_emit_predicate(struct eu_builder *builder,
                               const struct isa_instruction *instruction)
{
    if (instruction->predicate == ISA_PREDICATE_NONE)
        return instruction->no_mask ? EU_MASK_ALL : EU_MASK_ACTIVE;
    if (instruction->predicate == ISA_PREDICATE_LANE)
        eu_emit(builder, instruction, run_lane_predicate)->inverted =
            instruction->predicate_inverted;
    else
        eu_emit_instruction(builder, instruction, run_any_predicate);
    return EU_MASK_PREDICATED;
}

static struct eu_op *run_exit(struct eu_thread *thread, struct eu_op *op)
{
    return eu_leave(thread, op, op->ip);
}

void eu_emit_exit(struct eu_builder *builder, uint32_t ip)
{
    append(builder, run_exit)->ip = ip;
    builder->ended = true;
}

void eu_begin_block(struct eu_builder *builder, uint32_t control)
{
    builder->control = control;
    builder->count = builder->instructions = 0;
    builder->ended = false;
    eu_lose_accumulator(builder);
}

void eu_end_block(struct eu_builder *builder, uint32_t ip)
{
    unsigned kept = 0;

    if (!builder->ended)
        eu_emit_exit(builder, ip);
    for (unsigned i = 0; i < builder->count; i++) {
        if (builder->ops[i].run)
            builder->ops[kept++] = builder->ops[i];
    }
    builder->count = kept;
}
