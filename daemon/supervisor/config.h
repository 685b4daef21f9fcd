/* The configuration file, which zebind.yaml(5) describes. */
#pragma once

#include <stdio.h>

#include "base/arena.h"
#include "proto/control.h"
#include "supervisor/peer.h"

enum {
    CONFIG_MAX_BYTES = MIB,
    CONFIG_MAX_RULES = 4096,
    CONFIG_MAX_STRIKES = 64,
    CONFIG_MAX_WEIGHT = 10000,
    CONFIG_MAX_NAME_BYTES = 64,
    CONFIG_MAX_OVERRIDES = 8,
};

enum priority {
    PRIORITY_LOW,
    PRIORITY_NORMAL,
    PRIORITY_HIGH,
};

/* What one tenant may do. */
struct policy {
    uint64_t allow;
    uint64_t connections;  /* in a rule, 0 to follow the daemon's limit */
    uint64_t memory_bytes; /* likewise */
    uint64_t weight;
    uint64_t run_time_ms;
    uint64_t default_run_time_ms;
    uint64_t priority;
    uint64_t mid_thread_preemption;
    uint64_t strikes; /* 0: never suspend */
    uint64_t strike_period_ms;
    uint64_t compiles; /* at once */
    uint64_t compile_time_ms;
    uint64_t compile_memory_bytes;
    struct control_device_choice devices;
};

/* Software devices and compilers have no queue but the processor's. */
static inline int policy_niceness(const struct policy *policy)
{
    return policy->priority == PRIORITY_LOW ? 10 : 0;
}

/* An empty set stands for anyone. */
struct id_set {
    uint32_t *ids;
    size_t count;
};

struct rule {
    char name[CONFIG_MAX_NAME_BYTES];
    struct id_set users, groups;
    const char *socket; /* or NULL for any */
    struct policy policy;
};

struct config {
    uint64_t total_connections; /* the supervisor lowers it to what its descriptors allow */
    uint64_t total_memory_bytes;
    uint64_t spare_workers;
    uint64_t stop_grace_ms;
    uint64_t timeout_grace_ms;
    uint64_t soft_devices; /* enum control_soft_devices */
    uint64_t soft_threads;
    uint64_t allow_unpreemptible;
    struct control_survey compilers; /* each with the products that it is meant for */

    struct rule defaults;
    struct rule *rules;
    size_t rule_count;
    struct arena arena;
};

struct config_source {
    const char *path; /* NULL for the defaults alone */
    bool may_be_missing;

    /* Top-level settings from the command line, which win over the file's. */
    struct config_override {
        const char *flag, *key, *text;
    } overrides[CONFIG_MAX_OVERRIDES];
    size_t override_count;
};

/* Logs "FILE:LINE: cause" and returns NULL if anything is wrong. */
struct config *config_load(const struct config_source *source);
void config_free(struct config *config);

/* The first rule that matches, or else the defaults. */
const struct rule *config_match(const struct config *config, const struct peer *peer);

/* The rule's policy as it applies: with the limits that follow from others. */
struct policy config_policy(const struct config *config, const struct rule *rule);

/* Logs what is allowed, but is likely to be a mistake. */
void config_warn(const struct config *config);

/* Writes a file that means the same, with every setting spelled out. */
void config_print(const struct config *config, FILE *out);
