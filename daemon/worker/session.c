#include "worker/session.h"

#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/text.h"
#include "worker/prepared.h"

void session_init(struct session *session, uv_loop_t *loop, const struct device_list *devices,
                  struct tenant *tenant, void (*wake)(struct executor *executor))
{
    *session = (struct session){
        .loop = loop,
        .tenant = tenant,
        .devices = devices,
        .started = XNEW_ARRAY(bool, devices->count + 1),
        .allocator.tenant = tenant,
        .copier.executor = &session->executor,
    };
    executor_init(&session->executor, loop, &session->allocator, wake);
}

void session_stop_devices(struct session *session)
{
    for (size_t i = 0; i < session->devices->count; i++) {
        if (session->started[i])
            device_stop(session->devices->devices[i]);
    }
    executor_abandon(&session->executor);
}

bool session_trim(struct session *session)
{
    uint64_t charged = tenant_charged_bytes(session->tenant);

    for (int kind = 0; kind < LAUNCH_MEMORY_COUNT; kind++)
        memory_release(TAKE_POINTER(session->launch_memory[kind]));
    if (!session->copier.window)
        executor_trim(&session->executor);
    return tenant_charged_bytes(session->tenant) < charged;
}

void session_finish(struct session *session)
{
    void *object;

    while ((object = registry_pop(&session->prepared)))
        prepared_free(object);
    while ((object = registry_pop(&session->modules)))
        module_free(object);
    while ((object = registry_pop(&session->buffers)))
        buffer_free(object);
    copier_close(&session->copier);
    session_trim(session);
    free(session->started);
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

    for (size_t i = 0; i < session->devices->count; i++) {
        if (!strcmp(session->devices->devices[i]->name, name))
            return session->devices->devices[i];
    }
    for (size_t i = 0; i < session->devices->count; i++)
        near_name_offer(&near, session->devices->devices[i]->name);
    if (near.best)
        error_set(error, ERROR_NO_SUCH_DEVICE, NULL,
                  "there is no device \"%s\"; did you mean \"%s\"?", name, near.best);
    else
        error_set(error, ERROR_NO_SUCH_DEVICE, NULL, "there is no device \"%.100s\"", name);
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
    struct device *best = session->allocator.device;
    int best_rank = 0;

    if (best)
        return best;
    for (size_t i = 0; i < session->devices->count; i++) {
        int device_rank = rank(session->devices->devices[i], archive);
        if (device_rank > best_rank) {
            best = session->devices->devices[i];
            best_rank = device_rank;
        }
    }
    if (!best) {
        zebin_archive_refuse(archive, NULL, error);
        add_problems(session, error);
    }
    return best;
}

static bool begin_trial(struct session *session, struct device *device, struct error *error)
{
    size_t index = 0;

    while (session->devices->devices[index] != device)
        index++;
    if (!session->started[index] &&
        !device_start(device, session->loop, tenant_limits(session->tenant)->priority, error))
        return false;
    session->started[index] = true;

    session->allocator.device = device;
    for (size_t i = 0; i < session->buffers.count; i++) {
        struct buffer *buffer = (struct buffer *)session->buffers.entries[i];
        if (!buffer_begin_move(buffer, error)) {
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
    struct device *own = session->allocator.device, *named = NULL;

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
    if (session->settled || !session->allocator.device)
        return;
    for (size_t i = 0; i < session->buffers.count; i++)
        buffer_end_move((struct buffer *)session->buffers.entries[i], keep);
    session->settled = keep;
    if (keep) {
        tenant_set_device(session->tenant, session->allocator.device->name);
    } else {
        copier_close(&session->copier);
        session_trim(session);
        session->allocator.device = NULL;
    }
}

static void offer_names(struct near_name *near, const struct registry *registry)
{
    for (size_t i = 0; registry && i < registry->count; i++)
        near_name_offer(near, registry->entries[i]->name);
}

struct buffer *session_find_buffer(const struct session *session, const struct registry *others,
                                   const char *name, struct error *error)
{
    struct buffer *buffer = others ? registry_find_name(others, name) : NULL;

    if (buffer || (buffer = registry_find_name(&session->buffers, name)))
        return buffer;

    struct near_name near = {.given = name};
    offer_names(&near, others);
    offer_names(&near, &session->buffers);
    if (near.best)
        error_set(error, ERROR_INVALID_JOB, "", "there is no buffer \"%s\"; did you mean \"%s\"?",
                  name, near.best);
    else
        error_set(error, ERROR_INVALID_JOB, "", "there is no buffer \"%s\"", name);
    return NULL;
}

struct module *session_find_module(const struct session *session, uint64_t id, struct error *error)
{
    struct module *module = registry_find_id(&session->modules, id);

    if (!module)
        error_set(error, ERROR_INVALID_JOB, "", "this connection has no program %" PRIu64, id);
    return module;
}

int64_t session_ticks_to_ns(const struct session *session, uint64_t ticks)
{
    double ns = (double)ticks * NS_PER_S / (double)session->allocator.device->gpu.timestamp_hz;

    return (int64_t)MIN(ns, (double)(INT64_MAX / 2));
}

struct memory *session_launch_memory(struct session *session, enum launch_memory kind,
                                     uint64_t size, struct error *error)
{
    struct memory **kept = &session->launch_memory[kind];
    bool ours = kind >= LAUNCH_MEMORY_PRINTF;

    if (!*kept || (*kept)->span.size < size) {
        memory_release(*kept);
        *kept = memory_allocate(&session->allocator, size,
                                ours ? DEVICE_MEMORY_CONTROL : DEVICE_MEMORY_SCRATCH, 0, error);
        if (!*kept)
            return NULL;
        if (ours)
            launch_memory_reset(kind, (*kept)->span);
    }
    return memory_hold(*kept);
}
