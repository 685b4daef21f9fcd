/* SPDX-License-Identifier: MIT */
/* The sizes of a systolic matrix product. */
#pragma once

#include "soft/isa/instruction.h"

enum {
    EU_DPAS_MAX_PER_STAGE = 8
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
