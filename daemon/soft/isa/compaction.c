#include "soft/isa/compaction.h"

static const struct compaction *choose_compaction(struct reader *reader)
{
    const struct encoding *encoding = reader->encoding;
    enum isa_opcode opcode = reader->opcode->opcode;

    reader->layout = encoding->basic;
    switch (reader->opcode->form) {
    case FORM_TERNARY:
        reader->layout = encoding->expanded_ternary ?: encoding->ternary ?: encoding->ternary_align16;
        return opcode == ISA_OP_DPAS || opcode == ISA_OP_DPASW ? encoding->dpas_compaction
                                                               : encoding->ternary_compaction;
    case FORM_SEND:
        return encoding->split_send ? NULL : encoding->compaction;
    case FORM_JUMP:
        return encoding->branches_are_arithmetic ? encoding->compaction : NULL;
    case FORM_JUMP_JOIN:
    case FORM_SPLIT_SEND:
    case FORM_GENERAL_SEND:
    case FORM_WIDE_SEND:
    case FORM_SCALED_DPAS:
        return NULL;
    case FORM_UNARY:
    case FORM_SYNC:
        return encoding->unary_compaction ?: encoding->compaction;
    default:
        return encoding->compaction;
    }
}

static bool expand_immediate(struct reader *reader, const struct compaction *compaction,
                             enum field_id slot, uint64_t compact)
{
    enum isa_type type = reader->encoding->immediate_types[reader_get(reader, OF(slot, TYPE))];
    unsigned bits = field_bits(&compaction->immediate);
    uint64_t value = field_extract(&compaction->immediate, compact);

    if (isa_type_bits(type) == 64)
        return reader_refuse(reader, OF(slot, TYPE), "has no compact form");
    if (!compaction->immediate_is_typed || type == ISA_TYPE_D || type == ISA_TYPE_W)
        value = isa_sign_extend(value, bits);
    else if (type == ISA_TYPE_F || type == ISA_TYPE_HF)
        value <<= isa_type_bits(type) - bits;
    reader_set(reader, FIELD_IMMEDIATE_32, value);
    return true;
}

bool isa_expand(struct reader *reader)
{
    const struct compaction *compaction = choose_compaction(reader);
    uint64_t compact = reader->bits;

    if (!compaction)
        return FAIL(reader->error, ERROR_FAULT, NULL,
                    "illegal instruction: %s with CmptCtrl 1 is reserved",
                    isa_opcode_name(reader->opcode->opcode));

    reader->bits = 0;
    reader->was_compacted = true;
    for (unsigned i = 0; i < MAX_LOOKUPS && compaction->lookups[i].table; i++) {
        const struct compaction_table *table = compaction->lookups[i].table;
        size_t row = field_extract(&compaction->lookups[i].index, compact);

        for (unsigned column = 0; column < table->column_count; column++)
            reader_set(reader, table->columns[column],
                       table->rows[row * table->column_count + column]);
    }
    for (unsigned i = 0; i < MAX_COPIES && field_bits(&compaction->copies[i].from); i++)
        reader_set(reader, compaction->copies[i].to,
                   field_extract(&compaction->copies[i].from, compact));

    if (!field_bits(&compaction->immediate))
        return true;
    if (reader_get(reader, SRC0(IS_IMMEDIATE)))
        return expand_immediate(reader, compaction, SLOT_SRC0, compact);
    if (reader_get(reader, SRC1(IS_IMMEDIATE)))
        return expand_immediate(reader, compaction, SLOT_SRC1, compact);
    return true;
}
