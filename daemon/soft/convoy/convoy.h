/* SPDX-License-Identifier: MIT */
/* A convoy is a few whole groups that run a kernel in lock step, from its start to its end.
 *
 * A gang does what each instruction says. A convoy only has to leave the same in memory, so its
 * kernel is compiled as a whole, and its threads have no registers. Then a value that is the same
 * in every lane is computed once for a thread, and one that is the same in every group once for a
 * walk. Moves between registers, and most masking, are not done at all.
 *
 *   kernel      decodes it
 *   lift        turns it into a graph of values: flow, arithmetic and messages each take their
 *               instructions, registers finds what those read, and lanes which lanes are active
 *   graph       places each value in the outermost loop that it can; algebra simplifies it
 *   schedule    turns the graph into a plan of steps
 *   library     compiles the kernels that have had enough work, and keeps their plans */
#pragma once

#include "soft/place.h"

enum {
    CONVOY_MAX_THREADS = 64,
};

enum convoy_status {
    CONVOY_RUNNING,
    CONVOY_FINISHED,
    CONVOY_FAULTED,  /* see the memory's error */
    CONVOY_DECLINED, /* its groups have had no effect yet, and must run in gangs */
};

struct plan;

/* One host thread's place for convoy after convoy. A zeroed one is empty. */
struct convoy {
    struct frame *frame;
    struct expense expense;

    /* What it has been prepared for, in this walk. */
    const struct plan *plan;
    uint32_t slots[CONVOY_MAX_THREADS];
    unsigned slot_count;

    uint64_t number, end; /* of the groups that it has yet to finish */
    uint32_t next_id[3];  /* of the first that it has yet to begin */
};

void convoy_finish(struct convoy *convoy);

/* Call it before each walk. */
static inline void convoy_forget(struct convoy *convoy)
{
    convoy->plan = NULL;
    convoy->number = convoy->end = 0;
}

/* The groups that it can take at once. */
unsigned convoy_capacity(const struct plan *plan);

/* Each group that it holds needs a slot, as a resident one does. False if the plan does not fit
 * the walk, or the budget refuses. It returns at once if nothing has changed. */
bool convoy_prepare(struct convoy *convoy, const struct plan *plan, const struct soft_walk *walk,
                    struct soft_memory *memory, const uint32_t *slots, unsigned slot_count);

/* Takes on any number of groups, from the one with that number and id. */
void convoy_begin(struct convoy *convoy, uint64_t number, const uint32_t id[static 3],
                  uint64_t count);

/* Returns within microseconds. Between calls, the memory may begin a new epoch. */
enum convoy_status convoy_run(struct convoy *convoy);

/* After a Fault: where that was. Returns the number of the group. */
uint64_t convoy_place(const struct convoy *convoy, struct soft_place *place);
