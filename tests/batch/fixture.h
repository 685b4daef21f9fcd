/* Launches of a made-up kernel, and batches in host memory. No code is run. */
#pragma once

#include "hw/fixture.h"

#include <stdio.h>

#include "base/alloc.h"
#include "batch/explain.h"

#define BLOCK_ADDRESS (256 * MIB)

/* kernel void k(global int *buffer, int value) */
struct job {
    struct hw_gpu gpu;
    struct program program;
    struct program_kernel kernel;
    struct launch_argument arguments[2];
    struct launch launch;
    struct arena arena;
};

static inline void job_init(struct job *job, const char *target)
{
    static const struct launch_buffer buffer = {8 * GIB, 4096, NULL};
    static const struct program_slot surface = {.source = SLOT_ARGUMENT};
    static const struct program_parameter parameters[] = {
        {.name = "buffer", .kind = PARAMETER_BUFFER, .needs_surface = true},
        {.name = "value", .kind = PARAMETER_VALUE, .size = 4},
    };
    static const struct payload_field fields[] = {
        {PAYLOAD_LOCAL_SIZE, ADDRESSING_NONE, 0, 12, 0, NO_INDEX, NO_INDEX},
        {PAYLOAD_BUFFER_ADDRESS, ADDRESSING_NONE, 24, 8, 0, 0, NO_INDEX},
        {PAYLOAD_VALUE, ADDRESSING_NONE, 32, 4, 0, 1, NO_INDEX},
    };
    static const struct payload_field heapless_fields[] = {
        {PAYLOAD_INDIRECT_DATA, ADDRESSING_NONE, 0, 8, 0, NO_INDEX, NO_INDEX},
        {PAYLOAD_SCRATCH_SURFACE, ADDRESSING_NONE, 8, 8, 0, NO_INDEX, NO_INDEX},
        {PAYLOAD_BUFFER_ADDRESS, ADDRESSING_NONE, 24, 8, 0, 0, NO_INDEX},
        {PAYLOAD_VALUE, ADDRESSING_NONE, 32, 4, 0, 1, NO_INDEX},
        {PAYLOAD_LOCAL_SIZE, ADDRESSING_NONE, 64, 12, 0, NO_INDEX, NO_INDEX},
    };
    const struct hw_generation *generation = generation_of(target);

    *job = (struct job){
        .gpu = gpu_of(target),
        .program.segments[PROGRAM_SEGMENT_CODE].address = 64 * MIB,
        .kernel = {.name = "k",
                   .parameters = parameters,
                   .parameter_count = ARRAY_SIZE(parameters),
                   .simd = 32,
                   .grf_count = 128,
                   .walk_order = {0, 1, 2},
                   .allows_nonuniform_groups = true,
                   .fields = fields,
                   .field_count = ARRAY_SIZE(fields),
                   .cross_thread_bytes = 64,
                   .inline_bytes = generation->inline_bytes,
                   .local_id_bytes = 192,
                   .skip_local_id_bytes = generation->has_compute_walker ? 192 : 0,
                   .surfaces = &surface,
                   .surface_count = 1,
                   .binding_table_count = 1},
        .arguments = {{LAUNCH_ARGUMENT_BUFFER, .buffer = &buffer},
                      {LAUNCH_ARGUMENT_INTEGER, .integer = 0}},
    };
    if (generation->is_heapless) {
        job->kernel.is_heapless = true;
        job->kernel.fields = heapless_fields;
        job->kernel.field_count = ARRAY_SIZE(heapless_fields);
        job->kernel.cross_thread_bytes = 128;
        job->kernel.binding_table_count = 0;
    }
}

/* The launch lasts until the next one is planned. */
static inline const struct launch *job_plan(struct job *job, uint64_t global, uint64_t local,
                                            int value)
{
    const struct launch_request request = {&job->gpu, &job->program,  &job->kernel,
                                           1,         {global, 1, 1}, {local, 1, 1},
                                           {0},       job->arguments, 2};
    struct error error;

    job->arguments[1].integer = value;
    arena_reset(&job->arena);
    if (!launch_plan(&job->launch, &request, &job->arena, &error))
        fail_msg("%s", error.message);
    job->launch.memory[LAUNCH_MEMORY_SCRATCH].address = 16 * GIB;
    return &job->launch;
}

static inline void begin_in_host_memory(struct batch *batch, const struct job *job, uint64_t size)
{
    batch_begin(batch, &job->gpu,
                (struct gpu_span){BLOCK_ADDRESS, size, XNEW_ARRAY(uint8_t, size)});
}

static inline void job_finish(struct job *job, struct batch *batch)
{
    arena_finish(&job->arena);
    free(batch->memory.map);
}
