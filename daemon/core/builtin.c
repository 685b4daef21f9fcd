/* SPDX-License-Identifier: MIT */
#include "core/builtin.h"

#include <inttypes.h>

__asm__(".pushsection .rodata\n"
        "builtin_kernels: .incbin \"daemon/core/kernels.ar\"\n"
        "builtin_kernels_end:\n"
        ".popsection");
extern const char builtin_kernels[], builtin_kernels_end[];

enum {
    ITEM_BYTES = 16,
    MAX_GROUP_ITEMS = 128,
};

/* Past the last byte of a box that is not empty; UINT64_MAX if that is too far to count. */
static uint64_t end_of_box(const struct place *place, uint64_t offset, struct box box)
{
    unsigned __int128 rows = (unsigned __int128)(box.rows - 1) * place->row_pitch;
    unsigned __int128 slices = (unsigned __int128)(box.slices - 1) * place->slice_pitch;

    return MIN(MIN(rows, UINT64_MAX) + MIN(slices, UINT64_MAX) + offset + box.width, UINT64_MAX);
}

bool place_in_buffer(struct place *place, uint64_t offset, struct box box, struct error *error)
{
    const struct launch_buffer *buffer = &place->view->target;
    const bool is_empty = !box.width || !box.rows || !box.slices;
    uint64_t slice_bytes;

    place->row_pitch = place->row_pitch ?: box.width;
    if (place->row_pitch < box.width)
        return FAIL(error, ERROR_INVALID_JOB, "rowPitch",
                    "rows of %" PRIu64 " bytes cannot be %" PRIu64 " apart", box.width,
                    place->row_pitch);
    if (__builtin_mul_overflow(place->row_pitch, box.rows, &slice_bytes))
        slice_bytes = UINT64_MAX;
    place->slice_pitch = place->slice_pitch ?: slice_bytes;
    if (place->slice_pitch < slice_bytes)
        return FAIL(error, ERROR_INVALID_JOB, "slicePitch",
                    "slices of %" PRIu64 " bytes cannot be %" PRIu64 " apart", slice_bytes,
                    place->slice_pitch);

    place->address = buffer->address + offset;
    return (is_empty ? offset : end_of_box(place, offset, box)) <= buffer->size ||
           FAIL(error, ERROR_INVALID_JOB, "",
                "%" PRIu64 " x %" PRIu64 " x %" PRIu64 " bytes from offset %" PRIu64
                " end past the buffer's %" PRIu64,
                box.width, box.rows, box.slices, offset, buffer->size);
}

static void take_layers_as_rows(struct hw_image *image)
{
    image->height = image->layers;
    image->layers = 1;
    image->row_pitch = image->slice_pitch;
}

bool place_in_image(struct place *place, uint64_t level, const uint64_t origin[3], struct box box,
                    struct error *error)
{
    const struct hw_image *whole = &place->view->image;
    struct hw_image part, *image = &part;

    if (whole->samples > 1)
        return FAIL(error, ERROR_INVALID_JOB, "buffer",
                    "a copy or a fill cannot reach into a multisampled image; use WriteBuffer and "
                    "ReadBuffer");
    if (level >= whole->levels)
        return FAIL(error, ERROR_INVALID_JOB, "level",
                    "there is no level %" PRIu64 ": the image has %u", level, whole->levels);

    const uint64_t start = hw_image_level(whole, level, image);
    const uint64_t pixel_bytes = image->format->pixel_bytes;

    if (image->kind == HW_IMAGE_1D_ARRAY && (origin[1] || box.rows > 1))
        take_layers_as_rows(image);

    const uint64_t slices = hw_image_slices(image);

    if (box.width % pixel_bytes)
        return FAIL(error, ERROR_INVALID_JOB, "",
                    "a row of %" PRIu64
                    " bytes is no whole number of this image's pixels of %" PRIu64,
                    box.width, pixel_bytes);
    if (!range_fits(origin[0], box.width / pixel_bytes, image->width) ||
        !range_fits(origin[1], box.rows, image->height) ||
        !range_fits(origin[2], box.slices, slices))
        return FAIL(error, ERROR_INVALID_JOB, "",
                    "%" PRIu64 " x %" PRIu64 " x %" PRIu64 " pixels from this origin end past the "
                    "image's %u x %u x %" PRIu64,
                    box.width / pixel_bytes, box.rows, box.slices, image->width, image->height,
                    slices);

    place->row_pitch = image->row_pitch;
    place->slice_pitch = image->slice_pitch;
    place->address = place->view->target.address + start + origin[0] * pixel_bytes +
                     origin[1] * image->row_pitch + origin[2] * image->slice_pitch;
    return true;
}

bool builtin_load(struct context *context, struct error *error)
{
    CLEANUP(zebin_archive_close) struct zebin_archive archive = {0};

    if (!context->builtin &&
        zebin_archive_open(&archive, builtin_kernels, builtin_kernels_end - builtin_kernels, error))
        context->builtin = module_new(context, &archive, error);
    return context->builtin;
}

void builtin_unload(struct context *context)
{
    module_release(TAKE_POINTER(context->builtin));
}

static struct launch_argument number(uint64_t value)
{
    return (struct launch_argument){LAUNCH_ARGUMENT_INTEGER, .integer = (int64_t)value};
}

/* A row that does not start on a block can reach into one more. */
static uint64_t items_in_row(const struct place *to, struct box box)
{
    bool is_aligned = (to->address | to->row_pitch | to->slice_pitch) % ITEM_BYTES == 0;

    return box.width ? div_round_up(box.width, ITEM_BYTES) + !is_aligned : 0;
}

static struct command *set_kernel(struct list *list, size_t index, const char *name,
                                  const struct place *to, struct box box,
                                  const struct launch_argument *arguments, size_t argument_count,
                                  struct error *error)
{
    if (!builtin_load(list->context, error))
        return NULL;

    struct module *module = list->context->builtin;
    const uint64_t items = items_in_row(to, box);
    const uint64_t group = MIN(UINT64_C(1) << log2_ceil(items), MAX_GROUP_ITEMS);
    const struct launch_request request = {
        .kernel = program_lookup_kernel(module->program, name),
        .dimensions = 3,
        .global = {align_up(items, group), box.rows, box.slices},
        .local = {group, 1, 1},
        .arguments = arguments,
        .argument_count = argument_count,
    };
    struct command *command = list_set(list, index, module, &request, error);

    if (command && to->view)
        command->views[0] = view_hold(to->view);
    return command;
}

bool list_set_copy(struct list *list, size_t index, const struct place *to,
                   const struct place *from, struct box box, struct error *error)
{
    const struct launch_argument arguments[] = {
        number(to->address),       number(to->row_pitch), number(to->slice_pitch),
        number(box.width),         number(from->address), number(from->row_pitch),
        number(from->slice_pitch),
    };
    struct command *command =
        set_kernel(list, index, "copy", to, box, arguments, ARRAY_SIZE(arguments), error);

    if (command && from->view)
        command->views[1] = view_hold(from->view);
    return command;
}

bool list_set_fill(struct list *list, size_t index, const struct place *to, struct box box,
                   const uint8_t *pattern, size_t pattern_bytes, struct error *error)
{
    uint8_t by_address[FILL_MAX_PATTERN_BYTES];
    const struct launch_argument arguments[] = {
        number(to->address),
        number(to->row_pitch),
        number(to->slice_pitch),
        number(box.width),
        {LAUNCH_ARGUMENT_BYTES, .bytes = by_address, .size = sizeof by_address},
    };
    const uint64_t steps =
        (box.rows > 1 ? to->row_pitch : 0) | (box.slices > 1 ? to->slice_pitch : 0);

    if (!is_power_of_two(pattern_bytes) || pattern_bytes > sizeof by_address ||
        (box.width | steps) % pattern_bytes)
        return FAIL(
            error, ERROR_INVALID_JOB, "pattern",
            "a pattern has 1, 2, 4 and so on up to %zu bytes, and must divide the width and "
            "the pitches; this one has %zu",
            sizeof by_address, pattern_bytes);
    for (size_t i = 0; i < sizeof by_address; i++)
        by_address[i] = pattern[(i - to->address) % pattern_bytes];
    return set_kernel(list, index, "fill", to, box, arguments, ARRAY_SIZE(arguments), error);
}
