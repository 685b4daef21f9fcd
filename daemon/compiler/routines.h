/* SPDX-License-Identifier: MIT */
/* The survey's search for system routines: see hw/save_area.h. */
#pragma once

#include "proto/control.h"

/* Adds what this installation has for those products to the file, and logs the outcome. */
void routines_collect(int routines_fd, const struct control_toolchain *toolchain,
                      uint64_t products);
