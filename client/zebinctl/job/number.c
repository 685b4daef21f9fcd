/* SPDX-License-Identifier: MIT */
#include "zebinctl/job/number.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "zebinctl/job/buffer.h"
#include "zebinctl/process_arena.h"

const struct tree_node *number_expand(const struct job *job, const struct tree_node *node)
{
    static const char *const axes[] = {".width", ".height", ".depth"};
    const char *dot = strrchr(node->text, '.');
    bool is_count = dot && strcmp(dot, ".count") == 0;
    size_t axis = 0;

    while (dot && axis < ARRAY_SIZE(axes) && strcmp(dot, axes[axis]) != 0)
        axis++;
    if (!dot || (axis == ARRAY_SIZE(axes) && !is_count))
        return node;

    const char *name = arena_strndup(&process_arena, node->text, dot - node->text);
    const struct shape *shape = &buffer_named(job, node, name)->shape;
    struct tree_node *number = ARENA_NEW(&process_arena, struct tree_node, 1);
    *number = *node;
    number->text = arena_printf(&process_arena, "%" PRIu64,
                                is_count ? shape_count(shape) : shape_along(shape, axis));
    return number;
}

uint64_t size_evaluate(const struct job *job, const struct tree_node *node, uint64_t least)
{
    return node_size(number_expand(job, node), least);
}

const struct tree_node *changing_list(const struct dispatch *dispatch, const struct tree_node *node)
{
    const struct tree_node *each = node_member(node, "each");

    if ((each || node_member(node, "from")) && !dispatch->repeat)
        JOB_MISTAKE(node, "'each' and 'from' are for steps with a 'repeat'");
    if (!each)
        return NULL;
    node_check_keys(node, "a changing value", NAMES("each"));
    if (each->kind != TREE_LIST || !each->count)
        JOB_MISTAKE(each, "'each' is a list of the values to take in turn");
    return each;
}

/* Halving 5 items leaves 3, and never none. */
long double counter_value(const struct counter *counter, uint64_t repetition)
{
    long double value = counter->first + counter->step * repetition;

    if (counter->multiplier)
        value *= powl(counter->multiplier, repetition);
    if (counter->divisor)
        value /= MIN(powl(counter->divisor, repetition), LDBL_MAX);
    return counter->divisor && counter->type->kind != SCALAR_FLOAT ? ceill(value) : value;
}

struct counter counter_read(const struct job *job, const struct tree_node *node, uint64_t repeat,
                            const struct scalar_type *type, long double least)
{
    node_check_keys(node, "a counter", NAMES("from", "step", "multiply", "divide"));

    const struct tree_node *rule = node_one_of(node, NAMES("step", "multiply", "divide"));
    const long double amount = rule ? node_number(number_expand(job, rule)) : 1;
    struct counter counter = {.type = type,
                              .first = node_number(number_expand(job, node_member(node, "from")))};
    uint64_t bits;

    if (!rule || strcmp(rule->key, "step") == 0)
        counter.step = amount;
    else if (amount <= 0)
        JOB_MISTAKE(rule, "'%s' must be more than 0", rule->key);
    else if (strcmp(rule->key, "divide") == 0)
        counter.divisor = amount;
    else if (type->kind != SCALAR_FLOAT && amount != truncl(amount))
        JOB_MISTAKE(rule, "a whole number cannot be multiplied by %s; use 'divide'", rule->text);
    else
        counter.multiplier = amount;

    const uint64_t telling_repetitions[] = {0, MIN(1, repeat - 1), repeat - 1};
    for (size_t i = 0; i < ARRAY_SIZE(telling_repetitions); i++) {
        long double value = counter_value(&counter, telling_repetitions[i]);

        if (value < least)
            JOB_MISTAKE(node, "the counter reaches %.19Lg, which is less than %Lg", value, least);
        if (!isfinite(value) || !scalar_store(type, value, &bits))
            JOB_MISTAKE(node, "the counter reaches %.19Lg, which does not fit %s", value,
                        type->name);
    }
    return counter;
}
