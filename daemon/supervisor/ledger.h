/* The books: for each tenant, and for the daemon, what is in use and what has happened. */
#pragma once

#include <sys/queue.h>

#include "proto/control.h"
#include "supervisor/config.h"
#include "supervisor/rate_limit.h"
#include "supervisor/turns.h"

enum {
    /* Beyond this, the counters of the tenant that has been away longest are forgotten. */
    LEDGER_MAX_IDLE_ACCOUNTS = 1024
};

struct usage {
    uint64_t runs, failed_runs, dispatches, device_ns;
};

void usage_add(struct usage *total, const struct usage *part);

/* A tenant: a listening socket and a uid. */
struct account {
    TAILQ_ENTRY(account) link;
    const char *socket;
    uid_t uid;
    unsigned references;

    /* Groups can put one uid under several rules. This is the one that matched last. */
    char rule_name[CONFIG_MAX_NAME_BYTES];
    struct policy policy;

    uint64_t connections;
    uint64_t leased_bytes;
    uint64_t running_compiles, waiting_compiles;
    uint64_t last_turn; /* at getting a worker */
    uint64_t workers;
    struct standing standings[TURN_MAX_RESOURCES];

    uint64_t admitted, refused, hangs, crashes, compiles;
    struct usage ended_usage; /* of the connections that have ended */
    struct rate_limit log_limit;
    uint64_t strike_count;
    uint64_t strike_times_ms[CONFIG_MAX_STRIKES]; /* a ring */
};

struct ledger {
    TAILQ_HEAD(, account) accounts; /* the last to connect is last */
    uint64_t max_memory_bytes;
    uint64_t connections;
    uint64_t leased_bytes;
    struct usage ended_usage;
};

void ledger_init(struct ledger *ledger);
void ledger_finish(struct ledger *ledger);

/* Finds or makes the peer's account, and adds a reference to it. */
struct account *ledger_open_account(struct ledger *ledger, const struct peer *peer);

/* A connection's share of the memory. */
struct lease {
    struct ledger *ledger;
    struct account *account;
    uint64_t limit_bytes; /* the tenant's, under this connection's rule */
    uint64_t bytes;
};

/* Gives a new connection enough for a small job, but so little that idle ones starve nobody. */
void lease_begin(struct lease *lease);

/* Returns the answer for the worker. */
struct control_packet lease_extend(struct lease *lease, uint64_t needed_bytes);
void lease_shrink(struct lease *lease, uint64_t kept_bytes);

/* The answer to CONTROL_LEASE_SPARE. */
struct control_packet lease_extend_if_spare(struct lease *lease, uint64_t wanted_bytes);

void account_add_strike(struct account *account, uint64_t now_ms);
uint64_t account_recent_strikes(const struct account *account, uint64_t now_ms);

/* How much longer the tenant is suspended; 0 if it is not. */
uint64_t account_suspension_ms(const struct account *account, uint64_t now_ms);
