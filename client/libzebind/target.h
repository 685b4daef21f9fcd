/* SPDX-License-Identifier: MIT */
#pragma once

#include "libzebind/connection.h"

/* Load and Run take only a device's name. If *device is a target, such as "tgllp", this makes it
 * the name of the best device that has it. It runs no callbacks. */
int target_resolve(struct zebind *zebind, const char **device);
