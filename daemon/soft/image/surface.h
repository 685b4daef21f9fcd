/* An image, as its surface state describes it. */
#pragma once

#include "hw/state.h"
#include "soft/image/pixel.h"
#include "soft/message/message.h"

/* An array's layer is its z, even with one dimension. A null surface has no pixels. */
struct image_surface {
    struct soft_memory *memory;
    const struct hw_format *format;
    unsigned dimensions; /* 1 to 3, without the layer */
    bool is_array, is_buffer;
    uint32_t size[AXIS_COUNT];
    uint32_t origin[AXIS_COUNT];

    uint64_t address;
    uint32_t row_pitch;
    uint64_t slice_pitch;
    uint64_t first_pixel;
    uint32_t linear_bytes; /* from there to the end of the last; 0 if tiled, or too many */
    bool tiled;
    struct hw_tile tile;
    unsigned samples;

    /* The sizes above are those of the first of these. */
    unsigned levels;
    unsigned first_level;
    uint32_t full_depth;
    struct hw_mip_layout mip_layout;

    bool selects_channels; /* other than as they are */
    uint8_t selects[CHANNEL_COUNT];
};

/* Reads the state that a message names. A failure is a Fault in the port's memory. */
bool image_surface_load(struct image_surface *surface, const struct soft_message *message,
                        struct soft_port *port, const struct soft_operands *operands);

/* One of its levels, as a surface with no others. */
struct image_surface image_surface_level(const struct image_surface *surface, unsigned level);

/* A multisampled surface as an array, with a layer for each sample of each of its own. */
struct image_surface image_surface_of_samples(const struct image_surface *surface);

uint64_t image_surface_address(const struct image_surface *surface, uint32_t x_bytes, uint32_t y,
                               uint32_t z);
