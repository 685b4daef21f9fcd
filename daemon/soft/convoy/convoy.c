/* SPDX-License-Identifier: MIT */
#include "soft/convoy/plan.h"
#include "soft/lines.h"

/* In steps. */
#define RUN_BUDGET 2048
/* Rounds of the loops that end on what they load, after which they are taken to wait. */
#define PATIENCE (1U << 16)

void convoy_finish(struct convoy *convoy)
{
    free(convoy->frame);
    expense_finish(&convoy->expense);
}

unsigned convoy_capacity(const struct plan *plan)
{
    return plan->group_count;
}

void frame_write_payloads(uint8_t *payloads, size_t pitch, uint32_t *thread_ids,
                          const struct soft_walk *walk, uint32_t slot)
{
    for (uint32_t index = 0; index < walk->thread_count; index++, payloads += pitch) {
        struct soft_thread_place place;

        soft_place_thread(&place, walk, slot, index);

        const struct payload_state state = {
            .state[EU_STATE_PLACE] = place.start.state,
            .state[EU_STATE_DISPATCH_MASK] = place.start.lanes,
            .state[EU_STATE_VECTOR_MASK] = place.start.lanes,
            .message = place.start.message,
        };
        soft_place_payload(payloads, &place, walk, index);
        memcpy(payloads + pitch - sizeof(state), &state, sizeof(state));
        thread_ids[index] = place.thread_id;
    }
}

static bool make_room(struct convoy *convoy, size_t bytes)
{
    if (bytes <= convoy->expense.bytes)
        return true;
    if (!expense_set(&convoy->expense, bytes, &(struct error){0}))
        return false;
    free(convoy->frame);
    convoy->frame = allocate_lines(bytes);
    return true;
}

static void set_up_frame(struct frame *frame, const struct convoy *convoy)
{
    const struct plan *plan = frame->plan;
    const struct soft_walk *walk = frame->walk;
    uint8_t *payloads = frame_at(frame, plan->payloads);

    memset(frame_at(frame, plan->openings), 0, plan->openings_bytes);
    frame->port = (struct soft_port){.memory = frame->memory, .shared = &frame->shared};
    soft_place_group(&frame->shared, walk);
    frame->thread_count = frame->highest_thread_id = 0;
    for (unsigned group = 0; group < convoy->slot_count; group++) {
        frame_write_payloads(payloads, plan->payload_pitch, &frame->thread_ids[frame->thread_count],
                             walk, convoy->slots[group]);
        for (unsigned i = 0; i < walk->thread_count; i++, payloads += plan->payload_pitch) {
            frame->blocks[frame->thread_count] = payloads;
            frame->groups[frame->thread_count] = group;
            frame->highest_thread_id =
                MAX(frame->highest_thread_id, frame->thread_ids[frame->thread_count]);
            frame->slm_offsets[frame->thread_count++] = group * walk->slm_bytes;
        }
    }
    frame_take_all_threads(frame);
}

static enum convoy_status run_steps(struct frame *frame, const struct step *step)
{
    while (step)
        step = step->run(frame, step);
    return frame->status;
}

bool convoy_prepare(struct convoy *convoy, const struct plan *plan, const struct soft_walk *walk,
                    struct soft_memory *memory, const uint32_t *slots, unsigned slot_count)
{
    if (convoy->plan == plan && convoy->slot_count == slot_count &&
        memcmp(convoy->slots, slots, slot_count * sizeof(*slots)) == 0)
        return true;

    convoy->plan = NULL;
    if (!make_room(convoy, plan->frame_bytes))
        return false;
    convoy->slot_count = slot_count;
    memcpy(convoy->slots, slots, slot_count * sizeof(*slots));
    convoy->frame->plan = plan;
    convoy->frame->walk = walk;
    convoy->frame->memory = memory;
    set_up_frame(convoy->frame, convoy);

    /* If the preamble faults, so will the gangs, and they can say where. */
    if (run_steps(convoy->frame, plan->preamble) != CONVOY_FINISHED) {
        memory->view.has_refused = false;
        return false;
    }
    convoy->plan = plan;
    return true;
}

void convoy_begin(struct convoy *convoy, uint64_t number, const uint32_t id[static 3],
                  uint64_t count)
{
    convoy->number = number;
    convoy->end = number + count;
    memcpy(convoy->next_id, id, sizeof(convoy->next_id));
    convoy->frame->next = NULL;
}

static unsigned held_groups(const struct convoy *convoy)
{
    return MIN(convoy->end - convoy->number, convoy->slot_count);
}

static const struct step *take_groups(struct convoy *convoy)
{
    struct frame *frame = convoy->frame;
    const unsigned groups = held_groups(convoy);

    frame->thread_count = (size_t)groups * frame->walk->thread_count;
    frame->patience = PATIENCE;
    frame_take_all_threads(frame);
    memcpy(frame->first_id, convoy->next_id, sizeof(frame->first_id));
    for (unsigned i = 0; i < groups; i++)
        soft_place_next_group(convoy->next_id, frame->walk);
    return convoy->plan->body;
}

enum convoy_status convoy_run(struct convoy *convoy)
{
    struct frame *frame = convoy->frame;

    for (frame->budget = RUN_BUDGET; frame->budget > 0;) {
        enum convoy_status status =
            run_steps(frame, TAKE_POINTER(frame->next) ?: take_groups(convoy));

        if (status != CONVOY_FINISHED)
            return status;
        convoy->number += held_groups(convoy);
        if (convoy->number == convoy->end)
            return CONVOY_FINISHED;
    }
    return CONVOY_RUNNING;
}

uint64_t convoy_place(const struct convoy *convoy, struct soft_place *place)
{
    const struct frame *frame = convoy->frame;
    const struct soft_walk *walk = frame->walk;

    *place = (struct soft_place){
        .instruction_address =
            walk->bindings.heaps[SOFT_HEAP_INSTRUCTION].address + frame->fault.ip,
        .thread = frame->fault.thread % walk->thread_count,
        .lane = frame->fault.lane,
    };
    eu_disassemble(frame->memory, frame->fault.ip, place->instruction);
    return convoy->number + frame->fault.thread / walk->thread_count;
}
