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
        LAUNCH_ARGUMENT_STRAY, /* a pointer into no buffer, as C lets a program pass */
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
        uint64_t stray_address;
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

/* Memory that a launch needs besides its arguments. Launches may share it, one after another. */
enum launch_memory {
    LAUNCH_MEMORY_SCRATCH,
    LAUNCH_MEMORY_SECOND_SCRATCH,
    LAUNCH_MEMORY_PRIVATE,
    LAUNCH_MEMORY_PRINTF, /* this and the rest are ours to reset and read */
    LAUNCH_MEMORY_ASSERT,
    LAUNCH_MEMORY_SYNC,
    LAUNCH_MEMORY_COUNT,
};

/* With an address of 0 it is a null surface. A buffer's address and size are multiples of 4. */
struct launch_surface {
    uint64_t address;
    uint64_t size;
    const struct hw_image *image; /* NULL for a buffer */
    bool read_only;
    bool media_block; /* an image that the kernel addresses in bytes */
};

/* Groups of one shape: one walker. A non-uniform launch has up to eight. */
struct launch_region {
    uint32_t group_size[3];
    uint32_t first_group[3];
    uint32_t group_count[3]; /* from first_group on */
    uint32_t threads_per_group;
    uint32_t last_thread_mask; /* the lanes that are enabled in a group's last thread */

    bool hardware_local_ids;   /* then the code starts at kernel->skip_local_id_bytes */
    uint8_t walk_order[3];     /* dimensions, the one that changes fastest first */
    uint32_t per_thread_bytes; /* whole registers; 0 with hardware_local_ids */

    uint32_t payload_bytes;   /* to set aside for it: a multiple of 64, or 0 */
    uint32_t indirect_offset; /* of the walker's indirect data within that; a multiple of 64 */
    uint32_t indirect_bytes;  /* likewise a multiple of 64 */
};

struct launch {
    struct launch_request request; /* with `local` filled in, and unused dimensions at 1 */
    bool local_chosen;
    uint32_t group_count[3];
    unsigned local_id_dimensions; /* 0 to 3: how many of x, y and z the kernel takes */

    uint64_t memory_bytes[LAUNCH_MEMORY_COUNT];
    struct gpu_span memory[LAUNCH_MEMORY_COUNT]; /* the caller's to provide, before encoding */
    uint32_t scratch_bytes[SCRATCH_SLOTS];       /* for one thread, rounded as hardware needs */
    uint32_t slm_bytes;                          /* not rounded */
    const uint32_t *slm_offsets;                 /* by parameter */
    uint32_t hidden_slm_bytes;                   /* that the code adds to each of those */

    /* The first kernel->binding_table_count are the binding table, in order. */
    const struct launch_surface *surfaces;
    size_t surface_count;
    const struct hw_sampler *samplers;
    size_t sampler_count;

    const struct launch_region *regions;
    size_t region_count;
};

/* Makes every check, and touches no GPU memory. An InvalidJob's field is within the dispatch. The
 * launch refers to the request's arguments and buffers, which must outlive it. */
bool launch_plan(struct launch *launch, const struct launch_request *request, struct arena *arena,
                 struct error *error);

/* A global size of 0. Such a launch is checked like any other, but has no regions and no memory. */
static inline bool launch_is_empty(const struct launch *launch)
{
    const uint64_t *global = launch->request.global;

    return !global[0] || !global[1] || !global[2];
}

/* 0 if the launch needs none of that kind. */
static inline uint64_t launch_memory_address(const struct launch *launch, enum launch_memory kind)
{
    return launch->memory_bytes[kind] ? launch->memory[kind].address : 0;
}

/* Where a local argument is, in the group's SLM. */
static inline uint32_t launch_local_address(const struct launch *launch, size_t parameter)
{
    return launch->hidden_slm_bytes + launch->slm_offsets[parameter];
}

uint64_t launch_thread_count(const struct launch *launch);

struct launch_occupancy {
    uint64_t resident_threads, device_threads;
    const char *limit; /* "registers", "group-size", "local-memory", "launch-size", or NULL */
};

struct launch_occupancy launch_occupancy(const struct launch *launch);

/* Where batch/ has put a region's data. States lie one after another, in the launch's order. */
struct launch_placement {
    struct gpu_span payload; /* region->payload_bytes, aligned to 64 */
    uint8_t *inline_data;    /* kernel->inline_bytes, in the walker */

    /* Of the first state of each kind: from the bindless base, which is 0 with no heaps. */
    uint64_t surface_offset, sampler_offset;
    uint64_t scratch_surface; /* the address of its states, for a heapless kernel; else 0 */
};

/* Writes every byte of the payload and the inline data, and never reads them. */
void launch_write_payload(const struct launch *launch, const struct launch_region *region,
                          const struct launch_placement *placement);

/* Readies printf, assert or sync memory: before its first use, and after a run that was stopped. */
void launch_memory_reset(enum launch_memory kind, struct gpu_span memory);

#define LAUNCH_MAX_HINTS 4

/* Returns how many there are. */
size_t launch_hints(const struct launch *launch, struct arena *arena,
                    struct hint hints[LAUNCH_MAX_HINTS]);

/* The most work items that a group of this kernel, or of any kernel, can have. */
uint32_t launch_max_group_size(const struct hw_gpu *gpu, const struct program_kernel *kernel);
uint32_t launch_device_max_group_size(const struct hw_gpu *gpu);
