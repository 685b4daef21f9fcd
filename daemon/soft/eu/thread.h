/* An EU thread: its registers, and running it for a while. */
#pragma once

#include <stdalign.h>

#include "soft/eu/path.h"
#include "soft/message/message.h"

enum {
    EU_MAX_LANES = 32,
    EU_MAX_GRF_BYTES = 64,
    EU_MAX_GRF_COUNT = 512,
    EU_GRF_FILE_BYTES = EU_MAX_GRF_COUNT * EU_MAX_GRF_BYTES,
    EU_ACCUMULATOR_COUNT = 16,
    EU_MACRO_ACCUMULATOR_COUNT = 8,
    EU_GANG_THREADS = 16,
    EU_TEMPORARY_COUNT = 16,
    EU_TEMPORARY_BYTES = EU_MAX_LANES * sizeof(uint64_t),
};

/* The fields of cr0.0. */
enum {
    EU_CONTROL_ALTERNATE_FLOAT = 1 << 0,
    EU_CONTROL_SINGLE_FLOW = 1 << 2, /* all lanes branch alike */
    EU_CONTROL_VECTOR_MASK = 1 << 3, /* it stands in for the dispatch mask */
    EU_CONTROL_ROUNDING_SHIFT = 4,   /* enum eu_rounding */
    EU_CONTROL_ROUNDING = 3 << EU_CONTROL_ROUNDING_SHIFT,
    EU_CONTROL_DOUBLE_DENORMALS = 1 << 6,
    EU_CONTROL_FLOAT_DENORMALS = 1 << 7,
    EU_CONTROL_FLOAT_TRAP = 1 << 9,
    EU_CONTROL_HALF_DENORMALS = 1 << 10,
    EU_CONTROL_ROUNDS_TO_INTEGER = 1 << 12, /* by the rounding mode, and not towards zero */
    EU_CONTROL_PREEMPTION = 1 << 14,
    EU_CONTROL_SYSTOLIC_DENORMALS = 1 << 30, /* from Xe2 on */

    EU_CONTROL_DENORMALS =
        EU_CONTROL_DOUBLE_DENORMALS | EU_CONTROL_FLOAT_DENORMALS | EU_CONTROL_HALF_DENORMALS,
};

/* The dwords of sr0. */
enum {
    EU_STATE_PLACE,
    EU_STATE_EXCEPTIONS,
    EU_STATE_DISPATCH_MASK,
    EU_STATE_VECTOR_MASK,
};

enum eu_rounding {
    EU_ROUND_TO_EVEN,
    EU_ROUND_UP,
    EU_ROUND_DOWN,
    EU_ROUND_TO_ZERO,
};

/* The sets of lanes that an operation can be limited to. */
enum eu_mask {
    EU_MASK_ACTIVE,
    EU_MASK_ALL,
    EU_MASK_PREDICATED, /* of the instruction being executed */
    EU_MASK_COUNT
};

/* What a kernel runs on. */
struct eu_target {
    const struct hw_generation *generation;
    unsigned grf_bytes;
    unsigned grf_count;
    enum eu_path path;
};

/* Lanes that a branch has left behind, until the thread gets to `place`. */
struct eu_parked {
    uint32_t place;
    uint32_t lanes;
};

/* All that instructions can name as an operand. */
struct eu_registers {
    alignas(64) uint8_t grf[EU_GRF_FILE_BYTES + SOFT_REGISTER_SLACK_BYTES];
    uint8_t temporaries[EU_TEMPORARY_COUNT][EU_TEMPORARY_BYTES];
    uint8_t accumulators[EU_ACCUMULATOR_COUNT * EU_MAX_GRF_BYTES];
    /* An integer accumulator is twice as wide as its type. These are the upper halves. */
    uint8_t accumulators_high[EU_ACCUMULATOR_COUNT * EU_MAX_GRF_BYTES];
    uint16_t address[32];
    uint8_t scalar[64];
    uint16_t flags[8];
    uint32_t control[4];
    uint32_t state[8];
    uint32_t stack_pointer[4];
    uint32_t message[16];
    uint32_t flow_control[32];
    uint32_t debug[5];
    uint32_t dependencies[4];
    /* The power of two by which a macro accumulator extends each lane of its register. */
    int16_t macro_exponents[EU_MACRO_ACCUMULATOR_COUNT][EU_MAX_LANES];
    uint32_t masks[EU_MASK_COUNT];

    /* Brought up to date for each instruction that names them. */
    uint32_t ip;
    uint32_t channel_enable;
    uint32_t notification[3];
    uint32_t timestamp[5];
};

/* Two threads of a group on fused EUs, which hand each other rows of a matrix for dpasw. */
struct eu_pair {
    uint32_t offers[2];
    uint8_t rows[2][2][128]; /* by thread, and by turns: one can be an instruction ahead */
};

enum {
    EU_DPAS_OPERAND_BYTES = 8 * EU_MAX_GRF_BYTES,
    /* The compiler reckons 28 cycles for a dpas of eight rows, and one starts every 8. */
    EU_DPAS_IN_FLIGHT = 3,
};

/* See chain.h. */
struct eu_chain {
    uint32_t next_ip; /* where the next member would be */
    unsigned length;
    bool forwards;
    struct eu_replaced {
        unsigned offset, end; /* in struct eu_registers */
        uint8_t bytes[EU_DPAS_OPERAND_BYTES];
    } replaced[EU_DPAS_IN_FLIGHT]; /* by the members, in turns */
};

enum eu_stop {
    EU_STOP_BUDGET,
    EU_STOP_BARRIER, /* it waits for other threads of its group; the next run asks again */
    EU_STOP_END,
    EU_STOP_FAULT, /* described in port->memory->error */
};

/* Allocate it zeroed and with its alignment. The dispatcher writes `registers.grf` and `port`,
 * and reads `ip` and `stop`; the rest is the executor's. */
struct eu_thread {
    struct eu_registers registers;
    uint32_t ip; /* from the instruction base; after a fault, the instruction at fault */

    uint32_t dispatched_lanes; /* the dispatch mask in force */
    uint32_t added_lanes;      /* to that mask, by the thread itself */
    uint32_t call_lanes;       /* that have entered the current function and not yet returned */
    unsigned parked_count;
    struct eu_parked parked[EU_MAX_LANES];

    struct eu_pair *pair;
    bool is_second;
    uint32_t exchanges;

    /* Valid during a run. */
    const struct eu_target *target;
    struct soft_port *port;
    int budget; /* instructions left */
    enum eu_stop stop;
    uint32_t blamed_lanes; /* the one whose message was a Fault, or none */

    /* Valid while it is observed. */
    const struct eu_observer *observer;
    void *observed; /* the observer's own */

    struct eu_chain chain;
};

struct eu_start {
    uint32_t ip;
    uint32_t lanes;       /* the dispatch mask */
    uint32_t control;     /* cr0.0 */
    uint32_t state;       /* sr0.0: where in the GPU the thread runs */
    uint32_t message;     /* msg0.0: from Xe2 on, its low byte is the subslice */
    struct eu_pair *pair; /* of threads 2n and 2n + 1, started in that order; or NULL */
    bool is_second;
};

/* Leaves the general registers as they are, as hardware does. */
void eu_thread_reset(struct eu_thread *thread, const struct eu_start *start);

/* Machine code, translated as threads reach it. Each host thread has its own, so it has no locks.
 */
struct eu_code;

struct eu_code *eu_code_new(const struct hw_generation *generation);

/* It pays for what it takes beyond the least, and with no budget for that, translates anew. */
struct budget;
void eu_code_set_budget(struct eu_code *code, struct budget *budget);
size_t eu_code_least_bytes(void);
void eu_code_free(struct eu_code *code);

/* Forgets all translated code. False if the host lacks that path. At first it has the fastest. */
bool eu_code_set_path(struct eu_code *code, enum eu_path path);

/* Call this before the first thread of each dispatch. It stands for the flush of the instruction
 * cache: what was translated earlier is used again only if memory still holds the same code. */
void eu_code_begin_dispatch(struct eu_code *code, unsigned grf_count);

/* The instruction at an offset of the instruction heap. If there is none, that is no Fault, and the
 * text is empty. */
bool eu_peek(struct soft_memory *memory, uint32_t ip, struct isa_instruction *instruction);
void eu_disassemble(struct soft_memory *memory, uint32_t ip, char text[static ISA_TEXT_BYTES]);

/* Runs up to EU_GANG_THREADS threads, for about `budget` instructions each, and sets their `stop`.
 * A Fault in one stops them all, and returns false. Otherwise a thread can go on with any eu_code
 * of the same dispatch, and in any company. */
bool eu_threads_run(struct eu_thread *const *threads, unsigned count, struct eu_code *code,
                    int budget);
