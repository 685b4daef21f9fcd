#include "launch/conversion.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

/* Anything longer is no conversion, so that the work stays in step with the output. */
#define MAX_CONVERSION_LENGTH 48

#define HOST_FORMAT_SIZE sizeof "%-+ #0*.*llx"

static const struct {
    const char *text;
    unsigned bytes;
} length_modifiers[] = {
    {"hh", 1}, {"hl", 4}, {"h", 2}, {"ll", 8}, {"l", 8}, {"z", 8}, {"t", 8}, {"j", 8}, {"L", 8},
};

static bool is_one_of(char character, const char *set)
{
    return character && strchr(set, character);
}

static void add_flag(struct conversion *conversion, char flag)
{
    if (!strchr(conversion->flags, flag))
        conversion->flags[strlen(conversion->flags)] = flag;
}

static int parse_number(const char **at, int if_absent)
{
    int number = 0;

    if (**at == '*') {
        ++*at;
        return CONVERSION_FROM_ARGUMENT;
    }
    if (!is_one_of(**at, "0123456789"))
        return if_absent;
    for (; is_one_of(**at, "0123456789"); ++*at)
        number = MIN(number * 10 + (**at - '0'), CONVERSION_MAX_WIDTH);
    return number;
}

size_t conversion_parse(struct conversion *conversion, const char *format, size_t length)
{
    char text[MAX_CONVERSION_LENGTH + 1] = "";
    const char *at = memcpy(text, format, MIN(length, MAX_CONVERSION_LENGTH));

    *conversion = (struct conversion){.precision = CONVERSION_UNSET};
    while (is_one_of(*at, "-+ #0"))
        add_flag(conversion, *at++);
    conversion->width = parse_number(&at, 0);
    if (*at == '.') {
        at++;
        conversion->precision = parse_number(&at, 0);
    }

    /* The record has the vector's true length. */
    if (*at == 'v')
        at += 1 + strspn(at + 1, "0123456789");

    for (size_t i = 0; i < ARRAY_SIZE(length_modifiers) && !conversion->integer_bytes; i++) {
        size_t modifier_length = strlen(length_modifiers[i].text);

        if (strncmp(at, length_modifiers[i].text, modifier_length) == 0) {
            conversion->integer_bytes = length_modifiers[i].bytes;
            at += modifier_length;
        }
    }
    conversion->letter = *at;
    return is_one_of(*at, "diouxXaAeEfFgGcspn") ? at + 1 - text : 0;
}

void conversion_set_width(struct conversion *conversion, int32_t width)
{
    if (width < 0)
        add_flag(conversion, '-');
    conversion->width = MIN(llabs(width), CONVERSION_MAX_WIDTH);
}

void conversion_set_precision(struct conversion *conversion, int32_t precision)
{
    conversion->precision = CLAMP(precision, CONVERSION_UNSET, CONVERSION_MAX_WIDTH);
}

static int64_t sign_extend(uint64_t bits, unsigned bytes)
{
    unsigned spare = (sizeof bits - bytes) * CHAR_BIT;

    return (int64_t)(bits << spare) >> spare;
}

static double as_real(struct conversion_value value)
{
    union {
        uint64_t bits;
        double real;
        float single;
    } number = {value.bits};

    if (!value.is_real)
        return (double)sign_extend(value.bits, value.bytes);
    return value.bytes == sizeof(double) ? number.real : number.single;
}

static int format_integer(const struct conversion *conversion, struct conversion_value value,
                          char text[CONVERSION_TEXT_SIZE])
{
    unsigned named = conversion->integer_bytes ?: value.in_vector ? value.bytes : sizeof(int32_t);
    unsigned bytes = MIN(named, value.bytes);
    uint64_t bits = is_one_of(conversion->letter, "di") ? (uint64_t)sign_extend(value.bits, bytes)
                                                        : value.bits & low_bits(bytes * CHAR_BIT);
    char format[HOST_FORMAT_SIZE];

    snprintf(format, sizeof format, "%%%s*.*ll%c", conversion->flags, conversion->letter);
    return snprintf(text, CONVERSION_TEXT_SIZE, format, conversion->width, conversion->precision,
                    (unsigned long long)bits);
}

static int format_real(const struct conversion *conversion, struct conversion_value value,
                       char text[CONVERSION_TEXT_SIZE])
{
    char format[HOST_FORMAT_SIZE];

    snprintf(format, sizeof format, "%%%s*.*%c", conversion->flags, conversion->letter);
    return snprintf(text, CONVERSION_TEXT_SIZE, format, conversion->width, conversion->precision,
                    as_real(value));
}

size_t conversion_format(const struct conversion *conversion, struct conversion_value value,
                         char text[CONVERSION_TEXT_SIZE])
{
    int width = strchr(conversion->flags, '-') ? -conversion->width : conversion->width;
    char pointer[sizeof "0xffffffffffffffff"];
    int length;

    if (is_one_of(conversion->letter, "diouxX")) {
        length = format_integer(conversion, value, text);
    } else if (conversion->letter == 'c') {
        length = snprintf(text, CONVERSION_TEXT_SIZE, "%*c", width, (unsigned char)value.bits);
    } else if (conversion->letter == 'p') {
        snprintf(pointer, sizeof pointer, "0x%" PRIx64, value.bits);
        length = snprintf(text, CONVERSION_TEXT_SIZE, "%*s", width, pointer);
    } else if (conversion->letter == 'n') {
        length = snprintf(text, CONVERSION_TEXT_SIZE, "%%n");
    } else {
        length = format_real(conversion, value, text);
    }
    return CLAMP(length, 0, CONVERSION_TEXT_SIZE - 1);
}
