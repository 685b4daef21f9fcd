/* SPDX-License-Identifier: MIT */
/* From a graph to a plan: which values are needed, the slots that they live in, and the steps.
 */
#pragma once

#include "soft/convoy/graph.h"

/* A slot is a class and a number, until the size of the convoy is known. */
enum slot_class {
    SLOT_COLUMN,
    SLOT_WIDE_COLUMN,
    SLOT_VECTOR,
    SLOT_WIDE_VECTOR,
    SLOT_CLASS_COUNT
};

struct schedule {
    unsigned live_mark;
    unsigned slot_counts[SLOT_CLASS_COUNT];
    unsigned step_limit; /* there are no more steps than that */
};

/* Takes the nodes that nothing needs out of their blocks, and the guards that would save little.
 * Gives the others their slots. */
void schedule_graph(struct graph *graph, struct schedule *schedule);

/* Makes a node do the work of one of its sources too, if it can. Returns that one, or NULL. */
struct node *schedule_fuse(struct node *node);

static inline enum slot_class slot_class_of(const struct node *node)
{
    return (node->is_vector ? SLOT_VECTOR : SLOT_COLUMN) + (node->lane_bytes == sizeof(uint64_t));
}

/* Fills in all of the plan but its shape. */
void plan_emit(struct plan *plan, struct graph *graph, const struct schedule *schedule);
