/* SPDX-License-Identifier: MIT */
/* Kernels, their arguments, and launches. */
#pragma once

#include "opencl/memory.h"
#include "opencl/program.h"
#include "opencl/schedule.h"

enum parameter_kind {
    PARAMETER_VALUE,
    PARAMETER_BUFFER,
    PARAMETER_LOCAL,
    PARAMETER_IMAGE,
    PARAMETER_SAMPLER,
};

/* A parameter, and the argument that it has been given. */
struct parameter {
    const json_t *description;
    enum parameter_kind kind;
    size_t size;        /* of a value */
    bool size_is_least; /* the binary has no types */

    bool is_set;
    struct zebind_argument argument; /* a value's bytes are the kernel's own */
    cl_mem memory;                   /* pinned: a kernel may not keep it alive, but a launch does */
};

struct _cl_kernel {
    struct object object;
    cl_program program;
    struct executable *executable;
    size_t index;
    const json_t *description;
    const char *name, *unsupported;
    size_t simd, max_group_size, required_group_size[3], own_local_memory;
    bool allows_non_uniform_groups;

    size_t parameter_count;
    struct parameter parameters[];
};

struct _cl_sampler {
    struct object object;
    cl_context context;
    cl_addressing_mode addressing;
    struct zebind_sampler state;
    cl_sampler_properties *properties;
    size_t properties_size;
};

extern const struct object_type kernel_type, sampler_type;

static inline cl_int kernel_validate(cl_kernel kernel)
{
    return object_validate(kernel, &kernel_type);
}

/* These return NULL if memory has run out. */
cl_kernel kernel_new(cl_program program, struct executable *executable, size_t index);
cl_kernel kernel_clone(cl_kernel original);

bool parameter_has_qualifier(const struct parameter *parameter, const char *qualifier);

/* For any kind but a value. `memory` may be NULL. */
void parameter_set(struct parameter *parameter, struct zebind_argument argument, cl_mem memory);
cl_int parameter_set_value(struct parameter *parameter, const void *bytes, size_t size);

/* Its own, and its arguments'. */
uint64_t kernel_local_memory(cl_kernel kernel);

/* `range` has the sizes and offsets, which are checked. The arguments are copied. */
cl_int enqueue_launch(cl_command_queue queue, cl_command_type type, cl_kernel kernel,
                      const struct zebind_launch *range, struct order order);
