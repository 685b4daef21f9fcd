/* What zebinctl tells its user. Standard output carries data alone; all else goes to standard
 * error, with other people's text escaped. */
#pragma once

#include <jansson.h>
#include <stdnoreturn.h>

#include "base/error.h"
#include "base/text.h"

/* Exit code, and its name in JSON. Scripts rely on both. */
#define EXIT_CODES(X)                     \
    X(MISMATCH, 1, "Mismatch")            \
    X(USAGE, 2, "Usage")                  \
    X(INVALID_JOB, 3, "InvalidJob")       \
    X(INVALID_ZEBIN, 4, "InvalidZebin")   \
    X(NO_SUCH_DEVICE, 5, "NoSuchDevice")  \
    X(UNSUPPORTED, 6, "Unsupported")      \
    X(LIMIT_EXCEEDED, 7, "LimitExceeded") \
    X(FAULT, 8, "Fault")                  \
    X(TIMED_OUT, 9, "TimedOut")           \
    X(DEVICE_LOST, 10, "DeviceLost")      \
    X(CONNECTION, 11, "Connection")       \
    X(SYSTEM, 12, "System")               \
    X(CANCELLED, 130, "Cancelled")

enum exit_code {
#define X(name, code, json_name) EXIT_##name = (code),
    EXIT_CODES(X)
#undef X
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
