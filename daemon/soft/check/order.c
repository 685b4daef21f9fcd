/* SPDX-License-Identifier: MIT */
#include "soft/check/order.h"

static void widen(struct horizon *horizon, const struct horizon *other)
{
    for (unsigned need = 0; need < NEED_COUNT; need++)
        horizon->epochs[need] = MAX(horizon->epochs[need], other->epochs[need]);
}

static void learn(struct knowledge *knowledge, const struct knowledge *other, unsigned threads)
{
    knowledge->acquired = MAX(knowledge->acquired, other->acquired);
    for (unsigned i = 0; i < threads; i++)
        widen(&knowledge->horizons[i], &other->horizons[i]);
}

static void forget(struct checker *checker, struct knowledge *knowledge)
{
    const unsigned threads = checker->walk->thread_count;

    if (!knowledge->horizons)
        knowledge->horizons = ARENA_NEW(&checker->walk_arena, struct horizon, threads);
    memset(knowledge->horizons, 0, threads * sizeof(struct horizon));
    knowledge->acquired = 0;
}

void order_prepare_group(struct check_group *group)
{
    struct checker *checker = group->checker;

    group->barriers =
        ARENA_NEW(&checker->walk_arena, struct knowledge, 2 * (size_t)checker->walk->barrier_count);
}

void order_begin_group(struct check_group *group)
{
    for (unsigned i = 0; i < 2 * group->checker->walk->barrier_count; i++)
        forget(group->checker, &group->barriers[i]);
}

void order_begin_thread(struct check_thread *thread)
{
    thread->epoch = 0;
    thread->epoch_is_used = thread->has_news = false;
    thread->fenced = (struct horizon){0};
    thread->awaited_barriers = 0;
    forget(thread->checker, &thread->knowledge);
}

/* Epochs are few, so one in which nothing happened goes on. */
static void end_epoch(struct check_thread *thread)
{
    if (thread->epoch_is_used && thread->epoch < thread->checker->last_epoch) {
        thread->epoch++;
        thread->has_news = true;
    }
    thread->epoch_is_used = false;
    thread->fenced.epochs[NEED_NO_FENCE] = thread->epoch;
}

void order_fence(struct check_thread *thread, bool is_global)
{
    end_epoch(thread);
    thread->fenced.epochs[NEED_ANY_FENCE] = thread->epoch;
    if (is_global)
        thread->fenced.epochs[NEED_GLOBAL_FENCE] = thread->epoch;
    thread->has_news = true;
}

static struct knowledge *barrier_knowledge(const struct check_thread *thread, unsigned id)
{
    return &thread->group->barriers[2 * id + thread->awaited_phases[id] % 2];
}

/* The compiler leaves out a local fence wherever it can, so a barrier counts as one. */
void order_signal_barrier(struct check_thread *thread, unsigned id)
{
    order_fence(thread, !thread->checker->watch->has_work_items);
    thread->awaited_barriers |= UINT32_C(1) << id;
    thread->awaited_phases[id] = thread->group->shared->barriers[id].phase;

    struct knowledge *barrier = barrier_knowledge(thread, id);
    learn(barrier, &thread->knowledge, thread->checker->walk->thread_count);
    widen(&barrier->horizons[thread->index], &thread->fenced);
}

void order_pass_barriers(struct check_thread *thread)
{
    FOR_EACH_BIT(id, thread->awaited_barriers) {
        if (thread->group->shared->barriers[id].phase == thread->awaited_phases[id])
            continue;
        learn(&thread->knowledge, barrier_knowledge(thread, id),
              thread->checker->walk->thread_count);
        thread->awaited_barriers &= ~(UINT32_C(1) << id);
        thread->has_news = true;
    }
}

static uint64_t *release_time(const struct check_thread *thread, uint64_t address)
{
    uint64_t dword = address / sizeof(uint32_t);

    return &thread->checker->releases[(dword ^ dword >> 12 ^ dword >> 24) % CHECK_RELEASE_BUCKETS];
}

void order_acquire(struct check_thread *thread, uint64_t address)
{
    thread->knowledge.acquired = MAX(thread->knowledge.acquired, *release_time(thread, address));
}

static void publish(struct checker *checker, uint32_t thread, const struct horizon *horizon)
{
    struct publication *publication = &checker->publications[thread % CHECK_PUBLICATION_BUCKETS];

    if (!horizon->epochs[NEED_NO_FENCE])
        return;
    publication->first_time = publication->first_time ?: checker->time;
    widen(&publication->horizon, horizon);
}

void order_release(struct check_thread *thread, uint64_t address)
{
    struct checker *checker = thread->checker;

    *release_time(thread, address) = ++checker->time;
    end_epoch(thread);
    if (!checker->walk->bindings.generation->messages.has_slm_fence)
        thread->fenced.epochs[NEED_ANY_FENCE] = thread->epoch;
    if (!thread->has_news)
        return;
    thread->has_news = false;
    publish(checker, thread->number, &thread->fenced);
    for (unsigned i = 0; i < checker->walk->thread_count; i++)
        publish(checker, thread->group->first_thread + i, &thread->knowledge.horizons[i]);
}
