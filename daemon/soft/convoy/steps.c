/* SPDX-License-Identifier: MIT */
/* The steps that need no host vectors and reach no memory. */
#include "soft/convoy/steps.h"

#include "soft/eu/general.h"
#include "soft/eu/lane.h"
#include "soft/eu/operand.h"

const struct vector_steps *vector_steps_for(enum eu_path path)
{
#ifdef __x86_64__
    if (path == EU_PATH_AVX512)
        return &vector_steps_avx512;
    if (path == EU_PATH_AVX2)
        return &vector_steps_avx2;
#endif
    (void)path;
    return &vector_steps_portable;
}

const struct step *step_constant(struct frame *frame, const struct step *step)
{
    uint32_t *narrow = frame_at(frame, step->dst);
    uint64_t *wide = frame_at(frame, step->dst);

    for (size_t thread = 0; thread < frame->thread_count; thread++) {
        if (step->detail.field_bits == 64)
            wide[thread] = step->constant;
        else
            narrow[thread] = step->constant;
    }
    return step + 1;
}

const struct step *step_table(struct frame *frame, const struct step *step)
{
    uint32_t(*to)[SLICE_LANES] = frame_at(frame, step->dst);

    for (size_t thread = 0; thread < frame->thread_count; thread++)
        memcpy(to[thread], step->table, sizeof(*to));
    return step + 1;
}

const struct step *step_extract(struct frame *frame, const struct step *step)
{
    const uint32_t *from = (const uint32_t *)frame_at(frame, step->src[0]) + step->constant;
    uint32_t *to = frame_at(frame, step->dst);

    for (size_t thread = frame->first_thread, end = frame->end_thread; thread < end; thread++)
        to[thread] = from[thread * SLICE_LANES];
    return step + 1;
}

const struct step *step_set_rounding(UNUSED struct frame *frame, const struct step *step)
{
    eu_set_host_rounding(step->detail.function);
    return step + 1;
}

static uint8_t *lane_at(struct frame *frame, uint32_t slot, enum isa_type type, size_t thread,
                        size_t lane)
{
    return frame_at(frame, slot + (thread * SLICE_LANES + lane) *
                                      MAX(eu_type_bytes(type), sizeof(uint32_t)));
}

void step_general_in_thread(struct frame *frame, const struct step *step, struct eu_lanes *lanes,
                            size_t thread)
{
    const struct general *general = step->general;
    const struct isa_instruction *instruction = &general->instruction;
    const uint32_t *mask = frame_at(frame, step->mask);
    const uint32_t *predicate = frame_at(frame, general->predicate);
    const uint32_t enabled = mask[thread] & general->lanes;
    uint32_t *outcome = frame_at(frame, general->outcome);

    for (unsigned i = 0; i < instruction->source_count; i++) {
        FOR_EACH_BIT(lane, enabled)
            memcpy(&lanes->sources[i][lane],
                   lane_at(frame, step->src[i], lanes->source_types[i], thread, lane),
                   eu_type_bytes(lanes->source_types[i]));
        FOR_EACH_BIT(lane, general->source_exponents[i] ? enabled : 0)
            memcpy(&lanes->source_exponents[i][lane],
                   lane_at(frame, general->source_exponents[i], ISA_TYPE_W, thread, lane),
                   sizeof(int16_t));
    }
    outcome[thread] = eu_execute_lanes(lanes, enabled, predicate[thread]);
    FOR_EACH_BIT(lane, enabled)
        memcpy(lane_at(frame, step->dst, instruction->dst.type, thread, lane),
               &lanes->results[lane], eu_type_bytes(instruction->dst.type));
    FOR_EACH_BIT(lane, eu_exponents_offset(&instruction->dst) ? enabled : 0)
        memcpy(lane_at(frame, general->result_exponent, ISA_TYPE_W, thread, lane),
               &lanes->result_exponents[lane], sizeof(int16_t));
}

const struct step *step_general(struct frame *frame, const struct step *step)
{
    struct eu_lanes lanes;

    eu_begin_lanes(&lanes, &step->general->instruction, step->general->control);
    for (size_t thread = 0; thread < frame->thread_count; thread++)
        step_general_in_thread(frame, step, &lanes, thread);
    return step + 1;
}

const struct step *step_take_all_threads(struct frame *frame, const struct step *step)
{
    frame_take_all_threads(frame);
    return step + 1;
}

const struct step *step_enter_loop(struct frame *frame, const struct step *step)
{
    frame->change_count++;
    return step + 1;
}

const struct step *step_repeat(struct frame *frame, const struct step *step)
{
    frame->budget += step->jump.distance;
    if (LIKELY(frame->budget > 0))
        return step + step->jump.distance;
    frame->next = step + step->jump.distance;
    return frame_stop(frame, CONVOY_RUNNING);
}

const struct step *step_lose_patience(struct frame *frame, const struct step *step)
{
    return --frame->patience ? step + 1 : frame_stop(frame, CONVOY_DECLINED);
}

const struct step *step_finish(struct frame *frame, const struct step *step)
{
    frame->budget += step->jump.distance;
    return frame_stop(frame, CONVOY_FINISHED);
}
