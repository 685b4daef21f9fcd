/* SPDX-License-Identifier: MIT */
#include "opencl/context.h"

#include <search.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void destroy_context(void *object)
{
    cl_context context = object;

    tdestroy(context->allocations, object_drop);
    for (size_t i = 0; i < CONTEXT_LANES; i++)
        zebind_queue_free(context->lanes[i].queue);
    stage_clear(&context->stage);
    heap_clear(&context->heap);
    zebind_compiler_free(context->compiler);
    zebind_context_free(context->connection);
    free(context->properties);
}

static void dismiss_helpers(void *object)
{
    cl_context context = object;

    pthread_mutex_lock(&context->lock);
    pthread_cond_signal(&context->caller.wake);
    for (size_t i = 0; i < CONTEXT_LANES; i++)
        pthread_cond_signal(&context->lanes[i].watcher.wake);
    pthread_mutex_unlock(&context->lock);
}

const struct object_type context_type = {CL_INVALID_CONTEXT, destroy_context, dismiss_helpers};

cl_context context_new(cl_device_id device, struct zebind_context *connection)
{
    cl_context context = object_new(&context_type, sizeof *context);

    if (!context) {
        zebind_context_free(connection);
        return NULL;
    }
    context->device = device;
    context->connection = connection;
    heap_init(&context->heap, device, connection);
    context->stage = (struct stage){&context->heap, .lock = PTHREAD_MUTEX_INITIALIZER};
    pthread_mutex_init(&context->memory_lock, NULL);
    pthread_mutex_init(&context->lock, NULL);
    pthread_cond_init(&context->progress, NULL);
    pthread_cond_init(&context->caller.wake, NULL);
    for (size_t i = 0; i < CONTEXT_LANES; i++) {
        STAILQ_INIT(&context->lanes[i].running);
        pthread_cond_init(&context->lanes[i].watcher.wake, NULL);
    }
    TAILQ_INIT(&context->queues);
    STAILQ_INIT(&context->ready);
    STAILQ_INIT(&context->finished);
    STAILQ_INIT(&context->due_callbacks);
    return context;
}

cl_int context_refuse(cl_context context, cl_int status, const char *format, ...)
{
    char message[1024];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    debug("%s", message);
    if (context->listener)
        context->listener(message, NULL, 0, context->userdata);
    return status;
}

cl_int status_of_error(const struct zebind_error *error)
{
    if (error->status == ZEBIND_ERROR_SYSTEM)
        return CL_OUT_OF_HOST_MEMORY;
    if (error->status == ZEBIND_ERROR_LIMIT_EXCEEDED && strcmp(error->subject, "memory") == 0)
        return CL_MEM_OBJECT_ALLOCATION_FAILURE;
    return CL_OUT_OF_RESOURCES;
}

cl_int context_fail(cl_context context, const struct zebind_error *error)
{
    return context_refuse(context, status_of_error(error), "%s", error->message);
}

int context_compiler(cl_context context, struct zebind_compiler **compiler,
                     struct zebind_error *error)
{
    struct zebind_compiler *opened, *earlier = context->compiler;

    if (!earlier) {
        if (zebind_compiler_open(context->connection, NULL, &opened, error) < 0)
            return error->status;
        if (!atomic_compare_exchange_strong(&context->compiler, &earlier, opened))
            zebind_compiler_free(opened);
    }
    *compiler = context->compiler;
    return 0;
}

static void *run_helper(void *argument)
{
    struct helper *helper = argument;
    cl_context context = helper->context;

    pthread_setname_np(pthread_self(), "zebind-opencl");
    pthread_mutex_lock(&context->lock);
    for (;;) {
        if (helper->work(helper))
            continue;
        if (!context->object.handles)
            break;
        pthread_cond_wait(&helper->wake, &context->lock);
    }
    helper->is_alive = false;
    pthread_mutex_unlock(&context->lock);
    object_drop(context);
    return NULL;
}

bool helper_wake(struct helper *helper, cl_context context, bool (*work)(struct helper *))
{
    sigset_t all, before;
    pthread_t thread;

    if (helper->is_alive) {
        pthread_cond_signal(&helper->wake);
        return true;
    }
    helper->context = context;
    helper->work = work;
    /* The program's signals are for its own threads. */
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    helper->is_alive = pthread_create(&thread, NULL, run_helper, helper) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (helper->is_alive) {
        object_hold(context);
        pthread_detach(thread);
    }
    return helper->is_alive;
}
