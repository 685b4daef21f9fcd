/* What a launch's threads find in their registers when they start. */
#pragma once

#include "launch/launch.h"

/* Given a region's shape, fills in the rest of it. */
void payload_plan_region(const struct launch *launch, struct launch_region *region);
