#include "hw/format.h"

#include <string.h>

#include "base/text.h"

/* In the order of their enums. */
static const char *const order_names[] = {
    "r",         "a",         "rg",    "ra",   "rgb",  "rgba",  "bgra",          "argb",
    "intensity", "luminance", "rx",    "rgx",  "rgbx", "depth", "depth_stencil", "srgb",
    "srgbx",     "srgba",     "sbgra", "abgr",
};

static const char *const channel_names[] = {
    "snorm_int8",      "snorm_int16",        "unorm_int8",     "unorm_int16",  "unorm_short_565",
    "unorm_short_555", "unorm_int_101010",   "signed_int8",    "signed_int16", "signed_int32",
    "unsigned_int8",   "unsigned_int16",     "unsigned_int32", "half_float",   "float",
    "unorm_int24",     "unorm_int_101010_2",
};

// clang-format off
/* How an order lays out channels of `n` bits. */
#define PIXEL(bits, ...) .pixel_bytes = (bits) / 8, .components = {__VA_ARGS__}
#define LAYOUT_R(n)         PIXEL(n, {0, n})
#define LAYOUT_DEPTH(n)     PIXEL(n, {0, n})
#define LAYOUT_A(n)         PIXEL(n, [3] = {0, n})
#define LAYOUT_LUMINANCE(n) PIXEL(n, {0, n}, {0, n}, {0, n})
#define LAYOUT_INTENSITY(n) PIXEL(n, {0, n}, {0, n}, {0, n}, {0, n})
#define LAYOUT_RG(n)        PIXEL(2 * (n), {0, n}, {n, n})
#define LAYOUT_RGBA(n)      PIXEL(4 * (n), {0, n}, {n, n}, {2 * (n), n}, {3 * (n), n})
#define LAYOUT_BGRA(n)      PIXEL(4 * (n), {2 * (n), n}, {n, n}, {0, n}, {3 * (n), n})
#define LAYOUT_SRGBA(n)     LAYOUT_RGBA(n), .srgb = true
#define LAYOUT_SBGRA(n)     LAYOUT_BGRA(n), .srgb = true

#define AS_UNORM_INT8(layout)     .number = HW_NUMBER_UNORM, layout(8)
#define AS_UNORM_INT16(layout)    .number = HW_NUMBER_UNORM, layout(16)
#define AS_SNORM_INT8(layout)     .number = HW_NUMBER_SNORM, layout(8)
#define AS_SNORM_INT16(layout)    .number = HW_NUMBER_SNORM, layout(16)
#define AS_SIGNED_INT8(layout)    .number = HW_NUMBER_SINT, layout(8)
#define AS_SIGNED_INT16(layout)   .number = HW_NUMBER_SINT, layout(16)
#define AS_SIGNED_INT32(layout)   .number = HW_NUMBER_SINT, layout(32)
#define AS_UNSIGNED_INT8(layout)  .number = HW_NUMBER_UINT, layout(8)
#define AS_UNSIGNED_INT16(layout) .number = HW_NUMBER_UINT, layout(16)
#define AS_UNSIGNED_INT32(layout) .number = HW_NUMBER_UINT, layout(32)
#define AS_HALF_FLOAT(layout)     .number = HW_NUMBER_FLOAT, layout(16)
#define AS_FLOAT(layout)          .number = HW_NUMBER_FLOAT, layout(32)
#define AS_UNORM_SHORT_565(_)     .number = HW_NUMBER_UNORM, PIXEL(16, {11, 5}, {5, 6}, {0, 5})
#define AS_UNORM_SHORT_555(_)     .number = HW_NUMBER_UNORM, PIXEL(16, {10, 5}, {5, 5}, {0, 5})
#define AS_UNORM_INT_101010(_)    .number = HW_NUMBER_UNORM, PIXEL(32, {20, 10}, {10, 10}, {0, 10})

#define FORMAT(order_, channel_, code) \
    HW_ORDER_##order_, HW_CHANNEL_##channel_, code, AS_##channel_(LAYOUT_##order_)
// clang-format on

const struct hw_format hw_formats[] = {
    {FORMAT(R, UNORM_INT8, 0x140)},
    {FORMAT(R, UNORM_INT16, 0x10a)},
    {FORMAT(R, SNORM_INT8, 0x141)},
    {FORMAT(R, SNORM_INT16, 0x10b)},
    {FORMAT(R, SIGNED_INT8, 0x142)},
    {FORMAT(R, SIGNED_INT16, 0x10c)},
    {FORMAT(R, SIGNED_INT32, 0x0d6)},
    {FORMAT(R, UNSIGNED_INT8, 0x143)},
    {FORMAT(R, UNSIGNED_INT16, 0x10d)},
    {FORMAT(R, UNSIGNED_INT32, 0x0d7)},
    {FORMAT(R, HALF_FLOAT, 0x10e)},
    {FORMAT(R, FLOAT, 0x0d8)},
    {FORMAT(RG, UNORM_INT8, 0x106)},
    {FORMAT(RG, UNORM_INT16, 0x0cc)},
    {FORMAT(RG, SNORM_INT8, 0x107)},
    {FORMAT(RG, SNORM_INT16, 0x0cd)},
    {FORMAT(RG, SIGNED_INT8, 0x108)},
    {FORMAT(RG, SIGNED_INT16, 0x0ce)},
    {FORMAT(RG, SIGNED_INT32, 0x086)},
    {FORMAT(RG, UNSIGNED_INT8, 0x109)},
    {FORMAT(RG, UNSIGNED_INT16, 0x0cf)},
    {FORMAT(RG, UNSIGNED_INT32, 0x087)},
    {FORMAT(RG, HALF_FLOAT, 0x0d0)},
    {FORMAT(RG, FLOAT, 0x085)},
    {FORMAT(RGBA, UNORM_INT8, 0x0c7)},
    {FORMAT(RGBA, UNORM_INT16, 0x080)},
    {FORMAT(RGBA, SNORM_INT8, 0x0c9)},
    {FORMAT(RGBA, SNORM_INT16, 0x081)},
    {FORMAT(RGBA, SIGNED_INT8, 0x0ca)},
    {FORMAT(RGBA, SIGNED_INT16, 0x082)},
    {FORMAT(RGBA, SIGNED_INT32, 0x001)},
    {FORMAT(RGBA, UNSIGNED_INT8, 0x0cb)},
    {FORMAT(RGBA, UNSIGNED_INT16, 0x083)},
    {FORMAT(RGBA, UNSIGNED_INT32, 0x002)},
    {FORMAT(RGBA, HALF_FLOAT, 0x084)},
    {FORMAT(RGBA, FLOAT, 0x000)},
    {FORMAT(BGRA, UNORM_INT8, 0x0c0)},
    {FORMAT(DEPTH, UNORM_INT16, 0x10a)},
    {FORMAT(DEPTH, FLOAT, 0x0d8)},
    {FORMAT(A, UNORM_INT8, 0x144)},
    {FORMAT(A, UNORM_INT16, 0x113), .read_only = true},
    {FORMAT(A, HALF_FLOAT, 0x117), .read_only = true},
    {FORMAT(A, FLOAT, 0x0e5), .read_only = true},
    {FORMAT(LUMINANCE, UNORM_INT8, 0x146), .read_only = true},
    {FORMAT(LUMINANCE, UNORM_INT16, 0x112), .read_only = true},
    {FORMAT(LUMINANCE, HALF_FLOAT, 0x116), .read_only = true},
    {FORMAT(LUMINANCE, FLOAT, 0x0e4), .read_only = true},
    {FORMAT(INTENSITY, UNORM_INT8, 0x145), .read_only = true},
    {FORMAT(INTENSITY, UNORM_INT16, 0x111), .read_only = true},
    {FORMAT(INTENSITY, HALF_FLOAT, 0x115), .read_only = true},
    {FORMAT(INTENSITY, FLOAT, 0x0e3), .read_only = true},
    {FORMAT(SRGBA, UNORM_INT8, 0x0c8), .read_only = true},
    {FORMAT(SBGRA, UNORM_INT8, 0x0c1), .read_only = true},
    {FORMAT(RGB, UNORM_SHORT_565, 0x100), .read_only = true},
    {FORMAT(RGB, UNORM_SHORT_555, 0x11a), .read_only = true},
    {FORMAT(RGB, UNORM_INT_101010, 0x0ee), .read_only = true},
};

const size_t hw_format_count = ARRAY_SIZE(hw_formats);

static bool find_name(const char *field, const char *name, const char *const *names, size_t count,
                      size_t *index, struct error *error)
{
    struct near_name near = {.given = name};

    for (*index = 0; *index < count; ++*index)
        if (strcmp(names[*index], name) == 0)
            return true;
    for (size_t i = 0; i < count; i++)
        near_name_offer(&near, names[i]);
    return FAIL(error, ERROR_INVALID_JOB, field, "there is no image %s \"%.64s\"%s", field, name,
                did_you_mean(&near, "\"%s\"", ""));
}

const struct hw_format *hw_format_by_name(const char *order, const char *channel,
                                          struct error *error)
{
    size_t order_index, channel_index;

    if (!find_name("order", order, order_names, ARRAY_SIZE(order_names), &order_index, error) ||
        !find_name("channel", channel, channel_names, ARRAY_SIZE(channel_names), &channel_index,
                   error))
        return NULL;

    for (size_t i = 0; i < hw_format_count; i++)
        if (hw_formats[i].order == HW_ORDER_R + order_index &&
            hw_formats[i].channel == HW_CHANNEL_SNORM_INT8 + channel_index)
            return &hw_formats[i];
    error_set(error, ERROR_UNSUPPORTED, "image-format",
              "Intel GPUs have no image format with order %s and channel %s", order, channel);
    return NULL;
}

const struct hw_format *hw_format_by_surface_format(uint32_t surface_format)
{
    for (size_t i = 0; i < hw_format_count; i++)
        if (hw_formats[i].surface_format == surface_format)
            return &hw_formats[i];
    return NULL;
}

const char *hw_order_name(enum hw_order order)
{
    return order_names[order - HW_ORDER_R];
}

const char *hw_channel_name(enum hw_channel channel)
{
    return channel_names[channel - HW_CHANNEL_SNORM_INT8];
}
