/* SPDX-License-Identifier: MIT */
/* Threads that are at the same instruction run as a gang: each operation is done for all of them
 * before the next. That shares the cost of reading the operation, and gives the host independent
 * work while one thread's result is on its way through memory. */
#pragma once

#include "soft/eu/op.h"

struct eu_gang {
    uint32_t common_masks[EU_MASK_COUNT];           /* the lanes that every thread has in each */
    struct eu_thread *threads[EU_GANG_THREADS + 1]; /* at least one, and then NULL */
    bool has_faulted;
};

#define EU_FOR_EACH_THREAD(thread, gang)                                                      \
    for (struct eu_thread **thread##_at = (gang)->threads, *(thread) = eu_first_thread(gang); \
         LIKELY(thread); (thread) = *++thread##_at)

static ALWAYS_INLINE struct eu_thread *eu_first_thread(const struct eu_gang *gang)
{
    if (!gang->threads[0])
        __builtin_unreachable();
    return gang->threads[0];
}

/* Collects threads into a gang, which may be the one that they are taken from. */
struct eu_muster {
    struct eu_thread **end;
    uint32_t active, predicated;
};

static inline struct eu_muster eu_muster_begin(struct eu_gang *gang)
{
    return (struct eu_muster){gang->threads, UINT32_MAX, UINT32_MAX};
}

static inline void eu_muster_add(struct eu_muster *muster, struct eu_thread *thread)
{
    *muster->end++ = thread;
    muster->active &= thread->registers.masks[EU_MASK_ACTIVE];
    muster->predicated &= thread->registers.masks[EU_MASK_PREDICATED];
}

/* False if it has no thread. */
static inline bool eu_muster_end(const struct eu_muster *muster, struct eu_gang *gang)
{
    *muster->end = NULL;
    gang->common_masks[EU_MASK_ACTIVE] = muster->active;
    gang->common_masks[EU_MASK_ALL] = UINT32_MAX;
    gang->common_masks[EU_MASK_PREDICATED] = muster->predicated;
    return muster->end != gang->threads;
}

static inline bool eu_all_enabled(const struct eu_gang *gang, const struct eu_op *op)
{
    return !(~gang->common_masks[op->mask] >> op->first_lane & op->lanes);
}

static inline void eu_next(struct eu_gang *gang, const struct eu_op *op)
{
    op[1].run(gang, op + 1);
}

/* One thread's part of an operation. It returns whether the thread goes on to the next. */
typedef bool eu_step(struct eu_thread *thread, const struct eu_op *op);

/* These two return false, for a step to pass on. */
static inline bool eu_leave(struct eu_thread *thread, const struct eu_op *op, uint32_t ip)
{
    thread->ip = ip;
    thread->budget -= op->instructions;
    return false;
}

static inline bool eu_halt(struct eu_thread *thread, const struct eu_op *op, enum eu_stop stop)
{
    thread->ip = op->ip;
    thread->stop = stop;
    thread->budget = 0;
    return false;
}

/* Returns whether the gang goes on. */
static ALWAYS_INLINE bool eu_step_each(struct eu_gang *gang, const struct eu_op *op, eu_step *step)
{
    struct eu_muster staying = eu_muster_begin(gang);

    EU_FOR_EACH_THREAD(thread, gang) {
        if (step(thread, op)) {
            eu_muster_add(&staying, thread);
        } else if (UNLIKELY(thread->stop == EU_STOP_FAULT)) {
            gang->has_faulted = true;
            return false;
        }
    }
    return eu_muster_end(&staying, gang);
}

/* Defines a handler by its step, NAME_step(), whose body follows and has `thread` and `op`. That is
 * a copy, which the compiler can see that no store changes. It is gone before the next handler is
 * called, so that the call can be a jump. */
#define EU_HANDLER(name)                                           \
    static ALWAYS_INLINE eu_step name##_step;                      \
    static void name(struct eu_gang *gang, const struct eu_op *op) \
    {                                                              \
        {                                                          \
            const struct eu_op fixed = *op;                        \
                                                                   \
            if (!eu_step_each(gang, &fixed, name##_step))          \
                return;                                            \
        }                                                          \
        eu_next(gang, op);                                         \
    }                                                              \
    static ALWAYS_INLINE bool name##_step(struct eu_thread *thread, const struct eu_op *op)
