/* SPDX-License-Identifier: MIT */
#include "soft/residents.h"

#include "base/alloc.h"
#include "soft/check/check.h"

/* Groups are claimed in runs, to keep host threads off each other's cache lines. */
#define MAX_CLAIMED_THREADS 512
#define CLAIMS_PER_HOST_THREAD 8

static void reserve(struct soft_pool *pool, struct resident *resident, uint64_t groups)
{
    pool->reserved_groups += groups - resident->reserved_groups;
    resident->reserved_groups = groups;
}

/* Every claimed group has a place reserved. Else later groups could take all the places, and wait
 * for an earlier one that hardware would have started before them. */
static uint64_t groups_to_claim(const struct soft_pool *pool)
{
    uint64_t left = pool->group_count - pool->next_group, places = pool->walk->max_resident_groups;
    /* A preemption would have to wait for the whole of a run. */
    uint64_t longest =
        pool->walk->preemption_request
            ? 1
            : MIN(MAX_CLAIMED_THREADS / pool->walk->thread_count, places / pool->max_threads);
    uint64_t wanted = MIN(left / (CLAIMS_PER_HOST_THREAD * pool->max_threads), longest);

    wanted = MAX(wanted - wanted % pool->convoy_groups,
                 MIN(pool->convoy_groups, div_round_up(left, pool->max_threads)));
    return MIN(wanted, MIN(left, places - pool->reserved_groups));
}

uint64_t residents_free_slots(const struct soft_pool *pool)
{
    return pool->walk->max_resident_groups - pool->used_slots + pool->returned_count;
}

uint32_t residents_take_slot(struct soft_pool *pool)
{
    return pool->returned_count ? pool->returned_slots[--pool->returned_count] : pool->used_slots++;
}

static void add_vacancy(struct soft_pool *pool)
{
    const size_t index = pool->used_residents;

    if (index == pool->resident_count) {
        *XAPPEND(pool->residents, pool->resident_count) = allocate_lines(sizeof(struct resident));
        pool->residents[index]->expense.budget = pool->host->budget;
    }

    struct resident *resident = pool->residents[index];
    if (!expense_raise(&resident->expense,
                       sizeof(*resident) + soft_group_bytes(&resident->group, pool->walk),
                       &pool->refusal) ||
        (pool->walk->checker && !checker_pay_for_group(pool->walk->checker, &pool->refusal)))
        return;
    resident->reserved_groups = 0;
    resident->slot = residents_take_slot(pool);
    soft_group_prepare(&resident->group, pool->walk, resident->slot);
    STAILQ_INSERT_HEAD(&pool->vacant, resident, link);
    pool->used_residents++;
}

static struct resident *find_vacancy(struct soft_pool *pool)
{
    if (STAILQ_EMPTY(&pool->vacant) && residents_free_slots(pool) && !pool->refusal.kind)
        add_vacancy(pool);
    return STAILQ_FIRST(&pool->vacant);
}

/* With the lock, for a walk that cannot go on without one more group. */
static void stop_if_refused(struct soft_pool *pool)
{
    if (!pool->refusal.kind || atomic_exchange(&pool->stopped, true))
        return;
    *pool->fault = (struct soft_fault){.error = pool->refusal};
    error_add_context(&pool->fault->error, "the software GPU cannot hold %zu groups at once",
                      pool->used_residents + 1);
}

/* The groups that queue behind a parked one come first: it may be waiting for them. */
static struct resident *admit(struct soft_pool *pool, struct resident *parked)
{
    bool takes_over = parked && parked->groups_to_follow;
    uint64_t count = takes_over ? parked->groups_to_follow : groups_to_claim(pool);
    struct resident *resident = count ? find_vacancy(pool) : NULL;

    if (!resident)
        return NULL;
    STAILQ_REMOVE_HEAD(&pool->vacant, link);
    soft_group_begin(&resident->group, takes_over ? parked->group.number + 1 : pool->next_group);
    if (takes_over) {
        parked->groups_to_follow = 0;
        reserve(pool, parked, 1);
    } else {
        pool->next_group += count;
    }
    resident->groups_to_follow = count - 1;
    reserve(pool, resident, count);
    return resident;
}

static struct resident *unpark(struct soft_pool *pool)
{
    struct resident *resident = STAILQ_FIRST(&pool->parked);

    if (resident) {
        STAILQ_REMOVE_HEAD(&pool->parked, link);
        pool->parked_count--;
    }
    return resident;
}

static bool is_draining(const struct soft_pool *pool)
{
    const struct soft_walk *walk = pool->walk;

    return walk->preemption_request && *walk->preemption_request && pool->used_residents;
}

/* A group that only takes long could still be waiting, in a way that does not show. It lets new
 * ones in too, but slowly, since each takes memory: one for each round of all that are resident. */
struct resident *residents_park(struct soft_pool *pool, struct resident *resident, bool waits)
{
    pthread_mutex_lock(&pool->lock);
    STAILQ_INSERT_TAIL(&pool->parked, resident, link);
    pool->parked_count++;
    reserve(pool, resident, 1 + resident->groups_to_follow);

    bool admits = waits || ++pool->patient_turns >= pool->used_residents;
    /* Hardware would have begun the groups that this one waits for, before it was asked to stop. */
    if (is_draining(pool) && !pool->walk->stops_mid_thread)
        admits = waits && pool->late_groups++ < pool->walk->max_resident_groups;
    resident = admits ? admit(pool, resident) : NULL;
    if (!resident && waits)
        stop_if_refused(pool);
    if (resident)
        pool->patient_turns = 0;
    else
        resident = unpark(pool);

    /* The choice stands until the walk is resumed, so that every group gets its turn. */
    if (is_draining(pool) && pool->walk->stops_mid_thread) {
        STAILQ_INSERT_HEAD(&pool->parked, resident, link);
        pool->parked_count++;
        resident = NULL;
    }
    pthread_mutex_unlock(&pool->lock);
    return resident;
}

struct resident *residents_take_next(struct soft_pool *pool, struct resident *finished)
{
    if (finished && finished->groups_to_follow) {
        finished->groups_to_follow--;
        soft_group_begin_next(&finished->group);
        return finished;
    }

    pthread_mutex_lock(&pool->lock);
    if (finished) {
        reserve(pool, finished, 0);
        STAILQ_INSERT_HEAD(&pool->vacant, finished, link);
    }
    struct resident *resident = unpark(pool);
    if (!resident && !is_draining(pool))
        resident = admit(pool, NULL);
    if (!pool->used_residents)
        stop_if_refused(pool);
    pthread_mutex_unlock(&pool->lock);
    return resident;
}

void residents_free_from(struct soft_pool *pool, size_t kept)
{
    while (pool->resident_count > kept) {
        struct resident *resident = pool->residents[--pool->resident_count];

        soft_group_finish(&resident->group);
        expense_finish(&resident->expense);
        free(resident);
    }
}

void residents_forget(struct soft_pool *pool)
{
    pool->reserved_groups = pool->used_slots = pool->returned_count = 0;
    pool->used_residents = pool->parked_count = pool->patient_turns = 0;
    STAILQ_INIT(&pool->parked);
    STAILQ_INIT(&pool->vacant);
}
