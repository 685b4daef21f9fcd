#include "hw/encoding.h"

#include <assert.h>
#include <string.h>

/* The values that a field can stand for, smallest first. */
struct scale {
    size_t count;
    const struct step {
        uint16_t value;
        uint8_t field;
    } * steps;
};

#define SCALE(...)                                                                              \
    {                                                                                           \
        sizeof((const struct step[]){__VA_ARGS__}) / sizeof(struct step), (const struct step[]) \
        {                                                                                       \
            __VA_ARGS__                                                                         \
        }                                                                                       \
    }

/* In KiB. */
static const struct scale gen8_slm = SCALE({0, 0}, {4, 1}, {8, 2}, {16, 4}, {32, 8}, {64, 16});
static const struct scale gen9_slm =
    SCALE({0, 0}, {1, 1}, {2, 2}, {4, 3}, {8, 4}, {16, 5}, {32, 6}, {64, 7});
static const struct scale xe_hpc_slm =
    SCALE({0, 0}, {1, 1}, {2, 2}, {4, 3}, {8, 4}, {16, 5}, {24, 8}, {32, 6}, {48, 9}, {64, 7},
          {96, 10}, {128, 11});
static const struct scale xe3p_slm =
    SCALE({0, 0}, {1, 1}, {2, 2}, {3, 16}, {4, 3}, {5, 17}, {6, 18}, {7, 19}, {8, 4}, {9, 20},
          {10, 21}, {11, 22}, {12, 23}, {13, 24}, {14, 25}, {15, 26}, {16, 5}, {24, 8}, {32, 6},
          {48, 9}, {64, 7}, {96, 10}, {128, 11}, {192, 12}, {256, 13}, {320, 14}, {384, 15});
static const struct scale xe_hpg_preferred_slm =
    SCALE({0, 8}, {16, 9}, {32, 10}, {64, 11}, {96, 12}, {128, 13});
static const struct scale xe2_preferred_slm =
    SCALE({0, 0}, {16, 1}, {32, 2}, {64, 3}, {96, 4}, {128, 5}, {160, 6}, {192, 7}, {256, 8},
          {320, 9}, {384, 10});

static const struct {
    const struct scale *group, *preferred;
} slm_encodings[] = {
    [HW_SLM_GEN8] = {&gen8_slm, NULL},
    [HW_SLM_GEN9] = {&gen9_slm, &xe_hpg_preferred_slm},
    [HW_SLM_XE_HPC] = {&xe_hpc_slm, &xe_hpg_preferred_slm},
    [HW_SLM_XE2] = {&xe_hpc_slm, &xe2_preferred_slm},
    [HW_SLM_XE3P] = {&xe3p_slm, &xe2_preferred_slm},
};

static const struct scale barriers =
    SCALE({0, 0}, {1, 1}, {2, 2}, {4, 3}, {8, 4}, {16, 5}, {24, 6}, {32, 7});
static const struct scale grf_counts =
    SCALE({32, 0}, {64, 1}, {96, 2}, {128, 3}, {160, 4}, {192, 5}, {256, 7}, {512, 15});
static const struct scale simd_widths = SCALE({8, 0}, {16, 1}, {32, 2});

static const uint8_t walk_orders[][3] = {{0, 1, 2}, {0, 2, 1}, {1, 0, 2},
                                         {2, 0, 1}, {1, 2, 0}, {2, 1, 0}};

#define MIN_SCRATCH_LOG2 10
#define MAX_SCRATCH_LOG2 21

static struct step round_up(const struct scale *scale, uint64_t value)
{
    size_t i = 0;

    assert(value <= scale->steps[scale->count - 1].value);
    while (scale->steps[i].value < value)
        i++;
    return scale->steps[i];
}

static bool decode(const struct scale *scale, uint32_t field, uint32_t *value)
{
    for (size_t i = 0; i < scale->count; i++)
        if (scale->steps[i].field == field) {
            *value = scale->steps[i].value;
            return true;
        }
    return false;
}

uint32_t hw_scratch_round(const struct hw_generation *generation, uint32_t bytes)
{
    assert(bytes <= generation->max_scratch_bytes);
    return bytes ? UINT32_C(1) << MAX(log2_ceil(bytes), MIN_SCRATCH_LOG2) : 0;
}

uint32_t hw_thread_id_count(const struct hw_gpu *gpu)
{
    const struct hw_topology *topology = &gpu->topology;

    /* Ids are spent on fused-off EUs too. */
    return topology->max_subslices *
           MAX(topology->eus_per_subslice, gpu->product->topology.eus_per_subslice) *
           MAX(topology->threads_per_eu, gpu->product->generation->thread_ids_per_eu);
}

uint64_t hw_scratch_total_bytes(const struct hw_gpu *gpu, uint32_t thread_bytes)
{
    uint64_t bytes = (uint64_t)thread_bytes * hw_thread_id_count(gpu);

    return gpu->product->generation->workarounds & HW_WA_DOUBLE_SCRATCH ? 2 * bytes : bytes;
}

uint32_t hw_scratch_encode(uint32_t bytes)
{
    return MAX(log2_ceil(bytes), MIN_SCRATCH_LOG2) - MIN_SCRATCH_LOG2;
}

bool hw_scratch_decode(uint32_t field, uint32_t *bytes)
{
    if (field > MAX_SCRATCH_LOG2 - MIN_SCRATCH_LOG2)
        return false;
    *bytes = UINT32_C(1) << (MIN_SCRATCH_LOG2 + field);
    return true;
}

static const struct scale *slm_scale(const struct hw_generation *generation)
{
    return slm_encodings[generation->commands.slm_encoding].group;
}

uint32_t hw_slm_round(const struct hw_generation *generation, uint32_t bytes)
{
    return round_up(slm_scale(generation), div_round_up(bytes, KIB)).value * KIB;
}

uint32_t hw_slm_encode(const struct hw_generation *generation, uint32_t bytes)
{
    return round_up(slm_scale(generation), div_round_up(bytes, KIB)).field;
}

bool hw_slm_decode(const struct hw_generation *generation, uint32_t field, uint32_t *bytes)
{
    if (!decode(slm_scale(generation), field, bytes))
        return false;
    *bytes *= KIB;
    return true;
}

uint32_t hw_preferred_slm_encode(const struct hw_generation *generation, uint64_t bytes)
{
    const struct scale *scale = slm_encodings[generation->commands.slm_encoding].preferred;

    return round_up(scale, div_round_up(MIN(bytes, generation->subslice_slm_bytes), KIB)).field;
}

uint32_t hw_barriers_encode(uint32_t count)
{
    return round_up(&barriers, count).field;
}

bool hw_barriers_decode(const struct hw_generation *generation, uint32_t field, uint32_t *count)
{
    return decode(&barriers, field, count) && *count <= generation->max_barriers;
}

uint32_t hw_grf_count_encode(uint32_t count)
{
    return round_up(&grf_counts, count).field;
}

bool hw_grf_count_decode(const struct hw_generation *generation, uint32_t field, uint32_t *count)
{
    return decode(&grf_counts, field, count) && *count <= generation->max_grf_count;
}

unsigned hw_threads_per_eu(const struct hw_gpu *gpu, uint32_t grf_count)
{
    const struct hw_generation *generation = gpu->product->generation;
    const unsigned eu_registers = 8 * HW_DEFAULT_GRF_COUNT;
    unsigned allotted =
        grf_count > HW_DEFAULT_GRF_COUNT ? HW_LARGE_GRF_COUNT : HW_DEFAULT_GRF_COUNT;

    if (generation->has_variable_grf)
        allotted = round_up(&grf_counts, grf_count).value;
    return MIN(gpu->topology.threads_per_eu,
               MAX(eu_registers / allotted, generation->fewest_threads_per_eu));
}

uint32_t hw_simd_encode(uint32_t lanes)
{
    return round_up(&simd_widths, lanes == 1 ? 32 : lanes).field;
}

bool hw_simd_decode(uint32_t field, uint32_t *lanes)
{
    return decode(&simd_widths, field, lanes);
}

uint32_t hw_walk_order_encode(const uint8_t order[3])
{
    uint32_t field = 0;

    while (field < ARRAY_SIZE(walk_orders) && memcmp(walk_orders[field], order, 3) != 0)
        field++;
    assert(field < ARRAY_SIZE(walk_orders));
    return field;
}

bool hw_walk_order_decode(uint32_t field, uint8_t order[3])
{
    if (field >= ARRAY_SIZE(walk_orders))
        return false;
    memcpy(order, walk_orders[field], 3);
    return true;
}
