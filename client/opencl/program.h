/* SPDX-License-Identifier: MIT */
/* Programs. Their binaries are as the compiler makes them: a zebin for an executable, SPIR-V for a
 * compiled object, and LLVM bitcode for a library. */
#pragma once

#include "opencl/context.h"

/* A loaded binary. Launches hold it, since the program may be built again before they start. */
struct executable {
    struct object object;
    struct zebind_module *module;
    const json_t *description, *kernels; /* the reply of Load, and its list of them */
};

enum program_origin {
    FROM_SOURCE,
    FROM_IL,
    FROM_BINARY,
    FROM_LINKING,
};

struct _cl_program {
    struct object object;
    cl_context context;
    enum program_origin origin;
    char *code; /* its source or SPIR-V, with a NUL after it */
    size_t code_size;

    pthread_mutex_t lock; /* for the rest; it is not held during a build */
    struct zebind_constant *constants;
    size_t constant_count;
    cl_build_status status;
    char *options, *log;
    char *compiler_options; /* with what checking adds */
    cl_program_binary_type binary_type;
    char *binary;
    size_t binary_size;
    struct executable *executable;
    unsigned kernel_count; /* that the program has made from it, and not released */
};

extern const struct object_type program_type;

static inline cl_int program_validate(cl_program program)
{
    return object_validate(program, &program_type);
}

/* Takes the code, which may be NULL, also when it returns NULL. */
cl_program program_new(cl_context context, enum program_origin origin, char *code, size_t size);

cl_int program_set_binary(cl_program program, const void *binary, size_t size);
cl_int program_set_constant(cl_program program, uint32_t id, const void *value, size_t size);

/* These return once the status and the log are there. The options may be NULL. */
cl_int program_build(cl_program program, const char *options);
cl_int program_compile(cl_program program, const char *options, const struct zebind_header *headers,
                       size_t header_count);
cl_int program_link(cl_program program, const char *options, const cl_program *inputs,
                    size_t input_count);

/* While it has kernels. Source must be built with -cl-kernel-arg-info to tell them. */
bool program_hides_argument_names(cl_program program);

/* A reference to it, or NULL unless the latest build made one. */
struct executable *program_executable(cl_program program);
