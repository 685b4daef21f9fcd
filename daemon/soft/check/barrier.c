/* SPDX-License-Identifier: MIT */
#include "soft/check/barrier.h"

/* Named barriers are meant for parts of a group. */
static bool has_rules(const struct checker *checker)
{
    return checker->watch->has_work_items && checker->walk->barrier_count == 1;
}

static void report(struct check_group *group, struct act act, const struct act *other)
{
    group->has_diverged = true;
    check_report(group->checker, SOFT_BUG_DIVERGENT_BARRIER, act, other, NULL);
}

void barrier_begin_group(struct check_group *group)
{
    group->leader.barrier_count = 0;
    group->quitter.barrier_count = UINT64_MAX;
    group->has_diverged = false;
}

void barrier_signal(struct check_thread *thread)
{
    struct check_group *group = thread->group;
    const uint32_t absent = thread->lanes & ~thread->eu->registers.masks[EU_MASK_ACTIVE];
    const struct act act = thread->last_barrier = act_of(thread, SOFT_ACTION_BARRIER, ANY_LANE);

    if (!has_rules(thread->checker))
        return;
    if (++thread->barrier_count > group->leader.barrier_count)
        group->leader = (struct progress){thread->barrier_count, act};

    if (absent)
        report(group, act,
               &(struct act){SOFT_ACTION_SKIP, act.site, act.thread, __builtin_ctz(absent)});
    else if (group->quitter.barrier_count < thread->barrier_count)
        report(group, act, &group->quitter.act);
    else if (group->leader.barrier_count == thread->barrier_count &&
             group->leader.act.site != act.site)
        report(group, act, &group->leader.act);
}

void barrier_end_thread(struct check_thread *thread)
{
    struct check_group *group = thread->group;
    const struct act act = act_of(thread, SOFT_ACTION_END, ANY_LANE);

    if (thread->barrier_count < group->quitter.barrier_count)
        group->quitter = (struct progress){thread->barrier_count, act};
    if (thread->barrier_count < group->leader.barrier_count)
        report(group, group->leader.act, &act);
}

void check_thread_is_stuck(struct eu_thread *eu)
{
    struct check_thread *thread = eu->observed;

    if (thread->checker->watch->checks && !thread->group->has_diverged)
        report(thread->group,
               thread->last_barrier.action ? thread->last_barrier
                                           : act_of(thread, SOFT_ACTION_BARRIER, ANY_LANE),
               NULL);
}
