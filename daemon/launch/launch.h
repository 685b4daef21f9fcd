/* A dispatch, checked against its kernel's metadata and made ready to encode. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "hw/product.h"
#include "hw/surface.h"
#include "zebin/program.h"

struct launch_buffer {
    uint64_t address;
    uint64_t size;
    const struct hw_image *image; /* NULL for a plain buffer */
};

struct launch_argument {
    enum {
        LAUNCH_ARGUMENT_BUFFER,
        LAUNCH_ARGUMENT_INTEGER,
        LAUNCH_ARGUMENT_REAL,
        LAUNCH_ARGUMENT_BYTES,
        LAUNCH_ARGUMENT_LOCAL,
        LAUNCH_ARGUMENT_SAMPLER,
        LAUNCH_ARGUMENT_NULL,
    } kind;
    union {
        struct {
            const struct launch_buffer *buffer;
            uint64_t offset;
        };
        int64_t integer;
        double real;
        struct {
            const uint8_t *bytes;
            size_t size;
        };
        uint64_t local_bytes;
        struct hw_sampler sampler;
    };
};

struct launch_request {
    const struct hw_gpu *gpu;
    const struct program *program;
    const struct program_kernel *kernel;
    unsigned dimensions;
    uint64_t global[3];
    uint64_t local[3]; /* all 0 to have one chosen */
    uint64_t offset[3];
    const struct launch_argument *arguments;
    size_t argument_count;
};

/* Memory that a launch needs besides its arguments. */
enum launch_memory {
    LAUNCH_MEMORY_SCRATCH,
    LAUNCH_MEMORY_PRIVATE,
    LAUNCH_MEMORY_PRINTF,
    LAUNCH_MEMORY_ASSERT,
    LAUNCH_MEMORY_SYNC,
    LAUNCH_MEMORY_COUNT,
};

/* Groups of one shape: one walker. A non-uniform launch has up to eight. */
struct launch_region {
    uint32_t group_size[3];
    uint32_t first_group[3];
    uint32_t group_count[3];
};

struct launch {
    struct launch_request request; /* with `local` filled in */
    uint64_t memory_bytes[LAUNCH_MEMORY_COUNT];
    struct gpu_span memory[LAUNCH_MEMORY_COUNT]; /* the caller's to provide, before encoding */
    uint32_t slm_bytes;
    const struct launch_region *regions;
    size_t region_count;
};

/* Makes every check, and touches no GPU memory. An InvalidJob's field is within the dispatch. */
bool launch_plan(struct launch *launch, const struct launch_request *request, struct arena *arena,
                 struct error *error);
