/* A worker as the supervisor sees it: its state, its client, and the clock that it is held to. */
#pragma once

#include "supervisor/compilers.h"
#include "supervisor/scheduler.h"

enum {
    CHILD_START_TIMEOUT_MS = 60000,
    CHILD_WATCH_PERIOD_MS = 1000,
};

enum child_state {
    CHILD_STARTING,
    CHILD_SPARE,
    CHILD_SERVING,
    CHILD_LEAVING, /* told to go, or killed */
    CHILD_STATE_COUNT
};

struct children;

struct child {
    TAILQ_ENTRY(child) link;
    struct children *children;
    enum child_state state;
    struct process process;
    struct client *client;
    struct scheduled scheduled; /* while it has one */
    uv_timer_t timer;           /* for the start, the deadline or the grace period, by state */
    uint64_t watched_runs;
    bool killed; /* by us, and that was logged */
};

struct children_callbacks {
    void (*ready)(struct child *child);
    void (*failed_to_start)(struct children *children);
    void (*served)(struct child *child, const struct usage *usage); /* just before it ends */
    void (*reaped)(struct children *children);
};

struct children {
    const struct children_callbacks *callbacks;
    uv_loop_t *loop;
    const struct config *config;
    struct compilers *compilers;

    struct scheduler scheduler;
    TAILQ_HEAD(, child) list;
    size_t counts[CHILD_STATE_COUNT];
    bool stopping; /* so none that ends will be replaced */
    uv_signal_t exit_signal;
};

/* No child may be spawned before children_apply_config(). */
void children_init(struct children *children, uv_loop_t *loop, struct compilers *compilers,
                   const struct children_callbacks *callbacks);
void children_close(struct children *children);

/* Borrows `config` until the next call. Those with a client get its new limits. The others are
 * dismissed, since their devices may be out of date. */
void children_apply_config(struct children *children, const struct config *config);

/* Tells those with a client what the latest survey found. */
void children_apply_compilers(struct children *children);

/* Dismisses them all, for good. */
void children_stop(struct children *children);
void children_kill(struct children *children);

/* Logs the cause of a failure. */
bool child_spawn(struct children *children, const struct control_setup *setup);

/* If the spare turns out to have died, the client goes on waiting. */
void child_hand_over(struct child *child, struct client *client);

/* Asks the worker to finish what it has begun, and kills it after the grace period. */
void child_dismiss(struct child *child);
void child_kill(struct child *child);

struct usage child_usage(const struct child *child);
