/* SPDX-License-Identifier: MIT */
/* The part of algebra.h that makes masks, and chooses by them. */
#include "soft/convoy/match.h"

static struct node *compare(struct graph *graph, enum eu_test test, struct node *a, struct node *b)
{
    const struct choice choice = as_choice(a);

    if (choice.mask && !choice.yes->is_vector && !choice.no->is_vector && !b->is_vector) {
        struct node *if_yes = compare(graph, test, choice.yes, b);

        return algebra_mux(graph, choice.mask, if_yes, compare(graph, test, choice.no, b));
    }
    if (a == b && (test == EU_TEST_EQ_32 || test == EU_TEST_EQ_64))
        return algebra_constant(graph, UINT32_MAX, 4);
    if (a->is_vector && a->lane_bytes == b->lane_bytes)
        return graph_value(graph, &(struct node){NODE_TEST, test, .lane_bytes = 4, .width = 32,
                                                 NODE_INPUTS(a, b)});

    struct node *outcome = algebra_binary(graph, MAP_FIRST_TEST + test, a, b);
    return outcome->lane_bytes == 8 ? algebra_unary(graph, EU_MAP_LOW_HALVES, outcome) : outcome;
}

struct node *algebra_test(struct graph *graph, enum isa_condition condition, enum isa_type type,
                          struct node *a, struct node *b)
{
    bool swaps = belongs_second(a, b), is_inverted;
    enum eu_test test = eu_find_test(condition, type, swaps, &is_inverted);

    if (test == EU_TEST_NONE || a->lane_bytes != eu_lane_bytes(type)) {
        graph_refuse(graph, "a comparison mixes types");
        return algebra_undefined(graph, 4);
    }

    struct node *mask = compare(graph, test, swaps ? b : a, swaps ? a : b);
    return is_inverted ? algebra_not(graph, mask) : mask;
}

struct node *algebra_not(struct graph *graph, struct node *mask)
{
    return algebra_with(graph, EU_MAP_XOR_32, mask, UINT32_MAX);
}

struct node *algebra_inverted(const struct node *mask)
{
    return algebra_is(mask, EU_MAP_XOR_32) && equals(mask->in[1], UINT32_MAX) ? mask->in[0] : NULL;
}

struct node *algebra_mux(struct graph *graph, struct node *mask, struct node *yes, struct node *no)
{
    return algebra_apply(graph, (struct formula){EU_MAP_MUX_32, .in = {mask, yes, no}});
}

struct node *algebra_among(struct graph *graph, struct node *mask, unsigned lanes)
{
    if (is_constant(mask) && (!(mask->constant & lanes) || !(~mask->constant & lanes)))
        return algebra_constant(graph, mask->constant & lanes ? UINT32_MAX : 0, 4);
    return mask;
}

struct node *algebra_any(struct graph *graph, struct node *mask, unsigned lanes)
{
    if (mask->is_whole && lanes)
        return mask;
    return algebra_test(graph, ISA_CONDITION_NE, ISA_TYPE_UD,
                        algebra_with(graph, EU_MAP_AND_32, mask, lanes),
                        algebra_constant(graph, 0, 4));
}

struct node *algebra_bit(struct graph *graph, struct node *mask, unsigned lane)
{
    return mask->is_whole ? mask : algebra_any(graph, mask, 1U << lane);
}

/* Where a value is one of two constants, a mask of the lanes that have the first. Or NULL. */
static struct node *lanes_with(struct graph *graph, struct node *value, const struct choice *two)
{
    const struct choice choice = as_choice(value);

    if (value == two->yes || value == two->no)
        return algebra_constant(graph, value == two->yes ? UINT32_MAX : 0, 4);
    if (choice.yes == two->yes && choice.no == two->no)
        return choice.mask;
    return choice.yes == two->no && choice.no == two->yes ? algebra_not(graph, choice.mask) : NULL;
}

/* Logic on truth values becomes logic on masks. */
static struct node *select_constants(struct graph *graph, struct node *mask, struct node *yes,
                                     struct node *no)
{
    struct choice two = as_choice(yes);

    if (!chooses_constants(two))
        two = as_choice(no);
    if (!chooses_constants(two))
        return NULL;

    struct node *if_yes = lanes_with(graph, yes, &two), *if_no = lanes_with(graph, no, &two);
    if (!if_yes || !if_no)
        return NULL;
    return algebra_select(graph, algebra_mux(graph, mask, if_yes, if_no), two.yes, two.no);
}

/* What a value is within a mask, and outside it. */
static struct choice chosen_by(struct node *mask, struct node *value)
{
    const struct choice choice = as_choice(value);

    return choice.mask && choice.mask == mask ? choice : (struct choice){mask, value, value};
}

struct node *algebra_select(struct graph *graph, struct node *mask, struct node *yes,
                            struct node *no)
{
    const unsigned bytes = yes->lane_bytes;

    if (algebra_inverted(mask))
        return algebra_select(graph, algebra_inverted(mask), no, yes);
    mask = algebra_among(graph, mask, ALL_SLICE_LANES);
    yes = chosen_by(mask, yes).yes;
    no = chosen_by(mask, no).no;
    if (yes == no || equals(mask, UINT32_MAX) || algebra_is_undefined(graph, no))
        return yes;
    if (equals(mask, 0) || algebra_is_undefined(graph, yes))
        return no;
    if (mask->is_whole && !yes->is_vector && !no->is_vector) {
        if (bytes == sizeof(uint32_t))
            return algebra_mux(graph, mask, yes, no);
        return algebra_apply(
            graph, (struct formula){EU_MAP_MUX_64,
                                    .in = {algebra_unary(graph, EU_MAP_Q_FROM_D, mask), yes, no}});
    }
    if (no->lane_bytes != bytes) {
        graph_refuse(graph, "an instruction mixes sizes");
        return yes;
    }

    const bool swaps = !yes->is_vector && no->is_vector;
    return select_constants(graph, mask, yes, no)
               ?: graph_value(graph, &(struct node){
                                         NODE_MAP,
                                         EU_SIZED(SELECT, bytes),
                                         .detail = {.function = swaps},
                                         .lane_bytes = bytes,
                                         .is_vector = true,
                                         .width = MAX(yes->width, no->width),
                                         NODE_INPUTS(algebra_vector(graph, swaps ? no : yes),
                                                     swaps ? yes : no, NULL, mask),
                                     });
}
