/* A program in device memory. */
#pragma once

#include "worker/memory.h"
#include "worker/registry.h"
#include "zebin/program.h"

struct module {
    struct entry entry;
    struct program *program;
    const struct hw_gpu *gpu;
    struct memory *segments[PROGRAM_SEGMENT_COUNT];
    /* What a segment on a card was linked as. It stays, for the strings that printf looks up. */
    uint8_t *images[PROGRAM_SEGMENT_COUNT];
    uint64_t zebin_bytes;
    struct tenant *tenant;
    uint64_t host_charge;
};

/* Decodes the member that runs on `gpu`. Its program is not linked yet. */
struct module *module_decode(const struct zebin_archive *archive, const struct hw_gpu *gpu,
                             struct tenant *tenant, struct error *error);

/* Links it in the allocator's device. The archive's bytes must last until then. The caller
 * transfers any images to their segments. */
bool module_place(struct module *module, struct allocator *allocator, struct error *error);

void module_free(struct module *module);
DEFINE_CLEANUP(struct module *, module_free)
