/* What the general path hands to the code for one lane's arithmetic. */
#pragma once

#include "soft/eu/number.h"

struct eu_lanes {
    const struct isa_instruction *instruction;
    uint32_t control;
    enum isa_type execution_type, accumulator_type;
    enum isa_type source_types[3];
    uint64_t sources[3][EU_MAX_LANES];

    /* An integer is whole, with its upper half; a float is the bits of `accumulator_type`. It holds
     * the implicit source, and then the result before it is cut to the destination's type. */
    uint64_t accumulator[EU_MAX_LANES];
    uint64_t results[EU_MAX_LANES];
    uint64_t second_results[EU_MAX_LANES];

    /* For a macro, as in the macro accumulators. */
    int16_t source_exponents[3][EU_MAX_LANES], result_exponents[EU_MAX_LANES];
};

/* Each sets the lane's result and accumulator, and returns whether the condition holds. */
bool eu_integer_lane(struct eu_lanes *lanes, unsigned lane);
bool eu_float_lane(struct eu_lanes *lanes, unsigned lane);
/* For madm, math.invm and math.rsqtm. */
bool eu_macro_lane(struct eu_lanes *lanes, unsigned lane);

/* dnscl, lfsr and shfl, which work on the fields of a dword. Any other passes the check. */
bool eu_check_nibble_form(const struct isa_instruction *instruction, struct error *error);
uint32_t eu_nibble_result(const struct eu_lanes *lanes, unsigned lane);

bool eu_has_integer_form(const struct isa_instruction *instruction);
bool eu_has_float_form(const struct isa_instruction *instruction);

/* A source's value after its modifiers. */
eu_integer eu_integer_source(const struct eu_lanes *lanes, unsigned source, unsigned lane);
double eu_float_source(const struct eu_lanes *lanes, unsigned source, unsigned lane);

bool eu_compare_integers(enum isa_condition condition, eu_integer a, eu_integer b);
bool eu_compare_floats(enum isa_condition condition, double a, double b);

/* Whether the condition holds between the lane's result and zero. */
bool eu_test_result(const struct eu_lanes *lanes, unsigned lane);

/* The extended math unit, for the functions that take floats. */
float eu_math(enum isa_math function, float a, float b);
