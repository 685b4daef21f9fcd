/* SPDX-License-Identifier: MIT */
#include "opencl/api/api.h"

static cl_int create_buffer(cl_context context, const cl_mem_properties *properties,
                            cl_mem_flags flags, size_t size, void *host_pointer, cl_mem *buffer)
{
    TRY(context_validate(context));
    if (properties && *properties)
        return CL_INVALID_PROPERTY;
    TRY(check_memory_flags(&flags, host_pointer, NULL));
    if (!size || size > context->device->max_allocation)
        return CL_INVALID_BUFFER_SIZE;
    if (!(*buffer = memory_new(context, CL_MEM_OBJECT_BUFFER, flags)))
        return CL_OUT_OF_HOST_MEMORY;
    (*buffer)->size = size;
    (*buffer)->has_properties = properties;
    return memory_allocate(*buffer, host_pointer);
}

cl_mem clCreateBufferWithProperties(cl_context context, const cl_mem_properties *properties,
                                    cl_mem_flags flags, size_t size, void *host_pointer,
                                    cl_int *status_out)
{
    cl_mem buffer = NULL;
    const cl_int status = create_buffer(context, properties, flags, size, host_pointer, &buffer);

    return created(buffer, status, status_out);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host_pointer,
                      cl_int *status_out)
{
    return clCreateBufferWithProperties(context, NULL, flags, size, host_pointer, status_out);
}

static cl_int create_sub_buffer(cl_mem parent, cl_mem_flags flags, cl_buffer_create_type type,
                                const cl_buffer_region *region, cl_mem *buffer)
{
    if (memory_validate(parent) || memory_is_image(parent) || parent->parent)
        return CL_INVALID_MEM_OBJECT;
    TRY(check_memory_flags(&flags, NULL, parent));
    if (type != CL_BUFFER_CREATE_TYPE_REGION || !region)
        return CL_INVALID_VALUE;
    if (!region->size)
        return CL_INVALID_BUFFER_SIZE;
    if (!range_fits(region->origin, region->size, parent->size))
        return CL_INVALID_VALUE;
    /* Intel's driver asks for no more than this, and programs have come to rely on that. */
    if (region->origin % sizeof(cl_uint))
        return CL_MISALIGNED_SUB_BUFFER_OFFSET;
    if (!(*buffer = memory_new(parent->context, CL_MEM_OBJECT_BUFFER, flags)))
        return CL_OUT_OF_HOST_MEMORY;
    (*buffer)->size = region->size;
    return memory_place_over(*buffer, parent, region->origin);
}

cl_mem clCreateSubBuffer(cl_mem parent, cl_mem_flags flags, cl_buffer_create_type type,
                         const void *region, cl_int *status_out)
{
    cl_mem buffer = NULL;
    const cl_int status = create_sub_buffer(parent, flags, type, region, &buffer);

    return created(buffer, status, status_out);
}

/*
 * Ranges
 */

static cl_int check_range(cl_command_queue queue, cl_mem buffer, size_t offset, size_t size)
{
    TRY(check_buffer(queue, buffer));
    return range_fits(offset, size, buffer->size) ? CL_SUCCESS : CL_INVALID_VALUE;
}

/* Between a buffer and the host, either way. */
static cl_int enqueue_transfer(cl_command_queue queue, cl_command_type type, struct operand buffer,
                               struct operand host, struct box box, struct order order)
{
    const bool reads = type == CL_COMMAND_READ_BUFFER || type == CL_COMMAND_READ_BUFFER_RECT;

    TRY(check_host_access(buffer.owner, reads, !reads));
    return enqueue_copy(queue, type, reads ? host : buffer, reads ? buffer : host, box, order);
}

static cl_int transfer_range(cl_command_queue queue, cl_command_type type, cl_mem buffer,
                             size_t offset, size_t size, const void *pointer, struct order order)
{
    TRY(check_order(queue, order));
    TRY(check_range(queue, buffer, offset, size));
    if (!pointer)
        return CL_INVALID_VALUE;
    return enqueue_transfer(queue, type, buffer_operand(buffer, offset), host_operand(pointer),
                            box_of_bytes(size), order);
}

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                           size_t size, void *pointer, cl_uint wait_count,
                           const cl_event *wait_list, cl_event *event)
{
    return transfer_range(queue, CL_COMMAND_READ_BUFFER, buffer, offset, size, pointer,
                          ORDER(blocking));
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                            size_t size, const void *pointer, cl_uint wait_count,
                            const cl_event *wait_list, cl_event *event)
{
    return transfer_range(queue, CL_COMMAND_WRITE_BUFFER, buffer, offset, size, pointer,
                          ORDER(blocking));
}

cl_int clEnqueueCopyBuffer(cl_command_queue queue, cl_mem source, cl_mem target,
                           size_t source_offset, size_t target_offset, size_t size,
                           cl_uint wait_count, const cl_event *wait_list, cl_event *event)
{
    TRY(check_order(queue, ORDER(false)));
    TRY(check_range(queue, source, source_offset, size));
    TRY(check_range(queue, target, target_offset, size));
    if (!size)
        return CL_INVALID_VALUE;

    const struct box box = box_of_bytes(size);
    const struct operand to = buffer_operand(target, target_offset);
    const struct operand from = buffer_operand(source, source_offset);
    if (boxes_overlap(place_packed(to.place.span, box), from.place, box))
        return CL_MEM_COPY_OVERLAP;
    return enqueue_copy(queue, CL_COMMAND_COPY_BUFFER, to, from, box, ORDER(false));
}

cl_int clEnqueueFillBuffer(cl_command_queue queue, cl_mem buffer, const void *pattern,
                           size_t pattern_size, size_t offset, size_t size, cl_uint wait_count,
                           const cl_event *wait_list, cl_event *event)
{
    TRY(check_order(queue, ORDER(false)));
    TRY(check_range(queue, buffer, offset, size));
    TRY(check_pattern(pattern, pattern_size, offset | size));
    return enqueue_fill(queue, CL_COMMAND_FILL_BUFFER, buffer_operand(buffer, offset),
                        box_of_bytes(size), pattern, pattern_size, ORDER(false));
}

static cl_int map_buffer(cl_command_queue queue, cl_mem buffer, cl_map_flags flags, size_t offset,
                         size_t size, struct order order, struct place *seen)
{
    TRY(check_order(queue, order));
    TRY(check_range(queue, buffer, offset, size));
    if (!size)
        return CL_INVALID_VALUE;
    return enqueue_map(queue, CL_COMMAND_MAP_BUFFER, buffer,
                       &(struct part){buffer->data, {offset}, box_of_bytes(size)}, flags, order,
                       seen);
}

void *clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                         cl_map_flags flags, size_t offset, size_t size, cl_uint wait_count,
                         const cl_event *wait_list, cl_event *event, cl_int *status_out)
{
    struct place seen = {0};
    const cl_int status = map_buffer(queue, buffer, flags, offset, size, ORDER(blocking), &seen);

    return returned(seen.span.host, status, status_out);
}

/*
 * Rectangles
 */

struct rectangle {
    const size_t *origin;
    size_t row_pitch, slice_pitch;
};

/* Moves an operand from the start of `total` bytes to the rectangle. */
static cl_int locate(struct operand *operand, size_t total, struct rectangle rectangle,
                     const size_t *region)
{
    typedef unsigned __int128 wide;
    const size_t *origin = rectangle.origin;

    if (!origin || !region || !region[0] || !region[1] || !region[2])
        return CL_INVALID_VALUE;
    for (size_t i = 0; i < 3; i++) {
        if (!range_fits(origin[i], region[i], total))
            return CL_INVALID_VALUE;
    }

    const wide row = rectangle.row_pitch ?: region[0];
    const wide slice = rectangle.slice_pitch ?: row * region[1];
    if (row < region[0] || slice < row * region[1] || slice % row || slice > INT64_MAX ||
        origin[0] + region[0] + (origin[1] + region[1] - 1) * row +
                (origin[2] + region[2] - 1) * slice >
            total)
        return CL_INVALID_VALUE;
    operand->place = place_at((struct place){operand->place.span, row, .slice_pitch = slice},
                              origin[0], origin[1], origin[2]);
    return CL_SUCCESS;
}

static cl_int transfer_rectangle(cl_command_queue queue, cl_command_type type, cl_mem buffer,
                                 struct rectangle in_buffer, const void *pointer,
                                 struct rectangle in_host, const size_t *region, struct order order)
{
    TRY(check_order(queue, order));
    TRY(check_buffer(queue, buffer));
    if (!pointer)
        return CL_INVALID_VALUE;

    struct operand device = buffer_operand(buffer, 0), host = host_operand(pointer);
    TRY(locate(&device, buffer->size, in_buffer, region));
    TRY(locate(&host, INT64_MAX, in_host, region));
    return enqueue_transfer(queue, type, device, host,
                            (struct box){region[0], region[1], region[2]}, order);
}

cl_int clEnqueueReadBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                               const size_t *origin, const size_t *host_origin,
                               const size_t *region, size_t row_pitch, size_t slice_pitch,
                               size_t host_row_pitch, size_t host_slice_pitch, void *pointer,
                               cl_uint wait_count, const cl_event *wait_list, cl_event *event)
{
    return transfer_rectangle(queue, CL_COMMAND_READ_BUFFER_RECT, buffer,
                              (struct rectangle){origin, row_pitch, slice_pitch}, pointer,
                              (struct rectangle){host_origin, host_row_pitch, host_slice_pitch},
                              region, ORDER(blocking));
}

cl_int clEnqueueWriteBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                const size_t *origin, const size_t *host_origin,
                                const size_t *region, size_t row_pitch, size_t slice_pitch,
                                size_t host_row_pitch, size_t host_slice_pitch, const void *pointer,
                                cl_uint wait_count, const cl_event *wait_list, cl_event *event)
{
    return transfer_rectangle(queue, CL_COMMAND_WRITE_BUFFER_RECT, buffer,
                              (struct rectangle){origin, row_pitch, slice_pitch}, pointer,
                              (struct rectangle){host_origin, host_row_pitch, host_slice_pitch},
                              region, ORDER(blocking));
}

cl_int clEnqueueCopyBufferRect(cl_command_queue queue, cl_mem source, cl_mem target,
                               const size_t *source_origin, const size_t *target_origin,
                               const size_t *region, size_t source_row_pitch,
                               size_t source_slice_pitch, size_t target_row_pitch,
                               size_t target_slice_pitch, cl_uint wait_count,
                               const cl_event *wait_list, cl_event *event)
{
    TRY(check_order(queue, ORDER(false)));
    TRY(check_buffer(queue, source));
    TRY(check_buffer(queue, target));

    struct operand from = buffer_operand(source, 0), to = buffer_operand(target, 0);
    TRY(locate(&from, source->size,
               (struct rectangle){source_origin, source_row_pitch, source_slice_pitch}, region));
    TRY(locate(&to, target->size,
               (struct rectangle){target_origin, target_row_pitch, target_slice_pitch}, region));

    const struct box box = {region[0], region[1], region[2]};
    const bool same_rows = to.place.row_pitch == from.place.row_pitch;
    const bool same_slices = to.place.slice_pitch == from.place.slice_pitch;
    if (source == target && !same_rows && !same_slices)
        return CL_INVALID_VALUE;
    if (same_rows && same_slices && boxes_overlap(to.place, from.place, box))
        return CL_MEM_COPY_OVERLAP;
    return enqueue_copy(queue, CL_COMMAND_COPY_BUFFER_RECT, to, from, box, ORDER(false));
}
