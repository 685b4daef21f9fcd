/* printf and assert records, written here as a kernel would, or as it should not. */
#include <math.h>

#include "launch/launch.h"
#include "launch/printf.h"
#include "zebin/forge.h"

#define STRINGS_ADDRESS UINT64_C(0x1200000040)
#define BAD "\xef\xbf\xbd"
#define LOST "[zebind: printf output was lost: "

enum tag {
    CHAR = 1,
    SHORT,
    INT,
    FLOAT,
    STRING,
    LONG,
    POINTER,
    DOUBLE,
    CHARS,
    SHORTS,
    INTS,
    LONGS,
    FLOATS,
    DOUBLES
};

static uint8_t buffer[PRINTF_BUFFER_BYTES];
static char strings[1024];
static size_t buffer_used = 4, strings_used;

static const struct program without_data;
static const struct program program = {
    .segment_bytes[PROGRAM_SEGMENT_CONSTANTS] = sizeof strings,
    .segments[PROGRAM_SEGMENT_CONSTANTS] = {STRINGS_ADDRESS, sizeof strings, (uint8_t *)strings},
};
static const struct program *const programs[] = {&without_data, &program};
static const struct printf_source source = {{0, sizeof buffer, buffer}, programs, 2};

static void put_bytes(const void *bytes, size_t size)
{
    memcpy(buffer + buffer_used, bytes, size);
    buffer_used += size;
}

#define PUT(type, ...) put_bytes((type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}))
#define SCALAR(tag, type, value) (PUT(uint32_t, tag), PUT(type, value))
#define NUMBER(value) SCALAR(INT, int32_t, value)

static uint64_t intern(const char *text)
{
    uint64_t address = STRINGS_ADDRESS + strings_used;

    memcpy(strings + strings_used, text, strlen(text) + 1);
    strings_used += strlen(text) + 1;
    return address;
}

#define FORMAT(text) PUT(uint64_t, intern(text))
#define TEXT(text) SCALAR(STRING, uint64_t, intern(text))

static struct printf_output drain(uint32_t end, size_t limit)
{
    struct printf_output output = {.limit = limit};

    memcpy(buffer, &end, sizeof end);
    printf_drain(&source, 0, &output);
    assert_memory_equal(buffer, "\4\0\0\0\xa5\xa5\xa5\xa5", 8);
    buffer_used = 4;
    strings_used = 0;
    return output;
}

static void assert_output(struct printf_output output, const char *expected)
{
    assert_string_equal(output.text ?: "", expected);
    assert_int_equal(output.length, strlen(expected));
    free(output.text);
}

#define assert_printed(expected) assert_output(drain(buffer_used, MIB), expected)

TEST(integers_take_flags_widths_and_lengths)
{
    FORMAT("%d|%+5i|%-5u|%05x|%#X|%#o|% .3d|%hhd|%hu|%ld|%lx|%zu|%d");
    NUMBER(-1), NUMBER(2), NUMBER(3), NUMBER(255), NUMBER(255), NUMBER(8), NUMBER(7), NUMBER(200),
        NUMBER(-1);
    SCALAR(LONG, int64_t, INT64_MIN), SCALAR(LONG, int64_t, -1), SCALAR(LONG, int64_t, 5 * GIB);
    SCALAR(CHAR, uint32_t, 0xabcdff);
    assert_printed("-1|   +2|3    |000ff|0XFF|010| "
                   "007|-56|65535|-9223372036854775808|ffffffffffffffff|5368709120|-1");
}

TEST(a_running_kernels_records_come_only_once_they_are_whole)
{
    struct printf_output output = {.limit = MIB};
    uint8_t whole[256];
    uint32_t taken = 0;

    FORMAT("%d %ld|"), NUMBER(0), SCALAR(LONG, int64_t, 5 * GIB);
    const uint32_t first_end = buffer_used;
    FORMAT("%v2hd|"), PUT(uint32_t, SHORTS, 2), PUT(int16_t, 3, 0, -1, -1);
    const uint32_t end = buffer_used, last_needed = end - 2 * sizeof(int16_t);

    /* The kernel has taken room for both, and fills it in a word at a time. */
    memcpy(whole, buffer, end);
    memcpy(buffer, &end, sizeof end);
    printf_reset(source.buffer);
    memcpy(buffer, &end, sizeof end);
    for (uint32_t at = sizeof end; at < last_needed; at += sizeof(uint32_t)) {
        taken = printf_peek(&source, taken, &output);
        assert_string_equal(output.text ?: "", at < first_end ? "" : "0 5368709120|");
        memcpy(buffer + at, whole + at, sizeof(uint32_t));
    }
    printf_drain(&source, taken, &output);
    assert_output(output, "0 5368709120|3,0|");
    buffer_used = sizeof end;
}

TEST(reals_take_every_conversion)
{
    FORMAT("%f|%8.2e|%-6g|%a|%#.0F|%E|%G|%A|%f");
    SCALAR(FLOAT, float, 1.5F), SCALAR(DOUBLE, double, 12345.678), SCALAR(DOUBLE, double, 0.25);
    SCALAR(FLOAT, float, 1), SCALAR(FLOAT, float, 3), SCALAR(FLOAT, float, -INFINITY);
    SCALAR(DOUBLE, double, 1e-10), SCALAR(DOUBLE, double, 10), SCALAR(FLOAT, float, NAN);
    assert_printed("1.500000|1.23e+04|0.25  |0x1p+0|3.|-INF|1E-10|0X1.4P+3|nan");
}

TEST(strings_characters_and_pointers)
{
    FORMAT("%s|%5s|%-5.2s|%3c|%c%c|%p|100%%");
    TEXT("%d"), TEXT("ab"), TEXT("xyz"), NUMBER('q'), NUMBER(0xc3), NUMBER(0xa9);
    SCALAR(POINTER, uint64_t, 0x123456789a);
    FORMAT("");
    FORMAT("|%*d|%.*f");
    NUMBER(-4), NUMBER(1), NUMBER(1), SCALAR(DOUBLE, double, 0.25);
    assert_printed("%d|   ab|xy   |  q|\xc3\xa9|0x123456789a|100%|1   |0.2");
}

TEST(vectors_are_joined_by_commas)
{
    FORMAT("%v3hhd|%#v2hx|%3v2hld|%v2lu|%.1v2hlf|%v2lg");
    PUT(uint32_t, CHARS, 3), PUT(int8_t, -1, 2, 3, 0), PUT(uint32_t, 0, 0);
    PUT(uint32_t, SHORTS, 2), PUT(uint16_t, 0xffff, 1, 0, 0);
    PUT(uint32_t, INTS, 2, 1, 22);
    PUT(uint32_t, LONGS, 2), PUT(uint64_t, 5 * GIB, 1);
    PUT(uint32_t, FLOATS, 2), PUT(float, 1, 2.5F);
    PUT(uint32_t, DOUBLES, 2), PUT(double, 0.5, 1e100);
    assert_printed("-1,2,3|0xffff,0x1|  1, 22|5368709120,1|1.0,2.5|0.5,1e+100");
}

TEST(a_format_may_travel_in_its_record)
{
    PUT(uint64_t, UINT64_C(1) << 63 | 6), put_bytes("n=%d\n\0\0", 8), NUMBER(4);
    assert_printed("n=4\n");
}

TEST(too_few_or_too_many_arguments_spoil_no_other_record)
{
    FORMAT("%d %5s;"), NUMBER(1);
    FORMAT("%d;"), NUMBER(2), NUMBER(3), TEXT("surplus");
    FORMAT("%y %");
    assert_printed("1 %5s;2;%y %");
}

TEST(what_could_harm_is_bounded_and_valid)
{
    FORMAT("%n|%hhn|%s|%s|%c|\xff\xed\xa0\x80|%.3s");
    SCALAR(POINTER, uint64_t, (uintptr_t)&buffer_used), NUMBER(0);
    SCALAR(STRING, uint64_t, (uintptr_t) "ours"), SCALAR(STRING, uint64_t, 0), NUMBER(0),
        TEXT("\xc3\xa9\xc3\xa9");
    assert_printed("%n|%n|(bad string)|(null)|" BAD "|" BAD BAD BAD BAD "|\xc3\xa9" BAD);

    FORMAT("%99999999999999d%.2147483647f%*s");
    NUMBER(1), SCALAR(DOUBLE, double, -1e308), NUMBER(INT32_MIN), TEXT("");
    struct printf_output output = drain(buffer_used, MIB);
    assert_int_equal(output.length, 1024 + (1 + 309 + 1 + 1024) + 1024);
    free(output.text);
}

TEST(a_string_ends_with_its_segment)
{
    memcpy(strings + sizeof strings - 3, (char[]){'a', '%', '5'}, 3);
    PUT(uint64_t, STRINGS_ADDRESS + sizeof strings - 3);
    FORMAT("%s"), SCALAR(STRING, uint64_t, STRINGS_ADDRESS + sizeof strings - 2);
    assert_printed("a%5%5");
}

TEST(records_after_a_gap_or_damage_are_kept)
{
    FORMAT("a"), PUT(uint32_t, 0, 0, 0), FORMAT("b");
    assert_printed("ab");
    FORMAT("a"), PUT(uint32_t, INTS, 1000000, 77), FORMAT("b");
    assert_printed("ab\n" LOST "a record was damaged]\n");
    assert_output(drain(0, MIB), LOST "a record was damaged]\n");
}

TEST(a_full_buffer_says_that_output_was_lost)
{
    FORMAT("kept\n"), PUT(uint32_t, UINT32_MAX), FORMAT("stale");
    assert_output(drain(UINT32_MAX, MIB),
                  "kept\n" LOST "the kernel's buffer was full at 4194304 bytes]\n");
}

TEST(output_stops_at_its_limit)
{
    FORMAT("abcd\xc3\xa9");
    struct printf_output output = drain(buffer_used, 5);

    FORMAT("later");
    memcpy(buffer, &(uint32_t){buffer_used}, sizeof(uint32_t));
    printf_drain(&source, 0, &output);
    assert_output(output, "abcd\n" LOST "it reached its limit at 5 bytes]\n");
    assert_output(drain(4, MIB), "");
}

TEST(a_failed_assertion_is_a_fault_with_its_message)
{
    struct error error;

    launch_memory_reset(LAUNCH_MEMORY_ASSERT, source.buffer);
    assert_true(assert_check(&source, &error));

    buffer_used = 12;
    FORMAT("k.cl:%d: `%s` failed.\n"), NUMBER(7), TEXT("x < \033[2J");
    FORMAT("another\n");
    memcpy(buffer + 4, (uint32_t[]){1, buffer_used}, 8);
    assert_false(assert_check(&source, &error));
    assert_int_equal(error.kind, ERROR_FAULT);
    assert_string_equal(error.message, "an assertion failed: k.cl:7: `x < \\x1b[2J` failed.");
    assert_true(assert_check(&source, &error));

    memcpy(buffer + 4, (uint32_t[]){99, UINT32_MAX}, 8);
    assert_false(assert_check(&source, &error));
    assert_string_equal(error.message, "a check in the kernel failed");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integers_take_flags_widths_and_lengths),
        cmocka_unit_test(a_running_kernels_records_come_only_once_they_are_whole),
        cmocka_unit_test(reals_take_every_conversion),
        cmocka_unit_test(strings_characters_and_pointers),
        cmocka_unit_test(vectors_are_joined_by_commas),
        cmocka_unit_test(a_format_may_travel_in_its_record),
        cmocka_unit_test(too_few_or_too_many_arguments_spoil_no_other_record),
        cmocka_unit_test(what_could_harm_is_bounded_and_valid),
        cmocka_unit_test(a_string_ends_with_its_segment),
        cmocka_unit_test(records_after_a_gap_or_damage_are_kept),
        cmocka_unit_test(a_full_buffer_says_that_output_was_lost),
        cmocka_unit_test(output_stops_at_its_limit),
        cmocka_unit_test(a_failed_assertion_is_a_fault_with_its_message),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
