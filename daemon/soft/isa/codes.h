/* The values that the fields of an instruction take. Private to the decoder. */
#pragma once

enum {
    SIMD1,
    SIMD2,
    SIMD4,
    SIMD8,
    SIMD16,
    SIMD32
};
enum {
    ARF,
    GRF
};
enum {
    REG,
    IMM
};
enum {
    PLAIN,
    ABS,
    NEG,
    NEG_ABS
};

/* A region's vertical stride, width and horizontal stride. */
enum {
    V0,
    V1,
    V2,
    V4,
    V8,
    V16,
    V32,
    HPC_VXH = 7,
    VXH = 15
};
enum {
    W1,
    W2,
    W4,
    W8,
    W16
};
enum {
    H0,
    H1,
    H2,
    H4
};

/* Ternary instructions have fewer strides. */
enum {
    T_V0,
    T_V1,
    T_V4,
    T_V8
};
enum {
    T_H1,
    T_H2
};

enum {
    NONE,
    EQ,
    NE,
    GT,
    GE,
    LT,
    LE,
    OV = 8,
    UN
};

enum {
    DEPTH1,
    DEPTH2,
    DEPTH4,
    DEPTH8
};
#define REPEAT(count) ((count)-1)

/* Align16: the destination's channels, and a source's swizzle. */
enum {
    MASK_X = 1,
    MASK_Y = 2,
    MASK_Z = 4,
    MASK_W = 8,
    MASK_XYZW = 15
};
#define SWIZZLE(x, y, z, w) ((x) | (y) << 2 | (z) << 4 | (w) << 6)
enum {
    SWIZZLE_XYZW = SWIZZLE(0, 1, 2, 3),
    SWIZZLE_XYXY = SWIZZLE(0, 1, 0, 1),
    SWIZZLE_ZWZW = SWIZZLE(2, 3, 2, 3),
};

/* Types. Immediates have no bytes, so their codes stand for packed vectors. */
enum {
    GEN_UD,
    GEN_D,
    GEN_UW,
    GEN_W,
    GEN_UB,
    GEN_B
};
enum {
    GEN8_DF = 6,
    GEN8_F,
    GEN8_UQ,
    GEN8_Q,
    GEN8_HF
};
enum {
    GEN8_UV = 4,
    GEN8_VF,
    GEN8_V,
    GEN8_IMMEDIATE_DF = 10,
    GEN8_IMMEDIATE_HF
};
enum {
    ALIGN16_F,
    ALIGN16_D,
    ALIGN16_UD,
    ALIGN16_DF,
    ALIGN16_HF
};
enum {
    GEN11_UQ = 6,
    GEN11_Q,
    GEN11_HF,
    GEN11_F,
    GEN11_DF,
    GEN11_NF
};
enum {
    GEN11_UV = 4,
    GEN11_V,
    GEN11_VF = 11
};
enum {
    XE_UB,
    XE_UW,
    XE_UD,
    XE_UQ,
    XE_B,
    XE_W,
    XE_D,
    XE_Q
};
enum {
    XE_FLOAT = 8, /* set in all of them */
    XE_BF8 = XE_FLOAT,
    XE_HF,
    XE_F,
    XE_DF,
    XE_HF8,
    XE_BF,
    XE_TF32
};
enum {
    XE_UV = 0,
    XE_V = 4,
    XE_VF = 8
};
