/* SPDX-License-Identifier: MIT */
/* From a kernel's instructions to a graph. What cannot be lifted exactly refuses the graph. */
#pragma once

#include "soft/convoy/registers.h"

/* Lanes that have branched ahead. */
struct departure {
    unsigned place; /* the index of an instruction */
    lane_set lanes[SLICE_COUNT];
    bool is_parked; /* while the rest of their thread may go on; not so after a jmpi */
    uint32_t control;
    struct loop *loop;
    struct departure *next;
};

/* The instructions from a backward branch's target to itself. */
struct cycle {
    unsigned head, end;
    struct guess guess; /* of the mask of the lanes that go round again */

    /* While it is being lifted. */
    struct node *phis[SLICE_COUNT];
    uint32_t control;
    unsigned furthest_jump; /* by a thread that has no lane left in it */
};

struct lifter {
    const struct kernel *kernel;
    struct eu_target target;
    struct soft_memory *memory;
    const uint8_t *const *payloads; /* of the SAMPLE_GROUPS */
    struct guesses guesses;
    struct cycle *cycles; /* outer ones first */
    unsigned cycle_count;
    /* By instruction: if a thread can get there with no lanes, the place by which it has some. */
    unsigned *empty_until;

    /* These start afresh for each try. */
    struct graph graph;
    struct registers registers;
    unsigned index; /* of the instruction */
    lane_set dispatched[SLICE_COUNT], active[SLICE_COUNT];
    struct departure *departures;
    unsigned opened_cycles;
    uint32_t control; /* cr0.0 */
    struct eu_product product;
    bool has_synchronised;             /* or written to any memory */
    bool has_effects;                  /* on memory that outlasts the group */
    bool has_waiting_loop;             /* within the loop that it is in */
    const struct soft_message *signal; /* of a barrier that has yet to be waited for */
};

/* Lifts the kernel until its guesses hold. False if the graph has been refused. */
bool lift_kernel(struct lifter *lifter);

/* Finds the cycles. */
void flow_prepare(struct lifter *lifter);
/* Call it before each instruction. */
void flow_arrive(struct lifter *lifter);
void flow_branch(struct lifter *lifter, const struct isa_instruction *instruction);
void flow_end_thread(struct lifter *lifter);

void lift_arithmetic(struct lifter *lifter, struct isa_instruction *instruction);
void lift_send(struct lifter *lifter, const struct isa_instruction *instruction);
void lift_wait(struct lifter *lifter, const struct isa_instruction *instruction);

/* The lanes that an instruction has in one slice. */
struct slice {
    struct lifter *lifter;
    const struct isa_instruction *instruction;
    struct cursor cursor; /* before the instruction, since all its lanes read before any writes */
    unsigned number;
    unsigned lanes; /* maybe none */
    int start;      /* the instruction's lane that lane 0 would be */
    struct party party;
    struct node *predicate; /* a mask */
};

struct slice slice_of(struct lifter *lifter, const struct isa_instruction *instruction,
                      unsigned number, struct cursor cursor);

/* Of the lanes that are active, and pass the predicate. */
struct node *slice_mask(const struct slice *slice);

/* A mask, for whether lanes pass the instruction's predicate; with one lane, it is whole. */
struct node *slice_predicate(const struct slice *slice);

/* The instruction's lanes have elements at `offset`, `pitch` apart. */
struct node *slice_read(const struct slice *slice, unsigned offset, unsigned pitch, unsigned size);
struct node *slice_read_view(const struct slice *slice, struct view view);
void slice_write(const struct slice *slice, unsigned offset, unsigned pitch, unsigned size,
                 struct node *value);
void slice_write_flag(const struct slice *slice, struct node *mask);

static inline struct party lift_threads(const struct lifter *lifter)
{
    return (struct party){{lifter->active[0], lifter->active[1]}, WHOLE_THREADS};
}

static inline bool lift_is_true(const struct node *mask)
{
    return mask->kind == NODE_CONSTANT && mask->constant == UINT32_MAX;
}

struct node *lift_read_scalar(struct lifter *lifter, unsigned offset, unsigned size);
void lift_write_scalar(struct lifter *lifter, unsigned offset, struct node *value);

/* address.c */
struct address {
    struct node *base, *index, *bias; /* as in an access, but a scalar has only a base */
    unsigned shift;
};

/* Takes a lane's address apart, so that as much as can be is the same in all lanes. */
struct address address_split(struct graph *graph, struct node *value, int64_t offset);

/* product.c. The 64-bit product that has these halves, if they are those of one; else NULL. */
struct node *product_of_halves(struct graph *graph, struct node *low, struct node *high);
