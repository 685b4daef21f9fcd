/* The compaction tables from Xe-HPC on. */
#include "soft/isa/codes.h"
#include "soft/isa/compaction.h"

/* clang-format off */
COMPACTION_TABLE(hpc_control, 32,
    FIELD_LANES, FIELD_FIRST_LANE, FIELD_NO_MASK, FIELD_PREDICATE, FIELD_FLAG, FIELD_CONDITION) = {
    {SIMD16, 0,  0, 0, 0, NONE}, {SIMD1,  0,  1, 0, 0, NONE},
    {SIMD16, 16, 0, 0, 0, NONE}, {SIMD1,  0,  0, 0, 0, NONE},
    {SIMD4,  0,  1, 0, 0, NONE}, {SIMD32, 0,  0, 0, 0, NONE},
    {SIMD8,  0,  1, 0, 0, NONE}, {SIMD16, 0,  1, 0, 0, NONE},
    {SIMD4,  0,  1, 0, 0, LT},   {SIMD4,  0,  1, 0, 0, GE},
    {SIMD2,  0,  1, 0, 0, NONE}, {SIMD1,  0,  1, 0, 0, GE},
    {SIMD1,  0,  1, 0, 0, LT},   {SIMD8,  0,  1, 0, 0, LT},
    {SIMD16, 0,  0, 0, 0, LT},   {SIMD8,  0,  1, 0, 0, GE},
    {SIMD16, 0,  0, 0, 0, GE},   {SIMD1,  0,  0, 0, 0, NE},
    {SIMD32, 0,  0, 0, 0, LT},   {SIMD1,  0,  0, 0, 0, GT},
    {SIMD32, 0,  0, 0, 0, GE},   {SIMD1,  0,  1, 0, 0, GT},
    {SIMD1,  0,  1, 0, 0, EQ},   {SIMD16, 16, 1, 0, 0, NONE},
    {SIMD1,  0,  1, 0, 0, 14},   {SIMD8,  0,  0, 0, 0, NONE},
    {SIMD16, 0,  0, 0, 0, EQ},   {SIMD16, 0,  0, 1, 0, NONE},
    {SIMD32, 0,  0, 1, 4, NONE}, {SIMD4,  0,  0, 0, 0, NONE},
    {SIMD32, 0,  0, 0, 4, LT},   {SIMD32, 0,  0, 0, 2, LT},
};

COMPACTION_TABLE(xe2_control, 32,
    FIELD_LANES, FIELD_FIRST_LANE, FIELD_NO_MASK, FIELD_PREDICATE, FIELD_FLAG, FIELD_CONDITION,
    FIELD_SATURATE) = {
    {SIMD16, 0,  0, 0, 0, NONE, 0}, {SIMD1,  0,  1, 0, 0, NONE, 0},
    {SIMD16, 16, 0, 0, 0, NONE, 0}, {SIMD1,  0,  0, 0, 0, NONE, 0},
    {SIMD16, 0,  1, 0, 0, NONE, 0}, {SIMD16, 0,  0, 0, 0, GE,   0},
    {SIMD16, 0,  0, 0, 0, LT,   0}, {SIMD4,  0,  1, 0, 0, NONE, 0},
    {SIMD32, 0,  0, 0, 0, NONE, 0}, {SIMD8,  0,  1, 0, 0, NONE, 0},
    {SIMD1,  0,  1, 0, 0, GT,   0}, {SIMD16, 0,  0, 0, 0, NONE, 1},
    {SIMD16, 0,  0, 0, 0, EQ,   0}, {SIMD2,  0,  1, 0, 0, NONE, 0},
    {SIMD16, 0,  0, 0, 0, GT,   0}, {SIMD1,  0,  1, 0, 0, EQ,   0},
    {SIMD4,  0,  1, 0, 0, LT,   0}, {SIMD1,  0,  1, 0, 0, GE,   0},
    {SIMD4,  0,  1, 0, 0, GE,   0}, {SIMD1,  0,  1, 0, 0, LT,   0},
    {SIMD16, 0,  0, 0, 0, NE,   0}, {SIMD16, 0,  0, 1, 4, NONE, 0},
    {SIMD8,  0,  1, 0, 0, LT,   0}, {SIMD16, 0,  0, 1, 3, NONE, 0},
    {SIMD8,  0,  1, 0, 0, GE,   0}, {SIMD16, 0,  0, 1, 1, NONE, 0},
    {SIMD16, 0,  0, 1, 2, NONE, 0}, {SIMD16, 0,  0, 1, 6, NONE, 0},
    {SIMD16, 0,  0, 1, 7, NONE, 0}, {SIMD16, 0,  0, 1, 5, NONE, 0},
    {SIMD16, 0,  0, 1, 0, NONE, 0}, {SIMD16, 0,  0, 0, 4, LT,   0},
};

COMPACTION_TABLE(hpc_types, 32,
    DST(IN_GRF), DST(TYPE), DST(HORIZONTAL), SRC0(IS_IMMEDIATE), SRC0(IN_GRF), SRC0(TYPE),
    SRC1(IS_IMMEDIATE), SRC1(IN_GRF), SRC1(TYPE)) = {
    {GRF, XE_Q,  H1, REG, GRF, XE_Q,  REG, GRF, XE_Q},
    {ARF, XE_UB, H1, REG, ARF, XE_UB, REG, ARF, XE_UB},
    {GRF, XE_UD, H1, REG, GRF, XE_UD, REG, ARF, XE_UB},
    {GRF, XE_F,  H1, REG, GRF, XE_F,  REG, GRF, XE_F},
    {GRF, XE_Q,  H1, REG, GRF, XE_Q,  IMM, ARF, XE_W},
    {GRF, XE_F,  H1, REG, GRF, XE_F,  REG, ARF, XE_UB},
    {GRF, XE_UQ, H1, REG, GRF, XE_UQ, REG, ARF, XE_UB},
    {GRF, XE_F,  H1, IMM, ARF, XE_F,  REG, ARF, XE_UB},
    {GRF, XE_Q,  H1, REG, GRF, XE_D,  IMM, ARF, XE_D},
    {GRF, XE_D,  H1, REG, GRF, XE_D,  REG, GRF, XE_D},
    {GRF, XE_DF, H1, REG, GRF, XE_DF, REG, GRF, XE_DF},
    {GRF, XE_UD, H2, REG, GRF, XE_UD, REG, ARF, XE_UB},
    {GRF, XE_D,  H1, REG, GRF, XE_D,  IMM, ARF, XE_W},
    {GRF, XE_D,  H1, REG, GRF, XE_D,  REG, ARF, XE_UB},
    {GRF, XE_UD, H1, IMM, ARF, XE_UD, REG, ARF, XE_UB},
    {GRF, XE_D,  H1, IMM, ARF, XE_W,  REG, ARF, XE_UB},
    {ARF, XE_D,  H1, REG, GRF, XE_D,  IMM, ARF, XE_W},
    {GRF, XE_Q,  H1, REG, GRF, XE_Q,  IMM, ARF, XE_D},
    {GRF, XE_Q,  H1, REG, GRF, XE_Q,  REG, ARF, XE_UB},
    {ARF, XE_UB, H1, IMM, ARF, XE_UD, REG, ARF, XE_UB},
    {ARF, XE_F,  H1, REG, GRF, XE_F,  REG, GRF, XE_F},
    {ARF, XE_UD, H1, REG, ARF, XE_UD, IMM, ARF, XE_UW},
    {GRF, XE_Q,  H1, REG, GRF, XE_Q,  REG, GRF, XE_UD},
    {ARF, XE_UD, H1, REG, GRF, XE_UD, REG, ARF, XE_UB},
    {ARF, XE_D,  H1, REG, GRF, XE_D,  REG, GRF, XE_UW},
    {GRF, XE_UD, H4, REG, GRF, XE_UD, REG, ARF, XE_UB},
    {GRF, XE_BF, H1, REG, GRF, XE_F,  REG, ARF, XE_UB},
    {GRF, XE_Q,  H1, REG, GRF, XE_UD, IMM, ARF, XE_W},
    {GRF, XE_D,  H1, REG, GRF, XE_D,  IMM, ARF, XE_D},
    {GRF, XE_UD, H1, REG, GRF, XE_UD, IMM, ARF, XE_UW},
    {GRF, XE_Q,  H1, REG, GRF, XE_D,  IMM, ARF, XE_W},
    {GRF, XE_UD, H1, REG, GRF, XE_UD, IMM, ARF, XE_UD},
};

COMPACTION_TABLE(xe2_types, 32,
    DST(IN_GRF), DST(TYPE), DST(HORIZONTAL), SRC0(IS_IMMEDIATE), SRC0(IN_GRF), SRC0(TYPE),
    SRC1(IS_IMMEDIATE), SRC1(IN_GRF), SRC1(TYPE)) = {
    {GRF, XE_F,  H1, REG, GRF, XE_F,  REG, GRF, XE_F},
    {ARF, XE_F,  H1, REG, GRF, XE_F,  REG, GRF, XE_F},
    {GRF, XE_F,  H1, REG, GRF, XE_F,  REG, ARF, XE_UB},
    {GRF, XE_UD, H1, REG, GRF, XE_UD, REG, ARF, XE_UB},
    {GRF, XE_F,  H1, REG, GRF, XE_F,  IMM, ARF, XE_F},
    {GRF, XE_F,  H1, REG, ARF, XE_F,  REG, GRF, XE_F},
    {GRF, XE_Q,  H1, REG, GRF, XE_Q,  REG, GRF, XE_Q},
    {ARF, XE_UB, H1, REG, ARF, XE_UB, REG, ARF, XE_UB},
    {GRF, XE_F,  H1, REG, GRF, XE_F,  REG, ARF, XE_F},
    {GRF, XE_UD, H1, IMM, ARF, XE_UD, REG, ARF, XE_UB},
    {GRF, XE_D,  H1, REG, GRF, XE_D,  IMM, ARF, XE_W},
    {ARF, XE_F,  H1, REG, ARF, XE_F,  REG, GRF, XE_F},
    {ARF, XE_F,  H1, REG, GRF, XE_F,  REG, ARF, XE_F},
    {ARF, XE_F,  H1, REG, GRF, XE_F,  IMM, ARF, XE_F},
    {GRF, XE_F,  H1, IMM, ARF, XE_F,  REG, ARF, XE_UB},
    {GRF, XE_D,  H1, REG, GRF, XE_D,  REG, ARF, XE_UB},
    {GRF, XE_Q,  H1, REG, GRF, XE_Q,  IMM, ARF, XE_W},
    {GRF, XE_UQ, H1, REG, GRF, XE_UQ, REG, ARF, XE_UB},
    {ARF, XE_F,  H1, REG, ARF, XE_F,  REG, ARF, XE_F},
    {GRF, XE_D,  H1, REG, GRF, XE_D,  REG, GRF, XE_D},
    {GRF, XE_F,  H1, REG, ARF, XE_F,  REG, ARF, XE_F},
    {GRF, XE_UD, H2, REG, GRF, XE_UD, REG, ARF, XE_UB},
    {GRF, XE_Q,  H1, REG, GRF, XE_D,  IMM, ARF, XE_D},
    {ARF, XE_D,  H1, REG, GRF, XE_D,  IMM, ARF, XE_W},
    {GRF, XE_DF, H1, REG, GRF, XE_DF, REG, GRF, XE_DF},
    {GRF, XE_F,  H1, REG, ARF, XE_F,  IMM, ARF, XE_F},
    {GRF, XE_UD, H1, REG, GRF, XE_UD, REG, GRF, XE_UD},
    {GRF, XE_UD, H1, REG, ARF, XE_UD, REG, ARF, XE_UB},
    {GRF, XE_UD, H1, REG, GRF, XE_UD, IMM, ARF, XE_UW},
    {GRF, XE_D,  H1, IMM, ARF, XE_W,  REG, ARF, XE_UB},
    {ARF, XE_F,  H1, REG, ARF, XE_F,  IMM, ARF, XE_F},
    {ARF, XE_UD, H1, REG, GRF, XE_UD, REG, ARF, XE_UB},
};

COMPACTION_TABLE(xe3p_unary_types, 32,
    DST(IN_GRF), DST(TYPE), DST(HORIZONTAL), SRC0(IS_IMMEDIATE), SRC0(IN_GRF), SRC0(TYPE)) = {
    {GRF, XE_F,  H1, REG, GRF, XE_F},  {ARF, XE_F,  H1, REG, GRF, XE_F},
    {GRF, XE_UD, H1, REG, GRF, XE_UD}, {GRF, XE_F,  H1, REG, ARF, XE_F},
    {GRF, XE_Q,  H1, REG, GRF, XE_Q},  {ARF, XE_UB, H1, REG, ARF, XE_UB},
    {GRF, XE_UD, H1, IMM, ARF, XE_UD}, {GRF, XE_D,  H1, REG, GRF, XE_D},
    {ARF, XE_F,  H1, REG, ARF, XE_F},  {GRF, XE_F,  H1, IMM, ARF, XE_F},
    {GRF, XE_UQ, H1, REG, GRF, XE_UQ}, {GRF, XE_UD, H2, REG, GRF, XE_UD},
    {GRF, XE_Q,  H1, REG, GRF, XE_D},  {ARF, XE_D,  H1, REG, GRF, XE_D},
    {GRF, XE_DF, H1, REG, GRF, XE_DF}, {GRF, XE_UD, H1, REG, ARF, XE_UD},
    {GRF, XE_D,  H1, IMM, ARF, XE_W},  {ARF, XE_UD, H1, REG, GRF, XE_UD},
    {ARF, XE_UD, H1, REG, GRF, XE_UD}, {ARF, XE_UD, H1, REG, GRF, XE_UD},
    {ARF, XE_UD, H1, REG, GRF, XE_UD}, {ARF, XE_UD, H1, REG, GRF, XE_UD},
    {ARF, XE_UD, H1, REG, GRF, XE_UD}, {ARF, XE_UD, H1, REG, GRF, XE_UD},
    {ARF, XE_UD, H1, REG, GRF, XE_UD}, {ARF, XE_UD, H1, REG, GRF, XE_UD},
    {ARF, XE_UD, H1, REG, GRF, XE_UD}, {ARF, XE_UD, H1, REG, GRF, XE_UD},
    {ARF, XE_UD, H1, REG, GRF, XE_UD}, {ARF, XE_UD, H1, REG, GRF, XE_UD},
    {ARF, XE_UD, H1, REG, GRF, XE_UD}, {ARF, XE_UD, H1, REG, GRF, XE_UD},
};

COMPACTION_TABLE(hpc_offsets, 16,
    DST(BYTE), SRC0(BYTE)) = {
    {0,  0},  {0,  32}, {0,  4},  {0,  16}, {0,  8},  {4,  0},  {8,  0},  {32, 0},
    {0,  12}, {16, 0},  {0,  48}, {8,  8},  {0,  40}, {0,  24}, {12, 0},  {16, 16},
};

COMPACTION_TABLE(xe2_offsets, 16,
    DST(BYTE), SRC0(BYTE)) = {
    {0,  0},  {0,  4},  {4,  0},  {0,  32}, {0,  16}, {8,  0},  {0,  8},  {0,  40},
    {0,  48}, {0,  12}, {16, 0},  {0,  52}, {0,  24}, {0,  56}, {0,  44}, {0,  36},
};

COMPACTION_TABLE(hpc_src0_regions, 8,
    SRC0(INDIRECT), SRC0(MODIFIER), SRC0(VERTICAL), SRC0(WIDTH), SRC0(HORIZONTAL)) = {
    {0, PLAIN, V1,      W1, H0}, {0, PLAIN, V0,      W1, H0},
    {0, PLAIN, V2,      W1, H0}, {0, PLAIN, V4,      W1, H0},
    {1, PLAIN, HPC_VXH, W1, H0}, {0, NEG,   V1,      W1, H0},
    {0, NEG,   V0,      W1, H0}, {1, PLAIN, V1,      W1, H0},
};

COMPACTION_TABLE(xe2_src0_regions, 8,
    SRC0(MODIFIER), SRC0(VERTICAL), SRC0(WIDTH), SRC0(HORIZONTAL)) = {
    {PLAIN, V1, W1, H0}, {PLAIN, V0, W1, H0}, {PLAIN, V2, W1, H0}, {NEG,   V1, W1, H0},
    {PLAIN, V4, W1, H0}, {ABS,   V1, W1, H0}, {NEG,   V0, W1, H0}, {PLAIN, V2, W4, H0},
};

COMPACTION_TABLE(hpc_src1_regions, 16,
    SRC1(BYTE), SRC1(MODIFIER), SRC1(VERTICAL), SRC1(WIDTH), SRC1(HORIZONTAL)) = {
    {0,  PLAIN, V0, W1, H0}, {0,  PLAIN, V1, W1, H0},
    {8,  PLAIN, V0, W1, H0}, {40, PLAIN, V0, W1, H0},
    {0,  PLAIN, V2, W1, H0}, {0,  NEG,   V1, W1, H0},
    {32, PLAIN, V0, W1, H0}, {16, PLAIN, V0, W1, H0},
    {12, PLAIN, V0, W1, H0}, {4,  PLAIN, V0, W1, H0},
    {24, PLAIN, V0, W1, H0}, {48, PLAIN, V0, W1, H0},
    {56, PLAIN, V0, W1, H0}, {32, PLAIN, V1, W1, H0},
    {16, PLAIN, V1, W1, H0}, {4,  PLAIN, V4, W1, H0},
};

COMPACTION_TABLE(xe2_src1_regions, 16,
    SRC1(BYTE), SRC1(MODIFIER), SRC1(VERTICAL), SRC1(WIDTH), SRC1(HORIZONTAL)) = {
    {0,  PLAIN, V1, W1, H0}, {0,  PLAIN, V0, W1, H0},
    {0,  NEG,   V1, W1, H0}, {8,  PLAIN, V0, W1, H0},
    {4,  PLAIN, V0, W1, H0}, {12, PLAIN, V0, W1, H0},
    {40, PLAIN, V0, W1, H0}, {32, PLAIN, V0, W1, H0},
    {16, PLAIN, V0, W1, H0}, {60, PLAIN, V0, W1, H0},
    {28, PLAIN, V0, W1, H0}, {20, PLAIN, V0, W1, H0},
    {44, PLAIN, V0, W1, H0}, {36, PLAIN, V0, W1, H0},
    {56, PLAIN, V0, W1, H0}, {24, PLAIN, V0, W1, H0},
};

COMPACTION_TABLE(hpc_ternary_control, 16,
    FIELD_LANES, FIELD_FIRST_LANE, FIELD_NO_MASK, DST(IN_GRF), DST(TYPE), DST(HORIZONTAL),
    SRC0(TYPE), SRC1(TYPE), SRC2(TYPE)) = {
    {SIMD16, 0,  0, GRF, XE_DF, T_H1, XE_DF, XE_DF, XE_DF},
    {SIMD16, 16, 0, GRF, XE_DF, T_H1, XE_DF, XE_DF, XE_DF},
    {SIMD16, 0,  0, ARF, XE_DF, T_H1, XE_DF, XE_DF, XE_DF},
    {SIMD32, 0,  0, GRF, XE_F,  T_H1, XE_F,  XE_F,  XE_F},
    {SIMD32, 0,  0, ARF, XE_F,  T_H1, XE_F,  XE_F,  XE_F},
    {SIMD16, 16, 0, ARF, XE_DF, T_H1, XE_DF, XE_DF, XE_DF},
    {SIMD16, 0,  0, GRF, XE_F,  T_H1, XE_F,  XE_F,  XE_F},
    {SIMD32, 0,  0, GRF, XE_D,  T_H1, XE_D,  XE_D,  XE_D},
    {SIMD16, 0,  0, GRF, XE_F,  T_H1, XE_F,  XE_BF, XE_F},
    {SIMD1,  0,  1, GRF, XE_DF, T_H1, XE_DF, XE_DF, XE_DF},
    {SIMD8,  0,  0, ARF, XE_DF, T_H1, XE_DF, XE_DF, XE_DF},
    {SIMD16, 0,  0, ARF, XE_F,  T_H1, XE_F,  XE_F,  XE_F},
    {SIMD16, 0,  0, ARF, XE_F,  T_H1, XE_F,  XE_BF, XE_F},
    {SIMD16, 0,  0, GRF, XE_D,  T_H1, XE_D,  XE_D,  XE_D},
    {SIMD16, 0,  0, GRF, XE_BF, T_H1, XE_F,  XE_BF, XE_F},
    {SIMD1,  0,  1, GRF, XE_D,  T_H1, XE_D,  XE_D,  XE_D},
};

COMPACTION_TABLE(xe2_ternary_control, 16,
    FIELD_LANES, FIELD_FIRST_LANE, FIELD_NO_MASK, FIELD_SATURATE, DST(IN_GRF), DST(TYPE),
    DST(HORIZONTAL), SRC0(TYPE), SRC1(TYPE), SRC2(TYPE)) = {
    {SIMD16, 0,  0, 0, GRF, XE_F,  T_H1, XE_F,  XE_F,  XE_F},
    {SIMD16, 0,  0, 0, ARF, XE_F,  T_H1, XE_F,  XE_F,  XE_F},
    {SIMD16, 0,  1, 0, GRF, XE_F,  T_H1, XE_F,  XE_F,  XE_F},
    {SIMD16, 0,  1, 0, ARF, XE_F,  T_H1, XE_F,  XE_F,  XE_F},
    {SIMD16, 0,  0, 0, GRF, XE_DF, T_H1, XE_DF, XE_DF, XE_DF},
    {SIMD16, 16, 0, 0, GRF, XE_DF, T_H1, XE_DF, XE_DF, XE_DF},
    {SIMD16, 0,  0, 0, ARF, XE_DF, T_H1, XE_DF, XE_DF, XE_DF},
    {SIMD32, 0,  0, 0, GRF, XE_F,  T_H1, XE_F,  XE_F,  XE_F},
    {SIMD32, 0,  0, 0, ARF, XE_F,  T_H1, XE_F,  XE_F,  XE_F},
    {SIMD16, 0,  0, 1, ARF, XE_F,  T_H1, XE_F,  XE_F,  XE_F},
    {SIMD16, 0,  0, 1, GRF, XE_F,  T_H1, XE_F,  XE_F,  XE_F},
    {SIMD16, 16, 0, 0, ARF, XE_DF, T_H1, XE_DF, XE_DF, XE_DF},
    {SIMD1,  0,  1, 0, GRF, XE_F,  T_H1, XE_F,  XE_F,  XE_F},
    {SIMD16, 0,  0, 0, GRF, XE_UD, T_H1, XE_UD, XE_UD, XE_UD},
    {SIMD32, 0,  0, 0, GRF, XE_D,  T_H1, XE_D,  XE_D,  XE_D},
    {SIMD8,  0,  0, 0, ARF, XE_DF, T_H1, XE_DF, XE_DF, XE_DF},
};

COMPACTION_TABLE(hpc_ternary_sources, 16,
    SRC0(IN_GRF), SRC0(VERTICAL), SRC0(HORIZONTAL), SRC1(IN_GRF), SRC1(MODIFIER), SRC1(VERTICAL),
    SRC1(HORIZONTAL), SRC2(IN_GRF), SRC2(MODIFIER), SRC2(HORIZONTAL)) = {
    {GRF, T_V1, H0, GRF, PLAIN, T_V1, H0, GRF, NEG,   H1},
    {GRF, T_V1, H0, GRF, PLAIN, T_V1, H0, GRF, PLAIN, H1},
    {ARF, T_V1, H0, GRF, PLAIN, T_V1, H0, GRF, PLAIN, H0},
    {ARF, T_V1, H0, GRF, PLAIN, T_V1, H0, GRF, NEG,   H1},
    {ARF, T_V1, H0, GRF, PLAIN, T_V1, H0, GRF, PLAIN, H1},
    {GRF, T_V4, H1, GRF, NEG,   T_V4, H1, GRF, PLAIN, H1},
    {GRF, T_V4, H1, ARF, PLAIN, T_V4, H1, GRF, PLAIN, H1},
    {ARF, T_V1, H0, GRF, NEG,   T_V1, H0, GRF, PLAIN, H0},
    {GRF, T_V0, H0, GRF, PLAIN, T_V0, H0, GRF, PLAIN, H0},
    {GRF, T_V1, H0, GRF, PLAIN, T_V1, H0, GRF, PLAIN, H0},
    {ARF, T_V1, H0, GRF, PLAIN, T_V0, H0, GRF, PLAIN, H1},
    {GRF, T_V1, H0, GRF, PLAIN, T_V0, H0, GRF, PLAIN, H1},
    {GRF, T_V4, H1, GRF, PLAIN, T_V4, H1, GRF, PLAIN, H1},
    {GRF, T_V0, H0, GRF, PLAIN, T_V1, H0, GRF, PLAIN, H0},
    {GRF, T_V1, H0, GRF, NEG,   T_V1, H0, GRF, PLAIN, H0},
    {GRF, T_V0, H0, ARF, PLAIN, T_V1, H0, GRF, PLAIN, H1},
};

COMPACTION_TABLE(xe2_ternary_sources, 16,
    SRC0(IN_GRF), SRC0(VERTICAL), SRC0(HORIZONTAL), SRC1(IN_GRF), SRC1(MODIFIER), SRC1(VERTICAL),
    SRC1(HORIZONTAL), SRC2(IN_GRF), SRC2(MODIFIER), SRC2(HORIZONTAL)) = {
    {GRF, T_V1, H0, GRF, PLAIN, T_V1, H0, GRF, PLAIN, H1},
    {ARF, T_V1, H0, GRF, PLAIN, T_V1, H0, GRF, PLAIN, H1},
    {GRF, T_V0, H0, GRF, PLAIN, T_V1, H0, GRF, PLAIN, H0},
    {ARF, T_V1, H0, GRF, PLAIN, T_V1, H0, GRF, PLAIN, H0},
    {GRF, T_V1, H0, GRF, PLAIN, T_V1, H0, GRF, PLAIN, H0},
    {GRF, T_V0, H0, ARF, PLAIN, T_V1, H0, GRF, PLAIN, H0},
    {GRF, T_V1, H0, ARF, PLAIN, T_V1, H0, GRF, PLAIN, H0},
    {GRF, T_V1, H0, GRF, PLAIN, T_V1, H0, GRF, NEG,   H1},
    {GRF, T_V1, H0, ARF, PLAIN, T_V1, H0, GRF, PLAIN, H1},
    {ARF, T_V1, H0, ARF, PLAIN, T_V1, H0, GRF, PLAIN, H1},
    {ARF, T_V1, H0, ARF, PLAIN, T_V1, H0, GRF, PLAIN, H0},
    {GRF, T_V0, H0, GRF, PLAIN, T_V0, H0, GRF, PLAIN, H0},
    {GRF, T_V1, H0, GRF, PLAIN, T_V0, H0, GRF, PLAIN, H0},
    {ARF, T_V1, H0, GRF, PLAIN, T_V1, H0, GRF, NEG,   H1},
    {GRF, T_V1, H0, GRF, NEG,   T_V1, H0, GRF, PLAIN, H0},
    {ARF, T_V1, H0, GRF, NEG,   T_V1, H0, GRF, PLAIN, H0},
};

COMPACTION_TABLE(hpc_ternary_offsets, 32,
    DST(BYTE), SRC0(BYTE), SRC1(BYTE), SRC2(BYTE)) = {
    {0,  0,  0,  0},  {0,  0,  0,  32}, {0,  0,  32, 0},  {0,  0,  0,  56},
    {0,  0,  0,  16}, {0,  0,  0,  40}, {0,  0,  0,  8},  {0,  0,  0,  24},
    {0,  0,  0,  48}, {2,  16, 16, 0},  {4,  16, 16, 0},  {6,  16, 16, 2},
    {12, 0,  4,  8},  {16, 14, 2,  0},  {14, 2,  6,  8},  {2,  16, 16, 14},
    {10, 16, 16, 8},  {0,  8,  12, 10}, {8,  0,  4,  0},  {0,  48, 0,  0},
    {0,  0,  8,  0},  {0,  40, 0,  0},  {0,  0,  16, 0},  {0,  0,  0,  4},
    {0,  0,  4,  0},  {0,  0,  0,  44}, {0,  0,  0,  36}, {0,  0,  0,  12},
    {0,  0,  0,  20}, {0,  0,  0,  52}, {0,  0,  0,  28}, {0,  0,  0,  60},
};

COMPACTION_TABLE(xe2_ternary_offsets, 32,
    SRC0(BYTE), SRC1(BYTE), SRC2(BYTE)) = {
    {0,  0,  0},  {0,  0,  8},  {0,  0,  32}, {0,  0,  4},
    {0,  0,  56}, {0,  0,  20}, {0,  0,  44}, {12, 0,  16},
    {0,  0,  24}, {0,  0,  40}, {0,  0,  48}, {0,  0,  16},
    {24, 0,  28}, {36, 0,  40}, {48, 0,  52}, {0,  0,  28},
    {0,  0,  60}, {0,  0,  36}, {0,  0,  12}, {8,  0,  8},
    {4,  0,  4},  {12, 0,  12}, {0,  0,  52}, {4,  0,  0},
    {0,  44, 0},  {0,  32, 0},  {8,  0,  0},  {48, 0,  0},
    {52, 0,  0},  {0,  52, 0},  {32, 0,  0},  {60, 0,  0},
};

COMPACTION_TABLE(dpas_control, 16,
    FIELD_LANES, FIELD_DPAS_DEPTH, DST(IN_GRF), DST(TYPE), SRC0(TYPE), SRC1(TYPE), SRC2(TYPE),
    FIELD_DPAS_CHAINED) = {
    {SIMD16, DEPTH8, GRF, XE_D,  XE_D,  XE_UB, XE_UB, 1},
    {SIMD16, DEPTH8, GRF, XE_D,  XE_D,  XE_UB, XE_B,  1},
    {SIMD16, DEPTH8, GRF, XE_D,  XE_D,  XE_B,  XE_UB, 1},
    {SIMD16, DEPTH8, GRF, XE_D,  XE_D,  XE_B,  XE_B,  1},
    {SIMD16, DEPTH8, GRF, XE_D,  XE_D,  XE_UB, XE_UB, 0},
    {SIMD16, DEPTH8, GRF, XE_D,  XE_D,  XE_B,  XE_B,  0},
    {SIMD16, DEPTH8, GRF, XE_F,  XE_F,  XE_BF, XE_BF, 1},
    {SIMD16, DEPTH8, GRF, XE_F,  XE_BF, XE_BF, XE_BF, 1},
    {SIMD16, DEPTH8, GRF, XE_BF, XE_F,  XE_BF, XE_BF, 1},
    {SIMD16, DEPTH8, GRF, XE_BF, XE_BF, XE_BF, XE_BF, 1},
    {SIMD16, DEPTH8, GRF, XE_F,  XE_F,  XE_BF, XE_BF, 0},
    {SIMD16, DEPTH8, GRF, XE_F,  XE_F,  XE_HF, XE_HF, 1},
    {SIMD16, DEPTH8, GRF, XE_F,  XE_HF, XE_HF, XE_HF, 1},
    {SIMD16, DEPTH8, GRF, XE_HF, XE_F,  XE_HF, XE_HF, 1},
    {SIMD16, DEPTH8, GRF, XE_HF, XE_HF, XE_HF, XE_HF, 1},
    {SIMD16, DEPTH8, GRF, XE_F,  XE_F,  XE_HF, XE_HF, 0},
};

COMPACTION_TABLE(dpas_sources, 16,
    SRC0(IN_GRF), SRC1(IN_GRF), SRC2(IN_GRF), FIELD_DPAS_REPEAT, SRC1(SUB_BYTE), SRC2(SUB_BYTE)) = {
    {GRF, GRF, GRF, REPEAT(1), 0, 0}, {GRF, GRF, GRF, REPEAT(1), 0, 1},
    {GRF, GRF, GRF, REPEAT(1), 0, 2}, {GRF, GRF, GRF, REPEAT(1), 1, 0},
    {GRF, GRF, GRF, REPEAT(1), 1, 1}, {GRF, GRF, GRF, REPEAT(1), 1, 2},
    {GRF, GRF, GRF, REPEAT(1), 2, 0}, {GRF, GRF, GRF, REPEAT(1), 2, 1},
    {GRF, GRF, GRF, REPEAT(1), 2, 2}, {GRF, GRF, GRF, REPEAT(2), 0, 0},
    {GRF, GRF, GRF, REPEAT(2), 0, 1}, {GRF, GRF, GRF, REPEAT(2), 1, 0},
    {GRF, GRF, GRF, REPEAT(2), 1, 1}, {GRF, GRF, GRF, REPEAT(2), 2, 2},
    {GRF, GRF, GRF, REPEAT(8), 0, 0}, {GRF, GRF, GRF, REPEAT(8), 1, 1},
};

#define BASIC(prefix, types) {                         \
    .lookups = {                                       \
        {BITS(22, 18), &prefix##_control},             \
        {BITS(25, 23), &prefix##_src0_regions},        \
        {SPLIT(PART(28, 26), PART(31, 30)), &(types)}, \
        {BITS(51, 48), &prefix##_offsets},             \
        {BITS(55, 52), &prefix##_src1_regions},        \
    },                                                 \
    .copies = {                                        \
        {BITS(39, 32), DST(NUMBER)},                   \
        {BITS(47, 40), SRC0(NUMBER)},                  \
        {BITS(63, 56), SRC1(NUMBER)},                  \
    },                                                 \
    .immediate = BITS(63, 52),                         \
    .immediate_is_typed = true,                        \
}

#define TERNARY(kind, prefix) {                                         \
    .lookups = {                                                        \
        {BITS(21, 18), &kind##_control},                                \
        {BITS(25, 22), &kind##_sources},                                \
        {SPLIT(PART(28, 26), PART(31, 30)), &prefix##_ternary_offsets}, \
    },                                                                  \
    .copies = {                                                         \
        {BITS(39, 32), DST(NUMBER)},                                    \
        {BITS(47, 40), SRC0(NUMBER)},                                   \
        {BITS(63, 56), SRC1(NUMBER)},                                   \
        {BITS(55, 48), SRC2(NUMBER)},                                   \
    },                                                                  \
}

const struct compaction xe_hpc_compaction = BASIC(hpc, hpc_types);
const struct compaction xe_hpc_ternary_compaction = TERNARY(hpc_ternary, hpc);
const struct compaction xe_hpc_dpas_compaction = TERNARY(dpas, hpc);
const struct compaction xe2_compaction = BASIC(xe2, xe2_types);
const struct compaction xe2_ternary_compaction = TERNARY(xe2_ternary, xe2);
const struct compaction xe2_dpas_compaction = TERNARY(dpas, xe2);
const struct compaction xe3p_unary_compaction = BASIC(xe2, xe3p_unary_types);
/* clang-format on */
