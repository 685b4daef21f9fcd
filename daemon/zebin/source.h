/* SPDX-License-Identifier: MIT */
/* What a zebin that was compiled with -g says of its source. */
#pragma once

#include "zebin/program.h"

/* Debug information past these is left unread, with a hint. */
#define SOURCE_MAX_DEBUG_BYTES (256 * MIB)
#define SOURCE_MAX_LINE_TABLE_BYTES (2 * MIB)
#define SOURCE_MAX_VARIABLES 256  /* of a kernel */
#define SOURCE_MAX_FILE_BYTES 255 /* a longer name loses its start */

/* The code from `offset` in the code segment, up to the next one's. */
struct source_line {
    uint32_t offset;
    uint32_t number; /* 0 where the code has no source */
    const char *file;
};

struct local_variable {
    const char *name;
    uint32_t offset, size;
};

/* NULL if it is not known. */
const struct source_line *program_find_line(const struct program *program, uint64_t code_offset);
