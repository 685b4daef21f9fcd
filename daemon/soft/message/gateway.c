/* How threads synchronise: barriers, fences, and the end of a thread. */
#include "soft/message/transfer.h"
#include "soft/message/window.h"

enum {
    GATEWAY_OPERATION = BIT_RANGE(3, 0),
    GATEWAY_ACTIVE_THREADS_ONLY = BIT_RANGE(11, 11),
    GATEWAY_NOTIFY = BIT_RANGE(16, 15), /* a barrier notifies its threads whatever this says */
    GATEWAY_LENGTHS = BIT_RANGE(28, 20),
};

enum gateway_operation {
    GATEWAY_END_OF_THREAD = 0,
    GATEWAY_SIGNAL_BARRIER = 4,
};

enum {
    BARRIER_ID = BIT_RANGE(7, 0),
    BARRIER_ACTIVE_THREADS_ONLY = BIT_RANGE(8, 8),
    BARRIER_ROLE = BIT_RANGE(15, 14),
    BARRIER_PRODUCERS = BIT_RANGE(23, 16),
    BARRIER_CONSUMERS = BIT_RANGE(31, 24),
};

/* Before Xe-HPG. The rest of that dword names the group's own barrier. */
enum {
    GEN8_BARRIER_COUNT = BIT_RANGE(14, 9),
    GEN11_BARRIER_COUNT = BIT_RANGE(14, 8),
    BARRIER_HAS_COUNT = BIT_RANGE(15, 15),
};

enum barrier_role {
    ROLE_BOTH,
    ROLE_PRODUCER,
    ROLE_CONSUMER,
};

static void complete_if_due(struct soft_shared *shared, struct soft_barrier *barrier)
{
    unsigned excused = barrier->excuses_ended_threads ? shared->ended_threads : 0;

    if (barrier->producers + excused >= barrier->needed_producers &&
        barrier->consumers + excused >= barrier->needed_consumers) {
        *barrier = (struct soft_barrier){.phase = barrier->phase + 1};
        shared->completions++;
    }
}

static bool arrive(struct soft_port *port, unsigned id, enum barrier_role role, unsigned producers,
                   unsigned consumers, bool excuses_ended_threads)
{
    struct soft_shared *shared = port->shared;

    if (id >= shared->barrier_count)
        return FAIL(&port->memory->error, ERROR_FAULT, NULL,
                    "barrier %u is signalled, but the interface descriptor asks for %u barriers",
                    id, shared->barrier_count);
    if (role > ROLE_CONSUMER)
        return FAIL(&port->memory->error, ERROR_FAULT, NULL, "barrier type %u is reserved", role);

    /* The threads that the barrier lets go are ordered after this one's fence, too. */
    if (port->fence_pending) {
        atomic_thread_fence(memory_order_seq_cst);
        port->fence_pending = false;
    }

    struct soft_barrier *barrier = &shared->barriers[id];
    if (role != ROLE_PRODUCER && shared->has_named_barriers) {
        port->awaited_barriers |= UINT32_C(1) << id;
        port->awaited_phases[id] = barrier->phase;
    }
    barrier->consumers += role != ROLE_PRODUCER;
    barrier->producers += role != ROLE_CONSUMER;
    barrier->needed_producers = producers;
    barrier->needed_consumers = consumers;
    barrier->excuses_ended_threads = excuses_ended_threads;
    complete_if_due(shared, barrier);
    return true;
}

/* Before Xe-HPG a group has one barrier, which waits for all its threads unless given a count. */
static bool signal_group_barrier(UNUSED const struct soft_message *message, struct soft_port *port,
                                 const struct soft_operands *operands)
{
    uint32_t signal = dword_at(operands->src0, SOFT_BARRIER_DWORD);
    bool is_wide = port->memory->bindings.generation->messages.has_wide_barrier_count;
    unsigned threads = range_get(signal, is_wide ? GEN11_BARRIER_COUNT : GEN8_BARRIER_COUNT);

    if (!threads || !range_get(signal, BARRIER_HAS_COUNT))
        threads = port->shared->thread_count;
    return !operands->lanes || arrive(port, 0, ROLE_BOTH, threads, threads, false);
}

static bool signal_named_barrier(const struct soft_message *message, struct soft_port *port,
                                 const struct soft_operands *operands)
{
    uint32_t signal = dword_at(operands->src0, SOFT_BARRIER_DWORD);
    bool active_only = port->memory->bindings.generation->messages.has_active_barriers &&
                       (range_get(signal, BARRIER_ACTIVE_THREADS_ONLY) ||
                        range_get(message->send.descriptor, GATEWAY_ACTIVE_THREADS_ONLY));

    return !operands->lanes ||
           arrive(port, range_get(signal, BARRIER_ID), range_get(signal, BARRIER_ROLE),
                  range_get(signal, BARRIER_PRODUCERS), range_get(signal, BARRIER_CONSUMERS),
                  active_only);
}

/* sendg has a message of its own for the whole group's barrier, whose payload is r0 as it came. */
static bool signal_all_threads(const struct soft_message *message, struct soft_port *port,
                               const struct soft_operands *operands)
{
    unsigned threads = range_get(dword_at(operands->src0, SOFT_BARRIER_DWORD), BARRIER_CONSUMERS);

    return !operands->lanes ||
           arrive(port, 0, ROLE_BOTH, threads, threads,
                  range_get(message->send.descriptor, GATEWAY_ACTIVE_THREADS_ONLY));
}

void soft_group_barrier_prepare(struct soft_message *message, bool excuses_ended_threads)
{
    message->send.descriptor = range_put(excuses_ended_threads, GATEWAY_ACTIVE_THREADS_ONLY);
    message->form = SOFT_FORM_BARRIER;
    message->handler = signal_all_threads;
}

unsigned soft_barrier_named(const struct soft_message *message,
                            const struct soft_operands *operands)
{
    if (message->handler != signal_named_barrier)
        return 0;
    return range_get(dword_at(operands->src0, SOFT_BARRIER_DWORD), BARRIER_ID);
}

bool soft_barrier_gathers_group(const struct soft_message *message, const struct soft_port *like,
                                const uint32_t *signals)
{
    struct soft_shared shared = *like->shared;
    struct soft_port port = {.memory = like->memory};
    uint32_t payload[SOFT_BARRIER_DWORD + 1] = {0};
    const struct soft_operands operands = {.src0 = (const uint8_t *)payload, .lanes = 1};

    memset(shared.barriers, 0, sizeof(shared.barriers));
    for (unsigned thread = 0; thread < shared.thread_count; thread++) {
        payload[SOFT_BARRIER_DWORD] = signals[thread];
        soft_port_begin_thread(&port, &shared, thread);
        if (shared.barriers[0].phase || !message->handler(message, &port, &operands) ||
            soft_barrier_named(message, &operands) || port.awaited_barriers != 1)
            return false;
    }
    return shared.barriers[0].phase;
}

uint32_t soft_port_notifications(const struct soft_port *port)
{
    uint32_t notifications = 0;

    FOR_EACH_BIT(id, port->awaited_barriers) {
        if (port->shared->barriers[id].phase != port->awaited_phases[id])
            notifications |= UINT32_C(1) << id;
    }
    return notifications;
}

void soft_port_end_thread(struct soft_port *port)
{
    struct soft_shared *shared = port->shared;

    shared->ended_threads++;
    for (unsigned id = 0; id < shared->barrier_count; id++) {
        if (shared->barriers[id].excuses_ended_threads)
            complete_if_due(shared, &shared->barriers[id]);
    }
}

/* There are no caches to flush: only the host's own ordering is left to do. */
static bool fence(UNUSED const struct soft_message *message, struct soft_port *port,
                  UNUSED const struct soft_operands *operands)
{
    atomic_thread_fence(memory_order_acq_rel);
    port->fence_pending = true;
    return true;
}

void soft_fence_prepare(struct soft_message *message, bool is_local)
{
    message->form = is_local ? SOFT_FORM_LOCAL_FENCE : SOFT_FORM_GLOBAL_FENCE;
    message->handler = is_local ? soft_no_effect : fence;
}

bool soft_gateway_decode(struct soft_message *message, const struct hw_generation *generation,
                         struct error *error)
{
    unsigned operation = range_get(message->send.descriptor, GATEWAY_OPERATION);

    if (operation == GATEWAY_END_OF_THREAD && message->send.end_of_thread &&
        generation->has_compute_walker) {
        message->handler = soft_no_effect;
        return true;
    }
    if (operation != GATEWAY_SIGNAL_BARRIER)
        return FAIL(error, ERROR_FAULT, NULL, "gateway operation %u is not implemented", operation);
    if (!soft_refuse_bits(message->send.descriptor,
                          ~(range_mask(GATEWAY_OPERATION) |
                            range_mask(GATEWAY_ACTIVE_THREADS_ONLY) | range_mask(GATEWAY_NOTIFY) |
                            range_mask(GATEWAY_LENGTHS)),
                          "descriptor", error))
        return false;
    if (!message->send.src0_length)
        return FAIL(error, ERROR_FAULT, NULL, "it has no payload");

    message->form = SOFT_FORM_BARRIER;
    message->handler = generation->has_compute_walker ? signal_named_barrier : signal_group_barrier;
    return true;
}
