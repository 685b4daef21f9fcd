/* Builds the vector operations for one instruction: operands are loaded into packed lanes of 32 or
 * 64 bits, combined, and stored. Whatever cannot be done only sets `failed`. */
#pragma once

#include "soft/eu/vector.h"

struct eu_lowering {
    struct eu_builder *builder;
    const struct isa_instruction *instruction;
    uint32_t control; /* eu_effective_control() */
    enum eu_mask mask;
    unsigned temporaries;
    struct eu_op *producer; /* of the latest value, while nothing has read it */
    enum eu_map producer_map;
    enum eu_shape producer_shape;
    struct eu_op *high_write; /* to an accumulator's upper halves */
    bool failed;
};

struct eu_value {
    enum eu_value_kind {
        EU_VALUE_NONE,
        EU_VALUE_VECTOR,
        EU_VALUE_SCALAR, /* the same in every lane */
        EU_VALUE_IMMEDIATE,
    } kind;
    uint8_t lane_bytes;
    uint16_t offset; /* in struct eu_registers */
    uint64_t immediate;
};

static inline struct eu_value eu_constant(uint64_t bits, unsigned lane_bytes)
{
    return (struct eu_value){EU_VALUE_IMMEDIATE, lane_bytes,
                             .immediate = bits & low_bits(lane_bytes * 8)};
}

static inline struct eu_value eu_give_up(struct eu_lowering *lowering)
{
    lowering->failed = true;
    return eu_constant(0, sizeof(uint32_t));
}

/* The operation is lowering->producer afterwards, for the caller to add to. */
struct eu_value eu_apply3(struct eu_lowering *lowering, enum eu_map map, struct eu_value a,
                          struct eu_value b, struct eu_value c);

static inline struct eu_value eu_apply2(struct eu_lowering *lowering, enum eu_map map,
                                        struct eu_value a, struct eu_value b)
{
    return eu_apply3(lowering, map, a, b, (struct eu_value){0});
}

static inline struct eu_value eu_apply1(struct eu_lowering *lowering, enum eu_map map,
                                        struct eu_value value)
{
    return eu_apply2(lowering, map, (struct eu_value){0}, value);
}

/* A field of 32-bit lanes, extended. */
struct eu_value eu_extract(struct eu_lowering *lowering, struct eu_value value, unsigned shift,
                           unsigned bits, bool is_signed);

/* To lanes of another size, by dropping upper halves or by extending. */
struct eu_value eu_resize(struct eu_lowering *lowering, struct eu_value value, unsigned lane_bytes,
                          bool is_signed);

struct eu_outcome {
    struct eu_op *op;
    struct eu_value lanes; /* all ones or zeros; the opposite of the flag if op->inverted */
};

/* Sets the flag of the enabled lanes to whether `a condition b`, where both are of `type`, which
 * has 32 or 64 bits. */
struct eu_outcome eu_test(struct eu_lowering *lowering, enum isa_condition condition,
                          enum isa_type type, struct eu_value a, struct eu_value b);

/* An operand's bits, extended to at least 32 if it is narrower. Modifiers are not applied. */
struct eu_value eu_load(struct eu_lowering *lowering, const struct isa_operand *operand);

/* The same for an integer, extended to 64 bits. */
struct eu_value eu_load_extended(struct eu_lowering *lowering, const struct isa_operand *operand);

struct eu_value eu_shift_left(struct eu_lowering *lowering, struct eu_value value,
                              struct eu_value count);

/* Writes the low bits of each enabled lane. Returns where the value can be read from now on. */
struct eu_value eu_store(struct eu_lowering *lowering, const struct isa_operand *operand,
                         struct eu_value value);

/* The same, for packed lanes at an offset in struct eu_registers. */
struct eu_value eu_store_packed(struct eu_lowering *lowering, unsigned offset,
                                struct eu_value value);

/* Room for a value, which lasts until the end of the instruction. */
unsigned eu_temporary(struct eu_lowering *lowering);

/* The distance between an operand's lanes, in elements; -1 if it is not the same throughout. */
int eu_operand_stride(const struct isa_operand *operand, unsigned lanes);
