#include "hw/state.h"

#include "hw/encoding.h"

/* How a buffer's last element is spread over the three sizes. */
#define ELEMENT_X_BITS 7
#define ELEMENT_Y_BITS 14

/* The pitch between slices is given in fours of rows, or of pixels. */
#define SLICE_PITCH_UNIT 4

#define EXTENDED_SCRATCH_UNIT 64

#define ALIGN_4_PIXELS 1
#define ALIGN_128_BYTES 3
#define NO_MIP_TAIL 15
#define LOD_PRECLAMP_OPENGL 2
#define MAX_LOD 14
#define LOD_ONE 256 /* there are eight bits of fraction */

static const enum hw_surface_type surface_types[HW_IMAGE_KIND_COUNT] = {
    [HW_IMAGE_1D] = HW_SURFACE_1D,
    [HW_IMAGE_1D_ARRAY] = HW_SURFACE_1D,
    [HW_IMAGE_1D_BUFFER] = HW_SURFACE_BUFFER,
    [HW_IMAGE_2D] = HW_SURFACE_2D,
    [HW_IMAGE_2D_ARRAY] = HW_SURFACE_2D,
    [HW_IMAGE_3D] = HW_SURFACE_3D,
    [HW_IMAGE_2D_MSAA] = HW_SURFACE_2D,
    [HW_IMAGE_2D_ARRAY_MSAA] = HW_SURFACE_2D,
};

static const enum hw_wrap wraps[HW_ADDRESSING_COUNT] = {
    [HW_ADDRESSING_NONE] = HW_WRAP_BORDER,
    [HW_ADDRESSING_CLAMP_TO_EDGE] = HW_WRAP_CLAMP,
    [HW_ADDRESSING_CLAMP] = HW_WRAP_BORDER,
    [HW_ADDRESSING_REPEAT] = HW_WRAP_REPEAT,
    [HW_ADDRESSING_MIRRORED_REPEAT] = HW_WRAP_MIRROR,
};

HW_INLINE struct hw_surface_state linear_surface(const struct hw_generation *generation,
                                                 enum hw_surface_type type, uint64_t address)
{
    return (struct hw_surface_state){
        .type = type,
        .format = HW_SURFACE_FORMAT_RAW,
        .horizontal_alignment =
            generation->images.aligns_in_bytes ? ALIGN_128_BYTES : ALIGN_4_PIXELS,
        .vertical_alignment = ALIGN_4_PIXELS,
        .mocs = generation->mocs_cached,
        .address = address,
    };
}

HW_INLINE void set_elements(struct hw_surface_state *state, uint64_t count, uint32_t element_bytes)
{
    state->last_x = (count - 1) & low_bits(ELEMENT_X_BITS);
    state->last_y = (count - 1) >> ELEMENT_X_BITS & low_bits(ELEMENT_Y_BITS);
    state->last_z = (count - 1) >> (ELEMENT_X_BITS + ELEMENT_Y_BITS);
    state->pitch_minus_1 = element_bytes - 1;
}

uint64_t hw_surface_elements(const struct hw_surface_state *state)
{
    return ((uint64_t)state->last_z << (ELEMENT_X_BITS + ELEMENT_Y_BITS) |
            state->last_y << ELEMENT_X_BITS | (state->last_x & low_bits(ELEMENT_X_BITS))) +
           1;
}

uint32_t hw_surface_scratch_bytes(const struct hw_surface_state *state)
{
    return (state->pitch_minus_1 + 1) * (state->extended_scratch ? EXTENDED_SCRATCH_UNIT : 1);
}

void hw_encode_buffer(const struct hw_generation *generation, uint32_t *state, uint64_t address,
                      uint64_t size, enum hw_l1_policy l1_policy)
{
    struct hw_surface_state fields =
        linear_surface(generation, size ? HW_SURFACE_BUFFER : HW_SURFACE_NULL, address);

    set_elements(&fields, MAX(size, 1), 1);
    fields.l1_policy = l1_policy;
    fields.coherency = !generation->has_lsc;
    hw_surface_state_pack(generation->isa, state, &fields);
}

void hw_encode_scratch(const struct hw_gpu *gpu, uint32_t *state, uint64_t address,
                       uint32_t thread_bytes)
{
    const struct hw_generation *generation = gpu->product->generation;
    struct hw_surface_state fields =
        linear_surface(generation, thread_bytes ? HW_SURFACE_SCRATCH : HW_SURFACE_NULL, address);

    fields.extended_scratch = generation->messages.has_extended_scratch && thread_bytes;
    set_elements(&fields, hw_thread_id_count(gpu),
                 fields.extended_scratch ? thread_bytes / EXTENDED_SCRATCH_UNIT
                                         : MAX(thread_bytes, 1));
    fields.l1_policy = HW_L1_WRITE_BACK;
    fields.sampler_through_lsc = generation->messages.scratch_through_lsc;
    hw_surface_state_pack(generation->isa, state, &fields);
}

static uint64_t slice_pitch_unit(const struct hw_generation *generation,
                                 const struct hw_surface_state *state, unsigned pixel_bytes)
{
    bool layers_in_one_row = state->type == HW_SURFACE_1D && generation->images.layers_share_a_row;

    return SLICE_PITCH_UNIT * (layers_in_one_row ? pixel_bytes : state->pitch_minus_1 + 1);
}

uint64_t hw_surface_slice_pitch(const struct hw_generation *generation,
                                const struct hw_surface_state *state, unsigned pixel_bytes)
{
    return state->quarter_slice_pitch * slice_pitch_unit(generation, state, pixel_bytes);
}

struct hw_mip_layout hw_surface_mip_layout(const struct hw_generation *generation,
                                           const struct hw_surface_state *state,
                                           unsigned pixel_bytes)
{
    struct hw_mip_layout layout = {
        .width = state->last_x + 1,
        .height = state->type == HW_SURFACE_1D ? 1 : state->last_y + 1,
        .alignment_pixels = 2u << state->horizontal_alignment,
        .alignment_rows = 2u << state->vertical_alignment,
        .in_one_row = state->type == HW_SURFACE_1D && generation->images.layers_share_a_row,
    };

    if (generation->images.aligns_in_bytes)
        layout.alignment_pixels = (16u << state->horizontal_alignment) / pixel_bytes;
    else if (layout.in_one_row)
        layout.alignment_pixels = HW_IMAGE_LAYER_ALIGNMENT_PIXELS;
    return layout;
}

static void set_image_size(const struct hw_generation *generation, struct hw_surface_state *state,
                           const struct hw_image *image, bool media_block)
{
    unsigned pixel_bytes = image->format->pixel_bytes;

    state->last_x = (media_block ? div_round_up(image->width * pixel_bytes, 4) : image->width) - 1;
    state->last_y = image->height - 1;
    state->last_z = state->last_view_layer = image->depth * image->layers - 1;
    /* It is ignored where the layers share a row, and the levels can make that row longer. */
    state->pitch_minus_1 = MIN(image->row_pitch, HW_IMAGE_MAX_ROW_PITCH) - 1;
    state->is_array = image->kind == HW_IMAGE_1D_ARRAY || image->kind == HW_IMAGE_2D_ARRAY ||
                      image->kind == HW_IMAGE_2D_ARRAY_MSAA;
    state->mip_count = image->levels - 1;
    state->samples_log2 = log2_ceil(image->samples);
    if (image->samples > 1)
        state->tiling = generation->images.has_tile4 ? HW_TILING_64 : HW_TILING_Y;
    if (hw_image_is_interleaved(image) && generation->images.has_mip_tail)
        state->mip_tail_start = NO_MIP_TAIL;
    if (hw_image_slices(image) > 1)
        state->quarter_slice_pitch =
            image->slice_pitch / slice_pitch_unit(generation, state, pixel_bytes);
}

void hw_encode_image(const struct hw_generation *generation, uint32_t *state, uint64_t address,
                     const struct hw_image *image, bool media_block)
{
    const struct hw_format *format = image->format;
    struct hw_surface_state fields =
        linear_surface(generation, surface_types[image->kind], address);

    if (image->kind == HW_IMAGE_1D_BUFFER)
        set_elements(&fields, image->width, format->pixel_bytes);
    else
        set_image_size(generation, &fields, image, media_block);

    fields.format = format->surface_format;
    fields.keep_zero_taps = generation->images.needs_zero_taps && format->components[3].bits;
    fields.select_red = format->components[0].bits ? HW_SELECT_RED : HW_SELECT_ZERO;
    fields.select_green = format->components[1].bits ? HW_SELECT_GREEN : HW_SELECT_ZERO;
    fields.select_blue = format->components[2].bits ? HW_SELECT_BLUE : HW_SELECT_ZERO;
    fields.select_alpha = format->order == HW_ORDER_DEPTH ? HW_SELECT_ONE : HW_SELECT_ALPHA;
    if (format->order == HW_ORDER_LUMINANCE)
        fields.select_green = fields.select_blue = HW_SELECT_RED;
    hw_surface_state_pack(generation->isa, state, &fields);
}

/* NaN gives 0. */
static uint32_t encode_lod(float lod)
{
    return lod > 0 ? (uint32_t)(MIN(lod, MAX_LOD) * LOD_ONE) : 0;
}

void hw_encode_sampler(const struct hw_generation *generation, uint32_t *state,
                       const struct hw_sampler *sampler, uint32_t border_color_offset)
{
    bool linear = sampler->filter == HW_FILTER_LINEAR;
    enum hw_map_filter filter = linear ? HW_MAP_FILTER_LINEAR : HW_MAP_FILTER_NEAREST;
    enum hw_wrap wrap = wraps[sampler->addressing];
    const struct hw_sampler_state fields = {
        .min_filter = filter,
        .mag_filter = filter,
        .mip_filter = sampler->level_filter == HW_FILTER_LINEAR ? HW_MIP_FILTER_LINEAR
                                                                : HW_MIP_FILTER_NEAREST,
        .lod_preclamp = LOD_PRECLAMP_OPENGL,
        .min_lod = encode_lod(sampler->limits_lod ? sampler->min_lod : 0),
        .max_lod = encode_lod(sampler->limits_lod ? sampler->max_lod : MAX_LOD),
        .border_color_offset = border_color_offset,
        .wrap_x = wrap,
        .wrap_y = wrap,
        .wrap_z = wrap,
        .unnormalized = !sampler->normalized,
        .round_x_min = linear,
        .round_x_mag = linear,
        .round_y_min = linear,
        .round_y_mag = linear,
        .round_z_min = linear,
        .round_z_mag = linear,
    };

    hw_sampler_state_pack(generation->isa, state, &fields);
}
