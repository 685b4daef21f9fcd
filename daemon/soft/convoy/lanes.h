/* SPDX-License-Identifier: MIT */
/* Sets of lanes, as Boolean functions of the masks that decide branches. Each function has one
 * name, a binary decision diagram, so lanes that have parted and meet again are known to be those
 * that they were. Later masks come first in a diagram, which then shares those of outer branches.
 */
#pragma once

#include "base/macro.h"

struct graph;
struct node;

typedef uint16_t lane_set;

enum {
    LANES_NONE,
    LANES_ALL, /* that threads can have */
};

/* With enum variation: it depends on which lanes a thread was dispatched with. */
#define BY_DISPATCH 8

enum {
    LANES_MAX_SETS = 1 << 14,
    LANES_BUCKETS = 1 << 12,
};

struct lane_sets {
    unsigned count;
    lane_set buckets[LANES_BUCKETS];
    struct choice_memo {
        lane_set condition, yes, no, result;
    } memos[LANES_BUCKETS];
    struct decision {
        lane_set variable; /* the set of just one mask; later ones have higher numbers */
        lane_set yes, no, same_hash;
        uint8_t varies, depth;
        struct node *mask; /* of the set, as it was last computed */
    } * sets;
};

void lanes_begin(struct graph *graph);

/* The lanes whose bits are set in a mask. */
lane_set lanes_of_mask(struct graph *graph, struct node *mask);
lane_set lanes_of_dispatch(struct graph *graph, struct node *mask);
struct node *lanes_mask(struct graph *graph, lane_set set);

lane_set lanes_and(struct graph *graph, lane_set a, lane_set b);
lane_set lanes_or(struct graph *graph, lane_set a, lane_set b);
lane_set lanes_without(struct graph *graph, lane_set a, lane_set b);
bool lanes_within(struct graph *graph, lane_set a, lane_set b);

/* A set that has the same of `among`, and is mostly simpler. */
lane_set lanes_simplify(struct graph *graph, lane_set set, lane_set among);

/* The smallest sets that hold it, and do not depend on the masks that were new from a set on; or
 * that have all of a thread's lanes or none. */
lane_set lanes_before(struct graph *graph, lane_set set, lane_set first_new);
lane_set lanes_of_threads(struct graph *graph, lane_set set);

/* Between what membership differs: enum variation, and BY_DISPATCH. */
unsigned lanes_variation(const struct graph *graph, lane_set set);

/* Whether it has all of a thread's lanes or none. */
bool lanes_are_whole(const struct graph *graph, lane_set set);
