/* SPDX-License-Identifier: MIT */
/* On fused EUs, a NoMask instruction also runs in a thread that has branched around it. So inside
 * branches, compilers copy the active lanes to a flag, and predicate such instructions on "any" of
 * it, or on a flag that they have filled with the answer. Here those predicates nearly always pass,
 * but they take time, and hide that a mul and a mach form one product. Translation therefore
 * expects them to pass, and a thread in which they would not leaves the block. */
#pragma once

#include "soft/eu/op.h"

/* Translates the instruction, if it is one that copies the active lanes to a flag. */
bool eu_lower_lane_copy(struct eu_builder *builder, const struct isa_instruction *instruction);

/* Takes away the instruction's predicate, if all lanes of the threads that get there pass it. */
void eu_drop_passed_predicate(struct eu_builder *builder, struct isa_instruction *instruction);

/* Call it after every other instruction that has a destination. */
void eu_follow_flags(struct eu_builder *builder, const struct isa_instruction *instruction);
