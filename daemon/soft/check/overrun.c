/* SPDX-License-Identifier: MIT */
#include "soft/check/overrun.h"

static const struct soft_range *object_of(struct territory *territory, const struct soft_run *run)
{
    struct spot spot;

    territory_find(territory, run->pieces, &spot);
    return spot.range && spot.range->is_object ? spot.range : NULL;
}

const struct soft_run *overrun_find(struct territory *territory,
                                    const struct soft_footprint *footprint,
                                    struct soft_location *location)
{
    const struct soft_run *first = footprint->runs, *end = first + footprint->run_count;

    if (footprint->run_count < 3)
        return NULL;

    const struct soft_range *first_object = object_of(territory, first);
    const struct soft_range *last_object = object_of(territory, end - 1);
    if (!first_object || !last_object || first_object == last_object)
        return NULL;

    const struct soft_run *border = first + 1;
    while (object_of(territory, border) == first_object)
        border++;

    const bool starts_astray = border - first < end - border;
    const struct soft_range *home = starts_astray ? last_object : first_object;
    const struct soft_run *astray = starts_astray ? border - 1 : border;
    const struct soft_run *inside = starts_astray ? border : border - 1;
    const struct soft_run *further = inside + (inside - astray);
    if (astray->pieces->address - inside->pieces->address !=
            inside->pieces->address - further->pieces->address ||
        object_of(territory, inside) != home || object_of(territory, further) != home ||
        !object_of(territory, astray))
        return NULL;

    struct spot spot;
    territory_find(territory, astray->pieces, &spot);
    *location = spot.location;
    location->has_home = true;
    location->home_address = home->span.address;
    location->home_size = home->span.size;
    return astray;
}
