/* usage: run-thread TARGET LANES < INPUT
 * The input is 128 general registers and then machine code. For each path that the host has, it
 * runs the code and writes the registers. Unless the thread ends, it says why and fails. */
#include <stdio.h>
#include <string.h>

#include "lone_thread.h"

enum {
    GRF_COUNT = 128,
    BUDGET = 100000,
};

static void report(const struct lone_thread *lone, enum eu_stop stop)
{
    const char *reason = stop == EU_STOP_FAULT     ? lone->memory.error.message
                         : stop == EU_STOP_BARRIER ? "barrier"
                                                   : "budget";

    fprintf(stderr, "at %u: %s\n", lone->thread.ip, reason);
}

int main(int argc, char **argv)
{
    static uint8_t registers[GRF_COUNT * EU_MAX_GRF_BYTES];
    const struct hw_product *product = argc == 3 ? hw_product_by_target(argv[1]) : NULL;
    size_t size = product ? GRF_COUNT * product->generation->grf_bytes : 0;
    int status = EXIT_SUCCESS;

    if (!product || fread(registers, size, 1, stdin) != 1)
        return EXIT_FAILURE;

    struct lone_thread *lone = lone_thread_new(product->generation);
    if (!fread(lone->instructions, 1, LONE_THREAD_CODE_BYTES, stdin))
        status = EXIT_FAILURE;
    for (enum eu_path path = 0; path < EU_PATH_COUNT; path++) {
        if (!eu_code_set_path(lone->code, path))
            continue;
        memset(&lone->thread, 0, sizeof(lone->thread));
        memcpy(lone->thread.registers.grf, registers, size);

        enum eu_stop stop = lone_thread_run(lone, GRF_COUNT, strtoul(argv[2], NULL, 0), BUDGET);
        if (stop != EU_STOP_END) {
            report(lone, stop);
            status = EXIT_FAILURE;
        }
        fwrite(lone->thread.registers.grf, size, 1, stdout);
    }
    lone_thread_free(lone);
    return status;
}
