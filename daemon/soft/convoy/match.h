/* SPDX-License-Identifier: MIT */
/* The shapes of values that algebra.c and masks.c look for. */
#pragma once

#include <assert.h>

#include "soft/convoy/algebra.h"
#include "soft/eu/lower.h"

static inline bool is_constant(const struct node *node)
{
    return node->kind == NODE_CONSTANT;
}

static inline bool equals(const struct node *node, uint64_t constant)
{
    return is_constant(node) && node->constant == constant;
}

/* Constants come before other scalars, and those before vectors. */
static inline bool belongs_second(const struct node *node, const struct node *second)
{
    assert(node); /* a map that can swap a source has it */
    return is_constant(node) + !node->is_vector > is_constant(second) + !second->is_vector;
}

/* A select, taken apart. */
struct choice {
    struct node *mask, *yes, *no;
};

static inline struct choice as_choice(const struct node *node)
{
    if (!node || !algebra_is(node, EU_SIZED(SELECT, node->lane_bytes)))
        return (struct choice){0};
    return (struct choice){node->in[NODE_MASK], algebra_plain(node->in[node->detail.function]),
                           algebra_plain(node->in[!node->detail.function])};
}

/* That is how compilers keep truth values in registers. */
static inline bool chooses_constants(struct choice choice)
{
    return choice.mask && is_constant(choice.yes) && is_constant(choice.no);
}
