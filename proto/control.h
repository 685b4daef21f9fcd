/* What the supervisor and its children say to each other: short packets on a socket, and a shared
 * page for the rest. Both ends are the same executable, so none of this is versioned. Once a child
 * has a client, the supervisor distrusts its packets and the whole page. */
#pragma once

#include <signal.h>

#include "proto/event.h"

/* A child is this executable with one of these as argv[0], and with the descriptors below. */
#define CONTROL_WORKER_NAME "zebind-worker"
#define CONTROL_COMPILER_NAME "zebind-compiler" /* does one job for a client */
#define CONTROL_SURVEY_NAME "zebind-survey"     /* finds out which compilers work */

enum {
    CONTROL_SOCKET_FD = 3,
    CONTROL_PAGE_FD,
    CONTROL_FIRST_FREE_FD,
};

/* Tells a worker's loop to look at its page. A process that does not catch it ignores it. */
#define CONTROL_WAKE_SIGNAL SIGURG

/* A line on a child's stderr may start with its level, as in sd-daemon(3). */
#define CONTROL_LOG_PREFIX "<%d>"

enum control_kind {
    CONTROL_READY,       /* worker: confined, with the devices listed in the page */
    CONTROL_ROUTINES,    /* supervisor: the file of those, for the survey or a worker to come */
    CONTROL_HAND_OVER,   /* supervisor: the client's socket, and a first lease of `bytes` */
    CONTROL_TAKEN,       /* worker: has the socket, and is about to read from it */
    CONTROL_LEASE,       /* worker: needs a lease of `bytes` in all; the page gets the answer */
    CONTROL_LEASE_SPARE, /* worker: the same, if that leaves room; the answer is always a grant */
    CONTROL_GRANT,       /* supervisor: the lease is now `bytes` */
    CONTROL_TENANT_FULL, /* supervisor: the tenant's limit leaves this worker only `bytes` */
    CONTROL_DAEMON_FULL, /* supervisor: the daemon's does */
    CONTROL_RETURN,      /* worker: keeps only `bytes` of its lease */
    CONTROL_WATCH,       /* worker: has set a deadline while `watched` was false */
    CONTROL_HANG,        /* worker: a run has hung */
    CONTROL_COMPILE,     /* worker: wants a compiler for a product */
    CONTROL_COMPILING,   /* supervisor: a socket, on which to pass the client's to the compiler */
    CONTROL_QUEUE_FULL,  /* supervisor: too many wait for one already */
};

/* A compiler gets CONTROL_HAND_OVER with the other end of that socket, and leases like a worker. */
struct control_packet {
    uint64_t kind;
    uint64_t bytes; /* or in CONTROL_COMPILE, an index of hw_products */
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
    bool mid_thread_preemption;
};

enum {
    CONTROL_MAX_DEVICES = 96,
    CONTROL_MAX_CHOSEN_DEVICES = 16,
    CONTROL_DEVICE_NAME_BYTES = 32,
};

/* The devices that a tenant may use, by name or by target. With none, it may use all. */
struct control_device_choice {
    size_t count;
    char names[CONTROL_MAX_CHOSEN_DEVICES][CONTROL_DEVICE_NAME_BYTES];
};

struct control_device {
    char name[CONTROL_DEVICE_NAME_BYTES];
    char target[24];
    char driver[8];
};

enum {
    CONTROL_MAX_COMPILERS = 8,
    CONTROL_MAX_WAITING_COMPILES = 256, /* of one tenant */
    CONTROL_PATH_BYTES = 256,
    CONTROL_MAX_ROUTINE_BYTES = 256 * KIB,
};

/* An installation of ocloc. */
struct control_toolchain {
    char ocloc[CONTROL_PATH_BYTES];     /* empty for the one on $PATH, until the survey finds it */
    char libraries[CONTROL_PATH_BYTES]; /* empty for the system's */
};

struct control_compiler {
    uint64_t products; /* a bit for each of hw_products; no two compilers share one */
    char version[24];
    char id[33];
};

struct control_compilers {
    bool cannot_confine;
    struct control_compiler list[CONTROL_MAX_COMPILERS];
};

static inline const struct control_compiler *
control_find_compiler(const struct control_compilers *compilers, uint64_t product)
{
    for (size_t i = 0; i < CONTROL_MAX_COMPILERS && product < 64; i++) {
        if (compilers->list[i].products >> product & 1)
            return &compilers->list[i];
    }
    return NULL;
}

/* The supervisor says which products each is meant for, and the survey puts in what it finds. */
struct control_survey {
    struct control_toolchain toolchains[CONTROL_MAX_COMPILERS];
    struct control_compilers compilers;
};

/* System routines are too large for a page that every worker has. The survey writes them to a
 * sparse memfd, with a place for each of hw_products, and the supervisor seals that. */
struct control_routine {
    uint64_t code_bytes, save_area_bytes;
};

bool control_write_routine(int fd, uint64_t product, const struct control_routine *routine,
                           const void *code);
/* False if there is none, as when `fd` is -1. `code` may be NULL. */
bool control_read_routine(int fd, uint64_t product, struct control_routine *routine, void *code);

struct control_compile {
    struct control_toolchain toolchain;
    uint64_t product;
    uint64_t max_time_ms, max_memory_bytes;
    int niceness;
};

struct control_page {
    /* From the supervisor, which never reads them back. */
    struct control_setup setup;
    struct tenant_limits limits;
    struct control_device_choice chosen_devices;
    struct control_compilers compilers;

    _Atomic bool must_wait;     /* the device is another connection's for now */
    _Atomic bool is_contended;  /* it may have to wait, so no submission should be long */
    _Atomic uint64_t waited_ns; /* with work to do, in all */
    struct control_packet lease_answer;
    uint64_t lease_answer_ns;
    _Atomic uint32_t lease_answer_count;
    struct shared_event changed; /* for must_wait and for an answer */

    /* The supervisor looks at the deadline only while `watched`, so that it can sleep. */
    _Atomic bool watched;
    _Atomic bool wants_wake_signal; /* with the answer */

    /* From the worker. */
    _Atomic uint64_t deadline_ns; /* 0 unless it has work on the device, or waits for a turn */
    _Atomic uint32_t busy_count;  /* a software device's threads, or a GPU's batches */
    _Atomic uint64_t memory_bytes, runs, failed_runs, dispatches, device_ns;
    char device_name[CONTROL_DEVICE_NAME_BYTES];
    uint32_t device_count;

    /* By the child's role. */
    union {
        struct control_device devices[CONTROL_MAX_DEVICES];
        struct control_compile compile;
        struct control_survey survey;
    };
};

/* Leases move in steps, so that most allocations need no packet. */
static inline uint64_t control_lease_step_bytes(uint64_t limit_bytes)
{
    return MIN(limit_bytes / 512, 16 * MIB);
}

/* Memory that a job can do without is taken only in pieces no larger than this, and only while as
 * much stays free. */
static inline uint64_t control_spare_bytes(uint64_t limit_bytes)
{
    return limit_bytes / 4;
}

/* These wait if the socket is a blocking one, and set errno on failure: EPIPE once the other end
 * has gone. `fd` is -1, or NULL, for a packet with no descriptor. */
bool control_send(int socket, struct control_packet packet, int fd);
bool control_receive(int socket, struct control_packet *packet, int *fd);

/* A child's first step: names it, ties its life to the supervisor's, sends its log there, and maps
 * the page. Returns NULL if zebind did not start it. */
struct control_page *control_attach(const char *name);
