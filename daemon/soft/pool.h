/* The host threads that run a walk's groups. */
#pragma once

#include "soft/walk.h"

struct soft_pool;

/* `threads` includes the caller's. The others start when a walk first has work for them. */
struct soft_pool *soft_pool_new(const struct hw_gpu *gpu, struct soft_space *space,
                                unsigned threads);
void soft_pool_free(struct soft_pool *pool);

void soft_pool_set_host(struct soft_pool *pool, const struct soft_host *host);
void soft_pool_trim(struct soft_pool *pool);

/* Returns once no host thread works on the walk any more. */
bool soft_pool_run(struct soft_pool *pool, const struct soft_walk *walk, const atomic_bool *cancel,
                   struct soft_fault *fault);

/* If that walk was preempted, how many of its groups have begun, which is at least 1; else 0. */
uint64_t soft_pool_preempted_after(const struct soft_pool *pool);

/* Whether some of those have not ended. The same walk, with them as `finished_groups`, ends them.
 */
bool soft_pool_holds_groups(const struct soft_pool *pool);
