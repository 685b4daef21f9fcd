/* IEEE 754 half precision. */
#pragma once

#include <stdint.h>

float half_to_float(uint16_t half);

/* Rounds once, to the nearest value and ties to even, whatever the rounding mode is. */
uint16_t half_from_double(double value);
