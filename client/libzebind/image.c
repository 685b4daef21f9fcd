/* SPDX-License-Identifier: MIT */
#include "libzebind/image.h"

#include <float.h>
#include <string.h>

#include "libzebind/bytes.h"

static const char *const addressing_names[] = {
    [ZEBIND_ADDRESSING_NONE] = "none",
    [ZEBIND_ADDRESSING_CLAMP_TO_EDGE] = "clamp_to_edge",
    [ZEBIND_ADDRESSING_CLAMP] = "clamp",
    [ZEBIND_ADDRESSING_REPEAT] = "repeat",
    [ZEBIND_ADDRESSING_MIRRORED_REPEAT] = "mirrored_repeat",
};

json_t *image_describe(const struct zebind_image *image)
{
    if (!image)
        return NULL;
    return json_pack("{s:s, s:s, s:s, s:I, s:o, s:o, s:o, s:o, s:o, s:o, s:o}", "kind", image->kind,
                     "order", image->order, "channel", image->channel, "width",
                     wire_size(image->width), "height", size_unless_zero(image->height), "depth",
                     size_unless_zero(image->depth), "layers", size_unless_zero(image->layers),
                     "rowPitch", size_unless_zero(image->row_pitch), "slicePitch",
                     size_unless_zero(image->slice_pitch), "levels",
                     size_unless_zero(image->levels), "samples", size_unless_zero(image->samples));
}

json_t *image_describe_by_extents(const char *kind, const char *order, const char *channel,
                                  const uint64_t *extents)
{
    static const struct {
        const char *kind_part;
        const char *key;
    } further_extents[] = {
        {"2d", "height"}, {"3d", "height"}, {"3d", "depth"}, {"array", "layers"}};

    if (!extents)
        return NULL;
    json_auto_t *image = json_pack("{s:s, s:s, s:s, s:I}", "kind", kind, "order", order, "channel",
                                   channel, "width", wire_size(*extents));
    for (size_t i = 0; image && i < ARRAY_SIZE(further_extents); i++)
        if (strstr(kind, further_extents[i].kind_part) &&
            json_object_set_new(image, further_extents[i].key, json_integer(wire_size(*++extents))))
            return NULL;
    return TAKE_POINTER(image);
}

/* JSON has no infinity and no NaN. The daemon takes the second for 0, as it does from the ring. */
static json_t *describe_lod(const struct zebind_sampler *sampler, float lod)
{
    return sampler->limits_lod ? json_real(lod > 0 ? MIN(lod, FLT_MAX) : 0) : json_null();
}

json_t *sampler_describe(const struct zebind_sampler *sampler)
{
    if (!sampler || (size_t)sampler->addressing >= ARRAY_SIZE(addressing_names))
        return NULL;
    return json_pack(
        "{s:b, s:s, s:s, s:s, s:o, s:o}", "normalized", sampler->normalized, "addressing",
        addressing_names[sampler->addressing], "filter", sampler->linear ? "linear" : "nearest",
        "levelFilter", sampler->blends_levels ? "linear" : "nearest", "minLod",
        describe_lod(sampler, sampler->min_lod), "maxLod", describe_lod(sampler, sampler->max_lod));
}
