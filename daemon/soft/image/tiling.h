/* Where the bytes of a tiled surface lie. Our own images are linear; Intel's driver tiles them. */
#pragma once

#include "hw/state.h"

enum {
    AXIS_X,
    AXIS_Y,
    AXIS_Z,
    AXIS_COUNT,
};

/* Tiles follow one another in rows. Within one, the bits of x (in bytes), y and z interleave. */
struct tile {
    uint16_t offset_bits[AXIS_COUNT]; /* which bits of an offset each coordinate gives */
    uint8_t size_log2[AXIS_COUNT];
};

bool tile_of_surface(struct tile *tile, const struct hw_generation *generation,
                     const struct hw_surface_state *state, unsigned pixel_bytes,
                     struct error *error);

/* `slice_rows` is the distance from one layer of tiles to the next. */
uint64_t tile_offset(const struct tile *tile, uint32_t row_pitch, uint32_t slice_rows,
                     uint32_t x_bytes, uint32_t y, uint32_t z);
