/* The compaction tables of Xe-LP and Xe-HPG. */
#include "soft/isa/codes.h"
#include "soft/isa/compaction.h"

/* clang-format off */
COMPACTION_TABLE(control, 32,
    FIELD_LANES, FIELD_FIRST_LANE, FIELD_NO_MASK, FIELD_PREDICATE, FIELD_FLAG, FIELD_CONDITION,
    FIELD_SATURATE, FIELD_WRITES_ACCUMULATOR) = {
    {SIMD16, 0,  0, 0, 0, NONE, 0, 0}, {SIMD8,  0,  0, 0, 0, NONE, 0, 0},
    {SIMD1,  0,  1, 0, 0, NONE, 0, 0}, {SIMD16, 0,  1, 0, 0, NONE, 0, 0},
    {SIMD8,  0,  1, 0, 0, NONE, 0, 0}, {SIMD16, 0,  0, 0, 0, GE,   0, 0},
    {SIMD16, 16, 0, 0, 0, NONE, 0, 0}, {SIMD16, 0,  0, 0, 0, LT,   0, 0},
    {SIMD1,  0,  0, 0, 0, NONE, 0, 0}, {SIMD16, 0,  0, 0, 0, NONE, 1, 0},
    {SIMD8,  8,  0, 0, 0, NONE, 0, 0}, {SIMD16, 0,  0, 0, 0, GT,   0, 0},
    {SIMD16, 0,  0, 0, 0, EQ,   0, 0}, {SIMD16, 0,  1, 0, 0, EQ,   0, 0},
    {SIMD16, 0,  0, 0, 0, NE,   0, 0}, {SIMD16, 0,  0, 1, 0, NONE, 0, 0},
    {SIMD8,  0,  0, 0, 0, LT,   0, 0}, {SIMD16, 0,  0, 1, 2, NONE, 0, 0},
    {SIMD2,  0,  1, 0, 0, NONE, 0, 0}, {SIMD16, 0,  0, 1, 1, NONE, 0, 0},
    {SIMD16, 0,  0, 1, 3, NONE, 0, 0}, {SIMD16, 0,  1, 0, 0, GE,   0, 0},
    {SIMD8,  16, 0, 0, 0, NONE, 0, 0}, {SIMD8,  24, 0, 0, 0, NONE, 0, 0},
    {SIMD16, 0,  1, 0, 0, LT,   0, 0}, {SIMD8,  0,  0, 0, 0, GE,   0, 0},
    {SIMD1,  0,  1, 0, 0, EQ,   0, 0}, {SIMD8,  0,  0, 0, 0, NONE, 1, 0},
    {SIMD16, 0,  0, 0, 2, LT,   0, 0}, {SIMD8,  0,  0, 0, 0, EQ,   0, 0},
    {SIMD8,  0,  0, 0, 0, NONE, 0, 1}, {SIMD16, 16, 1, 0, 0, NONE, 0, 0},
};

COMPACTION_TABLE(types, 32,
    DST(IN_GRF), DST(TYPE), DST(HORIZONTAL), SRC0(IS_IMMEDIATE), SRC0(IN_GRF), SRC0(TYPE),
    SRC1(IS_IMMEDIATE), SRC1(IN_GRF), SRC1(TYPE)) = {
    {GRF, XE_F,  H1, REG, GRF, XE_F,  REG, GRF, XE_F},
    {GRF, XE_F,  H1, REG, GRF, XE_F,  REG, ARF, XE_UB},
    {GRF, XE_F,  H1, IMM, ARF, XE_F,  REG, ARF, XE_UB},
    {GRF, XE_F,  H1, REG, GRF, XE_F,  IMM, ARF, XE_F},
    {ARF, XE_F,  H1, REG, GRF, XE_F,  REG, GRF, XE_F},
    {GRF, XE_F,  H1, REG, ARF, XE_F,  REG, GRF, XE_F},
    {ARF, XE_F,  H1, REG, GRF, XE_F,  IMM, ARF, XE_F},
    {ARF, XE_UB, H1, REG, ARF, XE_UB, REG, ARF, XE_UB},
    {ARF, XE_F,  H1, REG, ARF, XE_F,  REG, GRF, XE_F},
    {GRF, XE_D,  H1, REG, GRF, XE_D,  IMM, ARF, XE_W},
    {GRF, XE_D,  H1, REG, GRF, XE_D,  REG, GRF, XE_D},
    {GRF, XE_F,  H1, REG, ARF, XE_F,  IMM, ARF, XE_F},
    {GRF, XE_UD, H1, REG, GRF, XE_UD, REG, GRF, XE_UD},
    {ARF, XE_F,  H1, REG, ARF, XE_F,  IMM, ARF, XE_F},
    {GRF, XE_D,  H1, REG, GRF, XE_D,  IMM, ARF, XE_D},
    {GRF, XE_UD, H1, REG, GRF, XE_UD, IMM, ARF, XE_UD},
    {GRF, XE_F,  H2, REG, GRF, XE_F,  REG, ARF, XE_UB},
    {ARF, XE_D,  H1, REG, GRF, XE_D,  IMM, ARF, XE_W},
    {ARF, XE_UW, H1, REG, ARF, XE_UW, REG, ARF, XE_UB},
    {GRF, XE_UD, H1, REG, ARF, XE_UD, REG, ARF, XE_UB},
    {GRF, XE_W,  H1, REG, GRF, XE_UW, IMM, ARF, XE_V},
    {GRF, XE_UW, H1, REG, GRF, XE_UW, IMM, ARF, XE_UW},
    {GRF, XE_UD, H2, REG, GRF, XE_UD, REG, GRF, XE_UD},
    {GRF, XE_D,  H1, REG, GRF, XE_F,  REG, ARF, XE_UB},
    {ARF, XE_D,  H1, REG, GRF, XE_D,  REG, GRF, XE_UW},
    {GRF, XE_F,  H1, REG, GRF, XE_UD, REG, ARF, XE_UB},
    {GRF, XE_D,  H1, REG, GRF, XE_UD, IMM, ARF, XE_W},
    {GRF, XE_UW, H1, REG, ARF, XE_UW, REG, ARF, XE_UB},
    {GRF, XE_F,  H1, REG, GRF, XE_UW, REG, ARF, XE_UB},
    {GRF, XE_F,  H1, REG, GRF, XE_UB, REG, ARF, XE_UB},
    {GRF, XE_F,  H1, REG, GRF, XE_D,  REG, ARF, XE_UB},
    {GRF, XE_F,  H1, REG, ARF, XE_F,  REG, ARF, XE_UB},
};

COMPACTION_TABLE(offsets, 32,
    DST(BYTE), SRC0(BYTE), SRC1(BYTE)) = {
    {0,  0,  0},  {0,  0,  16}, {0,  0,  4},  {0,  0,  12},
    {0,  4,  0},  {0,  0,  8},  {0,  0,  20}, {8,  0,  0},
    {0,  8,  0},  {0,  0,  24}, {0,  0,  28}, {0,  16, 0},
    {4,  0,  0},  {0,  24, 0},  {0,  20, 0},  {0,  12, 0},
    {0,  28, 0},  {28, 0,  0},  {16, 0,  0},  {12, 0,  0},
    {24, 0,  0},  {20, 0,  0},  {2,  0,  0},  {0,  10, 0},
    {0,  2,  0},  {4,  4,  0},  {28, 2,  0},  {2,  2,  0},
    {12, 12, 0},  {0,  1,  0},  {0,  3,  0},  {0,  24, 24},
};

COMPACTION_TABLE(lp_src0_regions, 16,
    SRC0(INDIRECT), SRC0(MODIFIER), SRC0(VERTICAL), SRC0(WIDTH), SRC0(HORIZONTAL)) = {
    {0, PLAIN,   V8,  W8, H1}, {0, PLAIN,   V0,  W1, H0},
    {0, NEG,     V8,  W8, H1}, {0, ABS,     V8,  W8, H1},
    {0, NEG,     V0,  W1, H0}, {0, PLAIN,   V2,  W1, H0},
    {0, PLAIN,   V2,  W4, H0}, {0, PLAIN,   V4,  W4, H0},
    {0, PLAIN,   V2,  W2, H1}, {0, PLAIN,   V4,  W1, H0},
    {0, NEG,     V2,  W2, H1}, {0, PLAIN,   V4,  W4, H1},
    {0, NEG_ABS, V8,  W8, H1}, {0, PLAIN,   V1,  W1, H0},
    {0, ABS,     V0,  W1, H0}, {1, PLAIN,   VXH, W1, H0},
};

COMPACTION_TABLE(lp_src1_regions, 16,
    SRC1(MODIFIER), SRC1(VERTICAL), SRC1(WIDTH), SRC1(HORIZONTAL)) = {
    {PLAIN,   V8, W8, H1}, {PLAIN,   V0, W1, H0}, {NEG,     V8, W8, H1}, {NEG,     V0, W1, H0},
    {ABS,     V8, W8, H1}, {NEG,     V4, W4, H0}, {PLAIN,   V2, W1, H0}, {PLAIN,   V2, W2, H1},
    {NEG,     V2, W2, H1}, {PLAIN,   V4, W4, H0}, {PLAIN,   V4, W4, H1}, {PLAIN,   V4, W1, H0},
    {NEG_ABS, V8, W8, H1}, {ABS,     V0, W1, H0}, {NEG_ABS, V0, W1, H0}, {NEG,     V4, W4, H1},
};

COMPACTION_TABLE(hpg_src0_regions, 16,
    SRC0(INDIRECT), SRC0(MODIFIER), SRC0(VERTICAL), SRC0(WIDTH), SRC0(HORIZONTAL)) = {
    {0, PLAIN,   V1,  W1, H0}, {0, PLAIN,   V0,  W1, H0},
    {0, NEG,     V1,  W1, H0}, {0, ABS,     V1,  W1, H0},
    {0, NEG,     V0,  W1, H0}, {0, PLAIN,   V2,  W1, H0},
    {0, PLAIN,   V2,  W4, H0}, {0, PLAIN,   V4,  W4, H0},
    {0, PLAIN,   V4,  W1, H0}, {0, NEG_ABS, V1,  W1, H0},
    {0, ABS,     V0,  W1, H0}, {1, PLAIN,   VXH, W1, H0},
    {0, PLAIN,   V8,  W8, H0}, {0, PLAIN,   V1,  W4, H0},
    {0, PLAIN,   V8,  W4, H2}, {0, NEG,     V2,  W1, H0},
};

COMPACTION_TABLE(hpg_src1_regions, 16,
    SRC1(INDIRECT), SRC1(MODIFIER), SRC1(VERTICAL), SRC1(WIDTH), SRC1(HORIZONTAL)) = {
    {0, PLAIN,   V1, W1, H0}, {0, PLAIN,   V0, W1, H0},
    {0, NEG,     V1, W1, H0}, {0, NEG,     V0, W1, H0},
    {0, ABS,     V1, W1, H0}, {0, NEG,     V4, W4, H0},
    {0, PLAIN,   V2, W1, H0}, {0, PLAIN,   V4, W4, H0},
    {0, PLAIN,   V4, W1, H0}, {0, NEG_ABS, V1, W1, H0},
    {0, ABS,     V0, W1, H0}, {0, NEG_ABS, V0, W1, H0},
    {0, PLAIN,   V8, W8, H0}, {0, NEG,     V2, W1, H0},
    {0, NEG,     V0, W2, H1}, {1, NEG,     V1, W1, H0},
};

COMPACTION_TABLE(lp_ternary_control, 32,
    FIELD_LANES, FIELD_FIRST_LANE, FIELD_NO_MASK, FIELD_SATURATE, DST(IN_GRF), DST(TYPE),
    DST(HORIZONTAL), SRC0(TYPE), SRC1(TYPE), SRC2(TYPE)) = {
    {SIMD16, 0,  0, 0, GRF, XE_F,  T_H1, XE_F,  XE_F,  XE_F},
    {SIMD8,  0,  0, 0, GRF, XE_F,  T_H1, XE_F,  XE_F,  XE_F},
    {SIMD8,  0,  0, 0, ARF, XE_F,  T_H1, XE_F,  XE_F,  XE_F},
    {SIMD8,  0,  1, 0, GRF, XE_F,  T_H1, XE_F,  XE_F,  XE_F},
    {SIMD8,  0,  1, 0, ARF, XE_F,  T_H1, XE_F,  XE_F,  XE_F},
    {SIMD8,  8,  0, 0, ARF, XE_F,  T_H1, XE_F,  XE_F,  XE_F},
    {SIMD8,  8,  0, 0, GRF, XE_F,  T_H1, XE_F,  XE_F,  XE_F},
    {SIMD8,  8,  1, 0, ARF, XE_F,  T_H1, XE_F,  XE_F,  XE_F},
    {SIMD8,  8,  1, 0, GRF, XE_F,  T_H1, XE_F,  XE_F,  XE_F},
    {SIMD16, 0,  1, 0, GRF, XE_F,  T_H1, XE_F,  XE_F,  XE_F},
    {SIMD16, 0,  0, 0, ARF, XE_F,  T_H1, XE_F,  XE_F,  XE_F},
    {SIMD16, 0,  0, 1, GRF, XE_F,  T_H1, XE_F,  XE_F,  XE_F},
    {SIMD16, 16, 0, 0, GRF, XE_F,  T_H1, XE_F,  XE_F,  XE_F},
    {SIMD16, 0,  1, 0, ARF, XE_F,  T_H1, XE_F,  XE_F,  XE_F},
    {SIMD1,  0,  1, 0, GRF, XE_F,  T_H1, XE_F,  XE_F,  XE_F},
    {SIMD8,  0,  0, 1, GRF, XE_F,  T_H1, XE_F,  XE_F,  XE_F},
    {SIMD8,  24, 1, 0, ARF, XE_F,  T_H1, XE_F,  XE_F,  XE_F},
    {SIMD8,  16, 1, 0, ARF, XE_F,  T_H1, XE_F,  XE_F,  XE_F},
    {SIMD8,  24, 1, 0, GRF, XE_F,  T_H1, XE_F,  XE_F,  XE_F},
    {SIMD8,  16, 1, 0, GRF, XE_F,  T_H1, XE_F,  XE_F,  XE_F},
    {SIMD8,  16, 0, 0, ARF, XE_F,  T_H1, XE_F,  XE_F,  XE_F},
    {SIMD8,  24, 0, 0, ARF, XE_F,  T_H1, XE_F,  XE_F,  XE_F},
    {SIMD8,  16, 0, 0, GRF, XE_F,  T_H1, XE_F,  XE_F,  XE_F},
    {SIMD8,  24, 0, 0, GRF, XE_F,  T_H1, XE_F,  XE_F,  XE_F},
    {SIMD16, 0,  0, 1, ARF, XE_F,  T_H1, XE_F,  XE_F,  XE_F},
    {SIMD16, 0,  1, 1, GRF, XE_F,  T_H1, XE_F,  XE_F,  XE_F},
    {SIMD16, 16, 1, 0, GRF, XE_F,  T_H1, XE_F,  XE_F,  XE_F},
    {SIMD1,  0,  1, 0, GRF, XE_UD, T_H1, XE_UD, XE_UD, XE_UD},
    {SIMD16, 16, 0, 0, ARF, XE_F,  T_H1, XE_F,  XE_F,  XE_F},
    {SIMD16, 16, 0, 1, GRF, XE_F,  T_H1, XE_F,  XE_F,  XE_F},
    {SIMD4,  0,  1, 0, GRF, XE_F,  T_H1, XE_F,  XE_F,  XE_F},
    {SIMD8,  0,  0, 1, ARF, XE_F,  T_H1, XE_F,  XE_F,  XE_F},
};

COMPACTION_TABLE(hpg_ternary_control, 32,
    FIELD_LANES, FIELD_FIRST_LANE, FIELD_NO_MASK, FIELD_SATURATE, FIELD_DPAS_DEPTH, DST(IN_GRF),
    DST(TYPE), DST(HORIZONTAL), SRC0(TYPE), SRC1(TYPE), SRC2(TYPE), FIELD_DPAS_CHAINED) = {
    {SIMD16, 0,  0, 0, DEPTH1, GRF, XE_F, T_H1, XE_F, XE_F,  XE_F,  0},
    {SIMD8,  0,  0, 0, DEPTH1, GRF, XE_F, T_H1, XE_F, XE_F,  XE_F,  0},
    {SIMD8,  0,  0, 0, DEPTH1, ARF, XE_F, T_H1, XE_F, XE_F,  XE_F,  0},
    {SIMD8,  0,  1, 0, DEPTH1, GRF, XE_F, T_H1, XE_F, XE_F,  XE_F,  0},
    {SIMD8,  0,  1, 0, DEPTH1, ARF, XE_F, T_H1, XE_F, XE_F,  XE_F,  0},
    {SIMD8,  8,  0, 0, DEPTH1, ARF, XE_F, T_H1, XE_F, XE_F,  XE_F,  0},
    {SIMD8,  8,  0, 0, DEPTH1, GRF, XE_F, T_H1, XE_F, XE_F,  XE_F,  0},
    {SIMD8,  8,  1, 0, DEPTH1, ARF, XE_F, T_H1, XE_F, XE_F,  XE_F,  0},
    {SIMD8,  8,  1, 0, DEPTH1, GRF, XE_F, T_H1, XE_F, XE_F,  XE_F,  0},
    {SIMD16, 0,  1, 0, DEPTH1, GRF, XE_F, T_H1, XE_F, XE_F,  XE_F,  0},
    {SIMD16, 0,  0, 0, DEPTH1, ARF, XE_F, T_H1, XE_F, XE_F,  XE_F,  0},
    {SIMD16, 0,  0, 1, DEPTH1, GRF, XE_F, T_H1, XE_F, XE_F,  XE_F,  0},
    {SIMD16, 16, 0, 0, DEPTH1, GRF, XE_F, T_H1, XE_F, XE_F,  XE_F,  0},
    {SIMD16, 0,  1, 0, DEPTH1, ARF, XE_F, T_H1, XE_F, XE_F,  XE_F,  0},
    {SIMD1,  0,  1, 0, DEPTH1, GRF, XE_F, T_H1, XE_F, XE_F,  XE_F,  0},
    {SIMD8,  0,  0, 1, DEPTH1, GRF, XE_F, T_H1, XE_F, XE_F,  XE_F,  0},
    {SIMD8,  16, 1, 0, DEPTH1, ARF, XE_F, T_H1, XE_F, XE_F,  XE_F,  0},
    {SIMD8,  24, 1, 0, DEPTH1, ARF, XE_F, T_H1, XE_F, XE_F,  XE_F,  0},
    {SIMD8,  16, 1, 0, DEPTH1, GRF, XE_F, T_H1, XE_F, XE_F,  XE_F,  0},
    {SIMD8,  24, 1, 0, DEPTH1, GRF, XE_F, T_H1, XE_F, XE_F,  XE_F,  0},
    {SIMD8,  24, 0, 0, DEPTH1, ARF, XE_F, T_H1, XE_F, XE_F,  XE_F,  0},
    {SIMD8,  16, 0, 0, DEPTH1, ARF, XE_F, T_H1, XE_F, XE_F,  XE_F,  0},
    {SIMD8,  0,  0, 0, DEPTH8, GRF, XE_D, T_H2, XE_D, XE_UB, XE_B,  0},
    {SIMD8,  0,  0, 0, DEPTH8, GRF, XE_D, T_H2, XE_D, XE_UB, XE_UB, 1},
    {SIMD8,  0,  0, 0, DEPTH8, GRF, XE_D, T_H2, XE_D, XE_B,  XE_B,  1},
    {SIMD8,  0,  0, 0, DEPTH8, GRF, XE_D, T_H2, XE_D, XE_B,  XE_UB, 1},
    {SIMD8,  0,  0, 0, DEPTH8, GRF, XE_D, T_H2, XE_D, XE_B,  XE_B,  0},
    {SIMD8,  0,  0, 0, DEPTH8, GRF, XE_D, T_H2, XE_D, XE_UB, XE_UB, 0},
    {SIMD8,  0,  0, 0, DEPTH8, GRF, XE_D, T_H2, XE_D, XE_UB, XE_B,  1},
    {SIMD8,  0,  0, 0, DEPTH8, GRF, XE_D, T_H2, XE_D, XE_B,  XE_UB, 0},
    {SIMD8,  0,  0, 0, DEPTH8, GRF, XE_F, T_H2, XE_F, XE_BF, XE_BF, 1},
    {SIMD8,  0,  0, 0, DEPTH8, GRF, XE_F, T_H2, XE_F, XE_BF, XE_BF, 0},
};

COMPACTION_TABLE(lp_ternary_sources, 32,
    SRC0(IN_GRF), SRC0(MODIFIER), SRC0(VERTICAL), SRC0(HORIZONTAL), SRC1(IN_GRF), SRC1(MODIFIER),
    SRC1(VERTICAL), SRC1(HORIZONTAL), SRC2(IN_GRF), SRC2(MODIFIER), SRC2(HORIZONTAL)) = {
    {GRF, PLAIN, T_V0, H0, GRF, PLAIN, T_V8, H1, GRF, PLAIN, H0},
    {ARF, PLAIN, T_V4, H1, GRF, PLAIN, T_V8, H1, GRF, PLAIN, H0},
    {GRF, PLAIN, T_V8, H1, GRF, PLAIN, T_V8, H1, GRF, PLAIN, H1},
    {GRF, PLAIN, T_V8, H1, GRF, PLAIN, T_V8, H1, GRF, PLAIN, H0},
    {GRF, PLAIN, T_V8, H1, GRF, PLAIN, T_V0, H0, GRF, PLAIN, H1},
    {GRF, NEG,   T_V8, H1, GRF, PLAIN, T_V8, H1, GRF, PLAIN, H1},
    {GRF, PLAIN, T_V8, H1, ARF, PLAIN, T_V8, H1, GRF, PLAIN, H1},
    {GRF, PLAIN, T_V0, H0, ARF, PLAIN, T_V8, H1, GRF, PLAIN, H0},
    {GRF, PLAIN, T_V0, H0, GRF, PLAIN, T_V8, H1, GRF, PLAIN, H1},
    {GRF, PLAIN, T_V8, H1, GRF, PLAIN, T_V8, H1, GRF, NEG,   H1},
    {GRF, PLAIN, T_V8, H1, GRF, NEG,   T_V8, H1, GRF, PLAIN, H1},
    {GRF, PLAIN, T_V0, H0, GRF, PLAIN, T_V0, H0, GRF, PLAIN, H1},
    {GRF, PLAIN, T_V8, H1, ARF, PLAIN, T_V8, H1, GRF, PLAIN, H0},
    {GRF, PLAIN, T_V0, H0, GRF, NEG,   T_V8, H1, GRF, PLAIN, H0},
    {GRF, PLAIN, T_V8, H1, GRF, NEG,   T_V8, H1, GRF, PLAIN, H0},
    {GRF, NEG,   T_V8, H1, GRF, PLAIN, T_V8, H1, GRF, PLAIN, H0},
    {GRF, PLAIN, T_V8, H1, GRF, PLAIN, T_V0, H0, GRF, PLAIN, H0},
    {GRF, NEG,   T_V0, H0, GRF, PLAIN, T_V8, H1, GRF, PLAIN, H0},
    {GRF, PLAIN, T_V0, H0, GRF, PLAIN, T_V0, H0, GRF, PLAIN, H0},
    {GRF, PLAIN, T_V0, H0, GRF, NEG,   T_V8, H1, GRF, PLAIN, H1},
    {GRF, PLAIN, T_V0, H0, GRF, PLAIN, T_V8, H1, GRF, NEG,   H0},
    {GRF, PLAIN, T_V0, H0, ARF, PLAIN, T_V8, H1, GRF, PLAIN, H1},
    {GRF, PLAIN, T_V8, H1, GRF, PLAIN, T_V8, H1, GRF, NEG,   H0},
    {GRF, NEG,   T_V8, H1, GRF, PLAIN, T_V8, H1, GRF, NEG,   H1},
    {GRF, NEG,   T_V8, H1, ARF, PLAIN, T_V8, H1, GRF, PLAIN, H1},
    {GRF, NEG,   T_V8, H1, GRF, NEG,   T_V8, H1, GRF, PLAIN, H1},
    {GRF, PLAIN, T_V8, H1, GRF, NEG,   T_V0, H0, GRF, PLAIN, H1},
    {GRF, PLAIN, T_V8, H1, GRF, PLAIN, T_V0, H0, GRF, NEG,   H1},
    {GRF, NEG,   T_V0, H0, GRF, PLAIN, T_V8, H1, GRF, PLAIN, H1},
    {GRF, PLAIN, T_V0, H0, GRF, PLAIN, T_V8, H1, GRF, NEG,   H1},
    {GRF, PLAIN, T_V8, H1, GRF, PLAIN, T_V0, H0, GRF, NEG,   H0},
    {GRF, PLAIN, T_V8, H1, ARF, PLAIN, T_V8, H1, GRF, NEG,   H1},
};

COMPACTION_TABLE(hpg_ternary_sources, 32,
    SRC0(IN_GRF), SRC0(MODIFIER), SRC0(VERTICAL), SRC0(HORIZONTAL), SRC1(IN_GRF), SRC1(MODIFIER),
    SRC1(VERTICAL), SRC1(HORIZONTAL), SRC2(IN_GRF), SRC2(MODIFIER), SRC2(HORIZONTAL)) = {
    {GRF, PLAIN, T_V0, H0, GRF, PLAIN, T_V1, H0, GRF, PLAIN, H0},
    {ARF, PLAIN, T_V1, H0, GRF, PLAIN, T_V1, H0, GRF, PLAIN, H0},
    {GRF, PLAIN, T_V1, H0, GRF, PLAIN, T_V1, H0, GRF, PLAIN, H1},
    {GRF, PLAIN, T_V1, H0, GRF, PLAIN, T_V1, H0, GRF, PLAIN, H0},
    {GRF, PLAIN, T_V1, H0, GRF, PLAIN, T_V0, H0, GRF, PLAIN, H1},
    {GRF, NEG,   T_V1, H0, GRF, PLAIN, T_V1, H0, GRF, PLAIN, H1},
    {GRF, PLAIN, T_V1, H0, ARF, PLAIN, T_V1, H0, GRF, PLAIN, H1},
    {GRF, PLAIN, T_V0, H0, GRF, PLAIN, T_V1, H0, GRF, PLAIN, H1},
    {GRF, PLAIN, T_V0, H0, ARF, PLAIN, T_V1, H0, GRF, PLAIN, H0},
    {GRF, PLAIN, T_V1, H0, GRF, PLAIN, T_V1, H0, GRF, NEG,   H1},
    {GRF, PLAIN, T_V1, H0, GRF, NEG,   T_V1, H0, GRF, PLAIN, H1},
    {GRF, PLAIN, T_V0, H0, GRF, PLAIN, T_V0, H0, GRF, PLAIN, H1},
    {GRF, PLAIN, T_V1, H0, ARF, PLAIN, T_V1, H0, GRF, PLAIN, H0},
    {GRF, PLAIN, T_V0, H0, GRF, NEG,   T_V1, H0, GRF, PLAIN, H0},
    {GRF, PLAIN, T_V1, H0, GRF, NEG,   T_V1, H0, GRF, PLAIN, H0},
    {GRF, NEG,   T_V1, H0, GRF, PLAIN, T_V1, H0, GRF, PLAIN, H0},
    {GRF, PLAIN, T_V1, H0, GRF, PLAIN, T_V0, H0, GRF, PLAIN, H0},
    {GRF, NEG,   T_V0, H0, GRF, PLAIN, T_V1, H0, GRF, PLAIN, H0},
    {GRF, PLAIN, T_V0, H0, GRF, PLAIN, T_V0, H0, GRF, PLAIN, H0},
    {GRF, PLAIN, T_V0, H0, GRF, NEG,   T_V1, H0, GRF, PLAIN, H1},
    {GRF, PLAIN, T_V0, H0, GRF, PLAIN, T_V1, H0, GRF, NEG,   H0},
    {GRF, PLAIN, T_V0, H0, ARF, PLAIN, T_V1, H0, GRF, PLAIN, H1},
    {GRF, PLAIN, T_V1, H0, GRF, PLAIN, T_V1, H0, GRF, NEG,   H0},
    {GRF, NEG,   T_V1, H0, GRF, PLAIN, T_V1, H0, GRF, NEG,   H1},
    {GRF, PLAIN, T_V0, H0, GRF, NEG,   T_V0, H0, GRF, PLAIN, H0},
    {GRF, PLAIN, T_V0, H0, GRF, PLAIN, T_V0, H0, GRF, NEG,   H0},
    {GRF, PLAIN, T_V0, H0, GRF, NEG,   T_V0, H0, GRF, NEG,   H0},
    {GRF, PLAIN, T_V0, H0, GRF, ABS,   T_V0, H0, GRF, PLAIN, H0},
    {GRF, PLAIN, T_V0, H0, GRF, ABS,   T_V0, H0, GRF, NEG,   H0},
    {GRF, PLAIN, T_V0, H0, GRF, PLAIN, T_V0, H0, GRF, ABS,   H0},
    {GRF, PLAIN, T_V0, H0, GRF, ABS,   T_V0, H0, GRF, ABS,   H0},
    {GRF, PLAIN, T_V0, H0, GRF, NEG,   T_V0, H0, GRF, ABS,   H0},
};

COMPACTION_TABLE(ternary_offsets, 32,
    SRC0(BYTE), SRC1(BYTE), SRC2(BYTE)) = {
    {0,  0,  0},  {0,  0,  4},  {12, 0,  0},  {0,  0,  20},
    {28, 0,  16}, {0,  0,  12}, {0,  0,  8},  {0,  8,  0},
    {0,  4,  0},  {0,  0,  24}, {0,  0,  16}, {0,  0,  28},
    {0,  24, 0},  {4,  0,  0},  {0,  16, 0},  {0,  12, 0},
    {0,  20, 0},  {0,  28, 0},  {8,  0,  0},  {16, 0,  0},
    {24, 0,  0},  {20, 0,  0},  {28, 0,  0},  {28, 0,  24},
    {8,  0,  4},  {12, 0,  4},  {12, 0,  8},  {24, 0,  16},
    {20, 0,  16}, {4,  0,  12}, {28, 0,  20}, {4,  0,  8},
};

#define BASIC(prefix) {                         \
    .lookups = {                                \
        {BITS(28, 24), &control},               \
        {BITS(34, 30), &types},                 \
        {BITS(39, 35), &offsets},               \
        {BITS(51, 48), &prefix##_src0_regions}, \
        {BITS(55, 52), &prefix##_src1_regions}, \
    },                                          \
    .copies = {                                 \
        {BITS(23, 16), DST(NUMBER)},            \
        {BITS(47, 40), SRC0(NUMBER)},           \
        {BITS(63, 56), SRC1(NUMBER)},           \
    },                                          \
    .immediate = BITS(63, 52),                  \
    .immediate_is_typed = true,                 \
}

#define TERNARY(prefix) {                          \
    .lookups = {                                   \
        {BITS(28, 24), &prefix##_ternary_control}, \
        {BITS(34, 30), &prefix##_ternary_sources}, \
        {BITS(39, 35), &ternary_offsets},          \
    },                                             \
    .copies = {                                    \
        {BITS(23, 16), DST(NUMBER)},               \
        {BITS(47, 40), SRC0(NUMBER)},              \
        {BITS(63, 56), SRC1(NUMBER)},              \
        {BITS(55, 48), SRC2(NUMBER)},              \
    },                                             \
}

const struct compaction xe_lp_compaction = BASIC(lp);
const struct compaction xe_lp_ternary_compaction = TERNARY(lp);
const struct compaction xe_hpg_compaction = BASIC(hpg);
const struct compaction xe_hpg_ternary_compaction = TERNARY(hpg);
/* clang-format on */
