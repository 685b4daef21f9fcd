/* SPDX-License-Identifier: MIT */
#include "opencl/format.h"

#include <limits.h>
#include <math.h>
#include <string.h>

#include "base/half.h"

enum encoding {
    UNORM,
    SNORM,
    SIGNED,
    UNSIGNED,
    REAL,
};

#define TYPE_BIT(type) (1U << (CL_##type - CL_SNORM_INT8))

/* Sets of channel types. */
enum {
    PACKED_RGB = TYPE_BIT(UNORM_SHORT_565) | TYPE_BIT(UNORM_SHORT_555) | TYPE_BIT(UNORM_INT_101010),
    BYTES = TYPE_BIT(UNORM_INT8) | TYPE_BIT(SNORM_INT8) | TYPE_BIT(SIGNED_INT8) |
            TYPE_BIT(UNSIGNED_INT8),
    FRACTIONS = TYPE_BIT(UNORM_INT8) | TYPE_BIT(UNORM_INT16) | TYPE_BIT(SNORM_INT8) |
                TYPE_BIT(SNORM_INT16) | TYPE_BIT(HALF_FLOAT) | TYPE_BIT(FLOAT),
    PLAIN = BYTES | FRACTIONS | TYPE_BIT(SIGNED_INT16) | TYPE_BIT(SIGNED_INT32) |
            TYPE_BIT(UNSIGNED_INT16) | TYPE_BIT(UNSIGNED_INT32),
};

static const struct order {
    cl_channel_order number;
    const char *name;
    const char *channels;    /* as they lie in memory */
    unsigned types;          /* that OpenCL allows with it */
    cl_channel_order linear; /* if it is sRGB */
} orders[] = {
    {CL_R, "r", "r", PLAIN, 0},
    {CL_A, "a", "a", PLAIN, 0},
    {CL_RG, "rg", "rg", PLAIN, 0},
    {CL_RA, "ra", "ra", PLAIN, 0},
    {CL_RGB, "rgb", "rgb", PACKED_RGB, 0},
    {CL_RGBA, "rgba", "rgba", PLAIN | TYPE_BIT(UNORM_INT_101010_2), 0},
    {CL_BGRA, "bgra", "bgra", BYTES, 0},
    {CL_ARGB, "argb", "argb", BYTES, 0},
    {CL_ABGR, "abgr", "abgr", BYTES, 0},
    {CL_INTENSITY, "intensity", "r", FRACTIONS, 0},
    {CL_LUMINANCE, "luminance", "r", FRACTIONS, 0},
    {CL_DEPTH, "depth", "r", TYPE_BIT(UNORM_INT16) | TYPE_BIT(FLOAT), 0},
    {CL_Rx, "rx", "rx", PLAIN, 0},
    {CL_RGx, "rgx", "rgx", PLAIN, 0},
    {CL_RGBx, "rgbx", "rgbx", PACKED_RGB, 0},
    {CL_sRGB, "srgb", "rgb", TYPE_BIT(UNORM_INT8), CL_RGB},
    {CL_sRGBx, "srgbx", "rgbx", TYPE_BIT(UNORM_INT8), CL_RGBx},
    {CL_sRGBA, "srgba", "rgba", TYPE_BIT(UNORM_INT8), CL_RGBA},
    {CL_sBGRA, "sbgra", "bgra", TYPE_BIT(UNORM_INT8), CL_BGRA},
};

static const struct type {
    cl_channel_type number;
    const char *name;
    enum encoding encoding;
    uint8_t bytes;          /* of a channel, or of a packed pixel */
    uint8_t packed_bits[4]; /* of its channels, the most significant first */
} types[] = {
    {CL_SNORM_INT8, "snorm_int8", SNORM, 1, {0}},
    {CL_SNORM_INT16, "snorm_int16", SNORM, 2, {0}},
    {CL_UNORM_INT8, "unorm_int8", UNORM, 1, {0}},
    {CL_UNORM_INT16, "unorm_int16", UNORM, 2, {0}},
    {CL_UNORM_SHORT_565, "unorm_short_565", UNORM, 2, {5, 6, 5}},
    {CL_UNORM_SHORT_555, "unorm_short_555", UNORM, 2, {5, 5, 5}},
    {CL_UNORM_INT_101010, "unorm_int_101010", UNORM, 4, {10, 10, 10}},
    {CL_UNORM_INT_101010_2, "unorm_int_101010_2", UNORM, 4, {10, 10, 10, 2}},
    {CL_SIGNED_INT8, "signed_int8", SIGNED, 1, {0}},
    {CL_SIGNED_INT16, "signed_int16", SIGNED, 2, {0}},
    {CL_SIGNED_INT32, "signed_int32", SIGNED, 4, {0}},
    {CL_UNSIGNED_INT8, "unsigned_int8", UNSIGNED, 1, {0}},
    {CL_UNSIGNED_INT16, "unsigned_int16", UNSIGNED, 2, {0}},
    {CL_UNSIGNED_INT32, "unsigned_int32", UNSIGNED, 4, {0}},
    {CL_HALF_FLOAT, "half_float", REAL, 2, {0}},
    {CL_FLOAT, "float", REAL, 4, {0}},
};

/* The first row of a table for which the condition holds of `row`, or NULL. */
#define FIND(table, condition)                                    \
    ({                                                            \
        __typeof__(&(table)[0]) row = (table);                    \
        while (row < (table) + ARRAY_SIZE(table) && !(condition)) \
            row++;                                                \
        row < (table) + ARRAY_SIZE(table) ? row : NULL;           \
    })

static const struct order *find_order(cl_channel_order number)
{
    return FIND(orders, row->number == number);
}

static const struct type *find_type(cl_channel_type number)
{
    return FIND(types, row->number == number);
}

size_t format_pixel_bytes(cl_image_format format)
{
    const struct order *order = find_order(format.image_channel_order);
    const struct type *type = find_type(format.image_channel_data_type);

    if (!order || !type || !(order->types >> (type->number - CL_SNORM_INT8) & 1))
        return 0;
    return type->bytes * (type->packed_bits[0] ? 1 : strlen(order->channels));
}

static cl_channel_order plain_order(cl_channel_order number)
{
    return number == CL_DEPTH ? CL_R : find_order(number)->linear ?: number;
}

bool format_orders_match(cl_channel_order a, cl_channel_order b)
{
    return plain_order(a) == plain_order(b);
}

bool device_format(cl_device_id device, size_t index, cl_image_format *format, bool *writable)
{
    const json_t *entry = member_at(device->images, "formats", index);
    const char *order_name = member_string(entry, "order") ?: "";
    const char *type_name = member_string(entry, "channel") ?: "";
    const struct order *order = FIND(orders, strcmp(row->name, order_name) == 0);
    const struct type *type = FIND(types, strcmp(row->name, type_name) == 0);

    *format = (cl_image_format){order ? order->number : 0, type ? type->number : 0};
    *writable = member_is_true(entry, "writable");
    return entry;
}

void format_names(cl_image_format format, struct zebind_image *image)
{
    image->order = find_order(format.image_channel_order)->name;
    image->channel = find_type(format.image_channel_data_type)->name;
}

static double srgb_from_linear(double value)
{
    return value < 0.0031308 ? 12.92 * value : 1.055 * pow(value, 1 / 2.4) - 0.055;
}

/* Whatever rounding mode the program has set. */
static uint32_t normalize(double value, double lowest, uint64_t highest)
{
    return isnan(value) ? 0 : (int32_t)roundeven((float)(CLAMP(value, lowest, 1) * highest));
}

static uint32_t encode(uint32_t raw, enum encoding encoding, unsigned bits, bool is_srgb)
{
    const int64_t highest_signed = low_bits(bits - 1);
    float real;

    memcpy(&real, &raw, sizeof real);
    switch (encoding) {
    case UNORM:
        return normalize(is_srgb ? srgb_from_linear(real) : real, 0, low_bits(bits));
    case SNORM:
        return normalize(real, -1, highest_signed);
    case SIGNED:
        return CLAMP((int32_t)raw, -highest_signed - 1, highest_signed);
    case UNSIGNED:
        return MIN(raw, low_bits(bits));
    default:
        return bits == sizeof real * CHAR_BIT ? raw : half_from_double(real);
    }
}

void format_pack(cl_image_format format, const void *colour, uint8_t pixel[MAX_PIXEL_BYTES])
{
    static const char components[] = "rgba";
    const struct order *order = find_order(format.image_channel_order);
    const struct type *type = find_type(format.image_channel_data_type);
    uint32_t packed = 0;

    for (size_t i = 0; order->channels[i]; i++) {
        const char channel = order->channels[i];
        const unsigned bits = type->packed_bits[i] ?: type->bytes * CHAR_BIT;
        const char *component = strchr(components, channel);
        uint32_t value = 0;

        if (component) {
            memcpy(&value, (const uint32_t *)colour + (component - components), sizeof value);
            value = encode(value, type->encoding, bits, order->linear && channel != 'a');
        }
        if (type->packed_bits[0]) {
            packed = packed * (low_bits(bits) + 1) + value;
            memcpy(pixel, &packed, type->bytes);
        } else {
            memcpy(pixel + i * type->bytes, &value, type->bytes);
        }
    }
}
