/* SPDX-License-Identifier: MIT */
/* An ocloc that zebinctl starts itself, in place of the daemon's. */
#pragma once

#include "libzebind/zebind-compiler.h"

/* Whether $ZEBIND_OCLOC names one. */
bool own_ocloc_is_named(void);

/* As zebind_build(), for a source whose name is its path. It is ZEBIND_ERROR_SYSTEM if there is no
 * ocloc to run. */
int own_ocloc_build(const char *target, const struct zebind_source *source,
                    struct zebind_built *zebin, struct zebind_error *error);
