/* SPDX-License-Identifier: MIT */
/* Seeded random kernels: random arithmetic, loads and stores, within branches and loops that are
 * nested as compilers nest them. */
#pragma once

#include "soft/convoy/kernel.h"

enum {
    RANDOM_KERNEL_INSTRUCTIONS = 400,
    RANDOM_GRF_COUNT = 128,
    /* Arithmetic uses these, which the payload must fill. */
    RANDOM_DATA_BYTES = 1536,
    /* The payload goes on with a dword for each lane, and then a qword: the address of memory. */
    RANDOM_LANES_AT = RANDOM_DATA_BYTES,
    RANDOM_ADDRESS_AT = RANDOM_LANES_AT + EU_MAX_LANES * sizeof(uint32_t),
    RANDOM_PAYLOAD_END = RANDOM_ADDRESS_AT + EU_MAX_GRF_BYTES,

    /* Each thread keeps to its own part of the memory, which is also the general heap. At its end
     * it may copy its registers to the second half of that. */
    RANDOM_PART_BYTES = 8192,
    RANDOM_GROUP_THREADS = 4, /* at most */
};

struct random_kernel {
    struct kernel_instruction instructions[RANDOM_KERNEL_INSTRUCTIONS];
    unsigned count;
    enum isa_type last_type; /* only that instruction's result can be a NaN */
};

/* For a product with LSC. The groups lie along x. `code` must have a vector path. */
void random_kernel(struct random_kernel *kernel, struct eu_code *code, unsigned lanes);
