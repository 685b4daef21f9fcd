/* The supervisor accepts connections, keeps the books, and hands each socket to a worker. It never
 * parses a client's bytes, and is not on a job's path. */
#pragma once

#include "supervisor/config.h"

enum {
    SUPERVISOR_MAX_SOCKETS = 64,
    /* How long --exit-when-idle waits for a first connection. */
    SUPERVISOR_FIRST_CLIENT_MS = 30000,
};

/* Beside EXIT_SUCCESS and EXIT_FAILURE. */
enum {
    EXIT_BAD_USAGE = 2,
    EXIT_BAD_CONFIG = 3,
};

struct supervisor_options {
    const char *sockets[SUPERVISOR_MAX_SOCKETS];
    size_t socket_count;
    const char *admin_socket;
    struct config_source config;
    bool confine;
    bool debug_batches;
    bool exit_when_idle;
};

/* Serves until it is told to stop. Returns the exit status. */
int supervisor_run(const struct supervisor_options *options);
