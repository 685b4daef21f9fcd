/* SPDX-License-Identifier: MIT */
/* Shares the devices among tenants. While several are connected and some have work, it looks at
 * their workers' pages every few milliseconds, charges each tenant for what it has held, and tells
 * those that are ahead to wait. It is on no job's path: a worker goes ahead until it is told not
 * to.
 *
 * A worker could lie about its work, so the time that is charged is by our own clock. Its processor
 * time is checked against the kernel's count, and what it has not owned up to is charged too. */
#pragma once

#include "supervisor/client.h"
#include "supervisor/process.h"

/* A worker that has a client. */
struct scheduled {
    struct process *process;
    struct account *account;
    uint64_t stopped_ns; /* when we last kept it stopped, so that it could not heed a deadline */

    /* The rest is private. */
    TAILQ_ENTRY(scheduled) link;
    int resource;    /* -1 until it has chosen a device */
    bool is_watched; /* it has had work lately */
    bool was_busy, must_wait;
    unsigned width; /* the places that it was last seen to use */
    unsigned last_busy_count;
    unsigned demand, held_places;
    uint64_t runs, waited_ns;
    struct spell spell;

    uint64_t processor_ns; /* the kernel's count, at the last audit */
    int64_t unpaid_ns;     /* of that; negative if it has used less than it held */
    bool is_unruly;        /* it used more than it held, so only a signal is sure to stop it */
    bool is_stopped;
    uint64_t stop_length_ns;
};

struct scheduler {
    TAILQ_HEAD(, scheduled) workers;
    size_t count, watched_count, tenant_count;

    /* The first is the processors. */
    struct resource resources[TURN_MAX_RESOURCES];
    char gpu_names[TURN_MAX_RESOURCES][CONTROL_DEVICE_NAME_BYTES];
    size_t resource_count;

    uv_timer_t timer;
    uint64_t tick_ns, audit_ns; /* the latest of each */
};

void scheduler_init(struct scheduler *scheduler, uv_loop_t *loop);
void scheduler_close(struct scheduler *scheduler);

void scheduler_note_gpu(struct scheduler *scheduler, const char *name);

/* Its process and account are set first. Remove it while its page is still mapped. */
void scheduler_add(struct scheduler *scheduler, struct scheduled *worker);
void scheduler_remove(struct scheduler *scheduler, struct scheduled *worker);

/* One that is not watched is taken to have no work. */
void scheduler_watch(struct scheduler *scheduler, struct scheduled *worker, bool is_watched);
