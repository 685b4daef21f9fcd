/* SPDX-License-Identifier: MIT */
/* The OpenCL driver, as a program sees it through the loader. test_driver.py runs these programs
 * beside a daemon, in this folder. Each test has a new context, and must leave nothing in it. */
#pragma once

#include "support/unit.h"

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_ext.h>
#include <string.h>

#define OK(call) assert_int_equal(call, CL_SUCCESS)

/* For the functions whose last argument is where the status goes. */
#define MAKE(function, ...)                                     \
    ({                                                          \
        cl_int made_status;                                     \
        __auto_type made = function(__VA_ARGS__, &made_status); \
        OK(made_status);                                        \
        made;                                                   \
    })
#define REFUSAL(function, ...)                        \
    ({                                                \
        cl_int refusal;                               \
        assert_null(function(__VA_ARGS__, &refusal)); \
        refusal;                                      \
    })

#define QUERY(type, function, ...)                              \
    ({                                                          \
        type answer;                                            \
        OK(function(__VA_ARGS__, sizeof(type), &answer, NULL)); \
        answer;                                                 \
    })

#define SET_ARGUMENT(kernel, index, value) \
    OK(clSetKernelArg(kernel, index, sizeof(__typeof__(value)), &(__typeof__(value)){value}))

#define ASSERT_CONTAINS(text, part)                      \
    do {                                                 \
        if (!strstr(text, part))                         \
            fail_msg("no \"%s\" in \"%s\"", part, text); \
    } while (0)

#define NO_EVENTS 0, NULL, NULL
#define SIZES(...) ((const size_t[3]){__VA_ARGS__})

/* Counts of ints. A card keeps large buffers where the processor cannot reach them. */
enum {
    SMALL = 64,
    LARGE = 40000
};

DEFINE_CLEANUP(cl_mem, clReleaseMemObject)
DEFINE_CLEANUP(cl_kernel, clReleaseKernel)
DEFINE_CLEANUP(cl_event, clReleaseEvent)
DEFINE_CLEANUP(cl_program, clReleaseProgram)
DEFINE_CLEANUP(cl_command_queue, clReleaseCommandQueue)
#define OWNED_MEMORY CLEANUP(clReleaseMemObject) cl_mem
#define OWNED_KERNEL CLEANUP(clReleaseKernel) cl_kernel
#define OWNED_EVENT CLEANUP(clReleaseEvent) cl_event
#define OWNED_PROGRAM CLEANUP(clReleaseProgram) cl_program
#define OWNED_QUEUE CLEANUP(clReleaseCommandQueue) cl_command_queue

extern cl_platform_id platform;
extern cl_device_id device;
extern cl_context context;
extern cl_command_queue queue;
extern cl_program program;        /* kernels.cl, or else $KERNELS_ZEBIN */
extern char latest_message[1024]; /* to the context's callback */

int rig_set_up(void **state);
int rig_tear_down(void **state);
#define RIGGED(test) cmocka_unit_test_setup_teardown(test, rig_set_up, rig_tear_down)

cl_program program_of(const char *source);
cl_kernel kernel_named(const char *name);
cl_command_queue new_queue(cl_command_queue_properties flags);
cl_int status_of(cl_event event);

/* 0, 1, 2 and so on, from malloc(). */
int *counting(size_t count);
cl_mem counting_buffer(size_t count);
void assert_counts_from(const int *values, size_t count, int first);
void assert_buffer_counts_from(cl_mem buffer, size_t count, int first);

/* Adds to each of the buffer's ints. `after` and `event` may be NULL. */
void enqueue_add(cl_command_queue to, cl_mem buffer, int amount, cl_event after, cl_event *event);

/* For what another thread is to do. */
void wait_until_at_least(const _Atomic int *count, int least);
