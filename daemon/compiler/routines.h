/* SPDX-License-Identifier: MIT */
/* The survey's search for system routines: see hw/save_area.h. */
#pragma once

#include "proto/control.h"

/* Adds to the file of routines what this installation has for those products, and logs the outcome.
 */
void routines_collect(int routines_fd, const struct control_toolchain *toolchain,
                      uint64_t products);
