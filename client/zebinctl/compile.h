#pragma once

#include "zebinctl/job/job.h"

/* The job's zebin: its file, or its source compiled here with ocloc for `target`. */
struct region job_zebin(const struct job *job, const char *target);
