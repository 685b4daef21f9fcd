/* SPDX-License-Identifier: MIT */
#include "worker/ring.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

bool ring_open(struct ring *ring, int fd, struct tenant *tenant, struct error *error)
{
    if (!tenant_charge(tenant, sizeof *ring->memory, error))
        return false;

    void *memory = mmap(NULL, sizeof *ring->memory, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (memory == MAP_FAILED) {
        error_set(error, ERROR_LIMIT_EXCEEDED, "memory", "cannot map the ring: %s",
                  strerror(errno));
        tenant_refund(tenant, sizeof *ring->memory);
        return false;
    }
    *ring = (struct ring){.memory = memory, .may_spin = ring_may_spin()};
    return true;
}

void ring_close(struct ring *ring, struct tenant *tenant)
{
    if (!ring->memory)
        return;
    munmap(TAKE_POINTER(ring->memory), sizeof *ring->memory);
    tenant_refund(tenant, sizeof *ring->memory);
    ring_trim(ring);
}

bool ring_look(struct ring *ring)
{
    if (ring->memory)
        ring->written = ring->memory->written;
    return ring->written != ring->taken || ring->has_put_back;
}

bool ring_next(struct ring *ring, struct blob *record, struct arena **arena, struct error *error)
{
    const uint32_t unread = ring->written - ring->taken;
    struct ring_header header;

    *record = (struct blob){0};
    ring->has_put_back = false;
    if (!unread) {
        atomic_store_explicit(&ring->memory->taken, ring->taken, memory_order_release);
        shared_event_announce(&ring->memory->room);
        return true;
    }
    if (unread > RING_RECORD_SPACE)
        return FAIL(error, ERROR_INVALID_JOB, "ring", "the ring cannot hold %u bytes", unread);

    ring_fetch(ring->memory, ring->taken, &header, sizeof header);
    if (header.bytes < sizeof header || header.bytes > MIN(unread, RING_MAX_RECORD_BYTES) ||
        header.bytes % RING_ALIGNMENT)
        return FAIL(error, ERROR_INVALID_JOB, "ring",
                    "a record cannot have %u bytes, where %u are left to read", header.bytes,
                    unread);

    arena_reset(&ring->arena);
    uint8_t *bytes = arena_alloc_uninitialized(&ring->arena, header.bytes);
    ring_fetch(ring->memory, ring->taken, bytes, header.bytes);
    ring->taken += header.bytes;
    *record = (struct blob){bytes, header.bytes};
    *arena = &ring->arena;
    return true;
}

void ring_put_back(struct ring *ring, struct blob record)
{
    ring->taken -= record.size;
    ring->has_put_back = true;
}

/* The client writes its record and then reads this flag, so one of us sees the other. */
bool ring_sleep(struct ring *ring)
{
    if (ring->memory)
        ring->memory->worker_sleeps = true;
    return !ring_look(ring);
}

void ring_spin(struct ring *ring)
{
    ring_give_way(&ring->memory->worker_processor, &ring->memory->client_processor);
}

void ring_wake(struct ring *ring)
{
    if (ring->memory && ring->memory->worker_sleeps)
        ring->memory->worker_sleeps = false;
}

void ring_trim(struct ring *ring)
{
    arena_finish(&ring->arena);
}
