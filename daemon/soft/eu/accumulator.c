#include "soft/eu/accumulator.h"

#include "soft/eu/general.h"
#include "soft/eu/operand.h"

static bool is_plain(const struct isa_operand *operand)
{
    return (operand->file == ISA_FILE_GRF || operand->file == ISA_FILE_IMMEDIATE) &&
           !operand->negate && !operand->absolute &&
           operand->type == eu_element_type(operand->type);
}

bool eu_begins_product(const struct isa_instruction *instruction)
{
    const struct isa_operand *dst = &instruction->dst, *src = instruction->src;

    return instruction->opcode == ISA_OP_MUL && eu_has_high_half(dst) && !dst->number &&
           !dst->byte && dst->region.vertical == 1 && !instruction->predicate &&
           !instruction->condition && !instruction->saturate && !instruction->writes_accumulator &&
           is_plain(&src[0]) && is_plain(&src[1]) && src[1].type == ISA_TYPE_UW;
}

/* Whether each lane of `part` is the whole of `whole`'s, or its low bytes. */
static bool is_low_part(const struct isa_operand *part, const struct isa_operand *whole,
                        unsigned lanes)
{
    if (!is_plain(whole) || part->file != whole->file)
        return false;
    if (part->file == ISA_FILE_IMMEDIATE)
        return part->immediate == (whole->immediate & low_bits(isa_type_bits(part->type)));
    for (unsigned lane = 0; lane < lanes; lane++) {
        if (eu_region_element(part->region, lane) * eu_type_bytes(part->type) !=
            eu_region_element(whole->region, lane) * eu_type_bytes(whole->type))
            return false;
    }
    return part->number == whole->number && part->byte == whole->byte;
}

/* Whether every lane that `other` can enable is one that `instruction`, unpredicated, does. */
static bool covers_lanes(const struct isa_instruction *instruction,
                         const struct isa_instruction *other)
{
    return instruction->lanes >= other->lanes &&
           (instruction->no_mask ||
            (!other->no_mask && instruction->first_lane == other->first_lane));
}

bool eu_completes_product(const struct eu_product *product,
                          const struct isa_instruction *instruction)
{
    const struct isa_instruction *mul = &product->mul;
    const struct isa_operand *src = instruction->src;
    struct isa_operand accumulator = eu_implicit_accumulator(instruction);

    return (instruction->opcode == ISA_OP_MACH || instruction->opcode == ISA_OP_MACL) &&
           product->is_held && covers_lanes(mul, instruction) && eu_has_high_half(&accumulator) &&
           !accumulator.byte && src[0].type == mul->src[0].type &&
           eu_type_bytes(src[1].type) == sizeof(uint32_t) &&
           is_low_part(&mul->src[0], &src[0], instruction->lanes) &&
           is_low_part(&mul->src[1], &src[1], instruction->lanes);
}

static bool may_overlap(const struct eu_target *target, const struct isa_operand *a,
                        unsigned a_lanes, const struct isa_operand *b, unsigned b_lanes)
{
    if (a->file == ISA_FILE_INDIRECT)
        return true;
    return eu_is_register(a) && a->file == b->file &&
           eu_ranges_overlap(eu_operand_offset(target, a), eu_operand_extent(a, a_lanes),
                             eu_operand_offset(target, b), eu_operand_extent(b, b_lanes));
}

static void forget_if_overwritten(struct eu_product *product, const struct eu_target *target,
                                  const struct isa_operand *dst, unsigned lanes)
{
    for (unsigned i = 0; i < 2; i++)
        product->is_held &=
            !may_overlap(target, dst, lanes, &product->mul.src[i], product->mul.lanes);
}

void eu_follow_product(struct eu_product *product, const struct eu_target *target,
                       const struct isa_instruction *instruction)
{
    if (eu_begins_product(instruction)) {
        *product = (struct eu_product){*instruction, .is_held = true};
        return;
    }
    forget_if_overwritten(product, target, &instruction->dst, instruction->lanes);
    if (eu_has_second_result(instruction)) {
        const struct isa_operand second = eu_second_result(target, instruction);

        forget_if_overwritten(product, target, &second, instruction->lanes);
    }
    product->is_held &=
        instruction->dst.file != ISA_FILE_ACCUMULATOR && !instruction->writes_accumulator;
}

static bool names_accumulator(const struct isa_instruction *instruction)
{
    return instruction->src[0].file == ISA_FILE_ACCUMULATOR ||
           instruction->src[1].file == ISA_FILE_ACCUMULATOR ||
           instruction->src[2].file == ISA_FILE_ACCUMULATOR;
}

void eu_abandon_accumulator(struct eu_builder *builder)
{
    struct eu_accumulator_trace *trace = &builder->accumulator;

    if (trace->unread_high_write)
        trace->unread_high_write->run = NULL;
    for (struct eu_op *op = trace->unread_mul; op && op != trace->unread_mul_end; op++)
        op->run = NULL;
}

static bool overwrites(const struct eu_op *op, const struct eu_op *earlier)
{
    if (op->dst != earlier->dst || op->lanes < earlier->lanes)
        return false;
    return op->mask == EU_MASK_ALL ||
           (op->mask == EU_MASK_ACTIVE && earlier->mask == EU_MASK_ACTIVE &&
            op->first_lane == earlier->first_lane);
}

void eu_follow_accumulator(struct eu_builder *builder, const struct isa_instruction *instruction,
                           struct eu_op *first_op, struct eu_op *high_write)
{
    struct eu_accumulator_trace *trace = &builder->accumulator;
    bool reads_implicitly = eu_reads_accumulator(instruction->opcode) &&
                            !eu_completes_product(&trace->product, instruction);

    if (reads_implicitly)
        trace->unread_high_write = NULL;
    if (reads_implicitly || names_accumulator(instruction))
        trace->unread_mul = NULL;

    /* What writes upper halves also writes the lower ones. */
    if (high_write && trace->unread_high_write && overwrites(high_write, trace->unread_high_write))
        eu_abandon_accumulator(builder);
    if (high_write) {
        trace->unread_high_write = high_write;
        trace->unread_mul = NULL;
    }

    if (eu_begins_product(instruction)) {
        trace->unread_mul = first_op;
        trace->unread_mul_end = &builder->ops[builder->count];
    }
    eu_follow_product(&trace->product, builder->target, instruction);
}
