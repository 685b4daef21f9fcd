/* SPDX-License-Identifier: MIT */
/* The usual forms of dpas on host vectors. A dword of either factor holds one stage's elements. */
#include "soft/eu/dpas.h"
#include "soft/eu/functions.h"

static ALWAYS_INLINE u32v load_dwords(const uint8_t *matrix, const struct eu_dpas_shape *shape,
                                      size_t row, size_t column)
{
    return matrix
               ? simd_load(matrix + (row * shape->columns + column) * sizeof(uint32_t), SIMD_BYTES)
               : ZERO;
}

static void multiply_bytes(const struct eu_dpas_operands *operands, size_t column)
{
    const struct eu_dpas_shape *shape = &operands->shape;
    const unsigned stages = shape->inner / shape->per_stage;
    const unsigned are_signed =
        (operands->row_type == ISA_TYPE_B) | (operands->column_type == ISA_TYPE_B) << 1;
    const uint8_t *run = operands->rows;

    for (size_t row = 0; row < shape->rows; row++) {
        u32v sum = load_dwords(operands->sums, shape, row, column);

        for (size_t stage = 0; stage < stages; stage++, run += sizeof(uint32_t))
            sum += dot_bytes(simd_broadcast(run, sizeof(uint32_t)),
                             load_dwords(operands->columns, shape, stage, column), are_signed);
        simd_store(&operands->results[row * shape->columns + column], sum, SIMD_BYTES);
    }
}

/* The low words of the lanes, as doubles. */
static ALWAYS_INLINE void widen_floats(u32v words, const struct eu_dpas_operands *operands,
                                       f64v values[static 2])
{
    const uint32_t exponent = 0x7f800000;
    struct inputs in = {.b = words & UINT16_MAX};
    u32v floats = operands->row_type == ISA_TYPE_BF ? words << 16 : f_from_hf(&in);

    if (operands->flushes_denormals)
        floats = flush_32(&(struct inputs){.a = floats, .b = ZERO + exponent});
    values[0] = simd_low_doubles((f32v)floats);
    values[1] = simd_high_doubles((f32v)floats);
}

/* A sum is rounded to a float after each stage. */
static void multiply_words(const struct eu_dpas_operands *operands, size_t column)
{
    enum {
        MAX_RUNS = EU_DPAS_MAX_ROWS * EU_DPAS_MAX_DEPTH
    };
    const struct eu_dpas_shape *shape = &operands->shape;
    const size_t stages = shape->inner / shape->per_stage, run_count = shape->rows * stages;
    uint32_t runs[MAX_RUNS] = {0};
    f64v columns[EU_DPAS_MAX_DEPTH][2][2], rows[2][MAX_RUNS / SIMD_LANES * 2];
    u32v sums[EU_DPAS_MAX_ROWS];

    memcpy(runs, operands->rows, run_count * sizeof(*runs));
    for (unsigned word = 0; word < 2; word++) {
        for (size_t i = 0; i < MAX_RUNS; i += SIMD_LANES)
            widen_floats(simd_load(&runs[i], SIMD_BYTES) >> 16 * word, operands,
                         &rows[word][i / SIMD_LANES * 2]);
        for (size_t stage = 0; stage < stages; stage++)
            widen_floats(load_dwords(operands->columns, shape, stage, column) >> 16 * word,
                         operands, columns[stage][word]);
    }

    for (size_t row = 0; row < shape->rows; row++)
        sums[row] = load_dwords(operands->sums, shape, row, column);
    for (size_t stage = 0; stage < stages; stage++) {
        for (size_t row = 0; row < shape->rows; row++) {
            f64v low = simd_low_doubles((f32v)sums[row]), high = simd_high_doubles((f32v)sums[row]);

            for (unsigned word = 0; word < 2; word++) {
                f64v factor = (f64v)simd_broadcast((double *)rows[word] + row * stages + stage,
                                                   sizeof(double));

                low += factor * columns[stage][word][0];
                high += factor * columns[stage][word][1];
            }
            sums[row] = simd_floats(low, high);
        }
    }
    for (size_t row = 0; row < shape->rows; row++)
        simd_store(&operands->results[row * shape->columns + column], sums[row], SIMD_BYTES);
}

void EU_FOR_PATH(eu_multiply)(const struct eu_dpas_operands *operands)
{
    for (size_t column = 0; column < operands->shape.columns; column += SIMD_LANES) {
        if (eu_type_is_float(operands->row_type))
            multiply_words(operands, column);
        else
            multiply_bytes(operands, column);
    }
}
