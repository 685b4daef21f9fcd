#include "worker/calls.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "worker/bounds.h"

enum {
    MAX_SPARE_CALLS = 64,
    /* No more runs are readied early once those that were have taken this much memory. */
    MAX_EARLY_BYTES = 64 * MIB,
};

static const struct error abandoned = {ERROR_CANCELLED, "", "the call has been answered"};
static const struct error link_broken = {ERROR_CANCELLED, "",
                                         "the run is linked to a call that did not succeed"};
static const struct error too_slow = {ERROR_TIMED_OUT, "",
                                      "the run's time ran out before it was ready"};

static struct calls *calls_of(struct session *session)
{
    return CONTAINER_OF(session, struct calls, session);
}

static void on_session_ready(struct queue_owner *owner)
{
    struct calls *calls = calls_of(CONTAINER_OF(owner, struct session, owner));

    calls->wake(calls);
}

static void on_thread_done(struct transfers *transfers);

void calls_init(struct calls *calls, uv_loop_t *loop, const struct device_list *devices,
                struct tenant *tenant, const struct method *const *methods,
                void (*wake)(struct calls *calls))
{
    *calls = (struct calls){
        .setting = {.session = &calls->session, .methods = methods, .thread_done = on_thread_done},
        .wake = wake,
    };
    session_init(&calls->session, loop, devices, tenant, on_session_ready);
    uv_timer_init(loop, &calls->turn_timer);
}

static void free_call(struct call *call)
{
    arena_finish(&call->arena);
    free(call);
}

static void recycle(struct calls *calls, struct call *call)
{
    call_finish(call);
    if (calls->spare_count == MAX_SPARE_CALLS) {
        free_call(call);
        return;
    }
    call->next = calls->spare;
    calls->spare = call;
    calls->spare_count++;
}

static struct call *take_spare(struct calls *calls)
{
    struct call *call = calls->spare;

    calls->spare = call->next;
    calls->spare_count--;
    return call;
}

static void on_thread_done(struct transfers *transfers)
{
    struct call *call = CONTAINER_OF(transfers, struct call, transfers);
    struct calls *calls = calls_of(call->session);

    if (call != calls->first) {
        recycle(calls, call);
        calls->abandoned--;
    }
    calls->wake(calls);
}

static void remove_first(struct calls *calls)
{
    struct call *call = calls->first;

    calls->first = call->next;
    calls->count--;
    calls->request_bytes -= call->request_bytes;
    calls->decoded_bytes -= call->decoded_bytes;
    calls->held_fds -= call->files.count;
    calls->early_bytes -= call->early_bytes;
    if (calls->next_early == call)
        calls->next_early = call->next;
    if (calls->next_early == calls->first)
        calls->early_refused = false;
    uv_timer_stop(&calls->turn_timer);

    if (call->transfers.state == TRANSFERS_ON_THREAD) {
        transfers_stop(&call->transfers, &abandoned);
        calls->abandoned++;
    } else {
        recycle(calls, call);
    }
}

void calls_abort(struct calls *calls, uv_close_cb closed, void *data)
{
    session_stop(&calls->session);
    while (calls->first)
        remove_first(calls);
    calls->turn_timer.data = data;
    uv_close((uv_handle_t *)&calls->turn_timer, closed);
}

static void free_spares(struct calls *calls)
{
    while (calls->spare)
        free_call(take_spare(calls));
    arena_finish(&calls->setting.json_arena);
}

void calls_trim(struct calls *calls)
{
    free_spares(calls);
    session_trim(&calls->session);
    ring_trim(&calls->session.ring);
}

void calls_finish(struct calls *calls)
{
    free_spares(calls);
    session_finish(&calls->session);
}

/* Work that is done ahead must leave most of a small limit to the call whose turn it is. */
static uint64_t part_of_limit(const struct calls *calls)
{
    return MAX(tenant_limits(calls->session.tenant)->memory_bytes / 4, MIB);
}

bool calls_is_full(const struct calls *calls)
{
    return calls->count >= MAX_CALLS_AHEAD || calls->held_fds >= MAX_FDS_AHEAD ||
           calls->request_bytes >= MAX_BYTES_AHEAD || calls->decoded_bytes >= part_of_limit(calls);
}

/* A run that was readied early is linked on the queue too, which may get to it before we do. */
static void begin_turn(struct calls *calls)
{
    struct call *call = calls->first;

    if (call && call_is_run(call) && call->request.job.linked && calls->previous_failed)
        call_stop(call, &link_broken);
}

static void add(struct calls *calls, struct stream_message *message, struct varlink_shape shape,
                const struct error *refusal, struct expense *decoding)
{
    struct call *call = calls->spare ? take_spare(calls) : XNEW(struct call);

    call_decode(call, &calls->setting, message, shape, refusal);
    expense_finish(decoding);
    expense_settle(&call->expense, call->decoded_bytes);
    if (call->method && call->method->arrive && !call->error.kind)
        call->method->arrive(call, calls->first);

    *(calls->first ? &calls->last->next : &calls->first) = call;
    calls->last = call;
    calls->count++;
    calls->request_bytes += call->request_bytes;
    calls->decoded_bytes += call->decoded_bytes;
    calls->held_fds += call->files.count;
    if (!calls->next_early)
        calls->next_early = call;
    if (calls->first == call)
        begin_turn(calls);
}

bool calls_add(struct calls *calls, struct stream_message *message, struct error *error)
{
    const struct varlink_shape shape = varlink_shape_of(message);
    struct expense decoding = tenant_new_call_expense(calls->session.tenant);

    if (!expense_set(&decoding, call_decoding_bytes(message, shape), error))
        return false;
    add(calls, message, shape, NULL, &decoding);
    return true;
}

void calls_add_refused(struct calls *calls, struct stream_message *message,
                       const struct error *refusal)
{
    add(calls, message, (struct varlink_shape){0}, refusal, &(struct expense){0});
}

static void on_turn_timer(uv_timer_t *timer)
{
    struct calls *calls = CONTAINER_OF(timer, struct calls, turn_timer);

    if (calls->first->phase == CALL_STEPPING)
        call_stop(calls->first, &too_slow);
    calls->wake(calls);
}

static void start_turn_timer(struct calls *calls, uint64_t end_ns)
{
    uint64_t now_ns = monotonic_ns();

    uv_update_time(calls->turn_timer.loop);
    uv_timer_start(&calls->turn_timer, on_turn_timer,
                   div_round_up(end_ns - MIN(now_ns, end_ns), NS_PER_MS), 0);
}

static void end_turn(struct calls *calls)
{
    const struct call *call = calls->first;
    const struct task *task = call->task;
    enum error_kind outcome = call_failure(call)->kind;

    if (call_is_run(call))
        tenant_count_run(calls->session.tenant, outcome, task ? task->finished : 0);
    calls->previous_failed = outcome || call->unknown;
    calls->device_lost = outcome == ERROR_DEVICE_LOST;
    remove_first(calls);
    begin_turn(calls);
}

static bool serve_first(struct calls *calls, struct writer *output)
{
    struct call *call = calls->first;

    if (call->phase == CALL_STEPPING) {
        if (!call->turn_ns)
            call->turn_ns = monotonic_ns();
        if (!call_advance(call)) {
            if (call_is_run(call))
                start_turn_timer(calls, call_deadline_ns(call));
            return false;
        }
    }

    size_t length = output->length;
    enum reply_status status = call_reply(call, output);
    if (call->oneway)
        output->length = length;
    if (status == REPLY_WAS_LAST)
        end_turn(calls);
    else if (call->wake_ns)
        start_turn_timer(calls, call->wake_ns);
    return status != REPLY_NOT_YET;
}

static bool ready_early(struct calls *calls, struct call *call)
{
    struct tenant *tenant = calls->session.tenant;
    uint64_t before = tenant_charged_bytes(tenant);

    calls->early_refused = !call_advance_early(call);
    if (calls->early_refused)
        return false;

    uint64_t after = tenant_charged_bytes(tenant);
    call->early_bytes = after - MIN(before, after);
    calls->early_bytes += call->early_bytes;
    return true;
}

/* Runs that follow one another are readied at once, to share batches and keep the device fed. */
static bool ready_next_run(struct calls *calls)
{
    struct call *call = calls->next_early;

    if (!call || calls->early_refused ||
        calls->early_bytes >= MIN(part_of_limit(calls), MAX_EARLY_BYTES) ||
        session_awaits_lease(&calls->session))
        return false;
    if (!call->task)
        return call != calls->first && ready_early(calls, call);
    if (call->has_results)
        return false;
    calls->next_early = call->next;
    return true;
}

bool calls_step(struct calls *calls, struct writer *output)
{
    if (calls->device_lost)
        return false;
    return (output && calls->first && serve_first(calls, output)) || ready_next_run(calls) ||
           session_step(&calls->session);
}
