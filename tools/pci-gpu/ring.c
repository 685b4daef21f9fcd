/* SPDX-License-Identifier: MIT */
/* The command streamer for what the kernel driver writes: its rings, and its own batches. A batch
 * in a process's address space, on the render or compute engine, goes to the software GPU. */
#include <inttypes.h>

#include "pci_gpu.h"

/* Dwords of the page of saved registers. */
enum {
    SAVED_HEAD = 0x05,
    SAVED_TAIL = 0x07,
    SAVED_START = 0x09,
    SAVED_CONTROL = 0x0b,
    SAVED_ROOT_HIGH = 0x31,
    SAVED_ROOT_LOW = 0x33,
    SAVED_SOFT_STATE = 0x3ff, /* our own choice */
};

enum {
    RING_OFFSET = 0x1ffffc,
    RING_EXTRA_BYTES = 0x1ff000,
    MAX_DWORDS = 0x3ff + 2,
    COMMANDS_PER_TURN = 100000,

    TYPE_MI = 0,
    TYPE_BLIT = 2,
    TYPE_PIPELINE = 3,
    SUBTYPE_SINGLE_DWORD = 1,
    PIPE_CONTROL = 0x7a00,

    MI_USER_INTERRUPT = 0x02,
    MI_BATCH_BUFFER_END = 0x0a,
    MI_FIRST_WITH_LENGTH = 0x10,
    MI_SEMAPHORE_WAIT = 0x1c,
    MI_STORE_DATA_IMM = 0x20,
    MI_FLUSH_DW = 0x26,
    MI_BATCH_BUFFER_START = 0x31,

    MI_GLOBAL = BIT(22),
    START_IN_PROCESS = BIT(8),
    SEMAPHORE_ON_REGISTER = BIT(16),
    POST_SYNC_OPERATION = 3 << 14,
    POST_SYNC_WRITE_DATA = 1 << 14,
    POST_SYNC_IN_STATUS_PAGE = BIT(21),
    FLUSH_GLOBAL = BIT(2),
    PIPE_CONTROL_GLOBAL = BIT(24),
};

#define TYPE(header) ((header) >> 29)
#define SUBTYPE(header) ((header) >> 27 & 3)
#define MI_OPCODE(header) ((header) >> 23 & 0x3f)
#define SEMAPHORE_COMPARISON(header) ((header) >> 12 & 7)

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

    if (!host)
        note("fault: %s address 0x%" PRIx64 " is not mapped", global ? "global" : "process",
             address);
    return host;
}

static uint64_t address_in(const uint32_t *dwords)
{
    return ((uint64_t)dwords[1] << 32 | (dwords[0] & ~3u)) % (UINT64_C(1) << GPU_ADDRESS_BITS);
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

static enum progress post_sync(const struct context *context, uint32_t flags, bool global,
                               const uint32_t *operands, unsigned data_count)
{
    uint64_t address = address_in(operands) & ~UINT64_C(7);

    if ((flags & POST_SYNC_OPERATION) != POST_SYNC_WRITE_DATA)
        return PROGRESS_DONE;
    if (flags & POST_SYNC_IN_STATUS_PAGE)
        return store(context, true, context->image + address, operands + 2, data_count);
    return store(context, global, address, operands + 2, data_count);
}

static enum progress wait_for_semaphore(const struct context *context, const uint32_t *dwords)
{
    if (dwords[0] & SEMAPHORE_ON_REGISTER)
        return PROGRESS_DONE;

    volatile uint32_t *place = locate(context, dwords[0] & MI_GLOBAL, address_in(dwords + 2));
    if (!place)
        return PROGRESS_FAULT;

    uint32_t value = *place, data = dwords[1];
    const bool outcomes[8] = {(value > data), value >= data, (value < data),
                              value <= data,  value == data, value != data};
    return outcomes[SEMAPHORE_COMPARISON(dwords[0])] ? PROGRESS_DONE : PROGRESS_WAITING;
}

static enum progress start_batch(struct context *context, const uint32_t *dwords)
{
    bool in_process = dwords[0] & START_IN_PROCESS;

    if (in_process && context->engine != ENGINE_COPY) {
        if (soft_is_busy(context->engine))
            return PROGRESS_WAITING;
        soft_start(context->engine, saved(context, SAVED_SOFT_STATE), table_root(context),
                   address_in(dwords + 1));
        context->place = IN_SOFT_BATCH;
    } else {
        context->place = in_process ? IN_PROCESS_BATCH : IN_GLOBAL_BATCH;
        context->batch_address = address_in(dwords + 1);
    }
    return PROGRESS_DONE;
}

static enum progress execute(struct context *context, const uint32_t *dwords, unsigned count)
{
    uint32_t header = dwords[0];

    if (header >> 16 == PIPE_CONTROL)
        return post_sync(context, dwords[1], dwords[1] & PIPE_CONTROL_GLOBAL, dwords + 2, 2);
    if (TYPE(header) == TYPE_BLIT)
        note("copy command 0x%08x is not implemented", header);
    if (TYPE(header) != TYPE_MI)
        return PROGRESS_DONE;

    switch (MI_OPCODE(header)) {
    case MI_USER_INTERRUPT:
        raise_interrupt(context->engine, INTERRUPT_USER);
        break;
    case MI_BATCH_BUFFER_END:
        context->place = IN_RING;
        break;
    case MI_SEMAPHORE_WAIT:
        return wait_for_semaphore(context, dwords);
    case MI_STORE_DATA_IMM:
        if (count > 3)
            return store(context, header & MI_GLOBAL, address_in(dwords + 1), dwords + 3,
                         count - 3);
        break;
    case MI_FLUSH_DW:
        if (count > 3)
            return post_sync(context, header, dwords[1] & FLUSH_GLOBAL, dwords + 1, count - 3);
        break;
    case MI_BATCH_BUFFER_START:
        return start_batch(context, dwords);
    }
    return PROGRESS_DONE;
}

static unsigned command_dwords(uint32_t header)
{
    if (TYPE(header) == TYPE_MI && MI_OPCODE(header) < MI_FIRST_WITH_LENGTH)
        return 1;
    if (TYPE(header) == TYPE_MI && MI_OPCODE(header) == MI_STORE_DATA_IMM)
        return (header & 0x3ff) + 2;
    if (TYPE(header) == TYPE_MI && MI_OPCODE(header) == MI_FLUSH_DW)
        return (header & 0x3f) + 2;
    if (TYPE(header) == TYPE_PIPELINE && SUBTYPE(header) == SUBTYPE_SINGLE_DWORD)
        return 1;
    return (header & 0xff) + 2;
}

static enum progress step(struct context *context)
{
    uint32_t ring_bytes = (*saved(context, SAVED_CONTROL) & RING_EXTRA_BYTES) + PAGE_BYTES;
    uint32_t head = *saved(context, SAVED_HEAD) & RING_OFFSET, dwords[MAX_DWORDS];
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

enum progress context_run(struct context *context)
{
    for (unsigned i = 0; i < COMMANDS_PER_TURN; i++) {
        bool in_soft_batch = context->place == IN_SOFT_BATCH;

        if (context->place == IN_RING &&
            (*saved(context, SAVED_HEAD) & RING_OFFSET) == context->tail)
            return PROGRESS_DONE;

        enum progress progress = in_soft_batch ? soft_poll(context->engine) : step(context);
        if (in_soft_batch && progress != PROGRESS_WAITING)
            context->place = IN_RING;
        if (progress != PROGRESS_DONE)
            return progress;
    }
    return PROGRESS_WAITING;
}

void context_abort(struct context *context)
{
    if (context->place == IN_SOFT_BATCH)
        soft_abort(context->engine);
    context->place = IN_RING;
}
