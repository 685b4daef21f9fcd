#include "worker/prepared.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "worker/bounds.h"
#include "worker/methods.h"
#include "worker/reply.h"

struct prepared *prepared_find(const struct session *session, uint64_t id, struct error *error)
{
    struct prepared *prepared = registry_find_id(&session->prepared, id);

    if (!prepared)
        error_set(error, ERROR_INVALID_JOB, "", "this connection has no prepared run %" PRIu64, id);
    return prepared;
}

void prepared_count_uses(const struct prepared *prepared, int change)
{
    for (const struct use *use = prepared->plan.buffers; use; use = use->next)
        use->entry->users += change;
    for (const struct use *use = prepared->plan.modules; use; use = use->next)
        use->entry->users += change;
}

static void discard(struct prepared *prepared)
{
    memory_release(prepared->recording.memory);
    plan_finish(&prepared->plan);
    free(prepared);
}

void prepared_free(struct prepared *prepared)
{
    prepared_count_uses(prepared, -1);
    tenant_refund(prepared->tenant, prepared->arena.used_bytes);
    arena_finish(&prepared->arena);
    discard(prepared);
}

static bool plan_and_record(struct call *call, struct error *error)
{
    const struct job_request *job = &call->request.job;
    struct session *session = call->session;
    struct device *device = session->allocator.device;
    struct scope scope = {session, device ? &device->gpu : NULL, .arena = &call->arena};

    if (session->prepared.count == MAX_PREPARED_RUNS)
        return FAIL(error, ERROR_LIMIT_EXCEEDED, "prepared",
                    "a connection can have %d prepared runs; release some", MAX_PREPARED_RUNS);

    struct prepared *prepared = call->state = XNEW(struct prepared);
    return scope_use_program(&scope, job, error) &&
           plan_dispatches(&prepared->plan, &scope, job, error) &&
           plan_provide_memory(&prepared->plan, NULL, session, error) &&
           recording_make(&prepared->recording, prepared->plan.launches, prepared->plan.count,
                          &session->allocator, &call->arena, error);
}

static bool keep(struct call *call, struct error *error)
{
    struct session *session = call->session;
    struct prepared *prepared = call->state;
    struct hint_list hints = {0};

    if (call->request.job.hints)
        hints = plan_hints(&prepared->plan, NULL, &call->arena);
    if (!tenant_charge(session->tenant, call->arena.used_bytes, error))
        return false;

    /* The launches refer to the request, so they take the call's arena with them. */
    prepared->arena = call->arena;
    call->arena = (struct arena){0};
    call->state = NULL;
    prepared->tenant = session->tenant;
    prepared->entry.id = ++session->last_prepared_id;
    prepared_count_uses(prepared, +1);
    registry_add(&session->prepared, &prepared->entry);

    varlink_begin_reply(&call->answer);
    writer_integer(&call->answer, "prepared", (int64_t)prepared->entry.id);
    reply_hints(&call->answer, &hints);
    varlink_end_reply(&call->answer, false);
    return true;
}

static void drop(struct call *call)
{
    discard(call->state);
}

const struct method prepare_method = {
    .name = "io.zebind.Prepare",
    .schema = &prepare_schema,
    .steps = {plan_and_record, keep},
    .finish = drop,
};
