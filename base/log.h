/* The daemon's log. Each message is one printable line, whatever went into it. It goes to stderr
 * unless a sink is set, and takes nothing but write(), so that a confined worker can log. */
#pragma once

#include "base/macro.h"

/* The values are syslog's. */
enum log_level {
    LOG_LEVEL_ERROR = 3,
    LOG_LEVEL_WARNING = 4,
    LOG_LEVEL_INFO = 6,
    LOG_LEVEL_DEBUG = 7,
};

enum {
    LOG_MAX_MESSAGE_BYTES = 1024,
    LOG_MAX_LINE_BYTES = LOG_MAX_MESSAGE_BYTES + 32,
};

/* For sinks that keep structure. A list of these ends with a null name. */
struct log_field {
    const char *name;
    const char *value;
};

/* `fields` may be NULL. errno is kept, so "%m" works before and after. */
void log_with_fields(enum log_level level, const struct log_field *fields, const char *format, ...)
    PRINTF_LIKE(3);

#define log_error(...) log_with_fields(LOG_LEVEL_ERROR, NULL, __VA_ARGS__)
#define log_warning(...) log_with_fields(LOG_LEVEL_WARNING, NULL, __VA_ARGS__)
#define log_info(...) log_with_fields(LOG_LEVEL_INFO, NULL, __VA_ARGS__)
#define log_debug(...) log_with_fields(LOG_LEVEL_DEBUG, NULL, __VA_ARGS__)

/* Set these before any thread starts. */
void log_set_level(enum log_level level);
void log_set_sink(void (*sink)(enum log_level, const struct log_field *, const char *message));

bool log_has_sink(void);

/* The line that goes to stderr where there is no sink. Returns its length. */
size_t log_format_line(char line[LOG_MAX_LINE_BYTES], enum log_level level, const char *message);

enum log_level log_get_level(void);
bool log_level_from_name(const char *name, enum log_level *level);
