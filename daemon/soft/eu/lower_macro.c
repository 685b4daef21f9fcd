/* A short way through madm, math.invm and math.rsqtm on doubles. While all values are of moderate
 * size, no exponent needs extending and nothing finishes early. */
#include <math.h>
#include <string.h>

#include "soft/eu/accumulator.h"
#include "soft/eu/gang.h"
#include "soft/eu/general.h"
#include "soft/eu/lower.h"
#include "soft/eu/operand.h"

/* Products of two such values, and all their bits, are far from the ends of the range. */
#define MODERATE_MIN 0x1p-400
#define MODERATE_MAX 0x1p400

static bool read_moderate(struct eu_thread *thread, const struct eu_op *op, unsigned source,
                          uint32_t enabled, double values[static EU_MAX_LANES])
{
    const struct isa_operand *operand = &op->instruction->src[source];
    const uint8_t *bytes = eu_at(thread, op->src[source]);
    bool may_be_zero = op->instruction->opcode == ISA_OP_MADM, is_moderate = true;
    double sign = operand->negate ? -1 : 1;

    EU_FOR_EACH_LANE(lane, enabled) {
        double value;

        memcpy(&value, bytes + lane * sizeof(value), sizeof(value));
        is_moderate &=
            value ? fabs(value) > MODERATE_MIN && fabs(value) < MODERATE_MAX : may_be_zero;
        if (operand->macro >= ISA_MACRO_MME0)
            is_moderate &= !thread->macro_exponents[operand->macro - ISA_MACRO_MME0][lane];
        values[lane] = sign * value;
    }
    return is_moderate;
}

static bool compute(struct eu_thread *thread, const struct eu_op *op)
{
    const struct isa_instruction *instruction = op->instruction;
    uint32_t enabled = eu_op_enabled(thread, op) & eu_predicate(&thread->registers, instruction);
    double sources[3][EU_MAX_LANES] = {0};
    uint32_t early_out = 0;

    for (unsigned i = 0; i < instruction->source_count; i++) {
        if (!read_moderate(thread, op, i, enabled, sources[i]))
            return false;
    }
    EU_FOR_EACH_LANE(lane, enabled) {
        double result = instruction->opcode == ISA_OP_MADM
                            ? fma(sources[1][lane], sources[2][lane], sources[0][lane])
                        : instruction->math == ISA_MATH_INVM ? 1 / sources[1][lane]
                                                             : 1 / sqrt(sources[0][lane]);

        early_out |= (uint32_t)(isnan(result) != 0) << lane;
        memcpy(eu_at(thread, op->dst + lane * sizeof(result)), &result, sizeof(result));
        if (instruction->dst.macro >= ISA_MACRO_MME0)
            thread->macro_exponents[instruction->dst.macro - ISA_MACRO_MME0][lane] = 0;
    }
    if (instruction->condition)
        eu_op_set_flag(thread, op, early_out | (eu_op_flag(thread, op) & ~enabled));
    return true;
}

EU_HANDLER(run_macro)
{
    return compute(thread, op) || eu_general_step(thread, op);
}

static bool is_packed_doubles(const struct isa_operand *operand, unsigned lanes)
{
    return operand->file == ISA_FILE_GRF && operand->type == ISA_TYPE_DF && !operand->absolute &&
           (lanes == 1 || eu_operand_stride(operand, lanes) == 1);
}

bool eu_lower_macro(struct eu_builder *builder, const struct isa_instruction *instruction)
{
    bool is_plain = is_packed_doubles(&instruction->dst, instruction->lanes) &&
                    !instruction->saturate && !instruction->writes_accumulator &&
                    (instruction->opcode == ISA_OP_MATH || !instruction->condition) &&
                    eu_control_rounding(builder->control) == EU_ROUND_TO_EVEN;

    for (unsigned i = 0; i < instruction->source_count; i++)
        is_plain &= is_packed_doubles(&instruction->src[i], instruction->lanes);
    if (!is_plain)
        return false;

    struct eu_op *op = eu_emit_instruction(builder, instruction, run_macro);
    op->dst = eu_operand_offset(builder->target, &instruction->dst);
    for (unsigned i = 0; i < instruction->source_count; i++)
        op->src[i] = eu_operand_offset(builder->target, &instruction->src[i]);
    eu_lose_accumulator(builder);
    return true;
}
