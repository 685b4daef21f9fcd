#include "zebinctl/data/picture.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <png.h>
#include <string.h>

#include "zebinctl/data/file.h"
#include "zebinctl/process_arena.h"
#include "zebinctl/report.h"

enum {
    SIGNATURE_BYTES = 8,
    /* Higher levels take several times as long on a photograph, for a few percent. */
    COMPRESSION_LEVEL = 2,
    WRITE_BUFFER_BYTES = 256 * KIB,
};

/* On the heap, so that it is intact after libpng's longjmp. */
struct codec {
    png_structp png;
    png_infop info;
    const uint8_t *input;
    uint64_t input_size;
    int fd;
    const char *problem;
};

bool picture_recognize(const uint8_t *file, uint64_t size)
{
    return size >= SIGNATURE_BYTES && png_sig_cmp(file, 0, SIGNATURE_BYTES) == 0;
}

bool picture_can_hold(struct element_type type)
{
    return type.lanes <= 4 && (type.scalar->kind == SCALAR_FLOAT ||
                               (type.scalar->kind == SCALAR_UNSIGNED && type.scalar->size <= 2));
}

static void on_error(png_structp png, const char *message)
{
    struct codec *codec = png_get_error_ptr(png);

    codec->problem = printable(message);
    png_longjmp(png, 1);
}

/* Warnings are about chunks that we do not use, such as colour profiles. */
static void on_warning(png_structp png UNUSED, const char *message UNUSED)
{
}

static void on_read(png_structp png, uint8_t *bytes, size_t size)
{
    struct codec *codec = png_get_io_ptr(png);

    if (size > codec->input_size)
        png_error(png, "the file is cut short");
    memcpy(bytes, codec->input, size);
    codec->input += size;
    codec->input_size -= size;
}

static void on_write(png_structp png, uint8_t *bytes, size_t size)
{
    struct codec *codec = png_get_io_ptr(png);

    if (!write_all(codec->fd, bytes, size))
        png_error(png, strerror(errno));
}

static void on_flush(png_structp png UNUSED)
{
}

static struct codec *codec_new(__typeof__(png_create_read_struct) *create)
{
    struct codec *codec = ARENA_NEW(&process_arena, struct codec, 1);

    codec->png = create(PNG_LIBPNG_VER_STRING, codec, on_error, on_warning);
    codec->info = png_create_info_struct(codec->png);
    if (!codec->info)
        die(EXIT_SYSTEM, "cannot start libpng");
    return codec;
}

static struct codec *reader_new(const uint8_t *file, uint64_t size)
{
    struct codec *codec = codec_new(png_create_read_struct);

    codec->input = file;
    codec->input_size = size;
    png_set_read_fn(codec->png, codec, on_read);
    return codec;
}

static void read_header(struct codec *codec, struct picture *picture)
{
    png_structp png = codec->png;

    /* Skips all but the pixels and their transparency. With a gamma or chromaticities, libpng would
     * make other greys of the same colours. */
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    png_read_info(png, codec->info);
    *picture = (struct picture){
        .shape = {2,
                  {png_get_image_height(png, codec->info), png_get_image_width(png, codec->info)}},
        .grey = png_get_color_type(png, codec->info) == PNG_COLOR_TYPE_GRAY,
        .colour = png_get_color_type(png, codec->info) & PNG_COLOR_MASK_COLOR,
        .sixteen_bits = png_get_bit_depth(png, codec->info) == 16,
    };
}

const char *picture_describe(struct picture *picture, const uint8_t *file, uint64_t size)
{
    struct codec *codec = reader_new(file, size);

    if (!setjmp(png_jmpbuf(codec->png)))
        read_header(codec, picture);
    png_destroy_read_struct(&codec->png, &codec->info, NULL);
    return codec->problem;
}

/* Asks for samples of `sample_size` bytes, and as many of them to a pixel as the type stores. */
static void request_layout(png_structp png, unsigned lanes, unsigned sample_size)
{
    png_set_expand(png);
    if (sample_size == 1) {
        png_set_scale_16(png);
    } else {
        png_set_expand_16(png);
        png_set_swap(png);
    }
    if (lanes <= 2)
        png_set_rgb_to_gray_fixed(png, PNG_ERROR_ACTION_NONE, -1, -1);
    else
        png_set_gray_to_rgb(png);
    if (lanes == 1)
        png_set_strip_alpha(png);
    else
        png_set_add_alpha(png, UINT16_MAX, PNG_FILLER_AFTER);
}

/* Floats are decoded as 16-bit samples at the start of their own rows, then widened in place. */
static void widen_row(uint8_t *row, size_t samples, const struct scalar_type *scalar)
{
    for (size_t i = samples; i-- > 0;) {
        uint16_t sample;

        memcpy(&sample, row + i * sizeof sample, sizeof sample);
        scalar_store(scalar, (double)sample / UINT16_MAX, row + i * scalar->size);
    }
}

static void read_pixels(struct codec *codec, struct element_type type, uint8_t *pixels)
{
    struct picture picture;

    read_header(codec, &picture);
    request_layout(codec->png, type.lanes, MIN(type.scalar->size, 2));
    int passes = png_set_interlace_handling(codec->png);
    png_read_update_info(codec->png, codec->info);

    uint64_t height = shape_along(&picture.shape, 1);
    size_t row_bytes = shape_along(&picture.shape, 0) * element_size(type);
    if (png_get_rowbytes(codec->png, codec->info) > row_bytes)
        png_error(codec->png, "its rows are longer than its header says");
    for (int pass = 1; pass <= passes; pass++) {
        for (uint64_t y = 0; y < height; y++) {
            progress("Decoding a PNG: %" PRIu64 "%%", 100 * y / height);
            png_read_row(codec->png, pixels + y * row_bytes, NULL);
            if (pass == passes && type.scalar->kind == SCALAR_FLOAT)
                widen_row(pixels + y * row_bytes, row_bytes / type.scalar->size, type.scalar);
        }
    }
}

const char *picture_decode(const uint8_t *file, uint64_t size, struct element_type type,
                           uint8_t *pixels)
{
    struct codec *codec = reader_new(file, size);

    if (!setjmp(png_jmpbuf(codec->png)))
        read_pixels(codec, type, pixels);
    png_destroy_read_struct(&codec->png, &codec->info, NULL);
    return codec->problem;
}

static const uint8_t *narrow_row(uint16_t *out, const uint8_t *row, size_t samples,
                                 const struct scalar_type *scalar)
{
    for (size_t i = 0; i < samples; i++) {
        double value = (double)scalar_load(scalar, row + i * scalar->size);

        out[i] = lrint(fmin(fmax(value, 0), 1) * UINT16_MAX);
    }
    return (const uint8_t *)out;
}

static void write_pixels(struct codec *codec, struct element_type type, const struct shape *shape,
                         const uint8_t *pixels)
{
    static const int colour_types[] = {
        [1] = PNG_COLOR_TYPE_GRAY,
        [2] = PNG_COLOR_TYPE_GRAY_ALPHA,
        [3] = PNG_COLOR_TYPE_RGB,
        [4] = PNG_COLOR_TYPE_RGBA,
    };
    uint64_t width = shape_along(shape, 0), height = shape_along(shape, 1);
    size_t row_bytes = width * element_size(type), samples = row_bytes / type.scalar->size;
    png_structp png = codec->png;

    png_set_IHDR(png, codec->info, MIN(width, UINT32_MAX), MIN(height, UINT32_MAX),
                 type.scalar->size == 1 ? 8 : 16, colour_types[type.lanes], PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_set_compression_level(png, COMPRESSION_LEVEL);
    png_set_compression_buffer_size(png, WRITE_BUFFER_BYTES);
    png_write_info(png, codec->info);
    png_set_swap(png);
    if (type.lanes == 3)
        png_set_filler(png, 0, PNG_FILLER_AFTER);

    uint16_t *narrowed = ARENA_NEW(&process_arena, uint16_t, samples);
    for (uint64_t y = 0; y < height; y++) {
        const uint8_t *row = pixels + y * row_bytes;

        progress("Encoding a PNG: %" PRIu64 "%%", 100 * y / height);
        if (type.scalar->kind == SCALAR_FLOAT)
            row = narrow_row(narrowed, row, samples, type.scalar);
        png_write_row(png, row);
    }
    png_write_end(png, NULL);
}

const char *picture_encode(int fd, struct element_type type, const struct shape *shape,
                           const uint8_t *pixels)
{
    struct codec *codec = codec_new(png_create_write_struct);

    codec->fd = fd;
    png_set_write_fn(codec->png, codec, on_write, on_flush);
    if (!setjmp(png_jmpbuf(codec->png)))
        write_pixels(codec, type, shape, pixels);
    png_destroy_write_struct(&codec->png, &codec->info);
    return codec->problem;
}
