/* base64, and JSON as the writer makes it. */
#include <jansson.h>
#include <string.h>

#include "proto/base64.h"
#include "proto/writer.h"
#include "support/unit.h"

TEST(base64_gives_the_examples_of_rfc_4648)
{
    static const char *const encoded[] = {"",         "Zg==",     "Zm8=",    "Zm9v",
                                          "Zm9vYg==", "Zm9vYmE=", "Zm9vYmFy"};

    for (size_t size = 0; size < ARRAY_SIZE(encoded); size++) {
        char text[16] = "", bytes[16] = "";

        base64_encode(text, "foobar", size);
        assert_string_equal(text, encoded[size]);
        assert_int_equal(base64_encoded_length(size), strlen(text));
        assert_int_equal(base64_decoded_size(text, strlen(text)), size);
        assert_true(base64_decode(bytes, text, strlen(text)));
        assert_int_equal(strlen(bytes), size);
        assert_memory_equal(bytes, "foobar", size);
    }
}

TEST(base64_carries_every_byte_at_every_place_in_a_group)
{
    uint8_t bytes[3 * 256], decoded[sizeof bytes];
    char text[4 * 256];

    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = i;
    base64_encode(text, bytes, sizeof bytes);
    assert_true(base64_decode(decoded, text, sizeof text));
    assert_memory_equal(decoded, bytes, sizeof bytes);
}

TEST(base64_padding_is_optional)
{
    char bytes[8] = "";

    assert_int_equal(base64_decoded_size("Zm9vYmE", 7), 5);
    assert_true(base64_decode(bytes, "Zm9vYmE", 7));
    assert_string_equal(bytes, "fooba");
}

TEST(base64_refuses_what_is_not_base64)
{
    static const char *const wrong[] = {"Z",     "Zg=",      "Z===", "====", "Zm 9", "Zm9v\n",
                                        "Zm9vY", "Zg==Zg==", "Zm-_", "=Zg=", "Zé="};

    for (size_t i = 0; i < ARRAY_SIZE(wrong); i++)
        assert_false(base64_decode(NULL, wrong[i], strlen(wrong[i])));
}

TEST(the_writer_supplies_commas)
{
    struct writer writer = {0};

    writer_begin_object(&writer, NULL);
    writer_integer(&writer, "least", INT64_MIN);
    writer_integers(&writer, "sizes", (uint64_t[]){0, 10, INT64_MAX}, 3);
    writer_begin_array(&writer, "list");
    writer_begin_object(&writer, NULL);
    writer_end_object(&writer);
    writer_string(&writer, NULL, "[");
    writer_bool(&writer, NULL, true);
    writer_base64(&writer, NULL, "f", 1);
    writer_end_array(&writer);
    writer_end_object(&writer);
    writer_raw(&writer, "", 1);
    assert_string_equal(writer.bytes,
                        "{\"least\":-9223372036854775808,\"sizes\":[0,10,9223372036854775807],"
                        "\"list\":[{},\"[\",true,\"Zg==\"]}");
    writer_finish(&writer);
}

static void assert_text_reads_as(const char *text, size_t length, const char *expected)
{
    struct writer writer = {0};

    writer_text(&writer, NULL, text, length);
    assert_true(writer.length <= 2 + length * WRITER_MAX_EXPANSION);

    json_t *json = json_loadb(writer.bytes, writer.length, JSON_DECODE_ANY, NULL);
    assert_non_null(json);
    assert_string_equal(json_string_value(json), expected);
    json_decref(json);
    writer_finish(&writer);
}

TEST(any_byte_is_written_as_valid_json)
{
    for (int byte = 0; byte < 256; byte++) {
        char text[] = {(char)byte, '\0'};
        assert_text_reads_as(text, 1, byte && byte < 128 ? text : "\uFFFD");
    }
}

TEST(valid_utf8_is_kept_and_the_rest_replaced)
{
    assert_text_reads_as("é€😀", strlen("é€😀"), "é€😀");
    assert_text_reads_as("a€", 3, "a\uFFFD\uFFFD");
    assert_text_reads_as("\xed\xa0\x80z", 4, "\uFFFD\uFFFD\uFFFDz");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(base64_gives_the_examples_of_rfc_4648),
        cmocka_unit_test(base64_carries_every_byte_at_every_place_in_a_group),
        cmocka_unit_test(base64_padding_is_optional),
        cmocka_unit_test(base64_refuses_what_is_not_base64),
        cmocka_unit_test(the_writer_supplies_commas),
        cmocka_unit_test(any_byte_is_written_as_valid_json),
        cmocka_unit_test(valid_utf8_is_kept_and_the_rest_replaced),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
