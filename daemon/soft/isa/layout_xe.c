/* Where the fields of an instruction are from Xe-LP on. */
#include "soft/isa/encoding.h"

/* clang-format off */
const struct layout xe_lp_basic = {NULL, FIELDS {
    [FIELD_LANES] = BITS(18, 16),
    [FIELD_FIRST_LANE] = SCALED(21, 19, 2),
    [FIELD_FLAG] = BITS(23, 22),
    [FIELD_PREDICATE] = BITS(27, 24),
    [FIELD_PREDICATE_INVERTED] = BIT(28),
    [FIELD_NO_MASK] = BIT(31),
    [FIELD_WRITES_ACCUMULATOR] = BIT(33),
    [FIELD_BRANCH_CONTROL] = BIT(33),
    [FIELD_SATURATE] = BIT(34),
    [FIELD_CONDITION] = BITS(95, 92),
    [FIELD_FUNCTION] = BITS(95, 92),
    [FIELD_IMMEDIATE_32] = BITS(127, 96),
    [FIELD_IMMEDIATE_64] = SPLIT(PART(127, 96), PART(95, 64)),
    [FIELD_JIP] = BITS(127, 96),
    [FIELD_UIP] = BITS(95, 64),

    [DST(INDIRECT)] = BIT(35),
    [DST(TYPE)] = BITS(39, 36),
    [DST(HORIZONTAL)] = BITS(49, 48),
    [DST(IN_GRF)] = BIT(50),
    [DST(BYTE)] = BITS(55, 51),
    [DST(MACRO)] = BITS(54, 51),
    [DST(NUMBER)] = BITS(63, 56),
    [DST(ADDRESS_OFFSET)] = BITS(59, 50),
    [DST(ADDRESS_WORD)] = BITS(63, 60),

    [SRC0(TYPE)] = BITS(43, 40),
    [SRC0(MODIFIER)] = BITS(45, 44),
    [SRC0(IS_IMMEDIATE)] = BIT(46),
    [SRC0(HORIZONTAL)] = BITS(65, 64),
    [SRC0(IN_GRF)] = BIT(66),
    [SRC0(BYTE)] = BITS(71, 67),
    [SRC0(MACRO)] = BITS(70, 67),
    [SRC0(NUMBER)] = BITS(79, 72),
    [SRC0(ADDRESS_OFFSET)] = BITS(75, 66),
    [SRC0(ADDRESS_WORD)] = BITS(79, 76),
    [SRC0(INDIRECT)] = BIT(80),
    [SRC0(WIDTH)] = BITS(83, 81),
    [SRC0(VERTICAL)] = BITS(87, 84),

    [SRC1(IS_IMMEDIATE)] = BIT(47),
    [SRC1(TYPE)] = BITS(91, 88),
    [SRC1(HORIZONTAL)] = BITS(97, 96),
    [SRC1(IN_GRF)] = BIT(98),
    [SRC1(BYTE)] = BITS(103, 99),
    [SRC1(MACRO)] = BITS(102, 99),
    [SRC1(NUMBER)] = BITS(111, 104),
    [SRC1(ADDRESS_OFFSET)] = BITS(107, 98),
    [SRC1(ADDRESS_WORD)] = BITS(111, 108),
    [SRC1(INDIRECT)] = BIT(112),
    [SRC1(WIDTH)] = BITS(115, 113),
    [SRC1(VERTICAL)] = BITS(119, 116),
    [SRC1(MODIFIER)] = BITS(121, 120),
}};

/* One bit says for all four operands whether their types are floats. */
const struct layout xe_lp_ternary = {NULL, FIELDS {
    [DST(TYPE)] = BITS(39, 36),
    [DST(HORIZONTAL)] = BIT(48),
    [DST(IN_GRF)] = BIT(50),
    [DST(BYTE)] = SCALED(55, 54, 3),
    [DST(MACRO)] = BITS(54, 51),
    [DST(NUMBER)] = BITS(63, 56),

    [SRC0(TYPE)] = SPLIT(PART(42, 40), PART(39, 39)),
    [SRC0(VERTICAL)] = SPLIT(PART(35, 35), PART(43, 43)),
    [SRC0(MODIFIER)] = BITS(45, 44),
    [SRC0(IS_IMMEDIATE)] = BIT(46),
    [SRC0(HORIZONTAL)] = BITS(65, 64),
    [SRC0(IN_GRF)] = BIT(66),
    [SRC0(BYTE)] = BITS(71, 67),
    [SRC0(MACRO)] = BITS(70, 67),
    [SRC0(NUMBER)] = BITS(79, 72),
    [SRC0(IMMEDIATE_16)] = BITS(79, 64),

    [SRC1(VERTICAL)] = SPLIT(PART(83, 83), PART(91, 91)),
    [SRC1(MODIFIER)] = BITS(87, 86),
    [SRC1(TYPE)] = SPLIT(PART(90, 88), PART(39, 39)),
    [SRC1(HORIZONTAL)] = BITS(97, 96),
    [SRC1(IN_GRF)] = BIT(98),
    [SRC1(BYTE)] = BITS(103, 99),
    [SRC1(MACRO)] = BITS(102, 99),
    [SRC1(NUMBER)] = BITS(111, 104),

    [SRC2(IS_IMMEDIATE)] = BIT(47),
    [SRC2(TYPE)] = SPLIT(PART(82, 80), PART(39, 39)),
    [SRC2(MODIFIER)] = BITS(85, 84),
    [SRC2(HORIZONTAL)] = BITS(113, 112),
    [SRC2(IN_GRF)] = BIT(114),
    [SRC2(BYTE)] = BITS(119, 115),
    [SRC2(MACRO)] = BITS(118, 115),
    [SRC2(NUMBER)] = BITS(127, 120),
    [SRC2(IMMEDIATE_16)] = BITS(127, 112),
}};

const struct layout xe_lp_branch = {&xe_lp_basic, FIELDS {
    [DST(INDIRECT)] = REMOVED,
    [SRC0(INDIRECT)] = REMOVED,
}};

const struct layout xe_lp_send = {NULL, FIELDS {
    [FIELD_END_OF_THREAD] = BIT(34),
    [FIELD_DESCRIPTOR_IN_REGISTER] = BIT(48),
    [FIELD_EXTENDED_IN_REGISTER] = BIT(49),
    [FIELD_EXTENDED_DWORD] = BITS(42, 40),
    [FIELD_SFID] = BITS(95, 92),
    [FIELD_SRC1_LENGTH] = BITS(103, 99),
    [FIELD_DESCRIPTOR] =
        SPLIT(PART(91, 81), PART(121, 113), PART(55, 51), PART(71, 67), PART(123, 122)),
    [FIELD_EXTENDED] = {{PART(47, 35), PART(65, 64), PART(97, 96), PART(127, 124)}, .shift = 11},

    [DST(IN_GRF)] = BIT(50),
    [DST(NUMBER)] = BITS(63, 56),
    [SRC0(IN_GRF)] = BIT(66),
    [SRC0(NUMBER)] = BITS(79, 72),
    [SRC1(IN_GRF)] = BIT(98),
    [SRC1(NUMBER)] = BITS(111, 104),
}};

/* bfn and dpas take their own fields from the modifiers and the regions. */
const struct layout xe_hpg_ternary = {&xe_lp_ternary, FIELDS {
    [FIELD_TRUTH_TABLE] = SPLIT(PART(87, 84), PART(95, 92)),
    [FIELD_BFN_CONDITION] = BITS(45, 44),
    [FIELD_DPAS_CHAINED] = BIT(32),
    [FIELD_DPAS_REPEAT] = BITS(45, 43),
    [FIELD_DPAS_DEPTH] = BITS(49, 48),
    [DST(BYTE)] = BITS(55, 51),
    [SRC1(SUB_BYTE)] = BITS(87, 86),
    [SRC2(SUB_BYTE)] = BITS(85, 84),
}};

const struct layout xe_hpg_send = {&xe_lp_send, FIELDS {
    [FIELD_EXTENDED_IS_OFFSET] = BIT(39),
}};

/* Registers double to 64 bytes, and some offsets find a bit for that while others lose one. */
const struct layout xe_hpc_basic = {&xe_lp_basic, FIELDS {
    [FIELD_LANES] = BITS(20, 18),
    [FIELD_FLAG] = BITS(23, 21),
    [FIELD_FIRST_LANE] = SCALED(25, 24, 3),
    [FIELD_PREDICATE] = BITS(27, 26),
    [FIELD_WRITES_ACCUMULATOR] = REMOVED,

    [DST(BYTE)] = SPLIT(PART(33, 33), PART(55, 51)),
    [DST(ADDRESS_OFFSET)] = SPLIT(PART(33, 33), PART(59, 50)),
    [SRC0(BYTE)] = SPLIT(PART(87, 87), PART(71, 67)),
    [SRC0(ADDRESS_OFFSET)] = SPLIT(PART(87, 87), PART(75, 66)),
    [SRC0(VERTICAL)] = BITS(86, 84),
    [SRC1(BYTE)] = SCALED(103, 99, 1),
    [SRC1(ADDRESS_OFFSET)] = SCALED(107, 98, 1),
    [SRC1(VERTICAL)] = BITS(118, 116),
}};

const struct layout xe_hpc_ternary = {&xe_hpg_ternary, FIELDS {
    [DST(BYTE)] = SCALED(55, 51, 1),
    [SRC0(BYTE)] = SCALED(71, 67, 1),
    [SRC1(BYTE)] = SCALED(103, 99, 1),
    [SRC2(BYTE)] = SCALED(119, 115, 1),
}};

const struct layout xe_hpc_branch = {&xe_hpc_basic, FIELDS {
    [DST(INDIRECT)] = REMOVED,
    [DST(BYTE)] = SCALED(55, 51, 1),
    [SRC0(INDIRECT)] = REMOVED,
    [SRC0(BYTE)] = SCALED(71, 67, 1),
}};

const struct layout xe2_ternary = {&xe_hpc_ternary, FIELDS {
    [FIELD_DPAS_FORWARDS] = BIT(33),
}};

/* A send that gathers has no src1, whose length makes room for the offset in s0. */
const struct layout xe3_send = {&xe_hpg_send, FIELDS {
    [SRC0(BYTE)] = SCALED(103, 99, 1),
}};
/* clang-format on */
