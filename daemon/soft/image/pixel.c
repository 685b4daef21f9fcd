#include "soft/image/pixel.h"

#include <math.h>
#include <pthread.h>
#include <string.h>

#include "base/half.h"

static float linear_from_srgb[UINT8_MAX + 1];

static void fill_srgb_table(void)
{
    for (unsigned code = 0; code <= UINT8_MAX; code++) {
        double encoded = (double)code / UINT8_MAX;

        linear_from_srgb[code] =
            encoded <= 0.04045 ? encoded / 12.92 : pow((encoded + 0.055) / 1.055, 2.4);
    }
}

static uint32_t float_bits(float value)
{
    return (union texel){.value = {value}}.bits[0];
}

uint32_t pixel_one(const struct hw_format *format)
{
    return pixel_is_integer(format) ? 1 : float_bits(1);
}

/* A component never crosses a dword. Sizes are spelt out so that each copy is one move. */
static inline uint32_t load_dword(const uint8_t *pixel, unsigned pixel_bytes, unsigned index)
{
    uint32_t dword;
    uint16_t word;

    if (pixel_bytes == 1)
        return *pixel;
    if (pixel_bytes == 2) {
        memcpy(&word, pixel, sizeof(word));
        return word;
    }
    memcpy(&dword, pixel + index * sizeof(dword), sizeof(dword));
    return dword;
}

static inline void store_dword(uint8_t *pixel, unsigned pixel_bytes, unsigned index, uint32_t dword)
{
    if (pixel_bytes == 1)
        *pixel = dword;
    else if (pixel_bytes == 2)
        memcpy(pixel, &(uint16_t){dword}, sizeof(uint16_t));
    else
        memcpy(pixel + index * sizeof(dword), &dword, sizeof(dword));
}

static inline uint32_t decode_component(enum hw_number number, uint32_t code, unsigned bits)
{
    int32_t signed_code = (int32_t)(code << (32 - bits)) >> (32 - bits);
    uint32_t largest = low_bits(bits);

    switch (number) {
    case HW_NUMBER_UNORM:
        return float_bits((float)code / (float)largest);
    case HW_NUMBER_SNORM:
        return float_bits(MAX((float)signed_code / (float)(largest >> 1), -1.0f));
    case HW_NUMBER_SINT:
        return signed_code;
    case HW_NUMBER_FLOAT:
        return bits == 16 ? float_bits(half_to_float(code)) : code;
    default:
        return code;
    }
}

union texel pixel_decode(const struct hw_format *format, const uint8_t *pixel, bool decode_srgb)
{
    static pthread_once_t srgb_table_once = PTHREAD_ONCE_INIT;
    union texel texel = {.bits[ALPHA] = pixel_one(format)};
    bool srgb = format->srgb && decode_srgb;

    if (srgb)
        pthread_once(&srgb_table_once, fill_srgb_table);
    for (unsigned channel = 0; channel < CHANNEL_COUNT; channel++) {
        struct hw_component component = format->components[channel];

        if (!component.bits)
            continue;

        uint32_t dword = load_dword(pixel, format->pixel_bytes, component.shift / 32);
        uint32_t code = dword >> component.shift % 32 & low_bits(component.bits);

        if (srgb && channel != ALPHA)
            texel.value[channel] = linear_from_srgb[code];
        else
            texel.bits[channel] = decode_component(format->number, code, component.bits);
    }
    return texel;
}

union texel pixel_restrict(const struct hw_format *format, union texel color)
{
    const struct hw_component *components = format->components;
    union texel texel = {.bits[ALPHA] = pixel_one(format)};

    for (unsigned channel = 0; channel < CHANNEL_COUNT; channel++) {
        bool repeats_red =
            components[RED].bits && components[channel].shift == components[RED].shift;

        if (components[channel].bits)
            texel.bits[channel] = color.bits[repeats_red ? RED : channel];
    }
    return texel;
}

/* The product is exact in a double, so the value is rounded once. NaN becomes 0. */
static inline uint32_t encode_normalized(float value, float lowest, uint32_t largest)
{
    if (isnan(value))
        return 0;
    return lrint((double)CLAMP(value, lowest, 1.0f) * largest);
}

static inline uint32_t encode_component(enum hw_number number, union texel texel, unsigned channel,
                                        unsigned bits)
{
    uint32_t largest = low_bits(bits), given = texel.bits[channel];
    int32_t largest_signed = largest >> 1;

    switch (number) {
    case HW_NUMBER_UNORM:
        return encode_normalized(texel.value[channel], 0, largest);
    case HW_NUMBER_SNORM:
        return encode_normalized(texel.value[channel], -1, largest_signed);
    case HW_NUMBER_SINT:
        return CLAMP((int32_t)given, -largest_signed - 1, largest_signed);
    case HW_NUMBER_FLOAT:
        return bits == 16 ? half_from_double(texel.value[channel]) : given;
    default:
        return MIN(given, largest);
    }
}

void pixel_encode(const struct hw_format *format, uint8_t *pixel, union texel texel,
                  unsigned channels)
{
    for (unsigned channel = 0; channel < CHANNEL_COUNT; channel++) {
        struct hw_component component = format->components[channel];

        if (!component.bits || !(channels >> channel & 1))
            continue;

        unsigned index = component.shift / 32, shift = component.shift % 32;
        uint32_t mask = low_bits(component.bits) << shift;
        uint32_t code = encode_component(format->number, texel, channel, component.bits);
        uint32_t dword = load_dword(pixel, format->pixel_bytes, index);

        store_dword(pixel, format->pixel_bytes, index, (dword & ~mask) | (code << shift & mask));
    }
}
