/* Appending operations to a block, and the few that every kind of instruction needs. */
#include "soft/eu/op.h"

#include <assert.h>

#include "soft/eu/accumulator.h"
#include "soft/eu/gang.h"
#include "soft/eu/operand.h"

static struct eu_op *append(struct eu_builder *builder, eu_handler *run)
{
    assert(builder->count < EU_BLOCK_OPS);

    struct eu_op *op = &builder->ops[builder->count++];
    *op = (struct eu_op){.run = run, .ip = builder->ip, .instructions = builder->instructions};
    return op;
}

static unsigned flag_offset(const struct isa_instruction *instruction)
{
    return EU_OFFSET(flags) + instruction->flag * sizeof(uint16_t);
}

/* Of the half that has the first lane's bit, among 32 bits at `offset`. */
static unsigned half_offset(unsigned offset, const struct isa_instruction *instruction)
{
    return offset + instruction->first_lane / 16 * sizeof(uint16_t);
}

struct eu_op *eu_emit(struct eu_builder *builder, const struct isa_instruction *instruction,
                      eu_handler *run)
{
    struct eu_op *op = append(builder, run);

    op->mask = instruction->no_mask ? EU_MASK_ALL : EU_MASK_ACTIVE;
    op->size_bytes = instruction->size_bytes;
    op->first_lane = instruction->first_lane;
    op->lanes = low_bits(instruction->lanes);
    op->flag = half_offset(flag_offset(instruction), instruction);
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

EU_HANDLER(run_lane_predicate)
{
    uint32_t *masks = thread->registers.masks;

    masks[EU_MASK_PREDICATED] = masks[op->mask] & eu_op_predicate(thread, op) << op->first_lane;
    return true;
}

/* For one group, whose bits are the operation's lanes. */
EU_HANDLER(run_any_in_group)
{
    uint32_t *masks = thread->registers.masks;
    bool passes = (eu_op_flag(thread, op) & op->lanes) != 0;

    masks[EU_MASK_PREDICATED] = masks[op->mask] & -(uint32_t)(passes != op->inverted);
    return true;
}

EU_HANDLER(run_other_predicate)
{
    uint32_t *masks = thread->registers.masks;
    uint32_t bits = eu_predicate(&thread->registers, op->instruction);

    masks[EU_MASK_PREDICATED] = masks[op->mask] & bits << op->first_lane;
    return true;
}

enum eu_mask eu_emit_predicate(struct eu_builder *builder,
                               const struct isa_instruction *instruction)
{
    struct isa_instruction group = *instruction;

    if (instruction->predicate == ISA_PREDICATE_NONE)
        return instruction->no_mask ? EU_MASK_ALL : EU_MASK_ACTIVE;
    if (instruction->predicate_group) {
        group.lanes = instruction->predicate_group;
        group.first_lane = align_down(instruction->first_lane, group.lanes);
    }

    bool is_one_group =
        instruction->first_lane + instruction->lanes <= group.first_lane + group.lanes;
    if (instruction->predicate == ISA_PREDICATE_LANE)
        eu_emit(builder, instruction, run_lane_predicate)->inverted =
            instruction->predicate_inverted;
    else if (instruction->predicate == ISA_PREDICATE_ANY && is_one_group &&
             builder->vector_handlers)
        eu_emit(builder, &group, run_any_in_group)->inverted = instruction->predicate_inverted;
    else
        eu_emit_instruction(builder, instruction, run_other_predicate);
    return EU_MASK_PREDICATED;
}

struct eu_bits eu_emit_predicate_bits(struct eu_builder *builder,
                                      const struct isa_instruction *instruction)
{
    struct isa_instruction unmasked = *instruction;

    if (instruction->predicate == ISA_PREDICATE_LANE)
        return (struct eu_bits){half_offset(flag_offset(instruction), instruction),
                                instruction->predicate_inverted};
    unmasked.no_mask = true;

    unsigned mask = EU_OFFSET(masks) + eu_emit_predicate(builder, &unmasked) * sizeof(uint32_t);
    return (struct eu_bits){half_offset(mask, instruction), false};
}

EU_HANDLER(run_exit)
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
    builder->flags = (struct eu_flag_trace){0};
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
