/* SPDX-License-Identifier: MIT */
/* Reads a send instruction's descriptor, and chooses its handler from message/ or image/. */
#pragma once

#include "soft/message/message.h"

/* Quick enough to call for each execution, when a0 holds the descriptor. The result does not
 * change afterwards, so host threads can share it. The error is a Fault that names the message. */
bool soft_message_decode(struct soft_message *message, const struct hw_generation *generation,
                         const struct soft_send *send, struct error *error);

/* The registers that a sendg's response fills. A 2D block's payload has its size, so that gets the
 * most that there can be. */
unsigned soft_general_response_length(const struct soft_send *send, unsigned grf_bytes);
