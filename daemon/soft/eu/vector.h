/* The vector operations: each works on whole host vectors of packed 32-bit or 64-bit lanes. */
#pragma once

#include "soft/eu/op.h"

enum {
    EU_VECTOR_BYTES = 32
};

/* Only src[1] can be a scalar beside vectors, or an immediate. It is also the source of an
 * operation that has just one. */
enum eu_shape {
    EU_SHAPE_VECTORS,
    EU_SHAPE_ONE_SCALAR,
    EU_SHAPE_SCALARS, /* and so is the result */
    EU_SHAPE_COUNT
};

enum eu_trait {
    EU_SWAPS_FIRST = 1 << 0, /* src[1] can trade places with src[0] */
    EU_SWAPS_LAST = 1 << 1,  /* or with src[2] */
    EU_ROUNDS = 1 << 2,      /* as the host is set to */
    EU_READS_FLAG = 1 << 3,
    EU_BROADCASTS = 1 << 4, /* it has one source, which can be a scalar for a vector result */
};

/* Name, function, sources, bytes in a lane of the sources and of the result, and traits. */
#define EU_MAPS(X)                                                 \
    X(MOV_32, mov, 1, 4, 4, EU_BROADCASTS)                         \
    X(MOV_64, mov, 1, 8, 8, EU_BROADCASTS)                         \
    X(SELECT_32, select_32, 2, 4, 4, EU_READS_FLAG)                \
    X(SELECT_64, select_64, 2, 8, 8, EU_READS_FLAG)                \
    X(AND_32, bit_and, 2, 4, 4, EU_SWAPS_FIRST)                    \
    X(AND_64, bit_and, 2, 8, 8, EU_SWAPS_FIRST)                    \
    X(OR_32, bit_or, 2, 4, 4, EU_SWAPS_FIRST)                      \
    X(OR_64, bit_or, 2, 8, 8, EU_SWAPS_FIRST)                      \
    X(XOR_32, bit_xor, 2, 4, 4, EU_SWAPS_FIRST)                    \
    X(XOR_64, bit_xor, 2, 8, 8, EU_SWAPS_FIRST)                    \
    X(BFN_32, boolean_function, 3, 4, 4, 0)                        \
    X(XOR3_32, xor3, 3, 4, 4, EU_SWAPS_FIRST | EU_SWAPS_LAST)      \
    X(MUX_32, multiplex, 3, 4, 4, 0)                               \
    X(ADD_32, add_32, 2, 4, 4, EU_SWAPS_FIRST)                     \
    X(ADD_64, add_64, 2, 8, 8, EU_SWAPS_FIRST)                     \
    X(ADD3_32, add3_32, 3, 4, 4, EU_SWAPS_FIRST | EU_SWAPS_LAST)   \
    X(SUB_32, subtract_32, 2, 4, 4, 0)                             \
    X(SUB_64, subtract_64, 2, 8, 8, 0)                             \
    X(NEGATE_32, negate_32, 1, 4, 4, 0)                            \
    X(NEGATE_64, negate_64, 1, 8, 8, 0)                            \
    X(ABS_32, absolute_32, 1, 4, 4, 0)                             \
    X(ABS_64, absolute_64, 1, 8, 8, 0)                             \
    X(CARRY_32, carry_32, 2, 4, 4, EU_SWAPS_FIRST)                 \
    X(BORROW_32, borrow_32, 2, 4, 4, 0)                            \
    X(MUL_32, multiply_32, 2, 4, 4, EU_SWAPS_FIRST)                \
    X(MUL_64, multiply_64, 2, 8, 8, EU_SWAPS_FIRST)                \
    X(MAD_32, multiply_add_32, 3, 4, 4, EU_SWAPS_LAST)             \
    X(MUL_HIGH_D, multiply_high_d, 2, 4, 4, EU_SWAPS_FIRST)        \
    X(MUL_HIGH_UD, multiply_high_ud, 2, 4, 4, EU_SWAPS_FIRST)      \
    X(SHL_32, shift_left_32, 2, 4, 4, 0)                           \
    X(SHL_64, shift_left_64, 2, 8, 8, 0)                           \
    X(SHR_UD, shift_right_ud, 2, 4, 4, 0)                          \
    X(SHR_UQ, shift_right_uq, 2, 8, 8, 0)                          \
    X(SHR_D, shift_right_d, 2, 4, 4, 0)                            \
    X(SHR_Q, shift_right_q, 2, 8, 8, 0)                            \
    X(ROL_32, rotate_left_32, 2, 4, 4, 0)                          \
    X(LZD_32, leading_zeros_32, 1, 4, 4, 0)                        \
    X(FBL_32, lowest_bit_32, 1, 4, 4, 0)                           \
    X(QUOTIENT_D, quotient_d, 2, 4, 4, 0)                          \
    X(QUOTIENT_UD, quotient_ud, 2, 4, 4, 0)                        \
    X(REMAINDER_D, remainder_d, 2, 4, 4, 0)                        \
    X(REMAINDER_UD, remainder_ud, 2, 4, 4, 0)                      \
    X(CBIT_32, count_bits_32, 1, 4, 4, 0)                          \
    X(MIN_D, min_d, 2, 4, 4, EU_SWAPS_FIRST)                       \
    X(MAX_D, max_d, 2, 4, 4, EU_SWAPS_FIRST)                       \
    X(MIN_UD, min_ud, 2, 4, 4, EU_SWAPS_FIRST)                     \
    X(MAX_UD, max_ud, 2, 4, 4, EU_SWAPS_FIRST)                     \
    X(MIN_Q, min_q, 2, 8, 8, EU_SWAPS_FIRST)                       \
    X(MAX_Q, max_q, 2, 8, 8, EU_SWAPS_FIRST)                       \
    X(ADD_F, add_f, 2, 4, 4, EU_SWAPS_FIRST | EU_ROUNDS)           \
    X(ADD_DF, add_df, 2, 8, 8, EU_SWAPS_FIRST | EU_ROUNDS)         \
    X(SUB_F, subtract_f, 2, 4, 4, EU_ROUNDS)                       \
    X(SUB_DF, subtract_df, 2, 8, 8, EU_ROUNDS)                     \
    X(MUL_F, multiply_f, 2, 4, 4, EU_SWAPS_FIRST | EU_ROUNDS)      \
    X(MUL_DF, multiply_df, 2, 8, 8, EU_SWAPS_FIRST | EU_ROUNDS)    \
    X(MAD_F, multiply_add_f, 3, 4, 4, EU_SWAPS_LAST | EU_ROUNDS)   \
    X(MAD_DF, multiply_add_df, 3, 8, 8, EU_SWAPS_LAST | EU_ROUNDS) \
    X(MAD_FOR_HF, multiply_add_for_hf, 3, 4, 4, EU_SWAPS_LAST)     \
    X(MIN_F, min_f, 2, 4, 4, 0)                                    \
    X(MAX_F, max_f, 2, 4, 4, 0)                                    \
    X(MIN_DF, min_df, 2, 8, 8, 0)                                  \
    X(MAX_DF, max_df, 2, 8, 8, 0)                                  \
    X(SATURATE_F, saturate_f, 1, 4, 4, 0)                          \
    X(FLUSH_32, flush_32, 2, 4, 4, 0)                              \
    X(FLUSH_64, flush_64, 2, 8, 8, 0)                              \
    X(RNDU_F, round_up_f, 1, 4, 4, 0)                              \
    X(RNDD_F, round_down_f, 1, 4, 4, 0)                            \
    X(RNDE_F, round_to_even_f, 1, 4, 4, 0)                         \
    X(RNDZ_F, round_to_zero_f, 1, 4, 4, 0)                         \
    X(FRC_F, fraction_f, 1, 4, 4, EU_ROUNDS)                       \
    X(INV_F, invert_f, 1, 4, 4, 0)                                 \
    X(DIV_F, divide_f, 2, 4, 4, 0)                                 \
    X(SQRT_F, square_root_f, 1, 4, 4, 0)                           \
    X(MATH_F, math_f, 2, 4, 4, 0)                                  \
    X(F_FROM_D, f_from_d, 1, 4, 4, EU_ROUNDS)                      \
    X(F_FROM_UD, f_from_ud, 1, 4, 4, EU_ROUNDS)                    \
    X(F_FROM_HF, f_from_hf, 1, 4, 4, 0)                            \
    X(F_FROM_DF, f_from_df, 1, 8, 4, EU_ROUNDS)                    \
    X(D_FROM_F, d_from_f, 1, 4, 4, 0)                              \
    X(UD_FROM_F, ud_from_f, 1, 4, 4, 0)                            \
    X(HF_FROM_F, hf_from_f, 1, 4, 4, EU_ROUNDS)                    \
    X(DF_FROM_F, df_from_f, 1, 4, 8, 0)                            \
    X(DF_FROM_D, df_from_d, 1, 4, 8, 0)                            \
    X(DF_FROM_UD, df_from_ud, 1, 4, 8, 0)                          \
    X(D_FROM_DF, d_from_df, 1, 8, 4, 0)                            \
    X(Q_FROM_D, q_from_d, 1, 4, 8, 0)                              \
    X(Q_FROM_UD, q_from_ud, 1, 4, 8, 0)                            \
    X(D_FROM_UB, d_from_ub, 1, 1, 4, 0)                            \
    X(D_FROM_UW, d_from_uw, 1, 2, 4, 0)                            \
    X(D_FROM_W, d_from_w, 1, 2, 4, 0)                              \
    X(LOW_HALVES, low_halves, 1, 8, 4, 0)                          \
    X(HIGH_HALVES, high_halves, 1, 8, 4, 0)                        \
    X(SIGNED_FIELD, signed_field, 1, 4, 4, 0)                      \
    X(UNSIGNED_FIELD, unsigned_field, 1, 4, 4, 0)

enum eu_map {
    EU_MAP_NONE,
#define X(name, ...) EU_MAP_##name,
    EU_MAPS(X)
#undef X
    EU_MAP_COUNT
};

/* Name, bytes in a lane, vector type and operator. They set flag bits, inverted if the operation
 * says so, and leave lanes of all ones or zeros, never inverted, at its destination. */
#define EU_TESTS(X)        \
    X(EQ_32, 4, u32x8, ==) \
    X(GT_D, 4, i32x8, >)   \
    X(LT_D, 4, i32x8, <)   \
    X(GT_UD, 4, u32x8, >)  \
    X(LT_UD, 4, u32x8, <)  \
    X(EQ_64, 8, u64x4, ==) \
    X(GT_Q, 8, i64x4, >)   \
    X(LT_Q, 8, i64x4, <)   \
    X(GT_UQ, 8, u64x4, >)  \
    X(LT_UQ, 8, u64x4, <)  \
    X(EQ_F, 4, f32x8, ==)  \
    X(GT_F, 4, f32x8, >)   \
    X(GE_F, 4, f32x8, >=)  \
    X(LT_F, 4, f32x8, <)   \
    X(LE_F, 4, f32x8, <=)  \
    X(EQ_DF, 8, f64x4, ==) \
    X(GT_DF, 8, f64x4, >)  \
    X(GE_DF, 8, f64x4, >=) \
    X(LT_DF, 8, f64x4, <)  \
    X(LE_DF, 8, f64x4, <=)

enum eu_test {
    EU_TEST_NONE,
#define X(name, ...) EU_TEST_##name,
    EU_TESTS(X)
#undef X
    EU_TEST_COUNT
};

struct eu_vector_handlers {
    eu_handler *maps[EU_MAP_COUNT][EU_SHAPE_COUNT];
    eu_handler *tests[EU_TEST_COUNT][EU_SHAPE_COUNT];
    /* From 32-bit lanes into a field of elements that are 1, 2, 4 or 8 bytes apart. */
    eu_handler *deposits[4];
    /* One element of 1 or 2 bytes. */
    eu_handler *copies[2];
};

/* vector.c is compiled once for each. */
extern const struct eu_vector_handlers eu_vector_portable;
#ifdef __x86_64__
extern const struct eu_vector_handlers eu_vector_avx2;
#endif
