/* How each generation lays an instruction out in bits. Private to the decoder. */
#pragma once

#include "soft/isa/instruction.h"

/* Named as Intel's manuals do, since errors show these. */
#define INSTRUCTION_FIELDS(X)                 \
    X(LANES, "ExecSize")                      \
    X(FIRST_LANE, "ChanOff")                  \
    X(NO_MASK, "MaskCtrl")                    \
    X(ALIGN16, "AccessMode")                  \
    X(PREDICATE, "PredCtrl")                  \
    X(PREDICATE_INVERTED, "PredInv")          \
    X(CONDITION, "CondModifier")              \
    X(FLAG, "FlagReg")                        \
    X(SATURATE, "Saturate")                   \
    X(WRITES_ACCUMULATOR, "AccWrCtrl")        \
    X(FUNCTION, "FuncCtrl")                   \
    X(IMMEDIATE_32, "Imm32")                  \
    X(IMMEDIATE_64, "Imm64")                  \
    X(JIP, "JIP")                             \
    X(UIP, "UIP")                             \
    X(BRANCH_CONTROL, "BranchCtrl")           \
    X(TRUTH_TABLE, "BooleanFuncCtrl")         \
    X(BFN_CONDITION, "CondModifier")          \
    X(DPAS_DEPTH, "SystolicDepth")            \
    X(DPAS_REPEAT, "RepeatCount")             \
    X(DPAS_CHAINED, "AtomicCtrl")             \
    X(DPAS_FORWARDS, "FwdCtrl")               \
    X(SFID, "SFID")                           \
    X(END_OF_THREAD, "EOT")                   \
    X(DESCRIPTOR, "Desc")                     \
    X(DESCRIPTOR_IS_IMMEDIATE, "Desc.IsImm")  \
    X(DESCRIPTOR_IN_REGISTER, "Desc.IsReg")   \
    X(EXTENDED, "ExDesc")                     \
    X(EXTENDED_IN_REGISTER, "ExDesc.IsReg")   \
    X(EXTENDED_DWORD, "ExDesc.AddrSubRegNum") \
    X(EXTENDED_IS_OFFSET, "ExBSO")            \
    X(SRC1_LENGTH, "Src1.Length")             \
    X(SRC0_LENGTH, "Src0.Length")             \
    X(HAS_SCALAR0, "IndMsgDesc0.IsPresent")   \
    X(HAS_SCALAR1, "IndMsgDesc1.IsPresent")   \
    X(SCALAR0, "IndMsgDesc0.Addr")            \
    X(SCALAR1, "IndMsgDesc1.Addr")            \
    X(DESCRIPTOR_TOP, "Desc")                 \
    X(SCALE_TYPE, "Src3Src4DataType")         \
    X(COLUMN_SCALES_IN_GRF, "Src3.RegFile")   \
    X(COLUMN_SCALES, "Src3.RegNum")           \
    X(COLUMN_SCALES_BYTE, "Src3.SubRegNum")   \
    X(ROW_SCALES_IN_GRF, "Src4.RegFile")      \
    X(ROW_SCALES, "Src4.RegNum")              \
    X(ROW_SCALES_BYTE, "Src4.SubRegNum")      \
    X(DOWNSCALE_FROM, "ConvSrcDataType")      \
    X(DOWNSCALE_TO, "ConvDstDataType")        \
    X(DOWNSCALE_MODE, "DnsclMode")            \
    X(DOWNSCALE_ROUNDS_TO_EVEN, "RoundingMode")

#define OPERAND_FIELDS(X)            \
    X(IN_GRF, "RegFile")             \
    X(IN_ARF, "RegFile")             \
    X(IS_IMMEDIATE, "IsImm")         \
    X(TYPE, "DataType")              \
    X(IS_HALF, "DataType")           \
    X(SUB_BYTE, "SubBytePrecision")  \
    X(NUMBER, "RegNum")              \
    X(BYTE, "SubRegNum")             \
    X(MODIFIER, "Mod")               \
    X(VERTICAL, "VertStride")        \
    X(WIDTH, "Width")                \
    X(HORIZONTAL, "HorzStride")      \
    X(IS_SCALAR, "ScalarReg")        \
    X(INDIRECT, "AddrMode")          \
    X(ADDRESS_WORD, "AddrSubRegNum") \
    X(ADDRESS_OFFSET, "AddrImm")     \
    X(MACRO, "MathMacroExt")         \
    X(CHANNELS, "ChanSel")           \
    X(REPLICATE, "RepCtrl")          \
    X(IMMEDIATE_16, "Imm16")

enum operand_field {
#define X(field, name) OPERAND_##field,
    OPERAND_FIELDS(X)
#undef X
    OPERAND_FIELD_COUNT
};

/* An operand's slot is the first of its own run of fields. */
enum field_id {
#define X(field, name) FIELD_##field,
    INSTRUCTION_FIELDS(X)
#undef X
    SLOT_DST,
    SLOT_SRC0 = SLOT_DST + OPERAND_FIELD_COUNT,
    SLOT_SRC1 = SLOT_SRC0 + OPERAND_FIELD_COUNT,
    SLOT_SRC2 = SLOT_SRC1 + OPERAND_FIELD_COUNT,
    FIELD_COUNT = SLOT_SRC2 + OPERAND_FIELD_COUNT
};

#define OF(slot, field) ((slot) + OPERAND_##field)
#define DST(field) OF(SLOT_DST, field)
#define SRC0(field) OF(SLOT_SRC0, field)
#define SRC1(field) OF(SLOT_SRC1, field)
#define SRC2(field) OF(SLOT_SRC2, field)

#define MAX_FIELD_PARTS 5

/* Runs of bits, the least significant first. `shift` low zeros are left out of the encoding. */
struct field {
    struct {
        uint8_t low, count;
    } parts[MAX_FIELD_PARTS];
    uint8_t shift;
    uint8_t implied; /* bits that are always set */
    bool removed;    /* the parent layout has it, but this one does not */
};

/* clang-format off */
#define PART(high, low) {low, (high) - (low) + 1}
#define BITS(high, low) {.parts = {PART(high, low)}}
#define BIT(index) BITS(index, index)
#define SCALED(high, low, zeros) {.parts = {PART(high, low)}, .shift = (zeros)}
#define SPLIT(...) {.parts = {__VA_ARGS__}}
#define REMOVED {.removed = true}
/* clang-format on */

/* A layout is its parent, with overrides. Those lie apart, since pages that hold a pointer are
 * relocated, and each worker then has its own copy. */
struct layout {
    const struct layout *parent;
    const struct field *fields;
};

#define FIELDS (const struct field[FIELD_COUNT])

enum form {
    FORM_NULLARY,
    FORM_UNARY,
    FORM_BINARY,
    FORM_TERNARY,
    FORM_MATH,
    FORM_SYNC,
    FORM_WAIT,
    FORM_SEND,
    FORM_SPLIT_SEND,
    FORM_GENERAL_SEND,
    FORM_WIDE_SEND,
    FORM_SCALED_DPAS,
    FORM_JUMP,      /* JIP */
    FORM_JUMP_JOIN, /* JIP and UIP */
};

/* An opcode ignores the bits of what it does not take. */
enum {
    TAKES_PREDICATE = 1 << 0,
    TAKES_CONDITION = 1 << 1,
    TAKES_SATURATE = 1 << 2,
    TAKES_MODIFIERS = 1 << 3,
};

struct opcode_encoding {
    enum isa_opcode opcode;
    enum form form;
    uint8_t code;
    enum hw_isa first, last;
    uint8_t takes;
};

#define TYPE_CODES 16
#define SFID_CODES 16

struct encoding {
    const struct layout *basic; /* its instruction-wide fields serve the other layouts too */
    const struct layout *basic_align16, *ternary, *ternary_align16, *branch, *send, *split_send;
    const struct layout *general_send, *wide_send, *scaled_dpas;
    const struct compaction *compaction, *ternary_compaction, *dpas_compaction;

    /* NULL where `basic`, `ternary` and `compaction` serve for these too. */
    const struct layout *unary[2], *binary[2], *math[2]; /* without an immediate, and with one */
    const struct layout *expanded_ternary;
    const struct compaction *unary_compaction;

    const enum isa_type *register_types, *immediate_types, *align16_ternary_types;
    const enum isa_sfid *sfids;
    uint16_t math_functions, sync_functions; /* a bit for each */
    uint8_t ternary_vertical_strides[4];
    uint8_t first_macro_accumulator;
    enum isa_file arf_6; /* the one register file whose number was used twice */

    bool branches_are_arithmetic; /* a jump is encoded as "ip = ip + src1" */
    bool predicates_span_lanes;   /* any and all have no group size */
    bool sfid_is_in_extended;
    bool sends_have_offsets;
    bool src1_is_flat;    /* it is a scalar, or each lane is as far from the next as in dst */
    bool has_activations; /* tanh and sigmoid */
};

extern const struct layout gen8_basic, gen8_basic_align16, gen8_ternary_align16, gen8_send;
extern const struct layout gen9_ternary_align16, gen9_send, gen9_split_send;
extern const struct layout gen11_basic, gen11_ternary;
extern const struct layout xe_lp_basic, xe_lp_ternary, xe_lp_branch, xe_lp_send;
extern const struct layout xe_hpg_ternary, xe_hpg_send;
extern const struct layout xe_hpc_basic, xe_hpc_ternary, xe_hpc_branch;
extern const struct layout xe2_ternary, xe3_send;
extern const struct layout xe3p_unary, xe3p_unary_immediate, xe3p_binary, xe3p_binary_immediate;
extern const struct layout xe3p_math, xe3p_math_immediate, xe3p_ternary, xe3p_scaled_dpas;
extern const struct layout xe3p_branch, xe3p_general_send, xe3p_wide_send;

const struct encoding *isa_encoding(enum hw_isa isa);
const struct opcode_encoding *isa_find_opcode(enum hw_isa isa, unsigned code);
