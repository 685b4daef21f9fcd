/* SPDX-License-Identifier: MIT */
/* What i915's probes share. */
#pragma once

#include "probes.h"
#include "tools/render-node/i915_rest.h"

uint32_t i915_new_object(void);
uint32_t *i915_map(uint32_t handle);
uint32_t i915_wrap(uintptr_t memory);

/* An object in a card's memory; UNKNOWN_ID where there is none. */
uint32_t i915_new_local_object(void);

uint32_t i915_new_context(void);
void i915_set(uint32_t context, uint64_t parameter, uint64_t value);
