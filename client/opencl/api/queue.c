/* SPDX-License-Identifier: MIT */
#include "opencl/api/api.h"

#define HOST_FLAGS (CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE)
#define DEVICE_FLAGS (CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT)

static cl_int check_flags(cl_command_queue_properties flags)
{
    const cl_command_queue_properties on_device =
        CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;

    if (flags & ~(HOST_FLAGS | DEVICE_FLAGS))
        return CL_INVALID_VALUE;
    if (flags & DEVICE_FLAGS)
        return (flags & on_device) == on_device ? CL_INVALID_QUEUE_PROPERTIES : CL_INVALID_VALUE;
    return CL_SUCCESS;
}

static cl_int create_queue(cl_context context, cl_device_id device,
                           const cl_queue_properties *properties, cl_command_queue_properties flags,
                           cl_command_queue *queue)
{
    static const cl_properties names[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_SIZE};
    cl_properties values[] = {flags, 0};
    size_t size;

    TRY(context_validate(context));
    if (device != context->device)
        return CL_INVALID_DEVICE;
    if (!read_properties(properties, names, values, ARRAY_SIZE(names), &size))
        return CL_INVALID_VALUE;
    TRY(check_flags(values[0]));
    if (values[1]) /* only a queue on the device has a size */
        return CL_INVALID_VALUE;
    if (!(*queue = queue_new(context, values[0])) ||
        !((*queue)->properties = duplicate(properties, size)))
        return CL_OUT_OF_HOST_MEMORY;
    (*queue)->properties_size = size;
    return CL_SUCCESS;
}

cl_command_queue clCreateCommandQueueWithProperties(cl_context context, cl_device_id device,
                                                    const cl_queue_properties *properties,
                                                    cl_int *status_out)
{
    cl_command_queue queue = NULL;
    const cl_int status = create_queue(context, device, properties, 0, &queue);

    return created(queue, status, status_out);
}

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device,
                                      cl_command_queue_properties flags, cl_int *status_out)
{
    cl_command_queue queue = NULL;
    const cl_int status = create_queue(context, device, NULL, flags, &queue);

    return created(queue, status, status_out);
}

cl_int clRetainCommandQueue(cl_command_queue queue)
{
    return object_retain(queue, &queue_type);
}

cl_int clReleaseCommandQueue(cl_command_queue queue)
{
    /* Nobody may ever wait for its commands now. */
    if (queue_validate(queue) == CL_SUCCESS && queue->object.handles == 1)
        schedule_collect_later(queue->context);
    return object_release(queue, &queue_type);
}

cl_int clGetCommandQueueInfo(cl_command_queue queue, cl_command_queue_info name, size_t room,
                             void *value, size_t *size)
{
    const struct answer answer = {room, value, size};

    TRY(queue_validate(queue));
    switch (name) {
    case CL_QUEUE_CONTEXT:
        return answer_pointer(answer, queue->context);
    case CL_QUEUE_DEVICE:
        return answer_pointer(answer, queue->context->device);
    case CL_QUEUE_REFERENCE_COUNT:
        return answer_uint(answer, queue->object.handles);
    case CL_QUEUE_PROPERTIES:
        return answer_ulong(answer, queue->flags);
    case CL_QUEUE_PROPERTIES_ARRAY:
        return answer_bytes(answer, queue->properties, queue->properties_size);
    case CL_QUEUE_DEVICE_DEFAULT:
        return answer_pointer(answer, NULL);
    case CL_QUEUE_SIZE:
        return CL_INVALID_COMMAND_QUEUE;
    default:
        return CL_INVALID_VALUE;
    }
}

/* Each command is started as soon as it can be. */
cl_int clFlush(cl_command_queue queue)
{
    return queue_validate(queue);
}

cl_int clFinish(cl_command_queue queue)
{
    TRY(queue_validate(queue));
    return schedule_finish(queue);
}

static cl_int enqueue_point(cl_command_queue queue, cl_command_type type, struct order order)
{
    TRY(check_order(queue, order));
    return enqueue_nothing(queue, type, order);
}

cl_int clEnqueueMarkerWithWaitList(cl_command_queue queue, cl_uint wait_count,
                                   const cl_event *wait_list, cl_event *event)
{
    return enqueue_point(queue, CL_COMMAND_MARKER, ORDER(false));
}

cl_int clEnqueueBarrierWithWaitList(cl_command_queue queue, cl_uint wait_count,
                                    const cl_event *wait_list, cl_event *event)
{
    return enqueue_point(queue, CL_COMMAND_BARRIER, ORDER(false));
}

cl_int clEnqueueMarker(cl_command_queue queue, cl_event *event)
{
    TRY(queue_validate(queue));
    return event ? clEnqueueMarkerWithWaitList(queue, 0, NULL, event) : CL_INVALID_VALUE;
}

cl_int clEnqueueBarrier(cl_command_queue queue)
{
    return clEnqueueBarrierWithWaitList(queue, 0, NULL, NULL);
}

cl_int clEnqueueWaitForEvents(cl_command_queue queue, cl_uint count, const cl_event *events)
{
    TRY(queue_validate(queue));
    if (!count || !events)
        return CL_INVALID_VALUE;

    const cl_int status = clEnqueueBarrierWithWaitList(queue, count, events, NULL);
    return status == CL_INVALID_EVENT_WAIT_LIST ? CL_INVALID_EVENT : status;
}
