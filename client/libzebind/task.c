/* SPDX-License-Identifier: MIT */
#include "libzebind/task.h"

#include <stdio.h>

/* The checks return what is wrong, or NULL. */

static const char *check_buffer(const struct zebind_context *context,
                                const struct zebind_buffer *buffer)
{
    if (!buffer)
        return "a buffer is NULL";
    return buffer->context == context ? NULL : "a buffer is another context's";
}

static const char *check_bytes(const void *bytes, uint64_t size)
{
    if (size && !bytes)
        return "a value or a pattern is NULL";
    return size < STREAM_MAX_MESSAGE_BYTES ? NULL : "a value or a pattern is too long to send";
}

static const char *check_argument(const struct zebind_context *context,
                                  const struct zebind_argument *argument)
{
    switch (argument->kind) {
    case ZEBIND_ARGUMENT_NULL:
    case ZEBIND_ARGUMENT_ADDRESS:
    case ZEBIND_ARGUMENT_LOCAL:
        return NULL;
    case ZEBIND_ARGUMENT_BUFFER:
        return check_buffer(context, argument->buffer);
    case ZEBIND_ARGUMENT_VALUE:
        return check_bytes(argument->pointer, argument->size);
    case ZEBIND_ARGUMENT_SAMPLER:
        return argument->sampler.addressing <= ZEBIND_ADDRESSING_MIRRORED_REPEAT
                   ? NULL
                   : "a sampler's addressing is unknown";
    }
    return "an argument's kind is unknown";
}

static const char *check_launch(const struct zebind_context *context,
                                const struct zebind_launch *launch)
{
    const char *mistake = NULL;

    if (!launch->module || launch->module->context != context)
        return "the module is NULL, or another context's";
    if (launch->kernel >= launch->module->kernel_count)
        return "the module has no kernel with that index";
    if (launch->dimensions < 1 || launch->dimensions > 3)
        return "a launch has 1, 2 or 3 dimensions";
    for (unsigned i = 1; i < launch->dimensions; i++) {
        if (!launch->local[i] != !launch->local[0])
            return "a group's size is 0 in some dimensions, but not in all";
    }
    for (size_t i = 0; !mistake && i < launch->argument_count; i++)
        mistake = check_argument(context, &launch->arguments[i]);
    return mistake;
}

static const char *check_command(const struct zebind_context *context,
                                 const struct zebind_command *command)
{
    if (!!command->launch + !!command->copy + !!command->fill != 1)
        return "a command is exactly one of a launch, a copy and a fill";
    if (command->launch)
        return check_launch(context, command->launch);
    if (command->copy)
        return check_buffer(context, command->copy->to.buffer)
                   ?: check_buffer(context, command->copy->from.buffer);
    return check_buffer(context, command->fill->to.buffer)
               ?: check_bytes(command->fill->pattern, command->fill->pattern_size);
}

static const char *check_point(const struct zebind_context *context,
                               const struct zebind_point *point)
{
    if (!point->queue || point->queue->context != context)
        return "the queue is NULL, or another context's";
    return point->sequence <= point->queue->submitted ? NULL : "that task has not been submitted";
}

static int refuse(struct zebind_error *error, const char *list, size_t index, const char *mistake)
{
    char field[sizeof error->subject];

    snprintf(field, sizeof field, "%s[%zu]", list, index);
    return SET_FAILURE_ABOUT(error, ZEBIND_ERROR_INVALID_JOB, field, "%s", mistake);
}

int task_check(const struct zebind_context *context, const struct zebind_task *task,
               struct zebind_error *error)
{
    const char *mistake;

    for (size_t i = 0; i < task->after_count; i++) {
        if ((mistake = check_point(context, &task->after[i])))
            return refuse(error, "after", i, mistake);
    }
    for (size_t i = 0; i < task->command_count; i++) {
        if ((mistake = check_command(context, &task->commands[i])))
            return refuse(error, "commands", i, mistake);
    }
    return ZEBIND_OK;
}
