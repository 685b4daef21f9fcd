/* SPDX-License-Identifier: MIT */
/* How much of a GPU a launch can fill. */
#include "hw/encoding.h"
#include "launch/launch.h"

uint64_t launch_thread_count(const struct launch *launch)
{
    uint64_t count = 0;

    for (size_t i = 0; i < launch->region_count; i++) {
        const struct launch_region *region = &launch->regions[i];
        const uint32_t *groups = region->group_count;

        count += (uint64_t)groups[0] * groups[1] * groups[2] * region->threads_per_group;
    }
    return count;
}

static void limit(struct launch_occupancy *occupancy, uint64_t threads, const char *cause)
{
    if (threads < occupancy->resident_threads) {
        occupancy->resident_threads = threads;
        occupancy->limit = cause;
    }
}

struct launch_occupancy launch_occupancy(const struct launch *launch)
{
    const struct hw_gpu *gpu = launch->request.gpu;
    const struct hw_generation *generation = gpu->product->generation;
    const uint64_t subslices = gpu->topology.subslices, eus = gpu->topology.eus_per_subslice;
    const uint64_t all = subslices * eus * gpu->topology.threads_per_eu;
    const uint64_t room = eus * hw_threads_per_eu(gpu, launch->request.kernel->grf_count);
    const uint64_t group = launch->region_count ? launch->regions[0].threads_per_group : 1;
    struct launch_occupancy occupancy = {all, all, NULL};

    limit(&occupancy, subslices * room, "registers");
    limit(&occupancy, subslices * (room / group) * group, "group-size");
    if (launch->slm_bytes) {
        uint64_t groups =
            generation->subslice_slm_bytes / hw_slm_round(generation, launch->slm_bytes);

        limit(&occupancy, subslices * MAX(groups, 1) * group, "local-memory");
    }
    limit(&occupancy, launch_thread_count(launch), "launch-size");
    return occupancy;
}
