/* SPDX-License-Identifier: MIT */
#include "libzebind/context.h"

#include <poll.h>
#include <sys/socket.h>

#include "libzebind/description.h"
#include "libzebind/raw.h"
#include "libzebind/waiting_call.h"

/* To ask for the process's id would cost each launch a system call. */
static unsigned forks;

static void count_fork(void)
{
    forks++;
}

static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, count_fork);
}

bool context_is_inherited(const struct zebind_context *context)
{
    return context->forks != forks;
}

int context_check(struct zebind_context *context, struct zebind_error *error)
{
    if (context_is_inherited(context))
        return SET_FAILURE(error, ZEBIND_ERROR_CONNECTION,
                           "this context is the parent process's; open another");
    return context->has_ended ? failure_copy(error, &context->transport.ended) : ZEBIND_OK;
}

/* With socket_lock, which it gives up meanwhile. */
static void await_exchange(struct zebind_context *context, int timeout_ms)
{
    struct transport *transport = &context->transport;
    struct pollfd wanted = {.fd = transport->stream.fd, .events = transport_events(transport)};

    if (context->is_polled) {
        if (timeout_ms)
            pthread_cond_wait(&context->exchanged, &context->socket_lock);
        return;
    }
    context->is_polled = true;
    pthread_mutex_unlock(&context->socket_lock);
    poll(&wanted, 1, timeout_ms);
    pthread_mutex_lock(&context->socket_lock);
    transport_exchange(transport);
    context->has_ended = transport->ended.status;
    context->is_polled = false;
    pthread_cond_broadcast(&context->exchanged);
}

int context_probe(struct zebind_context *context, struct zebind_error *error)
{
    HOLD_MUTEX(&context->socket_lock);

    if (!context->has_ended)
        await_exchange(context, 0);
    return context_check(context, error);
}

int context_call(struct zebind_context *context, struct request request, json_t **reply,
                 struct zebind_error *error)
{
    struct waiting_call waiting = waiting_call_new(request.more);
    int status = context_check(context, error);

    if (status) {
        json_decref(request.parameters);
        return status;
    }

    HOLD_MUTEX(&context->socket_lock);
    status = transport_send(&context->transport, request, &waiting.call, error);
    if (status)
        return status;
    while (waiting.pending)
        await_exchange(context, -1);
    return waiting_call_finish(&waiting, reply, error);
}

/* There may be no later call to send the rest. */
static void finish_sending(struct zebind_context *context)
{
    while (stream_unsent_bytes(&context->transport.stream) && !context->has_ended)
        await_exchange(context, -1);
}

void context_release(struct zebind_context *context, json_t *parameters)
{
    const struct request request = {.method = "io.zebind.Release", .parameters = parameters};

    if (context_check(context, NULL)) {
        json_decref(parameters);
        return;
    }

    HOLD_MUTEX(&context->socket_lock);
    transport_send(&context->transport, request, NULL, NULL);
    finish_sending(context);
}

int context_wake_worker(struct zebind_context *context, struct zebind_error *error)
{
    HOLD_MUTEX(&context->socket_lock);

    if (!stream_queue(&context->transport.stream, "", 0, NULL, 0))
        return OUT_OF_MEMORY(error);
    transport_flush(&context->transport);
    finish_sending(context);
    return context_check(context, error);
}

DEFINE_CLEANUP(struct zebind_context *, zebind_context_free)

int zebind_context_open(const char *socket_path, const char *device, unsigned flags,
                        struct zebind_context **opened, struct zebind_error *error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    *opened = NULL;
    if (flags & ~ZEBIND_CONTEXT_NO_RING)
        return SET_FAILURE(error, ZEBIND_ERROR_USAGE, "a context cannot have the flags 0x%x",
                           flags);
    pthread_once(&once, watch_forks);

    CLEANUP(zebind_context_free) struct zebind_context *context = malloc(sizeof *context);
    if (!context)
        return OUT_OF_MEMORY(error);
    *context = (struct zebind_context){
        .submit_lock = PTHREAD_MUTEX_INITIALIZER,
        .wants_ring = !(flags & ZEBIND_CONTEXT_NO_RING),
        .forks = forks,
        .socket_lock = PTHREAD_MUTEX_INITIALIZER,
        .exchanged = PTHREAD_COND_INITIALIZER,
    };
    if (!transport_init(&context->transport, socket_path))
        return OUT_OF_MEMORY(error);
    int status = transport_open(&context->transport, error);
    if (status)
        return status;

    const struct request request = {.method = "io.zebind.DescribeDevice",
                                    .parameters = json_pack("{s:s?}", "device", device)};
    status = context_call(context, request, &context->description, error);
    if (!status)
        *opened = TAKE_POINTER(context);
    return status;
}

void zebind_context_free(struct zebind_context *context)
{
    if (!context)
        return;
    if (context_is_inherited(context)) {
        /* Another thread may have been halfway through changing the rest. */
        close(context->transport.stream.fd);
        return;
    }

    /* A forked child may still have the socket open. */
    shutdown(context->transport.stream.fd, SHUT_RDWR);
    transport_close(&context->transport);
    transport_finish(&context->transport);
    ring_close(&context->ring);
    json_decref(context->description);
    free(context);
}

const struct zebind_device *zebind_context_device(const struct zebind_context *context)
{
    return (const void *)json_object_get(context->description, "device");
}

json_t *context_description(const struct zebind_context *context)
{
    return context->description;
}

const char *context_socket_path(const struct zebind_context *context)
{
    return context->transport.socket_path;
}

bool context_is_connected(struct zebind_context *context)
{
    return !context_is_inherited(context) && context_probe(context, NULL) == ZEBIND_OK;
}

int zebind_context_call(struct zebind_context *context, const char *method, const char *parameters,
                        const int *fds, size_t fd_count, char **reply, struct zebind_error *error)
{
    json_auto_t *answer = NULL;
    struct request request;

    if (reply)
        *reply = NULL;

    int status = raw_request(&request, method, parameters, fds, fd_count, error);
    if (!status)
        status = context_call(context, request, &answer, error);
    if (!status && reply && !(*reply = raw_reply(answer)))
        return OUT_OF_MEMORY(error);
    return status;
}
