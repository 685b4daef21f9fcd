#include "base/text.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum {
    SHORT_TAIL_BYTES = 32
};

static bool is_continuation(char byte)
{
    return ((uint8_t)byte & 0xc0) == 0x80;
}

size_t text_decode(const char *text, size_t length, uint32_t *code_point)
{
    static const uint32_t smallest[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    const uint8_t *bytes = (const uint8_t *)text;

    if (length == 0)
        return 0;
    if (bytes[0] < 0x80) {
        *code_point = bytes[0];
        return 1;
    }
    size_t size = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8 || size > length)
        return 0;

    uint32_t value = bytes[0] & low_bits(7 - size);
    for (size_t i = 1; i < size; i++) {
        if (!is_continuation(text[i]))
            return 0;
        value = value << 6 | (bytes[i] & 0x3f);
    }
    bool surrogate = value >= 0xd800 && value <= 0xdfff;
    if (value < smallest[size] || value > 0x10ffff || surrogate)
        return 0;
    *code_point = value;
    return size;
}

bool text_is_control(uint32_t code_point)
{
    bool c0_or_c1 = code_point < 0x20 || (code_point >= 0x7f && code_point <= 0x9f);
    bool separator_or_bidi = (code_point >= 0x2028 && code_point <= 0x202e) ||
                             (code_point >= 0x2066 && code_point <= 0x2069);

    return c0_or_c1 || separator_or_bidi;
}

void text_escape(char *out, size_t size, const char *text, size_t length)
{
    size_t used = 0;

    for (size_t at = 0; at < length;) {
        uint32_t code_point;
        size_t taken = text_decode(text + at, length - at, &code_point);
        bool plain = taken && !text_is_control(code_point);
        size_t needed = plain ? taken : strlen("\\xNN");

        if (used + needed >= size)
            break;
        if (plain)
            memcpy(out + used, text + at, taken);
        else
            snprintf(out + used, needed + 1, "\\x%02x", (uint8_t)text[at]);
        used += needed;
        at += plain ? taken : 1;
    }
    out[used] = '\0';
}

const char *text_shorten(char out[TEXT_SHORT_SIZE], const char *name)
{
    size_t length = strlen(name);

    if (length < TEXT_SHORT_SIZE)
        return name;

    int head = TEXT_SHORT_SIZE - sizeof "..." - SHORT_TAIL_BYTES;
    const char *tail = name + length - SHORT_TAIL_BYTES;
    while (head && is_continuation(name[head]))
        head--;
    while (is_continuation(*tail))
        tail++;
    snprintf(out, TEXT_SHORT_SIZE, "%.*s...%s", head, name, tail);
    return out;
}

static bool same_letter(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Insertions, deletions, changes and swaps of neighbours count one each; case counts nothing. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    uint8_t cost[NEAR_NAME_MAX_LENGTH + 1][NEAR_NAME_MAX_LENGTH + 1] = {0};

    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            int best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
            int changed = cost[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]);
            best = MIN(best, changed);
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
                same_letter(a[i - 2], b[j - 1]))
                best = MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    }
    return cost[a_length][b_length];
}

void near_name_offer(struct near_name *search, const char *candidate)
{
    size_t given_length = strlen(search->given), length = strlen(candidate);

    if (MAX(given_length, length) > NEAR_NAME_MAX_LENGTH)
        return;
    size_t distance = edit_distance(search->given, given_length, candidate, length);
    bool close = distance <= (MAX(given_length, length) + 2) / 3 && distance < length;
    if (close && (!search->best || distance < search->distance)) {
        search->best = candidate;
        search->distance = distance;
    }
}

const char *did_you_mean(struct near_name *search, const char *format, const char *otherwise)
{
    char name[NEAR_NAME_MAX_LENGTH + 8];

    if (!search->best)
        return otherwise;
    snprintf(name, sizeof name, format, search->best);
    snprintf(search->advice, sizeof search->advice, "; did you mean %s?", name);
    return search->advice;
}
