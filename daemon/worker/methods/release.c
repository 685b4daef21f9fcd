/* SPDX-License-Identifier: MIT */
/* Release. What a task or a view still uses loses only its name. What a prepared run uses is
 * refused, since clients count on that. */
#include "worker/methods/methods.h"

/* Takes NULL for the pins of what was not found. */
static bool check_free(const unsigned *pins, const char *list, size_t index, struct error *error)
{
    if (pins && !*pins)
        return true;
    if (pins)
        error_set(error, ERROR_INVALID_JOB, "", "a prepared run uses it; release that too");
    error_nest_field(error, "%s[%zu]", list, index);
    return false;
}

static bool check_programs_and_buffers(const struct call *call, struct error *error)
{
    static const unsigned none = 0;
    const struct release_request *request = &call->request.release;

    for (size_t i = 0; i < request->programs.count; i++) {
        const struct module *module =
            session_find_module(call->session, request->programs.items[i].value, error);

        if (!check_free(module ? &module->pins : NULL, "programs", i, error))
            return false;
    }
    for (size_t i = 0; i < request->buffers.count; i++) {
        const struct buffer *buffer =
            session_find_buffer(call->session, NULL, request->buffers.items[i], error);
        const unsigned *pins = buffer && buffer->view ? &buffer->view->pins : &none;

        if (!check_free(buffer ? pins : NULL, "buffers", i, error))
            return false;
    }
    return true;
}

static bool check_prepared_and_queues(const struct call *call, struct error *error)
{
    const struct release_request *request = &call->request.release;

    for (size_t i = 0; i < request->prepared.count; i++) {
        if (!session_find_prepared(call->session, request->prepared.items[i].value, error))
            return check_free(NULL, "prepared", i, error);
    }
    for (size_t i = 0; i < request->queues.count; i++) {
        if (!session_find_queue(call->session, request->queues.items[i].value, error))
            return check_free(NULL, "queues", i, error);
    }
    return true;
}

static void pin_prepared(const struct call *call, bool pinned)
{
    const struct release_request *request = &call->request.release;

    for (size_t i = 0; i < request->prepared.count; i++)
        list_pin(registry_find(&call->session->prepared, BY_ID(request->prepared.items[i].value)),
                 pinned);
}

/* The prepared runs that go with this call do not count. */
static bool check(struct call *call, struct error *error)
{
    if (!check_prepared_and_queues(call, error))
        return false;
    pin_prepared(call, false);
    bool are_free = check_programs_and_buffers(call, error);
    pin_prepared(call, true);
    return are_free;
}

/* What is named twice is gone the second time. */
static bool release(struct call *call, struct error *error UNUSED)
{
    const struct release_request *request = &call->request.release;
    struct session *session = call->session;

    for (size_t i = 0; i < request->prepared.count; i++)
        list_release(registry_remove(&session->prepared, BY_ID(request->prepared.items[i].value)));
    for (size_t i = 0; i < request->programs.count; i++)
        module_release(registry_remove(&session->modules, BY_ID(request->programs.items[i].value)));
    for (size_t i = 0; i < request->buffers.count; i++)
        session_release_buffer(session, request->buffers.items[i]);
    for (size_t i = 0; i < request->queues.count; i++) {
        struct client_queue *queue =
            registry_remove(&session->queues, BY_ID(request->queues.items[i].value));

        if (queue)
            client_queue_release(queue);
    }
    return true;
}

const struct method release_method = {
    .name = "io.zebind.Release",
    .schema = &release_schema,
    .steps = {check, release},
};
