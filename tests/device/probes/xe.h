/* SPDX-License-Identifier: MIT */
/* What xe's probes share. */
#pragma once

#include "probes.h"
#include "tools/render-node/xe_rest.h"

uint32_t xe_new_vm(uint32_t flags);
uint32_t xe_new_object(uint32_t vm, enum xe_cpu_caching caching);
uint32_t *xe_map(uint32_t handle);
uint32_t xe_new_queue(uint32_t vm, uint16_t engine_class);

/* The first PAT index with which the GPU sees the CPU's caches. */
uint16_t xe_coherent_pat_index(void);

/* Binds, and waits for that and every earlier bind. */
void xe_bind_now(uint32_t vm, struct xe_binding binding);
int xe_wait_for(const uint64_t *fence, uint64_t value, uint32_t queue);
