/* An image, as its surface state describes it. */
#pragma once

#include "soft/image/pixel.h"
#include "soft/image/tiling.h"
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
    bool tiled;
    struct tile tile;

    bool selects_channels; /* other than as they are */
    uint8_t selects[CHANNEL_COUNT];
};

/* All that can fail here leaves a Fault in the memory's error. */
bool image_surface_load(struct image_surface *surface, const struct soft_message *message,
                        struct soft_port *port, const struct soft_operands *operands);

/* From a message's coordinates u, v and r to x, y and z. False if they are outside the image. */
static inline bool image_surface_place(const struct image_surface *surface, uint32_t u, uint32_t v,
                                       uint32_t r, uint32_t place[AXIS_COUNT])
{
    uint32_t layer = surface->dimensions == 1 ? v : r;

    place[AXIS_X] = u;
    place[AXIS_Y] = surface->dimensions > 1 ? v : 0;
    place[AXIS_Z] = surface->dimensions == 3 || surface->is_array ? layer : 0;
    return place[AXIS_X] < surface->size[AXIS_X] && place[AXIS_Y] < surface->size[AXIS_Y] &&
           place[AXIS_Z] < surface->size[AXIS_Z];
}

/* The host memory of `count` bytes within one pixel, or NULL. */
static inline uint8_t *image_surface_bytes(const struct image_surface *surface, uint32_t x_bytes,
                                           uint32_t y, uint32_t z, unsigned count,
                                           enum soft_access access)
{
    struct soft_memory *memory = surface->memory;
    uint64_t address = surface->address;

    x_bytes += surface->origin[AXIS_X] * surface->format->pixel_bytes;
    y += surface->origin[AXIS_Y];
    z += surface->origin[AXIS_Z];
    if (UNLIKELY(surface->tiled))
        address += tile_offset(&surface->tile, surface->row_pitch,
                               surface->slice_pitch / surface->row_pitch, x_bytes, y, z);
    else
        address += z * surface->slice_pitch + (uint64_t)y * surface->row_pitch + x_bytes;

    uint8_t *host = soft_view_translate(&memory->view, address, count, access);

    if (UNLIKELY(!host))
        soft_view_fault(&memory->view, address, count, access, &memory->error);
    return host;
}

static inline uint8_t *image_surface_pixel(const struct image_surface *surface,
                                           const uint32_t place[AXIS_COUNT],
                                           enum soft_access access)
{
    unsigned bytes = surface->format->pixel_bytes;

    return image_surface_bytes(surface, place[AXIS_X] * bytes, place[AXIS_Y], place[AXIS_Z], bytes,
                               access);
}

/* Applies the state's shader channel selects, which is the last step of any read. */
union texel image_surface_select(const struct image_surface *surface, union texel texel);

/* A read with no sampler. Outside the image, each channel that the format has is 0. */
bool image_surface_read(const struct image_surface *surface, uint32_t u, uint32_t v, uint32_t r,
                        uint32_t level, union texel *texel);
