#include "launch/records.h"

#include <string.h>

#include "base/alloc.h"
#include "launch/conversion.h"

/* In a format's place: the length of a format that follows, and the mark of a full buffer. */
#define INLINE_FORMAT (UINT64_C(1) << 63)
#define NO_ROOM UINT32_MAX

#define MAX_VECTOR_ELEMENTS 16
#define WORD sizeof(uint32_t)
#define UNWRITTEN_WORD (RECORD_UNWRITTEN * UINT32_C(0x01010101))

enum tag {
    TAG_CHAR = 1,
    TAG_SHORT,
    TAG_INT,
    TAG_FLOAT,
    TAG_STRING,
    TAG_LONG,
    TAG_POINTER,
    TAG_DOUBLE,
    TAG_CHAR_VECTOR,
    TAG_SHORT_VECTOR,
    TAG_INT_VECTOR,
    TAG_LONG_VECTOR,
    TAG_FLOAT_VECTOR,
    TAG_DOUBLE_VECTOR,
    TAG_END,
};

static const struct conversion_value tag_types[TAG_END] = {
    [TAG_CHAR] = {.bytes = 1},
    [TAG_SHORT] = {.bytes = 2},
    [TAG_INT] = {.bytes = 4},
    [TAG_LONG] = {.bytes = 8},
    [TAG_STRING] = {.bytes = 8},
    [TAG_POINTER] = {.bytes = 8},
    [TAG_FLOAT] = {.bytes = 4, .is_real = true},
    [TAG_DOUBLE] = {.bytes = 8, .is_real = true},
    [TAG_CHAR_VECTOR] = {.bytes = 1, .in_vector = true},
    [TAG_SHORT_VECTOR] = {.bytes = 2, .in_vector = true},
    [TAG_INT_VECTOR] = {.bytes = 4, .in_vector = true},
    [TAG_LONG_VECTOR] = {.bytes = 8, .in_vector = true},
    [TAG_FLOAT_VECTOR] = {.bytes = 4, .is_real = true, .in_vector = true},
    [TAG_DOUBLE_VECTOR] = {.bytes = 8, .is_real = true, .in_vector = true},
};

struct reader {
    const struct printf_source *source;
    size_t at, end;
    struct raw_text *text;
    bool saw_gap; /* something was missing, or may not have been written yet */
};

struct argument {
    struct conversion_value type;
    uint32_t count;
    const uint8_t *elements;
};

/* It ends at a NUL, or else after `room` bytes. */
struct string {
    const char *start;
    size_t room;
};

bool printf_output_afford(struct printf_output *output, size_t more_bytes)
{
    const size_t step_bytes = 16 * KIB, bytes = output->length + more_bytes;

    if (bytes <= output->expense.bytes)
        return true;

    struct error refusal;
    output->is_starved =
        output->is_starved || !expense_set(&output->expense, bytes + step_bytes, &refusal);
    return !output->is_starved;
}

/* The text is paid for twice, since it is copied to the output. */
static void append(struct raw_text *text, const char *bytes, size_t length)
{
    if (text->payer && !printf_output_afford(text->payer, 2 * (text->length + length)))
        text->limit = text->length;
    if (length > text->limit - text->length) {
        length = text->limit - text->length;
        text->full = true;
    }
    if (!length)
        return;
    if (length > text->capacity - text->length) {
        text->capacity = 2 * (text->length + length);
        text->bytes = xreallocarray(text->bytes, text->capacity, 1);
    }
    memcpy(text->bytes + text->length, bytes, length);
    text->length += length;
}

static void append_spaces(struct raw_text *text, size_t count)
{
    char spaces[CONVERSION_MAX_WIDTH];

    append(text, memset(spaces, ' ', count), count);
}

static const uint8_t *take(struct reader *reader, size_t size)
{
    if (!range_fits(reader->at, size, reader->end))
        return NULL;
    reader->at += size;
    return reader->source->buffer.map + reader->at - size;
}

static bool take_number(struct reader *reader, void *number, size_t size)
{
    const uint8_t *bytes = take(reader, size);

    return bytes && memcpy(number, bytes, size);
}

static bool find_string(const struct printf_source *source, uint64_t address, struct string *string)
{
    for (size_t i = 0; i < source->program_count; i++) {
        const struct program *program = source->programs[i];

        for (int segment = PROGRAM_SEGMENT_CONSTANTS; segment < PROGRAM_SEGMENT_COUNT; segment++) {
            uint64_t offset = address - program->segments[segment].address;

            if (offset < program->segment_bytes[segment]) {
                string->start = (const char *)program->segments[segment].map + offset;
                string->room = program->segment_bytes[segment] - offset;
                return true;
            }
        }
    }
    return false;
}

/* Nothing wider than a word is sure to be written at once. */
static void look_for_gap(struct reader *reader, const uint8_t *bytes, size_t size, size_t unit)
{
    const uint32_t unwritten = UNWRITTEN_WORD;

    unit = MIN(unit, WORD);
    for (size_t at = 0; at < size; at += unit)
        reader->saw_gap |= memcmp(bytes + at, &unwritten, unit) == 0;
}

/* Leaves the reader where it was unless a whole argument comes next. */
static bool take_argument(struct reader *reader, struct argument *argument)
{
    struct reader ahead = *reader;
    uint32_t tag;

    if (!take_number(&ahead, &tag, sizeof tag) || tag == 0 || tag >= TAG_END)
        return false;
    *argument = (struct argument){.type = tag_types[tag], .count = 1};
    if (argument->type.in_vector && (!take_number(&ahead, &argument->count, WORD) ||
                                     argument->count == 0 || argument->count > MAX_VECTOR_ELEMENTS))
        return false;

    /* Small elements lie side by side, but each has a word set aside for it. */
    argument->elements = take(&ahead, argument->count * MAX(argument->type.bytes, WORD));
    if (!argument->elements)
        return false;
    *reader = ahead;
    look_for_gap(reader, argument->elements, (size_t)argument->count * argument->type.bytes,
                 argument->type.bytes);
    return true;
}

static struct conversion_value element(const struct argument *argument, uint32_t index)
{
    struct conversion_value value = argument->type;

    memcpy(&value.bits, argument->elements + index * value.bytes, value.bytes);
    return value;
}

static void print_string(struct reader *reader, const struct conversion *conversion,
                         uint64_t address)
{
    bool left = strchr(conversion->flags, '-');
    struct string string;

    if (!find_string(reader->source, address, &string)) {
        string.start = address ? "(bad string)" : "(null)";
        string.room = strlen(string.start);
    } else if (conversion->precision >= 0) {
        string.room = MIN(string.room, (size_t)conversion->precision);
    }

    size_t length = strnlen(string.start, MIN(string.room, reader->text->limit + 1));
    size_t padding = length < (size_t)conversion->width ? conversion->width - length : 0;
    append_spaces(reader->text, left ? 0 : padding);
    append(reader->text, string.start, length);
    append_spaces(reader->text, left ? padding : 0);
}

/* False if the record lacks the arguments. */
static bool print_conversion(struct reader *reader, struct conversion *conversion)
{
    char text[CONVERSION_TEXT_SIZE];
    struct argument argument;

    if (conversion->width == CONVERSION_FROM_ARGUMENT) {
        if (!take_argument(reader, &argument))
            return false;
        conversion_set_width(conversion, (int32_t)element(&argument, 0).bits);
    }
    if (conversion->precision == CONVERSION_FROM_ARGUMENT) {
        if (!take_argument(reader, &argument))
            return false;
        conversion_set_precision(conversion, (int32_t)element(&argument, 0).bits);
    }
    if (!take_argument(reader, &argument))
        return false;

    for (uint32_t i = 0; i < argument.count; i++) {
        if (i > 0)
            append(reader->text, ",", 1);
        if (conversion->letter == 's')
            print_string(reader, conversion, element(&argument, i).bits);
        else
            append(reader->text, text, conversion_format(conversion, element(&argument, i), text));
    }
    return true;
}

/* What is no conversion, or has no argument, is printed as it stands. */
static void print_format(struct reader *reader, struct string format)
{
    const char *at = format.start, *end = at + format.room;

    while (at < end && *at && !reader->text->full) {
        struct conversion conversion;
        size_t length = 1;

        if (*at != '%') {
            while (at + length < end && at[length] && at[length] != '%' && length < KIB)
                length++;
            append(reader->text, at, length);
        } else if (at + 1 < end && at[1] == '%') {
            append(reader->text, at, 1);
            length = 2;
        } else {
            length += conversion_parse(&conversion, at + 1, end - at - 1);
            bool is_missing = length > 1 && !print_conversion(reader, &conversion);

            if (length == 1 || is_missing)
                append(reader->text, at, length);
            reader->saw_gap |= is_missing;
        }
        at += length;
    }
}

static bool take_format(struct reader *reader, struct string *format)
{
    struct reader ahead = *reader;
    uint64_t address;

    if (!take_number(&ahead, &address, sizeof address))
        return false;
    if (address >> 32 == INLINE_FORMAT >> 32) {
        format->room = (uint32_t)address;
        format->start = (const char *)take(&ahead, align_up(format->room, WORD));
        if (!format->start)
            return false;
        look_for_gap(&ahead, (const uint8_t *)format->start, format->room, 1);
    } else if (!find_string(reader->source, address, format)) {
        return false;
    }
    *reader = ahead;
    return true;
}

/* Records have no length. Past a bad one we go on word by word, since a thread that was stopped
 * leaves a gap before the records of the others. */
void records_format(const struct printf_source *source, size_t start, size_t end,
                    struct raw_text *text)
{
    struct reader reader = {source, start, end, text, false};
    struct argument surplus;
    struct string format;
    uint32_t word;

    while (!text->full) {
        if (take_format(&reader, &format))
            print_format(&reader, format);
        else if (take_argument(&reader, &surplus))
            continue;
        else if (!take_number(&reader, &word, sizeof word) || word == NO_ROOM)
            break;
        else if (word != 0 && word != UNWRITTEN_WORD)
            text->damaged = true;
    }
}

size_t records_format_whole(const struct printf_source *source, size_t start, size_t end,
                            struct raw_text *text)
{
    struct reader reader = {source, start, end, text, false};
    struct argument surplus;
    struct string format;

    for (;;) {
        const size_t at = reader.at, length = text->length;

        if (take_format(&reader, &format))
            print_format(&reader, format);
        else if (!take_argument(&reader, &surplus))
            return at;
        if (reader.saw_gap || text->full) {
            text->length = length;
            return at;
        }
    }
}
