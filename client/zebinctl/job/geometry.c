/* SPDX-License-Identifier: MIT */
#include "zebinctl/job/geometry.h"

#include "zebinctl/job/buffer.h"
#include "zebinctl/job/number.h"
#include "zebinctl/process_arena.h"

/* One of "global", "local" and "offset". */
struct reader {
    const struct job *job;
    const struct dispatch *dispatch;
    const char *key;
    uint64_t least;
    struct extent *extents;
};

static uint64_t *make_room(struct extent *extent, size_t count)
{
    extent->value_count = count;
    return extent->values = ARENA_NEW(&process_arena, uint64_t, count);
}

/* Sizes are a number, a list of up to three, or a buffer, for its width, height and depth. */
static unsigned count_axes(const struct reader *reader, const struct tree_node *sizes)
{
    const struct buffer *buffer = buffer_find(reader->job, sizes->text);
    size_t count = buffer ? buffer->shape.rank : sizes->kind == TREE_LIST ? sizes->count : 1;

    if (count < 1 || count > 3)
        JOB_MISTAKE(sizes, "'%s' has one to three dimensions, not %zu", reader->key, count);
    return count;
}

static const struct tree_node *along(const struct tree_node *sizes, unsigned axis)
{
    const struct tree_node *size = sizes->kind == TREE_LIST ? sizes->first : sizes;

    while (axis-- && sizes->kind == TREE_LIST)
        size = size->next;
    return size;
}

static uint64_t read_size(const struct reader *reader, const struct tree_node *sizes, unsigned axis)
{
    const struct buffer *buffer = buffer_find(reader->job, sizes->text);

    return buffer ? shape_along(&buffer->shape, axis)
                  : size_evaluate(reader->job, along(sizes, axis), reader->least);
}

/* Each axis stands still, takes numbers in turn, or counts. */
static void read_axis(const struct reader *reader, const struct tree_node *sizes, unsigned axis)
{
    const struct tree_node *size = along(sizes, axis);
    const struct tree_node *each = changing_list(reader->dispatch, size);
    struct extent *extent = &reader->extents[axis];
    uint64_t *values = make_room(extent, each ? each->count : 1);

    if (each) {
        TREE_FOR_EACH(turn, each)
            *values++ = size_evaluate(reader->job, turn, reader->least);
    } else if (node_member(size, "from")) {
        extent->counter =
            counter_read(reader->job, size, reader->dispatch->repeat,
                         scalar_type_of(SCALAR_SIGNED, sizeof(int64_t)), reader->least);
    } else {
        *values = read_size(reader, sizes, axis);
    }
}

/* Returns the number of dimensions. */
static unsigned read_sizes(const struct reader *reader, const struct tree_node *node)
{
    const struct tree_node *each = changing_list(reader->dispatch, node);
    const unsigned dimensions = count_axes(reader, each ? each->first : node);

    for (unsigned axis = 0; axis < dimensions && !each; axis++)
        read_axis(reader, node, axis);
    for (unsigned axis = 0; axis < dimensions && each; axis++) {
        uint64_t *values = make_room(&reader->extents[axis], each->count);

        TREE_FOR_EACH(sizes, each) {
            if (count_axes(reader, sizes) != dimensions)
                JOB_MISTAKE(sizes, "'%s' must keep its %u dimensions", reader->key, dimensions);
            *values++ = read_size(reader, sizes, axis);
        }
    }
    return dimensions;
}

void geometry_evaluate(const struct job *job, struct dispatch *dispatch)
{
    const struct reader readers[] = {
        {job, dispatch, "global", 0, dispatch->global},
        {job, dispatch, "local", 1, dispatch->local},
        {job, dispatch, "offset", 0, dispatch->offset},
    };

    for (size_t i = 0; i < ARRAY_SIZE(readers); i++) {
        const struct tree_node *node = node_member(dispatch->node, readers[i].key);
        const unsigned dimensions = node ? read_sizes(&readers[i], node) : dispatch->dimensions;

        dispatch->dimensions = dispatch->dimensions ?: dimensions;
        if (dimensions != dispatch->dimensions)
            JOB_MISTAKE(node, "'%s' needs as many dimensions as 'global', which has %u",
                        readers[i].key, dispatch->dimensions);
    }
}

static bool extent_varies(const struct extent *extent)
{
    return extent->counter.type || extent->value_count > 1;
}

bool geometry_varies(const struct dispatch *dispatch)
{
    for (unsigned axis = 0; axis < dispatch->dimensions; axis++) {
        if (extent_varies(&dispatch->global[axis]) || extent_varies(&dispatch->local[axis]) ||
            extent_varies(&dispatch->offset[axis]))
            return true;
    }
    return false;
}

static uint64_t extent_at(const struct extent *extent, uint64_t repetition)
{
    if (extent->counter.type)
        return (uint64_t)counter_value(&extent->counter, repetition);
    return extent->value_count ? extent->values[repetition % extent->value_count] : 0;
}

struct geometry geometry_at(const struct dispatch *dispatch, uint64_t repetition)
{
    struct geometry geometry = {.has_local = dispatch->local[0].value_count};

    for (unsigned axis = 0; axis < dispatch->dimensions; axis++) {
        geometry.global[axis] = extent_at(&dispatch->global[axis], repetition);
        geometry.local[axis] = extent_at(&dispatch->local[axis], repetition);
        geometry.offset[axis] = extent_at(&dispatch->offset[axis], repetition);
    }
    return geometry;
}
