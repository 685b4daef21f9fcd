/* SPDX-License-Identifier: MIT */
/* Giving kernels their arguments, and running them. */
#include <inttypes.h>
#include <string.h>

#include "opencl/api/api.h"
#include "opencl/kernel.h"

/* Ids and sizes reach a kernel as 32-bit numbers. */
#define ID_LIMIT (UINT64_C(1) << 32)

/* The program's copy of a handle need not be aligned. */
static void *read_handle(const void *value)
{
    void *handle = NULL;

    if (value)
        memcpy(&handle, value, sizeof handle);
    return handle;
}

static cl_int set_value(struct parameter *parameter, size_t size, const void *value)
{
    /* With no types, a char or a short may be listed with the size of its slot. */
    const bool fits = parameter->size_is_least
                          ? size >= parameter->size || parameter->size == sizeof(uint32_t)
                          : size == parameter->size;

    if (!size || !fits)
        return CL_INVALID_ARG_SIZE;
    return value ? parameter_set_value(parameter, value, size) : CL_INVALID_ARG_VALUE;
}

static cl_int set_buffer(cl_context context, struct parameter *parameter, cl_mem buffer)
{
    struct zebind_argument argument = {.kind = ZEBIND_ARGUMENT_NULL};

    if (buffer) {
        if (memory_validate(buffer) || buffer->context != context ||
            (memory_is_image(buffer) && buffer->type != CL_MEM_OBJECT_IMAGE1D_BUFFER))
            return CL_INVALID_MEM_OBJECT;
        argument = (struct zebind_argument){ZEBIND_ARGUMENT_BUFFER, buffer->data.span.buffer,
                                            .offset = buffer->data.span.offset, buffer->size};
    }
    parameter_set(parameter, argument, buffer);
    return CL_SUCCESS;
}

static cl_int set_image(cl_context context, struct parameter *parameter, cl_mem image)
{
    if (memory_validate(image) || image->context != context || !memory_is_image(image))
        return CL_INVALID_MEM_OBJECT;
    if ((parameter_has_qualifier(parameter, "read_only") && (image->flags & CL_MEM_WRITE_ONLY)) ||
        (parameter_has_qualifier(parameter, "write_only") && (image->flags & CL_MEM_READ_ONLY)))
        return CL_INVALID_ARG_VALUE;
    parameter_set(parameter,
                  (struct zebind_argument){ZEBIND_ARGUMENT_BUFFER, .buffer = image->image.view},
                  image);
    return CL_SUCCESS;
}

static cl_int set_sampler(cl_context context, struct parameter *parameter, cl_sampler sampler)
{
    if (object_validate(sampler, &sampler_type) || sampler->context != context)
        return CL_INVALID_SAMPLER;
    parameter_set(parameter,
                  (struct zebind_argument){ZEBIND_ARGUMENT_SAMPLER, .sampler = sampler->state},
                  NULL);
    return CL_SUCCESS;
}

static cl_int set_local(struct parameter *parameter, size_t size, const void *value)
{
    if (value)
        return CL_INVALID_ARG_VALUE;
    /* oneDNN gives 0 to those of its own kernels, which have no types, that need none. */
    if (!size && member_string(parameter->description, "typeName"))
        return CL_INVALID_ARG_SIZE;
    parameter_set(parameter, (struct zebind_argument){ZEBIND_ARGUMENT_LOCAL, .size = size ?: 1},
                  NULL);
    return CL_SUCCESS;
}

/* A binary may say nothing of a parameter that its kernel never reads, whatever its kind. */
static bool is_unknown(const struct parameter *parameter)
{
    return parameter->kind == PARAMETER_VALUE && !parameter->size;
}

cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
    TRY(kernel_validate(kernel));
    if (index >= kernel->parameter_count)
        return CL_INVALID_ARG_INDEX;

    struct parameter *parameter = &kernel->parameters[index];
    cl_context context = kernel->program->context;
    if (is_unknown(parameter))
        return parameter_set_value(parameter, "", 1);
    if (parameter->kind == PARAMETER_VALUE)
        return set_value(parameter, size, value);
    if (parameter->kind == PARAMETER_LOCAL)
        return set_local(parameter, size, value);
    if (size != sizeof(void *))
        return CL_INVALID_ARG_SIZE;
    if (parameter->kind == PARAMETER_BUFFER)
        return set_buffer(context, parameter, read_handle(value));
    if (parameter->kind == PARAMETER_SAMPLER)
        return set_sampler(context, parameter, read_handle(value));
    return value ? set_image(context, parameter, read_handle(value)) : CL_INVALID_ARG_VALUE;
}

cl_int clSetKernelArgSVMPointer(cl_kernel kernel, cl_uint index, const void *pointer)
{
    TRY(kernel_validate(kernel));
    if (index >= kernel->parameter_count)
        return CL_INVALID_ARG_INDEX;

    struct parameter *parameter = &kernel->parameters[index];
    if (is_unknown(parameter))
        return parameter_set_value(parameter, "", 1);
    if (parameter->kind != PARAMETER_BUFFER)
        return CL_INVALID_ARG_VALUE;
    parameter_set(parameter,
                  (struct zebind_argument){pointer ? ZEBIND_ARGUMENT_ADDRESS : ZEBIND_ARGUMENT_NULL,
                                           .pointer = pointer},
                  NULL);
    return CL_SUCCESS;
}

/* A kernel can reach all of its context's memory, so there is nothing to note. */
cl_int clSetKernelExecInfo(cl_kernel kernel, cl_kernel_exec_info name, size_t size,
                           const void *value)
{
    TRY(kernel_validate(kernel));
    switch (name) {
    case CL_KERNEL_EXEC_INFO_SVM_PTRS:
    case CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL:
        return (value || !size) && size % sizeof(void *) == 0 ? CL_SUCCESS : CL_INVALID_VALUE;
    case CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM:
        if (!value || size != sizeof(cl_bool))
            return CL_INVALID_VALUE;
        return *(const cl_bool *)value ? CL_INVALID_OPERATION : CL_SUCCESS;
    case CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL:
    case CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL:
    case CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL:
        return value && size == sizeof(cl_bool) ? CL_SUCCESS : CL_INVALID_VALUE;
    default:
        return CL_INVALID_VALUE;
    }
}

static cl_int check_arguments(cl_context context, cl_kernel kernel)
{
    if (kernel->unsupported)
        return context_refuse(context, CL_INVALID_OPERATION, "%s", kernel->unsupported);
    for (size_t i = 0; i < kernel->parameter_count; i++) {
        if (!kernel->parameters[i].is_set)
            return context_refuse(context, CL_INVALID_KERNEL_ARGS,
                                  "argument %zu of kernel %s has not been set", i, kernel->name);
    }

    const uint64_t local_memory = kernel_local_memory(kernel);
    if (local_memory > context->device->max_local_memory)
        return context_refuse(context, CL_OUT_OF_RESOURCES,
                              "kernel %s needs %" PRIu64
                              " bytes of local memory, and the limit is %" PRIu64,
                              kernel->name, local_memory, context->device->max_local_memory);
    return CL_SUCCESS;
}

static cl_int take_range(struct zebind_launch *range, const size_t *offset, const size_t *global)
{
    if (range->dimensions < 1 || range->dimensions > 3)
        return CL_INVALID_WORK_DIMENSION;
    for (unsigned i = 0; i < range->dimensions; i++) {
        range->global[i] = global ? global[i] : 0;
        range->offset[i] = offset ? offset[i] : 0;
        if (range->global[i] >= ID_LIMIT)
            return CL_INVALID_GLOBAL_WORK_SIZE;
        if (!range_fits(range->offset[i], range->global[i], ID_LIMIT))
            return CL_INVALID_GLOBAL_OFFSET;
    }
    return CL_SUCCESS;
}

static bool is_empty(const struct zebind_launch *range)
{
    for (unsigned i = 0; i < range->dimensions; i++) {
        if (!range->global[i])
            return true;
    }
    return false;
}

static cl_int take_group_size(cl_context context, cl_kernel kernel, struct zebind_launch *range,
                              const size_t *local)
{
    const size_t *required = kernel->required_group_size;
    size_t items = 1;

    if (!local && !required[0])
        return CL_SUCCESS;
    for (unsigned i = 0; i < 3; i++) {
        const bool is_used = i < range->dimensions;
        const size_t side = is_used ? (local ?: required)[i] : 1;

        if (side > context->device->max_group_size)
            return CL_INVALID_WORK_ITEM_SIZE;
        if (required[0] && side != required[i])
            return context_refuse(context, CL_INVALID_WORK_GROUP_SIZE,
                                  "kernel %s requires groups of %zux%zux%zu", kernel->name,
                                  required[0], required[1], required[2]);
        if (!side || (range->global[i] % side && !kernel->allows_non_uniform_groups))
            return context_refuse(context, CL_INVALID_WORK_GROUP_SIZE,
                                  "for kernel %s, a local size of %zu must divide the global size "
                                  "of %" PRIu64,
                                  kernel->name, side, range->global[i]);
        range->local[i] = is_used ? side : 0;
        items *= side;
    }
    if (items > kernel->max_group_size)
        return context_refuse(context, CL_INVALID_WORK_GROUP_SIZE,
                              "kernel %s can have %zu work items in a group, not %zu", kernel->name,
                              kernel->max_group_size, items);
    return CL_SUCCESS;
}

static cl_int launch(cl_command_queue queue, cl_command_type type, cl_kernel kernel,
                     cl_uint dimensions, const size_t *offset, const size_t *global,
                     const size_t *local, struct order order)
{
    struct zebind_launch range = {.dimensions = dimensions};

    TRY(check_order(queue, order));
    TRY(kernel_validate(kernel));
    if (kernel->program->context != queue->context)
        return CL_INVALID_CONTEXT;
    TRY(take_range(&range, offset, global));
    TRY(check_arguments(queue->context, kernel));
    if (is_empty(&range))
        return enqueue_nothing(queue, type, order);
    TRY(take_group_size(queue->context, kernel, &range, local));
    return enqueue_launch(queue, type, kernel, &range, order);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                              const size_t *offset, const size_t *global, const size_t *local,
                              cl_uint wait_count, const cl_event *wait_list, cl_event *event)
{
    return launch(queue, CL_COMMAND_NDRANGE_KERNEL, kernel, dimensions, offset, global, local,
                  ORDER(false));
}

cl_int clEnqueueTask(cl_command_queue queue, cl_kernel kernel, cl_uint wait_count,
                     const cl_event *wait_list, cl_event *event)
{
    const size_t one = 1;

    return launch(queue, CL_COMMAND_TASK, kernel, 1, NULL, &one, &one, ORDER(false));
}
