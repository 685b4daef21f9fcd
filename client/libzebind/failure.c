/* SPDX-License-Identifier: MIT */
#include "libzebind/failure.h"

#include <string.h>

#include "libzebind/json.h"

#define ERROR_PREFIX "io.zebind."

#define DAEMON_STATUS(kind, name, subject) [-ZEBIND_ERROR_##kind] = (name),

static const char *const status_names[] = {
    [-ZEBIND_OK] = "OK",
    [-ZEBIND_ERROR_CONNECTION] = "Connection",
    [-ZEBIND_ERROR_PROTOCOL] = "Protocol",
    [-ZEBIND_ERROR_SYSTEM] = "System",
    [-ZEBIND_ERROR_USAGE] = "Usage",
    ERROR_KINDS(DAEMON_STATUS) /* the rest are the daemon's */
};

const char *zebind_status_name(int status)
{
    return status <= 0 && status > -(int)ARRAY_SIZE(status_names) ? status_names[-status]
                                                                  : "Unknown";
}

static enum error_kind error_kind_by_full_name(const char *name)
{
    if (strncmp(name, ERROR_PREFIX, strlen(ERROR_PREFIX)) != 0)
        return ERROR_NONE;
    for (enum error_kind kind = ERROR_NONE + 1; kind < ERROR_KIND_COUNT; kind++)
        if (strcmp(name + strlen(ERROR_PREFIX), error_kind_name(kind)) == 0)
            return kind;
    return ERROR_NONE;
}

void failure_from_reply(struct failure *failure, const char *name, const json_t *parameters)
{
    enum error_kind kind = error_kind_by_full_name(name);
    const char *subject = kind ? member_string(parameters, error_kind_subject_key(kind)) : name;

    error_set(&failure->text, kind, subject, "%s", member_string(parameters, "message") ?: name);
    failure->dispatch = member_integer(parameters, "dispatch", -1);
    failure->status = ZEBIND_ERROR_PROTOCOL;
    for (size_t i = 0; kind && i < ARRAY_SIZE(status_names); i++)
        if (strcmp(status_names[i], error_kind_name(kind)) == 0)
            failure->status = -(int)i;
}
