/* SPDX-License-Identifier: MIT */
/* For a software device, whose daemon has short limits. The last test ends that daemon. */
#include <signal.h>

#include "opencl/rig.h"

static void enqueue_fault(cl_event *event)
{
    OWNED_KERNEL kernel = kernel_named("store_at");

    SET_ARGUMENT(kernel, 0, (cl_ulong)0x765432100000);
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(1), NULL, 0, NULL, event));
}

/* Returns once it is running. */
static void start_spinning(cl_event *event)
{
    OWNED_KERNEL kernel = kernel_named("spin");
    _Atomic int *flags = clSVMAlloc(context, 0, 2 * sizeof(int), 0);

    flags[0] = flags[1] = 0;
    OK(clSetKernelArgSVMPointer(kernel, 0, flags));
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(1), NULL, 0, NULL, event));
    wait_until_at_least(&flags[1], 1);
}

TEST(a_fault_fails_its_followers_and_is_explained)
{
    OWNED_QUEUE other = new_queue(0);
    OWNED_MEMORY buffer = counting_buffer(SMALL);
    OWNED_EVENT fault = NULL;
    OWNED_EVENT follower = NULL;

    enqueue_fault(&fault);
    enqueue_add(other, buffer, 1, fault, &follower);
    assert_int_equal(clWaitForEvents(2, (cl_event[]){fault, follower}),
                     CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    assert_int_equal(status_of(fault), CL_OUT_OF_RESOURCES);
    assert_int_equal(status_of(follower), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    ASSERT_CONTAINS(latest_message, "765432100000");
    enqueue_add(queue, buffer, 5, NULL, NULL);
    assert_buffer_counts_from(buffer, SMALL, 5);
}

TEST(a_program_that_keeps_no_events_hears_of_each_fault)
{
    OWNED_MEMORY buffer = counting_buffer(SMALL);
    int value;

    enqueue_fault(NULL);
    assert_int_equal(
        clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof value, &value, NO_EVENTS),
        CL_OUT_OF_RESOURCES);
    for (int i = 0; i < 100; i++) {
        enqueue_fault(NULL);
        assert_int_equal(clFinish(queue), CL_OUT_OF_RESOURCES);
    }
    OK(clFinish(queue));
}

TEST(a_kernel_is_stopped_at_the_operators_limit)
{
    OWNED_EVENT spinning = NULL;

    start_spinning(&spinning);
    assert_int_equal(clFinish(queue), CL_OUT_OF_RESOURCES);
    assert_int_equal(status_of(spinning), CL_OUT_OF_RESOURCES);
    assert_string_not_equal(latest_message, "");
}

TEST(memory_past_the_limit_is_refused_and_what_was_released_comes_back)
{
    const size_t size = QUERY(cl_ulong, clGetDeviceInfo, device, CL_DEVICE_GLOBAL_MEM_SIZE) / 3 * 2;

    for (int i = 0; i < 3; i++) {
        OWNED_MEMORY buffer = MAKE(clCreateBuffer, context, 0, size, NULL);

        assert_int_equal(REFUSAL(clCreateBuffer, context, 0, size, NULL),
                         CL_MEM_OBJECT_ALLOCATION_FAILURE);
        ASSERT_CONTAINS(latest_message, "limit");
        OK(clEnqueueFillBuffer(queue, buffer, &i, sizeof i, 0, sizeof i, NO_EVENTS));
    }
}

TEST(a_lost_daemon_fails_calls_and_hangs_none)
{
    OWNED_MEMORY buffer = counting_buffer(SMALL);
    OWNED_EVENT spinning = NULL;
    OWNED_EVENT later = NULL;
    OWNED_PROGRAM unbuilt = program_of("kernel void k(void) {}");
    const pid_t daemon = strtol(getenv("DAEMON_PID") ?: "", NULL, 10);

    assert_true(daemon > 1);
    start_spinning(&spinning);
    kill(daemon, SIGKILL);
    assert_int_equal(clFinish(queue), CL_OUT_OF_RESOURCES);
    assert_true(status_of(spinning) < 0);
    enqueue_add(queue, buffer, 1, NULL, &later);
    assert_int_equal(clWaitForEvents(1, &later), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    assert_int_equal(REFUSAL(clCreateBuffer, context, 0, MIB, NULL), CL_OUT_OF_RESOURCES);
    assert_int_equal(clBuildProgram(unbuilt, 0, NULL, NULL, NULL, NULL), CL_OUT_OF_RESOURCES);
    assert_int_equal(REFUSAL(clCreateContext, NULL, 1, &device, NULL, NULL),
                     CL_DEVICE_NOT_AVAILABLE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIGGED(a_fault_fails_its_followers_and_is_explained),
        RIGGED(a_program_that_keeps_no_events_hears_of_each_fault),
        RIGGED(a_kernel_is_stopped_at_the_operators_limit),
        RIGGED(memory_past_the_limit_is_refused_and_what_was_released_comes_back),
        RIGGED(a_lost_daemon_fails_calls_and_hangs_none),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
