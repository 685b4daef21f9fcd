/* SPDX-License-Identifier: MIT */
/* Checks and counts what a message does to memory. */
#pragma once

#include "soft/check/state.h"

/* Each calls the message's handler. The second is for whatever is not an untyped access. */
bool access_memory(struct check_thread *thread, const struct soft_message *message,
                   const struct soft_operands *operands);
bool access_images(struct check_thread *thread, const struct soft_message *message,
                   const struct soft_operands *operands);
