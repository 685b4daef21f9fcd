/* What zebinctl tells its user. Standard output carries data alone; all else goes to standard
 * error, with other people's text escaped. */
#pragma once

#include <jansson.h>
#include <stdnoreturn.h>

#include "base/error.h"
#include "base/text.h"

/* Scripts rely on these numbers. There is one for each of ERROR_KINDS. */
enum exit_code {
    EXIT_MISMATCH = 1,
    EXIT_USAGE = 2,
    EXIT_INVALID_JOB = 3,
    EXIT_INVALID_ZEBIN = 4,
    EXIT_NO_SUCH_DEVICE = 5,
    EXIT_UNSUPPORTED = 6,
    EXIT_LIMIT_EXCEEDED = 7,
    EXIT_FAULT = 8,
    EXIT_TIMED_OUT = 9,
    EXIT_DEVICE_LOST = 10,
    EXIT_CONNECTION = 11,
    EXIT_SYSTEM = 12,
    EXIT_FINDINGS = 13,
    EXIT_CANCELLED = 130,
};

/* EXIT_CONNECTION for a name that is not listed. */
enum exit_code exit_code_by_name(const char *name);

/* With --json, also writes the error to standard output, along with what was attached. */
noreturn void die(enum exit_code code, const char *format, ...) PRINTF_LIKE(2);
noreturn void die_with(const struct error *error, const char *context);
void report_attach(const char *key, json_t *value);

/* --quiet silences notes, but not warnings. */
void note(const char *format, ...) PRINTF_LIKE(1);
void warning(const char *format, ...) PRINTF_LIKE(1);

/* Shows a line of progress on a terminal, once the command has run for a moment. */
bool progress_wanted(void);
void progress(const char *format, ...) PRINTF_LIKE(1);
void progress_clear(void);

/* These last as long as the process. */
const char *printable(const char *text);
const char *format_bytes(uint64_t bytes);

/* Prints a kernel's or compiler's lines. A terminal gets no control characters from them. */
void print_lines(FILE *stream, const char *text);

/* Prints one JSON value with no newline, and releases it. */
void print_json(json_t *value);
void print_json_line(json_t *value);
/* A JSON string of any bytes, such as a path's. */
json_t *json_text(const char *text);

/* Dies unless all of standard output has been written. */
void flush_output(void);
