/* SPDX-License-Identifier: MIT */
#include "proto/ring.h"

#include <assert.h>
#include <sched.h>
#include <string.h>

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
