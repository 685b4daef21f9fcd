/* Loads and stores for the operands that host vectors cannot reach at once: indirect ones, regions
 * with wide or uneven strides, and packed immediates. */
#pragma once

#include "soft/eu/op.h"

/* To packed lanes of 32 or 64 bits at op->dst, zero-extended. The caller sets that and op->mask. */
struct eu_op *eu_emit_gather(struct eu_builder *builder, const struct isa_instruction *instruction,
                             const struct isa_operand *source);

/* From lanes at `offset` that are `pitch` bytes apart. The caller sets op->mask. */
struct eu_op *eu_emit_scatter(struct eu_builder *builder, const struct isa_instruction *instruction,
                              const struct isa_operand *dst, unsigned offset, unsigned pitch);
