/* Send instructions: a descriptor is decoded once, to a handler that then runs for each thread. */
#pragma once

#include <string.h>

#include "soft/isa/instruction.h"
#include "soft/message/port.h"

/* What a send instruction says, apart from which registers it names. */
struct soft_send {
    uint32_t descriptor;
    uint32_t extended_descriptor; /* its immediate bits, in place, even if a0 gives the rest */
    bool extended_in_register;
    bool extended_is_surface_offset;
    enum isa_sfid sfid;
    uint8_t lane_count;  /* the execution size */
    uint8_t src0_length; /* in registers, as the next two */
    uint8_t src1_length;
    uint8_t dst_length; /* 0 for a null destination */
    bool end_of_thread; /* the executor ends the thread once the handler has run */

    bool is_general; /* sendg: see struct isa_send */
    struct isa_send_scalar scalars[2];
};

/* One execution of it. The registers may overlap, and all lie within the register file, which has
 * SOFT_REGISTER_SLACK_BYTES more after it that may be read and written back unchanged. */
struct soft_operands {
    const uint8_t *src0, *src1;
    uint8_t *dst;
    uint32_t lanes;               /* bit 0 is the instruction's first lane; none past lane_count */
    uint32_t extended_descriptor; /* a0's value, if extended_in_register */
    const uint8_t *scalars;       /* s0 */
};

enum {
    SOFT_REGISTER_SLACK_BYTES = 64,
    SOFT_MAX_LENGTH = 32, /* of a source or the response, in registers */
};

struct soft_message;

/* False is a Fault, in port->memory->error. A handler also runs when no lane is enabled. */
typedef bool soft_handler(const struct soft_message *message, struct soft_port *port,
                          const struct soft_operands *operands);

enum soft_target {
    SOFT_TARGET_FLAT,    /* 64-bit addresses */
    SOFT_TARGET_GENERAL, /* offsets from the general state base */
    SOFT_TARGET_SLM,
    SOFT_TARGET_SURFACE,
    SOFT_TARGET_COUNT
};

/* How the execution mask applies to a block. */
enum soft_block_mask {
    SOFT_BLOCK_WHOLE,    /* any lane enables all of it */
    SOFT_BLOCK_DWORDS,   /* each lane enables a dword */
    SOFT_BLOCK_OWORDS,   /* any of four lanes enables their four dwords */
    SOFT_BLOCK_BY_HEADER /* the header chooses one of the last two */
};

enum {
    SOFT_MIN_MASK_LANES =
        8 /* a block's mask is no narrower, however few lanes the instruction has */
};

/* What an untyped message moves, in the same terms for the legacy data ports and for LSC. */
struct soft_transfer {
    enum soft_target target;
    enum soft_access access;

    /* A lane's address is (((its value + the header's) << shift) + offset) & mask. */
    uint64_t address_mask;
    int32_t address_offset;
    uint8_t address_shift;
    uint8_t address_bytes; /* 0 if only the header has an address */
    uint8_t header_fields; /* enum header_field */
    bool strided;
    bool is_indexed; /* sendg scales a lane's value, extends it, or adds a scalar to it */
    bool index_is_signed;

    uint8_t lane_count;
    uint8_t element_count;  /* for each lane, or an atomic operation's sources */
    uint8_t channels;       /* the elements present, if they are not consecutive in memory */
    uint8_t memory_bytes;   /* of an element */
    uint8_t register_bytes; /* the same, or more for a zero-extended one */
    bool in_high_half;
    uint8_t atomic_operation;
    uint8_t block_mask; /* enum soft_block_mask */

    /* In bytes: the first two from the start of the payload or the response. */
    uint16_t address_position, data_position;
    uint16_t element_stride; /* between a lane's elements, in registers */
    uint16_t block_bytes;
};

/* What a message does, for those who watch a kernel. */
enum soft_form {
    SOFT_FORM_OTHER,
    SOFT_FORM_SCATTER,
    SOFT_FORM_ATOMIC,
    SOFT_FORM_BLOCK,
    SOFT_FORM_SCRATCH_BLOCK,
    SOFT_FORM_BLOCK_2D,
    SOFT_FORM_PIXELS,       /* by whole coordinates, which must lie within the image */
    SOFT_FORM_PIXEL_ATOMIC, /* likewise */
    SOFT_FORM_LOCAL_FENCE,
    SOFT_FORM_GLOBAL_FENCE,
    SOFT_FORM_BARRIER,
};

struct soft_message {
    soft_handler *handler;
    struct soft_send send;
    uint8_t grf_bytes;
    uint8_t form; /* enum soft_form */

    /* When a0 names the surface, its position is (a0 & mask) >> shift. */
    uint8_t surface_shift;
    uint32_t surface_mask;
    struct soft_surface surface;

    /* What the descriptor adds to coordinates, and what sendg's says in a sampler header's place.
     */
    int16_t offsets[3];
    uint32_t sampler_control;

    struct soft_transfer transfer;
};

static inline bool soft_has_lanes(const struct soft_message *message)
{
    return message->form == SOFT_FORM_SCATTER || message->form == SOFT_FORM_ATOMIC;
}

/* One of the qwords that a sendg names; 0 if it names none. */
static inline uint64_t soft_scalar(const struct soft_message *message,
                                   const struct soft_operands *operands, unsigned index)
{
    uint64_t value = 0;

    if (message->send.scalars[index].is_present)
        memcpy(&value, operands->scalars + message->send.scalars[index].byte, sizeof(value));
    return value;
}

/* Refuses a word of a message if any of `bits` is set in it. Such a bit is reserved, or asks for
 * what we do not model, and ignoring it could give a wrong result. */
static inline bool soft_refuse_bits(uint32_t word, uint32_t bits, const char *name,
                                    struct error *error)
{
    return !(word & bits) || FAIL(error, ERROR_FAULT, NULL, "bit %d of the %s is not implemented",
                                  __builtin_ctz(word & bits), name);
}

/* A register of the payload, which is src0 followed by src1; NULL past its end. */
static inline const uint8_t *soft_payload_register(const struct soft_message *message,
                                                   const struct soft_operands *operands,
                                                   unsigned index)
{
    if (index < message->send.src0_length)
        return operands->src0 + index * message->grf_bytes;
    index -= message->send.src0_length;
    return index < message->send.src1_length ? operands->src1 + index * message->grf_bytes : NULL;
}

/* The surface state that a sampler, typed or media block message names, legacy or LSC. */
bool soft_message_surface(const struct soft_message *message, struct soft_port *port,
                          const struct soft_operands *operands, struct soft_surface *surface);
