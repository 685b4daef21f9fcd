/* Images and samplers as a job describes them, and how an image lies in GPU memory. */
#pragma once

#include "hw/format.h"
#include "hw/tiling.h"

#define HW_IMAGE_MAX_SIDE 16384
#define HW_IMAGE_MAX_3D_SIDE 2048
#define HW_IMAGE_MAX_LAYERS 2048
#define HW_IMAGE_MAX_LEVELS 15
#define HW_IMAGE_MAX_SAMPLES 16
#define HW_IMAGE_MAX_BUFFER_PIXELS (UINT32_C(1) << 27)
#define HW_IMAGE_MAX_ROW_PITCH (256 * KIB)
#define HW_IMAGE_ALIGNMENT_BYTES 128 /* of its start; rows so far apart suit every product too */
/* Slices start on a multiple of the smallest vertical alignment. */
#define HW_IMAGE_SLICE_ALIGNMENT_ROWS 4
/* Where the layers of a 1D image lie in one row, each starts on such a boundary. */
#define HW_IMAGE_LAYER_ALIGNMENT_PIXELS 64
/* Block messages measure a row in dwords, with the field that otherwise counts pixels. */
#define HW_MEDIA_BLOCK_MAX_ROW_BYTES (4 * HW_IMAGE_MAX_SIDE)

/* The most that a buffer's surface state can span. */
#define HW_SURFACE_MAX_BYTES (4 * GIB)

enum hw_image_kind {
    HW_IMAGE_1D,
    HW_IMAGE_1D_ARRAY,
    HW_IMAGE_1D_BUFFER,
    HW_IMAGE_2D,
    HW_IMAGE_2D_ARRAY,
    HW_IMAGE_3D,
    HW_IMAGE_2D_MSAA,
    HW_IMAGE_2D_ARRAY_MSAA,
    HW_IMAGE_KIND_COUNT,
};

/* What a client asks for. A size that it leaves out is 0. */
struct hw_image_shape {
    enum hw_image_kind kind;
    const struct hw_format *format;
    uint64_t width, height, depth, layers;
    uint64_t row_pitch, slice_pitch;
    uint64_t levels, samples;
};

/* How the levels of a slice lie beside each other. */
struct hw_mip_layout {
    uint32_t width, height;
    uint32_t alignment_pixels, alignment_rows;
    bool in_one_row;
};

/* Images are linear, with rows and slices padded as hardware needs. Each slice holds that slice of
 * every level. The client has the levels one after another. The sizes are those of the first.
 *
 * A multisampled image has a slice for each sample of each layer, and is tiled. */
struct hw_image {
    enum hw_image_kind kind;
    const struct hw_format *format;
    uint32_t width, height, depth, layers, samples; /* 1 where the kind has none */
    uint32_t levels;
    struct hw_mip_layout mip_layout; /* with several levels */
    struct hw_tile tile;             /* with several samples */

    uint64_t row_pitch;   /* bytes in GPU memory */
    uint64_t slice_pitch; /* from one z or layer to the next */
    uint64_t bytes;

    uint64_t client_row_pitch, client_slice_pitch;
    uint64_t client_bytes;
};

static inline uint64_t hw_image_slices(const struct hw_image *image)
{
    return (uint64_t)image->depth * image->layers * image->samples;
}

/* Whether the gaps between its rows hold other pixels, and not just padding. */
static inline bool hw_image_is_interleaved(const struct hw_image *image)
{
    return image->levels > 1 || image->samples > 1;
}

/* An InvalidJob's field is within the image: "width", "rowPitch". With no generation, it makes the
 * checks and fills in all but the layout in GPU memory. */
bool hw_image_lay_out(struct hw_image *image, const struct hw_generation *generation,
                      const struct hw_image_shape *shape, struct error *error);

static inline uint32_t hw_level_size(uint32_t size, unsigned level)
{
    return MAX(size >> level, 1);
}

/* Where a level starts, in pixels and rows. */
void hw_level_origin(const struct hw_mip_layout *layout, unsigned level, uint32_t *x, uint32_t *y);

/* One level as an image of its own. Returns its offset in GPU memory. */
uint64_t hw_image_level(const struct hw_image *image, unsigned level, struct hw_image *part);

/* Finds a byte of the client's in GPU memory, and returns how many follow it in both layouts,
 * itself included. */
uint64_t hw_image_locate(const struct hw_image *image, uint64_t client_offset, uint64_t *offset);

enum hw_addressing {
    HW_ADDRESSING_NONE,
    HW_ADDRESSING_CLAMP_TO_EDGE,
    HW_ADDRESSING_CLAMP,
    HW_ADDRESSING_REPEAT,
    HW_ADDRESSING_MIRRORED_REPEAT,
    HW_ADDRESSING_COUNT,
};

enum hw_filter {
    HW_FILTER_NEAREST,
    HW_FILTER_LINEAR,
    HW_FILTER_COUNT,
};

struct hw_sampler {
    bool normalized;
    enum hw_addressing addressing;
    enum hw_filter filter;
    enum hw_filter level_filter;
    bool limits_lod; /* the level of detail, to these: */
    float min_lod, max_lod;
};

/* As the protocol spells them: "image2d", "clamp_to_edge", "linear". */
extern const char *const hw_image_kind_names[HW_IMAGE_KIND_COUNT];
extern const char *const hw_addressing_names[HW_ADDRESSING_COUNT];
extern const char *const hw_filter_names[HW_FILTER_COUNT];
