/* Decodes what belongs to an instruction as a whole, form by form. */
#include <string.h>

#include "soft/isa/codes.h"
#include "soft/isa/compaction.h"
#include "soft/isa/operand.h"

/* The only two fields that no generation has moved. */
static const struct field opcode_field = BITS(6, 0), compacted_field = BIT(29);

/* With the extended descriptor in a register, these bits of the immediate one mean other things. */
#define EXTENDED_SURFACE_OFFSET_BIT (1u << 15)
#define EXTENDED_DWORD_BITS (7u << 16)

#define LAST_NULL_REGISTER 15  /* of the architecture's file */
#define WIDE_NULL_REGISTER 511 /* sendgx names no file, so the last register stands for none */

#define SCALES_ARE_BYTES 3
#define SHUFFLE_BY_NIBBLES 6 /* the only function of shfl */

static bool read_predicate(const struct reader *reader, struct isa_instruction *out)
{
    unsigned code = reader_get(reader, FIELD_PREDICATE);

    if (code < ISA_PREDICATE_ANY_VERTICAL) {
        out->predicate = code;
    } else if (reader->encoding->predicates_span_lanes) {
        out->predicate = code % 2 ? ISA_PREDICATE_ALL : ISA_PREDICATE_ANY;
    } else if (code < ISA_PREDICATE_ANY) {
        out->predicate = code % 2 ? ISA_PREDICATE_ALL_VERTICAL : ISA_PREDICATE_ANY_VERTICAL;
    } else {
        /* Pairs of any and all, for groups of 2, 4, ... 32. */
        unsigned group = 2u << (code - ISA_PREDICATE_ANY) / 2;

        if (group > 32)
            return reader_reserved(reader, FIELD_PREDICATE);
        out->predicate = code % 2 ? ISA_PREDICATE_ALL : ISA_PREDICATE_ANY;
        out->predicate_group = group;
    }
    out->predicate_inverted = out->predicate && reader_get(reader, FIELD_PREDICATE_INVERTED);
    return true;
}

static bool read_lanes(const struct reader *reader, struct isa_instruction *out)
{
    if (reader_get(reader, FIELD_LANES) > SIMD32)
        return reader_reserved(reader, FIELD_LANES);
    out->lanes = 1u << reader_get(reader, FIELD_LANES);
    out->first_lane = reader_get(reader, FIELD_FIRST_LANE);
    out->no_mask = reader_get(reader, FIELD_NO_MASK);
    out->flag = reader_get(reader, FIELD_FLAG);
    return !(reader->opcode->takes & TAKES_PREDICATE) || read_predicate(reader, out);
}

static bool has_64_bit_immediate(const struct reader *reader)
{
    return reader->opcode->form == FORM_UNARY && reader_get(reader, SRC0(IS_IMMEDIATE)) &&
           isa_type_bits(reader->encoding->immediate_types[reader_get(reader, SRC0(TYPE))]) == 64;
}

static bool read_condition(const struct reader *reader, struct isa_instruction *out)
{
    if (!(reader->opcode->takes & TAKES_CONDITION))
        return true;
    /* From Xe-LP on, the field lies where such an immediate does. */
    if (has_64_bit_immediate(reader) && !reader->encoding->branches_are_arithmetic)
        return true;

    unsigned code = reader_get(reader, FIELD_CONDITION);

    if (code > ISA_CONDITION_LE && code != ISA_CONDITION_OVERFLOW &&
        code != ISA_CONDITION_UNORDERED)
        return reader_reserved(reader, FIELD_CONDITION);
    out->condition = code;
    return true;
}

static bool read_function(const struct reader *reader, unsigned known, unsigned *function)
{
    *function = reader_get(reader, FIELD_FUNCTION);
    return known >> *function & 1 || reader_reserved(reader, FIELD_FUNCTION);
}

static bool read_arithmetic(const struct reader *reader, unsigned source_count,
                            struct isa_instruction *out)
{
    out->source_count = source_count;
    out->saturate = reader->opcode->takes & TAKES_SATURATE && reader_get(reader, FIELD_SATURATE);
    out->writes_accumulator = reader_get(reader, FIELD_WRITES_ACCUMULATOR);
    return isa_read_operands(reader, out);
}

static bool read_binary(const struct reader *reader, struct isa_instruction *out)
{
    unsigned function;

    if (out->opcode == ISA_OP_SHFL && !read_function(reader, 1 << SHUFFLE_BY_NIBBLES, &function))
        return false;
    if (out->opcode == ISA_OP_LFSR) {
        out->lfsr_bits = 32 >> reader_get(reader, FIELD_FUNCTION) % 4;
        if (out->lfsr_bits < 8)
            return reader_reserved(reader, FIELD_FUNCTION);
    }
    return read_condition(reader, out) && read_arithmetic(reader, 2, out);
}

static bool read_math(const struct reader *reader, struct isa_instruction *out)
{
    unsigned function;

    if (!read_function(reader, reader->encoding->math_functions, &function))
        return false;
    if (reader->encoding->has_activations && function == ISA_MATH_FDIV)
        function = ISA_MATH_TANH;
    else if (reader->encoding->has_activations && function == ISA_MATH_POW)
        function = ISA_MATH_SIGMOID;
    out->math = function;
    if (isa_is_macro(out))
        out->condition = ISA_CONDITION_EARLY_OUT;
    return read_arithmetic(reader, function >= ISA_MATH_FDIV && function <= ISA_MATH_INVM ? 2 : 1,
                           out);
}

static bool read_downscale(const struct reader *reader, struct isa_downscale *out)
{
    static const enum isa_type sources[4] = {ISA_TYPE_HF, ISA_TYPE_BF, ISA_TYPE_F};
    static const enum isa_type results[4] = {ISA_TYPE_NONE, ISA_TYPE_E2M1, ISA_TYPE_S4};
    unsigned mode = reader_get(reader, FIELD_DOWNSCALE_MODE);

    *out = (struct isa_downscale){
        .from = sources[reader_get(reader, FIELD_DOWNSCALE_FROM)],
        .to = results[reader_get(reader, FIELD_DOWNSCALE_TO)],
        .interleaves = mode % 2,
        .fills_odd_bytes = mode / 2,
        .is_stochastic = !reader_get(reader, FIELD_DOWNSCALE_ROUNDS_TO_EVEN),
    };
    if (!out->from)
        return reader_reserved(reader, FIELD_DOWNSCALE_FROM);
    return out->to || reader_reserved(reader, FIELD_DOWNSCALE_TO);
}

static bool read_ternary(const struct reader *reader, struct isa_instruction *out)
{
    static const enum isa_condition bfn_conditions[] = {ISA_CONDITION_NONE, ISA_CONDITION_EQ,
                                                        ISA_CONDITION_GT, ISA_CONDITION_LT};

    if (out->opcode == ISA_OP_BFN) {
        out->truth_table = reader_get(reader, FIELD_TRUTH_TABLE);
        out->condition = bfn_conditions[reader_get(reader, FIELD_BFN_CONDITION)];
    } else if (isa_is_dpas(out)) {
        out->dpas.depth = 1u << reader_get(reader, FIELD_DPAS_DEPTH);
        out->dpas.repeat = reader_get(reader, FIELD_DPAS_REPEAT) + 1;
        out->dpas.chained = reader_get(reader, FIELD_DPAS_CHAINED);
        out->dpas.forwards = reader_get(reader, FIELD_DPAS_FORWARDS);
    } else if (out->opcode == ISA_OP_DNSCL) {
        if (!read_downscale(reader, &out->downscale))
            return false;
    } else if (!read_condition(reader, out)) {
        return false;
    }
    return read_arithmetic(reader, 3, out);
}

static bool read_scales(const struct reader *reader, enum field_id in_grf, enum field_id number,
                        enum field_id byte, struct isa_scales *out)
{
    if (reader_get(reader, in_grf))
        *out = (struct isa_scales){true, reader_get(reader, byte), reader_get(reader, number)};
    else if ((uint8_t)reader_get(reader, number) > LAST_NULL_REGISTER)
        return reader_reserved(reader, number);
    return true;
}

static bool read_scaled_dpas(const struct reader *reader, struct isa_instruction *out)
{
    out->dpas.is_scaled = true;
    if (reader_get(reader, FIELD_SCALE_TYPE) != SCALES_ARE_BYTES)
        return reader_reserved(reader, FIELD_SCALE_TYPE);
    return read_scales(reader, FIELD_COLUMN_SCALES_IN_GRF, FIELD_COLUMN_SCALES,
                       FIELD_COLUMN_SCALES_BYTE, &out->dpas.scales[0]) &&
           read_scales(reader, FIELD_ROW_SCALES_IN_GRF, FIELD_ROW_SCALES, FIELD_ROW_SCALES_BYTE,
                       &out->dpas.scales[1]) &&
           read_ternary(reader, out);
}

/* For operands whose type and region the opcode implies. */
static bool read_plain(const struct reader *reader, enum field_id slot, enum isa_type type,
                       struct isa_operand *out)
{
    out->type = type;
    out->region = STRIDED_REGION(1);
    return isa_read_location(reader, slot, out);
}

static bool read_sync(const struct reader *reader, struct isa_instruction *out)
{
    unsigned function;

    if (!read_function(reader, reader->encoding->sync_functions, &function))
        return false;
    out->sync = function;
    out->source_count = 1;
    if (!isa_read_source(reader, SLOT_SRC0, out, &out->src[0]))
        return false;

    enum isa_file file = out->src[0].file;

    return file == ISA_FILE_NULL || file == ISA_FILE_IMMEDIATE ||
           (file == ISA_FILE_FLAG && out->sync == ISA_SYNC_BARRIER) ||
           reader_reserved(reader, SRC0(NUMBER));
}

static void read_descriptors(const struct reader *reader, struct isa_send *out)
{
    const struct encoding *encoding = reader->encoding;
    bool ugm_with_offset = encoding->sends_have_offsets && out->sfid == ISA_SFID_UGM;

    out->descriptor_in_register = reader_bits(reader, FIELD_DESCRIPTOR_IS_IMMEDIATE)
                                      ? !reader_get(reader, FIELD_DESCRIPTOR_IS_IMMEDIATE)
                                      : reader_get(reader, FIELD_DESCRIPTOR_IN_REGISTER);
    if (!out->descriptor_in_register)
        out->descriptor = reader_get(reader, FIELD_DESCRIPTOR);

    out->extended = reader_get(reader, FIELD_EXTENDED);
    out->extended_in_register = reader_get(reader, FIELD_EXTENDED_IN_REGISTER);
    if (out->extended_in_register) {
        out->extended_dword = reader_get(reader, FIELD_EXTENDED_DWORD);
        out->extended_is_surface_offset =
            ugm_with_offset || reader_get(reader, FIELD_EXTENDED_IS_OFFSET);
        out->src1_length_in_register = !out->extended_is_surface_offset;
        out->extended &=
            ~(EXTENDED_DWORD_BITS | (ugm_with_offset ? 0 : EXTENDED_SURFACE_OFFSET_BIT));
        if (!encoding->sends_have_offsets)
            out->extended = 0;
    }
    if (!out->src1_length_in_register)
        out->src1_length = reader_get(reader, FIELD_SRC1_LENGTH);
}

static void read_general_descriptor(const struct reader *reader, struct isa_send *out)
{
    out->is_general = true;
    out->reaches_all_registers = reader->opcode->form == FORM_WIDE_SEND;
    out->descriptor = reader_get(reader, FIELD_DESCRIPTOR);
    out->extended = reader_get(reader, FIELD_EXTENDED);
    out->src0_length = reader_get(reader, FIELD_SRC0_LENGTH);
    out->src1_length = reader_get(reader, FIELD_SRC1_LENGTH);
    if (reader_get(reader, FIELD_HAS_SCALAR0))
        out->scalars[0] = (struct isa_send_scalar){true, reader_get(reader, FIELD_SCALAR0)};
    if (reader_get(reader, FIELD_HAS_SCALAR1))
        out->scalars[1] = (struct isa_send_scalar){true, reader_get(reader, FIELD_SCALAR1)};
    else
        out->extended |= reader_get(reader, FIELD_DESCRIPTOR_TOP);
}

static bool read_message_operand(const struct reader *reader, enum field_id slot,
                                 struct isa_operand *out)
{
    const bool is_general = reader->opcode->form == FORM_GENERAL_SEND;

    if (reader_get(reader, OF(slot, NUMBER)) == WIDE_NULL_REGISTER ||
        (is_general && slot != SLOT_SRC0 && !reader_get(reader, OF(slot, IN_GRF)))) {
        *out = (struct isa_operand){ISA_FILE_NULL, ISA_TYPE_UD, .region = STRIDED_REGION(1)};
        return true;
    }
    return read_plain(reader, slot, ISA_TYPE_UD, out);
}

static bool check_payload(const struct reader *reader, enum field_id slot,
                          const struct isa_operand *operand)
{
    return operand->file == ISA_FILE_GRF || operand->file == ISA_FILE_INDIRECT ||
           operand->file == ISA_FILE_NULL ||
           (operand->file == ISA_FILE_SCALAR && slot == SLOT_SRC0) ||
           reader_reserved(reader, OF(slot, NUMBER));
}

static bool read_send(const struct reader *reader, enum hw_isa isa, struct isa_instruction *out)
{
    struct isa_send *send = &out->send;

    send->end_of_thread = reader_get(reader, FIELD_END_OF_THREAD);
    send->sfid_in_register =
        reader->encoding->sfid_is_in_extended && reader_get(reader, FIELD_EXTENDED_IN_REGISTER);
    if (!send->sfid_in_register &&
        !isa_decode_sfid(isa, reader_get(reader, FIELD_SFID), &send->sfid))
        return reader_reserved(reader, FIELD_SFID);
    if (reader_bits(reader, FIELD_SRC0_LENGTH))
        read_general_descriptor(reader, send);
    else
        read_descriptors(reader, send);

    out->source_count = 2;
    out->src[1] = (struct isa_operand){ISA_FILE_NULL, ISA_TYPE_UD, .region = STRIDED_REGION(1)};
    if (!read_message_operand(reader, SLOT_DST, &out->dst) ||
        !read_message_operand(reader, SLOT_SRC0, &out->src[0]))
        return false;
    if (out->src[0].file != ISA_FILE_SCALAR)
        out->src[0].byte = 0;
    if (reader->opcode->form != FORM_SEND && !read_message_operand(reader, SLOT_SRC1, &out->src[1]))
        return false;
    if (out->src[1].file == ISA_FILE_NULL)
        send->src1_length = 0;
    /* With no response, any register can be the destination: IGT's kernels name acc0. */
    return check_payload(reader, SLOT_SRC0, &out->src[0]) &&
           check_payload(reader, SLOT_SRC1, &out->src[1]);
}

/* The operand that says whether a branch's target is in a register; SLOT_DST if it never is. */
static enum field_id target_slot(const struct reader *reader)
{
    switch (reader->opcode->opcode) {
    case ISA_OP_JMPI:
    case ISA_OP_CALL:
    case ISA_OP_CALLA:
        return reader->encoding->branches_are_arithmetic ? SLOT_SRC1 : SLOT_SRC0;
    case ISA_OP_BRD:
    case ISA_OP_BRC:
    case ISA_OP_RET:
        return SLOT_SRC0;
    default:
        return SLOT_DST;
    }
}

static bool check_dword(const struct reader *reader, enum field_id slot,
                        const struct isa_operand *operand)
{
    return operand->byte % sizeof(uint32_t) == 0 ||
           reader_refuse(reader, OF(slot, BYTE), "is not aligned");
}

static bool read_branch(const struct reader *reader, struct isa_instruction *out)
{
    enum isa_opcode opcode = out->opcode;
    enum field_id slot = target_slot(reader);

    if (opcode == ISA_OP_IF || opcode == ISA_OP_ELSE || opcode == ISA_OP_GOTO)
        out->branch.control = reader_get(reader, FIELD_BRANCH_CONTROL);
    if ((opcode == ISA_OP_CALL || opcode == ISA_OP_CALLA) &&
        !(read_plain(reader, SLOT_DST, ISA_TYPE_UD, &out->dst) &&
          check_dword(reader, SLOT_DST, &out->dst)))
        return false;

    uint32_t jip = opcode == ISA_OP_JMPI && slot == SLOT_SRC1 ? out->size_bytes : 0;

    if (opcode == ISA_OP_RET || (slot != SLOT_DST && !reader_get(reader, OF(slot, IS_IMMEDIATE)))) {
        out->source_count = 1;
        out->branch.jip = jip;
        return read_plain(reader, slot, ISA_TYPE_D, &out->src[0]) &&
               check_dword(reader, slot, &out->src[0]);
    }
    if (!reader->encoding->branches_are_arithmetic && !reader_get(reader, SRC0(IS_IMMEDIATE)))
        return reader_reserved(reader, SRC0(IS_IMMEDIATE));
    out->branch.jip = jip + reader_get(reader, FIELD_JIP);
    if (reader->opcode->form == FORM_JUMP_JOIN)
        out->branch.uip = reader_get(reader, FIELD_UIP);
    return true;
}

/* `layouts` are those without and with an immediate, which would be in `slot`. */
static const struct layout *choose_basic_layout(const struct reader *reader,
                                                const struct layout *const layouts[2],
                                                enum field_id slot)
{
    struct reader trial = *reader;

    if (reader_get(reader, FIELD_ALIGN16))
        return reader->encoding->basic_align16;
    if (!layouts[0] || reader->was_compacted)
        return reader->encoding->basic;
    trial.layout = layouts[0];
    return layouts[reader_get(&trial, OF(slot, IS_IMMEDIATE))];
}

static const struct layout *choose_layout(const struct reader *reader)
{
    const struct encoding *encoding = reader->encoding;
    bool align16 = reader_get(reader, FIELD_ALIGN16);

    switch (reader->opcode->form) {
    case FORM_TERNARY:
        if (reader->was_compacted && encoding->expanded_ternary)
            return encoding->expanded_ternary;
        return align16 ? encoding->ternary_align16 : encoding->ternary;
    case FORM_SCALED_DPAS:
        return encoding->scaled_dpas;
    case FORM_SEND:
        return encoding->send;
    case FORM_SPLIT_SEND:
        return encoding->split_send;
    case FORM_GENERAL_SEND:
        return encoding->general_send;
    case FORM_WIDE_SEND:
        return encoding->wide_send;
    case FORM_UNARY:
        return choose_basic_layout(reader, encoding->unary, SLOT_SRC0);
    case FORM_BINARY:
        return choose_basic_layout(reader, encoding->binary, SLOT_SRC1);
    case FORM_MATH:
        return choose_basic_layout(reader, encoding->math, SLOT_SRC0);
    case FORM_JUMP:
    case FORM_JUMP_JOIN:
        return align16 ? NULL : encoding->branch;
    default:
        return align16 ? NULL : encoding->basic;
    }
}

static bool read_form(const struct reader *reader, enum hw_isa isa, struct isa_instruction *out)
{
    switch (reader->opcode->form) {
    case FORM_UNARY:
        return read_condition(reader, out) && read_arithmetic(reader, 1, out);
    case FORM_BINARY:
        return read_binary(reader, out);
    case FORM_TERNARY:
        return read_ternary(reader, out);
    case FORM_SCALED_DPAS:
        return read_scaled_dpas(reader, out);
    case FORM_MATH:
        return read_math(reader, out);
    case FORM_SYNC:
        return read_sync(reader, out);
    case FORM_WAIT:
        out->source_count = 1;
        out->writes_accumulator = reader_get(reader, FIELD_WRITES_ACCUMULATOR);
        return isa_read_source(reader, SLOT_SRC0, out, &out->src[0]);
    case FORM_SEND:
    case FORM_SPLIT_SEND:
    case FORM_GENERAL_SEND:
    case FORM_WIDE_SEND:
        return read_send(reader, isa, out);
    default:
        return read_branch(reader, out);
    }
}

bool isa_decode(enum hw_isa isa, const uint8_t *code, size_t size, struct isa_instruction *out,
                struct error *error)
{
    struct reader reader = {.encoding = isa_encoding(isa), .error = error};

    memcpy(&reader.bits, code, MIN(size, ISA_FULL_BYTES));

    bool compacted = field_extract(&compacted_field, reader.bits);
    unsigned opcode = field_extract(&opcode_field, reader.bits);

    memset(out, 0, sizeof(*out));
    out->size_bytes = compacted ? ISA_COMPACT_BYTES : ISA_FULL_BYTES;
    out->lanes = 1;
    if (size < out->size_bytes)
        return FAIL(error, ERROR_FAULT, NULL, "illegal instruction: cut short at %zu of %u bytes",
                    size, out->size_bytes);
    reader.opcode = isa_find_opcode(isa, opcode);
    if (!reader.opcode)
        return FAIL(error, ERROR_FAULT, NULL, "illegal instruction: Opcode %u is reserved", opcode);
    out->opcode = reader.opcode->opcode;
    if (reader.opcode->form == FORM_NULLARY)
        return true;

    if (compacted && !isa_expand(&reader))
        return false;
    reader.layout = choose_layout(&reader);
    if (!reader.layout)
        return reader_reserved(&reader, FIELD_ALIGN16);
    return read_lanes(&reader, out) && read_form(&reader, isa, out);
}
