/* SPDX-License-Identifier: MIT */
#include "libzebind/failure.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "libzebind/json.h"

#define ERROR_PREFIX "io.zebind."

#define DAEMON_STATUS(kind, name, subject) [-ZEBIND_ERROR_##kind] = (name),

static const char *const status_names[] = {
    [-ZEBIND_OK] = "OK",
    [-ZEBIND_ERROR_CONNECTION] = "Connection",
    [-ZEBIND_ERROR_PROTOCOL] = "Protocol",
    [-ZEBIND_ERROR_SYSTEM] = "System",
    [-ZEBIND_ERROR_USAGE] = "Usage",
    [-ZEBIND_ERROR_BUILD_FAILED] = "BuildFailed",
    [-ZEBIND_ERROR_COMPILER_CRASHED] = "CompilerCrashed",
    ERROR_KINDS(DAEMON_STATUS) /* the rest are the daemon's */
};

const char *zebind_status_name(int status)
{
    return status <= 0 && status > -(int)ARRAY_SIZE(status_names) ? status_names[-status]
                                                                  : "Unknown";
}

void failure_set(struct zebind_error *failure, int status, const char *subject, const char *format,
                 ...)
{
    char raw[2 * sizeof failure->message];
    va_list arguments;

    if (!failure)
        return;
    va_start(arguments, format);
    vsnprintf(raw, sizeof raw, format, arguments);
    va_end(arguments);
    *failure = (struct zebind_error){.status = status, .command = -1};
    text_escape(failure->message, sizeof failure->message, raw, strlen(raw));
    text_escape(failure->subject, sizeof failure->subject, subject, subject ? strlen(subject) : 0);
}

static enum error_kind kind_by_name(const char *name)
{
    for (enum error_kind kind = ERROR_NONE + 1; kind < ERROR_KIND_COUNT; kind++)
        if (strcmp(name, error_kind_name(kind)) == 0)
            return kind;
    return ERROR_NONE;
}

#define STATUS_OF_KIND(kind, name, subject) [ERROR_##kind] = ZEBIND_ERROR_##kind,

static const int statuses[] = {[ERROR_NONE] = ZEBIND_ERROR_PROTOCOL, ERROR_KINDS(STATUS_OF_KIND)};

void failure_from_reply(struct zebind_error *failure, const char *name, const json_t *parameters)
{
    const bool is_ours = strncmp(name, ERROR_PREFIX, strlen(ERROR_PREFIX)) == 0;
    enum error_kind kind = is_ours ? kind_by_name(name + strlen(ERROR_PREFIX)) : ERROR_NONE;
    const char *subject = kind ? member_string(parameters, error_kind_subject_key(kind)) : name;

    failure_set(failure, statuses[kind], subject, "%s",
                member_string(parameters, "message") ?: name);
    failure->command = member_integer(parameters, "dispatch", -1);
}

void failure_from_queue(struct zebind_error *failure, const json_t *description)
{
    const char *name = member_string(description, "error") ?: "";
    enum error_kind kind = kind_by_name(name);

    failure_set(failure, statuses[kind], kind ? member_string(description, "subject") : name, "%s",
                member_string(description, "message") ?: name);
    failure->sequence = member_integer(description, "sequence", 0);
    failure->command = member_integer(description, "command", -1);
}
