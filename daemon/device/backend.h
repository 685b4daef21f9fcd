/* What i915, xe and the software GPU each provide, and the state that they have in common. */
#pragma once

#include <sys/queue.h>

#include "device/address.h"
#include "device/device.h"

#define HOST_PAGE_BYTES (4 * KIB)
#define DEVICE_LOCAL_PAGE_BYTES (64 * KIB)
#define HUGE_PAGE_BYTES (2 * MIB)

/* Whole pages at one GPU address. The backend fills in the second group. */
struct allocation {
    struct device_memory memory;
    TAILQ_ENTRY(allocation) link;
    enum device_memory_use use;
    uint64_t born, died; /* the backend's count of submissions at those times */
    struct gpu_span pages;
    struct gpu_span imported; /* our mapping of a client's memfd, if that is what this holds */
    bool is_local;            /* in a card's own memory; a backend with no room there clears it */

    uint32_t handle;
    size_t slot;
};

TAILQ_HEAD(allocation_list, allocation);

struct backend {
    struct device device;
    const struct backend_ops *ops;
    struct device_sharing sharing;
    bool started;
    bool has_own_memory;

    uint64_t prefetch_bytes; /* read past the last command or instruction, so it must be mapped */
    struct address_zone low_zone, high_zone, chosen_zone;
    struct allocation_list live;
    struct allocation_list retired; /* freed while the GPU could still reach them */
    struct allocation_list pool;    /* freed, but still mapped: newest first */
    size_t pool_count;
    uint64_t pool_bytes;

    LIST_HEAD(, device_queue) queues;
    uint64_t submission_count;
};

/* The first member of a backend's own queue. */
struct device_queue {
    struct backend *backend;
    LIST_ENTRY(device_queue) link;

    struct device_submission *pending;
    uint64_t pending_number; /* among the backend's submissions */
    bool pending_finished;
    bool pending_cancelled;
    uv_idle_t completion;
    unsigned closing_handles;
};

/* The operations that return an int return 0 or a negated errno. */
struct backend_ops {
    int (*start)(struct backend *backend, int priority);
    void (*stop)(struct backend *backend);
    void (*destroy)(struct backend *backend);

    /* Puts fresh memory at pages.address, over any that lacks atomics, and sets pages.map unless
     * it is local. */
    int (*create)(struct backend *backend, struct allocation *allocation);
    /* Puts the memory at pages.map there instead. */
    int (*adopt)(struct backend *backend, struct allocation *allocation);
    void (*release)(struct backend *backend, struct allocation *allocation);

    size_t queue_bytes;
    int (*open_queue)(struct device_queue *queue, uv_loop_t *loop);
    void (*trim_queue)(struct device_queue *queue); /* may be NULL */
    /* Any pending submission has been cancelled. Handles go to backend_close_handle(). */
    void (*close_queue)(struct device_queue *queue);

    /* Runs `pending`, and calls backend_finish() when it is over, which may be at once. */
    int (*submit)(struct device_queue *queue);
    void (*cancel)(struct device_queue *queue);
};

static inline bool is_at_chosen_address(const struct allocation *allocation)
{
    return allocation->pages.address >= DEVICE_FIRST_CHOSEN_ADDRESS;
}

static inline struct backend *backend_of(struct device *device)
{
    return CONTAINER_OF(device, struct backend, device);
}

/* The pending submission has stopped, and its `error` says how. */
void backend_finish(struct device_queue *queue);

/* The queue is freed once all its handles have closed. */
void backend_close_handle(struct device_queue *queue, uv_handle_t *handle);

/* Turns an operation's result into LimitExceeded or DeviceLost, and returns false. */
bool backend_fail(const struct backend *backend, int result, const char *action,
                  struct error *error);

void backend_memory_init(struct backend *backend);
void backend_memory_free_retired(struct backend *backend);
void backend_memory_finish(struct backend *backend);

/* The part of the address space that we use. */
uint64_t backend_address_limit(unsigned address_bits);

struct backend *soft_backend_new(const struct hw_product *product, unsigned threads);
