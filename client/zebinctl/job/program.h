/* SPDX-License-Identifier: MIT */
/* One of a job's programs: the files that it comes from, and then its kernels. */
#pragma once

#include "libzebind/zebind-compiler.h"
#include "zebinctl/job/document.h"

#define PROGRAM_KEYS "zebin", "source", "options", "constants"

/* A kernel, whether the daemon or our own decoder described it. */
struct parameter {
    const char *name;      /* or NULL */
    const char *type_name; /* or NULL */
    const char *kind;
    uint64_t size;
};

struct signature {
    const char *name;
    struct parameter *parameters;
    size_t parameter_count;
    const struct job_program *program;
    const char *demangled; /* once kernel.c has needed it */
};

struct job_program {
    const char *name;              /* NULL unless it is one of 'programs' */
    const struct tree_node *files; /* the first; only source can have more */
    size_t file_count;
    bool is_source;
    const char *options;
    struct zebind_constant *constants;
    size_t constant_count;

    struct signature *kernels;
    size_t kernel_count;
    const struct zebind_program *loaded; /* only by `run` */
};

/* From a map with PROGRAM_KEYS. `shared_options`, or NULL, are for source with none of its own. */
void program_read(struct job_program *program, const struct tree_node *map,
                  const char *shared_options);

/* Returns it, with room for the parameters. */
struct signature *program_add_kernel(struct job_program *program, const char *name,
                                     size_t parameter_count);
