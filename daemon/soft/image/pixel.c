#include "soft/image/pixel.h"

#include <math.h>
#include <pthread.h>

#include "base/half.h"
#include "soft/bits.h"

/* Adding this to a smaller double leaves no room for a fraction, so the sum is rounded. */
#define ROUNDER 0x1.8p52

static float linear_from_srgb[UINT8_MAX + 1];

static void fill_srgb_table(void)
{
    for (unsigned code = 0; code <= UINT8_MAX; code++) {
        double encoded = (double)code / UINT8_MAX;

        linear_from_srgb[code] =
            encoded <= 0.04045 ? encoded / 12.92 : pow((encoded + 0.055) / 1.055, 2.4);
    }
}

static void decode_srgb_component(struct hw_component component, unsigned count,
                                  const union lanes *restrict in, union lanes *restrict out)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, fill_srgb_table);
    FOR_EACH_LANE(lane, count)
        out->value[lane] = linear_from_srgb[(uint8_t)(in->bits[lane] >> component.shift)];
}

/* A component never crosses a dword. */
static void decode_component(enum hw_number number, struct hw_component component, unsigned count,
                             const union lanes *restrict in, union lanes *restrict out)
{
    unsigned above = 32 - component.shift % 32 - component.bits, unused = 32 - component.bits;
    float largest = low_bits(component.bits - (number == HW_NUMBER_SNORM));

    if (number == HW_NUMBER_UNORM) {
        FOR_EACH_LANE(lane, count)
            out->value[lane] = (float)(int32_t)(in->bits[lane] << above >> unused) / largest;
        return;
    }
    if (number == HW_NUMBER_SNORM || number == HW_NUMBER_SINT)
        FOR_EACH_LANE(lane, count)
            out->whole[lane] = (int32_t)(in->bits[lane] << above) >> unused;
    else
        FOR_EACH_LANE(lane, count)
            out->bits[lane] = in->bits[lane] << above >> unused;

    if (number == HW_NUMBER_SNORM)
        FOR_EACH_LANE(lane, count)
            out->value[lane] = MAX((float)out->whole[lane], -largest) / largest;
    else if (number == HW_NUMBER_FLOAT && component.bits == 16)
        FOR_EACH_LANE(lane, count)
            out->value[lane] = half_to_float(out->bits[lane]);
}

LANE_STEP void pixels_decode(const struct hw_format *format, bool decode_srgb, unsigned count,
                             const struct pixels *restrict pixels, struct texels *restrict texels)
{
    for (unsigned channel = 0; channel < CHANNEL_COUNT; channel++) {
        struct hw_component component = format->components[channel];
        const union lanes *in = &pixels->dwords[component.shift / 32];
        union lanes *out = &texels->channels[channel];

        if (!component.bits)
            lanes_fill(out, count, channel == ALPHA ? pixel_one(format) : 0);
        else if (format->srgb && decode_srgb && channel != ALPHA)
            decode_srgb_component(component, count, in, out);
        else
            decode_component(format->number, component, count, in, out);
    }
}

/* The product is exact in a double, so the value is rounded once. NaN becomes 0. */
static void encode_normalized(float lowest, uint32_t largest, unsigned count,
                              const union lanes *restrict in, union lanes *restrict out)
{
    FOR_EACH_LANE(lane, count) {
        float value = isnan(in->value[lane]) ? 0 : in->value[lane];

        value = MAX(value, lowest);
        value = MIN(value, 1);
        out->whole[lane] = (int32_t)((double)value * largest + ROUNDER - ROUNDER);
    }
}

static void encode_component(enum hw_number number, unsigned bits, unsigned count,
                             const union lanes *restrict in, union lanes *restrict out)
{
    uint32_t largest = low_bits(bits);
    int32_t largest_signed = largest >> 1;

    if (number == HW_NUMBER_UNORM)
        encode_normalized(0, largest, count, in, out);
    else if (number == HW_NUMBER_SNORM)
        encode_normalized(-1, largest_signed, count, in, out);
    else if (number == HW_NUMBER_SINT)
        FOR_EACH_LANE(lane, count)
            out->whole[lane] = CLAMP(in->whole[lane], -largest_signed - 1, largest_signed);
    else if (number == HW_NUMBER_FLOAT && bits == 16)
        FOR_EACH_LANE(lane, count)
            out->bits[lane] = half_from_double(in->value[lane]);
    else
        FOR_EACH_LANE(lane, count)
            out->bits[lane] = MIN(in->bits[lane], largest);
}

LANE_STEP void pixels_encode(const struct hw_format *format, unsigned channels, unsigned count,
                             const struct texels *restrict texels, struct pixels *restrict pixels)
{
    FOR_EACH_BIT(channel, channels) {
        struct hw_component component = format->components[channel];
        uint32_t *dwords = pixels->dwords[component.shift / 32].bits;
        unsigned shift = component.shift % 32;
        uint32_t mask = low_bits(component.bits) << shift;
        union lanes codes;

        if (!component.bits)
            continue;
        encode_component(format->number, component.bits, count, &texels->channels[channel], &codes);
        FOR_EACH_LANE(lane, count)
            dwords[lane] = (dwords[lane] & ~mask) | (codes.bits[lane] << shift & mask);
    }
}
