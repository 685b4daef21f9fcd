/* The extents of an array, slowest first, as NumPy orders them. */
#pragma once

#include "base/macro.h"

enum {
    SHAPE_MAX_RANK = 8
};

/* A rank of 0 means that the shape is not known. */
struct shape {
    unsigned rank;
    uint64_t extents[SHAPE_MAX_RANK + 1]; /* one more for a vector's lanes */
};

static inline struct shape shape_of_count(uint64_t count)
{
    return (struct shape){.rank = 1, .extents = {count}};
}

/* UINT64_MAX if the product overflows. */
static inline uint64_t shape_count(const struct shape *shape)
{
    uint64_t count = 1;

    for (unsigned i = 0; i < shape->rank; i++)
        if (__builtin_mul_overflow(count, shape->extents[i], &count))
            return UINT64_MAX;
    return count;
}

/* Axis 0 is x, the fastest. */
static inline uint64_t shape_along(const struct shape *shape, unsigned axis)
{
    return axis < shape->rank ? shape->extents[shape->rank - 1 - axis] : 1;
}

/* Turns a shape of scalars into one of vectors, if its rows hold whole vectors. */
static inline bool shape_gather_lanes(struct shape *shape, unsigned lanes)
{
    uint64_t *last = &shape->extents[shape->rank - 1];

    if (*last % lanes)
        return false;
    *last /= lanes;
    if (lanes > 1 && *last == 1 && shape->rank > 1)
        shape->rank--;
    return shape->rank <= SHAPE_MAX_RANK;
}
