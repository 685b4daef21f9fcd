/* The vector operations: each works on whole host vectors of packed 32-bit or 64-bit lanes. */
#pragma once

#include "soft/eu/op.h"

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
    EU_RARE = 1 << 5,       /* or slow anyway, so not worth unrolled handlers */
};

/* Name, function, sources, bytes in a lane of the sources and of the result, and traits. */
#define EU_MAPS(X)                                                       \
    X(MOV_32, mov, 1, 4, 4, EU_BROADCASTS)                               \
    X(MOV_64, mov, 1, 8, 8, EU_BROADCASTS)                               \
    X(SELECT_32, select_32, 2, 4, 4, EU_READS_FLAG)                      \
    X(SELECT_64, select_64, 2, 8, 8, EU_READS_FLAG | EU_RARE)            \
    X(AND_32, bit_and, 2, 4, 4, EU_SWAPS_FIRST)                          \
    X(AND_64, bit_and, 2, 8, 8, EU_SWAPS_FIRST)                          \
    X(OR_32, bit_or, 2, 4, 4, EU_SWAPS_FIRST)                            \
    X(OR_64, bit_or, 2, 8, 8, EU_SWAPS_FIRST | EU_RARE)                  \
    X(XOR_32, bit_xor, 2, 4, 4, EU_SWAPS_FIRST)                          \
    X(XOR_64, bit_xor, 2, 8, 8, EU_SWAPS_FIRST)                          \
    X(BFN_32, boolean_function, 3, 4, 4, EU_RARE)                        \
    X(XOR3_32, xor3, 3, 4, 4, EU_SWAPS_FIRST | EU_SWAPS_LAST)            \
    X(MUX_32, multiplex, 3, 4, 4, 0)                                     \
    X(ADD_32, add_32, 2, 4, 4, EU_SWAPS_FIRST)                           \
    X(ADD_64, add_64, 2, 8, 8, EU_SWAPS_FIRST)                           \
    X(ADD3_32, add3_32, 3, 4, 4, EU_SWAPS_FIRST | EU_SWAPS_LAST)         \
    X(SUB_32, subtract_32, 2, 4, 4, 0)                                   \
    X(SUB_FROM_32, subtract_from_32, 2, 4, 4, 0)                         \
    X(SUB_64, subtract_64, 2, 8, 8, 0)                                   \
    X(NEGATE_32, negate_32, 1, 4, 4, 0)                                  \
    X(NEGATE_64, negate_64, 1, 8, 8, EU_RARE)                            \
    X(ABS_32, absolute_32, 1, 4, 4, 0)                                   \
    X(ABS_64, absolute_64, 1, 8, 8, EU_RARE)                             \
    X(CARRY_32, carry_32, 2, 4, 4, EU_SWAPS_FIRST)                       \
    X(BORROW_32, borrow_32, 2, 4, 4, EU_RARE)                            \
    X(MUL_32, multiply_32, 2, 4, 4, EU_SWAPS_FIRST)                      \
    X(MUL_64, multiply_64, 2, 8, 8, EU_SWAPS_FIRST)                      \
    X(MAD_32, multiply_add_32, 3, 4, 4, EU_SWAPS_LAST)                   \
    X(MAD_ONTO_32, multiply_onto_32, 3, 4, 4, 0)                         \
    X(DP4A, dot_add_32, 3, 4, 4, EU_RARE)                                \
    X(MUL_HIGH_D, multiply_high_d, 2, 4, 4, EU_SWAPS_FIRST)              \
    X(MUL_HIGH_UD, multiply_high_ud, 2, 4, 4, EU_SWAPS_FIRST)            \
    X(SHL_32, shift_left_32, 2, 4, 4, 0)                                 \
    X(SHL_64, shift_left_64, 2, 8, 8, 0)                                 \
    X(SHR_UD, shift_right_ud, 2, 4, 4, 0)                                \
    X(SHR_UQ, shift_right_uq, 2, 8, 8, 0)                                \
    X(SHR_D, shift_right_d, 2, 4, 4, 0)                                  \
    X(SHR_Q, shift_right_q, 2, 8, 8, EU_RARE)                            \
    X(ROL_32, rotate_left_32, 2, 4, 4, 0)                                \
    X(ROL_64, rotate_left_64, 2, 8, 8, EU_RARE)                          \
    X(BFREV_32, reverse_bits_32, 1, 4, 4, EU_RARE)                       \
    X(LZD_32, leading_zeros_32, 1, 4, 4, EU_RARE)                        \
    X(FBL_32, lowest_bit_32, 1, 4, 4, EU_RARE)                           \
    X(QUOTIENT_D, quotient_d, 2, 4, 4, EU_RARE)                          \
    X(QUOTIENT_UD, quotient_ud, 2, 4, 4, EU_RARE)                        \
    X(REMAINDER_D, remainder_d, 2, 4, 4, EU_RARE)                        \
    X(REMAINDER_UD, remainder_ud, 2, 4, 4, EU_RARE)                      \
    X(CBIT_32, count_bits_32, 1, 4, 4, EU_RARE)                          \
    X(MIN_D, min_d, 2, 4, 4, EU_SWAPS_FIRST)                             \
    X(MAX_D, max_d, 2, 4, 4, EU_SWAPS_FIRST)                             \
    X(MIN_UD, min_ud, 2, 4, 4, EU_SWAPS_FIRST)                           \
    X(MAX_UD, max_ud, 2, 4, 4, EU_SWAPS_FIRST)                           \
    X(MIN_Q, min_q, 2, 8, 8, EU_SWAPS_FIRST | EU_RARE)                   \
    X(MAX_Q, max_q, 2, 8, 8, EU_SWAPS_FIRST | EU_RARE)                   \
    X(ADD_F, add_f, 2, 4, 4, EU_SWAPS_FIRST | EU_ROUNDS)                 \
    X(ADD_DF, add_df, 2, 8, 8, EU_SWAPS_FIRST | EU_ROUNDS)               \
    X(SUB_F, subtract_f, 2, 4, 4, EU_ROUNDS)                             \
    X(SUB_FROM_F, subtract_from_f, 2, 4, 4, EU_ROUNDS)                   \
    X(SUB_DF, subtract_df, 2, 8, 8, EU_ROUNDS)                           \
    X(MUL_F, multiply_f, 2, 4, 4, EU_SWAPS_FIRST | EU_ROUNDS)            \
    X(MUL_DF, multiply_df, 2, 8, 8, EU_SWAPS_FIRST | EU_ROUNDS)          \
    X(MAD_F, multiply_add_f, 3, 4, 4, EU_SWAPS_LAST | EU_ROUNDS)         \
    X(MAD_ONTO_F, multiply_onto_f, 3, 4, 4, EU_ROUNDS)                   \
    X(MSUB_F, multiply_subtract_f, 3, 4, 4, EU_SWAPS_LAST | EU_ROUNDS)   \
    X(MAD_DF, multiply_add_df, 3, 8, 8, EU_SWAPS_LAST | EU_ROUNDS)       \
    X(MAD_FOR_HF, multiply_add_for_hf, 3, 4, 4, EU_SWAPS_LAST | EU_RARE) \
    X(MIN_F, min_f, 2, 4, 4, 0)                                          \
    X(MAX_F, max_f, 2, 4, 4, 0)                                          \
    X(MIN_DF, min_df, 2, 8, 8, EU_RARE)                                  \
    X(MAX_DF, max_df, 2, 8, 8, EU_RARE)                                  \
    X(SATURATE_F, saturate_f, 1, 4, 4, EU_RARE)                          \
    X(SATURATE_DF, saturate_df, 1, 8, 8, EU_RARE)                        \
    X(FLUSH_32, flush_32, 2, 4, 4, EU_RARE)                              \
    X(FLUSH_64, flush_64, 2, 8, 8, EU_RARE)                              \
    X(RNDU_F, round_up_f, 1, 4, 4, EU_RARE)                              \
    X(RNDD_F, round_down_f, 1, 4, 4, 0)                                  \
    X(RNDE_F, round_to_even_f, 1, 4, 4, 0)                               \
    X(RNDZ_F, round_to_zero_f, 1, 4, 4, 0)                               \
    X(FRC_F, fraction_f, 1, 4, 4, EU_ROUNDS | EU_RARE)                   \
    X(INV_F, invert_f, 1, 4, 4, EU_RARE)                                 \
    X(DIV_F, divide_f, 2, 4, 4, EU_RARE)                                 \
    X(SQRT_F, square_root_f, 1, 4, 4, EU_RARE)                           \
    X(RSQRT_F, inverse_root_f, 1, 4, 4, EU_RARE)                         \
    X(EXP_F, exp2_f, 1, 4, 4, EU_RARE)                                   \
    X(LOG_F, log2_f, 1, 4, 4, EU_RARE)                                   \
    X(MATH_F, math_f, 2, 4, 4, EU_RARE)                                  \
    X(F_FROM_D, f_from_d, 1, 4, 4, EU_ROUNDS)                            \
    X(F_FROM_UD, f_from_ud, 1, 4, 4, EU_ROUNDS)                          \
    X(F_FROM_HF, f_from_hf, 1, 4, 4, 0)                                  \
    X(F_FROM_DF, f_from_df, 1, 8, 4, EU_ROUNDS | EU_RARE)                \
    X(D_FROM_F, d_from_f, 1, 4, 4, 0)                                    \
    X(UD_FROM_F, ud_from_f, 1, 4, 4, EU_RARE)                            \
    X(HF_FROM_F, hf_from_f, 1, 4, 4, EU_ROUNDS)                          \
    X(DF_FROM_F, df_from_f, 1, 4, 8, EU_RARE)                            \
    X(DF_FROM_D, df_from_d, 1, 4, 8, EU_RARE)                            \
    X(DF_FROM_UD, df_from_ud, 1, 4, 8, EU_RARE)                          \
    X(D_FROM_DF, d_from_df, 1, 8, 4, EU_RARE)                            \
    X(UD_FROM_DF, ud_from_df, 1, 8, 4, EU_RARE)                          \
    X(Q_FROM_DF, q_from_df, 1, 8, 8, EU_RARE)                            \
    X(UQ_FROM_DF, uq_from_df, 1, 8, 8, EU_RARE)                          \
    X(DF_FROM_Q, df_from_q, 1, 8, 8, EU_ROUNDS | EU_RARE)                \
    X(DF_FROM_UQ, df_from_uq, 1, 8, 8, EU_ROUNDS | EU_RARE)              \
    X(F_FROM_Q, f_from_q, 1, 8, 4, EU_ROUNDS | EU_RARE)                  \
    X(F_FROM_UQ, f_from_uq, 1, 8, 4, EU_ROUNDS | EU_RARE)                \
    X(Q_FROM_D, q_from_d, 1, 4, 8, 0)                                    \
    X(Q_FROM_UD, q_from_ud, 1, 4, 8, 0)                                  \
    X(D_FROM_UB, d_from_ub, 1, 1, 4, 0)                                  \
    X(D_FROM_UW, d_from_uw, 1, 2, 4, 0)                                  \
    X(D_FROM_W, d_from_w, 1, 2, 4, 0)                                    \
    X(LOW_HALVES, low_halves, 1, 8, 4, 0)                                \
    X(HIGH_HALVES, high_halves, 1, 8, 4, 0)                              \
    X(SIGNED_WIDE_FIELD, signed_wide_field, 1, 8, 8, 0)                  \
    X(UNSIGNED_WIDE_FIELD, unsigned_wide_field, 1, 8, 8, 0)              \
    X(SIGNED_FIELD, signed_field, 1, 4, 4, 0)                            \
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
#define EU_TESTS(X)       \
    X(EQ_32, 4, u32v, ==) \
    X(GT_D, 4, i32v, >)   \
    X(LT_D, 4, i32v, <)   \
    X(GT_UD, 4, u32v, >)  \
    X(LT_UD, 4, u32v, <)  \
    X(EQ_64, 8, u64v, ==) \
    X(GT_Q, 8, i64v, >)   \
    X(LT_Q, 8, i64v, <)   \
    X(GT_UQ, 8, u64v, >)  \
    X(LT_UQ, 8, u64v, <)  \
    X(EQ_F, 4, f32v, ==)  \
    X(GT_F, 4, f32v, >)   \
    X(GE_F, 4, f32v, >=)  \
    X(LT_F, 4, f32v, <)   \
    X(LE_F, 4, f32v, <=)  \
    X(EQ_DF, 8, f64v, ==) \
    X(GT_DF, 8, f64v, >)  \
    X(GE_DF, 8, f64v, >=) \
    X(LT_DF, 8, f64v, <)  \
    X(LE_DF, 8, f64v, <=)

enum eu_test {
    EU_TEST_NONE,
#define X(name, ...) EU_TEST_##name,
    EU_TESTS(X)
#undef X
    EU_TEST_COUNT
};

/* A handler is unrolled for a result of just so many bytes, or loops for any. */
enum eu_width {
    EU_WIDTH_ANY,
    EU_WIDTH_32,
    EU_WIDTH_64,
    EU_WIDTH_128,
    EU_WIDTH_COUNT
};

struct eu_vector_handlers {
    unsigned vector_bytes;
    /* Takes the operations that do not fill a vector, if these do not. */
    const struct eu_vector_handlers *narrower;
    eu_handler *maps[EU_MAP_COUNT][EU_SHAPE_COUNT][EU_WIDTH_COUNT];
    eu_handler *tests[EU_TEST_COUNT][EU_SHAPE_COUNT][EU_WIDTH_COUNT];
    /* From 32-bit lanes into a field of elements that are 1, 2, 4 or 8 bytes apart. */
    eu_handler *deposits[4];
    /* One element of 1 or 2 bytes. */
    eu_handler *copies[2];
    eu_multiplier *multiply;
    eu_handler *macro; /* madm, math.invm or math.rsqtm on whole vectors of doubles */
};

/* These are compiled once for each path. */
eu_handler eu_macro_portable, eu_macro_avx2, eu_macro_avx512;
extern const struct eu_vector_handlers eu_vector_portable;
#ifdef __x86_64__
extern const struct eu_vector_handlers eu_vector_avx2, eu_vector_avx512;
#endif
