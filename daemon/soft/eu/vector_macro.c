/* SPDX-License-Identifier: MIT */
/* A short way through madm, math.invm and math.rsqtm on doubles. While all values are of moderate
 * size, no exponent needs extending and nothing finishes early. */
#include "soft/eu/functions.h"
#include "soft/eu/general.h"
#include "soft/eu/operand.h"
#include "soft/eu/vector.h"

#define DOUBLES (SIMD_BYTES / sizeof(double))
#define SIGN_BIT (UINT64_C(1) << 63)

/* Products of two such values, and all their bits, are far from the ends of the range. */
#define MODERATE_MIN 0x1p-400
#define MODERATE_MAX 0x1p400

static int16_t *exponents_of(struct eu_thread *thread, const struct isa_operand *operand)
{
    return operand->macro >= ISA_MACRO_MME0
               ? thread->macro_exponents[operand->macro - ISA_MACRO_MME0]
               : NULL;
}

/* One vector of a source, from that lane. Returns a bit for each of its lanes that is moderate. */
static ALWAYS_INLINE uint32_t read_source(struct eu_thread *thread, const struct eu_op *op,
                                          unsigned source, size_t lane, u32v *value)
{
    const struct isa_operand *operand = &op->instruction->src[source];
    const int16_t *exponents = exponents_of(thread, operand);
    u64v bits = (u64v)simd_load(eu_at(thread, op->src[source]) + lane * sizeof(double), SIMD_BYTES);
    f64v size = (f64v)(bits & ~SIGN_BIT);
    i64v is_moderate = (size > MODERATE_MIN) & (size < MODERATE_MAX);

    if (op->instruction->opcode == ISA_OP_MADM)
        is_moderate |= size == 0;
    if (exponents) {
        struct inputs words = {.b = simd_load(exponents + lane, DOUBLES * sizeof(*exponents))};

        is_moderate &= (u64v)q_from_ud(&(struct inputs){.b = d_from_uw(&words)}) == 0;
    }
    *value = (u32v)(bits ^ (operand->negate ? SIGN_BIT : 0));
    return simd_bits_from_mask((u32v)is_moderate, sizeof(double));
}

/* False, with nothing written, if an enabled lane is not moderate. */
static bool compute(struct eu_thread *thread, const struct eu_op *op)
{
    const struct isa_instruction *instruction = op->instruction;
    uint32_t enabled = eu_op_enabled(thread, op), early_out = 0;
    int16_t *exponents = exponents_of(thread, &instruction->dst);
    u32v results[EU_MAX_LANES / DOUBLES];

    if (instruction->predicate)
        enabled &= eu_predicate(&thread->registers, instruction);
    for (size_t lane = 0; lane < instruction->lanes; lane += DOUBLES) {
        u32v sources[3] = {0}, *result = &results[lane / DOUBLES];
        uint32_t doubtful = 0;

        for (unsigned i = 0; i < instruction->source_count; i++)
            doubtful |= ~read_source(thread, op, i, lane, &sources[i]);
        if (enabled >> lane & doubtful & low_bits(DOUBLES))
            return false;
        *result = instruction->opcode == ISA_OP_MADM
                      ? multiply_add_df(
                            &(struct inputs){.a = sources[0], .b = sources[1], .c = sources[2]})
                  : instruction->math == ISA_MATH_INVM ? (u32v)(1 / (f64v)sources[1])
                                                       : (u32v)inverse_root((f64v)sources[0]);
        early_out |= simd_bits_from_mask((u32v) ~((f64v)*result <= INFINITY), sizeof(double))
                     << lane;
    }

    for (size_t lane = 0; lane < instruction->lanes; lane += DOUBLES)
        simd_store_lanes(eu_at(thread, op->dst) + lane * sizeof(double), results[lane / DOUBLES],
                         enabled >> lane, sizeof(double));
    EU_FOR_EACH_LANE(lane, exponents ? enabled : 0)
        exponents[lane] = 0;
    if (instruction->condition)
        eu_op_set_flag(thread, op, (early_out & enabled) | (eu_op_flag(thread, op) & ~enabled));
    return true;
}

static bool step(struct eu_thread *thread, const struct eu_op *op)
{
    return compute(thread, op) || eu_general_step(thread, op);
}

void EU_FOR_PATH(eu_macro)(struct eu_gang *gang, const struct eu_op *op)
{
    if (eu_step_each(gang, op, step))
        eu_next(gang, op);
}
