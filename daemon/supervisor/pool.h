/* All workers: keeps spares ready, gives them to waiting clients, and reaps them. */
#pragma once

#include "supervisor/child.h"

enum {
    POOL_MAX_STARTING = 4,
    /* Starting a worker takes longer than a small job, so it waits until such a job is done. */
    POOL_REFILL_DELAY_MS = 10,
};

struct pool_device {
    struct control_device identity;
    bool present; /* for the latest spare */
    struct usage ended_usage;
};

struct pool {
    TAILQ_HEAD(, child) children;
    size_t counts[CHILD_STATE_COUNT];
    uint64_t turns;
    bool devices_are_logged; /* since the configuration was read */
    bool failing;            /* the last start failed, so only a client brings another try */

    struct pool_device devices[CONTROL_MAX_DEVICES];
    size_t device_count;

    uv_signal_t child_signal;
    uv_timer_t refill_timer;
};

/* Starts a first worker, which shows whether workers can run here at all. */
void pool_start(struct supervisor *supervisor);
void pool_close(struct supervisor *supervisor);

/* Call this when clients have begun to wait, or workers have gone. */
void pool_balance(struct supervisor *supervisor);

/* Gives the workers their new limits, and replaces the spares, whose devices may be out of date. */
void pool_apply_config(struct supervisor *supervisor);

/* For child.c. */
void pool_spare_is_ready(struct supervisor *supervisor, const struct control_page *page);
void pool_spawn_failed(struct supervisor *supervisor);

/* The device that a worker says it uses, or NULL. */
struct pool_device *pool_device_of(struct pool *pool, const struct child *child);
