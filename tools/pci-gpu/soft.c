/* SPDX-License-Identifier: MIT */
/* Runs users' batches on the software GPU, which walks the guest's own page tables. */
#include <pthread.h>

#include "pci_gpu.h"

/* Nothing says when i915 frees a context, so the state that was used longest ago is dropped. */
#define MAX_STATES 128
#define HOST_THREADS 1

static struct state {
    uint32_t serial;
    uint64_t last_use; /* UINT64_MAX while it runs */
    uint64_t root;
    struct soft_space *space;
    struct soft_gpu *gpu;
} states[MAX_STATES];

static struct job {
    struct state *state; /* NULL while the engine has no batch */
    uint64_t address;
    bool resumes;
    pthread_t thread;
    atomic_bool cancel, yield, finished;
    bool succeeded;
    struct soft_fault fault;
} jobs[ENGINE_COUNT];

static struct state *find_state(uint32_t serial)
{
    for (struct state *state = states; state < states + MAX_STATES; state++) {
        if (state->gpu && state->serial == serial)
            return state;
    }
    return NULL;
}

static struct state *new_state(void)
{
    static uint32_t last_serial;
    struct hw_gpu hw = {model.product, model.product->topology, GPU_ADDRESS_BITS, TIMESTAMP_HZ,
                        UINT64_MAX};
    struct state *oldest = states;

    for (struct state *state = states; state < states + MAX_STATES; state++) {
        if (state->last_use < oldest->last_use)
            oldest = state;
    }
    soft_gpu_free(oldest->gpu);
    soft_space_free(oldest->space);
    oldest->serial = ++last_serial;
    oldest->space = soft_space_new_paged(ppgtt_walk, &oldest->root);
    oldest->gpu = soft_gpu_new(&hw, oldest->space, HOST_THREADS);
    return oldest;
}

static void *run_job(void *argument)
{
    struct job *job = argument;
    struct soft_gpu *gpu = job->state->gpu;

    job->succeeded = job->resumes ? soft_gpu_resume(gpu, &job->cancel, &job->fault)
                                  : soft_gpu_execute(gpu, job->address, &job->cancel, &job->fault);
    job->finished = true;
    wake_main_loop();
    return NULL;
}

/* The TLB belongs to the engine, so a context finds it empty. */
static void begin_job(struct job *job)
{
    job->state->last_use = UINT64_MAX;
    soft_space_invalidate(job->state->space);
    soft_gpu_allow_preemption(job->state->gpu, &job->yield);
    if (pthread_create(&job->thread, NULL, run_job, job))
        errx(EXIT_FAILURE, "cannot start a thread");
}

static void end_job(struct job *job)
{
    static uint64_t use_count;

    pthread_join(job->thread, NULL);
    job->state->last_use = ++use_count;
    job->state = NULL;
}

void soft_start(enum engine_id engine, volatile uint32_t *serial, uint64_t root, uint64_t address)
{
    struct state *state = find_state(*serial) ?: new_state();

    *serial = state->serial;
    state->root = root;
    jobs[engine] = (struct job){.state = state, .address = address};
    begin_job(&jobs[engine]);
}

bool soft_resume(enum engine_id engine, uint32_t serial)
{
    jobs[engine] = (struct job){.state = find_state(serial), .resumes = true};
    if (!jobs[engine].state) {
        warnx("fault: more than %d contexts have run since this one was preempted", MAX_STATES);
        return false;
    }
    begin_job(&jobs[engine]);
    return true;
}

enum progress soft_poll(enum engine_id engine, bool must_yield)
{
    struct job *job = &jobs[engine];

    job->yield = must_yield;
    if (!job->finished)
        return PROGRESS_WAITING;
    end_job(job);
    if (job->succeeded)
        return PROGRESS_DONE;
    if (job->fault.preempted)
        return PROGRESS_PREEMPTED;
    warnx("fault: %s", job->fault.error.message);
    return PROGRESS_FAULT;
}

void soft_abort(enum engine_id engine)
{
    jobs[engine].cancel = true;
    end_job(&jobs[engine]);
}

void soft_invalidate_tlbs(void)
{
    for (enum engine_id engine = 0; engine < ENGINE_COUNT; engine++) {
        if (jobs[engine].state)
            soft_space_invalidate(jobs[engine].state->space);
    }
}
