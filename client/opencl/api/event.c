/* SPDX-License-Identifier: MIT */
#include "opencl/api/api.h"

cl_event clCreateUserEvent(cl_context context, cl_int *status_out)
{
    if (context_validate(context))
        return refused(CL_INVALID_CONTEXT, status_out);

    cl_event event = user_event_new(context);
    return created(event, event ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY, status_out);
}

cl_int clSetUserEventStatus(cl_event event, cl_int status)
{
    if (event_validate(event) || event->queue)
        return CL_INVALID_EVENT;
    return status > CL_COMPLETE ? CL_INVALID_VALUE : schedule_set_user_event(event, status);
}

cl_int clRetainEvent(cl_event event)
{
    return object_retain(event, &event_type);
}

cl_int clReleaseEvent(cl_event event)
{
    return object_release(event, &event_type);
}

cl_int clWaitForEvents(cl_uint count, const cl_event *events)
{
    cl_int status = CL_SUCCESS;

    if (!count || !events)
        return CL_INVALID_VALUE;
    for (cl_uint i = 0; i < count; i++) {
        TRY(event_validate(events[i]));
        if (events[i]->context != events[0]->context)
            return CL_INVALID_CONTEXT;
    }
    /* The last is likely to end last. */
    while (count--) {
        if (schedule_wait(events[count]) < 0)
            status = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    }
    return status;
}

cl_int clSetEventCallback(cl_event event, cl_int status, event_listener *function, void *userdata)
{
    TRY(event_validate(event));
    if (!function || (status != CL_SUBMITTED && status != CL_RUNNING && status != CL_COMPLETE))
        return CL_INVALID_VALUE;
    return schedule_add_callback(event, status, function, userdata);
}

cl_int clGetEventInfo(cl_event event, cl_event_info name, size_t room, void *value, size_t *size)
{
    const struct answer answer = {room, value, size};

    TRY(event_validate(event));
    switch (name) {
    case CL_EVENT_COMMAND_QUEUE:
        return answer_pointer(answer, event->queue);
    case CL_EVENT_CONTEXT:
        return answer_pointer(answer, event->context);
    case CL_EVENT_COMMAND_TYPE:
        return answer_uint(answer, event->type);
    case CL_EVENT_COMMAND_EXECUTION_STATUS:
        return answer_uint(answer, schedule_poll(event));
    case CL_EVENT_REFERENCE_COUNT:
        return answer_uint(answer, event->object.handles);
    default:
        return CL_INVALID_VALUE;
    }
}

cl_int clGetEventProfilingInfo(cl_event event, cl_profiling_info name, size_t room, void *value,
                               size_t *size)
{
    const struct answer answer = {room, value, size};

    TRY(event_validate(event));
    if (!event->queue || !(event->queue->flags & CL_QUEUE_PROFILING_ENABLE) ||
        schedule_poll(event) != CL_COMPLETE)
        return CL_PROFILING_INFO_NOT_AVAILABLE;

    /* The daemon knows how long a task took better than it knows when. */
    const uint64_t start_ns = MAX(event->times.start_ns, event->submitted_ns);
    switch (name) {
    case CL_PROFILING_COMMAND_QUEUED:
        return answer_ulong(answer, event->queued_ns);
    case CL_PROFILING_COMMAND_SUBMIT:
        return answer_ulong(answer, event->submitted_ns);
    case CL_PROFILING_COMMAND_START:
        return answer_ulong(answer, start_ns);
    case CL_PROFILING_COMMAND_END:
    case CL_PROFILING_COMMAND_COMPLETE:
        return answer_ulong(answer, start_ns + (event->times.end_ns - event->times.start_ns));
    default:
        return CL_INVALID_VALUE;
    }
}
