/* SPDX-License-Identifier: MIT */
/* A task as a record. One whose counts do not fit their fields is also too long for the ring. */
#include <string.h>

#include "libzebind/task.h"

#define PUT(writer, part) ring_put(writer, &(part), sizeof(part))

static void put_kind(struct ring_writer *writer, uint64_t kind)
{
    PUT(writer, kind);
}

static void put_argument(struct ring_writer *writer, const struct zebind_argument *argument)
{
    struct ring_argument part = {.offset = argument->offset, .size = argument->size};

    switch (argument->kind) {
    case ZEBIND_ARGUMENT_NULL:
        part.kind = RING_NULL;
        break;
    case ZEBIND_ARGUMENT_BUFFER:
        part.kind = RING_BUFFER;
        memcpy(part.buffer, argument->buffer->name, sizeof part.buffer);
        break;
    case ZEBIND_ARGUMENT_ADDRESS:
        part.kind = RING_ADDRESS;
        part.offset = (uintptr_t)argument->pointer;
        break;
    case ZEBIND_ARGUMENT_VALUE:
        part.kind = RING_VALUE;
        break;
    case ZEBIND_ARGUMENT_LOCAL:
        part.kind = RING_LOCAL;
        break;
    case ZEBIND_ARGUMENT_SAMPLER:
        part.kind = RING_SAMPLER;
        part.normalized = argument->sampler.normalized;
        part.addressing = argument->sampler.addressing;
        part.filter = argument->sampler.linear;
        part.level_filter = argument->sampler.blends_levels;
        part.limits_lod = argument->sampler.limits_lod;
        part.min_lod = argument->sampler.min_lod;
        part.max_lod = argument->sampler.max_lod;
        break;
    }
    PUT(writer, part);
    if (part.kind == RING_VALUE)
        ring_put(writer, argument->pointer, argument->size);
}

static void put_launch(struct ring_writer *writer, const struct zebind_launch *launch)
{
    struct ring_dispatch part = {
        .program = launch->module->id,
        .kernel = launch->kernel,
        .dimensions = launch->dimensions,
        .argument_count = launch->argument_count,
    };

    memcpy(part.global, launch->global, sizeof part.global);
    memcpy(part.offset, launch->offset, sizeof part.offset);
    memcpy(part.local, launch->local, sizeof part.local);
    put_kind(writer, RING_DISPATCH);
    PUT(writer, part);
    for (size_t i = 0; i < launch->argument_count; i++)
        put_argument(writer, &launch->arguments[i]);
}

static struct ring_place place_of(const struct zebind_place *place)
{
    struct ring_place part = {
        .offset = place->offset,
        .row_pitch = place->row_pitch,
        .slice_pitch = place->slice_pitch,
        .level = place->level,
    };

    memcpy(part.buffer, place->buffer->name, sizeof part.buffer);
    memcpy(part.origin, place->origin, sizeof part.origin);
    return part;
}

static void put_copy(struct ring_writer *writer, const struct zebind_copy *copy)
{
    struct ring_copy part = {.to = place_of(&copy->to), .from = place_of(&copy->from)};

    memcpy(part.size, copy->size, sizeof part.size);
    put_kind(writer, RING_COPY);
    PUT(writer, part);
}

static void put_fill(struct ring_writer *writer, const struct zebind_fill *fill)
{
    struct ring_fill part = {.to = place_of(&fill->to), .pattern_bytes = fill->pattern_size};

    memcpy(part.size, fill->size, sizeof part.size);
    put_kind(writer, RING_FILL);
    PUT(writer, part);
    ring_put(writer, fill->pattern, fill->pattern_size);
}

void task_put(struct ring_writer *writer, const struct zebind_queue *queue,
              const struct zebind_task *task)
{
    const struct ring_submit submit = {
        .queue = queue->id,
        .timeout_ms = task->timeout_ms,
        .flags = (task->held ? RING_HELD : 0) | (task->times ? RING_PROFILE : 0),
        .after_count = task->after_count,
        .command_count = task->command_count,
    };

    PUT(writer, submit);
    for (size_t i = 0; i < task->after_count; i++) {
        const struct ring_point point = {task->after[i].queue->id, task->after[i].sequence};

        PUT(writer, point);
    }
    for (size_t i = 0; i < task->command_count; i++) {
        const struct zebind_command *command = &task->commands[i];

        if (command->launch)
            put_launch(writer, command->launch);
        else if (command->copy)
            put_copy(writer, command->copy);
        else
            put_fill(writer, command->fill);
    }
}
