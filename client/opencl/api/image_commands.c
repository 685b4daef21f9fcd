/* SPDX-License-Identifier: MIT */
/* Reading, writing, copying, filling and mapping images. */
#include <string.h>

#include "opencl/api/api.h"
#include "opencl/format.h"

/* The level follows the coordinates that the kind has, and takes the place of a 0. */
static cl_int take_level(cl_mem image, const size_t *given, size_t origin[3], unsigned *level)
{
    const bool is_1d =
        image->type == CL_MEM_OBJECT_IMAGE1D || image->type == CL_MEM_OBJECT_IMAGE1D_ARRAY;
    const size_t count = (is_1d ? 1 : 2) + memory_has_slices(image);

    memcpy(origin, given, 3 * sizeof *origin);
    *level = 0;
    if (!memory_is_mipmapped(image))
        return CL_SUCCESS;
    if (given[count] >= image->image.levels)
        return CL_INVALID_MIP_LEVEL;
    *level = given[count];
    if (count < 3)
        origin[count] = 0;
    return CL_SUCCESS;
}

static cl_int find_part(cl_command_queue queue, cl_mem memory, const size_t *given_origin,
                        const size_t *region, struct part *part)
{
    size_t origin[3], extent[3];
    unsigned level;

    TRY(check_image(queue, memory));
    if (!given_origin || !region)
        return CL_INVALID_VALUE;
    TRY(take_level(memory, given_origin, origin, &level));
    part->start = memory_level(memory, level, extent);

    /* OpenCL gives the layer of a 1D array second, and we keep all layers third. */
    const bool is_swapped = memory->type == CL_MEM_OBJECT_IMAGE1D_ARRAY;
    const size_t axes[] = {0, is_swapped ? 2 : 1, is_swapped ? 1 : 2};
    const struct image *image = &memory->image;
    for (size_t i = 0; i < 3; i++) {
        if (!region[axes[i]] || !range_fits(origin[axes[i]], region[axes[i]], extent[i]))
            return CL_INVALID_VALUE;
        part->origin[i] = origin[axes[i]] * (i ? 1 : image->pixel_bytes);
    }
    part->box = (struct box){region[0] * image->pixel_bytes, region[axes[1]], region[axes[2]]};
    return CL_SUCCESS;
}

static struct operand operand_of(cl_mem image, const struct part *part)
{
    return (struct operand){place_of_part(part->start, part), image};
}

static cl_int transfer(cl_command_queue queue, cl_command_type type, cl_mem image,
                       const size_t *origin, const size_t *region, struct place host,
                       struct order order)
{
    const bool reads = type == CL_COMMAND_READ_IMAGE;
    struct part part;

    TRY(check_order(queue, order));
    TRY(find_part(queue, image, origin, region, &part));
    if (host.slice_pitch && !memory_has_slices(image))
        return CL_INVALID_VALUE;
    host.row_pitch = host.row_pitch ?: part.box.width;
    host.slice_pitch = host.slice_pitch ?: host.row_pitch * part.box.rows;
    if (!host.span.host || host.row_pitch < part.box.width ||
        host.slice_pitch / part.box.rows < host.row_pitch)
        return CL_INVALID_VALUE;
    TRY(check_host_access(image, reads, !reads));

    const struct operand pixels = operand_of(image, &part), other = {.place = host};
    return enqueue_copy(queue, type, reads ? other : pixels, reads ? pixels : other, part.box,
                        order);
}

cl_int clEnqueueReadImage(cl_command_queue queue, cl_mem image, cl_bool blocking,
                          const size_t *origin, const size_t *region, size_t row_pitch,
                          size_t slice_pitch, void *pointer, cl_uint wait_count,
                          const cl_event *wait_list, cl_event *event)
{
    return transfer(queue, CL_COMMAND_READ_IMAGE, image, origin, region,
                    (struct place){span_of_host(pointer), row_pitch, .slice_pitch = slice_pitch},
                    ORDER(blocking));
}

cl_int clEnqueueWriteImage(cl_command_queue queue, cl_mem image, cl_bool blocking,
                           const size_t *origin, const size_t *region, size_t row_pitch,
                           size_t slice_pitch, const void *pointer, cl_uint wait_count,
                           const cl_event *wait_list, cl_event *event)
{
    return transfer(queue, CL_COMMAND_WRITE_IMAGE, image, origin, region,
                    (struct place){span_of_host(pointer), row_pitch, .slice_pitch = slice_pitch},
                    ORDER(blocking));
}

/* OpenCL's second axis is a 1D array's layers, but any other image's rows. */
static struct operand with_layers_as_rows(struct operand operand)
{
    if (((cl_mem)operand.owner)->type == CL_MEM_OBJECT_IMAGE1D_ARRAY) {
        operand.place.row_pitch = operand.place.slice_pitch;
        operand.place.slice_pitch *= ((cl_mem)operand.owner)->image.extent[2];
    }
    return operand;
}

cl_int clEnqueueCopyImage(cl_command_queue queue, cl_mem source, cl_mem target,
                          const size_t *source_origin, const size_t *target_origin,
                          const size_t *region, cl_uint wait_count, const cl_event *wait_list,
                          cl_event *event)
{
    struct part to, from;

    TRY(check_order(queue, ORDER(false)));
    TRY(check_image(queue, source));
    TRY(check_image(queue, target));
    if (memcmp(&source->image.format, &target->image.format, sizeof(cl_image_format)) != 0)
        return CL_IMAGE_FORMAT_MISMATCH;
    TRY(find_part(queue, source, source_origin, region, &from));
    TRY(find_part(queue, target, target_origin, region, &to));
    if (source == target &&
        boxes_overlap(place_of_part(to.start, &to), place_of_part(from.start, &from), to.box))
        return CL_MEM_COPY_OVERLAP;
    return enqueue_copy(queue, CL_COMMAND_COPY_IMAGE, with_layers_as_rows(operand_of(target, &to)),
                        with_layers_as_rows(operand_of(source, &from)),
                        (struct box){to.box.width, region[1], region[2]}, ORDER(false));
}

static cl_int copy_with_buffer(cl_command_queue queue, cl_command_type type, cl_mem image,
                               const size_t *origin, const size_t *region, cl_mem buffer,
                               size_t offset, struct order order)
{
    const bool reads = type == CL_COMMAND_COPY_IMAGE_TO_BUFFER;
    struct part part;

    TRY(check_order(queue, order));
    TRY(check_buffer(queue, buffer));
    TRY(find_part(queue, image, origin, region, &part));
    if (image->type == CL_MEM_OBJECT_IMAGE1D_BUFFER && image->parent == buffer)
        return CL_INVALID_MEM_OBJECT;
    if (!range_fits(offset, part.box.width * part.box.rows * part.box.slices, buffer->size))
        return CL_INVALID_VALUE;

    const struct operand pixels = operand_of(image, &part);
    const struct operand other = {place_packed(span_from(buffer->data.span, offset), part.box),
                                  buffer};
    return enqueue_copy(queue, type, reads ? other : pixels, reads ? pixels : other, part.box,
                        order);
}

cl_int clEnqueueCopyImageToBuffer(cl_command_queue queue, cl_mem image, cl_mem buffer,
                                  const size_t *origin, const size_t *region, size_t offset,
                                  cl_uint wait_count, const cl_event *wait_list, cl_event *event)
{
    return copy_with_buffer(queue, CL_COMMAND_COPY_IMAGE_TO_BUFFER, image, origin, region, buffer,
                            offset, ORDER(false));
}

cl_int clEnqueueCopyBufferToImage(cl_command_queue queue, cl_mem buffer, cl_mem image,
                                  size_t offset, const size_t *origin, const size_t *region,
                                  cl_uint wait_count, const cl_event *wait_list, cl_event *event)
{
    return copy_with_buffer(queue, CL_COMMAND_COPY_BUFFER_TO_IMAGE, image, origin, region, buffer,
                            offset, ORDER(false));
}

cl_int clEnqueueFillImage(cl_command_queue queue, cl_mem image, const void *colour,
                          const size_t *origin, const size_t *region, cl_uint wait_count,
                          const cl_event *wait_list, cl_event *event)
{
    uint8_t pixel[MAX_PIXEL_BYTES];
    struct part part;

    TRY(check_order(queue, ORDER(false)));
    TRY(find_part(queue, image, origin, region, &part));
    if (!colour)
        return CL_INVALID_VALUE;
    format_pack(image->image.format, colour, pixel);
    return enqueue_fill(queue, CL_COMMAND_FILL_IMAGE, operand_of(image, &part), part.box, pixel,
                        image->image.pixel_bytes, ORDER(false));
}

static cl_int map_image(cl_command_queue queue, cl_mem image, cl_map_flags flags,
                        const size_t *origin, const size_t *region, size_t *row_pitch,
                        size_t *slice_pitch, struct order order, struct place *seen)
{
    struct part part;

    TRY(check_order(queue, order));
    TRY(find_part(queue, image, origin, region, &part));
    if (!row_pitch || (!slice_pitch && memory_has_slices(image)))
        return CL_INVALID_VALUE;
    TRY(enqueue_map(queue, CL_COMMAND_MAP_IMAGE, image, &part, flags, order, seen));
    *row_pitch = seen->row_pitch;
    if (slice_pitch)
        *slice_pitch = memory_has_slices(image) ? seen->slice_pitch : 0;
    return CL_SUCCESS;
}

void *clEnqueueMapImage(cl_command_queue queue, cl_mem image, cl_bool blocking, cl_map_flags flags,
                        const size_t *origin, const size_t *region, size_t *row_pitch,
                        size_t *slice_pitch, cl_uint wait_count, const cl_event *wait_list,
                        cl_event *event, cl_int *status_out)
{
    struct place seen = {0};
    const cl_int status = map_image(queue, image, flags, origin, region, row_pitch, slice_pitch,
                                    ORDER(blocking), &seen);

    return returned(seen.span.host, status, status_out);
}
