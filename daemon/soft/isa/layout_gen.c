/* Where the fields of an instruction are on Gen8, Gen9 and Gen11. */
#include "soft/isa/encoding.h"

/* clang-format off */
const struct layout gen8_basic = {NULL, FIELDS {
    [FIELD_ALIGN16] = BIT(8),
    [FIELD_FIRST_LANE] = SCALED(13, 11, 2),
    [FIELD_PREDICATE] = BITS(19, 16),
    [FIELD_PREDICATE_INVERTED] = BIT(20),
    [FIELD_LANES] = BITS(23, 21),
    [FIELD_CONDITION] = BITS(27, 24),
    [FIELD_FUNCTION] = BITS(27, 24),
    [FIELD_WRITES_ACCUMULATOR] = BIT(28),
    [FIELD_BRANCH_CONTROL] = BIT(28),
    [FIELD_SATURATE] = BIT(31),
    [FIELD_FLAG] = BITS(33, 32),
    [FIELD_NO_MASK] = BIT(34),
    [FIELD_IMMEDIATE_32] = BITS(127, 96),
    [FIELD_IMMEDIATE_64] = BITS(127, 64),
    [FIELD_JIP] = BITS(127, 96),
    [FIELD_UIP] = BITS(95, 64),

    [DST(IN_GRF)] = BIT(35),
    [DST(IS_IMMEDIATE)] = BIT(36),
    [DST(TYPE)] = BITS(40, 37),
    [DST(BYTE)] = BITS(52, 48),
    [DST(NUMBER)] = BITS(60, 53),
    [DST(ADDRESS_OFFSET)] = SPLIT(PART(56, 48), PART(47, 47)),
    [DST(ADDRESS_WORD)] = BITS(60, 57),
    [DST(HORIZONTAL)] = BITS(62, 61),
    [DST(INDIRECT)] = BIT(63),
    [DST(MACRO)] = BITS(51, 48),

    [SRC0(IN_GRF)] = BIT(41),
    [SRC0(IS_IMMEDIATE)] = BIT(42),
    [SRC0(TYPE)] = BITS(46, 43),
    [SRC0(BYTE)] = BITS(68, 64),
    [SRC0(NUMBER)] = BITS(76, 69),
    [SRC0(ADDRESS_OFFSET)] = SPLIT(PART(72, 64), PART(95, 95)),
    [SRC0(ADDRESS_WORD)] = BITS(76, 73),
    [SRC0(MODIFIER)] = BITS(78, 77),
    [SRC0(INDIRECT)] = BIT(79),
    [SRC0(HORIZONTAL)] = BITS(81, 80),
    [SRC0(WIDTH)] = BITS(84, 82),
    [SRC0(VERTICAL)] = BITS(88, 85),
    [SRC0(MACRO)] = BITS(67, 64),

    [SRC1(IN_GRF)] = BIT(89),
    [SRC1(IS_IMMEDIATE)] = BIT(90),
    [SRC1(TYPE)] = BITS(94, 91),
    [SRC1(BYTE)] = BITS(100, 96),
    [SRC1(NUMBER)] = BITS(108, 101),
    [SRC1(ADDRESS_OFFSET)] = SPLIT(PART(104, 96), PART(121, 121)),
    [SRC1(ADDRESS_WORD)] = BITS(108, 105),
    [SRC1(MODIFIER)] = BITS(110, 109),
    [SRC1(INDIRECT)] = BIT(111),
    [SRC1(HORIZONTAL)] = BITS(113, 112),
    [SRC1(WIDTH)] = BITS(116, 114),
    [SRC1(VERTICAL)] = BITS(120, 117),
    [SRC1(MACRO)] = BITS(99, 96),
}};

const struct layout gen8_basic_align16 = {&gen8_basic, FIELDS {
    [DST(CHANNELS)] = BITS(51, 48),
    [DST(BYTE)] = SCALED(52, 52, 4),
    [DST(ADDRESS_OFFSET)] = {{PART(56, 52), PART(47, 47)}, .shift = 4},

    [SRC0(CHANNELS)] = SPLIT(PART(67, 64), PART(83, 80)),
    [SRC0(BYTE)] = SCALED(68, 68, 4),
    [SRC0(ADDRESS_OFFSET)] = {{PART(72, 68), PART(95, 95)}, .shift = 4},

    [SRC1(CHANNELS)] = SPLIT(PART(99, 96), PART(115, 112)),
    [SRC1(BYTE)] = SCALED(100, 100, 4),
    [SRC1(ADDRESS_OFFSET)] = {{PART(104, 100), PART(121, 121)}, .shift = 4},
}};

/* The sources share one type. */
const struct layout gen8_ternary_align16 = {NULL, FIELDS {
    [DST(TYPE)] = BITS(48, 46),
    [DST(CHANNELS)] = BITS(52, 49),
    [DST(MACRO)] = BITS(52, 49),
    [DST(BYTE)] = SCALED(55, 53, 2),
    [DST(NUMBER)] = BITS(63, 56),

    [SRC0(MODIFIER)] = BITS(38, 37),
    [SRC0(TYPE)] = BITS(45, 43),
    [SRC0(REPLICATE)] = BIT(64),
    [SRC0(CHANNELS)] = BITS(72, 65),
    [SRC0(MACRO)] = BITS(68, 65),
    [SRC0(BYTE)] = SCALED(75, 73, 2),
    [SRC0(NUMBER)] = BITS(83, 76),

    [SRC1(MODIFIER)] = BITS(40, 39),
    [SRC1(TYPE)] = BITS(45, 43),
    [SRC1(REPLICATE)] = BIT(85),
    [SRC1(CHANNELS)] = BITS(93, 86),
    [SRC1(MACRO)] = BITS(89, 86),
    [SRC1(BYTE)] = SCALED(96, 94, 2),
    [SRC1(NUMBER)] = BITS(104, 97),

    [SRC2(MODIFIER)] = BITS(42, 41),
    [SRC2(TYPE)] = BITS(45, 43),
    [SRC2(REPLICATE)] = BIT(106),
    [SRC2(CHANNELS)] = BITS(114, 107),
    [SRC2(MACRO)] = BITS(110, 107),
    [SRC2(BYTE)] = SCALED(117, 115, 2),
    [SRC2(NUMBER)] = BITS(125, 118),
}};

const struct layout gen8_send = {&gen8_basic, FIELDS {
    [FIELD_SFID] = BITS(27, 24),
    [FIELD_DESCRIPTOR_IS_IMMEDIATE] = BIT(90),
    [FIELD_DESCRIPTOR] = BITS(124, 96),
    [FIELD_END_OF_THREAD] = BIT(127),
    [DST(BYTE)] = REMOVED,
    [SRC0(BYTE)] = REMOVED,
}};

const struct layout gen9_ternary_align16 = {&gen8_ternary_align16, FIELDS {
    [SRC0(BYTE)] = {{PART(84, 84), PART(75, 73)}, .shift = 1},
    [SRC1(BYTE)] = {{PART(105, 105), PART(96, 94)}, .shift = 1},
    [SRC2(BYTE)] = {{PART(126, 126), PART(117, 115)}, .shift = 1},
    [SRC1(IS_HALF)] = BIT(36),
    [SRC2(IS_HALF)] = BIT(35),
}};

const struct layout gen9_send = {&gen8_send, FIELDS {
    [FIELD_DESCRIPTOR] = BITS(126, 96),
    [FIELD_EXTENDED] = {{PART(67, 64), PART(83, 80), PART(88, 85), PART(94, 91)}, .shift = 16},
    [SRC0(ADDRESS_OFFSET)] = {{PART(72, 68), PART(95, 95)}, .shift = 4},
}};

const struct layout gen9_split_send = {&gen9_send, FIELDS {
    [FIELD_DESCRIPTOR_IS_IMMEDIATE] = REMOVED,
    [FIELD_DESCRIPTOR_IN_REGISTER] = BIT(77),
    [FIELD_EXTENDED_IN_REGISTER] = BIT(61),
    [FIELD_EXTENDED] = SCALED(95, 80, 16),
    [FIELD_EXTENDED_DWORD] = BITS(82, 80),
    [FIELD_SRC1_LENGTH] = BITS(67, 64),

    [DST(IS_IMMEDIATE)] = REMOVED,
    [DST(ADDRESS_OFFSET)] = {{PART(56, 52), PART(62, 62)}, .shift = 4},
    [SRC0(IN_GRF)] = REMOVED,
    [SRC0(IS_IMMEDIATE)] = REMOVED,
    [SRC0(ADDRESS_OFFSET)] = {{PART(72, 68), PART(78, 78)}, .shift = 4},
    [SRC1(IN_GRF)] = BIT(36),
    [SRC1(NUMBER)] = BITS(51, 44),
    [SRC1(IS_IMMEDIATE)] = REMOVED,
    [SRC1(INDIRECT)] = REMOVED,
    [SRC1(BYTE)] = REMOVED,
}};

const struct layout gen11_basic = {&gen8_basic, FIELDS {
    [FIELD_ALIGN16] = REMOVED,
}};

/* One bit says for all four operands whether their types are floats. */
const struct layout gen11_ternary = {NULL, FIELDS {
    [DST(IN_ARF)] = BIT(36),
    [DST(TYPE)] = SPLIT(PART(48, 46), PART(35, 35)),
    [DST(HORIZONTAL)] = BIT(49),
    [DST(BYTE)] = SCALED(55, 54, 3),
    [DST(MACRO)] = BITS(55, 52),
    [DST(NUMBER)] = BITS(63, 56),

    [SRC0(MODIFIER)] = BITS(38, 37),
    [SRC0(IS_IMMEDIATE)] = BIT(43),
    [SRC0(TYPE)] = SPLIT(PART(66, 64), PART(35, 35)),
    [SRC0(VERTICAL)] = BITS(68, 67),
    [SRC0(HORIZONTAL)] = BITS(70, 69),
    [SRC0(BYTE)] = BITS(75, 71),
    [SRC0(MACRO)] = BITS(75, 72),
    [SRC0(NUMBER)] = BITS(83, 76),
    [SRC0(IMMEDIATE_16)] = BITS(82, 67),

    [SRC1(MODIFIER)] = BITS(40, 39),
    [SRC1(IN_ARF)] = BIT(44),
    [SRC1(TYPE)] = SPLIT(PART(87, 85), PART(35, 35)),
    [SRC1(VERTICAL)] = BITS(89, 88),
    [SRC1(HORIZONTAL)] = BITS(91, 90),
    [SRC1(BYTE)] = BITS(96, 92),
    [SRC1(MACRO)] = BITS(96, 93),
    [SRC1(NUMBER)] = BITS(104, 97),

    [SRC2(MODIFIER)] = BITS(42, 41),
    [SRC2(IS_IMMEDIATE)] = BIT(45),
    [SRC2(TYPE)] = SPLIT(PART(108, 106), PART(35, 35)),
    [SRC2(HORIZONTAL)] = BITS(112, 111),
    [SRC2(BYTE)] = BITS(117, 113),
    [SRC2(MACRO)] = BITS(117, 114),
    [SRC2(NUMBER)] = BITS(125, 118),
    [SRC2(IMMEDIATE_16)] = BITS(124, 109),
}};
/* clang-format on */
