/* A program in device memory. */
#pragma once

#include "core/memory.h"
#include "zebin/program.h"

struct module {
    unsigned references;
    unsigned pins; /* see list_pin() */
    struct context *context;
    struct program *program;
    struct memory *segments[PROGRAM_SEGMENT_COUNT];
    /* What a segment with no map was linked as. It stays, for the strings that printf looks up. */
    uint8_t *images[PROGRAM_SEGMENT_COUNT];
    float *group_ns; /* by kernel: what each group took, when it last ran on a shared GPU; or 0 */
    struct expense expense;
};

/* Decodes and links the member that runs on the context's device. The caller transfers any images
 * to their segments. */
struct module *module_new(struct context *context, const struct zebin_archive *archive,
                          struct error *error);

static inline struct module *module_hold(struct module *module)
{
    module->references++;
    return module;
}

/* Takes NULL too. */
void module_release(struct module *module);
DEFINE_CLEANUP(struct module *, module_release)
