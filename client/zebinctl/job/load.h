/* SPDX-License-Identifier: MIT */
/* A job's programs, on a device. */
#pragma once

#include "zebinctl/job/job.h"

/* Loads them on job->device or, if that is NULL, on the best that suits them, and sets it to the
 * device's name. The first time, it learns their kernels. */
void job_load(struct job *job, struct zebind *zebind);
