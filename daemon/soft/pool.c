/* The host threads that run a walk's groups: in gangs, or in convoys once its kernel has a plan. */
#include "soft/pool.h"

#include <inttypes.h>
#include <pthread.h>
#include <signal.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "soft/check/check.h"
#include "soft/residents.h"

/* About what it takes to wake a thread. */
#define WAKE_UP_NS 15000

#define TURN_INSTRUCTIONS (UINT64_C(1) << 20)

/* In some builds a handler cannot jump to the next, so a whole block's frames are on the stack. */
#if defined(__SANITIZE_ADDRESS__) || !defined(__OPTIMIZE__)
#define HELPER_STACK_BYTES (8 * MIB)
#else
#define HELPER_STACK_BYTES MIB
#endif
#define USED_STACK_BYTES (64 * KIB)

struct host_thread {
    struct soft_core core;
    struct soft_pool *pool;
    pthread_t handle;
    struct expense expense;

    struct convoy convoy;
    uint32_t slots[CONVOY_MAX_THREADS]; /* its resident's, and then those that it has borrowed */
    unsigned slot_count;
    bool stays_in_gangs; /* for this walk */
};

static const atomic_bool never;
static _Atomic uint32_t unread_count;
static const struct soft_host lone_host = {.must_wait = &never, .busy_threads = &unread_count};

static struct host_thread *host_thread_new(struct soft_pool *pool, struct error *error)
{
    struct expense expense = {.budget = pool->host->budget};

    if (!expense_set(&expense,
                     sizeof(struct host_thread) + USED_STACK_BYTES + eu_code_least_bytes(), error))
        return NULL;

    struct host_thread *thread = allocate_lines(sizeof(*thread));
    thread->pool = pool;
    thread->expense = expense;
    thread->convoy.expense.budget = expense.budget;
    thread->core.code = eu_code_new(pool->gpu->product->generation);
    eu_code_set_budget(thread->core.code, expense.budget);
    soft_view_init(&thread->core.memory.view, pool->space, pool->gpu->address_bits);
    return thread;
}

static void host_thread_free(struct host_thread *thread)
{
    soft_view_finish(&thread->core.memory.view);
    eu_code_free(thread->core.code);
    convoy_finish(&thread->convoy);
    expense_finish(&thread->expense);
    free(thread);
}

static void stop_walk(struct soft_pool *pool, const struct soft_group *group,
                      struct soft_memory *memory, const struct soft_place *place)
{
    struct soft_fault *fault = pool->fault;

    if (atomic_exchange(&pool->stopped, true))
        return;
    *fault = (struct soft_fault){.error = memory->error, .place = *place};
    if (memory->error.kind == ERROR_FAULT && memory->view.has_refused)
        fault->location =
            (struct soft_location){SOFT_STORAGE_GLOBAL, .address = memory->view.refused_address,
                                   .bytes = memory->view.refused_bytes};
    if (memory->error.kind == ERROR_FAULT)
        error_add_context(&fault->error, "group (%" PRIu32 ", %" PRIu32 ", %" PRIu32 ")",
                          group->id[0], group->id[1], group->id[2]);
}

static void invite_helpers(struct soft_pool *pool);

/* Memory can be unmapped meanwhile. */
static void wait_for_turn(struct soft_pool *pool, struct soft_core *core)
{
    soft_view_leave(&core->memory.view);
    pool->host->wait(pool->host, pool->cancel);
    soft_view_enter(&core->memory.view);
    soft_memory_forget(&core->memory);
}

/* Each host thread gets its share of them at most. */
static void borrow_slots(struct soft_pool *pool, struct host_thread *thread,
                         const struct plan *plan)
{
    const uint64_t wanted = MIN(MIN(convoy_capacity(plan), pool->group_count),
                                pool->walk->max_resident_groups / pool->max_threads);

    pthread_mutex_lock(&pool->lock);
    for (thread->slot_count = 1; thread->slot_count < wanted && residents_free_slots(pool);)
        thread->slots[thread->slot_count++] = residents_take_slot(pool);
    pool->convoy_groups = MAX(wanted, 1);
    pthread_mutex_unlock(&pool->lock);
}

static void return_slots(struct soft_pool *pool, struct host_thread *thread)
{
    if (thread->slot_count > 1) {
        pthread_mutex_lock(&pool->lock);
        while (thread->slot_count > 1)
            pool->returned_slots[pool->returned_count++] = thread->slots[--thread->slot_count];
        pthread_mutex_unlock(&pool->lock);
    }
    thread->slot_count = 0;
}

/* Gives a convoy the resident's group, if that has not started, and those that follow. */
static bool begin_convoy(struct soft_pool *pool, struct host_thread *thread,
                         struct resident *resident)
{
    struct soft_core *core = &thread->core;

    if (thread->stays_in_gangs || resident->group.started_count)
        return false;

    const struct plan *plan =
        library_entry_plan(pool->entry, pool->walk, &core->memory, core->work);
    if (plan && !thread->slot_count)
        borrow_slots(pool, thread, plan);
    thread->slots[0] = resident->slot;
    if (!plan || !convoy_prepare(&thread->convoy, plan, pool->walk, &core->memory, thread->slots,
                                 thread->slot_count)) {
        thread->stays_in_gangs = thread->slot_count;
        return_slots(pool, thread);
        return false;
    }
    convoy_begin(&thread->convoy, resident->group.number, resident->group.id,
                 1 + resident->groups_to_follow);
    return true;
}

/* Afterwards the resident has the group at fault, or the first that is left to gangs. */
static enum soft_progress run_convoy(struct soft_pool *pool, struct host_thread *thread,
                                     struct resident *resident, struct soft_place *place)
{
    struct convoy *convoy = &thread->convoy;

    if (!soft_core_refresh(&thread->core))
        return SOFT_STOPPED;
    switch (convoy_run(convoy)) {
    case CONVOY_RUNNING:
        break;
    case CONVOY_FINISHED:
        resident->groups_to_follow = 0;
        return SOFT_FINISHED;
    case CONVOY_FAULTED:
        soft_group_begin(&resident->group, convoy_place(convoy, place));
        memcpy(place->group, resident->group.id, sizeof(place->group));
        return SOFT_STOPPED;
    case CONVOY_DECLINED:
        library_entry_give_up(pool->entry);
        resident->groups_to_follow = convoy->end - convoy->number - 1;
        soft_group_begin(&resident->group, convoy->number);
        convoy->end = convoy->number;
        break;
    }
    return SOFT_RUNNING;
}

static void run_groups(struct soft_pool *pool, struct host_thread *thread)
{
    struct soft_core *core = &thread->core;
    struct soft_place place = {0};
    bool may_invite = core == &pool->threads[0]->core && pool->max_threads > 1 &&
                      pool->group_count > 1 && !pool->walk->checker;
    uint64_t worth_sharing_ns = may_invite ? monotonic_ns() + WAKE_UP_NS : 0;
    struct resident *resident = residents_take_next(pool, NULL);
    const atomic_bool *must_wait = pool->host->must_wait;
    uint64_t turn_start = 0;

    while (resident && !atomic_load_explicit(&pool->stopped, memory_order_relaxed)) {
        if (UNLIKELY(atomic_load_explicit(must_wait, memory_order_relaxed)))
            wait_for_turn(pool, core);

        const bool is_in_convoy =
            thread->convoy.number != thread->convoy.end || begin_convoy(pool, thread, resident);
        enum soft_progress progress = is_in_convoy ? run_convoy(pool, thread, resident, &place)
                                                   : soft_group_run(&resident->group, core);
        if (progress == SOFT_STOPPED) {
            soft_group_place(&resident->group, &core->memory, &place);
            stop_walk(pool, &resident->group, &core->memory, &place);
            return;
        }
        if (may_invite && monotonic_ns() >= worth_sharing_ns) {
            invite_helpers(pool);
            may_invite = false;
        }
        if (progress == SOFT_RUNNING && core->work - turn_start < TURN_INSTRUCTIONS)
            continue;

        resident = progress == SOFT_FINISHED
                       ? residents_take_next(pool, resident)
                       : residents_park(pool, resident, progress == SOFT_POLLING);
        turn_start = core->work;
    }
}

/* Convoys cannot be watched, or preempted. */
static void find_entry(struct soft_pool *pool, struct host_thread *thread)
{
    const struct soft_walk *walk = pool->walk;
    struct soft_memory *memory = &thread->core.memory;

    pool->library.budget = pool->host->budget;
    pool->entry =
        walk->checker || walk->preemption_request
            ? NULL
            : convoy_library_find(&pool->library, walk, pool->group_count, memory, &thread->convoy);

    const struct plan *plan = pool->entry ? library_entry_plan(pool->entry, walk, memory, 0) : NULL;
    pool->convoy_groups = plan ? convoy_capacity(plan) : 1;
}

static void work_on_walk(struct soft_pool *pool, struct host_thread *thread)
{
    struct soft_core *core = &thread->core;

    convoy_forget(&thread->convoy);
    core->cancel = pool->cancel;
    core->work = 0;
    core->memory.bindings = pool->walk->bindings;
    soft_memory_forget(&core->memory);
    core->memory.view.has_refused = false;
    eu_code_begin_dispatch(core->code, pool->walk->grf_count);
    if (pool->walk->checker)
        checker_begin_walk(pool->walk->checker, pool->walk, &core->memory, core->code);

    soft_view_enter(&core->memory.view);
    if (thread == pool->threads[0])
        find_entry(pool, thread);
    thread->stays_in_gangs = !pool->entry;
    run_groups(pool, thread);
    return_slots(pool, thread);
    pool->wanted_threads--;
    --*pool->host->busy_threads;
    soft_view_leave(&core->memory.view);
    if (pool->walk->checker)
        checker_end_walk(pool->walk->checker, core->code);
}

static void *help(void *argument)
{
    struct host_thread *thread = argument;
    struct soft_pool *pool = thread->pool;

    pthread_mutex_lock(&pool->lock);
    while (!pool->closing) {
        if (!pool->invitations) {
            pthread_cond_wait(&pool->invited, &pool->lock);
            continue;
        }
        pool->invitations--;
        pool->busy_helpers++;
        pthread_mutex_unlock(&pool->lock);

        work_on_walk(pool, thread);

        pthread_mutex_lock(&pool->lock);
        if (!--pool->busy_helpers)
            pthread_cond_signal(&pool->helpers_left);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

/* Signals stay with the process's own threads. */
static bool start_helper(struct soft_pool *pool)
{
    struct host_thread *thread = host_thread_new(pool, &(struct error){0});
    pthread_attr_t attributes;
    sigset_t all, before;

    if (!thread)
        return false;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, HELPER_STACK_BYTES);
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool started = pthread_create(&thread->handle, &attributes, help, thread) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);

    if (started)
        pool->threads[pool->thread_count++] = thread;
    else
        host_thread_free(thread);
    return started;
}

/* If the system or the budget refuses more threads, those that there are do the work. */
static void invite_helpers(struct soft_pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    uint64_t waiting = pool->group_count - pool->next_group + pool->parked_count;
    unsigned wanted = MIN(waiting, pool->max_threads - 1);
    pool->invitations = wanted;
    pthread_mutex_unlock(&pool->lock);

    for (unsigned i = 0; i < MIN(wanted, pool->thread_count - 1); i++)
        pthread_cond_signal(&pool->invited);
    while (pool->thread_count <= wanted && start_helper(pool))
        ;
}

static void wait_for_helpers(struct soft_pool *pool)
{
    /* The last claims are small, so the helpers are mostly about to finish. */
    if (pool->busy_helpers) {
        uint64_t deadline_ns = monotonic_ns() + WAKE_UP_NS;

        while (pool->busy_helpers && monotonic_ns() < deadline_ns)
            ;
    }

    pthread_mutex_lock(&pool->lock);
    pool->invitations = 0;
    while (pool->busy_helpers)
        pthread_cond_wait(&pool->helpers_left, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
}

bool soft_pool_run(struct soft_pool *pool, const struct soft_walk *walk, const atomic_bool *cancel,
                   struct soft_fault *fault)
{
    const uint32_t *counts = walk->group_counts;

    /* Nobody waits for more groups than that. */
    if (__builtin_mul_overflow((uint64_t)counts[0] * counts[1], counts[2], &pool->group_count))
        pool->group_count = UINT64_MAX;
    pool->walk = walk;
    pool->cancel = cancel;
    pool->fault = fault;
    pool->next_group = MIN(walk->finished_groups, pool->group_count);
    pool->late_groups = 0;
    pool->refusal.kind = ERROR_NONE;
    if (!walk->finished_groups || !soft_pool_holds_groups(pool))
        residents_forget(pool);
    for (size_t i = 0; i < pool->used_residents; i++)
        pool->residents[i]->group.walk = walk;
    atomic_init(&pool->stopped, false);

    if (!pool->thread_count) {
        *fault = (struct soft_fault){0};
        pool->threads[0] = host_thread_new(pool, &fault->error);
        if (!pool->threads[0])
            return false;
        pool->thread_count = 1;
    }

    /* A helper counts before it has begun, since on a busy host that can take long. */
    pool->wanted_threads = walk->checker ? 1 : (int)MIN(pool->group_count, pool->max_threads);
    *pool->host->busy_threads += pool->wanted_threads;
    work_on_walk(pool, pool->threads[0]);
    wait_for_helpers(pool);
    if (pool->entry)
        library_entry_add_work(pool->entry, pool->threads[0]->core.work);
    *pool->host->busy_threads -= pool->wanted_threads;
    if (!soft_pool_holds_groups(pool))
        residents_free_from(pool, pool->thread_count);
    return !pool->stopped;
}

bool soft_pool_holds_groups(const struct soft_pool *pool)
{
    return pool->parked_count && !pool->stopped;
}

uint64_t soft_pool_preempted_after(const struct soft_pool *pool)
{
    return pool->next_group < pool->group_count || pool->parked_count ? pool->next_group : 0;
}

struct soft_pool *soft_pool_new(const struct hw_gpu *gpu, struct soft_space *space,
                                unsigned threads)
{
    struct soft_pool *pool = allocate_lines(sizeof(*pool));

    pool->gpu = gpu;
    pool->space = space;
    pool->host = &lone_host;
    pool->max_threads = MAX(threads, 1);
    pool->threads = XNEW_ARRAY(struct host_thread *, pool->max_threads);
    pool->returned_slots = XNEW_ARRAY(uint32_t, (size_t)pool->max_threads * CONVOY_MAX_THREADS);
    convoy_library_init(&pool->library);
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->invited, NULL);
    pthread_cond_init(&pool->helpers_left, NULL);
    return pool;
}

void soft_pool_set_host(struct soft_pool *pool, const struct soft_host *host)
{
    pool->host = host;
}

void soft_pool_trim(struct soft_pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    pool->closing = true;
    pthread_cond_broadcast(&pool->invited);
    pthread_mutex_unlock(&pool->lock);

    for (unsigned i = 0; i < pool->thread_count; i++) {
        if (i > 0)
            pthread_join(pool->threads[i]->handle, NULL);
        host_thread_free(pool->threads[i]);
    }
    residents_free_from(pool, 0);
    convoy_library_clear(&pool->library);
    pool->thread_count = 0;
    pool->closing = false;
}

void soft_pool_free(struct soft_pool *pool)
{
    soft_pool_trim(pool);
    pthread_cond_destroy(&pool->helpers_left);
    pthread_cond_destroy(&pool->invited);
    pthread_mutex_destroy(&pool->lock);
    free(pool->residents);
    free(pool->returned_slots);
    free(pool->threads);
    free(pool);
}
