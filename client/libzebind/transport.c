/* SPDX-License-Identifier: MIT */
#include "libzebind/transport.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

#define DEFAULT_SOCKET "/run/zebind/io.zebind"

/* So that a daemon that streams without pause cannot keep the caller's loop from its other work. */
enum {
    READS_PER_EXCHANGE = 16
};

bool transport_init(struct transport *transport, const char *socket_path)
{
    const char *from_environment = secure_getenv("ZEBIND_SOCKET");

    if (!socket_path)
        socket_path = from_environment && *from_environment ? from_environment : DEFAULT_SOCKET;
    *transport = (struct transport){.socket_path = strdup(socket_path)};
    stream_init(&transport->stream, -1);
    pipeline_init(&transport->pipeline, &transport->stream, &transport->descriptors);
    return transport->socket_path;
}

void transport_adopt(struct transport *transport, int fd)
{
    *transport = (struct transport){0};
    stream_init(&transport->stream, fd);
    pipeline_init(&transport->pipeline, &transport->stream, &transport->descriptors);
}

void transport_finish(struct transport *transport)
{
    free(transport->socket_path);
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

int transport_open(struct transport *transport, struct zebind_error *failure)
{
    const bool latest_failed = transport->pipeline.latest_failed;
    int fd = open_socket(transport->socket_path);

    if (fd < 0)
        return SET_FAILURE(failure, ZEBIND_ERROR_CONNECTION, "cannot connect to %s: %m",
                           transport->socket_path);
    stream_init(&transport->stream, fd);
    pipeline_init(&transport->pipeline, &transport->stream, &transport->descriptors);
    transport->pipeline.latest_failed = latest_failed;
    transport->ended.status = ZEBIND_OK;
    transport->send_errno = 0;
    return ZEBIND_OK;
}

static void end_first_call(struct transport *transport, const struct zebind_error *failure)
{
    struct call *call = pipeline_take_first(&transport->pipeline, failure);
    bool was_in_callback = transport->in_callback;

    transport->in_callback = true;
    call->on_end(call, failure);
    transport->in_callback = was_in_callback;
}

/* transport->ended says why. */
static void fail_calls(struct transport *transport)
{
    while (!pipeline_is_empty(&transport->pipeline))
        end_first_call(transport, &transport->ended);
}

void transport_end(struct transport *transport, const struct zebind_error *reason)
{
    transport->ended = *reason;
    fail_calls(transport);
}

void transport_close(struct transport *transport)
{
    failure_set(&transport->ended, ZEBIND_ERROR_CONNECTION, NULL, "the connection was closed");
    fail_calls(transport);
    stream_finish(&transport->stream);
}

static bool is_closed(const struct transport *transport)
{
    return transport->stream.fd < 0;
}

/* Sending */

/* A daemon that has stopped reading may have left its reason, so reading goes on to the end. */
void transport_flush(struct transport *transport)
{
    if (transport->send_errno)
        return;
    enum stream_status status = pipeline_flush(&transport->pipeline);
    if (status == STREAM_ENDED || status == STREAM_FAILED) {
        transport->send_errno = status == STREAM_ENDED ? EPIPE : errno;
        shutdown(transport->stream.fd, SHUT_WR);
    }
}

int transport_send(struct transport *transport, struct request request, struct call *call,
                   struct zebind_error *failure)
{
    json_auto_t *message = json_pack(
        "{s:s, s:o, s:o*, s:o*}", "method", request.method, "parameters", request.parameters,
        "more", request.more ? json_true() : NULL, "oneway", call ? NULL : json_true());
    CLEANUP(free) char *text = text_from_json(message);

    if (transport->ended.status)
        return failure_copy(failure, &transport->ended);
    if (!text)
        return SET_FAILURE(failure, ZEBIND_ERROR_USAGE, CANNOT_BUILD);

    const size_t length = strlen(text);
    if (length >= STREAM_MAX_MESSAGE_BYTES)
        return SET_FAILURE_ABOUT(failure, ZEBIND_ERROR_LIMIT_EXCEEDED, "message-size",
                                 "the call has %zu bytes, and the limit is %d", length + 1,
                                 STREAM_MAX_MESSAGE_BYTES);
    if (request.fd_count > STREAM_MAX_FDS)
        return SET_FAILURE_ABOUT(failure, ZEBIND_ERROR_LIMIT_EXCEEDED, "descriptors",
                                 "the call has %zu descriptors, and the limit is %d",
                                 request.fd_count, STREAM_MAX_FDS);

    if (!(call ? pipeline_add(&transport->pipeline, call, TAKE_POINTER(text), request.fds,
                              request.fd_count)
               : stream_queue(&transport->stream, text, length, request.fds, request.fd_count)))
        return SET_FAILURE(failure, ZEBIND_ERROR_SYSTEM, "cannot queue the call: %m");
    transport_flush(transport);
    return ZEBIND_OK;
}

/* Receiving */

/* Their callbacks may submit more of the same, which must wait for the next exchange. */
static void end_withdrawn_calls(struct transport *transport)
{
    const struct zebind_error *reason;

    for (size_t left = pipeline_passed_calls(&transport->pipeline);
         left && (reason = pipeline_first_withdrawn(&transport->pipeline)); left--)
        end_first_call(transport, reason);
}

static void take_reply(struct transport *transport, const json_t *reply)
{
    struct call *call = pipeline_awaited(&transport->pipeline);
    json_t *parameters = json_object_get(reply, "parameters");
    const char *error = member_string(reply, "error");
    struct zebind_error failure;

    if (error)
        failure_from_reply(&failure, error, parameters);
    if (!call || !json_is_object(reply)) {
        if (error)
            transport->ended = failure;
        else
            failure_set(&transport->ended, ZEBIND_ERROR_PROTOCOL, NULL,
                        "%s sent what is not a reply", transport->socket_path ?: "the daemon");
        return;
    }

    transport->in_callback = true;
    if (call->on_reply)
        call->on_reply(call, parameters);
    transport->in_callback = false;
    /* If a callback closed the transport, that ended the call. */
    if (!is_closed(transport) && (error || !json_is_true(json_object_get(reply, "continues"))))
        end_first_call(transport, error ? &failure : NULL);
}

static void take_replies(struct transport *transport)
{
    struct stream_message message;

    while (!transport->ended.status && stream_next(&transport->stream, &message)) {
        json_auto_t *reply = json_loadb(message.text, message.length, 0, NULL);

        stream_message_finish(&message);
        end_withdrawn_calls(transport);
        if (!is_closed(transport))
            take_reply(transport, reply);
    }
}

/* Returns whether there may be more to read. */
static bool receive(struct transport *transport)
{
    enum stream_status status = stream_receive(&transport->stream);
    struct zebind_error *ended = &transport->ended;

    if (status == STREAM_FAILED)
        failure_set(ended, ZEBIND_ERROR_CONNECTION, NULL, "the connection failed: %m");
    else if (status == STREAM_ENDED && transport->send_errno && transport->send_errno != EPIPE)
        failure_set(ended, ZEBIND_ERROR_CONNECTION, NULL, "cannot send to the daemon: %s",
                    strerror(transport->send_errno));
    else if (status == STREAM_ENDED)
        failure_set(ended, ZEBIND_ERROR_CONNECTION, NULL, "the daemon closed the connection");
    take_replies(transport);
    return status == STREAM_OK && !ended->status && pipeline_awaited(&transport->pipeline);
}

void transport_exchange(struct transport *transport)
{
    transport_flush(transport);
    for (unsigned reads = 0; reads < READS_PER_EXCHANGE && receive(transport); reads++)
        continue;
    end_withdrawn_calls(transport);
    if (transport->ended.status)
        fail_calls(transport);
    else if (pipeline_holds_calls(&transport->pipeline))
        transport_flush(transport); /* the replies have made room */
}

short transport_events(const struct transport *transport)
{
    if (transport->ended.status)
        return 0;

    /* No reply will announce a withdrawn call, so ask for an event that is already true. */
    bool has_work = pipeline_first_withdrawn(&transport->pipeline) ||
                    (stream_unsent_bytes(&transport->stream) && !transport->send_errno);
    return POLLIN | (has_work ? POLLOUT : 0);
}
