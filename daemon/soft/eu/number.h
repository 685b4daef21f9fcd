/* The EU's data types: from their bits to exact values, and back. */
#pragma once

#include "soft/eu/thread.h"

/* Holds every operand after its modifiers, and every sum and product that an instruction forms. */
typedef __int128 eu_integer;

bool eu_type_is_float(enum isa_type type);
bool eu_type_is_signed(enum isa_type type);

eu_integer eu_type_min(enum isa_type type);
eu_integer eu_type_max(enum isa_type type);

eu_integer eu_integer_value(uint64_t bits, enum isa_type type);

/* `control` is cr0.0, which says whether denormals count as zero, and how floats become
 * integers. */
double eu_float_value(uint64_t bits, enum isa_type type, uint32_t control);

/* Both convert to any type. They round as the host is set to: see eu_set_host_rounding(). */
uint64_t eu_bits_from_integer(eu_integer value, enum isa_type type, bool saturate,
                              uint32_t control);
uint64_t eu_bits_from_float(double value, enum isa_type type, bool saturate, uint32_t control);

/* The bits after the point, in a floating-point type. */
unsigned eu_fraction_bits(enum isa_type type);
bool eu_keeps_denormals(enum isa_type type, uint32_t control);

static inline enum eu_rounding eu_control_rounding(uint32_t control)
{
    return (control & EU_CONTROL_ROUNDING) >> EU_CONTROL_ROUNDING_SHIFT;
}

/* Between instructions, the host always rounds to even. */
void eu_set_host_rounding(enum eu_rounding rounding);
