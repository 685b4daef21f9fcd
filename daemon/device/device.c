/* The life of a device, its queues and their pending submissions, whatever the backend. */
#include <assert.h>
#include <string.h>

#include "base/alloc.h"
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

bool device_start(struct device *device, struct device_sharing sharing, struct error *error)
{
    struct backend *backend = backend_of(device);

    assert(!backend->started);
    backend->sharing = sharing;
    int result = backend->ops->start(backend, sharing.priority);
    if (result < 0)
        return backend_fail(backend, result, "make an address space", error);

    backend_memory_init(backend);
    LIST_INIT(&backend->queues);
    backend->started = true;
    return true;
}

void device_stop(struct device *device)
{
    struct backend *backend = backend_of(device);
    struct device_queue *queue;

    /* All are told first, so that the waits for them overlap. */
    LIST_FOREACH(queue, &backend->queues, link)
        device_cancel(queue);
    while (!LIST_EMPTY(&backend->queues))
        device_queue_free(LIST_FIRST(&backend->queues));
    backend->ops->stop(backend);
}

void device_close(struct device *device)
{
    struct backend *backend = backend_of(device);

    if (backend->started)
        backend_memory_finish(backend);
    backend->ops->destroy(backend);
}

struct device_queue *device_queue_new(struct device *device, uv_loop_t *loop, struct error *error)
{
    struct backend *backend = backend_of(device);
    CLEANUP(free) struct device_queue *queue = xcalloc(1, backend->ops->queue_bytes);

    queue->backend = backend;
    int result = backend->ops->open_queue(queue, loop);
    if (result < 0) {
        backend_fail(backend, result, "make a queue", error);
        return NULL;
    }
    uv_idle_init(loop, &queue->completion);
    LIST_INSERT_HEAD(&backend->queues, queue, link);
    return TAKE_POINTER(queue);
}

static void on_handle_closed(uv_handle_t *handle)
{
    struct device_queue *queue = handle->data;

    if (--queue->closing_handles == 0)
        free(queue);
}

void backend_close_handle(struct device_queue *queue, uv_handle_t *handle)
{
    handle->data = queue;
    queue->closing_handles++;
    uv_close(handle, on_handle_closed);
}

static void count_submissions(const struct backend *backend, int change)
{
    if (backend->sharing.busy_count && !backend->device.is_software)
        *backend->sharing.busy_count += change;
}

void device_queue_trim(struct device_queue *queue)
{
    if (queue->backend->ops->trim_queue)
        queue->backend->ops->trim_queue(queue);
}

void device_queue_free(struct device_queue *queue)
{
    if (queue->pending)
        count_submissions(queue->backend, -1);
    device_cancel(queue);
    queue->backend->ops->close_queue(queue);
    LIST_REMOVE(queue, link);
    backend_close_handle(queue, (uv_handle_t *)&queue->completion);
    backend_memory_free_retired(queue->backend);
}

bool device_submit(struct device_queue *queue, struct device_submission *submission,
                   struct error *error)
{
    struct backend *backend = queue->backend;

    assert(!queue->pending);
    submission->error.kind = ERROR_NONE;
    submission->place.instruction_address = 0;
    submission->location.storage = SOFT_STORAGE_NONE;
    submission->hung = submission->stopped_slowly = false;
    queue->pending = submission;
    queue->pending_number = ++backend->submission_count;
    queue->pending_finished = queue->pending_cancelled = false;

    int result = backend->ops->submit(queue);
    if (result < 0) {
        queue->pending = NULL;
        return backend_fail(backend, result, "take a batch", error);
    }
    count_submissions(backend, 1);
    return true;
}

void device_poll(struct device_queue *queue)
{
    if (!queue->pending || !queue->pending_finished)
        return;

    struct device_submission *submission = TAKE_POINTER(queue->pending);
    count_submissions(queue->backend, -1);
    uv_idle_stop(&queue->completion);
    backend_memory_free_retired(queue->backend);
    submission->done(submission);
}

static void complete_on_loop(uv_idle_t *idle)
{
    device_poll(CONTAINER_OF(idle, struct device_queue, completion));
}

void backend_finish(struct device_queue *queue)
{
    struct error *outcome = &queue->pending->error;

    if (queue->pending_cancelled && outcome->kind != ERROR_DEVICE_LOST)
        error_set(outcome, ERROR_CANCELLED, NULL, "the run was cancelled");
    queue->pending_finished = true;
    uv_idle_start(&queue->completion, complete_on_loop);
}

void device_cancel(struct device_queue *queue)
{
    if (!queue->pending || queue->pending_finished || queue->pending_cancelled)
        return;
    queue->pending_cancelled = true;
    queue->backend->ops->cancel(queue);
}
