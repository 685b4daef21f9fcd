/* OpenCL's scalar and vector types, and numbers of those types as text. */
#pragma once

#include "base/macro.h"

enum scalar_kind {
    SCALAR_SIGNED,
    SCALAR_UNSIGNED,
    SCALAR_FLOAT,
};

struct scalar_type {
    const char *name;
    const char *numpy_name;
    enum scalar_kind kind;
    unsigned size;
    const char *image_channel; /* what an image of this type has, unless told otherwise */
};

/* `scalar` is NULL when the type is not known. */
struct element_type {
    const struct scalar_type *scalar;
    unsigned lanes;
};

enum {
    ELEMENT_MAX_BYTES = 128,
    SCALAR_TEXT_BYTES = 32
};

const struct scalar_type *scalar_type_of(enum scalar_kind kind, unsigned size);
/* "uint8", or C's "uint8_t". */
const struct scalar_type *scalar_type_by_numpy_name(const char *name);

/* Takes "float4", "uint8_t" or NumPy's "float32". As in OpenCL, "int8" is eight ints. */
struct element_type element_type_by_name(const char *name);
/* The type of a parameter or, for a pointer, of what it points to. The name may be NULL. */
struct element_type element_type_of_parameter(const char *type_name);
const char *element_type_near_name(const char *name);
const char *element_type_name(struct element_type type);

/* A vector of three takes the room of four. */
size_t element_size(struct element_type type);
/* Where the nth scalar of an array is, counting only the lanes in use. */
uint64_t element_scalar_offset(struct element_type type, uint64_t index);

/* A long double holds every value of every type exactly. */
long double scalar_load(const struct scalar_type *type, const void *bytes);
/* False if the type has no such value. Floats are rounded. */
bool scalar_store(const struct scalar_type *type, long double value, void *bytes);

/* Decimal or hexadecimal, "nan" and "inf" as C or YAML spell them. */
bool number_parse(const char *text, long double *value);
/* Returns NULL, or why the text is not of this type. */
const char *scalar_parse(const struct scalar_type *type, const char *text, void *bytes);
/* The shortest text that reads back as the same value. */
void scalar_format(const struct scalar_type *type, const void *bytes, char out[SCALAR_TEXT_BYTES]);
