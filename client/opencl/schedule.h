/* SPDX-License-Identifier: MIT */
/* When commands start and finish.
 *
 * All order is edges between events: a wait list, the command before in an in-order queue, the
 * latest barrier. The daemon keeps order among its own tasks, so a command for it goes as soon as
 * those before it have gone, which is usually within the call that enqueues it. A command for the
 * host, such as a read, needs those before it to have finished.
 *
 *     CL_QUEUED ──▶ ready ──┬──▶ CL_SUBMITTED, on a lane ──┬──▶ CL_COMPLETE, or an error
 *                           └──▶ CL_RUNNING, on the host ──┘
 *
 * The thread that makes a command ready starts it, and a thread that waits for a command collects
 * it from its lane. So a program that only launches and waits meets no thread of ours. A lane's
 * watcher collects what nobody waits for but something depends on, and callbacks have a thread too.
 *
 * A command fails with any event that it follows. A failure on the device also fails each new
 * command of its queue until the program has been told, since few programs look at every event. */
#pragma once

#include "opencl/event.h"

/* The arguments that every clEnqueue function ends with. */
struct order {
    cl_uint wait_count;
    const cl_event *wait_list;
    cl_event *event;
    bool blocking;
};

/* Takes the command, whatever the result. */
cl_int schedule_command(cl_event command, struct order order);

/* Returns its final status. */
cl_int schedule_wait(cl_event event);
/* Returns its present status. */
cl_int schedule_poll(cl_event event);

/* Returns any failure that the program has not been told of. */
cl_int schedule_finish(cl_command_queue queue);

cl_int schedule_set_user_event(cl_event event, cl_int status);
cl_int schedule_add_callback(cl_event event, cl_int status, event_listener *function,
                             void *userdata);

/* Finished commands hold their memory until they are collected. These collect those of all queues:
 * that have ended; when they end; or after waiting for all that no user event can be holding up. */
void schedule_collect(cl_context context);
void schedule_collect_later(cl_context context);
void schedule_drain(cl_context context);
