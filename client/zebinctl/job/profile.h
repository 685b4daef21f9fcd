/* SPDX-License-Identifier: MIT */
/* What a job's kernels did: a list of io.zebind's KernelCounts, each with its "device". */
#pragma once

#include <jansson.h>

/* Adds one call's "counts". */
void profile_take(json_t *profile, const json_t *counts, const char *device);

/* Puts each kernel's hottest lines first. */
void profile_sort(json_t *profile);

void profile_print(const json_t *profile);
