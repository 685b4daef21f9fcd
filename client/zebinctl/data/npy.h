/* NumPy's .npy files. */
#pragma once

#include "zebinctl/data/element.h"
#include "zebinctl/data/shape.h"

struct npy {
    const struct scalar_type *scalar;
    struct shape shape; /* of scalars: a complex number is a last extent of 2 */
    bool big_endian;
    bool fortran_order;
    uint64_t data_offset;
};

bool npy_recognize(const uint8_t *file, uint64_t size);

/* Returns NULL, or what is wrong with the file. */
const char *npy_parse(struct npy *npy, const uint8_t *file, uint64_t size);

/* Whether the data is laid out as a GPU wants it. */
bool npy_is_native(const struct npy *npy);

/* The nth scalar in row-major order. */
long double npy_load(const struct npy *npy, const uint8_t *file, uint64_t index);

/* The header for an array, whose scalars follow it with no padding. */
const char *npy_header(struct element_type type, struct shape shape, size_t *size);
