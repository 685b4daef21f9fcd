#include "libzebind/connection.h"

#include <poll.h>
#include <string.h>

#include "libzebind/waiting_call.h"

const char *zebind_version(void)
{
    return ZEBIND_VERSION;
}

const char *zebind_error_message(const struct zebind *zebind)
{
    return zebind ? zebind->latest.message : "out of memory";
}

const char *zebind_error_subject(const struct zebind *zebind)
{
    return zebind ? zebind->latest.subject : "";
}

int64_t zebind_error_dispatch(const struct zebind *zebind)
{
    return zebind ? zebind->latest.command : -1;
}

struct zebind *zebind_new(const char *socket_path)
{
    struct zebind *zebind = calloc(1, sizeof *zebind);

    if (!zebind || !transport_init(&zebind->transport, socket_path)) {
        free(zebind);
        return NULL;
    }
    zebind->references = 1;
    zebind->latest.command = -1;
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
    transport_finish(&zebind->transport);
    free(zebind);
}

void zebind_free(struct zebind *zebind)
{
    if (!zebind || zebind->freed)
        return;
    zebind->freed = true;
    transport_close(&zebind->transport);
    connection_release(zebind);
}

static int connect_anew(struct zebind *zebind)
{
    struct zebind_error failure;

    transport_close(&zebind->transport);
    if (zebind->freed)
        return connection_fail(zebind, &zebind->transport.ended);
    if (transport_open(&zebind->transport, &failure))
        return connection_fail(zebind, &failure);
    zebind->pid = getpid();
    zebind->connection_number++;
    return ZEBIND_OK;
}

int zebind_connect(struct zebind *zebind)
{
    HOLD_CONNECTION(zebind);
    int status = connection_may_wait(zebind);

    if (!status)
        status = connect_anew(zebind);
    if (!status)
        zebind->transport.pipeline.latest_failed = false;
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
    if (zebind->transport.ended.status)
        return connection_fail(zebind, &zebind->transport.ended);
    return check_process(zebind);
}

int zebind_fd(struct zebind *zebind)
{
    int status = connection_ensure(zebind);

    return status ? status : zebind->transport.stream.fd;
}

int zebind_events(const struct zebind *zebind)
{
    return zebind ? transport_events(&zebind->transport) : 0;
}

int zebind_dispatch(struct zebind *zebind)
{
    HOLD_CONNECTION(zebind);
    int status = connection_may_wait(zebind);

    if (!status)
        status = connection_ensure(zebind);
    if (status)
        return status;
    transport_exchange(&zebind->transport);
    return connection_ensure(zebind);
}

int connection_may_wait(struct zebind *zebind)
{
    if (!zebind)
        return ZEBIND_ERROR_SYSTEM;
    if (zebind->transport.in_callback)
        return FAIL_WITH(zebind, ZEBIND_ERROR_USAGE, "a callback may not wait for the daemon");
    return ZEBIND_OK;
}

void connection_wait(struct zebind *zebind, const bool *pending)
{
    struct transport *transport = &zebind->transport;

    if (*pending && check_process(zebind))
        transport_end(transport, &zebind->latest);
    while (*pending) {
        struct pollfd wanted = {.fd = transport->stream.fd, .events = transport_events(transport)};

        poll(&wanted, 1, -1);
        transport_exchange(transport);
    }
}

int connection_send(struct zebind *zebind, struct request request, struct call *call)
{
    struct zebind_error failure;
    int status = connection_ensure(zebind);

    if (status) {
        json_decref(request.parameters);
        return status;
    }
    call->is_run = strcmp(request.method, "io.zebind.Run") == 0 ||
                   strcmp(request.method, "io.zebind.Replay") == 0;
    call->linked = call->is_run && json_is_true(json_object_get(request.parameters, "linked"));
    return transport_send(&zebind->transport, request, call, &failure)
               ? connection_fail(zebind, &failure)
               : ZEBIND_OK;
}

int connection_call(struct zebind *zebind, struct request request, json_t **reply)
{
    HOLD_CONNECTION(zebind);
    struct waiting_call waiting = waiting_call_new(false);
    int status = connection_may_wait(zebind);

    if (status) {
        json_decref(request.parameters);
        return status;
    }
    status = connection_send(zebind, request, &waiting.call);
    if (status)
        return status;
    connection_wait(zebind, &waiting.pending);
    return waiting_call_finish(&waiting, reply, &zebind->latest);
}

static void free_call(struct call *call, const struct zebind_error *failure UNUSED)
{
    free(call);
}

static int send_cancel(struct zebind *zebind, bool overtaking)
{
    static const char text[] = "{\"method\":\"io.zebind.Cancel\"}";
    struct call *call = calloc(1, sizeof *call);
    char *copy = call ? strdup(text) : NULL;

    if (!copy || !(overtaking ? pipeline_overtake(&zebind->transport.pipeline, call, copy)
                              : pipeline_add(&zebind->transport.pipeline, call, copy, NULL, 0))) {
        free(call);
        return FAIL_WITH(zebind, ZEBIND_ERROR_SYSTEM, "out of memory");
    }
    call->on_end = free_call;
    transport_flush(&zebind->transport);
    return ZEBIND_OK;
}

int zebind_cancel(struct zebind *zebind)
{
    int status = connection_ensure(zebind);

    if (status)
        return status;
    bool overtakes = pipeline_holds_calls(&zebind->transport.pipeline);
    status = send_cancel(zebind, true);
    /* A job that is linked to this call must find it in its proper place too. */
    return !status && overtakes ? send_cancel(zebind, false) : status;
}
