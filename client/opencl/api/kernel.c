/* SPDX-License-Identifier: MIT */
/* Making and describing kernels. */
#include "opencl/kernel.h"

#include <string.h>

#include "opencl/api/api.h"

static cl_kernel give_kernel(cl_kernel kernel, cl_int *status_out)
{
    return created(kernel, kernel ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY, status_out);
}

cl_kernel clCreateKernel(cl_program program, const char *name, cl_int *status_out)
{
    json_t *kernel;
    size_t i;

    if (program_validate(program))
        return refused(CL_INVALID_PROGRAM, status_out);

    CLEANUP(object_drop) struct executable *executable = program_executable(program);
    if (!executable)
        return refused(CL_INVALID_PROGRAM_EXECUTABLE, status_out);
    if (!name)
        return refused(CL_INVALID_VALUE, status_out);
    json_array_foreach(executable->kernels, i, kernel) {
        if (strcmp(member_string(kernel, "name") ?: "", name) == 0)
            return give_kernel(kernel_new(program, executable, i), status_out);
    }
    return refused(CL_INVALID_KERNEL_NAME, status_out);
}

cl_int clCreateKernelsInProgram(cl_program program, cl_uint room, cl_kernel *kernels,
                                cl_uint *count_out)
{
    TRY(program_validate(program));

    CLEANUP(object_drop) struct executable *executable = program_executable(program);
    if (!executable)
        return CL_INVALID_PROGRAM_EXECUTABLE;

    const size_t count = json_array_size(executable->kernels);
    if (kernels && room < count)
        return CL_INVALID_VALUE;
    for (size_t i = 0; kernels && i < count; i++) {
        if (!(kernels[i] = kernel_new(program, executable, i))) {
            while (i)
                object_drop(kernels[--i]);
            return CL_OUT_OF_HOST_MEMORY;
        }
    }
    if (count_out)
        *count_out = count;
    return CL_SUCCESS;
}

cl_kernel clCloneKernel(cl_kernel kernel, cl_int *status_out)
{
    if (kernel_validate(kernel))
        return refused(CL_INVALID_KERNEL, status_out);
    return give_kernel(kernel_clone(kernel), status_out);
}

cl_int clRetainKernel(cl_kernel kernel)
{
    return object_retain(kernel, &kernel_type);
}

cl_int clReleaseKernel(cl_kernel kernel)
{
    return object_release(kernel, &kernel_type);
}

cl_int clGetKernelInfo(cl_kernel kernel, cl_kernel_info name, size_t room, void *value,
                       size_t *size)
{
    const struct answer answer = {room, value, size};

    TRY(kernel_validate(kernel));
    switch (name) {
    case CL_KERNEL_FUNCTION_NAME:
        return answer_text(answer, kernel->name);
    case CL_KERNEL_NUM_ARGS:
        return answer_uint(answer, kernel->parameter_count);
    case CL_KERNEL_REFERENCE_COUNT:
        return answer_uint(answer, kernel->object.handles);
    case CL_KERNEL_CONTEXT:
        return answer_pointer(answer, kernel->program->context);
    case CL_KERNEL_PROGRAM:
        return answer_pointer(answer, kernel->program);
    case CL_KERNEL_ATTRIBUTES:
        return answer_text(answer, member_string(kernel->description, "attributes") ?: "");
    default:
        return CL_INVALID_VALUE;
    }
}

static cl_int check_kernel_and_device(cl_kernel kernel, cl_device_id device)
{
    TRY(kernel_validate(kernel));
    return !device || device == kernel->program->context->device ? CL_SUCCESS : CL_INVALID_DEVICE;
}

static size_t required_items(cl_kernel kernel)
{
    const size_t *size = kernel->required_group_size;

    return size[0] * size[1] * size[2];
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device,
                                cl_kernel_work_group_info name, size_t room, void *value,
                                size_t *size)
{
    const struct answer answer = {room, value, size};

    TRY(check_kernel_and_device(kernel, device));
    switch (name) {
    case CL_KERNEL_WORK_GROUP_SIZE:
        return answer_ulong(answer, kernel->max_group_size);
    case CL_KERNEL_COMPILE_WORK_GROUP_SIZE:
        return answer_bytes(answer, kernel->required_group_size,
                            sizeof kernel->required_group_size);
    case CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE:
        return answer_ulong(answer, kernel->simd);
    case CL_KERNEL_LOCAL_MEM_SIZE:
        return answer_ulong(answer, kernel_local_memory(kernel));
    case CL_KERNEL_PRIVATE_MEM_SIZE:
        return answer_ulong(answer, member_integer(kernel->description, "privateMemory", 0));
    case CL_KERNEL_SPILL_MEM_SIZE_INTEL:
        return answer_ulong(answer, member_integer(kernel->description, "spill", 0));
    default:
        return CL_INVALID_VALUE;
    }
}

static cl_int answer_size_for_count(cl_kernel kernel, size_t count, struct answer answer)
{
    const size_t required = required_items(kernel);
    size_t size[3] = {0};

    if (required && div_round_up(required, kernel->simd) == count)
        memcpy(size, kernel->required_group_size, sizeof size);
    else if (!required && count && count <= kernel->max_group_size / kernel->simd)
        memcpy(size, (size_t[]){count * kernel->simd, 1, 1}, sizeof size);

    /* The room that is given says how many dimensions are wanted. */
    const size_t dimensions = answer.value ? CLAMP(answer.room / sizeof *size, 1, 3) : 3;
    return answer_bytes(answer, size, dimensions * sizeof *size);
}

cl_int clGetKernelSubGroupInfo(cl_kernel kernel, cl_device_id device, cl_kernel_sub_group_info name,
                               size_t input_size, const void *input, size_t room, void *value,
                               size_t *size)
{
    const struct answer answer = {room, value, size};
    const size_t *numbers = input;
    const size_t count =
        input && input_size % sizeof *numbers == 0 ? input_size / sizeof *numbers : 0;
    size_t items = 1;

    TRY(check_kernel_and_device(kernel, device));
    switch (name) {
    case CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE:
        return count && count <= 3 ? answer_ulong(answer, kernel->simd) : CL_INVALID_VALUE;
    case CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE:
        if (!count || count > 3)
            return CL_INVALID_VALUE;
        for (size_t i = 0; i < count; i++)
            items *= numbers[i];
        return answer_ulong(answer, div_round_up(items, kernel->simd));
    case CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT:
        return count == 1 ? answer_size_for_count(kernel, *numbers, answer) : CL_INVALID_VALUE;
    case CL_KERNEL_MAX_NUM_SUB_GROUPS:
        return answer_ulong(answer, div_round_up(kernel->max_group_size, kernel->simd));
    case CL_KERNEL_COMPILE_NUM_SUB_GROUPS:
        return answer_ulong(answer, 0);
    case CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL:
        return answer_ulong(answer, member_integer(kernel->description, "requiredSubGroupSize", 0));
    default:
        return CL_INVALID_VALUE;
    }
}

static cl_kernel_arg_address_qualifier address_space(const struct parameter *parameter)
{
    if (parameter_has_qualifier(parameter, "constant"))
        return CL_KERNEL_ARG_ADDRESS_CONSTANT;
    if (parameter->kind == PARAMETER_BUFFER || parameter->kind == PARAMETER_IMAGE)
        return CL_KERNEL_ARG_ADDRESS_GLOBAL;
    return parameter->kind == PARAMETER_LOCAL ? CL_KERNEL_ARG_ADDRESS_LOCAL
                                              : CL_KERNEL_ARG_ADDRESS_PRIVATE;
}

static cl_kernel_arg_access_qualifier image_access(const struct parameter *parameter)
{
    if (parameter->kind != PARAMETER_IMAGE)
        return CL_KERNEL_ARG_ACCESS_NONE;
    if (parameter_has_qualifier(parameter, "read_write"))
        return CL_KERNEL_ARG_ACCESS_READ_WRITE;
    return parameter_has_qualifier(parameter, "write_only") ? CL_KERNEL_ARG_ACCESS_WRITE_ONLY
                                                            : CL_KERNEL_ARG_ACCESS_READ_ONLY;
}

static cl_kernel_arg_type_qualifier type_qualifiers(const struct parameter *parameter)
{
    const bool is_const = parameter_has_qualifier(parameter, "const") ||
                          parameter_has_qualifier(parameter, "constant");

    return (is_const ? CL_KERNEL_ARG_TYPE_CONST : 0) |
           (parameter_has_qualifier(parameter, "restrict") ? CL_KERNEL_ARG_TYPE_RESTRICT : 0) |
           (parameter_has_qualifier(parameter, "volatile") ? CL_KERNEL_ARG_TYPE_VOLATILE : 0);
}

static cl_int answer_if_known(struct answer answer, const char *text)
{
    return text ? answer_text(answer, text) : CL_KERNEL_ARG_INFO_NOT_AVAILABLE;
}

cl_int clGetKernelArgInfo(cl_kernel kernel, cl_uint index, cl_kernel_arg_info name, size_t room,
                          void *value, size_t *size)
{
    const struct answer answer = {room, value, size};

    TRY(kernel_validate(kernel));
    if (index >= kernel->parameter_count)
        return CL_INVALID_ARG_INDEX;

    const struct parameter *parameter = &kernel->parameters[index];
    switch (name) {
    case CL_KERNEL_ARG_ADDRESS_QUALIFIER:
        return answer_uint(answer, address_space(parameter));
    case CL_KERNEL_ARG_ACCESS_QUALIFIER:
        return answer_uint(answer, image_access(parameter));
    case CL_KERNEL_ARG_TYPE_QUALIFIER:
        return answer_ulong(answer, type_qualifiers(parameter));
    case CL_KERNEL_ARG_TYPE_NAME:
        return answer_if_known(answer, member_string(parameter->description, "typeName"));
    case CL_KERNEL_ARG_NAME:
        return answer_if_known(answer, program_hides_argument_names(kernel->program)
                                           ? NULL
                                           : member_string(parameter->description, "name"));
    default:
        return CL_INVALID_VALUE;
    }
}
