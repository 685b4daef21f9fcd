#include "worker/executor.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/random.h>

#include "base/clock.h"
#include "worker/dump.h"
#include "worker/mirror.h"

enum {
    BLOCK_BYTES = 256 * KIB,

    /* After this, a submission ends at its next launch: i915 allows one only 20 s. */
    SLICE_MS = 1000,
    SURELY_NOT_DROPPED_MS = 10 * 1000,
    SURELY_STOPPED_MS = 1000,
    PAUSE_GRACE_MS = 200,

    /* Progress is looked at less and less often as a submission goes on. */
    SHORTEST_TICK_MS = 1,
    LONGEST_TICK_MS = 20,

    /* Fewer launches are better encoded again, together with what follows them. */
    SHORTEST_LONE_RECORDING = 32,
};

static const struct error timed_out = {.kind = ERROR_TIMED_OUT};

static void on_submission_done(struct device_submission *submission)
{
    struct executor *executor = CONTAINER_OF(submission, struct executor, submission);

    executor->completed = true;
    executor->wake(executor);
}

void executor_init(struct executor *executor, uv_loop_t *loop, struct allocator *allocator,
                   void (*wake)(struct executor *executor))
{
    *executor = (struct executor){
        .allocator = allocator,
        .wake = wake,
        .submission.done = on_submission_done,
    };
    uv_timer_init(loop, &executor->timer);
}

static bool replace_block(struct executor *executor, uint64_t size, struct error *error)
{
    struct memory *block =
        memory_allocate(executor->allocator, size, DEVICE_MEMORY_CONTROL, 0, error);

    if (!block)
        return false;
    memory_release(executor->block);
    executor->block = block;
    return true;
}

bool executor_reserve(struct executor *executor, uint64_t batch_bytes, struct error *error)
{
    uint64_t size =
        align_up(MAX(batch_bytes, BLOCK_BYTES), executor->allocator->device->page_bytes);

    return (executor->block && executor->block->span.size >= size) ||
           replace_block(executor, size, error);
}

bool executor_add(struct executor *executor, struct execution *execution, uint64_t batch_bytes,
                  struct error *error)
{
    if (execution->total && !executor_reserve(executor, batch_bytes, error))
        return false;

    execution->holds_queue |= execution->mirrored_count > 0;
    if (execution->goes_first && executor->first) {
        execution->next = executor->first;
        executor->first = execution;
    } else {
        *(executor->first ? &executor->last->next : &executor->first) = execution;
        executor->last = execution;
    }
    return true;
}

void executor_release(struct executor *executor, struct execution *execution)
{
    if (executor->holder == execution)
        executor->holder = NULL;
    free(TAKE_POINTER(execution->output.text));
}

static void set_device_resting(struct executor *executor)
{
    executor->batch = NULL;
    uv_timer_stop(&executor->timer);
    tenant_set_deadline(executor->allocator->tenant, 0);
    allocator_set_busy(executor->allocator, false);
}

/* A batch that never started was only waiting behind somebody else's. */
static bool kept_others_waiting(const struct executor *executor)
{
    return executor->submission.hung ||
           (executor->submission.stopped_slowly && batch_has_started(executor->batch));
}

void executor_abandon(struct executor *executor)
{
    if (executor->batch && kept_others_waiting(executor))
        tenant_report_hang(executor->allocator->tenant);
    executor->first = executor->holder = NULL;
    set_device_resting(executor);
}

void executor_trim(struct executor *executor)
{
    memory_release(TAKE_POINTER(executor->block));
    memory_release(TAKE_POINTER(executor->avoided));
}

static const struct launch *next_launch(const struct execution *execution)
{
    return execution->launches[execution->finished % execution->count];
}

static void start_clock(struct execution *execution, uint64_t now_ns)
{
    if (!execution->deadline_ns)
        execution->deadline_ns = now_ns + execution->timeout_ms * NS_PER_MS;
}

/* Its error, if it has one, is already set. */
static void end_first(struct executor *executor)
{
    struct execution *execution = executor->first;

    for (size_t i = 0; execution->started && i < execution->mirrored_count; i++)
        mirror_write_back(execution->mirrored[i]);
    execution->ended = true;
    executor->first = execution->next;
    if (!execution->goes_first && (execution->holds_queue || execution->error->kind))
        executor->holder = execution;
}

/* Encoding */

/* Whether the next execution may share a submission with the end of this one. */
static bool can_be_followed(const struct execution *execution)
{
    const struct execution *next = execution->next;

    return next && !execution->holds_queue && !execution->goes_first && next->total &&
           !next->mirrored_count && !next->stop;
}

static bool use_recording(struct executor *executor, struct execution *execution)
{
    struct recording *recording = execution->recording;
    size_t count = execution->count;

    if (!recording || recording->memory == executor->avoided || execution->finished % count)
        return false;
    if (count < SHORTEST_LONE_RECORDING &&
        (execution->total - execution->finished > count || can_be_followed(execution)))
        return false;
    if (!recording_cue(recording, execution->launches))
        return false;

    execution->submitted = count;
    executor->batch = &recording->batch;
    executor->last_launch = execution->launches[count - 1];
    executor->batch_memory = recording->memory;
    return true;
}

/* Returns whether all that is left of the execution went in, with room for more after it. */
static bool encode_execution(struct executor *executor, struct execution *execution)
{
    size_t index = execution->finished % execution->count;

    while (execution->finished + execution->submitted < execution->total) {
        const struct launch *launch = execution->launches[index];
        if (!batch_add(executor->batch, launch))
            return false;
        execution->submitted++;
        executor->last_launch = launch;
        if (launch_ends_batch(launch) || executor->allocator->device->debug_batches)
            return false;
        index = index + 1 < execution->count ? index + 1 : 0;
    }
    batch_flush(executor->batch);
    return true;
}

static void encode(struct executor *executor)
{
    struct execution *execution = executor->first;

    if (!executor->allocator->device->debug_batches && use_recording(executor, execution))
        return;

    executor->batch = &executor->own_batch;
    executor->batch_memory = executor->block;
    batch_begin(executor->batch, &executor->allocator->device->gpu, executor->block->span);
    while (encode_execution(executor, execution) && can_be_followed(execution)) {
        execution = execution->next;
        if (execution->recording && execution->count >= SHORTEST_LONE_RECORDING)
            break;
    }
    batch_end(executor->batch);
}

/* Progress */

/* Takes the batch's launches before `end` as finished. */
static void credit(struct executor *executor, size_t end, const struct batch_progress *progress)
{
    while (executor->credited < end) {
        struct execution *execution = executor->first;
        size_t count = MIN(execution->submitted, end - executor->credited);

        if (count == executor->batch->launch_count && !execution->launch_ticks) {
            execution->ticks += progress->device_ticks;
        } else {
            for (size_t i = 0; i < count; i++) {
                uint64_t ticks = batch_launch_ticks(executor->batch, executor->credited + i);
                execution->ticks += ticks;
                if (execution->launch_ticks)
                    execution->launch_ticks[(execution->finished + i) % execution->count] += ticks;
            }
        }
        executor->credited += count;
        execution->submitted -= count;
        execution->finished += count;
        if (execution->finished == execution->total)
            end_first(executor);
    }
}

static void on_grace_over(uv_timer_t *timer)
{
    device_cancel(CONTAINER_OF(timer, struct executor, timer)->allocator->device);
}

/* xe cancels running work by resetting the engine. So a batch of several launches, which are likely
 * to be short, first gets a moment to end by itself. */
static void cancel_submission(struct executor *executor)
{
    struct device *device = executor->allocator->device;

    if (executor->cancelling || executor->completed)
        return;
    executor->cancelling = true;
    batch_request_pause(executor->batch);
    if (device->is_software || executor->batch->launch_count == 1)
        device_cancel(device);
    else
        uv_timer_start(&executor->timer, on_grace_over, PAUSE_GRACE_MS, 0);
}

static void on_tick(uv_timer_t *timer);

static void wait_for_device(struct executor *executor, uint64_t now_ns)
{
    uint64_t deadline_ns = executor->first->deadline_ns;
    uint64_t delay_ms = div_round_up(deadline_ns - MIN(now_ns, deadline_ns), NS_PER_MS);

    if (executor->batch->launch_count - executor->credited > 1) {
        uint64_t tick_ms = (now_ns - executor->submitted_ns) / NS_PER_MS / 4;
        delay_ms = MIN(delay_ms, CLAMP(tick_ms, SHORTEST_TICK_MS, LONGEST_TICK_MS));
    }
    tenant_set_deadline(executor->allocator->tenant, deadline_ns);
    uv_update_time(executor->timer.loop);
    uv_timer_start(&executor->timer, on_tick, delay_ms, 0);
}

/* A run is answered when it finishes, however long those after it in the batch may take. */
static void on_tick(uv_timer_t *timer)
{
    struct executor *executor = CONTAINER_OF(timer, struct executor, timer);
    uint64_t now_ns = monotonic_ns();

    if (executor->cancelling || executor->completed)
        return;

    /* With the pause set first, a run that we then see unfinished is the last that can have
     * started, and cancelling cannot cut into the next. */
    bool pause = !executor->pausing && now_ns >= MIN(executor->first->deadline_ns,
                                                     executor->submitted_ns + SLICE_MS * NS_PER_MS);
    if (pause) {
        batch_request_pause(executor->batch);
        atomic_thread_fence(memory_order_seq_cst);
    }
    struct batch_progress progress = batch_read_progress(executor->batch);
    if (pause) {
        executor->pausing = true;
        executor->finished_at_pause = progress.finished_launches;
    }

    /* The last launch waits for the device's own verdict. */
    credit(executor, MIN(progress.finished_launches, executor->batch->launch_count - 1), &progress);
    start_clock(executor->first, now_ns);
    if (now_ns >= executor->first->deadline_ns)
        executor_stop(executor, executor->first, &timed_out);
    else
        wait_for_device(executor, now_ns);
    executor->wake(executor);
}

void executor_stop(struct executor *executor, struct execution *execution,
                   const struct error *reason)
{
    if (execution->ended || execution->stop)
        return;
    execution->stop = reason;
    if (execution->submitted)
        cancel_submission(executor);
}

/* Completion */

static struct execution *last_submitted(const struct executor *executor)
{
    struct execution *execution = executor->first;

    while (execution->next && execution->next->submitted)
        execution = execution->next;
    return execution;
}

/* Takes what the batch's last launch has printed. A failed assertion replaces `error`. */
static void collect_reports(struct executor *executor, struct error *error)
{
    const struct launch *launch = executor->last_launch;
    struct printf_source source = {.programs = &launch->request.program, .program_count = 1};

    if (launch->memory_bytes[LAUNCH_MEMORY_PRINTF]) {
        source.buffer = launch->memory[LAUNCH_MEMORY_PRINTF];
        printf_drain(&source, &last_submitted(executor)->output);
    }
    if (launch->memory_bytes[LAUNCH_MEMORY_ASSERT] && error->kind != ERROR_DEVICE_LOST) {
        source.buffer = launch->memory[LAUNCH_MEMORY_ASSERT];
        assert_check(&source, error);
    }
}

static void locate_fault(const struct launch *launch, uint64_t address, struct error *error)
{
    const char *kernel = launch->request.kernel->name;
    uint32_t offset;
    const char *code = address ? program_locate(launch->request.program, address, &offset) : NULL;

    if (!code)
        error_add_context(error, "kernel \"%.100s\"", kernel);
    else if (!strcmp(code, kernel))
        error_add_context(error, "kernel \"%.100s\", instruction offset 0x%x", kernel, offset);
    else
        error_add_context(error, "kernel \"%.100s\", instruction offset 0x%x of \"%.100s\"", kernel,
                          offset, code);
}

static void clean_up_after_stop(struct execution *execution)
{
    const struct launch *launch = next_launch(execution);

    if (launch->memory_bytes[LAUNCH_MEMORY_SYNC])
        launch_memory_reset(LAUNCH_MEMORY_SYNC, launch->memory[LAUNCH_MEMORY_SYNC]);
    if (execution->recording)
        execution->recording->spoilt = true;
}

/* i915 drops a late request without a trace. The launch that it cut short must not run again. */
static bool paused_between_launches(const struct executor *executor, size_t finished)
{
    if (!executor->pausing || finished == 0)
        return false;
    return finished > executor->finished_at_pause ||
           monotonic_ns() - executor->submitted_ns < SURELY_NOT_DROPPED_MS * NS_PER_MS;
}

static void avoid_batch_memory(struct executor *executor)
{
    struct error ignored;

    memory_release(executor->avoided);
    executor->avoided = memory_hold(executor->batch_memory);
    executor->avoided_until_ns = monotonic_ns() + SURELY_STOPPED_MS * NS_PER_MS;

    /* With no memory for another, the same block has to do. */
    if (executor->avoided == executor->block)
        replace_block(executor, executor->block->span.size, &ignored);
}

static void complete(struct executor *executor)
{
    struct device_submission *submission = &executor->submission;
    struct error *error = &submission->error;
    struct batch_progress progress = batch_read_progress(executor->batch);
    size_t count = executor->batch->launch_count;
    size_t finished = MIN(progress.finished_launches, count);

    if (executor->allocator->device->debug_batches)
        dump_outcome(executor->batch, submission);
    if (!progress.ended)
        executor->start_secret = 0;
    if (error->kind == ERROR_CANCELLED && !executor->allocator->device->is_software)
        avoid_batch_memory(executor);

    if (executor->cancelling && (!error->kind || error->kind == ERROR_CANCELLED))
        error->kind = ERROR_NONE;
    else if (!error->kind && !progress.ended && !paused_between_launches(executor, finished))
        error_set(error, ERROR_FAULT, NULL,
                  "the device stopped early: a dispatch ran longer than its kernel driver allows, "
                  "or a kernel overwrote the commands");
    if (kept_others_waiting(executor))
        tenant_report_hang(executor->allocator->tenant);
    if (launch_ends_batch(executor->last_launch))
        collect_reports(executor, error);

    credit(executor, error->kind ? MIN(finished, count - 1) : finished, &progress);
    for (struct execution *left = executor->first; left && left->submitted; left = left->next) {
        left->submitted = 0;
        if (error->kind || executor->cancelling)
            clean_up_after_stop(left);
    }
    set_device_resting(executor);

    if (error->kind) {
        if (error->kind == ERROR_FAULT)
            locate_fault(next_launch(executor->first), submission->instruction_address, error);
        *executor->first->error = *error;
        end_first(executor);
    }
}

/* Submission */

static void submit(struct executor *executor, uint64_t now_ns)
{
    struct device *device = executor->allocator->device;
    struct device_submission *submission = &executor->submission;

    if (now_ns >= executor->avoided_until_ns)
        memory_release(TAKE_POINTER(executor->avoided));
    encode(executor);
    if (device->debug_batches)
        dump_batch(executor->batch, executor->last_launch);

    /* The GPU overwrites the secret before any kernel runs, so it can serve again. */
    if (executor->start_secret || getrandom(&executor->start_secret, sizeof(uint64_t), 0) > 0)
        batch_hide_start(executor->batch, executor->start_secret);

    executor->credited = 0;
    executor->submitted_ns = now_ns;
    executor->pausing = executor->cancelling = executor->completed = false;
    submission->batch = executor->batch_memory->backing;
    submission->start_address = executor->batch->start_address;
    submission->command_bytes = executor->batch->command_bytes;
    allocator_set_busy(executor->allocator, true);

    if (device_submit(device, submission, executor->first->error)) {
        device_poll(device);
        if (!executor->completed)
            wait_for_device(executor, now_ns);
        return;
    }
    for (struct execution *left = executor->first; left && left->submitted; left = left->next)
        left->submitted = 0;
    set_device_resting(executor);
    end_first(executor);
}

static void end_stopped(struct executor *executor)
{
    struct execution *execution = executor->first;
    struct tenant *tenant = executor->allocator->tenant;

    if (execution->stop != &timed_out) {
        *execution->error = *execution->stop;
    } else {
        error_set(execution->error, ERROR_TIMED_OUT, NULL,
                  "the run was stopped after %" PRIu64 " ms, at kernel \"%.100s\"",
                  execution->timeout_ms, next_launch(execution)->request.kernel->name);
        if (executor->cancelling && !executor->submission.stopped_slowly &&
            execution->timeout_ms >= tenant_limits(tenant)->max_timeout_ms)
            tenant_report_hang(tenant);
    }
    end_first(executor);
}

static bool start(struct execution *execution)
{
    for (size_t i = 0; !execution->started && i < execution->mirrored_count; i++) {
        if (!mirror_refresh(execution->mirrored[i], execution->error))
            return false;
    }
    execution->started = true;
    return true;
}

bool executor_step(struct executor *executor)
{
    struct execution *execution = executor->first;

    if (executor->batch) {
        if (!executor->completed)
            return false;
        complete(executor);
        return true;
    }
    if (!execution)
        return false;
    if (execution->stop) {
        end_stopped(executor);
        return true;
    }
    if ((executor->holder && !execution->goes_first) ||
        (execution->streams_printf && execution->output.length))
        return false;

    uint64_t now_ns = monotonic_ns();
    start_clock(execution, now_ns);
    if (execution->total && now_ns >= execution->deadline_ns)
        execution->stop = &timed_out;
    else if (execution->total && start(execution))
        submit(executor, now_ns);
    else
        end_first(executor);
    return true;
}
