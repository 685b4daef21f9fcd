/* Batches that a test writes command by command. */
#pragma once

#include "support/unit.h"

#include "hw/layout.h"
#include "soft/gpu.h"

#define BATCH_BASE (4 * MIB)

/* All of it is mapped, at BATCH_BASE. */
extern struct batch_memory {
    uint32_t commands[1024];
    uint32_t subroutine[1024];
    uint32_t heap[1024];
    uint64_t data[512];
} batch_memory;

extern struct batch {
    enum hw_isa isa;
    uint32_t *next;
    atomic_bool cancel;
    struct soft_fault fault;
    struct soft_space *space;
    struct soft_gpu *gpu;
} batch;

#define ADDRESS_OF(member) (BATCH_BASE + offsetof(struct batch_memory, member))
#define EMIT(name, ...) \
    (batch.next += hw_##name##_pack(batch.isa, batch.next, &(struct hw_##name){__VA_ARGS__}))

/* A new GPU, with zeroed memory. */
void batch_begin(const char *target);
int batch_tear_down(void **state);

/* Makes the last command, which starts at `command`, longer. */
void batch_extend(uint32_t *command, uint32_t dword);

/* These end the batch and run it. The next one starts from the beginning again. */
bool batch_run(void);
void batch_expect_fault(const char *text);
