/* Explain: a job is made ready as for Run, but on the null device, and its batches are read back.
 */
#include "worker/intake.h"
#include "worker/methods/methods.h"

enum {
    EXAMPLE_TIMESTAMP_HZ = 19200000,
    EXAMPLE_ADDRESS_BITS = 48,
};

struct explanation {
    struct scope scope;
    struct device *device;
    struct workspace workspace;
    struct list *list;

    struct call *call;
    size_t first_dispatch; /* of the batch that is being read */
};

static bool begin(struct call *call, struct error *error)
{
    const struct job_request *job = &call->request.job;
    struct explanation *explanation = call->state = ARENA_NEW(&call->arena, struct explanation, 1);

    explanation->scope.session = call->session;
    explanation->scope.arena = &call->arena;
    explanation->call = call;
    return !job->zebin || intake_fetch_zebin(call, job->zebin, error);
}

static void finish(struct call *call)
{
    struct explanation *explanation = call->state;
    struct context *context = explanation->scope.context;

    list_release(explanation->list);
    workspace_trim(&explanation->workspace);
    scope_finish(&explanation->scope);
    if (context) {
        context_stop(context);
        context_free(context);
    }
    if (explanation->device)
        device_close(explanation->device);
}

/* The connection's GPU if it is one of these, or another that is here, or else a typical one. */
static struct device *like_product(const struct session *session, const struct hw_product *product)
{
    if (session->context && session->context->device->gpu.product == product)
        return device_new_null(&session->context->device->gpu);
    for (size_t i = 0; i < session->devices->count; i++) {
        if (session->devices->devices[i]->gpu.product == product)
            return device_new_null(&session->devices->devices[i]->gpu);
    }
    return device_new_null(&(struct hw_gpu){
        .product = product,
        .topology = product->topology,
        .address_bits = EXAMPLE_ADDRESS_BITS,
        .timestamp_hz = EXAMPLE_TIMESTAMP_HZ,
        .max_buffer_bytes = tenant_limits(session->tenant)->memory_bytes,
    });
}

static struct device *like_named(const struct session *session, const char *name,
                                 struct error *error)
{
    const struct hw_product *product = hw_product_by_target(name);

    if (product)
        return like_product(session, product);

    const struct device *device = session_find_device(session, name, error);
    return device ? device_new_null(&device->gpu) : NULL;
}

/* The device that a Run would take; failing that, the product that the zebin is for. */
static struct device *like_best(const struct session *session, const struct zebin_archive *archive,
                                struct error *error)
{
    struct error no_device;
    const struct device *device = session_best_device(session, archive, &no_device);

    if (device && zebin_archive_pick(archive, device->gpu.product))
        return device_new_null(&device->gpu);
    for (size_t i = 0; i < archive->member_count; i++) {
        const struct hw_product *product = zebin_target_product(&archive->members[i].target);
        if (product)
            return like_product(session, product);
    }
    zebin_archive_refuse(archive, NULL, error);
    return NULL;
}

static bool make_context(struct explanation *explanation, struct error *error)
{
    if (explanation->device)
        explanation->scope.context =
            context_new(explanation->device, explanation->scope.session->tenant, error);
    return explanation->scope.context;
}

static bool use_program(struct call *call, struct error *error)
{
    struct explanation *explanation = call->state;
    const struct context *own = call->session->context;

    /* With no device there is no program, and the lookup says so. */
    if (!explanation->device && own)
        explanation->device = device_new_null(&own->device->gpu);
    if (explanation->device && !make_context(explanation, error))
        return false;
    return scope_use_program(&explanation->scope, &call->request.job, error);
}

static bool use_zebin(struct call *call, struct error *error)
{
    struct explanation *explanation = call->state;
    CLEANUP(zebin_archive_close) struct zebin_archive archive = {0};

    if (!zebin_archive_open(&archive, call->zebin.bytes, call->zebin.size, error))
        return false;
    if (!explanation->device)
        explanation->device = like_best(call->session, &archive, error);
    if (make_context(explanation, error))
        explanation->scope.module = module_new(explanation->scope.context, &archive, error);
    return explanation->scope.module;
}

static bool make_list(struct call *call, struct error *error)
{
    const struct job_request *job = &call->request.job;
    struct explanation *explanation = call->state;

    if (job->device && !(explanation->device = like_named(call->session, job->device, error)))
        return false;
    if (!(job->zebin ? use_zebin : use_program)(call, error) ||
        !intake_own_buffers(call, &explanation->scope, error))
        return false;
    explanation->list = list_of_dispatches(&explanation->scope, job, error);
    return explanation->list && list_close(explanation->list, &explanation->workspace, error);
}

/* NULL once the answer is going to be refused, and need not grow. */
static struct writer *answer_of(const struct explanation *explanation)
{
    return call_answer_may_grow(explanation->call) ? &explanation->call->answer : NULL;
}

static void begin_structure(void *context, const struct explain_item *item)
{
    const struct explanation *explanation = context;
    struct writer *writer = answer_of(explanation);

    if (!writer)
        return;
    writer_begin_object(writer, NULL);
    writer_string(writer, "kind", explain_kind_name(item->kind));
    writer_string(writer, "name", item->name);
    writer_integer(writer, "address", (int64_t)item->address);
    if (item->launch >= 0)
        writer_integer(writer, "dispatch", (int64_t)explanation->first_dispatch + item->launch);
    writer_begin_array(writer, "fields");
}

static void write_field(void *context, const struct explain_field *field)
{
    struct writer *writer = answer_of(context);

    if (!writer)
        return;
    writer_begin_object(writer, NULL);
    writer_string(writer, "name", field->name);
    writer_string(writer, "value", field->value);
    writer_end_object(writer);
}

static void end_structure(void *context)
{
    struct writer *writer = answer_of(context);

    if (!writer)
        return;
    writer_end_array(writer);
    writer_end_object(writer);
}

static bool write_answer(struct call *call, struct error *error)
{
    struct explanation *explanation = call->state;
    const struct explain_visitor visitor = {begin_structure, write_field, end_structure,
                                            explanation};
    struct writer *writer = &call->answer;

    varlink_begin_reply(writer);
    writer_string(writer, "target", explanation->device->gpu.product->target);
    writer_begin_array(writer, "structures");
    while (explanation->first_dispatch < explanation->list->count && call_answer_may_grow(call)) {
        size_t count =
            list_explain(explanation->list, explanation->first_dispatch, &visitor, error);

        if (!count)
            return false;
        explanation->first_dispatch += count;
    }
    writer_end_array(writer);
    varlink_end_reply(writer, false);
    return call_check_answer(call, "explain fewer dispatches at a time", error);
}

const struct method explain_method = {
    .name = "io.zebind.Explain",
    .schema = &explain_schema,
    .steps = {begin, make_list, write_answer},
    .finish = finish,
};
