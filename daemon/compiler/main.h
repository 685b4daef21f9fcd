/* SPDX-License-Identifier: MIT */
#pragma once

/* Runs a process that the supervisor started as CONTROL_COMPILER_NAME. Returns its exit status. */
int compiler_main(void);
