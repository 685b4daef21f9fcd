/* The arithmetic is OpenCL's, in floats. Hardware works in fixed point, with coarser weights. */
#include "soft/image/filter.h"

#include <math.h>

#include "soft/bits.h"

#define BORDER (-1)
#define LOD_ONE 256.0f

/* Far outside any image, yet safe to convert to an integer and to add an offset to. */
#define FARTHEST 0x1p30f

enum {
    LOD_BIAS_RANGE = BIT_RANGE(12, 0),
};

/* Along one axis: the pixels on either side of a coordinate, and the weight of the second. */
struct span {
    int32_t pixels[2];
    float weight;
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
    uint32_t dwords[HW_SAMPLER_STATE_DWORDS];
    bool has_border = false;

    if (!soft_heap_read(memory, heap, offset, dwords, sizeof(dwords)))
        return false;

    const struct hw_sampler_state state =
        hw_sampler_state_unpack(memory->bindings.generation->isa, dwords);

    if (!check_state(&state, &memory->error))
        return false;
    *sampler = (struct image_sampler){
        .surface = surface,
        .wraps = {state.wrap_x, state.wrap_y, state.wrap_z},
        .min_filter = state.min_filter,
        .mag_filter = state.mag_filter,
        .normalized = !state.unnormalized,
        .decodes_srgb = !state.skip_srgb_decode,
        .clamps_lod_first = state.lod_preclamp,
        .lod_bias = range_get_signed(state.lod_bias, LOD_BIAS_RANGE) / LOD_ONE,
        .min_lod = state.min_lod / LOD_ONE,
        .max_lod = state.max_lod / LOD_ONE,
    };

    for (unsigned axis = 0; axis < surface->dimensions; axis++)
        has_border |=
            sampler->wraps[axis] == HW_WRAP_BORDER || sampler->wraps[axis] == HW_WRAP_HALF_BORDER;
    if (has_border && !soft_heap_read(memory, SOFT_HEAP_DYNAMIC, state.border_color_offset,
                                      &sampler->border, sizeof(sampler->border)))
        return false;
    sampler->border = pixel_restrict(surface->format, sampler->border);
    return true;
}

enum hw_map_filter image_sampler_filter(const struct image_sampler *sampler, float lod)
{
    lod += sampler->lod_bias;
    if (sampler->clamps_lod_first)
        lod = CLAMP(lod, sampler->min_lod, sampler->max_lod);
    return lod > 0 ? sampler->min_filter : sampler->mag_filter;
}

static float finite_or_far(float coordinate)
{
    return isnan(coordinate) ? 0 : CLAMP(coordinate, -FARTHEST, FARTHEST);
}

/* floorf() is a call on processors older than those that we build for. */
static int32_t round_down(float value)
{
    int32_t whole = (int32_t)value;

    return whole - ((float)whole > value);
}

static int32_t modulo(int32_t value, int32_t period)
{
    int32_t rest = value % period;

    return rest < 0 ? rest + period : rest;
}

static int32_t wrap_pixel(enum hw_wrap wrap, int32_t pixel, int32_t size)
{
    if (pixel >= 0 && pixel < size)
        return pixel;

    switch (wrap) {
    case HW_WRAP_REPEAT:
        return modulo(pixel, size);
    case HW_WRAP_MIRROR:
        pixel = modulo(pixel, 2 * size);
        return MIN(pixel, 2 * size - 1 - pixel);
    case HW_WRAP_MIRROR_ONCE:
        return MIN(pixel < 0 ? -1 - pixel : pixel, size - 1);
    case HW_WRAP_CLAMP:
        return CLAMP(pixel, 0, size - 1);
    default:
        return BORDER;
    }
}

/* Periods are taken off before scaling, which would lose the fraction of a large coordinate. */
static float to_pixels(const struct image_sampler *sampler, unsigned axis, float coordinate)
{
    enum hw_wrap wrap = sampler->wraps[axis];
    float size = sampler->surface->size[axis];

    coordinate = finite_or_far(coordinate);
    if (sampler->normalized) {
        if (wrap == HW_WRAP_REPEAT)
            coordinate -= round_down(coordinate);
        else if (wrap == HW_WRAP_MIRROR)
            coordinate = fabsf(coordinate - 2 * rintf(coordinate / 2));
        coordinate = finite_or_far(coordinate * size);
    }
    return wrap == HW_WRAP_HALF_BORDER ? CLAMP(coordinate, 0, size) : coordinate;
}

static struct span find_span(const struct image_sampler *sampler, unsigned axis, float coordinate,
                             enum hw_map_filter filter)
{
    enum hw_wrap wrap = sampler->wraps[axis];
    int32_t size = sampler->surface->size[axis];
    bool linear = filter == HW_MAP_FILTER_LINEAR;
    float position = to_pixels(sampler, axis, coordinate) - (linear ? 0.5f : 0);
    int32_t whole = round_down(position), pixel = whole + sampler->offsets[axis];

    if (linear)
        return (struct span){{wrap_pixel(wrap, pixel, size), wrap_pixel(wrap, pixel + 1, size)},
                             position - whole};
    return (struct span){
        .pixels = {wrap_pixel(wrap == HW_WRAP_HALF_BORDER ? HW_WRAP_CLAMP : wrap, pixel, size)}};
}

static void find_spans(const struct image_sampler *sampler, enum hw_map_filter filter,
                       const float coordinates[AXIS_COUNT], struct span spans[AXIS_COUNT])
{
    const struct image_surface *surface = sampler->surface;

    for (unsigned axis = 0; axis < AXIS_COUNT; axis++)
        spans[axis] = axis < surface->dimensions
                          ? find_span(sampler, axis, coordinates[axis], filter)
                          : (struct span){0};
    if (surface->is_array) {
        int32_t layer = lrintf(finite_or_far(coordinates[surface->dimensions]));

        spans[AXIS_Z].pixels[0] = CLAMP(layer, 0, (int32_t)surface->size[AXIS_Z] - 1);
    }
}

/* Bit `axis` of `corner` chooses that span's second pixel. */
static bool fetch(const struct image_sampler *sampler, const struct span spans[AXIS_COUNT],
                  unsigned corner, union texel *texel)
{
    uint32_t place[AXIS_COUNT];

    for (unsigned axis = 0; axis < AXIS_COUNT; axis++) {
        int32_t pixel = spans[axis].pixels[corner >> axis & 1];

        if (pixel == BORDER) {
            *texel = sampler->border;
            return true;
        }
        place[axis] = pixel;
    }

    const uint8_t *pixel = image_surface_pixel(sampler->surface, place, SOFT_READ);

    if (pixel)
        *texel = pixel_decode(sampler->surface->format, pixel, sampler->decodes_srgb);
    return pixel;
}

/* Blends along the first `axes` axes. A pixel with no weight is not read, so that an infinity in
 * it does not spoil its neighbour. */
static bool blend(const struct image_sampler *sampler, const struct span spans[AXIS_COUNT],
                  unsigned axes, unsigned corner, union texel *texel)
{
    while (axes && spans[axes - 1].weight == 0)
        axes--;
    if (!axes)
        return fetch(sampler, spans, corner, texel);

    unsigned axis = axes - 1;
    float weight = spans[axis].weight;
    union texel second;

    if (!blend(sampler, spans, axis, corner, texel) ||
        !blend(sampler, spans, axis, corner | 1u << axis, &second))
        return false;
    for (unsigned channel = 0; channel < CHANNEL_COUNT; channel++)
        if (texel->value[channel] != second.value[channel])
            texel->value[channel] =
                (1 - weight) * texel->value[channel] + weight * second.value[channel];
    return true;
}

bool image_sample(const struct image_sampler *sampler, enum hw_map_filter filter,
                  const float coordinates[AXIS_COUNT], union texel *texel)
{
    const struct image_surface *surface = sampler->surface;
    struct span spans[AXIS_COUNT];

    /* Integers cannot be blended. */
    find_spans(sampler, pixel_is_integer(surface->format) ? HW_MAP_FILTER_NEAREST : filter,
               coordinates, spans);
    if (!blend(sampler, spans, surface->dimensions, 0, texel))
        return false;
    *texel = image_surface_select(surface, *texel);
    return true;
}

bool image_gather(const struct image_sampler *sampler, unsigned channel,
                  const float coordinates[AXIS_COUNT], union texel *texel)
{
    /* Anticlockwise, from the lower left. */
    static const uint8_t corners[CHANNEL_COUNT] = {1 << AXIS_Y, 1 << AXIS_Y | 1 << AXIS_X,
                                                   1 << AXIS_X, 0};
    struct span spans[AXIS_COUNT];

    find_spans(sampler, HW_MAP_FILTER_LINEAR, coordinates, spans);
    for (unsigned i = 0; i < CHANNEL_COUNT; i++) {
        union texel corner;

        if (!fetch(sampler, spans, corners[i], &corner))
            return false;
        texel->bits[i] = image_surface_select(sampler->surface, corner).bits[channel];
    }
    return true;
}
