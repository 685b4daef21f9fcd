/* All workers: keeps spares ready, and gives them to waiting clients. */
#pragma once

#include "supervisor/child.h"

enum {
    POOL_MAX_STARTING = 4,
    /* Starting a worker takes longer than a small job, so it waits until such a job is done,
     * unless the last spare has gone. */
    POOL_REFILL_DELAY_MS = 10,
};

struct pool_device {
    struct control_device identity;
    bool present; /* for the latest spare */
    struct usage ended_usage;
};

struct pool;

struct pool_callbacks {
    void (*worker_is_ready)(struct pool *pool);
    void (*worker_failed_to_start)(struct pool *pool);
    void (*worker_has_gone)(struct pool *pool);
};

struct pool_options {
    bool confine;
    bool debug_batches;
    bool keep_spares;
};

struct pool {
    const struct pool_callbacks *callbacks;
    struct pool_options options;
    struct clients *clients;
    const struct config *config;

    struct compilers compilers;
    struct children children;
    uint64_t turns;
    bool devices_are_logged; /* since the configuration was read */
    bool failing;            /* the last start failed, so only a client brings another try */

    struct pool_device devices[CONTROL_MAX_DEVICES];
    size_t device_count;

    uv_timer_t refill_timer;
};

void pool_init(struct pool *pool, uv_loop_t *loop, struct clients *clients,
               struct pool_options options, const struct pool_callbacks *callbacks);

/* It can be closed once no process is left. */
bool pool_is_empty(const struct pool *pool);
void pool_close(struct pool *pool);

/* Borrows `config` until the next call, and starts a worker with it in place of the spares. The
 * first one shows whether workers can run here at all. */
void pool_apply_config(struct pool *pool, const struct config *config);

/* Call this when clients have begun to wait. */
void pool_balance(struct pool *pool);

/* The device that a worker says it uses, or NULL. */
struct pool_device *pool_device_of(struct pool *pool, const struct child *child);
