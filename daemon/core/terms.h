/* SPDX-License-Identifier: MIT */
/* Puts the software GPU's addresses, threads and lanes in the user's terms. */
#pragma once

#include "device/device.h"
#include "launch/launch.h"

enum {
    TERMS_MAX_NAME_BYTES = 1024 /* a kernel's longer name is cut */
};

/* Where a work-item was. What is not known is NULL or 0. */
struct source_place {
    const char *kernel;
    const char *function; /* if the instruction is not in the kernel's own code */
    const char *file;
    uint32_t line;
    const char *instruction;
    uint32_t offset; /* of that instruction, in the kernel or the function */
    unsigned dimensions;
    uint64_t work_item[3], group[3];
};

/* The text of all these is in the arena. */

struct source_place terms_of_place(const struct launch *launch, const struct soft_place *place,
                                   struct arena *arena);

/* "work-item (3, 1)" */
const char *terms_of_work_item(const struct source_place *place, struct arena *arena);

/* "blur.cl:12", or else "instruction offset 0x1a0" */
const char *terms_of_line(const struct source_place *place, struct arena *arena);

/* "4 bytes past the end of `out` (512 bytes)", or "byte 8 of `tile` (256 bytes)" */
const char *terms_of_location(const struct launch *launch, const struct soft_location *location,
                              struct arena *arena);
