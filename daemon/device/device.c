/* The life of a device and of its pending submission, whatever the backend. */
#include <assert.h>
#include <string.h>

#include "device/backend.h"

bool backend_fail(const struct backend *backend, int result, const char *action,
                  struct error *error)
{
    const struct device *device = &backend->device;

    if (result == -ENOMEM || result == -ENOSPC || result == -E2BIG || result == -ENOBUFS)
        return FAIL(error, ERROR_LIMIT_EXCEEDED, "deviceMemory", "%s has no memory left to %s",
                    device->name, action);
    return FAIL(error, ERROR_DEVICE_LOST, NULL, "%s (%s) failed to %s: %s", device->name,
                device->driver, action, strerror(-result));
}

bool device_start(struct device *device, uv_loop_t *loop, int priority, struct error *error)
{
    struct backend *backend = backend_of(device);

    assert(!backend->started);
    int result = backend->ops->start(backend, loop, priority);
    if (result < 0)
        return backend_fail(backend, result, "make an address space and a queue", error);

    backend_memory_init(backend);
    uv_idle_init(loop, &backend->completion);
    backend->started = true;
    return true;
}

void device_stop(struct device *device)
{
    struct backend *backend = backend_of(device);

    if (!backend->started || uv_is_closing((uv_handle_t *)&backend->completion))
        return;
    backend->ops->stop(backend);
    backend->pending = NULL;
    uv_close((uv_handle_t *)&backend->completion, NULL);
}

bool device_submit(struct device *device, struct device_submission *submission, struct error *error)
{
    struct backend *backend = backend_of(device);

    assert(!backend->pending);
    submission->error.kind = ERROR_NONE;
    submission->instruction_address = 0;
    submission->hung = submission->stopped_slowly = false;
    backend->pending = submission;
    backend->pending_finished = backend->pending_cancelled = false;

    int result = backend->ops->submit(backend);
    if (result < 0) {
        backend->pending = NULL;
        return backend_fail(backend, result, "take a batch", error);
    }
    return true;
}

void device_poll(struct device *device)
{
    struct backend *backend = backend_of(device);

    if (!backend->pending || !backend->pending_finished)
        return;

    struct device_submission *submission = TAKE_POINTER(backend->pending);
    uv_idle_stop(&backend->completion);
    backend_memory_free_retired(backend);
    submission->done(submission);
}

static void complete_on_loop(uv_idle_t *idle)
{
    device_poll(&CONTAINER_OF(idle, struct backend, completion)->device);
}

void backend_finish(struct backend *backend)
{
    struct error *outcome = &backend->pending->error;

    if (backend->pending_cancelled && outcome->kind != ERROR_DEVICE_LOST)
        error_set(outcome, ERROR_CANCELLED, NULL, "the run was cancelled");
    backend->pending_finished = true;
    uv_idle_start(&backend->completion, complete_on_loop);
}

void device_cancel(struct device *device)
{
    struct backend *backend = backend_of(device);

    if (!backend->pending || backend->pending_finished || backend->pending_cancelled)
        return;
    backend->pending_cancelled = true;
    backend->ops->cancel(backend);
}
