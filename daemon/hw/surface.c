#include "hw/surface.h"

#include <inttypes.h>

/* Rows are whole cache lines; from Xe-HPG on, whole units of horizontal alignment. */
#define GEN8_ROW_ALIGNMENT_BYTES 64
#define XE_HPG_ROW_ALIGNMENT_BYTES 128
#define GEN8_LEVEL_ALIGNMENT_PIXELS 4

const char *const hw_image_kind_names[] = {"image1d",      "image1d_array",     "image1d_buffer",
                                           "image2d",      "image2d_array",     "image3d",
                                           "image2d_msaa", "image2d_array_msaa"};
const char *const hw_addressing_names[] = {"none", "clamp_to_edge", "clamp", "repeat",
                                           "mirrored_repeat"};
const char *const hw_filter_names[] = {"nearest", "linear"};

/* 0 where the kind has no such size. */
static const struct {
    uint32_t width, height, depth, layers, samples;
} limits[HW_IMAGE_KIND_COUNT] = {
    [HW_IMAGE_1D] = {HW_IMAGE_MAX_SIDE, 0, 0, 0, 0},
    [HW_IMAGE_1D_ARRAY] = {HW_IMAGE_MAX_SIDE, 0, 0, HW_IMAGE_MAX_LAYERS, 0},
    [HW_IMAGE_1D_BUFFER] = {HW_IMAGE_MAX_BUFFER_PIXELS, 0, 0, 0, 0},
    [HW_IMAGE_2D] = {HW_IMAGE_MAX_SIDE, HW_IMAGE_MAX_SIDE, 0, 0, 0},
    [HW_IMAGE_2D_ARRAY] = {HW_IMAGE_MAX_SIDE, HW_IMAGE_MAX_SIDE, 0, HW_IMAGE_MAX_LAYERS, 0},
    [HW_IMAGE_3D] = {HW_IMAGE_MAX_3D_SIDE, HW_IMAGE_MAX_3D_SIDE, HW_IMAGE_MAX_3D_SIDE, 0, 0},
    [HW_IMAGE_2D_MSAA] = {HW_IMAGE_MAX_SIDE, HW_IMAGE_MAX_SIDE, 0, 0, HW_IMAGE_MAX_SAMPLES},
    [HW_IMAGE_2D_ARRAY_MSAA] = {HW_IMAGE_MAX_SIDE, HW_IMAGE_MAX_SIDE, 0, HW_IMAGE_MAX_LAYERS,
                                HW_IMAGE_MAX_SAMPLES},
};

static bool take_size(uint32_t *size, const char *kind, const char *field, uint64_t given,
                      uint32_t limit, struct error *error)
{
    if (!limit && given > 1)
        return FAIL(error, ERROR_INVALID_JOB, field, "an %s has no %s", kind, field);
    if (limit && !given)
        return FAIL(error, ERROR_INVALID_JOB, field, "an %s needs \"%s\", of 1 or more", kind,
                    field);
    if (limit && given > limit)
        return FAIL(error, ERROR_LIMIT_EXCEEDED, "image-size",
                    "the %s's \"%s\" is %" PRIu64 ", and the limit is %" PRIu32, kind, field, given,
                    limit);
    *size = MAX(given, 1);
    return true;
}

static bool take_row_pitch(struct hw_image *image, uint64_t given, struct error *error)
{
    uint64_t row_bytes = (uint64_t)image->width * image->format->pixel_bytes;
    /* The pitch between the layers of a 1D array is a number of pixels. */
    uint64_t limit = image->kind == HW_IMAGE_1D_ARRAY
                         ? (uint64_t)HW_IMAGE_MAX_SIDE * image->format->pixel_bytes
                         : HW_IMAGE_MAX_ROW_PITCH;

    image->client_row_pitch = given ?: row_bytes;
    if (image->client_row_pitch < row_bytes)
        return FAIL(error, ERROR_INVALID_JOB, "rowPitch",
                    "a row pitch of %" PRIu64 " bytes is less than a row's %" PRIu64, given,
                    row_bytes);
    if (given > MAX(row_bytes, limit))
        return FAIL(error, ERROR_LIMIT_EXCEEDED, "image-size",
                    "the row pitch is %" PRIu64 " bytes, and the limit is %" PRIu64, given, limit);
    return true;
}

static bool take_slice_pitch(struct hw_image *image, uint64_t given, struct error *error)
{
    const uint64_t row = image->client_row_pitch;

    image->client_slice_pitch = given ?: row * image->height;
    if (image->client_slice_pitch == row * image->height ||
        image->client_slice_pitch == row * align_up(image->height, HW_IMAGE_SLICE_ALIGNMENT_ROWS))
        return true;
    return FAIL(error, ERROR_INVALID_JOB, "slicePitch",
                "a slice has the image's height, or that rounded up to a multiple of %d rows of "
                "%" PRIu64 " bytes",
                HW_IMAGE_SLICE_ALIGNMENT_ROWS, row);
}

/* A row keeps the client's own padding, so that it reads back what it wrote. */
static void choose_pitches(struct hw_image *image, const struct hw_generation *generation)
{
    bool one_row = image->kind == HW_IMAGE_1D || image->kind == HW_IMAGE_1D_ARRAY;
    unsigned alignment =
        generation->images.aligns_in_bytes ? XE_HPG_ROW_ALIGNMENT_BYTES : GEN8_ROW_ALIGNMENT_BYTES;

    if (image->kind == HW_IMAGE_1D_BUFFER) {
        image->row_pitch = image->slice_pitch = image->client_row_pitch;
    } else if (one_row && generation->images.layers_share_a_row) {
        image->row_pitch = image->slice_pitch =
            align_up(image->client_row_pitch,
                     MAX(HW_IMAGE_LAYER_ALIGNMENT_PIXELS * image->format->pixel_bytes, alignment));
    } else {
        image->row_pitch = align_up(image->client_row_pitch, alignment);
        image->slice_pitch =
            image->row_pitch * align_up(image->height, HW_IMAGE_SLICE_ALIGNMENT_ROWS);
    }
}

/* The second level is below the first. The third is beside the second, with the rest below it. */
void hw_level_origin(const struct hw_mip_layout *layout, unsigned level, uint32_t *x, uint32_t *y)
{
    *x = *y = 0;
    for (unsigned before = 0; before < level; before++) {
        if (layout->in_one_row || before == 1)
            *x += align_up(hw_level_size(layout->width, before), layout->alignment_pixels);
        else
            *y += align_up(hw_level_size(layout->height, before), layout->alignment_rows);
    }
}

uint64_t hw_image_level(const struct hw_image *image, unsigned level, struct hw_image *part)
{
    uint32_t x, y;

    *part = *image;
    if (image->levels == 1)
        return 0;
    part->levels = 1;
    part->width = hw_level_size(image->width, level);
    part->height = hw_level_size(image->height, level);
    part->depth = hw_level_size(image->depth, level);
    part->client_row_pitch = (uint64_t)part->width * image->format->pixel_bytes;
    part->client_slice_pitch = part->client_row_pitch * part->height;
    part->client_bytes = part->client_slice_pitch * hw_image_slices(part);

    hw_level_origin(&image->mip_layout, level, &x, &y);
    return y * image->row_pitch + (uint64_t)x * image->format->pixel_bytes;
}

static bool take_levels(struct hw_image *image, const struct hw_image_shape *shape,
                        struct error *error)
{
    const unsigned most =
        image->kind == HW_IMAGE_1D_BUFFER || image->samples > 1 ? 1 : HW_IMAGE_MAX_LEVELS;

    if (shape->levels > most)
        return FAIL(error, ERROR_INVALID_JOB, "levels", "an %s can have %u level%s, not %" PRIu64,
                    hw_image_kind_names[image->kind], most, most == 1 ? "" : "s", shape->levels);
    image->levels = MAX(shape->levels, 1);
    if (hw_image_is_interleaved(image) && (shape->row_pitch || shape->slice_pitch))
        return FAIL(error, ERROR_INVALID_JOB, shape->row_pitch ? "rowPitch" : "slicePitch",
                    "an image with several levels or samples is tightly packed");
    return true;
}

static struct hw_mip_layout choose_mip_layout(const struct hw_image *image,
                                              const struct hw_generation *generation)
{
    const bool is_1d = image->kind == HW_IMAGE_1D || image->kind == HW_IMAGE_1D_ARRAY;
    struct hw_mip_layout layout = {
        .width = image->width,
        .height = image->height,
        .alignment_pixels = GEN8_LEVEL_ALIGNMENT_PIXELS,
        .alignment_rows = HW_IMAGE_SLICE_ALIGNMENT_ROWS,
        .in_one_row = is_1d && generation->images.layers_share_a_row,
    };

    if (generation->images.aligns_in_bytes)
        layout.alignment_pixels = XE_HPG_ROW_ALIGNMENT_BYTES / image->format->pixel_bytes;
    else if (layout.in_one_row)
        layout.alignment_pixels = HW_IMAGE_LAYER_ALIGNMENT_PIXELS;
    return layout;
}

/* Its pitches are those of one level that is as large as the box around them all. */
static bool lay_out_levels(struct hw_image *image, const struct hw_generation *generation,
                           struct error *error)
{
    const struct hw_mip_layout layout = image->mip_layout = choose_mip_layout(image, generation);
    struct hw_image box = *image;

    /* There each level has its slices side by side, which no pitch describes. */
    if (!generation->images.has_3d_pitch && image->kind == HW_IMAGE_3D)
        return FAIL(error, ERROR_UNSUPPORTED, "mipmapped-images",
                    "a 3D image with several levels is not implemented on %s", generation->name);
    for (unsigned level = 0; level < image->levels; level++) {
        uint32_t x, y;

        hw_level_origin(&layout, level, &x, &y);
        x += align_up(hw_level_size(image->width, level), layout.alignment_pixels);
        box.client_row_pitch = MAX(box.client_row_pitch, (uint64_t)x * image->format->pixel_bytes);
        box.height = MAX(box.height, y + hw_level_size(image->height, level));
    }
    choose_pitches(&box, generation);
    if (box.row_pitch > HW_IMAGE_MAX_ROW_PITCH && !layout.in_one_row)
        return FAIL(error, ERROR_LIMIT_EXCEEDED, "image-size",
                    "its levels need rows of %" PRIu64 " bytes, and the limit is %" PRIu64,
                    box.row_pitch, HW_IMAGE_MAX_ROW_PITCH);
    image->row_pitch = box.row_pitch;
    image->slice_pitch = box.slice_pitch;
    return true;
}

static bool take_samples(struct hw_image *image, const struct hw_image_shape *shape,
                         struct error *error)
{
    const uint32_t limit = limits[shape->kind].samples;

    if (limit && (shape->samples < 2 || !is_power_of_two(shape->samples)))
        return FAIL(error, ERROR_INVALID_JOB, "samples",
                    "a multisampled image has 2, 4, 8 or 16 samples, not %" PRIu64, shape->samples);
    return take_size(&image->samples, hw_image_kind_names[shape->kind], "samples", shape->samples,
                     limit, error);
}

static bool lay_out_samples(struct hw_image *image, const struct hw_generation *generation,
                            struct error *error)
{
    if (image->samples > generation->images.max_samples)
        return FAIL(error, ERROR_LIMIT_EXCEEDED, "image-size",
                    "the image has %u samples, and the limit on %s is %u", image->samples,
                    generation->name, generation->images.max_samples);
    image->tile = hw_tile_for_samples(generation, image->samples, image->format->pixel_bytes);
    image->row_pitch = align_up(image->client_row_pitch, 1u << image->tile.size_log2[AXIS_X]);
    image->slice_pitch =
        image->row_pitch * align_up(image->height, 1u << image->tile.size_log2[AXIS_Y]);
    return true;
}

static bool lay_out_for_device(struct hw_image *image, const struct hw_generation *generation,
                               struct error *error)
{
    if (image->levels > 1)
        return lay_out_levels(image, generation, error);
    if (image->samples > 1)
        return lay_out_samples(image, generation, error);
    choose_pitches(image, generation);
    return true;
}

static uint64_t client_bytes_of(const struct hw_image *image)
{
    uint64_t bytes = image->client_slice_pitch * hw_image_slices(image);
    struct hw_image part;

    for (unsigned level = 1; level < image->levels; level++) {
        hw_image_level(image, level, &part);
        bytes += part.client_bytes;
    }
    return bytes;
}

bool hw_image_lay_out(struct hw_image *image, const struct hw_generation *generation,
                      const struct hw_image_shape *shape, struct error *error)
{
    const char *kind = hw_image_kind_names[shape->kind];
    const __auto_type limit = limits[shape->kind];

    if (generation && !generation->has_images)
        return FAIL(error, ERROR_UNSUPPORTED, "images", "%s has no images", generation->name);

    *image = (struct hw_image){.kind = shape->kind, .format = shape->format};
    if (!take_size(&image->width, kind, "width", shape->width, limit.width, error) ||
        !take_size(&image->height, kind, "height", shape->height, limit.height, error) ||
        !take_size(&image->depth, kind, "depth", shape->depth, limit.depth, error) ||
        !take_size(&image->layers, kind, "layers", shape->layers, limit.layers, error) ||
        !take_samples(image, shape, error) || !take_levels(image, shape, error) ||
        !take_row_pitch(image, shape->row_pitch, error) ||
        !take_slice_pitch(image, shape->slice_pitch, error))
        return false;

    /* With no generation, the alignments only have to be valid. */
    image->mip_layout = (struct hw_mip_layout){.alignment_pixels = 1, .alignment_rows = 1};
    image->client_bytes = client_bytes_of(image);
    if (!generation)
        return true;
    if (!lay_out_for_device(image, generation, error))
        return false;
    if (image->client_slice_pitch / image->client_row_pitch > image->slice_pitch / image->row_pitch)
        return FAIL(error, ERROR_INVALID_JOB, "slicePitch", "on %s, an %s has no rows to spare",
                    generation->name, kind);
    image->bytes = image->slice_pitch * hw_image_slices(image);
    return true;
}

static uint64_t locate_in_level(const struct hw_image *image, uint64_t client_offset,
                                uint64_t *offset)
{
    uint64_t client_slice_pitch = image->client_slice_pitch;
    uint64_t in_slice = client_offset % client_slice_pitch;
    uint64_t in_row = in_slice % image->client_row_pitch;

    if (image->samples > 1) {
        *offset = hw_tile_offset(
            &image->tile, image->row_pitch, image->slice_pitch / image->row_pitch, in_row,
            in_slice / image->client_row_pitch, client_offset / client_slice_pitch);
        return MIN(HW_TILE_RUN_BYTES - in_row % HW_TILE_RUN_BYTES,
                   image->client_row_pitch - in_row);
    }
    *offset = client_offset / client_slice_pitch * image->slice_pitch +
              in_slice / image->client_row_pitch * image->row_pitch + in_row;
    if (image->slice_pitch == client_slice_pitch)
        return image->client_bytes - client_offset;
    if (image->row_pitch == image->client_row_pitch)
        return client_slice_pitch - in_slice;
    return image->client_row_pitch - in_row;
}

uint64_t hw_image_locate(const struct hw_image *image, uint64_t client_offset, uint64_t *offset)
{
    struct hw_image part;
    uint64_t start = hw_image_level(image, 0, &part);

    for (unsigned level = 1; level < image->levels && client_offset >= part.client_bytes; level++) {
        client_offset -= part.client_bytes;
        start = hw_image_level(image, level, &part);
    }

    const uint64_t length = locate_in_level(&part, client_offset, offset);
    *offset += start;
    return length;
}
