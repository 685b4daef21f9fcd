#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"

static const struct {
    const char *name;
    const char *subject_key;
} kinds[ERROR_KIND_COUNT] = {
#define X(kind, name, subject) [ERROR_##kind] = {name, subject},
    ERROR_KINDS(X)
#undef X
};

const char *error_kind_name(enum error_kind kind)
{
    return kinds[kind].name;
}

const char *error_kind_subject_key(enum error_kind kind)
{
    return kinds[kind].subject_key;
}

/* Writes the formatted text, then `separator` and `tail` unless the tail is empty. */
static void compose(char *out, size_t size, const char *format, va_list arguments,
                    const char *separator, const char *tail)
{
    char raw[2 * sizeof(struct error)];

    vsnprintf(raw, sizeof raw, format, arguments);
    size_t length = strlen(raw);
    if (*tail)
        snprintf(raw + length, sizeof raw - length, "%s%s", separator, tail);
    text_escape(out, size, raw, strlen(raw));
}

void error_set(struct error *error, enum error_kind kind, const char *subject, const char *format,
               ...)
{
    va_list arguments;

    va_start(arguments, format);
    compose(error->message, sizeof error->message, format, arguments, "", "");
    va_end(arguments);
    error->kind = kind;
    text_escape(error->subject, sizeof error->subject, subject, subject ? strlen(subject) : 0);
}

void error_nest_field(struct error *error, const char *format, ...)
{
    va_list arguments;

    if (error->kind != ERROR_INVALID_JOB)
        return;
    va_start(arguments, format);
    compose(error->subject, sizeof error->subject, format, arguments,
            error->subject[0] == '[' ? "" : ".", error->subject);
    va_end(arguments);
}

void error_add_context(struct error *error, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    compose(error->message, sizeof error->message, format, arguments, ": ", error->message);
    va_end(arguments);
}
