#include "soft/image/access.h"

#include "soft/bits.h"

static const union lanes zeros;

struct places image_places(const struct image_surface *surface, const union lanes uvr[AXIS_COUNT],
                           const union lanes *level, struct lane_set *lanes)
{
    struct places places = {{&zeros, &zeros, &zeros}};
    uint32_t any_level = 0;

    for (unsigned axis = 0; axis < surface->dimensions; axis++)
        places.axes[axis] = &uvr[axis];
    if (surface->is_array)
        places.axes[AXIS_Z] = &uvr[surface->dimensions];

    FOR_EACH_LANE(lane, lanes->count)
        any_level |= level->bits[lane];
    if (any_level && !surface->is_buffer)
        FOR_EACH_LANE(lane, lanes->count)
            lanes->enabled &= ~((uint32_t)(level->bits[lane] != 0) << lane);
    return places;
}

uint8_t *image_bytes(const struct image_surface *surface, uint32_t x_bytes, uint32_t y, uint32_t z,
                     unsigned count, enum soft_access access)
{
    struct soft_memory *memory = surface->memory;
    uint64_t address = image_surface_address(surface, x_bytes, y, z);
    uint8_t *host = soft_view_translate(&memory->view, address, count, access);

    if (!host)
        soft_view_fault(&memory->view, address, count, access, &memory->error);
    return host;
}

/* The first pixel, if the image is linear and one mapping holds all of it; else NULL. */
static uint8_t *map_whole(const struct image_surface *surface, enum soft_access access)
{
    return surface->linear_bytes ? soft_view_translate(&surface->memory->view, surface->first_pixel,
                                                       surface->linear_bytes, access)
                                 : NULL;
}

static uint32_t lanes_inside(const struct image_surface *surface, struct lane_set lanes,
                             struct places places)
{
    static const uint32_t lane_bits[MAX_LANES] = {
#define FOUR_BITS(first) 1u << (first), 2u << (first), 4u << (first), 8u << (first)
        FOUR_BITS(0),  FOUR_BITS(4),  FOUR_BITS(8),  FOUR_BITS(12),
        FOUR_BITS(16), FOUR_BITS(20), FOUR_BITS(24), FOUR_BITS(28),
#undef FOUR_BITS
    };
    const uint32_t *x = places.axes[AXIS_X]->bits, *y = places.axes[AXIS_Y]->bits;
    const uint32_t *z = places.axes[AXIS_Z]->bits, *size = surface->size;
    uint32_t inside = 0;

    FOR_EACH_LANE(lane, lanes.count)
        inside |=
            lane_bits[lane] & -(uint32_t)((x[lane] < size[AXIS_X]) & (y[lane] < size[AXIS_Y]) &
                                          (z[lane] < size[AXIS_Z]));
    return inside & lanes.enabled;
}

void image_show_watcher(const struct image_surface *surface, struct soft_pixel pixel,
                        uint32_t x_bytes)
{
    pixel.image_address = surface->address;
    pixel.address = image_surface_address(surface, x_bytes, pixel.coordinates[AXIS_Y],
                                          pixel.coordinates[AXIS_Z]);
    surface->memory->watch_pixel(surface->memory->watcher, &pixel);
}

static __attribute__((noinline)) void show_lanes(const struct image_surface *surface,
                                                 uint32_t enabled, uint32_t inside,
                                                 struct places places, enum soft_access access)
{
    FOR_EACH_BIT(lane, enabled) {
        struct soft_pixel pixel = {
            .bytes = surface->format->pixel_bytes,
            .lane = lane,
            .is_inside = inside >> lane & 1,
            .access = access,
        };

        for (unsigned axis = 0; axis < AXIS_COUNT; axis++)
            pixel.coordinates[axis] = places.axes[axis]->whole[lane];
        image_show_watcher(surface, pixel, places.axes[AXIS_X]->bits[lane] * pixel.bytes);
    }
}

LANE_STEP bool image_locate(const struct image_surface *surface, struct lane_set lanes,
                            struct places places, enum soft_access access,
                            struct locations *restrict locations)
{
    const uint32_t *x = places.axes[AXIS_X]->bits, *y = places.axes[AXIS_Y]->bits;
    const uint32_t *z = places.axes[AXIS_Z]->bits;
    uint32_t pixel_bytes = surface->format->pixel_bytes, row_pitch = surface->row_pitch;
    uint32_t slice_pitch = surface->slice_pitch;
    uintptr_t map = (uintptr_t)map_whole(surface, access);

    locations->inside = lanes_inside(surface, lanes, places);
    if (UNLIKELY(surface->memory->watch_pixel))
        show_lanes(surface, lanes.enabled, locations->inside, places, access);
    memset(locations->nowhere, 0, sizeof(locations->nowhere));
    if (map) {
        FOR_EACH_LANE(lane, lanes.count)
            locations->pixels[lane] =
                (uint8_t *)(map +
                            (z[lane] * slice_pitch + y[lane] * row_pitch + x[lane] * pixel_bytes));
        FOR_EACH_BIT(lane, ~locations->inside & low_bits(lanes.count))
            locations->pixels[lane] = locations->nowhere;
        return true;
    }
    FOR_EACH_LANE(lane, lanes.count) {
        locations->pixels[lane] =
            locations->inside >> lane & 1
                ? image_bytes(surface, x[lane] * pixel_bytes, y[lane], z[lane], pixel_bytes, access)
                : locations->nowhere;
        if (!locations->pixels[lane])
            return false;
    }
    return true;
}

/* Inlined with a constant size, so that each copy is one move. */
static inline void move_part(const struct locations *locations, unsigned count, unsigned offset,
                             unsigned bytes, enum soft_access access, union lanes *dwords)
{
#pragma GCC unroll 8
    FOR_EACH_LANE(lane, count) {
        uint32_t dword = 0;

        if (access == SOFT_WRITE) {
            memcpy(locations->pixels[lane] + offset, &dwords->bits[lane], bytes);
        } else {
            memcpy(&dword, locations->pixels[lane] + offset, bytes);
            dwords->bits[lane] = dword;
        }
    }
}

static inline void move_pixels(const struct hw_format *format, unsigned count,
                               const struct locations *locations, enum soft_access access,
                               struct pixels *pixels)
{
    if (format->pixel_bytes == sizeof(uint8_t))
        move_part(locations, count, 0, sizeof(uint8_t), access, pixels->dwords);
    else if (format->pixel_bytes == sizeof(uint16_t))
        move_part(locations, count, 0, sizeof(uint16_t), access, pixels->dwords);
    else
        for (unsigned i = 0; i < pixel_dwords(format); i++)
            move_part(locations, count, i * sizeof(uint32_t), sizeof(uint32_t), access,
                      &pixels->dwords[i]);
}

LANE_STEP void image_read(const struct image_surface *surface, unsigned count,
                          const struct locations *locations, bool decode_srgb,
                          struct texels *texels)
{
    struct pixels pixels;

    move_pixels(surface->format, count, locations, SOFT_READ, &pixels);
    pixels_decode(surface->format, decode_srgb, count, &pixels, texels);
}

LANE_STEP void image_write(const struct image_surface *surface, unsigned count,
                           struct locations *locations, unsigned channels,
                           const struct texels *texels)
{
    struct pixels pixels;

    move_pixels(surface->format, count, locations, SOFT_READ, &pixels);
    pixels_encode(surface->format, channels, count, texels, &pixels);
    move_pixels(surface->format, count, locations, SOFT_WRITE, &pixels);
}

void image_select_channels(const struct image_surface *surface, unsigned count,
                           struct texels *texels)
{
    if (!surface->selects_channels)
        return;

    const struct texels stored = *texels;

    for (unsigned channel = 0; channel < CHANNEL_COUNT; channel++) {
        unsigned select = surface->selects[channel];

        if (select >= HW_SELECT_RED)
            texels->channels[channel] = stored.channels[select - HW_SELECT_RED];
        else
            lanes_fill(&texels->channels[channel], count,
                       select == HW_SELECT_ONE ? pixel_one(surface->format) : 0);
    }
}

uint32_t lanes_take_level(uint32_t *left, const union lanes *levels, unsigned *level)
{
    uint32_t taken = 0;

    *level = levels->bits[__builtin_ctz(*left)];
    FOR_EACH_BIT(lane, *left)
        taken |= (uint32_t)(levels->bits[lane] == *level) << lane;
    *left &= ~taken;
    return taken;
}

void texels_merge(struct texels *to, const struct texels *from, uint32_t lanes)
{
    for (unsigned channel = 0; channel < CHANNEL_COUNT; channel++) {
        FOR_EACH_BIT(lane, lanes)
            to->channels[channel].bits[lane] = from->channels[channel].bits[lane];
    }
}

static bool load_first_level(const struct image_surface *surface, struct lane_set lanes,
                             const union lanes uvr[AXIS_COUNT], const union lanes *level,
                             struct texels *texels)
{
    struct places places = image_places(surface, uvr, level, &lanes);
    struct locations locations;

    if (!image_locate(surface, lanes, places, SOFT_READ, &locations))
        return false;
    image_read(surface, lanes.count, &locations, true, texels);
    image_select_channels(surface, lanes.count, texels);
    return true;
}

/* A level that the image lacks is outside it. */
bool image_load(const struct image_surface *surface, struct lane_set lanes,
                const union lanes uvr[AXIS_COUNT], const union lanes *levels, struct texels *texels)
{
    if (!load_first_level(surface, lanes, uvr, levels, texels))
        return false;
    for (uint32_t left = surface->levels > 1 ? lanes.enabled : 0; left;) {
        unsigned level;
        struct texels own;

        lanes.enabled = lanes_take_level(&left, levels, &level);
        if (level == 0 || level >= surface->levels)
            continue;

        const struct image_surface part = image_surface_level(surface, level);
        if (!load_first_level(&part, lanes, uvr, &zeros, &own))
            return false;
        texels_merge(texels, &own, lanes.enabled);
    }
    return true;
}
