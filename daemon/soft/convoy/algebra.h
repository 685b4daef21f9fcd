/* SPDX-License-Identifier: MIT */
/* Making the graph's values, each in the simplest form that is known to give the same bits. */
#pragma once

#include "soft/convoy/graph.h"

struct node *algebra_constant(struct graph *graph, uint64_t bits, unsigned lane_bytes);
struct node *algebra_table(struct graph *graph, const uint32_t lanes[static SLICE_LANES]);

/* What a register holds that nothing has written. Any value can stand in for it. */
static inline struct node *algebra_undefined(const struct graph *graph, unsigned lane_bytes)
{
    return graph->undefined[lane_bytes == sizeof(uint64_t)];
}

static inline bool algebra_is_undefined(const struct graph *graph, const struct node *node)
{
    return node == algebra_undefined(graph, node->lane_bytes);
}

/* A map and its sources. A single one is in[1]. */
struct formula {
    unsigned map;
    struct eu_detail detail;
    enum eu_rounding rounding;
    struct node *in[3];
};

struct node *algebra_apply(struct graph *graph, struct formula formula);

static inline struct node *algebra_binary(struct graph *graph, unsigned map, struct node *a,
                                          struct node *b)
{
    return algebra_apply(graph, (struct formula){map, .in = {a, b}});
}

static inline struct node *algebra_unary(struct graph *graph, unsigned map, struct node *value)
{
    return algebra_binary(graph, map, NULL, value);
}

/* With a constant as the second source. */
static inline struct node *algebra_with(struct graph *graph, unsigned map, struct node *a,
                                        uint64_t b)
{
    return algebra_binary(graph, map, a, algebra_constant(graph, b, a->lane_bytes));
}

static inline bool algebra_is(const struct node *node, unsigned map)
{
    return node->kind == NODE_MAP && node->map == map;
}

/* What a map gives for those bits. */
uint64_t algebra_evaluate(const struct graph *graph, unsigned map, struct eu_detail detail,
                          const uint64_t sources[static 3]);

struct node *algebra_field(struct graph *graph, struct node *value, unsigned shift, unsigned bits,
                           bool is_signed);

/* The same, but what is above the field may be anything. */
struct node *algebra_low_bits(struct graph *graph, struct node *value, unsigned shift,
                              unsigned bits);

/* The low `bits` of one value, and above them the other. */
struct node *algebra_join(struct graph *graph, struct node *low, struct node *high, unsigned bits);

struct node *algebra_vector(struct graph *graph, struct node *value);

/* Undoes algebra_vector(). */
static inline struct node *algebra_plain(struct node *node)
{
    return algebra_is(node, EU_MAP_MOV_32) || algebra_is(node, EU_MAP_MOV_64) ? node->in[1] : node;
}

struct node *algebra_extract(struct graph *graph, struct node *value, unsigned lane);
struct node *algebra_permute(struct graph *graph, struct node *value,
                             const uint32_t lanes[static SLICE_LANES]);

/* Masks. Only their low 16 bits count, unless they are whole. */
struct node *algebra_test(struct graph *graph, enum isa_condition condition, enum isa_type type,
                          struct node *a, struct node *b);
struct node *algebra_not(struct graph *graph, struct node *mask);
struct node *algebra_mux(struct graph *graph, struct node *mask, struct node *yes, struct node *no);
/* Whole ones, for whether any of some lanes is set, or one is. */
struct node *algebra_any(struct graph *graph, struct node *mask, unsigned lanes);
struct node *algebra_bit(struct graph *graph, struct node *mask, unsigned lane);
/* A simpler mask, if one is the same in those lanes. */
struct node *algebra_among(struct graph *graph, struct node *mask, unsigned lanes);
/* What a mask is the inverse of, or NULL. */
struct node *algebra_inverted(const struct node *mask);

struct node *algebra_select(struct graph *graph, struct node *mask, struct node *yes,
                            struct node *no);

/* A value as the sum of a vector, which may be NULL, and a scalar. */
struct sum {
    struct node *vector, *scalar;
};

struct sum algebra_terms(struct graph *graph, struct node *value);
