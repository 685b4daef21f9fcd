#include "launch/group_size.h"

#include <math.h>
#include <string.h>

enum {
    BEST_THREADS = 32,
    BEST_THREADS_WHEN_SMALL = 8, /* for images, and on small subslices */
    FULL_SUBSLICE_THREADS = 56,
    SUBSLICE_BARRIERS = 32,
    IMAGE_ROWS = 4, /* a cache line of a tiled image is this many rows high */
    LARGEST_LINE_FACTOR = 251,
};

/* How rival shapes are compared. */
enum goal {
    FEWEST_THREADS,
    FEWEST_GROUPS, /* and then the aspect */
    CLOSEST_ASPECT,
};

struct search {
    const struct group_constraints *constraints;
    uint32_t min_items;
    float aspect; /* the logarithm of the wanted width over height */
    struct divisors {
        uint16_t values[GROUP_MAX_ITEMS];
        size_t count;
    } divisors[3];
};

struct candidate {
    uint32_t size[3];
    uint32_t items;
    float aspect_error;
};

static uint32_t lowest_bit(uint32_t value)
{
    return value & -value;
}

static uint32_t highest_bit(uint32_t value)
{
    return UINT32_C(1) << (31 - __builtin_clz(value));
}

/* Fills a budget of whole threads from x on. Each size is a power of two. */
static void trim_powers_of_two(const struct group_constraints *constraints, unsigned dimensions,
                               bool image_rows, uint32_t size[3])
{
    bool small = image_rows || constraints->subslice_threads < FULL_SUBSLICE_THREADS;
    uint32_t threads = small ? BEST_THREADS_WHEN_SMALL : BEST_THREADS;
    uint32_t budget = MIN(threads * constraints->simd, highest_bit(constraints->max_items));

    if (image_rows && dimensions == 2) {
        size[0] = MIN(size[0], budget / IMAGE_ROWS);
        size[1] = IMAGE_ROWS;
        return;
    }
    for (unsigned i = 0; i < 3; i++) {
        size[i] = MIN(size[i], budget);
        budget /= size[i];
    }
}

/* False if the powers of two in the global size do not fill a thread. */
static bool choose_powers_of_two(const struct group_constraints *constraints, unsigned dimensions,
                                 const uint32_t global[3], uint32_t size[3])
{
    uint32_t most = BEST_THREADS * constraints->simd;

    for (unsigned i = 0; i < 3; i++)
        size[i] = MIN(lowest_bit(global[i]), most);

    uint32_t items = size[0] * size[1] * size[2];
    uint32_t least_width = constraints->simd == 8 ? 2 : 4;
    bool image_rows = constraints->has_images && size[0] >= least_width && size[1] >= IMAGE_ROWS;

    if (items > MIN(most, constraints->max_items))
        trim_powers_of_two(constraints, dimensions, image_rows, size);
    else if (image_rows)
        size[1] = IMAGE_ROWS;
    return items >= constraints->simd;
}

/* Takes the global size's prime factors, smallest first, while they fit. */
static uint32_t choose_line(uint32_t global, uint32_t max_items)
{
    uint32_t size = MIN(lowest_bit(global), highest_bit(max_items));
    uint32_t rest = global / size;

    for (uint32_t factor = 3; factor <= LARGEST_LINE_FACTOR && size * factor <= max_items;) {
        if (rest % factor == 0) {
            size *= factor;
            rest /= factor;
        } else {
            factor += 2;
        }
    }
    return size;
}

/* Smaller groups would run out of barriers or SLM before they filled a subslice. */
static uint32_t least_useful_items(const struct group_constraints *constraints)
{
    uint32_t items = 0;

    if (constraints->has_barriers)
        items = constraints->subslice_threads * constraints->simd / SUBSLICE_BARRIERS;
    if (constraints->slm_bytes) {
        uint32_t resident_groups = constraints->max_slm_bytes / constraints->slm_bytes;

        items = MAX(items, constraints->max_items / resident_groups);
    }
    return constraints->fused_eus ? 2 * items : items;
}

static void find_divisors(struct divisors *divisors, uint32_t number, uint32_t below)
{
    divisors->values[0] = 1;
    divisors->count = 1;
    for (uint32_t value = 2; value < below && value <= number; value++)
        if (number % value == 0)
            divisors->values[divisors->count++] = value;
}

/* Ties turn on the rounding: double logarithms of floats, and a float for their difference. */
static float log_aspect(float width, float height)
{
    return (float)(log((double)width) - log((double)height));
}

/* Candidates come in rising order. Of equals the widest wins; then, for an aspect, the lowest. */
static bool is_better(const struct search *search, enum goal goal, const struct candidate *rival,
                      const struct candidate *best)
{
    uint32_t simd = search->constraints->simd;

    if (goal == FEWEST_THREADS)
        return div_round_up(rival->items, simd) * best->items <=
               div_round_up(best->items, simd) * rival->items;
    if (goal == FEWEST_GROUPS && rival->items != best->items)
        return rival->items > best->items;
    if (rival->aspect_error != best->aspect_error)
        return rival->aspect_error < best->aspect_error;
    return rival->size[0] > best->size[0];
}

/* Leaves `size` alone if no shape qualifies. `tapering` allows only x >= y >= z. */
static void find_best(const struct search *search, enum goal goal, bool tapering, uint32_t size[3])
{
    const struct divisors *xs = &search->divisors[0], *ys = xs + 1, *zs = xs + 2;
    size_t depths = goal == FEWEST_THREADS ? zs->count : 1;
    struct candidate best = {0};

    for (size_t i = 0; i < xs->count; i++) {
        for (size_t j = 0; j < ys->count; j++) {
            for (size_t k = 0; k < depths; k++) {
                uint32_t x = xs->values[i], y = ys->values[j], z = zs->values[k];
                struct candidate rival = {{x, y, z}, x * y * z, 0};

                if (rival.items > search->constraints->max_items || (tapering && (y > x || z > y)))
                    break;
                if (rival.items < search->min_items)
                    continue;
                if (goal != FEWEST_THREADS)
                    rival.aspect_error = fabsf(search->aspect - log_aspect(x, y));
                if (!best.items || is_better(search, goal, &rival, &best))
                    best = rival;
            }
        }
    }
    if (best.items)
        memcpy(size, best.size, sizeof best.size);
}

static bool wastes_half_a_thread(const struct search *search, const uint32_t size[3])
{
    return 2 * size[0] * size[1] * size[2] <= search->constraints->simd;
}

static void search_shapes(const struct search *search, bool tapering, uint32_t size[3])
{
    if (search->constraints->slm_bytes) {
        find_best(search, FEWEST_GROUPS, tapering, size);
    } else if (search->constraints->has_images) {
        find_best(search, CLOSEST_ASPECT, tapering, size);
        if (wastes_half_a_thread(search, size))
            find_best(search, FEWEST_GROUPS, tapering, size);
    } else {
        find_best(search, FEWEST_THREADS, tapering, size);
    }
}

static void choose_shape(const struct group_constraints *constraints, const uint32_t global[3],
                         uint32_t size[3])
{
    struct search search;

    search.constraints = constraints;
    search.min_items = least_useful_items(constraints);
    search.aspect =
        constraints->slm_bytes ? log_aspect(global[0], global[1]) : log_aspect(IMAGE_ROWS, 1);
    for (unsigned i = 0; i < 3; i++) {
        find_divisors(&search.divisors[i], global[i], constraints->max_items);
        size[i] = 1;
    }
    search_shapes(&search, true, size);
    if (wastes_half_a_thread(&search, size))
        search_shapes(&search, false, size);
}

static bool is_independent(const struct group_constraints *constraints)
{
    return !constraints->slm_bytes && !constraints->has_barriers;
}

static void choose(const struct group_constraints *constraints, unsigned dimensions,
                   const uint32_t global[3], uint32_t local[3])
{
    uint64_t area = (uint64_t)global[0] * global[1];

    if (is_independent(constraints) && choose_powers_of_two(constraints, dimensions, global, local))
        return;
    if (area <= constraints->max_items && area * global[2] <= constraints->max_items) {
        memcpy(local, global, 3 * sizeof *local);
    } else if (dimensions == 1) {
        local[0] = choose_line(global[0], constraints->max_items);
        local[1] = local[2] = 1;
    } else {
        choose_shape(constraints, global, local);
    }
}

void group_size_choose(const struct group_constraints *constraints, unsigned dimensions,
                       const uint32_t global[3], uint32_t local[3])
{
    struct group_constraints tuned = *constraints;
    bool fits_one_group = (double)global[0] * global[1] * global[2] <= GROUP_MAX_ITEMS;

    if (tuned.preferred_groups && tuned.simd == 32 && is_independent(&tuned) && !fits_one_group)
        tuned.max_items =
            MIN(tuned.max_items, tuned.subslice_threads / tuned.preferred_groups * tuned.simd);
    choose(&tuned, dimensions, global, local);
}
