#include "hw/tiling.h"

#include <assert.h>
#include <string.h>

#include "hw/state.h"

/* The coordinate behind each bit of an offset within a tile, from the highest bit down. */
#define TILE_X "yyyxxxxxxxxx"
#define TILE_Y "xxxyyyyyxxxx"
#define TILE_4 "yyxyxxyyxxxx"

/* Tile64 keeps its shape in pixels about square, so it depends on their size: 1 to 16 bytes. */
#define PIXEL_SIZES 5

static const char *const tile64_2d[PIXEL_SIZES] = {
    "yyyx" TILE_4, "yyxx" TILE_4, "yyxx" TILE_4, "yxxx" TILE_4, "yxxx" TILE_4,
};

static const char *const tile64_3d[PIXEL_SIZES] = {
    "zzzxyyzyzxyyxxxx", "zzzyyxzyzxyyxxxx", "zzyxyxzyzxyyxxxx",
    "zzyxxxzyzxyyxxxx", "zzyxxxzyzxyyxxxx",
};

static const char *const xe2_tile64_3d[PIXEL_SIZES] = {
    "zzzyyyzzxxyyxxxx", "zzzyyyzzxxyyxxxx", "zzyxyyzzxxyyxxxx",
    "zzyxxyzzxxyyxxxx", "zzyxxyzzxxyyxxxx",
};

/* By the number of samples: 2, 4, 8 and 16. Before Xe2 a tile holds at most four. */
static const char *const tile64_samples[][PIXEL_SIZES] = {
    {"yyyxyyxyzxyyxxxx", "yyxxyyxyzxyyxxxx", "yyxxyyxyzxyyxxxx", "yxxxyyxyzxyyxxxx",
     "yxxxyyxyzxyyxxxx"},
    {"yyyxyyxzzxyyxxxx", "yyxxyyxzzxyyxxxx", "yyxxyyxzzxyyxxxx", "yxxxyyxzzxyyxxxx",
     "yxxxyyxzzxyyxxxx"},
};

static const char *const xe2_tile64_samples[][PIXEL_SIZES] = {
    {"yyyyyyxzxxyyxxxx", "yyyxyyxzxxyyxxxx", "yyyxyyxzxxyyxxxx", "yyxxyyxzxxyyxxxx",
     "yxxxyyxzxxyyxxxx"},
    {"yyyxyyzzxxyyxxxx", "yyxxyyzzxxyyxxxx", "yyxxyyzzxxyyxxxx", "yxxxyyzzxxyyxxxx",
     "yxxxyyzzxxyyxxxx"},
    {"yyyxyxzzzxyyxxxx", "yyyxyxzzzxyyxxxx", "yyxxyxzzzxyyxxxx", "yyxxyxzzzxyyxxxx",
     "yyxxyxzzzxyyxxxx"},
    {"yyyxyxzzzzyyxxxx", "yyxxyxzzzzyyxxxx", "yyxxyxzzzzyyxxxx", "yyxxyxzzzzyyxxxx",
     "yxxxyxzzzzyyxxxx"},
};

static const char *pattern_for_samples(const struct hw_generation *generation, unsigned samples,
                                       unsigned pixel_bytes)
{
    assert(samples > 1);

    const size_t row = log2_ceil(samples) - 1, size = log2_ceil(pixel_bytes);

    if (!generation->images.has_tile4)
        return TILE_Y;
    return generation->images.has_xe2_tile64
               ? xe2_tile64_samples[row][size]
               : tile64_samples[MIN(row, ARRAY_SIZE(tile64_samples) - 1)][size];
}

static const char *choose_pattern(const struct hw_generation *generation,
                                  const struct hw_surface_state *state, unsigned pixel_bytes)
{
    unsigned size = log2_ceil(pixel_bytes);

    if (state->tiling == HW_TILING_X)
        return TILE_X;
    if (!generation->images.has_tile4)
        return state->tiling == HW_TILING_Y && !state->tiled_resource_mode ? TILE_Y : NULL;
    if (state->tiling == HW_TILING_Y)
        return TILE_4;
    if (state->samples_log2)
        return pattern_for_samples(generation, 1u << state->samples_log2, pixel_bytes);
    if (state->type != HW_SURFACE_3D)
        return tile64_2d[size];
    return generation->images.has_xe2_tile64 ? xe2_tile64_3d[size] : tile64_3d[size];
}

static struct hw_tile tile_of_pattern(const char *pattern)
{
    struct hw_tile tile = {0};

    for (size_t bit = 0, length = strlen(pattern); bit < length; bit++) {
        unsigned axis = pattern[length - 1 - bit] - 'x';

        tile.offset_bits[axis] |= 1u << bit;
        tile.size_log2[axis]++;
    }
    return tile;
}

struct hw_tile hw_tile_for_samples(const struct hw_generation *generation, unsigned samples,
                                   unsigned pixel_bytes)
{
    return tile_of_pattern(pattern_for_samples(generation, samples, pixel_bytes));
}

bool hw_tile_of_surface(struct hw_tile *tile, const struct hw_generation *generation,
                        const struct hw_surface_state *state, unsigned pixel_bytes,
                        struct error *error)
{
    const char *pattern = choose_pattern(generation, state, pixel_bytes);

    if (!pattern)
        return FAIL(error, ERROR_FAULT, NULL, "TileW, TileYf and TileYs are not implemented");

    *tile = tile_of_pattern(pattern);
    if ((state->pitch_minus_1 + 1) & low_bits(tile->size_log2[AXIS_X]))
        return FAIL(error, ERROR_FAULT, NULL, "a pitch of %u bytes is not a whole number of tiles",
                    (unsigned)state->pitch_minus_1 + 1);
    return true;
}

static uint32_t spread(uint32_t coordinate, uint32_t offset_bits)
{
    uint32_t offset = 0;

    for (uint32_t left = offset_bits; left; left &= left - 1, coordinate >>= 1)
        offset |= (coordinate & 1) << __builtin_ctz(left);
    return offset;
}

uint64_t hw_tile_offset(const struct hw_tile *tile, uint32_t row_pitch, uint32_t slice_rows,
                        uint32_t x_bytes, uint32_t y, uint32_t z)
{
    const uint8_t *size = tile->size_log2;
    uint64_t row = y + (uint64_t)(z >> size[AXIS_Z]) * slice_rows;
    uint64_t index =
        (row >> size[AXIS_Y]) * (row_pitch >> size[AXIS_X]) + (x_bytes >> size[AXIS_X]);

    return index * hw_tile_bytes(tile) | spread(x_bytes, tile->offset_bits[AXIS_X]) |
           spread(row, tile->offset_bits[AXIS_Y]) | spread(z, tile->offset_bits[AXIS_Z]);
}
