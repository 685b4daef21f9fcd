/* The decoder and the executor, on any bytes as machine code. The first bytes pick the product, the
 * path and the register count; the code also fills the registers. It runs on one thread, or is
 * compiled for a convoy. */
#include <string.h>

#include "soft/convoy/plan.h"
#include "tests/eu/lone_thread.h"
#include "tests/fuzz/target.h"

enum {
    HEADER_BYTES = 8,
    BUDGET = 2000,
    GROUPS = 3,
    PAYLOAD_BYTES = 512,
    PAYLOAD_STRIDE = 8,

    /* The header's fourth byte. */
    FILLS_REGISTERS = 1 << 0,
    IN_CONVOY = 1 << 1,
    THREAD_COUNT_SHIFT = 5,
};

static void run_in_convoy(struct lone_thread *lone, const struct soft_walk *walk, enum eu_path path)
{
    static const uint32_t slots[GROUPS] = {0, 1, 2};
    struct convoy convoy = {0};
    struct plan *plan = NULL;
    struct soft_place place;
    struct kernel kernel;
    const char *refusal;

    soft_memory_forget(&lone->memory);
    if (kernel_decode(&kernel, walk, &lone->memory))
        plan = plan_compile(&kernel, walk, &lone->memory, path, NULL, &refusal);
    kernel_finish(&kernel);
    if (!plan)
        return;

    if (convoy_prepare(&convoy, plan, walk, &lone->memory, slots,
                       MIN(convoy_capacity(plan), GROUPS))) {
        convoy_begin(&convoy, 0, (const uint32_t[3]){0}, GROUPS);
        if (convoy_run(&convoy) == CONVOY_FAULTED)
            convoy_place(&convoy, &place);
    }
    convoy_finish(&convoy);
    plan_free(plan);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const targets[] = {"bdw", "skl", "icllp", "tgllp", "dg2",
                                          "pvc", "bmg", "ptl",   "cri"};
    static const unsigned grf_counts[] = {32, 128, 128, EU_MAX_GRF_COUNT};
    static struct lone_thread *rigs[ARRAY_SIZE(targets)];
    uint32_t lanes;

    if (size <= HEADER_BYTES || size > LONE_THREAD_CODE_BYTES)
        return 0;

    unsigned target = data[0] % ARRAY_SIZE(targets);
    struct lone_thread *lone =
        rigs[target] ?: lone_thread_new(hw_product_by_target(targets[target])->generation);
    rigs[target] = lone;
    /* Every heap is the code, so that messages find some memory. */
    for (size_t i = 0; i < ARRAY_SIZE(lone->memory.bindings.heaps); i++)
        lone->memory.bindings.heaps[i] = lone->memory.bindings.heaps[SOFT_HEAP_INSTRUCTION];
    if (!eu_code_set_path(lone->code, data[1] % EU_PATH_COUNT))
        return 0;

    memcpy(&lanes, data + HEADER_BYTES - sizeof(lanes), sizeof(lanes));
    memset(lone->instructions, 0, LONE_THREAD_CODE_BYTES);
    memcpy(lone->instructions, data + HEADER_BYTES, size - HEADER_BYTES);

    const unsigned grf_count = grf_counts[data[2] % ARRAY_SIZE(grf_counts)];
    const size_t filled_bytes = data[3] & FILLS_REGISTERS ? MIN(size, EU_GRF_FILE_BYTES) : 0;
    memset(&lone->thread, 0, sizeof(lone->thread));
    memcpy(lone->thread.registers.grf, data, filled_bytes);
    if (!(data[3] & IN_CONVOY)) {
        lone_thread_run(lone, grf_count, lanes, BUDGET);
        return 0;
    }

    struct soft_walk walk = {
        .bindings = lone->memory.bindings,
        .group_counts = {GROUPS, 1, 1},
        .thread_count = 1 + (data[3] >> THREAD_COUNT_SHIFT),
        .barrier_count = 1,
        .slm_bytes = LONE_THREAD_SLM_BYTES,
        .grf_count = grf_count,
        .payloads[0] = {lone->thread.registers.grf, PAYLOAD_BYTES, PAYLOAD_STRIDE},
    };
    for (unsigned i = 0; i < walk.thread_count; i++)
        walk.lanes[i] = lanes;
    run_in_convoy(lone, &walk, MAX(data[1] % EU_PATH_COUNT, EU_PATH_PORTABLE));
    return 0;
}
