/* SPDX-License-Identifier: MIT */
/* madm, math.invm and math.rsqtm on whole vectors of doubles, for a gang. */
#include "soft/eu/general.h"
#include "soft/eu/moderate.h"
#include "soft/eu/operand.h"
#include "soft/eu/vector.h"

/* A bit for each lane whose exponent is extended. */
static ALWAYS_INLINE uint32_t extended_lanes(struct eu_thread *thread,
                                             const struct isa_operand *operand)
{
    const size_t offset = eu_exponents_offset(operand);
    uint32_t lanes = 0;

    for (size_t lane = 0; offset && lane < EU_MAX_LANES; lane += SIMD_LANES) {
        const u32v words =
            simd_load(eu_at(thread, offset + lane * sizeof(int16_t)), SIMD_BYTES / 2);

        lanes |=
            simd_bits_from_mask((u32v)(simd_widen(words, sizeof(int16_t)) != 0), sizeof(uint32_t))
            << lane;
    }
    return lanes;
}

/* False, with nothing written, if an enabled lane is not moderate. */
static ALWAYS_INLINE bool compute(struct eu_thread *thread, const struct eu_op *op,
                                  unsigned source_count)
{
    const struct isa_instruction *instruction = op->instruction;
    const uint8_t *sources[] = {eu_at(thread, op->src[0]), eu_at(thread, op->src[1]),
                                eu_at(thread, op->src[2])};
    uint32_t enabled = eu_op_enabled(thread, op);
    uint32_t doubtful = extended_lanes(thread, &instruction->dst);
    u32v results[EU_MAX_LANES / DOUBLES];

    if (instruction->predicate)
        enabled &= eu_predicate(&thread->registers, instruction);
    for (unsigned i = 0; i < source_count; i++)
        doubtful |= extended_lanes(thread, &instruction->src[i]);
    for (size_t lane = 0; lane < instruction->lanes; lane += DOUBLES) {
        const struct moderate_result result =
            compute_moderate(instruction, source_count, sources, lane * sizeof(double));

        results[lane / DOUBLES] = result.value;
        doubtful |= result.doubtful << lane;
    }
    if (enabled & doubtful)
        return false;

    for (size_t lane = 0; lane < instruction->lanes; lane += DOUBLES)
        simd_store_lanes(eu_at(thread, op->dst) + lane * sizeof(double), results[lane / DOUBLES],
                         enabled >> lane, sizeof(double));
    if (instruction->condition)
        eu_op_set_flag(thread, op, eu_op_flag(thread, op) & ~enabled);
    return true;
}

static bool step(struct eu_thread *thread, const struct eu_op *op)
{
    const unsigned count = op->instruction->source_count;

    return (count == 3   ? compute(thread, op, 3)
            : count == 2 ? compute(thread, op, 2)
                         : compute(thread, op, 1)) ||
           eu_general_step(thread, op);
}

void EU_FOR_PATH(eu_macro)(struct eu_gang *gang, const struct eu_op *op)
{
    if (eu_step_each(gang, op, step))
        eu_next(gang, op);
}
