/* What one instruction is lowered to: operands are loaded into lanes of 32 or 64 bits, combined by
 * maps, and stored. A backend carries that out. Whatever cannot be done only sets `failed`. */
#pragma once

#include "soft/eu/vector.h"

struct eu_lowering {
    const struct eu_backend *backend;
    const struct eu_target *target;
    const struct isa_instruction *instruction;
    uint32_t control;       /* eu_effective_control() */
    bool completes_product; /* eu_completes_product() */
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
    void *handle;    /* for a backend whose values are not in registers */
    uint64_t immediate;
};

#define EU_NO_VALUE ((struct eu_value){0})

struct eu_outcome {
    struct eu_value lanes; /* all ones where the condition holds, and else zeros */
    bool is_inverted;      /* or the other way round */
};

/* What a lane has above an operand's own bits. */
enum eu_extension {
    EU_EXTEND_ANYHOW,
    EU_EXTEND_TO_32, /* by its type, if it is narrower */
    EU_EXTEND_TO_64, /* of an integer */
};

struct eu_backend {
    /* Modifiers are not applied. */
    struct eu_value (*load)(struct eu_lowering *lowering, const struct isa_operand *operand,
                            enum eu_extension extension);
    /* Writes the low bits of each enabled lane. Returns where the value can be read from now on. */
    struct eu_value (*store)(struct eu_lowering *lowering, const struct isa_operand *operand,
                             struct eu_value value);
    struct eu_value (*apply)(struct eu_lowering *lowering, enum eu_map map, struct eu_detail detail,
                             struct eu_value a, struct eu_value b, struct eu_value c);
    /* Sets the flag of the enabled lanes, or a csel's choice, to whether `a condition b`. Both are
     * of `type`, which has 32 or 64 bits. */
    struct eu_outcome (*test)(struct eu_lowering *lowering, enum isa_condition condition,
                              enum isa_type type, struct eu_value a, struct eu_value b);
    /* By a sel's predicate, or by a csel's test. */
    struct eu_value (*choose)(struct eu_lowering *lowering, struct eu_value a, struct eu_value b);
};

extern const struct eu_map_form {
    uint8_t sources, source_bytes, result_bytes, traits;
} eu_map_forms[EU_MAP_COUNT];

/* The map that gives the same with src[0] and src[1] exchanged, where that is another one. */
extern const uint8_t eu_map_mirrors[EU_MAP_COUNT];

/* The test for a condition, or for its inverse. */
enum eu_test eu_find_test(enum isa_condition condition, enum isa_type type, bool is_swapped,
                          bool *is_inverted);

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

static inline struct eu_value eu_load(struct eu_lowering *lowering,
                                      const struct isa_operand *operand)
{
    return lowering->backend->load(lowering, operand, EU_EXTEND_TO_32);
}

static inline struct eu_value eu_store(struct eu_lowering *lowering,
                                       const struct isa_operand *operand, struct eu_value value)
{
    return lowering->backend->store(lowering, operand, value);
}

static inline struct eu_value eu_apply(struct eu_lowering *lowering, enum eu_map map,
                                       struct eu_detail detail, struct eu_value a,
                                       struct eu_value b, struct eu_value c)
{
    if (map == EU_MAP_NONE)
        return eu_give_up(lowering);
    return lowering->backend->apply(lowering, map, detail, a, b, c);
}

static inline struct eu_value eu_apply3(struct eu_lowering *lowering, enum eu_map map,
                                        struct eu_value a, struct eu_value b, struct eu_value c)
{
    return eu_apply(lowering, map, (struct eu_detail){0}, a, b, c);
}

static inline struct eu_value eu_apply2(struct eu_lowering *lowering, enum eu_map map,
                                        struct eu_value a, struct eu_value b)
{
    return eu_apply3(lowering, map, a, b, EU_NO_VALUE);
}

static inline struct eu_value eu_apply1(struct eu_lowering *lowering, enum eu_map map,
                                        struct eu_value value)
{
    return eu_apply2(lowering, map, EU_NO_VALUE, value);
}

/* A field of 32-bit lanes, extended. */
struct eu_value eu_extract(struct eu_lowering *lowering, struct eu_value value, unsigned shift,
                           unsigned bits, bool is_signed);

/* To lanes of another size, by dropping upper halves or by extending. */
struct eu_value eu_resize(struct eu_lowering *lowering, struct eu_value value, unsigned lane_bytes,
                          bool is_signed);

/* The distance between an operand's lanes, in elements; -1 if it is not the same throughout. */
int eu_operand_stride(const struct isa_operand *operand, unsigned lanes);
