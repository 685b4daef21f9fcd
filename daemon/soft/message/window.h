/* The memory that one untyped message addresses, and the part that it can reach by pointer. */
#pragma once

#include "soft/bits.h"
#include "soft/message/message.h"

struct soft_window {
    /* Addresses from `first` on are at `map`, with every check already made. */
    uint8_t *map;
    uint64_t first, direct_bytes;

    /* The others are added to `base`. Past `limit`, reads give 0 and writes are dropped. */
    uint64_t base, limit;

    bool is_private; /* to the thread, and not the same for the rest of its group */
};

const struct soft_buffer *soft_buffer_miss(struct soft_memory *memory, struct soft_surface surface);

static inline uint64_t soft_buffer_key(struct soft_surface surface)
{
    return surface.position << 2 | (surface.kind + 1);
}

static inline struct soft_buffer *soft_buffer_entry(struct soft_memory *memory,
                                                    struct soft_surface surface)
{
    uint32_t state_index = surface.position / (SOFT_SURFACE_STATE_DWORDS * sizeof(uint32_t));

    return &memory->buffers[(surface.position + state_index) % SOFT_SURFACE_CACHE_ENTRIES];
}

static inline struct soft_surface soft_surface_named(const struct soft_message *message,
                                                     const struct soft_operands *operands)
{
    struct soft_surface surface = message->surface;

    surface.position |=
        (operands->extended_descriptor & message->surface_mask) >> message->surface_shift;
    surface.position +=
        align_down(soft_scalar(message, operands, 0), SOFT_SURFACE_STATE_DWORDS * sizeof(uint32_t));
    return surface;
}

bool soft_window_of_scratch(struct soft_window *window, struct soft_port *port,
                            const struct soft_buffer *buffer, enum soft_access access);

static ALWAYS_INLINE bool soft_window_of_surface(struct soft_window *window, struct soft_port *port,
                                                 struct soft_surface surface,
                                                 enum soft_access access)
{
    const struct soft_buffer *buffer = soft_buffer_entry(port->memory, surface);

    if (UNLIKELY(buffer->key != soft_buffer_key(surface))) {
        buffer = soft_buffer_miss(port->memory, surface);
        if (!buffer)
            return false;
    }
    if (UNLIKELY(buffer->thread_count)) {
        struct soft_window scratch = {0}; /* so that the caller's can stay in registers */
        bool has_room = soft_window_of_scratch(&scratch, port, buffer, access);

        *window = scratch;
        return has_room;
    }

    *window = (struct soft_window){
        .map = buffer->map,
        .direct_bytes = buffer->direct_bytes[access],
        .base = buffer->address,
        .limit = buffer->size,
    };
    return true;
}

static ALWAYS_INLINE void soft_window_around(struct soft_window *window, struct soft_view *view,
                                             uint64_t address, enum soft_access access)
{
    uint64_t plain = soft_view_plain_address(view, address);
    const struct soft_mapping *mapping = soft_view_find(view, plain);

    *window = (struct soft_window){.limit = UINT64_MAX};
    if (LIKELY(mapping && (access == SOFT_READ || mapping->writable))) {
        window->map = mapping->span.map;
        window->first = address - (plain - mapping->span.address);
        window->direct_bytes = mapping->span.size;
    }
}

/* Keeps the direct part within `size` addresses from `start`. */
static ALWAYS_INLINE void soft_window_narrow(struct soft_window *window, uint64_t start,
                                             uint64_t size)
{
    int64_t first = MAX((int64_t)window->first, (int64_t)start);
    int64_t end = MIN((int64_t)(window->first + window->direct_bytes), (int64_t)(start + size));

    if (!window->direct_bytes || first >= end) {
        window->direct_bytes = 0;
        return;
    }
    window->map += first - window->first;
    window->first = first;
    window->direct_bytes = end - first;
}

/* In the general heap. */
static inline uint64_t soft_port_scratch_offset(const struct soft_port *port)
{
    const struct soft_bindings *bindings = &port->memory->bindings;

    return bindings->scratch_offset + (uint64_t)port->thread_id * bindings->scratch_bytes;
}

static ALWAYS_INLINE void soft_window_of_general_heap(struct soft_window *window,
                                                      struct soft_port *port, uint64_t address,
                                                      enum soft_access access)
{
    const struct soft_bindings *bindings = &port->memory->bindings;
    const struct soft_heap *heap = &bindings->heaps[SOFT_HEAP_GENERAL];

    soft_window_around(window, &port->memory->view, heap->address + address, access);
    window->first -= heap->address;
    window->base = heap->address;
    window->limit = heap->size;
    soft_window_narrow(window, 0, heap->size);
    window->is_private = access == SOFT_WRITE && bindings->scratch_bytes;
    if (window->is_private)
        soft_window_narrow(window, soft_port_scratch_offset(port), bindings->scratch_bytes);
}

/* A full fence is slow, and most are a thread's last act. It only matters to a later read. */
static ALWAYS_INLINE void soft_port_settle_fence(struct soft_port *port)
{
    if (UNLIKELY(port->fence_pending)) {
        atomic_thread_fence(memory_order_seq_cst);
        port->fence_pending = false;
        port->shared->polled = true;
    }
}

/* `address` is one that the message uses. `target` is its own, for callers that have a constant. */
static ALWAYS_INLINE bool
soft_window_open_on(struct soft_window *window, const struct soft_message *message,
                    struct soft_port *port, const struct soft_operands *operands, uint64_t address,
                    enum soft_target target, enum soft_access access)
{
    if (target == SOFT_TARGET_SLM) {
        *window =
            (struct soft_window){.map = port->shared->slm, .direct_bytes = port->shared->slm_bytes};
        return true;
    }
    if (access == SOFT_READ)
        soft_port_settle_fence(port);
    if (target == SOFT_TARGET_SURFACE)
        return soft_window_of_surface(window, port, soft_surface_named(message, operands), access);
    if (target == SOFT_TARGET_FLAT)
        soft_window_around(window, &port->memory->view, address, access);
    else
        soft_window_of_general_heap(window, port, address, access);
    return true;
}

static ALWAYS_INLINE bool soft_window_open(struct soft_window *window,
                                           const struct soft_message *message,
                                           struct soft_port *port,
                                           const struct soft_operands *operands, uint64_t address,
                                           enum soft_access access)
{
    return soft_window_open_on(window, message, port, operands, address, message->transfer.target,
                               access);
}

static ALWAYS_INLINE bool soft_window_reaches(const struct soft_window *window, uint64_t address,
                                              uint64_t size)
{
    return range_fits(address - window->first, size, window->direct_bytes);
}

static ALWAYS_INLINE uint8_t *soft_window_pointer(const struct soft_window *window,
                                                  uint64_t address)
{
    return window->map + (address - window->first);
}

/* Moves one element that the window does not reach. */
bool soft_window_move(const struct soft_window *window, const struct soft_message *message,
                      struct soft_port *port, uint64_t address, void *data, unsigned size);

/* Finds such an element for an atomic operation. `host` is NULL if it is out of bounds. */
bool soft_window_locate(const struct soft_window *window, const struct soft_message *message,
                        struct soft_port *port, uint64_t address, unsigned size, uint8_t **host);
