/* SPDX-License-Identifier: MIT */
/* Who may use a resource next: a GPU, or the processors that all software devices share.
 *
 * Each tenant has a virtual time, which grows with what it has held, divided by its weight. A
 * resource has so many places, and they go to the tenants whose times are lowest, until the places
 * run out. The others wait. A tenant's connections then take turns among themselves, so that their
 * number gains it nothing. This is only arithmetic: scheduler.c deals with the workers. */
#pragma once

#include "base/clock.h"
#include "base/macro.h"

enum {
    TURN_MAX_RESOURCES = 33,
    /* A turn ends once its holder has had this much more than the next in line. */
    TURN_QUANTUM_NS = 10 * NS_PER_MS,
    /* A tenant that has been away goes first for this long, so that a short job is done at once. */
    TURN_CREDIT_NS = 50 * NS_PER_MS,
    /* What it took beyond its turn keeps it waiting for no longer than this. */
    TURN_MAX_DEBT_NS = 500 * NS_PER_MS,
};

/* Start with all but `places` zeroed. */
struct resource {
    unsigned places;

    /* The rest is private. */
    int64_t clock; /* follows the lowest virtual time among the tenants that want it */
    int64_t bar;   /* a tenant whose rank is above this must wait */
};

/* A tenant's, on one resource. Start with a zeroed one. */
struct standing {
    int64_t time;
    bool has_turn;
};

/* For how long a connection has been running, or waiting for another of its tenant. It stands still
 * during other tenants' turns, or those cut short by one would always be the same. Start zeroed. */
struct spell {
    bool is_wait;
    uint64_t length_ns;
};

/* A connection that wants a resource. */
struct contender {
    struct standing *standing;
    unsigned weight;
    unsigned demand; /* in places */
    bool is_long;    /* it has been on the same run for a while */
    bool must_wait;  /* turns_decide() sets this */
    struct spell *spell;
    void *owner;

    int64_t rank; /* private */
};

/* For holding all of the resource for so long. */
void turns_charge(const struct resource *resource, struct standing *standing, unsigned weight,
                  uint64_t held_ns);

/* Sorts the contenders, and decides which must wait. `elapsed_ns` is since the last time. */
void turns_decide(struct resource *resource, struct contender *contenders, size_t count,
                  uint64_t elapsed_ns);

/* Whether a tenant's other connections must wait too, should they want the resource. */
bool turns_is_barred(const struct resource *resource, const struct standing *standing,
                     unsigned weight);

/* Forgets who owes whom, once nobody has had to share for a while. */
void turns_forgive(struct resource *resource);
