/* SPDX-License-Identifier: MIT */
/* The daemon's compiler: OpenCL C or SPIR-V in, a zebin out. Errors are as in zebind-context.h.
 *
 * The compiler reads no file itself. This process reads each header that it asks for, and sends it.
 * Results are kept in $XDG_CACHE_HOME/zebind, so that the same build starts no compiler again. */
#ifndef ZEBIND_COMPILER_H
#define ZEBIND_COMPILER_H

#include "zebind-context.h"

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

struct zebind_compiler;

/* `target` is a device's name or any target, present or not; with NULL, the context's device. With
 * no compiler for it, this is ZEBIND_ERROR_UNSUPPORTED. It starts none. Any number of threads may
 * build with it at once, and none holds up the context's other work. Free it before the context. */
int zebind_compiler_open(struct zebind_context *context, const char *target,
                         struct zebind_compiler **compiler, struct zebind_error *error);

/* The same on a connection of zebind.h, and so for one thread at a time. */
int zebind_compiler_open_on(struct zebind *zebind, const char *target,
                            struct zebind_compiler **compiler, struct zebind_error *error);

/* Takes NULL too. */
void zebind_compiler_free(struct zebind_compiler *compiler);

const char *zebind_compiler_target(const struct zebind_compiler *compiler);
const char *zebind_compiler_version(const struct zebind_compiler *compiler);

/* Says which of the macros, such as "cl_khr_fp64" and "__opencl_c_images", the compiler defines for
 * this target with these options, which may be NULL. It costs one build. */
int zebind_compiler_defines(struct zebind_compiler *compiler, const char *options,
                            const char *const *macros, size_t count, bool *defined,
                            struct zebind_error *error);

struct zebind_code {
    const void *bytes;
    size_t size;
};

/* What `#include "name"` finds, before any file. The name may have folders in it. */
struct zebind_header {
    const char *name;
    struct zebind_code text;
};

/* A specialisation constant of SPIR-V, with the bits of its value. */
struct zebind_constant {
    uint32_t id;
    uint64_t value;
};

/* All but `code` may be zero. */
struct zebind_source {
    struct zebind_code code; /* OpenCL C or SPIR-V; its first bytes tell which */
    const char *name;        /* in the log and in debug information */
    const char *folder;      /* where relative paths start; by default the working directory */
    const char *options;     /* as for clBuildProgram(), with -I for this process's folders */
    const struct zebind_header *headers;
    size_t header_count;
    const struct zebind_constant *constants;
    size_t constant_count;
    const char *const *extensions; /* and features, if not the compiler's own for the target */
    size_t extension_count;
};

/* The functions below always fill this in, and zebind_built_clear() must follow. If they fail,
 * there may be a log, but there are no bytes. */
struct zebind_built {
    void *bytes;
    size_t size;
    char *log;   /* NULL if the compiler said nothing */
    bool cached; /* no compiler was started */
};

void zebind_built_clear(struct zebind_built *built);

/* These wait for the result. A mistake in the code is ZEBIND_ERROR_BUILD_FAILED, and an option that
 * is refused is ZEBIND_ERROR_INVALID_JOB with the subject "options". The rest are
 * ZEBIND_ERROR_COMPILER_CRASHED, ZEBIND_ERROR_TIMED_OUT and ZEBIND_ERROR_LIMIT_EXCEEDED. */

/* Makes a zebin. */
int zebind_build(struct zebind_compiler *compiler, const struct zebind_source *source,
                 struct zebind_built *zebin, struct zebind_error *error);

/* Makes an object, which is SPIR-V. */
int zebind_compile(struct zebind_compiler *compiler, const struct zebind_source *source,
                   struct zebind_built *object, struct zebind_error *error);

/* Joins objects and libraries into a zebin, or into a library. `options` may be NULL. A kernel
 * that calls what nothing defines is built all the same, and is Unsupported once it is loaded. */
int zebind_link(struct zebind_compiler *compiler, const struct zebind_code *objects, size_t count,
                const char *options, struct zebind_built *zebin, struct zebind_error *error);
int zebind_link_library(struct zebind_compiler *compiler, const struct zebind_code *objects,
                        size_t count, const char *options, struct zebind_built *library,
                        struct zebind_error *error);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
