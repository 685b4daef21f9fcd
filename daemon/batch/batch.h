/* Launches in; commands, states and payloads out, all within one block of GPU memory:
 *
 *     control | a mark for each launch | binding tables | commands ->    <- states | spare page
 *
 * A batch sets up all that it needs, so it can run on a fresh context. After each launch it waits,
 * and writes the time to the launch's mark; before the next it looks for a request to pause. The
 * GPU can write to the block, so nothing that is read back from it is trusted. */
#pragma once

#include "hw/layout.h"
#include "hw/save_area.h"
#include "launch/launch.h"

/* A larger block is used only up to here. */
#define BATCH_MAX_BYTES (16 * MIB)

/* The state that outlasts a launch, and is set only where it changes. */
struct batch_mode {
    uint64_t scratch_address[SCRATCH_SLOTS];
    uint32_t scratch_bytes[SCRATCH_SLOTS];
    enum hw_l1_policy l1_policy;
    enum hw_preemption preemption;
    enum hw_scheduling scheduling;
    bool slm;
    bool large_grf;
    bool systolic;
    bool unfused;
    bool cooperative;
};

/* The next free offsets in the block. */
struct batch_cursor {
    uint32_t table, command, state;
};

/* Where a launch went. */
struct batch_slot {
    struct batch_cursor at;
    struct batch_mode mode;
    const struct program_kernel *kernel;
    size_t region_count;
    uint64_t state_bytes;
};

struct batch {
    const struct hw_gpu *gpu;
    struct gpu_span memory;
    struct hw_save_area save_area; /* for the caller to set, before the first launch */
    uint64_t start_address;        /* of the first command */
    uint32_t command_bytes;        /* once it has ended */
    size_t launch_count;
    struct batch_slot last; /* of the latest launch; keep a copy to rewrite it */

    struct batch_cursor at;
    uint32_t tables_start, tables_end;
    uint32_t finish_at; /* the commands that follow the latest launch */
    uint64_t unstarted; /* what the starting time holds until the GPU writes it */
};

struct batch_progress {
    size_t finished_launches;
    bool ended;            /* all have finished */
    uint64_t device_ticks; /* of those that have finished */
};

/* The size of a block that is sure to hold this launch alone. */
uint64_t batch_bytes_needed(const struct launch *launch);

/* The block is made of whole pages, and need not be zero. */
void batch_begin(struct batch *batch, const struct hw_gpu *gpu, struct gpu_span memory);

/* Each launch sees what the earlier ones wrote. False if the block is full: start another. */
bool batch_add(struct batch *batch, const struct launch *launch);

/* Makes the latest launch's mark also mean that the CPU can see all results so far. That empties
 * the GPU's largest cache, so it is done only here and at the end. */
void batch_flush(struct batch *batch);
void batch_end(struct batch *batch);

/* Puts a launch with other arguments in an earlier one's place, while the batch is not running.
 * False, with nothing changed, if it needs other space or another mode. */
bool batch_rewrite(struct batch *batch, const struct batch_slot *slot, const struct launch *launch);

/* Readies an ended batch to be submitted again. */
void batch_rewind(struct batch *batch);

/* Call this just before it is submitted. A kernel that does not know `secret` then cannot make its
 * batch pass for one that has not started. */
void batch_hide_start(struct batch *batch, uint64_t secret);
bool batch_has_started(const struct batch *batch);

/* Has a running batch end before its next launch, so that no submission runs for long. The first
 * launch always runs. */
void batch_request_pause(struct batch *batch);

/* Both may be called while the batch runs. A launch has its ticks once it has finished. */
struct batch_progress batch_read_progress(const struct batch *batch);
uint64_t batch_launch_ticks(const struct batch *batch, size_t index);

/* The GPU's clock when the batch began, and the ticks from then until so many launches had
 * finished. */
uint64_t batch_start_ticks(const struct batch *batch);
uint64_t batch_ticks_until(const struct batch *batch, size_t launches);
