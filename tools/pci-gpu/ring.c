/* SPDX-License-Identifier: MIT */
/* The command streamer for what the kernel driver writes: its rings, and its own batches. A batch
 * in a process's address space, on the render or compute engine, goes to the software GPU. */
#include <inttypes.h>

#include "base/clock.h"
#include "hw/layout.h"
#include "pci_gpu.h"

#define TURN_NS NS_PER_MS

/* Dwords of the page of saved registers. The last two are our own choice. */
enum {
    SAVED_HEAD = 0x05,
    SAVED_TAIL = 0x07,
    SAVED_START = 0x09,
    SAVED_CONTROL = 0x0b,
    SAVED_ROOT_HIGH = 0x31,
    SAVED_ROOT_LOW = 0x33,
    SAVED_PREEMPTED = 0x3fe,
    SAVED_SOFT_SERIAL = 0x3ff,
};

enum {
    RING_OFFSET = 0x1ffffc,
    RING_EXTRA_BYTES = 0x1ff000,

    TYPE_SHIFT = 29,
    TYPE_COPY = 2,
    COPY_LENGTH = 0xff,
    STORE_LENGTH = 0x3ff,
    STORE_FIRST_DATA = 3,
    MAX_DWORDS = STORE_LENGTH + 2,
};

static volatile uint32_t *saved(const struct context *context, unsigned index)
{
    return ggtt_dword(context->image + PAGE_BYTES + index * sizeof(uint32_t));
}

static uint64_t table_root(const struct context *context)
{
    return (uint64_t)*saved(context, SAVED_ROOT_HIGH) << 32 | *saved(context, SAVED_ROOT_LOW);
}

static volatile uint32_t *locate(const struct context *context, bool global, uint64_t address)
{
    void *host = global ? ggtt_pointer(address) : ppgtt_pointer(table_root(context), address);

    if (!host && global)
        warnx("fault: global address 0x%" PRIx64 " is not mapped", address);
    return host;
}

static enum progress store(const struct context *context, bool global, uint64_t address,
                           const uint32_t *data, unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        volatile uint32_t *place = locate(context, global, address + i * sizeof(*data));

        if (!place)
            return PROGRESS_FAULT;
        *place = data[i];
    }
    return PROGRESS_DONE;
}

static enum progress pipe_control(const struct context *context, const uint32_t *dwords)
{
    struct hw_pipe_control fields = hw_pipe_control_unpack(model.isa, dwords);
    uint64_t base = fields.store_data_index ? context->image : 0;

    if (fields.post_sync_operation != HW_PIPE_CONTROL_WRITE_DATA)
        return PROGRESS_DONE;
    return store(context, fields.global_gtt || base, base + align_down(fields.address, 8),
                 (const uint32_t[]){fields.data, fields.data >> 32}, 2);
}

static enum progress flush(const struct context *context, const uint32_t *dwords, unsigned count)
{
    struct hw_mi_flush_dw fields = hw_mi_flush_dw_unpack(model.isa, dwords);
    uint64_t base = fields.store_data_index ? context->image : 0;

    if (fields.post_sync_operation != HW_PIPE_CONTROL_WRITE_DATA)
        return PROGRESS_DONE;
    return store(context, fields.global_gtt || base, base + fields.address,
                 dwords + STORE_FIRST_DATA, MAX(count, STORE_FIRST_DATA) - STORE_FIRST_DATA);
}

static enum progress store_data(const struct context *context, const uint32_t *dwords,
                                unsigned count)
{
    struct hw_mi_store_data_imm fields = hw_mi_store_data_imm_unpack(model.isa, dwords);

    return store(context, fields.global_gtt, fields.address, dwords + STORE_FIRST_DATA,
                 MAX(count, STORE_FIRST_DATA) - STORE_FIRST_DATA);
}

/* The drivers poll registers only for invalidations, which are done at once. */
static enum progress wait_for_semaphore(const struct context *context, const uint32_t *dwords)
{
    struct hw_mi_semaphore_wait fields = hw_mi_semaphore_wait_unpack(model.isa, dwords);

    if (fields.register_poll)
        return PROGRESS_DONE;

    volatile uint32_t *place = locate(context, fields.global_gtt, fields.address);
    if (!place)
        return PROGRESS_FAULT;

    uint32_t value = *place, data = fields.data;
    const bool outcomes[8] = {(value > data), value >= data, (value < data),
                              value <= data,  value == data, value != data};
    return outcomes[fields.compare_operation] ? PROGRESS_DONE : PROGRESS_WAITING;
}

static void start_batch(struct context *context, const uint32_t *dwords)
{
    struct hw_mi_batch_buffer_start fields = hw_mi_batch_buffer_start_unpack(model.isa, dwords);

    if (fields.per_process_gtt && context->engine != ENGINE_COPY) {
        soft_start(context->engine, saved(context, SAVED_SOFT_SERIAL), table_root(context),
                   fields.address);
        context->place = IN_SOFT_BATCH;
    } else {
        context->place = fields.per_process_gtt ? IN_PROCESS_BATCH : IN_GLOBAL_BATCH;
        context->batch_address = fields.address;
    }
}

/* The drivers' other commands set up caches, workarounds and the 3D pipeline. */
static enum progress execute(struct context *context, const uint32_t *dwords, unsigned count)
{
    if (dwords[0] >> TYPE_SHIFT == TYPE_COPY)
        return copy_execute(table_root(context), dwords) ? PROGRESS_DONE : PROGRESS_FAULT;

    switch (hw_command_id(model.isa, dwords[0])) {
    case HW_PIPE_CONTROL:
        return pipe_control(context, dwords);
    case HW_MI_FLUSH_DW:
        return flush(context, dwords, count);
    case HW_MI_STORE_DATA_IMM:
        return store_data(context, dwords, count);
    case HW_MI_SEMAPHORE_WAIT:
        return wait_for_semaphore(context, dwords);
    case HW_MI_USER_INTERRUPT:
        raise_interrupt(context->engine, INTERRUPT_USER);
        return PROGRESS_DONE;
    case HW_MI_BATCH_BUFFER_START:
        if (context->place == IN_RING && context->must_yield)
            return PROGRESS_WAITING;
        start_batch(context, dwords);
        return PROGRESS_DONE;
    case HW_MI_BATCH_BUFFER_END:
        context->place = IN_RING;
        return PROGRESS_DONE;
    default:
        return PROGRESS_DONE;
    }
}

static unsigned command_dwords(uint32_t header)
{
    if (header >> TYPE_SHIFT == TYPE_COPY)
        return (header & COPY_LENGTH) + 2;
    if (hw_command_id(model.isa, header) == HW_MI_STORE_DATA_IMM)
        return (header & STORE_LENGTH) + 2;
    return hw_command_dwords(header);
}

static enum progress step(struct context *context)
{
    uint32_t ring_bytes = (*saved(context, SAVED_CONTROL) & RING_EXTRA_BYTES) + PAGE_BYTES;
    uint32_t head = *saved(context, SAVED_HEAD) & RING_OFFSET, dwords[MAX_DWORDS] = {0};
    bool in_ring = context->place == IN_RING;
    unsigned count = 1;

    for (unsigned i = 0; i < count; i++) {
        uint32_t skip = i * sizeof(uint32_t);
        uint64_t address = in_ring ? *saved(context, SAVED_START) + (head + skip) % ring_bytes
                                   : context->batch_address + skip;
        volatile uint32_t *place = locate(context, context->place != IN_PROCESS_BATCH, address);

        if (!place)
            return PROGRESS_FAULT;
        dwords[i] = *place;
        if (!i)
            count = command_dwords(dwords[0]);
    }

    uint64_t batch_address = context->batch_address;
    context->batch_address += count * sizeof(uint32_t);

    enum progress progress = execute(context, dwords, count);
    if (progress != PROGRESS_DONE) {
        context->batch_address = batch_address;
        return progress;
    }
    TRACE("engine %u %s: %08x", context->engine, in_ring ? "ring" : "batch", dwords[0]);
    if (in_ring)
        *saved(context, SAVED_HEAD) = (head + count * sizeof(uint32_t)) % ring_bytes;
    return PROGRESS_DONE;
}

void context_load_tail(struct context *context)
{
    context->tail = *saved(context, SAVED_TAIL) & RING_OFFSET;
}

static enum progress poll_soft_batch(struct context *context)
{
    enum progress progress = soft_poll(context->engine, context->must_yield);

    if (progress != PROGRESS_WAITING)
        context->place = IN_RING;
    if (progress != PROGRESS_PREEMPTED)
        return progress;
    TRACE("engine %u: preempted", context->engine);
    *saved(context, SAVED_PREEMPTED) = true;
    return PROGRESS_WAITING;
}

/* In the ring it stops only at a semaphore or before a batch: the drivers expect no other switch.
 */
enum progress context_run(struct context *context)
{
    uint64_t turn_end_ns = monotonic_ns() + TURN_NS;
    enum progress progress = PROGRESS_DONE;

    if (context->place == IN_RING && *saved(context, SAVED_PREEMPTED)) {
        if (context->must_yield)
            return PROGRESS_WAITING;
        *saved(context, SAVED_PREEMPTED) = false;
        if (!soft_resume(context->engine, *saved(context, SAVED_SOFT_SERIAL)))
            return PROGRESS_FAULT;
        context->place = IN_SOFT_BATCH;
    }
    while (progress == PROGRESS_DONE) {
        if (context->place == IN_SOFT_BATCH)
            progress = poll_soft_batch(context);
        else if (context->place != IN_RING)
            progress = monotonic_ns() < turn_end_ns ? step(context) : PROGRESS_WAITING;
        else if ((*saved(context, SAVED_HEAD) & RING_OFFSET) != context->tail)
            progress = step(context);
        else
            break;
    }
    return progress;
}

void context_abort(struct context *context)
{
    if (context->place == IN_SOFT_BATCH)
        soft_abort(context->engine);
    context->place = IN_RING;
}
