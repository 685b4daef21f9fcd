/* The i915 backend's state, shared by its probe, its memory and its queues. */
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

    /* Every submission lists all objects, since a kernel can follow any pointer. */
    struct drm_i915_gem_exec_object2 *objects;
    struct allocation **owners;
    size_t object_count, object_capacity;
};

struct i915_queue {
    struct device_queue base;
    uint32_t context; /* 0 once it is cancelled or banned, until the next submission */
    uint32_t syncobj;
    uint64_t prompt_until_ns; /* by when a cancelled submission should have stopped */

    /* Each fence is a new descriptor, so the loop watches them through one that lasts. */
    int fence_fd;
    int epoll_fd;
    uv_poll_t fence_poll;
};

static inline struct i915 *i915_of(struct backend *backend)
{
    return CONTAINER_OF(backend, struct i915, node.base);
}

int i915_probe(struct node *node);

/* The driver takes the first of the objects for the batch. */
void i915_list_first(struct i915 *i915, struct allocation *allocation);

int i915_open_queue(struct device_queue *base, uv_loop_t *loop);
void i915_close_queue(struct device_queue *base);
int i915_submit(struct device_queue *base);
void i915_cancel(struct device_queue *base);
