/* SPDX-License-Identifier: MIT */
/* The soak's clients of the ring and of OpenCL. Each connection adds to a buffer of its own, so
 * each result depends on all of the jobs before it. It prints a line once it has connected, and
 * another once its jobs were right; it then keeps its connections until its input ends.
 *
 * usage: soak-client ring|opencl ZEBIN CONNECTIONS JOBS SEED */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <err.h>
#include <stdio.h>
#include <string.h>
#include <zebind-context.h>

#include "base/macro.h"

#define MUST(condition) ((condition) ? (void)0 : errx(1, "not %s: %s", #condition, error.message))
#define CREATE(function, ...)                              \
    ({                                                     \
        cl_int status;                                     \
        __auto_type made = function(__VA_ARGS__, &status); \
        MUST(status == CL_SUCCESS);                        \
        made;                                              \
    })

enum {
    MAX_VALUES = 96,
    MAX_CONNECTIONS = 1024,
};

struct connection {
    size_t count;
    uint32_t sum;

    struct zebind_launch launch;
    struct zebind_buffer *buffer;
    struct zebind_queue *queue;
    uint64_t sequence;

    cl_command_queue cl_queue;
    cl_kernel cl_kernel;
    cl_mem cl_buffer;
    uint32_t results[MAX_VALUES];
};

static struct zebind_error error;
static uint8_t zebin[4 * MIB];
static size_t zebin_size;

static void ring_open(struct connection *connection)
{
    const struct zebind_buffer_info info = {sizeof connection->results,
                                            .flags = ZEBIND_BUFFER_MAPPED};
    struct zebind_context *context;
    struct zebind_module *module;
    size_t kernel = 0;

    MUST(!zebind_context_open(NULL, "tgllp", 0, &context, &error));
    MUST(!zebind_module_load(context, zebin, zebin_size, &module, &error));
    MUST(!zebind_buffer_create(context, &info, &connection->buffer, &error));
    MUST(!zebind_queue_create(context, NULL, &connection->queue, &error));
    while (strcmp(zebind_kernel_name(zebind_module_kernel(module, kernel)), "add") != 0)
        kernel++;
    connection->launch = (struct zebind_launch){module, kernel, 1, .global = {connection->count}};
}

static void ring_start(struct connection *connection, uint32_t amount)
{
    const struct zebind_argument arguments[] = {
        {ZEBIND_ARGUMENT_BUFFER, .buffer = connection->buffer},
        {ZEBIND_ARGUMENT_VALUE, .pointer = &amount, .size = sizeof amount},
    };
    struct zebind_launch launch = connection->launch;
    const struct zebind_task task = {&(struct zebind_command){.launch = &launch},
                                     .command_count = 1};

    launch.arguments = arguments;
    launch.argument_count = ARRAY_SIZE(arguments);
    MUST(!zebind_queue_submit(connection->queue, &task, &connection->sequence, &error));
}

static void ring_finish(struct connection *connection)
{
    MUST(!zebind_queue_wait(connection->queue, connection->sequence, -1, &error));
    memcpy(connection->results, zebind_buffer_pointer(connection->buffer),
           sizeof connection->results);
}

static void opencl_open(struct connection *connection)
{
    const uint8_t *binary = zebin;
    cl_platform_id platform;
    cl_device_id device;

    MUST(!clGetPlatformIDs(1, &platform, NULL));
    MUST(!clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &device, NULL));
    cl_context context = CREATE(clCreateContext, NULL, 1, &device, NULL, NULL);
    cl_program program =
        CREATE(clCreateProgramWithBinary, context, 1, &device, &zebin_size, &binary, NULL);
    MUST(!clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    connection->cl_kernel = CREATE(clCreateKernel, program, "add");
    connection->cl_queue = CREATE(clCreateCommandQueueWithProperties, context, device, NULL);
    connection->cl_buffer = CREATE(clCreateBuffer, context, CL_MEM_COPY_HOST_PTR,
                                   sizeof connection->results, connection->results);
    MUST(!clSetKernelArg(connection->cl_kernel, 0, sizeof(cl_mem), &connection->cl_buffer));
}

static void opencl_start(struct connection *connection, uint32_t amount)
{
    MUST(!clSetKernelArg(connection->cl_kernel, 1, sizeof amount, &amount));
    MUST(!clEnqueueNDRangeKernel(connection->cl_queue, connection->cl_kernel, 1, NULL,
                                 &connection->count, NULL, 0, NULL, NULL));
    MUST(!clFlush(connection->cl_queue));
}

static void opencl_finish(struct connection *connection)
{
    MUST(!clEnqueueReadBuffer(connection->cl_queue, connection->cl_buffer, CL_TRUE, 0,
                              sizeof connection->results, connection->results, 0, NULL, NULL));
}

static void say(const char *line)
{
    puts(line);
    fflush(stdout);
}

int main(int argc, char **argv)
{
    static struct connection connections[MAX_CONNECTIONS];

    MUST(argc == 6);
    const bool is_ring = !strcmp(argv[1], "ring");
    const size_t count = strtoul(argv[3], NULL, 10), jobs = strtoul(argv[4], NULL, 10);
    unsigned seed = strtoul(argv[5], NULL, 10);
    FILE *file = fopen(argv[2], "rb");

    MUST(file && count && count <= MAX_CONNECTIONS);
    zebin_size = fread(zebin, 1, sizeof zebin, file);
    fclose(file);
    for (size_t i = 0; i < count; i++) {
        connections[i].count = 1 + rand_r(&seed) % MAX_VALUES;
        (is_ring ? ring_open : opencl_open)(&connections[i]);
    }
    say("connected");

    /* Each connection has a job under way while the others are served. */
    for (size_t job = 0; job < jobs + count; job++) {
        struct connection *connection = &connections[job % count];
        const uint32_t amount = rand_r(&seed);

        if (job >= count)
            (is_ring ? ring_finish : opencl_finish)(connection);
        for (size_t i = 0; i < MAX_VALUES; i++)
            MUST(connection->results[i] == (i < connection->count ? connection->sum : 0));
        connection->sum += amount;
        if (job < jobs)
            (is_ring ? ring_start : opencl_start)(connection, amount);
    }
    say("right");
    while (getchar() != EOF)
        continue;

    /* It leaves as most programs do, and the daemon cleans up. */
    _exit(EXIT_SUCCESS);
}
