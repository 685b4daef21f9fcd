/* SPDX-License-Identifier: MIT */
/* A job on several devices. The first gives the results, and each of the others must agree. */
#pragma once

#include "zebinctl/job/execute.h"

/* The names in "tgllp,dg2,mtl:bmg", with each range spelt out. They end with NULL. */
const char *const *comparison_devices(const char *list);

/* Runs the job again, on another device, and adds {device, buffer, message} for each result that
 * differs from the first device's. */
void comparison_run(struct job *job, struct execution *execution, const char *device,
                    json_t *differences);
