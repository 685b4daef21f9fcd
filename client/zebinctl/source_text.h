/* SPDX-License-Identifier: MIT */
/* Lines of source, to show beside what the line table says of them. */
#pragma once

#include "base/macro.h"

/* Printable, and without its indent; "" if the file is not at hand. A relative name is looked for
 * in the working directory, and then beside the first operand. */
const char *source_text(const char *file, uint64_t line);

/* Says which compiler would give lines. */
void note_missing_lines(void);
