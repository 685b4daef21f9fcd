/* Loads and stores are what most kernels spend their time on. Here one window serves the threads of
 * a gang, one check covers a host vector of lanes, and registers are written in whole vectors, as
 * the next operation reads them. Lanes outside the window are left to the message's handler. */
#include "soft/eu/transfer.h"

#include "soft/eu/simd.h"
#include "soft/message/transfer.h"
#include "soft/message/window.h"

#define ALL_LANES ((UINT32_C(1) << SIMD_LANES) - 1)
#define LANE_NUMBERS ((u32v){SIMD_LANES_BY(SIMD_INDEX)})

/* The threads that come next are likely to want what comes next. */
#define PREFETCH_DISTANCE_BYTES 2048

/* A quad is four dwords of one lane. Each 16 bytes of a host vector can hold one. */
enum {
    QUAD_DWORDS = 4,
    QUAD_BYTES = QUAD_DWORDS * sizeof(uint32_t),
    NEIGHBOURHOOD_BYTES = 2 * SIMD_BYTES,
};

/* What is known at compile time. */
struct form {
    enum soft_access access;
    bool is_flat;
    enum eu_elements elements;
    bool has_all_lanes;
};

/* What is the same for the threads that share a window. */
struct route {
    uint8_t *memory;
    uint64_t first; /* the address of that */
    uint32_t size;
    uint32_t last; /* offset at which a lane can start */
    uint64_t address_offset, address_mask;
    size_t element_count, element_stride;
};

/* One host vector of a thread's lanes. */
struct part {
    uint8_t *registers;
    uint32_t enabled;
    u32v offsets; /* in the window; a disabled lane has that of an enabled one */
};

static ALWAYS_INLINE unsigned element_bytes(struct form form)
{
    return form.elements == EU_ONE_BYTE   ? 1
           : form.elements == EU_ONE_WORD ? 2
           : form.elements == EU_QWORDS   ? 8
                                          : 4;
}

static ALWAYS_INLINE unsigned register_bytes(struct form form)
{
    return MAX(element_bytes(form), sizeof(uint32_t));
}

static ALWAYS_INLINE unsigned address_bytes(struct form form)
{
    return form.is_flat ? sizeof(uint64_t) : sizeof(uint32_t);
}

static ALWAYS_INLINE bool are_spaced_by(struct part part, uint32_t step)
{
    return !simd_any((part.offsets - part.offsets[0]) ^ LANE_NUMBERS * step);
}

/* For reading lane by lane, which is faster from memory. The compiler would not go there. */
#define SPILL_OFFSETS(name, part)                  \
    alignas(SIMD_BYTES) uint32_t name[SIMD_LANES]; \
    simd_store(name, (part).offsets, SIMD_BYTES);  \
    __asm__("" : "+m"(name))

static ALWAYS_INLINE void write_register(uint8_t *to, u32v value, uint32_t enabled,
                                         struct form form)
{
    if (form.has_all_lanes)
        simd_store(to, value, SIMD_BYTES);
    else
        simd_store_lanes(to, value, enabled, register_bytes(form));
}

static ALWAYS_INLINE uint32_t read_narrow(const uint8_t *from, unsigned bytes)
{
    uint16_t word;

    if (bytes != sizeof(word))
        return bytes == 1 ? *from : dword_at(from, 0);
    memcpy(&word, from, sizeof(word));
    return word;
}

static ALWAYS_INLINE uint64_t read_qword(const uint8_t *from)
{
    uint64_t value;

    memcpy(&value, from, sizeof(value));
    return value;
}

/* Lanes mostly read the same element, consecutive ones, or others that lie close together. Then two
 * vectors hold them all. */
static ALWAYS_INLINE bool load_neighbours(const struct route *route, struct part part,
                                          struct form form)
{
    const unsigned bytes = element_bytes(form), span = NEIGHBOURHOOD_BYTES;
    uint32_t start = MIN(part.offsets[0] & -SIMD_BYTES, route->size - span);
    u32v places = part.offsets - start, value = {0};

    if (route->size < span ||
        simd_any(bytes == 4 ? places & ~(span - 4) : (places | (places + bytes - 1)) & -span))
        return false;

    u32v first = simd_load(route->memory + start, SIMD_BYTES);
    u32v second = simd_load(route->memory + start + SIMD_BYTES, SIMD_BYTES);
    __builtin_prefetch(route->memory + start + PREFETCH_DISTANCE_BYTES);
    if (bytes == 4)
        value = simd_pick(first, second, places / 4);
#pragma GCC unroll 2
    for (unsigned byte = 0; byte < bytes % 4; byte++, places += 1)
        value |= (simd_pick(first, second, places / 4) >> places % 4 * 8 & UINT8_MAX) << byte * 8;
    write_register(part.registers, value, part.enabled, form);
    return true;
}

static ALWAYS_INLINE void gather(const struct route *route, struct part part, struct form form)
{
    SPILL_OFFSETS(offsets, part);
#define LANE(i) read_narrow(route->memory + offsets[i], element_bytes(form))
    write_register(part.registers, (u32v){SIMD_LANES_BY(LANE)}, part.enabled, form);
#undef LANE
}

static ALWAYS_INLINE void read_consecutive_quads(const uint8_t *from, u32v rows[static QUAD_DWORDS])
{
    u32v evens[2], odds[2];

#pragma GCC unroll 2
    for (size_t i = 0; i < 2; i++, from += NEIGHBOURHOOD_BYTES) {
        u32v first = simd_load(from, SIMD_BYTES), second = simd_load(from + SIMD_BYTES, SIMD_BYTES);

        evens[i] = simd_evens(first, second);
        odds[i] = simd_odds(first, second);
    }
    rows[0] = simd_evens(evens[0], evens[1]);
    rows[1] = simd_evens(odds[0], odds[1]);
    rows[2] = simd_odds(evens[0], evens[1]);
    rows[3] = simd_odds(odds[0], odds[1]);
}

static ALWAYS_INLINE void load_dwords(const struct route *route, struct part part, struct form form)
{
    const uint8_t *from = route->memory;
    uint8_t *to = part.registers;
    size_t left = route->element_count;

    do {
        u32v rows[QUAD_DWORDS];

        if (are_spaced_by(part, 0)) {
#pragma GCC unroll 4
            for (size_t i = 0; i < QUAD_DWORDS; i++)
                rows[i] =
                    simd_broadcast(from + part.offsets[0] + i * sizeof(uint32_t), sizeof(uint32_t));
        } else if (are_spaced_by(part, QUAD_BYTES)) {
            read_consecutive_quads(from + part.offsets[0], rows);
        } else {
            SPILL_OFFSETS(offsets, part);
#pragma GCC unroll 4
            for (size_t i = 0; i < QUAD_DWORDS; i++)
                rows[i] = simd_load_quads(from, offsets + i);
            simd_transpose_quads(rows);
        }
#pragma GCC unroll 4
        for (size_t i = 0; i < QUAD_DWORDS; i++, to += route->element_stride) {
            write_register(to, rows[i], part.enabled, form);
            if (!--left)
                return;
        }
        from += QUAD_BYTES;
    } while (true);
}

static ALWAYS_INLINE void load_qwords(const struct route *route, struct part part, struct form form)
{
    SPILL_OFFSETS(offsets, part);
    for (size_t element = 0; element < route->element_count; element++) {
        const uint8_t *from = route->memory + element * sizeof(uint64_t);
        uint8_t *to = part.registers + element * route->element_stride;

        for (size_t lane = 0; lane < SIMD_LANES; lane += SIMD_LANES / 2) {
#define LANE(i) read_qword(from + offsets[lane + (i)])
            write_register(to + lane * sizeof(uint64_t), (u32v)(u64v){SIMD_WIDE_LANES_BY(LANE)},
                           part.enabled >> lane, form);
#undef LANE
        }
    }
}

static ALWAYS_INLINE void store_consecutive(const struct route *route, struct part part,
                                            struct form form)
{
    unsigned bytes = element_bytes(form);
    uint8_t *to = route->memory + part.offsets[0];

    __builtin_prefetch(to + PREFETCH_DISTANCE_BYTES);
    simd_store(to, simd_narrow(simd_load(part.registers, SIMD_BYTES), bytes),
               MIN(bytes * SIMD_LANES, SIMD_BYTES));
    if (bytes == sizeof(uint64_t))
        simd_store(to + SIMD_BYTES, simd_load(part.registers + SIMD_BYTES, SIMD_BYTES), SIMD_BYTES);
}

static ALWAYS_INLINE void store_quads(const struct route *route, struct part part)
{
    u32v rows[QUAD_DWORDS];

    SPILL_OFFSETS(offsets, part);
#pragma GCC unroll 4
    for (size_t i = 0; i < QUAD_DWORDS; i++)
        rows[i] = simd_load(part.registers + i * route->element_stride, SIMD_BYTES);
    simd_transpose_quads(rows);
    FOR_EACH_BIT(lane, part.enabled)
        memcpy(route->memory + offsets[lane],
               (uint8_t *)&rows[lane % QUAD_DWORDS] + (size_t)lane / QUAD_DWORDS * QUAD_BYTES,
               QUAD_BYTES);
}

static ALWAYS_INLINE void scatter(const struct route *route, struct part part, struct form form)
{
    size_t bytes = element_bytes(form);

    SPILL_OFFSETS(offsets, part);
    FOR_EACH_BIT(lane, part.enabled) {
        for (size_t element = 0; element < route->element_count; element++)
            memcpy(route->memory + offsets[lane] + element * bytes,
                   part.registers + element * route->element_stride +
                       (size_t)lane * register_bytes(form),
                   bytes);
    }
}

/* False, with nothing done, if a lane is outside the window. */
static ALWAYS_INLINE bool move_part(const struct route *route, struct part part, struct form form)
{
    if (SIMD_CAN_PICK && form.access == SOFT_READ && form.elements < EU_DWORDS &&
        load_neighbours(route, part, form))
        return true;
    if (UNLIKELY(simd_any_above(part.offsets, route->last)))
        return false;

    if (form.access == SOFT_READ) {
        if (form.elements == EU_DWORDS)
            load_dwords(route, part, form);
        else if (form.elements == EU_QWORDS)
            load_qwords(route, part, form);
        else
            gather(route, part, form);
    } else if (form.elements == EU_DWORDS && route->element_count == QUAD_DWORDS) {
        store_quads(route, part);
    } else if (form.elements != EU_DWORDS && route->element_count == 1 &&
               part.enabled == ALL_LANES && are_spaced_by(part, element_bytes(form))) {
        store_consecutive(route, part, form);
    } else {
        scatter(route, part, form);
    }
    return true;
}

/* All ones stands for any offset past 32 bits. */
static ALWAYS_INLINE u32v find_offsets(const struct route *route, const uint8_t *values,
                                       struct form form)
{
    uint64_t offset = route->address_offset, mask = route->address_mask;

    if (!form.is_flat)
        return ((simd_load(values, SIMD_BYTES) + (uint32_t)offset) & (uint32_t)mask) -
               (uint32_t)route->first;

    u32v a = (u32v)((((u64v)simd_load(values, SIMD_BYTES) + offset) & mask) - route->first);
    u32v b =
        (u32v)((((u64v)simd_load(values + SIMD_BYTES, SIMD_BYTES) + offset) & mask) - route->first);
    return simd_evens(a, b) | (u32v)(simd_odds(a, b) != 0);
}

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
            find_offsets(route, addresses + lane * address_bytes(form), form),
        };

        if (!part.enabled)
            continue;
        if (!form.has_all_lanes)
            part.offsets = simd_blend(
                part.enabled, part.offsets,
                simd_pick(part.offsets, part.offsets, (u32v){0} + __builtin_ctz(part.enabled)),
                sizeof(uint32_t));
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
    const struct soft_operands operands = {.extended_descriptor = extended_descriptor(thread, op)};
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
    const bool reads_quads = form.elements == EU_DWORDS && form.access == SOFT_READ;
    const uint32_t reach =
        (reads_quads ? align_up(count, QUAD_DWORDS) : count) * element_bytes(form);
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
#define HANDLER(access, is_flat, elements)                                                \
    static __attribute__((noinline)) void move_##access##_##elements##_##is_flat(         \
        struct eu_gang *gang, const struct eu_op *op)                                     \
    {                                                                                     \
        move_gang(gang, op, (struct form){SOFT_##access, is_flat, EU_##elements, false}); \
    }                                                                                     \
    static void run_##access##_##elements##_##is_flat(struct eu_gang *gang,               \
                                                      const struct eu_op *op)             \
    {                                                                                     \
        move_##access##_##elements##_##is_flat(gang, op);                                 \
        if (LIKELY(!gang->has_faulted))                                                   \
            eu_next(gang, op);                                                            \
    }
#define ROW(access, is_flat, elements) \
    [SOFT_##access][is_flat][EU_##elements] = run_##access##_##elements##_##is_flat,

FORMS(HANDLER)

const struct eu_transfer_handlers EU_FOR_PATH(eu_transfer) = {
    SIMD_LANES, {FORMS(ROW)}, run_load_block};
