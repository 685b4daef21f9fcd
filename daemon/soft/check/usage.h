/* SPDX-License-Identifier: MIT */
/* Compilers merge loads that lie close together, along with the holes between them. The source
 * does not read a hole, so that cannot race. A hole shows in that no instruction takes its bytes
 * from the registers. */
#pragma once

#include "soft/check/state.h"

/* For each byte of the running load's response, whether the code goes on to use it. NULL if all
 * count as used. */
const bool *usage_of_load(struct check_thread *thread, const struct soft_message *message,
                          const struct soft_operands *operands);
