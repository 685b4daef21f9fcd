/* Atomic operations, for untyped and typed messages alike. */
#pragma once

#include "base/macro.h"

enum soft_atomic {
    SOFT_ATOMIC_NONE,
    /* With no source. */
    SOFT_ATOMIC_LOAD,
    SOFT_ATOMIC_INCREMENT,
    SOFT_ATOMIC_DECREMENT,
    SOFT_ATOMIC_PREDECREMENT, /* returns the new value */
    /* With one. */
    SOFT_ATOMIC_STORE,
    SOFT_ATOMIC_ADD,
    SOFT_ATOMIC_SUBTRACT,
    SOFT_ATOMIC_REVERSE_SUBTRACT,
    SOFT_ATOMIC_AND,
    SOFT_ATOMIC_OR,
    SOFT_ATOMIC_XOR,
    SOFT_ATOMIC_SIGNED_MIN,
    SOFT_ATOMIC_SIGNED_MAX,
    SOFT_ATOMIC_UNSIGNED_MIN,
    SOFT_ATOMIC_UNSIGNED_MAX,
    SOFT_ATOMIC_FLOAT_ADD,
    SOFT_ATOMIC_FLOAT_SUBTRACT,
    SOFT_ATOMIC_FLOAT_MIN,
    SOFT_ATOMIC_FLOAT_MAX,
    SOFT_ATOMIC_BFLOAT_ADD,
    SOFT_ATOMIC_BFLOAT_SUBTRACT,
    SOFT_ATOMIC_BFLOAT_MIN,
    SOFT_ATOMIC_BFLOAT_MAX,
    /* With two: the value to compare with, and the one to store. */
    SOFT_ATOMIC_COMPARE_EXCHANGE,
    SOFT_ATOMIC_FLOAT_COMPARE_EXCHANGE,
    SOFT_ATOMIC_BFLOAT_COMPARE_EXCHANGE,
};

/* From bits 11:8 of a legacy integer message's descriptor, and from LSC's opcode. Both give
 * SOFT_ATOMIC_NONE for any other value. */
enum soft_atomic soft_atomic_from_legacy(unsigned encoding);
enum soft_atomic soft_atomic_from_lsc(unsigned opcode);

static inline unsigned soft_atomic_source_count(enum soft_atomic operation)
{
    return (operation >= SOFT_ATOMIC_STORE) + (operation >= SOFT_ATOMIC_COMPARE_EXCHANGE);
}

/* On 2, 4 or 8 aligned bytes. Returns what the message does, which is mostly the old value. */
uint64_t soft_atomic_apply(enum soft_atomic operation, unsigned bytes, void *host, uint64_t first,
                           uint64_t second);
