/* The block messages of the load and store cache, which typed.c tells from the others. */
#pragma once

#include "soft/message/message.h"

bool image_lsc_block_decode(struct soft_message *message, enum soft_access access,
                            struct error *error);
