/* SPDX-License-Identifier: MIT */
/* $ZEBIND_CHECK: the software GPU checks every kernel, and its findings go to standard error. */
#pragma once

#include "libzebind/zebind-context.h"

bool checking_is_on(void);

zebind_finding_callback checking_report;

/* For a queue that could not be made. The program would only see an error code. */
void checking_explain(const struct zebind_error *error);

/* Build options that also ask for a line table, if checking is on. From malloc(). */
char *checking_options(const char *options);
