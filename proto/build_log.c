/* SPDX-License-Identifier: MIT */
#include "proto/build_log.h"

#include <ctype.h>
#include <string.h>

#define INCLUDED_FROM "In file included from "

static bool starts_with(const char *line, size_t length, const char *start)
{
    return length >= strlen(start) && memcmp(line, start, strlen(start)) == 0;
}

/* ocloc's -q would silence the warnings too. */
static bool is_chatter(const char *line, size_t length)
{
    static const char *const starts[] = {
        "\n",           "Command was:",        "Build succeeded",
        "Build failed", "Compilation from IR", "Linker execution has succeeded",
    };

    for (size_t i = 0; i < ARRAY_SIZE(starts); i++) {
        if (starts_with(line, length, starts[i]))
            return true;
    }
    return false;
}

/* As in "1:3:14: error". Returns 0 if the line is not about the source. */
static size_t source_name_length(const char *line, size_t length, const char *given_name)
{
    size_t at = 0;

    if (starts_with(line, length, given_name))
        at = strlen(given_name);
    else
        while (at < length && isdigit((unsigned char)line[at]))
            at++;
    return at + 1 < length && line[at] == ':' && isdigit((unsigned char)line[at + 1]) ? at : 0;
}

static void add_line(struct writer *log, const char *line, size_t length, const char *given_name,
                     const char *name)
{
    size_t before = starts_with(line, length, INCLUDED_FROM) ? strlen(INCLUDED_FROM) : 0;
    size_t replaced = source_name_length(line + before, length - before, given_name);

    writer_raw(log, line, before);
    writer_raw(log, name, replaced ? strlen(name) : 0);
    writer_raw(log, line + before + replaced, length - before - replaced);
}

void build_log_add(struct writer *log, const char *text, size_t length, const char *given_name,
                   const char *name)
{
    for (size_t at = 0, line_length; at < length; at += line_length) {
        const char *line = text + at, *end = memchr(line, '\n', length - at);

        line_length = end ? (size_t)(end + 1 - line) : length - at;
        if (!is_chatter(line, line_length))
            add_line(log, line, line_length, given_name, name);
        if (log->length > BUILD_LOG_MAX_BYTES) {
            static const char cut[] = "\nThe rest of the log is left out.\n";

            log->length = BUILD_LOG_MAX_BYTES;
            writer_raw(log, cut, strlen(cut));
            return;
        }
    }
}
