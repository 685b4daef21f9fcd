#include "base/half.h"

#include <math.h>

enum {
    SIGN = 0x8000,
    FRACTION_BITS = 10,
    HIDDEN_BIT = 1 << FRACTION_BITS,
    INFINITE = 0x1f << FRACTION_BITS,
    QUIET = HIDDEN_BIT >> 1,
    SMALLEST_EXPONENT = -14,
};

float half_to_float(uint16_t half)
{
    int field = (half & INFINITE) >> FRACTION_BITS, fraction = half & (HIDDEN_BIT - 1);
    float magnitude;

    if ((half & INFINITE) == INFINITE)
        magnitude = fraction ? NAN : INFINITY;
    else if (field == 0)
        magnitude = ldexpf(fraction, SMALLEST_EXPONENT - FRACTION_BITS);
    else
        magnitude = ldexpf(fraction | HIDDEN_BIT, field - 1 + SMALLEST_EXPONENT - FRACTION_BITS);
    return half & SIGN ? -magnitude : magnitude;
}

uint16_t half_from_double(double value)
{
    uint16_t sign = signbit(value) ? SIGN : 0;
    double magnitude = fabs(value);

    if (isnan(value))
        return sign | INFINITE | QUIET;
    if (magnitude >= 0x1p16)
        return sign | INFINITE;

    int exponent = magnitude < 0x1p-14 ? SMALLEST_EXPONENT : ilogb(magnitude);
    double scaled = ldexp(magnitude, FRACTION_BITS - exponent);
    int significand = (int)scaled;
    double rest = scaled - significand;
    significand += rest > 0.5 || (rest == 0.5 && significand & 1);
    /* The hidden bit, and a carry out of rounding, add to the exponent's field. */
    return sign | (((exponent - SMALLEST_EXPONENT) << FRACTION_BITS) + significand);
}
