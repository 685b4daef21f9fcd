/* SPDX-License-Identifier: MIT */
/* What a demanding host does: uses threads, forks, and handles its own signals. */
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>

#include "opencl/rig.h"

enum {
    THREADS = 4,
    ROUNDS = 60
};

static void count_call(cl_event event UNUSED, cl_int status UNUSED, void *count)
{
    ++*(_Atomic int *)count;
}

/* Each round crosses between the shared queue and the thread's own. */
static void *work_alongside(void *callbacks)
{
    OWNED_QUEUE own = new_queue(CL_QUEUE_PROFILING_ENABLE);
    OWNED_MEMORY buffer = counting_buffer(SMALL);

    for (int round = 1; round <= ROUNDS; round++) {
        OWNED_EVENT first = NULL;
        OWNED_EVENT second = NULL;
        int values[SMALL];

        enqueue_add(queue, buffer, 1, NULL, &first);
        enqueue_add(own, buffer, 1, first, &second);
        OK(clSetEventCallback(second, CL_COMPLETE, count_call, callbacks));
        OK(clEnqueueReadBuffer(own, buffer, round % 2, 0, sizeof values, values, NO_EVENTS));
        OK(clFinish(own));
        assert_counts_from(values, SMALL, 2 * round);
    }
    return NULL;
}

TEST(threads_share_a_context_and_a_queue)
{
    pthread_t threads[THREADS];
    _Atomic int callbacks = 0;

    for (size_t i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, work_alongside, &callbacks);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    wait_until_at_least(&callbacks, THREADS * ROUNDS);
}

static void act_as_child(cl_mem inherited)
{
    setenv("CMOCKA_TEST_ABORT", "1", true);
    assert_int_equal(clFinish(queue), CL_INVALID_COMMAND_QUEUE);
    OK(clReleaseMemObject(inherited));
    rig_set_up(NULL);

    OWNED_MEMORY buffer = counting_buffer(SMALL);
    enqueue_add(queue, buffer, 9, NULL, NULL);
    assert_buffer_counts_from(buffer, SMALL, 9);
}

TEST(a_child_makes_its_own_context_and_leaves_its_parents_alone)
{
    OWNED_MEMORY buffer = counting_buffer(SMALL);
    int status;

    enqueue_add(queue, buffer, 1, NULL, NULL);
    const pid_t child = fork();
    if (child == 0) {
        act_as_child(buffer);
        _exit(EXIT_SUCCESS);
    }
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    enqueue_add(queue, buffer, 1, NULL, NULL);
    assert_buffer_counts_from(buffer, SMALL, 2);
}

static void count_if_signals_are_blocked(cl_event event UNUSED, cl_int status UNUSED, void *count)
{
    sigset_t blocked;

    pthread_sigmask(SIG_SETMASK, NULL, &blocked);
    *(_Atomic int *)count += sigismember(&blocked, SIGINT) && sigismember(&blocked, SIGALRM);
}

TEST(the_drivers_threads_take_no_signals)
{
    OWNED_EVENT event = MAKE(clCreateUserEvent, context);
    _Atomic int count = 0;

    OK(clSetEventCallback(event, CL_COMPLETE, count_if_signals_are_blocked, &count));
    OK(clSetUserEventStatus(event, CL_COMPLETE));
    wait_until_at_least(&count, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIGGED(threads_share_a_context_and_a_queue),
        RIGGED(a_child_makes_its_own_context_and_leaves_its_parents_alone),
        RIGGED(the_drivers_threads_take_no_signals),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
