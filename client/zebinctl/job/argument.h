/* A dispatch's arguments, typed from its kernel's parameters. */
#pragma once

#include "zebinctl/job/job.h"

/* Pairs each parameter with its argument, by position or name, and notes where buffers go. */
void arguments_match(struct job *job, struct dispatch *dispatch);

/* Reads the values, once every buffer is resolved. */
void arguments_evaluate(const struct job *job, struct dispatch *dispatch);

bool argument_varies(const struct argument *argument);
void argument_describe(const struct argument *argument, uint64_t repetition,
                       struct zebind_job *call);
