/* SPDX-License-Identifier: MIT */
/* The confinement of a compiler's two processes: ocloc, and ours that stands between it and the
 * client. Both log the cause of a failure. */
#pragma once

#include "base/macro.h"

/* Whether this kernel has what sandbox_ocloc() needs. If not, `*missing` says what it lacks. */
bool sandbox_ocloc_is_possible(const char **missing);

/* For the process that will execute `ocloc`. It can read only that, the system's libraries, and the
 * folder `libraries`, if that is not "". Even so, each openat() and stat() waits for an answer from
 * whoever holds `*listener`. */
bool sandbox_ocloc(const char *ocloc, const char *libraries, int *listener);

/* For the process that gives those answers. It can reach no file, and no process but `ocloc`. */
bool sandbox_compiler(pid_t ocloc);
