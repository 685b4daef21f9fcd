/* SPDX-License-Identifier: MIT */
/* One Compile or Link of io.zebind.compiler, from the call to its result. */
#pragma once

#include <jansson.h>

#include "libzebind/includes.h"

struct compiler_job {
    const char *method;
    json_t *parameters; /* in which descriptor 0 is the output, and the inputs follow */
    const struct zebind_code *inputs;
    size_t input_count;
};

/* Takes `socket`, on which a compiler serves, and waits. `built` starts as zero. */
int compiler_job_run(const struct compiler_job *job, int socket, struct includes *includes,
                     struct zebind_built *built, struct zebind_error *error);
