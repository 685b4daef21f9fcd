/* SPDX-License-Identifier: MIT */
/* The findings of a job, over all its calls and devices. */
#pragma once

#include <jansson.h>

#include "libzebind/zebind.h"

/* Adds it to the list, and shows it unless one of its kind is already at that place. */
void findings_take(json_t *findings, const struct zebind_finding *finding, const char *device);

/* Takes the daemon's "omittedFindings". */
void findings_omit(json_int_t count);

/* With any findings, says how many, and ends with EXIT_FINDINGS. `failure` may be NULL. */
void findings_die_if_any(json_t *findings, const char *failure);
