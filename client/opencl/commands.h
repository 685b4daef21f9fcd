/* SPDX-License-Identifier: MIT */
/* The commands that move bytes, or only take their turn. Each is checked already.
 *
 * The processor does what it can reach on a software device, which is far slower at it, and
 * whatever touches the program's own memory. A GPU does the rest, so that its queue keeps going. */
#pragma once

#include "opencl/schedule.h"

/* One side of a transfer, and the object to hold while it is unfinished, which may be NULL. */
struct operand {
    struct place place;
    void *owner;
};

cl_int enqueue_copy(cl_command_queue queue, cl_command_type type, struct operand to,
                    struct operand from, struct box box, struct order order);

cl_int enqueue_fill(cl_command_queue queue, cl_command_type type, struct operand to, struct box box,
                    const void *pattern, size_t pattern_bytes, struct order order);

cl_int enqueue_nothing(cl_command_queue queue, cl_command_type type, struct order order);
