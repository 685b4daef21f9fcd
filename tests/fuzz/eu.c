/* The decoder and the executor, on any bytes as machine code. The first byte picks the product, the
 * path and the register count; the code also fills the registers. */
#include <string.h>

#include "tests/eu/lone_thread.h"
#include "tests/fuzz/target.h"

enum {
    HEADER_BYTES = 8,
    BUDGET = 2000,
};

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
    if (!eu_code_set_path(lone->code, data[1] % EU_PATH_COUNT))
        return 0;

    memcpy(&lanes, data + HEADER_BYTES - sizeof(lanes), sizeof(lanes));
    memset(lone->instructions, 0, LONE_THREAD_CODE_BYTES);
    memcpy(lone->instructions, data + HEADER_BYTES, size - HEADER_BYTES);
    memset(&lone->thread, 0, sizeof(lone->thread));
    if (data[3] & 1)
        memcpy(lone->thread.registers.grf, data, MIN(size, EU_GRF_FILE_BYTES));
    lone_thread_run(lone, grf_counts[data[2] % ARRAY_SIZE(grf_counts)], lanes, BUDGET);
    return 0;
}
