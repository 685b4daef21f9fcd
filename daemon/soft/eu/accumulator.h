/* Following the integer accumulator through a block, to leave out work on it that nothing needs.
 * Compilers multiply dwords as "mul acc0 a b.low; macl dst a b", and mostly never read acc0 again.
 */
#pragma once

#include "soft/eu/op.h"

/* Whether it is the mul of such a pair. */
bool eu_begins_product(const struct isa_instruction *instruction);

/* Whether a mach or macl finishes the product that a mul has begun, and so gives simply a * b. */
bool eu_completes_product(const struct eu_product *product,
                          const struct isa_instruction *instruction);

/* Call it after each arithmetic instruction. */
void eu_follow_product(struct eu_product *product, const struct eu_target *target,
                       const struct isa_instruction *instruction);

/* Call it once an arithmetic instruction has become the operations from `first_op` on.
 * `high_write` is the one among them that sets the upper halves of an accumulator, if any does. */
void eu_follow_accumulator(struct eu_builder *builder, const struct isa_instruction *instruction,
                           struct eu_op *first_op, struct eu_op *high_write);

/* Takes back the writes that nothing has read. Call it where the thread ends. */
void eu_abandon_accumulator(struct eu_builder *builder);

/* Call it where a thread can leave the block, or anything may have been read or written. */
static inline void eu_lose_accumulator(struct eu_builder *builder)
{
    builder->accumulator = (struct eu_accumulator_trace){0};
}
