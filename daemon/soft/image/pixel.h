/* Between a pixel in memory and the four channels that a kernel sees. */
#pragma once

#include "hw/format.h"

enum {
    RED,
    GREEN,
    BLUE,
    ALPHA,
    CHANNEL_COUNT,
    ALL_CHANNELS = (1 << CHANNEL_COUNT) - 1,
};

/* Integer formats use `bits`, and all others `value`. */
union texel {
    float value[CHANNEL_COUNT];
    uint32_t bits[CHANNEL_COUNT];
};

static inline bool pixel_is_integer(const struct hw_format *format)
{
    return format->number == HW_NUMBER_UINT || format->number == HW_NUMBER_SINT;
}

/* 1, as the format's channels have it. */
uint32_t pixel_one(const struct hw_format *format);

/* A channel that the format lacks is 0, but alpha is 1. */
union texel pixel_decode(const struct hw_format *format, const uint8_t *pixel, bool decode_srgb);

/* A colour from outside the image, as if it had been stored: it has only the format's channels. */
union texel pixel_restrict(const struct hw_format *format, union texel color);

/* Rounds to the nearest value and saturates. Channels outside the mask stay as they are. */
void pixel_encode(const struct hw_format *format, uint8_t *pixel, union texel texel,
                  unsigned channels);
