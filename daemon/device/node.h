/* What the two kernel drivers have in common: a render node, and GEM objects on it. */
#pragma once

#include "device/backend.h"

enum {
    XE_CORES_PER_SLICE = 4
};

struct node {
    struct backend base;
    int fd;
    char name[32];
    bool can_preempt;
    uint64_t system_bytes;
    uint64_t local_bytes;  /* 0 on an integrated GPU */
    unsigned engine_count; /* of the class that we use */
};

struct node_driver {
    const char *name;
    enum hw_driver id;
    const struct backend_ops *ops;
    size_t size; /* of its state, which begins with a node */
    /* Fills in the node's sizes, and the GPU's topology, address width and clock. */
    int (*probe)(struct node *node);
};

extern const struct node_driver i915_driver, xe_driver;

/* Takes `fd` if it succeeds. */
int node_new(const struct node_driver *driver, const struct hw_product *product, const char *name,
             int fd, struct node **result);
void node_free(struct node *node);

static inline bool node_needs_map(const struct allocation *allocation)
{
    return !allocation->is_local && allocation->use != DEVICE_MEMORY_SCRATCH;
}

/* These return 0 or a negated errno. An interrupted call is made again. */
int node_call(const struct node *node, unsigned long request, void *argument);
int node_map(const struct node *node, struct allocation *allocation, uint64_t offset);

/* Unmaps and closes as much of an object as there is. */
void node_close_object(const struct node *node, struct allocation *allocation);

/* Gives the pending submission the outcome of one that made the GPU hang. */
void node_report_hang(struct device_queue *queue);

unsigned count_bits(const uint8_t *mask, size_t size);
