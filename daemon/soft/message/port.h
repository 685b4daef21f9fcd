/* What lies beyond an EU thread's send instruction: memory, heaps, SLM, scratch and barriers. */
#pragma once

#include "soft/space.h"

/* One of STATE_BASE_ADDRESS's ranges. Its size is 0 until it has been programmed. Where that
 * command disables the bases, the heaps of states are all of memory. */
struct soft_heap {
    uint64_t address;
    uint64_t size;
};

enum soft_heap_kind {
    SOFT_HEAP_GENERAL,
    SOFT_HEAP_SURFACE,
    SOFT_HEAP_DYNAMIC,
    SOFT_HEAP_INDIRECT_OBJECT,
    SOFT_HEAP_INSTRUCTION,
    SOFT_HEAP_BINDLESS_SURFACE,
    SOFT_HEAP_BINDLESS_SAMPLER,
    SOFT_HEAP_BINDING_TABLE_POOL,
    SOFT_HEAP_COUNT,
};

/* The state that one walker's threads share. */
struct soft_bindings {
    const struct hw_generation *generation;
    struct soft_heap heaps[SOFT_HEAP_COUNT];
    uint32_t binding_table_offset;
    uint32_t sampler_table_offset; /* in the dynamic heap; also in r0.3 */
    /* Where MEDIA_VFE_STATE gives scratch: the first thread's, in the general heap. */
    uint64_t scratch_offset;
    uint32_t scratch_bytes;
};

enum {
    SOFT_MAX_BARRIERS = 32,
    SOFT_SURFACE_CACHE_ENTRIES = 32,
    SOFT_SURFACE_STATE_DWORDS = 16,
};

/* A buffer's surface state, decoded and translated. */
struct soft_buffer {
    uint64_t key;
    uint64_t address;
    uint64_t size;         /* for one thread, if it is a scratch surface */
    uint32_t thread_count; /* of a scratch surface; else 0 */
    uint8_t *map;
    uint64_t direct_bytes[2]; /* by soft_access: how far `map` reaches */
};

/* What one lane is about to touch of an image, or would if that were inside it. */
struct soft_pixel {
    uint64_t image_address, address;
    int32_t coordinates[3];
    uint8_t bytes, lane;
    bool is_inside;
    enum soft_access access;
};

/* One host thread's way to memory. */
struct soft_memory {
    struct soft_view view;
    struct soft_bindings bindings;
    uint64_t epoch; /* changes when states read earlier, or pointers, may be out of date */
    struct soft_buffer buffers[SOFT_SURFACE_CACHE_ENTRIES];
    struct error error; /* why a handler or the executor stopped */

    /* NULL unless a kernel is watched. */
    void (*watch_pixel)(void *watcher, const struct soft_pixel *pixel);
    void *watcher;
};

struct soft_barrier {
    uint32_t phase; /* how often it has completed */
    /* Each counts the threads that have signalled in this phase, or must. */
    uint8_t producers, needed_producers;
    uint8_t consumers, needed_consumers;
    bool excuses_ended_threads;
};

/* What a group's threads share. One host thread at a time runs them. */
struct soft_shared {
    uint8_t *slm;
    uint32_t slm_bytes;
    unsigned thread_count;
    unsigned ended_threads;
    uint32_t completions; /* of all its barriers */
    /* They notify only the consumers that signalled. A lone barrier notifies every thread. */
    bool has_named_barriers;
    bool polled;            /* a thread has done what one that waits for another group would do */
    unsigned barrier_count; /* that the interface descriptor asked for */
    struct soft_barrier barriers[SOFT_MAX_BARRIERS];
};

/* One for each EU thread. */
struct soft_port {
    struct soft_memory *memory;
    struct soft_shared *shared;
    uint32_t thread_id;        /* among all that the GPU holds at once; selects scratch */
    bool fence_pending;        /* its next read of memory must follow its earlier writes */
    uint32_t awaited_barriers; /* a bit for each that will notify it */
    uint32_t awaited_phases[SOFT_MAX_BARRIERS];
};

/* For "wait n0.0" and "sync.bar": whether the thread may go on. If not, the executor stops, and
 * asks again when the thread next gets a turn. */
static inline bool soft_port_pass_barrier(struct soft_port *port, unsigned id)
{
    id %= SOFT_MAX_BARRIERS;
    if (!(port->awaited_barriers >> id & 1) ||
        port->shared->barriers[id].phase == port->awaited_phases[id])
        return false;
    port->awaited_phases[id]++;
    port->awaited_barriers &= ~((uint32_t)port->shared->has_named_barriers << id);
    return true;
}

/* The value of n0.0: a bit for each barrier that the thread could pass. */
uint32_t soft_port_notifications(const struct soft_port *port);

static inline void soft_port_begin_thread(struct soft_port *port, struct soft_shared *shared,
                                          uint32_t thread_id)
{
    port->shared = shared;
    port->thread_id = thread_id;
    port->fence_pending = false;
    port->awaited_barriers = !shared->has_named_barriers && shared->barrier_count;
    port->awaited_phases[0] = 0;
}

void soft_port_end_thread(struct soft_port *port);

/* Starts a new epoch. */
void soft_memory_forget(struct soft_memory *memory);

/* Whether a range is within a heap. Like all below, it leaves a Fault in memory->error. */
bool soft_heap_check(struct soft_memory *memory, enum soft_heap_kind kind, uint64_t offset,
                     uint64_t size);
bool soft_heap_read(struct soft_memory *memory, enum soft_heap_kind kind, uint64_t offset,
                    void *data, uint64_t size);

/* How a message names a surface state. */
struct soft_surface {
    enum soft_surface_kind {
        SOFT_SURFACE_BINDING_TABLE, /* by index */
        SOFT_SURFACE_STATE_HEAP,    /* by byte offset */
        SOFT_SURFACE_BINDLESS,      /* by byte offset */
    } kind;
    uint64_t position;
};

bool soft_surface_read_state(struct soft_memory *memory, struct soft_surface surface,
                             uint32_t state[SOFT_SURFACE_STATE_DWORDS]);
