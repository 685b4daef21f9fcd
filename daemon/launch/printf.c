#include "launch/printf.h"

#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "launch/records.h"

#define REPLACEMENT_CHARACTER "\xef\xbf\xbd"
#define NOTICE_SIZE 128

/* A printf buffer starts with the offset of its next record, which kernels add to. */
#define PRINTF_HEADER_BYTES sizeof(uint32_t)

struct assert_header {
    uint32_t size;
    uint32_t failure;
    uint32_t next_record;
};

static const char *const failures[] = {
    "a check in the kernel failed",
    "an assertion failed",
    "the kernel's stack overflowed",
    "an access was outside its buffer",
};

static void output_append(struct printf_output *output, const char *bytes, size_t length)
{
    if (output->length + length >= output->capacity) {
        output->capacity = 2 * (output->length + length) + 1;
        output->text = xreallocarray(output->text, output->capacity, 1);
    }
    memcpy(output->text + output->length, bytes, length);
    output->length += length;
    output->text[output->length] = '\0';
}

void printf_output_clear(struct printf_output *output)
{
    free(output->text);
    expense_finish(&output->expense);
    *output = (struct printf_output){.limit = output->limit, .expense = output->expense};
}

/* False if the limit or the budget cut it short. */
static bool append_as_utf8(struct printf_output *output, const char *bytes, size_t length)
{
    for (size_t at = 0; at < length;) {
        uint32_t code_point = 0;
        size_t taken = text_decode(bytes + at, length - at, &code_point);
        bool valid = taken && code_point;
        size_t size = valid ? taken : strlen(REPLACEMENT_CHARACTER);

        if (!range_fits(output->length, size, output->limit) ||
            !printf_output_afford(output, size + length))
            return false;
        output_append(output, valid ? bytes + at : REPLACEMENT_CHARACTER, size);
        at += taken ?: 1;
    }
    return true;
}

static void append_notice(struct printf_output *output, const char *reason, size_t bytes)
{
    bool mid_line = output->length && output->text[output->length - 1] != '\n';
    char notice[NOTICE_SIZE];
    int length = snprintf(notice, sizeof notice, "%s[zebind: printf output was lost: %s",
                          mid_line ? "\n" : "", reason);

    if (bytes)
        length += snprintf(notice + length, sizeof notice - length, " at %zu bytes", bytes);
    output_append(output, notice, length);
    output_append(output, "]\n", strlen("]\n"));
}

static uint32_t next_record(struct gpu_span buffer)
{
    uint32_t offset;

    memcpy(&offset, buffer.map, sizeof offset);
    return offset;
}

void printf_reset(struct gpu_span buffer)
{
    const uint32_t first = PRINTF_HEADER_BYTES;
    const size_t peeked = MIN(PRINTF_PEEK_BYTES, buffer.size);
    const size_t used = MIN(next_record(buffer), buffer.size) ?: peeked; /* new memory is zero */

    /* Or the gap that a stopped thread leaves would show an earlier run's records. */
    memset(buffer.map, RECORD_UNWRITTEN, MIN(used, peeked));
    if (used > peeked)
        memset(buffer.map + peeked, 0, used - peeked);
    memcpy(buffer.map, &first, sizeof first);
}

static struct raw_text room_in(struct printf_output *output)
{
    return (struct raw_text){.limit = output->limit - MIN(output->length, output->limit),
                             .payer = output};
}

uint32_t printf_peek(const struct printf_source *source, uint32_t taken,
                     struct printf_output *output)
{
    const size_t end =
        MIN(next_record(source->buffer), MIN(PRINTF_PEEK_BYTES, source->buffer.size));
    struct raw_text raw = room_in(output);

    /* Text that would reach the limit is left for the end, which says that it was cut. */
    raw.limit /= strlen(REPLACEMENT_CHARACTER);
    taken = records_format_whole(source, MAX(taken, PRINTF_HEADER_BYTES), end, &raw);
    append_as_utf8(output, raw.bytes, raw.length);
    free(raw.bytes);
    return taken;
}

static void format_buffer(const struct printf_source *source, uint32_t taken, uint32_t end,
                          struct printf_output *output)
{
    size_t size = MIN(source->buffer.size, PRINTF_BUFFER_BYTES);
    struct raw_text raw = room_in(output);

    records_format(source, MAX(taken, PRINTF_HEADER_BYTES), MIN(end, size), &raw);
    output->full = !append_as_utf8(output, raw.bytes, raw.length) || raw.full;
    free(raw.bytes);

    if (output->is_starved)
        append_notice(output, "no memory was left for it", 0);
    else if (output->full)
        append_notice(output, "it reached its limit", output->limit);
    else if (end > size)
        append_notice(output, "the kernel's buffer was full", size);
    else if (raw.damaged || end < PRINTF_HEADER_BYTES)
        append_notice(output, "a record was damaged", 0);
    output->full |= output->length > output->limit;
    expense_settle(&output->expense, output->length);
}

void printf_drain(const struct printf_source *source, uint32_t taken, struct printf_output *output)
{
    uint32_t end = next_record(source->buffer);

    if (end == PRINTF_HEADER_BYTES)
        return;
    if (!output->full)
        format_buffer(source, taken, end, output);
    printf_reset(source->buffer);
}

void assert_reset(struct gpu_span buffer)
{
    const struct assert_header header = {ASSERT_BUFFER_BYTES, 0, sizeof header};

    memset(buffer.map, 0, MIN(buffer.size, ASSERT_BUFFER_BYTES));
    memcpy(buffer.map, &header, sizeof header);
}

bool assert_check(const struct printf_source *source, struct error *error)
{
    struct raw_text raw = {.limit = sizeof error->message};
    struct assert_header header;

    memcpy(&header, source->buffer.map, sizeof header);
    if (!header.failure)
        return true;

    /* Many work items may have failed; the first line speaks for them. */
    records_format(source, sizeof header, MIN(header.next_record, source->buffer.size), &raw);
    const char *newline = raw.length ? memchr(raw.bytes, '\n', raw.length) : NULL;
    int length = newline ? newline - raw.bytes : (int)raw.length;

    error_set(error, ERROR_FAULT, NULL, "%s%s%.*s",
              failures[header.failure < ARRAY_SIZE(failures) ? header.failure : 0],
              length ? ": " : "", length, length ? raw.bytes : "");
    free(raw.bytes);
    assert_reset(source->buffer);
    return false;
}
