/* SPDX-License-Identifier: MIT */
#include "opencl/rig.h"

#include <stdio.h>

cl_platform_id platform;
cl_device_id device;
cl_context context;
cl_command_queue queue;
cl_program program;
char latest_message[1024];

static _Atomic int destroyed_contexts;

static void note_message(const char *message, const void *details UNUSED, size_t size UNUSED,
                         void *userdata UNUSED)
{
    snprintf(latest_message, sizeof latest_message, "%s", message);
}

static void count_context(cl_context destroyed UNUSED, void *userdata UNUSED)
{
    destroyed_contexts++;
}

static cl_program program_in(const char *path)
{
    static unsigned char bytes[MIB];
    FILE *file = fopen(path, "rbe");

    assert_non_null(file);
    const size_t size = fread(bytes, 1, sizeof bytes, file);
    fclose(file);
    return MAKE(clCreateProgramWithBinary, context, 1, &device, &size,
                &(const unsigned char *){bytes}, NULL);
}

int rig_set_up(void **state UNUSED)
{
    OK(clGetPlatformIDs(1, &platform, NULL));
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &device, NULL));
    context = MAKE(clCreateContext, NULL, 1, &device, note_message, NULL);
    OK(clSetContextDestructorCallback(context, count_context, NULL));
    queue = new_queue(0);
    program = getenv("KERNELS_ZEBIN") ? program_in(getenv("KERNELS_ZEBIN"))
                                      : program_of("#include \"kernels.cl\"");
    OK(clBuildProgram(program, 0, NULL, "-I . -cl-kernel-arg-info", NULL, NULL));
    latest_message[0] = '\0';
    return 0;
}

int rig_tear_down(void **state UNUSED)
{
    const int before = destroyed_contexts;

    OK(clReleaseProgram(program));
    OK(clReleaseCommandQueue(queue));
    OK(clReleaseContext(context));
    wait_until_at_least(&destroyed_contexts, before + 1);
    return 0;
}

cl_program program_of(const char *source)
{
    return MAKE(clCreateProgramWithSource, context, 1, &source, NULL);
}

cl_kernel kernel_named(const char *name)
{
    return MAKE(clCreateKernel, program, name);
}

cl_command_queue new_queue(cl_command_queue_properties flags)
{
    const cl_queue_properties properties[] = {CL_QUEUE_PROPERTIES, flags, 0};

    return MAKE(clCreateCommandQueueWithProperties, context, device, properties);
}

cl_int status_of(cl_event event)
{
    return QUERY(cl_int, clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS);
}

int *counting(size_t count)
{
    int *values = calloc(count, sizeof *values);

    for (size_t i = 0; i < count; i++)
        values[i] = (int)i;
    return values;
}

cl_mem counting_buffer(size_t count)
{
    CLEANUP(free) int *values = counting(count);

    return MAKE(clCreateBuffer, context, CL_MEM_COPY_HOST_PTR, count * sizeof *values, values);
}

void assert_counts_from(const int *values, size_t count, int first)
{
    for (size_t i = 0; i < count; i++)
        assert_int_equal(values[i], first + (int)i);
}

void assert_buffer_counts_from(cl_mem buffer, size_t count, int first)
{
    CLEANUP(free) int *values = calloc(count, sizeof *values);

    OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, count * sizeof *values, values, NO_EVENTS));
    assert_counts_from(values, count, first);
}

void enqueue_add(cl_command_queue to, cl_mem buffer, int amount, cl_event after, cl_event *event)
{
    OWNED_KERNEL kernel = kernel_named("add");
    const size_t items = QUERY(size_t, clGetMemObjectInfo, buffer, CL_MEM_SIZE) / sizeof(int);

    SET_ARGUMENT(kernel, 0, buffer);
    SET_ARGUMENT(kernel, 1, amount);
    OK(clEnqueueNDRangeKernel(to, kernel, 1, NULL, &items, NULL, after != NULL,
                              after ? &after : NULL, event));
}

void wait_until_at_least(const _Atomic int *count, int least)
{
    for (int waited_ms = 0; *count < least; waited_ms++) {
        assert_true(waited_ms < 10000);
        usleep(1000);
    }
}
