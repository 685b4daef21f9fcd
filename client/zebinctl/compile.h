/* From a program's files to its zebin. */
#pragma once

#include "zebinctl/job/program.h"

/* Reads the zebin or, from source, builds one for `target`. It lasts as long as the process. */
struct zebind_code program_zebin(const struct job_program *program, const char *target);
