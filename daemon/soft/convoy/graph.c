/* SPDX-License-Identifier: MIT */
#include "soft/convoy/graph.h"

#define MAX_GRAPH_BYTES (32 * MIB)
#define PAID_STEP_BYTES (128 * KIB)
#define NODE_FUEL 8

bool graph_refuse(struct graph *graph, const char *reason)
{
    graph->refusal = graph->refusal ?: reason;
    return false;
}

bool graph_spend(struct graph *graph, unsigned fuel)
{
    const size_t bytes = align_up(arena_held_bytes(&graph->arena), PAID_STEP_BYTES);

    graph->fuel -= fuel;
    if (graph->refusal)
        return false;
    if (graph->fuel < 0 || bytes > MAX_GRAPH_BYTES)
        return graph_refuse(graph, "it is too large");
    if (bytes > graph->expense.bytes) {
        struct error error;

        return expense_set(&graph->expense, bytes, &error) ||
               graph_refuse(graph, "the budget has no room for it");
    }
    return true;
}

struct block *graph_add_block(struct graph *graph, struct loop *loop)
{
    struct block *block = ARENA_NEW(&graph->arena, struct block, 1), *last = graph->last_block;

    *block = (struct block){loop, {LANES_ALL, LANES_ALL}, .number = last ? last->number + 1 : 0};
    if (last)
        last->next = block;
    return graph->block = graph->last_block = block;
}

void graph_begin(struct graph *graph)
{
    arena_reset(&graph->arena);
    memset(graph->buckets, 0, sizeof(graph->buckets));
    graph->last_block = NULL;
    lanes_begin(graph);

    struct loop *walk = ARENA_NEW(&graph->arena, struct loop, 1);
    struct loop *body = ARENA_NEW(&graph->arena, struct loop, 1);
    graph->preamble = graph_add_block(graph, walk);
    *body = (struct loop){walk, 1, graph->preamble, .head = graph_add_block(graph, body)};
    for (unsigned i = 0; i < ARRAY_SIZE(graph->undefined); i++)
        graph->undefined[i] = graph_append(graph, graph->preamble,
                                           &(struct node){NODE_CONSTANT, .lane_bytes = 4 << i});
}

struct node *graph_new(struct graph *graph, const struct node *node)
{
    const size_t inputs_bytes = node->input_count * sizeof(struct node *);
    struct node *copy = arena_alloc_uninitialized(&graph->arena, sizeof(*copy) + inputs_bytes);

    graph_spend(graph, NODE_FUEL);
    *copy = *node;
    copy->in = (struct node **)(copy + 1);
    if (inputs_bytes)
        memcpy(copy->in, node->in, inputs_bytes);
    return copy;
}

static void insert(struct block *block, struct node *after, struct node *node)
{
    struct node **link = after ? &after->next : &block->first;

    node->block = block;
    node->next = *link;
    *link = node;
    if (!node->next)
        block->last = node;
}

struct node *graph_append(struct graph *graph, struct block *block, const struct node *node)
{
    struct node *copy = graph_new(graph, node);

    insert(block, block->last, copy);
    return copy;
}

struct node *graph_attach(struct graph *graph, const struct node *node)
{
    struct node *copy = graph_new(graph, node);

    insert(node->in[0]->block, node->in[0], copy);
    return copy;
}

struct node *graph_add_phi(struct graph *graph, struct loop *loop, struct node *first,
                           const struct node *kind)
{
    struct node *phi = graph_new(graph, &(struct node){
                                            NODE_PHI,
                                            .lane_bytes = first->lane_bytes,
                                            .is_vector = kind->is_vector,
                                            .varies = kind->varies,
                                            .is_whole = kind->is_whole,
                                            .width = first->lane_bytes * 8,
                                            NODE_INPUTS(first, NULL),
                                            .block = loop->head,
                                            .next = loop->phis,
                                        });

    return loop->phis = phi;
}

/* Phis are set one after another, so none may be set from another. */
void graph_close_phi(struct graph *graph, struct node *phi, struct node *next)
{
    if (next != phi && next->kind == NODE_PHI && next->block == phi->block)
        next = graph_append(graph, phi->block->loop->latch,
                            &(struct node){
                                NODE_MAP,
                                next->lane_bytes == 8 ? EU_MAP_MOV_64 : EU_MAP_MOV_32,
                                .lane_bytes = next->lane_bytes,
                                .is_vector = next->is_vector,
                                NODE_INPUTS(NULL, next, NULL, NULL),
                            });
    phi->in[1] = next;
}

struct loop *graph_common_loop(struct loop *a, struct loop *b)
{
    while (a != b) {
        if (a->depth < b->depth)
            b = b->parent;
        else
            a = a->parent;
    }
    return a;
}

bool graph_is_available(struct graph *graph, const struct node *node)
{
    const struct block *home = node->block, *here = graph->block;

    for (unsigned slice = 0; slice < SLICE_COUNT; slice++) {
        if (!lanes_within(graph, here->lanes[slice], home->lanes[slice]))
            return false;
    }
    return home->number <= here->number;
}

static struct block *earliest_block(const struct graph *graph, const struct node *value)
{
    struct block *block = graph->block;
    unsigned depth = 0;

    for (unsigned i = 0; i < value->input_count; i++) {
        if (value->in[i])
            depth = MAX(depth, graph_common_loop(block->loop, value->in[i]->block->loop)->depth);
    }
    while (block->loop->depth > depth)
        block = block->loop->before;
    return block;
}

static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 32;
}

static uint64_t hash_of(const struct node *value)
{
    uint64_t hash = mix(value->kind << 8 | value->map, value->detail.field_shift << 16);

    for (unsigned i = 0; i < value->input_count; i++)
        hash = mix(hash, (uintptr_t)value->in[i]);
    for (unsigned lane = 0; value->kind == NODE_TABLE && lane < SLICE_LANES; lane++)
        hash = mix(hash, value->table[lane]);
    return value->kind == NODE_TABLE ? hash : mix(hash, value->constant);
}

static bool are_equal(const struct node *a, const struct node *b)
{
    if (a->kind != b->kind || a->map != b->map || a->rounding != b->rounding ||
        a->lane_bytes != b->lane_bytes || a->is_vector != b->is_vector ||
        memcmp(&a->detail, &b->detail, sizeof(a->detail)) != 0)
        return false;
    for (unsigned i = 0; i < a->input_count; i++) {
        if (a->in[i] != b->in[i])
            return false;
    }
    if (a->kind == NODE_TABLE)
        return memcmp(a->table, b->table, SLICE_LANES * sizeof(*a->table)) == 0;
    return a->constant == b->constant;
}

struct node *graph_value(struct graph *graph, const struct node *value)
{
    struct node **bucket = &graph->buckets[hash_of(value) % GRAPH_BUCKETS], *node;

    for (node = *bucket; node; node = node->same_hash, graph->fuel--) {
        if (are_equal(node, value) && graph_is_available(graph, node))
            return node;
    }

    node = graph_append(graph, earliest_block(graph, value), value);
    if (node->kind == NODE_TABLE)
        node->table = memcpy(ARENA_NEW(&graph->arena, uint32_t, SLICE_LANES), value->table,
                             SLICE_LANES * sizeof(uint32_t));
    for (unsigned i = 0; i < node->input_count; i++)
        node->varies |= node->in[i] ? node->in[i]->varies : 0;
    node->same_hash = *bucket;
    return *bucket = node;
}

static void enqueue(struct node ***end, struct node *node, unsigned mark, struct loop *within)
{
    if (!node || node->mark == mark || graph_common_loop(within, node->block->loop) != within)
        return;
    node->mark = mark;
    node->next_marked = NULL;
    **end = node;
    *end = &node->next_marked;
}

struct node *graph_mark(struct node *node, unsigned mark, struct loop *within)
{
    struct node *first = NULL, **end = &first;

    enqueue(&end, node, mark, within);
    for (node = first; node; node = node->next_marked) {
        for (unsigned i = 0; i < node->input_count; i++)
            enqueue(&end, node->in[i], mark, within);
    }
    return first;
}
