/* SPDX-License-Identifier: MIT */
#include "opencl/lane.h"

#include <stdio.h>

#include "opencl/checking.h"

static void print(const char *text, UNUSED void *userdata)
{
    fputs(text, stdout);
    fflush(stdout);
}

static void renew_if_failed(struct lane *lane)
{
    if (!lane->has_failed || lane->waiters)
        return;
    zebind_queue_free(TAKE_POINTER(lane->queue));
    lane->submitted = lane->collected = lane->watched = 0;
    lane->has_failed = false;
}

static struct lane *least_used_lane(cl_context context)
{
    struct lane *best = context->lanes;

    for (struct lane *lane = best; lane < context->lanes + CONTEXT_LANES; lane++) {
        renew_if_failed(lane);
        if (best->has_failed || (!lane->has_failed && lane->users < best->users))
            best = lane;
    }
    return best;
}

static int give_lane(cl_command_queue queue, struct zebind_error *error)
{
    if (!queue->lane || queue->lane->has_failed) {
        if (queue->lane)
            queue->lane->users--;
        queue->lane = least_used_lane(queue->context);
        queue->lane->users++;
    }
    if (queue->lane->queue)
        return 0;
    const struct zebind_queue_info info = {.on_printf = print,
                                           .on_finding = checking_is_on() ? checking_report : NULL};
    int status = zebind_queue_create(queue->context->connection, &info, &queue->lane->queue, error);
    if (status == ZEBIND_ERROR_UNSUPPORTED)
        checking_explain(error);
    return status;
}

/* The latest that the command follows on each other lane. Returns how many there are. */
static size_t find_points(cl_event command, struct zebind_point points[CONTEXT_LANES])
{
    size_t count = 0;

    for (size_t i = 0; i < command->edge_count; i++) {
        cl_event before = command->edges[i].before;
        size_t at = 0;

        if (!before->lane || before->lane == command->queue->lane)
            continue;
        while (at < count && points[at].queue != before->lane->queue)
            at++;
        if (at == count)
            points[count++] = (struct zebind_point){before->lane->queue, 0};
        points[at].sequence = MAX(points[at].sequence, before->sequence);
    }
    return count;
}

int lane_submit(cl_event command, struct zebind_error *error)
{
    const struct zebind_command *work = &command->work.for_daemon;
    cl_command_queue queue = command->queue;
    struct zebind_point points[CONTEXT_LANES];

    if (give_lane(queue, error) < 0)
        return error->status;

    const struct zebind_task task = {
        .commands = work,
        .command_count = work->launch || work->copy || work->fill,
        .after = points,
        .after_count = find_points(command, points),
        /* OpenCL has no time limit, so take the longest that the operator allows. */
        .timeout_ms = queue->context->device->max_timeout_ms,
        .times = queue->flags & CL_QUEUE_PROFILING_ENABLE ? &command->times : NULL,
    };
    if (zebind_queue_submit(queue->lane->queue, &task, &command->sequence, error) < 0)
        return error->status;
    command->lane = queue->lane;
    command->lane->submitted = command->sequence;
    STAILQ_INSERT_TAIL(&command->lane->running, command, link);
    return 0;
}

cl_event lane_take_ended(struct lane *lane, uint64_t sequence)
{
    cl_event first = STAILQ_FIRST(&lane->running);

    if (!first || first->sequence > sequence)
        return NULL;
    STAILQ_REMOVE_HEAD(&lane->running, link);
    lane->collected = first->sequence;
    return first;
}

void lane_give_up(struct lane *lane)
{
    lane->has_failed = true;
    zebind_queue_wait(lane->queue, lane->submitted, -1, NULL);
}
