/* SPDX-License-Identifier: MIT */
/* The log on standard error, for a process that must not wait for its reader. */
#pragma once

#include <uv.h>

/* From now on, lines that cannot be written at once are kept for later, up to 1 MiB. Beyond that
 * they are counted, and a line says how many were lost. */
void stderr_log_start(uv_loop_t *loop);

/* Writes what it can within a second. Later lines are written only if there is room at once. */
void stderr_log_stop(void);
