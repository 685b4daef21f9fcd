/* SPDX-License-Identifier: MIT */
/* The core with no socket: lists of built-in commands, on queues of a software device. */
#include "support/unit.h"

#include <string.h>

#include "base/clock.h"
#include "core/builtin.h"
#include "core/queue.h"

#define BUFFER_BYTES (64 * KIB)
#define UNMAPPED (8 * KIB)

struct bench {
    uv_loop_t loop;
    struct queue_owner owner;
    struct device_list devices;
    struct context *context;
    struct queue *queues[2];
    struct view *view;
};

/* A task, and the place for its failure. */
struct job {
    struct task task;
    struct error error;
};

static void ignore_wake(UNUSED struct queue_owner *owner)
{
}

static struct view *new_buffer(struct bench *bench)
{
    struct error error;
    CLEANUP(memory_release)
    struct memory *memory =
        memory_allocate(bench->context, BUFFER_BYTES, DEVICE_MEMORY_BUFFER, &error);

    assert_non_null(memory);
    return view_new(memory, 0, BUFFER_BYTES, NULL);
}

static void bench_start(struct bench *bench)
{
    static const struct tenant_limits limits = {.memory_bytes = 16 * MIB, .max_timeout_ms = 60000};
    struct error error;

    *bench = (struct bench){.owner = {&bench->loop, ignore_wake}};
    assert_int_equal(uv_loop_init(&bench->loop), 0);
    device_list_open(&bench->devices, &(struct device_options){SOFT_DEVICES_ON, .soft_threads = 1});
    bench->context =
        context_new(bench->devices.devices[bench->devices.count - 1], tenant_new(&limits), &error);
    for (size_t i = 0; i < ARRAY_SIZE(bench->queues); i++)
        bench->queues[i] = queue_new(bench->context, &bench->owner, &error);
    bench->view = new_buffer(bench);
}

/* These tests take less heap than is free of charge. */
static uint64_t mapped_bytes(const struct bench *bench)
{
    return tenant_allowance(bench->context->tenant)->charged_bytes;
}

/* Fails unless all that was charged has been given back. */
static void bench_finish(struct bench *bench)
{
    struct tenant *tenant = bench->context->tenant;

    context_stop(bench->context);
    queues_abandon(bench->context);
    view_release(bench->view);
    builtin_unload(bench->context);
    context_free(bench->context);
    assert_int_equal(tenant_charged_bytes(tenant), 0);

    uv_run(&bench->loop, UV_RUN_DEFAULT);
    device_list_close(&bench->devices);
    assert_int_equal(uv_loop_close(&bench->loop), 0);
    tenant_free(tenant);
}

/* Until every queue is empty or waits for something that will not come. */
static void settle(struct bench *bench)
{
    do {
        while (queues_step(bench->context))
            continue;
    } while (uv_run(&bench->loop, UV_RUN_ONCE) || queues_step(bench->context));
}

static struct place place_at(struct view *view, uint64_t offset)
{
    return (struct place){view, view->target.address + offset, 1, 1};
}

/* The job's other members have been set. */
static void submit_fill(struct queue *queue, struct job *job, struct place to, uint8_t value)
{
    CLEANUP(list_release) struct list *list = list_new(queue->context, 1);
    struct task *task = &job->task;

    assert_true(list_set_fill(list, 0, &to, (struct box){1, 1, 1}, &value, 1, &job->error));
    assert_true(list_close(list, &queue->workspace, &job->error));
    task->list = list;
    task->repeat = task->repeat ?: 1;
    task->timeout_ms = task->timeout_ms ?: 30000;
    task->error = &job->error;
    assert_true(queue_submit(queue, task, &job->error));
}

static uint8_t byte_at(const struct bench *bench, uint64_t offset)
{
    return view_storage(bench->view).span.map[offset];
}

TEST(tasks_end_in_order_with_their_numbers_and_times)
{
    struct job jobs[5] = {0};
    struct bench bench;
    uint64_t earlier_ns = monotonic_ns();

    bench_start(&bench);
    for (size_t i = 0; i < ARRAY_SIZE(jobs); i++) {
        jobs[i].task.timed = true;
        submit_fill(bench.queues[0], &jobs[i], place_at(bench.view, 0), i + 1);
    }
    assert_int_equal(jobs[0].task.state, TASK_WAITING);
    settle(&bench);

    for (size_t i = 0; i < ARRAY_SIZE(jobs); i++) {
        assert_int_equal(jobs[i].task.state, TASK_SUCCEEDED);
        assert_int_equal(jobs[i].task.sequence, i + 1);
        assert_in_range(jobs[i].task.start_ns, earlier_ns, jobs[i].task.end_ns);
    }
    assert_true(jobs[4].task.end_ns <= monotonic_ns());
    assert_int_equal(bench.queues[0]->ended, 5);
    assert_int_equal(byte_at(&bench, 0), 5);
    bench_finish(&bench);
}

TEST(a_failure_reaches_only_what_is_linked_to_it_or_follows_it)
{
    struct bench bench;

    bench_start(&bench);
    const struct point failed = {bench.queues[0], 1};
    struct job faulty = {0}, linked = {.task.linked = true}, unlinked = {0};
    struct job follower = {.task = {.after = &failed, .after_count = 1}};

    submit_fill(bench.queues[0], &faulty, (struct place){.address = UNMAPPED}, 1);
    submit_fill(bench.queues[0], &linked, place_at(bench.view, 0), 1);
    submit_fill(bench.queues[0], &unlinked, place_at(bench.view, 1), 1);
    submit_fill(bench.queues[1], &follower, place_at(bench.view, 2), 1);
    settle(&bench);

    assert_int_equal(faulty.error.kind, ERROR_FAULT);
    assert_int_equal(linked.error.kind, ERROR_CANCELLED);
    assert_int_equal(unlinked.task.state, TASK_SUCCEEDED);
    assert_int_equal(follower.error.kind, ERROR_CANCELLED);
    assert_int_equal(bench.queues[0]->first_failed, 1);
    assert_memory_equal(view_storage(bench.view).span.map, "\0\1\0", 3);
    bench_finish(&bench);
}

TEST(a_held_task_keeps_what_it_uses_until_it_has_run)
{
    struct job held = {.task.held = true};
    struct bench bench;

    bench_start(&bench);
    struct view *view = new_buffer(&bench);
    submit_fill(bench.queues[0], &held, place_at(view, 0), 1);

    const uint64_t charged = mapped_bytes(&bench);
    view_release(view);
    settle(&bench);
    assert_int_equal(held.task.state, TASK_WAITING);
    assert_int_equal(mapped_bytes(&bench), charged);

    queue_signal(bench.queues[0], held.task.sequence);
    settle(&bench);
    assert_int_equal(held.task.state, TASK_SUCCEEDED);
    assert_int_equal(mapped_bytes(&bench), charged - BUFFER_BYTES);
    bench_finish(&bench);
}

TEST(memory_that_a_running_batch_can_reach_stays_charged)
{
    struct job endless = {.task.repeat = UINT32_MAX};
    struct bench bench;

    bench_start(&bench);
    struct view *older = new_buffer(&bench);
    submit_fill(bench.queues[0], &endless, place_at(bench.view, 0), 1);
    assert_true(queues_step(bench.context));

    const uint64_t charged = mapped_bytes(&bench);
    view_release(new_buffer(&bench));
    view_release(older);
    assert_int_equal(mapped_bytes(&bench), charged);

    queue_stop_all(bench.queues[0], &(const struct error){.kind = ERROR_CANCELLED});
    settle(&bench);
    assert_int_equal(endless.error.kind, ERROR_CANCELLED);
    assert_int_equal(mapped_bytes(&bench), charged - BUFFER_BYTES);
    bench_finish(&bench);
}

TEST(a_timeout_leaves_the_queue_working)
{
    struct job endless = {.task = {.repeat = UINT32_MAX, .timeout_ms = 20}}, next = {0};
    struct bench bench;

    bench_start(&bench);
    submit_fill(bench.queues[0], &endless, place_at(bench.view, 0), 1);
    submit_fill(bench.queues[0], &next, place_at(bench.view, 0), 2);
    settle(&bench);
    assert_int_equal(endless.error.kind, ERROR_TIMED_OUT);
    assert_int_equal(byte_at(&bench, 0), 2);
    bench_finish(&bench);
}

TEST(abandoned_tasks_fail_and_give_everything_back)
{
    struct job running = {.task.repeat = UINT32_MAX}, held = {.task.held = true};
    struct bench bench;

    bench_start(&bench);
    submit_fill(bench.queues[0], &running, place_at(bench.view, 0), 1);
    submit_fill(bench.queues[1], &held, place_at(bench.view, 0), 1);
    assert_true(queues_step(bench.context));
    queue_close(bench.queues[0]);
    bench_finish(&bench);
    assert_int_equal(running.task.state, TASK_FAILED);
    assert_int_equal(held.task.state, TASK_FAILED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tasks_end_in_order_with_their_numbers_and_times),
        cmocka_unit_test(a_failure_reaches_only_what_is_linked_to_it_or_follows_it),
        cmocka_unit_test(a_held_task_keeps_what_it_uses_until_it_has_run),
        cmocka_unit_test(memory_that_a_running_batch_can_reach_stays_charged),
        cmocka_unit_test(a_timeout_leaves_the_queue_working),
        cmocka_unit_test(abandoned_tasks_fail_and_give_everything_back),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
