/* SPDX-License-Identifier: MIT */
/* A compiled kernel: steps, each done for all the threads of a convoy, on the slots of a frame.
 *
 * A thread's lanes are cut into slices of 16. A slot holds either a vector, which has one slice of
 * each thread, or a column, which has one scalar for each. A mask is a column with a bit for each
 * lane of a slice. The first steps are a preamble, which is run once for a walk. */
#pragma once

#include "soft/convoy/convoy.h"
#include "soft/convoy/kernel.h"
#include "soft/eu/transfer.h"
#include "soft/eu/vector.h"
#include "soft/message/window.h"

enum {
    SLICE_LANES = 16,
    SLICE_COUNT = EU_MAX_LANES / SLICE_LANES,
    ALL_SLICE_LANES = UINT16_MAX,
    THREADS_AT_A_TIME = 4, /* vectors are computed for a multiple of so many */
};

/* Between what a value may differ. */
enum variation {
    BY_LANE = 1 << 0,
    BY_THREAD = 1 << 1, /* of one group */
    BY_GROUP = 1 << 2,
};

/* The maps that only convoys need, as in EU_MAPS. With their operands in registers, gangs get the
 * same by reading and writing parts of those. */
#define CONVOY_MAPS(X)               \
    X(PAIR, pair_halves, 2, 4, 8, 0) \
    X(JOIN, join_fields, 2, 4, 4, 0) \
    X(MUX_64, multiplex, 3, 8, 8, EU_RARE)

/* Pairs of maps that one step can do: the outer and its function, and then the inner. These give
 * `a outer (c inner b)`, or `a outer inner(b)`. */
#define MAPS_FUSED_INTO_SECOND(X)                     \
    X(ADD_32, add_32, ADD_32, add_32)                 \
    X(ADD_32, add_32, MUL_32, multiply_32)            \
    X(ADD_32, add_32, SHL_32, shift_left_32)          \
    X(ADD_32, add_32, SHR_UD, shift_right_ud)         \
    X(ADD_32, add_32, ROL_32, rotate_left_32)         \
    X(ADD_32, add_32, ABS_32, absolute_32)            \
    X(ADD_32, add_32, UNSIGNED_FIELD, unsigned_field) \
    X(SUB_32, subtract_32, ADD_32, add_32)            \
    X(SUB_32, subtract_32, SHL_32, shift_left_32)     \
    X(OR_32, bit_or, SHL_32, shift_left_32)           \
    X(OR_32, bit_or, AND_32, bit_and)                 \
    X(XOR_32, bit_xor, XOR_32, bit_xor)               \
    X(XOR_32, bit_xor, SHL_32, shift_left_32)         \
    X(XOR_32, bit_xor, SHR_UD, shift_right_ud)        \
    X(ADD_F, add_f, ADD_F, add_f)                     \
    X(ADD_F, add_f, MUL_F, multiply_f)                \
    X(MUL_F, multiply_f, MUL_F, multiply_f)

/* And these `(a inner c) outer b`. */
#define MAPS_FUSED_INTO_FIRST(X)               \
    X(ADD_32, add_32, ADD_32, add_32)          \
    X(ADD_32, add_32, MUL_32, multiply_32)     \
    X(SUB_32, subtract_32, ADD_32, add_32)     \
    X(SHR_UD, shift_right_ud, ADD_32, add_32)  \
    X(MIN_UD, min_ud, ADD_32, add_32)          \
    X(MUL_32, multiply_32, XOR_32, bit_xor)    \
    X(ROL_32, rotate_left_32, XOR_32, bit_xor) \
    X(ROL_32, rotate_left_32, ADD_32, add_32)  \
    X(MUL_F, multiply_f, ADD_F, add_f)         \
    X(MUL_F, multiply_f, SUB_F, subtract_f)

enum {
    MAP_BEFORE_CONVOY_MAPS = EU_MAP_COUNT - 1,
#define X(name, ...) EU_MAP_##name,
    CONVOY_MAPS(X)
#undef X
#define X(outer, outer_function, inner, ...) MAP_##outer##_OF_##inner,
    MAPS_FUSED_INTO_SECOND(X)
#undef X
#define X(outer, outer_function, inner, ...) MAP_##inner##_THEN_##outer,
        MAPS_FUSED_INTO_FIRST(X)
#undef X
            MAP_FIRST_TEST, /* with enum eu_test added, it gives lanes of all ones or zeros */
    MAP_COUNT = MAP_FIRST_TEST + EU_TEST_COUNT
};

struct frame;
struct step;

/* Returns the next step, or NULL with the frame's status set. */
typedef const struct step *step_handler(struct frame *frame, const struct step *step);

struct step {
    step_handler *run;
    uint32_t dst, src[3], mask; /* offsets from the frame */
    struct eu_detail detail;
    union {
        uint64_t constant;
        const uint32_t *table;
        const struct access *access;
        const struct pick *pick;
        const struct general *general;
        const struct soft_message *message;
        struct {
            int32_t distance; /* in steps */
            uint16_t lanes;   /* of the mask that count */
        } jump;
    };
};

/* The slots of an access. A lane's address is base + ((index + bias) << shift), where the inner sum
 * wraps at 32 bits unless the index has 64. */
enum {
    ACCESS_MASK,
    ACCESS_SURFACE, /* the extended descriptor */
    ACCESS_BASE,
    ACCESS_INDEX,
    ACCESS_BIAS,
    /* If the index seldom changes: that of each first lane, and a mask of the lanes that are as far
     * from it as in the first thread. */
    ACCESS_FIRSTS,
    ACCESS_ALIKE,
    ACCESS_DATA,

    /* A message that goes to its handler has no address of that kind, but a mask for each slice. */
    ACCESS_LANES = ACCESS_BASE,
    ACCESS_MAX_DATA = 48,
};

/* Some lanes of a vector, as part of the payload or of what a response overwrites. */
struct piece {
    uint16_t position, bytes, lane_bytes;
    uint8_t first_byte;
    bool is_response;
};

struct access {
    enum access_kind {
        ACCESS_VECTOR, /* loads or stores a slice */
        ACCESS_LOCATE, /* finds a block for each thread, for the picks that follow */
        ACCESS_SEND,   /* calls the message's handler, whose response is such a block */
    } kind;
    uint32_t ip;
    uint16_t lanes;     /* of the slice */
    uint8_t first_lane; /* of the slice; for a send, of the instruction */
    uint8_t shift;
    bool has_wide_index, is_masked;
    bool shares_base;     /* and its bias: all threads have the same */
    bool is_uniform;      /* one block serves all threads */
    uint16_t block_bytes; /* of that block */
    uint16_t data_count;
    uint32_t opening;  /* offset of its struct opening */
    uint8_t lookahead; /* which of them it may use, from 1; or 0 */
    struct soft_message message;
    uint32_t slots[ACCESS_DATA + ACCESS_MAX_DATA];
    struct piece pieces[ACCESS_MAX_DATA];
};

/* For rows.h. */
enum {
    LOOKAHEAD_DWORDS = 16,
    LOOKAHEAD_BYTES = LOOKAHEAD_DWORDS * sizeof(uint32_t),
    MAX_LOOKAHEADS = 8, /* in one loop */
};

struct lookahead {
    /* With a gap, as between slots. */
    alignas(64) uint32_t dwords[LOOKAHEAD_DWORDS][(CONVOY_MAX_THREADS + 1) * SLICE_LANES];
    struct row_start {
        uint64_t base;
        uint32_t bias, lanes;
    } starts[CONVOY_MAX_THREADS];
};

/* What a load has done lately. */
struct rows {
    uint64_t change_count, origin;
    uint32_t rounds, earlier_rounds; /* in which it has moved on only a little */
    bool has_looked_ahead;
};

/* The window that an access last opened. */
struct opening {
    struct soft_window window;
    uint64_t epoch;
    uint32_t surface;
    uint32_t thread;     /* whose it is, if it is private */
    uint64_t last_start; /* in it, of the first thread's lanes */
    struct rows rows;
    const uint32_t *displacements; /* each thread's is added to the window's map */
    uint32_t scratch_offsets[CONVOY_MAX_THREADS];
};

/* A value in each thread's block. */
struct pick {
    uint16_t offsets[SLICE_LANES];
    uint8_t size;
    uint8_t varies; /* enum variation */
};

/* An instruction for the general path. The step's sources are its own, zero-extended. */
struct general {
    struct isa_instruction instruction;
    uint32_t control;
    uint32_t predicate, outcome;                   /* the slots of masks */
    uint32_t source_exponents[3], result_exponent; /* the slots of a macro's, or 0 */
    uint16_t lanes;
};

/* What each thread's payload has after its registers. */
struct payload_state {
    uint32_t state[4]; /* sr0 */
    uint32_t message;  /* msg0.0 */
};

struct plan {
    struct kernel_shape shape;
    unsigned group_count; /* in a full convoy */
    unsigned instruction_count;
    bool has_loops;
    const struct step *preamble, *body;

    /* The parts of its frame. */
    uint32_t openings, openings_bytes;
    uint32_t payloads, payload_pitch;
    uint32_t staging, staging_pitch; /* for blocks that are not read in place */
    uint32_t slm;
    uint32_t lookaheads, lookahead_count;
    uint32_t frame_bytes;

    struct arena arena;
    struct expense expense;
};

struct frame {
    /* Vectors are computed for these threads, and columns for all. */
    size_t first_thread, end_thread;
    size_t thread_count;
    int budget;            /* steps, until the convoy gives way */
    unsigned patience;     /* rounds of loops that may be waiting */
    uint64_t change_count; /* of the writes, fences and new loops, which outdate lookaheads */
    enum convoy_status status;
    const struct step *next; /* once it has given way */

    const struct plan *plan;
    const struct soft_walk *walk;
    struct soft_memory *memory;
    uint32_t first_id[3]; /* of its groups */
    struct {
        uint32_t ip, thread, lane;
    } fault;

    alignas(64) uint32_t group_ids[3][CONVOY_MAX_THREADS];
    uint32_t groups[CONVOY_MAX_THREADS]; /* which of them each thread is in */
    uint32_t slm_offsets[CONVOY_MAX_THREADS], zeros[CONVOY_MAX_THREADS];
    uint32_t thread_ids[CONVOY_MAX_THREADS], highest_thread_id;
    const uint8_t *blocks[CONVOY_MAX_THREADS];

    /* They stand for one thread after another. */
    struct soft_port port;
    struct soft_shared shared;
};

static inline void *frame_at(struct frame *frame, size_t offset)
{
    return (uint8_t *)frame + offset;
}

static inline const struct step *frame_stop(struct frame *frame, enum convoy_status status)
{
    frame->status = status;
    return NULL;
}

static inline void frame_take_all_threads(struct frame *frame)
{
    frame->first_thread = 0;
    frame->end_thread = align_up(frame->thread_count, THREADS_AT_A_TIME);
}

/* Writes the payloads of a group in that slot, `pitch` apart, and their thread ids. */
void frame_write_payloads(uint8_t *payloads, size_t pitch, uint32_t *thread_ids,
                          const struct soft_walk *walk, uint32_t slot);

static inline size_t frame_payload_pitch(const struct kernel_shape *shape)
{
    return MAX(shape->payload_bytes, R0_DWORDS * sizeof(uint32_t)) + sizeof(struct payload_state);
}

/* Compiles a kernel with a look at one walk's payloads. What it expects of them, the preamble
 * checks. Returns NULL, and says why, for a kernel that has to stay in gangs. */
struct plan *plan_compile(const struct kernel *kernel, const struct soft_walk *walk,
                          struct soft_memory *memory, enum eu_path path, struct budget *budget,
                          const char **refusal);
void plan_free(struct plan *plan);
