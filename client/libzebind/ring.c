/* SPDX-License-Identifier: MIT */
#include "libzebind/ring.h"

#include <sys/mman.h>

#include "base/clock.h"
#include "libzebind/bytes.h"
#include "libzebind/context.h"

enum {
    /* About twice what it costs to sleep and be woken. */
    SPIN_NS = 100 * 1000,
    /* A worker that has died wakes nobody, so the socket is looked at this often. */
    LONGEST_SLEEP_NS = 100 * NS_PER_MS,
};

int ring_open(struct zebind_context *context, struct zebind_error *error)
{
    CLEANUP(close) int fd = memfd_zeroed(sizeof(struct ring_memory), error);
    struct zebind_error failure;

    if (fd < 0)
        return fd;
    void *memory =
        mmap(NULL, sizeof(struct ring_memory), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (memory == MAP_FAILED)
        return SET_FAILURE(error, ZEBIND_ERROR_SYSTEM, "cannot map the ring: %m");
    context->ring = (struct ring){.memory = memory, .may_spin = ring_may_spin()};

    const struct request request = {
        .method = "io.zebind.OpenRing",
        .parameters = json_pack("{s:i, s:[i]}", "fd", 0, "versions", RING_VERSION),
        .fds = &fd,
        .fd_count = 1,
    };
    if (!context_call(context, request, NULL, &failure))
        return ZEBIND_OK;
    ring_close(&context->ring);
    return failure.status == ZEBIND_ERROR_UNSUPPORTED ? ZEBIND_OK : failure_copy(error, &failure);
}

void ring_close(struct ring *ring)
{
    if (ring->memory)
        munmap(TAKE_POINTER(ring->memory), sizeof *ring->memory);
}

int ring_take_slot(struct ring *ring)
{
    for (int index = 0; ring->memory && index < RING_SLOTS; index++) {
        if (!(ring->used_slots >> index & 1)) {
            ring->used_slots |= UINT64_C(1) << index;
            return index;
        }
    }
    return -1;
}

void ring_return_slot(struct ring *ring, int index)
{
    if (index >= 0)
        ring->used_slots &= ~(UINT64_C(1) << index);
}

int ring_await(struct zebind_context *context, struct shared_event *event, uint32_t seen,
               uint64_t end_ns, struct zebind_error *error)
{
    struct ring_memory *memory = context->ring.memory;
    uint64_t now_ns = monotonic_ns();
    const uint64_t spin_end_ns = context->ring.may_spin ? MIN(now_ns + SPIN_NS, end_ns) : 0;

    for (; now_ns < spin_end_ns; now_ns = monotonic_ns()) {
        if (event->count != seen)
            return ZEBIND_OK;
        ring_give_way(&memory->client_processor, &memory->worker_processor);
    }
    if (now_ns < end_ns && shared_event_sleep(event, seen, MIN(end_ns - now_ns, LONGEST_SLEEP_NS)))
        return ZEBIND_OK;
    return context_probe(context, error);
}

static bool has_room(const struct ring *ring, uint32_t bytes)
{
    return ring->written - ring->taken <= RING_RECORD_SPACE - bytes;
}

int ring_begin_record(struct zebind_context *context, enum ring_record_kind kind, uint32_t bytes,
                      struct ring_writer *writer, struct zebind_error *error)
{
    const struct ring_header header = {sizeof header + bytes, kind};
    struct ring *ring = &context->ring;
    int status = ZEBIND_OK;

    while (!status && !has_room(ring, header.bytes)) {
        const uint32_t seen = ring->memory->room.count;

        ring->taken = ring->memory->taken;
        if (!has_room(ring, header.bytes))
            status = ring_await(context, &ring->memory->room, seen, UINT64_MAX, error);
    }
    if (status)
        return status;
    *writer = (struct ring_writer){.memory = ring->memory, .start = ring->written};
    ring_put(writer, &header, sizeof header);
    return ZEBIND_OK;
}

/* The worker sets its flag and then looks for records, so one of us sees the other. */
int ring_end_record(struct zebind_context *context, const struct ring_writer *writer,
                    struct zebind_error *error)
{
    struct ring *ring = &context->ring;

    ring_note_processor(&ring->memory->client_processor);
    ring->written += writer->bytes;
    ring->memory->written = ring->written;
    if (ring->memory->worker_sleeps && atomic_exchange(&ring->memory->worker_sleeps, false))
        return context_wake_worker(context, error);
    return ZEBIND_OK;
}
