/* From coordinates to a colour: addressing modes, the border colour and filters. */
#pragma once

#include "soft/image/access.h"

struct image_sampler {
    const struct image_surface *surface;
    enum hw_wrap wraps[AXIS_COUNT];
    enum hw_map_filter min_filter, mag_filter;
    enum hw_mip_filter mip_filter;
    bool normalized;
    bool decodes_srgb;
    bool clamps_lod_first;
    float lod_bias, min_lod, max_lod;
    uint32_t border[CHANNEL_COUNT];
    int32_t offsets[AXIS_COUNT]; /* in pixels, from the message */
};

/* Like the rest, it leaves a Fault in the surface's memory. */
bool image_sampler_load(struct image_sampler *sampler, const struct image_surface *surface,
                        enum soft_heap_kind heap, uint64_t offset);

/* The coordinates are a message's u, v and r. The level of detail chooses the image's level, and
 * between the two filters. */
bool image_sample(const struct image_sampler *sampler, struct lane_set lanes,
                  const union lanes uvr[AXIS_COUNT], const union lanes *lod, struct texels *texels);

/* One channel of each of the four pixels that a linear filter would blend. */
bool image_gather(const struct image_sampler *sampler, struct lane_set lanes,
                  const union lanes uvr[AXIS_COUNT], unsigned channel, struct texels *texels);
