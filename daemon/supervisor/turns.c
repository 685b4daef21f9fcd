/* SPDX-License-Identifier: MIT */
#include "supervisor/turns.h"

enum {
    /* The first tenant's connections get more places than there are, to fill each other's gaps. */
    OVERBOOKING = 2,
};

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static int64_t time_of(const struct resource *resource, const struct standing *standing,
                       unsigned weight)
{
    return CLAMP(standing->time, resource->clock - TURN_CREDIT_NS / weight,
                 resource->clock + TURN_MAX_DEBT_NS);
}

static int64_t rank_of(const struct resource *resource, const struct standing *standing,
                       unsigned weight)
{
    return time_of(resource, standing, weight) - standing->has_turn * (TURN_QUANTUM_NS / weight);
}

void turns_charge(const struct resource *resource, struct standing *standing, unsigned weight,
                  uint64_t held_ns)
{
    standing->time = time_of(resource, standing, weight) + (int64_t)(held_ns / weight);
}

/* First those whose turn is not over, then those that have waited longest, and then the rest. */
static int64_t rank_within_tenant(const struct spell *spell)
{
    if (spell->is_wait)
        return -(int64_t)spell->length_ns;
    return spell->length_ns < TURN_QUANTUM_NS ? INT64_MIN : (int64_t)spell->length_ns;
}

static int compare_contenders(const void *first, const void *second)
{
    const struct contender *a = first, *b = second;

    return COMPARE(a->rank, b->rank)
               ?: COMPARE((uintptr_t)a->standing, (uintptr_t)b->standing)
               ?: COMPARE(rank_within_tenant(a->spell), rank_within_tenant(b->spell));
}

static void extend_spell(const struct contender *contender, uint64_t elapsed_ns)
{
    struct spell *spell = contender->spell;

    if (spell->is_wait != contender->must_wait || !contender->is_long)
        *spell = (struct spell){.is_wait = contender->must_wait};
    spell->length_ns += elapsed_ns;
}

/* Short runs are over before a turn would come round, so they wait only for other tenants. Returns
 * the places that are taken. */
static unsigned admit_connections(struct contender *first, const struct contender *end,
                                  unsigned places)
{
    unsigned taken = 0, taken_by_long = 0;

    for (struct contender *contender = first; contender < end; contender++) {
        contender->must_wait = contender->is_long && taken_by_long >= places;
        if (!contender->must_wait)
            taken += contender->demand;
        if (!contender->must_wait && contender->is_long)
            taken_by_long += contender->demand;
    }
    return taken;
}

void turns_decide(struct resource *resource, struct contender *contenders, size_t count,
                  uint64_t elapsed_ns)
{
    struct contender *const end = contenders + count;
    int64_t least = INT64_MAX;
    unsigned taken = 0;

    resource->bar = INT64_MAX;
    if (!count)
        return;
    for (struct contender *contender = contenders; contender < end; contender++) {
        contender->standing->time = time_of(resource, contender->standing, contender->weight);
        contender->rank = rank_of(resource, contender->standing, contender->weight);
        least = MIN(least, contender->standing->time);
    }
    qsort(contenders, count, sizeof *contenders, compare_contenders);

    /* It does not leap, or a tenant that was away for a moment would lose what it is owed. */
    resource->clock = CLAMP(least, resource->clock, resource->clock + (int64_t)elapsed_ns);

    for (struct contender *first = contenders, *next = first; first < end; first = next) {
        for (; next < end && next->standing == first->standing; next++)
            next->must_wait = taken >= resource->places;

        first->standing->has_turn = taken < resource->places;
        if (!first->standing->has_turn)
            continue;
        taken += admit_connections(
            first, next, taken ? resource->places - taken : OVERBOOKING * resource->places);
        for (const struct contender *each = first; each < next; each++)
            extend_spell(each, elapsed_ns);
        if (taken >= resource->places)
            resource->bar = first->standing->time;
    }
}

bool turns_is_barred(const struct resource *resource, const struct standing *standing,
                     unsigned weight)
{
    return !standing->has_turn && time_of(resource, standing, weight) > resource->bar;
}

void turns_forgive(struct resource *resource)
{
    resource->clock += TURN_MAX_DEBT_NS + TURN_CREDIT_NS;
    resource->bar = INT64_MAX;
}
