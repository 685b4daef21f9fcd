/* SPDX-License-Identifier: MIT */
/* The values that a loop carries from one round to the next. Each is made when it is first read. */
#include "soft/convoy/registers.h"
#include "soft/eu/lower.h"

struct guessed_view {
    struct view view;
    unsigned slice;
    bool is_for_repeating; /* and not also for the lanes that have left the loop */
    struct guess guess;
    struct guessed_view *next;
};

struct carried {
    struct guessed_view *guessed;
    struct party readers;
    struct node *first, *value, *last; /* before the loop, at its head, and at its end */
    struct node *phi;                  /* NULL if it is unchanged */
    struct carried *next;
};

void guess_allow(struct guesses *guesses, struct guess *guess, unsigned form, unsigned varies,
                 bool is_whole)
{
    const struct guess worse = {MAX(form, guess->form), guess->varies | varies,
                                guess->is_partial || !is_whole};

    guesses->were_wrong |= worse.form != guess->form || worse.varies != guess->varies ||
                           worse.is_partial != guess->is_partial;
    *guess = worse;
}

static struct guessed_view *find_guess(struct registers *registers, const struct loop *loop,
                                       const struct view *view, unsigned slice,
                                       bool is_for_repeating)
{
    struct guessed_view **list = &registers->guesses->by_loop[loop->number], *guessed;

    for (guessed = *list; guessed; guessed = guessed->next, registers->graph->fuel--) {
        if (guessed->slice == slice && guessed->is_for_repeating == is_for_repeating &&
            memcmp(&guessed->view, view, sizeof(*view)) == 0)
            return guessed;
    }
    guessed = ARENA_NEW(&registers->guesses->arena, struct guessed_view, 1);
    *guessed = (struct guessed_view){*view, slice, is_for_repeating, .next = *list};
    return *list = guessed;
}

static bool party_is_within(struct graph *graph, struct party party,
                            const lane_set lanes[static SLICE_COUNT])
{
    return lanes_within(graph, party.lanes[0], lanes[0]) &&
           lanes_within(graph, party.lanes[1], lanes[1]);
}

static struct party party_of(const lane_set lanes[static SLICE_COUNT], unsigned slice)
{
    return (struct party){{slice == 1 ? LANES_NONE : lanes[0], slice ? lanes[1] : LANES_NONE},
                          slice};
}

/* Reads with new nodes going to that block. */
static struct node *read_in(struct registers *registers, struct block *block,
                            const struct view *view, struct party readers, unsigned writes)
{
    struct block *current = registers->graph->block;

    registers->graph->block = block;

    struct node *value =
        registers_read(registers, view, readers, (struct cursor){writes, block->loop});
    registers->graph->block = current;
    return value;
}

static void make_phi(struct graph *graph, struct loop *loop, struct carried *carried)
{
    const struct guess *guess = &carried->guessed->guess;
    const struct node kind = {
        .is_vector = guess->form == GUESS_VECTOR,
        .varies = guess->varies,
        .is_whole = guess->form == GUESS_SCALAR && !guess->is_partial,
    };
    struct block *current = graph->block;

    graph->block = loop->before;

    const struct sum terms = algebra_terms(graph, carried->first);
    carried->value = carried->phi = graph_add_phi(
        graph, loop, kind.is_vector ? algebra_vector(graph, carried->first) : terms.scalar, &kind);
    graph->block = loop->head;
    if (!kind.is_vector && terms.vector)
        carried->value = algebra_binary(graph, EU_SIZED(ADD, terms.vector->lane_bytes),
                                        terms.vector, carried->phi);
    graph->block = current;
}

/* Finds what the value is at the loop's end, and whether the guess held. */
static void settle(struct registers *registers, struct loop *loop, struct carried *carried)
{
    struct graph *graph = registers->graph;
    struct guessed_view *guessed = carried->guessed;
    struct block *current = graph->block;
    struct node *last = read_in(
        registers, loop->latch, &guessed->view,
        guessed->is_for_repeating ? party_of(loop->repeating, guessed->slice) : carried->readers,
        loop->end_write);

    if (carried->last)
        return;
    carried->last = last = algebra_is_undefined(graph, last) ? carried->value : last;
    if (!carried->phi && last == carried->value)
        return;

    graph->block = loop->latch;

    const struct sum from = algebra_terms(graph, carried->first), to = algebra_terms(graph, last);
    const bool is_vector = guessed->guess.form == GUESS_VECTOR || from.vector != to.vector;
    struct node *first = is_vector ? carried->first : from.scalar,
                *next = is_vector ? last : to.scalar;
    guess_allow(registers->guesses, &guessed->guess,
                is_vector     ? GUESS_VECTOR
                : from.vector ? GUESS_STEPPED
                              : GUESS_SCALAR,
                first->varies | next->varies, first->is_whole && next->is_whole);
    if (carried->phi)
        graph_close_phi(graph, carried->phi, is_vector ? algebra_vector(graph, next) : next);
    graph->block = current;
}

static struct carried *find_made(struct graph *graph, const struct loop *loop,
                                 const struct guessed_view *guessed, struct party readers)
{
    for (struct carried *carried = loop->carried; carried; carried = carried->next, graph->fuel--) {
        if (carried->guessed == guessed && party_is_within(graph, readers, carried->readers.lanes))
            return carried;
    }
    return NULL;
}

static struct carried *find_carried(struct registers *registers, struct loop *loop,
                                    const struct view *narrow, struct party readers)
{
    struct graph *graph = registers->graph;
    const struct view view = view_complete(graph, narrow, sizeof(struct eu_registers));
    const bool is_for_repeating = party_is_within(graph, readers, loop->active);
    struct guessed_view *guessed =
        find_guess(registers, loop, &view, readers.slice, is_for_repeating);

    for (unsigned slice = 0; slice < SLICE_COUNT; slice++)
        readers.lanes[slice] = lanes_before(graph, readers.lanes[slice], loop->first_own_set);
    if (is_for_repeating)
        readers = party_of(loop->entering, readers.slice);

    struct carried *carried = find_made(graph, loop, guessed, readers);
    if (carried)
        return carried;

    /* This can come round an outer loop, and make the same one. */
    struct node *first = read_in(registers, loop->before, &view, readers, loop->first_write);
    carried = find_made(graph, loop, guessed, readers);
    if (carried)
        return carried;

    carried = ARENA_NEW(&graph->arena, struct carried, 1);
    *carried = (struct carried){guessed, readers, first, first, .next = loop->carried};
    loop->carried = carried;
    if (guessed->guess.form != GUESS_UNCHANGED)
        make_phi(graph, loop, carried);
    if (loop->latch)
        settle(registers, loop, carried);
    return carried;
}

struct node *carried_at_head(struct registers *registers, struct loop *loop,
                             const struct view *view, struct party readers)
{
    return find_carried(registers, loop, view, readers)->value;
}

struct node *carried_after(struct registers *registers, struct loop *loop, const struct view *view,
                           struct party readers)
{
    struct carried *carried = find_carried(registers, loop, view, readers);

    if (!carried->last)
        settle(registers, loop, carried);
    return carried->last;
}

void registers_close_loop(struct registers *registers, struct loop *loop)
{
    loop->end_write = registers->count;
    for (struct carried *carried = loop->carried; carried; carried = carried->next)
        settle(registers, loop, carried);
}
