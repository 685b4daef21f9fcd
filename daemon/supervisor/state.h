/* All that a running supervisor knows. Its parts share this, and nothing outside sees it. */
#pragma once

#include "supervisor/admin.h"
#include "supervisor/client.h"
#include "supervisor/listener.h"
#include "supervisor/pool.h"
#include "supervisor/supervisor.h"

enum supervisor_phase {
    SUPERVISOR_STARTING, /* until a first worker is ready */
    SUPERVISOR_RUNNING,
    SUPERVISOR_STOPPING, /* until the last worker has gone */
    SUPERVISOR_STOPPED,
};

struct supervisor {
    const struct supervisor_options *options;
    struct config *config;
    enum supervisor_phase phase;
    int exit_status;
    uint64_t start_ms;
    uint64_t max_connections; /* the configuration's, or less if descriptors are short */

    struct listener_list listeners;
    struct ledger ledger;
    struct clients clients;
    struct pool pool;
    struct admin admin;

    uv_loop_t loop;
    uv_signal_t signals[3];
    uv_timer_t watchdog, idle_timer;
};

/* What the parts report. */
void supervisor_worker_is_ready(struct supervisor *supervisor);
void supervisor_worker_failed_to_start(struct supervisor *supervisor);
void supervisor_worker_has_gone(struct supervisor *supervisor);
void supervisor_client_has_gone(struct supervisor *supervisor);
