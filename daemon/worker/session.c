#include "worker/session.h"

#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "core/builtin.h"

void session_init(struct session *session, uv_loop_t *loop, const struct device_list *devices,
                  struct tenant *tenant, void (*wake)(struct queue_owner *owner))
{
    *session = (struct session){
        .owner = {loop, wake},
        .tenant = tenant,
        .devices = devices,
        .contexts = XNEW_ARRAY(struct context *, devices->count + 1),
    };
}

bool session_step(struct session *session)
{
    const bool any = session->context && queues_step(session->context);

    for (size_t i = 0; i < session->queues.count; i++)
        client_queue_publish(session->queues.entries[i].object);
    return any;
}

void session_stop(struct session *session)
{
    for (size_t i = 0; i < session->devices->count; i++) {
        if (session->contexts[i]) {
            context_stop(session->contexts[i]);
            queues_abandon(session->contexts[i]);
        }
    }
    session->queue = NULL;
}

bool session_trim(struct session *session)
{
    uint64_t charged = tenant_charged_bytes(session->tenant);
    struct queue *queue;

    if (!session->context)
        return false;
    LIST_FOREACH(queue, &session->context->queues, link)
        queue_trim(queue, queue == session->queue && session->copier.window);
    return tenant_charged_bytes(session->tenant) < charged;
}

bool session_trim_after(struct session *session, const struct error *refusal)
{
    return refusal->kind == ERROR_LIMIT_EXCEEDED && !strcmp(refusal->subject, "memory") &&
           session_trim(session);
}

bool session_awaits_lease(const struct session *session)
{
    return session->ring.has_put_back || allowance_is_pending(tenant_allowance(session->tenant));
}

uint64_t session_timeout_ms(const struct session *session, const struct job_request *job)
{
    return job->timeout_ms.given ? job->timeout_ms.value
                                 : tenant_limits(session->tenant)->default_timeout_ms;
}

bool session_check_timeout(const struct session *session, const struct job_request *job,
                           struct error *error)
{
    const uint32_t longest_ms = tenant_limits(session->tenant)->max_timeout_ms;

    return job->timeout_ms.value <= longest_ms ||
           FAIL(error, ERROR_LIMIT_EXCEEDED, "timeout",
                "\"timeoutMs\" is %" PRIu64 ", and the limit is %" PRIu32, job->timeout_ms.value,
                longest_ms);
}

void session_finish(struct session *session)
{
    void *object;

    while ((object = registry_pop(&session->queues)))
        client_queue_free(object);
    while ((object = registry_pop(&session->prepared)))
        list_release(object);
    while ((object = registry_pop(&session->modules)))
        module_release(object);
    while ((object = registry_pop(&session->buffers)))
        buffer_free(object);
    free(session->addresses.entries);
    copier_close(&session->copier);
    ring_close(&session->ring, session->tenant);

    for (size_t i = 0; i < session->devices->count; i++) {
        if (session->contexts[i]) {
            builtin_unload(session->contexts[i]);
            context_free(session->contexts[i]);
        }
    }
    free(session->contexts);
}

/* A GPU that had to be left out is the likeliest cause of NoSuchDevice. */
static void add_problems(const struct session *session, struct error *error)
{
    for (size_t i = 0; error->kind == ERROR_NO_SUCH_DEVICE && i < session->devices->problem_count;
         i++)
        error_set(error, error->kind, NULL, "%s; %s", error->message,
                  session->devices->problems[i]);
}

struct device *session_find_device(const struct session *session, const char *name,
                                   struct error *error)
{
    struct near_name near = {.given = name};

    if (session->context && device_goes_by(session->context->device, name))
        return session->context->device;
    for (size_t i = 0; i < session->devices->count; i++) {
        if (device_goes_by(session->devices->devices[i], name))
            return session->devices->devices[i];
    }
    for (size_t i = 0; i < session->devices->count; i++) {
        near_name_offer(&near, session->devices->devices[i]->name);
        near_name_offer(&near, session->devices->devices[i]->gpu.product->target);
    }
    error_set(error, ERROR_NO_SUCH_DEVICE, NULL, "there is no device \"%s\"%s", SHORT_NAME(name),
              did_you_mean(&near, "\"%s\"", ""));
    add_problems(session, error);
    return NULL;
}

/* 0 if it cannot run the archive. Among devices of one class, the very product comes first. */
static int rank(const struct device *device, const struct zebin_archive *archive)
{
    const struct hw_product *product = device->gpu.product;
    const struct zebin_member *member = zebin_archive_pick(archive, product);
    int class = device->is_software ? 1 : product->discrete ? 3 : 2;

    return member ? 2 * class + (hw_product_match(product, member->target) == HW_MATCH_EXACT) : 0;
}

struct device *session_best_device(const struct session *session,
                                   const struct zebin_archive *archive, struct error *error)
{
    struct device *best = NULL;
    int best_rank = 0;

    if (session->context)
        return session->context->device;
    if (!archive && session->devices->count)
        return session->devices->devices[0];
    for (size_t i = 0; i < session->devices->count; i++) {
        int device_rank = rank(session->devices->devices[i], archive);
        if (device_rank > best_rank) {
            best = session->devices->devices[i];
            best_rank = device_rank;
        }
    }
    if (!best) {
        if (archive)
            zebin_archive_refuse(archive, NULL, error);
        else
            error_set(error, ERROR_NO_SUCH_DEVICE, NULL, "there is no device");
        add_problems(session, error);
    }
    return best;
}

static bool begin_trial(struct session *session, struct device *device, struct error *error)
{
    struct context **context = session->contexts;

    while (session->devices->devices[context - session->contexts] != device)
        context++;
    if (!*context && !(*context = context_new(device, session->tenant, error)))
        return false;
    session->queue = session->copier.queue = queue_new(*context, &session->owner, error);
    if (!session->queue)
        return false;

    session->context = *context;
    for (size_t i = 0; i < session->buffers.count; i++) {
        struct buffer *buffer = session->buffers.entries[i].object;
        if (!buffer_place(buffer, session->context, error)) {
            if (error->kind == ERROR_INVALID_JOB)
                error_set(error, error->kind, "device", "%s", error->message);
            error_add_context(error, "%s cannot take buffer \"%s\"", device->name, buffer->name);
            return false;
        }
    }
    return true;
}

bool session_choose_device(struct session *session, const char *name,
                           const struct zebin_archive *archive, struct error *error)
{
    struct device *own = session->context ? session->context->device : NULL, *named = NULL;

    if (name && !(named = session_find_device(session, name, error)))
        return false;
    if (own)
        return !named || named == own ||
               FAIL(error, ERROR_INVALID_JOB, "device",
                    "this connection uses %s; open another for %s", own->name, name);

    struct device *device = named ?: session_best_device(session, archive, error);
    return device && begin_trial(session, device, error);
}

void session_end_trial(struct session *session, bool keep)
{
    if (session->settled || !session->context)
        return;
    for (size_t i = 0; i < session->buffers.count; i++)
        buffer_settle(session->buffers.entries[i].object, keep);
    session->settled = keep;
    if (keep) {
        tenant_set_device(session->tenant, session->context->device->name);
    } else {
        copier_close(&session->copier);
        queue_close(TAKE_POINTER(session->queue));
        builtin_unload(TAKE_POINTER(session->context));
    }
}

void session_add_buffer(struct session *session, struct buffer *buffer)
{
    registry_add(&session->buffers, BY_NAME(buffer->name), buffer);
    if (buffer->address)
        registry_add(&session->addresses, BY_ID(buffer->address), buffer);
}

void session_release_buffer(struct session *session, const char *name)
{
    struct buffer *buffer = registry_remove(&session->buffers, BY_NAME(name));

    if (!buffer)
        return;
    registry_remove(&session->addresses, BY_ID(buffer->address));
    buffer_free(buffer);
}

static void offer_names(struct near_name *near, const struct registry *registry)
{
    for (size_t i = 0; registry && i < registry->count; i++)
        near_name_offer(near, registry->entries[i].key.name);
}

struct buffer *session_find_buffer(const struct session *session, const struct registry *others,
                                   const char *name, struct error *error)
{
    struct buffer *buffer = others ? registry_find(others, BY_NAME(name)) : NULL;

    if (buffer || (buffer = registry_find(&session->buffers, BY_NAME(name))))
        return buffer;

    struct near_name near = {.given = name};
    offer_names(&near, others);
    offer_names(&near, &session->buffers);
    error_set(error, ERROR_INVALID_JOB, "", "there is no buffer \"%s\"%s", name,
              did_you_mean(&near, "\"%s\"", ""));
    return NULL;
}

/* As in C, a pointer may be just past the end. */
struct buffer *session_find_address(const struct session *session, uint64_t address)
{
    struct buffer *buffer = registry_find_at_most(&session->addresses, address);

    return buffer && address - buffer->address <= buffer->size ? buffer : NULL;
}

static void *find_numbered(const struct registry *registry, const char *kind, uint64_t id,
                           struct error *error)
{
    void *object = registry_find(registry, BY_ID(id));

    if (!object)
        error_set(error, ERROR_INVALID_JOB, "", "this connection has no %s %" PRIu64, kind, id);
    return object;
}

struct module *session_find_module(const struct session *session, uint64_t id, struct error *error)
{
    return find_numbered(&session->modules, "program", id, error);
}

struct list *session_find_prepared(const struct session *session, uint64_t id, struct error *error)
{
    return find_numbered(&session->prepared, "prepared run", id, error);
}

struct client_queue *session_find_queue(const struct session *session, uint64_t id,
                                        struct error *error)
{
    return find_numbered(&session->queues, "queue", id, error);
}
