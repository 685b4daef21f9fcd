/* What each generation can encode: opcodes, types, shared functions, and its layouts. */
#include "soft/isa/encoding.h"

#include "soft/isa/codes.h"
#include "soft/isa/compaction.h"

#define ALL HW_ISA_GEN8, HW_ISA_LATEST
#define GEN HW_ISA_GEN8, HW_ISA_GEN11
#define SINCE(isa) HW_ISA_##isa, HW_ISA_LATEST
#define FROM_TO(first, last) HW_ISA_##first, HW_ISA_##last

#define PRED TAKES_PREDICATE
#define COND TAKES_CONDITION
#define SAT TAKES_SATURATE
#define MOD TAKES_MODIFIERS
#define ANY (PRED | COND | SAT | MOD)

static const struct opcode_encoding opcodes[] = {
    {ISA_OP_ILLEGAL, FORM_NULLARY, 0, ALL, 0},
    {ISA_OP_MOV, FORM_UNARY, 1, GEN, ANY},
    {ISA_OP_SYNC, FORM_SYNC, 1, SINCE(XE_LP), 0},
    {ISA_OP_SEL, FORM_BINARY, 2, GEN, ANY},
    {ISA_OP_MOVI, FORM_UNARY, 3, FROM_TO(GEN8, GEN9), PRED | SAT | MOD},
    {ISA_OP_MOVI, FORM_BINARY, 3, FROM_TO(GEN11, GEN11), PRED | SAT | MOD},
    {ISA_OP_NOT, FORM_UNARY, 4, GEN, PRED | COND | MOD},
    {ISA_OP_AND, FORM_BINARY, 5, GEN, PRED | COND | MOD},
    {ISA_OP_OR, FORM_BINARY, 6, GEN, PRED | COND | MOD},
    {ISA_OP_XOR, FORM_BINARY, 7, GEN, PRED | COND | MOD},
    {ISA_OP_SHR, FORM_BINARY, 8, GEN, ANY},
    {ISA_OP_SHL, FORM_BINARY, 9, GEN, ANY},
    {ISA_OP_SMOV, FORM_BINARY, 10, GEN, PRED},
    {ISA_OP_ASR, FORM_BINARY, 12, GEN, ANY},
    {ISA_OP_ROR, FORM_BINARY, 14, FROM_TO(GEN11, GEN11), PRED | COND},
    {ISA_OP_ROL, FORM_BINARY, 15, FROM_TO(GEN11, GEN11), PRED | COND},
    {ISA_OP_CMP, FORM_BINARY, 16, GEN, PRED | COND | MOD},
    {ISA_OP_CMPN, FORM_BINARY, 17, GEN, PRED | COND | MOD},
    {ISA_OP_CSEL, FORM_TERNARY, 18, GEN, COND | SAT | MOD},
    {ISA_OP_BFREV, FORM_UNARY, 23, GEN, PRED},
    {ISA_OP_BFE, FORM_TERNARY, 24, GEN, PRED},
    {ISA_OP_BFI1, FORM_BINARY, 25, GEN, PRED},
    {ISA_OP_BFI2, FORM_TERNARY, 26, GEN, PRED},
    {ISA_OP_JMPI, FORM_JUMP, 32, ALL, PRED},
    {ISA_OP_BRD, FORM_JUMP, 33, FROM_TO(GEN8, XE2), PRED},
    {ISA_OP_IF, FORM_JUMP_JOIN, 34, ALL, PRED},
    {ISA_OP_BRC, FORM_JUMP_JOIN, 35, FROM_TO(GEN8, XE2), PRED},
    {ISA_OP_ELSE, FORM_JUMP_JOIN, 36, ALL, 0},
    {ISA_OP_ENDIF, FORM_JUMP, 37, ALL, 0},
    {ISA_OP_WHILE, FORM_JUMP, 39, ALL, PRED},
    {ISA_OP_BREAK, FORM_JUMP_JOIN, 40, ALL, PRED},
    {ISA_OP_CONT, FORM_JUMP_JOIN, 41, ALL, PRED},
    {ISA_OP_HALT, FORM_JUMP_JOIN, 42, ALL, PRED},
    {ISA_OP_CALLA, FORM_JUMP, 43, ALL, PRED},
    {ISA_OP_CALL, FORM_JUMP, 44, ALL, PRED},
    {ISA_OP_RET, FORM_JUMP, 45, ALL, PRED},
    {ISA_OP_GOTO, FORM_JUMP_JOIN, 46, ALL, PRED},
    {ISA_OP_JOIN, FORM_JUMP, 47, ALL, PRED},
    {ISA_OP_WAIT, FORM_WAIT, 48, GEN, 0},
    {ISA_OP_SEND, FORM_SEND, 49, GEN, PRED},
    {ISA_OP_SEND, FORM_SPLIT_SEND, 49, SINCE(XE_LP), PRED},
    {ISA_OP_SENDC, FORM_SEND, 50, GEN, PRED},
    {ISA_OP_SENDC, FORM_SPLIT_SEND, 50, SINCE(XE_LP), PRED},
    {ISA_OP_SEND, FORM_SPLIT_SEND, 51, FROM_TO(GEN9, GEN11), PRED},
    {ISA_OP_SENDC, FORM_SPLIT_SEND, 52, FROM_TO(GEN9, GEN11), PRED},
    {ISA_OP_SEND, FORM_GENERAL_SEND, 51, SINCE(XE3P), PRED},
    {ISA_OP_SENDC, FORM_GENERAL_SEND, 52, SINCE(XE3P), PRED},
    {ISA_OP_SEND, FORM_WIDE_SEND, 53, SINCE(XE3P), PRED},
    {ISA_OP_SENDC, FORM_WIDE_SEND, 54, SINCE(XE3P), PRED},
    {ISA_OP_MATH, FORM_MATH, 56, ALL, PRED | SAT | MOD},
    {ISA_OP_LFSR, FORM_BINARY, 57, SINCE(XE3P), PRED},
    {ISA_OP_ADD, FORM_BINARY, 64, ALL, ANY},
    {ISA_OP_MUL, FORM_BINARY, 65, ALL, ANY},
    {ISA_OP_AVG, FORM_BINARY, 66, ALL, ANY},
    {ISA_OP_FRC, FORM_UNARY, 67, ALL, PRED | COND | MOD},
    {ISA_OP_RNDU, FORM_UNARY, 68, ALL, ANY},
    {ISA_OP_RNDD, FORM_UNARY, 69, ALL, ANY},
    {ISA_OP_RNDE, FORM_UNARY, 70, ALL, ANY},
    {ISA_OP_RNDZ, FORM_UNARY, 71, ALL, ANY},
    {ISA_OP_MAC, FORM_BINARY, 72, ALL, ANY},
    {ISA_OP_MACH, FORM_BINARY, 73, GEN, PRED | SAT | MOD},
    {ISA_OP_MACH, FORM_BINARY, 73, SINCE(XE_LP), PRED | MOD},
    {ISA_OP_LZD, FORM_UNARY, 74, FROM_TO(GEN8, XE_HPC), ANY},
    {ISA_OP_LZD, FORM_UNARY, 74, SINCE(XE2), PRED | COND},
    {ISA_OP_FBH, FORM_UNARY, 75, ALL, PRED},
    {ISA_OP_FBL, FORM_UNARY, 76, ALL, PRED},
    {ISA_OP_CBIT, FORM_UNARY, 77, ALL, PRED},
    {ISA_OP_ADDC, FORM_BINARY, 78, ALL, PRED | COND},
    {ISA_OP_SUBB, FORM_BINARY, 79, ALL, PRED | COND | SAT},
    {ISA_OP_SAD2, FORM_BINARY, 80, FROM_TO(GEN8, GEN9), ANY},
    {ISA_OP_SHFL, FORM_BINARY, 80, SINCE(XE3P), PRED},
    {ISA_OP_SADA2, FORM_BINARY, 81, FROM_TO(GEN8, GEN9), ANY},
    {ISA_OP_ADD3, FORM_TERNARY, 82, SINCE(XE_HPG), ANY},
    {ISA_OP_MACL, FORM_BINARY, 83, SINCE(XE_HPC), PRED | MOD},
    {ISA_OP_DP4, FORM_BINARY, 84, FROM_TO(GEN8, GEN9), ANY},
    {ISA_OP_SRND, FORM_BINARY, 84, FROM_TO(XE_HPC, XE_HPC), SAT},
    {ISA_OP_SRND, FORM_BINARY, 84, FROM_TO(XE2, XE2), 0},
    {ISA_OP_SRND, FORM_BINARY, 84, SINCE(XE3), SAT},
    {ISA_OP_DPH, FORM_BINARY, 85, FROM_TO(GEN8, GEN9), ANY},
    {ISA_OP_DNSCL, FORM_TERNARY, 85, SINCE(XE3P), PRED | SAT},
    {ISA_OP_DP3, FORM_BINARY, 86, FROM_TO(GEN8, GEN9), ANY},
    {ISA_OP_DP2, FORM_BINARY, 87, FROM_TO(GEN8, GEN9), ANY},
    {ISA_OP_DP4A, FORM_TERNARY, 88, SINCE(XE_LP), PRED | COND | SAT},
    {ISA_OP_LINE, FORM_BINARY, 89, FROM_TO(GEN8, GEN9), ANY},
    {ISA_OP_DPAS, FORM_TERNARY, 89, FROM_TO(XE_HPG, XE3), 0},
    {ISA_OP_DPAS, FORM_TERNARY, 89, SINCE(XE3P), PRED},
    {ISA_OP_PLN, FORM_BINARY, 90, FROM_TO(GEN8, GEN9), PRED | COND | SAT},
    {ISA_OP_DPASW, FORM_TERNARY, 90, FROM_TO(XE_HPG, XE_HPG), 0},
    {ISA_OP_MAD, FORM_TERNARY, 91, ALL, ANY},
    {ISA_OP_LRP, FORM_TERNARY, 92, FROM_TO(GEN8, GEN9), ANY},
    {ISA_OP_DPAS, FORM_SCALED_DPAS, 92, SINCE(XE3P), PRED},
    {ISA_OP_MADM, FORM_TERNARY, 93, GEN, ANY},
    {ISA_OP_MADM, FORM_TERNARY, 93, SINCE(XE_HPG), PRED | MOD},
    {ISA_OP_MULLH, FORM_BINARY, 95, SINCE(XE3P), PRED | MOD},
    {ISA_OP_NOP, FORM_NULLARY, 96, SINCE(XE_LP), 0},
    {ISA_OP_MOV, FORM_UNARY, 97, SINCE(XE_LP), ANY},
    {ISA_OP_SEL, FORM_BINARY, 98, SINCE(XE_LP), ANY},
    {ISA_OP_MOVI, FORM_BINARY, 99, SINCE(XE_LP), PRED | SAT | MOD},
    {ISA_OP_NOT, FORM_UNARY, 100, SINCE(XE_LP), PRED | COND | MOD},
    {ISA_OP_AND, FORM_BINARY, 101, SINCE(XE_LP), PRED | COND | MOD},
    {ISA_OP_OR, FORM_BINARY, 102, SINCE(XE_LP), PRED | COND | MOD},
    {ISA_OP_XOR, FORM_BINARY, 103, SINCE(XE_LP), PRED | COND | MOD},
    {ISA_OP_SHR, FORM_BINARY, 104, SINCE(XE_LP), ANY},
    {ISA_OP_SHL, FORM_BINARY, 105, SINCE(XE_LP), ANY},
    {ISA_OP_BFN, FORM_TERNARY, 107, SINCE(XE_HPG), PRED | COND},
    {ISA_OP_ASR, FORM_BINARY, 108, SINCE(XE_LP), ANY},
    {ISA_OP_ROR, FORM_BINARY, 110, SINCE(XE_LP), PRED | COND},
    {ISA_OP_ROL, FORM_BINARY, 111, SINCE(XE_LP), PRED | COND},
    {ISA_OP_CMP, FORM_BINARY, 112, SINCE(XE_LP), PRED | COND | MOD},
    {ISA_OP_CMPN, FORM_BINARY, 113, SINCE(XE_LP), PRED | COND | MOD},
    {ISA_OP_CSEL, FORM_TERNARY, 114, SINCE(XE_LP), COND | SAT | MOD},
    {ISA_OP_BFREV, FORM_UNARY, 119, SINCE(XE_LP), PRED},
    {ISA_OP_BFE, FORM_TERNARY, 120, SINCE(XE_LP), PRED},
    {ISA_OP_BFI1, FORM_BINARY, 121, SINCE(XE_LP), PRED},
    {ISA_OP_BFI2, FORM_TERNARY, 122, SINCE(XE_LP), PRED},
    {ISA_OP_NOP, FORM_NULLARY, 126, GEN, 0},
};

const struct opcode_encoding *isa_find_opcode(enum hw_isa isa, unsigned code)
{
    for (const struct opcode_encoding *row = opcodes; row < opcodes + ARRAY_SIZE(opcodes); row++)
        if (row->code == code && row->first <= isa && isa <= row->last)
            return row;
    return NULL;
}

/* clang-format off */
#define TYPE(prefix, type) [prefix##_##type] = ISA_TYPE_##type
#define GEN_WORDS TYPE(GEN, UD), TYPE(GEN, D), TYPE(GEN, UW), TYPE(GEN, W)
#define GEN_BYTES TYPE(GEN, UB), TYPE(GEN, B)
#define GEN8_TYPES GEN_WORDS, TYPE(GEN8, F), TYPE(GEN8, UQ), TYPE(GEN8, Q)
#define GEN11_TYPES \
    GEN_WORDS, TYPE(GEN11, UQ), TYPE(GEN11, Q), TYPE(GEN11, HF), TYPE(GEN11, F), TYPE(GEN11, DF)
#define XE_TYPES                                                                       \
    TYPE(XE, UW), TYPE(XE, UD), TYPE(XE, UQ), TYPE(XE, W), TYPE(XE, D), TYPE(XE, Q), \
    TYPE(XE, HF), TYPE(XE, F), TYPE(XE, DF)
#define XE_LP_TYPES XE_TYPES, TYPE(XE, UB), TYPE(XE, B)
#define XE_HPG_TYPES XE_LP_TYPES, TYPE(XE, BF)
#define XE_HPC_TYPES XE_HPG_TYPES, TYPE(XE, BF8), TYPE(XE, TF32)
#define XE_IMMEDIATES XE_TYPES, TYPE(XE, UV), TYPE(XE, V), TYPE(XE, VF)

static const enum isa_type
    gen8_types[TYPE_CODES] = {GEN8_TYPES, GEN_BYTES, TYPE(GEN8, DF), TYPE(GEN8, HF)},
    gen8_immediates[TYPE_CODES] = {GEN8_TYPES, TYPE(GEN8, UV), TYPE(GEN8, VF), TYPE(GEN8, V),
                                   TYPE(GEN8_IMMEDIATE, DF), TYPE(GEN8_IMMEDIATE, HF)},
    align16_types[TYPE_CODES] = {TYPE(ALIGN16, F), TYPE(ALIGN16, D), TYPE(ALIGN16, UD),
                                 TYPE(ALIGN16, DF), TYPE(ALIGN16, HF)},
    gen11_types[TYPE_CODES] = {GEN11_TYPES, GEN_BYTES, TYPE(GEN11, NF)},
    gen11_immediates[TYPE_CODES] = {GEN11_TYPES, TYPE(GEN11, UV), TYPE(GEN11, V), TYPE(GEN11, VF)},
    xe_lp_types[TYPE_CODES] = {XE_LP_TYPES},
    xe_lp_immediates[TYPE_CODES] = {XE_IMMEDIATES},
    xe_hpg_types[TYPE_CODES] = {XE_HPG_TYPES},
    xe_hpc_types[TYPE_CODES] = {XE_HPC_TYPES},
    xe_hpc_immediates[TYPE_CODES] = {XE_IMMEDIATES, TYPE(XE, BF)},
    xe3_types[TYPE_CODES] = {XE_HPC_TYPES, TYPE(XE, HF8)};

/* Only number 0 is the null function: elsewhere ISA_SFID_NULL stands for a reserved number. */
#define COMMON_SFIDS                                                                   \
    [2] = ISA_SFID_SAMPLER, [3] = ISA_SFID_GATEWAY, [4] = ISA_SFID_DC2,                \
    [5] = ISA_SFID_RENDER_CACHE, [6] = ISA_SFID_URB, [9] = ISA_SFID_DCRO,              \
    [10] = ISA_SFID_DC0, [11] = ISA_SFID_PIXEL_INTERPOLATOR, [12] = ISA_SFID_DC1

static const enum isa_sfid
    gen8_sfids[SFID_CODES] = {COMMON_SFIDS, [7] = ISA_SFID_THREAD_SPAWNER, [8] = ISA_SFID_VME,
                              [13] = ISA_SFID_CRE},
    xe_hpg_sfids[SFID_CODES] = {COMMON_SFIDS, [1] = ISA_SFID_UGML, [7] = ISA_SFID_BTD,
                                [8] = ISA_SFID_RAY_TRACING, [13] = ISA_SFID_TGM,
                                [14] = ISA_SFID_SLM, [15] = ISA_SFID_UGM};

#define MATH(function) (1u << ISA_MATH_##function)
#define XE_HPG_MATH                                                                        \
    (MATH(INV) | MATH(LOG) | MATH(EXP) | MATH(SQRT) | MATH(RSQRT) | MATH(SIN) | MATH(COS) | \
     MATH(INVM) | MATH(RSQRTM))
#define XE_LP_MATH (XE_HPG_MATH | MATH(INT_DIVIDE) | MATH(INT_QUOTIENT) | MATH(INT_REMAINDER))
#define SYNC(function) (1u << ISA_SYNC_##function)
#define XE_LP_SYNC (SYNC(NOP) | SYNC(ALL_READS) | SYNC(ALL_WRITES) | SYNC(BARRIER) | SYNC(HOST))

#define GEN8                                                \
    .basic = &gen8_basic,                                   \
    .basic_align16 = &gen8_basic_align16,                   \
    .ternary_align16 = &gen8_ternary_align16,               \
    .branch = &gen8_basic,                                  \
    .send = &gen8_send,                                     \
    .compaction = &gen8_compaction,                         \
    .ternary_compaction = &gen8_ternary_compaction,         \
    .register_types = gen8_types,                           \
    .immediate_types = gen8_immediates,                     \
    .align16_ternary_types = align16_types,                 \
    .sfids = gen8_sfids,                                    \
    .math_functions = XE_LP_MATH | MATH(FDIV) | MATH(POW),  \
    .first_macro_accumulator = 2,                           \
    .arf_6 = ISA_FILE_STACK_POINTER,                        \
    .branches_are_arithmetic = true,                        \
    .sfid_is_in_extended = true

#define GEN9 GEN8,                                          \
    .ternary_align16 = &gen9_ternary_align16,               \
    .send = &gen9_send,                                     \
    .split_send = &gen9_split_send

#define GEN11 GEN9,                                         \
    .basic = &gen11_basic,                                  \
    .ternary = &gen11_ternary,                              \
    .compaction = &gen11_compaction,                        \
    .ternary_compaction = NULL,                             \
    .register_types = gen11_types,                          \
    .immediate_types = gen11_immediates,                    \
    .ternary_vertical_strides = {0, 2, 4, 8}

#define XE_LP                                               \
    .basic = &xe_lp_basic,                                  \
    .ternary = &xe_lp_ternary,                              \
    .branch = &xe_lp_branch,                                \
    .split_send = &xe_lp_send,                              \
    .compaction = &xe_lp_compaction,                        \
    .ternary_compaction = &xe_lp_ternary_compaction,        \
    .register_types = xe_lp_types,                          \
    .immediate_types = xe_lp_immediates,                    \
    .sfids = gen8_sfids,                                    \
    .math_functions = XE_LP_MATH,                           \
    .sync_functions = XE_LP_SYNC,                           \
    .ternary_vertical_strides = {0, 1, 4, 8},               \
    .first_macro_accumulator = 8,                           \
    .arf_6 = ISA_FILE_STACK_POINTER

#define XE_HPG XE_LP,                                       \
    .ternary = &xe_hpg_ternary,                             \
    .split_send = &xe_hpg_send,                             \
    .compaction = &xe_hpg_compaction,                       \
    .ternary_compaction = &xe_hpg_ternary_compaction,       \
    .dpas_compaction = &xe_hpg_ternary_compaction,          \
    .register_types = xe_hpg_types,                         \
    .sfids = xe_hpg_sfids,                                  \
    .math_functions = XE_HPG_MATH,                          \
    .arf_6 = ISA_FILE_NONE

#define XE_HPC XE_HPG,                                      \
    .basic = &xe_hpc_basic,                                 \
    .ternary = &xe_hpc_ternary,                             \
    .branch = &xe_hpc_branch,                               \
    .compaction = &xe_hpc_compaction,                       \
    .ternary_compaction = &xe_hpc_ternary_compaction,       \
    .dpas_compaction = &xe_hpc_dpas_compaction,             \
    .register_types = xe_hpc_types,                         \
    .immediate_types = xe_hpc_immediates,                   \
    .sync_functions = XE_LP_SYNC | SYNC(FENCE),             \
    .predicates_span_lanes = true

#define XE2 XE_HPC,                                         \
    .ternary = &xe2_ternary,                                \
    .compaction = &xe2_compaction,                          \
    .ternary_compaction = &xe2_ternary_compaction,          \
    .dpas_compaction = &xe2_dpas_compaction,                \
    .immediate_types = xe_lp_immediates,                    \
    .sync_functions = XE_LP_SYNC | SYNC(FENCE) | SYNC(FLUSH), \
    .sends_have_offsets = true

#define XE3 XE2,                                            \
    .split_send = &xe3_send,                                \
    .register_types = xe3_types,                            \
    .arf_6 = ISA_FILE_SCALAR

#define XE3P XE3,                                           \
    .unary = {&xe3p_unary, &xe3p_unary_immediate},          \
    .binary = {&xe3p_binary, &xe3p_binary_immediate},       \
    .math = {&xe3p_math, &xe3p_math_immediate},             \
    .ternary = &xe3p_ternary,                               \
    .expanded_ternary = &xe2_ternary,                       \
    .scaled_dpas = &xe3p_scaled_dpas,                       \
    .branch = &xe3p_branch,                                 \
    .general_send = &xe3p_general_send,                     \
    .wide_send = &xe3p_wide_send,                           \
    .unary_compaction = &xe3p_unary_compaction,             \
    .math_functions = XE_HPG_MATH | MATH(FDIV) | MATH(POW), \
    .has_activations = true,                                \
    .src1_is_flat = true
/* clang-format on */

#pragma GCC diagnostic ignored "-Woverride-init"

const struct encoding *isa_encoding(enum hw_isa isa)
{
    static const struct encoding encodings[] = {
        [HW_ISA_GEN8] = {GEN8},   [HW_ISA_GEN9] = {GEN9},     [HW_ISA_GEN11] = {GEN11},
        [HW_ISA_XE_LP] = {XE_LP}, [HW_ISA_XE_HPG] = {XE_HPG}, [HW_ISA_XE_HPC] = {XE_HPC},
        [HW_ISA_XE2] = {XE2},     [HW_ISA_XE3] = {XE3},       [HW_ISA_XE3P] = {XE3P},
    };

    return &encodings[isa];
}

bool isa_decode_sfid(enum hw_isa isa, unsigned number, enum isa_sfid *sfid)
{
    *sfid = isa_encoding(isa)->sfids[number % SFID_CODES];
    return *sfid != ISA_SFID_NULL || number % SFID_CODES == 0;
}
