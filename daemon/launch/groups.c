#include "launch/groups.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "hw/encoding.h"
#include "launch/group_size.h"
#include "launch/payload.h"

/* Ids and sizes reach a kernel as 32-bit numbers. */
#define ID_LIMIT (UINT64_C(1) << 32)

#define GPGPU_WALKER_MAX_THREADS 64

#define SIZE_FORMAT "%" PRIu64 "x%" PRIu64 "x%" PRIu64
#define SIZE_VALUES(size) (uint64_t)(size)[0], (uint64_t)(size)[1], (uint64_t)(size)[2]

uint32_t launch_device_max_group_size(const struct hw_gpu *gpu)
{
    uint32_t narrowest_simd = gpu->product->generation->grf_bytes / sizeof(uint32_t);
    uint32_t items = gpu->topology.eus_per_subslice * gpu->topology.threads_per_eu * narrowest_simd;
    uint32_t most = GROUP_MAX_ITEMS;

    while (most > items)
        most /= 2;
    return most;
}

static uint32_t subslice_threads(const struct hw_gpu *gpu, const struct program_kernel *kernel)
{
    return gpu->topology.eus_per_subslice * hw_threads_per_eu(gpu, kernel->grf_count);
}

uint32_t launch_max_group_size(const struct hw_gpu *gpu, const struct program_kernel *kernel)
{
    uint32_t items = launch_device_max_group_size(gpu);
    uint32_t threads = subslice_threads(gpu, kernel);

    if (!gpu->product->generation->has_compute_walker || kernel->simd == 1)
        threads = MIN(threads, GPGPU_WALKER_MAX_THREADS);
    if (kernel->grf_count == HW_LARGE_GRF_COUNT && kernel->simd != HW_MAX_SIMD)
        items /= 2;
    return MIN(items, threads * kernel->simd);
}

void groups_choose_size(const struct launch *launch, uint32_t size[3])
{
    const struct launch_request *request = &launch->request;
    const struct program_kernel *kernel = request->kernel;
    const struct hw_gpu *gpu = request->gpu;
    const struct hw_generation *generation = gpu->product->generation;
    const uint32_t global[3] = {request->global[0], request->global[1], request->global[2]};

    if (kernel->required_group_size[0]) {
        memcpy(size, kernel->required_group_size, sizeof kernel->required_group_size);
        return;
    }
    if (launch_is_empty(launch)) {
        size[0] = size[1] = size[2] = 1;
        return;
    }

    struct group_constraints constraints = {
        .simd = kernel->simd,
        .max_items = launch_max_group_size(gpu, kernel),
        .subslice_threads = gpu->topology.eus_per_subslice * gpu->topology.threads_per_eu,
        .preferred_groups = generation->preferred_groups,
        .slm_bytes = launch->slm_bytes,
        .max_slm_bytes = generation->max_slm_bytes,
        .has_barriers = kernel->barrier_count > 0,
        .has_images = kernel->has_images,
        .fused_eus = generation->has_fused_eus && !kernel->disable_eu_fusion,
    };
    group_size_choose(&constraints, request->dimensions, global, size);
}

static const char *element(char field[sizeof "offset[0]"], const char *name, unsigned index)
{
    snprintf(field, sizeof "offset[0]", "%s[%c]", name, '0' + index);
    return field;
}

static bool check_range(struct launch *launch, struct error *error)
{
    struct launch_request *request = &launch->request;
    char field[sizeof "offset[0]"];

    if (request->dimensions < 1 || request->dimensions > 3)
        return FAIL(error, ERROR_INVALID_JOB, "global", "a dispatch has one to three dimensions");

    launch->local_chosen = true;
    for (unsigned i = 0; i < request->dimensions; i++) {
        if (request->global[i] >= ID_LIMIT)
            return FAIL(error, ERROR_INVALID_JOB, element(field, "global", i),
                        "the global size is %" PRIu64 ", and must be at most %" PRIu64,
                        request->global[i], ID_LIMIT - 1);
        if (!range_fits(request->offset[i], request->global[i], ID_LIMIT))
            return FAIL(error, ERROR_INVALID_JOB, element(field, "offset", i),
                        "an offset of %" PRIu64 " takes the global ids past %" PRIu64,
                        request->offset[i], ID_LIMIT - 1);
        launch->local_chosen &= request->local[i] == 0;
    }
    for (unsigned i = 0; i < request->dimensions && !launch->local_chosen; i++)
        if (request->local[i] == 0)
            return FAIL(error, ERROR_INVALID_JOB, element(field, "local", i),
                        "a group's size is at least 1");

    for (unsigned i = request->dimensions; i < 3; i++) {
        request->global[i] = request->local[i] = 1;
        request->offset[i] = 0;
    }
    return true;
}

static bool check_group_size(const struct launch *launch, struct error *error)
{
    const struct launch_request *request = &launch->request;
    const struct program_kernel *kernel = request->kernel;
    const uint32_t *required = kernel->required_group_size;
    const uint64_t *local = request->local;
    uint32_t most = launch_max_group_size(request->gpu, kernel);
    uint64_t items;

    if (required[0] &&
        (local[0] != required[0] || local[1] != required[1] || local[2] != required[2]))
        return FAIL(error, ERROR_INVALID_JOB, "local",
                    "kernel %s requires groups of " SIZE_FORMAT ", not " SIZE_FORMAT,
                    SHORT_NAME(kernel->name), SIZE_VALUES(required), SIZE_VALUES(local));
    if (request->dimensions < 3 && (local[2] > 1 || (request->dimensions < 2 && local[1] > 1)))
        return FAIL(error, ERROR_INVALID_JOB, "global",
                    "kernel %s requires groups of " SIZE_FORMAT
                    ", so the global size needs more dimensions",
                    SHORT_NAME(kernel->name), SIZE_VALUES(required));

    if (__builtin_mul_overflow(local[0], local[1], &items) ||
        __builtin_mul_overflow(items, local[2], &items))
        items = UINT64_MAX;
    if (items > most)
        return FAIL(error, ERROR_INVALID_JOB, "local",
                    "a group of " SIZE_FORMAT " has %" PRIu64
                    " work items; the limit for kernel %s on %s is %u",
                    SIZE_VALUES(local), items, SHORT_NAME(kernel->name),
                    request->gpu->product->target, most);
    return true;
}

static bool refuse_nonuniform(const struct launch *launch, struct error *error)
{
    const struct launch_request *request = &launch->request;

    return FAIL(error, ERROR_INVALID_JOB, launch->local_chosen ? "global" : "local",
                "groups of " SIZE_FORMAT " do not divide the global size of " SIZE_FORMAT
                ", and kernel %s is not built for non-uniform groups (-cl-std=CL3.0)",
                SIZE_VALUES(request->local), SIZE_VALUES(request->global),
                SHORT_NAME(request->kernel->name));
}

/* Bit i of `corner` takes the remainder of dimension i, instead of its whole groups. */
static bool shape_region(struct launch_region *region, const uint32_t local[3],
                         const uint32_t whole[3], const uint32_t remainder[3], unsigned corner)
{
    for (unsigned i = 0; i < 3; i++) {
        bool last = corner >> i & 1;

        region->group_size[i] = last ? remainder[i] : local[i];
        region->first_group[i] = last ? whole[i] : 0;
        region->group_count[i] = last ? 1 : whole[i];
        if (!region->group_size[i] || !region->group_count[i])
            return false;
    }
    return true;
}

/* With inline data, nGEN's prologue looks for written ids in the wrong place, and overwrites the
 * inline data with them. */
static bool check_written_ids(const struct launch *launch, const struct launch_region *region,
                              struct error *error)
{
    const struct launch_request *request = &launch->request;

    if (region->hardware_local_ids || !launch->local_id_dimensions ||
        !request->kernel->inline_bytes || request->program->from_compiler)
        return true;
    return FAIL(
        error, ERROR_INVALID_JOB, "local",
        "kernel %s is assembled code with inline data, so it needs the hardware to make its "
        "local ids; that takes SIMD8 or wider, and groups in which two sizes are powers of "
        "two, not " SIZE_FORMAT,
        SHORT_NAME(request->kernel->name), SIZE_VALUES(region->group_size));
}

static bool cut_regions(struct launch *launch, struct arena *arena, struct error *error)
{
    const struct launch_request *request = &launch->request;
    uint32_t local[3], whole[3], remainder[3];
    unsigned corners = 1;

    for (unsigned i = 0; i < 3; i++) {
        local[i] = request->local[i];
        whole[i] = (uint32_t)request->global[i] / local[i];
        remainder[i] = (uint32_t)request->global[i] % local[i];
        launch->group_count[i] = whole[i] + (remainder[i] != 0);
        if (remainder[i])
            corners = 2U << i;
    }
    if (corners > 1 && !request->kernel->allows_nonuniform_groups)
        return refuse_nonuniform(launch, error);

    struct launch_region *regions = arena_alloc_uninitialized(arena, corners * sizeof *regions);
    for (unsigned corner = 0; corner < corners; corner++) {
        struct launch_region *region = &regions[launch->region_count];

        if (shape_region(region, local, whole, remainder, corner)) {
            payload_plan_region(launch, region);
            if (!check_written_ids(launch, region, error))
                return false;
            launch->region_count++;
        }
    }
    launch->regions = regions;
    return true;
}

static uint64_t resident_group_count(const struct launch *launch)
{
    const struct program_kernel *kernel = launch->request.kernel;
    const struct hw_gpu *gpu = launch->request.gpu;
    const struct hw_generation *generation = gpu->product->generation;
    uint32_t barriers = generation->subslice_barriers;
    uint32_t fewest_eus = gpu->topology.eus_per_subslice - gpu->topology.missing_eus;
    uint32_t groups = fewest_eus * hw_threads_per_eu(gpu, kernel->grf_count) /
                      launch->regions[0].threads_per_group;

    if (kernel->barrier_count)
        groups = MIN(groups, barriers / kernel->barrier_count);
    if (launch->slm_bytes) {
        uint32_t slm_bytes = hw_slm_round(generation, launch->slm_bytes);

        groups = MIN(groups, generation->subslice_slm_bytes / slm_bytes);
    }
    return (uint64_t)groups * (gpu->topology.subslices - gpu->topology.withheld_subslices);
}

/* Groups that wait for each other would wait for ever if one of them could not start. */
static bool check_residency(const struct launch *launch, struct error *error)
{
    const char *name = SHORT_NAME(launch->request.kernel->name);
    uint64_t most = resident_group_count(launch);
    uint64_t groups = (uint64_t)launch->group_count[0] * launch->group_count[1];

    if (launch->region_count > 1)
        return FAIL(error, ERROR_INVALID_JOB, "local",
                    "the groups of kernel %s wait for each other, so they must be of one size",
                    name);
    if (__builtin_mul_overflow(groups, launch->group_count[2], &groups))
        groups = UINT64_MAX;
    if (groups > most)
        return FAIL(error, ERROR_INVALID_JOB, "global",
                    "the %" PRIu64 " groups of kernel %s wait for each other, and only %" PRIu64
                    " can be resident at once",
                    groups, name, most);
    return true;
}

bool groups_plan(struct launch *launch, struct arena *arena, struct error *error)
{
    if (!check_range(launch, error))
        return false;
    if (launch->local_chosen) {
        uint32_t size[3];

        groups_choose_size(launch, size);
        for (unsigned i = 0; i < 3; i++)
            launch->request.local[i] = size[i];
    }
    if (!check_group_size(launch, error))
        return false;
    if (launch_is_empty(launch))
        return true;
    return cut_regions(launch, arena, error) &&
           (!launch->request.kernel->has_sync_buffer || check_residency(launch, error));
}
