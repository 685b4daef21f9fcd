/* SPDX-License-Identifier: MIT */
#include "opencl/event.h"

#include <stdalign.h>

static void destroy_queue(void *object)
{
    cl_command_queue queue = object;
    cl_context context = queue->context;

    pthread_mutex_lock(&context->lock);
    TAILQ_REMOVE(&context->queues, queue, link);
    if (queue->lane)
        queue->lane->users--;
    pthread_mutex_unlock(&context->lock);
    free(queue->properties);
    object_drop(context);
}

const struct object_type queue_type = {CL_INVALID_COMMAND_QUEUE, destroy_queue, NULL};

cl_command_queue queue_new(cl_context context, cl_command_queue_properties flags)
{
    cl_command_queue queue = object_new(&queue_type, sizeof *queue);

    if (!queue)
        return NULL;
    queue->context = object_hold(context);
    queue->flags = flags;
    TAILQ_INIT(&queue->unfinished);
    pthread_mutex_lock(&context->lock);
    TAILQ_INSERT_TAIL(&context->queues, queue, link);
    pthread_mutex_unlock(&context->lock);
    return queue;
}

static void destroy_event(void *object)
{
    cl_event event = object;
    cl_context context = event->context;

    command_clear(event);
    if (event->queue) {
        object_drop(event->queue);
        return;
    }
    pthread_mutex_lock(&context->lock);
    context->unset_user_events -= !event_has_finished(event);
    pthread_mutex_unlock(&context->lock);
    object_drop(context);
}

const struct object_type event_type = {CL_INVALID_EVENT, destroy_event, NULL};

static cl_event event_new(cl_context context, cl_command_type type, size_t size)
{
    cl_event event = object_new(&event_type, size);

    if (!event)
        return NULL;
    event->context = context;
    event->type = type;
    STAILQ_INIT(&event->followers);
    STAILQ_INIT(&event->callbacks);
    return event;
}

cl_event user_event_new(cl_context context)
{
    cl_event event = event_new(context, CL_COMMAND_USER, sizeof *event);

    if (!event)
        return NULL;
    object_hold(context);
    event->status = CL_SUBMITTED;
    pthread_mutex_lock(&context->lock);
    context->unset_user_events++;
    pthread_mutex_unlock(&context->lock);
    return event;
}

cl_event command_new(cl_command_queue queue, cl_command_type type, size_t details_size,
                     size_t most_used)
{
    const size_t details_at =
        align_up(sizeof(struct _cl_event) + most_used * sizeof(void *), alignof(max_align_t));
    cl_event command = event_new(queue->context, type, details_at + details_size);

    if (!command)
        return NULL;
    command->queue = object_hold(queue);
    command->status = CL_QUEUED;
    command->used = (void **)(command + 1);
    command->details = (char *)command + details_at;
    return command;
}

void command_use(cl_event command, void *object)
{
    if (object)
        command->used[command->used_count++] = object_hold(object);
}

bool command_use_if_alive(cl_event command, void *object)
{
    if (!object_hold_if_alive(object))
        return false;
    command->used[command->used_count++] = object;
    return true;
}

void command_clear(cl_event command)
{
    while (command->used_count)
        object_drop(command->used[--command->used_count]);
    while (command->edge_count)
        object_drop(command->edges[--command->edge_count].before);
    if (command->edges != &command->only_edge)
        free(TAKE_POINTER(command->edges));
    free(TAKE_POINTER(command->explanation));
}
