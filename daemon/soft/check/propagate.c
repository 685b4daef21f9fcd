/* SPDX-License-Identifier: MIT */
/* How taint gets from an instruction's sources to its results. It runs before the instruction, so
 * the sources still have their values: a clean 0 in an `and`, say, makes a clean result. */
#include <math.h>

#include "soft/check/taint.h"
#include "soft/eu/dpas.h"
#include "soft/eu/general.h"
#include "soft/eu/lane.h"
#include "soft/eu/operand.h"

/* One lane's, extended to 64 bits. */
struct source {
    struct taint taint;
    uint64_t value;
};

static const struct taint clean;

/* All the bits of a result that depends on these. */
static struct taint spread(struct taint taint)
{
    return (struct taint){taint.bits ? UINT64_MAX : 0, taint.origin | ORIGIN_COMPUTED};
}

static struct taint range_taint(const struct check_thread *thread, unsigned offset, unsigned size)
{
    struct taint taint = clean;

    for (unsigned done = 0; done < size && !taint.bits; done += sizeof(uint64_t))
        taint = taint_read(thread, eu_at(thread->eu, offset + done),
                           MIN(size - done, sizeof(uint64_t)));
    return taint;
}

/* The predicate */

static struct taint flag_taint(const struct check_thread *thread)
{
    return range_taint(thread, thread->step->flag, sizeof(uint32_t));
}

/* The lanes whose predicate depends on tainted bits: it differs if all of those are set, or none.
 */
static uint32_t doubtful_lanes(const struct check_thread *thread)
{
    const struct isa_instruction *instruction = thread->step->instruction;
    struct eu_registers *registers = &thread->eu->registers;
    uint16_t flags[ARRAY_SIZE(registers->flags)], tainted[ARRAY_SIZE(flags)];

    if (!instruction->predicate)
        return 0;
    memcpy(flags, registers->flags, sizeof(flags));
    memcpy(tainted, thread->registers.bits + EU_OFFSET(flags), sizeof(tainted));

    for (size_t i = 0; i < ARRAY_SIZE(flags); i++)
        registers->flags[i] = flags[i] | tainted[i];
    const uint32_t with_all = eu_predicate(registers, instruction);
    for (size_t i = 0; i < ARRAY_SIZE(flags); i++)
        registers->flags[i] = flags[i] & ~tainted[i];
    const uint32_t with_none = eu_predicate(registers, instruction);

    memcpy(registers->flags, flags, sizeof(flags));
    return with_all ^ with_none;
}

static void write_flag(struct check_thread *thread, unsigned lane, struct taint taint)
{
    const unsigned bit = thread->step->flag_shift + lane, offset = thread->step->flag + bit / 8;
    uint8_t *bits = &thread->registers.bits[offset];

    *bits = (*bits & ~(1U << bit % 8)) | (taint.bits != 0) << bit % 8;
    if (taint.bits)
        thread->registers.origins[offset] = taint.origin | ORIGIN_COMPUTED;
}

/* Operands */

static bool is_in_registers(const struct isa_operand *operand)
{
    return eu_is_register(operand) || operand->file == ISA_FILE_INDIRECT;
}

static bool may_be_tainted(const struct check_thread *thread, const struct isa_operand *operand)
{
    return operand->file == ISA_FILE_INDIRECT ||
           (eu_is_register(operand) &&
            range_taint(thread, eu_operand_offset(thread->eu->target, operand),
                        eu_operand_extent(operand, thread->step->instruction->lanes))
                .bits);
}

static struct source read_source(const struct check_thread *thread,
                                 const struct isa_operand *operand, unsigned lane)
{
    const enum isa_type type = eu_element_type(operand->type);
    const uint8_t *element = is_in_registers(operand) ? eu_locate(thread->eu, operand, lane) : NULL;
    struct source source = {0};

    if (element) {
        source.taint = taint_read(thread, element, eu_type_bytes(type));
        memcpy(&source.value, element, eu_type_bytes(type));
    } else if (operand->file == ISA_FILE_IMMEDIATE) {
        source.value = eu_immediate_element(operand, lane);
    } else {
        return source;
    }
    if (!eu_type_is_float(type)) {
        source.value = eu_integer_value(source.value, type);
        source.taint.bits = eu_integer_value(source.taint.bits, type);
    }
    if (operand->file == ISA_FILE_INDIRECT) {
        unsigned word =
            operand->address_word + (operand->address_per_row ? lane / operand->region.width : 0);
        struct taint index =
            range_taint(thread, EU_OFFSET(address) + word * sizeof(uint16_t), sizeof(uint16_t));

        source.taint = taint_join(source.taint, spread(index));
    }
    return source;
}

static void write_result(struct check_thread *thread, const struct isa_operand *operand,
                         unsigned lane, struct taint taint)
{
    const uint8_t *element = is_in_registers(operand) ? eu_locate(thread->eu, operand, lane) : NULL;

    if (element)
        taint_write(thread, element, eu_type_bytes(operand->type), taint);
}

/* Arithmetic */

/* It is exact for 64-bit integers too. */
static long double number_of(const struct isa_operand *operand, uint64_t value)
{
    const enum isa_type type = eu_element_type(operand->type);
    long double number = eu_type_is_float(type) ? eu_float_value(value, type, EU_CONTROL_DENORMALS)
                                                : (long double)eu_integer_value(value, type);

    number = operand->absolute && number < 0 ? -number : number;
    return operand->negate ? -number : number;
}

static struct taint through_move(const struct isa_instruction *instruction, unsigned index,
                                 const struct source *sources)
{
    const struct isa_operand *source = &instruction->src[index];
    const enum isa_type from = eu_element_type(source->type), to = instruction->dst.type;
    const bool converts = from != to && (eu_type_is_float(from) || eu_type_is_float(to));

    if (converts || source->negate || source->absolute || instruction->saturate)
        return spread(sources[index].taint);
    return sources[index].taint;
}

/* A bit is tainted if the values that its sources could have give both a 0 and a 1. */
static uint64_t through_logic(const struct isa_instruction *instruction,
                              const struct source *sources)
{
    static const uint8_t tables[] = {
        [ISA_OP_NOT] = 0x55, [ISA_OP_AND] = 0x88, [ISA_OP_OR] = 0xee, [ISA_OP_XOR] = 0x66};
    const unsigned table =
        instruction->opcode == ISA_OP_BFN ? instruction->truth_table : tables[instruction->opcode];
    uint64_t can_give[2] = {0};

    for (unsigned row = 0; row < 8; row++) {
        uint64_t possible = UINT64_MAX;

        for (unsigned i = 0; i < 3; i++) {
            const bool wants_ones = (row >> i & 1) != instruction->src[i].negate;

            possible &= sources[i].taint.bits | (wants_ones ? sources[i].value : ~sources[i].value);
        }
        can_give[table >> row & 1] |= possible;
    }
    return can_give[0] & can_give[1];
}

static uint64_t through_shift(const struct isa_instruction *instruction,
                              const struct source *sources)
{
    const unsigned source_bits = isa_type_bits(eu_element_type(instruction->src[0].type));
    const unsigned most = MAX(source_bits, isa_type_bits(instruction->dst.type)) > 32 ? 63 : 31;
    const unsigned count = sources[1].value & most;
    const uint64_t bits = sources[0].taint.bits;

    if (sources[1].taint.bits & most)
        return UINT64_MAX;
    if (instruction->opcode == ISA_OP_SHL)
        return bits << count;
    if (instruction->opcode == ISA_OP_ASR)
        return (int64_t)bits >> count;
    return (bits & low_bits(MAX(source_bits, 32))) >> count;
}

static uint64_t through_product(const struct source *factors)
{
    for (unsigned i = 0; i < 2; i++) {
        if (!factors[i].taint.bits && !factors[i].value)
            return 0;
    }
    return factors[0].taint.bits | factors[1].taint.bits;
}

/* Carries only go up. */
static uint64_t with_carries(uint64_t bits)
{
    return bits | -bits;
}

static uint64_t through_integers(const struct isa_instruction *instruction,
                                 const struct source *sources, uint64_t all)
{
    switch (instruction->opcode) {
    case ISA_OP_NOT ... ISA_OP_BFN:
        return through_logic(instruction, sources);
    case ISA_OP_SHR ... ISA_OP_ASR:
        return through_shift(instruction, sources);
    case ISA_OP_ADD:
    case ISA_OP_ADD3:
        return with_carries(all);
    case ISA_OP_MUL:
        return with_carries(through_product(sources));
    case ISA_OP_MAD:
        return with_carries(sources[0].taint.bits | through_product(sources + 1));
    case ISA_OP_DP4A:
        return sources[0].taint.bits || through_product(sources + 1) ? UINT64_MAX : 0;
    default:
        return all ? UINT64_MAX : 0;
    }
}

/* Compilers compare any register with itself, to get the execution mask into a flag. */
static bool cancels_out(const struct isa_instruction *instruction)
{
    const struct isa_operand *a = &instruction->src[0], *b = &instruction->src[1];

    return (instruction->opcode == ISA_OP_CMP || instruction->opcode == ISA_OP_XOR) &&
           eu_is_register(a) && !eu_type_is_float(a->type) && a->file == b->file &&
           a->type == b->type && a->number == b->number && a->byte == b->byte &&
           !memcmp(&a->region, &b->region, sizeof(a->region));
}

static struct taint through_lane(const struct check_thread *thread, unsigned lane, bool predicate)
{
    const struct isa_instruction *instruction = thread->step->instruction;
    struct source sources[3] = {0};
    struct taint all = clean;

    for (unsigned i = 0; i < instruction->source_count; i++) {
        sources[i] = read_source(thread, &instruction->src[i], lane);
        all = taint_join(all, sources[i].taint);
    }
    if (eu_reads_accumulator(instruction->opcode)) {
        const struct isa_operand accumulator = eu_implicit_accumulator(instruction);

        all = taint_join(all, read_source(thread, &accumulator, lane).taint);
    }
    if (!all.bits || cancels_out(instruction))
        return clean;

    if (instruction->opcode == ISA_OP_MOV || instruction->opcode == ISA_OP_SMOV)
        return through_move(instruction, 0, sources);
    if (instruction->opcode == ISA_OP_SEL && !instruction->condition)
        return through_move(instruction, !predicate, sources);
    if (instruction->opcode == ISA_OP_CSEL && !sources[2].taint.bits) {
        const double decider = (double)number_of(&instruction->src[2], sources[2].value);

        return through_move(instruction, !eu_compare_floats(instruction->condition, decider, 0),
                            sources);
    }

    struct taint result = spread(all);
    if (!eu_type_is_float(eu_execution_type(instruction)) &&
        !eu_type_is_float(instruction->dst.type) && !instruction->saturate)
        result.bits = through_integers(instruction, sources, all.bits);
    return result;
}

/* A cmp that is predicated on its own flag is an `and`, or inverted an `or`. Its sources alone may
 * decide that. */
static bool overrules_predicate(const struct check_thread *thread, unsigned lane)
{
    const struct isa_instruction *instruction = thread->step->instruction;

    if (instruction->opcode != ISA_OP_CMP || instruction->predicate != ISA_PREDICATE_LANE ||
        through_lane(thread, lane, true).bits)
        return false;

    const struct isa_operand *src = instruction->src;
    const long double a = number_of(&src[0], read_source(thread, &src[0], lane).value);
    const long double b = number_of(&src[1], read_source(thread, &src[1], lane).value);
    const double order = a < b ? -1 : a > b ? 1 : a == b ? 0 : NAN;
    return eu_compare_floats(instruction->condition, order, 0) == instruction->predicate_inverted;
}

static bool touches_taint(const struct check_thread *thread)
{
    const struct isa_instruction *instruction = thread->step->instruction;

    for (unsigned i = 0; i < instruction->source_count; i++) {
        if (may_be_tainted(thread, &instruction->src[i]))
            return true;
    }
    return may_be_tainted(thread, &instruction->dst) || instruction->writes_accumulator ||
           eu_reads_accumulator(instruction->opcode) || eu_has_second_result(instruction) ||
           ((instruction->predicate || instruction->condition) && flag_taint(thread).bits);
}

static void through_arithmetic(struct check_thread *thread)
{
    const struct isa_instruction *instruction = thread->step->instruction;
    const uint32_t predicate = eu_predicate(&thread->eu->registers, instruction);
    const uint32_t doubtful = doubtful_lanes(thread);
    const uint32_t lanes = eu_op_enabled(thread->eu, thread->step) &
                           (instruction->opcode == ISA_OP_SEL ? UINT32_MAX : predicate | doubtful);
    const struct isa_operand accumulator = eu_implicit_accumulator(instruction);
    const struct isa_operand second = eu_second_result(thread->eu->target, instruction);
    struct taint results[EU_MAX_LANES];

    FOR_EACH_BIT(lane, lanes) {
        results[lane] = doubtful >> lane & 1 && !overrules_predicate(thread, lane)
                            ? spread(flag_taint(thread))
                            : through_lane(thread, lane, predicate >> lane & 1);
    }
    FOR_EACH_BIT(lane, lanes) {
        struct taint result = results[lane];

        if (instruction->writes_accumulator)
            write_result(thread, &accumulator, lane, result);
        if (eu_has_second_result(instruction))
            write_result(thread, &second, lane, result);
        write_result(thread, &instruction->dst, lane, result);
        result.bits &= low_bits(isa_type_bits(instruction->dst.type));
        if (eu_writes_flag(instruction))
            write_flag(thread, lane, result);
    }
}

/* Each sum depends on a row and a column. Half of the rows of a dpasw are in another thread. */
static void through_dpas(struct check_thread *thread)
{
    const struct isa_instruction *instruction = thread->step->instruction;
    const struct isa_operand *dst = &instruction->dst, *src = instruction->src;
    const struct eu_target *target = thread->eu->target;
    const struct eu_dpas_shape shape = eu_dpas_shape(instruction);
    const unsigned row_bytes = shape.inner * isa_type_bits(src[2].type) / 8;
    const unsigned column_dwords = div_round_up(shape.inner * isa_type_bits(src[1].type), 32);
    const unsigned sum_bytes = eu_type_bytes(src[0].type), dst_bytes = eu_type_bytes(dst->type);
    struct taint rows[UINT8_MAX] = {0}, columns[EU_MAX_LANES] = {0};

    for (unsigned m = 0; m < shape.rows && instruction->opcode == ISA_OP_DPAS; m++)
        rows[m] =
            range_taint(thread, eu_operand_offset(target, &src[2]) + m * row_bytes, row_bytes);
    for (unsigned i = 0; i < column_dwords * shape.columns; i++) {
        struct taint *column = &columns[i % shape.columns];
        unsigned offset = eu_operand_offset(target, &src[1]) + i * sizeof(uint32_t);

        *column = taint_join(*column, range_taint(thread, offset, sizeof(uint32_t)));
    }
    for (unsigned i = 0; i < shape.rows * shape.columns; i++) {
        struct taint sum = taint_join(rows[i / shape.columns], columns[i % shape.columns]);

        if (eu_is_register(&src[0]))
            sum = taint_join(
                sum,
                range_taint(thread, eu_operand_offset(target, &src[0]) + i * sum_bytes, sum_bytes));
        taint_write(thread, eu_at(thread->eu, eu_operand_offset(target, dst) + i * dst_bytes),
                    dst_bytes, spread(sum));
    }
}

/* Branches and sends */

static void use_predicate(struct check_thread *thread)
{
    const struct eu_op *step = thread->step;
    const uint32_t active = thread->eu->registers.masks[EU_MASK_ACTIVE];
    const uint32_t lanes =
        step->lanes == 1 ? active != 0 : active >> step->first_lane & step->lanes;

    FOR_EACH_BIT(lane, doubtful_lanes(thread) & lanes)
        taint_use(thread, step->lanes == 1 ? ANY_LANE : lane, SOFT_ACTION_BRANCH,
                  flag_taint(thread));
}

void taint_propagate(struct check_thread *thread)
{
    const struct isa_instruction *instruction = thread->step->instruction;

    switch (instruction->opcode) {
    case ISA_OP_ILLEGAL ... ISA_OP_WAIT:
        break;
    case ISA_OP_SEND ... ISA_OP_RET:
        use_predicate(thread);
        if (instruction->opcode == ISA_OP_CALL || instruction->opcode == ISA_OP_CALLA)
            taint_clear(thread,
                        eu_at(thread->eu, eu_operand_offset(thread->eu->target, &instruction->dst)),
                        sizeof(uint64_t));
        break;
    case ISA_OP_DPAS:
    case ISA_OP_DPASW:
        through_dpas(thread);
        break;
    default:
        if (touches_taint(thread))
            through_arithmetic(thread);
    }
}
