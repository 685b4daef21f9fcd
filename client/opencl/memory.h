/* SPDX-License-Identifier: MIT */
/* Buffers and images. An image is a view of plain bytes, in rows that the hardware can use, so that
 * every transfer is a copy between two boxes. A mipmapped one is an image of the daemon's own. */
#pragma once

#include "opencl/allocation.h"

struct image {
    cl_image_format format;
    size_t pixel_bytes;
    size_t extent[3];              /* pixels, rows, and slices or layers */
    size_t row_pitch, slice_pitch; /* as the program sees them */
    cl_uint levels;                /* as the program gave it, so 0 is one too */
    bool is_writable;              /* by kernels */
    struct zebind_buffer *view;
};

struct _cl_mem {
    struct object object;
    cl_context context;
    cl_mem_object_type type;
    cl_mem_flags flags;
    bool has_properties; /* an empty list was given */
    size_t size;
    void *host_pointer; /* with CL_MEM_USE_HOST_PTR */
    struct image image;

    struct place data;
    /* What the data lies in: one of these, unless it is mipmapped. */
    struct block block;
    struct allocation *allocation;
    cl_mem parent;
    size_t offset; /* in the parent */

    LIST_HEAD(, mapping) mappings;
};

/* A part that the program has mapped. Unless it is the data itself, it is copied to and fro. */
struct mapping {
    struct object object;
    struct place seen, data;
    struct box box;
    cl_map_flags flags;
    void *own_bytes;
    LIST_ENTRY(mapping) link;
};

extern const struct object_type memory_type;

static inline cl_int memory_validate(cl_mem memory)
{
    return object_validate(memory, &memory_type);
}

static inline bool memory_is_image(cl_mem memory)
{
    return memory->type != CL_MEM_OBJECT_BUFFER;
}

static inline bool memory_has_slices(cl_mem memory)
{
    return memory->type == CL_MEM_OBJECT_IMAGE3D || memory->type == CL_MEM_OBJECT_IMAGE2D_ARRAY ||
           memory->type == CL_MEM_OBJECT_IMAGE1D_ARRAY;
}

static inline bool memory_is_mipmapped(cl_mem memory)
{
    return memory->image.levels > 1;
}

/* Gives the place of an image's level, and its pixels, rows, and slices or layers. */
struct place memory_level(cl_mem memory, unsigned level, size_t extent[3]);

/* It has no data yet. Returns NULL if memory has run out. */
cl_mem memory_new(cl_context context, cl_mem_object_type type, cl_mem_flags flags);

/* Each gives it its data. The size, or the image, has been filled in. */
cl_int memory_allocate(cl_mem memory, void *host_pointer);
cl_int memory_place_over(cl_mem memory, cl_mem parent, size_t offset);

/* A box within a buffer, or within a level of an image. */
struct part {
    struct place start; /* of that buffer or level */
    uint64_t origin[3]; /* in bytes, rows and slices */
    struct box box;
};

static inline struct place place_of_part(struct place start, const struct part *part)
{
    return place_at(start, part->origin[0], part->origin[1], part->origin[2]);
}

/* Returns a reference, or NULL. */
struct mapping *memory_map(cl_mem memory, const struct part *part, cl_map_flags flags);
/* Takes the latest mapping at that pointer off the list, and returns it or NULL. */
struct mapping *memory_unmap(cl_mem memory, const void *pointer);
cl_uint memory_map_count(cl_mem memory);

static inline bool mapping_is_copy(const struct mapping *mapping)
{
    return mapping->seen.span.host != mapping->data.span.host;
}
