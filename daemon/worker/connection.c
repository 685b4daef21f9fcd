#include "worker/connection.h"

#include <malloc.h>
#include <poll.h>
#include <sys/random.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/log.h"
#include "worker/bounds.h"
#include "worker/inbox.h"
#include "worker/methods/methods.h"
#include "worker/submission.h"

enum {
    /* Work goes on for this long before the loop gets to look for a Cancel or a hang-up. */
    WORK_SLICE_NS = 2 * NS_PER_MS,
    /* After so long with no call, the memory that is kept for speed is given back. */
    IDLE_MS = 500,
    /* To wake a sleeping processor takes many times as long as a launch. So once a client of the
     * ring has been served, the loop goes on turning for this long. */
    SPIN_NS = 200 * 1000,
    KEPT_HEAP_BYTES = 8 * MIB,
};

struct connection {
    struct stream stream;
    struct calls calls;
    struct inbox inbox;

    uv_poll_t poll;
    int polled_events;
    uv_idle_t resume;
    uv_timer_t idle_timer;
    unsigned open_handles;

    uint64_t spin_end_ns;
    bool serves_ring; /* records have come, and the device has not rested since */
    bool working;
    bool was_used; /* since the idle timer was started */
    bool ring_failed;
    bool closed;

    void (*ended)(void *context);
    void *context;
};

static void work(struct connection *connection);

static void free_if_unused(struct connection *connection)
{
    if (connection->open_handles || connection->calls.abandoned)
        return;
    calls_finish(&connection->calls);
    free(connection);
}

static void on_handle_closed(uv_handle_t *handle)
{
    struct connection *connection = handle->data;

    if (--connection->open_handles)
        return;
    connection->ended(connection->context);
    free_if_unused(connection);
}

void connection_abort(struct connection *connection)
{
    uv_handle_t *handles[] = {
        (uv_handle_t *)&connection->poll,
        (uv_handle_t *)&connection->resume,
        (uv_handle_t *)&connection->idle_timer,
    };

    if (connection->closed)
        return;
    connection->closed = true;
    connection->open_handles++;
    calls_abort(&connection->calls, on_handle_closed, connection);
    for (size_t i = 0; i < ARRAY_SIZE(handles); i++) {
        if (handles[i]->type == UV_UNKNOWN_HANDLE)
            continue;
        handles[i]->data = connection;
        connection->open_handles++;
        uv_close(handles[i], on_handle_closed);
    }
    inbox_finish(&connection->inbox);
    stream_finish(&connection->stream);
}

void connection_wake(struct connection *connection)
{
    if (!connection->closed)
        work(connection);
}

void connection_drain(struct connection *connection)
{
    connection->inbox.has_ended = true;
    connection_wake(connection);
}

/* A client that has only shut down its sending side still wants its answers. */
static bool has_hung_up(const struct connection *connection)
{
    struct pollfd socket = {.fd = connection->stream.fd};

    return poll(&socket, 1, 0) > 0;
}

/* Returns false if the client has gone. */
static bool receive(struct connection *connection)
{
    enum stream_status status = inbox_receive(&connection->inbox);

    connection->was_used = true;
    return status != STREAM_FAILED && !(status == STREAM_ENDED && has_hung_up(connection));
}

static bool has_failed(const struct connection *connection)
{
    return connection->calls.device_lost || connection->ring_failed;
}

static bool wants_input(const struct connection *connection)
{
    return inbox_wants_input(&connection->inbox) && !has_failed(connection);
}

static void on_socket(uv_poll_t *poll, int status, int events)
{
    struct connection *connection = CONTAINER_OF(poll, struct connection, poll);

    if (status < 0 || (events & UV_PRIORITIZED) ||
        ((events & UV_READABLE) && wants_input(connection) && !receive(connection)))
        connection_abort(connection);
    else
        work(connection);
}

static void on_resume(uv_idle_t *resume)
{
    work(CONTAINER_OF(resume, struct connection, resume));
}

static void on_calls_ready(struct calls *calls)
{
    struct connection *connection = CONTAINER_OF(calls, struct connection, calls);

    if (connection->closed)
        free_if_unused(connection);
    else if (!connection->working)
        work(connection);
}

static void on_idle_timer(uv_timer_t *timer)
{
    struct connection *connection = CONTAINER_OF(timer, struct connection, idle_timer);

    if (connection->was_used) {
        connection->was_used = false;
        return;
    }
    uv_timer_stop(timer);
    if (!connection->calls.first) {
        calls_trim(&connection->calls);
        inbox_settle(&connection->inbox, true);
        allowance_trim(tenant_allowance(connection->calls.session.tenant));
    }
}

static void watch(struct connection *connection, bool has_work)
{
    /* With no event at all, libuv would not tell us of a hang-up. It then reports this one. */
    int events = UV_PRIORITIZED;

    if (wants_input(connection))
        events |= UV_READABLE;
    if (stream_unsent_bytes(&connection->stream))
        events |= UV_WRITABLE;
    if (events != connection->polled_events)
        uv_poll_start(&connection->poll, events, on_socket);
    connection->polled_events = events;

    if (has_work)
        uv_idle_start(&connection->resume, on_resume);
    else
        uv_idle_stop(&connection->resume);
    if (!connection->calls.first && !uv_is_active((uv_handle_t *)&connection->idle_timer)) {
        connection->was_used = false;
        uv_update_time(connection->idle_timer.loop);
        uv_timer_start(&connection->idle_timer, on_idle_timer, IDLE_MS, IDLE_MS);
    }
}

static bool is_congested(const struct connection *connection)
{
    return stream_unsent_bytes(&connection->stream) > MAX_UNSENT_BYTES;
}

/* Says whether there were any. The error that a bad one gets is the connection's last reply. */
static bool take_records(struct connection *connection)
{
    struct session *session = &connection->calls.session;
    struct error error;

    if (has_failed(connection) || allowance_is_pending(tenant_allowance(session->tenant)) ||
        !ring_look(&session->ring))
        return false;
    ring_wake(&session->ring);
    connection->was_used = connection->serves_ring = true;
    if (!submission_take_records(session, &error)) {
        connection->ring_failed = true;
        varlink_write_error(&connection->stream.output, &error);
    }
    return true;
}

/* Every call that has been read is queued before any is served, so that a Cancel acts at once. */
static bool step(struct connection *connection)
{
    struct stream *stream = &connection->stream;

    if (connection->ring_failed)
        return false;
    inbox_deliver(&connection->inbox);
    return calls_step(&connection->calls, is_congested(connection) ? NULL : &stream->output) ||
           take_records(connection);
}

static bool is_done(const struct connection *connection)
{
    return !stream_unsent_bytes(&connection->stream) &&
           (has_failed(connection) ||
            (connection->inbox.has_ended && inbox_is_empty(&connection->inbox) &&
             !connection->calls.first));
}

/* While the device is at work we sleep: a software GPU needs the processor, and a real one is kept
 * busy long enough for us to wake. */
static bool stays_awake(struct connection *connection, uint64_t now_ns)
{
    struct session *session = &connection->calls.session;

    if (has_failed(connection) || allowance_is_pending(tenant_allowance(session->tenant)))
        return false;
    if (session->ring.may_spin && session->context && queues_rest(session->context)) {
        if (connection->serves_ring)
            connection->spin_end_ns = now_ns + SPIN_NS;
        connection->serves_ring = false;
        if (now_ns < connection->spin_end_ns) {
            ring_spin(&session->ring);
            return true;
        }
    }
    return !ring_sleep(&session->ring);
}

/* Records come first, so that a call follows all that were written before it was sent. Replies are
 * sent together, when there is nothing more to do at once. */
static void work(struct connection *connection)
{
    uint64_t now_ns = monotonic_ns();
    const uint64_t end_ns = now_ns + WORK_SLICE_NS;
    bool has_work;

    connection->working = true;
    take_records(connection);
    while ((has_work = step(connection)) && (now_ns = monotonic_ns()) < end_ns)
        continue;
    connection->working = false;

    const bool was_congested = is_congested(connection);
    const bool had_unsent = stream_unsent_bytes(&connection->stream);
    const enum stream_status status = stream_flush(&connection->stream);
    if (had_unsent) {
        inbox_settle(&connection->inbox, false);
        has_work |= status == STREAM_OK && inbox_is_stalled(&connection->inbox);
    }
    if (status == STREAM_ENDED || status == STREAM_FAILED || is_done(connection))
        connection_abort(connection);
    else
        watch(connection, has_work || (was_congested && !is_congested(connection)) ||
                              stays_awake(connection, now_ns));
}

static void tune_libraries(void)
{
    size_t seed = 0;

    /* Else each long call would fault its pages in anew. An idle connection gives them back. */
    mallopt(M_MMAP_THRESHOLD, KEPT_HEAP_BYTES / 2);
    mallopt(M_TRIM_THRESHOLD, KEPT_HEAP_BYTES);

    /* jansson would open /dev/urandom, and fall back on a seed that a client could guess. */
    if (getrandom(&seed, sizeof seed, GRND_NONBLOCK) == sizeof seed)
        json_object_seed(seed);
}

struct connection *connection_start(uv_loop_t *loop, int fd, const struct device_list *devices,
                                    struct tenant *tenant, void (*ended)(void *context),
                                    void *context)
{
    struct connection *connection = XNEW(struct connection);

    tune_libraries();
    connection->ended = ended;
    connection->context = context;
    stream_init(&connection->stream, fd);
    calls_init(&connection->calls, loop, devices, tenant, methods, on_calls_ready);
    inbox_init(&connection->inbox, &connection->stream, &connection->calls);
    uv_idle_init(loop, &connection->resume);
    uv_timer_init(loop, &connection->idle_timer);

    int result = uv_poll_init(loop, &connection->poll, fd);
    if (result < 0)
        log_error("cannot watch the client's socket: %s", uv_strerror(result));
    if (result < 0 || !receive(connection))
        connection_abort(connection);
    else
        work(connection);
    return connection;
}
