/* Loads and stores are what most kernels spend their time on. Here one window serves the threads of
 * a gang, one check covers a host vector of lanes, and registers are written in whole vectors, as
 * the next operation reads them. Lanes outside the window are left to the message's handler. */
#include "soft/eu/transfer.h"

#include "soft/eu/part.h"
#include "soft/message/window.h"

/* Returns the lanes that are left, from the first part that has one outside the window. */
static ALWAYS_INLINE uint32_t move_lanes(struct eu_thread *thread, const struct eu_op *op,
                                         const struct route *route, struct form form)
{
    uint32_t lanes = form.has_all_lanes ? op->lanes : eu_op_enabled(thread, op);
    const uint8_t *addresses = eu_at(thread, op->src[0]);
    uint8_t *registers = eu_at(thread, form.access == SOFT_READ ? op->dst : op->src[1]);

    for (size_t lane = 0; lanes; lane += SIMD_LANES, lanes >>= SIMD_LANES) {
        struct part part = {
            registers + lane * register_bytes(form),
            form.has_all_lanes ? ALL_LANES : lanes & ALL_LANES,
            (form.is_flat ? find_flat_offsets
                          : find_heap_offsets)(route, addresses + lane * address_bytes(form)),
        };

        if (!part.enabled)
            continue;
        if (!form.has_all_lanes)
            part.offsets = fill_disabled_lanes(part);
        if (UNLIKELY(!move_part(route, part, form)))
            return lanes << lane;
    }
    return 0;
}

static ALWAYS_INLINE uint32_t extended_descriptor(struct eu_thread *thread, const struct eu_op *op)
{
    return dword_at(eu_at(thread, op->src[2]), 0);
}

/* It is empty if opening it fails: the message's handler will say why. */
static ALWAYS_INLINE struct soft_window open_window(struct eu_thread *thread,
                                                    const struct eu_op *op, enum soft_target target,
                                                    enum soft_access access, uint64_t address)
{
    const struct soft_operands operands = {.extended_descriptor = extended_descriptor(thread, op),
                                           .scalars = thread->registers.scalar};
    struct soft_window window;

    if (UNLIKELY(!soft_window_open_on(&window, op->message, thread->port, &operands, address,
                                      target, access)))
        return (struct soft_window){0};
    return window;
}

/* Whether `next`, which may be NULL, can use the window that `first` opened. */
static ALWAYS_INLINE bool shares_window(struct eu_thread *next, struct eu_thread *first,
                                        const struct eu_op *op, const struct soft_window *window,
                                        enum soft_access access)
{
    return next && !window->is_private && !(access == SOFT_READ && next->port->fence_pending) &&
           extended_descriptor(next, op) == extended_descriptor(first, op);
}

/* Around the thread's first lane. */
static ALWAYS_INLINE struct soft_window
open_window_of_lanes(struct eu_thread *thread, const struct eu_op *op, struct form form)
{
    const struct soft_transfer *transfer = &op->message->transfer;
    uint32_t lanes = eu_op_enabled(thread, op);

    if (!lanes)
        return (struct soft_window){0};

    uint64_t value =
        soft_address_value(eu_at(thread, op->src[0]), __builtin_ctz(lanes), address_bytes(form));
    return open_window(thread, op, form.is_flat ? SOFT_TARGET_FLAT : transfer->target, form.access,
                       (value + transfer->address_offset) & transfer->address_mask);
}

/* Moves what it can with the first thread's window. Returns the thread to go on with, or NULL after
 * a Fault. */
static ALWAYS_INLINE struct eu_thread **move_threads(struct eu_thread **threads,
                                                     const struct eu_op *original,
                                                     struct soft_window window, struct form form)
{
    const struct eu_op op = *original; /* which the compiler can see that no store changes */
    const struct soft_transfer *transfer = &op.message->transfer;
    const size_t count = form.elements < EU_DWORDS ? 1 : transfer->element_count;
    const uint32_t reach = reach_of(form, count);
    const uint32_t size = MIN(window.direct_bytes, UINT32_MAX);
    const struct route route = {
        .memory = window.map,
        .first = window.first,
        .size = size,
        .last = size - reach,
        .address_offset = (int64_t)transfer->address_offset,
        .address_mask = transfer->address_mask,
        .element_count = count,
        .element_stride = transfer->element_stride,
    };
    struct eu_thread *first = *threads;
    uint32_t left = eu_op_enabled(*threads, &op);

    while (LIKELY(size >= reach)) {
        left = move_lanes(*threads, &op, &route, form);
        if (UNLIKELY(left))
            break;
        if (!shares_window(*++threads, first, &op, &window, form.access))
            return threads;
    }
    return eu_send_lanes(*threads, original, left) ? threads + 1 : NULL;
}

static ALWAYS_INLINE void move_gang(struct eu_gang *gang, const struct eu_op *op, struct form form)
{
    struct form full = {form.access, form.is_flat, form.elements, .has_all_lanes = true};
    struct eu_thread **threads = gang->threads;

    do {
        struct soft_window window = open_window_of_lanes(*threads, op, form);

        threads = eu_all_enabled(gang, op) ? move_threads(threads, op, window, full)
                                           : move_threads(threads, op, window, form);
    } while (threads && *threads);
    gang->has_faulted = !threads;
}

/* In the widest stores, so that the host can hand them to the loads that follow. */
static ALWAYS_INLINE void copy_block(uint8_t *to, const uint8_t *from, size_t size)
{
    for (; size >= SIMD_BYTES; size -= SIMD_BYTES, to += SIMD_BYTES, from += SIMD_BYTES)
        memcpy(to, from, SIMD_BYTES);
#pragma GCC unroll 4
    for (size_t piece = SIMD_BYTES / 2; piece >= sizeof(uint32_t); piece /= 2) {
        if (size & piece) {
            memcpy(to, from, piece);
            to += piece;
            from += piece;
        }
    }
}

/* That is how threads read their payloads, from COMPUTE_WALKER on, and any uniform value. */
static void run_load_block(struct eu_gang *gang, const struct eu_op *op)
{
    const struct soft_transfer transfer = op->message->transfer;
    const struct eu_op fixed = *op;
    const bool has_all_lanes = eu_all_enabled(gang, op);
    struct eu_thread *first = eu_first_thread(gang);
    struct soft_window window = {0};

    if (has_all_lanes)
        window = open_window(first, op, transfer.target, SOFT_READ,
                             soft_block_address(&transfer, eu_at(first, op->src[0])));
    EU_FOR_EACH_THREAD(thread, gang) {
        uint64_t address = soft_block_address(&transfer, eu_at(thread, fixed.src[0]));

        if (LIKELY(soft_window_reaches(&window, address, transfer.block_bytes) &&
                   shares_window(thread, first, &fixed, &window, SOFT_READ))) {
            copy_block(eu_at(thread, fixed.dst) + transfer.data_position,
                       soft_window_pointer(&window, address), transfer.block_bytes);
        } else if (!eu_send_lanes(thread, op, eu_op_enabled(thread, op))) {
            gang->has_faulted = true;
            return;
        }
    }
    eu_next(gang, op);
}

#define ELEMENTS(X, access, is_flat) \
    X(access, is_flat, ONE_BYTE)     \
    X(access, is_flat, ONE_WORD)     \
    X(access, is_flat, ONE_DWORD) X(access, is_flat, DWORDS) X(access, is_flat, QWORDS)
#define FORMS(X) \
    ELEMENTS(X, READ, 0) ELEMENTS(X, READ, 1) ELEMENTS(X, WRITE, 0) ELEMENTS(X, WRITE, 1)

/* The frame of the work is gone before the next handler is called, even where that is no jump. */
#define HANDLER(access, is_flat, elements)                                                       \
    static __attribute__((noinline)) void move_##access##_##elements##_##is_flat(                \
        struct eu_gang *gang, const struct eu_op *op)                                            \
    {                                                                                            \
        move_gang(gang, op,                                                                      \
                  (struct form){SOFT_##access, is_flat, EU_##elements, .has_all_lanes = false}); \
    }                                                                                            \
    static void run_##access##_##elements##_##is_flat(struct eu_gang *gang,                      \
                                                      const struct eu_op *op)                    \
    {                                                                                            \
        move_##access##_##elements##_##is_flat(gang, op);                                        \
        if (LIKELY(!gang->has_faulted))                                                          \
            eu_next(gang, op);                                                                   \
    }
#define ROW(access, is_flat, elements) \
    [SOFT_##access][is_flat][EU_##elements] = run_##access##_##elements##_##is_flat,

FORMS(HANDLER)

const struct eu_transfer_handlers EU_FOR_PATH(eu_transfer) = {
    SIMD_LANES, {FORMS(ROW)}, run_load_block};
