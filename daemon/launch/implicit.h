/* The implicit arguments: how a function with a stack frame learns what only a kernel is told. They
 * are a table of local ids, where the kernel keeps none itself, and then a structure. */
#pragma once

#include "launch/launch.h"

/* Both are multiples of 64. */
uint32_t implicit_bytes(const struct launch *launch, const struct launch_region *region);
uint32_t implicit_structure_offset(const struct launch *launch, const struct launch_region *region);

/* Returns the end of what it wrote. */
uint8_t *implicit_write(const struct launch *launch, const struct launch_region *region,
                        const struct launch_placement *placement);
