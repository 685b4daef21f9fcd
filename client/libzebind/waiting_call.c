/* SPDX-License-Identifier: MIT */
#include "libzebind/waiting_call.h"

static void keep_last(struct call *call, json_t *parameters)
{
    struct waiting_call *waiting = CONTAINER_OF(call, struct waiting_call, call);

    json_decref(waiting->reply);
    waiting->reply = json_incref(parameters);
}

static void keep_all(struct call *call, json_t *parameters)
{
    struct waiting_call *waiting = CONTAINER_OF(call, struct waiting_call, call);

    waiting->reply = waiting->reply ?: json_array();
    if (parameters && json_array_append(waiting->reply, parameters) < 0)
        failure_set(&waiting->failure, ZEBIND_ERROR_SYSTEM, NULL, "out of memory");
}

static void stop_waiting(struct call *call, const struct zebind_error *failure)
{
    struct waiting_call *waiting = CONTAINER_OF(call, struct waiting_call, call);

    if (failure)
        waiting->failure = *failure;
    waiting->pending = false;
}

struct waiting_call waiting_call_new(bool keeps_all)
{
    return (struct waiting_call){
        .call = {.on_reply = keeps_all ? keep_all : keep_last, .on_end = stop_waiting},
        .pending = true,
    };
}

int waiting_call_finish(struct waiting_call *waiting, json_t **reply, struct zebind_error *failure)
{
    json_auto_t *kept = waiting->reply;

    if (waiting->failure.status)
        return failure_copy(failure, &waiting->failure);
    if (reply)
        *reply = TAKE_POINTER(kept);
    return ZEBIND_OK;
}
