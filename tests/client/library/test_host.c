/* SPDX-License-Identifier: MIT */
/* What a demanding host does: frees things in callbacks, forks, and runs short. */
#include "client/library/rig.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <jansson.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>

enum callback {
    IN_HINT,
    IN_PRINTF,
    IN_FINISHED,
    IN_DONE,
    CALLBACK_COUNT
};

/* What one callback of a job frees. */
static struct victims {
    enum callback when;
    struct zebind_job *job;
    struct zebind *zebind;
    bool freed;
    unsigned done_calls;
} victims;

static void free_victims(enum callback callback)
{
    /* Only a job's last callback can come from within zebind_free(). */
    assert_false(victims.freed);
    victims.done_calls += callback == IN_DONE;
    if (callback != victims.when)
        return;
    zebind_job_free(TAKE_POINTER(victims.job));
    zebind_free(TAKE_POINTER(victims.zebind));
    victims.freed = true;
}

static void in_hint(const char *code UNUSED, const char *message UNUSED, int64_t dispatch UNUSED,
                    void *userdata UNUSED)
{
    free_victims(IN_HINT);
}

static void in_printf(const char *text UNUSED, void *userdata UNUSED)
{
    free_victims(IN_PRINTF);
}

static void in_finished(int64_t dispatch UNUSED, const uint64_t *local UNUSED,
                        uint64_t device_ns UNUSED, void *userdata UNUSED)
{
    free_victims(IN_FINISHED);
}

static void in_done(struct zebind_job *job UNUSED, int status UNUSED, void *userdata UNUSED)
{
    free_victims(IN_DONE);
}

static struct zebind_job *job_with_callbacks(void)
{
    struct zebind_job *job = job_for("greet", 1);

    zebind_job_arg_integer(job, 1);
    zebind_job_on_hint(job, in_hint, NULL);
    zebind_job_on_printf(job, in_printf, NULL);
    zebind_job_on_finished(job, in_finished, NULL);
    return job;
}

TEST(a_callback_frees_the_job_that_is_waited_for)
{
    for (enum callback when = 0; when < CALLBACK_COUNT; when++) {
        struct zebind_job *job = job_with_callbacks();
        int value = -1;

        victims = (struct victims){.when = when, .job = job};
        zebind_job_add_buffer(job, "value", NULL, sizeof value);
        zebind_job_add_read(job, "value", &value, sizeof value);
        if (when == IN_DONE)
            ASSERT_OK(zebind_job_submit(job, in_done, NULL) ?: zebind_job_wait(job));
        else
            ASSERT_OK(zebind_job_run(job));
        assert_true(victims.freed);
        assert_int_equal(value, when == IN_DONE ? 0 : -1);
    }
}

static int wait_in_run(struct zebind_job *job)
{
    return zebind_job_run(job);
}

static int wait_in_prepare(struct zebind_job *job)
{
    return zebind_job_prepare(job, &(struct zebind_prepared *){NULL});
}

static int wait_in_explain(struct zebind_job *job)
{
    CLEANUP(free) char *reply = NULL;

    return zebind_job_explain(job, &reply);
}

static int wait_in_create(struct zebind_job *job UNUSED)
{
    return zebind_create_buffer(zebind, "other", "text", 4);
}

static int wait_in_write(struct zebind_job *job UNUSED)
{
    static const int values[SMALLEST_STAGED];

    return zebind_write_buffer(zebind, "values", 0, values, sizeof values);
}

static int wait_in_read(struct zebind_job *job UNUSED)
{
    return zebind_read_buffer(zebind, "values", 0, &(int){0}, sizeof(int));
}

static int wait_in_list(struct zebind_job *job UNUSED)
{
    int count = zebind_list_devices(zebind);

    return MIN(count, 0);
}

static int wait_in_load(struct zebind_job *job UNUSED)
{
    return zebind_load_file(zebind, "square.zebin", NULL, &program);
}

static int wait_in_release(struct zebind_job *job UNUSED)
{
    return zebind_release_program(program);
}

static int wait_in_dispatch(struct zebind_job *job UNUSED)
{
    int status = ZEBIND_OK;

    while (!status && !victims.freed)
        status = poll_and_dispatch();
    return status;
}

static int (*const waits[])(struct zebind_job *job) = {
    wait_in_run,  wait_in_prepare, wait_in_explain, wait_in_create,  wait_in_write,
    wait_in_read, wait_in_list,    wait_in_load,    wait_in_release, wait_in_dispatch,
};

static void set_up_for_waits(void)
{
    zebind = zebind_new(NULL);
    ASSERT_OK(zebind_load_file(zebind, "k.zebin", NULL, &program));
    ASSERT_OK(zebind_create_buffer(zebind, "values", NULL, SMALLEST_STAGED * sizeof(int)));
}

TEST(a_callback_frees_a_later_job_during_any_wait)
{
    for (size_t i = 0; i < ARRAY_SIZE(waits); i++) {
        zebind_free(zebind);
        set_up_for_waits();
        struct zebind_job *first = job_with_callbacks();

        victims = (struct victims){.when = IN_DONE, .job = job_for("nothing", 1)};
        ASSERT_OK(zebind_job_submit(first, in_done, NULL));
        ASSERT_OK(waits[i](victims.job));
        assert_true(victims.freed);
        zebind_job_free(first);
    }
}

TEST(a_callback_frees_the_connection_during_any_wait)
{
    zebind_free(zebind);
    for (size_t i = 0; i < ARRAY_SIZE(waits); i++) {
        set_up_for_waits();
        struct zebind_job *first = job_with_callbacks();
        struct zebind_job *later = job_for("nothing", 1);

        /* With both jobs gone too, nothing but the wait still needs the connection. */
        victims = (struct victims){.when = i % CALLBACK_COUNT, .job = first, .zebind = zebind};
        ASSERT_OK(zebind_job_submit(first, in_done, NULL));
        bool uses_job =
            waits[i] == wait_in_run || waits[i] == wait_in_prepare || waits[i] == wait_in_explain;
        if (!uses_job)
            zebind_job_free(TAKE_POINTER(later));
        assert_int_equal(waits[i](later), ZEBIND_ERROR_CONNECTION);
        assert_true(victims.freed);
        zebind_job_free(later);
    }
    zebind = NULL;
}

TEST(a_job_is_done_once_and_outlives_a_connection_that_its_callback_frees)
{
    zebind_free(zebind);
    for (enum callback when = 0; when < CALLBACK_COUNT; when++) {
        set_up_for_waits();
        struct zebind_job *job = job_with_callbacks();

        victims = (struct victims){.when = when, .zebind = zebind};
        ASSERT_OK(zebind_job_submit(job, in_done, NULL));
        assert_int_equal(zebind_job_wait(job), when == IN_DONE ? 0 : ZEBIND_ERROR_CONNECTION);
        assert_int_equal(victims.done_calls, 1);
        assert_int_equal(run_once(job), ZEBIND_ERROR_CONNECTION);
    }
    zebind = NULL;
}

TEST(a_callback_frees_the_connection_while_it_is_replaced)
{
    struct zebind_job *job = endless_job();

    victims = (struct victims){.when = IN_DONE, .job = job, .zebind = zebind};
    ASSERT_OK(zebind_job_submit(job, in_done, NULL));
    assert_int_equal(zebind_connect(TAKE_POINTER(zebind)), ZEBIND_ERROR_CONNECTION);
}

static void release_in_done(struct zebind_job *job, int status, void *userdata UNUSED)
{
    assert_int_equal(status, ZEBIND_OK);
    assert_int_equal(zebind_release_program(program), ZEBIND_ERROR_USAGE);
    assert_int_equal(zebind_release_buffer(zebind, "count"), ZEBIND_ERROR_USAGE);
    zebind_job_free(job);
}

TEST(a_release_in_a_callback_is_refused_and_changes_nothing)
{
    ASSERT_OK(zebind_create_buffer(zebind, "count", NULL, sizeof(int)));
    ASSERT_OK(zebind_job_submit(job_that_counts("count"), release_in_done, NULL));
    assert_int_equal(first_int_of("count"), 1);
    ASSERT_OK(run_once(job_that_counts("count")));
    assert_int_equal(first_int_of("count"), 2);
}

static void release_in_hint(const char *code UNUSED, const char *message UNUSED,
                            int64_t dispatch UNUSED, void *prepared)
{
    struct zebind_prepared **place = prepared;

    ASSERT_OK(zebind_release_prepared(TAKE_POINTER(*place)));
}

TEST(a_hint_frees_the_run_that_is_being_prepared)
{
    struct zebind_job *job = job_for("nothing", 1);
    struct zebind_prepared *prepared;

    zebind_job_add_dispatch(job, "nothing", 1, (uint64_t[]){2}, NULL, NULL);
    zebind_job_on_hint(job, release_in_hint, &prepared);
    ASSERT_OK(zebind_job_prepare(job, &prepared));
    assert_null(prepared);
    zebind_job_free(job);
    ASSERT_OK(zebind_release_program(program));
}

static void assert_child_succeeds(bool (*body)(void))
{
    int status;

    if (fork() == 0)
        _exit(!body());
    wait(&status);
    assert_int_equal(status, 0);
}

static bool reconnect(void)
{
    return zebind_list_devices(zebind) == ZEBIND_ERROR_CONNECTION && !zebind_connect(zebind) &&
           !zebind_load_file(zebind, "k.zebin", NULL, &program);
}

TEST(a_forked_child_reconnects_and_its_parents_jobs_keep_their_data)
{
    static int to[2][SMALLEST_STAGED];
    CLEANUP(free) int *from = counting(SMALLEST_STAGED);
    struct zebind_job *jobs[ARRAY_SIZE(to)];

    for (size_t i = 0; i < ARRAY_SIZE(jobs); i++) {
        jobs[i] = job_that_adds(SMALLEST_STAGED, 1);
        add_own_buffers(jobs[i], from, to[i], SMALLEST_STAGED);
        ASSERT_OK(zebind_job_submit(jobs[i], NULL, NULL));
    }
    assert_child_succeeds(reconnect);
    for (size_t i = 0; i < ARRAY_SIZE(jobs); i++) {
        ASSERT_OK(zebind_job_wait(jobs[i]));
        assert_counts_from(to[i], SMALLEST_STAGED, 1);
        zebind_job_free(jobs[i]);
    }
}

static bool leave_closed_standard_descriptors_alone(void)
{
    static int values[SMALLEST_STAGED];
    bool all_closed = true;

    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        close(fd);
    if (!reconnect())
        return false;
    struct zebind_job *job = zebind_job_new(zebind);
    zebind_job_set_zebin_file(job, "k.zebin");
    zebind_job_add_buffer(job, "values", values, sizeof values);
    if (zebind_job_submit(job, NULL, NULL))
        return false;
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        all_closed &= fcntl(fd, F_GETFD) < 0;
    return all_closed && !zebind_job_wait(job);
}

TEST(what_a_host_prints_cannot_land_in_the_socket_or_the_data)
{
    assert_child_succeeds(leave_closed_standard_descriptors_alone);
}

static bool queue_more_than_a_file_may_hold(void)
{
    static int values[SMALLEST_STAGED], too_many[MIB];
    struct zebind_job *job = NULL;

    if (!reconnect() || setrlimit(RLIMIT_FSIZE, &(struct rlimit){MIB, MIB}) < 0)
        return false;
    for (int i = 0; i < 40; i++) {
        job = job_that_adds(SMALLEST_STAGED, i);
        add_own_buffers(job, values, values, SMALLEST_STAGED);
        if (zebind_job_submit(job, NULL, NULL))
            return false;
    }
    return !zebind_job_wait(job) && values[0] == 39 &&
           zebind_create_buffer(zebind, "large", too_many, sizeof too_many) == ZEBIND_ERROR_SYSTEM;
}

TEST(a_limit_on_file_size_raises_no_signal_and_does_not_bound_the_queue)
{
    assert_child_succeeds(queue_more_than_a_file_may_hold);
}

/* Each allocation fails in turn, up to the point where the job is on its way. */
TEST(a_job_is_whole_or_refused_when_janssons_memory_runs_out)
{
    const int from[] = {1, 2};

    for (size_t allocations = 1;; allocations++) {
        int to[] = {-1, -1};

        json_heap.fail_after = allocations;
        struct zebind_job *job = job_for("add", 1);
        zebind_job_arg_buffer(job, "from", sizeof(int));
        zebind_job_arg_buffer(job, "to", sizeof(int));
        zebind_job_arg_integer(job, 5);
        add_own_buffers(job, from, to, ARRAY_SIZE(to));
        int status = zebind_job_submit(job, NULL, NULL);
        bool all_were_tried = json_heap.fail_after;

        json_heap.fail_after = 0;
        if (status) {
            ASSERT_CONTAINS(zebind_error_message(zebind), "memory");
        } else {
            ASSERT_OK(zebind_job_wait(job));
            assert_memory_equal(to, ((int[]){0, 7}), sizeof to);
        }
        zebind_job_free(job);
        if (all_were_tried)
            break;
    }
}

static size_t lookups;

/* Stands between the library and jansson, to count its steps without a clock. */
__attribute__((visibility("default"))) json_t *json_object_get(const json_t *object,
                                                               const char *key)
{
    static __typeof__(json_object_get) *real;

    real = real ?: (__typeof__(real))dlsym(RTLD_NEXT, "json_object_get");
    lookups++;
    return real(object, key);
}

static size_t lookups_for_a_job(size_t buffer_count)
{
    CLEANUP(free) int *from = counting(buffer_count);
    CLEANUP(free) int *to = calloc(buffer_count, sizeof *to);
    struct zebind_job *job = job_for("nothing", 1);

    lookups = 0;
    for (size_t i = 0; i < buffer_count; i++) {
        char name[32];

        snprintf(name, sizeof name, "%zu", i);
        zebind_job_add_buffer(job, name, &from[i], sizeof(int));
        zebind_job_add_read(job, name, &to[i], sizeof(int));
    }
    ASSERT_OK(run_once(job));
    assert_counts_from(to, buffer_count, 0);
    return lookups;
}

TEST(the_work_grows_no_faster_than_a_jobs_buffers)
{
    size_t for_few = lookups_for_a_job(1024);

    assert_in_range(lookups_for_a_job(8 * 1024), for_few + 1, 9 * for_few);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CONNECTED(a_callback_frees_the_job_that_is_waited_for),
        CONNECTED(a_callback_frees_a_later_job_during_any_wait),
        CONNECTED(a_callback_frees_the_connection_during_any_wait),
        CONNECTED(a_job_is_done_once_and_outlives_a_connection_that_its_callback_frees),
        CONNECTED(a_callback_frees_the_connection_while_it_is_replaced),
        CONNECTED(a_release_in_a_callback_is_refused_and_changes_nothing),
        CONNECTED(a_hint_frees_the_run_that_is_being_prepared),
        CONNECTED(a_forked_child_reconnects_and_its_parents_jobs_keep_their_data),
        CONNECTED(what_a_host_prints_cannot_land_in_the_socket_or_the_data),
        CONNECTED(a_limit_on_file_size_raises_no_signal_and_does_not_bound_the_queue),
        CONNECTED(a_job_is_whole_or_refused_when_janssons_memory_runs_out),
        CONNECTED(the_work_grows_no_faster_than_a_jobs_buffers),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
