/* SPDX-License-Identifier: MIT */
#include "opencl/commands.h"

#include <string.h>

struct copy {
    struct place to, from;
    struct box box;
    struct zebind_copy for_daemon;
};

struct fill {
    struct place to;
    struct box box;
    uint8_t pattern[MAX_PATTERN_BYTES];
    struct zebind_fill for_daemon;
};

cl_int enqueue_nothing(cl_command_queue queue, cl_command_type type, struct order order)
{
    cl_event command = command_new(queue, type, 0, 0);

    return command ? schedule_command(command, order) : CL_OUT_OF_HOST_MEMORY;
}

static int copy_on_host(cl_event command, struct zebind_error *error)
{
    const struct copy *copy = command->details;

    return transfer_copy(&command->context->stage, copy->to, copy->from, copy->box, error);
}

cl_int enqueue_copy(cl_command_queue queue, cl_command_type type, struct operand to,
                    struct operand from, struct box box, struct order order)
{
    const struct span *a = &to.place.span, *b = &from.place.span;
    cl_event command = command_new(queue, type, sizeof(struct copy), 2);

    if (!command)
        return CL_OUT_OF_HOST_MEMORY;
    command_use(command, to.owner);
    command_use(command, from.owner);
    if (!box.width)
        return schedule_command(command, order);

    struct copy *copy = command->details;
    *copy = (struct copy){
        to.place,
        from.place,
        box,
        {place_for_daemon(to.place),
         place_for_daemon(from.place),
         {box.width, box.rows, box.slices}},
    };
    if (!a->buffer || !b->buffer || (queue->context->device->is_software && a->host && b->host))
        command->work.on_host = copy_on_host;
    else
        command->work.for_daemon.copy = &copy->for_daemon;
    return schedule_command(command, order);
}

static int fill_on_host(cl_event command, UNUSED struct zebind_error *error)
{
    const struct fill *fill = command->details;

    transfer_fill(fill->to, fill->box, fill->pattern, fill->for_daemon.pattern_size);
    return 0;
}

cl_int enqueue_fill(cl_command_queue queue, cl_command_type type, struct operand to, struct box box,
                    const void *pattern, size_t pattern_bytes, struct order order)
{
    const struct span *span = &to.place.span;

    if (!box.width)
        return enqueue_nothing(queue, type, order);

    cl_event command = command_new(queue, type, sizeof(struct fill), 1);
    if (!command)
        return CL_OUT_OF_HOST_MEMORY;
    command_use(command, to.owner);

    struct fill *fill = command->details;
    fill->to = to.place;
    fill->box = box;
    memcpy(fill->pattern, pattern, pattern_bytes);
    fill->for_daemon = (struct zebind_fill){place_for_daemon(to.place),
                                            {box.width, box.rows, box.slices},
                                            fill->pattern,
                                            pattern_bytes};
    if (!span->buffer || (queue->context->device->is_software && span->host))
        command->work.on_host = fill_on_host;
    else
        command->work.for_daemon.fill = &fill->for_daemon;
    return schedule_command(command, order);
}
