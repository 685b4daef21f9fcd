/* SPDX-License-Identifier: MIT */
#include "zebinctl/job/findings.h"

#include <stdio.h>
#include <string.h>

#include "zebinctl/report.h"
#include "zebinctl/source_text.h"
#include "zebinctl/table.h"

/* A step's repetitions may each bring the daemon's limit anew. */
enum {
    MAX_FINDINGS = 1000
};

static json_int_t omitted;

static bool share(const json_t *a, const json_t *b, const char *key)
{
    const json_t *left = json_object_get(a, key), *right = json_object_get(b, key);

    return left == right || json_equal(left, right);
}

static bool is_same_place(const json_t *a, const json_t *b)
{
    return share(a, b, "file") &&
           share(a, b, json_object_get(a, "file") ? "line" : "instructionOffset");
}

/* By the daemon's own rule. */
static bool is_same(const json_t *a, const json_t *b)
{
    const json_t *a_other = json_object_get(a, "other"), *b_other = json_object_get(b, "other");

    if (!share(a, b, "kind") || !share(a, b, "kernel"))
        return false;
    if (strcmp(json_string_value(json_object_get(a, "kind")) ?: "", "race") != 0)
        return is_same_place(a, b);
    return (is_same_place(a, b) && is_same_place(a_other, b_other)) ||
           (is_same_place(a, b_other) && is_same_place(a_other, b));
}

static void show(const struct zebind_finding *finding)
{
    const char *text = finding->file ? source_text(finding->file, finding->line) : "";
    const int first_line = (int)strcspn(finding->text, "\n");

    progress_clear();
    flush_output();
    fprintf(stderr, "%.*s", first_line, finding->text);
    if (*text)
        fprintf(stderr, "\n    | %s", text);
    fputs(finding->text + first_line, stderr);
    if (!finding->file)
        note_missing_lines();
}

void findings_take(json_t *findings, const struct zebind_finding *finding, const char *device)
{
    json_auto_t *entry = json_loads(finding->json, 0, NULL);
    json_t *earlier;
    size_t i;

    json_array_foreach(findings, i, earlier) {
        if (is_same(earlier, entry)) {
            json_integer_set(json_object_get(earlier, "count"),
                             json_member_integer(earlier, "count") + (json_int_t)finding->count);
            return;
        }
    }
    if (json_array_size(findings) == MAX_FINDINGS) {
        findings_omit((json_int_t)finding->count);
        return;
    }
    json_object_set_new(entry, "device", json_string(device));
    json_array_append(findings, entry);
    show(finding);
}

void findings_omit(json_int_t count)
{
    omitted += count;
}

void findings_die_if_any(json_t *findings, const char *failure)
{
    const size_t count = json_array_size(findings);

    if (!count)
        return;
    if (omitted)
        report_attach("omittedFindings", json_integer(omitted));
    die(EXIT_FINDINGS, "%zu finding%s%s%s%s", count, count == 1 ? "" : "s",
        omitted ? ", and more that are not shown" : "", failure ? "; the run stopped: " : "",
        failure ?: "");
}
