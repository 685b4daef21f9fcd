/* SPDX-License-Identifier: MIT */
#include "soft/convoy/lanes.h"

#include "soft/convoy/algebra.h"

/* It bounds the depth of recursion. */
#define MAX_DEPTH 255

static struct decision *decision_of(const struct graph *graph, lane_set set)
{
    return &graph->sets.sets[set];
}

static unsigned bucket_of(lane_set a, lane_set b, lane_set c)
{
    return (a * 0x9e3779b1U + b * 0x85ebca6bU + c * 0xc2b2ae35U) >> 16 & (LANES_BUCKETS - 1);
}

void lanes_begin(struct graph *graph)
{
    struct lane_sets *sets = &graph->sets;

    memset(sets, 0, sizeof(*sets));
    sets->sets = arena_alloc_uninitialized(&graph->arena, LANES_MAX_SETS * sizeof(*sets->sets));
    while (sets->count <= LANES_ALL)
        sets->sets[sets->count++] = (struct decision){0};
}

static lane_set add(struct graph *graph, struct decision decision)
{
    struct lane_sets *sets = &graph->sets;
    const struct decision *yes = &sets->sets[decision.yes], *no = &sets->sets[decision.no];

    decision.depth = 1 + MAX(yes->depth, no->depth);
    decision.varies |= yes->varies | no->varies;
    if (sets->count == LANES_MAX_SETS || decision.depth == MAX_DEPTH) {
        graph_refuse(graph, "its branches are too intricate");
        return LANES_NONE;
    }
    sets->sets[sets->count] = decision;
    return sets->count++;
}

static lane_set decide(struct graph *graph, lane_set variable, lane_set yes, lane_set no)
{
    lane_set *bucket = &graph->sets.buckets[bucket_of(variable, yes, no)], set;

    if (yes == no)
        return yes;
    if (yes == LANES_ALL && no == LANES_NONE)
        return variable;
    for (set = *bucket; set; set = decision_of(graph, set)->same_hash) {
        const struct decision *decision = decision_of(graph, set);

        if (decision->variable == variable && decision->yes == yes && decision->no == no)
            return set;
    }
    set = add(graph, (struct decision){variable, yes, no, *bucket,
                                       .varies = decision_of(graph, variable)->varies});
    *bucket = set ?: *bucket;
    return set;
}

/* What is left of a set once a variable is known, which must not be later than its first. */
static lane_set given(const struct graph *graph, lane_set set, lane_set variable, bool holds)
{
    const struct decision *decision = decision_of(graph, set);

    return decision->variable != variable ? set : holds ? decision->yes : decision->no;
}

static lane_set first_variable(const struct graph *graph, lane_set a, lane_set b)
{
    return MAX(decision_of(graph, a)->variable, decision_of(graph, b)->variable);
}

static lane_set choose(struct graph *graph, lane_set condition, lane_set yes, lane_set no)
{
    if (condition <= LANES_ALL || yes == no)
        return condition ? yes : no;
    if ((yes == LANES_ALL || yes == condition) && no == LANES_NONE)
        return condition;

    struct choice_memo *memo = &graph->sets.memos[bucket_of(condition, yes, no)];
    if (memo->condition == condition && memo->yes == yes && memo->no == no)
        return memo->result;
    if (!graph_spend(graph, 2))
        return LANES_NONE;

    lane_set variable =
        MAX(first_variable(graph, condition, yes), decision_of(graph, no)->variable);
    lane_set sides[2];
    for (unsigned holds = 0; holds < ARRAY_SIZE(sides); holds++)
        sides[holds] =
            choose(graph, given(graph, condition, variable, holds),
                   given(graph, yes, variable, holds), given(graph, no, variable, holds));
    *memo = (struct choice_memo){condition, yes, no, decide(graph, variable, sides[1], sides[0])};
    return memo->result;
}

lane_set lanes_and(struct graph *graph, lane_set a, lane_set b)
{
    return choose(graph, a, b, LANES_NONE);
}

lane_set lanes_or(struct graph *graph, lane_set a, lane_set b)
{
    return choose(graph, a, LANES_ALL, b);
}

lane_set lanes_without(struct graph *graph, lane_set a, lane_set b)
{
    return a == b ? LANES_NONE : choose(graph, b, LANES_NONE, a);
}

bool lanes_within(struct graph *graph, lane_set a, lane_set b)
{
    return lanes_without(graph, a, b) == LANES_NONE;
}

static lane_set add_variable(struct graph *graph, struct node *mask, unsigned varies)
{
    return add(graph, (struct decision){graph->sets.count, LANES_ALL, LANES_NONE, .varies = varies,
                                        .mask = mask});
}

lane_set lanes_of_mask(struct graph *graph, struct node *mask)
{
    struct node *inverse = algebra_inverted(mask);

    if (mask->kind == NODE_CONSTANT && mask->is_whole)
        return mask->constant ? LANES_ALL : LANES_NONE;
    if (inverse)
        return lanes_without(graph, LANES_ALL, lanes_of_mask(graph, inverse));
    if (!mask->set)
        mask->set = add_variable(graph, mask, mask->varies | (mask->is_whole ? 0 : BY_LANE));
    return mask->set;
}

lane_set lanes_of_dispatch(struct graph *graph, struct node *mask)
{
    return add_variable(graph, mask, BY_DISPATCH);
}

struct node *lanes_mask(struct graph *graph, lane_set set)
{
    struct decision *decision = decision_of(graph, set);

    if (set <= LANES_ALL || !graph_spend(graph, 1))
        return algebra_constant(graph, set ? UINT32_MAX : 0, sizeof(uint32_t));
    if (decision->variable == set || (decision->mask && graph_is_available(graph, decision->mask)))
        return decision->mask;

    struct node *yes = lanes_mask(graph, decision->yes), *no = lanes_mask(graph, decision->no);
    return decision->mask = algebra_mux(graph, lanes_mask(graph, decision->variable), yes, no);
}

/* Coudert and Madre's "restrict". */
lane_set lanes_simplify(struct graph *graph, lane_set set, lane_set among)
{
    if (set <= LANES_ALL || among <= LANES_ALL || !graph_spend(graph, 2))
        return set;
    if (set == among)
        return LANES_ALL;

    const lane_set variable = first_variable(graph, set, among);
    const lane_set if_yes = given(graph, among, variable, true);
    const lane_set if_no = given(graph, among, variable, false);
    const lane_set yes = given(graph, set, variable, true), no = given(graph, set, variable, false);
    if (yes == no)
        return lanes_simplify(graph, set, lanes_or(graph, if_yes, if_no));
    if (!if_yes || !if_no)
        return lanes_simplify(graph, if_yes ? yes : no, if_yes ?: if_no);

    lane_set simpler = lanes_simplify(graph, yes, if_yes);
    return decide(graph, variable, simpler, lanes_simplify(graph, no, if_no));
}

lane_set lanes_before(struct graph *graph, lane_set set, lane_set first_new)
{
    const struct decision *decision = decision_of(graph, set);

    while (decision->variable >= first_new) {
        set = lanes_or(graph, decision->yes, decision->no);
        decision = decision_of(graph, set);
    }
    return set;
}

lane_set lanes_of_threads(struct graph *graph, lane_set set)
{
    const struct decision *decision = decision_of(graph, set);

    if (lanes_are_whole(graph, set) || !graph_spend(graph, 2))
        return set;
    if (!lanes_are_whole(graph, decision->variable))
        return lanes_of_threads(graph, lanes_or(graph, decision->yes, decision->no));

    lane_set yes = lanes_of_threads(graph, decision->yes);
    return decide(graph, decision->variable, yes, lanes_of_threads(graph, decision->no));
}

unsigned lanes_variation(const struct graph *graph, lane_set set)
{
    return decision_of(graph, set)->varies;
}

bool lanes_are_whole(const struct graph *graph, lane_set set)
{
    return !(lanes_variation(graph, set) & (BY_LANE | BY_DISPATCH));
}
