/* One conversion of OpenCL C's printf. The host's printf only ever sees a format that we built. */
#pragma once

#include "base/macro.h"

/* Widths and precisions are cut to this. */
#define CONVERSION_MAX_WIDTH 1024

/* Holds the widest: a double's 309 digits, and the full precision after them. */
#define CONVERSION_TEXT_SIZE (CONVERSION_MAX_WIDTH + 320)

#define CONVERSION_FROM_ARGUMENT (-2) /* "*" */
#define CONVERSION_UNSET (-1)

struct conversion {
    char flags[sizeof "-+ #0"];
    int width, precision;
    unsigned integer_bytes; /* that the length modifier names; 0 without one */
    char letter;
};

/* One scalar, or one element of a vector. */
struct conversion_value {
    uint64_t bits;
    unsigned bytes;
    bool is_real;
    bool in_vector;
};

/* `format` starts after the "%". Returns the length of the conversion, or 0 if it is none. */
size_t conversion_parse(struct conversion *conversion, const char *format, size_t length);

/* For a width or precision that came as an argument. */
void conversion_set_width(struct conversion *conversion, int32_t width);
void conversion_set_precision(struct conversion *conversion, int32_t precision);

/* Takes any letter but "s". Returns the length, which counts a NUL that "%c" gave. */
size_t conversion_format(const struct conversion *conversion, struct conversion_value value,
                         char text[CONVERSION_TEXT_SIZE]);
