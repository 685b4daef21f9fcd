/* SPDX-License-Identifier: MIT */
/* What an instruction's lanes read and write, a slice at a time. */
#include "soft/convoy/lift.h"
#include "soft/eu/operand.h"

static unsigned lanes_in(unsigned slice, unsigned first, unsigned count)
{
    return (low_bits(count) << first >> slice * SLICE_LANES) & ALL_SLICE_LANES;
}

struct slice slice_of(struct lifter *lifter, const struct isa_instruction *instruction,
                      unsigned number, struct cursor cursor)
{
    struct slice slice = {
        lifter,
        instruction,
        cursor,
        number,
        .lanes = lanes_in(number, instruction->first_lane, instruction->lanes),
        .start = (int)number * SLICE_LANES - instruction->first_lane,
        .party = lift_threads(lifter),
    };

    if (!instruction->no_mask) {
        slice.lanes &= lifter->active[number] ? lifter->graph.lanes[number] : 0;
        slice.party.lanes[!number] = LANES_NONE;
        slice.party.slice = number;
    }
    slice.predicate = slice.lanes && instruction->opcode != ISA_OP_SEL
                          ? slice_predicate(&slice)
                          : algebra_constant(&lifter->graph, UINT32_MAX, 4);
    return slice;
}

static struct view flag_view(const struct slice *slice, unsigned number, unsigned lanes)
{
    struct view view =
        view_of_scalar(EU_OFFSET(flags) + (slice->instruction->flag + number) * sizeof(uint16_t),
                       sizeof(uint16_t));

    view.bits = lanes;
    return view;
}

static struct node *read_flag(const struct slice *slice, unsigned number, unsigned lanes,
                              struct party readers)
{
    const struct view view = flag_view(slice, number, lanes);

    return registers_read(&slice->lifter->registers, &view, readers, slice->cursor);
}

/* For a predicate that has one answer for the whole instruction. */
static struct node *group_predicate(const struct slice *slice)
{
    const struct isa_instruction *instruction = slice->instruction;
    struct lifter *lifter = slice->lifter;
    struct graph *graph = &lifter->graph;
    const bool wants_all = instruction->predicate == ISA_PREDICATE_ALL;
    const unsigned group =
        instruction->predicate == ISA_PREDICATE_LANE ? 0 : instruction->predicate_group;
    const unsigned count = group ?: instruction->lanes;
    const unsigned first = align_down(instruction->first_lane, group ?: 1);
    struct node *any = algebra_constant(graph, 0, 4);

    if (first + count < instruction->first_lane + instruction->lanes)
        graph_refuse(graph, "a predicate has several groups");
    for (unsigned number = 0; number < SLICE_COUNT; number++) {
        const unsigned lanes = lanes_in(number, first, count);

        if (!lanes)
            continue;

        struct node *bits = read_flag(slice, number, lanes, lift_threads(lifter));
        any =
            algebra_binary(graph, EU_MAP_OR_32, any,
                           algebra_any(graph, wants_all ? algebra_not(graph, bits) : bits, lanes));
    }
    /* That is how code for fused EUs asks whether its thread has branched around it. */
    if (any == party_threads(graph, lifter->active))
        any = algebra_constant(graph, UINT32_MAX, 4);
    return wants_all ? algebra_not(graph, any) : any;
}

struct node *slice_predicate(const struct slice *slice)
{
    const struct isa_instruction *instruction = slice->instruction;
    struct graph *graph = &slice->lifter->graph;
    struct node *mask;

    if (instruction->predicate == ISA_PREDICATE_NONE)
        return algebra_constant(graph, UINT32_MAX, 4);
    if (instruction->predicate == ISA_PREDICATE_ANY_VERTICAL ||
        instruction->predicate == ISA_PREDICATE_ALL_VERTICAL)
        graph_refuse(graph, "a predicate is vertical");
    if (instruction->predicate == ISA_PREDICATE_LANE && instruction->lanes > 1)
        mask = read_flag(slice, slice->number, slice->lanes, slice->party);
    else
        mask = group_predicate(slice);
    return instruction->predicate_inverted ? algebra_not(graph, mask) : mask;
}

struct node *slice_mask(const struct slice *slice)
{
    struct graph *graph = &slice->lifter->graph;
    struct node *active = slice->party.slice == WHOLE_THREADS
                              ? party_threads(graph, slice->party.lanes)
                              : lanes_mask(graph, slice->party.lanes[slice->number]);

    return algebra_binary(graph, EU_MAP_AND_32, active, slice->predicate);
}

struct node *slice_read_view(const struct slice *slice, struct view view)
{
    const unsigned first = view.offsets[__builtin_ctz(view.lanes)];
    const struct view same = view_of_lanes((int)first, 0, view.size, view.lanes);
    struct party readers = slice->party;

    if (memcmp(&view, &same, sizeof(view)) == 0 &&
        (slice->instruction->lanes == 1 || !is_power_of_two(view.lanes))) {
        view = view_of_scalar(first, view.size);
        readers = lift_threads(slice->lifter);
    }
    return registers_read(&slice->lifter->registers, &view, readers, slice->cursor);
}

struct node *slice_read(const struct slice *slice, unsigned offset, unsigned pitch, unsigned size)
{
    return slice_read_view(slice, view_of_lanes((int)offset + slice->start * (int)pitch, (int)pitch,
                                                size, slice->lanes));
}

void slice_write(const struct slice *slice, unsigned offset, unsigned pitch, unsigned size,
                 struct node *value)
{
    struct lifter *lifter = slice->lifter;

    if (!lift_is_true(slice->predicate))
        value = algebra_select(&lifter->graph, slice->predicate, value,
                               slice_read(slice, offset, pitch, size));
    registers_write(&lifter->registers,
                    (struct write){WRITE_LANES, (int)offset + slice->start * (int)pitch,
                                   .size = size, slice->lanes, pitch, value, slice->party});
}

void slice_write_flag(const struct slice *slice, struct node *mask)
{
    struct lifter *lifter = slice->lifter;
    const struct view view = flag_view(slice, slice->number, slice->lanes);

    if (!lift_is_true(slice->predicate))
        mask = algebra_mux(&lifter->graph, slice->predicate, mask,
                           read_flag(slice, slice->number, slice->lanes, slice->party));
    registers_write(&lifter->registers,
                    (struct write){WRITE_BITS, view.offsets[0], .size = view.size, slice->lanes,
                                   .value = mask, slice->party});
}
