/* SPDX-License-Identifier: MIT */
/* The handlers of a plan's steps. */
#pragma once

#include "soft/convoy/plan.h"

/* Those that use host vectors are compiled once for each path. */
struct vector_steps {
    /* Scalars are columns here. A select goes by the step's mask, inverted if its function is. */
    step_handler *maps[MAP_COUNT][EU_SHAPE_COUNT];
    step_handler *tests[EU_TEST_COUNT][EU_SHAPE_SCALARS]; /* they give masks */
    step_handler *permute, *likeness, *group_ids;
    step_handler *packed_picks[4]; /* of vectors of 1, 2, 4 or 8 bytes for each lane */
    step_handler *uniform_pick;
    step_handler *macro; /* in the place of step_general, if it suits vectors */
    /* Both jump if no thread has a lane in the mask. Otherwise the first leaves out the threads
     * at either end that have none, until step_take_all_threads. */
    step_handler *guard, *leave_loop;
    step_handler *const (*accesses)[EU_ELEMENTS_COUNT]; /* by enum soft_access */
};

extern const struct vector_steps vector_steps_portable;
extern step_handler *const vector_accesses_portable[][EU_ELEMENTS_COUNT];
#ifdef __x86_64__
extern const struct vector_steps vector_steps_avx2, vector_steps_avx512;
extern step_handler *const vector_accesses_avx2[][EU_ELEMENTS_COUNT];
extern step_handler *const vector_accesses_avx512[][EU_ELEMENTS_COUNT];
#endif

const struct vector_steps *vector_steps_for(enum eu_path path);

/* steps.c. Where it matters, `field_bits` is the size of a lane. */
step_handler step_constant, step_table, step_extract, step_set_rounding, step_general;
step_handler step_take_all_threads, step_enter_loop, step_repeat, step_lose_patience, step_finish;

struct eu_lanes;
void step_general_in_thread(struct frame *frame, const struct step *step, struct eu_lanes *lanes,
                            size_t thread);

/* memory.c */
step_handler step_locate, step_send, step_fence, step_pick_scalar, step_pick_vector;
/* These are for the preamble, and decline unless the plan's expectation holds. */
step_handler step_expect_variation, step_expect_barrier;

/* How a pick differs between lanes, and between the blocks of groups of `group_threads`. */
unsigned pick_variation(const struct pick *pick, const uint8_t *const *blocks, unsigned count,
                        unsigned group_threads);

/* For the lanes of a vector access that its window does not reach. Both fail with a Fault. */
bool access_open_for_lanes(struct frame *frame, const struct access *access, unsigned thread);
bool access_move_lanes(struct frame *frame, const struct access *access, unsigned thread);

static inline const uint32_t *access_column(struct frame *frame, const struct access *access,
                                            unsigned slot)
{
    return frame_at(frame, access->slots[slot]);
}

static inline void access_count_write(struct frame *frame, const struct access *access)
{
    frame->change_count += access->message.transfer.target != SOFT_TARGET_SLM;
}

/* Its window is empty if it was opened in another epoch. */
static inline struct opening *access_opening(struct frame *frame, const struct access *access)
{
    struct opening *opening = frame_at(frame, access->opening);

    if (UNLIKELY(opening->epoch != frame->memory->epoch))
        *opening = (struct opening){.epoch = frame->memory->epoch};
    return opening;
}
