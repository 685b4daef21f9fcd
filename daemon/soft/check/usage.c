/* SPDX-License-Identifier: MIT */
/* It reads straight on from the load, and follows no branch. So it can miss a use, and then we may
 * miss a race. */
#include "soft/check/usage.h"

#include "soft/eu/operand.h"

enum {
    MAX_INSTRUCTIONS = 1024,
    MAX_RESPONSE_BYTES = 32 * EU_MAX_GRF_BYTES,
    /* For a dpas, and a send whose descriptor is computed. */
    GUESSED_REGISTERS = 8,
};

enum fate {
    FATE_UNUSED,
    FATE_OPEN,
    FATE_USED,
};

struct scan {
    const struct eu_target *target;
    unsigned first, size; /* of the response, in struct eu_registers */
    unsigned open_count;
    uint8_t fates[MAX_RESPONSE_BYTES];
};

static void settle(struct scan *scan, unsigned offset, unsigned size, enum fate fate)
{
    for (unsigned at = MAX(offset, scan->first); at < MIN(offset + size, scan->first + scan->size);
         at++) {
        if (scan->fates[at - scan->first] == FATE_OPEN) {
            scan->fates[at - scan->first] = fate;
            scan->open_count--;
        }
    }
}

static void settle_registers(struct scan *scan, const struct isa_operand *operand, unsigned count,
                             enum fate fate)
{
    if (operand->file == ISA_FILE_GRF)
        settle(scan, eu_operand_offset(scan->target, operand), count * scan->target->grf_bytes,
               fate);
}

static void settle_region(struct scan *scan, const struct isa_operand *operand, unsigned lanes,
                          enum fate fate)
{
    const unsigned bytes = eu_type_bytes(operand->type);

    if (operand->file != ISA_FILE_GRF || !operand->region.width)
        return;
    for (unsigned lane = 0; lane < lanes; lane++)
        settle(scan,
               eu_operand_offset(scan->target, operand) +
                   eu_region_element(operand->region, lane) * bytes,
               bytes, fate);
}

static void follow_send(struct scan *scan, const struct isa_instruction *instruction)
{
    const struct soft_send send =
        eu_describe_send(scan->target, instruction, instruction->send.descriptor, 0);
    const bool is_computed = instruction->send.descriptor_in_register;

    settle_registers(scan, &instruction->src[0], is_computed ? GUESSED_REGISTERS : send.src0_length,
                     FATE_USED);
    settle_registers(scan, &instruction->src[1],
                     instruction->send.src1_length_in_register ? GUESSED_REGISTERS
                                                               : send.src1_length,
                     FATE_USED);
    settle_registers(scan, &instruction->dst, send.dst_length, FATE_UNUSED);
}

/* Returns whether the thread can get past it. */
static bool follow(struct scan *scan, const struct isa_instruction *instruction)
{
    const bool sends = instruction->opcode == ISA_OP_SEND || instruction->opcode == ISA_OP_SENDC;
    const bool is_dpas = instruction->opcode == ISA_OP_DPAS || instruction->opcode == ISA_OP_DPASW;

    for (unsigned i = 0; i < instruction->source_count; i++) {
        const struct isa_operand *source = &instruction->src[i];

        if (source->file == ISA_FILE_INDIRECT || source->file == ISA_FILE_SCALAR)
            settle(scan, scan->first, scan->size, FATE_USED);
        else if (is_dpas)
            settle_registers(scan, source, GUESSED_REGISTERS, FATE_USED);
        else if (!sends)
            settle_region(scan, source, instruction->lanes, FATE_USED);
    }
    if (sends)
        follow_send(scan, instruction);
    else if (!instruction->predicate || instruction->opcode == ISA_OP_SEL)
        settle_region(scan, &instruction->dst, instruction->lanes, FATE_UNUSED);
    return instruction->opcode != ISA_OP_ILLEGAL && !(sends && instruction->send.end_of_thread);
}

static void open_bytes(struct scan *scan, unsigned position, unsigned size)
{
    for (unsigned at = position; at < MIN(position + size, scan->size); at++) {
        scan->open_count += scan->fates[at] != FATE_OPEN;
        scan->fates[at] = FATE_OPEN;
    }
}

static void open_response(struct scan *scan, const struct soft_message *message)
{
    const struct soft_transfer *transfer = &message->transfer;

    if (!soft_has_lanes(message)) {
        open_bytes(scan, transfer->data_position, transfer->block_bytes);
        return;
    }
    for (unsigned element = 0; element < transfer->element_count; element++)
        open_bytes(scan, element * transfer->element_stride,
                   transfer->lane_count * transfer->register_bytes);
}

static const bool *find_usage(struct check_thread *thread, const struct soft_message *message,
                              const struct soft_operands *operands)
{
    struct checker *checker = thread->checker;
    struct scan scan = {
        thread->eu->target,
        .first = operands->dst - eu_at(thread->eu, 0),
        .size = message->send.dst_length * message->grf_bytes,
    };
    struct isa_instruction instruction = *thread->step->instruction;
    uint32_t ip = thread->step->ip;

    open_response(&scan, message);
    for (unsigned count = 0; scan.open_count && count < MAX_INSTRUCTIONS; count++) {
        ip += instruction.size_bytes;
        if (!eu_peek(checker->memory, ip, &instruction) || !follow(&scan, &instruction))
            break;
    }
    if (!memchr(scan.fates, FATE_USED, scan.size))
        return NULL;

    bool *usage = ARENA_NEW(&checker->watch->arena, bool, scan.size);
    for (unsigned at = 0; at < scan.size; at++)
        usage[at] = scan.fates[at] == FATE_USED;
    return usage;
}

/* One element of a byte or a word has no room for a hole. */
static bool may_have_holes(const struct soft_message *message)
{
    const struct soft_transfer *transfer = &message->transfer;

    return message->form == SOFT_FORM_BLOCK ||
           (message->form == SOFT_FORM_SCATTER &&
            (transfer->element_count > 1 || transfer->memory_bytes >= sizeof(uint32_t)));
}

const bool *usage_of_load(struct check_thread *thread, const struct soft_message *message,
                          const struct soft_operands *operands)
{
    struct site *site = thread->site;

    if (!site->number || !may_have_holes(message))
        return NULL;
    if (!site->usage_registers) {
        site->usage_registers = message->send.dst_length;
        site->usage = find_usage(thread, message, operands);
    }
    return site->usage_registers == message->send.dst_length ? site->usage : NULL;
}
