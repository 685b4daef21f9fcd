/* SPDX-License-Identifier: MIT */
/* The model test of queues: threads submit at random, each to a queue of its own and all to a
 * common one. A task follows the last that used its cells, so the result must be that of doing
 * them one by one, in the order in which they were submitted. */
#include "client/library/context_rig.h"

#include <pthread.h>
#include <stdatomic.h>

enum {
    THREADS = 4,
    CELLS = 5,
    STEPS = 150,
    SEEDS = 3,
};

struct cell {
    struct zebind_buffer *buffer;
    uint32_t expected;
    struct zebind_point last_use;
    struct zebind_point poison; /* a task that is to fail, and so fails those that follow it */
};

struct thread {
    pthread_t id;
    unsigned seed;
    struct zebind_queue *queue;
    uint64_t last, last_held;
    struct zebind_error expected; /* with a status of 0 while no task is to fail */
    unsigned lines_expected, lines;
    struct zebind_times times;
    uint64_t timed;
};

static pthread_mutex_t model_lock = PTHREAD_MUTEX_INITIALIZER;
static struct cell cells[CELLS];
static struct zebind_buffer *counter;
static _Atomic uint32_t counted, failures;
static _Atomic uint64_t last_common;

static unsigned below(struct thread *thread, unsigned limit)
{
    return (unsigned)rand_r(&thread->seed) % limit;
}

static void count_lines(const char *text, void *userdata)
{
    for (; (text = strchr(text, '\n')); text++)
        ((struct thread *)userdata)->lines++;
}

static void start_queue(struct thread *thread)
{
    thread->queue = new_queue(&(struct zebind_queue_info){count_lines, .userdata = thread});
    thread->last = thread->last_held = 0;
    thread->expected.status = 0;
}

/* With model_lock. `outcome` is the task's own. Returns whether it is to succeed. */
static bool submit_on(struct thread *thread, struct zebind_command command, struct cell *to,
                      struct cell *from, int outcome)
{
    const struct zebind_point points[] = {to->last_use, from->last_use, to->poison, from->poison};
    struct zebind_point after[ARRAY_SIZE(points)];
    struct zebind_task task = {&command, 1, after, .held = !below(thread, 8)};

    for (size_t i = 0; i < ARRAY_SIZE(points); i++) {
        if (points[i].queue)
            after[task.after_count++] = points[i];
    }
    if (!thread->timed && !below(thread, 4))
        task.times = &thread->times;

    const struct zebind_point point = {thread->queue, submit(thread->queue, &task)};
    MUST(point.sequence == ++thread->last);
    if (task.held)
        thread->last_held = point.sequence;
    if (task.times)
        thread->timed = point.sequence;

    if (to->poison.queue || from->poison.queue)
        outcome = ZEBIND_ERROR_CANCELLED;
    if (outcome && !thread->expected.status)
        thread->expected = (struct zebind_error){outcome, .sequence = point.sequence};
    if (outcome == ZEBIND_ERROR_FAULT)
        to->poison = point;
    if (!thread->expected.status)
        to->last_use = from->last_use = point;
    return !thread->expected.status;
}

static void submit_own(struct thread *thread)
{
    struct cell *to = &cells[below(thread, CELLS)], *from = &cells[below(thread, CELLS)];
    const uint32_t number = below(thread, 1000), kind = below(thread, 40);

    pthread_mutex_lock(&model_lock);
    const struct zebind_copy copy = {{.buffer = to->buffer}, {.buffer = from->buffer}, {4, 1, 1}};
    const struct zebind_fill fill = {{.buffer = to->buffer}, {4, 1, 1}, &number, sizeof number};
    if (kind == 0) {
        submit_on(thread, LAUNCH("poke", 1, VALUE(uint64_t, UNMAPPED_ADDRESS)), to, to,
                  ZEBIND_ERROR_FAULT);
    } else if (kind == 1) {
        if (submit_on(thread, (struct zebind_command){.fill = &fill}, to, to, 0))
            to->expected = number;
    } else if (kind < 6) {
        thread->lines_expected +=
            submit_on(thread, LAUNCH("say", 1, VALUE(uint32_t, number)), to, to, 0);
    } else if (kind < 12 && to != from) {
        /* The cell moves to a new buffer, while tasks still use the old one. */
        struct zebind_buffer *fresh = new_buffer(4, ZEBIND_BUFFER_MAPPED);
        const struct zebind_copy move = {{.buffer = fresh}, {.buffer = to->buffer}, {4, 1, 1}};
        const bool moves = submit_on(thread, (struct zebind_command){.copy = &move}, to, to, 0);

        zebind_buffer_free(moves ? to->buffer : fresh);
        to->buffer = moves ? fresh : to->buffer;
    } else if (kind < 18 && to != from) {
        if (submit_on(thread, (struct zebind_command){.copy = &copy}, to, from, 0))
            to->expected = from->expected;
    } else if (submit_on(thread,
                         LAUNCH("append_digit", 1, BUFFER(to->buffer), VALUE(uint32_t, number)), to,
                         to, 0)) {
        to->expected = to->expected * 10 + number;
    }
    pthread_mutex_unlock(&model_lock);
}

/* Under no lock of ours, so that the library's are all that keep the threads apart. */
static void submit_common(struct thread *thread)
{
    const uint32_t amount = below(thread, 100);
    struct zebind_buffer *spare = new_buffer(4096, ZEBIND_BUFFER_MAPPED | ZEBIND_BUFFER_ADDRESSED);
    const struct zebind_command commands[] = {
        LAUNCH("add", 1, BUFFER(counter), VALUE(uint32_t, amount)),
        LAUNCH("add", 1, BUFFER(spare), VALUE(uint32_t, amount)),
    };
    struct zebind_times times = {0};
    const bool waits = below(thread, 2);
    const uint64_t sequence = submit(
        queue, &(struct zebind_task){commands, .command_count = 2, .times = waits ? &times : NULL});

    counted += amount;
    last_common++;
    if (waits) {
        MUST(!zebind_queue_wait(queue, sequence, FOR_EVER, &error));
        MUST(*words_of(spare) == amount && times.start_ns && times.start_ns <= times.end_ns);
    }
    zebind_buffer_free(spare);
}

static void forget_queue(struct thread *thread)
{
    pthread_mutex_lock(&model_lock);
    for (struct cell *cell = cells; cell < cells + CELLS; cell++) {
        if (cell->last_use.queue == thread->queue)
            cell->last_use.queue = NULL;
        if (cell->poison.queue == thread->queue)
            cell->poison.queue = NULL;
    }
    pthread_mutex_unlock(&model_lock);
    zebind_queue_free(thread->queue);
}

static void wait_and_check(struct thread *thread)
{
    const struct zebind_error *expected = &thread->expected;

    MUST(!zebind_queue_signal(thread->queue, thread->last_held, &error));
    MUST(zebind_queue_wait(thread->queue, thread->last, FOR_EVER, &error) == expected->status);
    MUST(!expected->status || error.sequence == expected->sequence);
    MUST(thread->lines == thread->lines_expected);
    MUST(!!thread->times.end_ns ==
         (thread->timed && (!expected->status || thread->timed < expected->sequence)));
    thread->times.end_ns = thread->timed = 0;
    if (expected->status) {
        failures++;
        forget_queue(thread);
        start_queue(thread);
    }
}

static void *work(void *own)
{
    struct thread *thread = own;

    start_queue(thread);
    for (int step = 0; step < STEPS; step++) {
        const unsigned choice = below(thread, 10);

        if (choice == 0)
            wait_and_check(thread);
        else if (choice < 3)
            submit_common(thread);
        else
            submit_own(thread);
    }
    wait_and_check(thread);
    forget_queue(thread);
    return NULL;
}

static void run_threads(unsigned seed)
{
    struct thread threads[THREADS];

    for (struct cell *cell = cells; cell < cells + CELLS; cell++)
        *cell = (struct cell){.buffer = new_buffer(4, ZEBIND_BUFFER_MAPPED)};
    for (unsigned i = 0; i < THREADS; i++) {
        threads[i] = (struct thread){.seed = seed * THREADS + i};
        pthread_create(&threads[i].id, NULL, work, &threads[i]);
    }
    for (unsigned i = 0; i < THREADS; i++)
        pthread_join(threads[i].id, NULL);
    for (struct cell *cell = cells; cell < cells + CELLS; cell++) {
        assert_int_equal(*words_of(cell->buffer), cell->expected);
        zebind_buffer_free(cell->buffer);
    }
}

TEST(queues_and_threads_give_what_their_tasks_give_in_turn)
{
    counter = new_buffer(4, ZEBIND_BUFFER_MAPPED);
    counted = 0;
    failures = 0;
    last_common = 0;
    for (unsigned seed = 0; seed < SEEDS; seed++)
        run_threads(seed);
    assert_int_equal(zebind_queue_wait(queue, last_common, FOR_EVER, &error), 0);
    assert_int_equal(*words_of(counter), counted);
    assert_true(failures > 0);
    zebind_buffer_free(counter);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BOTH_WAYS(queues_and_threads_give_what_their_tasks_give_in_turn),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
