/* Moves, selection, comparison, and what all instructions do with their results. */
#include "soft/eu/lower.h"

#include "soft/eu/accumulator.h"
#include "soft/eu/general.h"
#include "soft/eu/operand.h"

static bool is_unmodified(const struct isa_instruction *instruction,
                          const struct isa_operand *source)
{
    return source->type == instruction->dst.type && !source->negate && !source->absolute &&
           !instruction->saturate;
}

/* A source, as the bits of the destination's type. */
static struct eu_value move(struct eu_lowering *lowering, unsigned index)
{
    const struct isa_instruction *instruction = lowering->instruction;
    const struct isa_operand *source = &instruction->src[index];
    enum isa_type dst_type = instruction->dst.type;

    if (is_unmodified(instruction, source))
        return lowering->backend->load(lowering, source,
                                       instruction->condition ? EU_EXTEND_TO_32 : EU_EXTEND_ANYHOW);
    if (eu_type_is_float(eu_element_type(source->type)) || eu_type_is_float(dst_type))
        return eu_lower_conversion(lowering, source);
    if (!instruction->saturate)
        return eu_lower_integer_source(lowering, source, eu_lane_bytes(dst_type));

    struct eu_range range = eu_source_range(source);
    enum isa_type type = eu_type_holding(lowering, range);
    return eu_lower_clamp(lowering, eu_lower_integer_source(lowering, source, eu_lane_bytes(type)),
                          type, range);
}

/* Compares two sources; if `b` is NULL, the first with zero. */
static struct eu_outcome compare(struct eu_lowering *lowering, const struct isa_operand *a,
                                 const struct isa_operand *b)
{
    enum isa_type type = eu_element_type(a->type);
    struct isa_operand zero = {.file = ISA_FILE_IMMEDIATE, .type = type};
    struct eu_value first, second;

    b = b ?: &zero;
    if (eu_type_is_float(type) || eu_type_is_float(eu_element_type(b->type))) {
        type = eu_float_lane_type(type);
        first = eu_lower_float_source(lowering, a, type);
        second = eu_lower_float_source(lowering, b, type);
    } else {
        struct eu_range x = eu_source_range(a), y = eu_source_range(b);

        type = eu_type_holding(lowering, (struct eu_range){MIN(x.min, y.min), MAX(x.max, y.max)});
        first = eu_lower_integer_source(lowering, a, eu_lane_bytes(type));
        second = eu_lower_integer_source(lowering, b, eu_lane_bytes(type));
    }
    return lowering->backend->test(lowering, lowering->instruction->condition, type, first, second);
}

bool eu_is_same_register(const struct isa_operand *a, const struct isa_operand *b, unsigned lanes)
{
    int stride = eu_operand_stride(a, lanes);

    return a->file == ISA_FILE_GRF && b->file == ISA_FILE_GRF && a->type == b->type &&
           a->number == b->number && a->byte == b->byte && a->negate == b->negate &&
           a->absolute == b->absolute && stride >= 0 && stride == eu_operand_stride(b, lanes);
}

static struct eu_value lower_cmp(struct eu_lowering *lowering)
{
    const struct isa_instruction *instruction = lowering->instruction;
    unsigned bytes = eu_lane_bytes(instruction->dst.type);
    struct eu_value ones = eu_constant(UINT64_MAX, bytes);
    struct eu_outcome outcome = compare(lowering, &instruction->src[0], &instruction->src[1]);

    if (instruction->dst.file == ISA_FILE_NULL)
        return ones;

    struct eu_value value = eu_resize(lowering, outcome.lanes, bytes, true);
    return outcome.is_inverted ? eu_apply2(lowering, EU_SIZED(XOR, bytes), value, ones) : value;
}

/* A predicated sel, or csel. */
static struct eu_value lower_choice(struct eu_lowering *lowering)
{
    const struct isa_instruction *instruction = lowering->instruction;
    struct eu_value a = move(lowering, 0), b = move(lowering, 1);

    if (instruction->opcode == ISA_OP_CSEL)
        compare(lowering, &instruction->src[2], NULL);
    return lowering->backend->choose(lowering, a, b);
}

static struct eu_value lower_result(struct eu_lowering *lowering)
{
    const struct isa_instruction *instruction = lowering->instruction;
    enum isa_opcode opcode = instruction->opcode;

    if (opcode == ISA_OP_MOV)
        return move(lowering, 0);
    if (opcode == ISA_OP_CMP)
        return instruction->condition ? lower_cmp(lowering) : eu_give_up(lowering);
    if (opcode == ISA_OP_CSEL)
        return instruction->condition ? lower_choice(lowering) : eu_give_up(lowering);
    if (opcode == ISA_OP_SEL && !instruction->condition)
        return lower_choice(lowering);
    if (eu_type_is_float(eu_execution_type(instruction)))
        return eu_lower_float(lowering);
    return eu_lower_integer(lowering);
}

static void test_result(struct eu_lowering *lowering, struct eu_value value)
{
    enum isa_type type = lowering->instruction->dst.type;

    if (eu_type_is_float(type)) {
        value = eu_lower_float_bits(lowering, value, type);
        type = eu_float_lane_type(type);
    } else if (isa_type_bits(type) < 32) {
        value = eu_extract(lowering, value, 0, isa_type_bits(type), eu_type_is_signed(type));
        type = ISA_TYPE_D;
    }
    lowering->backend->test(lowering, lowering->instruction->condition, type, value,
                            eu_constant(0, value.lane_bytes));
}

bool eu_lower_to_backend(struct eu_lowering *lowering)
{
    const struct isa_instruction *instruction = lowering->instruction;
    const struct isa_operand *dst = &instruction->dst;
    struct eu_value value = eu_store(lowering, dst, lower_result(lowering));

    if (eu_has_high_half(dst) && instruction->opcode != ISA_OP_MUL)
        eu_lower_high_halves(lowering, dst,
                             dst->type == ISA_TYPE_UD
                                 ? eu_constant(0, 4)
                                 : eu_apply2(lowering, EU_MAP_SHR_D, value, eu_constant(31, 4)));
    if (eu_writes_flag(instruction) && instruction->opcode != ISA_OP_CMP)
        test_result(lowering, value);
    return !lowering->failed;
}

static bool is_destination(const struct isa_instruction *instruction,
                           const struct isa_operand *source)
{
    return !instruction->saturate &&
           eu_is_same_register(&instruction->dst, source, instruction->lanes);
}

bool eu_has_no_effect(const struct isa_instruction *instruction)
{
    const struct isa_operand *src = instruction->src;

    /* An indirect source can still fault. */
    if (eu_writes_flag(instruction) || instruction->writes_accumulator ||
        src[0].file == ISA_FILE_INDIRECT || src[1].file == ISA_FILE_INDIRECT ||
        src[2].file == ISA_FILE_INDIRECT)
        return false;
    if (instruction->dst.file == ISA_FILE_NULL)
        return true;
    if (instruction->opcode == ISA_OP_CSEL)
        return is_destination(instruction, &src[0]) && is_destination(instruction, &src[1]);
    return instruction->opcode == ISA_OP_MOV && is_destination(instruction, &src[0]);
}

static bool is_ordinary(const struct isa_instruction *instruction, uint32_t control)
{
    enum isa_opcode opcode = instruction->opcode;
    bool is_meant_to_accumulate =
        opcode == ISA_OP_MACH || opcode == ISA_OP_ADDC || opcode == ISA_OP_SUBB;

    if (instruction->dst.file == ISA_FILE_IP || control & EU_CONTROL_ALTERNATE_FLOAT)
        return false;
    for (unsigned i = 0; i < instruction->source_count; i++) {
        if (eu_is_sampled(instruction->src[i].file))
            return false;
    }
    return instruction->condition <= ISA_CONDITION_LE && !eu_is_macro(instruction) &&
           (!instruction->writes_accumulator || is_meant_to_accumulate) &&
           !(eu_writes_flag(instruction) && instruction->dst.file == ISA_FILE_FLAG);
}

struct eu_lowering eu_begin_lowering(const struct eu_backend *backend,
                                     const struct eu_target *target,
                                     const struct isa_instruction *instruction, uint32_t control,
                                     const struct eu_product *product)
{
    return (struct eu_lowering){
        .backend = backend,
        .target = target,
        .instruction = instruction,
        .control = eu_effective_control(instruction, control),
        .completes_product = eu_completes_product(product, instruction),
        .failed = !is_ordinary(instruction, control),
    };
}
