/* Translated code: runs of operations, each a handler with its operands resolved. */
#pragma once

#include "base/arena.h"
#include "soft/eu/dpas.h"
#include "soft/eu/thread.h"

struct eu_op;
struct eu_gang;

/* A handler ends by calling the next one, unless no thread is left in the gang. See gang.h. */
typedef void eu_handler(struct eu_gang *gang, const struct eu_op *op);

/* What a vector operation needs to know, apart from its sources. */
struct eu_detail {
    union {
        uint8_t function; /* a truth table, signs, enum isa_math or enum eu_rounding */
        uint8_t field_shift;
    };
    uint8_t field_bits;
    uint8_t field_scale; /* a shift to the left, once a field has been extended */
};

struct eu_op {
    eu_handler *run;
    uint32_t ip;
    uint8_t instructions; /* of the block, up to and including this one */
    uint8_t size_bytes;

    uint8_t mask; /* enum eu_mask */
    uint8_t first_lane;
    uint32_t lanes; /* a bit for each of the instruction's lanes, from bit 0 */

    uint16_t dst, src[3]; /* offsets in struct eu_registers */
    uint16_t flag;        /* likewise, of the half that holds `first_lane` */
    uint8_t flag_shift;   /* of `first_lane` in that half */
    bool inverted;

    union {
        struct {
            union {
                const struct isa_instruction *instruction;
                uint32_t targets[2]; /* of a branch: JIP and UIP, from the instruction base */
            };
            union {
                enum isa_opcode opcode;    /* of a branch */
                eu_multiplier *multiply;   /* for a dpas, or NULL */
                struct eu_send *last_send; /* what a computed send was, the last time */
                void *note;                /* an observer's */
            };
        };
        struct soft_message *message;
        const struct eu_lane_places *places;
        const uint32_t *constants;
        struct {
            uint64_t immediate; /* stands in for src[1], if `has_immediate` */
            uint8_t steps;      /* host vectors */
            bool has_immediate;
            struct eu_detail detail;
        };
    };
};

enum {
    EU_BLOCK_INSTRUCTIONS = UINT8_MAX,
    EU_OPS_PER_INSTRUCTION = 128,
    EU_BLOCK_OPS = 1024,
};

struct eu_bits {
    uint16_t flag;
    bool inverted;
};

/* See accumulator.h. */
struct eu_product {
    struct isa_instruction mul;
    bool is_held; /* acc0 has the result of `mul`, whose sources have not changed */
};

struct eu_accumulator_trace {
    struct eu_product product;
    struct eu_op *unread_mul, *unread_mul_end;
    struct eu_op *unread_high_write;
};

/* See flags.h. A flag has 16 bits, as in struct eu_registers. */
struct eu_flag_trace {
    uint8_t full;                     /* a bit for each that is all ones */
    uint8_t occupied, occupied_lanes; /* one has a bit set among so many lanes, if any */
};

/* A block being translated. */
struct eu_builder {
    const struct eu_target *target;
    const struct eu_vector_handlers *vector_handlers; /* NULL for the general path alone */
    struct eu_observer *observer;                     /* or NULL */
    struct arena *arena;
    uint32_t control; /* cr0.0, as it is at `ip` */
    uint32_t ip;
    unsigned instructions;
    bool ended; /* no thread gets past the last operation */
    struct eu_flag_trace flags;
    struct eu_accumulator_trace accumulator;
    unsigned count;
    struct eu_op ops[EU_BLOCK_OPS]; /* those with no handler have been taken back */
};

void eu_begin_block(struct eu_builder *builder, uint32_t control);

/* Makes the operations ready to run. A thread that gets past them all goes on at `ip`. */
void eu_end_block(struct eu_builder *builder, uint32_t ip);

/* Appends an operation on the instruction's lanes, with no regard to its predicate. */
struct eu_op *eu_emit(struct eu_builder *builder, const struct isa_instruction *instruction,
                      eu_handler *run);

/* The same, and keeps a copy of the instruction for the handler. */
struct eu_op *eu_emit_instruction(struct eu_builder *builder,
                                  const struct isa_instruction *instruction, eu_handler *run);

/* Appends what evaluates the predicate, if there is one. Returns the mask of enabled lanes. */
enum eu_mask eu_emit_predicate(struct eu_builder *builder,
                               const struct isa_instruction *instruction);

/* Appends what evaluates the predicate, if the flag is not that already. Returns what an
 * operation needs in `flag` and `inverted` to find it with eu_op_predicate(). */
struct eu_bits eu_emit_predicate_bits(struct eu_builder *builder,
                                      const struct isa_instruction *instruction);

/* Ends the block, to go on at `ip`. */
void eu_emit_exit(struct eu_builder *builder, uint32_t ip);

static inline struct error *eu_error(const struct eu_thread *thread)
{
    return &thread->port->memory->error;
}

static inline uint8_t *eu_at(struct eu_thread *thread, unsigned offset)
{
    return (uint8_t *)&thread->registers + offset;
}

/* The lanes to write, from bit 0. */
static inline uint32_t eu_op_enabled(const struct eu_thread *thread, const struct eu_op *op)
{
    return thread->registers.masks[op->mask] >> op->first_lane & op->lanes;
}

/* The operation's flag bits, from bit 0. Halves are read and written one by one, because a host
 * stalls on a load that is wider than the store before it. */
static inline uint32_t eu_op_flag(struct eu_thread *thread, const struct eu_op *op)
{
    const uint16_t *half = (const uint16_t *)eu_at(thread, op->flag);
    uint32_t bits = half[0];

    if (op->lanes << op->flag_shift > UINT16_MAX)
        bits |= (uint32_t)half[1] << 16;
    return bits >> op->flag_shift;
}

static inline uint32_t eu_op_predicate(struct eu_thread *thread, const struct eu_op *op)
{
    return eu_op_flag(thread, op) ^ -(uint32_t)op->inverted;
}

static inline void eu_op_set_flag(struct eu_thread *thread, const struct eu_op *op, uint32_t bits)
{
    uint16_t *half = (uint16_t *)eu_at(thread, op->flag);
    uint32_t enabled = eu_op_enabled(thread, op) << op->flag_shift;

    bits <<= op->flag_shift;
    half[0] ^= (half[0] ^ bits) & enabled;
    if (op->lanes << op->flag_shift > UINT16_MAX)
        half[1] ^= (half[1] ^ bits >> 16) & enabled >> 16;
}
