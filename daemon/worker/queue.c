#include "worker/queue.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "worker/bounds.h"
#include "worker/methods.h"

enum {
    MAX_SPARE_CALLS = 64,
    SEARCHED_SPARE_CALLS = 8,
    /* No more runs are readied early once those that were have taken this much memory. */
    MAX_EARLY_BYTES = 64 * MIB,
};

static const struct error cancelled = {ERROR_CANCELLED, "", "the run was cancelled"};
static const struct error link_broken = {ERROR_CANCELLED, "",
                                         "the run is linked to a call that did not succeed"};
static const struct error file_too_slow = {ERROR_TIMED_OUT, "",
                                           "the run's time ran out while its data were read"};

static struct queue *queue_of(struct session *session)
{
    return CONTAINER_OF(session, struct queue, session);
}

static void on_executor_ready(struct executor *executor)
{
    struct queue *queue = queue_of(CONTAINER_OF(executor, struct session, executor));

    queue->wake(queue);
}

void queue_init(struct queue *queue, uv_loop_t *loop, const struct device_list *devices,
                struct tenant *tenant, void (*wake)(struct queue *queue))
{
    *queue = (struct queue){.wake = wake};
    session_init(&queue->session, loop, devices, tenant, on_executor_ready);
    uv_timer_init(loop, &queue->file_timer);
}

static void free_call(struct call *call)
{
    arena_finish(&call->arena);
    arena_finish(&call->run_arena);
    free(call);
}

static void recycle(struct queue *queue, struct call *call)
{
    call_finish(call);
    if (queue->spare_count == MAX_SPARE_CALLS) {
        free_call(call);
        return;
    }
    call->next = queue->spare;
    queue->spare = call;
    queue->spare_count++;
}

static struct call *take_spare(struct queue *queue, struct call **link)
{
    struct call *call = *link;

    *link = call->next;
    queue->spare_count--;
    return call;
}

/* A recent call that had the same text; else one that keeps no text, or the least recent. */
static struct call *call_for_message(struct queue *queue, const struct stream_message *message)
{
    struct call **link = &queue->spare, **fallback = NULL;

    for (int i = 1; *link && i <= SEARCHED_SPARE_CALLS; i++, link = &(*link)->next) {
        if (call_matches(*link, message))
            return take_spare(queue, link);
        if (!fallback && (!(*link)->text.bytes || i == SEARCHED_SPARE_CALLS))
            fallback = link;
    }
    return fallback ? take_spare(queue, fallback) : XNEW(struct call);
}

static void on_thread_done(struct transfers *transfers)
{
    struct call *call = CONTAINER_OF(transfers, struct call, transfers);
    struct queue *queue = queue_of(call->session);

    if (call != queue->first) {
        recycle(queue, call);
        queue->abandoned--;
    }
    queue->wake(queue);
}

static void remove_first(struct queue *queue)
{
    struct call *call = queue->first;

    queue->first = call->next;
    queue->count--;
    queue->held_bytes -= call->held_bytes;
    queue->held_fds -= call->files.count;
    queue->early_bytes -= call->early_bytes;
    if (queue->next_early == call)
        queue->next_early = call->next;
    if (queue->next_early == queue->first)
        queue->early_refused = false;
    uv_timer_stop(&queue->file_timer);

    if (call->transfers.state == TRANSFERS_ON_THREAD) {
        transfers_stop(&call->transfers, &cancelled);
        queue->abandoned++;
    } else {
        recycle(queue, call);
    }
}

void queue_abort(struct queue *queue)
{
    session_stop_devices(&queue->session);
    while (queue->first)
        remove_first(queue);
}

static void free_spares(struct queue *queue)
{
    while (queue->spare)
        free_call(take_spare(queue, &queue->spare));
    arena_finish(&queue->json_arena);
}

void queue_trim(struct queue *queue)
{
    free_spares(queue);
    session_trim(&queue->session);
}

void queue_finish(struct queue *queue)
{
    free_spares(queue);
    session_finish(&queue->session);
}

bool queue_is_full(const struct queue *queue)
{
    return queue->count >= MAX_CALLS_AHEAD || queue->held_bytes >= MAX_BYTES_AHEAD ||
           queue->held_fds >= MAX_FDS_AHEAD;
}

/* This must come before the executor's next step, which could start a run whose link is broken. */
static void begin_turn(struct queue *queue)
{
    struct call *call = queue->first;

    if (call && call_is_run(call) && call->request.job.linked && queue->previous_failed)
        call_stop(call, &link_broken);
}

static void cancel_runs(struct queue *queue)
{
    for (struct call *call = queue->first; call; call = call->next) {
        if (call_is_run(call))
            call_stop(call, &cancelled);
    }
}

void queue_add(struct queue *queue, struct stream_message *message)
{
    struct call *call = call_for_message(queue, message);

    call_decode(call, &queue->session, message, &queue->json_arena, on_thread_done);
    if (call->method == &cancel_method && !call->error.kind)
        cancel_runs(queue);

    *(queue->first ? &queue->last->next : &queue->first) = call;
    queue->last = call;
    queue->count++;
    queue->held_bytes += call->held_bytes;
    queue->held_fds += call->files.count;
    if (!queue->next_early)
        queue->next_early = call;
    if (queue->first == call)
        begin_turn(queue);
}

static void on_file_timeout(uv_timer_t *timer)
{
    struct queue *queue = CONTAINER_OF(timer, struct queue, file_timer);

    if (!queue->first->accepted)
        call_stop(queue->first, &file_too_slow);
    queue->wake(queue);
}

static void limit_wait_for_files(struct queue *queue, const struct call *call)
{
    uint64_t waited_ms = (monotonic_ns() - call->turn_ns) / NS_PER_MS;
    uint64_t timeout_ms = call_timeout_ms(call);

    uv_update_time(queue->session.loop);
    uv_timer_start(&queue->file_timer, on_file_timeout, timeout_ms - MIN(waited_ms, timeout_ms), 0);
}

static void end_turn(struct queue *queue)
{
    const struct call *call = queue->first;
    const struct execution *execution = call->execution;
    enum error_kind outcome = call_failure(call)->kind;

    if (call_is_run(call))
        tenant_count_run(queue->session.tenant, outcome, execution ? execution->finished : 0,
                         execution ? session_ticks_to_ns(&queue->session, execution->ticks) : 0);
    queue->previous_failed = outcome || call->unknown;
    queue->device_lost = outcome == ERROR_DEVICE_LOST;
    remove_first(queue);
    begin_turn(queue);
}

static bool serve_first(struct queue *queue, struct writer *output)
{
    struct call *call = queue->first;

    if (!call->accepted) {
        if (!call->turn_ns)
            call->turn_ns = monotonic_ns();
        if (!call_advance(call)) {
            if (call_is_run(call))
                limit_wait_for_files(queue, call);
            return false;
        }
    }

    size_t length = output->length;
    enum reply_status status = call_reply(call, output);
    if (call->oneway)
        output->length = length;
    if (status == REPLY_WAS_LAST)
        end_turn(queue);
    return status != REPLY_NOT_YET;
}

/* Runs that follow one another are readied at once, to share submissions and keep the device fed.
 */
static bool ready_next_run(struct queue *queue)
{
    struct tenant *tenant = queue->session.tenant;
    struct call *call = queue->next_early;

    if (!call || queue->early_refused || queue->early_bytes >= MAX_EARLY_BYTES)
        return false;
    if (call == queue->first) {
        if (!call->execution)
            return false;
    } else {
        uint64_t before = tenant_charged_bytes(tenant);

        queue->early_refused = !call_advance_early(call);
        if (queue->early_refused)
            return false;
        uint64_t after = tenant_charged_bytes(tenant);
        call->early_bytes = after - MIN(before, after) + call->arena.used_bytes;
        queue->early_bytes += call->early_bytes;
    }
    queue->next_early = call->next;
    return true;
}

bool queue_step(struct queue *queue, struct writer *output)
{
    if (queue->device_lost)
        return false;
    return (output && queue->first && serve_first(queue, output)) || ready_next_run(queue) ||
           executor_step(&queue->session.executor);
}
