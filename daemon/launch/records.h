/* The records that a kernel's printf writes: a format's address, then each argument with its type.
 */
#pragma once

#include "launch/printf.h"

/* A kernel first takes room for a record, and then fills it in. This byte, which the start of the
 * buffer is full of, shows what it has yet to write. A value that looks the same only comes late.
 */
#define RECORD_UNWRITTEN 0xa5

/* Bytes as the formats gave them, which need not be UTF-8. */
struct raw_text {
    char *bytes;
    size_t length, capacity;
    size_t limit;
    struct printf_output *payer; /* may be NULL */
    bool full;                   /* something did not fit */
    bool damaged;                /* something was no record */
};

/* Pays for the output's text and so many bytes more, or else marks it as starved. */
bool printf_output_afford(struct printf_output *output, size_t more_bytes);

/* Formats the records between two offsets of the source's buffer. */
void records_format(const struct printf_source *source, size_t start, size_t end,
                    struct raw_text *text);

/* The same, up to the first record that is not whole or does not fit. Returns where that begins. */
size_t records_format_whole(const struct printf_source *source, size_t start, size_t end,
                            struct raw_text *text);
