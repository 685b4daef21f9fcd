#include "proto/writer.h"

#include <string.h>

#include "base/text.h"
#include "proto/base64.h"

enum {
    FIRST_CAPACITY = 4 * KIB
};

#define LITERAL(writer, text) writer_raw(writer, text, sizeof(text) - 1)

void writer_finish(struct writer *writer)
{
    free(writer->bytes);
    *writer = (struct writer){0};
}

static bool grow(struct writer *writer, size_t more)
{
    size_t capacity = MAX(2 * writer->capacity, writer->length + more + FIRST_CAPACITY);
    char *bytes = writer->failed ? NULL : realloc(writer->bytes, capacity);

    if (!bytes) {
        writer->failed = true;
        return false;
    }
    writer->bytes = bytes;
    writer->capacity = capacity;
    return true;
}

/* Adds `length` bytes for the caller to fill in. */
static inline char *extend(struct writer *writer, size_t length)
{
    if (UNLIKELY(length >= writer->capacity - writer->length) && !grow(writer, length))
        return NULL;
    writer->length += length;
    return writer->bytes + writer->length - length;
}

void writer_raw(struct writer *writer, const char *bytes, size_t length)
{
    char *out = extend(writer, length);

    if (out && length)
        memcpy(out, bytes, length);
}

static void begin_value(struct writer *writer, const char *key)
{
    char last = writer->length ? writer->bytes[writer->length - 1] : '\0';

    if (last != '\0' && last != '{' && last != '[')
        LITERAL(writer, ",");
    if (key) {
        LITERAL(writer, "\"");
        writer_raw(writer, key, strlen(key));
        LITERAL(writer, "\":");
    }
}

void writer_begin_object(struct writer *writer, const char *key)
{
    begin_value(writer, key);
    LITERAL(writer, "{");
}

void writer_end_object(struct writer *writer)
{
    LITERAL(writer, "}");
}

void writer_begin_array(struct writer *writer, const char *key)
{
    begin_value(writer, key);
    LITERAL(writer, "[");
}

void writer_end_array(struct writer *writer)
{
    LITERAL(writer, "]");
}

void writer_bool(struct writer *writer, const char *key, bool value)
{
    begin_value(writer, key);
    if (value)
        LITERAL(writer, "true");
    else
        LITERAL(writer, "false");
}

void writer_integer(struct writer *writer, const char *key, int64_t value)
{
    char digits[sizeof "-9223372036854775808"];
    char *end = digits + sizeof digits, *first = end;
    uint64_t magnitude = value < 0 ? -(uint64_t)value : (uint64_t)value;

    do
        *--first = '0' + magnitude % 10;
    while (magnitude /= 10);
    if (value < 0)
        *--first = '-';
    begin_value(writer, key);
    writer_raw(writer, first, end - first);
}

void writer_integers(struct writer *writer, const char *key, const uint64_t *values, size_t count)
{
    writer_begin_array(writer, key);
    for (size_t i = 0; i < count; i++)
        writer_integer(writer, NULL, (int64_t)values[i]);
    writer_end_array(writer);
}

void writer_base64(struct writer *writer, const char *key, const void *bytes, size_t size)
{
    begin_value(writer, key);
    LITERAL(writer, "\"");
    char *out = extend(writer, base64_encoded_length(size));
    if (out)
        base64_encode(out, bytes, size);
    LITERAL(writer, "\"");
}

/* The length of the start of `text` that JSON takes as it is. */
static size_t plain_length(const char *text, size_t length)
{
    size_t plain = 0;

    while (plain < length) {
        uint32_t character = (uint8_t)text[plain];
        size_t width = character < 128 ? 1 : text_decode(text + plain, length - plain, &character);
        if (!width || character < ' ' || character == '"' || character == '\\')
            break;
        plain += width;
    }
    return plain;
}

static void write_escape(struct writer *writer, uint8_t byte)
{
    static const char hex[] = "0123456789abcdef";

    if (byte == '"' || byte == '\\')
        writer_raw(writer, (char[]){'\\', byte}, 2);
    else if (byte == '\n')
        LITERAL(writer, "\\n");
    else if (byte && byte < ' ')
        writer_raw(writer, (char[]){'\\', 'u', '0', '0', hex[byte / 16], hex[byte % 16]}, 6);
    else
        LITERAL(writer, "\uFFFD");
}

void writer_text(struct writer *writer, const char *key, const char *text, size_t length)
{
    begin_value(writer, key);
    LITERAL(writer, "\"");
    for (size_t done = 0; done < length;) {
        size_t plain = plain_length(text + done, length - done);
        writer_raw(writer, text + done, plain);
        done += plain;
        if (done < length)
            write_escape(writer, text[done++]);
    }
    LITERAL(writer, "\"");
}

size_t writer_text_bytes(const char *text, size_t length)
{
    size_t bytes = 0;

    for (size_t i = 0; i < length; i++) {
        const uint8_t byte = text[i];

        bytes += byte < ' ' ? WRITER_MAX_EXPANSION : 1 + (byte == '"' || byte == '\\');
    }
    return bytes;
}

void writer_string(struct writer *writer, const char *key, const char *string)
{
    writer_text(writer, key, string, strlen(string));
}
