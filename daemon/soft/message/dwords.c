/* Loads and stores of whole dwords in all lanes, which is what most kernels spend their time on.
 * One check covers all lanes. A message goes down this list until a step can take it:
 *
 *     move_run()        consecutive or equal addresses, in memory that is already translated
 *     move_scattered()  any addresses within one window
 *     soft_scatter()    all else */
#include "soft/message/transfer.h"
#include "soft/message/window.h"

#define VECTOR_BYTES 32
#define VECTOR_LANES 8
#define FOR_EACH_VECTOR(v, count) \
    _Pragma("GCC unroll 4") for (unsigned(v) = 0; (v) < (count); (v)++)

/* The threads that come next are likely to want what comes next. */
#define PREFETCH_DISTANCE_BYTES 1024

/* Vector types can only be named by typedef. */
typedef uint32_t dwords __attribute__((vector_size(VECTOR_BYTES), aligned(1), may_alias));
typedef uint64_t qwords __attribute__((vector_size(VECTOR_BYTES), aligned(1), may_alias));

/* Constants in each handler. */
struct shape {
    enum soft_access access;
    enum soft_target target;
    unsigned vectors;
};

static ALWAYS_INLINE bool any(const dwords *vector)
{
    qwords halves = (qwords)*vector;

    halves |= __builtin_shufflevector(halves, halves, 2, 3, 0, 1);
    halves |= __builtin_shufflevector(halves, halves, 1, 0, 3, 2);
    return halves[0];
}

static ALWAYS_INLINE unsigned address_bytes(enum soft_target target)
{
    return target == SOFT_TARGET_FLAT ? sizeof(uint64_t) : sizeof(uint32_t);
}

static ALWAYS_INLINE uint64_t lane_value(const uint8_t *values, unsigned lane, struct shape shape)
{
    uint64_t value = 0;

    memcpy(&value, values + lane * address_bytes(shape.target), address_bytes(shape.target));
    return value;
}

static ALWAYS_INLINE uint64_t first_address(const struct soft_transfer *transfer,
                                            const uint8_t *values, struct shape shape)
{
    return (lane_value(values, 0, shape) + transfer->address_offset) & transfer->address_mask;
}

static ALWAYS_INLINE uint8_t *data_registers(const struct soft_message *message,
                                             const struct soft_operands *operands,
                                             struct shape shape)
{
    if (shape.access == SOFT_READ)
        return operands->dst;
    return (uint8_t *)(message->send.src1_length
                           ? operands->src1
                           : operands->src0 + message->transfer.data_position);
}

static ALWAYS_INLINE bool evenly_spaced(const uint8_t *values, uint32_t step, struct shape shape)
{
    uint64_t first = lane_value(values, 0, shape);
    dwords differences = {0};

    if (shape.target == SOFT_TARGET_FLAT) {
        FOR_EACH_VECTOR(v, 2 * shape.vectors)
            differences |= (dwords)((((const qwords *)values)[v] - first) ^
                                    (((qwords){0, 1, 2, 3} + 4 * v) * step));
    } else {
        FOR_EACH_VECTOR(v, shape.vectors)
            differences |= (((const dwords *)values)[v] - (uint32_t)first) ^
                           (((dwords){0, 1, 2, 3, 4, 5, 6, 7} + 8 * v) * step);
    }
    return !any(&differences);
}

static ALWAYS_INLINE void copy_vectors(uint8_t *to, const uint8_t *from, struct shape shape)
{
    FOR_EACH_VECTOR(v, shape.vectors)
        ((dwords *)to)[v] = ((const dwords *)from)[v];
}

static ALWAYS_INLINE void broadcast(uint8_t *registers, const uint8_t *memory, unsigned count,
                                    struct shape shape)
{
    for (unsigned element = 0; element < count; element++) {
        dwords value = (dwords){0} + dword_at(memory, element);

        FOR_EACH_VECTOR(v, shape.vectors)
            ((dwords *)registers)[element * shape.vectors + v] = value;
    }
}

/* Calls nothing, so that it needs no stack frame. */
static ALWAYS_INLINE bool move_run(const struct soft_message *message, const struct soft_port *port,
                                   const struct soft_operands *operands, struct shape shape)
{
    const uint8_t *values = operands->src0;
    uint64_t address = first_address(&message->transfer, values, shape);
    unsigned count = message->transfer.element_count;
    struct soft_window window;

    if (operands->lanes != low_bits(shape.vectors * VECTOR_LANES) ||
        !soft_window_peek(&window, message, port, operands, address, shape.target, shape.access))
        return false;

    uint8_t *registers = data_registers(message, operands, shape);
    if (shape.access == SOFT_READ && lane_value(values, 0, shape) == lane_value(values, 1, shape)) {
        if (!soft_window_reaches(&window, address, count * sizeof(uint32_t)) ||
            !evenly_spaced(values, 0, shape))
            return false;
        broadcast(registers, soft_window_pointer(&window, address), count, shape);
        return true;
    }
    if (count != 1 || !soft_window_reaches(&window, address, shape.vectors * VECTOR_BYTES) ||
        !evenly_spaced(values, sizeof(uint32_t), shape))
        return false;

    uint8_t *memory = soft_window_pointer(&window, address);
    if (shape.target != SOFT_TARGET_SLM)
        __builtin_prefetch(memory + PREFETCH_DISTANCE_BYTES);
    if (shape.access == SOFT_READ)
        copy_vectors(registers, memory, shape);
    else
        copy_vectors(memory, registers, shape);
    return true;
}

/* The lanes' addresses, counted from `first`. False if one is past `last`. */
static ALWAYS_INLINE bool find_offsets(dwords *offsets, const struct soft_transfer *transfer,
                                       const uint8_t *values, uint64_t first, uint32_t last,
                                       struct shape shape)
{
    uint64_t offset = (int64_t)transfer->address_offset, mask = transfer->address_mask;
    dwords past = {0};

    for (unsigned v = 0; v < shape.vectors; v++) {
        if (shape.target == SOFT_TARGET_FLAT) {
            const qwords *pair = (const qwords *)values + 2 * v;
            dwords a = (dwords)(((pair[0] + offset) & mask) - first);
            dwords b = (dwords)(((pair[1] + offset) & mask) - first);

            offsets[v] = __builtin_shufflevector(a, b, 0, 2, 4, 6, 8, 10, 12, 14);
            past |= (a | b) & (dwords){0, ~0U, 0, ~0U, 0, ~0U, 0, ~0U};
        } else {
            dwords addresses = ((const dwords *)values)[v] + (uint32_t)offset;

            offsets[v] = (addresses & (uint32_t)mask) - (uint32_t)first;
        }
        past |= (dwords)(offsets[v] > last);
    }
    return !any(&past);
}

/* Registers are written in whole vectors, since the executor reads them so. */
static ALWAYS_INLINE void move_vector(uint8_t *registers, uint8_t *memory, const uint8_t *offsets,
                                      enum soft_access access)
{
    if (access == SOFT_READ) {
#define LANE(lane) dword_at(memory + dword_at(offsets, lane), 0)
        *(dwords *)registers =
            (dwords){LANE(0), LANE(1), LANE(2), LANE(3), LANE(4), LANE(5), LANE(6), LANE(7)};
#undef LANE
        return;
    }
#pragma GCC unroll 8
    for (unsigned lane = 0; lane < VECTOR_LANES; lane++)
        memcpy(memory + dword_at(offsets, lane), registers + lane * sizeof(uint32_t),
               sizeof(uint32_t));
}

/* Here the shape's target only gives the size of an address. */
static ALWAYS_INLINE bool move_scattered(const struct soft_message *message, struct soft_port *port,
                                         const struct soft_operands *operands, struct shape shape)
{
    const struct soft_transfer *transfer = &message->transfer;
    unsigned lane_bytes = transfer->element_count * sizeof(uint32_t);
    dwords offsets[TRANSFER_MAX_LANES / VECTOR_LANES];
    struct soft_window window;

    if (operands->lanes != low_bits(transfer->lane_count))
        return soft_scatter(message, port, operands);
    if (!soft_window_open(&window, message, port, operands,
                          first_address(transfer, operands->src0, shape), shape.access))
        return false;
    if (window.direct_bytes < lane_bytes ||
        !find_offsets(offsets, transfer, operands->src0, window.first,
                      MIN(window.direct_bytes - lane_bytes, UINT32_MAX), shape))
        return soft_scatter(message, port, operands);

    uint8_t *registers = data_registers(message, operands, shape);
    for (unsigned done = 0; done < lane_bytes; done += sizeof(uint32_t)) {
        for (unsigned v = 0; v < shape.vectors; v++, registers += VECTOR_BYTES)
            move_vector(registers, window.map + done, (const uint8_t *)&offsets[v], shape.access);
    }
    return true;
}

#if defined(__x86_64__)
#define ATTRIBUTES_WIDE __attribute__((target("avx2")))
#define HOST_IS_WIDE __builtin_cpu_supports("avx2")
#else
#define ATTRIBUTES_WIDE
#define HOST_IS_WIDE false
#endif
#define ATTRIBUTES_PORTABLE

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are parts of names. */
#define HANDLER(host, name)                                                                        \
    ATTRIBUTES_##host static bool name(const struct soft_message *message, struct soft_port *port, \
                                       const struct soft_operands *operands)
#define RUN_HANDLER(host, access, target, vectors)                           \
    HANDLER(host, host##_##access##_##target##_##vectors)                    \
    {                                                                        \
        struct shape shape = {SOFT_##access, SOFT_TARGET_##target, vectors}; \
                                                                             \
        if (move_run(message, port, operands, shape))                        \
            return true;                                                     \
        return host##_##access##_##target(message, port, operands);          \
    }
#define HANDLERS(host, access, target)                                      \
    __attribute__((noinline)) HANDLER(host, host##_##access##_##target)     \
    {                                                                       \
        struct shape shape = {SOFT_##access, SOFT_TARGET_##target,          \
                              message->transfer.lane_count / VECTOR_LANES}; \
                                                                            \
        return move_scattered(message, port, operands, shape);              \
    }                                                                       \
    RUN_HANDLER(host, access, target, 1)                                    \
    RUN_HANDLER(host, access, target, 2)                                    \
    RUN_HANDLER(host, access, target, 4)
#define TABLE_ROW(host, access, target)                                      \
    [SOFT_##access][SOFT_TARGET_##target] = {host##_##access##_##target##_1, \
                                             host##_##access##_##target##_2, \
                                             host##_##access##_##target##_4},
/* NOLINTEND(bugprone-macro-parentheses) */

#define TARGETS(X, host, access) \
    X(host, access, FLAT) X(host, access, GENERAL) X(host, access, SLM) X(host, access, SURFACE)
#define SHAPES(X, host) TARGETS(X, host, READ) TARGETS(X, host, WRITE)

SHAPES(HANDLERS, PORTABLE)
SHAPES(HANDLERS, WIDE)

/* By host, access, target and the logarithm of the vector count. */
static soft_handler *const handlers[2][2][SOFT_TARGET_COUNT][3] = {
    {SHAPES(TABLE_ROW, PORTABLE)},
    {SHAPES(TABLE_ROW, WIDE)},
};

bool soft_dwords_stay_portable;

soft_handler *soft_dword_handler(const struct soft_message *message)
{
    const struct soft_transfer *transfer = &message->transfer;
    unsigned src0_bytes = message->send.src0_length * message->grf_bytes;

    if (transfer->memory_bytes != sizeof(uint32_t) || transfer->channels || transfer->strided ||
        transfer->lane_count < VECTOR_LANES || transfer->address_position ||
        transfer->address_shift || transfer->address_bytes != address_bytes(transfer->target) ||
        transfer->element_stride != transfer->lane_count * sizeof(uint32_t) ||
        (message->send.src1_length && transfer->data_position != src0_bytes))
        return NULL;

    return handlers[HOST_IS_WIDE && !soft_dwords_stay_portable][transfer->access][transfer->target]
                   [log2_ceil(transfer->lane_count / VECTOR_LANES)];
}
