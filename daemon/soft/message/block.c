/* Messages that move whole registers to or from one address: blocks, and spills to scratch. */
#include <inttypes.h>

#include "soft/message/footprint.h"
#include "soft/message/window.h"

#define MAX_BLOCK_BYTES 512

/* A header holds a scratch surface's offset in units of 64 bytes. */
#define SCRATCH_STATE_UNIT_BYTES 64

/* A bit for each dword of the block to move. The mask goes by a dword's place in the registers, and
 * repeats over a longer block. Bits past the block's end are set. */
static uint32_t enabled_dwords(const struct soft_message *message,
                               const struct soft_operands *operands)
{
    const struct soft_transfer *transfer = &message->transfer;
    enum soft_block_mask mask = transfer->block_mask;
    uint32_t dwords = operands->lanes;

    if (mask == SOFT_BLOCK_WHOLE)
        return UINT32_MAX;
    if (mask == SOFT_BLOCK_BY_HEADER)
        mask =
            range_get(dword_at(operands->src0, HEADER_BUFFER_BASE_DWORD), HEADER_MASKS_DWORDS_RANGE)
                ? SOFT_BLOCK_DWORDS
                : SOFT_BLOCK_OWORDS;

    for (unsigned width = MAX(message->send.lane_count, SOFT_MIN_MASK_LANES); width < 32;
         width *= 2)
        dwords |= dwords << width;
    if (mask == SOFT_BLOCK_OWORDS && dwords != UINT32_MAX) {
        FOR_EACH_BIT(dword, dwords)
            dwords |= (uint32_t)low_bits(4) << align_down(dword, 4);
    }
    dwords >>= transfer->data_position % message->grf_bytes / sizeof(uint32_t);
    return dwords | ~low_bits(MIN(transfer->block_bytes / sizeof(uint32_t), 32));
}

/* Bounds apply to each dword. `dwords` has a bit for each one to move, and repeats after 32. */
static bool move_dwords(const struct soft_window *window, const struct soft_message *message,
                        struct soft_port *port, uint64_t address, uint8_t *registers,
                        uint32_t dwords)
{
    const struct soft_transfer *transfer = &message->transfer;

    for (unsigned done = 0; done < transfer->block_bytes; done += sizeof(uint32_t)) {
        unsigned size = MIN(sizeof(uint32_t), transfer->block_bytes - done);

        if (!(dwords >> done / sizeof(uint32_t) % 32 & 1))
            continue;
        if (!soft_window_reaches(window, address + done, size)) {
            if (!soft_window_move(window, message, port, address + done, registers + done, size))
                return false;
        } else if (transfer->access == SOFT_READ) {
            memcpy(registers + done, soft_window_pointer(window, address + done), size);
        } else {
            memcpy(soft_window_pointer(window, address + done), registers + done, size);
        }
    }
    return true;
}

static ALWAYS_INLINE bool move_block(const struct soft_window *window,
                                     const struct soft_message *message, struct soft_port *port,
                                     const struct soft_operands *operands, uint64_t address,
                                     uint32_t dwords)
{
    const struct soft_transfer *transfer = &message->transfer;
    unsigned size = transfer->block_bytes;
    uint8_t spare[MAX_BLOCK_BYTES];
    uint8_t *registers = transfer->access == SOFT_READ
                             ? operands->dst + transfer->data_position
                             : (uint8_t *)soft_payload_range(message, operands,
                                                             transfer->data_position, size, spare);

    if (dwords != UINT32_MAX || !soft_window_reaches(window, address, size))
        return move_dwords(window, message, port, address, registers, dwords);
    if (transfer->access == SOFT_READ)
        memcpy(registers, soft_window_pointer(window, address), size);
    else
        memcpy(soft_window_pointer(window, address), registers, size);
    return true;
}

static uint64_t block_address(const struct soft_message *message,
                              const struct soft_operands *operands)
{
    uint64_t address;

    if (!message->transfer.is_indexed)
        return soft_block_address(&message->transfer, operands->src0);
    soft_index_addresses(message, operands, 1, &address);
    return address;
}

static bool run_block(const struct soft_message *message, struct soft_port *port,
                      const struct soft_operands *operands)
{
    const struct soft_transfer *transfer = &message->transfer;
    uint64_t address = block_address(message, operands);
    struct soft_window window;

    if (!operands->lanes)
        return true;
    return soft_window_open(&window, message, port, operands, address, transfer->access) &&
           move_block(&window, message, port, operands, address, enabled_dwords(message, operands));
}

struct soft_surface soft_scratch_surface(const struct soft_operands *operands)
{
    uint32_t base = dword_at(operands->src0, HEADER_BUFFER_BASE_DWORD);

    return (struct soft_surface){
        SOFT_SURFACE_STATE_HEAP,
        range_get(base, HEADER_BUFFER_BASE_RANGE) * SCRATCH_STATE_UNIT_BYTES,
    };
}

static uint64_t scratch_address(const struct soft_transfer *transfer, const uint8_t *header)
{
    uint32_t base = dword_at(header, HEADER_BUFFER_BASE_DWORD);

    if (transfer->target == SOFT_TARGET_SURFACE)
        return transfer->address_offset;
    return (uint64_t)transfer->address_offset + (base & range_mask(HEADER_BUFFER_BASE_RANGE));
}

static bool run_scratch_block(const struct soft_message *message, struct soft_port *port,
                              const struct soft_operands *operands)
{
    const struct soft_transfer *transfer = &message->transfer;
    const struct soft_bindings *bindings = &port->memory->bindings;
    uint64_t address = scratch_address(transfer, operands->src0);
    uint64_t scratch_bytes = bindings->scratch_bytes;
    struct soft_window window;

    if (transfer->target == SOFT_TARGET_SURFACE) {
        if (!soft_window_of_surface(&window, port, soft_scratch_surface(operands),
                                    transfer->access))
            return false;
        scratch_bytes = window.limit;
    } else {
        soft_window_of_general_heap(&window, port, address, transfer->access);
    }

    /* Hardware would lose the registers silently. */
    if (!range_fits(transfer->address_offset, transfer->block_bytes, scratch_bytes))
        return FAIL(&port->memory->error, ERROR_FAULT, NULL,
                    "spill at offset %" PRId32 " of a thread's scratch space, which has %" PRIu64
                    " bytes",
                    transfer->address_offset, scratch_bytes);
    return move_block(&window, message, port, operands, address, enabled_dwords(message, operands));
}

unsigned soft_block_pieces(const struct soft_message *message, const struct soft_operands *operands,
                           struct soft_piece *pieces)
{
    const struct soft_transfer *transfer = &message->transfer;
    uint64_t address = message->form == SOFT_FORM_BLOCK ? block_address(message, operands)
                                                        : scratch_address(transfer, operands->src0);
    uint32_t dwords = enabled_dwords(message, operands);
    unsigned count = 0;

    for (unsigned done = 0; done < transfer->block_bytes; done += sizeof(uint32_t)) {
        if (dwords >> done / sizeof(uint32_t) % 32 & 1)
            pieces[count++] =
                (struct soft_piece){address + done, transfer->data_position + done,
                                    MIN(sizeof(uint32_t), transfer->block_bytes - done)};
    }
    return count;
}

bool soft_block_prepare(struct soft_message *message, enum soft_form form, struct error *error)
{
    const struct soft_transfer *transfer = &message->transfer;
    unsigned data_end = transfer->data_position + transfer->block_bytes;

    if (!transfer->block_bytes || transfer->block_bytes > MAX_BLOCK_BYTES)
        return FAIL(error, ERROR_FAULT, NULL, "its block size is reserved");
    if (!message->send.src0_length)
        return FAIL(error, ERROR_FAULT, NULL, "it has no address");

    if (transfer->access == SOFT_READ && !message->send.dst_length) {
        message->handler = soft_no_effect; /* a prefetch, which never faults */
        return true;
    }
    message->form = form;
    message->handler = form == SOFT_FORM_BLOCK ? run_block : run_scratch_block;
    return transfer->access == SOFT_WRITE ? soft_message_check_lengths(message, data_end, 0, error)
                                          : soft_message_check_lengths(message, 0, data_end, error);
}
