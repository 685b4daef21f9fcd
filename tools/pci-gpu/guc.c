/* SPDX-License-Identifier: MIT */
/* The GuC: the microcontroller through which xe schedules. No firmware runs; we answer for it. */
#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "pci_gpu.h"

enum {
    MAILBOX = 0x190240,
    MAILBOX_DWORDS = 4,

    FROM_GUC = BIT(31),
    TYPE_MASK = 7u << 28,
    TYPE_REQUEST = 0,
    TYPE_EVENT = 1u << 28,
    TYPE_SUCCESS = 7u << 28,
    ACTION_MASK = 0xffff,
    FRAME_FENCE = 0xffff0000,
    FRAME_LENGTH = 0xff,

    ACTION_CONFIGURE = 0x0508,
    ACTION_SCHEDULE = 0x1000,
    ACTION_SET_MODE = 0x1001,
    EVENT_MODE_SET = 0x1002,
    EVENT_CONTEXT_RESET = 0x1008,
    ACTION_SET_POLICIES = 0x100b,
    ACTION_POWER = 0x3003,
    ACTION_GET_HWCONFIG = 0x4100,
    ACTION_REGISTER = 0x4502,
    ACTION_DEREGISTER = 0x4503,
    ACTION_CONTROL_CHANNELS = 0x4509,
    EVENT_DEREGISTERED = 0x4600,
    ACTION_SOFT_RESET = 0x5507,
    ACTION_INVALIDATE_TLB = 0x7000,
    EVENT_TLB_INVALIDATED = 0x7001,

    KEY_FIRST_CHANNEL = 0x0902, /* three keys for each channel, in the order of its fields */
    KEY_TIME_SLICE = 0x2001,
    KEY_PREEMPTION_TIMEOUT = 0x2002,
    POWER_EVENT_RESET = 0,
    POWER_STATE_OFFSET = 4,
    POWER_STATE_RUNNING = 3,
    CLASS_RENDER = 0,
    CLASS_COMPUTE = 4,
    DESCRIPTOR_HEAD = 0,
    DESCRIPTOR_TAIL = 4,
    HWCONFIG_MAX_SLICES = 1,
    HWCONFIG_MAX_SUBSLICES = 70,
    MAX_CONTEXTS = 1024,
};

struct channel {
    uint32_t buffer, descriptor, bytes;
};

struct slot {
    struct context context;
    bool enabled, has_work, disabling, was_reset;
    uint64_t time_slice_ns, preemption_timeout_ns; /* 0 is no limit */
};

/* A context's time on an engine. */
struct turn {
    bool is_taken;
    uint32_t id; /* or the last one's */
    uint64_t start_ns;
    uint64_t asked_to_yield_ns; /* or 0 */
};

static struct {
    union {
        struct {
            struct channel in, out;
        };
        uint32_t settings[6];
    };
    bool channels_enabled;
    struct slot slots[MAX_CONTEXTS];
    unsigned slot_count;
    struct turn turns[ENGINE_COUNT];
} guc;

/* The driver reads the header, copies the rest, and leaves the signature to the GPU. */
void guc_write_firmware(const char *path)
{
    enum {
        HEADER_DWORDS = 32,
        CODE_DWORDS = 1024,
        KEY_DWORDS = 96
    };
    enum {
        HEADER_SIZE = 1,
        TOTAL_SIZE = 6,
        KEY_SIZE = 7,
        RELEASE = 16,
        INTERFACE = 17
    };
    static const uint32_t image[HEADER_DWORDS + CODE_DWORDS + KEY_DWORDS] = {
        [HEADER_SIZE] = HEADER_DWORDS + KEY_DWORDS,
        [TOTAL_SIZE] = HEADER_DWORDS + KEY_DWORDS + CODE_DWORDS,
        [KEY_SIZE] = KEY_DWORDS,
        [RELEASE] = 70 << 16 | 29 << 8 | 2,
        [INTERFACE] = 1 << 16 | 13 << 8 | 4,
    };
    FILE *file = fopen(path, "w");

    if (!file || fwrite(image, sizeof(image), 1, file) != 1 || fclose(file))
        err(EXIT_FAILURE, "%s", path);
}

void guc_reset(void)
{
    for (unsigned id = 0; id < guc.slot_count; id++)
        context_abort(&guc.slots[id].context);
    memset(&guc, 0, sizeof(guc));
}

static volatile uint32_t *advance(const struct channel *channel, uint32_t *index)
{
    volatile uint32_t *dword = ggtt_dword(channel->buffer + *index * sizeof(uint32_t));

    *index = (*index + 1) % (channel->bytes / sizeof(uint32_t));
    return dword;
}

/* The driver reserves room for every answer before it asks. */
static void send(uint32_t fence, const uint32_t *dwords, unsigned count)
{
    volatile uint32_t *shared_tail = ggtt_dword(guc.out.descriptor + DESCRIPTOR_TAIL);
    uint32_t tail = *shared_tail;

    *advance(&guc.out, &tail) = fence | count;
    for (unsigned i = 0; i < count; i++)
        *advance(&guc.out, &tail) = dwords[i];
    *shared_tail = tail;
    raise_interrupt(SOURCE_GUC, INTERRUPT_GUC_MESSAGE);
}

#define SEND_EVENT(event, ...)                                              \
    do {                                                                    \
        uint32_t dwords[] = {FROM_GUC | TYPE_EVENT | (event), __VA_ARGS__}; \
        send(0, dwords, ARRAY_SIZE(dwords));                                \
    } while (0)

static struct slot *slot_of(uint32_t id)
{
    if (id >= MAX_CONTEXTS)
        errx(EXIT_FAILURE, "the driver has more than %d contexts", MAX_CONTEXTS);
    if (id >= guc.slot_count)
        guc.slot_count = id + 1;
    return &guc.slots[id];
}

static bool has_turn(uint32_t id)
{
    const struct turn *turn = &guc.turns[slot_of(id)->context.engine];

    return turn->is_taken && turn->id == id;
}

static void stop_at_once(uint32_t id)
{
    struct context *context = &slot_of(id)->context;

    context_abort(context);
    if (has_turn(id))
        guc.turns[context->engine].is_taken = false;
}

static void register_context(const uint32_t *request)
{
    enum {
        ID = 2,
        CLASS = 3,
        DESCRIPTOR = 10
    };
    enum engine_id engine = request[CLASS] == CLASS_RENDER    ? ENGINE_RENDER
                            : request[CLASS] == CLASS_COMPUTE ? ENGINE_COMPUTE
                                                              : ENGINE_COPY;

    *slot_of(request[ID]) =
        (struct slot){.context = {.engine = engine, .image = request[DESCRIPTOR] & -PAGE_BYTES}};
}

static void schedule(struct slot *slot)
{
    context_load_tail(&slot->context);
    slot->has_work = true;
}

static void set_mode(uint32_t id, bool enable)
{
    struct slot *slot = slot_of(id);

    slot->disabling = !enable;
    if (enable) {
        slot->enabled = true;
        schedule(slot);
        SEND_EVENT(EVENT_MODE_SET, id, true);
    }
}

static void set_policies(const uint32_t *request, unsigned count)
{
    for (unsigned i = 2; i + 1 < count; i += 1 + (request[i] & 0xffff)) {
        uint64_t ns = request[i + 1] * UINT64_C(1000);

        if (request[i] >> 16 == KEY_TIME_SLICE)
            slot_of(request[1])->time_slice_ns = ns;
        if (request[i] >> 16 == KEY_PREEMPTION_TIMEOUT)
            slot_of(request[1])->preemption_timeout_ns = ns;
    }
}

static uint32_t get_hwconfig(uint32_t address, uint32_t bytes)
{
    const uint32_t table[] = {
        HWCONFIG_MAX_SLICES,    1, 2, /* key, length, value */
        HWCONFIG_MAX_SUBSLICES, 1, model.product->topology.subslices,
    };

    for (size_t i = 0; i < ARRAY_SIZE(table) && i < bytes / sizeof(*table); i++)
        *ggtt_dword(address + i * sizeof(*table)) = table[i];
    return sizeof(table);
}

/* Returns the reply's first dword. An action that is not named here succeeds, and does nothing. */
static uint32_t act(const uint32_t *request, unsigned count)
{
    uint32_t result = 0, setting = (request[1] >> 16) - KEY_FIRST_CHANNEL;

    TRACE("GuC action %04x %x %x", request[0] & ACTION_MASK, request[1], request[2]);
    switch (request[0] & ACTION_MASK) {
    case ACTION_CONFIGURE:
        if (setting < ARRAY_SIZE(guc.settings))
            guc.settings[setting] = request[2];
        result = 1;
        break;
    case ACTION_CONTROL_CHANNELS:
        guc.channels_enabled = request[1];
        break;
    case ACTION_SOFT_RESET:
        guc_reset();
        break;
    case ACTION_GET_HWCONFIG:
        result = get_hwconfig(request[1], request[3]);
        break;
    case ACTION_POWER:
        if (request[1] >> 8 == POWER_EVENT_RESET)
            *ggtt_dword(request[2] + POWER_STATE_OFFSET) = POWER_STATE_RUNNING;
        break;
    case ACTION_REGISTER:
        register_context(request);
        break;
    case ACTION_SET_POLICIES:
        set_policies(request, count);
        break;
    case ACTION_SET_MODE:
        set_mode(request[1], request[2]);
        break;
    case ACTION_SCHEDULE:
        schedule(slot_of(request[1]));
        break;
    case ACTION_DEREGISTER:
        stop_at_once(request[1]);
        *slot_of(request[1]) = (struct slot){0};
        SEND_EVENT(EVENT_DEREGISTERED, request[1]);
        break;
    case ACTION_INVALIDATE_TLB:
        soft_invalidate_tlbs();
        SEND_EVENT(EVENT_TLB_INVALIDATED, request[1]);
        break;
    }
    return FROM_GUC | TYPE_SUCCESS | result;
}

/* One for each ring of the doorbell. The channel may already hold later ones, which depend on
 * writes to the card that have not reached us yet. */
static void take_request(void)
{
    volatile uint32_t *shared_head = ggtt_dword(guc.in.descriptor + DESCRIPTOR_HEAD);
    uint32_t head = *shared_head, frame = 0, request[FRAME_LENGTH] = {0};

    while (!(frame & FRAME_LENGTH)) { /* Empty frames pad the end of the buffer. */
        if (head == *ggtt_dword(guc.in.descriptor + DESCRIPTOR_TAIL))
            return;
        frame = *advance(&guc.in, &head);
    }
    for (unsigned i = 0; i < (frame & FRAME_LENGTH); i++)
        request[i] = *advance(&guc.in, &head);
    *shared_head = head;

    uint32_t reply = act(request, frame & FRAME_LENGTH);
    if ((request[0] & TYPE_MASK) == TYPE_REQUEST)
        send(frame & FRAME_FENCE, &reply, 1);
}

void guc_notify(void)
{
    if (REGISTER(MAILBOX) && !(REGISTER(MAILBOX) & FROM_GUC))
        REGISTER(MAILBOX) = act(&REGISTER(MAILBOX), MAILBOX_DWORDS);
    else if (guc.channels_enabled)
        take_request();
}

static bool is_runnable(const struct slot *slot)
{
    return slot->enabled && slot->has_work && !slot->was_reset;
}

/* In a round, so the context that had the last turn comes last. Priorities do not count. */
static bool find_next(enum engine_id engine, uint32_t *id)
{
    for (unsigned i = 1; i <= guc.slot_count; i++) {
        *id = (guc.turns[engine].id + i) % guc.slot_count;
        if (is_runnable(&guc.slots[*id]) && guc.slots[*id].context.engine == engine)
            return true;
    }
    return false;
}

static bool has_passed(uint64_t limit_ns, uint64_t since_ns)
{
    return limit_ns && monotonic_ns() - since_ns > limit_ns;
}

static bool must_yield(enum engine_id engine)
{
    const struct turn *turn = &guc.turns[engine];
    const struct slot *slot = &guc.slots[turn->id];
    uint32_t next;

    return slot->disabling || (has_passed(slot->time_slice_ns, turn->start_ns) &&
                               find_next(engine, &next) && next != turn->id);
}

static void run_turn(enum engine_id engine)
{
    struct turn *turn = &guc.turns[engine];
    struct slot *slot = &guc.slots[turn->id];
    bool asked = slot->context.must_yield = must_yield(engine);
    enum progress progress = context_run(&slot->context);

    turn->asked_to_yield_ns = asked ? turn->asked_to_yield_ns ?: monotonic_ns() : 0;
    slot->has_work = progress == PROGRESS_WAITING;

    if (progress == PROGRESS_FAULT ||
        (asked && slot->context.place != IN_RING &&
         has_passed(slot->preemption_timeout_ns, turn->asked_to_yield_ns))) {
        stop_at_once(turn->id);
        slot->was_reset = true;
        SEND_EVENT(EVENT_CONTEXT_RESET, turn->id);
    } else if (slot->context.place == IN_RING) {
        turn->is_taken = false;
    }
}

bool guc_run(void)
{
    bool busy = false;

    for (enum engine_id engine = 0; engine < ENGINE_COUNT; engine++) {
        uint32_t id;

        if (!guc.turns[engine].is_taken && find_next(engine, &id))
            guc.turns[engine] = (struct turn){true, id, .start_ns = monotonic_ns()};
        if (guc.turns[engine].is_taken)
            run_turn(engine);
    }
    for (uint32_t id = 0; id < guc.slot_count; id++) {
        struct slot *slot = &guc.slots[id];

        if (slot->disabling && !has_turn(id)) {
            slot->enabled = slot->disabling = false;
            SEND_EVENT(EVENT_MODE_SET, id, false);
        }
        busy |= is_runnable(slot);
    }
    return busy;
}
