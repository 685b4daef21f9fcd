/* SPDX-License-Identifier: MIT */
#include "opencl/api/api.h"

/* `platform` is left alone if none is named. */
static cl_int read_context_properties(const cl_context_properties *list, cl_platform_id *platform,
                                      size_t *size)
{
    static const cl_properties names[] = {CL_CONTEXT_PLATFORM, CL_CONTEXT_INTEROP_USER_SYNC};
    union {
        cl_properties values[ARRAY_SIZE(names)];
        struct {
            cl_platform_id platform;
            cl_properties user_sync;
        };
    } given = {.platform = *platform};

    if (!read_properties((const cl_properties *)list, names, given.values, ARRAY_SIZE(names),
                         size) ||
        given.user_sync > CL_TRUE)
        return CL_INVALID_PROPERTY;
    *platform = given.platform;
    return platform_validate(*platform);
}

static cl_int create_context(const cl_context_properties *properties, cl_uint count,
                             const cl_device_id *devices, context_listener *listener,
                             void *userdata, cl_context *context)
{
    struct zebind_context *connection;
    struct zebind_error error;
    size_t size;

    if (!count || !devices || (userdata && !listener))
        return CL_INVALID_VALUE;
    TRY(device_validate(devices[0]));

    cl_platform_id platform = &devices[0]->platform;
    TRY(read_context_properties(properties, &platform, &size));
    for (cl_uint i = 0; i < count; i++) {
        if (devices[i] != platform->device)
            return CL_INVALID_DEVICE;
    }
    if (device_connect(platform->device, &connection, &error) < 0) {
        debug("%s", error.message);
        if (listener)
            listener(error.message, NULL, 0, userdata);
        return CL_DEVICE_NOT_AVAILABLE;
    }
    if (!(*context = context_new(platform->device, connection)) ||
        !((*context)->properties = duplicate(properties, size)))
        return CL_OUT_OF_HOST_MEMORY;
    (*context)->properties_size = size;
    (*context)->listener = listener;
    (*context)->userdata = userdata;
    return CL_SUCCESS;
}

cl_context clCreateContext(const cl_context_properties *properties, cl_uint count,
                           const cl_device_id *devices, context_listener *listener, void *userdata,
                           cl_int *status_out)
{
    cl_context context = NULL;
    const cl_int status = create_context(properties, count, devices, listener, userdata, &context);

    return created(context, status, status_out);
}

cl_context clCreateContextFromType(const cl_context_properties *properties, cl_device_type type,
                                   context_listener *listener, void *userdata, cl_int *status_out)
{
    cl_device_id device;
    cl_platform_id platform = devices_find(&device) ? &device->platform : NULL;
    size_t size;
    cl_int status = read_context_properties(properties, &platform, &size);

    if (status == CL_SUCCESS)
        status = userdata && !listener ? CL_INVALID_VALUE
                                       : clGetDeviceIDs(platform, type, 1, &device, NULL);
    if (status != CL_SUCCESS)
        return refused(status, status_out);
    return clCreateContext(properties, 1, &device, listener, userdata, status_out);
}

cl_int clRetainContext(cl_context context)
{
    return object_retain(context, &context_type);
}

cl_int clReleaseContext(cl_context context)
{
    return object_release(context, &context_type);
}

cl_int clGetContextInfo(cl_context context, cl_context_info name, size_t room, void *value,
                        size_t *size)
{
    const struct answer answer = {room, value, size};

    TRY(context_validate(context));
    switch (name) {
    case CL_CONTEXT_REFERENCE_COUNT:
        return answer_uint(answer, context->object.handles);
    case CL_CONTEXT_NUM_DEVICES:
        return answer_uint(answer, 1);
    case CL_CONTEXT_DEVICES:
        return answer_pointer(answer, context->device);
    case CL_CONTEXT_PROPERTIES:
        return answer_bytes(answer, context->properties, context->properties_size);
    default:
        return CL_INVALID_VALUE;
    }
}

cl_int clSetContextDestructorCallback(cl_context context, void (*function)(cl_context, void *),
                                      void *userdata)
{
    TRY(context_validate(context));
    return object_add_destructor(context, (object_destructor *)function, userdata);
}
