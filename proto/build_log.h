/* SPDX-License-Identifier: MIT */
/* What ocloc prints, made into a build log. */
#pragma once

#include "proto/writer.h"

enum {
    BUILD_LOG_MAX_BYTES = MIB
};

/* Adds the text to `log`, without ocloc's remarks on its own progress. Lines about the source get
 * `name`, where ocloc has a number or, with -g, `given_name`. */
void build_log_add(struct writer *log, const char *text, size_t length, const char *given_name,
                   const char *name);
