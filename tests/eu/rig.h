/* One EU thread, alone in its group, with only its code in the address space. */
#pragma once

#include "soft/eu/thread.h"

enum {
    RIG_CODE_BYTES = 64 * KIB,
    RIG_SLM_BYTES = 4 * KIB,
};

struct rig {
    struct eu_thread thread;
    struct soft_space *space;
    struct soft_memory memory;
    struct soft_shared shared;
    struct soft_port port;
    struct eu_code *code;
    uint8_t *instructions; /* RIG_CODE_BYTES, at offset 0 of the instruction heap */
    uint8_t *slm;
};

struct rig *rig_new(const struct hw_generation *generation);
void rig_free(struct rig *rig);

/* Starts a dispatch and runs its thread from offset 0, on the registers that it has now. */
enum eu_stop rig_run(struct rig *rig, unsigned grf_count, uint32_t lanes, unsigned budget);
