/* SPDX-License-Identifier: MIT */
#include "core/allowance.h"

#include <assert.h>
#include <inttypes.h>
#include <malloc.h>

#include "base/clock.h"

enum {
    /* The supervisor usually takes a hundredth of this. */
    HURRIED_WAIT_NS = 10 * NS_PER_MS,
    /* A call that did not wait for its refusal may never have come back for it. */
    REFUSAL_LIFE_NS = NS_PER_S,
    LEAST_TRIMMED_BYTES = MIB,
    FREE_KEPT_BYTES = MIB,
    FREE_CALL_BYTES = 3 * MIB,
};

static _Thread_local enum {
    PATIENT,
    HURRIED,
    GAVE_UP
} mood;

/* All static functions need the lock. */

static void set_charged_bytes(struct allowance *allowance, uint64_t bytes)
{
    allowance->charged_bytes = bytes;
    atomic_store_explicit(&allowance->page->memory_bytes, bytes, memory_order_relaxed);
}

/* A failure needs no handling: a child is killed when its supervisor goes. */
static void tell(const struct allowance *allowance, enum control_kind kind, uint64_t bytes)
{
    if (allowance->control_fd >= 0)
        control_send(allowance->control_fd, (struct control_packet){kind, bytes}, -1);
}

static uint64_t step_bytes(const struct allowance *allowance)
{
    return control_lease_step_bytes(allowance->page->limits.memory_bytes);
}

static void refund(struct allowance *allowance, uint64_t bytes)
{
    assert(bytes <= allowance->charged_bytes);
    set_charged_bytes(allowance, allowance->charged_bytes - bytes);

    const uint64_t kept_bytes = allowance->charged_bytes + step_bytes(allowance);
    if (allowance->lease_bytes > kept_bytes + step_bytes(allowance) &&
        !allowance->requested_bytes) {
        allowance->lease_bytes = kept_bytes;
        tell(allowance, CONTROL_RETURN, kept_bytes);
    }
}

/* If one of them, or none, had so many bytes more. */
static uint64_t charge_for_heaps(const struct allowance *allowance,
                                 const struct heap_account *growing, uint64_t more_bytes)
{
    uint64_t charge = 0;

    for (size_t i = 0; i < HEAP_USE_COUNT; i++) {
        const struct heap_account *heap = &allowance->heaps[i];
        const uint64_t bytes = heap->bytes + (heap == growing ? more_bytes : 0);

        charge += bytes - MIN(bytes, heap->free_bytes);
    }
    return charge;
}

static uint64_t untrimmed_bytes(const struct allowance *allowance)
{
    return allowance->heap_charge - charge_for_heaps(allowance, NULL, 0);
}

static void trim(struct allowance *allowance)
{
    const uint64_t bytes = untrimmed_bytes(allowance);

    malloc_trim(0);
    allowance->heap_charge -= bytes;
    refund(allowance, bytes);
}

static void request(struct allowance *allowance, enum control_kind kind, uint64_t bytes)
{
    struct control_page *page = allowance->page;
    const uint64_t limit_bytes = page->limits.memory_bytes;

    allowance->requested_bytes = bytes;
    allowance->request_count++;
    tell(allowance, kind, bytes);
    if (allowance->control_fd >= 0)
        return;
    page->lease_answer.kind = bytes <= limit_bytes ? CONTROL_GRANT : CONTROL_TENANT_FULL;
    page->lease_answer.bytes = limit_bytes;
    page->lease_answer_ns = monotonic_ns();
    page->lease_answer_count++;
}

/* It may be for another thread, which then finds it taken. */
static void take_answer(struct allowance *allowance)
{
    const struct control_page *page = allowance->page;

    if (!allowance->requested_bytes || page->lease_answer_count != allowance->request_count)
        return;
    if (page->lease_answer.kind == CONTROL_GRANT) {
        allowance->lease_bytes = page->lease_answer.bytes;
    } else if (monotonic_ns() - page->lease_answer_ns < REFUSAL_LIFE_NS) {
        allowance->refusal = page->lease_answer;
        allowance->refused_bytes = allowance->requested_bytes;
    }
    allowance->requested_bytes = 0;
}

/* Lets go of the lock meanwhile. Returns false for a hurried thread whose time is up. */
static bool await_answer(struct allowance *allowance)
{
    struct control_page *page = allowance->page;
    const uint64_t end_ns = monotonic_ns() + HURRIED_WAIT_NS;

    for (;;) {
        const uint32_t seen = page->changed.count;
        const uint64_t left_ns = end_ns - MIN(monotonic_ns(), end_ns);
        const bool gives_up = mood == GAVE_UP || (mood == HURRIED && !left_ns);

        /* The supervisor answers and then reads the flag, so one of us sees the other. */
        if (gives_up)
            page->wants_wake_signal = true;
        take_answer(allowance);
        if (!allowance->requested_bytes)
            return true;
        if (gives_up) {
            mood = GAVE_UP;
            return false;
        }
        pthread_mutex_unlock(&allowance->lock);
        shared_event_sleep(&page->changed, seen, mood == PATIENT ? NS_PER_S : left_ns);
        pthread_mutex_lock(&allowance->lock);
    }
}

static bool refuse(struct allowance *allowance, uint64_t more_bytes, struct error *error)
{
    const uint64_t most = allowance->refusal.bytes,
                   left = most - MIN(most, allowance->charged_bytes);

    if (allowance->refusal.kind == CONTROL_TENANT_FULL)
        return FAIL(error, ERROR_LIMIT_EXCEEDED, "memory",
                    "%" PRIu64 " more bytes of memory are needed, and %" PRIu64
                    " are left of this tenant's limit of %" PRIu64,
                    more_bytes, left, allowance->page->limits.memory_bytes);
    return FAIL(error, ERROR_LIMIT_EXCEEDED, "memory",
                "%" PRIu64 " more bytes of memory are needed, and the daemon has %" PRIu64
                " left for all of its clients",
                more_bytes, left);
}

/* What the charge must grow by, for so many more bytes of a heap or else of mapped memory. */
static uint64_t shortfall(const struct allowance *allowance, uint64_t bytes,
                          const struct heap_account *heap)
{
    if (!heap)
        return bytes;

    const uint64_t charge = charge_for_heaps(allowance, heap, bytes);
    return charge - MIN(charge, allowance->heap_charge);
}

/* The lock is let go on the way, so the sums are done again each time round. */
static bool make_room(struct allowance *allowance, uint64_t bytes, const struct heap_account *heap,
                      struct error *error)
{
    for (uint64_t more; (more = shortfall(allowance, bytes, heap));) {
        const uint64_t needed =
            allowance->charged_bytes + MIN(more, UINT64_MAX - allowance->charged_bytes);

        take_answer(allowance);
        if (needed <= allowance->lease_bytes)
            break;
        if (allowance->refused_bytes && allowance->refused_bytes <= needed) {
            allowance->refused_bytes = 0;
            if (heap || !untrimmed_bytes(allowance))
                return refuse(allowance, more, error);
            trim(allowance);
            continue;
        }
        if (!allowance->requested_bytes)
            request(allowance, CONTROL_LEASE, needed);
        if (!await_answer(allowance))
            return FAIL(error, ERROR_LIMIT_EXCEEDED, "memory", "the supervisor has not answered");
    }
    return true;
}

/* What has been taken already is charged without a wait. The next lease covers it. */
static bool change_heap(struct budget *budget, uint64_t from_bytes, uint64_t to_bytes,
                        struct error *error)
{
    struct heap_account *heap = CONTAINER_OF(budget, struct heap_account, budget);
    struct allowance *allowance = heap->allowance;
    HOLD_MUTEX(&allowance->lock);

    if (to_bytes <= from_bytes) {
        heap->bytes -= from_bytes - to_bytes;
        if (untrimmed_bytes(allowance) > MAX(2 * step_bytes(allowance), LEAST_TRIMMED_BYTES))
            trim(allowance);
        return true;
    }
    if (error && !make_room(allowance, to_bytes - from_bytes, heap, error))
        return false;

    const uint64_t more = shortfall(allowance, to_bytes - from_bytes, heap);
    heap->bytes += to_bytes - from_bytes;
    allowance->heap_charge += more;
    set_charged_bytes(allowance, allowance->charged_bytes + more);
    return true;
}

void allowance_init(struct allowance *allowance, int control_fd, struct control_page *page,
                    uint64_t lease_bytes)
{
    *allowance = (struct allowance){
        .heaps[HEAP_KEPT] = {{change_heap}, allowance, .free_bytes = FREE_KEPT_BYTES},
        .heaps[HEAP_FOR_CALLS] = {{change_heap}, allowance, .free_bytes = FREE_CALL_BYTES},
        .control_fd = control_fd,
        .page = page,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .lease_bytes = lease_bytes,
    };
}

bool allowance_charge(struct allowance *allowance, uint64_t bytes, struct error *error)
{
    HOLD_MUTEX(&allowance->lock);

    if (!make_room(allowance, bytes, NULL, error))
        return false;
    set_charged_bytes(allowance, allowance->charged_bytes + bytes);
    return true;
}

static bool lease_covers(const struct allowance *allowance, uint64_t more_bytes)
{
    return range_fits(allowance->charged_bytes, more_bytes, allowance->lease_bytes);
}

/* Only one request can be under way, so an earlier one is awaited first. */
bool allowance_charge_if_spare(struct allowance *allowance, uint64_t bytes)
{
    HOLD_MUTEX(&allowance->lock);

    if (await_answer(allowance) && !lease_covers(allowance, bytes)) {
        request(allowance, CONTROL_LEASE_SPARE, allowance->charged_bytes + bytes);
        await_answer(allowance);
    }
    if (!lease_covers(allowance, bytes))
        return false;
    set_charged_bytes(allowance, allowance->charged_bytes + bytes);
    return true;
}

void allowance_refund(struct allowance *allowance, uint64_t bytes)
{
    HOLD_MUTEX(&allowance->lock);

    refund(allowance, bytes);
}

uint64_t allowance_used_bytes(struct allowance *allowance)
{
    HOLD_MUTEX(&allowance->lock);

    return allowance->charged_bytes - allowance->heap_charge + allowance->heaps[HEAP_KEPT].bytes +
           allowance->heaps[HEAP_FOR_CALLS].bytes;
}

void allowance_trim(struct allowance *allowance)
{
    HOLD_MUTEX(&allowance->lock);

    trim(allowance);
}

void allowance_begin_hurry(void)
{
    mood = HURRIED;
}

bool allowance_end_hurry(void)
{
    const bool gave_up = mood == GAVE_UP;

    mood = PATIENT;
    return gave_up;
}

bool allowance_is_pending(const struct allowance *allowance)
{
    return allowance->page->wants_wake_signal &&
           allowance->page->lease_answer_count != allowance->request_count;
}
