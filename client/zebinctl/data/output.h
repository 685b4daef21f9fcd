/* Output files that appear all together, and whole, or not at all. */
#pragma once

#include "base/macro.h"

/* Returns a descriptor to write what `path` will hold, or -1 and errno, which is EEXIST if the
 * path is already staged. "-" is standard output. */
int output_stage(const char *path);

/* Puts every staged file in place. */
void output_commit(void);

/* Removes what is staged. It runs at exit, and is safe in a signal handler. */
void output_abandon(void);
