/* SPDX-License-Identifier: MIT */
/* Times as people write them, in job files, options and the configuration. */
#pragma once

#include "base/macro.h"

/* A number and a unit, such as "200ms", "1.5 s", "2min" or "1h"; with no unit, seconds. A time
 * above 0 is at least 1 ms. */
bool duration_parse(const char *text, uint64_t *milliseconds);
