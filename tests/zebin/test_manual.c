/* docs/kernels.md says what the decoder does. */
#include <stdio.h>

#include "base/alloc.h"
#include "zebin/forge.h"
#include "zebin/refusal.h"

static char manual[64 * KIB];

/* The rows of the table under a heading, after its header and rule. */
static char *read_table(const char *heading)
{
    FILE *file = fopen("docs/kernels.md", "r");

    assert_non_null(file);
    manual[fread(manual, 1, sizeof manual - 1, file)] = '\0';
    fclose(file);

    char *rows = strstr(strstr(manual, heading), "|\n| `") + strlen("|\n");
    *strstr(rows, "\n\n") = '\0';
    return rows;
}

static void check_row(const char *name, const char *rest_of_row)
{
    enum refusal refusal = refusal_find(refused_payload_kinds, name);
    enum payload_kind kind;

    if (refusal) {
        CLEANUP(free) char *answer = xasprintf("| Refused: `%s`", refusal_feature(refusal));
        assert_contains(rest_of_row, answer);
    } else if (payload_kind_by_name(name, &kind) || strstr(name, "local_id")) {
        assert_contains(rest_of_row, "| Supported");
    } else {
        fail_msg("the decoder does not know %s", name);
    }
}

TEST(every_row_has_the_decoders_answer)
{
    char *rows = read_table("## Payload arguments");

    for (char *row; (row = strsep(&rows, "\n"));) {
        char *rest = strchr(row + 1, '|');
        CLEANUP(free) char *cell = strndup(row, rest - row);
        char *state_of_split;

        for (char *name = strtok_r(cell, "|`, ", &state_of_split); name;
             name = strtok_r(NULL, "|`, ", &state_of_split))
            check_row(name, rest);
    }
}

static void assert_listed(const char *rows, const char *name)
{
    CLEANUP(free) char *quoted = xasprintf("`%s`", name);

    if (!strstr(rows, quoted))
        fail_msg("the table lacks %s", quoted);
}

TEST(every_kind_has_a_row)
{
    const char *rows = read_table("## Payload arguments");

    for (enum payload_kind kind = 0; kind < PAYLOAD_KIND_COUNT; kind++)
        assert_listed(rows, payload_kind_name(kind));
    for (const struct refused_name *kind = refused_payload_kinds; kind->name; kind++)
        assert_listed(rows, kind->name);
}

TEST(every_refusal_has_a_row)
{
    const char *rows = read_table("## Refused kernels");

#define X(name, feature, reason) assert_listed(rows, feature);
    REFUSALS(X)
#undef X
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_row_has_the_decoders_answer),
        cmocka_unit_test(every_kind_has_a_row),
        cmocka_unit_test(every_refusal_has_a_row),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
