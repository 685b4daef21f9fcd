/* SPDX-License-Identifier: MIT */
/* What no device has. A loader calls through the table without looking, so each has a function,
 * which gives the error that the specification asks for. */
#include "opencl/api/api.h"
#include "opencl/program.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

cl_int clCreateSubDevices(cl_device_id device, const cl_device_partition_property *properties,
                          cl_uint room, cl_device_id *devices, cl_uint *count)
{
    return device_validate(device) ?: CL_INVALID_VALUE;
}

cl_int clSetCommandQueueProperty(cl_command_queue queue, cl_command_queue_properties properties,
                                 cl_bool enable, cl_command_queue_properties *earlier)
{
    return queue_validate(queue) ?: CL_INVALID_OPERATION;
}

cl_int clSetDefaultDeviceCommandQueue(cl_context context, cl_device_id device,
                                      cl_command_queue queue)
{
    return context_validate(context) ?: device_validate(device) ?: CL_INVALID_OPERATION;
}

cl_mem clCreatePipe(cl_context context, cl_mem_flags flags, cl_uint packet_size,
                    cl_uint max_packets, const cl_pipe_properties *properties, cl_int *status_out)
{
    return refused(context_validate(context) ?: CL_INVALID_OPERATION, status_out);
}

cl_int clGetPipeInfo(cl_mem pipe, cl_pipe_info name, size_t room, void *value, size_t *size)
{
    return CL_INVALID_MEM_OBJECT;
}

cl_int clSetProgramReleaseCallback(cl_program program, void (*function)(cl_program, void *),
                                   void *userdata)
{
    return program_validate(program) ?: CL_INVALID_OPERATION;
}

cl_int clEnqueueNativeKernel(cl_command_queue queue, void (*function)(void *), void *arguments,
                             size_t size, cl_uint memory_count, const cl_mem *memories,
                             const void **places, cl_uint wait_count, const cl_event *wait_list,
                             cl_event *event)
{
    return check_order(queue, ORDER(false)) ?: CL_INVALID_OPERATION;
}

/* No context is made from one of OpenGL's or EGL's. */

cl_mem clCreateFromGLBuffer(cl_context context, cl_mem_flags flags, cl_GLuint buffer,
                            cl_int *status_out)
{
    return refused(CL_INVALID_CONTEXT, status_out);
}

cl_mem clCreateFromGLTexture(cl_context context, cl_mem_flags flags, cl_GLenum target,
                             cl_GLint level, cl_GLuint texture, cl_int *status_out)
{
    return refused(CL_INVALID_CONTEXT, status_out);
}

cl_int clGetGLObjectInfo(cl_mem memory, cl_gl_object_type *type, cl_GLuint *name)
{
    return CL_INVALID_GL_OBJECT;
}

cl_int clGetGLTextureInfo(cl_mem memory, cl_gl_texture_info name, size_t room, void *value,
                          size_t *size)
{
    return CL_INVALID_GL_OBJECT;
}

cl_int clEnqueueAcquireGLObjects(cl_command_queue queue, cl_uint count, const cl_mem *memories,
                                 cl_uint wait_count, const cl_event *wait_list, cl_event *event)
{
    return CL_INVALID_CONTEXT;
}

cl_int clGetGLContextInfoKHR(const cl_context_properties *properties, cl_gl_context_info name,
                             size_t room, void *value, size_t *size)
{
    return CL_INVALID_OPERATION;
}

cl_event clCreateEventFromGLsyncKHR(cl_context context, cl_GLsync sync, cl_int *status_out)
{
    return refused(CL_INVALID_CONTEXT, status_out);
}

cl_mem clCreateFromEGLImageKHR(cl_context context, CLeglDisplayKHR display, CLeglImageKHR image,
                               cl_mem_flags flags, const cl_egl_image_properties_khr *properties,
                               cl_int *status_out)
{
    return refused(CL_INVALID_OPERATION, status_out);
}

cl_event clCreateEventFromEGLSyncKHR(cl_context context, CLeglSyncKHR sync, CLeglDisplayKHR display,
                                     cl_int *status_out)
{
    return refused(CL_INVALID_OPERATION, status_out);
}

cl_int clCreateSubDevicesEXT(cl_device_id device,
                             const cl_device_partition_property_ext *properties, cl_uint room,
                             cl_device_id *devices, cl_uint *count)
{
    return device_validate(device) ?: CL_INVALID_VALUE;
}
