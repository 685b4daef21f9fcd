/* SPDX-License-Identifier: MIT */
#include "worker/client_queue.h"

#include <string.h>

#include "base/alloc.h"
#include "worker/bounds.h"

/* For a task's times, and for their text in a reply. */
#define TIMES_BYTES 128

static const struct error cancelled = {ERROR_CANCELLED, "", "the queue was cancelled"};

/* It lives in its list, and so goes with it. */
struct client_task {
    struct task task;
    struct client_queue *owner;
    struct point after[];
};

struct client_queue *client_queue_new(struct context *context, struct queue_owner *owner,
                                      struct error *error)
{
    struct queue *queue = queue_new(context, owner, error);

    if (!queue)
        return NULL;

    struct client_queue *client_queue = XNEW(struct client_queue);
    client_queue->queue = queue;
    client_queue->output.limit = MAX_PRINTF_BYTES;
    client_queue->output.expense = tenant_new_expense(context->tenant);
    client_queue->times_expense = tenant_new_expense(context->tenant);
    return client_queue;
}

void client_queue_drop_times(struct client_queue *client_queue)
{
    free(TAKE_POINTER(client_queue->times));
    client_queue->time_count = 0;
    expense_settle(&client_queue->times_expense, client_queue->unended_timed * TIMES_BYTES);
}

void client_queue_free(struct client_queue *client_queue)
{
    printf_output_clear(&client_queue->output);
    diagnosis_finish(&client_queue->diagnosis);
    client_queue_drop_times(client_queue);
    free(client_queue);
}

void client_queue_release(struct client_queue *client_queue)
{
    queue_close(TAKE_POINTER(client_queue->queue));
    client_queue->released = true;
    if (!client_queue->unended)
        client_queue_free(client_queue);
}

static void on_task_ended(struct task *task)
{
    struct client_queue *client_queue = CONTAINER_OF(task, struct client_task, task)->owner;
    const struct context *context = task->list->context;
    const bool failed = task->state == TASK_FAILED;

    tenant_count_run(context->tenant, failed ? client_queue->failure.kind : ERROR_NONE,
                     task->finished);
    if (failed && task->sequence == task->queue->first_failed &&
        error_has_place(&client_queue->failure))
        client_queue->failed_command = (struct count){true, task->finished};
    if (task->timed && !failed)
        *XAPPEND(client_queue->times, client_queue->time_count) =
            (struct task_times){task->sequence, task->start_ns, task->end_ns};

    client_queue->unended_timed -= task->timed;
    if (--client_queue->unended == 0 && client_queue->released)
        client_queue_free(client_queue);
}

static bool make_room_for_times(struct client_queue *client_queue, struct error *error)
{
    const size_t count = client_queue->unended_timed + client_queue->time_count;

    if (count == MAX_UNREAD_TIMES)
        return FAIL(error, ERROR_LIMIT_EXCEEDED, "times",
                    "a queue keeps the times of %d tasks; fetch them with Wait", MAX_UNREAD_TIMES);
    return expense_raise(&client_queue->times_expense, (count + 1) * TIMES_BYTES, error);
}

uint64_t client_queue_submit(struct client_queue *client_queue, const struct task *like,
                             struct error *error)
{
    if (client_queue->refusal.kind)
        return queue_skip(client_queue->queue);
    if (like->timed && !make_room_for_times(client_queue, error))
        return 0;

    const size_t after_bytes = like->after_count * sizeof(struct point);
    struct client_task *own = list_allocate(like->list, sizeof *own + after_bytes);
    struct task *task = &own->task;

    own->owner = client_queue;
    *task = *like;
    task->after = memcpy(own->after, like->after, after_bytes);
    task->repeat = 1;
    task->linked = task->streams_printf = true;
    task->diagnosis = &client_queue->diagnosis;
    task->output = &client_queue->output;
    task->error = &client_queue->failure;
    task->ended = on_task_ended;
    if (!list_charge(task->list, error) || !queue_submit(client_queue->queue, task, error))
        return 0;

    client_queue->unended++;
    client_queue->unended_timed += task->timed;
    if (client_queue->cancelled)
        queue_stop_task(client_queue->queue, task, &cancelled);
    return task->sequence;
}

void client_queue_refuse(struct client_queue *client_queue, const struct error *reason)
{
    if (!client_queue->refusal.kind)
        client_queue->refusal = *reason;
    tenant_count_run(client_queue->queue->context->tenant, reason->kind, 0);
    queue_skip(client_queue->queue);
}

const struct error *client_queue_failure(const struct client_queue *client_queue)
{
    if (!client_queue->queue->first_failed)
        return NULL;
    return client_queue->failure.kind ? &client_queue->failure : &client_queue->refusal;
}

static struct queue_status status_of(const struct client_queue *client_queue)
{
    return (struct queue_status){client_queue->queue->ended, client_queue_has_news(client_queue)};
}

static void write_slot(struct client_queue *client_queue)
{
    const struct queue_status status = client_queue->published = status_of(client_queue);
    struct ring_slot *slot = client_queue->slot;

    atomic_store_explicit(&slot->first_failed, client_queue->queue->first_failed,
                          memory_order_relaxed);
    atomic_store_explicit(&slot->has_news, status.has_news, memory_order_relaxed);
    atomic_store_explicit(&slot->ended, status.ended, memory_order_release);
    shared_event_announce(&slot->changed);
}

void client_queue_use_slot(struct client_queue *client_queue, struct ring_slot *slot)
{
    client_queue->slot = slot;
    write_slot(client_queue);
}

void client_queue_publish(struct client_queue *client_queue)
{
    const struct queue_status now = status_of(client_queue), *then = &client_queue->published;

    if (client_queue->slot && (now.ended != then->ended || now.has_news != then->has_news))
        write_slot(client_queue);
}

void client_queue_cancel(struct client_queue *client_queue)
{
    client_queue->cancelled = true;
    queue_stop_all(client_queue->queue, &cancelled);
}
