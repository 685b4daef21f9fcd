/* SPDX-License-Identifier: MIT */
/* The sizes of a systolic matrix product, and its usual forms on host vectors. */
#pragma once

#include "soft/isa/instruction.h"

enum {
    EU_DPAS_MAX_ROWS = 8,
    EU_DPAS_MAX_DEPTH = 8,
    EU_DPAS_MAX_PER_STAGE = 8,
};

struct eu_dpas_shape {
    unsigned rows, columns, inner;
    unsigned per_stage; /* products that one stage of the pipeline adds at once */
};

static inline struct eu_dpas_shape eu_dpas_shape(const struct isa_instruction *instruction)
{
    unsigned bits =
        MAX(isa_type_bits(instruction->src[1].type), isa_type_bits(instruction->src[2].type));
    unsigned per_stage = 32 / MAX(bits, 32 / EU_DPAS_MAX_PER_STAGE);

    return (struct eu_dpas_shape){instruction->dpas.repeat, instruction->lanes,
                                  instruction->dpas.depth * per_stage, per_stage};
}

/* Factors that are both bytes, both hf or both bf, and sums of 32 bits. */
struct eu_dpas_operands {
    struct eu_dpas_shape shape;
    enum isa_type row_type, column_type;
    bool flushes_denormals;
    const uint8_t *rows, *columns;
    const uint8_t *sums; /* or NULL */
    uint32_t *results;
};

/* vector_dpas.c is compiled once for each path. The columns must fill a host vector. */
typedef void eu_multiplier(const struct eu_dpas_operands *operands);
eu_multiplier eu_multiply_portable, eu_multiply_avx2, eu_multiply_avx512;
