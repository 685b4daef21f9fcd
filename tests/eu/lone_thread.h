/* One EU thread, alone in its group, with only its code in the address space. */
#pragma once

#include "soft/eu/thread.h"

enum {
    LONE_THREAD_CODE_BYTES = 64 * KIB,
    LONE_THREAD_SLM_BYTES = 4 * KIB,
};

struct lone_thread {
    struct eu_thread thread;
    struct soft_space *space;
    struct soft_memory memory;
    struct soft_shared shared;
    struct soft_port port;
    struct eu_code *code;
    uint8_t *instructions; /* LONE_THREAD_CODE_BYTES, at offset 0 of the instruction heap */
    uint8_t *slm;
};

struct lone_thread *lone_thread_new(const struct hw_generation *generation);
void lone_thread_free(struct lone_thread *lone);

/* Starts a dispatch and runs its thread from offset 0, on the registers that it has now. */
enum eu_stop lone_thread_run(struct lone_thread *lone, unsigned grf_count, uint32_t lanes,
                             unsigned budget);
enum eu_stop lone_thread_resume(struct lone_thread *lone, unsigned budget);
