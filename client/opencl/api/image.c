/* SPDX-License-Identifier: MIT */
/* Making and describing images. */
#include "opencl/api/api.h"
#include "opencl/format.h"

static bool is_image_type(cl_mem_object_type type)
{
    return type >= CL_MEM_OBJECT_IMAGE2D && type <= CL_MEM_OBJECT_IMAGE1D_BUFFER;
}

static bool has_rows(cl_mem_object_type type)
{
    return type <= CL_MEM_OBJECT_IMAGE2D_ARRAY;
}

static bool is_array(cl_mem_object_type type)
{
    return type == CL_MEM_OBJECT_IMAGE1D_ARRAY || type == CL_MEM_OBJECT_IMAGE2D_ARRAY;
}

static bool suits(cl_image_format format, bool writable, cl_mem_object_type type,
                  cl_mem_flags flags)
{
    if (!format_pixel_bytes(format))
        return false;
    if (format.image_channel_order == CL_DEPTH && type != CL_MEM_OBJECT_IMAGE2D &&
        type != CL_MEM_OBJECT_IMAGE2D_ARRAY)
        return false;
    return writable ||
           (flags & (CL_MEM_READ_ONLY | CL_MEM_KERNEL_READ_AND_WRITE)) == CL_MEM_READ_ONLY;
}

cl_int clGetSupportedImageFormats(cl_context context, cl_mem_flags flags, cl_mem_object_type type,
                                  cl_uint room, cl_image_format *formats, cl_uint *count_out)
{
    const cl_mem_flags needs_pointer = CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR;
    cl_mem_flags usual_flags = flags & ~CL_MEM_KERNEL_READ_AND_WRITE;
    cl_image_format format;
    cl_uint count = 0;
    bool writable;

    TRY(context_validate(context));
    TRY(check_memory_flags(&usual_flags, flags & needs_pointer ? "" : NULL, NULL));
    if (!is_image_type(type) || (formats && !room))
        return CL_INVALID_VALUE;
    for (size_t i = 0; device_format(context->device, i, &format, &writable); i++) {
        if (!suits(format, writable, type, flags))
            continue;
        if (formats && count < room)
            formats[count] = format;
        count++;
    }
    if (count_out)
        *count_out = count;
    return CL_SUCCESS;
}

/* Like Intel's driver, this lets any image be made readable and writable: the host may write it.
 * It is as an argument that a kernel cannot write some formats. */
static cl_int check_format(cl_mem memory)
{
    struct image *image = &memory->image;
    cl_image_format each;

    for (size_t i = 0; device_format(memory->context->device, i, &each, &image->is_writable); i++) {
        if (each.image_channel_order == image->format.image_channel_order &&
            each.image_channel_data_type == image->format.image_channel_data_type &&
            suits(each, image->is_writable || !(memory->flags & CL_MEM_WRITE_ONLY), memory->type,
                  0))
            return CL_SUCCESS;
    }
    return CL_IMAGE_FORMAT_NOT_SUPPORTED;
}

static cl_int take_extent(cl_mem memory, const cl_image_desc *shape)
{
    const cl_mem_object_type type = memory->type;
    const bool is_3d = type == CL_MEM_OBJECT_IMAGE3D;
    cl_device_id device = memory->context->device;
    const char *side = is_3d                                  ? "maxSide3d"
                       : type == CL_MEM_OBJECT_IMAGE1D_BUFFER ? "maxBufferPixels"
                                                              : "maxSide";
    size_t *extent = memory->image.extent;

    extent[0] = shape->image_width;
    extent[1] = has_rows(type) ? shape->image_height : 1;
    extent[2] = is_3d ? shape->image_depth : is_array(type) ? shape->image_array_size : 1;
    for (size_t i = 0; i < 3; i++) {
        if (!extent[i])
            return CL_INVALID_IMAGE_DESCRIPTOR;
        if (extent[i] > device_image_limit(device, i == 2 && !is_3d ? "maxLayers" : side))
            return CL_INVALID_IMAGE_SIZE;
    }
    return CL_SUCCESS;
}

static cl_int take_pitches(cl_mem memory, const cl_image_desc *shape, bool has_data)
{
    struct image *image = &memory->image;
    const size_t row_bytes = image->extent[0] * image->pixel_bytes;
    const size_t given_slice = memory_has_slices(memory) ? shape->image_slice_pitch : 0;
    size_t slice_bytes;

    if (!has_data && (shape->image_row_pitch || given_slice))
        return CL_INVALID_IMAGE_DESCRIPTOR;
    image->row_pitch = shape->image_row_pitch ?: row_bytes;
    if (image->row_pitch < row_bytes || image->row_pitch % image->pixel_bytes ||
        __builtin_mul_overflow(image->row_pitch, image->extent[1], &slice_bytes))
        return CL_INVALID_IMAGE_DESCRIPTOR;
    image->slice_pitch = given_slice ?: slice_bytes;
    if (image->slice_pitch < slice_bytes || image->slice_pitch % image->row_pitch ||
        __builtin_mul_overflow(image->slice_pitch, image->extent[2], &memory->size))
        return CL_INVALID_IMAGE_DESCRIPTOR;
    return CL_SUCCESS;
}

static cl_int take_levels(cl_mem memory, const cl_image_desc *shape, bool has_data)
{
    cl_device_id device = memory->context->device;
    const cl_uint levels = memory->image.levels = shape->num_mip_levels;

    if (levels > (device_has_mipmaps(device) ? device_image_limit(device, "maxLevels") : 0))
        return CL_INVALID_IMAGE_DESCRIPTOR;
    if (levels > 1 && (has_data || memory->image.format.image_channel_order == CL_DEPTH))
        return context_refuse(memory->context, CL_INVALID_IMAGE_DESCRIPTOR,
                              "a mipmapped image takes no host pointer, lies over no other object, "
                              "and is no depth image");
    return CL_SUCCESS;
}

static cl_int place_over_image(cl_mem memory, cl_mem parent)
{
    struct image *image = &memory->image;
    const struct image *original = &parent->image;

    if (memory->type != CL_MEM_OBJECT_IMAGE2D || parent->type != memory->type ||
        memory_is_mipmapped(parent) || image->extent[0] != original->extent[0] ||
        image->extent[1] != original->extent[1])
        return CL_INVALID_IMAGE_DESCRIPTOR;
    if (image->format.image_channel_data_type != original->format.image_channel_data_type ||
        !format_orders_match(image->format.image_channel_order,
                             original->format.image_channel_order))
        return CL_INVALID_IMAGE_FORMAT_DESCRIPTOR;
    image->row_pitch = original->row_pitch;
    image->slice_pitch = original->slice_pitch;
    memory->size = parent->size;
    return memory_place_over(memory, parent, 0);
}

static cl_int place_over_buffer(cl_mem memory, cl_mem buffer)
{
    const uint64_t alignment = device_image_limit(memory->context->device, "alignment");
    const bool is_2d = memory->type == CL_MEM_OBJECT_IMAGE2D;
    const uint64_t starts = buffer->data.span.offset | (is_2d ? memory->image.row_pitch : 0);

    if ((!is_2d && memory->type != CL_MEM_OBJECT_IMAGE1D_BUFFER) || memory->size > buffer->size)
        return CL_INVALID_IMAGE_DESCRIPTOR;
    if (starts != align_down(starts, alignment))
        return context_refuse(memory->context, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
                              "the rows of an image over a buffer start at multiples of %u bytes",
                              (unsigned)alignment);
    return memory_place_over(memory, buffer, 0);
}

static cl_int create_image(cl_context context, const cl_mem_properties *properties,
                           cl_mem_flags flags, const cl_image_format *format,
                           const cl_image_desc *shape, void *host_pointer, cl_mem *made)
{
    TRY(context_validate(context));
    if (!context->device->images)
        return CL_INVALID_OPERATION;
    if (properties && *properties)
        return CL_INVALID_PROPERTY;

    cl_mem parent = shape ? shape->mem_object : NULL;
    if (parent && (memory_validate(parent) || parent->context != context))
        return CL_INVALID_IMAGE_DESCRIPTOR;
    flags &= ~CL_MEM_KERNEL_READ_AND_WRITE;
    TRY(check_memory_flags(&flags, host_pointer, parent));
    if (!format || !format_pixel_bytes(*format))
        return CL_INVALID_IMAGE_FORMAT_DESCRIPTOR;
    if (!shape || !is_image_type(shape->image_type) || shape->num_samples ||
        (shape->image_type == CL_MEM_OBJECT_IMAGE1D_BUFFER && !parent))
        return CL_INVALID_IMAGE_DESCRIPTOR;

    cl_mem memory = *made = memory_new(context, shape->image_type, flags);
    if (!memory)
        return CL_OUT_OF_HOST_MEMORY;
    memory->has_properties = properties;
    memory->image.format = *format;
    memory->image.pixel_bytes = format_pixel_bytes(*format);
    TRY(take_extent(memory, shape));
    TRY(take_pitches(memory, shape, host_pointer || parent));
    TRY(take_levels(memory, shape, host_pointer || parent));
    TRY(check_format(memory));
    if (!parent)
        return memory_allocate(memory, host_pointer);
    return memory_is_image(parent) ? place_over_image(memory, parent)
                                   : place_over_buffer(memory, parent);
}

cl_mem clCreateImageWithProperties(cl_context context, const cl_mem_properties *properties,
                                   cl_mem_flags flags, const cl_image_format *format,
                                   const cl_image_desc *shape, void *host_pointer,
                                   cl_int *status_out)
{
    cl_mem image = NULL;
    const cl_int status =
        create_image(context, properties, flags, format, shape, host_pointer, &image);

    return created(image, status, status_out);
}

cl_mem clCreateImage(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                     const cl_image_desc *shape, void *host_pointer, cl_int *status_out)
{
    return clCreateImageWithProperties(context, NULL, flags, format, shape, host_pointer,
                                       status_out);
}

/* OpenCL 1.1 had no descriptors to blame. */
static cl_mem create_old_image(cl_context context, cl_mem_flags flags,
                               const cl_image_format *format, cl_image_desc shape,
                               void *host_pointer, cl_int *status_out)
{
    cl_int status;
    cl_mem image = clCreateImage(context, flags, format, &shape, host_pointer, &status);

    return created(image, status == CL_INVALID_IMAGE_DESCRIPTOR ? CL_INVALID_IMAGE_SIZE : status,
                   status_out);
}

cl_mem clCreateImage2D(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                       size_t width, size_t height, size_t row_pitch, void *host_pointer,
                       cl_int *status_out)
{
    const cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, width, height,
                                 .image_row_pitch = row_pitch};

    return create_old_image(context, flags, format, shape, host_pointer, status_out);
}

cl_mem clCreateImage3D(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                       size_t width, size_t height, size_t depth, size_t row_pitch,
                       size_t slice_pitch, void *host_pointer, cl_int *status_out)
{
    const cl_image_desc shape = {CL_MEM_OBJECT_IMAGE3D,
                                 width,
                                 height,
                                 depth > 1 ? depth : 0,
                                 .image_row_pitch = row_pitch,
                                 .image_slice_pitch = slice_pitch};

    return create_old_image(context, flags, format, shape, host_pointer, status_out);
}

cl_int clGetImageInfo(cl_mem memory, cl_image_info name, size_t room, void *value, size_t *size)
{
    const struct answer answer = {room, value, size};

    if (memory_validate(memory) || !memory_is_image(memory))
        return CL_INVALID_MEM_OBJECT;

    const struct image *image = &memory->image;
    const bool is_3d = memory->type == CL_MEM_OBJECT_IMAGE3D;
    switch (name) {
    case CL_IMAGE_FORMAT:
        return answer_bytes(answer, &image->format, sizeof image->format);
    case CL_IMAGE_ELEMENT_SIZE:
        return answer_ulong(answer, image->pixel_bytes);
    case CL_IMAGE_ROW_PITCH:
        return answer_ulong(answer, image->row_pitch);
    case CL_IMAGE_SLICE_PITCH:
        return answer_ulong(answer, memory_has_slices(memory) ? image->slice_pitch : 0);
    case CL_IMAGE_WIDTH:
        return answer_ulong(answer, image->extent[0]);
    case CL_IMAGE_HEIGHT:
        return answer_ulong(answer, has_rows(memory->type) ? image->extent[1] : 0);
    case CL_IMAGE_DEPTH:
        return answer_ulong(answer, is_3d ? image->extent[2] : 0);
    case CL_IMAGE_ARRAY_SIZE:
        return answer_ulong(answer, is_array(memory->type) ? image->extent[2] : 0);
    case CL_IMAGE_BUFFER:
        return answer_pointer(answer, memory->parent);
    case CL_IMAGE_NUM_MIP_LEVELS:
        return answer_uint(answer, image->levels);
    case CL_IMAGE_NUM_SAMPLES:
        return answer_uint(answer, 0);
    default:
        return CL_INVALID_VALUE;
    }
}
