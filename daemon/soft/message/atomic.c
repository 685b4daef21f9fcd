/* Atomic operations, and the untyped messages that carry them. */
#include "soft/message/atomic.h"

#include <inttypes.h>
#include <math.h>

#include "base/half.h"
#include "soft/message/transfer.h"
#include "soft/message/window.h"

enum soft_atomic soft_atomic_from_legacy(unsigned encoding)
{
    static const uint8_t operations[] = {
        [1] = SOFT_ATOMIC_AND,
        SOFT_ATOMIC_OR,
        SOFT_ATOMIC_XOR,
        SOFT_ATOMIC_STORE,
        SOFT_ATOMIC_INCREMENT,
        SOFT_ATOMIC_DECREMENT,
        SOFT_ATOMIC_ADD,
        SOFT_ATOMIC_SUBTRACT,
        SOFT_ATOMIC_REVERSE_SUBTRACT,
        SOFT_ATOMIC_SIGNED_MAX,
        SOFT_ATOMIC_SIGNED_MIN,
        SOFT_ATOMIC_UNSIGNED_MAX,
        SOFT_ATOMIC_UNSIGNED_MIN,
        SOFT_ATOMIC_COMPARE_EXCHANGE,
        SOFT_ATOMIC_PREDECREMENT,
    };

    return encoding < ARRAY_SIZE(operations) ? operations[encoding] : SOFT_ATOMIC_NONE;
}

enum soft_atomic soft_atomic_from_lsc(unsigned opcode)
{
    static const uint8_t operations[] = {
        [8] = SOFT_ATOMIC_INCREMENT,
        SOFT_ATOMIC_DECREMENT,
        SOFT_ATOMIC_LOAD,
        SOFT_ATOMIC_STORE,
        SOFT_ATOMIC_ADD,
        SOFT_ATOMIC_SUBTRACT,
        SOFT_ATOMIC_SIGNED_MIN,
        SOFT_ATOMIC_SIGNED_MAX,
        SOFT_ATOMIC_UNSIGNED_MIN,
        SOFT_ATOMIC_UNSIGNED_MAX,
        SOFT_ATOMIC_COMPARE_EXCHANGE,
        SOFT_ATOMIC_FLOAT_ADD,
        SOFT_ATOMIC_FLOAT_SUBTRACT,
        SOFT_ATOMIC_FLOAT_MIN,
        SOFT_ATOMIC_FLOAT_MAX,
        SOFT_ATOMIC_FLOAT_COMPARE_EXCHANGE,
        SOFT_ATOMIC_AND,
        SOFT_ATOMIC_OR,
        SOFT_ATOMIC_XOR,
        [33] = SOFT_ATOMIC_BFLOAT_ADD,
        SOFT_ATOMIC_BFLOAT_SUBTRACT,
        SOFT_ATOMIC_BFLOAT_MIN,
        SOFT_ATOMIC_BFLOAT_MAX,
        SOFT_ATOMIC_BFLOAT_COMPARE_EXCHANGE,
    };

    return opcode < ARRAY_SIZE(operations) ? operations[opcode] : SOFT_ATOMIC_NONE;
}

union float_bits {
    uint64_t bits;
    float as_float;
    double as_double;
};

static double to_double(uint64_t bits, unsigned bytes)
{
    union float_bits value = {bits};

    if (bytes == sizeof(double))
        return value.as_double;
    return bytes == sizeof(float) ? value.as_float : half_to_float(bits);
}

/* A double has more than twice a float's digits, so rounding a sum twice does no harm. */
static uint64_t from_double(double number, unsigned bytes)
{
    union float_bits value = {0};

    if (bytes == sizeof(double))
        value.as_double = number;
    else if (bytes == sizeof(float))
        value.as_float = (float)number;
    else
        value.bits = half_from_double(number);
    return value.bits;
}

/* Minimum and maximum prefer a number to a NaN, and put -0 below +0. */
static uint64_t combine_floats(enum soft_atomic operation, unsigned bytes, uint64_t old,
                               uint64_t first, uint64_t second)
{
    double a = to_double(old, bytes), b = to_double(first, bytes);

    switch (operation) {
    case SOFT_ATOMIC_FLOAT_ADD:
        return from_double(a + b, bytes);
    case SOFT_ATOMIC_FLOAT_SUBTRACT:
        return from_double(a - b, bytes);
    case SOFT_ATOMIC_FLOAT_MIN:
        return isnan(a) || b < a || (b == a && signbit(b)) ? first : old;
    case SOFT_ATOMIC_FLOAT_MAX:
        return isnan(a) || b > a || (b == a && !signbit(b)) ? first : old;
    default:
        return a == b ? second : old;
    }
}

static bool is_bfloat(enum soft_atomic operation)
{
    return (operation >= SOFT_ATOMIC_BFLOAT_ADD && operation <= SOFT_ATOMIC_BFLOAT_MAX) ||
           operation == SOFT_ATOMIC_BFLOAT_COMPARE_EXCHANGE;
}

/* A bfloat is the upper half of a float. A sum is rounded to even, which leaves a quiet NaN one. */
static uint64_t combine_bfloats(enum soft_atomic operation, uint64_t old, uint64_t first,
                                uint64_t second)
{
    enum soft_atomic on_floats = operation == SOFT_ATOMIC_BFLOAT_COMPARE_EXCHANGE
                                     ? SOFT_ATOMIC_FLOAT_COMPARE_EXCHANGE
                                     : operation - SOFT_ATOMIC_BFLOAT_ADD + SOFT_ATOMIC_FLOAT_ADD;
    uint64_t bits = combine_floats(on_floats, sizeof(float), old << 16, first << 16, second << 16);

    return (bits + INT16_MAX + (bits >> 16 & 1)) >> 16;
}

/* The values are zero-extended, and the result need not be. */
static ALWAYS_INLINE uint64_t combine(enum soft_atomic operation, unsigned bytes, uint64_t old,
                                      uint64_t first, uint64_t second)
{
    uint64_t sign = UINT64_C(1) << (bytes * 8 - 1);

    switch (operation) {
    case SOFT_ATOMIC_NONE:
    case SOFT_ATOMIC_LOAD:
        return old;
    case SOFT_ATOMIC_INCREMENT:
        return old + 1;
    case SOFT_ATOMIC_DECREMENT:
    case SOFT_ATOMIC_PREDECREMENT:
        return old - 1;
    case SOFT_ATOMIC_STORE:
        return first;
    case SOFT_ATOMIC_ADD:
        return old + first;
    case SOFT_ATOMIC_SUBTRACT:
        return old - first;
    case SOFT_ATOMIC_REVERSE_SUBTRACT:
        return first - old;
    case SOFT_ATOMIC_AND:
        return old & first;
    case SOFT_ATOMIC_OR:
        return old | first;
    case SOFT_ATOMIC_XOR:
        return old ^ first;
    case SOFT_ATOMIC_SIGNED_MIN:
        return (first ^ sign) < (old ^ sign) ? first : old;
    case SOFT_ATOMIC_SIGNED_MAX:
        return (first ^ sign) > (old ^ sign) ? first : old;
    case SOFT_ATOMIC_UNSIGNED_MIN:
        return MIN(old, first);
    case SOFT_ATOMIC_UNSIGNED_MAX:
        return MAX(old, first);
    case SOFT_ATOMIC_COMPARE_EXCHANGE:
        return old == first ? second : old;
    default:
        return is_bfloat(operation) ? combine_bfloats(operation, old, first, second)
                                    : combine_floats(operation, bytes, old, first, second);
    }
}

/* A sum needs no retries, which matters when host threads contend. */
#define UPDATE_SHARED(type)                                                                       \
    ({                                                                                            \
        _Atomic(type) *place = host;                                                              \
        type seen;                                                                                \
        if (is_sum) {                                                                             \
            seen = atomic_fetch_add(place, combine(operation, bytes, 0, first, 0));               \
        } else {                                                                                  \
            seen = *place;                                                                        \
            while (operation != SOFT_ATOMIC_LOAD &&                                               \
                   !atomic_compare_exchange_weak(place, &seen,                                    \
                                                 combine(operation, bytes, seen, first, second))) \
                ;                                                                                 \
        }                                                                                         \
        seen;                                                                                     \
    })

static ALWAYS_INLINE uint64_t apply(enum soft_atomic operation, unsigned bytes, void *host,
                                    uint64_t first, uint64_t second, bool one_host_thread)
{
    bool is_sum = operation == SOFT_ATOMIC_ADD || operation == SOFT_ATOMIC_SUBTRACT ||
                  operation == SOFT_ATOMIC_INCREMENT || operation == SOFT_ATOMIC_DECREMENT;
    uint64_t old = 0;

    if (one_host_thread) {
        memcpy(&old, host, bytes);

        uint64_t result = combine(operation, bytes, old, first, second);
        memcpy(host, &result, bytes);
    } else if (bytes == sizeof(uint16_t)) {
        old = UPDATE_SHARED(uint16_t);
    } else if (bytes == sizeof(uint32_t)) {
        old = UPDATE_SHARED(uint32_t);
    } else {
        old = UPDATE_SHARED(uint64_t);
    }
    return operation == SOFT_ATOMIC_PREDECREMENT ? (old - 1) & low_bits(bytes * 8) : old;
}

uint64_t soft_atomic_apply(enum soft_atomic operation, unsigned bytes, void *host, uint64_t first,
                           uint64_t second)
{
    uint64_t mask = low_bits(bytes * 8);

    return apply(operation, bytes, host, first & mask, second & mask, false);
}

/* The message's own, as constants where that pays. */
struct shape {
    enum soft_atomic operation;
    unsigned bytes;
    bool in_slm; /* which only one host thread at a time can reach */
};

static bool misaligned(struct soft_port *port, unsigned bytes, uint64_t address)
{
    return FAIL(&port->memory->error, ERROR_FAULT, NULL,
                "%u-byte atomic operation on misaligned address 0x%" PRIx64, bytes, address);
}

static ALWAYS_INLINE bool apply_to_lanes(const struct soft_message *message, struct soft_port *port,
                                         const struct soft_operands *operands, struct shape shape)
{
    const struct soft_transfer *transfer = &message->transfer;
    unsigned bytes = shape.bytes, register_bytes = MAX(bytes, sizeof(uint32_t));
    unsigned source_count = soft_atomic_source_count(shape.operation);
    uint64_t addresses[TRANSFER_MAX_LANES];
    uint8_t spare[2 * sizeof(addresses)], results[sizeof(addresses)];
    struct soft_window opened;

    uint32_t lanes = soft_transfer_addresses(message, operands, addresses);
    if (!lanes)
        return true;
    if (!soft_window_open(&opened, message, port, operands, addresses[__builtin_ctz(lanes)],
                          SOFT_WRITE))
        return false;

    const struct soft_window window = opened;
    const uint8_t *sources =
        soft_payload_range(message, operands, source_count ? transfer->data_position : 0,
                           soft_transfer_data_bytes(transfer, source_count), spare);
    FOR_EACH_BIT(lane, lanes) {
        uint64_t address = addresses[lane], values[2] = {0}, old = 0;
        uint8_t *host = NULL, *distant;

        if (LIKELY(soft_window_reaches(&window, address, bytes)))
            host = soft_window_pointer(&window, address);
        else if (soft_window_locate(&opened, message, port, address, bytes, &distant))
            host = distant;
        else
            return false;
        if (UNLIKELY((uintptr_t)host % bytes))
            return misaligned(port, bytes, window.base + address);

        for (unsigned i = 0; i < source_count; i++)
            memcpy(&values[i], sources + i * transfer->element_stride + lane * register_bytes,
                   bytes);
        if (LIKELY(host))
            old = apply(shape.operation, bytes, host, values[0], values[1], shape.in_slm);
        memcpy(results + lane * register_bytes, &old, register_bytes);
    }
    if (!message->send.dst_length)
        return true;

    /* Only now, as the response may overlap the sources. */
    FOR_EACH_BIT(lane, lanes)
        memcpy(operands->dst + lane * register_bytes, results + lane * register_bytes,
               register_bytes);
    port->shared->polled |= !shape.in_slm;
    return true;
}

#define HANDLER(name, operation, bytes)                                                          \
    static bool name(const struct soft_message *message, struct soft_port *port,                 \
                     const struct soft_operands *operands)                                       \
    {                                                                                            \
        if (message->transfer.target == SOFT_TARGET_SLM)                                         \
            return apply_to_lanes(message, port, operands,                                       \
                                  (struct shape){operation, bytes, true});                       \
        return apply_to_lanes(message, port, operands, (struct shape){operation, bytes, false}); \
    }
HANDLER(any_on_words, message->transfer.atomic_operation, sizeof(uint16_t))
HANDLER(any_on_dwords, message->transfer.atomic_operation, sizeof(uint32_t))
HANDLER(any_on_qwords, message->transfer.atomic_operation, sizeof(uint64_t))
HANDLER(add_dwords, SOFT_ATOMIC_ADD, sizeof(uint32_t))
HANDLER(increment_dwords, SOFT_ATOMIC_INCREMENT, sizeof(uint32_t))

bool soft_atomic_prepare(struct soft_message *message, struct error *error)
{
    struct soft_transfer *transfer = &message->transfer;
    enum soft_atomic operation = transfer->atomic_operation;

    if (operation == SOFT_ATOMIC_NONE)
        return FAIL(error, ERROR_FAULT, NULL, "its atomic operation is reserved");
    if (transfer->memory_bytes < sizeof(uint16_t) || transfer->register_bytes < sizeof(uint32_t) ||
        transfer->in_high_half ||
        (is_bfloat(operation) && transfer->memory_bytes != sizeof(uint16_t)))
        return FAIL(error, ERROR_FAULT, NULL, "its data size has no atomic operations");

    if (transfer->memory_bytes == sizeof(uint16_t))
        message->handler = any_on_words;
    else if (transfer->memory_bytes == sizeof(uint64_t))
        message->handler = any_on_qwords;
    else if (operation == SOFT_ATOMIC_ADD)
        message->handler = add_dwords;
    else
        message->handler = operation == SOFT_ATOMIC_INCREMENT ? increment_dwords : any_on_dwords;

    message->form = SOFT_FORM_ATOMIC;
    transfer->access = SOFT_WRITE;
    return soft_message_check_lengths(
        message,
        transfer->data_position +
            soft_transfer_data_bytes(transfer, soft_atomic_source_count(operation)),
        soft_transfer_data_bytes(transfer, message->send.dst_length ? 1 : 0), error);
}
