/* SPDX-License-Identifier: MIT */
/* On fused EUs, a NoMask instruction also runs in a thread that has branched around it. So
 * compilers predicate those inside branches with a flag that is all ones while any lane is active.
 * Here that is nearly always so, but it hides that a mul and a mach form one product. Translation
 * therefore expects the flag to be full, and a thread in which it is not leaves the block. */
#pragma once

#include "soft/eu/op.h"

/* Takes away the instruction's predicate, if all lanes of the threads that get there pass it. */
void eu_drop_full_predicate(struct eu_builder *builder, struct isa_instruction *instruction);

/* Call it after every instruction. */
void eu_follow_flags(struct eu_builder *builder, const struct isa_instruction *instruction);
