/* SPDX-License-Identifier: MIT */
/* Runs a batch on zebind's software GPU. The guest's page tables are read when the batch starts.
 * The software GPU wants each buffer in one piece, so scattered pages are mapped side by side. */
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "pci_gpu.h"
#include "soft/gpu.h"

enum {
    MAX_STATES = 64, /* nothing says when i915 frees a context, so the oldest state is dropped */
    THREADS = 1,
};

struct state {
    uint32_t serial;
    struct soft_space *space;
    struct soft_gpu *gpu;
    struct gpu_span *windows;
    size_t window_count;
};

static struct job {
    struct state *state; /* NULL while the engine is free */
    uint64_t address;
    pthread_t thread;
    atomic_bool cancel, finished;
    bool succeeded;
    struct soft_fault fault;
} jobs[ENGINE_COUNT];

static struct state *state_for(volatile uint32_t *serial)
{
    static struct state states[MAX_STATES];
    static uint32_t last_serial;

    if (!*serial)
        *serial = ++last_serial;

    struct state *state = &states[*serial % MAX_STATES];
    if (state->serial != *serial) {
        const struct hw_product *product = hw_product_by_target(model->target);
        struct hw_gpu hw = {product, product->topology, GPU_ADDRESS_BITS, TIMESTAMP_HZ, UINT64_MAX};

        soft_gpu_free(state->gpu);
        soft_space_free(state->space);
        state->serial = *serial;
        state->space = soft_space_new();
        state->gpu = soft_gpu_new(&hw, state->space, THREADS);
    }
    return state;
}

static bool continues(const struct extent *extent)
{
    return extent[-1].address + extent[-1].size == extent->address &&
           extent[-1].writable == extent->writable;
}

static void map_windows(struct state *state, uint64_t root)
{
    size_t count;
    struct extent *extents = ppgtt_list(root, &count);

    state->windows = calloc(count + 1, sizeof(*state->windows));
    for (size_t first = 0, past; first < count; first = past) {
        struct gpu_span window = {extents[first].address, extents[first].size, NULL};

        for (past = first + 1; past < count && continues(&extents[past]); past++)
            window.size += extents[past].size;
        window.map = mmap(NULL, window.size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        for (const struct extent *extent = extents + first; extent < extents + past; extent++)
            if (window.map == MAP_FAILED ||
                !guest_map_at(window.map + (extent->address - window.address), extent->physical,
                              extent->size))
                die("cannot map a buffer");
        soft_space_map(state->space, window, extents[first].writable);
        state->windows[state->window_count++] = window;
    }
    free(extents);
}

static void unmap_windows(struct state *state)
{
    while (state->window_count) {
        struct gpu_span window = state->windows[--state->window_count];

        soft_space_unmap(state->space, window.address, window.size);
        munmap(window.map, window.size);
    }
    free(state->windows);
}

static void *run_job(void *argument)
{
    struct job *job = argument;

    job->succeeded = soft_gpu_execute(job->state->gpu, job->address, &job->cancel, &job->fault);
    job->finished = true;
    wake_main_loop();
    return NULL;
}

static void end_job(struct job *job)
{
    pthread_join(job->thread, NULL);
    unmap_windows(job->state);
    job->state = NULL;
}

bool soft_is_busy(enum engine_id engine)
{
    return jobs[engine].state;
}

void soft_start(enum engine_id engine, volatile uint32_t *state, uint64_t root, uint64_t address)
{
    struct job *job = &jobs[engine];

    *job = (struct job){.state = state_for(state), .address = address};
    map_windows(job->state, root);
    if (pthread_create(&job->thread, NULL, run_job, job))
        die("pthread_create");
}

enum progress soft_poll(enum engine_id engine)
{
    struct job *job = &jobs[engine];

    if (!job->finished)
        return PROGRESS_WAITING;
    end_job(job);
    if (job->succeeded)
        return PROGRESS_DONE;
    note("fault: %s", job->fault.error.message);
    return PROGRESS_FAULT;
}

void soft_abort(enum engine_id engine)
{
    jobs[engine].cancel = true;
    end_job(&jobs[engine]);
}
