#include "support/unit.h"

#include <string.h>

#include "base/yaml_tree.h"

static struct arena arena;
static struct tree_problem problem;

static const struct tree_node *parse(const char *text)
{
    struct tree_limits limits = {.max_nodes = 100, .max_anchors = 4};

    arena_reset(&arena);
    return tree_parse(text, strlen(text), limits, &arena, &problem);
}

TEST(nodes_keep_their_lines_and_aliases_their_values)
{
    const struct tree_node *root = parse("a: &x [1, 0x10]\r\nb:\r\nc: *x\r\n---\r\n");
    uint64_t value;

    assert_int_equal(root->count, 3);
    assert_true(tree_is_null(tree_find(root, "b")));
    assert_int_equal(tree_find(root, "c")->line, 3);
    assert_true(tree_to_unsigned(tree_find(root, "c")->first->next, &value));
    assert_int_equal(value, 16);
}

TEST(problems_name_their_line_and_cause)
{
    static const struct {
        const char *text;
        unsigned line;
        const char *cause;
    } cases[] = {
        {"a: 1\nb: 2\na: 3\n", 3, "already given on line 1"},
        {"a:\n\tb: 1\n", 2, "tab"},
        {"a: 1\nb: caf\xe9 x\n", 2, "UTF-8"},
        {"a: 1\n---\nb: 2\n", 3, "second document"},
        {"a:\u00a0b\nc: 1\n", 2, "no-break space"},
        {"```yaml\na: 1\n```\n", 1, "Markdown"},
        {"{\n// note\n\"a\": 1}\n", 3, "// comment"},
        {"// note\n{\n\"a\": 1}\n", 3, "// comment"},
        {"a: &x [*x]\n", 1, "no anchor"},
        {"a: \"\\0\"\n", 1, "NUL"},
        {"[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[", 1, "nesting"},
        {"- &a [1,1,1,1,1]\n- &b [*a,*a,*a,*a]\n- [*b,*b,*b,*b]\n", 3, "100 values"},
    };

    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        assert_null(parse(cases[i].text));
        assert_non_null(strstr(problem.message, cases[i].cause));
        assert_int_equal(problem.line, cases[i].line);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nodes_keep_their_lines_and_aliases_their_values),
        cmocka_unit_test(problems_name_their_line_and_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
