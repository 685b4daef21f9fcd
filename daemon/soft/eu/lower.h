/* Finds vector operations that do exactly what the general path would. */
#pragma once

#include "soft/eu/number.h"
#include "soft/eu/value.h"

/* Takes an instruction that eu_prepare_arithmetic() has passed. False, with nothing emitted, leaves
 * it to the general path. */
bool eu_lower(struct eu_builder *builder, const struct isa_instruction *instruction);

/* Compilers use such instructions to wait for a result, and to work around hardware faults. */
bool eu_has_no_effect(const struct isa_instruction *instruction);

/* The same as eu_lower(), for any backend, which sees to masks and predicates itself. `control` is
 * cr0.0. The lowering has failed from the start if no backend can take such an instruction. */
struct eu_lowering eu_begin_lowering(const struct eu_backend *backend,
                                     const struct eu_target *target,
                                     const struct isa_instruction *instruction, uint32_t control,
                                     const struct eu_product *product);
bool eu_lower_to_backend(struct eu_lowering *lowering);

/* The rest is shared between the lower_*.c files. */

/* The map for 32-bit or for 64-bit lanes. */
#define EU_SIZED(name, lane_bytes) ((lane_bytes) == 8 ? EU_MAP_##name##_64 : EU_MAP_##name##_32)

static inline unsigned eu_lane_bytes(enum isa_type type)
{
    return isa_type_bits(type) == 64 ? 8 : 4;
}

bool eu_is_same_register(const struct isa_operand *a, const struct isa_operand *b, unsigned lanes);

/* The values that an integer can have. */
struct eu_range {
    eu_integer min, max;
};

struct eu_range eu_source_range(const struct isa_operand *operand);

/* The first of D, UD, Q and UQ that holds a range. If none does, the lowering has failed. */
enum isa_type eu_type_holding(struct eu_lowering *lowering, struct eu_range range);

/* An integer source after its modifiers, in lanes that may cut off its upper bits. */
struct eu_value eu_lower_integer_source(struct eu_lowering *lowering,
                                        const struct isa_operand *operand, unsigned lane_bytes);

/* Saturates a value of `type`, within `range`, to the destination's type. */
struct eu_value eu_lower_clamp(struct eu_lowering *lowering, struct eu_value value,
                               enum isa_type type, struct eu_range range);

/* The type in whose lanes a float is computed: F or DF. */
static inline enum isa_type eu_float_lane_type(enum isa_type type)
{
    return type == ISA_TYPE_DF ? ISA_TYPE_DF : ISA_TYPE_F;
}

/* From the bits of a float to a value of eu_float_lane_type(). */
struct eu_value eu_lower_float_bits(struct eu_lowering *lowering, struct eu_value bits,
                                    enum isa_type type);

/* A float source after its modifiers, as F or DF. */
struct eu_value eu_lower_float_source(struct eu_lowering *lowering,
                                      const struct isa_operand *operand, enum isa_type type);

/* All of these give the bits of the destination's type. */
struct eu_value eu_lower_integer(struct eu_lowering *lowering);
struct eu_value eu_lower_float(struct eu_lowering *lowering);
/* Where the source, the destination or both are floats. */
struct eu_value eu_lower_conversion(struct eu_lowering *lowering,
                                    const struct isa_operand *operand);

/* madm, math.invm and math.rsqtm: whether moderate.h can take one, and its lowering, which like
 * eu_lower() can decline. */
bool eu_macro_suits_vectors(const struct isa_instruction *instruction, uint32_t control);
bool eu_lower_macro(struct eu_builder *builder, const struct isa_instruction *instruction);

/* Writes the upper halves of a dword accumulator. */
void eu_lower_high_halves(struct eu_lowering *lowering, const struct isa_operand *accumulator,
                          struct eu_value value);
