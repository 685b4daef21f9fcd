/* SPDX-License-Identifier: MIT */
#include "opencl/program.h"

#include <string.h>

#include "opencl/api/api.h"
#include "opencl/spirv.h"

typedef void CL_CALLBACK build_listener(cl_program program, void *userdata);

static cl_program create_from_code(cl_context context, enum program_origin origin, char *code,
                                   size_t size, cl_int *status_out)
{
    cl_program program = code ? program_new(context, origin, code, size) : NULL;

    return created(program, program ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY, status_out);
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **strings,
                                     const size_t *lengths, cl_int *status_out)
{
    size_t size = 0;

    if (context_validate(context))
        return refused(CL_INVALID_CONTEXT, status_out);
    if (!count || !strings)
        return refused(CL_INVALID_VALUE, status_out);
    for (cl_uint i = 0; i < count; i++) {
        if (!strings[i])
            return refused(CL_INVALID_VALUE, status_out);
        size += lengths && lengths[i] ? lengths[i] : strlen(strings[i]);
    }

    /* Many programs count a string's NUL in its length. */
    char *source = calloc(1, size + 1), *end = source;
    for (cl_uint i = 0; source && i < count; i++)
        end = mempcpy(end, strings[i],
                      lengths && lengths[i] ? strnlen(strings[i], lengths[i]) : strlen(strings[i]));
    return create_from_code(context, FROM_SOURCE, source, end - source, status_out);
}

cl_program clCreateProgramWithIL(cl_context context, const void *il, size_t size,
                                 cl_int *status_out)
{
    if (context_validate(context))
        return refused(CL_INVALID_CONTEXT, status_out);
    if (!context->device->compiler)
        return refused(context_refuse(context, CL_INVALID_OPERATION,
                                      "SPIR-V needs a compiler, and the daemon has none"),
                       status_out);
    if (!il || !spirv_is_module(il, size))
        return refused(CL_INVALID_VALUE, status_out);
    return create_from_code(context, FROM_IL, duplicate(il, size), size, status_out);
}

static cl_int check_devices(cl_context context, cl_uint count, const cl_device_id *devices)
{
    if (!count != !devices)
        return CL_INVALID_VALUE;
    for (cl_uint i = 0; i < count; i++) {
        if (devices[i] != context->device)
            return CL_INVALID_DEVICE;
    }
    return CL_SUCCESS;
}

static cl_int create_from_binary(cl_context context, cl_uint count, const cl_device_id *devices,
                                 const size_t *sizes, const unsigned char **binaries,
                                 cl_int *statuses, cl_program *program)
{
    cl_int status = CL_SUCCESS;

    TRY(context_validate(context));
    TRY(check_devices(context, count, devices));
    if (!count || !sizes || !binaries)
        return CL_INVALID_VALUE;
    for (cl_uint i = 0; i < count; i++) {
        if (!sizes[i] || !binaries[i])
            status = CL_INVALID_VALUE;
    }
    if (status == CL_SUCCESS) {
        *program = program_new(context, FROM_BINARY, NULL, 0);
        status =
            *program ? program_set_binary(*program, binaries[0], sizes[0]) : CL_OUT_OF_HOST_MEMORY;
    }
    for (cl_uint i = 0; statuses && i < count; i++)
        statuses[i] = status;
    return status;
}

cl_program clCreateProgramWithBinary(cl_context context, cl_uint count, const cl_device_id *devices,
                                     const size_t *sizes, const unsigned char **binaries,
                                     cl_int *statuses, cl_int *status_out)
{
    cl_program program = NULL;
    const cl_int status =
        create_from_binary(context, count, devices, sizes, binaries, statuses, &program);

    return created(program, status, status_out);
}

/* There are none. */
cl_program clCreateProgramWithBuiltInKernels(cl_context context, cl_uint count,
                                             const cl_device_id *devices, UNUSED const char *names,
                                             cl_int *status_out)
{
    const cl_int status = context_validate(context) ?: check_devices(context, count, devices);

    return refused(status ?: CL_INVALID_VALUE, status_out);
}

cl_int clRetainProgram(cl_program program)
{
    return object_retain(program, &program_type);
}

cl_int clReleaseProgram(cl_program program)
{
    return object_release(program, &program_type);
}

cl_int clSetProgramSpecializationConstant(cl_program program, cl_uint id, size_t size,
                                          const void *value)
{
    if (program_validate(program) || program->origin != FROM_IL)
        return CL_INVALID_PROGRAM;
    return program_set_constant(program, id, value, size);
}

/*
 * Builds. Each is over when its call returns, with or without a listener.
 */

static cl_int check_build(cl_context context, cl_uint count, const cl_device_id *devices,
                          build_listener *listener, void *userdata)
{
    return userdata && !listener ? CL_INVALID_VALUE : check_devices(context, count, devices);
}

static bool was_attempted(cl_int status)
{
    return status == CL_SUCCESS || status == CL_BUILD_PROGRAM_FAILURE ||
           status == CL_COMPILE_PROGRAM_FAILURE || status == CL_LINK_PROGRAM_FAILURE;
}

static cl_int announce(cl_program program, cl_int status, build_listener *listener, void *userdata)
{
    if (listener && was_attempted(status))
        listener(program, userdata);
    return status;
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id *devices,
                      const char *options, build_listener *listener, void *userdata)
{
    TRY(program_validate(program));
    TRY(check_build(program->context, count, devices, listener, userdata));
    if (program->origin == FROM_LINKING)
        return CL_INVALID_OPERATION;
    return announce(program, program_build(program, options), listener, userdata);
}

cl_int clCompileProgram(cl_program program, cl_uint count, const cl_device_id *devices,
                        const char *options, cl_uint header_count,
                        const cl_program *header_programs, const char **header_names,
                        build_listener *listener, void *userdata)
{
    TRY(program_validate(program));
    TRY(check_build(program->context, count, devices, listener, userdata));
    if (!header_count != !header_programs || !header_count != !header_names)
        return CL_INVALID_VALUE;
    if (!program->code)
        return CL_INVALID_OPERATION;

    CLEANUP(free) struct zebind_header *headers = calloc(header_count + 1, sizeof *headers);
    if (!headers)
        return CL_OUT_OF_HOST_MEMORY;
    for (cl_uint i = 0; i < header_count; i++) {
        cl_program header = header_programs[i];

        TRY(program_validate(header));
        if (header->origin != FROM_SOURCE)
            return CL_INVALID_OPERATION;
        if (!header_names[i])
            return CL_INVALID_VALUE;
        headers[i] = (struct zebind_header){header_names[i], {header->code, header->code_size}};
    }
    return announce(program, program_compile(program, options, headers, header_count), listener,
                    userdata);
}

static cl_int check_inputs(cl_uint count, const cl_program *inputs)
{
    if (!count || !inputs)
        return CL_INVALID_VALUE;
    for (cl_uint i = 0; i < count; i++)
        TRY(program_validate(inputs[i]));
    return CL_SUCCESS;
}

cl_program clLinkProgram(cl_context context, cl_uint count, const cl_device_id *devices,
                         const char *options, cl_uint input_count, const cl_program *inputs,
                         build_listener *listener, void *userdata, cl_int *status_out)
{
    cl_int status = context_validate(context)
                        ?: check_build(context, count, devices, listener, userdata)
                        ?: check_inputs(input_count, inputs);

    if (status != CL_SUCCESS)
        return refused(status, status_out);

    cl_program program = program_new(context, FROM_LINKING, NULL, 0);
    status = program ? program_link(program, options, inputs, input_count) : CL_OUT_OF_HOST_MEMORY;
    if (!was_attempted(status))
        return created(program, status, status_out);
    /* Even a failure gives a program, for its log. */
    return returned(program, announce(program, status, listener, userdata), status_out);
}

/*
 * Queries
 */

static cl_int answer_kernels(cl_program program, cl_program_info name, struct answer answer)
{
    CLEANUP(object_drop) struct executable *executable = program_executable(program);
    json_t *kernel;
    size_t size = 1, i;

    if (!executable)
        return CL_INVALID_PROGRAM_EXECUTABLE;
    if (name == CL_PROGRAM_NUM_KERNELS)
        return answer_ulong(answer, json_array_size(executable->kernels));
    if (name != CL_PROGRAM_KERNEL_NAMES) /* there are no global constructors or destructors */
        return answer_uint(answer, CL_FALSE);

    json_array_foreach(executable->kernels, i, kernel)
        size += strlen(member_string(kernel, "name") ?: "") + 1;

    CLEANUP(free) char *names = calloc(1, size);
    char *end = names;
    if (!names)
        return CL_OUT_OF_HOST_MEMORY;
    json_array_foreach(executable->kernels, i, kernel)
        end = stpcpy(stpcpy(end, i ? ";" : ""), member_string(kernel, "name") ?: "");
    return answer_text(answer, names);
}

/* The value is a list of one pointer, to where the binary goes. */
static cl_int answer_binary(cl_program program, struct answer answer)
{
    unsigned char **places = answer.value;

    if (places && answer.room < sizeof *places)
        return CL_INVALID_VALUE;
    pthread_mutex_lock(&program->lock);
    if (places && *places && program->binary_size)
        memcpy(*places, program->binary, program->binary_size);
    pthread_mutex_unlock(&program->lock);
    if (answer.size)
        *answer.size = sizeof *places;
    return CL_SUCCESS;
}

cl_int clGetProgramInfo(cl_program program, cl_program_info name, size_t room, void *value,
                        size_t *size)
{
    const struct answer answer = {room, value, size};

    TRY(program_validate(program));
    switch (name) {
    case CL_PROGRAM_REFERENCE_COUNT:
        return answer_uint(answer, program->object.handles);
    case CL_PROGRAM_CONTEXT:
        return answer_pointer(answer, program->context);
    case CL_PROGRAM_NUM_DEVICES:
        return answer_uint(answer, 1);
    case CL_PROGRAM_DEVICES:
        return answer_pointer(answer, program->context->device);
    case CL_PROGRAM_SOURCE:
        return answer_text(answer, program->origin == FROM_SOURCE ? program->code : "");
    case CL_PROGRAM_IL:
        return answer_bytes(answer, program->code,
                            program->origin == FROM_IL ? program->code_size : 0);
    case CL_PROGRAM_BINARY_SIZES:
        return answer_ulong(answer, program->binary_size);
    case CL_PROGRAM_BINARIES:
        return answer_binary(program, answer);
    case CL_PROGRAM_NUM_KERNELS:
    case CL_PROGRAM_KERNEL_NAMES:
    case CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT:
    case CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT:
        return answer_kernels(program, name, answer);
    default:
        return CL_INVALID_VALUE;
    }
}

static cl_int answer_build(cl_program program, cl_program_build_info name, struct answer answer)
{
    const json_t *loaded = program->executable ? program->executable->description : NULL;

    switch (name) {
    case CL_PROGRAM_BUILD_STATUS:
        return answer_uint(answer, program->status);
    case CL_PROGRAM_BUILD_OPTIONS:
        return answer_text(answer, program->options ?: "");
    case CL_PROGRAM_BUILD_LOG:
        return answer_text(answer, program->log ?: "");
    case CL_PROGRAM_BINARY_TYPE:
        return answer_uint(answer, program->binary_type);
    case CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE:
        return answer_ulong(answer, member_integer(loaded, "globalMemory", 0));
    default:
        return CL_INVALID_VALUE;
    }
}

cl_int clGetProgramBuildInfo(cl_program program, cl_device_id device, cl_program_build_info name,
                             size_t room, void *value, size_t *size)
{
    TRY(program_validate(program));
    if (device != program->context->device)
        return CL_INVALID_DEVICE;
    pthread_mutex_lock(&program->lock);
    const cl_int status = answer_build(program, name, (struct answer){room, value, size});
    pthread_mutex_unlock(&program->lock);
    return status;
}
