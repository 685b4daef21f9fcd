#include "libzebind/connection.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

#define DEFAULT_SOCKET "/run/zebind/io.zebind"

/* So that a daemon that streams without pause cannot keep the caller's loop from its other work. */
enum {
    READS_PER_DISPATCH = 16
};

const char *zebind_version(void)
{
    return ZEBIND_VERSION;
}

const char *zebind_error_message(const struct zebind *zebind)
{
    return zebind ? zebind->latest.text.message : "out of memory";
}

const char *zebind_error_subject(const struct zebind *zebind)
{
    return zebind ? zebind->latest.text.subject : "";
}

int64_t zebind_error_dispatch(const struct zebind *zebind)
{
    return zebind ? zebind->latest.dispatch : -1;
}

static void end_first_call(struct zebind *zebind, const struct failure *failure)
{
    struct call *call = pipeline_take_first(&zebind->pipeline, failure);
    bool was_in_callback = zebind->in_callback;

    zebind->in_callback = true;
    call->on_end(call, failure);
    zebind->in_callback = was_in_callback;
}

/* zebind->ended says why. */
static void fail_calls(struct zebind *zebind)
{
    while (!pipeline_is_empty(&zebind->pipeline))
        end_first_call(zebind, &zebind->ended);
}

static void disconnect(struct zebind *zebind)
{
    SET_FAILURE(&zebind->ended, ZEBIND_ERROR_CONNECTION, "the connection was closed");
    fail_calls(zebind);
    stream_finish(&zebind->stream);
}

struct zebind *zebind_new(const char *socket_path)
{
    const char *from_environment = secure_getenv("ZEBIND_SOCKET");
    struct zebind *zebind = calloc(1, sizeof *zebind);

    if (!zebind)
        return NULL;
    if (!socket_path)
        socket_path = from_environment && *from_environment ? from_environment : DEFAULT_SOCKET;
    zebind->socket_path = strdup(socket_path);
    if (!zebind->socket_path) {
        free(zebind);
        return NULL;
    }
    zebind->references = 1;
    zebind->latest.dispatch = -1;
    stream_init(&zebind->stream, -1);
    pipeline_init(&zebind->pipeline, &zebind->stream, &zebind->descriptors);
    return zebind;
}

struct zebind *connection_hold(struct zebind *zebind)
{
    if (zebind)
        zebind->references++;
    return zebind;
}

void connection_release(struct zebind *zebind)
{
    if (--zebind->references)
        return;
    while (zebind->handles) {
        struct handle *handle = zebind->handles;

        zebind->handles = handle->next;
        json_decref(handle->reply);
        free(handle);
    }
    json_decref(zebind->devices);
    free(zebind->socket_path);
    free(zebind);
}

void zebind_free(struct zebind *zebind)
{
    if (!zebind || zebind->freed)
        return;
    zebind->freed = true;
    disconnect(zebind);
    connection_release(zebind);
}

static int open_socket(const char *path)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    size_t length = strlen(path);

    if (length >= sizeof address.sun_path) {
        errno = ENAMETOOLONG;
        return -1;
    }
    memcpy(address.sun_path, path, length);
    CLEANUP(close) int fd = descriptor_off_stdio(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
    if (fd < 0 || TEMP_FAILURE_RETRY(connect(fd, (struct sockaddr *)&address, sizeof address)) < 0)
        return -1;
    return take_fd(&fd);
}

static int connect_anew(struct zebind *zebind)
{
    disconnect(zebind);
    if (zebind->freed)
        return connection_fail(zebind, &zebind->ended);

    int fd = open_socket(zebind->socket_path);
    if (fd < 0)
        return FAIL_WITH(zebind, ZEBIND_ERROR_CONNECTION, "cannot connect to %s: %m",
                         zebind->socket_path);
    stream_init(&zebind->stream, fd);
    zebind->pid = getpid();
    zebind->connection_number++;
    zebind->ended.status = ZEBIND_OK;
    zebind->send_errno = 0;
    return ZEBIND_OK;
}

int zebind_connect(struct zebind *zebind)
{
    HOLD_CONNECTION(zebind);
    int status = connection_may_wait(zebind);

    if (!status)
        status = connect_anew(zebind);
    if (!status)
        pipeline_init(&zebind->pipeline, &zebind->stream, &zebind->descriptors);
    return status;
}

static int check_process(struct zebind *zebind)
{
    if (zebind->connection_number && zebind->pid != getpid())
        return FAIL_WITH(zebind, ZEBIND_ERROR_CONNECTION,
                         "this connection is the parent process's; call zebind_connect()");
    return ZEBIND_OK;
}

int connection_ensure(struct zebind *zebind)
{
    if (!zebind)
        return ZEBIND_ERROR_SYSTEM;
    if (!zebind->connection_number)
        return connect_anew(zebind);
    if (zebind->ended.status)
        return connection_fail(zebind, &zebind->ended);
    return check_process(zebind);
}

int zebind_fd(struct zebind *zebind)
{
    int status = connection_ensure(zebind);

    return status ? status : zebind->stream.fd;
}

int zebind_events(const struct zebind *zebind)
{
    if (!zebind || zebind->ended.status)
        return 0;

    /* No reply will announce a withdrawn call, so ask for an event that is already true. */
    bool has_work = pipeline_first_withdrawn(&zebind->pipeline) ||
                    (stream_unsent_bytes(&zebind->stream) && !zebind->send_errno);
    return POLLIN | (has_work ? POLLOUT : 0);
}

/* A daemon that has stopped reading may have left its reason, so reading goes on to the end. */
static void flush(struct zebind *zebind)
{
    if (zebind->send_errno)
        return;
    enum stream_status status = pipeline_flush(&zebind->pipeline);
    if (status == STREAM_ENDED || status == STREAM_FAILED) {
        zebind->send_errno = status == STREAM_ENDED ? EPIPE : errno;
        shutdown(zebind->stream.fd, SHUT_WR);
    }
}

/* Their callbacks may submit more of the same, which must wait for the next dispatch. */
static void end_withdrawn_calls(struct zebind *zebind)
{
    const struct failure *reason;

    for (size_t left = pipeline_passed_calls(&zebind->pipeline);
         left && (reason = pipeline_first_withdrawn(&zebind->pipeline)); left--)
        end_first_call(zebind, reason);
}

static void take_reply(struct zebind *zebind, const json_t *reply)
{
    struct call *call = pipeline_awaited(&zebind->pipeline);
    json_t *parameters = json_object_get(reply, "parameters");
    const char *error = member_string(reply, "error");
    struct failure failure;

    if (error)
        failure_from_reply(&failure, error, parameters);
    if (!call || !json_is_object(reply)) {
        if (error)
            zebind->ended = failure;
        else
            SET_FAILURE(&zebind->ended, ZEBIND_ERROR_PROTOCOL, "%s sent what is not a reply",
                        zebind->socket_path);
        return;
    }

    zebind->in_callback = true;
    if (call->on_reply)
        call->on_reply(call, parameters);
    zebind->in_callback = false;
    /* If a callback freed the connection, that ended the call. */
    if (!zebind->freed && (error || !json_is_true(json_object_get(reply, "continues"))))
        end_first_call(zebind, error ? &failure : NULL);
}

static void take_replies(struct zebind *zebind)
{
    struct stream_message message;

    while (!zebind->ended.status && stream_next(&zebind->stream, &message)) {
        json_auto_t *reply = json_loadb(message.text, message.length, 0, NULL);

        stream_message_finish(&message);
        end_withdrawn_calls(zebind);
        if (!zebind->freed)
            take_reply(zebind, reply);
    }
}

/* Returns whether there may be more to read. */
static bool receive(struct zebind *zebind)
{
    enum stream_status status = stream_receive(&zebind->stream);

    if (status == STREAM_FAILED)
        SET_FAILURE(&zebind->ended, ZEBIND_ERROR_CONNECTION, "the connection failed: %m");
    else if (status == STREAM_ENDED && zebind->send_errno && zebind->send_errno != EPIPE)
        SET_FAILURE(&zebind->ended, ZEBIND_ERROR_CONNECTION, "cannot send to the daemon: %s",
                    strerror(zebind->send_errno));
    else if (status == STREAM_ENDED)
        SET_FAILURE(&zebind->ended, ZEBIND_ERROR_CONNECTION, "the daemon closed the connection");
    take_replies(zebind);
    return status == STREAM_OK && !zebind->ended.status && pipeline_awaited(&zebind->pipeline);
}

static void exchange(struct zebind *zebind)
{
    flush(zebind);
    for (unsigned reads = 0; reads < READS_PER_DISPATCH && receive(zebind); reads++)
        continue;
    end_withdrawn_calls(zebind);
    if (zebind->ended.status)
        fail_calls(zebind);
    else if (pipeline_holds_calls(&zebind->pipeline))
        flush(zebind); /* the replies have made room */
}

int zebind_dispatch(struct zebind *zebind)
{
    HOLD_CONNECTION(zebind);
    int status = connection_may_wait(zebind);

    if (!status)
        status = connection_ensure(zebind);
    if (status)
        return status;
    exchange(zebind);
    return connection_ensure(zebind);
}

int connection_may_wait(struct zebind *zebind)
{
    if (!zebind)
        return ZEBIND_ERROR_SYSTEM;
    if (zebind->in_callback)
        return FAIL_WITH(zebind, ZEBIND_ERROR_USAGE, "a callback may not wait for the daemon");
    return ZEBIND_OK;
}

void connection_wait(struct zebind *zebind, const bool *pending)
{
    if (*pending && check_process(zebind)) {
        zebind->ended = zebind->latest;
        fail_calls(zebind);
    }
    while (*pending) {
        struct pollfd wanted = {.fd = zebind->stream.fd, .events = zebind_events(zebind)};

        poll(&wanted, 1, -1);
        exchange(zebind);
    }
}

static int check_limits(struct zebind *zebind, size_t length, size_t fd_count)
{
    struct failure failure;

    if (length >= STREAM_MAX_MESSAGE_BYTES)
        SET_FAILURE_ABOUT(&failure, ZEBIND_ERROR_LIMIT_EXCEEDED, "message-size",
                          "the call has %zu bytes, and the limit is %d", length + 1,
                          STREAM_MAX_MESSAGE_BYTES);
    else if (fd_count > STREAM_MAX_FDS)
        SET_FAILURE_ABOUT(&failure, ZEBIND_ERROR_LIMIT_EXCEEDED, "descriptors",
                          "the call has %zu descriptors, and the limit is %d", fd_count,
                          STREAM_MAX_FDS);
    else
        return ZEBIND_OK;
    return connection_fail(zebind, &failure);
}

int connection_send(struct zebind *zebind, struct request request, struct call *call)
{
    json_auto_t *message = json_pack("{s:s, s:o, s:o*}", "method", request.method, "parameters",
                                     request.parameters, "more", request.more ? json_true() : NULL);
    int status = connection_ensure(zebind);

    if (status)
        return status;
    CLEANUP(free) char *text = text_from_json(message);
    if (!text)
        return FAIL_WITH(zebind, ZEBIND_ERROR_USAGE, CANNOT_BUILD);
    status = check_limits(zebind, strlen(text), request.fd_count);
    if (status)
        return status;

    call->is_run = strcmp(request.method, "io.zebind.Run") == 0 ||
                   strcmp(request.method, "io.zebind.Replay") == 0;
    call->linked = call->is_run && json_is_true(json_object_get(request.parameters, "linked"));
    if (!pipeline_add(&zebind->pipeline, call, TAKE_POINTER(text), request.fds, request.fd_count))
        return FAIL_WITH(zebind, ZEBIND_ERROR_SYSTEM, "cannot queue the call: %m");
    flush(zebind);
    return ZEBIND_OK;
}

struct waiting_call {
    struct call call;
    bool pending;
    json_t *reply;
    struct failure failure;
};

static void keep_reply(struct call *call, json_t *parameters)
{
    struct waiting_call *waiting = CONTAINER_OF(call, struct waiting_call, call);

    json_decref(waiting->reply);
    waiting->reply = json_incref(parameters);
}

static void stop_waiting(struct call *call, const struct failure *failure)
{
    struct waiting_call *waiting = CONTAINER_OF(call, struct waiting_call, call);

    if (failure)
        waiting->failure = *failure;
    waiting->pending = false;
}

int connection_call(struct zebind *zebind, struct request request, json_t **reply)
{
    HOLD_CONNECTION(zebind);
    struct waiting_call waiting = {.call = {.on_reply = keep_reply, .on_end = stop_waiting},
                                   .pending = true};
    int status = connection_may_wait(zebind);

    if (status) {
        json_decref(request.parameters);
        return status;
    }
    status = connection_send(zebind, request, &waiting.call);
    if (status)
        return status;
    connection_wait(zebind, &waiting.pending);

    if (waiting.failure.status)
        zebind->latest = waiting.failure;
    else if (reply)
        *reply = TAKE_POINTER(waiting.reply);
    json_decref(waiting.reply);
    return waiting.failure.status;
}

static void free_call(struct call *call, const struct failure *failure UNUSED)
{
    free(call);
}

static int send_cancel(struct zebind *zebind, bool overtaking)
{
    static const char text[] = "{\"method\":\"io.zebind.Cancel\"}";
    struct call *call = calloc(1, sizeof *call);
    char *copy = call ? strdup(text) : NULL;

    if (!copy || !(overtaking ? pipeline_overtake(&zebind->pipeline, call, copy)
                              : pipeline_add(&zebind->pipeline, call, copy, NULL, 0))) {
        free(call);
        return FAIL_WITH(zebind, ZEBIND_ERROR_SYSTEM, "out of memory");
    }
    call->on_end = free_call;
    flush(zebind);
    return ZEBIND_OK;
}

int zebind_cancel(struct zebind *zebind)
{
    int status = connection_ensure(zebind);

    if (status)
        return status;
    bool overtakes = pipeline_holds_calls(&zebind->pipeline);
    status = send_cancel(zebind, true);
    /* A job that is linked to this call must find it in its proper place too. */
    return !status && overtakes ? send_cancel(zebind, false) : status;
}
