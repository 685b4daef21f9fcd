/* How a failure travels: a function that can fail takes a `struct error` last, and returns false
 * or NULL once it has filled it in. The kinds are the errors of io.zebind. */
#pragma once

#include "base/macro.h"

/* Kind, name on the wire, and the parameter that carries the error's subject, if it has one. The
 * library's statuses and zebinctl's exit codes take their names from here, and a test holds the
 * interface file and the manual to it. */
#define ERROR_KINDS(X)                          \
    X(INVALID_JOB, "InvalidJob", "field")       \
    X(INVALID_ZEBIN, "InvalidZebin", NULL)      \
    X(NO_SUCH_DEVICE, "NoSuchDevice", NULL)     \
    X(UNSUPPORTED, "Unsupported", "feature")    \
    X(LIMIT_EXCEEDED, "LimitExceeded", "limit") \
    X(FAULT, "Fault", NULL)                     \
    X(TIMED_OUT, "TimedOut", NULL)              \
    X(CANCELLED, "Cancelled", NULL)             \
    X(DEVICE_LOST, "DeviceLost", NULL)

enum error_kind {
    ERROR_NONE,
#define X(kind, name, subject) ERROR_##kind,
    ERROR_KINDS(X)
#undef X
    ERROR_KIND_COUNT
};

/* Both strings are always valid UTF-8 with no control characters, whatever went into them. */
struct error {
    enum error_kind kind;
    char subject[128];
    char message[512];
};

/* `subject` may be NULL. */
void error_set(struct error *error, enum error_kind kind, const char *subject, const char *format,
               ...) PRINTF_LIKE(4);

/* For `return FAIL(error, ERROR_UNSUPPORTED, "vme", "...");`. */
#define FAIL(...) (error_set(__VA_ARGS__), false)

/* Puts an InvalidJob's field inside another: "args[2]" becomes "dispatches[0].args[2]". */
void error_nest_field(struct error *error, const char *format, ...) PRINTF_LIKE(2);

/* Puts "CONTEXT: " before the message. */
void error_add_context(struct error *error, const char *format, ...) PRINTF_LIKE(2);

const char *error_kind_name(enum error_kind kind);
const char *error_kind_subject_key(enum error_kind kind);
