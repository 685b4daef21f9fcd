/* SPDX-License-Identifier: MIT */
/* The backend that lowers arithmetic to a graph. */
#include "soft/convoy/lift.h"
#include "soft/eu/accumulator.h"
#include "soft/eu/general.h"
#include "soft/eu/lower.h"
#include "soft/eu/modes.h"
#include "soft/eu/operand.h"

struct grapher {
    struct eu_lowering lowering;
    struct slice slice;
    struct graph *graph;
    struct node *choice; /* of a csel */
};

static struct grapher *grapher_of(struct eu_lowering *lowering)
{
    return CONTAINER_OF(lowering, struct grapher, lowering);
}

static struct eu_value value_of(struct node *node)
{
    return (struct eu_value){EU_VALUE_VECTOR, node->lane_bytes, .handle = node};
}

static struct node *node_of(struct graph *graph, struct eu_value value)
{
    if (value.kind == EU_VALUE_IMMEDIATE)
        return algebra_constant(graph, value.immediate, value.lane_bytes);
    return value.handle;
}

/* The operand's own bits. */
static struct node *read_operand(const struct slice *slice, const struct isa_operand *operand)
{
    struct graph *graph = &slice->lifter->graph;
    const unsigned size = eu_type_bytes(eu_element_type(operand->type));
    struct view view = {.lanes = slice->lanes, .size = size};
    uint32_t elements[SLICE_LANES] = {0};

    if (operand->file == ISA_FILE_IMMEDIATE) {
        if (operand->type == eu_element_type(operand->type) || slice->instruction->lanes == 1)
            return algebra_constant(graph, eu_immediate_element(operand, 0), MAX(size, 4));
        FOR_EACH_BIT(lane, slice->lanes)
            elements[lane] = eu_immediate_element(operand, slice->start + lane);
        return algebra_table(graph, elements);
    }
    if (!eu_is_register(operand))
        return algebra_constant(graph, 0, MAX(size, 4));

    const unsigned offset = eu_operand_offset(&slice->lifter->target, operand);
    FOR_EACH_BIT(lane, slice->lanes)
        view.offsets[lane] =
            offset + eu_region_element(operand->region, slice->start + lane) * size;
    return slice_read_view(slice, view);
}

static void write_operand(const struct slice *slice, const struct isa_operand *operand,
                          struct node *value)
{
    const unsigned size = eu_type_bytes(operand->type), lanes = slice->instruction->lanes;

    if (!eu_is_register(operand))
        return;

    const int stride = lanes == 1 ? 1 : eu_operand_stride(operand, lanes);
    if (stride <= 0 || !is_power_of_two(stride) || stride * size > UINT8_MAX)
        graph_refuse(&slice->lifter->graph, "a destination has an unusual region");
    else
        slice_write(slice, eu_operand_offset(&slice->lifter->target, operand), stride * size, size,
                    value);
}

static struct eu_value load(struct eu_lowering *lowering, const struct isa_operand *operand,
                            enum eu_extension extension)
{
    const struct isa_instruction *instruction = lowering->instruction;
    struct grapher *grapher = grapher_of(lowering);
    const enum isa_type type = eu_element_type(operand->type);
    const bool is_signed = eu_type_is_signed(type);

    if (operand->file == ISA_FILE_NONE || operand->file == ISA_FILE_NULL)
        return eu_give_up(lowering);

    struct node *node = read_operand(&grapher->slice, operand);
    /* Without its extension, a whole mask stays whole. */
    if (extension == EU_EXTEND_ANYHOW ||
        (eu_is_logic(instruction->opcode) &&
         isa_type_bits(type) >= isa_type_bits(instruction->dst.type)))
        return value_of(node);
    node = algebra_field(grapher->graph, node, 0, isa_type_bits(type), is_signed);
    if (extension == EU_EXTEND_TO_64)
        return eu_resize(lowering, value_of(node), sizeof(uint64_t), is_signed);
    return value_of(node);
}

static struct eu_value store(struct eu_lowering *lowering, const struct isa_operand *operand,
                             struct eu_value value)
{
    struct grapher *grapher = grapher_of(lowering);

    lowering->failed |= value.lane_bytes != eu_lane_bytes(operand->type);
    if (!lowering->failed)
        write_operand(&grapher->slice, operand, node_of(grapher->graph, value));
    return value;
}

static struct eu_value apply(struct eu_lowering *lowering, enum eu_map map, struct eu_detail detail,
                             struct eu_value a, struct eu_value b, struct eu_value c)
{
    struct graph *graph = grapher_of(lowering)->graph;

    if (lowering->failed)
        return eu_constant(0, eu_map_forms[map].result_bytes);
    if (map == EU_MAP_SIGNED_FIELD || map == EU_MAP_UNSIGNED_FIELD)
        return value_of(algebra_field(graph, node_of(graph, b), detail.field_shift,
                                      detail.field_bits, map == EU_MAP_SIGNED_FIELD));

    struct formula formula = {map, detail, eu_control_rounding(lowering->control), {0}};
    const struct eu_value sources[] = {a, b, c};
    for (unsigned i = 0; i < ARRAY_SIZE(sources); i++)
        formula.in[i] = node_of(graph, sources[i]);
    return value_of(algebra_apply(graph, formula));
}

static struct eu_outcome test(struct eu_lowering *lowering, enum isa_condition condition,
                              enum isa_type type, struct eu_value a, struct eu_value b)
{
    struct grapher *grapher = grapher_of(lowering);
    struct graph *graph = grapher->graph;

    if (lowering->failed)
        return (struct eu_outcome){a, false};

    struct node *first = node_of(graph, a);
    struct node *mask = algebra_test(graph, condition, type, first, node_of(graph, b));
    if (lowering->instruction->opcode == ISA_OP_CSEL)
        grapher->choice = mask;
    else
        slice_write_flag(&grapher->slice, mask);

    struct node *ones = algebra_constant(graph, UINT32_MAX, 4);
    return (struct eu_outcome){
        value_of(algebra_select(graph, mask, ones, algebra_constant(graph, 0, 4))), false};
}

static struct eu_value choose(struct eu_lowering *lowering, struct eu_value a, struct eu_value b)
{
    struct grapher *grapher = grapher_of(lowering);

    if (lowering->failed)
        return a;

    struct node *mask = grapher->choice ?: slice_predicate(&grapher->slice);
    struct node *yes = node_of(grapher->graph, a);
    return value_of(algebra_select(grapher->graph, mask, yes, node_of(grapher->graph, b)));
}

static const struct eu_backend backend = {load, store, apply, test, choose};

static struct node *add_result(struct graph *graph, struct node *general, unsigned which,
                               unsigned lane_bytes)
{
    return graph_attach(
        graph, &(struct node){NODE_RESULT, .lane_bytes = lane_bytes,
                              .is_vector = which != GENERAL_OUTCOME, .varies = BY_THREAD | BY_GROUP,
                              .width = lane_bytes * 8, NODE_INPUTS(general), .constant = which});
}

static void lift_general(const struct slice *slice)
{
    const struct isa_instruction *instruction = slice->instruction;
    struct graph *graph = &slice->lifter->graph;
    struct general *general = ARENA_NEW(&graph->arena, struct general, 1);
    struct node *in[NODE_EXPONENTS + ARRAY_SIZE(instruction->src)] = {0};

    if (!eu_is_lanewise(instruction)) {
        graph_refuse(graph, "an instruction has no form for convoys");
        return;
    }
    *general = (struct general){*instruction, slice->lifter->control, .lanes = slice->lanes};
    for (unsigned i = 0; i < instruction->source_count; i++) {
        const unsigned exponents = eu_exponents_offset(&instruction->src[i]);

        in[i] = algebra_vector(graph, read_operand(slice, &instruction->src[i]));
        if (exponents)
            in[NODE_EXPONENTS + i] = algebra_vector(
                graph, slice_read(slice, exponents, sizeof(int16_t), sizeof(int16_t)));
    }
    in[NODE_MASK] = slice_mask(slice);
    in[NODE_PREDICATE] = slice_predicate(slice);

    struct node *node = graph_append(
        graph, graph->block,
        &(struct node){NODE_GENERAL, .in = in, .input_count = ARRAY_SIZE(in), .general = general});
    struct node *result =
        add_result(graph, node, GENERAL_VALUE, eu_lane_bytes(instruction->dst.type));
    if (eu_writes_flag(instruction))
        slice_write_flag(slice, add_result(graph, node, GENERAL_OUTCOME, sizeof(uint32_t)));
    if (eu_exponents_offset(&instruction->dst))
        slice_write(slice, eu_exponents_offset(&instruction->dst), sizeof(int16_t), sizeof(int16_t),
                    add_result(graph, node, GENERAL_EXPONENT, sizeof(uint32_t)));
    if (instruction->lanes == 1)
        result = algebra_extract(graph, result, __builtin_ctz(slice->lanes));
    write_operand(slice, &instruction->dst, result);
}

/* Such moves build messages and save flags, from bytes that seldom have the moves' own type. */
static bool copies_bytes(const struct isa_instruction *instruction)
{
    const struct isa_operand *dst = &instruction->dst, *source = &instruction->src[0];
    const unsigned lanes = instruction->lanes;

    return instruction->opcode == ISA_OP_MOV && instruction->no_mask && !instruction->predicate &&
           !instruction->condition && !instruction->saturate && !instruction->writes_accumulator &&
           eu_is_register(dst) && dst->file != ISA_FILE_ACCUMULATOR && eu_is_register(source) &&
           source->type == dst->type && !source->negate && !source->absolute &&
           (lanes == 1 ||
            (eu_operand_stride(dst, lanes) == 1 && eu_operand_stride(source, lanes) == 1));
}

static bool has_plain_operands(const struct isa_instruction *instruction)
{
    const enum isa_file dst = instruction->dst.file;

    for (unsigned i = 0; i < instruction->source_count; i++) {
        if (instruction->src[i].file == ISA_FILE_INDIRECT ||
            eu_is_sampled(instruction->src[i].file))
            return false;
    }
    /* Where two results overlap, it would matter which slice is written first. */
    if (eu_has_second_result(instruction) &&
        eu_operand_stride(&instruction->dst, instruction->lanes) > 1)
        return false;
    return dst == ISA_FILE_GRF || dst == ISA_FILE_NULL || dst == ISA_FILE_NONE ||
           dst == ISA_FILE_ADDRESS || dst == ISA_FILE_SCALAR ||
           (dst == ISA_FILE_FLAG && !eu_writes_flag(instruction)) ||
           (dst == ISA_FILE_ACCUMULATOR && !instruction->writes_accumulator);
}

static void lift_slices(struct lifter *lifter, struct isa_instruction *instruction)
{
    const struct cursor cursor = registers_now(&lifter->registers);
    struct slice slices[SLICE_COUNT];
    bool passes = instruction->opcode != ISA_OP_SEL;

    for (unsigned i = 0; i < SLICE_COUNT; i++) {
        slices[i] = slice_of(lifter, instruction, i, cursor);
        passes &= lift_is_true(slices[i].predicate);
    }
    if (passes)
        instruction->predicate = ISA_PREDICATE_NONE;
    if (copies_bytes(instruction)) {
        registers_write(
            &lifter->registers,
            (struct write){WRITE_COPY, (int)eu_operand_offset(&lifter->target, &instruction->dst),
                           (int)eu_operand_offset(&lifter->target, &instruction->src[0]),
                           instruction->lanes * eu_type_bytes(instruction->dst.type),
                           .writers = lift_threads(lifter)});
        return;
    }

    for (unsigned i = 0; i < SLICE_COUNT; i++) {
        const unsigned write_count = lifter->registers.count;
        struct grapher grapher = {eu_begin_lowering(&backend, &lifter->target, instruction,
                                                    lifter->control, &lifter->product),
                                  slices[i], &lifter->graph, NULL};

        if (slices[i].lanes &&
            (grapher.lowering.failed || !eu_lower_to_backend(&grapher.lowering))) {
            lifter->registers.count = write_count;
            lift_general(&slices[i]);
        }
    }
}

void lift_arithmetic(struct lifter *lifter, struct isa_instruction *instruction)
{
    struct graph *graph = &lifter->graph;
    struct error error;

    if (instruction->opcode < ISA_OP_MOV || instruction->opcode > ISA_OP_DP4A ||
        !eu_prepare_arithmetic(&lifter->target, instruction, &error)) {
        graph_refuse(graph, "an instruction has no form for convoys");
    } else if (instruction->dst.file == ISA_FILE_CONTROL &&
               eu_follow_control(&lifter->control, instruction) && !instruction->condition &&
               !instruction->writes_accumulator) {
        lift_write_scalar(lifter, EU_OFFSET(control), algebra_constant(graph, lifter->control, 4));
    } else if (!has_plain_operands(instruction)) {
        graph_refuse(graph, "an operand is indirect, or an unusual register");
    } else if (!eu_has_no_effect(instruction)) {
        lift_slices(lifter, instruction);
        eu_follow_product(&lifter->product, &lifter->target, instruction);
    }
}
