/* The arithmetic is OpenCL's, in floats. Hardware works in fixed point, with coarser weights. */
#include "soft/image/filter.h"

#include <math.h>
#include <string.h>

#include "soft/bits.h"

#define LOD_ONE 256.0f

/* Far outside any image, yet safe to convert to an integer and to add an offset to. */
#define FARTHEST 0x1p30f

enum {
    LOD_BIAS_RANGE = BIT_RANGE(12, 0),
};

/* Along one axis: the pixels on either side of a coordinate, and the weight of the second. */
struct span {
    union lanes pixels[2];
    union lanes weight;
};

struct footprint {
    const struct image_sampler *sampler;
    struct lane_set lanes;
    struct span spans[AXIS_COUNT];
};

static bool check_state(const struct hw_sampler_state *state, struct error *error)
{
    const unsigned wraps[] = {state->wrap_x, state->wrap_y, state->wrap_z};

    if (state->disable)
        return FAIL(error, ERROR_FAULT, NULL, "the sampler state is disabled");
    if (state->min_filter > HW_MAP_FILTER_LINEAR || state->mag_filter > HW_MAP_FILTER_LINEAR)
        return FAIL(error, ERROR_FAULT, NULL, "anisotropic and mono filters are not implemented");
    if (state->border_color_8bit)
        return FAIL(error, ERROR_FAULT, NULL, "8-bit border colours are not implemented");
    for (unsigned axis = 0; axis < AXIS_COUNT; axis++)
        if (wraps[axis] == HW_WRAP_CUBE || wraps[axis] > HW_WRAP_HALF_BORDER)
            return FAIL(error, ERROR_FAULT, NULL, "texture address mode %u is not implemented",
                        wraps[axis]);
    return true;
}

bool image_sampler_load(struct image_sampler *sampler, const struct image_surface *surface,
                        enum soft_heap_kind heap, uint64_t offset)
{
    struct soft_memory *memory = surface->memory;
    const struct hw_generation *generation = memory->bindings.generation;
    uint32_t dwords[HW_MAX_SAMPLER_STATE_DWORDS];
    bool has_border = false;

    if (!soft_heap_read(memory, heap, offset, dwords, hw_sampler_state_bytes(generation)))
        return false;

    const struct hw_sampler_state state = hw_sampler_state_unpack(generation->isa, dwords);

    if (!check_state(&state, &memory->error))
        return false;
    *sampler = (struct image_sampler){
        .surface = surface,
        .wraps = {state.wrap_x, state.wrap_y, state.wrap_z},
        .min_filter = state.min_filter,
        .mag_filter = state.mag_filter,
        .mip_filter = state.mip_filter,
        .normalized = !state.unnormalized,
        .decodes_srgb = !state.skip_srgb_decode,
        .clamps_lod_first = state.lod_preclamp,
        .lod_bias = range_get_signed(state.lod_bias, LOD_BIAS_RANGE) / LOD_ONE,
        .min_lod = state.min_lod / LOD_ONE,
        .max_lod = state.max_lod / LOD_ONE,
    };

    if (generation->is_heapless) {
        memcpy(sampler->border,
               (uint32_t[]){state.border_red, state.border_green, state.border_blue,
                            state.border_alpha},
               sizeof(sampler->border));
        return true;
    }
    for (unsigned axis = 0; axis < surface->dimensions; axis++)
        has_border |=
            sampler->wraps[axis] == HW_WRAP_BORDER || sampler->wraps[axis] == HW_WRAP_HALF_BORDER;
    return !has_border || soft_heap_read(memory, SOFT_HEAP_DYNAMIC, state.border_color_offset,
                                         sampler->border, sizeof(sampler->border));
}

static inline float finite_or_far(float coordinate)
{
    coordinate = isnan(coordinate) ? 0 : coordinate;
    coordinate = MAX(coordinate, -FARTHEST);
    return MIN(coordinate, FARTHEST);
}

/* Unlike floorf(), this vectorises on any processor. */
static inline int32_t round_down(float value)
{
    int32_t whole = (int32_t)value;

    return whole - ((float)whole > value);
}

static int32_t modulo(int32_t value, int32_t period)
{
    int32_t rest = value % period;

    return rest < 0 ? rest + period : rest;
}

static int32_t fold_pixel(enum hw_wrap wrap, int32_t pixel, int32_t size)
{
    if (wrap == HW_WRAP_REPEAT)
        return modulo(pixel, size);
    if (wrap == HW_WRAP_MIRROR_ONCE)
        return MIN(pixel < 0 ? -1 - pixel : pixel, size - 1);
    pixel = modulo(pixel, 2 * size);
    return MIN(pixel, 2 * size - 1 - pixel);
}

/* The border modes leave a pixel outside the image. */
static void wrap_pixels(enum hw_wrap wrap, int32_t size, unsigned count, union lanes *pixels)
{
    if (wrap == HW_WRAP_CLAMP)
        FOR_EACH_LANE(lane, count)
            pixels->whole[lane] = CLAMP(pixels->whole[lane], 0, size - 1);
    else if (wrap != HW_WRAP_BORDER && wrap != HW_WRAP_HALF_BORDER)
        FOR_EACH_LANE(lane, count)
            if (pixels->bits[lane] >= (uint32_t)size)
                pixels->whole[lane] = fold_pixel(wrap, pixels->whole[lane], size);
}

/* Periods are taken off before scaling, which would lose the fraction of a large coordinate. */
static void to_pixels(const struct image_sampler *sampler, unsigned axis, unsigned count,
                      const union lanes *restrict coordinates, float *restrict positions)
{
    enum hw_wrap wrap = sampler->wraps[axis];
    float size = sampler->surface->size[axis];

    FOR_EACH_LANE(lane, count)
        positions[lane] = finite_or_far(coordinates->value[lane]);
    if (sampler->normalized && wrap == HW_WRAP_REPEAT)
        FOR_EACH_LANE(lane, count)
            positions[lane] -= round_down(positions[lane]);
    if (sampler->normalized && wrap == HW_WRAP_MIRROR)
        FOR_EACH_LANE(lane, count)
            positions[lane] = fabsf(positions[lane] - 2 * rintf(positions[lane] / 2));
    if (sampler->normalized)
        FOR_EACH_LANE(lane, count)
            positions[lane] = finite_or_far(positions[lane] * size);
    if (wrap == HW_WRAP_HALF_BORDER)
        FOR_EACH_LANE(lane, count)
            positions[lane] = CLAMP(positions[lane], 0, size);
}

static void find_span(const struct image_sampler *sampler, unsigned axis, bool linear,
                      unsigned count, const union lanes *coordinates, struct span *restrict span)
{
    enum hw_wrap wrap = sampler->wraps[axis];
    int32_t size = sampler->surface->size[axis], offset = sampler->offsets[axis];
    float positions[MAX_LANES], centre = linear ? 0.5f : 0;

    to_pixels(sampler, axis, count, coordinates, positions);
    FOR_EACH_LANE(lane, count) {
        int32_t whole = round_down(positions[lane] - centre);

        span->pixels[0].whole[lane] = whole + offset;
        span->pixels[1].whole[lane] = whole + offset + 1;
        span->weight.value[lane] = positions[lane] - centre - whole;
    }
    wrap_pixels(wrap == HW_WRAP_HALF_BORDER && !linear ? HW_WRAP_CLAMP : wrap, size, count,
                &span->pixels[0]);
    if (linear)
        wrap_pixels(wrap, size, count, &span->pixels[1]);
}

LANE_STEP static void find_footprint(struct footprint *footprint,
                                     const struct image_sampler *sampler, struct lane_set lanes,
                                     const union lanes uvr[AXIS_COUNT], bool linear)
{
    const struct image_surface *surface = sampler->surface;
    struct span *spans = footprint->spans;

    footprint->sampler = sampler;
    footprint->lanes = lanes;
    for (unsigned axis = 0; axis < AXIS_COUNT; axis++) {
        if (axis < surface->dimensions)
            find_span(sampler, axis, linear, lanes.count, &uvr[axis], &spans[axis]);
        else
            spans[axis].pixels[0] = spans[axis].pixels[1] = (union lanes){0};
    }
    if (!surface->is_array)
        return;
    FOR_EACH_LANE(lane, lanes.count)
        spans[AXIS_Z].pixels[0].whole[lane] =
            lrintf(finite_or_far(uvr[surface->dimensions].value[lane]));
    wrap_pixels(HW_WRAP_CLAMP, surface->size[AXIS_Z], lanes.count, &spans[AXIS_Z].pixels[0]);
}

/* The border has only the channels that the format has, and luminance takes its red. */
static void paint_border(const struct image_sampler *sampler, uint32_t outside,
                         struct texels *texels)
{
    const struct hw_component *components = sampler->surface->format->components;

    for (unsigned channel = 0; channel < CHANNEL_COUNT; channel++) {
        bool is_red = components[RED].bits && components[channel].shift == components[RED].shift;

        FOR_EACH_BIT(lane, components[channel].bits ? outside : 0)
            texels->channels[channel].bits[lane] = sampler->border[is_red ? RED : channel];
    }
}

/* Bit `axis` of `corner` chooses that span's second pixel. */
static bool fetch(const struct footprint *footprint, unsigned corner, struct texels *texels)
{
    const struct image_sampler *sampler = footprint->sampler;
    struct lane_set lanes = footprint->lanes;
    struct locations locations;
    struct places places;

    for (unsigned axis = 0; axis < AXIS_COUNT; axis++)
        places.axes[axis] = &footprint->spans[axis].pixels[corner >> axis & 1];
    if (!image_locate(sampler->surface, lanes, places, SOFT_READ, &locations))
        return false;
    image_read(sampler->surface, lanes.count, &locations, sampler->decodes_srgb, texels);
    if (locations.inside != lanes.enabled)
        paint_border(sampler, lanes.enabled & ~locations.inside, texels);
    return true;
}

/* Equal values stay exact, and an infinity with no weight does not spoil its neighbour. */
LANE_STEP static void mix(unsigned count, const float *restrict weights,
                          struct texels *restrict first, const struct texels *restrict second)
{
    FOR_EACH_LANE(lane, count) {
#pragma GCC unroll 4
        for (unsigned channel = 0; channel < CHANNEL_COUNT; channel++) {
            float a = first->channels[channel].value[lane],
                  b = second->channels[channel].value[lane];
            float mixed = (1 - weights[lane]) * a + weights[lane] * b;

            first->channels[channel].value[lane] = weights[lane] == 0 || a == b ? a : mixed;
        }
    }
}

/* Along the first `axes` axes. */
static bool blend(const struct footprint *footprint, unsigned axes, unsigned corner,
                  struct texels *texels)
{
    struct texels second;

    if (!axes)
        return fetch(footprint, corner, texels);

    unsigned axis = axes - 1;

    if (!blend(footprint, axis, corner, texels) ||
        !blend(footprint, axis, corner | 1u << axis, &second))
        return false;
    mix(footprint->lanes.count, footprint->spans[axis].weight.value, texels, &second);
    return true;
}

static bool sample_with(const struct image_sampler *sampler, enum hw_map_filter filter,
                        struct lane_set lanes, const union lanes uvr[AXIS_COUNT],
                        struct texels *texels)
{
    const struct image_surface *surface = sampler->surface;
    bool linear = filter == HW_MAP_FILTER_LINEAR && !pixel_is_integer(surface->format);
    struct footprint footprint;

    find_footprint(&footprint, sampler, lanes, uvr, linear);
    if (!blend(&footprint, linear ? surface->dimensions : 0, 0, texels))
        return false;
    image_select_channels(surface, lanes.count, texels);
    return true;
}

static bool shrinks(const struct image_sampler *sampler, float lod)
{
    lod += sampler->lod_bias;
    return (sampler->clamps_lod_first ? CLAMP(lod, sampler->min_lod, sampler->max_lod) : lod) > 0;
}

static bool sample_one_level(const struct image_sampler *sampler, struct lane_set lanes,
                             const union lanes uvr[AXIS_COUNT], const union lanes *lod,
                             struct texels *texels)
{
    struct texels shrunk;

    if (!sample_with(sampler, sampler->mag_filter, lanes, uvr, texels))
        return false;
    if (sampler->min_filter == sampler->mag_filter)
        return true;

    if (!sample_with(sampler, sampler->min_filter, lanes, uvr, &shrunk))
        return false;
    for (unsigned channel = 0; channel < CHANNEL_COUNT; channel++)
        FOR_EACH_LANE(lane, lanes.count)
            if (shrinks(sampler, lod->value[lane]))
                texels->channels[channel].bits[lane] = shrunk.channels[channel].bits[lane];
    return true;
}

static bool sample_levels(const struct image_sampler *sampler, struct lane_set lanes,
                          const union lanes uvr[AXIS_COUNT], const union lanes *lod,
                          const union lanes *levels, struct texels *texels)
{
    struct image_sampler narrowed = *sampler;

    for (uint32_t left = lanes.enabled; left;) {
        struct texels own;
        unsigned level;

        lanes.enabled = lanes_take_level(&left, levels, &level);

        const struct image_surface part = image_surface_level(sampler->surface, level);
        narrowed.surface = &part;
        if (!sample_one_level(&narrowed, lanes, uvr, lod, &own))
            return false;
        texels_merge(texels, &own, lanes.enabled);
    }
    return true;
}

bool image_sample(const struct image_sampler *sampler, struct lane_set lanes,
                  const union lanes uvr[AXIS_COUNT], const union lanes *lod, struct texels *texels)
{
    const struct image_surface *surface = sampler->surface;

    if (surface->levels == 1 || sampler->mip_filter == HW_MIP_FILTER_NONE)
        return sample_one_level(sampler, lanes, uvr, lod, texels);

    const bool blends =
        sampler->mip_filter == HW_MIP_FILTER_LINEAR && !pixel_is_integer(surface->format);
    const float last = MIN(sampler->max_lod, surface->levels - 1.0f);
    union lanes levels[2], weights;
    struct texels second = *texels = (struct texels){0};

    /* Half way between two levels, the nearest is the larger. */
    FOR_EACH_LANE(lane, lanes.count) {
        const float level =
            MAX(finite_or_far(lod->value[lane] + sampler->lod_bias), sampler->min_lod);
        const float clamped = MIN(level, last);

        levels[0].whole[lane] = blends ? round_down(clamped) : (int32_t)ceilf(clamped - 0.5f);
        weights.value[lane] = clamped - (float)levels[0].whole[lane];
        levels[1].whole[lane] = levels[0].whole[lane] + (weights.value[lane] > 0);
    }
    if (!sample_levels(sampler, lanes, uvr, lod, &levels[0], texels) ||
        (blends && !sample_levels(sampler, lanes, uvr, lod, &levels[1], &second)))
        return false;
    if (blends)
        mix(lanes.count, weights.value, texels, &second);
    return true;
}

bool image_gather(const struct image_sampler *sampler, struct lane_set lanes,
                  const union lanes uvr[AXIS_COUNT], unsigned channel, struct texels *texels)
{
    /* Anticlockwise, from the lower left. */
    static const uint8_t corners[CHANNEL_COUNT] = {1 << AXIS_Y, 1 << AXIS_Y | 1 << AXIS_X,
                                                   1 << AXIS_X, 0};
    struct footprint footprint;
    struct texels corner;

    find_footprint(&footprint, sampler, lanes, uvr, true);
    for (unsigned i = 0; i < CHANNEL_COUNT; i++) {
        if (!fetch(&footprint, corners[i], &corner))
            return false;
        image_select_channels(sampler->surface, lanes.count, &corner);
        texels->channels[i] = corner.channels[channel];
    }
    return true;
}
