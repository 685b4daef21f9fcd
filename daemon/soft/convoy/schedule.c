/* SPDX-License-Identifier: MIT */
#include "soft/convoy/schedule.h"

/* A block is worth its guard from so many steps on vectors. */
#define GUARDED_STEPS 3
#define MAX_DEFERRAL 32

static bool reads_memory(const struct node *node)
{
    return node->kind == NODE_ACCESS && (node->access->kind != ACCESS_VECTOR ||
                                         node->access->message.transfer.access == SOFT_READ);
}

static bool is_worth_guarding(const struct block *block, unsigned live_mark)
{
    unsigned steps = 0;

    for (const struct node *node = block->first; node; node = node->next) {
        if (node->mark == live_mark)
            steps += node->kind == NODE_ACCESS || node->kind == NODE_GENERAL
                         ? GUARDED_STEPS - 1
                         : node->is_vector || node->kind == NODE_TEST;
    }
    return steps >= GUARDED_STEPS;
}

static void drop_dead(struct node **list, unsigned live_mark)
{
    while (*list) {
        if ((*list)->mark == live_mark)
            list = &(*list)->next;
        else
            *list = (*list)->next;
    }
}

/* The host keeps stores in order by itself, so a fence matters only to the reads after it. */
static void keep_what_is_needed(struct graph *graph, unsigned mark)
{
    struct loop *all = graph->preamble->loop;
    const struct node *last_read = NULL;

    for (struct block *block = graph->preamble; block; block = block->next) {
        for (struct node *node = block->first; node; node = node->next)
            last_read = reads_memory(node) ? node : last_read;
    }
    for (struct block *block = graph->preamble; block; block = block->next) {
        for (struct node *node = block->first; node; node = node->next) {
            if (node->kind == NODE_ACCESS || node->kind == NODE_BARRIER ||
                (node->kind == NODE_FENCE && (last_read || block->loop->depth > 1)))
                graph_mark(node, mark, all);
            last_read = node == last_read ? NULL : last_read;
        }
        graph_mark(block == block->loop->latch ? block->loop->repeats : NULL, mark, all);
    }
    for (struct block *block = graph->preamble; block; block = block->next) {
        if (block->guard && !is_worth_guarding(block, mark))
            block->guard = NULL;
        graph_mark(block->guard, mark, all);
    }
    for (struct block *block = graph->preamble; block; block = block->next) {
        drop_dead(&block->first, mark);
        if (block == block->loop->head)
            drop_dead(&block->loop->phis, mark);
    }
}

/* Returns one more than the last. What an access gives is there while its inputs still are. */
static unsigned number_positions(struct graph *graph, struct schedule *schedule)
{
    unsigned position = 0;

    schedule->step_limit = 0;
    for (struct block *block = graph->preamble; block; block = block->next) {
        struct loop *loop = block->loop;

        if (block == loop->head) {
            loop->begin = ++position;
            for (struct node *phi = loop->phis; phi; phi = phi->next, schedule->step_limit += 2)
                phi->position = phi->last_use = position;
        }
        block->position = ++position;
        for (struct node *node = block->first; node; node = node->next)
            node->position = node->last_use = node->kind == NODE_RESULT ? position : ++position;
        if (block == loop->latch)
            loop->end = ++position;
    }
    /* A node can take two more steps, to set the rounding mode. */
    schedule->step_limit += 3 * (position + 1);
    return position + 1;
}

/* What comes from outside a loop is needed in all its rounds. */
static void use(struct node *node, unsigned position, struct loop *loop)
{
    if (!node)
        return;
    for (struct loop *home = graph_common_loop(loop, node->block->loop); loop != home;
         loop = loop->parent)
        position = loop->end;
    node->last_use = MAX(node->last_use, position);
    node->use_count++;
}

static void find_last_uses(struct graph *graph)
{
    for (struct block *block = graph->preamble; block; block = block->next) {
        struct loop *loop = block->loop;

        use(block->guard, block->position, loop);
        for (struct node *node = block->first; node; node = node->next) {
            for (unsigned i = 0; i < node->input_count; i++)
                use(node->in[i], node->position, loop);
        }
        if (block != loop->latch)
            continue;
        use(loop->repeats, loop->end, loop);
        for (struct node *phi = loop->phis; phi; phi = phi->next) {
            use(phi->in[0], loop->begin, loop->parent);
            use(phi->in[1], loop->end, loop);
        }
    }
}

static void fuse_maps(struct block *block, unsigned live_mark)
{
    for (struct node *node = block->first; node; node = node->next) {
        struct node *inner = schedule_fuse(node);

        if (inner)
            inner->mark = 0;
    }
    drop_dead(&block->first, live_mark);
}

static bool loads_vector(const struct node *node)
{
    return reads_memory(node) && node->access->kind == ACCESS_VECTOR;
}

static bool keeps_loads_in_order(const struct node *node)
{
    return node->kind == NODE_FENCE || (node->kind == NODE_ACCESS &&
                                        node->access->kind != ACCESS_LOCATE && !loads_vector(node));
}

static void place(struct node ***end, struct node *node);

static void place_inputs(struct node ***end, const struct node *node)
{
    for (unsigned i = 0; i < node->input_count; i++) {
        if (node->in[i] && node->in[i]->deferral)
            place(end, node->in[i]->kind == NODE_RESULT ? node->in[i]->in[0] : node->in[i]);
    }
}

/* With its results. */
static void place(struct node ***end, struct node *node)
{
    place_inputs(end, node);
    **end = node;
    for (node->deferral = 0; node->next && node->next->kind == NODE_RESULT; node = node->next)
        node->next->deferral = 0;
    *end = &node->next;
}

/* 0 if it should not be put off, because it frees a vector's slot or takes none. */
static unsigned deferral_of(const struct node *node)
{
    unsigned longest = 0;

    for (unsigned i = 0; i < node->input_count; i++) {
        const struct node *input = node->in[i];

        if (input && input->is_vector && !input->deferral && input->last_use == node->position)
            return 0;
        longest = MAX(longest, input ? input->deferral : 0);
    }
    if (longest >= MAX_DEFERRAL)
        return 0;
    return loads_vector(node) || (node->kind < NODE_GROUP_ID && (node->is_vector || longest))
               ? longest + 1
               : 0;
}

/* Compilers begin many things at once, to hide latency. Here that only takes room in the cache, so
 * a vector is loaded or computed when it is needed. */
static void defer_vectors(struct block *block)
{
    struct node **end = &block->first, *deferred = NULL, **deferred_end = &deferred;
    struct node **unordered = &deferred;

    for (struct node *node = block->first, *next; node; node = next) {
        node->deferral = deferral_of(node);
        for (next = node->next; next && next->kind == NODE_RESULT; next = next->next)
            next->deferral = node->deferral;
        if (node->deferral) {
            *deferred_end = node;
            deferred_end = &node->next_marked;
            continue;
        }
        place_inputs(&end, node);
        for (; keeps_loads_in_order(node) && unordered != deferred_end;
             unordered = &(*unordered)->next_marked) {
            if ((*unordered)->deferral && loads_vector(*unordered))
                place(&end, *unordered);
        }
        place(&end, node);
    }
    for (*deferred_end = NULL; deferred; deferred = deferred->next_marked) {
        if (deferred->deferral)
            place(&end, deferred);
    }
    *end = NULL;
}

/* A value for the next round can be computed straight into its phi, once that has been used. */
static void merge_phis(struct loop *loop)
{
    for (struct node *phi = loop->phis; phi; phi = phi->next) {
        struct node *next = phi->in[1];

        if (next->block->loop == loop && next->kind != NODE_PHI && !next->phi &&
            phi->last_use + (next->kind != NODE_MAP) <= next->position) {
            next->phi = phi;
            phi->last_use = next->last_use;
        }
        phi->last_use = MAX(phi->last_use, loop->end);
    }
}

struct allocator {
    struct schedule *schedule;
    struct node *free[SLOT_CLASS_COUNT]; /* by the nodes that had them last; the latest first */
    struct node **dying;                 /* by position */
    unsigned position;                   /* before which all that die have been freed */
};

static void free_before(struct allocator *allocator, unsigned position)
{
    for (; allocator->position < position; allocator->position++) {
        for (struct node *node = allocator->dying[allocator->position], *next; node; node = next) {
            next = node->next_marked;
            node->next_marked = allocator->free[slot_class_of(node)];
            allocator->free[slot_class_of(node)] = node;
        }
    }
}

static void allocate(struct allocator *allocator, struct node *node)
{
    struct node **free = &allocator->free[slot_class_of(node)];

    if (node->phi)
        node->slot = node->phi->slot;
    if (node->phi || !node->lane_bytes || node->kind == NODE_GROUP_ID)
        return;

    /* A map can overwrite its own sources. */
    free_before(allocator, node->position + (node->kind == NODE_MAP));
    node->slot = *free ? (*free)->slot : allocator->schedule->slot_counts[slot_class_of(node)]++;
    *free = *free ? (*free)->next_marked : NULL;
    node->next_marked = allocator->dying[node->last_use];
    allocator->dying[node->last_use] = node;
}

void schedule_graph(struct graph *graph, struct schedule *schedule)
{
    *schedule = (struct schedule){.live_mark = ++graph->last_mark};
    keep_what_is_needed(graph, schedule->live_mark);
    number_positions(graph, schedule);
    find_last_uses(graph);
    for (struct block *block = graph->preamble; block; block = block->next)
        fuse_maps(block, schedule->live_mark);
    number_positions(graph, schedule);
    find_last_uses(graph);
    for (struct block *block = graph->preamble; block; block = block->next)
        defer_vectors(block);

    struct allocator allocator = {schedule, .dying = ARENA_NEW(&graph->arena, struct node *,
                                                               number_positions(graph, schedule))};
    find_last_uses(graph);
    for (struct block *block = graph->preamble; block; block = block->next) {
        if (block == block->loop->head) {
            merge_phis(block->loop);
            for (struct node *phi = block->loop->phis; phi; phi = phi->next)
                allocate(&allocator, phi);
        }
        for (struct node *node = block->first; node; node = node->next)
            allocate(&allocator, node);
    }
}
