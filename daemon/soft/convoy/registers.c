/* SPDX-License-Identifier: MIT */
#include "soft/convoy/registers.h"

#include "soft/convoy/steps.h"

enum {
    WRITES_PER_INSTRUCTION = 6,
    SPARE_WRITES = 256,
    MAX_DEPTH = 400,
    READ_FUEL = 16,
    WRITES_PER_FUEL = 16,
    HALF_LANES = SLICE_LANES / 2,
};

void registers_begin(struct registers *registers, struct graph *graph, struct guesses *guesses,
                     unsigned instruction_count)
{
    const unsigned capacity = WRITES_PER_INSTRUCTION * instruction_count + SPARE_WRITES;

    *registers = (struct registers){
        graph,
        guesses,
        arena_alloc_uninitialized(&graph->arena, capacity * sizeof(struct write)),
        arena_alloc_uninitialized(&graph->arena, capacity * sizeof(struct span)),
        .capacity = capacity,
    };
}

struct view view_of_lanes(int offset, int pitch, unsigned size, unsigned lanes)
{
    struct view view = {.lanes = lanes, .size = size};

    FOR_EACH_BIT(lane, lanes)
        view.offsets[lane] = offset + (int)lane * pitch;
    return view;
}

struct view view_of_scalar(unsigned offset, unsigned size)
{
    return (struct view){{offset}, .lanes = 1, .size = size, .is_scalar = true};
}

/* Some of its lanes, and of each `size` bytes from `shift` on. */
static struct view view_part(const struct view *view, unsigned lanes, int shift, unsigned size)
{
    struct view part = {.lanes = lanes, .size = size, .is_scalar = view->is_scalar};

    FOR_EACH_BIT(lane, lanes)
        part.offsets[lane] = view->offsets[lane] + shift;
    part.bits = size == view->size ? view->bits : 0;
    return part;
}

struct view view_complete(const struct graph *graph, const struct view *view, unsigned limit)
{
    const int first = __builtin_ctz(view->lanes);

    if (graph->lanes[0] != ALL_SLICE_LANES || view->lanes != low_bits(HALF_LANES) << first ||
        first % HALF_LANES)
        return *view;

    const int pitch = view->offsets[first + 1] - view->offsets[first];
    const int start = view->offsets[first] - first * pitch;
    const struct view same = view_of_lanes(start, pitch, view->size, view->lanes);
    if (pitch <= 0 || start < 0 || start + (SLICE_LANES - 1U) * pitch + view->size > limit ||
        memcmp(&same, view, sizeof(same)) != 0)
        return *view;
    return view_of_lanes(start, pitch, view->size, ALL_SLICE_LANES);
}

static bool is_of_bytes(const struct write *write)
{
    return write->kind == WRITE_COPY || write->kind == WRITE_BLOCK;
}

void registers_write(struct registers *registers, struct write write)
{
    struct span span = {write.offset, write.offset + write.size};

    if (registers->count == registers->capacity) {
        graph_refuse(registers->graph, "it is too large");
        return;
    }
    if (write.kind == WRITE_LANES) {
        span.first += __builtin_ctz(write.lanes) * write.pitch;
        span.end += (31 - __builtin_clz(write.lanes)) * write.pitch;
    }
    write.loop = registers->graph->block->loop;
    registers->spans[registers->count] = span;
    registers->writes[registers->count++] = write;
}

/* How a write lies on a view. */
struct overlap {
    bool is_ragged;                /* it has only a part of some element */
    uint16_t lanes;                /* whose elements it has, all at the same... */
    uint8_t shift;                 /* ...byte of its own */
    uint32_t sources[SLICE_LANES]; /* which of its lanes each has */
};

/* The write's element that has a byte, or -1. */
static int holder_of(const struct write *write, int byte)
{
    const int distance = byte - write->offset;

    if (write->kind != WRITE_LANES)
        return distance >= 0 && distance < write->size ? 0 : -1;

    const int lane = distance >> __builtin_ctz(write->pitch);
    return lane >= 0 && lane < SLICE_LANES && write->lanes >> lane & 1 &&
                   distance - lane * write->pitch < write->size
               ? lane
               : -1;
}

static bool find_overlap(const struct write *write, const struct view *view,
                         struct overlap *overlap)
{
    *overlap = (struct overlap){0};
    FOR_EACH_BIT(lane, view->lanes) {
        const int first = view->offsets[lane], holder = holder_of(write, first);

        if (holder < 0 || holder != holder_of(write, first + view->size - 1)) {
            for (int byte = first; byte < first + view->size; byte++)
                overlap->is_ragged |= holder_of(write, byte) >= 0;
            continue;
        }

        const int shift = is_of_bytes(write) ? 0 : first - write->offset - holder * write->pitch;
        if (!overlap->lanes || shift == overlap->shift) {
            overlap->lanes |= 1U << lane;
            overlap->shift = shift;
            overlap->sources[lane] = holder;
        }
    }
    return overlap->lanes || overlap->is_ragged;
}

/* The latest to touch the view, among those of the cursor's loop. */
static const struct write *find_write(struct registers *registers, const struct view *view,
                                      struct cursor cursor, struct overlap *overlap)
{
    struct span wanted = {UINT16_MAX, 0};

    FOR_EACH_BIT(lane, view->lanes) {
        wanted.first = MIN(wanted.first, view->offsets[lane]);
        wanted.end = MAX(wanted.end, view->offsets[lane] + view->size);
    }
    for (unsigned i = cursor.writes; i-- > cursor.loop->first_write;) {
        const struct span span = registers->spans[i];

        if (span.first < wanted.end && wanted.first < span.end &&
            find_overlap(&registers->writes[i], view, overlap)) {
            registers->graph->fuel -= (cursor.writes - i) / WRITES_PER_FUEL;
            return &registers->writes[i];
        }
    }
    registers->graph->fuel -= (cursor.writes - cursor.loop->first_write) / WRITES_PER_FUEL;
    return NULL;
}

struct node *party_threads(struct graph *graph, const lane_set lanes[static SLICE_COUNT])
{
    struct node *threads = algebra_constant(graph, 0, sizeof(uint32_t));

    for (unsigned slice = 0; slice < SLICE_COUNT; slice++) {
        if (lanes[slice])
            threads = algebra_binary(
                graph, EU_MAP_OR_32, threads,
                algebra_any(graph, lanes_mask(graph, lanes[slice]), graph->lanes[slice]));
    }
    return threads;
}

static bool is_nobody(struct party party)
{
    return !party.lanes[0] && !party.lanes[1];
}

static struct party party_without(struct graph *graph, struct party party,
                                  const lane_set lanes[static SLICE_COUNT])
{
    for (unsigned slice = 0; slice < SLICE_COUNT; slice++)
        party.lanes[slice] = lanes_without(graph, party.lanes[slice], lanes[slice]);
    return party;
}

struct node *registers_pick(struct graph *graph, struct node *blocks, const struct view *narrow)
{
    const unsigned limit =
        blocks->kind == NODE_ACCESS ? blocks->access->block_bytes : blocks->constant;
    const struct view view = view_complete(graph, narrow, limit);
    struct pick pick = {.size = view.size};

    for (unsigned lane = 0; lane < SLICE_LANES; lane++) {
        pick.offsets[lane] =
            view.offsets[view.lanes >> lane & 1 ? lane : (unsigned)__builtin_ctz(view.lanes)];
        pick.varies |= pick.offsets[lane] != pick.offsets[0] ? BY_LANE : 0;
    }
    for (struct node *node = blocks->next; node && node->kind == NODE_PICK; node = node->next) {
        graph->fuel--;
        if (node->pick->size == pick.size &&
            memcmp(node->pick->offsets, pick.offsets, sizeof(pick.offsets)) == 0)
            return node;
    }

    if (blocks->samples) {
        pick.varies = pick_variation(&pick, blocks->samples, SAMPLE_GROUPS * graph->group_threads,
                                     graph->group_threads);
        graph->fuel -= graph->group_threads;
    } else {
        pick.varies |= blocks->varies;
    }
    return graph_attach(
        graph, &(struct node){
                   NODE_PICK,
                   .lane_bytes = MAX(pick.size, sizeof(uint32_t)),
                   .is_vector = pick.varies & BY_LANE,
                   .varies = pick.varies & ~BY_LANE,
                   .width = pick.size * 8,
                   NODE_INPUTS(blocks),
                   .pick = memcpy(ARENA_NEW(&graph->arena, struct pick, 1), &pick, sizeof(pick)),
               });
}

/* A read that has come to a write which has all of its elements. */
struct meeting {
    struct registers *registers;
    const struct view *view;
    const struct write *write;
    struct overlap overlap;
    struct party readers;
};

static struct cursor before(const struct meeting *meeting)
{
    return (struct cursor){meeting->write - meeting->registers->writes, meeting->write->loop};
}

/* Whether each lane reads what that same lane of a slice wrote. */
static bool is_aligned(const struct meeting *meeting)
{
    if (meeting->write->kind == WRITE_BITS || meeting->view->is_scalar)
        return meeting->write->kind == WRITE_BITS;
    FOR_EACH_BIT(lane, meeting->view->lanes) {
        if (meeting->overlap.sources[lane] != lane)
            return false;
    }
    return true;
}

/* The one lane that all read, or -1. */
static int sole_source(const struct meeting *meeting)
{
    const uint32_t *sources = meeting->overlap.sources;
    const uint32_t first = sources[__builtin_ctz(meeting->view->lanes)];

    FOR_EACH_BIT(lane, meeting->view->lanes) {
        if (sources[lane] != first)
            return -1;
    }
    return (int)first;
}

/* From the writer's lanes to the reader's. */
static struct node *route(const struct meeting *meeting, struct node *value)
{
    struct graph *graph = meeting->registers->graph;

    if (!value->is_vector || is_aligned(meeting))
        return value;
    if (sole_source(meeting) >= 0)
        return algebra_extract(graph, value, sole_source(meeting));
    return algebra_permute(graph, value, meeting->overlap.sources);
}

static struct node *route_mask(const struct meeting *meeting, struct node *mask)
{
    struct graph *graph = meeting->registers->graph;
    struct node *zero = algebra_constant(graph, 0, 4), *one = algebra_constant(graph, 1, 4);

    if (mask->is_whole || is_aligned(meeting))
        return mask;
    if (sole_source(meeting) >= 0)
        return algebra_bit(graph, mask, sole_source(meeting));
    return algebra_test(graph, ISA_CONDITION_NE, ISA_TYPE_UD,
                        route(meeting, algebra_select(graph, mask, one, zero)), zero);
}

static struct node *bytes_from(struct graph *graph, struct node *value, unsigned shift,
                               unsigned size)
{
    if (value->lane_bytes == sizeof(uint64_t) && size < sizeof(uint64_t)) {
        if (shift % 4 + size > 4) {
            value = algebra_with(graph, EU_MAP_SHR_UQ, value, shift * 8);
            shift = 0;
        }
        value = algebra_unary(graph, shift < 4 ? EU_MAP_LOW_HALVES : EU_MAP_HIGH_HALVES, value);
        shift %= 4;
    }
    return size < sizeof(uint32_t) ? algebra_low_bits(graph, value, shift * 8, size * 8) : value;
}

static struct node *written_value(const struct meeting *meeting)
{
    struct graph *graph = meeting->registers->graph;
    const struct write *write = meeting->write;
    const struct view *view = meeting->view;

    if (!is_of_bytes(write))
        return route(meeting, bytes_from(graph, write->value, meeting->overlap.shift, view->size));

    const struct view source =
        view_part(view, view->lanes, write->source - write->offset, view->size);
    if (write->kind == WRITE_BLOCK)
        return registers_pick(graph, write->value, &source);
    return registers_read(meeting->registers, &source, meeting->readers, before(meeting));
}

/* Which of the readers see the write, and which are left to see an older one. */
struct share {
    struct node *mask; /* NULL if none, or all, do */
    struct party rest;
    bool is_seen;
};

static struct share share_by_lanes(struct graph *graph, lane_set writers, struct party readers)
{
    const lane_set lanes = readers.lanes[readers.slice];
    const lane_set rest = readers.lanes[readers.slice] = lanes_without(graph, lanes, writers);

    if (!rest || rest == lanes)
        return (struct share){NULL, readers, !rest};
    return (struct share){lanes_mask(graph, lanes_simplify(graph, writers, lanes)), readers, true};
}

static struct share share_by_threads(struct graph *graph, struct party writers,
                                     struct party readers)
{
    const struct party rest = party_without(graph, readers, writers.lanes);
    const unsigned first = !readers.lanes[0];
    const lane_set simple = lanes_simplify(graph, writers.lanes[first], readers.lanes[first]);
    bool is_exact = lanes_are_whole(graph, simple);

    if (is_nobody(rest))
        return (struct share){NULL, rest, true};

    /* Mostly, what parted the writers from the other readers was the same for all their lanes. */
    for (unsigned slice = 0; slice < SLICE_COUNT; slice++)
        is_exact = is_exact && lanes_within(graph, writers.lanes[slice], simple) &&
                   !lanes_and(graph, rest.lanes[slice], simple);
    if (is_exact)
        return (struct share){lanes_mask(graph, simple), rest, true};

    const lane_set threads =
        lanes_of_threads(graph, lanes_or(graph, writers.lanes[0], writers.lanes[1]));
    if (!lanes_and(graph, threads, lanes_or(graph, readers.lanes[0], readers.lanes[1])))
        return (struct share){NULL, rest, false};
    return (struct share){party_threads(graph, writers.lanes), rest, true};
}

static struct share find_share(const struct meeting *meeting)
{
    struct graph *graph = meeting->registers->graph;
    const struct party writers = meeting->write->writers, readers = meeting->readers;

    if (writers.slice == WHOLE_THREADS)
        return share_by_threads(graph, writers, readers);

    const lane_set lanes = writers.lanes[writers.slice];
    if (writers.slice == readers.slice && is_aligned(meeting))
        return share_by_lanes(graph, lanes, readers);
    if (lanes_are_whole(graph, lanes))
        return share_by_threads(graph, (struct party){{lanes, lanes}, WHOLE_THREADS}, readers);
    return (struct share){route_mask(meeting, lanes_mask(graph, lanes)), readers, true};
}

static struct node *read_through(const struct meeting *meeting)
{
    struct registers *registers = meeting->registers;
    const struct share share = find_share(meeting);
    struct node *value = share.is_seen ? written_value(meeting) : NULL;

    if (value && !share.mask)
        return value;

    struct node *older = registers_read(registers, meeting->view, share.rest, before(meeting));
    if (!value)
        return older;
    if (meeting->write->kind == WRITE_BITS)
        return algebra_mux(registers->graph, share.mask, value, older);
    return algebra_select(registers->graph, share.mask, value, older);
}

/* A write that has only a part of what is read divides that in two. NULL if it does not. */
static struct node *read_in_parts(const struct meeting *meeting, struct cursor cursor)
{
    struct registers *registers = meeting->registers;
    struct graph *graph = registers->graph;
    const struct view *view = meeting->view;
    const struct write *write = meeting->write;
    const unsigned half = view->size / 2, lanes = meeting->overlap.lanes;
    struct view parts[2] = {*view, *view};

    if (meeting->overlap.is_ragged) {
        parts[0] = view_part(view, view->lanes, 0, half);
        parts[1] = view_part(view, view->lanes, (int)half, half);
    } else if (lanes != view->lanes) {
        parts[0] = view_part(view, lanes, 0, view->size);
        parts[1] = view_part(view, view->lanes & ~lanes, 0, view->size);
    } else if (write->kind == WRITE_BITS && !view->bits) {
        struct party threads = {{meeting->readers.lanes[0], meeting->readers.lanes[1]},
                                WHOLE_THREADS};

        parts[0] = view_of_scalar(write->offset, write->size);
        parts[0].bits = ALL_SLICE_LANES;
        return bytes_from(graph, registers_read(registers, &parts[0], threads, cursor),
                          meeting->overlap.shift, view->size);
    } else if (write->kind == WRITE_BITS && view->bits & ~write->lanes) {
        if (!(view->bits & write->lanes))
            return registers_read(registers, view, meeting->readers, before(meeting));
        parts[0].bits &= write->lanes;
        parts[1].bits &= ~write->lanes;
    } else {
        return NULL;
    }

    struct node *first = registers_read(registers, &parts[0], meeting->readers, cursor);
    struct node *second = registers_read(registers, &parts[1], meeting->readers, cursor);
    if (meeting->overlap.is_ragged)
        return half == sizeof(uint32_t) ? algebra_binary(graph, EU_MAP_PAIR, first, second)
                                        : algebra_join(graph, first, second, half * 8);
    if (parts[0].bits)
        return algebra_mux(graph, algebra_constant(graph, parts[0].bits, 4), first, second);
    return algebra_select(graph, algebra_constant(graph, lanes, 4), first, second);
}

static struct node *read_back(struct meeting *meeting, struct cursor cursor)
{
    struct registers *registers = meeting->registers;
    const struct view *view = meeting->view;

    meeting->write = find_write(registers, view, cursor, &meeting->overlap);
    if (!meeting->write)
        return cursor.loop->depth > 1
                   ? carried_at_head(registers, cursor.loop, view, meeting->readers)
                   : NULL;

    while (cursor.loop != meeting->write->loop) {
        struct loop *inner = meeting->write->loop;

        while (inner->parent != cursor.loop)
            inner = inner->parent;
        if (inner->is_divergent)
            return carried_after(registers, inner, view, meeting->readers);
        /* What is left is from the last round, which none went on from. */
        meeting->readers = party_without(registers->graph, meeting->readers, inner->repeating);
        cursor = (struct cursor){inner->end_write, inner};
    }
    return read_in_parts(meeting, cursor) ?: read_through(meeting);
}

struct node *registers_read(struct registers *registers, const struct view *view,
                            struct party readers, struct cursor cursor)
{
    struct graph *graph = registers->graph;
    struct node *value = NULL;

    if (registers->depth == MAX_DEPTH)
        graph_refuse(graph, "a register has too long a history");
    if (!is_nobody(readers) && graph_spend(graph, READ_FUEL)) {
        registers->depth++;
        value = read_back(&(struct meeting){registers, view, .readers = readers}, cursor);
        registers->depth--;
    }
    value = value ?: algebra_undefined(graph, view->size);
    return view->bits ? algebra_among(graph, value, view->bits) : value;
}
