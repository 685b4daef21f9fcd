/* SPDX-License-Identifier: MIT */
#include "libzebind/finding.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"

enum {
    LINE_BYTES = 2048
};

static PRINTF_LIKE(2) void put_line(FILE *out, const char *format, ...)
{
    char raw[LINE_BYTES], escaped[LINE_BYTES];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(raw, sizeof raw, format, arguments);
    va_end(arguments);
    text_escape(escaped, sizeof escaped, raw, strlen(raw));
    fprintf(out, "%s\n", escaped);
}

static void put_instruction(FILE *out, const char *title, const json_t *place)
{
    if (member_string(place, "instruction"))
        put_line(out, "    %s 0x%" PRIx64 ": %s", title,
                 member_integer(place, "instructionOffset", 0),
                 member_string(place, "instruction"));
}

static char *describe(const struct zebind_finding *finding, const json_t *json)
{
    const json_t *other = json_object_get(json, "other");
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);

    if (!out)
        return NULL;
    if (finding->file)
        put_line(out, "%s:%" PRIu64 ": %s: %s", finding->file, finding->line, finding->kind,
                 finding->message);
    else
        put_line(out, "%s: %s", finding->kind, finding->message);
    put_instruction(out, "at", json);
    if (member_integer(other, "instructionOffset", 0) !=
        member_integer(json, "instructionOffset", 0))
        put_instruction(out, "and", other);
    if (finding->count > 1)
        put_line(out, "    seen %" PRIu64 " times", finding->count);
    fclose(out);
    return text;
}

void finding_deliver(const json_t *json, zebind_finding_callback *callback, void *userdata)
{
    struct zebind_finding finding = {
        .kind = member_string(json, "kind") ?: "",
        .message = member_string(json, "message") ?: "",
        .kernel = member_string(json, "kernel") ?: "",
        .file = member_string(json, "file"),
        .line = member_integer(json, "line", 0),
        .count = member_integer(json, "count", 1),
    };
    CLEANUP(free) char *text = describe(&finding, json);
    CLEANUP(free) char *all = text_from_json(json);

    finding.text = text ?: "";
    finding.json = all ?: "{}";
    callback(&finding, userdata);
}
