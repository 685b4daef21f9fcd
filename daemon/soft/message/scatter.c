/* Gathers and scatters of any shape, lane by lane. eu/vector_transfer.c has the common ones. */
#include "soft/message/transfer.h"
#include "soft/message/window.h"

struct scatter {
    const struct soft_message *message;
    struct soft_port *port;
    struct soft_window window;
    uint32_t lanes;
    uint64_t addresses[TRANSFER_MAX_LANES];
};

static ALWAYS_INLINE bool gather_element(const struct scatter *scatter, unsigned offset,
                                         uint8_t *registers, unsigned memory_bytes,
                                         unsigned register_bytes)
{
    const struct soft_window window = scatter->window;
    unsigned shift = scatter->message->transfer.in_high_half ? 16 : 0;

    FOR_EACH_BIT(lane, scatter->lanes) {
        uint64_t address = scatter->addresses[lane] + offset, value = 0;

        if (LIKELY(soft_window_reaches(&window, address, memory_bytes))) {
            memcpy(&value, soft_window_pointer(&window, address), memory_bytes);
        } else {
            uint64_t distant = 0;

            if (!soft_window_move(&scatter->window, scatter->message, scatter->port, address,
                                  &distant, memory_bytes))
                return false;
            value = distant;
        }
        value <<= shift;
        memcpy(registers + lane * register_bytes, &value, register_bytes);
    }
    return true;
}

/* Where lanes overlap, which hardware leaves undefined, the last one wins. */
static ALWAYS_INLINE bool scatter_lanes(const struct scatter *scatter, uint64_t elements,
                                        uint8_t *registers, unsigned memory_bytes,
                                        unsigned register_bytes)
{
    const struct soft_transfer *transfer = &scatter->message->transfer;
    const struct soft_window window = scatter->window;

    if (transfer->in_high_half)
        registers += sizeof(uint16_t);
    FOR_EACH_BIT(lane, scatter->lanes) {
        uint8_t *value = registers + lane * register_bytes;

        for (uint64_t left = elements; left; left &= left - 1, value += transfer->element_stride) {
            uint64_t address = scatter->addresses[lane] + __builtin_ctzll(left) * memory_bytes;

            if (LIKELY(soft_window_reaches(&window, address, memory_bytes)))
                memcpy(soft_window_pointer(&window, address), value, memory_bytes);
            else if (!soft_window_move(&scatter->window, scatter->message, scatter->port, address,
                                       value, memory_bytes))
                return false;
        }
    }
    return true;
}

static ALWAYS_INLINE bool move_sized(const struct scatter *scatter, uint8_t *registers,
                                     unsigned memory_bytes, unsigned register_bytes)
{
    const struct soft_transfer *transfer = &scatter->message->transfer;
    uint64_t elements = transfer->channels ? transfer->channels : low_bits(transfer->element_count);

    if (transfer->access == SOFT_WRITE)
        return scatter_lanes(scatter, elements, registers, memory_bytes, register_bytes);
    for (; elements; elements &= elements - 1, registers += transfer->element_stride) {
        unsigned offset = __builtin_ctzll(elements) * memory_bytes;

        if (!gather_element(scatter, offset, registers, memory_bytes, register_bytes))
            return false;
    }
    return true;
}

/* Constant sizes turn each copy into one move. */
static bool move_elements(const struct scatter *scatter, uint8_t *registers)
{
    const struct soft_transfer *transfer = &scatter->message->transfer;
    bool extended = transfer->register_bytes > transfer->memory_bytes;

    switch (transfer->memory_bytes) {
    case 1:
        return extended ? move_sized(scatter, registers, 1, 4)
                        : move_sized(scatter, registers, 1, 1);
    case 2:
        return extended ? move_sized(scatter, registers, 2, 4)
                        : move_sized(scatter, registers, 2, 2);
    case 4:
        return move_sized(scatter, registers, 4, 4);
    default:
        return move_sized(scatter, registers, 8, 8);
    }
}

bool soft_scatter(const struct soft_message *message, struct soft_port *port,
                  const struct soft_operands *operands)
{
    const struct soft_transfer *transfer = &message->transfer;
    uint8_t spare[TRANSFER_MAX_PAYLOAD_BYTES];
    struct scatter scatter;

    scatter.message = message;
    scatter.port = port;
    scatter.lanes = soft_transfer_addresses(message, operands, scatter.addresses);
    if (!scatter.lanes)
        return true;
    if (!soft_window_open(&scatter.window, message, port, operands,
                          scatter.addresses[__builtin_ctz(scatter.lanes)], transfer->access))
        return false;
    if (transfer->access == SOFT_READ)
        return move_elements(&scatter, operands->dst);

    unsigned size = soft_transfer_data_bytes(transfer, transfer->element_count);
    return move_elements(&scatter, (uint8_t *)soft_payload_range(
                                       message, operands, transfer->data_position, size, spare));
}

bool soft_scatter_prepare(struct soft_message *message, struct error *error)
{
    const struct soft_transfer *transfer = &message->transfer;
    unsigned data_bytes = soft_transfer_data_bytes(transfer, transfer->element_count);
    bool reads = transfer->access == SOFT_READ;

    if (reads && !message->send.dst_length) {
        message->handler = soft_no_effect; /* a prefetch, which never faults */
        return true;
    }
    message->form = SOFT_FORM_SCATTER;
    message->handler = soft_scatter;
    return soft_message_check_lengths(message, transfer->data_position + (reads ? 0 : data_bytes),
                                      reads ? data_bytes : 0, error);
}
