/* From coordinates to a colour: addressing modes, the border colour and filters. */
#pragma once

#include "soft/image/surface.h"

struct image_sampler {
    const struct image_surface *surface;
    enum hw_wrap wraps[AXIS_COUNT];
    enum hw_map_filter min_filter, mag_filter;
    bool normalized;
    bool decodes_srgb;
    bool clamps_lod_first;
    float lod_bias, min_lod, max_lod;
    union texel border;
    int32_t offsets[AXIS_COUNT]; /* in pixels, from the message */
};

/* Like the rest, it leaves a Fault in the surface's memory. */
bool image_sampler_load(struct image_sampler *sampler, const struct image_surface *surface,
                        enum soft_heap_kind heap, uint64_t offset);

/* With one level, all that the level of detail does is to choose between the two filters. */
enum hw_map_filter image_sampler_filter(const struct image_sampler *sampler, float lod);

/* The coordinates are a message's u, v and r. */
bool image_sample(const struct image_sampler *sampler, enum hw_map_filter filter,
                  const float coordinates[AXIS_COUNT], union texel *texel);

/* One channel of each of the four pixels that a linear filter would blend. */
bool image_gather(const struct image_sampler *sampler, unsigned channel,
                  const float coordinates[AXIS_COUNT], union texel *texel);
