/* SPDX-License-Identifier: MIT */
/* A whole kernel, decoded, and what else a plan is compiled for. */
#pragma once

#include "soft/eu/thread.h"
#include "soft/walk.h"

enum {
    KERNEL_MAX_INSTRUCTIONS = 8192,
};

/* What must be the same in all the walks that one plan serves. It has no padding. */
struct kernel_shape {
    uint64_t address;
    uint32_t offset; /* from the instruction base */
    uint32_t grf_count, control;
    uint32_t thread_count, barrier_count, slm_bytes;
    uint32_t payload_bytes; /* r0 included */
    uint32_t lanes;         /* that any thread has */
    uint32_t common_lanes;  /* that all have */
    uint32_t has_empty_thread;
};

struct kernel_instruction {
    struct isa_instruction decoded;
    uint32_t ip;
};

struct kernel {
    struct kernel_shape shape;
    struct kernel_instruction *instructions;
    unsigned count;
};

struct kernel_shape kernel_shape_of(const struct soft_walk *walk);

/* Decodes up to the end of a thread that no branch leads past. If there is none, it returns false
 * with as many instructions as there were. */
bool kernel_decode(struct kernel *kernel, const struct soft_walk *walk, struct soft_memory *memory);
void kernel_finish(struct kernel *kernel);

uint32_t kernel_code_bytes(const struct kernel *kernel);

/* The index of the instruction at an offset from another, or `count` if none begins there. */
unsigned kernel_find(const struct kernel *kernel, unsigned from, int32_t offset);

/* Where a branch takes the lanes that take it. Those that break go on after that. */
int32_t kernel_destination(const struct isa_instruction *branch);
