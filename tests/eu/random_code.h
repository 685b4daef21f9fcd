/* SPDX-License-Identifier: MIT */
/* Seeded random instructions and values, for comparing one way to run code with another. */
#pragma once

#include "soft/isa/instruction.h"

extern uint64_t random_seed;

uint64_t random_bits(void);
unsigned below(unsigned limit);
bool one_in(unsigned count);

#define PICK(...)                                        \
    ({                                                   \
        static const unsigned choices[] = {__VA_ARGS__}; \
        choices[below(ARRAY_SIZE(choices))];             \
    })

/* Often at an edge, whichever type it is read as. */
uint32_t random_dword(void);
void fill(void *memory, size_t size);

/* Operands start in the first eight registers. Not every instruction is a valid one. */
enum isa_type random_type(bool is_float);
struct isa_operand random_operand(enum isa_type type, bool is_source);
struct isa_instruction random_instruction(bool is_float);
uint32_t random_control(void);

/* Turns two instructions into the pair with which compilers multiply dwords, or nearly so. */
void make_product(struct isa_instruction *mul, struct isa_instruction *finish);

/* Turns it into madm, math.invm or math.rsqtm, on doubles and the first two macro accumulators. */
void make_macro(struct isa_instruction *instruction);

/* The two instructions with which compilers fill f0 if any lane is active, or nearly so. Those
 * that follow are predicated on it. */
void make_flag_of_lanes(struct isa_instruction *sequence, unsigned count);

/* Which NaN an operation gives is up to the host. */
bool are_both_nan(const uint8_t *a, const uint8_t *b, size_t offset, enum isa_type type);
