/* What the supervisor and a worker say to each other: short packets on a socket, and a shared page
 * for all that changes often. Both ends are the same executable, so none of this is versioned.
 * Once a worker has a client, the supervisor distrusts its packets and the whole page. */
#pragma once

#include <stdatomic.h>

#include "base/macro.h"

/* A worker is this executable with this argv[0], and these descriptors. */
#define CONTROL_WORKER_NAME "zebind-worker"

enum {
    CONTROL_SOCKET_FD = 3,
    CONTROL_PAGE_FD,
    CONTROL_FIRST_FREE_FD,
};

/* A line on a worker's stderr may start with its level, as in sd-daemon(3). */
#define CONTROL_LOG_PREFIX "<%d>"

enum control_kind {
    CONTROL_READY,       /* worker: confined, with the devices listed in the page */
    CONTROL_HAND_OVER,   /* supervisor: the client's socket, and a first lease of `bytes` */
    CONTROL_TAKEN,       /* worker: has the socket, and is about to read from it */
    CONTROL_LEASE,       /* worker: needs a lease of `bytes` in all */
    CONTROL_GRANT,       /* supervisor: the lease is now `bytes` */
    CONTROL_TENANT_FULL, /* supervisor: the tenant's limit leaves this worker only `bytes` */
    CONTROL_DAEMON_FULL, /* supervisor: the daemon's does */
    CONTROL_RETURN,      /* worker: keeps only `bytes` of its lease */
    CONTROL_WATCH,       /* worker: has set a deadline while `watched` was false */
    CONTROL_HANG,        /* worker: a run has hung */
};

struct control_packet {
    uint64_t kind;
    uint64_t bytes;
};

enum control_soft_devices {
    CONTROL_SOFT_DEVICES_AUTO,
    CONTROL_SOFT_DEVICES_ON,
    CONTROL_SOFT_DEVICES_OFF,
};

struct control_setup {
    int log_level;
    bool confine;
    bool debug_batches;
    bool log_device_problems; /* every spare finds the same ones */
    bool allow_unpreemptible;
    enum control_soft_devices soft_devices;
    unsigned soft_threads;
};

struct tenant_limits {
    uint64_t memory_bytes; /* for all of the tenant's connections together */
    uint32_t max_timeout_ms;
    uint32_t default_timeout_ms; /* for a run that gives none */
    int32_t priority;            /* for device_start() */
};

enum {
    CONTROL_MAX_DEVICES = 96,
    CONTROL_DEVICE_NAME_BYTES = 32,
};

struct control_device {
    char name[CONTROL_DEVICE_NAME_BYTES];
    char target[24];
    char driver[8];
};

struct control_page {
    /* From the supervisor, which never reads them back. */
    struct control_setup setup;
    struct tenant_limits limits;

    /* The supervisor looks at the deadline only while `watched`, so that it can sleep. */
    _Atomic bool watched;
    _Atomic uint64_t deadline_ns;

    /* From the worker. */
    _Atomic uint64_t memory_bytes, runs, failed_runs, dispatches, device_ns;
    char device_name[CONTROL_DEVICE_NAME_BYTES];
    uint32_t device_count;
    struct control_device devices[CONTROL_MAX_DEVICES];
};

/* Leases move in steps, so that most allocations need no packet. */
static inline uint64_t control_lease_step_bytes(uint64_t limit_bytes)
{
    return MIN(limit_bytes / 512, 16 * MIB);
}

/* These wait if the socket is a blocking one, and set errno on failure: EPIPE once the other end
 * has gone. `fd` is -1, or NULL, for a packet with no descriptor. */
bool control_send(int socket, struct control_packet packet, int fd);
bool control_receive(int socket, struct control_packet *packet, int *fd);
