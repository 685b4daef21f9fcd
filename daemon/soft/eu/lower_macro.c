/* Finds the madm, math.invm and math.rsqtm that vector_macro.c can take. */
#include "soft/eu/accumulator.h"
#include "soft/eu/general.h"
#include "soft/eu/lower.h"
#include "soft/eu/operand.h"

static bool is_plain_double(const struct isa_operand *operand)
{
    return operand->type == ISA_TYPE_DF && !operand->absolute;
}

bool eu_macro_suits_vectors(const struct isa_instruction *instruction, uint32_t control)
{
    bool suits = is_plain_double(&instruction->dst) && !instruction->saturate &&
                 !instruction->writes_accumulator &&
                 (instruction->opcode == ISA_OP_MATH || !instruction->condition) &&
                 eu_control_rounding(control) == EU_ROUND_TO_EVEN;

    for (unsigned i = 0; i < instruction->source_count; i++)
        suits &= is_plain_double(&instruction->src[i]);
    return suits;
}

static bool is_packed(const struct isa_operand *operand, unsigned lanes)
{
    return operand->file == ISA_FILE_GRF && (lanes == 1 || eu_operand_stride(operand, lanes) == 1);
}

bool eu_lower_macro(struct eu_builder *builder, const struct isa_instruction *instruction)
{
    bool is_plain = eu_macro_suits_vectors(instruction, builder->control) &&
                    is_packed(&instruction->dst, instruction->lanes);

    for (unsigned i = 0; i < instruction->source_count; i++)
        is_plain &= is_packed(&instruction->src[i], instruction->lanes);
    if (!is_plain)
        return false;

    const struct eu_vector_handlers *handlers = builder->vector_handlers;
    if (instruction->lanes * sizeof(double) < handlers->vector_bytes && handlers->narrower)
        handlers = handlers->narrower;

    struct eu_op *op = eu_emit_instruction(builder, instruction, handlers->macro);
    op->dst = eu_operand_offset(builder->target, &instruction->dst);
    for (unsigned i = 0; i < instruction->source_count; i++)
        op->src[i] = eu_operand_offset(builder->target, &instruction->src[i]);
    eu_lose_accumulator(builder);
    return true;
}
