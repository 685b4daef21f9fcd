/* SPDX-License-Identifier: MIT */
/* Xe3p's instructions for 4-bit numbers, for one lane: converting to them, converting from them by
 * a table, and making random bits to round with. */
#include <math.h>

#include "soft/eu/lane.h"

#define NIBBLE_BITS 4
#define TABLE_LANES (1 << NIBBLE_BITS)
#define E2M1_MAX 6.0

bool eu_check_nibble_form(const struct isa_instruction *instruction, struct error *error)
{
    if (instruction->opcode == ISA_OP_SHFL &&
        (instruction->lanes < TABLE_LANES || isa_type_bits(instruction->src[1].type) > 32))
        return FAIL(error, ERROR_FAULT, NULL, "shfl takes %d lanes or more, of dwords",
                    TABLE_LANES);
    if (instruction->opcode != ISA_OP_DNSCL)
        return true;
    if (instruction->downscale.is_stochastic)
        return FAIL(error, ERROR_FAULT, NULL, "dnscl with stochastic rounding is not implemented");
    return instruction->downscale.from != ISA_TYPE_F ||
           FAIL(error, ERROR_FAULT, NULL, "dnscl from the type \"f\" is not implemented");
}

/* What is out of range is clamped. */
static uint32_t to_nibble(const struct isa_downscale *downscale, uint16_t bits)
{
    double value = eu_float_value(bits, downscale->from, EU_CONTROL_DENORMALS);

    if (downscale->to == ISA_TYPE_E2M1)
        value = copysign(fmin(fabs(value), E2M1_MAX), value);
    return eu_bits_from_float(value, downscale->to, false, EU_CONTROL_ROUNDS_TO_INTEGER) &
           low_bits(NIBBLE_BITS);
}

/* Each word of the result gets one byte, of two nibbles. */
static uint32_t downscale(const struct eu_lanes *lanes, unsigned lane)
{
    const struct isa_downscale *downscale = &lanes->instruction->downscale;
    uint32_t result = 0;

    for (unsigned source = 0; source < 2; source++) {
        for (unsigned half = 0; half < 2; half++) {
            unsigned word = downscale->interleaves ? half : source;
            unsigned nibble = downscale->interleaves ? source : half;

            result |= to_nibble(downscale, lanes->sources[source][lane] >> half * 16)
                      << (word * 16 + downscale->fills_odd_bytes * 8 + nibble * NIBBLE_BITS);
        }
    }
    return result;
}

/* One step of each shift register, in Galois's form. */
static uint32_t step_registers(unsigned bits, uint32_t states, uint32_t polynomials)
{
    uint32_t result = 0;

    for (unsigned low = 0; low < 32; low += bits) {
        uint32_t mask = low_bits(bits) << low;

        result |= ((states & mask) >> 1 ^ (states >> low & 1 ? polynomials : 0)) & mask;
    }
    return result;
}

/* Each nibble of src1 chooses the lane of src0 that gives one field of the result. */
static uint32_t look_up(const struct eu_lanes *lanes, unsigned lane)
{
    const unsigned count = isa_type_bits(lanes->source_types[1]) / NIBBLE_BITS, bits = 32 / count;
    const uint64_t *table = &lanes->sources[0][align_down(lane, TABLE_LANES)];
    uint32_t result = 0;

    for (unsigned i = 0; i < count; i++)
        result |= table[(lanes->sources[1][lane] >> i * NIBBLE_BITS) % TABLE_LANES] &
                  low_bits(bits) << i * bits;
    return result;
}

uint32_t eu_nibble_result(const struct eu_lanes *lanes, unsigned lane)
{
    switch (lanes->instruction->opcode) {
    case ISA_OP_DNSCL:
        return downscale(lanes, lane);
    case ISA_OP_LFSR:
        return step_registers(lanes->instruction->lfsr_bits, lanes->sources[0][lane],
                              lanes->sources[1][lane]);
    default:
        return look_up(lanes, lane);
    }
}
