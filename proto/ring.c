/* SPDX-License-Identifier: MIT */
#include "proto/ring.h"

#include <assert.h>
#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <sched.h>
#include <string.h>
#include <sys/syscall.h>

#include "base/clock.h"

static_assert(sizeof(struct ring_memory) == 8 * KIB + RING_RECORD_SPACE, "a new RING_VERSION");

void ring_store(struct ring_memory *memory, uint32_t position, const void *bytes, size_t size)
{
    const size_t start = position % RING_RECORD_SPACE, first = MIN(size, RING_RECORD_SPACE - start);

    memcpy(memory->records + start, bytes, first);
    if (first < size)
        memcpy(memory->records, (const uint8_t *)bytes + first, size - first);
}

void ring_fetch(const struct ring_memory *memory, uint32_t position, void *bytes, size_t size)
{
    const size_t start = position % RING_RECORD_SPACE, first = MIN(size, RING_RECORD_SPACE - start);

    memcpy(bytes, memory->records + start, first);
    if (first < size)
        memcpy((uint8_t *)bytes + first, memory->records, size - first);
}

void ring_event_announce(struct ring_event *event)
{
    event->count++;
    if (event->sleepers)
        syscall(SYS_futex, &event->count, FUTEX_WAKE, INT_MAX);
}

bool ring_event_sleep(struct ring_event *event, uint32_t seen, uint64_t timeout_ns)
{
    const struct timespec timeout = {(time_t)(timeout_ns / NS_PER_S),
                                     (long)(timeout_ns % NS_PER_S)};

    event->sleepers++;
    bool woken =
        syscall(SYS_futex, &event->count, FUTEX_WAIT, seen, &timeout) == 0 || errno == EAGAIN;
    event->sleepers--;
    return woken;
}

bool ring_may_spin(void)
{
    cpu_set_t processors;

    /* It fails where there are more than the set can hold. */
    return sched_getaffinity(0, sizeof processors, &processors) < 0 || CPU_COUNT(&processors) > 1;
}

void ring_note_processor(_Atomic uint32_t *ours)
{
    const uint32_t processor = sched_getcpu() + 1;

    /* A store would take the line from the other side's cache. */
    if (*ours != processor)
        *ours = processor;
}

void ring_give_way(_Atomic uint32_t *ours, const _Atomic uint32_t *theirs)
{
    ring_note_processor(ours);
    if (*ours == *theirs)
        sched_yield();
}
