/* A worker as the supervisor sees it: its state, its client, and the clock that it is held to. */
#pragma once

#include "supervisor/client.h"
#include "supervisor/process.h"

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

struct child {
    TAILQ_ENTRY(child) link;
    struct supervisor *supervisor;
    enum child_state state;
    struct process process;
    struct client *client;
    uv_timer_t timer; /* for the start, the deadline or the grace period, by state */
    uint64_t watched_runs;
    bool killed; /* by us, and that was logged */
};

/* Logs the cause of a failure. */
bool child_spawn(struct supervisor *supervisor, const struct control_setup *setup);

/* If the spare turns out to have died, the client goes on waiting. */
void child_hand_over(struct child *child, struct client *client);

/* Passes the client's limits on to its worker. */
void child_apply_policy(struct child *child);

/* Asks the worker to finish what it has begun, and kills it after the grace period. */
void child_dismiss(struct child *child);
void child_kill(struct child *child);

/* `status` is waitpid()'s. This ends the child. */
void child_exited(struct child *child, int status);

struct usage child_usage(const struct child *child);
