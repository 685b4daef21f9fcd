/* SPDX-License-Identifier: MIT */
/* A task as the parameters of Submit. */
#include "libzebind/bytes.h"
#include "libzebind/image.h"
#include "libzebind/task.h"

/* Takes both, and returns the array. NULL in, or no memory, is NULL out. */
static json_t *append(json_t *array, json_t *item)
{
    if (json_array_append_new(array, item) == 0)
        return array;
    json_decref(array);
    return NULL;
}

static json_t *sizes(const uint64_t values[3], unsigned count)
{
    json_t *array = json_array();

    for (unsigned i = 0; i < count; i++)
        array = append(array, json_integer(wire_size(values[i])));
    return array;
}

static json_t *describe_argument(const struct zebind_argument *argument)
{
    switch (argument->kind) {
    case ZEBIND_ARGUMENT_BUFFER:
        return json_pack("{s:s, s:I, s:o}", "buffer", argument->buffer->name, "offset",
                         wire_size(argument->offset), "size", size_unless_zero(argument->size));
    case ZEBIND_ARGUMENT_ADDRESS:
        return json_pack("{s:I}", "address", wire_size((uintptr_t)argument->pointer));
    case ZEBIND_ARGUMENT_VALUE:
        return bytes_inline(argument->pointer, argument->size);
    case ZEBIND_ARGUMENT_LOCAL:
        return json_pack("{s:I}", "local", wire_size(argument->size));
    case ZEBIND_ARGUMENT_SAMPLER:
        return json_pack("{s:o}", "sampler", sampler_describe(&argument->sampler));
    default:
        return json_pack("{s:b}", "null", true);
    }
}

static json_t *describe_launch(const struct zebind_launch *launch)
{
    const char *kernel = zebind_kernel_name(zebind_module_kernel(launch->module, launch->kernel));
    json_t *arguments = json_array();

    for (size_t i = 0; i < launch->argument_count; i++)
        arguments = append(arguments, describe_argument(&launch->arguments[i]));
    return json_pack("{s:I, s:s, s:o, s:o, s:o, s:o}", "program", wire_size(launch->module->id),
                     "kernel", kernel, "global", sizes(launch->global, launch->dimensions),
                     "offset", sizes(launch->offset, launch->dimensions), "local",
                     launch->local[0] ? sizes(launch->local, launch->dimensions) : json_null(),
                     "args", arguments);
}

static json_t *describe_place(const struct zebind_place *place)
{
    const bool has_origin = place->origin[0] || place->origin[1] || place->origin[2];

    return json_pack("{s:s, s:o, s:o, s:o, s:o, s:o}", "buffer", place->buffer->name, "offset",
                     size_unless_zero(place->offset), "rowPitch",
                     size_unless_zero(place->row_pitch), "slicePitch",
                     size_unless_zero(place->slice_pitch), "origin",
                     has_origin ? sizes(place->origin, 3) : json_null(), "level",
                     size_unless_zero(place->level));
}

static json_t *describe_command(const struct zebind_command *command)
{
    const struct zebind_copy *copy = command->copy;
    const struct zebind_fill *fill = command->fill;

    if (command->launch)
        return json_pack("{s:o}", "dispatch", describe_launch(command->launch));
    if (copy)
        return json_pack("{s:{s:o, s:o, s:o}}", "copy", "to", describe_place(&copy->to), "from",
                         describe_place(&copy->from), "size", sizes(copy->size, 3));

    json_auto_t *pattern = bytes_inline(fill->pattern, fill->pattern_size);
    return json_pack("{s:{s:o, s:o, s:O}}", "fill", "to", describe_place(&fill->to), "size",
                     sizes(fill->size, 3), "pattern", json_object_get(pattern, "base64"));
}

json_t *task_describe(const struct zebind_queue *queue, const struct zebind_task *task)
{
    json_t *commands = json_array(), *after = json_array();

    for (size_t i = 0; i < task->command_count; i++)
        commands = append(commands, describe_command(&task->commands[i]));
    for (size_t i = 0; i < task->after_count; i++)
        after = append(after, json_pack("{s:I, s:I}", "queue", wire_size(task->after[i].queue->id),
                                        "sequence", wire_size(task->after[i].sequence)));
    return json_pack("{s:I, s:o, s:o, s:b, s:b, s:o}", "queue", wire_size(queue->id), "commands",
                     commands, "after", after, "held", task->held, "profile", task->times != NULL,
                     "timeoutMs", size_unless_zero(task->timeout_ms));
}
