/* The software GPU. It is given what hardware is given: an address space and a batch address. */
#pragma once

#include <stdatomic.h>

#include "base/error.h"
#include "hw/product.h"

/* GPU addresses, and the host memory behind them. Nothing else is within a kernel's reach. */
struct soft_space;

struct soft_space *soft_space_new(void);
void soft_space_free(struct soft_space *space);

/* Both may be called while a batch runs. False if the range overlaps another. */
bool soft_space_map(struct soft_space *space, struct gpu_span span, bool writable);
/* Once this returns, the GPU no longer touches the host memory. */
void soft_space_unmap(struct soft_space *space, uint64_t address, uint64_t size);

/* A hardware context: the state that lasts from one batch to the next. */
struct soft_gpu;

/* `threads` host threads execute groups, the caller's included; the others start on demand. */
struct soft_gpu *soft_gpu_new(const struct hw_gpu *hw, struct soft_space *space, unsigned threads);
void soft_gpu_free(struct soft_gpu *gpu);

struct soft_fault {
    struct error error;           /* Fault or Cancelled; a Fault names the group and address */
    uint64_t instruction_address; /* 0 if the command streamer faulted */
};

/* Blocks until the batch ends, faults, or `cancel` becomes true. */
bool soft_gpu_execute(struct soft_gpu *gpu, uint64_t batch_address, const atomic_bool *cancel,
                      struct soft_fault *fault);
