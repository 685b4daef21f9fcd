/* SPDX-License-Identifier: MIT */
#include "base/alloc.h"
#include "soft/convoy/lift.h"
#include "soft/convoy/schedule.h"
#include "soft/convoy/steps.h"

/* About a tenth of a second, which cannot be cancelled. */
#define FUEL (4L * 1000 * 1000)
#define MAX_FRAME_BYTES (4 * MIB)

static const uint8_t **sample_payloads(struct arena *arena, const struct kernel *kernel,
                                       const struct soft_walk *walk)
{
    const size_t pitch = frame_payload_pitch(&kernel->shape),
                 count = SAMPLE_GROUPS * walk->thread_count;
    const uint8_t **samples = ARENA_NEW(arena, const uint8_t *, count);
    uint8_t *payloads = arena_alloc(arena, count, pitch);
    uint32_t thread_ids[SOFT_MAX_GROUP_THREADS];

    for (uint32_t slot = 0; slot < SAMPLE_GROUPS; slot++)
        frame_write_payloads(payloads + slot * walk->thread_count * pitch, pitch, thread_ids, walk,
                             slot);
    for (size_t i = 0; i < count; i++)
        samples[i] = payloads + i * pitch;
    return samples;
}

static struct plan *finish(struct lifter *lifter, struct budget *budget)
{
    struct plan *plan = XNEW(struct plan);
    struct schedule schedule;
    struct error error;

    plan->shape = lifter->kernel->shape;
    plan->instruction_count = lifter->kernel->count;
    plan->expense.budget = budget;
    schedule_graph(&lifter->graph, &schedule);
    plan_emit(plan, &lifter->graph, &schedule);
    if (plan->frame_bytes > MAX_FRAME_BYTES)
        graph_refuse(&lifter->graph, "it is too large");
    else if (!expense_set(&plan->expense, sizeof(*plan) + arena_held_bytes(&plan->arena), &error))
        graph_refuse(&lifter->graph, "the budget has no room for it");
    else
        return plan;
    plan_free(plan);
    return NULL;
}

struct plan *plan_compile(const struct kernel *kernel, const struct soft_walk *walk,
                          struct soft_memory *memory, enum eu_path path, struct budget *budget,
                          const char **refusal)
{
    const struct hw_generation *generation = walk->bindings.generation;
    struct lifter *lifter = XNEW(struct lifter);

    lifter->kernel = kernel;
    lifter->target =
        (struct eu_target){generation, generation->grf_bytes, kernel->shape.grf_count, path};
    lifter->memory = memory;
    lifter->payloads = sample_payloads(&lifter->guesses.arena, kernel, walk);
    lifter->graph.steps = vector_steps_for(path);
    lifter->graph.expense.budget = budget;
    lifter->graph.fuel = FUEL;

    struct plan *plan = lift_kernel(lifter) ? finish(lifter, budget) : NULL;
    *refusal = lifter->graph.refusal;
    arena_finish(&lifter->graph.arena);
    expense_finish(&lifter->graph.expense);
    arena_finish(&lifter->guesses.arena);
    free(lifter->cycles);
    free(lifter);
    return plan;
}

void plan_free(struct plan *plan)
{
    if (!plan)
        return;
    arena_finish(&plan->arena);
    expense_finish(&plan->expense);
    free(plan);
}
