#include "zebinctl/data/element.h"

#include <ctype.h>
#include <errno.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/half.h"
#include "base/text.h"
#include "zebinctl/process_arena.h"

_Static_assert(LDBL_MANT_DIG >= 64, "a long double must hold any 64-bit integer");

enum {
    NUMBER_MAX_LENGTH = 128
};

static const struct scalar_type scalar_types[] = {
    {"char", "int8", SCALAR_SIGNED, 1, "snorm_int8"},
    {"uchar", "uint8", SCALAR_UNSIGNED, 1, "unorm_int8"},
    {"short", "int16", SCALAR_SIGNED, 2, "snorm_int16"},
    {"ushort", "uint16", SCALAR_UNSIGNED, 2, "unorm_int16"},
    {"int", "int32", SCALAR_SIGNED, 4, "signed_int32"},
    {"uint", "uint32", SCALAR_UNSIGNED, 4, "unsigned_int32"},
    {"long", "int64", SCALAR_SIGNED, 8, NULL},
    {"ulong", "uint64", SCALAR_UNSIGNED, 8, NULL},
    {"half", "float16", SCALAR_FLOAT, 2, "half_float"},
    {"float", "float32", SCALAR_FLOAT, 4, "float"},
    {"double", "float64", SCALAR_FLOAT, 8, NULL},
};

const struct scalar_type *scalar_type_of(enum scalar_kind kind, unsigned size)
{
    for (size_t i = 0; i < ARRAY_SIZE(scalar_types); i++)
        if (scalar_types[i].kind == kind && scalar_types[i].size == size)
            return &scalar_types[i];
    return NULL;
}

static const char *after_prefix(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

const struct scalar_type *scalar_type_by_numpy_name(const char *name)
{
    for (size_t i = 0; i < ARRAY_SIZE(scalar_types); i++) {
        const char *suffix = after_prefix(name, scalar_types[i].numpy_name);

        if (suffix && (!*suffix || strcmp(suffix, "_t") == 0))
            return &scalar_types[i];
    }
    return NULL;
}

struct element_type element_type_by_name(const char *name)
{
    static const char *const widths[] = {
        [1] = "", [2] = "2", [3] = "3", [4] = "4", [8] = "8", [16] = "16",
    };

    for (size_t i = 0; i < ARRAY_SIZE(scalar_types); i++) {
        const char *width = after_prefix(name, scalar_types[i].name);

        for (unsigned lanes = 1; width && lanes < ARRAY_SIZE(widths); lanes++)
            if (widths[lanes] && strcmp(width, widths[lanes]) == 0)
                return (struct element_type){&scalar_types[i], lanes};
    }
    const struct scalar_type *scalar = scalar_type_by_numpy_name(name);
    return (struct element_type){scalar, scalar ? 1 : 0};
}

struct element_type element_type_of_parameter(const char *type_name)
{
    if (!type_name)
        return (struct element_type){0};
    type_name = after_prefix(type_name, "atomic_") ?: type_name;
    size_t length = strcspn(type_name, "*");
    if (strcmp(type_name + length, "*") != 0 && type_name[length])
        return (struct element_type){0};
    return element_type_by_name(arena_strndup(&process_arena, type_name, length));
}

const char *element_type_near_name(const char *name)
{
    struct near_name search = {.given = name};

    for (size_t i = 0; i < ARRAY_SIZE(scalar_types); i++)
        near_name_offer(&search, scalar_types[i].name);
    return search.best;
}

const char *element_type_name(struct element_type type)
{
    if (type.lanes == 1)
        return type.scalar->name;
    return arena_printf(&process_arena, "%s%u", type.scalar->name, type.lanes);
}

size_t element_size(struct element_type type)
{
    return type.scalar->size * (type.lanes == 3 ? 4 : type.lanes);
}

uint64_t element_scalar_offset(struct element_type type, uint64_t index)
{
    return (type.lanes == 3 ? index + index / 3 : index) * type.scalar->size;
}

/* The host is little-endian, as the GPU is. */
union scalar_bits {
    uint64_t integer;
    uint16_t half;
    float single;
    double twice;
};

long double scalar_load(const struct scalar_type *type, const void *bytes)
{
    union scalar_bits bits = {0};
    unsigned unused_bits = 64 - 8 * type->size;

    memcpy(&bits, bytes, type->size);
    if (type->kind == SCALAR_UNSIGNED)
        return bits.integer;
    if (type->kind == SCALAR_SIGNED)
        return (int64_t)(bits.integer << unused_bits) >> unused_bits;
    return type->size == 2 ? half_to_float(bits.half) : type->size == 4 ? bits.single : bits.twice;
}

static bool store_float(const struct scalar_type *type, long double value, void *bytes)
{
    union scalar_bits bits;

    if (type->size == 2)
        bits.half = half_from_double((double)value);
    else if (type->size == 4)
        bits.single = (float)value;
    else
        bits.twice = (double)value;
    memcpy(bytes, &bits, type->size);
    return !isfinite(value) || isfinite(scalar_load(type, bytes));
}

static long double integer_maximum(const struct scalar_type *type)
{
    return low_bits(8 * type->size - (type->kind == SCALAR_SIGNED));
}

static long double integer_minimum(const struct scalar_type *type)
{
    return type->kind == SCALAR_SIGNED ? -integer_maximum(type) - 1 : 0;
}

bool scalar_store(const struct scalar_type *type, long double value, void *bytes)
{
    if (type->kind == SCALAR_FLOAT)
        return store_float(type, value, bytes);
    if (!(value >= integer_minimum(type) && value <= integer_maximum(type)))
        return false;

    uint64_t integer = value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value;
    memcpy(bytes, &integer, type->size);
    return scalar_load(type, bytes) == value;
}

/* Respells YAML's ".inf" and "1_000", and C's "2.5f", as strtod takes them. */
static bool respell(const char *text, char out[NUMBER_MAX_LENGTH + 1])
{
    size_t length = 0;

    for (const char *at = text; *at; at++) {
        bool separator = *at == '_' && at > text && isxdigit((unsigned char)at[-1]);
        bool yaml_dot = *at == '.' && (!strcasecmp(at, ".inf") || !strcasecmp(at, ".nan"));
        bool c_suffix = strcasecmp(at, "f") == 0 && strchr(text, '.') && !strpbrk(text, "xXnN");

        if (length == NUMBER_MAX_LENGTH)
            return false;
        if (!separator && !yaml_dot && !c_suffix)
            out[length++] = *at;
    }
    out[length] = '\0';
    return length > 0;
}

/* Rounds once, straight to a float of `size` bytes; any other size gets a long double. */
static bool parse_as(const char *text, unsigned size, long double *value)
{
    char spelling[NUMBER_MAX_LENGTH + 1], *end;

    if (!respell(text, spelling))
        return false;
    errno = 0;
    if (size == sizeof(float))
        *value = strtof(spelling, &end);
    else if (size == sizeof(double))
        *value = strtod(spelling, &end);
    else
        *value = strtold(spelling, &end);
    if (errno == ERANGE && isinf(*value))
        *value = copysignl(LDBL_MAX, *value);
    return *end == '\0';
}

bool number_parse(const char *text, long double *value)
{
    return parse_as(text, 0, value);
}

const char *scalar_parse(const struct scalar_type *type, const char *text, void *bytes)
{
    long double value;

    if (!parse_as(text, type->kind == SCALAR_FLOAT ? type->size : 0, &value))
        return "is not a number";
    if (scalar_store(type, value, bytes))
        return NULL;
    if (type->kind == SCALAR_FLOAT)
        return arena_printf(&process_arena, "is too large for %s", type->name);
    /* Hexadecimal spells bits, so 0xffffffff is an int. */
    if (strncasecmp(text, "0x", 2) == 0 &&
        scalar_store(scalar_type_of(SCALAR_UNSIGNED, type->size), value, bytes))
        return NULL;
    return arena_printf(&process_arena, "does not fit %s, a whole number from %.0Lf to %.0Lf",
                        type->name, integer_minimum(type), integer_maximum(type));
}

void scalar_format(const struct scalar_type *type, const void *bytes, char out[SCALAR_TEXT_BYTES])
{
    long double value = scalar_load(type, bytes);
    bool plain_whole = fabsl(value) < 1e9L && value == truncl(value);

    if (type->kind != SCALAR_FLOAT || plain_whole || !isfinite(value)) {
        snprintf(out, SCALAR_TEXT_BYTES, "%.0Lf", isnan(value) ? fabsl(value) : value);
        return;
    }
    /* %g drops trailing zeros, so the search can start at the digits that always survive. */
    int digits = type->size == sizeof(double) ? DBL_DIG : type->size == sizeof(float) ? FLT_DIG : 3;
    for (; digits <= DBL_DECIMAL_DIG; digits++) {
        union scalar_bits again;

        snprintf(out, SCALAR_TEXT_BYTES, "%.*g", digits, (double)value);
        if (!scalar_parse(type, out, &again) && memcmp(&again, bytes, type->size) == 0)
            return;
    }
}
