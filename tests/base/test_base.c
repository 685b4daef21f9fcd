#include "support/unit.h"

#include <math.h>
#include <string.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/duration.h"
#include "base/error.h"
#include "base/half.h"
#include "base/search.h"
#include "base/text.h"

TEST(escaping_leaves_one_printable_line)
{
    const char text[] = "caf\xc3\xa9\n\x1b[2J\xff\xed\xa0\x80";
    char out[64];

    text_escape(out, sizeof out, text, strlen(text));
    assert_string_equal(out, "caf\xc3\xa9\\x0a\\x1b[2J\\xff\\xed\\xa0\\x80");
    text_escape(out, 5, text, strlen(text));
    assert_string_equal(out, "caf");
}

TEST(near_names_are_close_or_absent)
{
    struct near_name swapped = {.given = "kernle"}, unrelated = {.given = "zebra"};
    const char *const names[] = {"global", "kernel", "args"};

    for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
        near_name_offer(&swapped, names[i]);
        near_name_offer(&unrelated, names[i]);
    }
    assert_string_equal(did_you_mean(&swapped, "'%s'", ""), "; did you mean 'kernel'?");
    assert_string_equal(did_you_mean(&unrelated, "'%s'", "; see --help"), "; see --help");
}

TEST(fields_nest)
{
    struct error error;

    error_set(&error, ERROR_INVALID_JOB, "args[2]", "no buffer '%s'", "a\nb");
    error_nest_field(&error, "dispatches[%d]", 0);
    error_add_context(&error, "kernel %s", "k");
    assert_string_equal(error.subject, "dispatches[0].args[2]");
    assert_string_equal(error.message, "kernel k: no buffer 'a\\x0ab'");
}

TEST(halves_round_to_nearest_even)
{
    for (unsigned half = 0; half < 0x7bff; half++) {
        double low = half_to_float(half), middle = (low + half_to_float(half + 1)) / 2;

        assert_int_equal(half_from_double(-low), half | 0x8000);
        assert_int_equal(half_from_double(middle), half + (half & 1));
        assert_int_equal(half_from_double(nextafter(middle, INFINITY)), half + 1);
    }
    assert_int_equal(half_from_double(1), 0x3c00);
    assert_int_equal(half_from_double(65520), 0x7c00);
    assert_true(isnan(half_to_float(half_from_double(NAN))));
}

TEST(arenas_and_arrays_keep_their_contents_as_they_grow)
{
    struct arena arena = {0};
    CLEANUP(free) char **texts = NULL;
    size_t count = 0;

    for (int i = 0; i < 5000; i++)
        *XAPPEND(texts, count) = arena_printf(&arena, "%d", i);
    for (size_t i = 0; i < count; i++)
        assert_int_equal(atoi(texts[i]), i);
    arena_reset(&arena);
    assert_int_equal(*ARENA_NEW(&arena, uint64_t, 1), 0);
    arena_finish(&arena);
}

TEST(a_search_finds_the_first_of_equals_or_the_place_for_one)
{
    static const int sorted[] = {1, 3, 3, 3, 6, 7, 7};

    for (size_t count = 0; count <= ARRAY_SIZE(sorted); count++) {
        for (int key = 0; key <= 8; key++) {
            size_t smaller = 0;

            while (smaller < count && sorted[smaller] < key)
                smaller++;
            assert_int_equal(FIRST_WHERE(i, count, sorted[i] >= key), smaller);
        }
    }
}

TEST(a_long_name_loses_its_middle_between_characters)
{
    char name[2 * 200 + 2] = "", *end = name;

    assert_string_equal(SHORT_NAME("short"), "short");
    for (int i = 0; i < 200; i++)
        end = stpcpy(end, "\u00e9");
    *end = 'z';

    const char *shortened = SHORT_NAME(name);
    assert_memory_equal(shortened, name, 64);
    assert_memory_equal(shortened + 64, "...", 3);
    assert_string_equal(shortened + 67, end - 30);
}

TEST(durations_take_any_unit_and_round_to_milliseconds)
{
    static const struct {
        const char *text;
        uint64_t milliseconds;
    } cases[] = {
        {"0", 0},       {"10", 10000},    {"1.1s", 1100},    {".5 SEC", 500}, {"1e3ms", 1000},
        {"2m", 120000}, {"2Min", 120000}, {"1.5h", 5400000}, {"0.0001ms", 1},
    };
    static const char *const mistakes[] = {"", "s", "-1s", "nan", "inf", "1e30h", "1,5s", "1d"};
    uint64_t milliseconds;

    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        assert_true(duration_parse(cases[i].text, &milliseconds));
        assert_int_equal(milliseconds, cases[i].milliseconds);
    }
    for (size_t i = 0; i < ARRAY_SIZE(mistakes); i++)
        assert_false(duration_parse(mistakes[i], &milliseconds));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(durations_take_any_unit_and_round_to_milliseconds),
        cmocka_unit_test(a_long_name_loses_its_middle_between_characters),
        cmocka_unit_test(escaping_leaves_one_printable_line),
        cmocka_unit_test(near_names_are_close_or_absent),
        cmocka_unit_test(a_search_finds_the_first_of_equals_or_the_place_for_one),
        cmocka_unit_test(fields_nest),
        cmocka_unit_test(halves_round_to_nearest_even),
        cmocka_unit_test(arenas_and_arrays_keep_their_contents_as_they_grow),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
