/* SPDX-License-Identifier: MIT */
/* Each dword remembers a few of its latest accesses, as in ThreadSanitizer. One that finds no room
 * pushes another out, which can hide a race but never makes one up. */
#pragma once

#include "soft/check/state.h"

struct race_cell {
    uint64_t records[SOFT_SHADOW_FACTOR * sizeof(uint32_t) / sizeof(uint64_t)];
};

enum race_kind {
    RACE_READ,
    RACE_ATOMIC_READ,
    RACE_ATOMIC_WRITE,
    RACE_WRITE,
};

struct race_access {
    enum race_kind kind;
    uint8_t unused_bytes; /* a mask */
    uint8_t lane;         /* from the instruction's first, or ANY_LANE */
    bool changes_nothing; /* work-items may all write the same value */
    uint32_t rival_lanes; /* of the same message, which write there too */
    const struct soft_location *location;
};

/* Divides a record's bits between the thread and its epoch. */
void race_prepare(struct checker *checker);

/* `cell` is that of the location's first byte. */
void race_check(struct check_thread *thread, struct race_cell *cell,
                const struct race_access *access);
