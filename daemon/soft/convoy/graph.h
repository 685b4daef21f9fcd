/* SPDX-License-Identifier: MIT */
/* A kernel as a graph of values, each computed once, in blocks that are in the order of its code.
 */
#pragma once

#include "soft/convoy/lanes.h"
#include "soft/convoy/plan.h"

enum node_kind {
    NODE_CONSTANT,
    NODE_TABLE, /* a vector of constants */
    NODE_MAP,   /* of in[0] to in[2], like a gang's; a select has its mask in in[3] */
    NODE_TEST,  /* of vectors, which gives a mask */
    NODE_EXTRACT,
    NODE_PERMUTE,  /* in[1] is a table of lanes */
    NODE_LIKENESS, /* see ACCESS_ALIKE */

    /* These stay where they are put. */
    NODE_GROUP_ID,
    NODE_PHI, /* in[0] before its loop's first round, and then the last round's in[1] */
    NODE_PAYLOAD,
    NODE_ACCESS, /* its inputs are its slots */
    NODE_GENERAL,
    NODE_RESULT, /* of an access or a general instruction, which it follows */
    NODE_PICK,   /* likewise, from the blocks of an access or the payload */
    NODE_FENCE,
    NODE_BARRIER, /* in[0] is a signal, which must be to the whole group */
};

enum {
    NODE_MASK = 3,
    NODE_PREDICATE, /* of a general instruction */
    NODE_EXPONENTS, /* of a macro's three sources */
};

/* The results of a general instruction. */
enum {
    GENERAL_VALUE,
    GENERAL_OUTCOME,
    GENERAL_EXPONENT,
};

struct node {
    uint8_t kind;
    uint8_t map; /* or enum eu_test */
    uint8_t rounding;
    struct eu_detail detail;
    uint8_t lane_bytes;
    bool is_vector;
    uint8_t varies; /* BY_THREAD and BY_GROUP */
    bool is_whole;  /* it is a scalar, and either all ones or zero */
    uint8_t width;  /* no bit above so many is set */
    uint8_t input_count;
    struct node **in; /* some may be NULL */
    union {
        uint64_t constant; /* also a lane, an axis, a size, or which result */
        const uint32_t *table;
        struct access *access;
        struct pick *pick;
        struct general *general;
        struct soft_message *message;
    };
    /* Of what has blocks that are the same throughout a walk: those of SAMPLE_GROUPS. */
    const uint8_t *const *samples;

    struct block *block;
    struct node *next, *same_hash;
    lane_set set; /* as a mask, once it has decided a branch */

    /* For searches, and then for the schedule. */
    unsigned mark;
    struct node *next_marked;
    unsigned position, last_use, use_count;
    uint32_t slot;
    uint8_t deferral; /* how long a chain of values it ends, that have all been put off */
    struct node *phi; /* whose slot it shares */
};

/* A lane matters only where it is active, so a block with none may be skipped, and leave anything
 * in its values. */
struct block {
    struct loop *loop;
    lane_set lanes[SLICE_COUNT];
    struct node *guard; /* a mask of those lanes, or NULL if it must always run */
    struct node *first, *last;
    struct block *next;
    unsigned number;
    unsigned position; /* for the schedule */
};

/* The outermost has only the preamble, and the next is the body, which each convoy runs once. */
struct loop {
    struct loop *parent;
    unsigned depth;
    struct block *before, *head, *latch;
    struct node *phis;
    struct node *repeats; /* a mask: there is another round if it has any lane */
    bool has_inner_loop;
    bool may_wait; /* for another thread, since it ends on what it loads */

    /* For lifting. Unless it is divergent, all its lanes leave in the same round. */
    unsigned number;
    bool is_divergent;
    lane_set entering[SLICE_COUNT], active[SLICE_COUNT], repeating[SLICE_COUNT];
    lane_set first_own_set;
    unsigned first_write, end_write;
    struct carried *carried;

    unsigned begin, end; /* positions, for the schedule */
};

enum {
    GRAPH_BUCKETS = 4096,
    SAMPLE_GROUPS = 2,
};

struct graph {
    struct arena arena;
    const struct vector_steps *steps;
    uint16_t lanes[SLICE_COUNT]; /* that threads can have */
    unsigned group_threads;
    struct block *preamble, *last_block;
    struct block *block; /* where new nodes go, at the latest */
    struct node *undefined[2];
    struct node *buckets[GRAPH_BUCKETS];
    struct lane_sets sets;
    unsigned last_mark;

    struct expense expense;
    long fuel;           /* bounds the time that compiling takes; a unit is some nanoseconds */
    const char *refusal; /* once it is set, results mean nothing */
};

/* Empties it, and begins the body. */
void graph_begin(struct graph *graph);

/* Returns false. The first reason is kept. */
bool graph_refuse(struct graph *graph, const char *reason);

/* False once the graph has been refused, for this or anything else. */
bool graph_spend(struct graph *graph, unsigned fuel);

/* Appends a block that always runs, and makes it the current one. */
struct block *graph_add_block(struct graph *graph, struct loop *loop);

/* The node with that value, in the outermost loop whose every round it is the same for. */
struct node *graph_value(struct graph *graph, const struct node *value);

/* A copy that is in no block yet; one at the end of a block; and one straight after its input. */
struct node *graph_new(struct graph *graph, const struct node *node);
struct node *graph_append(struct graph *graph, struct block *block, const struct node *node);
struct node *graph_attach(struct graph *graph, const struct node *node);

/* A value of each round, which is like `kind`. Its caller sets what it is in the next round. */
struct node *graph_add_phi(struct graph *graph, struct loop *loop, struct node *first,
                           const struct node *kind);
void graph_close_phi(struct graph *graph, struct node *phi, struct node *next);

/* Whether a node has been computed whenever the current block runs. */
bool graph_is_available(struct graph *graph, const struct node *node);

/* The innermost loop that holds both. */
struct loop *graph_common_loop(struct loop *a, struct loop *b);

/* Marks a node and all that it is computed from, but for those that have the mark, and those
 * outside a loop. Returns the newly marked ones, linked by `next_marked`. */
struct node *graph_mark(struct node *node, unsigned mark, struct loop *within);

#define NODE_INPUTS(...)                  \
    .in = (struct node *[]){__VA_ARGS__}, \
    .input_count = sizeof((struct node *[]){__VA_ARGS__}) / sizeof(struct node *)

static inline bool node_is_in_preamble(const struct node *node)
{
    return !node->block->loop->depth;
}
