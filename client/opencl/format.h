/* SPDX-License-Identifier: MIT */
/* Image formats: OpenCL's numbers, the daemon's names, and a colour as a pixel. */
#pragma once

#include "opencl/device.h"

#define MAX_PIXEL_BYTES 16

/* 0 if OpenCL has no such format. */
size_t format_pixel_bytes(cl_image_format format);

/* Whether an image of one order can be seen as the other. */
bool format_orders_match(cl_channel_order a, cl_channel_order b);

/* The device's formats, by index. Returns false past the last. */
bool device_format(cl_device_id device, size_t index, cl_image_format *format, bool *writable);

/* These are for a format that a device has. */
void format_names(cl_image_format format, struct zebind_image *image);
/* The colour is four floats or four integers, as write_image*() takes it. */
void format_pack(cl_image_format format, const void *colour, uint8_t pixel[MAX_PIXEL_BYTES]);
