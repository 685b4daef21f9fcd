#include "launch/launch.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "hw/encoding.h"
#include "launch/arguments.h"
#include "launch/groups.h"
#include "launch/local_ids.h"
#include "launch/printf.h"

/* The compiler's barrier across groups takes a byte for each, and no GPU holds more than this. */
#define SYNC_BUFFER_BYTES (64 * KIB)

#define LACKS(error, feature, request, format, ...)                                       \
    FAIL(error, ERROR_UNSUPPORTED, feature, "kernel %s needs " format ", which %s lacks", \
         SHORT_NAME((request)->kernel->name), ##__VA_ARGS__, (request)->gpu->product->target)

static bool has_register_count(const struct hw_generation *generation, uint32_t count)
{
    if (generation->has_variable_grf)
        return count <= generation->max_grf_count;
    return count <= HW_DEFAULT_GRF_COUNT || count == generation->max_grf_count;
}

static bool needs_heaps(const struct program_kernel *kernel)
{
    bool reads_memory = kernel->cross_thread_bytes > kernel->inline_bytes ||
                        kernel->scratch_bytes[0] || kernel->scratch_bytes[1];

    return kernel->binding_table_count || (reads_memory && !kernel->is_heapless);
}

/* The compiler asks for none of these in vain, but the metadata is the client's. */
static bool check_capabilities(const struct launch_request *request, struct error *error)
{
    const struct hw_generation *generation = request->gpu->product->generation;
    const struct program_kernel *kernel = request->kernel;

    if (!has_register_count(generation, kernel->grf_count))
        return LACKS(error, "registers", request, "%u registers", kernel->grf_count);
    if (kernel->barrier_count > generation->max_barriers)
        return LACKS(error, "barriers", request, "%u barriers", kernel->barrier_count);
    if ((kernel->has_images || kernel->sampler_count) && !generation->has_images)
        return LACKS(error, "images", request, "images");
    if (kernel->surface_count > kernel->binding_table_count && !generation->has_bindless_surfaces)
        return LACKS(error, "bindless", request, "bindless surfaces");
    if (kernel->is_heapless && !generation->is_heapless)
        return LACKS(error, "heapless", request, "heapless dispatch");
    if (needs_heaps(kernel) && generation->is_heapless)
        return FAIL(error, ERROR_UNSUPPORTED, "heaps",
                    "kernel %s needs heaps, and on %s zebind runs only heapless kernels",
                    SHORT_NAME(kernel->name), request->gpu->product->target);
    if (kernel->inline_bytes && kernel->inline_bytes != generation->inline_bytes)
        return LACKS(error, "inline-data", request, "%u bytes of inline data",
                     kernel->inline_bytes);
    if (kernel->scratch_bytes[1] && !generation->has_compute_walker)
        return LACKS(error, "scratch", request, "a second scratch space");
    return true;
}

static bool count_local_ids(struct launch *launch, struct error *error)
{
    const struct launch_request *request = &launch->request;
    uint32_t bytes = request->kernel->local_id_bytes;
    uint32_t row_bytes =
        local_id_row_bytes(request->kernel, request->gpu->product->generation->grf_bytes);

    launch->local_id_dimensions = bytes / row_bytes;
    if (launch->local_id_dimensions > 3 || (bytes && !launch->local_id_dimensions))
        return FAIL(error, ERROR_INVALID_ZEBIN, NULL,
                    "kernel %s has %u bytes of local ids, where each of x, y and z takes %u",
                    SHORT_NAME(request->kernel->name), bytes, row_bytes);
    return true;
}

static bool refuse_size(const struct launch_request *request, const char *limit, const char *what,
                        uint64_t bytes, uint64_t most, struct error *error)
{
    return FAIL(error, ERROR_LIMIT_EXCEEDED, limit,
                "kernel %s needs %" PRIu64 " bytes of %s; the limit on %s is %" PRIu64,
                SHORT_NAME(request->kernel->name), bytes, what, request->gpu->product->target,
                most);
}

static bool size_scratch(struct launch *launch, unsigned slot, struct error *error)
{
    const struct launch_request *request = &launch->request;
    const struct hw_gpu *gpu = request->gpu;
    const struct hw_generation *generation = gpu->product->generation;
    uint32_t bytes = request->kernel->scratch_bytes[slot];

    if (bytes > generation->max_scratch_bytes)
        return refuse_size(request, "scratch", "scratch for each thread", bytes,
                           generation->max_scratch_bytes, error);
    launch->scratch_bytes[slot] = hw_scratch_round(generation, bytes);

    uint64_t total = hw_scratch_total_bytes(gpu, launch->scratch_bytes[slot]);
    launch->memory_bytes[LAUNCH_MEMORY_SCRATCH + slot] = total;
    return total <= gpu->max_buffer_bytes ||
           refuse_size(request, "scratch", "scratch for all threads", total, gpu->max_buffer_bytes,
                       error);
}

/* A thread finds its part by its id, so every id needs one, however few threads run. */
static bool size_private_memory(struct launch *launch, struct error *error)
{
    const struct launch_request *request = &launch->request;
    uint64_t total = request->kernel->private_bytes * hw_thread_id_count(request->gpu);

    launch->memory_bytes[LAUNCH_MEMORY_PRIVATE] = total;
    return total <= request->gpu->max_buffer_bytes ||
           refuse_size(request, "private-memory", "private memory for all threads", total,
                       request->gpu->max_buffer_bytes, error);
}

static bool size_memory(struct launch *launch, struct error *error)
{
    const struct launch_request *request = &launch->request;
    const struct hw_generation *generation = request->gpu->product->generation;
    const struct program_kernel *kernel = request->kernel;

    if (kernel->slm_bytes > generation->max_slm_bytes)
        return refuse_size(request, "local-memory", "shared local memory", kernel->slm_bytes,
                           generation->max_slm_bytes, error);

    for (unsigned slot = 0; slot < SCRATCH_SLOTS; slot++)
        if (kernel->scratch_bytes[slot] && !size_scratch(launch, slot, error))
            return false;

    launch->memory_bytes[LAUNCH_MEMORY_PRINTF] = kernel->has_printf ? PRINTF_BUFFER_BYTES : 0;
    launch->memory_bytes[LAUNCH_MEMORY_ASSERT] = kernel->has_assert ? ASSERT_BUFFER_BYTES : 0;
    launch->memory_bytes[LAUNCH_MEMORY_SYNC] = kernel->has_sync_buffer ? SYNC_BUFFER_BYTES : 0;
    return !kernel->private_bytes || size_private_memory(launch, error);
}

bool launch_plan(struct launch *launch, const struct launch_request *request, struct arena *arena,
                 struct error *error)
{
    *launch = (struct launch){.request = *request};
    if (!program_kernel_is_supported(launch->request.kernel, error) ||
        !check_capabilities(&launch->request, error) || !count_local_ids(launch, error) ||
        !size_memory(launch, error) || !arguments_plan(launch, arena, error) ||
        !groups_plan(launch, arena, error))
        return false;

    if (launch_is_empty(launch)) {
        memset(launch->memory_bytes, 0, sizeof launch->memory_bytes);
        memset(launch->scratch_bytes, 0, sizeof launch->scratch_bytes);
    }
    return true;
}

void launch_memory_reset(enum launch_memory kind, struct gpu_span memory)
{
    if (kind == LAUNCH_MEMORY_PRINTF)
        printf_reset(memory);
    else if (kind == LAUNCH_MEMORY_ASSERT)
        assert_reset(memory);
    else if (kind == LAUNCH_MEMORY_SYNC)
        memset(memory.map, 0, memory.size);
}
