#include "soft/eu/general.h"

#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "soft/eu/gang.h"
#include "soft/eu/lane.h"
#include "soft/eu/operand.h"

/* Halves and doubles have arithmetic of their own; all other floats are first converted. */
static enum isa_type computed_as(enum isa_type type)
{
    type = eu_element_type(type);
    return eu_type_is_float(type) && type != ISA_TYPE_HF && type != ISA_TYPE_DF ? ISA_TYPE_F : type;
}

enum isa_type eu_execution_type(const struct isa_instruction *instruction)
{
    /* srnd's second source is random bits, and csel's third only decides. */
    unsigned count = instruction->opcode == ISA_OP_SRND   ? 1
                     : instruction->opcode == ISA_OP_CSEL ? 2
                                                          : instruction->source_count;
    enum isa_type widest = computed_as(instruction->src[0].type);

    for (unsigned i = 1; i < count; i++) {
        enum isa_type type = computed_as(instruction->src[i].type);

        if (eu_type_is_float(type) != eu_type_is_float(widest)
                ? eu_type_is_float(type)
                : isa_type_bits(type) > isa_type_bits(widest))
            widest = type;
    }
    return widest;
}

struct isa_operand eu_implicit_accumulator(const struct isa_instruction *instruction)
{
    enum isa_type type = eu_execution_type(instruction), dst_type = instruction->dst.type;

    if (!eu_type_is_float(type) && !eu_type_is_float(dst_type))
        type = isa_type_bits(dst_type) > isa_type_bits(type) ? dst_type : type;
    if (isa_type_bits(type) < 16)
        type = ISA_TYPE_W;
    return (struct isa_operand){
        .file = ISA_FILE_ACCUMULATOR,
        .type = type,
        .byte = align_down(instruction->dst.byte, eu_type_bytes(type)),
        .region = {1, 1, 0},
    };
}

/* Whether a lane's result depends on the sources of its neighbours. */
static bool reads_across_lanes(enum isa_opcode opcode)
{
    return opcode >= ISA_OP_SHFL && opcode <= ISA_OP_PLN;
}

uint32_t eu_effective_control(const struct isa_instruction *instruction, uint32_t control)
{
    /* The extended math unit has one way of rounding, and keeps denormal halves. */
    if (instruction->opcode == ISA_OP_MATH && !eu_is_macro(instruction))
        return (control & ~EU_CONTROL_ROUNDING) | EU_CONTROL_HALF_DENORMALS;
    return instruction->opcode == ISA_OP_DNSCL ? control & ~EU_CONTROL_ROUNDING : control;
}

struct isa_operand eu_second_result(const struct eu_target *target,
                                    const struct isa_instruction *instruction)
{
    struct isa_operand operand = instruction->dst;

    operand.number += div_round_up(instruction->lanes * sizeof(uint32_t), target->grf_bytes);
    return operand;
}

static void spell_out_accumulator_use(const struct hw_eu_traits *traits,
                                      struct isa_instruction *instruction)
{
    enum isa_opcode opcode = instruction->opcode;

    if (opcode == ISA_OP_MACH && traits->mach_can_be_macl && !instruction->writes_accumulator)
        instruction->opcode = ISA_OP_MACL;
    if (traits->implies_accumulator &&
        (opcode == ISA_OP_MACH || opcode == ISA_OP_ADDC || opcode == ISA_OP_SUBB))
        instruction->writes_accumulator = true;
}

/* Some instructions read their sources in a way that the encoded regions do not show. */
static void spell_out_regions(struct isa_instruction *instruction)
{
    struct isa_operand *src = instruction->src;

    switch (instruction->opcode) {
    case ISA_OP_MOVI:
        instruction->opcode = ISA_OP_MOV;
        instruction->source_count = 1;
        src[0].address_per_row = true;
        src[0].region = (struct isa_region){0, 1, 0};
        break;
    case ISA_OP_PLN:
        /* Registers of u and of v take turns. */
        instruction->source_count = 3;
        src[1].region = (struct isa_region){16, 8, 1};
        src[2] = src[1];
        src[2].number++;
        /* fall through */
    case ISA_OP_LINE:
        src[0].region = (struct isa_region){0, 4, 1};
        break;
    default:
        break;
    }
}

/* Packed integers unfold to words, and each lane takes the word at its place in the destination. */
static void spell_out_packed_integers(struct isa_operand *source, const struct isa_operand *dst)
{
    unsigned step = MAX(dst->region.vertical * eu_type_bytes(dst->type) / sizeof(uint16_t), 1);
    uint64_t nibbles = 0;

    if (source->type != ISA_TYPE_V && source->type != ISA_TYPE_UV)
        return;
    for (unsigned lane = 0; lane < 8; lane++)
        nibbles |= (source->immediate >> lane * step % 8 * 4 & low_bits(4)) << lane * 4;
    source->immediate = nibbles;
}

static bool check_types(const struct isa_instruction *instruction, struct error *error)
{
    enum isa_type type = eu_execution_type(instruction);
    bool is_float = eu_type_is_float(type);

    if (!eu_type_bytes(type) ||
        !(is_float ? eu_has_float_form(instruction) : eu_has_integer_form(instruction)))
        return FAIL(error, ERROR_FAULT, NULL, "%s does not take the type \"%s\"",
                    isa_opcode_name(instruction->opcode), isa_type_name(type));
    if (!eu_type_bytes(instruction->dst.type) || instruction->dst.file == ISA_FILE_IMMEDIATE ||
        eu_element_type(instruction->dst.type) != instruction->dst.type)
        return FAIL(error, ERROR_FAULT, NULL, "the destination cannot be written");
    if (!eu_type_bytes(instruction->src[0].type))
        return FAIL(error, ERROR_FAULT, NULL, "the first source has no type");
    return true;
}

bool eu_prepare_arithmetic(const struct eu_target *target, struct isa_instruction *instruction,
                           struct error *error)
{
    spell_out_accumulator_use(&target->generation->eu, instruction);
    spell_out_regions(instruction);

    unsigned lanes = instruction->lanes;
    struct isa_operand *operands[] = {&instruction->dst, &instruction->src[0], &instruction->src[1],
                                      &instruction->src[2]};
    for (unsigned i = 0; i < ARRAY_SIZE(operands); i++) {
        bool in_fours = i && reads_across_lanes(instruction->opcode);

        if (i > instruction->source_count)
            *operands[i] = (struct isa_operand){0};
        spell_out_packed_integers(operands[i], &instruction->dst);
        if (operands[i]->type == ISA_TYPE_NF)
            operands[i]->type = ISA_TYPE_F;
        if (!eu_check_operand(target, operands[i], in_fours ? MAX(lanes, 4) : lanes, error))
            return false;
    }
    if (!check_types(instruction, error) || !eu_check_nibble_form(instruction, error))
        return false;

    struct isa_operand accumulator = eu_implicit_accumulator(instruction);
    struct isa_operand second = eu_second_result(target, instruction);
    return eu_check_operand(target, &accumulator, lanes, error) &&
           (!eu_has_second_result(instruction) || eu_check_operand(target, &second, lanes, error));
}

bool eu_test_result(const struct eu_lanes *lanes, unsigned lane)
{
    enum isa_condition condition = lanes->instruction->condition;
    enum isa_type type = lanes->instruction->dst.type;

    if (!condition)
        return false;
    if (eu_type_is_float(type))
        return eu_compare_floats(condition,
                                 eu_float_value(lanes->results[lane], type, lanes->control), 0);
    return eu_compare_integers(condition, eu_integer_value(lanes->results[lane], type), 0);
}

/* With `nan_loses`, a number is less than NaN, and also greater. */
static bool compare_sources(const struct eu_lanes *lanes, unsigned lane, bool nan_loses)
{
    enum isa_condition condition = lanes->instruction->condition;

    if (!eu_type_is_float(lanes->execution_type))
        return eu_compare_integers(condition, eu_integer_source(lanes, 0, lane),
                                   eu_integer_source(lanes, 1, lane));

    double a = eu_float_source(lanes, 0, lane), b = eu_float_source(lanes, 1, lane);
    if (nan_loses && isnan(b))
        return condition != ISA_CONDITION_NE;
    return eu_compare_floats(condition, a, b);
}

static bool move_lane(struct eu_lanes *lanes, unsigned lane, unsigned source)
{
    const struct isa_instruction *instruction = lanes->instruction;
    const struct isa_operand *operand = &instruction->src[source];
    enum isa_type from = lanes->source_types[source], to = instruction->dst.type;
    bool is_min_or_max = instruction->opcode == ISA_OP_SEL && instruction->condition;

    if (!eu_type_is_float(from)) {
        eu_integer value = eu_integer_source(lanes, source, lane);

        lanes->results[lane] =
            eu_bits_from_integer(value, to, instruction->saturate, lanes->control);
        lanes->accumulator[lane] = value;
        return eu_test_result(lanes, lane);
    }

    /* A plain move keeps every bit: compilers use it for data of any type. */
    if (from == to && !operand->negate && !operand->absolute && !instruction->saturate &&
        !is_min_or_max)
        lanes->results[lane] = lanes->sources[source][lane];
    else
        lanes->results[lane] = eu_bits_from_float(eu_float_source(lanes, source, lane), to,
                                                  instruction->saturate, lanes->control);
    lanes->accumulator[lane] = lanes->results[lane];
    return eu_test_result(lanes, lane);
}

/* Returns whether the condition holds. */
static bool execute_lane(struct eu_lanes *lanes, unsigned lane, bool predicate)
{
    const struct isa_instruction *instruction = lanes->instruction;
    bool holds;

    switch (instruction->opcode) {
    case ISA_OP_MOV:
    case ISA_OP_SMOV:
        return move_lane(lanes, lane, 0);
    case ISA_OP_SEL:
        holds = instruction->condition ? compare_sources(lanes, lane, true) : predicate;
        return move_lane(lanes, lane, !holds);
    case ISA_OP_CSEL:
        holds = eu_compare_floats(instruction->condition, eu_float_source(lanes, 2, lane), 0);
        return move_lane(lanes, lane, !holds);
    case ISA_OP_CMP:
    case ISA_OP_CMPN:
        holds = compare_sources(lanes, lane, instruction->opcode == ISA_OP_CMPN);
        lanes->results[lane] = lanes->accumulator[lane] = -(uint64_t)holds;
        return holds;
    default:
        if (eu_is_macro(instruction))
            return eu_macro_lane(lanes, lane);
        return eu_type_is_float(lanes->execution_type) ? eu_float_lane(lanes, lane)
                                                       : eu_integer_lane(lanes, lane);
    }
}

static uint8_t *high_half(struct eu_thread *thread, const struct isa_operand *operand,
                          unsigned lane)
{
    return eu_at(thread, eu_operand_offset(thread->target, operand) + EU_ACCUMULATOR_TO_HIGH) +
           eu_region_element(operand->region, lane) * sizeof(uint32_t);
}

static void read_accumulator(struct eu_thread *thread, const struct isa_operand *operand,
                             uint32_t enabled, uint64_t values[static EU_MAX_LANES])
{
    eu_read_operand(thread, operand, enabled, values);
    EU_FOR_EACH_LANE(lane, enabled) {
        if (eu_has_high_half(operand))
            memcpy((uint32_t *)&values[lane] + 1, high_half(thread, operand, lane),
                   sizeof(uint32_t));
        else if (!eu_type_is_float(operand->type))
            values[lane] = eu_integer_value(values[lane], operand->type);
    }
}

static void write_high_halves(struct eu_thread *thread, const struct isa_operand *operand,
                              uint32_t enabled, const uint64_t values[static EU_MAX_LANES])
{
    EU_FOR_EACH_LANE(lane, eu_has_high_half(operand) ? enabled : 0) {
        uint32_t high = values[lane] >> 32;

        memcpy(high_half(thread, operand, lane), &high, sizeof(high));
    }
}

static bool write_results(struct eu_thread *thread, struct eu_lanes *lanes,
                          const struct isa_operand *accumulator, uint32_t enabled)
{
    const struct isa_instruction *instruction = lanes->instruction;
    const struct isa_operand *dst = &instruction->dst;

    if (instruction->writes_accumulator) {
        eu_write_operand(thread, accumulator, enabled, lanes->accumulator);
        write_high_halves(thread, accumulator, enabled, lanes->accumulator);
    }
    if (eu_has_second_result(instruction)) {
        struct isa_operand second = eu_second_result(thread->target, instruction);

        if (!eu_write_operand(thread, &second, enabled, lanes->second_results))
            return false;
    }
    EU_FOR_EACH_LANE(lane, eu_exponents_offset(dst) ? enabled : 0)
        memcpy(eu_at(thread, eu_exponents_offset(dst) + lane * sizeof(int16_t)),
               &lanes->result_exponents[lane], sizeof(int16_t));
    /* Only a product fills an accumulator's upper half; other results are extended into it. */
    if (eu_has_high_half(dst) && instruction->opcode != ISA_OP_MUL) {
        EU_FOR_EACH_LANE(lane, enabled)
            lanes->accumulator[lane] = eu_integer_value(lanes->results[lane], dst->type);
    }
    write_high_halves(thread, dst, enabled, lanes->accumulator);
    return eu_write_operand(thread, dst, enabled, lanes->results);
}

/* `lanes` has zeros where the instruction has no source. */
static bool read_sources(struct eu_thread *thread, struct eu_lanes *lanes, uint32_t enabled)
{
    const struct isa_instruction *instruction = lanes->instruction;

    if (reads_across_lanes(instruction->opcode))
        enabled = low_bits(MAX(instruction->lanes, 4));
    for (unsigned i = 0; i < instruction->source_count; i++) {
        const unsigned exponents = eu_exponents_offset(&instruction->src[i]);

        if (exponents)
            memcpy(lanes->source_exponents[i], eu_at(thread, exponents),
                   sizeof(*lanes->source_exponents));
        if (!eu_read_operand(thread, &instruction->src[i], enabled, lanes->sources[i]))
            return false;
    }
    return true;
}

bool eu_is_lanewise(const struct isa_instruction *instruction)
{
    const enum isa_opcode opcode = instruction->opcode;

    return !reads_across_lanes(opcode) && opcode != ISA_OP_SMOV && !eu_reads_accumulator(opcode) &&
           !instruction->writes_accumulator && !eu_has_high_half(&instruction->dst) &&
           !eu_has_second_result(instruction);
}

void eu_begin_lanes(struct eu_lanes *lanes, const struct isa_instruction *instruction,
                    uint32_t control)
{
    *lanes = (struct eu_lanes){
        .instruction = instruction,
        .control = eu_effective_control(instruction, control),
        .execution_type = eu_execution_type(instruction),
        .accumulator_type = eu_implicit_accumulator(instruction).type,
    };
    for (unsigned i = 0; i < instruction->source_count; i++)
        lanes->source_types[i] = eu_element_type(instruction->src[i].type);
}

uint32_t eu_execute_lanes(struct eu_lanes *lanes, uint32_t enabled, uint32_t predicate)
{
    enum eu_rounding rounding = eu_control_rounding(lanes->control);
    uint32_t holds = 0;

    if (rounding != EU_ROUND_TO_EVEN)
        eu_set_host_rounding(rounding);
    EU_FOR_EACH_LANE(lane, enabled)
        holds |= (uint32_t)execute_lane(lanes, lane, predicate >> lane & 1) << lane;
    if (rounding != EU_ROUND_TO_EVEN)
        eu_set_host_rounding(EU_ROUND_TO_EVEN);
    return holds;
}

static bool execute(struct eu_thread *thread, const struct eu_op *op)
{
    const struct isa_instruction *instruction = op->instruction;
    struct isa_operand accumulator = eu_implicit_accumulator(instruction);
    uint32_t enabled = eu_op_enabled(thread, op);
    uint32_t predicate = eu_predicate(&thread->registers, instruction);
    struct eu_lanes lanes;

    eu_begin_lanes(&lanes, instruction, thread->registers.control[0]);
    if (instruction->opcode != ISA_OP_SEL)
        enabled &= predicate;
    if (instruction->opcode == ISA_OP_SMOV) {
        if (!eu_read_operand(thread, &instruction->src[1], 1, lanes.sources[1]))
            return false;
        enabled &= lanes.sources[1][0];
    }
    if (!read_sources(thread, &lanes, enabled))
        return false;
    if (eu_reads_accumulator(instruction->opcode))
        read_accumulator(thread, &accumulator, enabled, lanes.accumulator);

    uint32_t holds = eu_execute_lanes(&lanes, enabled, predicate);
    if (eu_writes_flag(instruction))
        eu_op_set_flag(thread, op, holds | (eu_op_flag(thread, op) & ~enabled));
    return write_results(thread, &lanes, &accumulator, enabled);
}

bool eu_general_step(struct eu_thread *thread, const struct eu_op *op)
{
    return execute(thread, op) || eu_halt(thread, op, EU_STOP_FAULT);
}

static void run_general(struct eu_gang *gang, const struct eu_op *op)
{
    if (eu_step_each(gang, op, eu_general_step))
        eu_next(gang, op);
}

EU_HANDLER(run_sample_registers)
{
    struct eu_registers *registers = &thread->registers;
    uint64_t now = monotonic_ns();

    registers->ip = op->ip;
    registers->channel_enable = registers->masks[EU_MASK_ACTIVE];
    registers->notification[0] = soft_port_notifications(thread->port);
    memcpy(registers->timestamp, &now, sizeof(now));
    return true;
}

EU_HANDLER(run_follow_ip)
{
    bool written = eu_op_enabled(thread, op) & eu_predicate(&thread->registers, op->instruction);

    return !written || eu_leave(thread, op, thread->registers.ip);
}

bool eu_translate_general(struct eu_builder *builder, const struct isa_instruction *instruction,
                          struct error *error)
{
    if (builder->control & EU_CONTROL_ALTERNATE_FLOAT && instruction->opcode != ISA_OP_MOV &&
        eu_execution_type(instruction) == ISA_TYPE_F)
        return FAIL(error, ERROR_FAULT, NULL, "the ALT floating-point mode is not implemented");

    if (eu_is_sampled(instruction->src[0].file) || eu_is_sampled(instruction->src[1].file) ||
        eu_is_sampled(instruction->src[2].file))
        eu_emit(builder, instruction, run_sample_registers);
    eu_emit_instruction(builder, instruction, run_general);
    if (instruction->dst.file == ISA_FILE_IP)
        eu_emit_instruction(builder, instruction, run_follow_ip);
    return true;
}
