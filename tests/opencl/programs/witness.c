/* SPDX-License-Identifier: MIT */
/* An OpenCL layer that proves a program used the platform: it appends a line to the file named by
 * WITNESS_LOG for each kernel enqueued and each program created. It changes no call. */

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static cl_icd_dispatch layer;
static const cl_icd_dispatch *next;
static int log_fd = -1;

static void note(const char *event, const char *detail, cl_int status)
{
    dprintf(log_fd, "%s\t%d\t%s\n", event, status, detail);
}

static cl_int enqueue_kernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                             const size_t *offset, const size_t *global, const size_t *local,
                             cl_uint wait_count, const cl_event *waits, cl_event *event)
{
    char name[1024] = "";
    cl_int status = next->clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local,
                                                 wait_count, waits, event);

    if (status == CL_SUCCESS)
        next->clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof(name), name, NULL);
    note("kernel", name, status);
    return status;
}

static cl_program created(const char *form, cl_program program, cl_int status, cl_int *status_out)
{
    note("program", form, status);
    if (status_out)
        *status_out = status;
    return program;
}

static cl_program from_source(cl_context context, cl_uint count, const char **strings,
                              const size_t *lengths, cl_int *status_out)
{
    cl_int status;
    cl_program program = next->clCreateProgramWithSource(context, count, strings, lengths, &status);

    return created("source", program, status, status_out);
}

static cl_program from_binary(cl_context context, cl_uint count, const cl_device_id *devices,
                              const size_t *lengths, const unsigned char **binaries,
                              cl_int *statuses, cl_int *status_out)
{
    cl_int status;
    cl_program program = next->clCreateProgramWithBinary(context, count, devices, lengths, binaries,
                                                         statuses, &status);

    return created("binary", program, status, status_out);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
cl_int clGetLayerInfo(cl_layer_info name, size_t size, void *value, size_t *size_out)
{
    const cl_layer_api_version version = CL_LAYER_API_VERSION_100;

    if (name != CL_LAYER_API_VERSION || (value && size < sizeof(version)))
        return CL_INVALID_VALUE;
    if (value)
        memcpy(value, &version, sizeof(version));
    if (size_out)
        *size_out = sizeof(version);
    return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint count, const cl_icd_dispatch *target, cl_uint *count_out,
                   const cl_icd_dispatch **layer_out)
{
    const size_t known = sizeof(layer) / sizeof(void *);
    const char *path = getenv("WITNESS_LOG");

    if (!path || (log_fd = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600)) < 0)
        return CL_INVALID_VALUE;
    *count_out = count < known ? count : known;
    memcpy(&layer, target, *count_out * sizeof(void *));
    next = target;
    layer.clEnqueueNDRangeKernel = enqueue_kernel;
    layer.clCreateProgramWithSource = from_source;
    layer.clCreateProgramWithBinary = from_binary;
    *layer_out = &layer;
    return CL_SUCCESS;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
