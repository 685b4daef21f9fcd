#include "launch/local_ids.h"

#include <string.h>

#define MAX_LANES 32
#define NARROW_ROW_LANES 16

/* In the order that Intel's driver tries them. */
static const uint8_t walk_orders[][3] = {
    {0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {2, 0, 1}, {1, 2, 0}, {2, 1, 0},
};

/* Whether two orders differ only in where they put the dimensions of the mask `flat`. */
static bool keeps_order(const uint8_t order[3], const uint32_t required[3], unsigned flat)
{
    for (unsigned i = 0, j = 0; i < 3; i++) {
        if (flat >> order[i] & 1)
            continue;
        while (flat >> required[j] & 1)
            j++;
        if (order[i] != required[j++])
            return false;
    }
    return true;
}

/* The dimensions that may go anywhere in the walk. A kernel that states no order may still need x
 * first: ocloc 22 states none for scans and shuffles. One that states it gets it to the letter,
 * as from Intel's driver, but for the ids that it does not take. */
static unsigned flat_dimensions(const struct launch *launch, const uint32_t size[3])
{
    if (launch->request.kernel->requires_walk_order)
        return ~low_bits(launch->local_id_dimensions);
    return (size[0] == 1) | (size[1] == 1) << 1 | (size[2] == 1) << 2;
}

/* Assembled code was written for Intel's driver, which has the walker make the ids in any order
 * that it can. The prologue that loads written ids is then never run, and may not work. */
static bool takes_any_order(const struct launch *launch)
{
    return !launch->request.kernel->requires_walk_order && !launch->request.program->from_compiler;
}

/* The walker counts with shifts and masks: all but its slowest dimension are powers of two. */
static const uint8_t *find_hardware_order(const struct launch *launch, const uint32_t size[3])
{
    const struct program_kernel *kernel = launch->request.kernel;
    unsigned dimensions = launch->local_id_dimensions;

    if (!launch->request.gpu->product->generation->has_compute_walker || kernel->simd == 1 ||
        dimensions == 0)
        return NULL;
    for (unsigned i = dimensions; i < 3; i++)
        if (size[i] > 1)
            return NULL;
    if (dimensions == 1)
        return is_power_of_two(size[0]) ? walk_orders[0] : NULL;

    const uint8_t *any = NULL;
    for (size_t i = 0; i < ARRAY_SIZE(walk_orders); i++) {
        const uint8_t *order = walk_orders[i];

        if (!is_power_of_two(size[order[0]]) || !is_power_of_two(size[order[1]]))
            continue;
        if (keeps_order(order, kernel->walk_order, flat_dimensions(launch, size)))
            return order;
        any = any ?: order;
    }
    return takes_any_order(launch) ? any : NULL;
}

void local_ids_plan(const struct launch *launch, struct launch_region *region)
{
    const uint8_t *order = find_hardware_order(launch, region->group_size);

    region->hardware_local_ids = order != NULL;
    for (unsigned i = 0; i < 3; i++)
        region->walk_order[i] = order ? order[i] : launch->request.kernel->walk_order[i];
}

/* A place in the walk, by speed: the fastest dimension first. */
struct walk {
    uint32_t size[2];
    uint32_t id[3];
};

static void walk_advance(struct walk *walk, uint32_t count)
{
    walk->id[0] += count;
    if (walk->id[0] < walk->size[0])
        return;
    walk->id[0] = 0;
    if (++walk->id[1] < walk->size[1])
        return;
    walk->id[1] = 0;
    walk->id[2]++;
}

typedef uint16_t eight_ids
    __attribute__((vector_size(8 * sizeof(uint16_t)), aligned(2), may_alias));

#define VECTOR_LANES (sizeof(eight_ids) / sizeof(uint16_t))

/* Fills whole vectors, so it can write up to seven lanes too many. */
static inline void fill_run(uint16_t *row, uint32_t lanes, uint16_t first, bool counting)
{
    eight_ids ids = first + (counting ? (eight_ids){0, 1, 2, 3, 4, 5, 6, 7} : (eight_ids){0});

    for (uint32_t lane = 0; lane < lanes; lane += VECTOR_LANES) {
        *(eight_ids *)(row + lane) = ids;
        ids += (uint16_t)(counting ? VECTOR_LANES : 0);
    }
}

/* The usual case: all of a thread's lanes lie in one line of the group, and fill their rows. */
static void write_line(uint8_t *out, const struct walk *walk, const uint8_t order[3],
                       struct local_id_layout layout)
{
#pragma GCC unroll 3
    for (unsigned speed = 0; speed < 3; speed++) {
        uint16_t *row = (uint16_t *)(out + order[speed] * layout.row_bytes);

        if (order[speed] >= layout.dimensions)
            continue;
        fill_run(row, NARROW_ROW_LANES, walk->id[speed], speed == 0);
        if (layout.row_bytes > NARROW_ROW_LANES * sizeof *row)
            fill_run(row + NARROW_ROW_LANES, NARROW_ROW_LANES,
                     walk->id[speed] + (speed == 0 ? NARROW_ROW_LANES : 0), speed == 0);
    }
}

static void write_runs(uint8_t *out, struct walk *walk, const uint8_t order[3], uint32_t simd,
                       struct local_id_layout layout)
{
    uint16_t rows[3][MAX_LANES + VECTOR_LANES] = {0};

    for (uint32_t lane = 0, run; lane < simd; lane += run) {
        run = MIN(simd - lane, walk->size[0] - walk->id[0]);
        fill_run(rows[order[0]] + lane, run, walk->id[0], true);
        fill_run(rows[order[1]] + lane, run, walk->id[1], false);
        fill_run(rows[order[2]] + lane, run, walk->id[2], false);
        walk_advance(walk, run);
    }
    memset(out, 0, layout.thread_bytes);
    for (unsigned i = 0; i < layout.dimensions; i++)
        memcpy(out + i * layout.row_bytes, rows[i], simd * sizeof(uint16_t));
}

void local_ids_write(uint8_t *out, const struct launch_region *region, uint32_t simd,
                     struct local_id_layout layout)
{
    const uint8_t order[3] = {region->walk_order[0], region->walk_order[1], region->walk_order[2]};
    struct walk walk = {.size = {region->group_size[order[0]], region->group_size[order[1]]}};
    bool full_rows = simd >= NARROW_ROW_LANES && layout.row_bytes == simd * sizeof(uint16_t) &&
                     layout.thread_bytes == layout.dimensions * layout.row_bytes;

    for (uint32_t left = region->threads_per_group; left; left--, out += layout.thread_bytes) {
        if (full_rows && walk.id[0] + simd <= walk.size[0]) {
            write_line(out, &walk, order, layout);
            walk_advance(&walk, simd);
        } else {
            write_runs(out, &walk, order, simd, layout);
        }
    }
}
