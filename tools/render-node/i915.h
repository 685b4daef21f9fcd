/* What the parts of the node's i915 share. */
#pragma once

#include <i915_drm.h>

#include "node.h"

bool has_shared_cache(void);
bool can_preempt(void);
bool has_engine(struct i915_engine_class_instance engine);

/* A page short of a power of two, as on the parts where the driver keeps the top one. */
uint64_t address_space_bytes(void);
