/* Calls of any method, as JSON text. */
#include "libzebind/raw.h"

struct raw_call {
    struct call call;
    struct zebind *zebind;
    zebind_reply_callback *callback;
    void *userdata;
    json_t *reply;
};

int raw_request(struct request *request, const char *method, const char *parameters, const int *fds,
                size_t fd_count, struct zebind_error *failure)
{
    json_error_t problem;

    *request = (struct request){
        .method = method,
        .parameters = json_loads(parameters ?: "{}", 0, &problem),
        .fds = fds,
        .fd_count = fd_count,
    };
    if (!request->parameters)
        return SET_FAILURE(failure, ZEBIND_ERROR_USAGE, "the parameters are not JSON: %s",
                           problem.text);
    return ZEBIND_OK;
}

char *raw_reply(json_t *parameters)
{
    json_auto_t *object = parameters ? json_incref(parameters) : json_object();

    return text_from_json(object);
}

static int make_request(struct zebind *zebind, struct request *request, const char *method,
                        const char *parameters, const int *fds, size_t fd_count)
{
    struct zebind_error failure;

    if (!zebind)
        return ZEBIND_ERROR_SYSTEM;
    return raw_request(request, method, parameters, fds, fd_count, &failure)
               ? connection_fail(zebind, &failure)
               : ZEBIND_OK;
}

static int reply_as_text(struct zebind *zebind, json_t *parameters, char **text)
{
    *text = raw_reply(parameters);
    return *text ? ZEBIND_OK : FAIL_WITH(zebind, ZEBIND_ERROR_SYSTEM, "out of memory");
}

int raw_call(struct zebind *zebind, struct request request, char **reply)
{
    HOLD_CONNECTION(zebind);
    json_auto_t *parameters = NULL;
    int status = connection_call(zebind, request, &parameters);

    return status || !reply ? status : reply_as_text(zebind, parameters, reply);
}

int zebind_call(struct zebind *zebind, const char *method, const char *parameters, const int *fds,
                size_t fd_count, char **reply)
{
    struct request request;

    if (reply)
        *reply = NULL;

    int status = make_request(zebind, &request, method, parameters, fds, fd_count);
    if (status)
        return status;
    return raw_call(zebind, request, reply);
}

static void keep_reply(struct call *call, json_t *parameters)
{
    struct raw_call *raw = CONTAINER_OF(call, struct raw_call, call);

    json_decref(raw->reply);
    raw->reply = json_incref(parameters);
}

static void pass_reply_on(struct call *call, const struct zebind_error *failure)
{
    struct raw_call *raw = CONTAINER_OF(call, struct raw_call, call);
    CLEANUP(free) char *text = NULL;

    if (failure)
        raw->zebind->latest = *failure;
    int status = failure ? failure->status : reply_as_text(raw->zebind, raw->reply, &text);
    if (raw->callback)
        raw->callback(status, text, raw->userdata);
    json_decref(raw->reply);
    free(raw);
}

int zebind_call_submit(struct zebind *zebind, const char *method, const char *parameters,
                       const int *fds, size_t fd_count, zebind_reply_callback *callback,
                       void *userdata)
{
    struct request request;
    int status = make_request(zebind, &request, method, parameters, fds, fd_count);

    if (status)
        return status;
    struct raw_call *raw = malloc(sizeof *raw);
    if (!raw) {
        json_decref(request.parameters);
        return FAIL_WITH(zebind, ZEBIND_ERROR_SYSTEM, "out of memory");
    }
    *raw = (struct raw_call){
        .call = {.on_reply = keep_reply, .on_end = pass_reply_on},
        .zebind = zebind,
        .callback = callback,
        .userdata = userdata,
    };
    status = connection_send(zebind, request, &raw->call);
    if (status)
        free(raw);
    return status;
}
