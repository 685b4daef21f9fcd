/* SPDX-License-Identifier: MIT */
/* An address is mostly a scalar, such as a group's first element, plus a vector that is the same in
 * every group or every round of a loop. Taken apart so, it needs no work for each lane. */
#include "soft/convoy/lift.h"
#include "soft/eu/lower.h"

/* Of the values that an address is computed from, so many are looked into. */
#define MAX_SPLITS 48

struct splitter {
    struct graph *graph;
    unsigned splits;
};

static struct node *add(struct graph *graph, struct node *a, struct node *b)
{
    return algebra_binary(graph, EU_SIZED(ADD, a->lane_bytes), a, b);
}

static struct sum add_sums(struct graph *graph, struct sum a, struct sum b)
{
    struct node *vector = a.vector ?: b.vector;

    if (a.vector && b.vector)
        vector = add(graph, a.vector, b.vector);
    return (struct sum){vector, add(graph, a.scalar, b.scalar)};
}

/* A factor is the map's second source. */
static struct node *apply(struct graph *graph, unsigned map, struct node *term, struct node *factor)
{
    return factor ? algebra_binary(graph, map, term, factor) : algebra_unary(graph, map, term);
}

/* For a map that distributes over addition. */
static struct sum distribute(struct graph *graph, unsigned map, struct sum sum, struct node *factor)
{
    struct node *vector = sum.vector ? apply(graph, map, sum.vector, factor) : NULL;

    return (struct sum){vector, apply(graph, map, sum.scalar, factor)};
}

static struct sum split(struct splitter *splitter, struct node *value);

static struct sum split_product(struct splitter *splitter, struct node *a, struct node *b)
{
    struct graph *graph = splitter->graph;

    if (!b->is_vector)
        return distribute(graph, EU_MAP_MUL_32, split(splitter, a), b);
    return algebra_terms(graph, algebra_binary(graph, EU_MAP_MUL_32, a, b));
}

static struct sum split_pair(struct splitter *splitter, struct node *pair)
{
    struct node *product = product_of_halves(splitter->graph, pair->in[0], pair->in[1]);

    return product ? split(splitter, product) : algebra_terms(splitter->graph, pair);
}

static struct sum split_map(struct splitter *splitter, struct node *value)
{
    struct graph *graph = splitter->graph;
    struct node **in = value->in;
    const unsigned negate = EU_SIZED(NEGATE, value->lane_bytes);
    struct sum first;

    switch (value->map) {
    case EU_MAP_MOV_32:
    case EU_MAP_MOV_64:
        return split(splitter, in[1]);
    case EU_MAP_ADD_32:
    case EU_MAP_ADD_64:
    case EU_MAP_ADD3_32:
        first = split(splitter, in[0]);
        first = add_sums(graph, first, split(splitter, in[1]));
        return in[2] ? add_sums(graph, first, split(splitter, in[2])) : first;
    case EU_MAP_SUB_32:
    case EU_MAP_SUB_64:
    case EU_MAP_SUB_FROM_32:
        first = split(splitter, in[value->map == EU_MAP_SUB_FROM_32]);
        return add_sums(
            graph, first,
            distribute(graph, negate, split(splitter, in[value->map != EU_MAP_SUB_FROM_32]), NULL));
    case EU_MAP_NEGATE_32:
    case EU_MAP_NEGATE_64:
    case EU_MAP_LOW_HALVES:
        return distribute(graph, value->map, split(splitter, in[1]), NULL);
    case EU_MAP_MUL_32:
    case EU_MAP_MUL_64:
    case EU_MAP_SHL_32:
    case EU_MAP_SHL_64:
        if (in[1]->is_vector)
            break;
        return distribute(graph, value->map, split(splitter, in[0]), in[1]);
    case EU_MAP_MAD_32:
    case EU_MAP_MAD_ONTO_32:
        first = split(splitter, in[value->map == EU_MAP_MAD_ONTO_32]);
        return add_sums(graph, first,
                        value->map == EU_MAP_MAD_32 ? split_product(splitter, in[2], in[1])
                                                    : split_product(splitter, in[0], in[2]));
    case EU_MAP_PAIR:
        return split_pair(splitter, value);
    default:
        break;
    }
    return algebra_terms(graph, value);
}

static struct sum split(struct splitter *splitter, struct node *value)
{
    if (value->is_vector && value->kind == NODE_MAP && splitter->splits++ < MAX_SPLITS)
        return split_map(splitter, value);
    return algebra_terms(splitter->graph, value);
}

/* As an index that is extended and scaled, if it is one. */
static bool split_index(struct splitter *splitter, struct node *value, struct address *address)
{
    struct graph *graph = splitter->graph;
    unsigned shift = 0;

    for (; algebra_is(value, EU_MAP_SHL_64) && value->in[1]->kind == NODE_CONSTANT;
         value = value->in[0])
        shift += value->in[1]->constant % 64;

    const bool is_signed = algebra_is(value, EU_MAP_Q_FROM_D);
    if (shift >= 32 || (!is_signed && value->width > 32))
        return false;

    /* A signed index is an unsigned one that starts from the lowest. */
    const uint64_t lowest = is_signed ? UINT32_C(1) << 31 : 0;
    const struct sum sum = split(splitter, algebra_unary(graph, EU_MAP_LOW_HALVES, value));
    if (!sum.vector)
        return false;
    address->base = algebra_with(graph, EU_MAP_ADD_64, address->base, -(lowest << shift));
    address->index = sum.vector;
    address->bias = algebra_with(graph, EU_MAP_ADD_32, sum.scalar, lowest);
    address->shift = shift;
    return true;
}

struct address address_split(struct graph *graph, struct node *value, int64_t offset)
{
    struct splitter splitter = {graph, 0};
    const struct sum sum = split(&splitter, value);
    struct node *scalar = algebra_with(graph, EU_SIZED(ADD, value->lane_bytes), sum.scalar, offset);

    if (value->lane_bytes == sizeof(uint32_t)) {
        if (!sum.vector)
            return (struct address){.base = algebra_unary(graph, EU_MAP_Q_FROM_UD, scalar)};
        return (struct address){algebra_constant(graph, 0, sizeof(uint64_t)), sum.vector, scalar,
                                0};
    }

    struct address address = {.base = scalar};
    if (sum.vector && !split_index(&splitter, sum.vector, &address)) {
        address.index = sum.vector;
        address.bias = algebra_constant(graph, 0, sizeof(uint32_t));
    }
    return address;
}
