/* SPDX-License-Identifier: MIT */
/* Signs that a file which is read or written as raw bytes was meant to be something else. */
#pragma once

#include "base/macro.h"

/* A format that zebinctl neither reads nor writes. */
struct foreign_format {
    const char *extension;
    const char *name;
    enum {
        FOREIGN_REFUSED,
        FOREIGN_DOUBTED, /* jobs have been able to read it as bytes, so it gets a warning */
        FOREIGN_IF_TEXT, /* its contents decide */
    } as_input;
};

/* NULL if the path's extension suggests none. */
const struct foreign_format *raw_foreign_format(const char *path);

enum raw_look {
    RAW_LOOKS_BINARY,
    RAW_LOOKS_LIKE_WORDS,
    RAW_LOOKS_LIKE_NUMBERS,
};

/* Goes by the file's start. */
enum raw_look raw_look(const uint8_t *file, uint64_t size);
