/* SPDX-License-Identifier: MIT */
#include "opencl/memory.h"

#include "opencl/format.h"
#include "opencl/schedule.h"

static void destroy_memory(void *object)
{
    cl_mem memory = object;

    for (struct mapping *mapping = LIST_FIRST(&memory->mappings), *next; mapping; mapping = next) {
        next = LIST_NEXT(mapping, link);
        object_drop(mapping);
    }
    zebind_buffer_free(memory->image.view);
    heap_free(&memory->context->heap, &memory->block);
    object_drop(memory->allocation);
    object_drop(memory->parent);
    object_drop(memory->context);
}

/* The program may now do nothing but wait for its destructor. */
static void abandon_memory(void *object)
{
    cl_mem memory = object;

    for (cl_mem each = memory; each; each = each->parent) {
        if (each->object.destructors) {
            schedule_collect_later(memory->context);
            return;
        }
    }
}

const struct object_type memory_type = {CL_INVALID_MEM_OBJECT, destroy_memory, abandon_memory};

cl_mem memory_new(cl_context context, cl_mem_object_type type, cl_mem_flags flags)
{
    cl_mem memory = object_new(&memory_type, sizeof *memory);

    if (memory) {
        memory->context = object_hold(context);
        memory->type = type;
        memory->flags = flags;
    }
    return memory;
}

static struct box whole_box(cl_mem memory)
{
    const struct image *image = &memory->image;

    if (!memory_is_image(memory))
        return box_of_bytes(memory->size);
    return (struct box){image->extent[0] * image->pixel_bytes, image->extent[1], image->extent[2]};
}

static struct place host_place(cl_mem memory, void *pointer)
{
    return (struct place){span_of_host(pointer), memory->image.row_pitch,
                          .slice_pitch = memory->image.slice_pitch};
}

struct place memory_level(cl_mem memory, unsigned level, size_t extent[3])
{
    const struct image *image = &memory->image;

    for (size_t i = 0; i < 3; i++) {
        const bool is_layers = i == 2 && memory->type != CL_MEM_OBJECT_IMAGE3D;

        extent[i] = is_layers ? image->extent[i] : MAX(image->extent[i] >> level, 1);
    }
    if (!memory_is_mipmapped(memory))
        return memory->data;

    const uint64_t row_bytes = extent[0] * image->pixel_bytes;
    return (struct place){
        {.buffer = image->view}, row_bytes, row_bytes * extent[1], level, image->pixel_bytes};
}

/* By the rules for an image over a buffer: see Images in io.zebind. */
static void choose_pitches(cl_mem memory)
{
    const bool is_1d =
        memory->type == CL_MEM_OBJECT_IMAGE1D || memory->type == CL_MEM_OBJECT_IMAGE1D_ARRAY;
    cl_device_id device = memory->context->device;
    const uint64_t layer_pixels = is_1d ? device_image_limit(device, "layerPixels") : 0;
    const struct box box = whole_box(memory);
    struct place *data = &memory->data;

    data->row_pitch = align_up(box.width, MAX(device_image_limit(device, "alignment"),
                                              layer_pixels * memory->image.pixel_bytes));
    data->slice_pitch = data->row_pitch * box.rows;
    if (box.slices > 1 && !layer_pixels)
        data->slice_pitch =
            data->row_pitch * align_up(box.rows, device_image_limit(device, "sliceRows"));
}

static cl_int create_view(cl_mem memory)
{
    static const char *const kinds[] = {"image2d", "image3d",       "image2d_array",
                                        "image1d", "image1d_array", "image1d_buffer"};
    const size_t *extent = memory->image.extent;
    const bool is_3d = memory->type == CL_MEM_OBJECT_IMAGE3D;
    struct zebind_image shape = {
        .kind = kinds[memory->type - CL_MEM_OBJECT_IMAGE2D],
        .width = extent[0],
        .height = extent[1],
        .depth = is_3d ? extent[2] : 0,
        .layers = is_3d ? 0 : extent[2],
        .row_pitch = memory->data.row_pitch,
        .slice_pitch = memory->data.slice_pitch,
        .levels = memory->image.levels,
    };
    const struct zebind_buffer_info info = {
        .image = &shape, .parent = memory->data.span.buffer, .offset = memory->data.span.offset};
    struct zebind_error error;

    format_names(memory->image.format, &shape);
    if (zebind_buffer_create(memory->context->connection, &info, &memory->image.view, &error) < 0)
        return context_fail(memory->context, &error);
    return CL_SUCCESS;
}

cl_int memory_allocate(cl_mem memory, void *host_pointer)
{
    cl_context context = memory->context;
    const struct box box = whole_box(memory);
    struct zebind_error error;

    if (memory_is_mipmapped(memory))
        return create_view(memory);
    if (memory->flags & CL_MEM_USE_HOST_PTR)
        memory->host_pointer = host_pointer;
    if (memory->host_pointer && !memory_is_image(memory) &&
        (memory->allocation = allocation_find(context, host_pointer))) {
        memory->data.span = allocation_span(memory->allocation, host_pointer);
        return allocation_has(memory->allocation, host_pointer, memory->size)
                   ? CL_SUCCESS
                   : CL_INVALID_BUFFER_SIZE;
    }

    if (memory_is_image(memory))
        choose_pitches(memory);
    TRY(block_allocate(context, memory->data.slice_pitch * box.slices ?: memory->size,
                       memory->flags & CL_MEM_ALLOC_HOST_PTR ? BLOCK_FOR_HOST : 0, &memory->block));
    memory->data.span = memory->block.span;
    if (host_pointer &&
        transfer_copy(&context->stage, memory->data, host_place(memory, host_pointer), box, &error))
        return context_fail(context, &error);
    return memory_is_image(memory) ? create_view(memory) : CL_SUCCESS;
}

cl_int memory_place_over(cl_mem memory, cl_mem parent, size_t offset)
{
    memory->parent = object_hold(parent);
    memory->offset = offset;
    if (parent->host_pointer)
        memory->host_pointer = (char *)parent->host_pointer + offset;
    memory->data = memory_is_image(parent) ? parent->data : host_place(memory, NULL);
    memory->data.span = span_from(parent->data.span, offset);
    return memory_is_image(memory) ? create_view(memory) : CL_SUCCESS;
}

static void destroy_mapping(void *object)
{
    free(((struct mapping *)object)->own_bytes);
}

static const struct object_type mapping_type = {CL_INVALID_VALUE, destroy_mapping, NULL};

struct mapping *memory_map(cl_mem memory, const struct part *part, cl_map_flags flags)
{
    CLEANUP(object_drop) struct mapping *mapping = object_new(&mapping_type, sizeof *mapping);
    const struct box box = part->box;

    if (!mapping)
        return NULL;
    mapping->box = box;
    mapping->flags = flags;
    mapping->seen = mapping->data = place_of_part(part->start, part);
    if (memory->host_pointer) {
        mapping->seen = place_of_part(host_place(memory, memory->host_pointer), part);
    } else if (!mapping->data.span.host) {
        if (posix_memalign(&mapping->own_bytes, LARGEST_TYPE_BYTES,
                           box.width * box.rows * box.slices))
            return NULL;
        mapping->seen = place_packed(span_of_host(mapping->own_bytes), box);
    }
    pthread_mutex_lock(&memory->context->memory_lock);
    object_hold(mapping);
    LIST_INSERT_HEAD(&memory->mappings, mapping, link);
    pthread_mutex_unlock(&memory->context->memory_lock);
    return TAKE_POINTER(mapping);
}

struct mapping *memory_unmap(cl_mem memory, const void *pointer)
{
    struct mapping *mapping;

    pthread_mutex_lock(&memory->context->memory_lock);
    LIST_FOREACH(mapping, &memory->mappings, link) {
        if (mapping->seen.span.host == pointer) {
            LIST_REMOVE(mapping, link);
            break;
        }
    }
    pthread_mutex_unlock(&memory->context->memory_lock);
    return mapping;
}

cl_uint memory_map_count(cl_mem memory)
{
    struct mapping *mapping;
    cl_uint count = 0;

    pthread_mutex_lock(&memory->context->memory_lock);
    LIST_FOREACH(mapping, &memory->mappings, link)
        count++;
    pthread_mutex_unlock(&memory->context->memory_lock);
    return count;
}
