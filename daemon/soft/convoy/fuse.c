/* SPDX-License-Identifier: MIT */
/* A step's time goes in storing its result, so one that feeds only another is done as part of that.
 */
#include "soft/convoy/algebra.h"
#include "soft/convoy/schedule.h"
#include "soft/eu/value.h"

struct fusion {
    uint8_t outer, inner, fused;
};

#define SECOND_ROW(outer, outer_function, inner, ...) \
    {EU_MAP_##outer, EU_MAP_##inner, MAP_##outer##_OF_##inner},
#define FIRST_ROW(outer, outer_function, inner, ...) \
    {EU_MAP_##outer, EU_MAP_##inner, MAP_##inner##_THEN_##outer},

static const struct fusion into_second[] = {MAPS_FUSED_INTO_SECOND(SECOND_ROW){0}};
static const struct fusion into_first[] = {MAPS_FUSED_INTO_FIRST(FIRST_ROW){0}};

static bool is_plain_map(const struct node *node)
{
    return node->kind == NODE_MAP && node->map < EU_MAP_COUNT && node->is_vector &&
           node->rounding == EU_ROUND_TO_EVEN;
}

static unsigned find_fused(const struct fusion *fusion, const struct node *outer,
                           const struct node *inner)
{
    if (!inner || !is_plain_map(inner) || inner->use_count != 1 || inner->block != outer->block)
        return EU_MAP_NONE;
    while (fusion->fused && (fusion->outer != outer->map || fusion->inner != inner->map))
        fusion++;
    return fusion->fused;
}

/* Only the second of a step's three sources can be a scalar. */
static struct node *fuse_sources(struct node *outer, struct node *first, struct node *second)
{
    unsigned fused = first->is_vector ? find_fused(into_second, outer, second) : EU_MAP_NONE;
    struct node *inner = fused ? second : first;

    if (fused) {
        outer->in[0] = first;
        outer->in[1] = inner->in[1];
        outer->in[2] = inner->in[0];
    } else if ((fused = find_fused(into_first, outer, first)) && inner->in[1]->is_vector) {
        outer->in[0] = inner->in[0];
        outer->in[1] = second;
        outer->in[2] = inner->in[1];
    } else {
        return NULL;
    }
    outer->map = fused;
    outer->detail = inner->detail;
    return inner;
}

struct node *schedule_fuse(struct node *node)
{
    if (!is_plain_map(node) || eu_map_forms[node->map].sources != 2)
        return NULL;

    struct node *a = node->in[0], *b = node->in[1];
    return fuse_sources(node, a, b)
               ?: eu_map_forms[node->map].traits & EU_SWAPS_FIRST ? fuse_sources(node, b, a)
                                                                  : NULL;
}
