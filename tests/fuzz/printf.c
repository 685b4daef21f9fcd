/* Formats printf and assert records. The input is a program's strings, then the records. */
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "launch/printf.h"
#include "tests/fuzz/target.h"

#define STRINGS_ADDRESS 4096
#define STRINGS_BYTES 128
#define OUTPUT_LIMIT 8192
#define NOTICE_BYTES 128

#define CHECK(condition) ((condition) ? (void)0 : abort())

static void check_text(const char *text, size_t length)
{
    for (size_t at = 0; at < length;) {
        uint32_t code_point;
        size_t taken = text_decode(text + at, length - at, &code_point);

        CHECK(taken && code_point);
        at += taken;
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < STRINGS_BYTES + 3 * sizeof(uint32_t))
        return 0;
    size -= STRINGS_BYTES;

    CLEANUP(free) uint8_t *strings = memcpy(xcalloc(STRINGS_BYTES, 1), data, STRINGS_BYTES);
    CLEANUP(free) uint8_t *records = memcpy(xcalloc(size, 1), data + STRINGS_BYTES, size);
    const struct program program = {
        .segment_bytes[PROGRAM_SEGMENT_CONSTANTS] = STRINGS_BYTES,
        .segments[PROGRAM_SEGMENT_CONSTANTS] = {STRINGS_ADDRESS, STRINGS_BYTES, strings},
    };
    const struct printf_source source = {
        {0, size, records}, (const struct program *[]){&program}, 1};
    struct printf_output output = {.limit = OUTPUT_LIMIT};
    struct error error;

    printf_drain(&source, 0, &output);
    CHECK(output.length <= OUTPUT_LIMIT + NOTICE_BYTES);
    check_text(output.text, output.length);
    free(output.text);

    memcpy(records, data + STRINGS_BYTES, size);
    if (!assert_check(&source, &error))
        check_text(error.message, strlen(error.message));
    return 0;
}
