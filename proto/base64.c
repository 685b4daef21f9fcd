#include "proto/base64.h"

static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

/* Each digit's value plus one, so that 0 marks the characters that are not digits. */
#define FROM(first, value) [first] = ((value) + 1)
#define FROM_2(first, value) FROM(first, value), FROM((first) + 1, (value) + 1)
#define FROM_8(first, value)                                                                  \
    FROM_2(first, value), FROM_2((first) + 2, (value) + 2), FROM_2((first) + 4, (value) + 4), \
        FROM_2((first) + 6, (value) + 6)
#define LETTERS(first, value)                                                                   \
    FROM_8(first, value), FROM_8((first) + 8, (value) + 8), FROM_8((first) + 16, (value) + 16), \
        FROM_2((first) + 24, (value) + 24)

static const uint8_t digits[256] = {
    LETTERS('A', 0), LETTERS('a', 26), FROM_8('0', 52),
    FROM_2('8', 60), FROM('+', 62),    FROM('/', 63),
};

static void encode_group(char *out, uint32_t group)
{
    out[0] = alphabet[group >> 18];
    out[1] = alphabet[group >> 12 & 63];
    out[2] = alphabet[group >> 6 & 63];
    out[3] = alphabet[group & 63];
}

void base64_encode(char *out, const void *bytes, size_t size)
{
    const uint8_t *in = bytes;

    for (; size >= 3; size -= 3, in += 3, out += 4)
        encode_group(out, in[0] << 16 | in[1] << 8 | in[2]);
    if (size) {
        encode_group(out, in[0] << 16 | (size == 2 ? in[1] << 8 : 0));
        out[3] = '=';
        if (size == 1)
            out[2] = '=';
    }
}

static size_t length_without_padding(const char *text, size_t length)
{
    if (length == 0 || length % 4 || text[length - 1] != '=')
        return length;
    return length - (text[length - 2] == '=' ? 2 : 1);
}

size_t base64_decoded_size(const char *text, size_t length)
{
    return length_without_padding(text, length) * 3 / 4;
}

/* Two to four digits make one to three bytes. */
static inline bool decode_group(uint8_t *out, const char *text, size_t count)
{
    uint32_t group = 0;

    for (size_t i = 0; i < count; i++) {
        uint32_t digit = digits[(uint8_t)text[i]];
        if (!digit)
            return false;
        group |= (digit - 1) << (18 - 6 * i);
    }
    for (size_t i = 0; out && i < count - 1; i++)
        out[i] = group >> (16 - 8 * i);
    return true;
}

bool base64_decode(void *out, const char *text, size_t length)
{
    uint8_t *next = out;

    for (length = length_without_padding(text, length); length >= 4; length -= 4, text += 4) {
        if (!decode_group(next, text, 4))
            return false;
        if (next)
            next += 3;
    }
    return length == 0 || (length > 1 && decode_group(next, text, length));
}
