/* Image formats: OpenCL's orders and channel types, and the surface formats that store them. */
#pragma once

#include "base/error.h"

/* The values are OpenCL's, as get_image_channel_order() gives them. */
enum hw_order {
    HW_ORDER_R = 0x10b0,
    HW_ORDER_A,
    HW_ORDER_RG,
    HW_ORDER_RA,
    HW_ORDER_RGB,
    HW_ORDER_RGBA,
    HW_ORDER_BGRA,
    HW_ORDER_ARGB,
    HW_ORDER_INTENSITY,
    HW_ORDER_LUMINANCE,
    HW_ORDER_RX,
    HW_ORDER_RGX,
    HW_ORDER_RGBX,
    HW_ORDER_DEPTH,
    HW_ORDER_DEPTH_STENCIL,
    HW_ORDER_SRGB,
    HW_ORDER_SRGBX,
    HW_ORDER_SRGBA,
    HW_ORDER_SBGRA,
    HW_ORDER_ABGR,
};

/* Likewise, as get_image_channel_data_type() gives them. */
enum hw_channel {
    HW_CHANNEL_SNORM_INT8 = 0x10d0,
    HW_CHANNEL_SNORM_INT16,
    HW_CHANNEL_UNORM_INT8,
    HW_CHANNEL_UNORM_INT16,
    HW_CHANNEL_UNORM_SHORT_565,
    HW_CHANNEL_UNORM_SHORT_555,
    HW_CHANNEL_UNORM_INT_101010,
    HW_CHANNEL_SIGNED_INT8,
    HW_CHANNEL_SIGNED_INT16,
    HW_CHANNEL_SIGNED_INT32,
    HW_CHANNEL_UNSIGNED_INT8,
    HW_CHANNEL_UNSIGNED_INT16,
    HW_CHANNEL_UNSIGNED_INT32,
    HW_CHANNEL_HALF_FLOAT,
    HW_CHANNEL_FLOAT,
    HW_CHANNEL_UNORM_INT24,
    HW_CHANNEL_UNORM_INT_101010_2,
};

enum hw_number {
    HW_NUMBER_UNORM,
    HW_NUMBER_SNORM,
    HW_NUMBER_UINT,
    HW_NUMBER_SINT,
    HW_NUMBER_FLOAT,
};

struct hw_format {
    enum hw_order order;
    enum hw_channel channel;
    uint16_t surface_format;
    enum hw_number number;
    uint8_t pixel_bytes;
    /* Red, green, blue and alpha within a little-endian pixel. One that is absent has no bits;
     * luminance and intensity give the same bits to several. */
    struct hw_component {
        uint8_t shift, bits;
    } components[4];
    bool srgb;      /* red, green and blue are encoded */
    bool read_only; /* only the sampler knows it */
};

#define HW_SURFACE_FORMAT_RAW 0x1ff

extern const struct hw_format hw_formats[];
extern const size_t hw_format_count;

/* From OpenCL's names in lower case. An InvalidJob's field is "order" or "channel". */
const struct hw_format *hw_format_by_name(const char *order, const char *channel,
                                          struct error *error);

/* NULL if it is none of ours. */
const struct hw_format *hw_format_by_surface_format(uint32_t surface_format);

const char *hw_order_name(enum hw_order order);
const char *hw_channel_name(enum hw_channel channel);
