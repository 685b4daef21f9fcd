/* SPDX-License-Identifier: MIT */
#include "soft/convoy/lift.h"

#include "soft/eu/modes.h"
#include "soft/eu/operand.h"

/* The modes that change more than arithmetic. */
#define UNLIFTED_CONTROL \
    (EU_CONTROL_ALTERNATE_FLOAT | EU_CONTROL_SINGLE_FLOW | EU_CONTROL_VECTOR_MASK)

struct node *lift_read_scalar(struct lifter *lifter, unsigned offset, unsigned size)
{
    const struct view view = view_of_scalar(offset, size);

    return registers_read(&lifter->registers, &view, lift_threads(lifter),
                          registers_now(&lifter->registers));
}

void lift_write_scalar(struct lifter *lifter, unsigned offset, struct node *value)
{
    registers_write(&lifter->registers,
                    (struct write){WRITE_LANES, (int)offset, .size = value->lane_bytes, .lanes = 1,
                                   .pitch = value->lane_bytes, value, lift_threads(lifter)});
}

static void write_payload(struct lifter *lifter, struct node *payload, unsigned offset,
                          unsigned source, unsigned size)
{
    registers_write(&lifter->registers, (struct write){WRITE_BLOCK, (int)offset, (int)source, size,
                                                       .value = payload, lift_threads(lifter)});
}

static void start_threads(struct lifter *lifter)
{
    static const uint8_t id_dwords[] = {R0_GROUP_X, R0_GROUP_Y, R0_GROUP_Z};
    const struct kernel_shape *shape = &lifter->kernel->shape;
    const unsigned state = frame_payload_pitch(shape) - sizeof(struct payload_state);
    struct graph *graph = &lifter->graph;
    struct node *payload =
        graph_append(graph, graph->preamble,
                     &(struct node){NODE_PAYLOAD, .constant = frame_payload_pitch(shape),
                                    .samples = lifter->payloads});

    for (unsigned slice = 0; slice < SLICE_COUNT; slice++)
        lifter->active[slice] = graph->lanes[slice] ? LANES_ALL : LANES_NONE;
    write_payload(lifter, payload, EU_OFFSET(grf), 0, shape->payload_bytes);
    write_payload(lifter, payload, EU_OFFSET(state), state,
                  offsetof(struct payload_state, message));
    write_payload(lifter, payload, EU_OFFSET(message),
                  state + offsetof(struct payload_state, message), sizeof(uint32_t));
    lift_write_scalar(lifter, EU_OFFSET(control), algebra_constant(graph, shape->control, 4));
    lift_write_scalar(lifter, EU_OFFSET(control[1]), algebra_constant(graph, 0, 4));
    for (unsigned axis = 0; axis < ARRAY_SIZE(id_dwords); axis++)
        lift_write_scalar(
            lifter, EU_OFFSET(grf) + id_dwords[axis] * sizeof(uint32_t),
            graph_append(graph, graph->block,
                         &(struct node){NODE_GROUP_ID, .lane_bytes = 4, .varies = BY_GROUP,
                                        .width = 32, .constant = axis}));

    for (unsigned slice = 0; slice < SLICE_COUNT; slice++) {
        const unsigned mask = EU_OFFSET(state[EU_STATE_DISPATCH_MASK]) + slice * sizeof(uint16_t);

        lifter->dispatched[slice] =
            (uint16_t)(shape->common_lanes >> slice * SLICE_LANES) == graph->lanes[slice]
                ? lifter->active[slice]
                : lanes_of_dispatch(graph, lift_read_scalar(lifter, mask, sizeof(uint16_t)));
    }
    memcpy(lifter->active, lifter->dispatched, sizeof(lifter->active));
}

static void lift_instruction(struct lifter *lifter, struct isa_instruction instruction)
{
    const bool is_branch = instruction.opcode >= ISA_OP_JMPI && instruction.opcode <= ISA_OP_RET;
    struct error error;

    if (instruction.opcode == ISA_OP_NOP ||
        (!is_branch && !lifter->active[0] && !lifter->active[1]))
        return;
    if (instruction.opcode == ISA_OP_ILLEGAL || !eu_check_control(lifter->control, &error) ||
        !eu_check_lanes(&lifter->target, &instruction, &error))
        graph_refuse(&lifter->graph, "it has a bad instruction");
    else if (lifter->control & UNLIFTED_CONTROL)
        graph_refuse(&lifter->graph, "it sets an unusual mode");
    else if (is_branch)
        flow_branch(lifter, &instruction);
    else if (instruction.opcode == ISA_OP_SYNC || instruction.opcode == ISA_OP_WAIT)
        lift_wait(lifter, &instruction);
    else if (instruction.opcode == ISA_OP_SEND || instruction.opcode == ISA_OP_SENDC)
        lift_send(lifter, &instruction);
    else
        lift_arithmetic(lifter, &instruction);
}

static void try_guesses(struct lifter *lifter)
{
    const struct kernel *kernel = lifter->kernel;
    struct graph *graph = &lifter->graph;

    graph_begin(graph);
    registers_begin(&lifter->registers, graph, &lifter->guesses, kernel->count);
    lifter->guesses.were_wrong = false;
    lifter->departures = NULL;
    lifter->opened_cycles = 0;
    lifter->control = kernel->shape.control;
    lifter->product.is_held = false;
    lifter->has_synchronised = lifter->has_effects = lifter->has_waiting_loop = false;
    lifter->signal = NULL;

    start_threads(lifter);
    for (lifter->index = 0; lifter->index < kernel->count && graph_spend(graph, 1);
         lifter->index++) {
        flow_arrive(lifter);
        if (!graph->refusal)
            lift_instruction(lifter, kernel->instructions[lifter->index].decoded);
    }
    if (lifter->departures || lifter->active[0] || lifter->active[1] ||
        graph->block->loop->depth > 1)
        graph_refuse(graph, "a thread can run past its end");
    graph->block->loop->latch = graph_add_block(graph, graph->block->loop);
}

bool lift_kernel(struct lifter *lifter)
{
    const struct kernel_shape *shape = &lifter->kernel->shape;
    struct graph *graph = &lifter->graph;

    if (shape->has_empty_thread || shape->thread_count > CONVOY_MAX_THREADS)
        return graph_refuse(graph, "its groups do not suit a convoy");
    graph->group_threads = shape->thread_count;
    for (unsigned slice = 0; slice < SLICE_COUNT; slice++)
        graph->lanes[slice] = shape->lanes >> slice * SLICE_LANES;
    flow_prepare(lifter);
    lifter->guesses.by_loop =
        ARENA_NEW(&lifter->guesses.arena, struct guessed_view *, lifter->cycle_count + 1);
    do
        try_guesses(lifter);
    while (!graph->refusal && lifter->guesses.were_wrong);
    return !graph->refusal;
}
