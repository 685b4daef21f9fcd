/* SPDX-License-Identifier: MIT */
#include "opencl/rig.h"

TEST(a_user_event_holds_back_only_what_follows_it)
{
    OWNED_QUEUE loose = new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    OWNED_MEMORY buffer = counting_buffer(SMALL);
    OWNED_EVENT gate = MAKE(clCreateUserEvent, context);
    OWNED_EVENT held = NULL;
    OWNED_EVENT unheld = NULL;
    OWNED_EVENT behind_barrier = NULL;

    enqueue_add(loose, buffer, 1, gate, &held);
    enqueue_add(loose, buffer, 10, NULL, &unheld);
    OK(clEnqueueBarrierWithWaitList(loose, NO_EVENTS));
    enqueue_add(loose, buffer, 100, NULL, &behind_barrier);
    OK(clWaitForEvents(1, &unheld));
    assert_buffer_counts_from(buffer, SMALL, 10);
    assert_int_equal(status_of(behind_barrier), CL_QUEUED);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_int_equal(clSetUserEventStatus(gate, CL_COMPLETE), CL_INVALID_OPERATION);
    OK(clFinish(loose));
    assert_int_equal(status_of(held), CL_COMPLETE);
    assert_buffer_counts_from(buffer, SMALL, 111);
}

TEST(a_chain_runs_through_more_queues_than_the_daemon_allows)
{
    OWNED_MEMORY buffer = counting_buffer(SMALL);
    cl_command_queue queues[100];
    cl_event events[ARRAY_SIZE(queues)];

    for (size_t i = 0; i < ARRAY_SIZE(queues); i++) {
        queues[i] = new_queue(0);
        enqueue_add(queues[i], buffer, 1, i ? events[i - 1] : NULL, &events[i]);
    }
    OK(clWaitForEvents(1, &events[ARRAY_SIZE(queues) - 1]));
    assert_buffer_counts_from(buffer, SMALL, ARRAY_SIZE(queues));
    for (size_t i = 0; i < ARRAY_SIZE(queues); i++) {
        OK(clReleaseEvent(events[i]));
        OK(clReleaseCommandQueue(queues[i]));
    }
}

TEST(more_commands_wait_on_an_event_than_the_daemons_queue_holds)
{
    OWNED_MEMORY buffer = counting_buffer(1);
    OWNED_EVENT gate = MAKE(clCreateUserEvent, context);

    for (int i = 0; i < 3000; i++)
        enqueue_add(queue, buffer, 1, i ? NULL : gate, NULL);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_buffer_counts_from(buffer, 1, 3000);
}

static void add_status(cl_event event UNUSED, cl_int status, void *sum)
{
    *(_Atomic int *)sum += status < 0 ? 100 : 1 << status;
}

TEST(reads_and_callbacks_happen_though_nobody_waits)
{
    OWNED_MEMORY buffer = counting_buffer(LARGE);
    OWNED_EVENT read = NULL;
    _Atomic int called = 0;
    int values[SMALL];

    enqueue_add(queue, buffer, 3, NULL, NULL);
    OK(clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, sizeof values, values, 0, NULL, &read));
    for (cl_int status = CL_COMPLETE; status <= CL_SUBMITTED; status++)
        OK(clSetEventCallback(read, status, add_status, &called));
    wait_until_at_least(&called, 7);
    assert_counts_from(values, SMALL, 3);
}

TEST(a_failed_user_event_fails_its_followers_and_the_queue_goes_on)
{
    OWNED_MEMORY buffer = counting_buffer(SMALL);
    OWNED_EVENT gate = MAKE(clCreateUserEvent, context);
    OWNED_EVENT added = NULL;
    _Atomic int called = 0;

    enqueue_add(queue, buffer, 1, gate, &added);
    OK(clSetEventCallback(added, CL_COMPLETE, add_status, &called));
    OK(clSetUserEventStatus(gate, -5));
    assert_int_equal(clWaitForEvents(1, &added), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    wait_until_at_least(&called, 100);
    assert_buffer_counts_from(buffer, SMALL, 0);
}

TEST(profiled_times_are_in_order)
{
    OWNED_QUEUE timed = new_queue(CL_QUEUE_PROFILING_ENABLE);
    OWNED_MEMORY buffer = counting_buffer(LARGE);
    cl_event events[4];
    cl_ulong latest = 0;
    int value;

    enqueue_add(timed, buffer, 1, NULL, &events[0]);
    enqueue_add(timed, buffer, 1, NULL, &events[1]);
    OK(clEnqueueMarkerWithWaitList(timed, 0, NULL, &events[2]));
    OK(clEnqueueReadBuffer(timed, buffer, CL_TRUE, 0, sizeof value, &value, 0, NULL, &events[3]));
    for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
        cl_ulong times[4];

        for (cl_uint k = 0; k < ARRAY_SIZE(times); k++) {
            times[k] = QUERY(cl_ulong, clGetEventProfilingInfo, events[i],
                             CL_PROFILING_COMMAND_QUEUED + k);
            assert_true(times[k] >= (k ? times[k - 1] : 1));
        }
        assert_true(times[2] >= latest);
        latest = times[3];
        OK(clReleaseEvent(events[i]));
    }
}

TEST(bad_arguments_get_the_specifications_codes)
{
    cl_context other = MAKE(clCreateContext, NULL, 1, &device, NULL, NULL);
    OWNED_EVENT foreign = MAKE(clCreateUserEvent, other);
    cl_ulong time;

    OK(clReleaseContext(other));
    assert_int_equal(clEnqueueMarkerWithWaitList(queue, 1, &foreign, NULL), CL_INVALID_CONTEXT);
    assert_int_equal(clEnqueueMarkerWithWaitList(queue, 1, NULL, NULL), CL_INVALID_EVENT_WAIT_LIST);
    assert_int_equal(clSetUserEventStatus(foreign, CL_RUNNING), CL_INVALID_VALUE);
    assert_int_equal(
        clGetEventProfilingInfo(foreign, CL_PROFILING_COMMAND_END, sizeof time, &time, NULL),
        CL_PROFILING_INFO_NOT_AVAILABLE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIGGED(a_user_event_holds_back_only_what_follows_it),
        RIGGED(a_chain_runs_through_more_queues_than_the_daemon_allows),
        RIGGED(more_commands_wait_on_an_event_than_the_daemons_queue_holds),
        RIGGED(reads_and_callbacks_happen_though_nobody_waits),
        RIGGED(a_failed_user_event_fails_its_followers_and_the_queue_goes_on),
        RIGGED(profiled_times_are_in_order),
        RIGGED(bad_arguments_get_the_specifications_codes),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
