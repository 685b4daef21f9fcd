/* SPDX-License-Identifier: MIT */
/* Laying out a plan's frame, and writing its steps. */
#include "soft/convoy/schedule.h"
#include "soft/convoy/steps.h"
#include "soft/eu/general.h"
#include "soft/eu/lower.h"
#include "soft/lines.h"

/* More threads share the cost of a step, but their vectors should stay in the host's first cache,
 * unless that leaves few. */
#define CACHED_BYTES (48 * KIB)
#define FEWEST_THREADS 32
#define MOST_SLM_BYTES (64 * KIB)

struct emitter {
    struct plan *plan;
    const struct graph *graph;
    uint32_t slots[SLOT_CLASS_COUNT], slot_bytes[SLOT_CLASS_COUNT];
    uint32_t discard; /* a slot for results that nothing needs */
    bool has_group_ids;
    unsigned lookahead_count; /* in the loop that it is in */
    struct step *steps, *end;
    struct step **heads; /* of the loops that it is in, by depth */
};

static unsigned choose_group_count(const struct kernel_shape *shape,
                                   const struct schedule *schedule)
{
    const size_t thread_bytes =
        SLICE_LANES * sizeof(uint32_t) *
        (1 + schedule->slot_counts[SLOT_VECTOR] + 2 * schedule->slot_counts[SLOT_WIDE_VECTOR]);
    const unsigned threads = CLAMP(CACHED_BYTES / thread_bytes, FEWEST_THREADS, CONVOY_MAX_THREADS);
    unsigned count = align_down(threads, SLICE_LANES) / shape->thread_count;

    if (shape->slm_bytes)
        count = MIN(count, MOST_SLM_BYTES / shape->slm_bytes);
    return MAX(count, 1);
}

static uint32_t take(struct plan *plan, size_t bytes)
{
    const uint32_t offset = plan->frame_bytes;

    plan->frame_bytes += align_up(bytes, HOST_LINE_BYTES);
    return offset;
}

static size_t convoy_threads(const struct plan *plan)
{
    return (size_t)plan->group_count * plan->shape.thread_count;
}

static void lay_out_slots(struct emitter *emitter, const struct schedule *schedule)
{
    struct plan *plan = emitter->plan;
    const size_t column = align_up(convoy_threads(plan), SLICE_LANES) * sizeof(uint32_t);
    const size_t vector =
        align_up(convoy_threads(plan), THREADS_AT_A_TIME) * SLICE_LANES * sizeof(uint32_t);
    const size_t sizes[SLOT_CLASS_COUNT] = {column, 2 * column, vector, 2 * vector};

    take(plan, sizeof(struct frame));
    /* With a gap, the same thread of each vector is in another set of the cache. */
    for (unsigned class = 0; class < SLOT_CLASS_COUNT; class ++) {
        emitter->slot_bytes[class] = sizes[class] + (class >= SLOT_VECTOR ? HOST_LINE_BYTES : 0);
        emitter->slots[class] =
            take(plan, schedule->slot_counts[class] * emitter->slot_bytes[class]);
    }
    emitter->discard = take(plan, sizes[SLOT_WIDE_VECTOR]);
    plan->openings = plan->frame_bytes;
}

static void lay_out_rest(struct plan *plan)
{
    take(plan, plan->openings_bytes);
    plan->payload_pitch = frame_payload_pitch(&plan->shape);
    plan->payloads = take(plan, convoy_threads(plan) * plan->payload_pitch);
    plan->staging_pitch =
        align_up(plan->staging_pitch + SOFT_REGISTER_SLACK_BYTES, HOST_LINE_BYTES);
    plan->staging = take(plan, convoy_threads(plan) * plan->staging_pitch);
    plan->slm = take(plan, (size_t)plan->group_count * plan->shape.slm_bytes);
    plan->lookaheads = take(plan, plan->lookahead_count * sizeof(struct lookahead));
}

static uint32_t slot_of(const struct emitter *emitter, const struct node *node)
{
    if (!node)
        return 0;
    if (node->kind == NODE_GROUP_ID)
        return offsetof(struct frame, group_ids) +
               node->constant * CONVOY_MAX_THREADS * sizeof(uint32_t);
    return emitter->slots[slot_class_of(node)] +
           node->slot * emitter->slot_bytes[slot_class_of(node)];
}

static uint32_t result_slot(const struct emitter *emitter, const struct node *node, unsigned which)
{
    for (node = node->next; node && node->kind == NODE_RESULT; node = node->next) {
        if (node->constant == which)
            return slot_of(emitter, node);
    }
    return emitter->discard;
}

static struct step *add_step(struct emitter *emitter, step_handler *run)
{
    *emitter->end = (struct step){.run = run};
    return emitter->end++;
}

/* With the node's slot, its detail, and its inputs as sources and as the mask. */
static struct step *add_step_for(struct emitter *emitter, const struct node *node,
                                 step_handler *run)
{
    struct step *step = add_step(emitter, run);

    step->dst = slot_of(emitter, node);
    step->detail = node->detail;
    for (unsigned i = 0; i < MIN(node->input_count, ARRAY_SIZE(step->src)); i++)
        step->src[i] = slot_of(emitter, node->in[i]);
    step->mask = node->input_count > NODE_MASK ? slot_of(emitter, node->in[NODE_MASK]) : 0;
    return step;
}

static void *keep(struct emitter *emitter, const void *data, size_t size)
{
    return memcpy(arena_alloc_uninitialized(&emitter->plan->arena, size), data, size);
}

static void add_map(struct emitter *emitter, const struct node *node)
{
    const enum eu_shape shape = !node->is_vector         ? EU_SHAPE_SCALARS
                                : node->in[1]->is_vector ? EU_SHAPE_VECTORS
                                                         : EU_SHAPE_ONE_SCALAR;

    if (node->rounding != EU_ROUND_TO_EVEN)
        add_step(emitter, step_set_rounding)->detail.function = node->rounding;
    add_step_for(emitter, node, emitter->graph->steps->maps[node->map][shape]);
    if (node->rounding != EU_ROUND_TO_EVEN)
        add_step(emitter, step_set_rounding)->detail.function = EU_ROUND_TO_EVEN;
}

static void add_access(struct emitter *emitter, const struct node *node)
{
    struct plan *plan = emitter->plan;
    struct access *access = keep(emitter, node->access, sizeof(*access));
    const struct soft_transfer *transfer = &access->message.transfer;
    step_handler *run = access->kind == ACCESS_LOCATE ? step_locate : step_send;

    for (unsigned i = 0; i < node->input_count; i++)
        access->slots[i] = slot_of(emitter, node->in[i]);
    access->opening = plan->openings + plan->openings_bytes;
    if (access->lookahead && !node->block->loop->has_inner_loop &&
        emitter->lookahead_count < MAX_LOOKAHEADS)
        access->lookahead = ++emitter->lookahead_count;
    else
        access->lookahead = 0;
    plan->lookahead_count = MAX(plan->lookahead_count, access->lookahead);
    plan->openings_bytes += sizeof(struct opening);
    plan->staging_pitch = MAX(plan->staging_pitch, access->block_bytes);
    if (access->kind == ACCESS_VECTOR) {
        run = emitter->graph->steps->accesses[transfer->access][eu_elements_of(transfer)];
        for (unsigned i = 0; transfer->access == SOFT_READ && i < transfer->element_count; i++)
            access->slots[ACCESS_DATA + i] = result_slot(emitter, node, i);
    }
    add_step(emitter, run)->access = access;
}

static step_handler *pick_handler(const struct vector_steps *steps, const struct pick *pick)
{
    if (!(pick->varies & BY_LANE))
        return pick->varies ? step_pick_scalar : steps->uniform_pick;
    for (unsigned lane = 0; lane < SLICE_LANES; lane++) {
        if (pick->offsets[lane] != pick->offsets[0] + lane * pick->size)
            return step_pick_vector;
    }
    return steps->packed_picks[log2_ceil(pick->size)];
}

static void add_pick(struct emitter *emitter, const struct node *node)
{
    const struct pick *pick = keep(emitter, node->pick, sizeof(*pick));
    struct step *step;

    if (node->in[0]->samples && !node->is_vector)
        add_step(emitter, step_expect_variation)->pick = pick;
    step = add_step(emitter, pick_handler(emitter->graph->steps, pick));
    step->dst = slot_of(emitter, node);
    step->pick = pick;
}

static void add_general(struct emitter *emitter, const struct node *node)
{
    struct general *general = keep(emitter, node->general, sizeof(*general));
    const bool is_moderate = eu_is_macro(&general->instruction) &&
                             eu_macro_suits_vectors(&general->instruction, general->control);
    struct step *step =
        add_step_for(emitter, node, is_moderate ? emitter->graph->steps->macro : step_general);

    general->predicate = slot_of(emitter, node->in[NODE_PREDICATE]);
    for (unsigned i = 0; i < ARRAY_SIZE(general->source_exponents); i++)
        general->source_exponents[i] = slot_of(emitter, node->in[NODE_EXPONENTS + i]);
    general->outcome = result_slot(emitter, node, GENERAL_OUTCOME);
    general->result_exponent = result_slot(emitter, node, GENERAL_EXPONENT);
    step->dst = result_slot(emitter, node, GENERAL_VALUE);
    step->general = general;
}

static void add_node(struct emitter *emitter, const struct node *node)
{
    const struct vector_steps *steps = emitter->graph->steps;
    const size_t table_bytes = SLICE_LANES * sizeof(uint32_t);
    struct step *step;

    switch ((enum node_kind)node->kind) {
    case NODE_CONSTANT:
        step = add_step_for(emitter, node, step_constant);
        step->constant = node->constant;
        step->detail.field_bits = node->lane_bytes * 8;
        break;
    case NODE_TABLE:
        add_step_for(emitter, node, step_table)->table = keep(emitter, node->table, table_bytes);
        break;
    case NODE_MAP:
        add_map(emitter, node);
        break;
    case NODE_TEST:
        add_step_for(emitter, node,
                     steps->tests[node->map]
                                 [node->in[1]->is_vector ? EU_SHAPE_VECTORS : EU_SHAPE_ONE_SCALAR]);
        break;
    case NODE_EXTRACT:
        add_step_for(emitter, node, step_extract)->constant = node->constant;
        break;
    case NODE_PERMUTE:
        add_step_for(emitter, node, steps->permute);
        break;
    case NODE_LIKENESS:
        add_step_for(emitter, node, steps->likeness);
        break;
    case NODE_GROUP_ID:
        if (!emitter->has_group_ids)
            add_step(emitter, steps->group_ids);
        emitter->has_group_ids = true;
        break;
    case NODE_ACCESS:
        add_access(emitter, node);
        break;
    case NODE_GENERAL:
        add_general(emitter, node);
        break;
    case NODE_PICK:
        add_pick(emitter, node);
        break;
    case NODE_FENCE:
        add_step(emitter, step_fence);
        break;
    case NODE_BARRIER:
        add_step_for(emitter, node, step_expect_barrier)->message =
            keep(emitter, node->message, sizeof(*node->message));
        break;
    case NODE_PHI:
    case NODE_PAYLOAD:
    case NODE_RESULT:
        break;
    }
}

static void set_phis(struct emitter *emitter, const struct loop *loop, unsigned input)
{
    for (const struct node *phi = loop->phis; phi; phi = phi->next) {
        step_handler *const *moves = emitter->graph->steps->maps[EU_SIZED(MOV, phi->lane_bytes)];

        if (slot_of(emitter, phi->in[input]) == slot_of(emitter, phi))
            continue;

        struct step *step =
            add_step(emitter, moves[phi->is_vector ? EU_SHAPE_VECTORS : EU_SHAPE_SCALARS]);
        step->dst = slot_of(emitter, phi);
        step->src[1] = slot_of(emitter, phi->in[input]);
    }
}

/* Its caller sets the distance. */
static struct step *add_jump(struct emitter *emitter, step_handler *run, const struct node *mask)
{
    struct step *step = add_step(emitter, run);

    step->mask = slot_of(emitter, mask);
    step->jump.lanes = emitter->graph->lanes[0] | emitter->graph->lanes[1];
    return step;
}

static void jump_back(struct emitter *emitter, step_handler *run, const struct step *target)
{
    struct step *step = add_step(emitter, run);

    step->jump.distance = target - step - (run == step_finish);
}

static void end_loop(struct emitter *emitter, const struct loop *loop)
{
    struct step *leave = add_jump(emitter, emitter->graph->steps->leave_loop, loop->repeats);

    set_phis(emitter, loop, 1);
    if (loop->may_wait)
        add_step(emitter, step_lose_patience);
    jump_back(emitter, step_repeat, emitter->heads[loop->depth]);
    leave->jump.distance = emitter->end - leave;
    emitter->plan->has_loops = true;
}

static void add_block(struct emitter *emitter, const struct block *block)
{
    const struct loop *loop = block->loop;

    if (block == loop->head) {
        set_phis(emitter, loop, 0);
        if (loop->depth > 1 && !loop->has_inner_loop)
            add_step(emitter, step_enter_loop);
        emitter->lookahead_count = 0;
        emitter->heads[loop->depth] = emitter->end;
    }

    struct step *guard =
        block->guard ? add_jump(emitter, emitter->graph->steps->guard, block->guard) : NULL;
    for (const struct node *node = block->first; node; node = node->next)
        add_node(emitter, node);
    if (guard) {
        add_step(emitter, step_take_all_threads);
        guard->jump.distance = emitter->end - guard;
    }
    if (block == loop->latch && loop->depth > 1)
        end_loop(emitter, loop);
    else if (block == loop->latch || !loop->depth)
        jump_back(emitter, step_finish, loop->depth ? emitter->heads[1] : emitter->steps);
}

void plan_emit(struct plan *plan, struct graph *graph, const struct schedule *schedule)
{
    struct emitter emitter = {
        plan,
        graph,
        .steps =
            arena_alloc_uninitialized(&graph->arena, schedule->step_limit * sizeof(struct step)),
        .heads = ARENA_NEW(&graph->arena, struct step *, graph->last_block->number + 2),
    };

    plan->group_count = choose_group_count(&plan->shape, schedule);
    emitter.end = emitter.steps;
    lay_out_slots(&emitter, schedule);
    for (const struct block *block = graph->preamble; block; block = block->next)
        add_block(&emitter, block);
    lay_out_rest(plan);

    plan->preamble =
        keep(&emitter, emitter.steps, (emitter.end - emitter.steps) * sizeof(struct step));
    plan->body = plan->preamble + (emitter.heads[1] - emitter.steps);
}
