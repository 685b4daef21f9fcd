/* SPDX-License-Identifier: MIT */
/* Finds out which of the configured compilers work, confined, and which products each knows. It
 * also collects their system routines, since it never meets a client. */
#pragma once

/* Runs a process that the supervisor started as CONTROL_SURVEY_NAME. Returns its exit status. */
int survey_main(void);
