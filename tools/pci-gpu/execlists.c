/* SPDX-License-Identifier: MIT */
/* Execution lists, with which i915 schedules by itself. The status format is that of Xe-LP. */
#include "pci_gpu.h"

enum {
    /* From an engine's base. */
    STATUS_PAGE = 0x80,
    ACTIVE_TAG = 0x238, /* after a reset, the driver blames the context that this names */
    SUBMIT_QUEUE = 0x510,

    /* In the status page. */
    STATUS_BUFFER = 0x10 * sizeof(uint32_t),
    STATUS_LAST_WRITTEN = 0x2f * sizeof(uint32_t),
    STATUS_ENTRIES = 12,
    STATUS_NEW_QUEUE = BIT(0),
    STATUS_ID_SHIFT = 15,

    DESCRIPTOR_VALID = BIT(0),
    DESCRIPTOR_FORCE_RESTORE = BIT(2),
    TAG_ID_SHIFT = 5,
    IDLE_ID = 0x7ff,
    PORTS = 2,
};

struct queue {
    struct context contexts[PORTS];
    uint32_t tags[PORTS]; /* the upper halves of the descriptors */
    unsigned next, count;
    bool forces_restore; /* of the first */
};

static struct engine {
    struct queue active, pending;
    unsigned next_status;
    bool is_hung;
} engines[ENGINE_COUNT];

static uint32_t current_tag(const struct queue *queue)
{
    return queue->next < queue->count ? queue->tags[queue->next] : IDLE_ID << TAG_ID_SHIFT;
}

static uint64_t status_half(uint32_t tag)
{
    return (tag >> TAG_ID_SHIFT & IDLE_ID) << STATUS_ID_SHIFT;
}

static void report_switch(enum engine_id id, uint32_t from, uint32_t flags)
{
    struct engine *engine = &engines[id];
    uint32_t page = REGISTER(engine_bases[id] + STATUS_PAGE);
    uint32_t to = current_tag(&engine->active);
    volatile uint64_t *place = ggtt_pointer(page + STATUS_BUFFER);

    REGISTER(engine_bases[id] + ACTIVE_TAG) = to;
    if (place)
        place[engine->next_status] = status_half(from) << 32 | status_half(to) | flags;
    *ggtt_dword(page + STATUS_LAST_WRITTEN) = engine->next_status;
    engine->next_status = (engine->next_status + 1) % STATUS_ENTRIES;
    raise_interrupt(id, INTERRUPT_CONTEXT_SWITCH);
}

void execlists_load(enum engine_id id)
{
    const uint32_t *descriptor = &REGISTER(engine_bases[id] + SUBMIT_QUEUE);
    struct queue *queue = &engines[id].pending;

    *queue = (struct queue){.forces_restore = descriptor[0] & DESCRIPTOR_FORCE_RESTORE};
    for (; queue->count < PORTS && descriptor[0] & DESCRIPTOR_VALID; descriptor += 2) {
        struct context *context = &queue->contexts[queue->count];

        *context = (struct context){.engine = id, .image = descriptor[0] & -PAGE_BYTES};
        context_load_tail(context);
        queue->tags[queue->count++] = descriptor[1];
    }
}

void execlists_reset_status(enum engine_id id)
{
    engines[id].next_status = 0;
}

void execlists_reset(enum engine_id id)
{
    for (unsigned port = 0; port < PORTS; port++)
        context_abort(&engines[id].active.contexts[port]);
    engines[id] = (struct engine){0};
}

/* A list that begins with the running context only gives it a new tail. */
static bool is_preempting(const struct queue *pending, const struct context *running)
{
    return pending->count &&
           (pending->contexts[0].image != running->image || pending->forces_restore);
}

static bool take_pending(struct engine *engine, const struct context *running)
{
    struct context *first = &engine->pending.contexts[0];

    if (running && running->place != IN_RING) {
        if (running->must_yield)
            return false;
        first->place = running->place;
        first->batch_address = running->batch_address;
    }
    engine->active = engine->pending;
    engine->pending.count = 0;
    return true;
}

/* After a fault the engine stands still, until the driver notices and resets it. The driver also
 * keeps the time for a preemption. */
static bool run_engine(enum engine_id id)
{
    struct engine *engine = &engines[id];
    struct queue *active = &engine->active;

    while (!engine->is_hung) {
        uint32_t from = current_tag(active);
        struct context *running =
            active->next < active->count ? &active->contexts[active->next] : NULL;
        enum progress progress = PROGRESS_WAITING;

        if (running) {
            running->must_yield = is_preempting(&engine->pending, running);
            progress = context_run(running);
        }
        if (progress == PROGRESS_FAULT) {
            engine->is_hung = true;
        } else if (engine->pending.count && take_pending(engine, running)) {
            report_switch(id, from, STATUS_NEW_QUEUE);
        } else if (progress == PROGRESS_DONE) {
            active->next++;
            report_switch(id, from, 0);
        } else {
            return running;
        }
    }
    return false;
}

bool execlists_run(void)
{
    bool busy = false;

    for (enum engine_id id = 0; id < ENGINE_COUNT; id++)
        busy |= run_engine(id);
    return busy;
}
