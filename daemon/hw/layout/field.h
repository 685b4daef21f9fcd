/* How a named field gets into and out of dwords. Every range check is here.
 *
 * A layout is a macro that lists its fields, each as
 *
 *     FIELD(name, kind, dword, high bit, low bit, generations)
 *
 * and MOVED in place of FIELD for another position of the same field. Bits from 32 on are in the
 * next dword. The kinds are:
 *
 *     FLAG     one bit
 *     MASK     a flag that sets all its bits, to let the field of the same name change
 *     NUMBER   up to 32 bits
 *     BITS     the same, but best read in hexadecimal
 *     QWORD    up to 64 bits
 *     OFFSET   bytes from a base: not shifted, so the bits below the field must be 0
 *     ADDRESS  the same, from 0. From Xe3p on, one that ends at bit 47 goes on to bit 63.
 */
#pragma once

#include <assert.h>

#include "hw/product.h"

enum hw_field_kind {
    HW_FIELD_FLAG,
    HW_FIELD_MASK,
    HW_FIELD_NUMBER,
    HW_FIELD_BITS,
    HW_FIELD_QWORD,
    HW_FIELD_OFFSET,
    HW_FIELD_ADDRESS,
};

#define HW_TYPE_FLAG bool
#define HW_TYPE_MASK bool
#define HW_TYPE_NUMBER uint32_t
#define HW_TYPE_BITS uint32_t
#define HW_TYPE_QWORD uint64_t
#define HW_TYPE_OFFSET uint64_t
#define HW_TYPE_ADDRESS uint64_t

/* Sets of generations. */
#define HW_IN_RANGE(first, last) ((2U << HW_ISA_##last) - (1U << HW_ISA_##first))
#define HW_IN_ALL HW_IN_RANGE(GEN8, LATEST)
#define HW_IN_FROM(first) HW_IN_RANGE(first, LATEST)
#define HW_IN_UNTIL(last) HW_IN_RANGE(GEN8, last)
#define HW_IN_ONLY(isa) HW_IN_RANGE(isa, isa)

struct hw_field {
    const char *name;
    enum hw_field_kind kind;
    uint8_t dword, high, low;
    uint16_t generations;
};

#define HW_INLINE static inline __attribute__((always_inline))

HW_INLINE bool hw_field_exists(struct hw_field field, enum hw_isa isa)
{
    return field.generations == HW_IN_ALL || (field.generations >> isa & 1);
}

HW_INLINE struct hw_field hw_field_on(struct hw_field field, enum hw_isa isa)
{
    if (field.kind == HW_FIELD_ADDRESS && field.high == 47 && HW_IN_FROM(XE3P) >> isa & 1)
        field.high = 63;
    return field;
}

HW_INLINE uint64_t hw_field_mask(struct hw_field field)
{
    return low_bits(field.high + 1) & ~low_bits(field.low);
}

HW_INLINE unsigned hw_field_shift(struct hw_field field)
{
    return field.kind == HW_FIELD_OFFSET || field.kind == HW_FIELD_ADDRESS ? 0 : field.low;
}

/* A client's value has been checked long before this, so one that does not fit is our bug. */
HW_INLINE void hw_field_put(struct hw_field field, uint32_t *dwords, uint64_t value)
{
    uint64_t mask = hw_field_mask(field);

    assert(!(value & ~(mask >> hw_field_shift(field))));
    if (field.kind == HW_FIELD_MASK)
        value = value ? mask : 0;
    else
        value <<= hw_field_shift(field);
    dwords[field.dword] |= (uint32_t)value;
    if (field.high >= 32)
        dwords[field.dword + 1] |= value >> 32;
}

HW_INLINE uint64_t hw_field_get(struct hw_field field, const uint32_t *dwords)
{
    uint64_t value = dwords[field.dword];

    if (field.high >= 32)
        value |= (uint64_t)dwords[field.dword + 1] << 32;
    return (value & hw_field_mask(field)) >> hw_field_shift(field);
}
