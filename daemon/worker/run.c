/* Run and Replay: from a request to the executor, and from there to replies. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "worker/bounds.h"
#include "worker/methods.h"
#include "worker/mirror.h"
#include "worker/prepared.h"
#include "worker/reading.h"
#include "worker/reply.h"

enum {
    FINISHED_BYTES = 96, /* the most that one Finished takes in a reply */
    PRINTF_PIECE_BYTES = 1 * MIB,
};

struct run {
    struct scope scope;
    struct module *own_module;
    struct plan plan;
    struct execution execution;

    /* What is still to be sent. */
    struct hint_list hints;
    size_t next_finished;
    size_t next_printed;
    struct readings readings;
};

static bool begin(struct call *call, struct error *error)
{
    const struct job_request *job = &call->request.job;
    uint32_t longest_ms = tenant_limits(call->session->tenant)->max_timeout_ms;
    struct run *run = call->state = ARENA_NEW(&call->arena, struct run, 1);

    run->scope.session = call->session;
    run->scope.arena = &call->arena;
    if (job->timeout_ms.value > longest_ms)
        return FAIL(error, ERROR_LIMIT_EXCEEDED, "timeout",
                    "\"timeoutMs\" is %" PRIu64 ", and the limit is %" PRIu32,
                    job->timeout_ms.value, longest_ms);
    return !job->zebin || call_fetch_zebin(call, job->zebin, error);
}

static void finish(struct call *call)
{
    struct run *run = call->state;
    struct buffer *buffer;

    executor_release(&call->session->executor, &run->execution);
    plan_finish(&run->plan);
    while ((buffer = registry_pop(&run->scope.buffers)))
        buffer_free(buffer);
    if (run->own_module)
        module_free(run->own_module);
}

static bool find_program(struct call *call, struct error *error)
{
    const struct job_request *job = &call->request.job;
    struct run *run = call->state;
    struct allocator *allocator = &call->session->allocator;

    if (job->zebin)
        run->scope.module = run->own_module = call_load_zebin(call, job->device, error);
    if (allocator->device)
        run->scope.gpu = &allocator->device->gpu;
    if (job->zebin)
        return run->own_module;
    return scope_use_program(&run->scope, job, error) &&
           session_choose_device(call->session, job->device, NULL, error);
}

static bool make_buffers(struct call *call, struct error *error)
{
    const struct job_request *job = &call->request.job;
    struct run *run = call->state;

    for (size_t i = 0; i < job->buffers.count; i++) {
        char field[32];

        snprintf(field, sizeof field, "buffers[%zu]", i);
        struct buffer *buffer =
            call_make_buffer(call, &job->buffers.items[i], &run->scope.buffers, field, error);
        if (!buffer)
            return false;
        registry_add(&run->scope.buffers, &buffer->entry);
    }
    return true;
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
        if (buffer->entry.mark != mark)
            readings_add(&run->readings, call, buffer, &(struct read_request){0}, NULL, error);
        buffer->entry.mark = mark;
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

/* Without "more" all must fit in one reply, where printf gets what room is left. */
static bool plan_replies(struct call *call, struct error *error)
{
    const struct job_request *job = &call->request.job;
    struct run *run = call->state;
    struct execution *execution = &run->execution;

    if (!find_readings(call, error))
        return false;
    if (job->hints)
        run->hints =
            plan_hints(&run->plan, run->own_module ? run->own_module->program : NULL, &call->arena);
    if (job->profile)
        execution->launch_ticks = ARENA_NEW(&call->arena, uint64_t, run->plan.count);
    execution->holds_queue = run->readings.count > 0;
    execution->streams_printf = call->more;
    execution->output.limit = MAX_PRINTF_BYTES;
    if (call->more)
        return true;

    uint64_t bytes = readings_chunk_bytes(&run->readings) + reply_hints_bytes(&run->hints) +
                     (job->profile ? run->plan.count * FINISHED_BYTES : 0);
    if (!reply_check_fits(bytes, error))
        return false;
    execution->output.limit =
        (STREAM_MAX_MESSAGE_BYTES - REPLY_RESERVE_BYTES - bytes) / WRITER_MAX_EXPANSION;
    return true;
}

static bool plan_run(struct call *call, struct error *error)
{
    struct run *run = call->state;

    return find_program(call, error) && make_buffers(call, error) &&
           plan_dispatches(&run->plan, &run->scope, &call->request.job, error) &&
           plan_replies(call, error) && plan_provide_memory(&run->plan, NULL, call->session, error);
}

static bool plan_replay(struct call *call, struct error *error)
{
    const struct job_request *job = &call->request.job;
    struct run *run = call->state;
    struct prepared *prepared = prepared_find(call->session, job->prepared.value, error);

    if (!prepared) {
        error_nest_field(error, "prepared");
        return false;
    }
    if (prepared->recording.memory)
        run->execution.recording = &prepared->recording;
    return plan_changes(&run->plan, &prepared->plan, &run->scope, job, error) &&
           plan_replies(call, error) &&
           plan_provide_memory(&run->plan, &prepared->plan, call->session, error);
}

static void add_mirrored(struct execution *execution, const struct registry *buffers, bool atomics)
{
    for (size_t i = 0; i < buffers->count; i++) {
        struct buffer *buffer = (struct buffer *)buffers->entries[i];

        buffer->needs_atomics |= atomics;
        if (buffer_is_mirrored(buffer))
            execution->mirrored[execution->mirrored_count++] = buffer;
    }
}

/* A kernel can reach any buffer through a stored pointer, and no zebin says whether it does. */
static void find_mirrored(struct run *run)
{
    const struct session *session = run->scope.session;
    bool atomics = false;

    if (!session->allocator.may_need_mirrors)
        return;

    for (size_t i = 0; i < run->plan.count; i++)
        atomics |= run->plan.launches[i]->request.kernel->has_global_atomics;
    run->execution.mirrored = ARENA_NEW(run->scope.arena, struct buffer *,
                                        session->buffers.count + run->scope.buffers.count);
    add_mirrored(&run->execution, &session->buffers, atomics);
    add_mirrored(&run->execution, &run->scope.buffers, atomics);
}

static bool execute(struct call *call, struct error *error)
{
    struct count repeat = call->request.job.repeat;
    struct run *run = call->state;
    struct execution *execution = &run->execution;

    execution->launches = run->plan.launches;
    execution->count = run->plan.count;
    execution->total = run->plan.count * (repeat.given ? repeat.value : 1);
    execution->timeout_ms = call_timeout_ms(call);
    if (call->turn_ns)
        execution->deadline_ns = call->turn_ns + execution->timeout_ms * NS_PER_MS;
    execution->error = &call->error;
    find_mirrored(run);
    if (!executor_add(&call->session->executor, execution, run->plan.batch_bytes, error))
        return false;
    call->execution = execution;
    return true;
}

/* Replies */

/* The dispatches that have finished for the last time. */
static size_t finished_dispatches(const struct execution *execution)
{
    uint64_t left = execution->total - execution->finished;

    return execution->launch_ticks && left < execution->count ? execution->count - left : 0;
}

static void write_progress(struct call *call, struct writer *writer)
{
    struct run *run = call->state;
    size_t end = finished_dispatches(&run->execution);

    reply_hints(writer, &run->hints);
    run->hints.count = 0;
    if (run->next_finished == end)
        return;

    writer_begin_array(writer, "finished");
    for (; run->next_finished < end; run->next_finished++) {
        const struct launch_request *request = &run->plan.launches[run->next_finished]->request;
        uint64_t ticks = run->execution.launch_ticks[run->next_finished];

        writer_begin_object(writer, NULL);
        writer_integer(writer, "dispatch", (int64_t)run->next_finished);
        writer_integers(writer, "local", request->local, request->dimensions);
        writer_integer(writer, "deviceNs", session_ticks_to_ns(call->session, ticks));
        writer_end_object(writer);
    }
    writer_end_array(writer);
}

static bool is_continuation_byte(char byte)
{
    return (uint8_t)byte >> 6 == 2;
}

static size_t unsent_printf_bytes(const struct run *run)
{
    return run->execution.output.length - run->next_printed;
}

static void write_printf(struct call *call, struct writer *writer)
{
    struct run *run = call->state;
    struct printf_output *output = &run->execution.output;
    size_t length = unsent_printf_bytes(run);

    if (!length)
        return;

    const char *text = output->text + run->next_printed;
    if (call->more && length > PRINTF_PIECE_BYTES) {
        for (length = PRINTF_PIECE_BYTES; is_continuation_byte(text[length]);)
            length--;
    }
    writer_text(writer, "printf", text, length);
    run->next_printed += length;
    if (!unsent_printf_bytes(run)) {
        run->next_printed = output->length = 0;
        output->full = false;
    }
}

/* Such an error says where the run was, and what it had printed. */
static bool is_located(const struct error *error)
{
    return error->kind == ERROR_FAULT || error->kind == ERROR_TIMED_OUT;
}

static void write_failure(struct call *call, struct writer *writer)
{
    const struct execution *execution = call->execution;

    varlink_begin_error(writer, &call->error);
    if (is_located(&call->error)) {
        if (execution->finished < execution->total)
            writer_integer(writer, "dispatch", (int64_t)(execution->finished % execution->count));
        write_printf(call, writer);
    }
    varlink_end_reply(writer, false);
}

/* Sends what cannot wait for the results or the failure, or will not fit in with them. */
static bool write_news(struct call *call, struct writer *writer)
{
    const struct run *run = call->state;
    const struct execution *execution = &run->execution;
    bool succeeded = execution->ended && !call->error.kind;
    bool progress =
        !succeeded && (run->hints.count || run->next_finished < finished_dispatches(execution));
    bool printed =
        unsent_printf_bytes(run) > (succeeded || is_located(&call->error) ? PRINTF_PIECE_BYTES : 0);

    if (!progress && !printed)
        return false;
    varlink_begin_reply(writer);
    write_progress(call, writer);
    if (printed)
        write_printf(call, writer);
    varlink_end_reply(writer, true);
    return true;
}

static enum reply_status reply(struct call *call, struct writer *writer)
{
    struct run *run = call->state;
    const struct execution *execution = &run->execution;

    /* A run is unfinished until its buffers are sent. */
    if (execution->ended && call->stop && !call->error.kind && run->readings.count)
        call->error = *call->stop;

    if (call->more && write_news(call, writer))
        return REPLY_CONTINUES;
    if (!execution->ended)
        return REPLY_NOT_YET;
    if (call->error.kind) {
        write_failure(call, writer);
        return REPLY_WAS_LAST;
    }
    if (readings_fetch(&run->readings, call))
        return REPLY_CONTINUES;

    varlink_begin_reply(writer);
    write_progress(call, writer);
    write_printf(call, writer);
    readings_write(&run->readings, call, writer);
    if (!run->readings.count) {
        writer_begin_object(writer, "summary");
        writer_string(writer, "device", call->session->allocator.device->name);
        writer_integer(writer, "deviceNs", session_ticks_to_ns(call->session, execution->ticks));
        writer_end_object(writer);
    }
    varlink_end_reply(writer, run->readings.count);
    return run->readings.count ? REPLY_CONTINUES : REPLY_WAS_LAST;
}

const struct method run_method = {
    .name = "io.zebind.Run",
    .schema = &run_schema,
    .steps = {begin, plan_run, execute},
    .reply = reply,
    .finish = finish,
    .is_run = true,
};

const struct method replay_method = {
    .name = "io.zebind.Replay",
    .schema = &replay_schema,
    .steps = {begin, plan_replay, execute},
    .reply = reply,
    .finish = finish,
    .is_run = true,
};
