/* Reads and writes one pixel of an image for each lane. A failure is a Fault in its memory. */
#pragma once

#include "soft/image/surface.h"

/* Each lane's x, y and z. A negative one is outside the image, as is one that is too large. */
struct places {
    const union lanes *axes[AXIS_COUNT];
};

/* A pointer to each lane's pixel. Lanes that are disabled or outside the image get `nowhere`, whose
 * bits start as 0, so that loops need not tell them from the others. */
struct locations {
    uint32_t inside;
    uint8_t *pixels[MAX_LANES];
    uint8_t nowhere[MAX_PIXEL_DWORDS * sizeof(uint32_t)];
};

/* From a message's u, v and r. Lanes that ask for another level than the first are taken out. */
struct places image_places(const struct image_surface *surface, const union lanes uvr[AXIS_COUNT],
                           const union lanes *level, struct lane_set *lanes);

/* Takes the lanes that ask for the same level as the lowest of `*left` out of that, and returns
 * them. */
uint32_t lanes_take_level(uint32_t *left, const union lanes *levels, unsigned *level);

void texels_merge(struct texels *to, const struct texels *from, uint32_t lanes);

/* The host memory of `count` bytes within one pixel, or NULL. */
uint8_t *image_bytes(const struct image_surface *surface, uint32_t x_bytes, uint32_t y, uint32_t z,
                     unsigned count, enum soft_access access);

/* For memory that has a watcher. This fills in the pixel's addresses. */
void image_show_watcher(const struct image_surface *surface, struct soft_pixel pixel,
                        uint32_t x_bytes);

bool image_locate(const struct image_surface *surface, struct lane_set lanes, struct places places,
                  enum soft_access access, struct locations *restrict locations);

void image_read(const struct image_surface *surface, unsigned count,
                const struct locations *locations, bool decode_srgb, struct texels *texels);

void image_write(const struct image_surface *surface, unsigned count, struct locations *locations,
                 unsigned channels, const struct texels *texels);

/* Applies the state's shader channel selects, which is the last step of any read. */
void image_select_channels(const struct image_surface *surface, unsigned count,
                           struct texels *texels);

/* A whole read with no sampler, by a message's coordinates. */
bool image_load(const struct image_surface *surface, struct lane_set lanes,
                const union lanes uvr[AXIS_COUNT], const union lanes *levels,
                struct texels *texels);
