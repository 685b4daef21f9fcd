/* SPDX-License-Identifier: MIT */
/* The registers that steer a thread: cr0, and the dispatch mask in sr0. */
#pragma once

#include "soft/eu/op.h"

/* Whether instructions can run with this value of cr0.0. The error names the bit. */
bool eu_check_control(uint32_t control, struct error *error);

/* Appends what must follow an arithmetic instruction, if it writes one of those registers. */
void eu_follow_modes(struct eu_builder *builder, const struct isa_instruction *instruction);

/* Applies a write to cr0 to a copy of cr0.0. False if its effect is known only as it runs. */
bool eu_follow_control(uint32_t *control, const struct isa_instruction *instruction);
