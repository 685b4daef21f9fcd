/* SPDX-License-Identifier: MIT */
/* The kernels that a pool has run, and the plans of those that have had enough work to repay
 * compiling. Its host threads share it. */
#pragma once

#include <sys/queue.h>

#include "soft/convoy/convoy.h"

struct library_entry;

struct convoy_library {
    LIST_HEAD(, library_entry) entries; /* the latest first */
    struct budget *budget;
    bool is_eager, is_off; /* for finding faults */
};

void convoy_library_init(struct convoy_library *library);
void convoy_library_clear(struct convoy_library *library);

/* Call it before a walk has any helpers. It may prepare the convoy. NULL if the walk should run in
 * gangs. */
struct library_entry *convoy_library_find(struct convoy_library *library,
                                          const struct soft_walk *walk, uint64_t group_count,
                                          struct soft_memory *memory, struct convoy *convoy);

/* NULL while there is none. The caller compiles it if the instructions that it has run in gangs, in
 * this walk, have made that worthwhile. */
const struct plan *library_entry_plan(struct library_entry *entry, const struct soft_walk *walk,
                                      struct soft_memory *memory, uint64_t work);

/* After a convoy has declined: its kernel stays in gangs from now on. */
void library_entry_give_up(struct library_entry *entry);

/* Call it once the walk is over. */
void library_entry_add_work(struct library_entry *entry, uint64_t work);
