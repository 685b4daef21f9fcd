/* Between pixels as they are stored and the four channels that a kernel sees. */
#pragma once

#include "hw/format.h"
#include "soft/image/lanes.h"

#define MAX_PIXEL_DWORDS 4

/* A pixel of one or two bytes is in the low bits of the first dword. */
struct pixels {
    union lanes dwords[MAX_PIXEL_DWORDS];
};

static inline unsigned pixel_dwords(const struct hw_format *format)
{
    return div_round_up(format->pixel_bytes, sizeof(uint32_t));
}

static inline bool pixel_is_integer(const struct hw_format *format)
{
    return format->number == HW_NUMBER_UINT || format->number == HW_NUMBER_SINT;
}

/* 1, as the format's channels have it. */
static inline uint32_t pixel_one(const struct hw_format *format)
{
    return pixel_is_integer(format) ? 1 : float_bits(1);
}

/* A channel that the format lacks is 0, but alpha is 1. */
void pixels_decode(const struct hw_format *format, bool decode_srgb, unsigned count,
                   const struct pixels *restrict pixels, struct texels *restrict texels);

/* Replaces the given channels of the pixels. It rounds to the nearest value, and saturates. */
void pixels_encode(const struct hw_format *format, unsigned channels, unsigned count,
                   const struct texels *restrict texels, struct pixels *restrict pixels);
