/* Align16 was made for the vec4 shaders of graphics. Compute kernels use it only where Gen8 and
 * Gen9 have nothing else, for ternary and macro instructions, and only on whole vectors or on one
 * channel. Those forms are regions; other masks and swizzles are refused. */
#include "soft/isa/codes.h"
#include "soft/isa/operand.h"

#define NOT_A_REGION "is not supported in Align16"

enum {
    ALIGN16_PREDICATE_X = 2,
    ALIGN16_PREDICATE_ANY4 = 6,
    ALIGN16_PREDICATE_ALL4
};

static unsigned type_bytes(const struct isa_operand *operand)
{
    return isa_type_bits(operand->type) / 8;
}

/* The element that a one-vector instruction writes alone, or -1. A double takes two channels. */
static int single_element(const struct isa_instruction *instruction, unsigned mask)
{
    if (type_bytes(&instruction->dst) == 8) {
        if (instruction->lanes != 2)
            return -1;
        return mask == (MASK_X | MASK_Y) ? 0 : mask == (MASK_Z | MASK_W) ? 1 : -1;
    }
    return instruction->lanes == 4 && is_power_of_two(mask) ? __builtin_ctz(mask) : -1;
}

static bool convert_source(const struct reader *reader, enum field_id slot, int element,
                           struct isa_operand *source)
{
    unsigned swizzle = reader_get(reader, OF(slot, CHANNELS));
    bool wide = type_bytes(source) == 8;

    source->region = STRIDED_REGION(1);
    if (reader_bits(reader, OF(slot, VERTICAL)) &&
        reader_get(reader, OF(slot, VERTICAL)) != (wide ? V2 : V4))
        return reader_refuse(reader, OF(slot, VERTICAL), NOT_A_REGION);
    if (source->macro)
        return !reader_get(reader, OF(slot, REPLICATE)) ||
               reader_reserved(reader, OF(slot, REPLICATE));

    if (reader_get(reader, OF(slot, REPLICATE))) {
        source->region = SCALAR_REGION;
    } else if (element >= 0) {
        unsigned channel = swizzle >> (wide ? 4 : 2) * element & 3;

        source->byte += (wide ? channel / 2 : channel) * type_bytes(source);
        source->region = SCALAR_REGION;
    } else if (wide && (swizzle == SWIZZLE_XYXY || swizzle == SWIZZLE_ZWZW)) {
        source->byte += swizzle == SWIZZLE_ZWZW ? 8 : 0;
        source->region = (struct isa_region){2, 2, 0};
    } else if (swizzle != SWIZZLE_XYZW) {
        return reader_refuse(reader, OF(slot, CHANNELS), NOT_A_REGION);
    }
    return true;
}

static bool convert_predicate(const struct reader *reader, int element, struct isa_instruction *out)
{
    unsigned code = out->predicate ? reader_get(reader, FIELD_PREDICATE) : 0;

    if (code > ALIGN16_PREDICATE_ALL4)
        return reader_reserved(reader, FIELD_PREDICATE);
    if (code < ALIGN16_PREDICATE_X || code >= ALIGN16_PREDICATE_ANY4) {
        /* Align1 has the same codes for these. The one channel that is left keeps its own bits of
         * the flag and of the execution mask. */
        if (element > 0 && (out->predicate || out->condition || !out->no_mask))
            out->first_lane += element;
        return true;
    }
    if (element < 0 || !out->no_mask || out->condition)
        return reader_refuse(reader, FIELD_PREDICATE, NOT_A_REGION);
    out->predicate = ISA_PREDICATE_LANE;
    out->predicate_group = 0;
    out->first_lane += code - ALIGN16_PREDICATE_X;
    return true;
}

bool isa_convert_align16(const struct reader *reader, struct isa_instruction *out)
{
    unsigned mask = reader_get(reader, DST(CHANNELS));
    int element = -1;

    if (!isa_is_macro(out) && mask != MASK_XYZW) {
        element = reader->opcode->form == FORM_TERNARY ? single_element(out, mask) : -1;
        if (element < 0)
            return reader_refuse(reader, DST(CHANNELS), NOT_A_REGION);
        out->lanes = 1;
        out->dst.byte += element * type_bytes(&out->dst);
    }
    for (unsigned i = 0; i < out->source_count; i++)
        if (out->src[i].file != ISA_FILE_IMMEDIATE &&
            !convert_source(reader, source_slot(i), element, &out->src[i]))
            return false;
    return convert_predicate(reader, element, out);
}
