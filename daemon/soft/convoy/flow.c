/* SPDX-License-Identifier: MIT */
/* Control flow. A convoy goes through the code in order, with the lanes that have not branched
 * around it, and round a loop until none is left in that.
 *
 * A thread does the same (eu/branch.c) as long as it is never sent past lanes that it has parked,
 * and runs nothing but branches while it has no lane. Compilers see to both, and both are checked.
 */
#include <limits.h>

#include "base/alloc.h"
#include "soft/convoy/lift.h"
#include "soft/eu/lower.h"

static const struct isa_instruction *instruction_at(const struct lifter *lifter, unsigned index)
{
    return &lifter->kernel->instructions[index].decoded;
}

static bool refuse(struct lifter *lifter)
{
    return graph_refuse(&lifter->graph, "its branches are not nested as compilers nest them");
}

static int compare_cycles(const void *first, const void *second)
{
    const struct cycle *a = first, *b = second;

    return a->head != b->head ? (int)(a->head - b->head) : (int)(b->end - a->end);
}

static bool closes_cycle(const struct isa_instruction *instruction)
{
    return (instruction->opcode == ISA_OP_JMPI || instruction->opcode == ISA_OP_GOTO ||
            instruction->opcode == ISA_OP_WHILE) &&
           !instruction->source_count && kernel_destination(instruction) <= 0;
}

void flow_prepare(struct lifter *lifter)
{
    const struct kernel *kernel = lifter->kernel;

    for (unsigned i = 0; i < kernel->count; i++) {
        const struct isa_instruction *instruction = instruction_at(lifter, i);

        if (closes_cycle(instruction))
            *XAPPEND(lifter->cycles, lifter->cycle_count) = (struct cycle){
                .head = kernel_find(kernel, i, kernel_destination(instruction)), .end = i};
    }
    lifter->empty_until = ARENA_NEW(&lifter->guesses.arena, unsigned, kernel->count);
    if (lifter->cycle_count)
        qsort(lifter->cycles, lifter->cycle_count, sizeof(*lifter->cycles), compare_cycles);
}

static struct loop *current_loop(const struct lifter *lifter)
{
    return lifter->graph.block->loop;
}

static struct cycle *cycle_of(const struct lifter *lifter, const struct loop *loop)
{
    return loop->depth > 1 ? &lifter->cycles[loop->number] : NULL;
}

/* A mask that has a lane of the first slice for each thread that has any of these. */
static struct node *any_slice(struct graph *graph, const lane_set lanes[static SLICE_COUNT])
{
    struct node *first = lanes_mask(graph, lanes[0]);

    if (graph->lanes[1] && graph->lanes[1] != graph->lanes[0])
        return party_threads(graph, lanes);
    return algebra_binary(graph, EU_MAP_OR_32, first, lanes_mask(graph, lanes[1]));
}

static void end_block(struct lifter *lifter, struct loop *loop)
{
    if (lifter->signal)
        graph_refuse(&lifter->graph, "it branches within a barrier");
    lifter->product.is_held = false;
    graph_add_block(&lifter->graph, loop);
}

/* For the active lanes. Their masks are computed before it, since it may be skipped. */
static void begin_block(struct lifter *lifter)
{
    struct graph *graph = &lifter->graph;

    end_block(lifter, current_loop(lifter));

    struct node *guard = any_slice(graph, lifter->active);
    struct block *block = graph_add_block(graph, current_loop(lifter));
    if (memcmp(lifter->active, lifter->dispatched, sizeof(lifter->active)) != 0) {
        memcpy(block->lanes, lifter->active, sizeof(block->lanes));
        block->guard = guard;
    }
}

static void depart(struct lifter *lifter, const lane_set lanes[static SLICE_COUNT], unsigned place,
                   bool is_parked)
{
    struct graph *graph = &lifter->graph;
    struct departure *departure = lifter->departures;

    while (departure && (departure->place != place || departure->loop != current_loop(lifter)))
        departure = departure->next;
    if (!departure) {
        departure = ARENA_NEW(&graph->arena, struct departure, 1);
        *departure = (struct departure){place, .control = lifter->control, current_loop(lifter),
                                        lifter->departures};
        lifter->departures = departure;
    }
    if (departure->control != lifter->control)
        graph_refuse(graph, "its modes depend on its branches");
    departure->is_parked |= is_parked;
    for (unsigned slice = 0; slice < SLICE_COUNT; slice++) {
        departure->lanes[slice] = lanes_or(graph, departure->lanes[slice], lanes[slice]);
        lifter->active[slice] = lanes_without(graph, lifter->active[slice], lanes[slice]);
    }
}

/* Whether a thread that comes straight from the instruction before wakes the lanes parked here. */
static bool wakes_lanes(const struct lifter *lifter)
{
    const enum isa_opcode here = instruction_at(lifter, lifter->index)->opcode;
    const enum isa_opcode before = instruction_at(lifter, lifter->index - 1)->opcode;

    return here == ISA_OP_JOIN || here == ISA_OP_ENDIF || here == ISA_OP_WHILE ||
           here == ISA_OP_GOTO || (before > ISA_OP_JMPI && before <= ISA_OP_JOIN);
}

static bool take_arrivals(struct lifter *lifter)
{
    bool any = false;

    for (struct departure **link = &lifter->departures, *departure; (departure = *link);) {
        lifter->graph.fuel--;
        if (departure->place != lifter->index) {
            link = &departure->next;
            continue;
        }
        if (departure->loop != current_loop(lifter) ||
            (departure->is_parked && !wakes_lanes(lifter)))
            refuse(lifter);
        if (departure->control != lifter->control)
            graph_refuse(&lifter->graph, "its modes depend on its branches");
        for (unsigned slice = 0; slice < SLICE_COUNT; slice++)
            lifter->active[slice] =
                lanes_or(&lifter->graph, lifter->active[slice], departure->lanes[slice]);
        *link = departure->next;
        any = true;
    }
    return any;
}

static struct node *add_mask_phi(struct graph *graph, struct loop *loop, uint32_t first,
                                 const struct guess *guess)
{
    return graph_add_phi(graph, loop, algebra_constant(graph, first, sizeof(first)),
                         &(struct node){.varies = guess->varies, .is_whole = !guess->is_partial});
}

static void open_loop(struct lifter *lifter, struct cycle *cycle)
{
    struct graph *graph = &lifter->graph;
    struct loop *parent = current_loop(lifter), *loop = ARENA_NEW(&graph->arena, struct loop, 1);

    if (cycle_of(lifter, parent) && cycle->end > cycle_of(lifter, parent)->end)
        refuse(lifter);
    end_block(lifter, parent);
    parent->has_inner_loop = true;
    *loop = (struct loop){
        parent,
        parent->depth + 1,
        graph->block,
        .number = cycle - lifter->cycles,
        .is_divergent = cycle->guess.form != GUESS_UNCHANGED,
        .first_own_set = graph->sets.count,
        .first_write = lifter->registers.count,
    };
    loop->head = graph_add_block(graph, loop);
    cycle->control = lifter->control;
    cycle->furthest_jump = 0;
    for (unsigned slice = 0; slice < SLICE_COUNT; slice++) {
        loop->entering[slice] = loop->active[slice] = lifter->active[slice];
        if (!loop->is_divergent)
            continue;
        cycle->phis[slice] = slice && !cycle->guess.is_partial
                                 ? cycle->phis[0]
                                 : add_mask_phi(graph, loop, UINT32_MAX, &cycle->guess);
        lifter->active[slice] = loop->active[slice] =
            lanes_and(graph, loop->entering[slice], lanes_of_mask(graph, cycle->phis[slice]));
    }
}

void flow_arrive(struct lifter *lifter)
{
    bool has_changed = take_arrivals(lifter);

    for (; lifter->opened_cycles < lifter->cycle_count &&
           lifter->cycles[lifter->opened_cycles].head == lifter->index;
         has_changed = true)
        open_loop(lifter, &lifter->cycles[lifter->opened_cycles++]);
    if (has_changed)
        begin_block(lifter);
}

/* Whether a thread with no lanes gets from there to a branch that looks for some, with no effect.
 */
static bool send_empty_thread_to(struct lifter *lifter, unsigned index, unsigned until)
{
    for (; index < lifter->kernel->count && graph_spend(&lifter->graph, 1); index++) {
        const struct isa_instruction *instruction = instruction_at(lifter, index);
        const enum isa_opcode opcode = instruction->opcode;

        if (opcode == ISA_OP_NOP || (opcode == ISA_OP_SYNC && instruction->sync < ISA_SYNC_BARRIER))
            continue;
        lifter->empty_until[index] = MAX(lifter->empty_until[index], until);
        if (opcode < ISA_OP_MOV)
            return opcode == ISA_OP_JOIN || opcode == ISA_OP_ENDIF || opcode == ISA_OP_ELSE ||
                   opcode == ISA_OP_WHILE;
        if (instruction->no_mask && !eu_has_no_effect(instruction))
            break;
    }
    return false;
}

/* A thread goes to `target`, maybe for want of lanes. The branch parks some at `place`, unless that
 * is 0. */
static void check_jump(struct lifter *lifter, unsigned target, unsigned place, bool keeps_lanes)
{
    const unsigned until = MAX(place, lifter->empty_until[lifter->index]);
    const bool may_come_empty = lifter->empty_until[lifter->index];
    bool may_have_none = false, has_parked = false;

    for (struct departure *other = lifter->departures; other; other = other->next) {
        if (!other->is_parked ||
            (!keeps_lanes && other->place == lifter->index + 1 && may_come_empty))
            continue;
        if (other->place < target && (keeps_lanes || other->place > lifter->index + 1))
            refuse(lifter);
        has_parked = true;
        may_have_none |= other->place > target && target != until && !keeps_lanes;
    }
    if (!has_parked && !keeps_lanes)
        return;
    if (target <= lifter->index || target == lifter->kernel->count) {
        refuse(lifter);
        return;
    }
    if (may_have_none && !send_empty_thread_to(lifter, target, until > target ? until : UINT_MAX))
        refuse(lifter);
    for (struct loop *loop = current_loop(lifter); loop->depth > 1; loop = loop->parent)
        cycle_of(lifter, loop)->furthest_jump = MAX(cycle_of(lifter, loop)->furthest_jump, target);
}

static bool is_sum(const struct node *node)
{
    return algebra_is(node, EU_MAP_ADD_32) || algebra_is(node, EU_MAP_ADD_64);
}

/* Whether each round adds a constant to a value. */
static bool is_counter(const struct node *node, const struct loop *loop)
{
    for (unsigned sums = 0; sums < 2 && is_sum(node); sums++) {
        if (node->in[0]->block->loop == loop && node->in[1]->block->loop == loop)
            return false;
        node = node->in[node->in[1]->block->loop == loop];
    }

    const struct node *next =
        node->kind == NODE_PHI && node->block == loop->head ? node->in[1] : NULL;
    return next && is_sum(next) && next->in[0] == node && next->in[1]->kind == NODE_CONSTANT;
}

static bool bounds_counter(const struct node *node, const struct loop *loop)
{
    const unsigned test = node->kind == NODE_TEST  ? node->map
                          : node->kind == NODE_MAP ? node->map - MAP_FIRST_TEST
                                                   : EU_TEST_NONE;

    return test >= EU_TEST_GT_D && test <= EU_TEST_LT_UD &&
           (is_counter(node->in[0], loop) || is_counter(node->in[1], loop));
}

/* But for a counter's bound, which compilers load afresh if a store might have changed it. */
static bool ends_on_what_it_loads(struct graph *graph, struct loop *loop)
{
    struct node *causes = graph_mark(loop->repeats, ++graph->last_mark, loop);

    graph->last_mark++;
    for (struct node *node = causes; node; node = node->next_marked, graph->fuel--)
        node->mark += bounds_counter(node, loop);
    for (struct node *node = graph_mark(loop->repeats, graph->last_mark, loop); node;
         node = node->next_marked, graph->fuel--) {
        if (node->kind == NODE_ACCESS)
            return true;
    }
    return false;
}

/* In lock step, a thread that waits would hold up the one that it waits for. So the convoy must be
 * able to begin again in gangs. */
static void check_for_waiting(struct lifter *lifter, struct loop *loop)
{
    loop->may_wait = ends_on_what_it_loads(&lifter->graph, loop);
    lifter->has_waiting_loop |= loop->may_wait;
    if (lifter->has_waiting_loop && lifter->has_effects && !lifter->guesses.were_wrong)
        graph_refuse(&lifter->graph, "a loop after a write may wait for another thread");
    lifter->has_waiting_loop &= loop->depth > 2;
}

static void check_repeating_lanes(struct lifter *lifter, struct loop *loop)
{
    struct graph *graph = &lifter->graph;
    struct cycle *cycle = cycle_of(lifter, loop);
    lane_set simple[SLICE_COUNT];
    unsigned varies = 0;

    for (unsigned slice = 0; slice < SLICE_COUNT; slice++) {
        simple[slice] = lanes_simplify(graph, loop->repeating[slice], loop->entering[slice]);
        varies |= lanes_variation(graph, simple[slice]);
    }

    const unsigned first = !loop->entering[0];
    const bool is_whole = lanes_are_whole(graph, simple[first]) &&
                          (first || !loop->entering[1] || simple[0] == simple[1]);
    if (varies || !is_whole)
        guess_allow(&lifter->guesses, &cycle->guess, GUESS_SCALAR,
                    is_whole ? varies : BY_THREAD | BY_GROUP, is_whole);
    for (unsigned slice = 0; loop->is_divergent && slice < SLICE_COUNT; slice++)
        graph_close_phi(
            graph, cycle->phis[slice],
            lanes_mask(graph, simple[cycle->phis[0] == cycle->phis[1] ? first : slice]));
}

/* The lanes that have left by one way, in any round. */
static lane_set lanes_that_left(struct graph *graph, struct loop *loop, lane_set lanes)
{
    if (!loop->is_divergent)
        return lanes;

    struct node *phi = add_mask_phi(
        graph, loop, 0, &(struct guess){.varies = BY_THREAD | BY_GROUP, .is_partial = true});
    struct node *mask = algebra_binary(graph, EU_MAP_OR_32, phi, lanes_mask(graph, lanes));
    graph_close_phi(graph, phi, mask);
    return lanes_of_mask(graph, mask);
}

/* Between them, the ways out of a loop have all the lanes that entered it. */
static void share_out_lanes(struct lifter *lifter, struct loop *loop, bool is_while)
{
    struct graph *graph = &lifter->graph;
    lane_set left[SLICE_COUNT] = {loop->entering[0], loop->entering[1]};

    for (struct departure *way = lifter->departures; way && way->loop == loop; way = way->next) {
        const bool is_last = !way->next || way->next->loop != loop;

        if ((way->is_parked && way->place < cycle_of(lifter, loop)->furthest_jump) ||
            (is_while && way->is_parked && way->place != lifter->index + 1))
            refuse(lifter);
        for (unsigned slice = 0; slice < SLICE_COUNT; slice++) {
            way->lanes[slice] = is_last
                                    ? left[slice]
                                    : lanes_and(graph, left[slice],
                                                lanes_that_left(graph, loop, way->lanes[slice]));
            left[slice] = lanes_without(graph, left[slice], way->lanes[slice]);
        }
        way->loop = loop->parent;
    }
}

static void close_loop(struct lifter *lifter, const struct isa_instruction *branch,
                       const lane_set taken[static SLICE_COUNT])
{
    struct graph *graph = &lifter->graph;
    struct loop *loop = current_loop(lifter);
    const struct cycle *cycle = cycle_of(lifter, loop);
    lane_set rest[SLICE_COUNT];

    if (!cycle || cycle->end != lifter->index) {
        refuse(lifter);
        return;
    }
    if (cycle->control != lifter->control)
        graph_refuse(graph, "its modes depend on its branches");
    for (unsigned slice = 0; slice < SLICE_COUNT; slice++) {
        loop->repeating[slice] = taken[slice];
        rest[slice] = lanes_without(graph, lifter->active[slice], taken[slice]);
    }
    if (branch->predicate)
        depart(lifter, rest, lifter->index + 1, branch->opcode != ISA_OP_JMPI);
    memset(lifter->active, 0, sizeof(lifter->active));

    end_block(lifter, loop);
    loop->latch = graph->block;
    loop->repeats = any_slice(graph, loop->repeating);
    check_repeating_lanes(lifter, loop);
    share_out_lanes(lifter, loop, branch->opcode == ISA_OP_WHILE);
    registers_close_loop(&lifter->registers, loop);
    check_for_waiting(lifter, loop);
    end_block(lifter, loop->parent);
}

/* The active lanes that pass a branch's predicate, or with `inverts`, that fail it. */
static void find_taken(struct lifter *lifter, struct isa_instruction branch, bool inverts,
                       lane_set taken[static SLICE_COUNT])
{
    struct graph *graph = &lifter->graph;
    const struct cursor cursor = registers_now(&lifter->registers);

    if (branch.opcode == ISA_OP_JMPI && branch.predicate <= ISA_PREDICATE_LANE)
        branch.lanes = 1;
    else if (branch.lanes > 1 && branch.opcode != ISA_OP_JMPI &&
             lifter->kernel->shape.lanes & ~(low_bits(branch.lanes) << branch.first_lane))
        refuse(lifter);

    const bool is_by_thread = branch.lanes == 1 || branch.opcode == ISA_OP_JMPI;
    branch.no_mask = is_by_thread;
    for (unsigned i = 0; i < SLICE_COUNT; i++) {
        lane_set passing = lanes_of_mask(
            graph,
            slice_of(lifter, &branch, is_by_thread ? branch.first_lane / SLICE_LANES : i, cursor)
                .predicate);

        taken[i] = (inverts ? lanes_without : lanes_and)(graph, lifter->active[i], passing);
    }
}

static void branch_ahead(struct lifter *lifter, const struct isa_instruction *branch,
                         const lane_set lanes[static SLICE_COUNT])
{
    const struct kernel *kernel = lifter->kernel;
    const bool is_jump = branch->opcode == ISA_OP_JMPI;
    unsigned place = kernel_find(kernel, lifter->index, kernel_destination(branch));

    if (place <= lifter->index || place == kernel->count) {
        refuse(lifter);
        return;
    }
    if (branch->opcode == ISA_OP_BREAK) {
        const struct cycle *cycle = cycle_of(lifter, current_loop(lifter));

        if (!cycle || cycle->end != place || instruction_at(lifter, place)->opcode != ISA_OP_WHILE)
            refuse(lifter);
        place++;
    }
    depart(lifter, lanes, place, !is_jump);
    check_jump(lifter, kernel_find(kernel, lifter->index, branch->branch.jip), place, is_jump);
    begin_block(lifter);
}

void flow_branch(struct lifter *lifter, const struct isa_instruction *instruction)
{
    const enum isa_opcode opcode = instruction->opcode;
    struct isa_instruction branch = *instruction;
    lane_set taken[SLICE_COUNT];

    if (branch.source_count || opcode == ISA_OP_BRD || opcode == ISA_OP_BRC ||
        opcode == ISA_OP_HALT || opcode > ISA_OP_JOIN) {
        graph_refuse(&lifter->graph, "it has calls or computed branches");
        return;
    }
    if (opcode == ISA_OP_JOIN || opcode == ISA_OP_ENDIF) {
        if (lifter->empty_until[lifter->index] > lifter->index)
            check_jump(lifter, kernel_find(lifter->kernel, lifter->index, branch.branch.jip), 0,
                       false);
        return;
    }
    if (opcode == ISA_OP_ELSE)
        branch.predicate = ISA_PREDICATE_NONE;
    find_taken(lifter, branch,
               opcode == ISA_OP_IF ||
                   (opcode == ISA_OP_GOTO && lifter->target.generation->eu.goto_inverts_predicate &&
                    branch.predicate && branch.branch.uip > 0),
               taken);
    if (closes_cycle(&branch))
        close_loop(lifter, &branch, taken);
    else if (opcode == ISA_OP_WHILE)
        refuse(lifter);
    else
        branch_ahead(lifter, &branch, taken);
}

void flow_end_thread(struct lifter *lifter)
{
    for (struct departure *other = lifter->departures; other; other = other->next) {
        if (other->is_parked)
            refuse(lifter);
    }
    if (current_loop(lifter)->depth > 1)
        refuse(lifter);
    memset(lifter->active, 0, sizeof(lifter->active));
    lifter->signal = NULL;
    end_block(lifter, current_loop(lifter));
}
