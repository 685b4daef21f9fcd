/* SPDX-License-Identifier: MIT */
/* Where the fields of an instruction are on Xe3p. It has 512 registers, and each form finds the
 * ninth bit of their numbers where it can: most take it from the region of src1. */
#include "soft/isa/codes.h"
#include "soft/isa/encoding.h"

/* clang-format off */
#define NINTH_BIT(high, low, bit) SPLIT(PART(high, low), PART(bit, bit))

/* In an indirect operand, that bit chooses the second half of a0. */
#define DST_NINTH_BIT(bit)                       \
    [DST(NUMBER)] = NINTH_BIT(63, 56, bit),      \
    [DST(ADDRESS_WORD)] = NINTH_BIT(63, 60, bit)
#define SRC0_NINTH_BIT(bit)                      \
    [SRC0(NUMBER)] = NINTH_BIT(79, 72, bit),     \
    [SRC0(ADDRESS_WORD)] = NINTH_BIT(79, 76, bit)

const struct layout xe3p_unary = {&xe_hpc_basic, FIELDS {
    DST_NINTH_BIT(96),
    SRC0_NINTH_BIT(97),
}};

const struct layout xe3p_unary_immediate = {&xe_hpc_basic, FIELDS {
    DST_NINTH_BIT(44),
}};

/* One bit says for both dst and src0 whether their types are floats. */
const struct layout xe3p_binary = {&xe3p_unary, FIELDS {
    [SRC0(TYPE)] = SPLIT(PART(42, 40), PART(39, 39)),
    [SRC1(NUMBER)] = NINTH_BIT(111, 104, 122),
    [SRC1(BYTE)] = SPLIT(PART(113, 113), PART(103, 99)),
    [SRC1(ADDRESS_WORD)] = NINTH_BIT(111, 108, 122),
    [SRC1(IS_SCALAR)] = BIT(116),
}};

const struct layout xe3p_binary_immediate = {&xe3p_binary, FIELDS {
    DST_NINTH_BIT(46),
    SRC0_NINTH_BIT(43),
    [SRC0(IS_IMMEDIATE)] = REMOVED,
}};

const struct layout xe3p_math = {&xe3p_binary, FIELDS {
    [DST(TYPE)] = {{PART(38, 36)}, .implied = XE_FLOAT},
    [DST(INDIRECT)] = REMOVED,
    [SRC0(TYPE)] = {{PART(42, 40)}, .implied = XE_FLOAT},
    [SRC0(IS_IMMEDIATE)] = BIT(35),
}};

const struct layout xe3p_math_immediate = {&xe3p_math, FIELDS {
    DST_NINTH_BIT(44),
}};

const struct layout xe3p_ternary = {&xe2_ternary, FIELDS {
    [FIELD_DOWNSCALE_TO] = BITS(85, 84),
    [FIELD_DOWNSCALE_FROM] = SPLIT(PART(86, 86), PART(94, 94)),
    [FIELD_DOWNSCALE_ROUNDS_TO_EVEN] = BIT(87),
    [FIELD_DOWNSCALE_MODE] = BITS(93, 92),

    DST_NINTH_BIT(96),
    SRC0_NINTH_BIT(97),
    [SRC1(NUMBER)] = NINTH_BIT(111, 104, 83),
    [SRC1(IS_SCALAR)] = BIT(49),
    [SRC2(NUMBER)] = NINTH_BIT(127, 120, 91),
}};

/* Its sizes are fixed and its factors start registers, which makes room for the scales. */
const struct layout xe3p_scaled_dpas = {&xe3p_ternary, FIELDS {
    [FIELD_DPAS_DEPTH] = {.removed = true, .implied = DEPTH8},
    [FIELD_DPAS_REPEAT] = {.removed = true, .implied = REPEAT(8)},
    [FIELD_SATURATE] = REMOVED,
    [FIELD_SCALE_TYPE] = BITS(49, 48),
    [FIELD_COLUMN_SCALES_IN_GRF] = BIT(35),
    [FIELD_COLUMN_SCALES] = SPLIT(PART(47, 47), PART(65, 64), PART(95, 92), PART(113, 112)),
    [FIELD_COLUMN_SCALES_BYTE] = SCALED(103, 102, 4),
    [FIELD_ROW_SCALES_IN_GRF] = BIT(34),
    [FIELD_ROW_SCALES] = SPLIT(PART(46, 43), PART(119, 115)),
    [FIELD_ROW_SCALES_BYTE] = SCALED(101, 99, 3),

    [SRC0(IS_IMMEDIATE)] = REMOVED,
    [SRC1(BYTE)] = REMOVED,
    [SRC2(IS_IMMEDIATE)] = REMOVED,
    [SRC2(BYTE)] = REMOVED,
}};

const struct layout xe3p_branch = {&xe_hpc_branch, FIELDS {
    DST_NINTH_BIT(44),
    SRC0_NINTH_BIT(45),
}};

/* A second scalar takes the place of the descriptor's top bits. */
const struct layout xe3p_general_send = {NULL, FIELDS {
    [FIELD_END_OF_THREAD] = BIT(32),
    [FIELD_HAS_SCALAR0] = BIT(34),
    [FIELD_HAS_SCALAR1] = BIT(35),
    [FIELD_SCALAR0] = SCALED(45, 43, 3),
    [FIELD_SCALAR1] = SCALED(40, 38, 3),
    [FIELD_SFID] = BITS(95, 92),
    [FIELD_SRC0_LENGTH] = BITS(71, 67),
    [FIELD_SRC1_LENGTH] = BITS(103, 99),
    [FIELD_DESCRIPTOR] = SPLIT(PART(127, 112), PART(91, 80), PART(97, 96), PART(65, 64)),
    [FIELD_EXTENDED] = SPLIT(PART(55, 48), PART(37, 36)),
    [FIELD_DESCRIPTOR_TOP] = SCALED(42, 38, 10),

    [DST(IN_GRF)] = BIT(33),
    [DST(NUMBER)] = BITS(63, 56),
    [SRC0(IN_GRF)] = BIT(66),
    [SRC0(NUMBER)] = BITS(79, 72),
    [SRC0(BYTE)] = SCALED(103, 99, 1),
    [SRC1(IN_GRF)] = BIT(98),
    [SRC1(NUMBER)] = BITS(111, 104),
}};

const struct layout xe3p_wide_send = {&xe3p_general_send, FIELDS {
    [DST(IN_GRF)] = REMOVED,
    [DST(NUMBER)] = NINTH_BIT(63, 56, 33),
    [SRC0(IN_GRF)] = REMOVED,
    [SRC0(NUMBER)] = NINTH_BIT(79, 72, 66),
    [SRC1(IN_GRF)] = REMOVED,
    [SRC1(NUMBER)] = NINTH_BIT(111, 104, 98),
}};
/* clang-format on */
