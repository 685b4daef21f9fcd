#include "soft/eu/number.h"

#include <fenv.h>
#include <float.h>
#include <limits.h>
#include <math.h>
#include <string.h>

struct float_format {
    uint8_t exponent_bits, fraction_bits;
    uint8_t padding_bits;  /* below the fraction */
    bool finite;           /* the top exponent holds numbers, and only all ones is NaN */
    bool lacks_nan;        /* even that is a number */
    uint16_t denormal_bit; /* in cr0.0; 0 if denormals are always kept */
};

static const struct float_format formats[ISA_TYPE_COUNT] = {
    [ISA_TYPE_DF] = {.exponent_bits = 11,
                     .fraction_bits = 52,
                     .denormal_bit = EU_CONTROL_DOUBLE_DENORMALS},
    [ISA_TYPE_F] = {.exponent_bits = 8,
                    .fraction_bits = 23,
                    .denormal_bit = EU_CONTROL_FLOAT_DENORMALS},
    [ISA_TYPE_HF] = {.exponent_bits = 5,
                     .fraction_bits = 10,
                     .denormal_bit = EU_CONTROL_HALF_DENORMALS},
    [ISA_TYPE_TF32] = {.exponent_bits = 8, .fraction_bits = 10, .padding_bits = 13},
    [ISA_TYPE_BF] = {.exponent_bits = 8, .fraction_bits = 7},
    [ISA_TYPE_BF8] = {.exponent_bits = 5, .fraction_bits = 2},
    [ISA_TYPE_HF8] = {.exponent_bits = 4, .fraction_bits = 3, .finite = true},
    [ISA_TYPE_E2M1] = {.exponent_bits = 2, .fraction_bits = 1, .finite = true, .lacks_nan = true},
};

bool eu_type_is_float(enum isa_type type)
{
    return formats[type].exponent_bits;
}

bool eu_type_is_signed(enum isa_type type)
{
    return type == ISA_TYPE_B || type == ISA_TYPE_W || type == ISA_TYPE_D || type == ISA_TYPE_Q ||
           type == ISA_TYPE_S4 || type == ISA_TYPE_S2;
}

unsigned eu_fraction_bits(enum isa_type type)
{
    return formats[type].fraction_bits;
}

bool eu_keeps_denormals(enum isa_type type, uint32_t control)
{
    return !(formats[type].denormal_bit & ~control);
}

eu_integer eu_type_max(enum isa_type type)
{
    return low_bits(isa_type_bits(type)) >> eu_type_is_signed(type);
}

eu_integer eu_type_min(enum isa_type type)
{
    return eu_type_is_signed(type) ? -eu_type_max(type) - 1 : 0;
}

eu_integer eu_integer_value(uint64_t bits, enum isa_type type)
{
    eu_integer value = bits & low_bits(isa_type_bits(type));

    return value > eu_type_max(type) ? value + 2 * eu_type_min(type) : value;
}

void eu_set_host_rounding(enum eu_rounding rounding)
{
    static const int modes[] = {
        [EU_ROUND_TO_EVEN] = FE_TONEAREST,
        [EU_ROUND_UP] = FE_UPWARD,
        [EU_ROUND_DOWN] = FE_DOWNWARD,
        [EU_ROUND_TO_ZERO] = FE_TOWARDZERO,
    };

    fesetround(modes[rounding]);
}

static int min_exponent(const struct float_format *format)
{
    return 2 - (1 << (format->exponent_bits - 1));
}

/* The magnitude that follows the largest number: infinity, or NaN in a finite format. */
static uint64_t overflow_magnitude(const struct float_format *format)
{
    return format->finite
               ? low_bits(format->exponent_bits + format->fraction_bits) + format->lacks_nan
               : low_bits(format->exponent_bits) << format->fraction_bits;
}

static uint64_t flush_denormal(uint64_t bits, enum isa_type type, uint32_t control)
{
    const struct float_format *format = &formats[type];
    uint64_t exponent = bits >> format->fraction_bits & low_bits(format->exponent_bits);

    if (exponent || eu_keeps_denormals(type, control))
        return bits;
    return bits & ~low_bits(format->fraction_bits);
}

/* Quicker than ldexp, for the exponents of narrow formats. */
static double power_of_two(int exponent)
{
    uint64_t bits = (uint64_t)(exponent + DBL_MAX_EXP - 1) << (DBL_MANT_DIG - 1);
    double value;

    memcpy(&value, &bits, sizeof(value));
    return value;
}

static double decode_narrow(uint64_t bits, const struct float_format *format)
{
    unsigned magnitude_bits = format->exponent_bits + format->fraction_bits;
    uint64_t magnitude = bits >> format->padding_bits & low_bits(magnitude_bits);
    double sign = bits >> format->padding_bits >> magnitude_bits & 1 ? -1 : 1;

    if (magnitude >= overflow_magnitude(format))
        return copysign(magnitude == overflow_magnitude(format) && !format->finite ? INFINITY : NAN,
                        sign);

    /* Above the denormals, the lowest bit of the exponent stands for the hidden bit. */
    uint64_t binade = MAX(magnitude >> format->fraction_bits, 1) - 1;
    return sign * (int)(magnitude - (binade << format->fraction_bits)) *
           power_of_two((int)binade + min_exponent(format) - format->fraction_bits);
}

static bool overflows_to_infinity(double value)
{
    int mode = fegetround();

    return isinf(value) || mode == FE_TONEAREST || mode == (value < 0 ? FE_DOWNWARD : FE_UPWARD);
}

static uint64_t encode_narrow(double value, const struct float_format *format)
{
    uint64_t sign = signbit(value) != 0, magnitude = overflow_magnitude(format);

    if (isnan(value)) {
        magnitude |= UINT64_C(1) << (format->fraction_bits - 1);
    } else if (isfinite(value)) {
        int exponent = MAX(value ? ilogb(value) : INT_MIN, min_exponent(format));
        uint64_t units = fabs(nearbyint(value * power_of_two(format->fraction_bits - exponent)));
        uint64_t binade = exponent - min_exponent(format);

        magnitude = MIN((binade << format->fraction_bits) + units,
                        magnitude - !overflows_to_infinity(value));
    }
    return (sign << (format->exponent_bits + format->fraction_bits) | magnitude)
           << format->padding_bits;
}

double eu_float_value(uint64_t bits, enum isa_type type, uint32_t control)
{
    bits = flush_denormal(bits, type, control);
    if (type == ISA_TYPE_DF) {
        double value;
        memcpy(&value, &bits, sizeof(value));
        return value;
    }
    if (type == ISA_TYPE_F) {
        float value;
        memcpy(&value, &bits, sizeof(value));
        return value;
    }
    return decode_narrow(bits, &formats[type]);
}

/* Clamped, with NaN as 0, and towards zero unless cr0 asks for the rounding mode. */
static uint64_t convert_to_integer(double value, enum isa_type type, uint32_t control)
{
    if (isnan(value))
        return 0;
    if (control & EU_CONTROL_ROUNDS_TO_INTEGER)
        value = nearbyint(value);
    return eu_bits_from_integer((eu_integer)CLAMP(value, -0x1p64, 0x1p64), type, true, 0);
}

uint64_t eu_bits_from_float(double value, enum isa_type type, bool saturate, uint32_t control)
{
    uint64_t bits = 0;

    if (!eu_type_is_float(type))
        return convert_to_integer(value, type, control);
    if (saturate)
        value = value > 0 ? MIN(value, 1) : 0;

    if (type == ISA_TYPE_DF) {
        memcpy(&bits, &value, sizeof(value));
    } else if (type == ISA_TYPE_F) {
        float narrow = (float)value;
        memcpy(&bits, &narrow, sizeof(narrow));
    } else {
        bits = encode_narrow(value, &formats[type]);
    }
    return flush_denormal(bits, type, control);
}

/* Keeps a trace of the bits that a double has no room for, so that a second rounding, to a
 * narrower type, gives what a single one would. */
static double round_to_odd(eu_integer value)
{
    unsigned __int128 magnitude = value < 0 ? -(unsigned __int128)value : (unsigned __int128)value;
    int shift = 0;

    for (; magnitude >> DBL_MANT_DIG; shift++)
        magnitude = magnitude >> 1 | (magnitude & 1);
    return copysign(ldexp((double)(int64_t)magnitude, shift), value < 0 ? -1 : 1);
}

uint64_t eu_bits_from_integer(eu_integer value, enum isa_type type, bool saturate, uint32_t control)
{
    if (eu_type_is_float(type))
        return eu_bits_from_float(type == ISA_TYPE_DF && value ? (double)value
                                                               : round_to_odd(value),
                                  type, saturate, control);
    if (saturate)
        value = CLAMP(value, eu_type_min(type), eu_type_max(type));
    return (uint64_t)value & low_bits(isa_type_bits(type));
}
