#include "launch/local_ids.h"

#include <string.h>

#define MAX_LANES 32
#define WIDE_ROW_BYTES (MAX_LANES * sizeof(uint16_t))
#define NARROW_ROW_BYTES (WIDE_ROW_BYTES / 2)

/* In the order that Intel's driver tries them. */
static const uint8_t walk_orders[][3] = {
    {0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {2, 0, 1}, {1, 2, 0}, {2, 1, 0},
};

/* A dimension whose ids the kernel does not take is flat, so its place does not matter. */
static bool keeps_order(const uint8_t order[3], const uint32_t required[3], unsigned dimensions)
{
    for (unsigned i = 0, j = 0; i < 3; i++) {
        if (order[i] >= dimensions)
            continue;
        while (required[j] >= dimensions)
            j++;
        if (order[i] != required[j++])
            return false;
    }
    return true;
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

    for (size_t i = 0; i < ARRAY_SIZE(walk_orders); i++) {
        const uint8_t *order = walk_orders[i];

        if (is_power_of_two(size[order[0]]) && is_power_of_two(size[order[1]]) &&
            (!kernel->requires_walk_order || keeps_order(order, kernel->walk_order, dimensions)))
            return order;
    }
    return NULL;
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

/* Each run of lanes is filled to a fixed length, which vectorises; the next run overwrites it. */
static void fill_rows(uint16_t rows[3][2 * MAX_LANES], struct walk *walk, uint32_t simd)
{
    for (uint32_t lane = 0; lane < simd;) {
        uint16_t first = walk->id[0], middle = walk->id[1], slow = walk->id[2];
        uint32_t run = MIN(simd - lane, walk->size[0] - first);
        uint16_t *fast_row = rows[0] + lane, *middle_row = rows[1] + lane;
        uint16_t *slow_row = rows[2] + lane;

        for (uint16_t i = 0; i < MAX_LANES; i++) {
            fast_row[i] = first + i;
            middle_row[i] = middle;
            slow_row[i] = slow;
        }
        walk_advance(walk, run);
        lane += run;
    }
}

void local_ids_write(uint8_t *out, const struct launch_region *region, uint32_t simd,
                     struct local_id_layout layout)
{
    const uint8_t *order = region->walk_order;
    struct walk walk = {.size = {region->group_size[order[0]], region->group_size[order[1]]}};
    uint32_t padding = layout.thread_bytes - layout.dimensions * layout.row_bytes;
    uint16_t rows[3][2 * MAX_LANES];
    const uint16_t *row_of[3];

    for (unsigned i = 0; i < 3; i++)
        row_of[order[i]] = rows[i];

    for (uint32_t thread = 0; thread < region->threads_per_group; thread++) {
        fill_rows(rows, &walk, simd);
        for (unsigned i = 0; i < layout.dimensions; i++, out += layout.row_bytes) {
            if (layout.row_bytes == WIDE_ROW_BYTES)
                memcpy(out, row_of[i], WIDE_ROW_BYTES);
            else if (layout.row_bytes == NARROW_ROW_BYTES)
                memcpy(out, row_of[i], NARROW_ROW_BYTES);
            else
                memcpy(out, row_of[i], sizeof(uint16_t));
        }
        if (padding)
            out = (uint8_t *)memset(out, 0, padding) + padding;
    }
}
