/* The compaction tables of Gen8, Gen9 and Gen11. */
#include "soft/isa/codes.h"
#include "soft/isa/compaction.h"

/* clang-format off */
COMPACTION_TABLE(control, 32,
    FIELD_ALIGN16, FIELD_LANES, FIELD_FIRST_LANE, FIELD_NO_MASK, FIELD_PREDICATE, FIELD_FLAG,
    FIELD_SATURATE) = {
    {0, SIMD1,  0, 1, 0, 0, 0}, {0, SIMD4,  0, 0, 0, 0, 0},
    {1, SIMD4,  0, 0, 0, 0, 0}, {0, SIMD4,  0, 1, 0, 0, 0},
    {1, SIMD4,  0, 1, 0, 0, 0}, {0, SIMD4,  0, 0, 0, 0, 0},
    {1, SIMD4,  0, 0, 0, 0, 0}, {1, SIMD4,  0, 1, 0, 0, 0},
    {0, SIMD4,  0, 0, 0, 0, 0}, {1, SIMD4,  0, 0, 0, 0, 0},
    {1, SIMD4,  0, 0, 0, 0, 0}, {0, SIMD8,  0, 0, 0, 0, 0},
    {1, SIMD8,  0, 0, 0, 0, 0}, {0, SIMD8,  0, 1, 0, 0, 0},
    {1, SIMD8,  0, 1, 0, 0, 0}, {0, SIMD8,  0, 0, 0, 0, 0},
    {1, SIMD8,  0, 0, 0, 0, 0}, {1, SIMD8,  0, 1, 0, 0, 0},
    {1, SIMD8,  0, 0, 0, 0, 0}, {1, SIMD8,  0, 0, 0, 0, 0},
    {0, SIMD8,  8, 0, 0, 0, 0}, {0, SIMD8,  0, 0, 1, 0, 0},
    {0, SIMD16, 0, 0, 0, 0, 0}, {0, SIMD16, 0, 1, 0, 0, 0},
    {0, SIMD16, 0, 0, 0, 0, 0}, {0, SIMD16, 0, 0, 1, 0, 0},
    {0, SIMD8,  0, 0, 0, 0, 1}, {0, SIMD8,  8, 0, 0, 0, 1},
    {0, SIMD16, 0, 0, 0, 0, 1}, {0, SIMD16, 0, 0, 1, 0, 1},
    {0, SIMD16, 0, 0, 0, 1, 0}, {0, SIMD16, 0, 0, 1, 1, 0},
};

COMPACTION_TABLE(gen8_types, 32,
    DST(IN_GRF), DST(TYPE), DST(HORIZONTAL), SRC0(IS_IMMEDIATE), SRC0(IN_GRF), SRC0(TYPE),
    SRC1(IS_IMMEDIATE), SRC1(IN_GRF), SRC1(TYPE)) = {
    {GRF, GEN_UD, H1, REG, ARF, GEN_UD,  REG, ARF, GEN_UD},
    {ARF, GEN_UD, H1, REG, GRF, GEN_UD,  REG, ARF, GEN_UD},
    {GRF, GEN_UD, H1, REG, GRF, GEN_UD,  REG, ARF, GEN_UD},
    {GRF, GEN_UD, H1, IMM, GRF, GEN_UD,  REG, ARF, GEN_UD},
    {GRF, GEN8_F, H1, REG, GRF, GEN_D,   REG, ARF, GEN_UD},
    {GRF, GEN8_F, H1, IMM, GRF, GEN8_VF, REG, ARF, GEN_UD},
    {GRF, GEN_UD, H1, REG, GRF, GEN8_F,  REG, ARF, GEN_UD},
    {GRF, GEN_D,  H1, REG, GRF, GEN8_F,  REG, ARF, GEN_UD},
    {GRF, GEN8_F, H1, REG, GRF, GEN8_F,  REG, ARF, GEN_UD},
    {GRF, GEN_UD, H1, REG, GRF, GEN_UD,  REG, GRF, GEN_UD},
    {ARF, GEN_UD, H1, REG, GRF, GEN_UD,  IMM, GRF, GEN_UD},
    {GRF, GEN_UD, H1, REG, GRF, GEN_UD,  IMM, GRF, GEN_UD},
    {GRF, GEN_D,  H1, REG, GRF, GEN_D,   REG, GRF, GEN_D},
    {ARF, GEN_D,  H1, REG, GRF, GEN_D,   IMM, GRF, GEN_D},
    {GRF, GEN_D,  H1, REG, GRF, GEN_D,   IMM, GRF, GEN_D},
    {GRF, GEN8_F, H1, REG, GRF, GEN8_F,  REG, ARF, GEN8_F},
    {GRF, GEN8_F, H1, REG, ARF, GEN8_F,  REG, GRF, GEN8_F},
    {ARF, GEN8_F, H1, REG, GRF, GEN8_F,  REG, GRF, GEN8_F},
    {GRF, GEN8_F, H1, REG, GRF, GEN8_F,  REG, GRF, GEN8_F},
    {ARF, GEN8_F, H1, REG, GRF, GEN8_F,  IMM, GRF, GEN8_F},
    {ARF, GEN_W,  H0, REG, ARF, GEN_UB,  REG, ARF, GEN_UD},
    {GRF, GEN8_F, H1, REG, GRF, GEN_UD,  REG, ARF, GEN_UD},
    {GRF, GEN_D,  H1, REG, GRF, GEN_D,   REG, ARF, GEN_UD},
    {ARF, GEN_UD, H1, REG, GRF, GEN_UD,  REG, GRF, GEN_UD},
    {ARF, GEN_D,  H1, REG, GRF, GEN_D,   REG, GRF, GEN_D},
    {ARF, GEN_D,  H1, REG, ARF, GEN_D,   IMM, GRF, GEN_D},
    {GRF, GEN_UW, H1, REG, ARF, GEN_UW,  REG, GRF, GEN_UW},
    {GRF, GEN8_F, H1, REG, GRF, GEN8_F,  IMM, GRF, GEN8_VF},
    {GRF, GEN8_F, H1, REG, GRF, GEN8_F,  IMM, GRF, GEN8_F},
    {ARF, GEN_W,  H1, REG, GRF, GEN_W,   IMM, GRF, GEN_W},
    {ARF, GEN_UW, H1, REG, GRF, GEN_UW,  REG, GRF, GEN_UW},
    {ARF, GEN_UW, H1, REG, GRF, GEN_UW,  IMM, GRF, GEN_UW},
};

COMPACTION_TABLE(gen11_types, 32,
    DST(IN_GRF), DST(TYPE), DST(HORIZONTAL), SRC0(IS_IMMEDIATE), SRC0(IN_GRF), SRC0(TYPE),
    SRC1(IS_IMMEDIATE), SRC1(IN_GRF), SRC1(TYPE)) = {
    {GRF, GEN_UD,  H1, REG, ARF, GEN_UD,   REG, ARF, GEN_UD},
    {ARF, GEN_UD,  H1, REG, GRF, GEN_UD,   REG, ARF, GEN_UD},
    {GRF, GEN_UD,  H1, REG, GRF, GEN_UD,   REG, ARF, GEN_UD},
    {GRF, GEN_UD,  H1, IMM, GRF, GEN_UD,   REG, ARF, GEN_UD},
    {GRF, GEN11_F, H1, REG, GRF, GEN_D,    REG, ARF, GEN_UD},
    {GRF, GEN11_F, H1, IMM, GRF, GEN11_VF, REG, ARF, GEN_UD},
    {GRF, GEN_UD,  H1, REG, GRF, GEN11_F,  REG, ARF, GEN_UD},
    {GRF, GEN_D,   H1, REG, GRF, GEN11_F,  REG, ARF, GEN_UD},
    {GRF, GEN11_F, H1, REG, GRF, GEN11_F,  REG, ARF, GEN_UD},
    {GRF, GEN_UD,  H1, REG, GRF, GEN_UD,   REG, GRF, GEN_UD},
    {ARF, GEN_UD,  H1, REG, GRF, GEN_UD,   IMM, GRF, GEN_UD},
    {GRF, GEN_UD,  H1, REG, GRF, GEN_UD,   IMM, GRF, GEN_UD},
    {GRF, GEN_D,   H1, REG, GRF, GEN_D,    REG, GRF, GEN_D},
    {ARF, GEN_D,   H1, REG, GRF, GEN_D,    IMM, GRF, GEN_D},
    {GRF, GEN_D,   H1, REG, GRF, GEN_D,    IMM, GRF, GEN_D},
    {GRF, GEN11_F, H1, REG, GRF, GEN11_F,  REG, ARF, GEN11_F},
    {GRF, GEN11_F, H1, REG, ARF, GEN11_F,  REG, GRF, GEN11_F},
    {ARF, GEN11_F, H1, REG, GRF, GEN11_F,  REG, GRF, GEN11_F},
    {GRF, GEN11_F, H1, REG, GRF, GEN11_F,  REG, GRF, GEN11_F},
    {ARF, GEN11_F, H1, REG, GRF, GEN11_F,  IMM, GRF, GEN11_F},
    {ARF, GEN_W,   H0, REG, ARF, GEN_UB,   REG, ARF, GEN_UD},
    {GRF, GEN11_F, H1, REG, GRF, GEN_UD,   REG, ARF, GEN_UD},
    {GRF, GEN_D,   H1, REG, GRF, GEN_D,    REG, ARF, GEN_UD},
    {ARF, GEN_UD,  H1, REG, GRF, GEN_UD,   REG, GRF, GEN_UD},
    {ARF, GEN_D,   H1, REG, GRF, GEN_D,    REG, GRF, GEN_D},
    {ARF, GEN_D,   H1, REG, ARF, GEN_D,    IMM, GRF, GEN_D},
    {GRF, GEN_UW,  H1, REG, ARF, GEN_UW,   REG, GRF, GEN_UW},
    {GRF, GEN11_F, H1, REG, GRF, GEN11_F,  IMM, GRF, GEN11_VF},
    {GRF, GEN11_F, H1, REG, GRF, GEN11_F,  IMM, GRF, GEN11_F},
    {ARF, GEN_W,   H1, REG, GRF, GEN_W,    IMM, GRF, GEN_W},
    {ARF, GEN_UW,  H1, REG, GRF, GEN_UW,   REG, GRF, GEN_UW},
    {ARF, GEN_UW,  H1, REG, GRF, GEN_UW,   IMM, GRF, GEN_UW},
};

COMPACTION_TABLE(offsets, 32,
    DST(BYTE), SRC0(BYTE), SRC1(BYTE)) = {
    {0,  0,  0},  {1,  0,  0},  {8,  0,  0},  {15, 0,  0},
    {16, 0,  0},  {0,  4,  0},  {0,  8,  0},  {0,  12, 0},
    {0,  16, 0},  {16, 16, 0},  {0,  20, 0},  {0,  0,  4},
    {1,  0,  4},  {1,  4,  4},  {2,  4,  4},  {3,  4,  4},
    {4,  4,  4},  {7,  4,  4},  {8,  4,  4},  {14, 4,  4},
    {15, 4,  4},  {0,  12, 4},  {8,  15, 4},  {0,  0,  8},
    {0,  12, 8},  {0,  0,  12}, {7,  4,  15}, {0,  0,  16},
    {0,  0,  20}, {0,  0,  24}, {0,  0,  28}, {28, 0,  28},
};

COMPACTION_TABLE(src0_regions, 32,
    SRC0(MODIFIER), SRC0(VERTICAL), SRC0(WIDTH), SRC0(HORIZONTAL)) = {
    {PLAIN, V0,  W1,  H0}, {NEG,   V0,  W1,  H0}, {PLAIN, V0,  W1,  H2}, {NEG,   V0,  W1,  H2},
    {PLAIN, V0,  W1,  H4}, {PLAIN, V0,  W2,  H0}, {PLAIN, V0,  W2,  H1}, {PLAIN, V0,  W4,  H1},
    {PLAIN, V0,  W4,  H2}, {PLAIN, V0,  W8,  H2}, {PLAIN, V0,  W8,  H4}, {PLAIN, V4,  W1,  H0},
    {NEG,   V4,  W1,  H0}, {PLAIN, V4,  W1,  H1}, {PLAIN, V4,  W1,  H2}, {NEG,   V4,  W1,  H2},
    {PLAIN, V4,  W2,  H0}, {PLAIN, V4,  W2,  H1}, {PLAIN, V4,  W2,  H4}, {PLAIN, V4,  W4,  H0},
    {NEG,   V4,  W4,  H0}, {PLAIN, V4,  W4,  H1}, {PLAIN, V4,  W4,  H2}, {PLAIN, V4,  W8,  H0},
    {PLAIN, V4,  W8,  H1}, {PLAIN, V4,  W8,  H2}, {ABS,   V4,  W8,  H2}, {PLAIN, V4,  W8,  H4},
    {PLAIN, V8,  W8,  H1}, {ABS,   V8,  W8,  H1}, {NEG,   V8,  W8,  H1}, {PLAIN, V16, W16, H1},
};

COMPACTION_TABLE(src1_regions, 32,
    SRC1(MODIFIER), SRC1(VERTICAL), SRC1(WIDTH), SRC1(HORIZONTAL)) = {
    {PLAIN, V0,  W1,  H0}, {NEG,   V0,  W1,  H0}, {PLAIN, V0,  W1,  H2}, {NEG,   V0,  W1,  H2},
    {PLAIN, V0,  W1,  H4}, {PLAIN, V0,  W2,  H0}, {PLAIN, V0,  W2,  H1}, {PLAIN, V0,  W4,  H1},
    {PLAIN, V0,  W4,  H2}, {PLAIN, V0,  W8,  H2}, {PLAIN, V0,  W8,  H4}, {PLAIN, V4,  W1,  H0},
    {NEG,   V4,  W1,  H0}, {PLAIN, V4,  W1,  H1}, {PLAIN, V4,  W1,  H2}, {NEG,   V4,  W1,  H2},
    {PLAIN, V4,  W2,  H0}, {PLAIN, V4,  W2,  H1}, {PLAIN, V4,  W2,  H4}, {PLAIN, V4,  W4,  H0},
    {NEG,   V4,  W4,  H0}, {PLAIN, V4,  W4,  H1}, {PLAIN, V4,  W4,  H2}, {PLAIN, V4,  W8,  H0},
    {PLAIN, V4,  W8,  H1}, {PLAIN, V4,  W8,  H2}, {ABS,   V4,  W8,  H2}, {PLAIN, V4,  W8,  H4},
    {PLAIN, V8,  W8,  H1}, {ABS,   V8,  W8,  H1}, {NEG,   V8,  W8,  H1}, {PLAIN, V16, W16, H1},
};

COMPACTION_TABLE(ternary_control, 4,
    FIELD_ALIGN16, FIELD_LANES, FIELD_FIRST_LANE, FIELD_NO_MASK) = {
    {1, SIMD8,  0,  1}, {1, SIMD8,  0,  0}, {1, SIMD16, 0,  0}, {1, SIMD16, 16, 0},
};

COMPACTION_TABLE(ternary_sources, 4,
    DST(TYPE), DST(CHANNELS), SRC0(TYPE), SRC0(MODIFIER), SRC0(CHANNELS), SRC1(TYPE),
    SRC1(MODIFIER), SRC1(CHANNELS), SRC2(TYPE), SRC2(MODIFIER), SRC2(CHANNELS)) = {
    {ALIGN16_F, MASK_XYZW, ALIGN16_F, PLAIN, SWIZZLE_XYZW, ALIGN16_F, PLAIN, SWIZZLE_XYZW,
     ALIGN16_F, PLAIN, SWIZZLE_XYZW},
    {ALIGN16_F, MASK_XYZW, ALIGN16_F, NEG, SWIZZLE_XYZW, ALIGN16_F, PLAIN, SWIZZLE_XYZW,
     ALIGN16_F, PLAIN, SWIZZLE_XYZW},
    {ALIGN16_F, MASK_XYZW, ALIGN16_F, PLAIN, SWIZZLE_XYZW, ALIGN16_F, NEG, SWIZZLE_XYZW,
     ALIGN16_F, PLAIN, SWIZZLE_XYZW},
    {ALIGN16_F, MASK_XYZW, ALIGN16_F, PLAIN, SWIZZLE_XYZW, ALIGN16_F, PLAIN, SWIZZLE_XYZW,
     ALIGN16_F, NEG, SWIZZLE_XYZW},
};

#define BASIC(types) {                              \
    .lookups = {                                    \
        {BITS(12, 8), &control},                    \
        {BITS(17, 13), &(types)},                   \
        {BITS(22, 18), &offsets},                   \
        {BITS(34, 30), &src0_regions},              \
        {BITS(39, 35), &src1_regions},              \
    },                                              \
    .copies = {                                     \
        {BIT(23), FIELD_WRITES_ACCUMULATOR},        \
        {BITS(27, 24), FIELD_CONDITION},            \
        {BITS(47, 40), DST(NUMBER)},                \
        {BITS(55, 48), SRC0(NUMBER)},               \
        {BITS(63, 56), SRC1(NUMBER)},               \
    },                                              \
    .immediate = SPLIT(PART(63, 56), PART(39, 35)), \
}

const struct compaction gen8_compaction = BASIC(gen8_types);
const struct compaction gen11_compaction = BASIC(gen11_types);

const struct compaction gen8_ternary_compaction = {
    .lookups = {
        {BITS(9, 8), &ternary_control},
        {BITS(11, 10), &ternary_sources},
    },
    .copies = {
        {BITS(18, 12), DST(NUMBER)},
        {BIT(28), SRC0(REPLICATE)},
        {BIT(31), FIELD_SATURATE},
        {BIT(32), SRC1(REPLICATE)},
        {BIT(33), SRC2(REPLICATE)},
        {SCALED(36, 34, 2), SRC0(BYTE)},
        {SCALED(39, 37, 2), SRC1(BYTE)},
        {SCALED(42, 40, 2), SRC2(BYTE)},
        {BITS(49, 43), SRC0(NUMBER)},
        {BITS(56, 50), SRC1(NUMBER)},
        {BITS(63, 57), SRC2(NUMBER)},
    },
};
/* clang-format on */
