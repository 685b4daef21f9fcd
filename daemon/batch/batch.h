/* Launches in; commands, state and payloads out, all within one block of GPU memory. */
#pragma once

#include "launch/launch.h"

/* What a batch is shared with us through. The GPU can write here, so none of it is trusted. */
struct batch_progress {
    size_t finished_launches;
    bool ended;
    uint64_t device_ticks;
};

struct batch {
    const struct hw_gpu *gpu;
    struct gpu_span memory;
    uint64_t start_address; /* of the first command */
    uint32_t command_bytes;
    size_t launch_count;
};

/* The size of a block that is sure to hold this launch alone. */
uint64_t batch_bytes_needed(const struct launch *launch);

/* With `profile`, each launch gets timestamps of its own. */
void batch_begin(struct batch *batch, const struct hw_gpu *gpu, struct gpu_span memory,
                 bool profile);

/* Each launch sees what the earlier ones wrote. False if the block is full: start another. */
bool batch_add(struct batch *batch, const struct launch *launch);
void batch_end(struct batch *batch);

/* Readies an ended batch to be submitted again. */
void batch_rewind(struct batch *batch);

/* Has a running batch end before its next launch, so that no submission runs for long. */
void batch_request_pause(struct batch *batch);

struct batch_progress batch_read_progress(const struct batch *batch);
uint64_t batch_launch_ticks(const struct batch *batch, size_t index);
