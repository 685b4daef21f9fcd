#include "libzebind/connection.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

#define DEFAULT_SOCKET "/run/zebind/io.zebind"
#define ERROR_PREFIX "io.zebind."

/* So that a daemon that streams without pause cannot keep the caller's loop from its other work. */
enum {
    READS_PER_DISPATCH = 16
};

static const char *const status_names[] = {
    [-ZEBIND_OK] = "OK",
    [-ZEBIND_ERROR_INVALID_JOB] = "InvalidJob",
    [-ZEBIND_ERROR_INVALID_ZEBIN] = "InvalidZebin",
    [-ZEBIND_ERROR_NO_SUCH_DEVICE] = "NoSuchDevice",
    [-ZEBIND_ERROR_UNSUPPORTED] = "Unsupported",
    [-ZEBIND_ERROR_LIMIT_EXCEEDED] = "LimitExceeded",
    [-ZEBIND_ERROR_FAULT] = "Fault",
    [-ZEBIND_ERROR_TIMED_OUT] = "TimedOut",
    [-ZEBIND_ERROR_CANCELLED] = "Cancelled",
    [-ZEBIND_ERROR_DEVICE_LOST] = "DeviceLost",
    [-ZEBIND_ERROR_CONNECTION] = "Connection",
    [-ZEBIND_ERROR_PROTOCOL] = "Protocol",
    [-ZEBIND_ERROR_SYSTEM] = "System",
    [-ZEBIND_ERROR_USAGE] = "Usage",
};

const char *zebind_version(void)
{
    return ZEBIND_VERSION;
}

const char *zebind_status_name(int status)
{
    return status <= 0 && status > -(int)ARRAY_SIZE(status_names) ? status_names[-status]
                                                                  : "Unknown";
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

int fail_to_build(struct failure *failure)
{
    return SET_FAILURE(failure, ZEBIND_ERROR_USAGE,
                       "a string is NULL or not UTF-8, a number is not finite, or memory ran out");
}

static enum error_kind error_kind_by_full_name(const char *name)
{
    if (strncmp(name, ERROR_PREFIX, strlen(ERROR_PREFIX)) != 0)
        return ERROR_NONE;
    for (enum error_kind kind = ERROR_NONE + 1; kind < ERROR_KIND_COUNT; kind++)
        if (strcmp(name + strlen(ERROR_PREFIX), error_kind_name(kind)) == 0)
            return kind;
    return ERROR_NONE;
}

static void read_failure(struct failure *failure, const char *name, const json_t *parameters)
{
    enum error_kind kind = error_kind_by_full_name(name);
    const char *subject = kind ? member_string(parameters, error_kind_subject_key(kind)) : name;

    error_set(&failure->text, kind, subject, "%s", member_string(parameters, "message") ?: name);
    failure->dispatch = member_integer(parameters, "dispatch", -1);
    failure->status = ZEBIND_ERROR_PROTOCOL;
    for (size_t i = 0; kind && i < ARRAY_SIZE(status_names); i++)
        if (strcmp(status_names[i], error_kind_name(kind)) == 0)
            failure->status = -(int)i;
}

static void answer_first_call(struct zebind *zebind, json_t *parameters,
                              const struct failure *failure, bool last)
{
    struct call *call = zebind->first_call;

    if (last)
        zebind->first_call = call->next;
    zebind->in_callback = true;
    call->on_reply(call, parameters, failure, last);
    zebind->in_callback = false;
}

/* zebind->ended says why. */
static void fail_calls(struct zebind *zebind)
{
    while (zebind->first_call)
        answer_first_call(zebind, NULL, &zebind->ended, true);
}

static void disconnect(struct zebind *zebind)
{
    SET_FAILURE(&zebind->ended, ZEBIND_ERROR_CONNECTION, "the connection was closed");
    fail_calls(zebind);
    stream_finish(&zebind->stream);
    stream_init(&zebind->stream, -1);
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
    zebind->latest.dispatch = -1;
    stream_init(&zebind->stream, -1);
    return zebind;
}

void zebind_free(struct zebind *zebind)
{
    if (!zebind)
        return;
    zebind->connection_number++; /* so that a callback cannot connect afresh */
    disconnect(zebind);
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

static int open_socket(const char *path)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    size_t length = strlen(path);

    if (length >= sizeof address.sun_path) {
        errno = ENAMETOOLONG;
        return -1;
    }
    memcpy(address.sun_path, path, length);
    CLEANUP(close) int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0 || TEMP_FAILURE_RETRY(connect(fd, (struct sockaddr *)&address, sizeof address)) < 0)
        return -1;
    return take_fd(&fd);
}

static int connect_anew(struct zebind *zebind)
{
    disconnect(zebind);
    int fd = open_socket(zebind->socket_path);
    if (fd < 0)
        return FAIL_WITH(zebind, ZEBIND_ERROR_CONNECTION, "cannot connect to %s: %m",
                         zebind->socket_path);
    stream_init(&zebind->stream, fd);
    zebind->pid = getpid();
    zebind->connection_number++;
    zebind->ended.status = ZEBIND_OK;
    zebind->sending_failed = false;
    return ZEBIND_OK;
}

int zebind_connect(struct zebind *zebind)
{
    return connection_may_wait(zebind) ?: connect_anew(zebind);
}

static int check_process(struct zebind *zebind)
{
    if (zebind->connection_number && zebind->pid != getpid())
        return FAIL_WITH(zebind, ZEBIND_ERROR_CONNECTION,
                         "this connection is the parent process's; call zebind_connect()");
    return ZEBIND_OK;
}

static int ensure_connected(struct zebind *zebind)
{
    if (!zebind)
        return ZEBIND_ERROR_SYSTEM;
    if (!zebind->connection_number)
        return connect_anew(zebind);
    if (zebind->ended.status) {
        zebind->latest = zebind->ended;
        return zebind->ended.status;
    }
    return check_process(zebind);
}

int zebind_fd(struct zebind *zebind)
{
    return ensure_connected(zebind) ?: zebind->stream.fd;
}

int zebind_events(const struct zebind *zebind)
{
    if (!zebind || zebind->ended.status)
        return 0;
    return POLLIN | (stream_unsent_bytes(&zebind->stream) && !zebind->sending_failed ? POLLOUT : 0);
}

/* A daemon that has stopped reading may have left its reason, so reading goes on to the end. */
static void flush(struct zebind *zebind)
{
    if (zebind->sending_failed)
        return;
    enum stream_status status = stream_flush(&zebind->stream);
    if (status == STREAM_ENDED || status == STREAM_FAILED) {
        zebind->sending_failed = true;
        shutdown(zebind->stream.fd, SHUT_WR);
    }
}

static void take_reply(struct zebind *zebind, const struct stream_message *message)
{
    json_auto_t *reply = json_loadb(message->text, message->length, 0, NULL);
    json_t *parameters = json_object_get(reply, "parameters");
    const char *error = member_string(reply, "error");
    struct failure failure;

    if (error)
        read_failure(&failure, error, parameters);
    if (json_is_object(reply) && zebind->first_call)
        answer_first_call(zebind, parameters, error ? &failure : NULL,
                          error || !json_is_true(json_object_get(reply, "continues")));
    else if (error)
        zebind->ended = failure;
    else
        SET_FAILURE(&zebind->ended, ZEBIND_ERROR_PROTOCOL, "%s sent what is not a reply",
                    zebind->socket_path);
}

/* Returns whether there may be more to read. */
static bool receive(struct zebind *zebind)
{
    enum stream_status status = stream_receive(&zebind->stream);
    struct stream_message message;

    if (status == STREAM_ENDED)
        SET_FAILURE(&zebind->ended, ZEBIND_ERROR_CONNECTION, "the daemon closed the connection");
    else if (status == STREAM_FAILED)
        SET_FAILURE(&zebind->ended, ZEBIND_ERROR_CONNECTION, "the connection failed: %m");
    while (!zebind->ended.status && stream_next(&zebind->stream, &message)) {
        take_reply(zebind, &message);
        stream_message_finish(&message);
    }
    return status == STREAM_OK && !zebind->ended.status && zebind->first_call;
}

static void exchange(struct zebind *zebind)
{
    flush(zebind);
    for (unsigned reads = 0; reads < READS_PER_DISPATCH && receive(zebind); reads++)
        continue;
    if (zebind->ended.status)
        fail_calls(zebind);
}

int zebind_dispatch(struct zebind *zebind)
{
    int status = connection_may_wait(zebind) ?: ensure_connected(zebind);

    if (status)
        return status;
    exchange(zebind);
    return ensure_connected(zebind);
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

static void drop_reply(struct call *call, json_t *parameters UNUSED,
                       const struct failure *failure UNUSED, bool last)
{
    if (last)
        free(call);
}

int connection_send(struct zebind *zebind, struct request request, struct call *call)
{
    json_auto_t *message = json_pack("{s:s, s:o, s:o*}", "method", request.method, "parameters",
                                     request.parameters, "more", request.more ? json_true() : NULL);
    int status = ensure_connected(zebind);

    if (status)
        return status;
    CLEANUP(free) char *text = json_dumps(message, JSON_COMPACT);
    CLEANUP(free) struct call *unheard = call ? NULL : malloc(sizeof *call);
    if (!text || !(call || unheard))
        return fail_to_build(&zebind->latest);
    if (!stream_queue(&zebind->stream, text, strlen(text), request.fds, request.fd_count)) {
        if (errno == EMSGSIZE)
            return FAIL_WITH(zebind, ZEBIND_ERROR_LIMIT_EXCEEDED,
                             "a call has at most %d bytes and %d descriptors",
                             STREAM_MAX_MESSAGE_BYTES, STREAM_MAX_FDS);
        return FAIL_WITH(zebind, ZEBIND_ERROR_SYSTEM, "cannot queue the call: %m");
    }
    if (!call) {
        call = TAKE_POINTER(unheard);
        call->on_reply = drop_reply;
    }
    call->next = NULL;
    *(zebind->first_call ? &zebind->last_call->next : &zebind->first_call) = call;
    zebind->last_call = call;
    flush(zebind);
    return ZEBIND_OK;
}

struct waiting_call {
    struct call call;
    bool pending;
    json_t *reply;
    struct failure failure;
};

static void keep_reply(struct call *call, json_t *parameters, const struct failure *failure,
                       bool last)
{
    struct waiting_call *waiting = CONTAINER_OF(call, struct waiting_call, call);

    if (failure)
        waiting->failure = *failure;
    else if (last)
        waiting->reply = json_incref(parameters);
    waiting->pending = !last;
}

int connection_call(struct zebind *zebind, struct request request, json_t **reply)
{
    struct waiting_call waiting = {.call.on_reply = keep_reply, .pending = true};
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

int zebind_cancel(struct zebind *zebind)
{
    return connection_send(
        zebind, (struct request){.method = "io.zebind.Cancel", .parameters = json_object()}, NULL);
}
