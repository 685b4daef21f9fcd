/* SPDX-License-Identifier: MIT */
/* The three families of data port descriptors. Each has messages for both buffers and images. */
#pragma once

#include "soft/message/message.h"

bool soft_legacy_decode(struct soft_message *message, const struct hw_generation *generation,
                        struct error *error);
bool soft_lsc_decode(struct soft_message *message, const struct hw_generation *generation,
                     struct error *error);

/* Of sendg, to any shared function. */
bool soft_general_decode(struct soft_message *message, const struct hw_generation *generation,
                         struct error *error);

/* For an image message that has a binding table index in its descriptor. */
void soft_legacy_decode_surface(struct soft_message *message);
