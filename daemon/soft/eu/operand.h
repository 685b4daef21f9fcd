/* Where operands lie, and reading and writing them lane by lane. */
#pragma once

#include "soft/eu/thread.h"

#define EU_OFFSET(member) ((unsigned)offsetof(struct eu_registers, member))
#define EU_ACCUMULATOR_TO_HIGH (EU_OFFSET(accumulators_high) - EU_OFFSET(accumulators))

#define EU_FOR_EACH_LANE(lane, bits)                                 \
    for (uint32_t lane##_left = (bits), lane;                        \
         lane##_left && ((lane) = __builtin_ctz(lane##_left), true); \
         lane##_left &= lane##_left - 1)

static inline unsigned eu_type_bytes(enum isa_type type)
{
    return isa_type_bits(type) / 8;
}

static inline bool eu_is_register(const struct isa_operand *operand)
{
    return operand->file != ISA_FILE_NONE && operand->file != ISA_FILE_NULL &&
           operand->file != ISA_FILE_IMMEDIATE && operand->file != ISA_FILE_INDIRECT;
}

/* Which element of a region a lane takes. Widths are powers of two. */
static inline unsigned eu_region_element(struct isa_region region, unsigned lane)
{
    return (lane >> __builtin_ctz(region.width)) * region.vertical +
           (lane & (region.width - 1U)) * region.horizontal;
}

/* Of a register operand's first byte, in struct eu_registers. */
unsigned eu_operand_offset(const struct eu_target *target, const struct isa_operand *operand);

/* The bytes from a register operand's start to the end of its furthest element. */
unsigned eu_operand_extent(const struct isa_operand *operand, unsigned lanes);

static inline bool eu_ranges_overlap(unsigned a, unsigned a_size, unsigned b, unsigned b_size)
{
    return a < b + b_size && b < a + a_size;
}

/* Whether `size` bytes from a register operand's start lie within its file. */
bool eu_check_range(const struct eu_target *target, const struct isa_operand *operand,
                    unsigned size, struct error *error);

/* Whether all that an operand can reach lies within its file. An indirect operand is checked
 * again, as it is used. */
bool eu_check_operand(const struct eu_target *target, const struct isa_operand *operand,
                      unsigned lanes, struct error *error);

/* Whether the lanes and the flag exist. */
bool eu_check_lanes(const struct eu_target *target, const struct isa_instruction *instruction,
                    struct error *error);

/* The lanes that pass the predicate, from bit 0. Bits past the last lane mean nothing. */
uint32_t eu_predicate(const struct eu_registers *registers,
                      const struct isa_instruction *instruction);

/* A lane's element of a register or an indirect operand. NULL is a Fault. */
uint8_t *eu_locate(struct eu_thread *thread, const struct isa_operand *operand, unsigned lane);

/* The bits of each of `lanes`, zero-extended. A packed immediate gives its elements as
 * eu_element_type(). Only an indirect operand can fail. */
bool eu_read_operand(struct eu_thread *thread, const struct isa_operand *operand, uint32_t lanes,
                     uint64_t values[static EU_MAX_LANES]);
bool eu_write_operand(struct eu_thread *thread, const struct isa_operand *operand, uint32_t lanes,
                      const uint64_t values[static EU_MAX_LANES]);

/* Sets the Fault for an indirect access at that byte of the general registers, and returns false.
 */
bool eu_fail_indirect(const struct eu_thread *thread, unsigned offset);

enum isa_type eu_element_type(enum isa_type type);
uint64_t eu_immediate_element(const struct isa_operand *operand, unsigned lane);

static inline bool eu_has_high_half(const struct isa_operand *operand)
{
    return operand->file == ISA_FILE_ACCUMULATOR &&
           (operand->type == ISA_TYPE_D || operand->type == ISA_TYPE_UD);
}

/* Whether a register has to be brought up to date before it is read. */
static inline bool eu_is_sampled(enum isa_file file)
{
    return file == ISA_FILE_IP || file == ISA_FILE_CHANNEL_ENABLE ||
           file == ISA_FILE_NOTIFICATION || file == ISA_FILE_TIMESTAMP;
}

/* Where a macro's operand has its exponents, in struct eu_registers; 0 if it has none. */
static inline unsigned eu_exponents_offset(const struct isa_operand *operand)
{
    if (operand->macro < ISA_MACRO_MME0)
        return 0;
    return EU_OFFSET(macro_exponents) +
           (operand->macro - ISA_MACRO_MME0) * EU_MAX_LANES * sizeof(int16_t);
}
