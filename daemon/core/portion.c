/* SPDX-License-Identifier: MIT */
#include "core/portion.h"

#include "base/clock.h"

/* A hundred times the gap between two submissions. */
#define PORTION_NS (5 * NS_PER_MS)

static uint64_t groups_in(const uint32_t counts[3])
{
    uint64_t groups;

    return __builtin_mul_overflow((uint64_t)counts[0] * counts[1], counts[2], &groups) ? UINT64_MAX
                                                                                       : groups;
}

uint64_t launch_group_count(const struct launch *launch)
{
    return launch->region_count ? groups_in(launch->group_count) : 0;
}

/* Groups that the GPU can hold all at once may wait for each other, so they are never parted. */
uint64_t portion_size(const struct launch *launch, float group_ns)
{
    if (!launch->region_count || launch->memory_bytes[LAUNCH_MEMORY_SYNC])
        return UINT64_MAX;

    const struct hw_topology *topology = &launch->request.gpu->topology;
    const uint64_t resident = div_round_up(
        (uint64_t)topology->subslices * topology->eus_per_subslice * topology->threads_per_eu,
        launch->regions->threads_per_group);
    const uint64_t rounds = group_ns ? (uint64_t)MIN(PORTION_NS / group_ns / resident, 1e9) : 1;
    return resident * MAX(rounds, 1);
}

/* A walker takes a box. So this is the rest of a row, or whole rows of a plane, or whole planes. */
static void narrow(struct launch_region *region, uint64_t skipped, uint64_t size)
{
    bool is_whole = true;

    for (unsigned axis = 0; axis < 3; axis++) {
        const uint32_t count = region->group_count[axis], start = skipped % count;

        region->first_group[axis] += start;
        region->group_count[axis] = is_whole ? MIN(size, count - start) : 1;
        is_whole &= region->group_count[axis] == count;
        skipped /= count;
        size /= count;
    }
}

void portion_cut(struct portion *portion, const struct launch *launch, uint64_t finished,
                 uint64_t size)
{
    const struct launch_region *region = launch->regions;
    uint64_t skipped = finished;

    for (; skipped >= groups_in(region->group_count); region++)
        skipped -= groups_in(region->group_count);
    portion->region = *region;
    narrow(&portion->region, skipped, size);

    portion->launch = *launch;
    portion->launch.regions = &portion->region;
    portion->launch.region_count = 1;
    portion->group_count = groups_in(portion->region.group_count);
    portion->is_last = finished + portion->group_count == launch_group_count(launch);
}
