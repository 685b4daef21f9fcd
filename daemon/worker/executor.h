/* Feeds runs to the device in order, as many launches to a submission as will fit. */
#pragma once

#include "batch/batch.h"
#include "launch/printf.h"
#include "worker/buffer.h"
#include "worker/recording.h"

/* One run, as the device sees it. */
struct execution {
    struct launch *const *launches;
    size_t count;
    uint64_t total;              /* `count`, times the repeats */
    struct recording *recording; /* of these launches, if there is one */
    struct buffer **mirrored;
    size_t mirrored_count;
    uint64_t timeout_ms;
    uint64_t deadline_ns; /* 0 until its turn comes */
    bool holds_queue;     /* nothing else may run from its end until executor_release() */
    bool goes_first;      /* it does not wait for a holder, or for those that do */
    bool streams_printf;  /* it waits until its output has been taken */

    bool ended;
    uint64_t finished; /* of `total` */
    uint64_t ticks;
    uint64_t *launch_ticks; /* for each launch, if wanted */
    struct printf_output output;
    struct error *error;

    /* The rest is private. */
    struct execution *next;
    bool started;
    size_t submitted;
    const struct error *stop;
};

struct executor {
    struct allocator *allocator;
    void (*wake)(struct executor *executor);
    struct execution *first, *last; /* those that have not ended */
    struct execution *holder;

    struct memory *block;
    struct batch own_batch;
    uint64_t start_secret; /* 0 if a kernel may have seen the last */

    /* The memory of a batch that was cancelled. xe can let such a batch run on for a moment. */
    struct memory *avoided;
    uint64_t avoided_until_ns;

    struct batch *batch; /* the one submitted; NULL while the device rests */
    struct memory *batch_memory;
    const struct launch *last_launch;
    struct device_submission submission;
    size_t credited; /* launches of that batch */
    uint64_t submitted_ns;
    size_t finished_at_pause;
    bool pausing, cancelling, completed;
    uv_timer_t timer; /* the owner's to close */
};

void executor_init(struct executor *executor, uv_loop_t *loop, struct allocator *allocator,
                   void (*wake)(struct executor *executor));

/* Has a block of at least this size from now until executor_trim(). */
bool executor_reserve(struct executor *executor, uint64_t batch_bytes, struct error *error);

/* `batch_bytes` hold any one of its launches. */
bool executor_add(struct executor *executor, struct execution *execution, uint64_t batch_bytes,
                  struct error *error);

/* Does the next piece of work, and says whether there was one. It never waits. */
bool executor_step(struct executor *executor);

/* The execution ends with `reason` unless it finishes first. Stop the earlier ones too. */
void executor_stop(struct executor *executor, struct execution *execution,
                   const struct error *reason);

/* For an execution that has ended. */
void executor_release(struct executor *executor, struct execution *execution);

/* Forgets all executions, once the device has been stopped. */
void executor_abandon(struct executor *executor);
void executor_trim(struct executor *executor);
