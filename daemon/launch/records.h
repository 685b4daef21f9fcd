/* The records that a kernel's printf writes: a format's address, then each argument with its type.
 */
#pragma once

#include "launch/printf.h"

/* Bytes as the formats gave them, which need not be UTF-8. */
struct raw_text {
    char *bytes;
    size_t length, capacity;
    size_t limit;
    bool full;    /* something did not fit */
    bool damaged; /* something was no record */
};

/* Formats the records between two offsets of the source's buffer. */
void records_format(const struct printf_source *source, size_t start, size_t end,
                    struct raw_text *text);
