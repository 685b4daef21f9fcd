/* The xe backend's state, shared by its probe, its memory and its queue. */
#pragma once

#include "device/node.h"
#include "device/waiter.h"
#include "device/xe_uapi.h"

/* What the pending submission waits for. */
enum xe_stage {
    XE_STAGE_BINDS,
    XE_STAGE_BATCH,
    XE_STAGE_DRAIN, /* an empty batch, behind the cancelled one */
};

/* A fence is signalled once it holds the expected value. */
struct xe_fence {
    _Atomic uint64_t *word;
    uint64_t expected;
    bool counts; /* so that any greater value will do too */
};

/* Entries of the driver's page attribute table. All are write-back for the GPU. */
struct xe_pat_indices {
    uint32_t from_ip_version;
    uint16_t local;
    uint16_t system;  /* the GPU snoops the CPU's caches */
    uint16_t control; /* and the CPU the GPU's, where that can be had */
};

struct xe {
    struct node node;
    struct xe_engine engine;
    uint32_t system_placement, local_placement;
    const struct xe_pat_indices *pat;
    enum xe_priority max_priority, priority;

    uint32_t vm;
    uint64_t local_used_bytes;
    bool has_new_binds;
    _Atomic uint64_t bind_word;
    uint64_t bind_count;

    unsigned created_queues;
    uint64_t secrets[32];
    size_t secret_count;
};

struct xe_queue {
    struct device_queue base;
    uint32_t id;                /* 0 once it is cancelled or banned, until the next batch */
    struct device_memory *page; /* holds the batches' fences */
    unsigned fence_index;

    enum xe_stage stage;
    struct xe_fence batch_fence;
    struct xe_fence awaited; /* that of the binds, the batch, or the latest chaser behind it */
    uint64_t patience_ns;    /* until the next chaser */
    unsigned bans_forgiven;  /* of the pending batch */
    uint32_t awaited_queue;
    int wait_result;
    struct waiter waiter;
};

static inline struct xe *xe_of(struct backend *backend)
{
    return CONTAINER_OF(backend, struct xe, node.base);
}

int xe_probe(struct node *node);

int xe_create(struct backend *backend, struct allocation *allocation);
int xe_adopt(struct backend *backend, struct allocation *allocation);
void xe_release(struct backend *backend, struct allocation *allocation);

/* Gives a fence that signals when the page tables have caught up with all binds so far. */
int xe_fence_binds(struct xe *xe, struct xe_fence *fence);
