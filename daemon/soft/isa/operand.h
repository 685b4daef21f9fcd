/* Decodes one operand. Private to the decoder. */
#pragma once

#include "soft/isa/reader.h"

#define SCALAR_REGION ((struct isa_region){0, 1, 0})
#define STRIDED_REGION(stride) ((struct isa_region){stride, 1, 0})

static inline enum field_id source_slot(unsigned index)
{
    return SLOT_SRC0 + index * OPERAND_FIELD_COUNT;
}

/* Only where the register is: its file, number and offset, or its address. */
bool isa_read_location(const struct reader *reader, enum field_id slot, struct isa_operand *out);

/* The destination and `source_count` sources of an arithmetic instruction. */
bool isa_read_operands(const struct reader *reader, struct isa_instruction *out);
bool isa_read_source(const struct reader *reader, enum field_id slot,
                     const struct isa_instruction *instruction, struct isa_operand *out);

/* Gives an Align16 instruction, whose operands are read, the regions that do the same. */
bool isa_convert_align16(const struct reader *reader, struct isa_instruction *out);

static inline bool isa_is_macro(const struct isa_instruction *instruction)
{
    return instruction->opcode == ISA_OP_MADM ||
           (instruction->opcode == ISA_OP_MATH && instruction->math >= ISA_MATH_INVM);
}

static inline bool isa_is_dpas(const struct isa_instruction *instruction)
{
    return instruction->opcode == ISA_OP_DPAS || instruction->opcode == ISA_OP_DPASW;
}
