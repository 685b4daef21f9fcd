#include "core/feeder.h"

#include <stdatomic.h>
#include <sys/random.h>

#include "base/clock.h"
#include "core/report.h"
#include "core/watch.h"

enum {
    BLOCK_BYTES = 256 * KIB,

    /* After this, a batch ends at its next launch: i915 allows one only 20 s. */
    LONGEST_BATCH_MS = 1000,
    SURELY_NOT_DROPPED_MS = 10 * 1000,
    SURELY_STOPPED_MS = 1000,
    PAUSE_GRACE_MS = 200,

    /* Progress is looked at less and less often as a batch goes on. */
    SHORTEST_LOOK_MS = 1,
    LONGEST_LOOK_MS = 20,

    /* Fewer launches are better encoded again, together with what follows them. */
    SHORTEST_LONE_RECORDING = 32,
};

static bool replace_block(struct feeder *feeder, uint64_t size, struct error *error)
{
    struct memory *block = memory_allocate(feeder->context, size, DEVICE_MEMORY_CONTROL, error);

    if (!block)
        return false;
    memory_release(feeder->block);
    feeder->block = block;
    return true;
}

bool feeder_reserve(struct feeder *feeder, uint64_t batch_bytes, struct error *error)
{
    uint64_t size = align_up(MAX(batch_bytes, BLOCK_BYTES), feeder->context->device->page_bytes);

    return (feeder->block && feeder->block->span.size >= size) ||
           replace_block(feeder, size, error);
}

void feeder_trim(struct feeder *feeder)
{
    memory_release(TAKE_POINTER(feeder->block));
    save_area_release(&feeder->save_area);
    memory_release(TAKE_POINTER(feeder->avoided));
    memory_release(TAKE_POINTER(feeder->batch_memory));
    watch_free(feeder->context, TAKE_POINTER(feeder->submission.watch));
}

/* Encoding */

/* Whether each of its launches is to have a batch of its own. */
static bool goes_singly(const struct feeder *feeder, const struct task *task)
{
    return feeder->context->device->debug_batches || diagnosis_watches(task->diagnosis);
}

/* The next task, if it may share a batch with the end of this one. */
static struct task *follower_of(const struct feeder *feeder, const struct task *task)
{
    struct task *next = TAILQ_NEXT(task, link);

    return next && !goes_singly(feeder, next) && feeder->can_follow(next) ? next : NULL;
}

/* A software device can stop anywhere. */
static bool makes_portions(const struct feeder *feeder)
{
    return !feeder->context->device->is_software && tenant_is_contended(feeder->context->tenant);
}

static float *pace_of(const struct list *list, size_t index)
{
    const struct command *command = list_command(list, index);

    return &command->module
                ->group_ns[command->launch.request.kernel - command->module->program->kernels];
}

/* 0 if the launch goes whole. */
static uint64_t next_portion_size(const struct feeder *feeder, const struct task *task,
                                  size_t index)
{
    const struct launch *launch = task->list->launches[index];
    const uint64_t size =
        makes_portions(feeder) ? portion_size(launch, *pace_of(task->list, index)) : UINT64_MAX;

    return task->finished_groups || size < launch_group_count(launch) ? size : 0;
}

static bool use_recording(struct feeder *feeder, struct task *task)
{
    struct recording *recording = list_recording(task->list);
    size_t count = task->list->count;

    if (!recording || recording->memory == feeder->avoided || task->finished % count ||
        task->finished_groups || makes_portions(feeder))
        return false;
    if (count < SHORTEST_LONE_RECORDING &&
        (task->total - task->finished > count || follower_of(feeder, task)))
        return false;
    if (!recording_cue(recording, task->list->launches, save_area_addresses(&feeder->save_area)))
        return false;

    task->in_batch = count;
    task->state = TASK_STARTED;
    feeder->batch = &recording->batch;
    feeder->batch_memory = memory_hold(recording->memory);
    feeder->last_task = task;
    feeder->last_launch = task->list->launches[count - 1];
    return true;
}

/* Returns whether all that is left of the task went in, with room for more after it. */
static bool encode_task(struct feeder *feeder, struct task *task)
{
    const struct list *list = task->list;
    size_t index = task->finished % list->count;

    while (task->finished + task->in_batch < task->total) {
        const struct launch *launch = list->launches[index];
        const uint64_t size = next_portion_size(feeder, task, index);

        if (size && feeder->batch->launch_count)
            return false;
        if (size) {
            portion_cut(&feeder->portion, launch, task->finished_groups, size);
            launch = &feeder->portion.launch;
        }
        if (!batch_add(feeder->batch, launch))
            return false;
        task->in_batch++;
        task->state = TASK_STARTED;
        feeder->last_task = task;
        feeder->last_launch = launch;
        if (size || launch_ends_batch(launch) || goes_singly(feeder, task))
            return false;
        index = index + 1 < list->count ? index + 1 : 0;
    }
    batch_flush(feeder->batch);
    return true;
}

static void encode(struct feeder *feeder)
{
    struct task *task = TAILQ_FIRST(feeder->tasks);

    if (!goes_singly(feeder, task) && use_recording(feeder, task))
        return;

    feeder->batch = &feeder->own_batch;
    feeder->batch_memory = memory_hold(feeder->block);
    batch_begin(feeder->batch, &feeder->context->device->gpu, feeder->block->span);
    feeder->batch->save_area = save_area_addresses(&feeder->save_area);
    while (encode_task(feeder, task) && (task = follower_of(feeder, task))) {
        if (list_recording(task->list) && task->list->count >= SHORTEST_LONE_RECORDING)
            break;
    }
    batch_end(feeder->batch);
}

/* Submission */

static void on_submission_done(struct device_submission *submission)
{
    struct feeder *feeder = CONTAINER_OF(submission, struct feeder, submission);

    feeder->last_state = feeder->state;
    feeder->state = FEEDER_DONE;
    feeder->done(feeder);
}

static bool has_started(const struct device_submission *submission)
{
    return batch_has_started(CONTAINER_OF(submission, struct feeder, submission)->batch);
}

/* Launches that were cut short can have left anything in the memory that they share with us. */
static void clean_up_after_stop(struct task *task)
{
    const struct launch *launch = task_next_launch(task);
    struct recording *recording = list_recording(task->list);

    if (launch->memory_bytes[LAUNCH_MEMORY_SYNC])
        launch_memory_reset(LAUNCH_MEMORY_SYNC, launch->memory[LAUNCH_MEMORY_SYNC]);
    if (recording)
        recording->needs_encoding = true;
}

static void become_idle(struct feeder *feeder, bool was_stopped)
{
    for (struct task *task = TAILQ_FIRST(feeder->tasks); task && task->in_batch;
         task = TAILQ_NEXT(task, link)) {
        task->in_batch = 0;
        if (was_stopped)
            clean_up_after_stop(task);
    }
    memory_release(TAKE_POINTER(feeder->batch_memory));
    watch_free(feeder->context, TAKE_POINTER(feeder->submission.watch));
    feeder->state = FEEDER_IDLE;
}

/* Our own copies and fills are not the client's to debug. */
static bool begin_watch(struct feeder *feeder, struct error *error)
{
    const struct diagnosis *diagnosis = feeder->last_task->diagnosis;
    const struct module *builtin = feeder->context->builtin;

    if (!diagnosis_watches(diagnosis) ||
        (builtin && feeder->last_launch->request.program == builtin->program))
        return true;
    feeder->submission.watch =
        watch_new(feeder->context, feeder->last_launch, feeder->batch_memory->span,
                  diagnosis->checks, diagnosis->counts, error);
    return feeder->submission.watch;
}

/* A software device can stop anywhere without one. */
static void prepare_save_area(struct feeder *feeder, uint64_t now_ns)
{
    if (!tenant_limits(feeder->context->tenant)->mid_thread_preemption)
        save_area_release(&feeder->save_area);
    else if (feeder->wants_save_area && !feeder->context->device->is_software)
        save_area_provide(&feeder->save_area, feeder->context, now_ns);
}

bool feeder_submit(struct feeder *feeder, uint64_t now_ns, struct error *error)
{
    struct device_submission *submission = &feeder->submission;

    if (now_ns >= feeder->avoided_until_ns)
        memory_release(TAKE_POINTER(feeder->avoided));
    prepare_save_area(feeder, now_ns);
    feeder->portion.group_count = 0;
    encode(feeder);
    if (feeder->context->device->debug_batches)
        report_batch(feeder->batch, feeder->last_launch);

    /* The GPU overwrites the secret before any kernel runs, so it can serve again. */
    if (feeder->start_secret || getrandom(&feeder->start_secret, sizeof(uint64_t), 0) > 0)
        batch_hide_start(feeder->batch, feeder->start_secret);

    feeder->state = FEEDER_RUNNING;
    feeder->submitted_ns = now_ns;
    feeder->waited_ns = tenant_waited_ns(feeder->context->tenant);
    feeder->credited = feeder->printf_taken = feeder->counted_ns = 0;
    submission->batch = feeder->batch_memory->backing;
    submission->start_address = feeder->batch->start_address;
    submission->command_bytes = feeder->batch->command_bytes;
    submission->done = on_submission_done;
    submission->has_started = has_started;
    if (!begin_watch(feeder, error) || !device_submit(feeder->device_queue, submission, error)) {
        become_idle(feeder, false);
        return false;
    }
    device_poll(feeder->device_queue);
    return true;
}

/* Progress */

/* The batch began after it was submitted, and its finished launches had ended by now. That bounds
 * the offset between the two clocks, and we move ours no further than the bounds demand. */
static void time_launches(struct feeder *feeder, struct task *task, size_t count,
                          const struct batch_progress *progress)
{
    struct context *context = feeder->context;
    const struct batch *batch = feeder->batch;
    const int64_t began = context_ticks_to_ns(context, batch_start_ticks(batch));
    const int64_t earliest = (int64_t)feeder->submitted_ns, now = (int64_t)monotonic_ns();
    const int64_t latest = now - context_ticks_to_ns(context, progress->device_ticks);
    const int64_t start = MAX(MIN(began + context->clock_offset_ns, latest), earliest);
    const uint64_t ticks_before = batch_ticks_until(batch, feeder->credited);
    const uint64_t ticks_after = batch_ticks_until(batch, feeder->credited + count);

    context->clock_offset_ns = start - began;
    if (!task->finished && !task->finished_groups)
        task->start_ns = MIN(start + context_ticks_to_ns(context, ticks_before), now);
    task->end_ns = MIN(start + context_ticks_to_ns(context, ticks_after), now);
}

static void count_ticks(struct feeder *feeder, struct task *task, size_t count,
                        const struct batch_progress *progress)
{
    if (count == feeder->batch->launch_count && !task->launch_ticks) {
        task->ticks += progress->device_ticks;
        return;
    }
    for (size_t i = 0; i < count; i++) {
        uint64_t ticks = batch_launch_ticks(feeder->batch, feeder->credited + i);

        task->ticks += ticks;
        if (task->launch_ticks)
            task->launch_ticks[(task->finished + i) % task->list->count] += ticks;
    }
}

static void note_pace(struct feeder *feeder, const struct task *task, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const size_t index = (task->finished + i) % task->list->count;
        const uint64_t groups =
            feeder->portion.group_count ?: launch_group_count(task->list->launches[index]);
        const uint64_t ticks = batch_launch_ticks(feeder->batch, feeder->credited + i);

        if (groups)
            *pace_of(task->list, index) =
                (float)context_ticks_to_ns(feeder->context, ticks) / (float)groups;
    }
}

/* Counts the batch's time so far. The GPU's clock also runs while a software device waits for its
 * turn, and tells nothing of a launch that was stopped: `gpu_ns` is then UINT64_MAX. */
static void count_time(struct feeder *feeder, uint64_t gpu_ns)
{
    struct tenant *tenant = feeder->context->tenant;
    const uint64_t waited_ns = tenant_waited_ns(tenant) - feeder->waited_ns;
    uint64_t ns = gpu_ns;

    if (waited_ns || gpu_ns == UINT64_MAX) {
        const uint64_t age_ns = monotonic_ns() - feeder->submitted_ns;

        ns = MIN(gpu_ns, age_ns - MIN(waited_ns, age_ns));
    }
    if (ns > feeder->counted_ns)
        tenant_count_time(tenant, ns - feeder->counted_ns);
    feeder->counted_ns = MAX(ns, feeder->counted_ns);
}

void feeder_abandon(struct feeder *feeder)
{
    if (batch_has_started(feeder->batch))
        count_time(feeder, UINT64_MAX);
}

/* Takes the batch's launches before `end` as finished. */
static void credit(struct feeder *feeder, size_t end, const struct batch_progress *progress)
{
    count_time(feeder, context_ticks_to_ns(feeder->context, progress->device_ticks));
    while (feeder->credited < end) {
        struct task *task = TAILQ_FIRST(feeder->tasks);
        size_t count = MIN(task->in_batch, end - feeder->credited);

        if (task->timed)
            time_launches(feeder, task, count, progress);
        count_ticks(feeder, task, count, progress);
        if (makes_portions(feeder))
            note_pace(feeder, task, count);
        feeder->credited += count;
        task->in_batch -= count;
        if (feeder->portion.group_count && !feeder->portion.is_last) {
            task->finished_groups += feeder->portion.group_count;
            return;
        }
        task->finished_groups = 0;
        task->finished += count;
        if (task->finished == task->total)
            feeder->finished(feeder);
    }
}

static bool is_printing_to_a_stream(const struct feeder *feeder)
{
    return feeder->last_task->streams_printf &&
           feeder->last_launch->memory_bytes[LAUNCH_MEMORY_PRINTF];
}

uint64_t feeder_next_look_ns(const struct feeder *feeder, uint64_t now_ns)
{
    uint64_t delay_ms = (now_ns - feeder->submitted_ns) / NS_PER_MS / 4;

    if (feeder->batch->launch_count - feeder->credited == 1 && !is_printing_to_a_stream(feeder))
        return UINT64_MAX;
    return now_ns + CLAMP(delay_ms, SHORTEST_LOOK_MS, LONGEST_LOOK_MS) * NS_PER_MS;
}

/* With the pause set first, a task that we then see unfinished is the last that can have started,
 * and cancelling cannot cut into the next. */
void feeder_yield(struct feeder *feeder)
{
    batch_request_pause(feeder->batch);
    atomic_thread_fence(memory_order_seq_cst);
    feeder->state = FEEDER_PAUSING;
    feeder->finished_at_pause = batch_read_progress(feeder->batch).finished_launches;
}

/* A task ends when it has finished, however long those after it in the batch may take. */
void feeder_look(struct feeder *feeder, uint64_t now_ns)
{
    uint64_t pause_ns = MIN(TAILQ_FIRST(feeder->tasks)->deadline_ns,
                            feeder->submitted_ns + LONGEST_BATCH_MS * NS_PER_MS);

    if (feeder->state == FEEDER_RUNNING && now_ns >= pause_ns)
        feeder_yield(feeder);

    const struct batch_progress progress = batch_read_progress(feeder->batch);

    /* Credit the last launch only on completion: the driver may still report a fault. */
    credit(feeder, MIN(progress.finished_launches, feeder->batch->launch_count - 1), &progress);
    if (is_printing_to_a_stream(feeder))
        report_printf_so_far(feeder->last_launch, &feeder->printf_taken, feeder->last_task->output);
}

/* xe cancels running work by resetting the engine. So a batch of several launches, which are likely
 * to be short, first gets a moment to end by itself. */
uint64_t feeder_interrupt(struct feeder *feeder)
{
    feeder->state = FEEDER_CANCELLING;
    batch_request_pause(feeder->batch);
    return feeder->context->device->is_software || feeder->batch->launch_count == 1
               ? 0
               : PAUSE_GRACE_MS;
}

void feeder_cancel(struct feeder *feeder)
{
    device_cancel(feeder->device_queue);
}

/* Completion */

/* i915 drops a late request without a trace. The launch that it cut short must not run again. */
static bool paused_between_launches(const struct feeder *feeder, size_t finished)
{
    if (feeder->last_state != FEEDER_PAUSING || finished == 0)
        return false;
    return finished > feeder->finished_at_pause ||
           monotonic_ns() - feeder->submitted_ns < SURELY_NOT_DROPPED_MS * NS_PER_MS;
}

static void avoid_batch_memory(struct feeder *feeder)
{
    struct error ignored;

    memory_release(feeder->avoided);
    feeder->avoided = memory_hold(feeder->batch_memory);
    feeder->avoided_until_ns = monotonic_ns() + SURELY_STOPPED_MS * NS_PER_MS;

    /* With no memory for another, the same block has to do. */
    if (feeder->avoided == feeder->block)
        replace_block(feeder, feeder->block->span.size, &ignored);
}

/* A batch that never started was only waiting behind somebody else's. */
bool feeder_kept_others_waiting(const struct feeder *feeder)
{
    return feeder->submission.hung ||
           (feeder->submission.stopped_slowly && batch_has_started(feeder->batch));
}

void feeder_place_error(const struct feeder *feeder, struct error *error)
{
    static const struct device_submission none;
    const struct task *task = TAILQ_FIRST(feeder->tasks);
    const struct device_submission *last =
        task->state == TASK_STARTED ? &feeder->submission : &none;

    diagnosis_place_error(task->diagnosis, task_next_launch(task), &last->place, &last->location,
                          error);
}

const struct error *feeder_complete(struct feeder *feeder)
{
    const struct device *device = feeder->context->device;
    const bool was_interrupted = feeder->last_state == FEEDER_CANCELLING;
    const struct batch_progress progress = batch_read_progress(feeder->batch);
    const size_t count = feeder->batch->launch_count;
    const size_t finished = MIN(progress.finished_launches, count);
    struct error *error = &feeder->submission.error;

    if (device->debug_batches)
        report_outcome(feeder->batch, &feeder->submission);
    if (!progress.ended)
        feeder->start_secret = 0;
    if (error->kind == ERROR_CANCELLED && !device->is_software)
        avoid_batch_memory(feeder);
    /* A kernel may have damaged the routine, and a cancelled one may yet be saved or restored. */
    if (error->kind)
        save_area_release(&feeder->save_area);

    if (was_interrupted && (!error->kind || error->kind == ERROR_CANCELLED))
        error->kind = ERROR_NONE;
    else if (!error->kind && !progress.ended && !paused_between_launches(feeder, finished))
        error_set(error, ERROR_FAULT, NULL,
                  "the device stopped early: a dispatch ran longer than its kernel driver allows, "
                  "or a kernel overwrote the commands");
    report_at_end(feeder->last_launch, feeder->printf_taken, feeder->last_task->output, error);
    if (feeder->submission.watch)
        diagnosis_take_watch(feeder->last_task->diagnosis, feeder->last_launch,
                             feeder->submission.watch);

    if ((error->kind || was_interrupted) && !progress.ended)
        feeder_abandon(feeder);
    credit(feeder, error->kind ? MIN(finished, count - 1) : finished, &progress);
    become_idle(feeder, error->kind || was_interrupted);
    if (error->kind == ERROR_FAULT)
        feeder_place_error(feeder, error);
    return error->kind ? error : NULL;
}
