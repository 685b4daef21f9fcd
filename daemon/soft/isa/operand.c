#include "soft/isa/operand.h"

#include "soft/isa/codes.h"

#define MACRO_ACCUMULATORS 8
#define SUB_BYTE_E2M1 2

static bool read_arf(const struct reader *reader, enum field_id slot, struct isa_operand *out)
{
    static const enum isa_file files[16] = {
        ISA_FILE_NULL,         ISA_FILE_ADDRESS,           ISA_FILE_ACCUMULATOR,
        ISA_FILE_FLAG,         ISA_FILE_CHANNEL_ENABLE,    ISA_FILE_MESSAGE,
        [7] = ISA_FILE_STATE,  ISA_FILE_CONTROL,           ISA_FILE_NOTIFICATION,
        ISA_FILE_IP,           ISA_FILE_THREAD_DEPENDENCY, ISA_FILE_TIMESTAMP,
        ISA_FILE_FLOW_CONTROL, [15] = ISA_FILE_DEBUG,
    };
    unsigned code = (uint8_t)reader_get(reader, OF(slot, NUMBER));
    unsigned first_macro = reader->encoding->first_macro_accumulator;

    out->file = code / 16 == 6 ? reader->encoding->arf_6 : files[code / 16];
    out->number = out->file == ISA_FILE_NULL ? 0 : code % 16;
    if (out->file == ISA_FILE_NONE)
        return reader_reserved(reader, OF(slot, NUMBER));
    if (out->file == ISA_FILE_ACCUMULATOR && out->number >= first_macro) {
        if (out->number >= first_macro + MACRO_ACCUMULATORS)
            return reader_reserved(reader, OF(slot, NUMBER));
        out->number += ISA_FIRST_MACRO_ACCUMULATOR - first_macro;
    }
    return true;
}

static bool is_arf(const struct reader *reader, enum field_id slot)
{
    return reader_bits(reader, OF(slot, IN_GRF)) ? !reader_get(reader, OF(slot, IN_GRF))
                                                 : reader_get(reader, OF(slot, IN_ARF));
}

bool isa_read_location(const struct reader *reader, enum field_id slot, struct isa_operand *out)
{
    if (reader_get(reader, OF(slot, IS_IMMEDIATE)))
        return reader_reserved(reader, OF(slot, IS_IMMEDIATE));
    if (reader_get(reader, OF(slot, INDIRECT))) {
        out->file = ISA_FILE_INDIRECT;
        out->address_word = reader_get(reader, OF(slot, ADDRESS_WORD));
        out->address_offset = reader_get_signed(reader, OF(slot, ADDRESS_OFFSET));
        return true;
    }
    out->byte = reader_get(reader, OF(slot, BYTE));
    /* Xe3p gives src1 odd offsets again, but only in general registers. */
    if (is_arf(reader, slot) && slot == SLOT_SRC1 && reader->encoding->src1_is_flat)
        out->byte &= ~1;
    if (is_arf(reader, slot))
        return read_arf(reader, slot, out);
    out->file = ISA_FILE_GRF;
    out->number = reader_get(reader, OF(slot, NUMBER));
    return true;
}

static bool read_type(const struct reader *reader, enum field_id slot, const enum isa_type *types,
                      struct isa_operand *out)
{
    out->type = types[reader_get(reader, OF(slot, TYPE))];
    if (reader_bits(reader, OF(slot, IS_HALF)) &&
        (out->type == ISA_TYPE_F || out->type == ISA_TYPE_HF))
        out->type = reader_get(reader, OF(slot, IS_HALF)) ? ISA_TYPE_HF : ISA_TYPE_F;
    return out->type != ISA_TYPE_NONE || reader_reserved(reader, OF(slot, TYPE));
}

static const enum isa_type *register_types(const struct reader *reader)
{
    const struct encoding *encoding = reader->encoding;

    return reader->layout == encoding->ternary_align16 ? encoding->align16_ternary_types
                                                       : encoding->register_types;
}

/* The accumulator's number takes the place of the offset. */
static bool read_macro(const struct reader *reader, enum field_id slot, struct isa_operand *out)
{
    unsigned code = reader_get(reader, OF(slot, MACRO));

    if (code > MACRO_ACCUMULATORS)
        return reader_reserved(reader, OF(slot, MACRO));
    if (out->file == ISA_FILE_INDIRECT)
        return reader_reserved(reader, OF(slot, INDIRECT));
    out->macro = code == MACRO_ACCUMULATORS ? ISA_MACRO_NOMME : ISA_MACRO_MME0 + code;
    out->byte = 0;
    return true;
}

static unsigned stride(unsigned code)
{
    return code ? 1u << (code - 1) : 0;
}

static bool read_region(const struct reader *reader, enum field_id slot, struct isa_operand *out)
{
    unsigned vertical = reader_get(reader, OF(slot, VERTICAL));
    unsigned width = reader_get(reader, OF(slot, WIDTH));

    out->address_per_row = out->file == ISA_FILE_INDIRECT &&
                           vertical == low_bits(reader_bits(reader, OF(slot, VERTICAL)));
    if (vertical > V32 && !out->address_per_row)
        return reader_reserved(reader, OF(slot, VERTICAL));
    if (width > W16)
        return reader_reserved(reader, OF(slot, WIDTH));
    out->region = (struct isa_region){
        .vertical = out->address_per_row ? 0 : stride(vertical),
        .width = 1u << width,
        .horizontal = stride(reader_get(reader, OF(slot, HORIZONTAL))),
    };
    return true;
}

/* src2 has one stride. The other two have both, and the width follows from them. */
static struct isa_region read_ternary_region(const struct reader *reader, enum field_id slot)
{
    const uint8_t *vertical_strides = reader->encoding->ternary_vertical_strides;
    unsigned vertical = vertical_strides[reader_get(reader, OF(slot, VERTICAL))];
    unsigned horizontal = stride(reader_get(reader, OF(slot, HORIZONTAL)));

    if (vertical == 0)
        return STRIDED_REGION(horizontal);
    return (struct isa_region){vertical, MAX(vertical / MAX(horizontal, 1), 1), horizontal};
}

/* The compaction tables still have whole regions. */
static bool read_flat_region(const struct reader *reader, const struct isa_operand *dst,
                             struct isa_operand *out)
{
    const unsigned lane_bits = dst->region.vertical * isa_type_bits(dst->type);
    unsigned step = lane_bits >> log2_ceil(isa_type_bits(out->type));

    if (reader->was_compacted ? !reader_get(reader, SRC1(VERTICAL))
                              : reader_get(reader, SRC1(IS_SCALAR)))
        step = 0;
    else if (!step)
        return reader_refuse(reader, SRC1(TYPE), "is wider than a lane of the destination");
    out->region = STRIDED_REGION(step);
    return true;
}

static bool read_immediate(const struct reader *reader, enum field_id slot,
                           const struct isa_instruction *instruction, struct isa_operand *out)
{
    bool ternary = reader->opcode->form == FORM_TERNARY;
    bool last = slot == SLOT_SRC1 || instruction->source_count == 1;

    if ((!ternary && !last) || isa_is_dpas(instruction) || instruction->opcode == ISA_OP_MADM)
        return reader_reserved(reader, OF(slot, IS_IMMEDIATE));
    if (!read_type(reader, slot,
                   ternary ? register_types(reader) : reader->encoding->immediate_types, out))
        return false;

    unsigned bits = isa_type_bits(out->type);

    out->file = ISA_FILE_IMMEDIATE;
    out->region = SCALAR_REGION;
    if (bits == 8 || out->type == ISA_TYPE_NF || (bits == 64 && (ternary || slot == SLOT_SRC1)))
        return reader_reserved(reader, OF(slot, TYPE));
    if (!ternary)
        out->immediate = reader_get(reader, bits == 64 ? FIELD_IMMEDIATE_64 : FIELD_IMMEDIATE_32);
    else if (out->type == ISA_TYPE_D)
        out->immediate = reader_get_signed(reader, OF(slot, IMMEDIATE_16));
    else
        out->immediate = reader_get(reader, OF(slot, IMMEDIATE_16));
    out->immediate &= low_bits(bits);
    return true;
}

/* Several elements of a matrix can share a byte. */
static bool read_precision(const struct reader *reader, enum field_id slot, struct isa_operand *out)
{
    static const enum isa_type narrow[2][4] = {{ISA_TYPE_UB, ISA_TYPE_U4, ISA_TYPE_U2},
                                               {ISA_TYPE_B, ISA_TYPE_S4, ISA_TYPE_S2}};
    unsigned code = reader_get(reader, OF(slot, SUB_BYTE));

    if (out->type == ISA_TYPE_UB || out->type == ISA_TYPE_B)
        out->type = narrow[out->type == ISA_TYPE_B][code];
    else if (out->type == ISA_TYPE_BF8 && code == SUB_BYTE_E2M1 && reader->encoding->scaled_dpas)
        out->type = ISA_TYPE_E2M1;
    else if (code)
        out->type = ISA_TYPE_NONE;
    return out->type != ISA_TYPE_NONE || reader_reserved(reader, OF(slot, SUB_BYTE));
}

/* Gen11 marks an accumulator in src0 as an immediate of a type that no immediate has. */
static bool is_native_accumulator(const struct reader *reader, enum field_id slot)
{
    return slot == SLOT_SRC0 && reader->opcode->form == FORM_TERNARY &&
           reader_get(reader, SRC0(IS_IMMEDIATE)) &&
           register_types(reader)[reader_get(reader, SRC0(TYPE))] == ISA_TYPE_NF;
}

bool isa_read_source(const struct reader *reader, enum field_id slot,
                     const struct isa_instruction *instruction, struct isa_operand *out)
{
    if (is_native_accumulator(reader, slot)) {
        out->byte = reader_get(reader, SRC0(BYTE));
        if (!read_arf(reader, slot, out))
            return false;
    } else if (reader_get(reader, OF(slot, IS_IMMEDIATE))) {
        return read_immediate(reader, slot, instruction, out);
    } else if (!isa_read_location(reader, slot, out)) {
        return false;
    }
    if (!read_type(reader, slot, register_types(reader), out) ||
        (isa_is_macro(instruction) && !read_macro(reader, slot, out)))
        return false;

    if (isa_is_dpas(instruction)) {
        out->region = STRIDED_REGION(1);
        return read_precision(reader, slot, out);
    }
    if (reader->opcode->takes & TAKES_MODIFIERS) {
        out->absolute = reader_get(reader, OF(slot, MODIFIER)) & ABS;
        out->negate = reader_get(reader, OF(slot, MODIFIER)) & NEG;
    }
    if (reader_get(reader, FIELD_ALIGN16))
        return true;
    if (slot == SLOT_SRC1 && reader->encoding->src1_is_flat)
        return read_flat_region(reader, &instruction->dst, out);
    if (reader->opcode->form != FORM_TERNARY)
        return read_region(reader, slot, out);
    out->region = read_ternary_region(reader, slot);
    return true;
}

static bool read_destination(const struct reader *reader, struct isa_instruction *instruction)
{
    struct isa_operand *out = &instruction->dst;
    unsigned code = reader_get(reader, DST(HORIZONTAL));

    if (!isa_read_location(reader, SLOT_DST, out) ||
        !read_type(reader, SLOT_DST, register_types(reader), out) ||
        (isa_is_macro(instruction) && !read_macro(reader, SLOT_DST, out)))
        return false;

    if (isa_is_dpas(instruction) || reader_get(reader, FIELD_ALIGN16))
        code = H1;
    else if (reader->opcode->form == FORM_TERNARY)
        code = code == T_H1 ? H1 : H2;
    if (code == H0)
        return reader_reserved(reader, DST(HORIZONTAL));
    out->region = STRIDED_REGION(stride(code));
    return true;
}

bool isa_read_operands(const struct reader *reader, struct isa_instruction *out)
{
    if (!read_destination(reader, out))
        return false;
    for (unsigned i = 0; i < out->source_count; i++)
        if (!isa_read_source(reader, source_slot(i), out, &out->src[i]))
            return false;
    return !reader_get(reader, FIELD_ALIGN16) || isa_convert_align16(reader, out);
}
