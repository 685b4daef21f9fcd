/* The i915 backend's state, shared by its probe and its operations. */
#pragma once

#include <i915_drm.h>

#include "device/node.h"

struct i915 {
    struct node node;
    struct i915_engine_class_instance engine;
    struct drm_i915_gem_memory_class_instance system_region, local_region;
    bool has_shared_cache;

    int priority;
    uint32_t vm;
    uint32_t context; /* 0 once it is cancelled or banned, until the next submission */
    uint32_t syncobj;
    uint64_t prompt_until_ns; /* by when a cancelled submission should have stopped */

    /* Every submission lists all objects, since a kernel can follow any pointer. */
    struct drm_i915_gem_exec_object2 *objects;
    struct allocation **owners;
    size_t object_count, object_capacity;

    /* Each fence is a new descriptor, so the loop watches them through one that lasts. */
    int fence_fd;
    int epoll_fd;
    uv_poll_t fence_poll;
};

int i915_probe(struct node *node);
