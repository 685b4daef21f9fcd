/* Run and Replay: from a request to a task, and from there to replies. */
#include "base/clock.h"
#include "core/watch.h"
#include "worker/bounds.h"
#include "worker/intake.h"
#include "worker/methods/methods.h"
#include "worker/reading.h"
#include "worker/reply.h"
#include "worker/reply_diagnosis.h"

enum {
    FINISHED_BYTES = 96, /* the most that one Finished takes in a reply */
};

struct run {
    struct scope scope;
    struct task task;

    /* What is still to be sent. */
    struct hint_list hints;
    size_t next_finished;
    struct printf_output output;
    bool printf_is_reserved;
    struct readings readings;
    struct diagnosis diagnosis;
    bool has_sent_diagnosis;
};

static bool begin(struct call *call, struct error *error)
{
    const struct job_request *job = &call->request.job;
    struct run *run = call->state = ARENA_NEW(&call->arena, struct run, 1);

    run->scope = (struct scope){call->session, call->session->context, .arena = &call->arena};
    if (!session_check_timeout(call->session, job, error))
        return false;
    run->scope.deadline_ns = call_deadline_ns(call);
    return !job->zebin || intake_fetch_zebin(call, job->zebin, error);
}

static void finish(struct call *call)
{
    struct run *run = call->state;

    list_release(run->task.list);
    scope_finish(&run->scope);
    printf_output_clear(&run->output);
    diagnosis_finish(&run->diagnosis);
}

static bool find_program(struct call *call, struct error *error)
{
    const struct job_request *job = &call->request.job;
    struct scope *scope = &((struct run *)call->state)->scope;

    if (!job->zebin)
        return scope_use_program(scope, job, error) &&
               session_choose_device(call->session, job->device, NULL, error);
    scope->module = intake_load_zebin(call, job->device, error);
    scope->context = call->session->context;
    return scope->module;
}

/* A buffer that is named twice is sent once. */
static bool add_whole_buffers(struct call *call, struct error *error)
{
    const struct job_request *job = &call->request.job;
    struct run *run = call->state;
    uint64_t mark = ++call->session->last_mark;

    for (size_t i = 0; i < job->read.count; i++) {
        struct buffer *buffer =
            session_find_buffer(call->session, &run->scope.buffers, job->read.items[i], error);
        if (!buffer) {
            error_nest_field(error, "read[%zu]", i);
            return false;
        }
        if (buffer->mark != mark)
            readings_add(&run->readings, call, buffer, &(struct read_request){0}, NULL, error);
        buffer->mark = mark;
    }
    return true;
}

static bool add_range(struct call *call, size_t index, struct error *error)
{
    const struct read_request *range = &call->request.job.ranges.items[index];
    struct run *run = call->state;
    struct buffer *buffer =
        session_find_buffer(call->session, &run->scope.buffers, range->name, error);

    if (!buffer) {
        error_nest_field(error, "buffer");
        return false;
    }

    const char *field =
        range->fd.given ? arena_printf(&call->arena, "ranges[%zu].fd", index) : NULL;
    return readings_add(&run->readings, call, buffer, range, field, error);
}

static bool find_readings(struct call *call, struct error *error)
{
    const struct job_request *job = &call->request.job;
    struct run *run = call->state;

    run->readings.items =
        ARENA_NEW(&call->arena, struct reading, job->read.count + job->ranges.count);
    if (!add_whole_buffers(call, error))
        return false;
    for (size_t i = 0; i < job->ranges.count; i++) {
        if (!add_range(call, i, error)) {
            error_nest_field(error, "ranges[%zu]", i);
            return false;
        }
    }
    return true;
}

static bool plan_diagnosis(struct call *call, struct error *error)
{
    const struct job_request *job = &call->request.job;
    struct run *run = call->state;

    run->diagnosis.checks = job->check;
    run->diagnosis.counts = job->count;
    return !diagnosis_watches(&run->diagnosis) ||
           watch_is_possible(run->scope.context->device, job->check ? "check" : "count", error);
}

/* Without "more" all must fit in one reply, where printf gets what room is left. */
static bool plan_replies(struct call *call, struct error *error)
{
    const struct job_request *job = &call->request.job;
    struct run *run = call->state;
    const struct list *list = run->task.list;

    if (!plan_diagnosis(call, error) || !find_readings(call, error))
        return false;
    if (job->hints)
        run->hints = hints_of(list, job->zebin ? run->scope.module->program : NULL, &call->arena);
    if (job->profile)
        run->task.launch_ticks = ARENA_NEW(&call->arena, uint64_t, list->count);
    run->output.limit = MAX_PRINTF_BYTES;
    run->output.expense = tenant_new_call_expense(call->session->tenant);
    if (!readings_reserve(&run->readings, call, error))
        return false;
    if (call->more)
        return call_reserve(call, job->profile ? list->count * FINISHED_BYTES : 0, error);

    uint64_t bytes = readings_chunk_bytes(&run->readings) + reply_hints_bytes(&run->hints) +
                     reply_diagnosis_bytes(&run->diagnosis) +
                     (job->profile ? list->count * FINISHED_BYTES : 0);
    if (!reply_check_fits(call, bytes, error))
        return false;
    run->output.limit =
        (STREAM_MAX_MESSAGE_BYTES - REPLY_RESERVE_BYTES - bytes) / WRITER_MAX_EXPANSION;
    return true;
}

/* Takes NULL too, for a list that could not be made. */
static bool use_new_list(struct call *call, struct list *list, struct error *error)
{
    ((struct run *)call->state)->task.list = list;
    return list && plan_replies(call, error) &&
           list_close(list, &call->session->queue->workspace, error);
}

static bool plan_run(struct call *call, struct error *error)
{
    struct run *run = call->state;

    return find_program(call, error) && intake_own_buffers(call, &run->scope, error) &&
           use_new_list(call, list_of_dispatches(&run->scope, &call->request.job, error), error);
}

static bool plan_replay(struct call *call, struct error *error)
{
    const struct job_request *job = &call->request.job;
    struct run *run = call->state;
    struct list *prepared = session_find_prepared(call->session, job->prepared.value, error);

    if (!prepared) {
        error_nest_field(error, "prepared");
        return false;
    }
    if (job->changes.count)
        return use_new_list(call, list_of_changes(&run->scope, prepared, job, error), error);
    run->task.list = list_hold(prepared);
    return plan_replies(call, error);
}

static bool submit(struct call *call, struct error *error)
{
    const struct job_request *job = &call->request.job;
    struct run *run = call->state;
    struct task *task = &run->task;

    task->repeat = job->repeat.given ? job->repeat.value : 1;
    task->timeout_ms = session_timeout_ms(call->session, &call->request.job);
    task->timeout_is_strict = job->timeout_ms.given;
    task->diagnosis = &run->diagnosis;
    task->output = &run->output;
    task->waits_for_reader = call->more;
    task->streams_printf = call->more && call->request.job.live_printf;
    task->error = &call->error;

    /* In its turn, the link has been checked. Before it, the call before is the task before. */
    if (call->turn_ns)
        task->deadline_ns = call_deadline_ns(call);
    else
        task->linked = job->linked;

    if (!queue_submit(call->session->queue, task, error))
        return false;
    call->task = task;
    call->has_results = run->readings.count || task->list->prints;
    return true;
}

/* Replies */

/* The dispatches that have finished for the last time. */
static size_t finished_dispatches(const struct task *task)
{
    uint64_t left = task->total - task->finished;

    return task->launch_ticks && left < task->list->count ? task->list->count - left : 0;
}

static void write_progress(struct run *run, struct writer *writer)
{
    const struct task *task = &run->task;
    size_t end = finished_dispatches(task);

    reply_hints(writer, &run->hints);
    run->hints.count = 0;
    if (run->next_finished == end)
        return;

    writer_begin_array(writer, "finished");
    for (; run->next_finished < end; run->next_finished++) {
        const struct launch_request *request = &task->list->launches[run->next_finished]->request;
        uint64_t ticks = task->launch_ticks[run->next_finished];

        writer_begin_object(writer, NULL);
        writer_integer(writer, "dispatch", (int64_t)run->next_finished);
        writer_integers(writer, "local", request->local, request->dimensions);
        writer_integer(writer, "deviceNs", context_ticks_to_ns(task->list->context, ticks));
        writer_end_object(writer);
    }
    writer_end_array(writer);
}

static void write_diagnosis(struct run *run, struct writer *writer)
{
    if (run->diagnosis.checks && !run->has_sent_diagnosis)
        reply_findings(writer, &run->diagnosis.findings, 0);
    if (run->diagnosis.counts && !run->has_sent_diagnosis)
        reply_profile(writer, &run->diagnosis.profile);
    run->has_sent_diagnosis = true;
}

/* An error with a place also says what the run had printed, and what checking had found. */
static void write_failure(struct call *call, struct writer *writer)
{
    struct run *run = call->state;
    const struct task *task = &run->task;

    varlink_begin_error(writer, &call->error);
    if (error_has_place(&call->error)) {
        if (task->finished < task->total)
            writer_integer(writer, "dispatch", (int64_t)(task->finished % task->list->count));
        reply_printf(writer, &run->output, call->more);
        reply_stop(writer, &run->diagnosis);
        if (run->diagnosis.checks)
            reply_findings(writer, &run->diagnosis.findings, 0);
    }
    varlink_end_reply(writer, false);
}

/* Sends what cannot wait for the results or the failure, or will not fit in with them. */
static bool write_news(struct call *call, struct writer *writer)
{
    struct run *run = call->state;
    bool succeeded = task_has_ended(&run->task) && !call->error.kind;
    bool progress =
        !succeeded && (run->hints.count || run->next_finished < finished_dispatches(&run->task));
    bool printed = run->output.length - run->output.read >
                   (succeeded || error_has_place(&call->error) ? REPLY_PRINTF_PIECE_BYTES : 0);
    bool diagnosed = succeeded && diagnosis_watches(&run->diagnosis) && !run->has_sent_diagnosis;

    if (!progress && !printed && !diagnosed)
        return false;
    varlink_begin_reply(writer);
    write_progress(run, writer);
    if (printed)
        reply_printf(writer, &run->output, true);
    else if (diagnosed)
        write_diagnosis(run, writer);
    varlink_end_reply(writer, true);
    return true;
}

/* Without "more", it is all copied into the one reply. */
static void reserve_for_printf(struct call *call)
{
    struct run *run = call->state;
    struct printf_output *output = &run->output;
    struct error refusal;

    run->printf_is_reserved = true;
    if (!output->length ||
        call_reserve(call, writer_text_bytes(output->text, output->length), &refusal))
        return;
    printf_output_clear(output);
    error_add_context(&refusal,
                      "what the run printed does not fit in one reply; call with \"more\"");
    if (!call->error.kind)
        call->error = refusal;
}

static enum reply_status reply(struct call *call, struct writer *writer)
{
    struct run *run = call->state;
    const struct context *context = run->scope.context;
    const bool ended = task_has_ended(&run->task);

    /* A run is unfinished until its buffers are sent. */
    if (ended && call->stop && !call->error.kind && run->readings.count)
        call->error = *call->stop;

    if (ended && !call->more && !run->printf_is_reserved)
        reserve_for_printf(call);
    if (call->more && write_news(call, writer))
        return REPLY_CONTINUES;
    if (!ended)
        return REPLY_NOT_YET;
    if (call->error.kind) {
        write_failure(call, writer);
        return REPLY_WAS_LAST;
    }
    if (readings_fetch(&run->readings, call))
        return REPLY_CONTINUES;

    varlink_begin_reply(writer);
    write_progress(run, writer);
    reply_printf(writer, &run->output, call->more);
    write_diagnosis(run, writer);
    readings_write(&run->readings, call, writer);
    if (!run->readings.count) {
        writer_begin_object(writer, "summary");
        writer_string(writer, "device", context->device->name);
        writer_integer(writer, "deviceNs", context_ticks_to_ns(context, run->task.ticks));
        writer_end_object(writer);
    }
    varlink_end_reply(writer, run->readings.count);
    return run->readings.count ? REPLY_CONTINUES : REPLY_WAS_LAST;
}

const struct method run_method = {
    .name = "io.zebind.Run",
    .schema = &run_schema,
    .steps = {begin, plan_run, submit},
    .reply = reply,
    .finish = finish,
    .is_run = true,
};

const struct method replay_method = {
    .name = "io.zebind.Replay",
    .schema = &replay_schema,
    .steps = {begin, plan_replay, submit},
    .reply = reply,
    .finish = finish,
    .is_run = true,
};
