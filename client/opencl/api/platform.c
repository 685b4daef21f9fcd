/* SPDX-License-Identifier: MIT */
#include <string.h>

#include "opencl/api/api.h"
#include "opencl/extensions.h"

EXPORTED cl_int clIcdGetPlatformIDsKHR(cl_uint room, cl_platform_id *platforms, cl_uint *count_out)
{
    cl_device_id devices;

    if (platforms ? !room : !count_out)
        return CL_INVALID_VALUE;

    const size_t count = devices_find(&devices);
    for (size_t i = 0; platforms && i < MIN(count, room); i++)
        platforms[i] = &devices[i].platform;
    if (count_out)
        *count_out = count;
    return count ? CL_SUCCESS : CL_PLATFORM_NOT_FOUND_KHR;
}

EXPORTED cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info name, size_t room,
                                  void *value, size_t *size)
{
    const struct answer answer = {room, value, size};
    struct name_list extensions;

    TRY(platform_validate(platform));
    platform_extensions(&extensions);
    switch (name) {
    case CL_PLATFORM_PROFILE:
        return answer_text(answer, "FULL_PROFILE");
    case CL_PLATFORM_VERSION:
        return answer_text(answer, OPENCL_VERSION_TEXT);
    case CL_PLATFORM_NUMERIC_VERSION:
        return answer_uint(answer, OPENCL_VERSION);
    /* oneDNN uses a platform only if both of these have "Intel" in them. */
    case CL_PLATFORM_NAME:
        return answer_text(answer, "zebind for Intel GPUs");
    case CL_PLATFORM_VENDOR:
        return answer_text(answer, "The zebind project, not Intel");
    case CL_PLATFORM_EXTENSIONS:
        return answer_names(answer, &extensions);
    case CL_PLATFORM_EXTENSIONS_WITH_VERSION:
        return answer_names_with_versions(answer, &extensions);
    case CL_PLATFORM_HOST_TIMER_RESOLUTION:
        return answer_ulong(answer, 1);
    case CL_PLATFORM_ICD_SUFFIX_KHR:
        return answer_text(answer, "ZEBIND");
    default:
        return CL_INVALID_VALUE;
    }
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint room,
                      cl_device_id *devices, cl_uint *count)
{
    const cl_device_type ours = CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_GPU;
    const cl_device_type others =
        CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_ACCELERATOR | CL_DEVICE_TYPE_CUSTOM;

    TRY(platform_validate(platform));
    if (!(type & (ours | others)))
        return CL_INVALID_DEVICE_TYPE;
    if (devices ? !room : !count)
        return CL_INVALID_VALUE;
    if (count)
        *count = (type & ours) != 0;
    if (!(type & ours))
        return CL_DEVICE_NOT_FOUND;
    if (devices)
        *devices = platform->device;
    return CL_SUCCESS;
}

cl_int clUnloadPlatformCompiler(cl_platform_id platform)
{
    return platform_validate(platform);
}

cl_int clUnloadCompiler(void)
{
    return CL_SUCCESS;
}

EXPORTED void *clGetExtensionFunctionAddress(const char *name)
{
    static const struct {
        const char *name;
        void *function;
    } functions[] = {
#define OWN(function) {#function, function}
        OWN(clIcdGetPlatformIDsKHR),
        OWN(clGetPlatformInfo),
        {"clCreateCommandQueueWithPropertiesKHR", clCreateCommandQueueWithProperties},
        {"clCreateProgramWithILKHR", clCreateProgramWithIL},
        {"clGetKernelSubGroupInfoKHR", clGetKernelSubGroupInfo},
        OWN(clSetProgramSpecializationConstant), /* DPC++ looks for it here */
        OWN(clHostMemAllocINTEL),
        OWN(clDeviceMemAllocINTEL),
        OWN(clSharedMemAllocINTEL),
        OWN(clMemFreeINTEL),
        OWN(clMemBlockingFreeINTEL),
        OWN(clGetMemAllocInfoINTEL),
        {"clSetKernelArgMemPointerINTEL", clSetKernelArgSVMPointer},
        OWN(clEnqueueMemFillINTEL),
        OWN(clEnqueueMemsetINTEL),
        OWN(clEnqueueMemcpyINTEL),
        OWN(clEnqueueMemAdviseINTEL),
        OWN(clEnqueueMigrateMemINTEL),
    };

    for (size_t i = 0; name && i < ARRAY_SIZE(functions); i++) {
        if (strcmp(functions[i].name, name) == 0)
            return functions[i].function;
    }
    return NULL;
}

void *clGetExtensionFunctionAddressForPlatform(cl_platform_id platform, const char *name)
{
    return platform_validate(platform) ? NULL : clGetExtensionFunctionAddress(name);
}
