/* SPDX-License-Identifier: MIT */
/* Chooses the vector handler for a load or a store. */
#include "soft/eu/operand.h"
#include "soft/eu/transfer.h"
#include "soft/message/transfer.h"

static const struct eu_transfer_handlers *const paths[EU_PATH_COUNT] = {
    [EU_PATH_PORTABLE] = &eu_transfer_portable,
#ifdef __x86_64__
    [EU_PATH_AVX2] = &eu_transfer_avx2,
    [EU_PATH_AVX512] = &eu_transfer_avx512,
#endif
};

bool eu_suits_vectors(const struct soft_message *message)
{
    const struct soft_transfer *transfer = &message->transfer;
    unsigned src0_bytes = message->send.src0_length * message->grf_bytes;

    return message->form == SOFT_FORM_SCATTER && !transfer->channels && !transfer->strided &&
           !transfer->in_high_half && !transfer->address_position && !transfer->address_shift &&
           !transfer->is_indexed &&
           transfer->address_bytes == (transfer->target == SOFT_TARGET_FLAT ? 8 : 4) &&
           message->send.lane_count <= transfer->lane_count &&
           transfer->lane_count * transfer->address_bytes <= src0_bytes &&
           transfer->register_bytes >= sizeof(uint32_t) &&
           (transfer->memory_bytes >= sizeof(uint32_t) || transfer->element_count == 1) &&
           (!message->send.src1_length || transfer->data_position == src0_bytes);
}

bool eu_is_plain_block_load(const struct soft_message *message)
{
    const struct soft_transfer *transfer = &message->transfer;

    return message->form == SOFT_FORM_BLOCK && transfer->access == SOFT_READ &&
           !transfer->is_indexed && transfer->block_bytes % sizeof(uint32_t) == 0 &&
           (transfer->block_mask == SOFT_BLOCK_WHOLE ||
            message->send.lane_count >= SOFT_MIN_MASK_LANES);
}

enum eu_elements eu_elements_of(const struct soft_transfer *transfer)
{
    return transfer->memory_bytes == 1    ? EU_ONE_BYTE
           : transfer->memory_bytes == 2  ? EU_ONE_WORD
           : transfer->memory_bytes == 8  ? EU_QWORDS
           : transfer->element_count == 1 ? EU_ONE_DWORD
                                          : EU_DWORDS;
}

/* Whether the data for one vector of lanes can land on the addresses of a later one. */
static bool overwrites_addresses(const struct eu_op *op)
{
    const struct soft_transfer *transfer = &op->message->transfer;
    bool is_in_place = op->dst == op->src[0] && transfer->element_count == 1 &&
                       transfer->register_bytes <= transfer->address_bytes;

    return transfer->access == SOFT_READ && !is_in_place &&
           eu_ranges_overlap(op->src[0], transfer->lane_count * transfer->address_bytes, op->dst,
                             soft_transfer_data_bytes(transfer, transfer->element_count));
}

EU_HANDLER(run_copy_addresses)
{
    const struct soft_transfer *transfer = &op->message->transfer;

    memcpy(thread->registers.temporaries[0], eu_at(thread, op->src[0]),
           (size_t)transfer->lane_count * transfer->address_bytes);
    return true;
}

EU_HANDLER(run_index_addresses)
{
    const struct soft_operands operands = {.src0 = eu_at(thread, op->src[0]),
                                           .scalars = thread->registers.scalar};
    const unsigned lanes = op->message->send.lane_count;
    uint64_t *addresses = (uint64_t *)thread->registers.temporaries[0];

    soft_index_addresses(op->message, &operands, lanes, addresses);
    if (op->message->transfer.target != SOFT_TARGET_FLAT) {
        for (unsigned lane = 0; lane < lanes; lane++)
            memcpy((uint32_t *)addresses + lane, &(uint32_t){addresses[lane]}, sizeof(uint32_t));
    }
    return true;
}

/* Turns a sendg into one operation that works out its addresses, and one that sends those as they
 * are, which it returns. */
static struct eu_op *split_off_indexing(struct eu_builder *builder,
                                        const struct isa_instruction *instruction, struct eu_op *op)
{
    struct eu_op *plain = eu_emit(builder, instruction, op->run);
    struct soft_message *message = ARENA_NEW(builder->arena, struct soft_message, 1);
    struct soft_transfer *transfer = &message->transfer;

    *message = *op->message;
    transfer->is_indexed = false;
    transfer->address_shift = transfer->address_offset = 0;
    transfer->address_bytes =
        transfer->target == SOFT_TARGET_FLAT ? sizeof(uint64_t) : sizeof(uint32_t);
    message->send.src0_length =
        div_round_up(instruction->lanes * transfer->address_bytes, message->grf_bytes);
    if (message->form == SOFT_FORM_SCATTER)
        transfer->data_position = message->send.src0_length * message->grf_bytes;

    *plain = *op;
    plain->message = message;
    plain->src[0] = EU_OFFSET(temporaries);
    op->run = run_index_addresses;
    return plain;
}

static bool has_only_addresses_in_src0(const struct soft_message *message)
{
    const struct soft_transfer *transfer = &message->transfer;

    if (transfer->access == SOFT_READ)
        return message->form == SOFT_FORM_SCATTER || message->form == SOFT_FORM_BLOCK;
    return message->form == SOFT_FORM_SCATTER &&
           transfer->data_position == message->send.src0_length * message->grf_bytes;
}

void eu_lower_transfer(struct eu_builder *builder, const struct isa_instruction *instruction,
                       struct eu_op *op)
{
    if (op->message->transfer.is_indexed) {
        if (!paths[builder->target->path] || !has_only_addresses_in_src0(op->message))
            return;
        op = split_off_indexing(builder, instruction, op);
    }

    const struct soft_message *message = op->message;
    const struct soft_transfer *transfer = &message->transfer;
    enum eu_path path = builder->target->path;

    if (paths[path] && eu_is_plain_block_load(message)) {
        op->run = paths[path]->load_block;
        return;
    }
    while (paths[path] && instruction->lanes < paths[path]->lanes)
        path--;
    if (!paths[path] || !eu_suits_vectors(message))
        return;

    if (instruction->lanes > paths[path]->lanes && overwrites_addresses(op)) {
        struct eu_op *load = eu_emit(builder, instruction, op->run);

        *load = *op;
        op->run = run_copy_addresses;
        op = load;
        op->src[0] = EU_OFFSET(temporaries);
    }
    if (!message->send.src1_length)
        op->src[1] = op->src[0] + transfer->data_position;
    op->run = paths[path]->handlers[transfer->access][transfer->target == SOFT_TARGET_FLAT]
                                   [eu_elements_of(transfer)];
}
