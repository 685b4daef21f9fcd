/* SPDX-License-Identifier: MIT */
#include "random_kernel.h"

#include "random_code.h"
#include "soft/eu/code.h"
#include "soft/eu/general.h"
#include "soft/eu/lane.h"
#include "soft/eu/lower.h"
#include "soft/eu/operand.h"
#include "soft/place.h"
#include "tests/soft/sender.h"

/* Bytes of the general registers that arithmetic leaves alone. */
enum {
    PART_AT = RANDOM_ADDRESS_AT + 8, /* the offset of the thread's part */
    INDICES_AT = RANDOM_PAYLOAD_END + 64,
    ADDRESSES_AT = INDICES_AT + 128,
    COUNTERS_AT = ADDRESSES_AT + 256,
    COUNTER_BYTES = 128,
};

enum {
    MAX_DEPTH = 3,
    MAX_LABELS = 128,
    ROOM_TO_FINISH = 150,
    NO_LABEL = 0,
};

static struct {
    struct random_kernel *kernel;
    struct eu_code *code;
    const struct eu_target *target;
    unsigned lanes;
    unsigned label_count, labels[MAX_LABELS];
    struct {
        unsigned jip, uip;
    } targets[RANDOM_KERNEL_INSTRUCTIONS];
} writer;

/* The labels that a stretch of code can branch to. */
struct scope {
    unsigned depth;
    unsigned next;                         /* where a thread with no lanes goes */
    unsigned end_of_while;                 /* for break */
    unsigned joins[MAX_DEPTH], join_count; /* for goto */
};

static struct isa_instruction *emit(struct isa_instruction instruction)
{
    struct kernel_instruction *slot = &writer.kernel->instructions[writer.kernel->count];

    instruction.size_bytes = ISA_FULL_BYTES;
    *slot = (struct kernel_instruction){instruction, writer.kernel->count++ * ISA_FULL_BYTES};
    return &slot->decoded;
}

static struct isa_operand at(unsigned byte, enum isa_type type, unsigned stride)
{
    return (struct isa_operand){ISA_FILE_GRF, type, byte / writer.target->grf_bytes,
                                byte % writer.target->grf_bytes, .region = {stride, 1, 0}};
}

static struct isa_operand number(uint32_t value)
{
    return (struct isa_operand){ISA_FILE_IMMEDIATE, ISA_TYPE_UD, .immediate = value};
}

static struct isa_operand any_data(unsigned stride)
{
    return at(below(8) * writer.target->grf_bytes, ISA_TYPE_UD, stride);
}

/* With no destination stride, it is for the whole thread. */
static struct isa_instruction *compute(enum isa_opcode opcode, struct isa_operand dst,
                                       struct isa_operand a, struct isa_operand b)
{
    const bool is_scalar = !dst.region.vertical;

    dst.region.vertical = 1;
    return emit((struct isa_instruction){opcode,
                                         .lanes = is_scalar ? 1 : writer.lanes,
                                         .no_mask = is_scalar,
                                         .source_count = b.file ? 2 : 1,
                                         dst,
                                         {a, b}});
}

static bool has_vector_form(const struct isa_instruction *instruction)
{
    struct eu_builder *builder = &writer.code->builder;

    eu_begin_block(builder, 0);
    return !eu_is_macro(instruction) && eu_lower(builder, instruction);
}

static void emit_if_valid(struct isa_instruction instruction)
{
    struct isa_operand *operands[] = {&instruction.dst, &instruction.src[0], &instruction.src[1],
                                      &instruction.src[2]};
    struct error error;

    for (unsigned i = 0; i < ARRAY_SIZE(operands); i++) {
        if (operands[i]->file == ISA_FILE_INDIRECT)
            operands[i]->file = ISA_FILE_GRF;
    }
    /* Convoys would refuse nearly every kernel for one of these. */
    if (instruction.predicate == ISA_PREDICATE_ALL_VERTICAL ||
        instruction.predicate_group < instruction.lanes)
        instruction.predicate = MIN(instruction.predicate, ISA_PREDICATE_LANE);

    struct isa_instruction checked = instruction;
    struct eu_target data_only = *writer.target;
    data_only.grf_count = RANDOM_DATA_BYTES / data_only.grf_bytes;
    if (eu_check_lanes(writer.target, &checked, &error) &&
        eu_prepare_arithmetic(&data_only, &checked, &error) &&
        (eu_is_lanewise(&checked) || has_vector_form(&checked)))
        emit(instruction);
}

static struct isa_instruction integer_instruction(void)
{
    struct isa_instruction instruction;

    do
        instruction = random_instruction(false);
    while (eu_type_is_float(instruction.dst.type) || !eu_has_integer_form(&instruction));
    if (one_in(2)) {
        instruction.lanes = writer.lanes >> below(2);
        instruction.first_lane = below(writer.lanes / instruction.lanes) * instruction.lanes;
    }
    return instruction;
}

/* Between flags and registers, as compilers save them. */
static void move_flag(void)
{
    const enum isa_type type = PICK(ISA_TYPE_UW, ISA_TYPE_UD);
    const struct isa_operand flag = {ISA_FILE_FLAG, type, below(2), .region = {0, 1, 0}};
    const struct isa_operand saved = at(below(8) * 4, type, 0);

    if (one_in(2))
        compute(ISA_OP_MOV, saved, flag, (struct isa_operand){0});
    else if (one_in(2))
        compute(ISA_OP_MOV, flag, saved, (struct isa_operand){0});
    else
        compute(PICK(ISA_OP_AND, ISA_OP_OR, ISA_OP_XOR), flag, flag, saved);
}

static void arithmetic(void)
{
    struct isa_instruction sequence[4];
    const unsigned count = 1 + below(ARRAY_SIZE(sequence));

    for (unsigned i = 0; i < count; i++)
        sequence[i] = integer_instruction();
    if (count > 2 && one_in(4))
        make_flag_of_lanes(sequence, count);
    else if (count > 1 && one_in(4))
        make_product(&sequence[0], &sequence[count - 1]);
    for (unsigned i = 0, macros = one_in(12) ? count : 0; i < macros; i++)
        make_macro(&sequence[i]);
    for (unsigned i = 0; i < count; i++)
        emit_if_valid(sequence[i]);
}

/* Plain dwords, which the next round or the next branch is likely to use. */
static void step(void)
{
    const struct isa_operand value = any_data(!one_in(3));

    compute(PICK(ISA_OP_ADD, ISA_OP_ADD, ISA_OP_XOR, ISA_OP_SHL, ISA_OP_MUL), value,
            one_in(4) ? any_data(value.region.vertical) : value,
            one_in(2) ? number(below(9)) : any_data(value.region.vertical && one_in(2)));
}

static void send(uint32_t descriptor, unsigned lanes, unsigned address_bytes, unsigned data_at,
                 unsigned data_bytes)
{
    const unsigned grf_bytes = writer.target->grf_bytes, opcode = descriptor & low_bits(6);
    const unsigned length = div_round_up(data_bytes, grf_bytes);
    const bool stores = opcode == LSC_STORE, has_data = stores || opcode > LSC_INCREMENT;
    const struct isa_operand data = at(data_at, ISA_TYPE_UD, 1), null = {.file = ISA_FILE_NULL};

    emit((struct isa_instruction){
        ISA_OP_SEND,
        .lanes = lanes,
        .no_mask = lanes == 1,
        .predicate = lanes > 1 && one_in(4) ? ISA_PREDICATE_LANE : ISA_PREDICATE_NONE,
        .dst = stores ? null : data,
        .src = {at(ADDRESSES_AT, ISA_TYPE_UD, 1), has_data ? data : null},
        .send = {ISA_SFID_UGM,
                 .descriptor = descriptor | div_round_up(lanes * address_bytes, grf_bytes) << 25 |
                               (stores ? 0 : length << 20),
                 .src1_length = has_data ? length : 0},
    });
}

/* Within the first half of the thread's part: evenly spaced, or anywhere. */
static void compute_addresses(bool is_flat, bool is_scalar, unsigned size, unsigned lane_bytes,
                              bool may_collide)
{
    const unsigned stride = !is_scalar;
    const struct isa_operand indices = at(INDICES_AT, ISA_TYPE_UD, stride),
                             first = at(INDICES_AT - 4, ISA_TYPE_UD, 0);
    const struct isa_operand flat = at(ADDRESSES_AT, ISA_TYPE_UQ, stride),
                             part = at(PART_AT, ISA_TYPE_UD, 0);

    if (is_scalar || (may_collide && one_in(3))) {
        compute(ISA_OP_AND, indices, any_data(stride && !one_in(4)), number(PICK(15, 255)));
    } else {
        compute(ISA_OP_MUL, indices, at(RANDOM_LANES_AT, ISA_TYPE_UD, 1),
                number(may_collide && one_in(2) ? below(4) : lane_bytes / size << one_in(4)));
        compute(ISA_OP_AND, first, any_data(0), number(31));
        compute(ISA_OP_ADD, indices, indices, first);
    }
    if (!is_flat) {
        compute(ISA_OP_SHL, indices, indices, number(log2_ceil(size)));
        compute(ISA_OP_ADD, at(ADDRESSES_AT, ISA_TYPE_UD, stride), indices, part);
        return;
    }

    /* A negative index has to be extended by its type, and not as a part of a sum. */
    const uint32_t below_zero = PICK(0, 0, 20, 5000);
    compute(ISA_OP_ADD, indices, indices, number(-below_zero));
    compute(ISA_OP_SHL, flat, at(INDICES_AT, below_zero ? ISA_TYPE_D : ISA_TYPE_UD, stride),
            number(log2_ceil(size)));
    compute(ISA_OP_ADD, flat, flat, at(RANDOM_ADDRESS_AT, ISA_TYPE_UQ, 0));
    compute(ISA_OP_ADD, flat, flat, number(below_zero * size));
    compute(ISA_OP_ADD, flat, flat, part);
}

static void transfer(void)
{
    static const unsigned sizes[][2] = {
        {D8_IN_32, 1}, {D16_IN_32, 2}, {D32, 4}, {D32, 4}, {D64, 8}};
    const unsigned *size = sizes[below(ARRAY_SIZE(sizes))],
                   data_at = (1 + below(7)) * writer.target->grf_bytes;
    const bool is_flat = one_in(2), is_block = size[0] == D32 && one_in(4);
    const unsigned address = is_flat ? A64 : A32, address_bytes = is_flat ? 8 : 4;
    const unsigned row_bytes =
        MAX(writer.lanes * sizeof(uint32_t), writer.target->grf_bytes) * (size[1] == 8 ? 2 : 1);
    unsigned opcode = PICK(LSC_LOAD, LSC_STORE), count = size[1] < 4 ? 1 : 1 + below(16 / size[1]),
             vector = count - 1;

    if (is_block) {
        vector = below(6);
        count = vector < 4 ? vector + 1 : 1U << (vector - 1);
        compute_addresses(is_flat, true, 4, 4, true);
        send(LSC(opcode, address, D32, vector) | LSC_TRANSPOSED, 1, address_bytes, data_at,
             count * 4);
        return;
    }
    if (size[0] == D32 && one_in(3)) {
        opcode = PICK(LSC_LOAD_QUAD, LSC_INCREMENT, LSC_INCREMENT + 4);
        vector = opcode == LSC_LOAD_QUAD ? 1 + below(15) : 0;
        count = __builtin_popcount(vector) ?: 1;
    }
    compute_addresses(is_flat, false, size[1], count * size[1], opcode != LSC_STORE || count == 1);
    send(LSC(opcode, address, size[0], vector), writer.lanes, address_bytes, data_at,
         count * row_bytes);
}

static unsigned new_label(void)
{
    return ++writer.label_count;
}

static void put(unsigned label)
{
    writer.labels[label] = writer.kernel->count;
}

static struct isa_instruction *branch(enum isa_opcode opcode, bool is_predicated, unsigned jip,
                                      unsigned uip)
{
    writer.targets[writer.kernel->count].jip = jip;
    writer.targets[writer.kernel->count].uip = uip;
    return emit((struct isa_instruction){
        opcode, .lanes = opcode == ISA_OP_JMPI ? 1 : writer.lanes, .no_mask = opcode == ISA_OP_JMPI,
        .predicate = is_predicated ? ISA_PREDICATE_LANE : ISA_PREDICATE_NONE});
}

static void compare(enum isa_condition condition, struct isa_operand a, struct isa_operand b,
                    bool is_no_mask)
{
    struct isa_instruction *cmp = compute(
        ISA_OP_CMP, (struct isa_operand){ISA_FILE_NULL, ISA_TYPE_UD, .region = {1, 1, 0}}, a, b);

    cmp->condition = condition;
    cmp->no_mask = is_no_mask;
}

/* On a condition of each lane, each thread, or whatever the flag holds. */
static void branch_at_random(enum isa_opcode opcode, unsigned jip, unsigned uip)
{
    if (!one_in(4))
        compare(PICK(ISA_CONDITION_LT, ISA_CONDITION_GE), any_data(one_in(2)), any_data(0),
                one_in(3));
    branch(opcode, opcode == ISA_OP_IF || !one_in(10), jip, uip)->predicate_inverted = one_in(2);
}

static void stretch(struct scope scope);

static void if_else(struct scope scope, struct scope inner)
{
    const unsigned at_else = new_label(), after_else = new_label(), end = new_label();
    const bool has_else = one_in(2);

    branch_at_random(ISA_OP_IF, has_else ? after_else : end, end);
    if (has_else) {
        inner.next = at_else;
        stretch(inner);
        put(at_else);
        branch(ISA_OP_ELSE, false, end, end);
        put(after_else);
    }
    inner.next = end;
    stretch(inner);
    put(end);
    branch(ISA_OP_ENDIF, false, scope.next, NO_LABEL);
}

static void skip_ahead(struct scope scope, struct scope inner)
{
    const unsigned end = new_label();
    const bool is_jump = one_in(3);

    branch_at_random(is_jump ? ISA_OP_JMPI : ISA_OP_GOTO, end, end);
    if (!is_jump)
        inner.next = inner.joins[inner.join_count++] = end;
    stretch(inner);
    put(end);
    if (is_jump)
        return;

    /* If no lane can get past the join, compilers send no thread on from it. */
    const unsigned after = new_label();
    branch(ISA_OP_JOIN, false, scope.join_count || scope.end_of_while ? scope.next : after,
           NO_LABEL);
    put(after);
}

static void loop(struct scope scope, struct scope inner)
{
    const enum isa_opcode opcode = PICK(ISA_OP_WHILE, ISA_OP_GOTO, ISA_OP_JMPI);
    const unsigned head = new_label(), tail = new_label(), end = new_label();
    const unsigned stride = opcode != ISA_OP_JMPI && one_in(2);
    const struct isa_operand counter =
        at(COUNTERS_AT + scope.depth * COUNTER_BYTES, ISA_TYPE_D, stride);

    compute(ISA_OP_AND, counter, one_in(3) ? number(3) : any_data(stride), number(3));
    put(head);
    inner.next = tail;
    inner.end_of_while = opcode == ISA_OP_WHILE ? tail : NO_LABEL;
    if (opcode == ISA_OP_WHILE)
        inner.join_count = 0;
    else
        inner.joins[inner.join_count++] = end;
    stretch(inner);
    if (opcode != ISA_OP_WHILE) {
        put(tail);
        branch(ISA_OP_JOIN, false, end, NO_LABEL);
    }
    compute(ISA_OP_ADD, counter, counter, number(UINT32_MAX));
    compare(ISA_CONDITION_GT, counter, (struct isa_operand){ISA_FILE_IMMEDIATE, .type = ISA_TYPE_D},
            opcode == ISA_OP_JMPI);
    if (opcode == ISA_OP_WHILE)
        put(tail);
    branch(opcode, true, opcode == ISA_OP_GOTO ? end : head, head);
    put(end);
    if (opcode != ISA_OP_WHILE)
        branch(ISA_OP_JOIN, false, scope.next, NO_LABEL);
}

/* Each lane goes along a row, whose end it may get to sooner than the others. */
static void read_rows(struct scope scope)
{
    static const unsigned sizes[][2] = {{D8_IN_32, 1}, {D16_IN_32, 2}, {D32, 4}, {D32, 4}};
    const unsigned *size = sizes[below(ARRAY_SIZE(sizes))], count = size[1] < 4 ? 1 : 1 + below(3);
    const unsigned head = new_label(), stride = below(2);
    const unsigned row_bytes = MAX(writer.lanes * sizeof(uint32_t), writer.target->grf_bytes);
    const unsigned data_at = RANDOM_DATA_BYTES - 3 * row_bytes, bytes = PICK(4, 8);
    const struct isa_operand counter =
        at(COUNTERS_AT + scope.depth * COUNTER_BYTES, ISA_TYPE_D, stride);
    const struct isa_operand addresses =
        at(ADDRESSES_AT, bytes == 8 ? ISA_TYPE_UQ : ISA_TYPE_UD, 1);
    const struct isa_operand sum = at(0, ISA_TYPE_UD, 1);
    const uint32_t address = bytes == 8 ? A64 : A32;

    compute_addresses(bytes == 8, false, size[1], count * size[1], true);
    compute(ISA_OP_AND, counter, any_data(stride), number(31));
    put(head);
    send(LSC(LSC_LOAD, address, size[0], count - 1), writer.lanes, bytes, data_at,
         count * row_bytes);
    compute(ISA_OP_MUL, sum, sum, number(3));
    compute(ISA_OP_ADD, sum, sum, at(data_at + below(count) * row_bytes, ISA_TYPE_UD, 1));
    compute(ISA_OP_ADD, addresses, addresses, number(size[1] * PICK(0, 1, 1, 2, 3)));
    if (one_in(4))
        send(LSC(LSC_STORE, address, size[0], 0), writer.lanes, bytes, 0, row_bytes);
    compute(ISA_OP_ADD, counter, counter, number(UINT32_MAX));
    compare(ISA_CONDITION_GT, counter, (struct isa_operand){ISA_FILE_IMMEDIATE, .type = ISA_TYPE_D},
            false);
    branch(ISA_OP_WHILE, true, head, head);
}

static void stretch(struct scope scope)
{
    static void (*const nests[])(struct scope, struct scope) = {if_else, skip_ahead, loop};
    struct scope inner = scope;

    inner.depth++;
    for (unsigned left = 1 + below(4);
         left && writer.kernel->count + ROOM_TO_FINISH < RANDOM_KERNEL_INSTRUCTIONS; left--) {
        const unsigned choice = below(12);

        if (choice < 4 && scope.depth < MAX_DEPTH && writer.label_count + 3 < MAX_LABELS)
            nests[below(ARRAY_SIZE(nests))](scope, inner);
        else if (choice == 4 && scope.end_of_while)
            branch_at_random(ISA_OP_BREAK, scope.next, scope.end_of_while);
        else if (choice == 4 && scope.join_count)
            branch_at_random(ISA_OP_GOTO, scope.next, scope.joins[below(scope.join_count)]);
        else if (choice == 5 && one_in(2) && writer.label_count + 1 < MAX_LABELS)
            read_rows(scope);
        else if (choice < 7)
            (one_in(4) ? move_flag : step)();
        else if (choice < 9)
            transfer();
        else
            arithmetic();
    }
}

static void begin_thread(void)
{
    const struct isa_operand part = at(PART_AT, ISA_TYPE_UD, 0),
                             group = at(PART_AT + 4, ISA_TYPE_UD, 0);
    const unsigned grf_bytes = writer.target->grf_bytes;
    const struct isa_operand doubles = at(0, ISA_TYPE_DF, 1);

    /* Nothing else gives the macro accumulators a value. */
    for (unsigned i = 0; i < 2; i++) {
        struct isa_instruction *madm =
            emit((struct isa_instruction){ISA_OP_MADM,
                                          .lanes = 16,
                                          .no_mask = true,
                                          .source_count = 3,
                                          at(ADDRESSES_AT, ISA_TYPE_DF, 1),
                                          {doubles, doubles, doubles}});

        madm->dst.macro = ISA_MACRO_MME0 + i;
    }
    compute(ISA_OP_MUL, group, at(R0_GROUP_X * 4, ISA_TYPE_UD, 0), number(RANDOM_GROUP_THREADS));
    compute(ISA_OP_ADD, part, group, at(R0_THREAD * 4, ISA_TYPE_UB, 0));
    compute(ISA_OP_MUL, part, part, number(RANDOM_PART_BYTES));
    for (unsigned i = 0; i < 2; i++)
        compute(ISA_OP_MOV,
                (struct isa_operand){ISA_FILE_FLAG, ISA_TYPE_UD, i, .region = {0, 1, 0}},
                any_data(0), (struct isa_operand){0});
    for (unsigned i = 0; i < EU_ACCUMULATOR_COUNT; i += 2)
        emit((struct isa_instruction){ISA_OP_MOV,
                                      .lanes = 2 * grf_bytes / sizeof(uint32_t),
                                      .no_mask = true,
                                      .source_count = 1,
                                      {ISA_FILE_ACCUMULATOR, ISA_TYPE_D, i, .region = {1, 1, 0}},
                                      {any_data(1)}});
}

/* All of them, or only some, so that the others need not be computed. */
static void copy_out_registers(void)
{
    const unsigned block_bytes = 256, wanted = one_in(2) ? UINT32_MAX : random_bits();
    const struct isa_operand address = at(ADDRESSES_AT, ISA_TYPE_UD, 0);

    for (unsigned i = 0; i < 2; i++)
        compute(ISA_OP_MOV, at(RANDOM_DATA_BYTES - 8 + 4 * i, ISA_TYPE_UD, 0),
                (struct isa_operand){ISA_FILE_FLAG, ISA_TYPE_UD, i, .region = {0, 1, 0}},
                (struct isa_operand){0});
    for (unsigned byte = 0; byte < RANDOM_DATA_BYTES; byte += block_bytes) {
        if (!(wanted >> byte / block_bytes & 1))
            continue;
        compute(ISA_OP_ADD, address, at(PART_AT, ISA_TYPE_UD, 0),
                number(RANDOM_PART_BYTES / 2 + byte));
        send(LSC(LSC_STORE, A32, D32, 7) | LSC_TRANSPOSED, 1, sizeof(uint32_t), byte, block_bytes);
    }
}

void random_kernel(struct random_kernel *kernel, struct eu_code *code, unsigned lanes)
{
    memset(&writer, 0, sizeof(writer));
    writer.kernel = kernel;
    writer.code = code;
    writer.target = &code->target;
    writer.lanes = lanes;
    kernel->count = 0;

    begin_thread();
    stretch((struct scope){0});
    stretch((struct scope){0});

    const struct isa_instruction last = random_instruction(true);
    kernel->last_type = last.dst.type;
    emit_if_valid(last);
    copy_out_registers();
    emit((struct isa_instruction){
        ISA_OP_SEND, .lanes = 1, .no_mask = true, .dst.file = ISA_FILE_NULL,
        .src = {at(0, ISA_TYPE_UD, 1), {.file = ISA_FILE_NULL}},
        .send = {ISA_SFID_GATEWAY, .end_of_thread = true, .descriptor = 1 << 25}});

    for (unsigned i = 0; i < kernel->count; i++) {
        struct isa_instruction *instruction = &kernel->instructions[i].decoded;
        const unsigned jip = writer.targets[i].jip, uip = writer.targets[i].uip;

        if (instruction->opcode < ISA_OP_JMPI || instruction->opcode > ISA_OP_RET)
            continue;
        instruction->branch.jip = (jip ? (int)(writer.labels[jip] - i) : 1) * ISA_FULL_BYTES;
        instruction->branch.uip = (uip ? (int)(writer.labels[uip] - i) : 1) * ISA_FULL_BYTES;
    }
}
