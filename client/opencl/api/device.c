/* SPDX-License-Identifier: MIT */
#include <stdio.h>

#include "base/clock.h"
#include "opencl/api/api.h"
#include "opencl/extensions.h"

#define INTEL_VENDOR_ID 0x8086
#define CACHE_LINE_BYTES 64
/* The daemon knows neither, and programs multiply and divide by them. */
#define NOMINAL_CLOCK_MHZ 1000
#define NOMINAL_SUBSLICE_CACHE_BYTES (512 * KIB)

#define IEEE_754                                                                   \
    (CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST | CL_FP_ROUND_TO_ZERO | \
     CL_FP_ROUND_TO_INF | CL_FP_FMA)
#define ORDERS_AND_SCOPES                                                 \
    (CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_ORDER_ACQ_REL |    \
     CL_DEVICE_ATOMIC_ORDER_SEQ_CST | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP | \
     CL_DEVICE_ATOMIC_SCOPE_DEVICE | CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES)

/* A number that is the same for every device that has a feature, and 0 for the rest. */
static const struct constant {
    cl_device_info name;
    size_t size;
    cl_ulong value;
    const char *feature;
} constants[] = {
#define UINT(name_, value_) .name = CL_DEVICE_##name_, .size = sizeof(cl_uint), .value = (value_)
#define ULONG(name_, value_) .name = CL_DEVICE_##name_, .size = sizeof(cl_ulong), .value = (value_)
    {ULONG(TYPE, CL_DEVICE_TYPE_GPU)},
    {UINT(VENDOR_ID, INTEL_VENDOR_ID)},
    {UINT(NUMERIC_VERSION, OPENCL_VERSION)},
    {UINT(OPENCL_C_NUMERIC_VERSION_KHR, CL_MAKE_VERSION(1, 2, 0))},
    {UINT(AVAILABLE, CL_TRUE)},
    {UINT(COMPILER_AVAILABLE, CL_TRUE), .feature = "compiler"},
    {UINT(LINKER_AVAILABLE, CL_TRUE), .feature = "compiler"},
    {UINT(REFERENCE_COUNT, 1)},
    {UINT(MAX_CLOCK_FREQUENCY, NOMINAL_CLOCK_MHZ)},
    {UINT(NUM_SLICES_INTEL, 1)},

    /* A work item has one lane of the vector unit, which is 32 bits wide. */
    {UINT(PREFERRED_VECTOR_WIDTH_CHAR, 4)},
    {UINT(NATIVE_VECTOR_WIDTH_CHAR, 4)},
    {UINT(PREFERRED_VECTOR_WIDTH_SHORT, 2)},
    {UINT(NATIVE_VECTOR_WIDTH_SHORT, 2)},
    {UINT(PREFERRED_VECTOR_WIDTH_INT, 1)},
    {UINT(NATIVE_VECTOR_WIDTH_INT, 1)},
    {UINT(PREFERRED_VECTOR_WIDTH_LONG, 1)},
    {UINT(NATIVE_VECTOR_WIDTH_LONG, 1)},
    {UINT(PREFERRED_VECTOR_WIDTH_HALF, 2)},
    {UINT(NATIVE_VECTOR_WIDTH_HALF, 2)},
    {UINT(PREFERRED_VECTOR_WIDTH_FLOAT, 1)},
    {UINT(NATIVE_VECTOR_WIDTH_FLOAT, 1)},
    {UINT(PREFERRED_VECTOR_WIDTH_DOUBLE, 1), .feature = "fp64"},
    {UINT(NATIVE_VECTOR_WIDTH_DOUBLE, 1), .feature = "fp64"},
    {ULONG(HALF_FP_CONFIG, IEEE_754)},
    {ULONG(SINGLE_FP_CONFIG, IEEE_754 | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT)},
    {ULONG(DOUBLE_FP_CONFIG, IEEE_754), .feature = "fp64"},
    {UINT(ADDRESS_BITS, 64)},
    {UINT(ENDIAN_LITTLE, CL_TRUE)},

    {UINT(MAX_WORK_ITEM_DIMENSIONS, 3)},
    {ULONG(MAX_PARAMETER_SIZE, 2048)},
    {UINT(MAX_CONSTANT_ARGS, 8)},
    {ULONG(EXECUTION_CAPABILITIES, CL_EXEC_KERNEL)},
    {UINT(NON_UNIFORM_WORK_GROUP_SUPPORT, CL_TRUE)},
    {UINT(WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT, CL_TRUE)},
    {UINT(GENERIC_ADDRESS_SPACE_SUPPORT, CL_TRUE)},
    {UINT(SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS, CL_FALSE)},
    {ULONG(ATOMIC_MEMORY_CAPABILITIES, ORDERS_AND_SCOPES)},
    {ULONG(ATOMIC_FENCE_CAPABILITIES, ORDERS_AND_SCOPES | CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM)},
    {UINT(PREFERRED_PLATFORM_ATOMIC_ALIGNMENT, CACHE_LINE_BYTES)},
    {UINT(PREFERRED_GLOBAL_ATOMIC_ALIGNMENT, CACHE_LINE_BYTES)},
    {UINT(PREFERRED_LOCAL_ATOMIC_ALIGNMENT, CACHE_LINE_BYTES)},
    {ULONG(PRINTF_BUFFER_SIZE, 4 * MIB)},
    {ULONG(QUEUE_ON_HOST_PROPERTIES,
           CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE)},
    {UINT(PREFERRED_INTEROP_USER_SYNC, CL_TRUE)},

    {UINT(MEM_BASE_ADDR_ALIGN, LARGEST_TYPE_BYTES * 8)},
    {UINT(MIN_DATA_TYPE_ALIGN_SIZE, LARGEST_TYPE_BYTES)},
    {UINT(GLOBAL_MEM_CACHE_TYPE, CL_READ_WRITE_CACHE)},
    {UINT(GLOBAL_MEM_CACHELINE_SIZE, CACHE_LINE_BYTES)},
    {UINT(LOCAL_MEM_TYPE, CL_LOCAL)},
    {UINT(ERROR_CORRECTION_SUPPORT, CL_FALSE)},
    {ULONG(MAX_GLOBAL_VARIABLE_SIZE, 64 * KIB)},
    {ULONG(GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE, 64 * MIB)},
    {ULONG(HOST_MEM_CAPABILITIES_INTEL, CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL),
     .feature = "addresses"},
    {ULONG(DEVICE_MEM_CAPABILITIES_INTEL,
           CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL | CL_UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL),
     .feature = "addresses"},
    {ULONG(CROSS_DEVICE_SHARED_MEM_CAPABILITIES_INTEL, 0)},
    {ULONG(SHARED_SYSTEM_MEM_CAPABILITIES_INTEL, 0)},

    {UINT(IMAGE_SUPPORT, CL_TRUE), .feature = "images"},
    {UINT(MAX_READ_IMAGE_ARGS, 128), .feature = "images"},
    {UINT(MAX_WRITE_IMAGE_ARGS, 128), .feature = "images"},
    {UINT(MAX_READ_WRITE_IMAGE_ARGS, 128), .feature = "images"},
    {UINT(MAX_SAMPLERS, 16), .feature = "images"},

    /* What is absent: partitions, device enqueue and pipes. */
    {ULONG(PARENT_DEVICE, 0)},
    {UINT(PARTITION_MAX_SUB_DEVICES, 0)},
    {ULONG(PARTITION_PROPERTIES, 0)},
    {ULONG(PARTITION_AFFINITY_DOMAIN, 0)},
    {ULONG(PARTITION_TYPE, 0)},
    {ULONG(DEVICE_ENQUEUE_CAPABILITIES, 0)},
    {ULONG(QUEUE_ON_DEVICE_PROPERTIES, 0)},
    {UINT(QUEUE_ON_DEVICE_PREFERRED_SIZE, 0)},
    {UINT(QUEUE_ON_DEVICE_MAX_SIZE, 0)},
    {UINT(MAX_ON_DEVICE_QUEUES, 0)},
    {UINT(MAX_ON_DEVICE_EVENTS, 0)},
    {UINT(PIPE_SUPPORT, CL_FALSE)},
    {UINT(MAX_PIPE_ARGS, 0)},
    {UINT(PIPE_MAX_ACTIVE_RESERVATIONS, 0)},
    {UINT(PIPE_MAX_PACKET_SIZE, 0)},
};

static cl_int answer_constant(cl_device_id device, cl_device_info name, struct answer answer)
{
    for (const struct constant *row = constants; row < constants + ARRAY_SIZE(constants); row++) {
        if (row->name != name)
            continue;

        const cl_ulong value =
            !row->feature || device_has_feature(device, row->feature) ? row->value : 0;
        return row->size == sizeof value ? answer_ulong(answer, value) : answer_uint(answer, value);
    }
    return CL_INVALID_VALUE;
}

static cl_uint ip_version(cl_device_id device)
{
    return device_element(device, "ipVersion", 0) << 22 |
           device_element(device, "ipVersion", 1) << 14 | device_element(device, "ipVersion", 2);
}

static cl_int answer_sub_group_sizes(cl_device_id device, struct answer answer)
{
    size_t sizes[8], count = 0;

    while (count < ARRAY_SIZE(sizes) &&
           (sizes[count] = device_element(device, "subGroupSizes", count)))
        count++;
    return answer_bytes(answer, sizes, count * sizeof *sizes);
}

static cl_int answer_extension(cl_device_id device, cl_device_info name, struct answer answer)
{
    struct zebind_error error;
    const struct extensions *found = device_extensions(device, &error);
    const cl_bool fast = device_has_dp4a(device);

    if (!found)
        return status_of_error(&error);
    if (name == CL_DEVICE_EXTENSIONS)
        return answer_names(answer, &found->extensions);
    if (name == CL_DEVICE_EXTENSIONS_WITH_VERSION)
        return answer_names_with_versions(answer, &found->extensions);
    if (name == CL_DEVICE_OPENCL_C_FEATURES)
        return answer_names_with_versions(answer, &found->features);
    if (!name_list_has(&found->extensions, "cl_khr_integer_dot_product"))
        return CL_INVALID_VALUE;
    if (name == CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES_KHR)
        return answer_ulong(answer, CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_KHR |
                                        CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_PACKED_KHR);

    const cl_device_integer_dot_product_acceleration_properties_khr accelerated = {
        fast, fast, fast, fast, fast, fast};
    return answer_bytes(answer, &accelerated, sizeof accelerated);
}

/* Coarse-grained SVM must take atomic operations; shared USM says whether it does. */
static cl_int answer_sharing(cl_device_id device, cl_device_info name, struct answer answer)
{
    const bool atomics = device->has_shared_atomics;

    if (!device_has_feature(device, "addresses"))
        return answer_ulong(answer, 0);
    if (name == CL_DEVICE_SVM_CAPABILITIES)
        return answer_ulong(answer, atomics ? CL_DEVICE_SVM_COARSE_GRAIN_BUFFER : 0);
    return answer_ulong(answer, CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL |
                                    (atomics ? CL_UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL : 0));
}

static cl_int answer_identity(cl_device_id device, cl_device_info name, struct answer answer)
{
    char text[256];

    if (name == CL_DEVICE_NAME)
        snprintf(text, sizeof text, device->is_software ? "Software GPU (Intel %s)" : "Intel %s",
                 member_string(device->description, "product") ?: "GPU");
    else /* DPC++ takes only a version like that of Intel's driver, which is its compiler's. */
        snprintf(text, sizeof text, "%s zebind " ZEBIND_VERSION, device->compiler ?: "0.0.0");
    return answer_text(answer, text);
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t room, void *value,
                       size_t *size)
{
    static const cl_name_version languages[] = {
        {CL_MAKE_VERSION(1, 0, 0), "OpenCL C"},
        {CL_MAKE_VERSION(1, 1, 0), "OpenCL C"},
        {CL_MAKE_VERSION(1, 2, 0), "OpenCL C"},
        {CL_MAKE_VERSION(3, 0, 0), "OpenCL C"},
    };
    static const cl_name_version ils[] = {
        {CL_MAKE_VERSION(1, 0, 0), "SPIR-V"},
        {CL_MAKE_VERSION(1, 1, 0), "SPIR-V"},
        {CL_MAKE_VERSION(1, 2, 0), "SPIR-V"},
    };
    const struct answer answer = {room, value, size};

    TRY(device_validate(device));

    const size_t group = device->max_group_size;
    switch (name) {
    case CL_DEVICE_PLATFORM:
        return answer_pointer(answer, &device->platform);
    case CL_DEVICE_NAME:
    case CL_DRIVER_VERSION:
        return answer_identity(device, name, answer);
    case CL_DEVICE_VENDOR:
        return answer_text(answer, "Intel(R) Corporation");
    case CL_DEVICE_PROFILE:
        return answer_text(answer, "FULL_PROFILE");
    case CL_DEVICE_VERSION:
        return answer_text(answer, OPENCL_VERSION_TEXT);
    case CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED: /* none has been */
        return answer_text(answer, "v0000-01-01-00");
    case CL_DEVICE_ID_INTEL:
        return answer_uint(answer, device_number(device, "pciId"));
    case CL_DEVICE_IP_VERSION_INTEL:
        return answer_uint(answer, ip_version(device));

    case CL_DEVICE_OPENCL_C_VERSION:
        return answer_text(answer, "OpenCL C 1.2 ");
    case CL_DEVICE_OPENCL_C_ALL_VERSIONS:
        return answer_bytes(answer, languages, sizeof languages);
    case CL_DEVICE_IL_VERSION:
        return answer_text(answer, device->compiler ? "SPIR-V_1.0 SPIR-V_1.1 SPIR-V_1.2" : "");
    case CL_DEVICE_ILS_WITH_VERSION:
        return answer_bytes(answer, ils, device->compiler ? sizeof ils : 0);
    case CL_DEVICE_BUILT_IN_KERNELS:
        return answer_text(answer, "");
    case CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION:
        return answer_bytes(answer, NULL, 0);
    case CL_DEVICE_EXTENSIONS:
    case CL_DEVICE_EXTENSIONS_WITH_VERSION:
    case CL_DEVICE_OPENCL_C_FEATURES:
    case CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES_KHR:
    case CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT_KHR:
    case CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED_KHR:
        return answer_extension(device, name, answer);
    case CL_DEVICE_FEATURE_CAPABILITIES_INTEL:
        return answer_ulong(
            answer,
            (device_has_dp4a(device) ? CL_DEVICE_FEATURE_FLAG_DP4A_INTEL : 0) |
                (device_has_feature(device, "dpas") ? CL_DEVICE_FEATURE_FLAG_DPAS_INTEL : 0));

    case CL_DEVICE_MAX_COMPUTE_UNITS:
        return answer_uint(answer, device_number(device, "subslices") *
                                       device_number(device, "eusPerSubslice"));
    case CL_DEVICE_NUM_SUB_SLICES_PER_SLICE_INTEL:
        return answer_uint(answer, device_number(device, "subslices"));
    case CL_DEVICE_NUM_EUS_PER_SUB_SLICE_INTEL:
        return answer_uint(answer, device_number(device, "eusPerSubslice"));
    case CL_DEVICE_NUM_THREADS_PER_EU_INTEL:
        return answer_uint(answer, device_number(device, "threadsPerEu"));
    case CL_DEVICE_PROFILING_TIMER_RESOLUTION:
        return answer_ulong(answer, device_number(device, "timerResolutionNs"));
    case CL_DEVICE_MAX_WORK_GROUP_SIZE:
        return answer_ulong(answer, group);
    case CL_DEVICE_MAX_WORK_ITEM_SIZES:
        return answer_bytes(answer, (size_t[]){group, group, group}, 3 * sizeof group);
    case CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE:
        return answer_ulong(answer, 32);
    case CL_DEVICE_MAX_NUM_SUB_GROUPS:
        return answer_uint(answer, group / MAX(device_element(device, "subGroupSizes", 0), 1));
    case CL_DEVICE_SUB_GROUP_SIZES_INTEL:
        return answer_sub_group_sizes(device, answer);

    case CL_DEVICE_GLOBAL_MEM_SIZE:
        return answer_ulong(answer, device_number(device, "memory"));
    case CL_DEVICE_GLOBAL_MEM_CACHE_SIZE:
        return answer_ulong(answer,
                            device_number(device, "subslices") * NOMINAL_SUBSLICE_CACHE_BYTES);
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE:
    case CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE:
        return answer_ulong(answer, device->max_allocation);
    case CL_DEVICE_LOCAL_MEM_SIZE:
        return answer_ulong(answer, device->max_local_memory);
    case CL_DEVICE_SVM_CAPABILITIES:
    case CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL:
        return answer_sharing(device, name, answer);
    case CL_DEVICE_HOST_UNIFIED_MEMORY:
        return answer_uint(answer, !member_is_true(device->description, "discrete"));

    case CL_DEVICE_IMAGE2D_MAX_WIDTH:
    case CL_DEVICE_IMAGE2D_MAX_HEIGHT:
        return answer_ulong(answer, device_image_limit(device, "maxSide"));
    case CL_DEVICE_IMAGE3D_MAX_WIDTH:
    case CL_DEVICE_IMAGE3D_MAX_HEIGHT:
    case CL_DEVICE_IMAGE3D_MAX_DEPTH:
        return answer_ulong(answer, device_image_limit(device, "maxSide3d"));
    case CL_DEVICE_IMAGE_MAX_ARRAY_SIZE:
        return answer_ulong(answer, device_image_limit(device, "maxLayers"));
    case CL_DEVICE_IMAGE_MAX_BUFFER_SIZE:
        return answer_ulong(answer, device_image_limit(device, "maxBufferPixels"));
    /* These count pixels, and the smallest is a byte. */
    case CL_DEVICE_IMAGE_PITCH_ALIGNMENT:
    case CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT:
        return answer_uint(answer, device_image_limit(device, "alignment"));
    default:
        return answer_constant(device, name, answer);
    }
}

cl_int clRetainDevice(cl_device_id device)
{
    return device_validate(device);
}

cl_int clReleaseDevice(cl_device_id device)
{
    return device_validate(device);
}

cl_int clGetHostTimer(cl_device_id device, cl_ulong *host_ns)
{
    TRY(device_validate(device));
    if (!host_ns)
        return CL_INVALID_VALUE;
    *host_ns = monotonic_ns();
    return CL_SUCCESS;
}

/* The daemon gives a device's times by the host's clock. */
cl_int clGetDeviceAndHostTimer(cl_device_id device, cl_ulong *device_ns, cl_ulong *host_ns)
{
    TRY(clGetHostTimer(device, host_ns));
    if (!device_ns)
        return CL_INVALID_VALUE;
    *device_ns = *host_ns;
    return CL_SUCCESS;
}
