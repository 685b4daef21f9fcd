/* Where the bytes of a tiled surface lie. Of our own images only the multisampled ones are tiled,
 * as hardware demands; Intel's driver tiles most. */
#pragma once

#include "base/error.h"
#include "hw/product.h"

struct hw_surface_state;

/* In a multisampled image, z counts the samples of one layer after those of another. */
enum {
    AXIS_X,
    AXIS_Y,
    AXIS_Z,
    AXIS_COUNT,
};

/* In every tiling, so many bytes of a row lie together. */
#define HW_TILE_RUN_BYTES 16

/* Tiles follow one another in rows. Within one, the bits of x (in bytes), y and z interleave. */
struct hw_tile {
    uint16_t offset_bits[AXIS_COUNT]; /* which bits of an offset each coordinate gives */
    uint8_t size_log2[AXIS_COUNT];
};

static inline uint64_t hw_tile_bytes(const struct hw_tile *tile)
{
    return UINT64_C(1) << (tile->size_log2[AXIS_X] + tile->size_log2[AXIS_Y] +
                           tile->size_log2[AXIS_Z]);
}

/* Tile64 where there is that, and else TileY. */
struct hw_tile hw_tile_for_samples(const struct hw_generation *generation, unsigned samples,
                                   unsigned pixel_bytes);

/* A failure is a Fault. */
bool hw_tile_of_surface(struct hw_tile *tile, const struct hw_generation *generation,
                        const struct hw_surface_state *state, unsigned pixel_bytes,
                        struct error *error);

/* `slice_rows` is the distance from one layer of tiles to the next. */
uint64_t hw_tile_offset(const struct hw_tile *tile, uint32_t row_pitch, uint32_t slice_rows,
                        uint32_t x_bytes, uint32_t y, uint32_t z);
