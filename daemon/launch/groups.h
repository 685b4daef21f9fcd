/* A dispatch's range, cut into groups, and those into regions of one shape. */
#pragma once

#include "launch/launch.h"

/* Checks the range, settles the group size, and fills in the group counts and the regions. */
bool groups_plan(struct launch *launch, struct arena *arena, struct error *error);

/* The size for a launch that gives none. Its range must have been checked. */
void groups_choose_size(const struct launch *launch, uint32_t size[3]);
