/* Times Intel's OpenCL driver, in process.
 * usage: overhead-intel first|warm ZEBIN */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>

#include "bench/overhead/measure.h"

#define CHECK(call) check(call, #call)
#define CREATE(function, ...)                                 \
    ({                                                        \
        cl_int status;                                        \
        __auto_type created = function(__VA_ARGS__, &status); \
        check(status, #function);                             \
        created;                                              \
    })

static cl_command_queue queue;
static cl_kernel kernel;

static void check(cl_int status, const char *call)
{
    if (status != CL_SUCCESS)
        errx(EXIT_FAILURE, "error %d from %s", status, call);
}

static void load(const char *path)
{
    cl_platform_id platform;
    cl_device_id device;
    size_t size;
    const uint8_t *zebin = read_file(path, &size);

    CHECK(clGetPlatformIDs(1, &platform, NULL));
    CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &device, NULL));
    cl_context context = CREATE(clCreateContext, NULL, 1, &device, NULL, NULL);
    queue = CREATE(clCreateCommandQueueWithProperties, context, device, NULL);
    cl_program program =
        CREATE(clCreateProgramWithBinary, context, 1, &device, &size, &zebin, NULL);
    CHECK(clBuildProgram(program, 1, &device, NULL, NULL, NULL));
    kernel = CREATE(clCreateKernel, program, "square");
    for (cl_uint i = 0; i < 2; i++) {
        cl_mem buffer = CREATE(clCreateBuffer, context, CL_MEM_READ_WRITE, BUFFER_BYTES, NULL);
        CHECK(clSetKernelArg(kernel, i, sizeof(cl_mem), &buffer));
    }
}

static void enqueue(void)
{
    CHECK(clSetKernelArg(kernel, 2, sizeof(cl_uint), &(cl_uint){next_argument()}));
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){GLOBAL_SIZE},
                                 &(size_t){LOCAL_SIZE}, 0, NULL, NULL));
}

static double round_trip_us(void)
{
    double start = now_us();

    enqueue();
    CHECK(clFinish(queue));
    return now_us() - start;
}

static bool flush_each;

static double launches_per_second(void)
{
    double start = now_us();

    for (int i = 0; i < STREAMED_DISPATCHES; i++) {
        enqueue();
        if (flush_each)
            CHECK(clFlush(queue));
    }
    CHECK(clFinish(queue));
    return per_second(STREAMED_DISPATCHES, start);
}

int main(int argc, char **argv)
{
    if (argc != 3)
        errx(2, "usage: overhead-intel first|warm ZEBIN");
    load(argv[2]);
    round_trip_us();
    if (!strcmp(argv[1], "first"))
        return signal_first_result();

    report("first_result_ms", time_first_result());
    report("round_trip_us", median_of_calls(round_trip_us, SAMPLES));
    flush_each = true;
    report("flushed_per_s", median_of_calls(launches_per_second, STREAMS));
    flush_each = false;
    report("pipelined_per_s", median_of_calls(launches_per_second, STREAMS));
    return EXIT_SUCCESS;
}
