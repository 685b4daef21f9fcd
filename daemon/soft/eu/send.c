/* The instructions that reach beyond the thread: send, wait and sync. */
#include <string.h>

#include "soft/eu/accumulator.h"
#include "soft/eu/gang.h"
#include "soft/eu/observer.h"
#include "soft/eu/operand.h"
#include "soft/eu/transfer.h"
#include "soft/eu/translate.h"
#include "soft/message/footprint.h"
#include "soft/router/router.h"

/* Fields of the descriptor and the extended descriptor. Lengths are in registers. */
enum {
    SRC0_LENGTH_SHIFT = 25,
    SRC0_LENGTH_BITS = 4,
    DST_LENGTH_SHIFT = 20,
    DST_LENGTH_BITS = 5,
    SRC1_LENGTH_SHIFT = 6,
    SFID_BITS = 4,
};

/* A message, with where its registers are. */
struct eu_send {
    struct soft_message message;
    uint16_t dst, src[2];
    bool is_valid;
};

static uint32_t address_dword(const struct eu_thread *thread, unsigned index)
{
    uint32_t value;

    memcpy(&value, &thread->registers.address[2 * index], sizeof(value));
    return value;
}

static bool is_indirect(const struct isa_instruction *instruction)
{
    return instruction->dst.file == ISA_FILE_INDIRECT ||
           instruction->src[0].file == ISA_FILE_INDIRECT ||
           instruction->src[1].file == ISA_FILE_INDIRECT;
}

static bool sends_zeros(const struct isa_instruction *instruction)
{
    return instruction->send.is_general && instruction->src[0].file == ISA_FILE_NULL;
}

/* The descriptor has no lengths. That of a response follows from what it asks for. */
static struct soft_send describe_general_send(const struct eu_target *target,
                                              const struct isa_instruction *instruction)
{
    const struct isa_send *fields = &instruction->send;
    const unsigned address_length =
        div_round_up(instruction->lanes * sizeof(uint64_t), target->grf_bytes);
    struct soft_send send = {
        .descriptor = fields->descriptor,
        .extended_descriptor = fields->extended,
        .sfid = fields->sfid,
        .lane_count = instruction->lanes,
        .src0_length = fields->src0_length,
        .src1_length = fields->src1_length,
        .end_of_thread = fields->end_of_thread,
        .is_general = true,
        .scalars = {fields->scalars[0], fields->scalars[1]},
    };

    if (instruction->src[0].file == ISA_FILE_NULL && !send.src0_length)
        send.src0_length = address_length;
    if (instruction->dst.file == ISA_FILE_NULL)
        return send;

    /* The longest get what registers there are, and check for themselves whether those will do. */
    const unsigned length = soft_general_response_length(&send, target->grf_bytes);
    const int room = (int)target->grf_count - instruction->dst.number;

    send.dst_length = length < SOFT_MAX_LENGTH ? length : (unsigned)CLAMP(room, 1, SOFT_MAX_LENGTH);
    return send;
}

struct soft_send eu_describe_send(const struct eu_target *target,
                                  const struct isa_instruction *instruction, uint32_t descriptor,
                                  uint32_t extended)
{
    const struct isa_send *send = &instruction->send;

    if (send->is_general)
        return describe_general_send(target, instruction);

    unsigned src1_bits = target->generation->eu.src1_length_bits;
    unsigned src1_length = send->src1_length_in_register
                               ? extended >> SRC1_LENGTH_SHIFT & low_bits(src1_bits)
                               : send->src1_length;
    unsigned dst_length = descriptor >> DST_LENGTH_SHIFT & low_bits(DST_LENGTH_BITS);
    bool has_src1 =
        instruction->src[1].file != ISA_FILE_NONE && instruction->src[1].file != ISA_FILE_NULL;

    return (struct soft_send){
        .descriptor = descriptor,
        .extended_descriptor = send->extended,
        .extended_in_register = send->extended_in_register,
        .extended_is_surface_offset = send->extended_is_surface_offset,
        .sfid = send->sfid,
        .lane_count = instruction->lanes,
        .src0_length = descriptor >> SRC0_LENGTH_SHIFT & low_bits(SRC0_LENGTH_BITS),
        .src1_length = has_src1 ? src1_length : 0,
        .dst_length = instruction->dst.file == ISA_FILE_NULL ? 0 : dst_length,
        .end_of_thread = send->end_of_thread,
    };
}

/* `thread` is needed only for an indirect operand. */
static bool locate(const struct eu_target *target, const struct eu_thread *thread,
                   struct isa_operand operand, unsigned length, uint16_t *offset,
                   struct error *error)
{
    *offset = EU_OFFSET(grf);
    if (!length || operand.file == ISA_FILE_NULL)
        return true;
    if (operand.file == ISA_FILE_INDIRECT && thread) {
        unsigned word = operand.address_word % ARRAY_SIZE(thread->registers.address);
        uint16_t byte = thread->registers.address[word] + operand.address_offset;

        if (byte / target->grf_bytes >= target->grf_count)
            return FAIL(error, ERROR_FAULT, NULL, "an indirect message lies past the registers");
        operand = (struct isa_operand){.file = ISA_FILE_GRF, .number = byte / target->grf_bytes};
    }
    if (operand.file != ISA_FILE_GRF)
        return FAIL(error, ERROR_FAULT, NULL, "a message must be in general registers");

    operand.byte = 0;
    *offset = eu_operand_offset(target, &operand);
    return eu_check_range(target, &operand, length * target->grf_bytes, error);
}

static bool resolve(const struct eu_target *target, const struct eu_thread *thread,
                    const struct isa_instruction *instruction, const struct soft_send *send,
                    struct eu_send *resolved, struct error *error)
{
    unsigned src0_length = instruction->src[0].file == ISA_FILE_SCALAR ? 0 : send->src0_length;

    return locate(target, thread, instruction->dst, send->dst_length, &resolved->dst, error) &&
           locate(target, thread, instruction->src[0], src0_length, &resolved->src[0], error) &&
           locate(target, thread, instruction->src[1], send->src1_length, &resolved->src[1],
                  error) &&
           soft_message_decode(&resolved->message, target->generation, send, error);
}

/* Returns false. */
static __attribute__((cold)) bool blame(struct eu_thread *thread, const struct eu_op *op,
                                        const struct soft_message *message,
                                        const struct soft_operands *operands)
{
    uint64_t address = thread->port->memory->view.refused_address;

    if (op->mask != EU_MASK_ALL)
        thread->blamed_lanes = UINT32_C(1)
                               << (op->first_lane + soft_blame_lane(message, operands, address));
    return false;
}

static ALWAYS_INLINE bool send_lanes(struct eu_thread *thread, const struct eu_op *op,
                                     uint32_t lanes)
{
    const struct soft_operands operands = {
        .src0 = eu_at(thread, op->src[0]),
        .src1 = eu_at(thread, op->src[1]),
        .dst = eu_at(thread, op->dst),
        .lanes = lanes,
        .extended_descriptor = dword_at(eu_at(thread, op->src[2]), 0),
        .scalars = thread->registers.scalar,
    };

    return LIKELY(op->message->handler(op->message, thread->port, &operands)) ||
           blame(thread, op, op->message, &operands) || eu_halt(thread, op, EU_STOP_FAULT);
}

bool eu_send_lanes(struct eu_thread *thread, const struct eu_op *op, uint32_t lanes)
{
    return send_lanes(thread, op, lanes);
}

static void run_send(struct eu_gang *gang, const struct eu_op *op)
{
    EU_FOR_EACH_THREAD(thread, gang) {
        if (UNLIKELY(!send_lanes(thread, op, eu_op_enabled(thread, op)))) {
            gang->has_faulted = true;
            return;
        }
    }
    eu_next(gang, op);
}

/* From Xe3 on, a send can collect a payload from the registers that s0 lists. */
static bool gather_payload(struct eu_thread *thread, const struct isa_operand *list,
                           unsigned length, uint8_t *payload)
{
    const struct eu_target *target = thread->target;

    if (!eu_check_range(target, list, length, eu_error(thread)))
        return false;
    memset(payload + length * target->grf_bytes, 0, SOFT_REGISTER_SLACK_BYTES);
    for (unsigned i = 0; i < length; i++) {
        struct isa_operand source = {
            .file = ISA_FILE_GRF,
            .number = eu_at(thread, eu_operand_offset(target, list))[i],
        };

        if (!eu_check_range(target, &source, target->grf_bytes, eu_error(thread)))
            return false;
        memcpy(payload + i * target->grf_bytes, eu_at(thread, eu_operand_offset(target, &source)),
               target->grf_bytes);
    }
    return true;
}

/* A send whose descriptor, lengths or registers are known only now. */
static bool send_computed(struct eu_thread *thread, const struct eu_op *op)
{
    const struct isa_instruction *instruction = op->instruction;
    uint32_t extended = address_dword(thread, instruction->send.extended_dword);
    uint32_t descriptor = instruction->send.descriptor_in_register ? address_dword(thread, 0)
                                                                   : instruction->send.descriptor;
    struct soft_send send = eu_describe_send(thread->target, instruction, descriptor, extended);
    uint8_t payload[SOFT_MAX_LENGTH * EU_MAX_GRF_BYTES + SOFT_REGISTER_SLACK_BYTES];
    struct eu_send *last = op->last_send;

    if (instruction->send.sfid_in_register &&
        !isa_decode_sfid(thread->target->generation->isa, extended & low_bits(SFID_BITS),
                         &send.sfid))
        return FAIL(eu_error(thread), ERROR_FAULT, NULL, "a0 names a reserved shared function");
    if (!last->is_valid || last->message.send.descriptor != descriptor ||
        last->message.send.sfid != send.sfid ||
        last->message.send.src1_length != send.src1_length || is_indirect(instruction))
        last->is_valid =
            resolve(thread->target, thread, instruction, &send, last, eu_error(thread));
    if (!last->is_valid)
        return false;

    struct soft_operands operands = {
        .src0 = eu_at(thread, last->src[0]),
        .src1 = eu_at(thread, last->src[1]),
        .dst = eu_at(thread, last->dst),
        .lanes = eu_op_enabled(thread, op),
        .extended_descriptor = extended,
        .scalars = thread->registers.scalar,
    };
    if (instruction->src[0].file == ISA_FILE_SCALAR) {
        if (!gather_payload(thread, &instruction->src[0], send.src0_length, payload))
            return false;
        operands.src0 = payload;
    } else if (sends_zeros(instruction)) {
        operands.src0 = memset(payload, 0, sizeof(payload));
    }
    bool sent = thread->observer ? thread->observer->send(thread, &last->message, &operands)
                                 : last->message.handler(&last->message, thread->port, &operands);
    return sent || blame(thread, op, &last->message, &operands);
}

EU_HANDLER(run_computed_send)
{
    return send_computed(thread, op) || eu_halt(thread, op, EU_STOP_FAULT);
}

EU_HANDLER(run_end_of_thread)
{
    return eu_halt(thread, op, EU_STOP_END);
}

/* The dword that tells apart the surfaces that threads name. Where they have no say, any will do
 * that is the same in all of them. */
static uint16_t surface_name_offset(const struct isa_send *send, const struct soft_message *message)
{
    if (send->extended_in_register)
        return EU_OFFSET(address) + send->extended_dword * sizeof(uint32_t);
    if (send->is_general && message->transfer.target == SOFT_TARGET_SURFACE)
        return EU_OFFSET(scalar) + send->scalars[0].byte;
    return EU_OFFSET(masks[EU_MASK_ALL]);
}

bool eu_translate_send(struct eu_builder *builder, const struct isa_instruction *instruction,
                       struct error *error)
{
    const struct isa_send *fields = &instruction->send;
    struct eu_send *resolved = ARENA_NEW(builder->arena, struct eu_send, 1);
    struct soft_send send = eu_describe_send(builder->target, instruction, fields->descriptor, 0);
    bool is_computed = fields->descriptor_in_register || fields->src1_length_in_register ||
                       fields->sfid_in_register || instruction->src[0].file == ISA_FILE_SCALAR ||
                       is_indirect(instruction) || sends_zeros(instruction);

    if (!is_computed && !resolve(builder->target, NULL, instruction, &send, resolved, error))
        return false;

    if (is_computed || builder->observer) {
        enum eu_mask mask = eu_emit_predicate(builder, instruction);
        struct eu_op *op = eu_emit_instruction(builder, instruction, run_computed_send);

        op->mask = mask;
        op->last_send = resolved;
    } else if (resolved->message.handler != soft_no_effect) {
        enum eu_mask mask = eu_emit_predicate(builder, instruction);
        struct eu_op *op = eu_emit(builder, instruction, run_send);

        op->mask = mask;
        op->message = &resolved->message;
        op->dst = resolved->dst;
        op->src[0] = resolved->src[0];
        op->src[1] = resolved->src[1];
        op->src[2] = surface_name_offset(fields, &resolved->message);
        eu_lower_transfer(builder, instruction, op);
    }
    builder->accumulator.product.is_held &= instruction->dst.file == ISA_FILE_NULL;

    if (fields->end_of_thread) {
        eu_emit(builder, instruction, run_end_of_thread);
        eu_abandon_accumulator(builder);
        builder->ended = true;
    }
    return true;
}

EU_HANDLER(run_barrier)
{
    const struct isa_operand *name = &op->instruction->src[0];
    unsigned id = 0;

    if (op->instruction->opcode == ISA_OP_SYNC)
        id = name->file == ISA_FILE_IMMEDIATE ? name->immediate
             : eu_is_register(name)           ? *eu_at(thread, op->src[0])
                                              : 0;
    if (!soft_port_pass_barrier(thread->port, id))
        return eu_halt(thread, op, EU_STOP_BARRIER);
    return true;
}

bool eu_translate_wait(struct eu_builder *builder, const struct isa_instruction *instruction,
                       struct error *error)
{
    const struct isa_operand *source = &instruction->src[0];
    bool is_wait = instruction->opcode == ISA_OP_WAIT;

    if (is_wait ? source->file == ISA_FILE_NOTIFICATION && source->byte
                : instruction->sync == ISA_SYNC_HOST)
        return FAIL(error, ERROR_FAULT, NULL, "waiting for the host is not implemented");
    /* An instruction is complete before the next one starts, so only barriers need waiting for. */
    if (is_wait ? source->file != ISA_FILE_NOTIFICATION : instruction->sync != ISA_SYNC_BARRIER)
        return true;
    if (eu_is_register(source) && !eu_check_range(builder->target, source, 1, error))
        return false;

    struct eu_op *op = eu_emit_instruction(builder, instruction, run_barrier);
    eu_lose_accumulator(builder);
    op->src[0] = eu_is_register(source) ? eu_operand_offset(builder->target, source) : 0;
    return true;
}
