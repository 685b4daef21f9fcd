/* SPDX-License-Identifier: MIT */
/* One OpenCL program for any GPU platform: what its driver costs in time and memory. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>

#include "bench/overhead/measure.h"

#define CHECK(call) check(call, #call)
#define CREATE(function, ...)                              \
    ({                                                     \
        cl_int status;                                     \
        __auto_type made = function(__VA_ARGS__, &status); \
        check(status, #function);                          \
        made;                                              \
    })

enum {
    BUFFERS = 8,
    WARM_UP = 1000,
    TEMPORARIES = 5000
};

static cl_context context;
static cl_command_queue queue;
static cl_kernel kernel;
static cl_mem buffers[BUFFERS];
static cl_uint turn;

static void check(cl_int error, const char *what)
{
    if (error)
        errx(EXIT_FAILURE, "error %d from %s", error, what);
}

static void load(const char *path)
{
    cl_platform_id platform;
    cl_device_id device;
    size_t size;
    const unsigned char *binary = read_file(path, &size);

    CHECK(clGetPlatformIDs(1, &platform, NULL));
    CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &device, NULL));
    context = CREATE(clCreateContext, NULL, 1, &device, NULL, NULL);
    queue = CREATE(clCreateCommandQueueWithProperties, context, device, NULL);
    cl_program program =
        CREATE(clCreateProgramWithBinary, context, 1, &device, &size, &binary, NULL);
    CHECK(clBuildProgram(program, 1, &device, NULL, NULL, NULL));
    kernel = CREATE(clCreateKernel, program, "square");
    for (int i = 0; i < BUFFERS; i++)
        buffers[i] = CREATE(clCreateBuffer, context, CL_MEM_READ_WRITE, BUFFER_BYTES, NULL);
}

/* No two launches in a row are the same, as in a real program. */
static void launch(cl_mem out)
{
    size_t global = 64 * (1 + (size_t)turn % 13), local = 64;
    cl_uint count = turn * 7919 % 1021;

    CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffers[turn++ % BUFFERS]));
    CHECK(clSetKernelArg(kernel, 1, sizeof(cl_mem), &out));
    CHECK(clSetKernelArg(kernel, 2, sizeof count, &count));
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &local, 0, NULL, NULL));
}

static void enqueue(void)
{
    launch(buffers[(turn + 3) % BUFFERS]);
}

static void enqueue_and_flush(void)
{
    enqueue();
    CHECK(clFlush(queue));
}

static void round_trip(void)
{
    enqueue();
    CHECK(clFinish(queue));
}

/* The step of a small inference: new input, ten kernels, a result. */
static void step(void)
{
    static char in[BUFFER_BYTES], out[BUFFER_BYTES];

    CHECK(clEnqueueWriteBuffer(queue, buffers[turn % BUFFERS], CL_FALSE, 0, BUFFER_BYTES, in, 0,
                               NULL, NULL));
    for (int i = 0; i < 10; i++)
        enqueue();
    CHECK(clEnqueueReadBuffer(queue, buffers[turn % BUFFERS], CL_TRUE, 0, BUFFER_BYTES, out, 0,
                              NULL, NULL));
}

/* The same as an array library does it: each result is a new buffer. */
static void with_temporary(void)
{
    cl_mem temporary = CREATE(clCreateBuffer, context, CL_MEM_READ_WRITE, BUFFER_BYTES, NULL);

    launch(temporary);
    CHECK(clReleaseMemObject(temporary));
    if (turn % 100 == 0)
        CHECK(clFinish(queue));
}

static double median_time(void (*action)(void))
{
    static double samples[SAMPLES];

    for (int i = 0; i < SAMPLES; i++) {
        double start = now_us();
        action();
        samples[i] = now_us() - start;
    }
    return median(samples, SAMPLES);
}

static double mean_time(void (*action)(void), int count)
{
    double start = now_us();

    for (int i = 0; i < count; i++)
        action();
    CHECK(clFinish(queue));
    return (now_us() - start) / count;
}

static double resident_kib(void)
{
    size_t size;
    const char *status = (char *)read_file("/proc/self/status", &size);

    return strtod(strstr(status, "VmRSS:") + strlen("VmRSS:"), NULL);
}

int main(int argc, char **argv)
{
    if (argc != 3)
        errx(EXIT_FAILURE, "usage: bench-opencl warm|first ZEBIN");

    const bool is_first = strcmp(argv[1], "first") == 0;
    if (!is_first)
        report("first_result_ms", time_first_result());
    load(argv[2]);
    round_trip();
    if (is_first)
        return signal_first_result();
    report("client_kib", resident_kib());
    mean_time(round_trip, WARM_UP);
    report("round_trip_us", median_time(round_trip));
    report("step_us", median_time(step));
    report("launch_us", mean_time(enqueue, STREAMED_DISPATCHES));
    report("flushed_launch_us", mean_time(enqueue_and_flush, STREAMED_DISPATCHES));
    report("temporary_us", mean_time(with_temporary, TEMPORARIES));
    return EXIT_SUCCESS;
}
