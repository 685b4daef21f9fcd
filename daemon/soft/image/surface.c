#include "soft/image/surface.h"

#include <string.h>

/* The state gives its offsets in fours of pixels and of rows. */
#define ORIGIN_UNIT 4

#define RECENT_SURFACES 7

static bool has_levels(const struct hw_surface_state *state)
{
    return state->type != HW_SURFACE_BUFFER && (state->mip_count || state->min_lod);
}

static const char *unimplemented_feature(const struct hw_generation *generation,
                                         const struct hw_surface_state *state)
{
    const bool is_tile64 = generation->images.has_tile4 && state->tiling == HW_TILING_64;

    if (state->type == HW_SURFACE_CUBE)
        return "cube maps";
    if (state->type == HW_SURFACE_STRUCTURED_BUFFER || state->type == HW_SURFACE_SCRATCH)
        return "typed messages to structured buffers";
    if (state->samples_log2 && (state->auxiliary_mode || state->interleaves_samples))
        return "compressed and interleaved samples";
    if (state->base_mip_level)
        return "base levels of mipmapped images";
    if (has_levels(state) && !generation->images.has_3d_pitch && state->type == HW_SURFACE_3D)
        return "mipmapped 3D images on Gen8";
    if (has_levels(state) && is_tile64 && state->type != HW_SURFACE_1D)
        return "mipmapped images in Tile64";
    if (state->line_stride)
        return "interlaced images";
    return NULL;
}

static uint64_t slice_pitch(const struct hw_generation *generation,
                            const struct hw_surface_state *state, unsigned pixel_bytes)
{
    /* Gen8 ignores the state's pitch for a 3D image: each slice starts at the next aligned row. */
    if (!generation->images.has_3d_pitch && state->type == HW_SURFACE_3D)
        return align_up(state->last_y + 1, 2u << state->vertical_alignment) *
               (state->pitch_minus_1 + 1);
    return hw_surface_slice_pitch(generation, state, pixel_bytes);
}

static bool set_shape(struct image_surface *surface, const struct hw_generation *generation,
                      const struct hw_surface_state *state, struct error *error)
{
    unsigned pixel_bytes = surface->format->pixel_bytes;

    if (state->type == HW_SURFACE_BUFFER) {
        surface->is_buffer = true;
        surface->size[AXIS_X] = MIN(hw_surface_elements(state), HW_IMAGE_MAX_BUFFER_PIXELS);
        return true;
    }

    surface->dimensions = state->type - HW_SURFACE_1D + 1;
    surface->is_array = state->is_array && state->type != HW_SURFACE_3D;
    surface->size[AXIS_X] = state->last_x + 1;
    if (surface->dimensions > 1)
        surface->size[AXIS_Y] = state->last_y + 1;
    if (surface->dimensions == 3 || surface->is_array)
        surface->size[AXIS_Z] = state->last_z + 1;
    surface->origin[AXIS_X] = state->quarter_x_offset * ORIGIN_UNIT;
    surface->origin[AXIS_Y] = state->quarter_y_offset * ORIGIN_UNIT;
    surface->origin[AXIS_Z] = state->first_layer;
    surface->row_pitch = state->pitch_minus_1 + 1;
    surface->slice_pitch = slice_pitch(generation, state, pixel_bytes);

    /* From Gen9 on, one dimension is linear whatever the state says. */
    surface->tiled = state->tiling != HW_TILING_LINEAR &&
                     (surface->dimensions > 1 || !generation->images.layers_share_a_row);
    return !surface->tiled ||
           hw_tile_of_surface(&surface->tile, generation, state, pixel_bytes, error);
}

static bool set_samples(struct image_surface *surface, const struct hw_generation *generation,
                        const struct hw_surface_state *state, struct error *error)
{
    const bool has_tile4 = generation->images.has_tile4;

    surface->samples = 1u << state->samples_log2;
    if (surface->samples == 1 ||
        (surface->samples <= generation->images.max_samples && state->type == HW_SURFACE_2D &&
         !has_levels(state) && state->tiling == (has_tile4 ? HW_TILING_64 : HW_TILING_Y)))
        return true;
    return FAIL(
        error, ERROR_FAULT, NULL,
        "on %s a multisampled surface is 2D and in %s, with one level and at most %u samples",
        generation->name, has_tile4 ? "Tile64" : "TileY", generation->images.max_samples);
}

static bool set_selects(struct image_surface *surface, const struct hw_surface_state *state,
                        struct error *error)
{
    const uint8_t selects[] = {state->select_red, state->select_green, state->select_blue,
                               state->select_alpha};

    for (unsigned channel = 0; channel < CHANNEL_COUNT; channel++) {
        if (selects[channel] > HW_SELECT_ONE && selects[channel] < HW_SELECT_RED)
            return FAIL(error, ERROR_FAULT, NULL, "shader channel select %u is reserved",
                        selects[channel]);
        surface->selects[channel] = selects[channel];
        surface->selects_channels |= selects[channel] != HW_SELECT_RED + channel;
    }
    return true;
}

uint64_t image_surface_address(const struct image_surface *surface, uint32_t x_bytes, uint32_t y,
                               uint32_t z)
{
    x_bytes += surface->origin[AXIS_X] * surface->format->pixel_bytes;
    y += surface->origin[AXIS_Y];
    z += surface->origin[AXIS_Z];
    if (surface->tiled)
        return surface->address + hw_tile_offset(&surface->tile, surface->row_pitch,
                                                 surface->slice_pitch / surface->row_pitch, x_bytes,
                                                 y, z);
    return surface->address + z * surface->slice_pitch + (uint64_t)y * surface->row_pitch + x_bytes;
}

static void set_extent(struct image_surface *surface)
{
    const uint32_t *size = surface->size;
    uint64_t end = image_surface_address(surface, size[AXIS_X] * surface->format->pixel_bytes,
                                         size[AXIS_Y] - 1, size[AXIS_Z] - 1);

    surface->first_pixel = image_surface_address(surface, 0, 0, 0);
    surface->linear_bytes = !surface->tiled && end - surface->first_pixel <= UINT32_MAX
                                ? end - surface->first_pixel
                                : 0;
}

/* Levels count from that of the state's sizes, which may not be the first that kernels see. */
static void move_to_level(struct image_surface *surface, unsigned level)
{
    const struct hw_mip_layout *layout = &surface->mip_layout;
    uint32_t old_x, old_y, x, y;

    hw_level_origin(layout, surface->first_level, &old_x, &old_y);
    hw_level_origin(layout, level, &x, &y);
    surface->origin[AXIS_X] += x - old_x;
    surface->origin[AXIS_Y] += y - old_y;
    surface->size[AXIS_X] = hw_level_size(layout->width, level);
    surface->size[AXIS_Y] = hw_level_size(layout->height, level);
    if (surface->dimensions == 3)
        surface->size[AXIS_Z] = hw_level_size(surface->full_depth, level);
    surface->first_level = level;
}

struct image_surface image_surface_level(const struct image_surface *surface, unsigned level)
{
    struct image_surface part = *surface;

    part.levels = 1;
    move_to_level(&part, surface->first_level + level);
    set_extent(&part);
    return part;
}

struct image_surface image_surface_of_samples(const struct image_surface *surface)
{
    struct image_surface array = *surface;

    array.is_array = true;
    array.size[AXIS_Z] *= surface->samples;
    array.origin[AXIS_Z] *= surface->samples;
    return array;
}

static bool decode(struct image_surface *surface, const struct hw_generation *generation,
                   const uint32_t *dwords, struct error *error)
{
    static const struct hw_format no_format = {.pixel_bytes = sizeof(uint32_t)};
    const struct hw_surface_state state = hw_surface_state_unpack(generation->isa, dwords);
    const char *feature = unimplemented_feature(generation, &state);

    *surface = (struct image_surface){.format = &no_format, .dimensions = 1, .levels = 1};
    if (state.type == HW_SURFACE_NULL) {
        surface->selects_channels = true;
        return true;
    }
    if (feature)
        return FAIL(error, ERROR_FAULT, NULL, "%s are not implemented", feature);
    surface->format = hw_format_by_surface_format(state.format);
    if (!surface->format)
        return FAIL(error, ERROR_FAULT, NULL, "surface format 0x%03x is not implemented for images",
                    (unsigned)state.format);
    surface->address = state.address;
    surface->size[AXIS_Y] = surface->size[AXIS_Z] = 1;
    if (!set_samples(surface, generation, &state, error) ||
        !set_shape(surface, generation, &state, error) || !set_selects(surface, &state, error))
        return false;
    if (has_levels(&state)) {
        surface->levels = state.mip_count + 1;
        surface->full_depth = surface->size[AXIS_Z];
        surface->mip_layout =
            hw_surface_mip_layout(generation, &state, surface->format->pixel_bytes);
        move_to_level(surface, state.min_lod);
    }
    set_extent(surface);
    return true;
}

bool image_surface_load(struct image_surface *surface, const struct soft_message *message,
                        struct soft_port *port, const struct soft_operands *operands)
{
    /* An entry is found by the very bits that it was decoded from, so it never goes stale. */
    static _Thread_local struct {
        const struct hw_generation *generation;
        uint32_t dwords[SOFT_SURFACE_STATE_DWORDS];
        struct image_surface surface;
    } recent[RECENT_SURFACES];

    struct soft_memory *memory = port->memory;
    const struct hw_generation *generation = memory->bindings.generation;
    uint32_t dwords[SOFT_SURFACE_STATE_DWORDS];
    struct soft_surface name;

    if (!soft_message_surface(message, port, operands, &name) ||
        !soft_surface_read_state(memory, name, dwords))
        return false;

    __auto_type entry = &recent[(name.position + name.position / sizeof(dwords)) % RECENT_SURFACES];

    if (entry->generation != generation || memcmp(entry->dwords, dwords, sizeof(dwords)) != 0) {
        if (!decode(surface, generation, dwords, &memory->error))
            return false;
        entry->generation = generation;
        memcpy(entry->dwords, dwords, sizeof(dwords));
        entry->surface = *surface;
    }
    *surface = entry->surface;
    surface->memory = memory;
    return surface->samples <= 1 || message->send.sfid == ISA_SFID_SAMPLER ||
           FAIL(&memory->error, ERROR_FAULT, NULL,
                "only the sampler can read a multisampled image");
}
