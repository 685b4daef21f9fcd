/* SPDX-License-Identifier: MIT */
/* A thread's registers, as a log of what has been written to them. A read looks back through it for
 * the lanes that need the value, so a masked write costs nothing where no other lane is ever read.
 */
#pragma once

#include "soft/convoy/algebra.h"

/* Up to a slice of elements. Offsets are in struct eu_registers, and 0 for lanes that it lacks. */
struct view {
    uint16_t offsets[SLICE_LANES];
    uint16_t lanes;
    uint16_t bits; /* of a flag, where each is a lane's; else 0 */
    uint8_t size;
    bool is_scalar; /* and in lane 0 */
};

enum {
    WHOLE_THREADS = SLICE_COUNT
};

/* Who reads or writes: the lanes of one slice, each its own element, or else every thread that has
 * any of the lanes. */
struct party {
    lane_set lanes[SLICE_COUNT];
    unsigned slice; /* or WHOLE_THREADS */
};

struct write {
    enum {
        WRITE_LANES, /* `value` to evenly spaced elements */
        WRITE_BITS,  /* `value` is a mask, and each lane has a bit of a flag */
        WRITE_COPY,  /* of bytes, from `source` on */
        WRITE_BLOCK, /* of bytes, from `source` on in the blocks of `value` */
    } kind;
    int offset; /* of lane 0, even if that is not among `lanes` */
    int source;
    uint16_t size; /* of an element, or of all the bytes */
    uint16_t lanes;
    uint8_t pitch;
    struct node *value;
    struct party writers;
    struct loop *loop;
};

/* A point in the code. */
struct cursor {
    unsigned writes; /* that come before it */
    struct loop *loop;
};

/* What a loop does to a value is guessed, hopefully at first, and checked at the loop's end. A
 * guess only ever gets worse, and then the kernel is lifted again. */
struct guess {
    enum {
        GUESS_UNCHANGED,
        GUESS_SCALAR,
        GUESS_STEPPED, /* a vector, to which each round adds a scalar */
        GUESS_VECTOR,
    } form;
    uint8_t varies;  /* of the scalar or vector that changes */
    bool is_partial; /* not whole */
};

struct guesses {
    struct arena arena;
    struct guessed_view **by_loop;
    bool were_wrong;
};

/* Makes a guess allow for a value. */
void guess_allow(struct guesses *guesses, struct guess *guess, unsigned form, unsigned varies,
                 bool is_whole);

struct registers {
    struct graph *graph;
    struct guesses *guesses;
    struct write *writes;
    struct span {
        uint16_t first, end;
    } * spans; /* of the writes, apart for the speed of the search */
    unsigned count, capacity;
    unsigned depth;
};

void registers_begin(struct registers *registers, struct graph *graph, struct guesses *guesses,
                     unsigned instruction_count);

/* Evenly spaced elements. */
struct view view_of_lanes(int offset, int pitch, unsigned size, unsigned lanes);
struct view view_of_scalar(unsigned offset, unsigned size);

static inline struct cursor registers_now(const struct registers *registers)
{
    return (struct cursor){registers->count, registers->graph->block->loop};
}

void registers_write(struct registers *registers, struct write write);

/* The bits above a narrow element may be anything. */
struct node *registers_read(struct registers *registers, const struct view *view,
                            struct party readers, struct cursor cursor);

/* Call it once the loop's writes and its `repeating` are known. */
void registers_close_loop(struct registers *registers, struct loop *loop);

/* A value in the blocks of an access or of the payload, whose offsets the view gives. */
struct node *registers_pick(struct graph *graph, struct node *blocks, const struct view *narrow);

/* A whole mask, of the threads that have any of the lanes. */
struct node *party_threads(struct graph *graph, const lane_set lanes[static SLICE_COUNT]);

/* For carried.c, which finds what a view holds at the head of a loop, and after one that diverges.
 */
struct node *carried_at_head(struct registers *registers, struct loop *loop,
                             const struct view *view, struct party readers);
struct node *carried_after(struct registers *registers, struct loop *loop, const struct view *view,
                           struct party readers);

/* Half a slice of evenly spaced elements gets its other half, if that lies within `limit`. Then an
 * instruction that is split in two has the same sources in both, and is done once. */
struct view view_complete(const struct graph *graph, const struct view *view, unsigned limit);
