/* SPDX-License-Identifier: MIT */
/* Compilers multiply qwords as dwords: the low half is a * b, and the high one is the upper half of
 * that, plus each factor times the other's own high half. An address can be taken apart only once
 * that is one product again. */
#include "soft/convoy/lift.h"

#define MAX_TERMS 3

struct term {
    unsigned map; /* MUL_32, MUL_HIGH_UD or MUL_HIGH_D */
    struct node *factors[2];
};

struct terms {
    struct term each[MAX_TERMS];
    unsigned count, sums;
};

static bool add_term(struct terms *terms, unsigned map, struct node *a, struct node *b)
{
    if (terms->count == MAX_TERMS)
        return false;
    terms->each[terms->count++] = (struct term){map, {algebra_plain(a), algebra_plain(b)}};
    return true;
}

/* False unless the value is a sum of a few products. */
static bool collect(struct terms *terms, struct node *value)
{
    value = algebra_plain(value);

    struct node **in = value->in;
    if (algebra_is(value, EU_MAP_MUL_32) || algebra_is(value, EU_MAP_MUL_HIGH_UD) ||
        algebra_is(value, EU_MAP_MUL_HIGH_D))
        return add_term(terms, value->map, in[0], in[1]);
    if (++terms->sums == MAX_TERMS)
        return false;
    if (algebra_is(value, EU_MAP_MAD_32))
        return add_term(terms, EU_MAP_MUL_32, in[1], in[2]) && collect(terms, in[0]);
    if (algebra_is(value, EU_MAP_MAD_ONTO_32))
        return add_term(terms, EU_MAP_MUL_32, in[0], in[2]) && collect(terms, in[1]);
    return (algebra_is(value, EU_MAP_ADD_32) || algebra_is(value, EU_MAP_ADD3_32)) &&
           collect(terms, in[0]) && collect(terms, in[1]) && (!in[2] || collect(terms, in[2]));
}

/* Takes out a term that has this factor, and returns its other one; or NULL. */
static struct node *take_term(struct terms *terms, unsigned map, const struct node *factor)
{
    for (unsigned i = 0; i < terms->count; i++) {
        const struct term term = terms->each[i];

        if (term.map == map && (term.factors[0] == factor || term.factors[1] == factor)) {
            terms->each[i] = terms->each[--terms->count];
            return term.factors[term.factors[0] == factor];
        }
    }
    return NULL;
}

struct node *product_of_halves(struct graph *graph, struct node *low, struct node *high)
{
    struct terms terms = {0};

    low = algebra_plain(low);
    if (!algebra_is(low, EU_MAP_MUL_32) || !collect(&terms, high))
        return NULL;

    struct node *a = algebra_plain(low->in[0]), *b = algebra_plain(low->in[1]);
    if (terms.count == 1 && terms.each[0].map == EU_MAP_MUL_HIGH_D) {
        if (take_term(&terms, EU_MAP_MUL_HIGH_D, a) != b)
            return NULL;
        a = algebra_unary(graph, EU_MAP_Q_FROM_D, a);
        return algebra_binary(graph, EU_MAP_MUL_64, a, algebra_unary(graph, EU_MAP_Q_FROM_D, b));
    }
    if (take_term(&terms, EU_MAP_MUL_HIGH_UD, a) != b)
        return NULL;

    struct node *zero = algebra_constant(graph, 0, sizeof(uint32_t));
    struct node *a_high = take_term(&terms, EU_MAP_MUL_32, b) ?: zero;
    struct node *b_high = take_term(&terms, EU_MAP_MUL_32, a) ?: zero;
    if (terms.count)
        return NULL;
    a = algebra_binary(graph, EU_MAP_PAIR, a, a_high);
    return algebra_binary(graph, EU_MAP_MUL_64, a, algebra_binary(graph, EU_MAP_PAIR, b, b_high));
}
