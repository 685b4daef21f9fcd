/* Prepare: dispatches that are checked and encoded once. */
#include "worker/bounds.h"
#include "worker/commands.h"
#include "worker/methods/methods.h"
#include "worker/reply.h"

static bool make_list(struct call *call, struct error *error)
{
    const struct job_request *job = &call->request.job;
    struct session *session = call->session;
    struct scope scope = {session, session->context, .arena = &call->arena};

    if (session->prepared.count == MAX_PREPARED_RUNS)
        return FAIL(error, ERROR_LIMIT_EXCEEDED, "prepared",
                    "a connection can have %d prepared runs; release some", MAX_PREPARED_RUNS);
    if (scope_use_program(&scope, job, error))
        call->state = list_of_dispatches(&scope, job, error);
    scope_finish(&scope);

    struct list *list = call->state;
    return list && list_close(list, &session->queue->workspace, error) &&
           list_record(list, error) && list_charge(list, error);
}

static bool keep_list(struct call *call, struct error *error UNUSED)
{
    struct registry *prepared = &call->session->prepared;
    struct list *list = TAKE_POINTER(call->state);
    struct hint_list hints = {0};

    if (call->request.job.hints)
        hints = hints_of(list, NULL, &call->arena);
    list_pin(list, true);
    registry_add(prepared, BY_ID(++prepared->last_id), list);

    varlink_begin_reply(&call->answer);
    writer_integer(&call->answer, "prepared", (int64_t)prepared->last_id);
    reply_hints(&call->answer, &hints);
    varlink_end_reply(&call->answer, false);
    return true;
}

static void drop_list(struct call *call)
{
    list_release(call->state);
}

const struct method prepare_method = {
    .name = "io.zebind.Prepare",
    .schema = &prepare_schema,
    .steps = {make_list, keep_list},
    .finish = drop_list,
};
