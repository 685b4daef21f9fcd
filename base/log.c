#include "base/log.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"

static const struct {
    const char *name, *prefix;
} levels[] = {
    [LOG_LEVEL_ERROR] = {"error", "error: "},
    [LOG_LEVEL_WARNING] = {"warning", "warning: "},
    [LOG_LEVEL_INFO] = {"info", ""},
    [LOG_LEVEL_DEBUG] = {"debug", "debug: "},
};

size_t log_format_line(char line[LOG_MAX_LINE_BYTES], enum log_level level, const char *message)
{
    return snprintf(line, LOG_MAX_LINE_BYTES, "zebind: %s%s\n", levels[level].prefix, message);
}

static void write_to_stderr(enum log_level level, UNUSED const struct log_field *fields,
                            const char *message)
{
    char line[LOG_MAX_LINE_BYTES];

    log_format_line(line, level, message);
    dprintf(STDERR_FILENO, "%s", line);
}

static enum log_level current_level = LOG_LEVEL_INFO;
static __typeof__(write_to_stderr) *current_sink = write_to_stderr;

void log_with_fields(enum log_level level, const struct log_field *fields, const char *format, ...)
{
    if (level > current_level)
        return;

    char raw[LOG_MAX_MESSAGE_BYTES], printable[LOG_MAX_MESSAGE_BYTES];
    int saved_errno = errno;
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(raw, sizeof raw, format, arguments);
    va_end(arguments);
    text_escape(printable, sizeof printable, raw, strlen(raw));
    current_sink(level, fields, printable);
    errno = saved_errno;
}

void log_set_level(enum log_level level)
{
    current_level = level;
}

void log_set_sink(void (*sink)(enum log_level, const struct log_field *, const char *message))
{
    current_sink = sink;
}

bool log_has_sink(void)
{
    return current_sink != write_to_stderr;
}

enum log_level log_get_level(void)
{
    return current_level;
}

bool log_level_from_name(const char *name, enum log_level *level)
{
    for (size_t i = 0; i < ARRAY_SIZE(levels); i++) {
        if (levels[i].name && strcmp(levels[i].name, name) == 0) {
            *level = i;
            return true;
        }
    }
    return false;
}
