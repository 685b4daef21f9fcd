/* SPDX-License-Identifier: MIT */
/* The entry points, one file for each chapter of the specification. They check their arguments,
 * and leave the work to the objects in the folder above. Though they have the names of the loader's
 * functions, they are hidden, and are reached through the dispatch table. */
#pragma once

#include "opencl/commands.h"
#include "opencl/memory.h"

#define EXPORTED __attribute__((visibility("default")))

#define OPENCL_VERSION CL_MAKE_VERSION(3, 0, 0)
#define OPENCL_VERSION_TEXT "OpenCL 3.0 zebind " ZEBIND_VERSION

/*
 * Queries
 */

/* The arguments that every clGet...Info function ends with. */
struct answer {
    size_t room;
    void *value;
    size_t *size;
};

cl_int answer_bytes(struct answer answer, const void *bytes, size_t size);
cl_int answer_text(struct answer answer, const char *text);
cl_int answer_pointer(struct answer answer, const void *pointer);
cl_int answer_uint(struct answer answer, cl_uint value);   /* also a cl_bool, or a cl_int */
cl_int answer_ulong(struct answer answer, cl_ulong value); /* also a bit field, or a size_t */

struct name_list;
cl_int answer_names(struct answer answer, const struct name_list *list);
cl_int answer_names_with_versions(struct answer answer, const struct name_list *list);

/*
 * Functions that return an object or a pointer
 */

/* Stores the status, if it is wanted. */
static inline void *returned(void *pointer, cl_int status, cl_int *status_out)
{
    if (status_out)
        *status_out = status;
    return pointer;
}

static inline void *refused(cl_int status, cl_int *status_out)
{
    return returned(NULL, status, status_out);
}

/* Unless the status is CL_SUCCESS, this drops the object, and gives NULL. */
void *created(void *object, cl_int status, cl_int *status_out);

/* Checks a list of names and values that ends with 0, or is NULL, against the names that it may
 * have, once each. `values` keeps its defaults for those that are absent. `size` is its bytes. */
bool read_properties(const cl_properties *list, const cl_properties *names, cl_properties *values,
                     size_t count, size_t *size);

/*
 * Commands
 */

/* From the last three parameters, which have these names in every clEnqueue function. */
#define ORDER(blocking) ((struct order){wait_count, wait_list, event, blocking})

/* The queue, and the wait list. */
cl_int check_order(cl_command_queue queue, struct order order);

/* Also that it is of the queue's context. */
cl_int check_memory(cl_command_queue queue, cl_mem memory);
cl_int check_buffer(cl_command_queue queue, cl_mem buffer);
cl_int check_image(cl_command_queue queue, cl_mem image);

cl_int check_host_access(cl_mem memory, bool reads, bool writes);
cl_int check_map_flags(cl_map_flags flags);
cl_int check_pattern(const void *pattern, size_t pattern_size, size_t size);
cl_int check_migration_flags(cl_mem_migration_flags flags);

/* Those of a new buffer or image. With a parent, they are completed from its. */
cl_int check_memory_flags(cl_mem_flags *flags, const void *host_pointer, cl_mem parent);

/* Whether two boxes with the same pitches have a byte in common. */
bool boxes_overlap(struct place a, struct place b, struct box box);

/* For a box that has been checked. `seen` is where the program finds it. */
cl_int enqueue_map(cl_command_queue queue, cl_command_type type, cl_mem memory,
                   const struct part *part, cl_map_flags flags, struct order order,
                   struct place *seen);

static inline struct operand host_operand(const void *pointer)
{
    return (struct operand){.place.span = span_of_host(pointer)};
}

static inline struct operand buffer_operand(cl_mem buffer, size_t offset)
{
    return (struct operand){.place.span = span_from(buffer->data.span, offset), .owner = buffer};
}
