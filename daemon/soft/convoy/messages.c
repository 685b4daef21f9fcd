/* SPDX-License-Identifier: MIT */
/* Lifting sends, and the barriers that they signal. */
#include "soft/convoy/lift.h"
#include "soft/eu/observer.h"
#include "soft/eu/operand.h"
#include "soft/message/atomic.h"
#include "soft/message/transfer.h"
#include "soft/router/router.h"

/* Elements for each lane, that a vector access takes. */
#define MAX_ELEMENTS 16
#define MAX_SAMPLE_DEPTH 16

struct send {
    struct lifter *lifter;
    struct graph *graph;
    const struct isa_instruction *instruction;
    struct soft_message message;
    struct slice slices[SLICE_COUNT];
    unsigned dst, src[2]; /* offsets in struct eu_registers */
    struct node *surface;
};

/* An access, while its inputs are collected. */
struct draft {
    struct access *access;
    struct node *in[ACCESS_DATA + ACCESS_MAX_DATA];
};

static unsigned payload_offset(const struct send *send, unsigned position)
{
    const unsigned src0_bytes = send->message.send.src0_length * send->message.grf_bytes;

    return position < src0_bytes ? send->src[0] + position : send->src[1] + position - src0_bytes;
}

static struct draft begin_access(const struct send *send, enum access_kind kind,
                                 const struct slice *slice, struct node *mask)
{
    struct draft draft = {ARENA_NEW(&send->graph->arena, struct access, 1),
                          {[ACCESS_MASK] = mask, [ACCESS_SURFACE] = send->surface}};

    draft.access->kind = kind;
    draft.access->ip = send->lifter->kernel->instructions[send->lifter->index].ip;
    draft.access->lanes = slice ? slice->lanes : 1;
    draft.access->first_lane = slice ? slice->number * SLICE_LANES : send->instruction->first_lane;
    draft.access->is_masked = !send->instruction->no_mask;
    draft.access->message = send->message;
    return draft;
}

static struct node *end_access(struct graph *graph, struct block *block, struct draft *draft,
                               unsigned varies)
{
    return graph_append(graph, block,
                        &(struct node){NODE_ACCESS, .varies = varies,
                                       .input_count = ACCESS_DATA + draft->access->data_count,
                                       .in = draft->in, .access = draft->access});
}

/* Between what a load from that address differs. */
static unsigned variation_at(const struct send *send, const struct node *address)
{
    const enum soft_target target = send->message.transfer.target;
    const bool may_be_scratch =
        target == SOFT_TARGET_SURFACE && send->lifter->target.generation->has_compute_walker;

    return address->varies | send->surface->varies | (target == SOFT_TARGET_SLM ? BY_GROUP : 0) |
           (may_be_scratch ? BY_THREAD | BY_GROUP : 0);
}

static struct node *locate(const struct send *send, struct block *block, const struct slice *slice,
                           struct node *mask, struct node *address, unsigned bytes)
{
    struct draft draft = begin_access(send, ACCESS_LOCATE, slice, mask);
    const unsigned varies = variation_at(send, address);

    draft.in[ACCESS_BASE] = address;
    draft.access->block_bytes = bytes;
    draft.access->is_uniform = !varies && block != send->graph->preamble;
    return end_access(send->graph, block, &draft, varies);
}

/* An index that is computed further out is worth examining there. */
static void examine_index(const struct send *send, struct draft *draft)
{
    const struct soft_transfer *transfer = &send->message.transfer;
    struct graph *graph = send->graph;
    struct node *index = draft->in[ACCESS_INDEX];

    if (index->block->loop == graph->block->loop)
        return;
    draft->access->lookahead = graph->block->loop->depth > 1 && transfer->access == SOFT_READ &&
                               transfer->target != SOFT_TARGET_SLM && !send->surface->varies &&
                               send->surface->block->loop != graph->block->loop;
    if (draft->access->has_wide_index || send->surface->varies || !(draft->access->lanes & 1))
        return;
    draft->in[ACCESS_FIRSTS] = algebra_extract(graph, index, 0);
    draft->in[ACCESS_ALIKE] =
        graph_value(graph, &(struct node){NODE_LIKENESS, .lane_bytes = 4, NODE_INPUTS(index)});
}

static void lift_vector_access(const struct send *send, const struct slice *slice)
{
    const struct soft_transfer *transfer = &send->message.transfer;
    const unsigned size = transfer->register_bytes, count = transfer->element_count;
    const uint32_t elements = transfer->channels ?: low_bits(count);
    unsigned dst = send->dst;
    const bool loads = transfer->access == SOFT_READ;
    struct graph *graph = send->graph;
    struct node *mask = slice_mask(slice), *node;
    struct address address = address_split(
        graph, slice_read(slice, send->src[0], transfer->address_bytes, transfer->address_bytes),
        transfer->address_offset);

    if (loads && !address.index) {
        node =
            locate(send, graph->block, slice, mask, address.base, count * transfer->memory_bytes);
        FOR_EACH_BIT(i, elements) {
            struct view view = view_of_scalar(i * transfer->memory_bytes, transfer->memory_bytes);

            slice_write(slice, dst, size, size, registers_pick(graph, node, &view));
            dst += transfer->element_stride;
        }
        return;
    }
    if (!address.index) {
        const bool is_flat = transfer->target == SOFT_TARGET_FLAT;

        address.bias = is_flat ? algebra_constant(graph, 0, 4)
                               : algebra_unary(graph, EU_MAP_LOW_HALVES, address.base);
        address.base = is_flat ? address.base : algebra_constant(graph, 0, 8);
        address.index = algebra_vector(graph, algebra_constant(graph, 0, 4));
    }

    struct draft draft = begin_access(send, ACCESS_VECTOR, slice, mask);
    draft.in[ACCESS_BASE] = address.base;
    draft.in[ACCESS_INDEX] = address.index;
    draft.in[ACCESS_BIAS] = address.bias;
    draft.access->shift = address.shift;
    draft.access->shares_base = !address.base->varies && !address.bias->varies;
    draft.access->has_wide_index = address.index->lane_bytes == sizeof(uint64_t);
    examine_index(send, &draft);
    for (unsigned i = 0; !loads && i < count; i++) {
        const unsigned offset =
            payload_offset(send, transfer->data_position) + i * transfer->element_stride;
        struct node *data = slice_read(slice, offset, size, transfer->memory_bytes);

        draft.in[ACCESS_DATA + draft.access->data_count++] = algebra_vector(graph, data);
    }

    node = end_access(graph, graph->block, &draft, BY_THREAD | BY_GROUP);
    FOR_EACH_BIT(i, loads ? elements : 0) {
        slice_write(slice, dst, size, size,
                    graph_attach(graph, &(struct node){NODE_RESULT, .lane_bytes = size,
                                                       .is_vector = true, .varies = node->varies,
                                                       .width = transfer->memory_bytes * 8,
                                                       NODE_INPUTS(node), .constant = i}));
        dst += transfer->element_stride;
    }
}

/* What a scalar of the preamble is in one of the sampled threads. */
static bool sample(struct graph *graph, const struct node *node, unsigned thread, unsigned depth,
                   uint64_t *value)
{
    uint64_t sources[3] = {0};

    *value = node->kind == NODE_CONSTANT ? node->constant : 0;
    if (node->is_vector || depth == MAX_SAMPLE_DEPTH || !graph_spend(graph, 2))
        return false;
    if (node->kind == NODE_PICK)
        memcpy(value, node->in[0]->samples[thread] + node->pick->offsets[0], node->pick->size);
    if (node->kind != NODE_MAP)
        return node->kind == NODE_CONSTANT || node->kind == NODE_PICK;
    for (unsigned i = 0; i < ARRAY_SIZE(sources); i++) {
        if (node->in[i] && !sample(graph, node->in[i], thread, depth + 1, &sources[i]))
            return false;
    }
    *value = algebra_evaluate(graph, node->map, node->detail, sources);
    return true;
}

/* From COMPUTE_WALKER on, threads begin by loading their payloads from the general heap. All of
 * them could have done that before any did more, so it is done once for a walk. Returns the sampled
 * threads' blocks, if this is such a load. */
static const uint8_t **sample_payloads(const struct send *send, const struct node *address)
{
    const struct soft_transfer *transfer = &send->message.transfer;
    struct soft_memory *memory = send->lifter->memory;
    const struct soft_heap *heap = &memory->bindings.heaps[SOFT_HEAP_GENERAL];
    struct graph *graph = send->graph;
    const unsigned count = SAMPLE_GROUPS * graph->group_threads;

    if (transfer->target != SOFT_TARGET_GENERAL || graph->block != graph->preamble->next ||
        send->lifter->has_synchronised || !node_is_in_preamble(address) ||
        !node_is_in_preamble(send->surface))
        return NULL;

    const uint8_t **blocks = ARENA_NEW(&graph->arena, const uint8_t *, count);
    for (unsigned thread = 0; thread < count; thread++) {
        uint64_t offset;

        if (!sample(graph, address, thread, 0, &offset))
            return NULL;
        offset &= transfer->address_mask;
        if (range_fits(offset, transfer->block_bytes, heap->size))
            blocks[thread] = soft_view_translate(&memory->view, heap->address + offset,
                                                 transfer->block_bytes, SOFT_READ);
        if (!blocks[thread])
            return NULL;
    }
    return blocks;
}

/* As soft_block_address(), before its mask. */
static struct node *block_address(const struct send *send)
{
    const struct soft_transfer *transfer = &send->message.transfer;
    struct graph *graph = send->graph;
    const unsigned bytes =
        transfer->target == SOFT_TARGET_FLAT ? sizeof(uint64_t) : sizeof(uint32_t);
    struct node *address = transfer->address_bytes
                               ? lift_read_scalar(send->lifter, send->src[0], bytes)
                               : algebra_constant(graph, 0, bytes);

    if (transfer->header_fields & HEADER_OFFSET) {
        struct node *offset = lift_read_scalar(
            send->lifter, send->src[0] + HEADER_OFFSET_DWORD * sizeof(uint32_t), sizeof(uint32_t));

        address =
            algebra_binary(graph, EU_MAP_ADD_32, address,
                           algebra_with(graph, EU_MAP_SHL_32, offset, transfer->address_shift));
    }
    if (transfer->header_fields & HEADER_BUFFER_BASE) {
        struct node *base = lift_read_scalar(
            send->lifter, send->src[0] + HEADER_BUFFER_BASE_DWORD * sizeof(uint32_t),
            sizeof(uint32_t));

        address = algebra_binary(
            graph, EU_MAP_ADD_32, address,
            algebra_with(graph, EU_MAP_AND_32, base, range_mask(HEADER_BUFFER_BASE_RANGE)));
    }
    return address_split(graph, address, transfer->address_offset).base;
}

static bool loads_whole_block(const struct send *send)
{
    const struct soft_transfer *transfer = &send->message.transfer;
    const bool is_flat = transfer->target == SOFT_TARGET_FLAT;

    return eu_is_plain_block_load(&send->message) && send->instruction->no_mask &&
           lift_is_true(send->slices[0].predicate) && lift_is_true(send->slices[1].predicate) &&
           (is_flat ? transfer->address_bytes == sizeof(uint64_t) &&
                          !(transfer->header_fields & (HEADER_OFFSET | HEADER_BUFFER_BASE))
                    : transfer->address_bytes != sizeof(uint16_t));
}

static void write_block(const struct send *send, struct node *blocks, unsigned position,
                        unsigned bytes)
{
    registers_write(&send->lifter->registers,
                    (struct write){WRITE_BLOCK, (int)(send->dst + position), 0, bytes,
                                   .value = blocks, lift_threads(send->lifter)});
}

static void lift_block_load(const struct send *send)
{
    const struct soft_transfer *transfer = &send->message.transfer;
    struct graph *graph = send->graph;
    struct node *address = block_address(send);
    const uint8_t **samples = sample_payloads(send, address);
    struct node *threads = samples ? algebra_constant(graph, UINT32_MAX, 4)
                                   : party_threads(graph, send->lifter->active);
    struct node *blocks = locate(send, samples ? graph->preamble : graph->block, NULL, threads,
                                 address, transfer->block_bytes);

    blocks->samples = samples;
    write_block(send, blocks, transfer->data_position, transfer->block_bytes);
}

static void add_piece(struct graph *graph, struct draft *draft, struct node *value, unsigned lanes,
                      int position, bool is_response)
{
    const unsigned first = __builtin_ctz(lanes) * value->lane_bytes;
    const unsigned end = (32 - __builtin_clz(lanes)) * value->lane_bytes;

    if (draft->access->data_count == ACCESS_MAX_DATA) {
        graph_refuse(graph, "a message is too long");
        return;
    }
    draft->access->pieces[draft->access->data_count] =
        (struct piece){position + first, end - first, value->lane_bytes, first, is_response};
    draft->in[ACCESS_DATA + draft->access->data_count++] = algebra_vector(graph, value);
}

/* Whole registers, whatever is in them. */
static void add_registers(const struct send *send, struct draft *draft, unsigned offset,
                          unsigned length, unsigned position, bool is_response)
{
    const unsigned dwords = length * send->message.grf_bytes / sizeof(uint32_t);
    struct registers *registers = &send->lifter->registers;

    for (unsigned done = 0; done < dwords; done += SLICE_LANES) {
        const unsigned byte = done * sizeof(uint32_t),
                       lanes = low_bits(MIN(dwords - done, SLICE_LANES));
        const struct view view =
            view_of_lanes((int)(offset + byte), sizeof(uint32_t), sizeof(uint32_t), lanes);

        add_piece(
            send->graph, draft,
            registers_read(registers, &view, lift_threads(send->lifter), registers_now(registers)),
            lanes, (int)(position + byte), is_response);
    }
}

static void add_lanes(const struct send *send, struct draft *draft, const struct slice *slice,
                      unsigned position, unsigned size)
{
    add_piece(send->graph, draft, slice_read(slice, payload_offset(send, position), size, size),
              slice->lanes, (int)position + slice->start * (int)size, false);
}

/* Whether all that it reads and writes is each lane's own. */
static bool is_plain_atomic(const struct soft_message *message)
{
    const struct soft_transfer *transfer = &message->transfer;
    const unsigned src0_bytes = message->send.src0_length * message->grf_bytes;

    return message->form == SOFT_FORM_ATOMIC && !transfer->header_fields &&
           !transfer->address_position && transfer->address_bytes >= sizeof(uint32_t) &&
           message->send.lane_count <= transfer->lane_count &&
           transfer->lane_count * transfer->address_bytes <= src0_bytes &&
           (!message->send.src1_length || transfer->data_position == src0_bytes);
}

static struct draft begin_send(const struct send *send)
{
    struct graph *graph = send->graph;
    struct draft draft =
        begin_access(send, ACCESS_SEND, NULL, party_threads(graph, send->lifter->active));

    for (unsigned i = 0; i < SLICE_COUNT; i++)
        draft.in[ACCESS_LANES + i] =
            algebra_with(graph, EU_MAP_AND_32, slice_mask(&send->slices[i]), send->slices[i].lanes);
    draft.access->block_bytes = send->message.send.dst_length * send->message.grf_bytes;
    return draft;
}

static void lift_atomic(const struct send *send)
{
    const struct soft_transfer *transfer = &send->message.transfer;
    const unsigned size = MAX(transfer->memory_bytes, sizeof(uint32_t));
    struct draft draft = begin_send(send);

    for (const struct slice *slice = send->slices; slice < send->slices + SLICE_COUNT; slice++) {
        if (!slice->lanes)
            continue;
        add_lanes(send, &draft, slice, 0, transfer->address_bytes);
        for (unsigned i = 0; i < soft_atomic_source_count(transfer->atomic_operation); i++)
            add_lanes(send, &draft, slice, transfer->data_position + i * transfer->element_stride,
                      size);
    }

    struct node *blocks = end_access(send->graph, send->graph->block, &draft, BY_THREAD | BY_GROUP);
    for (const struct slice *slice = send->slices; slice < send->slices + SLICE_COUNT; slice++) {
        const struct view view =
            view_of_lanes(slice->start * (int)size, (int)size, size, slice->lanes);

        if (slice->lanes && send->message.send.dst_length)
            slice_write(slice, send->dst, size, size, registers_pick(send->graph, blocks, &view));
    }
}

/* Its handler may leave any part of the destination as it was. */
static void lift_other_send(const struct send *send)
{
    const struct soft_send *lengths = &send->message.send;
    struct draft draft = begin_send(send);

    add_registers(send, &draft, send->src[0], lengths->src0_length, 0, false);
    add_registers(send, &draft, send->src[1], lengths->src1_length,
                  lengths->src0_length * send->message.grf_bytes, false);
    add_registers(send, &draft, send->dst, lengths->dst_length, 0, true);

    struct node *blocks = end_access(send->graph, send->graph->block, &draft, BY_THREAD | BY_GROUP);
    if (lengths->dst_length)
        write_block(send, blocks, 0, draft.access->block_bytes);
}

/* In lock step, the threads that get to a barrier are all there at once. So it has nothing to do,
 * if those are all of a group, or none. */
static void lift_signal(const struct send *send)
{
    struct lifter *lifter = send->lifter;
    struct graph *graph = send->graph;
    struct node *signal = lift_read_scalar(
        lifter, send->src[0] + SOFT_BARRIER_DWORD * sizeof(uint32_t), sizeof(uint32_t));
    bool is_for_all = !lifter->signal && send->instruction->no_mask &&
                      node_is_in_preamble(signal) && lift_is_true(send->slices[0].predicate) &&
                      lift_is_true(send->slices[1].predicate);
    const unsigned first = !lifter->dispatched[0];
    const lane_set groups = lanes_simplify(graph, lifter->active[first], lifter->dispatched[first]);

    for (unsigned slice = 0; slice < SLICE_COUNT; slice++)
        is_for_all &= lanes_and(graph, groups, lifter->dispatched[slice]) == lifter->active[slice];
    if (!is_for_all || lanes_variation(graph, groups) & ~BY_GROUP) {
        graph_refuse(graph, "only a part of a group may get to a barrier");
        return;
    }

    struct soft_message *message = ARENA_NEW(&graph->arena, struct soft_message, 1);
    *message = send->message;
    graph_append(graph, graph->preamble,
                 &(struct node){NODE_BARRIER, NODE_INPUTS(signal), .message = message});
    lifter->signal = message;
}

void lift_wait(struct lifter *lifter, const struct isa_instruction *instruction)
{
    const struct isa_operand *name = &instruction->src[0];
    const bool is_wait = instruction->opcode == ISA_OP_WAIT;

    if (is_wait ? name->file != ISA_FILE_NOTIFICATION
                : instruction->sync != ISA_SYNC_BARRIER && instruction->sync != ISA_SYNC_HOST)
        return;
    if (!TAKE_POINTER(lifter->signal) ||
        (is_wait ? name->byte || name->number
                 : instruction->sync == ISA_SYNC_HOST || eu_is_register(name) ||
                       (name->file == ISA_FILE_IMMEDIATE && name->immediate)))
        graph_refuse(&lifter->graph, "it waits for more than its group's barrier");
}

static bool locate_operand(const struct lifter *lifter, struct isa_operand operand, unsigned length,
                           unsigned *offset)
{
    struct error error;

    operand.byte = 0;
    *offset = operand.file == ISA_FILE_GRF ? eu_operand_offset(&lifter->target, &operand) : 0;
    return !length ||
           (operand.file == ISA_FILE_GRF &&
            eu_check_range(&lifter->target, &operand, length * lifter->target.grf_bytes, &error));
}

static struct node *address_dword(struct lifter *lifter, unsigned index)
{
    return lift_read_scalar(lifter, EU_OFFSET(address) + index * sizeof(uint32_t),
                            sizeof(uint32_t));
}

static bool decode(struct send *send)
{
    const struct isa_instruction *instruction = send->instruction;
    const struct isa_send *fields = &instruction->send;
    struct lifter *lifter = send->lifter;
    struct node *descriptor = fields->descriptor_in_register
                                  ? address_dword(lifter, 0)
                                  : algebra_constant(send->graph, fields->descriptor, 4);
    struct error error;

    send->surface = fields->extended_in_register ? address_dword(lifter, fields->extended_dword)
                                                 : algebra_constant(send->graph, 0, 4);
    if (descriptor->kind != NODE_CONSTANT || fields->sfid_in_register || fields->is_general ||
        (fields->src1_length_in_register && send->surface->kind != NODE_CONSTANT))
        return false;

    const struct soft_send described =
        eu_describe_send(&lifter->target, instruction, descriptor->constant,
                         send->surface->kind == NODE_CONSTANT ? send->surface->constant : 0);
    return locate_operand(lifter, instruction->dst, described.dst_length, &send->dst) &&
           locate_operand(lifter, instruction->src[0], described.src0_length, &send->src[0]) &&
           locate_operand(lifter, instruction->src[1], described.src1_length, &send->src[1]) &&
           soft_message_decode(&send->message, lifter->target.generation, &described, &error);
}

static bool only_reads(const struct soft_message *message)
{
    return message->send.sfid == ISA_SFID_SAMPLER ||
           ((message->form == SOFT_FORM_SCATTER || message->form == SOFT_FORM_BLOCK ||
             message->form == SOFT_FORM_BLOCK_2D) &&
            message->transfer.access == SOFT_READ);
}

static bool suits_vectors(struct soft_message message)
{
    if (message.transfer.access == SOFT_READ && message.transfer.memory_bytes == sizeof(uint32_t))
        message.transfer.channels = 0;
    return eu_suits_vectors(&message) && !message.transfer.header_fields &&
           message.transfer.element_count <= MAX_ELEMENTS;
}

/* Within its window, a load may as well read the elements that it leaves out. */
static void span_channels(struct soft_transfer *transfer)
{
    if (transfer->channels)
        transfer->element_count = log2_ceil(transfer->channels + 1);
}

static void lift_message(struct send *send)
{
    const struct soft_message *message = &send->message;
    const bool is_untyped = soft_has_lanes(message) || message->form == SOFT_FORM_BLOCK;
    struct lifter *lifter = send->lifter;

    if (!only_reads(message)) {
        lifter->has_synchronised = true;
        lifter->has_effects |= message->form != SOFT_FORM_BARRIER &&
                               message->form != SOFT_FORM_GLOBAL_FENCE &&
                               !(is_untyped && message->transfer.target == SOFT_TARGET_SLM);
    }
    if (message->form == SOFT_FORM_BARRIER) {
        lift_signal(send);
    } else if (message->form == SOFT_FORM_GLOBAL_FENCE) {
        graph_append(send->graph, send->graph->block, &(struct node){.kind = NODE_FENCE});
    } else if (message->form == SOFT_FORM_SCRATCH_BLOCK) {
        /* They hide what is in the registers, and gangs are quicker at them. */
        graph_refuse(send->graph, "it spills registers");
    } else if (suits_vectors(*message)) {
        span_channels(&send->message.transfer);
        for (unsigned i = 0; i < SLICE_COUNT; i++) {
            if (send->slices[i].lanes)
                lift_vector_access(send, &send->slices[i]);
        }
    } else if (loads_whole_block(send)) {
        lift_block_load(send);
    } else if (is_plain_atomic(message)) {
        lift_atomic(send);
    } else {
        lift_other_send(send);
    }
}

void lift_send(struct lifter *lifter, const struct isa_instruction *instruction)
{
    const struct cursor cursor = registers_now(&lifter->registers);
    struct send send = {lifter, &lifter->graph, .instruction = instruction};

    if (!decode(&send)) {
        graph_refuse(send.graph, "a message is bad, or known only as it runs");
        return;
    }
    for (unsigned i = 0; i < SLICE_COUNT; i++)
        send.slices[i] = slice_of(lifter, instruction, i, cursor);
    if (send.message.handler != soft_no_effect)
        lift_message(&send);
    lifter->product.is_held &= instruction->dst.file == ISA_FILE_NULL;
    if (instruction->send.end_of_thread)
        flow_end_thread(lifter);
}
