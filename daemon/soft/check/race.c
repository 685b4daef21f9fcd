/* SPDX-License-Identifier: MIT */
#include "soft/check/race.h"

#include "soft/check/order.h"

enum {
    CLOCK_BITS = 38,
    MIN_EPOCH_BITS = 10,
    MAX_EPOCH_BITS = 31,
};

/* All zeros is no record. */
union record {
    uint64_t word;
    struct {
        uint64_t bytes : 4; /* a mask */
        uint64_t kind : 2;
        uint64_t lane : 6; /* with ANY_LANE added, it only stands for its thread */
        uint64_t site : CHECK_SITE_BITS;
        uint64_t clock : CLOCK_BITS; /* the epoch, above the thread's number */
    };
};

/* For each kind, those that it conflicts with. */
static const uint8_t conflicts[] = {
    [RACE_READ] = 1 << RACE_ATOMIC_WRITE | 1 << RACE_WRITE,
    [RACE_ATOMIC_READ] = 1 << RACE_WRITE,
    [RACE_ATOMIC_WRITE] = 1 << RACE_READ | 1 << RACE_WRITE,
    [RACE_WRITE] =
        1 << RACE_READ | 1 << RACE_ATOMIC_READ | 1 << RACE_ATOMIC_WRITE | 1 << RACE_WRITE,
};

static const enum soft_action actions[] = {
    [RACE_READ] = SOFT_ACTION_READ,
    [RACE_ATOMIC_READ] = SOFT_ACTION_ATOMIC,
    [RACE_ATOMIC_WRITE] = SOFT_ACTION_ATOMIC,
    [RACE_WRITE] = SOFT_ACTION_WRITE,
};

void race_prepare(struct checker *checker)
{
    const struct soft_watch *watch = checker->watch;
    unsigned __int128 threads = watch->group_threads;

    for (unsigned axis = 0; axis < 3; axis++)
        threads *= watch->group_counts[axis];
    checker->thread_bits = CLAMP(log2_ceil(MIN(threads, UINT32_MAX)), CLOCK_BITS - MAX_EPOCH_BITS,
                                 CLOCK_BITS - MIN_EPOCH_BITS);
    checker->last_epoch = low_bits(CLOCK_BITS - checker->thread_bits);
}

static uint32_t thread_of(const struct checker *checker, union record record)
{
    return (uint64_t)record.clock & ((UINT64_C(1) << checker->thread_bits) - 1);
}

static bool is_in_step(const struct check_thread *thread, union record earlier, union record now,
                       const struct race_access *access)
{
    if (earlier.lane == now.lane || (earlier.lane | now.lane) & ANY_LANE)
        return true;
    return thread->checker->watch->lanes_keep_step &&
           !(earlier.site == now.site && access->rival_lanes >> earlier.lane & 1);
}

static ALWAYS_INLINE bool is_ordered(const struct check_thread *thread, union record earlier,
                                     union record now, const struct race_access *access)
{
    const struct checker *checker = thread->checker;
    const bool is_local = access->location->storage == SOFT_STORAGE_LOCAL;
    const uint32_t other = thread_of(checker, earlier);
    const uint32_t index = other - thread->group->first_thread;
    const uint32_t epoch = (uint64_t)earlier.clock >> checker->thread_bits;
    const enum need need = earlier.kind != RACE_WRITE ? NEED_NO_FENCE
                           : is_local                 ? NEED_ANY_FENCE
                                                      : NEED_GLOBAL_FENCE;

    /* What local memory remembers of another group is left from when that was resident here. */
    if (index >= checker->walk->thread_count
            ? is_local
            : epoch < thread->knowledge.horizons[index].epochs[need])
        return true;
    if (other == thread->number && is_in_step(thread, earlier, now, access))
        return true;
    return order_has_acquired(thread, other, epoch, need);
}

static void report(struct check_thread *thread, union record earlier,
                   const struct race_access *access)
{
    struct checker *checker = thread->checker;
    const struct act other = {actions[earlier.kind], checker->sends[earlier.site],
                              thread_of(checker, earlier), earlier.lane};

    check_report(checker, SOFT_BUG_RACE, act_of(thread, actions[access->kind], access->lane),
                 &other, access->location);
}

/* Returns whether it found a race. */
static bool check_dword(struct check_thread *thread, struct race_cell *cell, union record now,
                        const struct race_access *access, bool has_raced)
{
    uint64_t *vacancy = NULL, *weakest = NULL;
    unsigned weakest_kind = RACE_WRITE;

#pragma GCC unroll 4
    for (size_t i = 0; i < ARRAY_SIZE(cell->records); i++) {
        uint64_t *slot = &cell->records[i];
        union record earlier = {*slot};

        if (earlier.bytes & now.bytes) {
            const bool ordered = is_ordered(thread, earlier, now, access);
            const bool agrees = earlier.kind == RACE_WRITE && access->changes_nothing;

            if (!ordered && !agrees && !has_raced && conflicts[now.kind] >> earlier.kind & 1) {
                report(thread, earlier, access);
                has_raced = true;
            }
            /* Whatever would race with the earlier access now races with this one. */
            if (now.kind == RACE_WRITE || (ordered && now.kind == earlier.kind)) {
                earlier.bytes &= ~now.bytes;
                *slot = earlier.bytes ? earlier.word : 0;
            }
        }
        if (!*slot) {
            vacancy = vacancy ?: slot;
        } else if (earlier.kind <= weakest_kind) {
            weakest = slot;
            weakest_kind = earlier.kind;
        }
    }
    *(vacancy ?: weakest) = now.word;
    return has_raced;
}

void race_check(struct check_thread *thread, struct race_cell *cell,
                const struct race_access *access)
{
    const struct checker *checker = thread->checker;
    const struct soft_location *location = access->location;
    union record now = {
        .kind = access->kind,
        .lane = act_of(thread, SOFT_ACTION_NONE, access->lane).lane | (access->lane & ANY_LANE),
        .site = thread->site->number,
        .clock = (uint64_t)thread->epoch << checker->thread_bits | thread->number,
    };
    bool has_raced = false;

    if (thread->epoch == checker->last_epoch || thread->number >> checker->thread_bits)
        return;
    thread->epoch_is_used = true;
    for (unsigned bytes = (low_bits(location->bytes) & ~access->unused_bytes)
                          << location->address % sizeof(uint32_t);
         bytes; bytes >>= sizeof(uint32_t), cell++) {
        now.bytes = bytes & low_bits(sizeof(uint32_t));
        if (now.bytes)
            has_raced = check_dword(thread, cell, now, access, has_raced);
    }
}
