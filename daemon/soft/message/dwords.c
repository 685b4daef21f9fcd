/* Gathers and scatters of whole dwords in all lanes, which is what most kernels spend their time
 * on. One check covers all lanes. Whatever does not pass it goes to soft_scatter(). */
#include "soft/message/transfer.h"
#include "soft/message/window.h"

#define VECTOR_BYTES 32
#define VECTOR_LANES 8
#define MAX_VECTORS (TRANSFER_MAX_LANES / VECTOR_LANES)
#define FOR_EACH_VECTOR(v, count) \
    _Pragma("GCC unroll 4") for (unsigned(v) = 0; (v) < (count); (v)++)

/* Vector types can only be named by typedef. */
typedef uint32_t dwords __attribute__((vector_size(VECTOR_BYTES), aligned(1), may_alias));
typedef uint64_t qwords __attribute__((vector_size(VECTOR_BYTES), aligned(1), may_alias));

static const dwords lane_numbers = {0, 1, 2, 3, 4, 5, 6, 7};

/* Constants in each handler. */
struct shape {
    enum soft_access access;
    unsigned address_bytes;
    unsigned vectors;
};

/* The lanes' addresses, from the start of a window. */
struct offsets {
    dwords lanes[MAX_VECTORS];
    dwords too_far; /* not 0 if one did not fit in a dword */
};

static ALWAYS_INLINE bool any(const dwords *vector)
{
    qwords halves = (qwords)*vector;

    halves |= __builtin_shufflevector(halves, halves, 2, 3, 0, 1);
    return halves[0] | halves[1];
}

static ALWAYS_INLINE uint64_t first_address(const struct soft_transfer *transfer,
                                            const uint8_t *values, struct shape shape)
{
    uint64_t value = 0;

    memcpy(&value, values, shape.address_bytes);
    return (value + transfer->address_offset) & transfer->address_mask;
}

static ALWAYS_INLINE void find_offsets(struct offsets *offsets,
                                       const struct soft_transfer *transfer, const uint8_t *values,
                                       uint64_t first, struct shape shape)
{
    offsets->too_far = (dwords){0};
    FOR_EACH_VECTOR(v, shape.vectors) {
        if (shape.address_bytes == sizeof(uint32_t)) {
            dwords addresses = ((const dwords *)values)[v] + (uint32_t)transfer->address_offset;

            offsets->lanes[v] = (addresses & (uint32_t)transfer->address_mask) - (uint32_t)first;
            continue;
        }

        const qwords *pair = (const qwords *)values + 2 * v;
        uint64_t offset = (int64_t)transfer->address_offset;
        dwords a = (dwords)(((pair[0] + offset) & transfer->address_mask) - first);
        dwords b = (dwords)(((pair[1] + offset) & transfer->address_mask) - first);

        offsets->lanes[v] = __builtin_shufflevector(a, b, 0, 2, 4, 6, 8, 10, 12, 14);
        offsets->too_far |= (a | b) & (dwords){0, ~0U, 0, ~0U, 0, ~0U, 0, ~0U};
    }
}

static ALWAYS_INLINE bool evenly_spaced(const struct offsets *offsets, uint32_t start,
                                        uint32_t step, struct shape shape)
{
    dwords differences = offsets->too_far;

    FOR_EACH_VECTOR(v, shape.vectors)
        differences |= (offsets->lanes[v] - start) ^ ((lane_numbers + v * VECTOR_LANES) * step);
    return !any(&differences);
}

static ALWAYS_INLINE bool none_past(const struct offsets *offsets, uint32_t last,
                                    struct shape shape)
{
    dwords past = offsets->too_far;

    FOR_EACH_VECTOR(v, shape.vectors)
        past |= (dwords)(offsets->lanes[v] > last);
    return !any(&past);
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

/* Registers are written in whole vectors, since the executor reads them so. */
static ALWAYS_INLINE void move_each(uint8_t *registers, uint8_t *memory,
                                    const struct offsets *offsets, unsigned count,
                                    struct shape shape)
{
    for (unsigned element = 0; element < count; element++, memory += sizeof(uint32_t)) {
        for (unsigned v = 0; v < shape.vectors; v++, registers += VECTOR_BYTES) {
            const uint8_t *places = (const uint8_t *)&offsets->lanes[v];

            if (shape.access == SOFT_READ) {
#define LANE(lane) dword_at(memory + dword_at(places, lane), 0)
                *(dwords *)registers = (dwords){LANE(0), LANE(1), LANE(2), LANE(3),
                                                LANE(4), LANE(5), LANE(6), LANE(7)};
#undef LANE
                continue;
            }
#pragma GCC unroll 8
            for (unsigned lane = 0; lane < VECTOR_LANES; lane++)
                memcpy(memory + dword_at(places, lane), registers + lane * sizeof(uint32_t),
                       sizeof(uint32_t));
        }
    }
}

static ALWAYS_INLINE bool move_dwords(const struct soft_message *message, struct soft_port *port,
                                      const struct soft_operands *operands, struct shape shape)
{
    const struct soft_transfer *transfer = &message->transfer;
    uint64_t address = first_address(transfer, operands->src0, shape);
    struct soft_window window;
    struct offsets offsets;

    if (operands->lanes != low_bits(shape.vectors * VECTOR_LANES))
        return soft_scatter(message, port, operands);
    if (!soft_window_open(&window, message, port, operands, address, shape.access))
        return false;
    find_offsets(&offsets, transfer, operands->src0, window.first, shape);

    uint8_t *registers = operands->dst;
    if (shape.access == SOFT_WRITE)
        registers =
            (uint8_t *)(message->send.src1_length ? operands->src1
                                                  : operands->src0 + transfer->data_position);

    uint64_t reach = MIN(window.direct_bytes, UINT32_MAX);
    uint32_t start = offsets.lanes[0][0], step = offsets.lanes[0][1] - start;
    unsigned count = transfer->element_count;
    uint64_t lane_bytes = count * sizeof(uint32_t);

    if (step == sizeof(uint32_t) && count == 1 &&
        (uint64_t)start + shape.vectors * VECTOR_BYTES <= reach &&
        evenly_spaced(&offsets, start, sizeof(uint32_t), shape)) {
        if (shape.access == SOFT_READ)
            copy_vectors(registers, window.map + start, shape);
        else
            copy_vectors(window.map + start, registers, shape);
    } else if (shape.access == SOFT_READ && step == 0 && start + lane_bytes <= reach &&
               evenly_spaced(&offsets, start, 0, shape)) {
        broadcast(registers, window.map + start, count, shape);
    } else if (lane_bytes <= reach && none_past(&offsets, reach - lane_bytes, shape)) {
        move_each(registers, window.map, &offsets, count, shape);
    } else {
        return soft_scatter(message, port, operands);
    }
    return true;
}

#if defined(__x86_64__)
#define WIDE __attribute__((target("avx2")))
#define HOST_IS_WIDE __builtin_cpu_supports("avx2")
#else
#define WIDE
#define HOST_IS_WIDE false
#endif

#define SHAPES_OF(X, access, address_bytes) \
    X(access, address_bytes, 1) X(access, address_bytes, 2) X(access, address_bytes, 4)
#define SHAPES(X)               \
    SHAPES_OF(X, SOFT_READ, 4)  \
    SHAPES_OF(X, SOFT_READ, 8)  \
    SHAPES_OF(X, SOFT_WRITE, 4) \
    SHAPES_OF(X, SOFT_WRITE, 8)

#define HANDLER(name, ...)                                                        \
    static bool name(const struct soft_message *message, struct soft_port *port,  \
                     const struct soft_operands *operands)                        \
    {                                                                             \
        return move_dwords(message, port, operands, (struct shape){__VA_ARGS__}); \
    }
#define X(access, bytes, vectors)                                            \
    HANDLER(portable_##access##_##bytes##_##vectors, access, bytes, vectors) \
    WIDE HANDLER(wide_##access##_##bytes##_##vectors, access, bytes, vectors)
SHAPES(X)
#undef X

static const struct {
    struct shape shape;
    soft_handler *portable, *wide;
} handlers[] = {
#define X(access, bytes, vectors)             \
    {{access, bytes, vectors},                \
     portable_##access##_##bytes##_##vectors, \
     wide_##access##_##bytes##_##vectors},
    SHAPES(X)
#undef X
};

soft_handler *soft_dword_handler(const struct soft_message *message)
{
    const struct soft_transfer *transfer = &message->transfer;
    unsigned src0_bytes = message->send.src0_length * message->grf_bytes;

    if (transfer->memory_bytes != sizeof(uint32_t) || transfer->channels || transfer->strided ||
        transfer->address_position || transfer->address_shift ||
        transfer->element_stride != transfer->lane_count * sizeof(uint32_t) ||
        (message->send.src1_length && transfer->data_position != src0_bytes))
        return NULL;

    for (size_t i = 0; i < ARRAY_SIZE(handlers); i++) {
        struct shape shape = handlers[i].shape;

        if (shape.access == transfer->access && shape.address_bytes == transfer->address_bytes &&
            shape.vectors * VECTOR_LANES == transfer->lane_count)
            return HOST_IS_WIDE ? handlers[i].wide : handlers[i].portable;
    }
    return NULL;
}
