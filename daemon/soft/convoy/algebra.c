/* SPDX-License-Identifier: MIT */
#include "soft/convoy/algebra.h"

#include <assert.h>

#include "soft/convoy/match.h"
#include "soft/convoy/steps.h"
#include "soft/eu/lower.h"

#define MAP_FORM(name, function, ...) [EU_MAP_##name] = {__VA_ARGS__},
#define TEST_FORM(name, bytes, ...) [MAP_FIRST_TEST + EU_TEST_##name] = {2, bytes, bytes, 0},

static const struct eu_map_form forms[MAP_COUNT] = {EU_MAPS(MAP_FORM) CONVOY_MAPS(MAP_FORM)
                                                        EU_TESTS(TEST_FORM)};

static uint64_t ones(const struct node *like)
{
    return low_bits(like->lane_bytes * 8);
}

struct node *algebra_constant(struct graph *graph, uint64_t bits, unsigned lane_bytes)
{
    bits &= low_bits(lane_bytes * 8);
    return graph_value(graph, &(struct node){
                                  NODE_CONSTANT,
                                  .lane_bytes = lane_bytes,
                                  .is_whole = !bits || bits == low_bits(lane_bytes * 8),
                                  .width = bits ? 64 - __builtin_clzll(bits) : 0,
                                  .constant = bits,
                              });
}

struct node *algebra_table(struct graph *graph, const uint32_t lanes[static SLICE_LANES])
{
    return graph_value(graph, &(struct node){NODE_TABLE, .lane_bytes = 4, .is_vector = true,
                                             .width = 32, .table = lanes});
}

__attribute__((noinline)) uint64_t algebra_evaluate(const struct graph *graph, unsigned map,
                                                    struct eu_detail detail,
                                                    const uint64_t sources[static 3])
{
    struct tiny_frame {
        struct frame frame;
        uint64_t columns[4][SLICE_LANES];
    } tiny;
    struct step step = {.dst = offsetof(struct tiny_frame, columns[3]), .detail = detail};

    tiny.frame.thread_count = 1;
    memset(tiny.columns, 0, sizeof(tiny.columns));
    for (unsigned i = 0; i < ARRAY_SIZE(step.src); i++) {
        tiny.columns[i][0] = sources[i];
        step.src[i] = offsetof(struct tiny_frame, columns) + i * sizeof(*tiny.columns);
    }
    graph->steps->maps[map][EU_SHAPE_SCALARS](&tiny.frame, &step);
    return tiny.columns[3][0] & low_bits(forms[map].result_bytes * 8);
}

struct node *algebra_vector(struct graph *graph, struct node *value)
{
    if (value->is_vector)
        return value;
    return graph_value(graph,
                       &(struct node){NODE_MAP, EU_SIZED(MOV, value->lane_bytes),
                                      .lane_bytes = value->lane_bytes, .is_vector = true,
                                      .width = value->width, NODE_INPUTS(NULL, value, NULL, NULL)});
}

static unsigned width_of(const struct formula *formula)
{
    const struct node *a = formula->in[0], *b = formula->in[1];
    const unsigned all = forms[formula->map].result_bytes * 8;

    switch (formula->map) {
    case EU_MAP_AND_32:
    case EU_MAP_MIN_UD:
        return MIN(a->width, b->width);
    case EU_MAP_OR_32:
    case EU_MAP_XOR_32:
        return MAX(a->width, b->width);
    case EU_MAP_ADD_32:
    case EU_MAP_ADD_64:
        return MIN(MAX(a->width, b->width) + 1U, all);
    case EU_MAP_MUL_32:
    case EU_MAP_MUL_64:
        return MIN((unsigned)a->width + b->width, all);
    case EU_MAP_SHL_32:
    case EU_MAP_SHL_64:
        return is_constant(b) ? MIN(a->width + b->constant % all, all) : all;
    case EU_MAP_SHR_UD:
        return a->width - (is_constant(b) ? MIN(b->constant % all, a->width) : 0);
    case EU_MAP_UNSIGNED_FIELD:
        return formula->detail.field_bits;
    case EU_MAP_Q_FROM_UD:
        return b->width;
    default:
        return all;
    }
}

static bool is_whole(const struct formula *formula)
{
    switch (formula->map) {
    case EU_MAP_SIGNED_FIELD:
        return formula->detail.field_bits == 1;
    case EU_MAP_AND_32:
    case EU_MAP_OR_32:
    case EU_MAP_XOR_32:
    case EU_MAP_XOR3_32:
    case EU_MAP_MUX_32:
    case EU_MAP_BFN_32:
    case EU_MAP_LOW_HALVES:
        for (unsigned i = 0; i < ARRAY_SIZE(formula->in); i++) {
            if (formula->in[i] && !formula->in[i]->is_whole)
                return false;
        }
        return true;
    default:
        return formula->map >= MAP_FIRST_TEST;
    }
}

static bool has_vector(const struct formula *formula)
{
    for (unsigned i = 0; i < ARRAY_SIZE(formula->in); i++) {
        if (formula->in[i] && formula->in[i]->is_vector)
            return true;
    }
    return false;
}

/* Beside vectors, a step takes a scalar only as its second source. */
static struct node *build(struct graph *graph, struct formula formula)
{
    const bool is_vector = has_vector(&formula);
    struct node **in = formula.in;

    if (in[0] && in[1] && !in[0]->is_vector && in[1]->is_vector && formula.map < EU_MAP_COUNT &&
        eu_map_mirrors[formula.map]) {
        SWAP(in[0], in[1]);
        formula.map = eu_map_mirrors[formula.map];
    }
    for (unsigned i = 0; is_vector && i < ARRAY_SIZE(formula.in); i += 2)
        in[i] = in[i] ? algebra_vector(graph, in[i]) : NULL;
    return graph_value(graph, &(struct node){
                                  NODE_MAP,
                                  formula.map,
                                  formula.rounding,
                                  formula.detail,
                                  forms[formula.map].result_bytes,
                                  is_vector,
                                  .is_whole = !is_vector && is_whole(&formula),
                                  .width = width_of(&formula),
                                  NODE_INPUTS(in[0], in[1], in[2], NULL),
                              });
}

struct sum algebra_terms(struct graph *graph, struct node *value)
{
    if (!value->is_vector)
        return (struct sum){NULL, value};
    if (algebra_is(value, EU_SIZED(ADD, value->lane_bytes)) && !value->in[1]->is_vector)
        return (struct sum){value->in[0], value->in[1]};
    return (struct sum){value, algebra_constant(graph, 0, value->lane_bytes)};
}

/* These give NULL where they know nothing simpler. */

static struct node *simplify_negation(struct graph *graph, unsigned map, struct node *const *in)
{
    const unsigned count = map == EU_MAP_ADD3_32 ? 3 : 2;

    for (unsigned i = 0; i < count; i++) {
        if (!in[i]->is_vector || !algebra_is(in[i], EU_MAP_NEGATE_32))
            continue;

        struct node *rest =
            count == 2 ? in[!i]
                       : algebra_binary(graph, EU_MAP_ADD_32, in[(i + 1) % 3], in[(i + 2) % 3]);
        return algebra_binary(graph, EU_MAP_SUB_32, rest, in[i]->in[1]);
    }
    return NULL;
}

/* Scalars are summed first, which leaves one operation for the lanes. */
static struct node *simplify_sum(struct graph *graph, unsigned map, struct node *const *in)
{
    const unsigned bytes = in[0]->lane_bytes, add = EU_SIZED(ADD, bytes);

    if (map == add) {
        if (equals(in[1], 0))
            return in[0];
        if (in[1]->is_vector || !in[0]->is_vector || !algebra_is(in[0], add) ||
            in[0]->in[1]->is_vector)
            return NULL;
        return algebra_binary(graph, add, in[0]->in[0],
                              algebra_binary(graph, add, in[0]->in[1], in[1]));
    }
    if (in[1]->is_vector)
        return NULL;
    if (map == EU_MAP_ADD3_32 && !(in[0]->is_vector && in[2]->is_vector))
        return algebra_binary(graph, add, algebra_binary(graph, add, in[0], in[1]), in[2]);
    if (map == EU_MAP_MAD_32 && !in[2]->is_vector)
        return algebra_binary(graph, add, in[0],
                              algebra_binary(graph, EU_MAP_MUL_32, in[1], in[2]));
    if (map == EU_SIZED(SUB, bytes) && in[0]->is_vector)
        return algebra_binary(graph, add, in[0],
                              algebra_unary(graph, EU_SIZED(NEGATE, bytes), in[1]));
    return NULL;
}

static struct node *simplify_bits(unsigned map, struct node *a, struct node *b)
{
    if (map == EU_SIZED(AND, a->lane_bytes)) {
        if (a == b || (is_constant(b) && !(low_bits(a->width) & ~b->constant)))
            return a;
        return equals(b, 0) ? b : NULL;
    }
    if (equals(b, 0))
        return a;
    if (map == EU_SIZED(OR, a->lane_bytes))
        return a == b || equals(b, ones(b)) ? b : NULL;
    return algebra_is(a, map) && a->in[1] == b ? algebra_plain(a->in[0]) : NULL;
}

static struct node *simplify_mux(struct graph *graph, struct node *mask, struct node *yes,
                                 struct node *no)
{
    const struct choice choice = as_choice(mask);
    struct node *inverse = algebra_inverted(mask);

    if (yes == no || equals(mask, UINT32_MAX) || algebra_is_undefined(graph, no))
        return yes;
    if (equals(mask, 0) || algebra_is_undefined(graph, yes))
        return no;
    if (equals(no, 0))
        return algebra_binary(graph, EU_MAP_AND_32, mask, yes);
    if (equals(yes, UINT32_MAX))
        return algebra_binary(graph, EU_MAP_OR_32, mask, no);
    if (equals(yes, 0) && equals(no, UINT32_MAX))
        return algebra_not(graph, mask);
    if (inverse)
        return algebra_mux(graph, inverse, no, yes);
    if (choice.mask && equals(choice.yes, UINT32_MAX) && equals(choice.no, 0))
        return algebra_select(graph, choice.mask, yes, no);
    if (choice.mask && equals(choice.yes, 0) && equals(choice.no, UINT32_MAX))
        return algebra_select(graph, choice.mask, no, yes);
    return NULL;
}

static bool is_field(const struct node *node)
{
    return algebra_is(node, EU_MAP_SIGNED_FIELD) || algebra_is(node, EU_MAP_UNSIGNED_FIELD);
}

/* The value that has a node's low `bits` at `*shift`, with as little done to it as can be. */
static struct node *trace_field(struct node *node, unsigned *shift, unsigned bits)
{
    while (true) {
        const unsigned end = *shift + bits, own_bits = node->detail.field_bits;

        if (is_field(node) && end <= own_bits) {
            *shift += node->detail.field_shift;
            node = node->in[1];
        } else if (algebra_is(node, EU_MAP_SHR_UD) && is_constant(node->in[1]) &&
                   end + node->in[1]->constant % 32 <= 32) {
            *shift += node->in[1]->constant % 32;
            node = node->in[0];
        } else if (algebra_is(node, EU_MAP_JOIN) && end <= own_bits) {
            node = algebra_plain(node->in[0]);
        } else if (algebra_is(node, EU_MAP_JOIN) && *shift >= own_bits) {
            *shift -= own_bits;
            node = node->in[1];
        } else {
            return node;
        }
    }
}

struct node *algebra_field(struct graph *graph, struct node *value, unsigned shift, unsigned bits,
                           bool is_signed)
{
    if (bits >= 32 || (!shift && (unsigned)value->width + is_signed <= bits))
        return value;
    if (!shift && is_signed && algebra_is(value, EU_MAP_SIGNED_FIELD) &&
        value->detail.field_bits <= bits)
        return value;
    value = trace_field(value, &shift, bits);
    if ((is_signed && value->is_whole) || (!shift && (unsigned)value->width + is_signed <= bits))
        return value;

    const struct formula formula = {
        is_signed && value->width >= shift + bits ? EU_MAP_SIGNED_FIELD : EU_MAP_UNSIGNED_FIELD,
        {.field_shift = shift, .field_bits = bits},
        .in = {NULL, value},
    };
    if (is_constant(value) || chooses_constants(as_choice(value)))
        return algebra_apply(graph, formula);
    return build(graph, formula);
}

struct node *algebra_low_bits(struct graph *graph, struct node *value, unsigned shift,
                              unsigned bits)
{
    unsigned source_shift = shift;
    struct node *source = trace_field(value, &source_shift, bits);

    if (source->is_whole || (source_shift == 0 && (shift || algebra_is(value, EU_MAP_JOIN))))
        return source;
    return shift ? algebra_with(graph, EU_MAP_SHR_UD, source, source_shift) : value;
}

struct node *algebra_join(struct graph *graph, struct node *low, struct node *high, unsigned bits)
{
    unsigned low_shift = 0, high_shift = 0;
    struct node *low_source = trace_field(low, &low_shift, bits);
    struct node *high_source = trace_field(high, &high_shift, bits);

    if (algebra_is_undefined(graph, high) || (low == high && low->is_whole) ||
        (low_source == high_source && !low_shift && high_shift == bits))
        return algebra_is_undefined(graph, high) || low == high ? low : low_source;
    return algebra_apply(graph, (struct formula){EU_MAP_JOIN,
                                                 {.field_bits = bits},
                                                 .in = {low_shift ? low : low_source,
                                                        high_shift ? high : high_source}});
}

static struct node *simplify_halves(struct graph *graph, unsigned map, struct node *a,
                                    struct node *b)
{
    const bool is_extended = algebra_is(b, EU_MAP_Q_FROM_D) || algebra_is(b, EU_MAP_Q_FROM_UD);

    switch (map) {
    case EU_MAP_LOW_HALVES:
        return algebra_is(b, EU_MAP_PAIR) ? algebra_plain(b->in[0]) : is_extended ? b->in[1] : NULL;
    case EU_MAP_HIGH_HALVES:
        if (algebra_is(b, EU_MAP_Q_FROM_D))
            return algebra_with(graph, EU_MAP_SHR_D, b->in[1], 31);
        if (b->width <= 32)
            return algebra_constant(graph, 0, 4);
        return algebra_is(b, EU_MAP_PAIR) ? b->in[1] : NULL;
    case EU_MAP_Q_FROM_D:
        return b->width < 32 ? algebra_unary(graph, EU_MAP_Q_FROM_UD, b) : NULL;
    default:
        if (equals(b, 0))
            return algebra_unary(graph, EU_MAP_Q_FROM_UD, a);
        if (algebra_is(b, EU_MAP_SHR_D) && b->in[0] == a && equals(b->in[1], 31))
            return algebra_unary(graph, EU_MAP_Q_FROM_D, a);
        if (algebra_is(a, EU_MAP_LOW_HALVES) && algebra_is(b, EU_MAP_HIGH_HALVES) &&
            a->in[1] == b->in[1])
            return a->in[1];
        return NULL;
    }
}

static struct node *simplify(struct graph *graph, const struct formula *formula)
{
    struct node *a = formula->in[0], *b = formula->in[1];

    switch (formula->map) {
    case EU_MAP_MOV_32:
    case EU_MAP_MOV_64:
        return b;
    case EU_MAP_ADD_32:
    case EU_MAP_ADD3_32:
        return simplify_sum(graph, formula->map, formula->in)
                   ?: simplify_negation(graph, formula->map, formula->in);
    case EU_MAP_ADD_64:
    case EU_MAP_SUB_32:
    case EU_MAP_SUB_64:
    case EU_MAP_MAD_32:
        return simplify_sum(graph, formula->map, formula->in);
    case EU_MAP_MUL_32:
    case EU_MAP_MUL_64:
        return equals(b, 0) ? b : equals(b, 1) ? a : NULL;
    case EU_MAP_SHR_D:
        return a->width < 32 ? algebra_binary(graph, EU_MAP_SHR_UD, a, b) : NULL;
    case EU_MAP_SHR_UD:
        if (is_constant(b) && b->constant % 32 >= a->width)
            return algebra_constant(graph, 0, 4);
        return equals(b, 0) ? a : NULL;
    case EU_MAP_AND_32:
    case EU_MAP_AND_64:
    case EU_MAP_OR_32:
    case EU_MAP_OR_64:
    case EU_MAP_XOR_32:
    case EU_MAP_XOR_64:
        return simplify_bits(formula->map, a, b);
    case EU_MAP_MUX_32:
        return simplify_mux(graph, a, b, formula->in[2]);
    case EU_MAP_LOW_HALVES:
    case EU_MAP_HIGH_HALVES:
    case EU_MAP_Q_FROM_D:
    case EU_MAP_PAIR:
        return simplify_halves(graph, formula->map, a, b);
    default:
        return NULL;
    }
}

/* Gives a constant, or a choice among such, where the sources are no more than that. */
static struct node *fold(struct graph *graph, const struct formula *formula)
{
    uint64_t sources[3] = {0};
    int chooser = -1;

    if (formula->rounding != EU_ROUND_TO_EVEN)
        return NULL;
    for (unsigned i = 0; i < ARRAY_SIZE(sources); i++) {
        if (chooses_constants(as_choice(formula->in[i])))
            chooser = (int)i;
        else if (formula->in[i] && !is_constant(formula->in[i]))
            return NULL;
        else if (formula->in[i])
            sources[i] = formula->in[i]->constant;
    }
    if (chooser < 0)
        return algebra_constant(graph,
                                algebra_evaluate(graph, formula->map, formula->detail, sources),
                                forms[formula->map].result_bytes);

    const struct choice choice = as_choice(formula->in[chooser]);
    struct formula yes = *formula, no = *formula;
    yes.in[chooser] = choice.yes;
    no.in[chooser] = choice.no;

    struct node *if_yes = algebra_apply(graph, yes);
    return algebra_select(graph, choice.mask, if_yes, algebra_apply(graph, no));
}

struct node *algebra_apply(struct graph *graph, struct formula formula)
{
    const struct eu_map_form *form = &forms[formula.map];
    struct node **in = formula.in;

    assert(in[1]);
    /* A step would read past a slot of narrower lanes. */
    for (unsigned i = 0; i < ARRAY_SIZE(formula.in); i++) {
        if (in[i] && in[i]->lane_bytes != form->source_bytes) {
            graph_refuse(graph, "an instruction mixes sizes");
            return algebra_undefined(graph, form->result_bytes);
        }
    }
    if (!(form->traits & EU_ROUNDS))
        formula.rounding = EU_ROUND_TO_EVEN;
    if (form->traits & EU_SWAPS_FIRST && belongs_second(in[0], in[1]))
        SWAP(in[0], in[1]);
    if (form->traits & EU_SWAPS_LAST && belongs_second(in[2], in[1]))
        SWAP(in[2], in[1]);
    return (fold(graph, &formula) ?: simplify(graph, &formula)) ?: build(graph, formula);
}

struct node *algebra_extract(struct graph *graph, struct node *value, unsigned lane)
{
    if (!value->is_vector)
        return value;
    if (value->kind == NODE_TABLE)
        return algebra_constant(graph, value->table[lane], value->lane_bytes);
    if (value->lane_bytes == sizeof(uint64_t)) {
        struct node *low =
            algebra_extract(graph, algebra_unary(graph, EU_MAP_LOW_HALVES, value), lane);

        return algebra_binary(
            graph, EU_MAP_PAIR, low,
            algebra_extract(graph, algebra_unary(graph, EU_MAP_HIGH_HALVES, value), lane));
    }
    return graph_value(graph, &(struct node){NODE_EXTRACT, .lane_bytes = 4, .width = value->width,
                                             NODE_INPUTS(value), .constant = lane});
}

struct node *algebra_permute(struct graph *graph, struct node *value,
                             const uint32_t lanes[static SLICE_LANES])
{
    if (!value->is_vector)
        return value;
    if (value->lane_bytes == sizeof(uint64_t)) {
        struct node *low =
            algebra_permute(graph, algebra_unary(graph, EU_MAP_LOW_HALVES, value), lanes);

        return algebra_binary(
            graph, EU_MAP_PAIR, low,
            algebra_permute(graph, algebra_unary(graph, EU_MAP_HIGH_HALVES, value), lanes));
    }
    return graph_value(graph, &(struct node){NODE_PERMUTE, .lane_bytes = 4, .is_vector = true,
                                             .width = value->width,
                                             NODE_INPUTS(value, algebra_table(graph, lanes))});
}
