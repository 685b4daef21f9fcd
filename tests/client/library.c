/* libzebind, as a program sees it. test_library.py runs this beside a daemon and k.zebin. */
#include "support/unit.h"

#include <dirent.h>
#include <poll.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <zebind.h>

#define ASSERT_OK(call)                                   \
    do {                                                  \
        if ((call) != 0)                                  \
            fail_msg("%s", zebind_error_message(zebind)); \
    } while (0)

enum {
    SMALL = 4,
    LARGE = 5 << 20
};

static struct zebind *zebind;
static struct zebind_program *program;
static int descriptors_before;

static int count_descriptors(void)
{
    DIR *folder = opendir("/proc/self/fd");
    int count = 0;

    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

static int set_up(void **state UNUSED)
{
    descriptors_before = count_descriptors();
    zebind = zebind_new(NULL);
    return zebind_load_file(zebind, "k.zebin", NULL, &program);
}

static int tear_down(void **state UNUSED)
{
    zebind_free(zebind);
    return count_descriptors() != descriptors_before;
}

static struct zebind_job *job_for(const char *kernel, uint64_t items)
{
    struct zebind_job *job = zebind_job_new(zebind);

    zebind_job_set_program(job, program);
    zebind_job_add_dispatch(job, kernel, 1, &items, NULL, NULL);
    return job;
}

static struct zebind_job *job_that_adds(uint64_t count, int amount)
{
    struct zebind_job *job = job_for("add", count);

    zebind_job_arg_buffer(job, "from", 0);
    zebind_job_arg_buffer(job, "to", 0);
    zebind_job_arg_integer(job, amount);
    return job;
}

static void add_own_buffers(struct zebind_job *job, const int *from, int *to, size_t count)
{
    zebind_job_add_buffer(job, "from", from, count * sizeof *from);
    zebind_job_add_buffer(job, "to", NULL, count * sizeof *to);
    zebind_job_add_read(job, "to", to, count * sizeof *to);
}

static int *counting(size_t count)
{
    int *values = malloc(count * sizeof *values);

    for (size_t i = 0; i < count; i++)
        values[i] = (int)i;
    return values;
}

static void assert_counts_from(const int *values, size_t count, int first)
{
    for (size_t i = 0; i < count; i++)
        if (values[i] != first + (int)i)
            fail_msg("value %zu is %d", i, values[i]);
}

TEST(small_and_large_data_go_both_ways_and_a_job_runs_again)
{
    for (size_t count = SMALL; count <= LARGE; count *= LARGE / SMALL) {
        CLEANUP(free) int *from = counting(count);
        CLEANUP(free) int *to = counting(count);
        struct zebind_job *job = job_that_adds(count, 5);

        add_own_buffers(job, from, to, count);
        ASSERT_OK(zebind_job_run(job));
        assert_counts_from(to, count, 5);
        memcpy(from, to, count * sizeof *to);
        ASSERT_OK(zebind_job_run(job));
        assert_counts_from(to, count, 10);
        assert_string_equal(zebind_job_device(job), "soft-tgllp");
        zebind_job_free(job);
    }
}

TEST(resident_and_shared_buffers)
{
    CLEANUP(free) int *values = counting(LARGE);
    struct zebind_job *job = job_that_adds(LARGE, 1);
    size_t size = LARGE * sizeof *values;
    void *shared;
    int last;

    ASSERT_OK(zebind_create_buffer(zebind, "from", values, size));
    ASSERT_OK(zebind_create_shared_buffer(zebind, "to", size, &shared));
    zebind_job_add_read(job, "to", values, size);
    ASSERT_OK(zebind_job_run(job));
    assert_counts_from(shared, LARGE, 1);
    assert_counts_from(values, LARGE, 1);

    assert_int_equal(zebind_write_buffer(zebind, "from", 4, values, size),
                     ZEBIND_ERROR_INVALID_JOB);
    ASSERT_OK(zebind_read_buffer(zebind, "from", 0, values, size));
    assert_counts_from(values, LARGE, 0);
    ASSERT_OK(zebind_read_buffer(zebind, "to", size - sizeof last, &last, sizeof last));
    assert_int_equal(last, LARGE);
    ASSERT_OK(zebind_release_buffer(zebind, "to"));
    assert_int_equal(zebind_job_run(job), ZEBIND_ERROR_INVALID_JOB);
    assert_string_equal(zebind_error_subject(zebind), "dispatches[0].args[1]");
    munmap(shared, size);
    zebind_job_free(job);
}

static void count_and_free(struct zebind_job *job, int status, void *userdata)
{
    assert_int_equal(status, 0);
    assert_int_equal(zebind_list_devices(zebind), ZEBIND_ERROR_USAGE);
    zebind_job_free(job);
    ++*(int *)userdata;
}

/* Far more goes each way than the socket and the daemon's read-ahead hold. */
TEST(pipelining_in_the_callers_loop_does_not_deadlock)
{
    enum {
        JOBS = 1000,
        COUNT = 8000
    };
    CLEANUP(free) int *from = counting(COUNT);
    CLEANUP(free) int *to = counting(COUNT);
    int done = 0;

    for (int i = 0; i < JOBS; i++) {
        struct zebind_job *job = job_that_adds(COUNT, i);

        add_own_buffers(job, from, to, COUNT);
        ASSERT_OK(zebind_job_submit(job, count_and_free, &done));
    }
    while (done < JOBS) {
        poll(&(struct pollfd){.fd = zebind_fd(zebind), .events = zebind_events(zebind)}, 1, -1);
        ASSERT_OK(zebind_dispatch(zebind));
    }
    assert_counts_from(to, COUNT, JOBS - 1);
}

TEST(a_prepared_run_is_replayed_with_changes)
{
    struct zebind_job *job = job_for("add", 1);
    struct zebind_prepared *prepared;
    int totals[2];

    ASSERT_OK(zebind_create_buffer(zebind, "totals", NULL, sizeof totals));
    zebind_job_arg_buffer(job, "totals", 0);
    zebind_job_arg_buffer(job, "totals", 0);
    zebind_job_arg_integer(job, 1);
    ASSERT_OK(zebind_job_prepare(job, &prepared));
    zebind_job_free(job);

    struct zebind_job *plain = zebind_job_new_replay(prepared, 3);
    struct zebind_job *changed = zebind_job_new_replay(prepared, 2);
    zebind_job_change_argument(changed, 0, 2);
    zebind_job_arg_integer(changed, 100);
    zebind_job_change_sizes(changed, 0, 1, (uint64_t[]){2}, NULL, NULL);
    zebind_job_add_read(plain, "totals", totals, sizeof totals);
    ASSERT_OK(zebind_job_run(changed) ?: zebind_job_run(plain));
    assert_int_equal(totals[0], 203);
    assert_int_equal(totals[1], 200);

    assert_int_equal(zebind_release_program(program), ZEBIND_ERROR_INVALID_JOB);
    ASSERT_OK(zebind_release_prepared(prepared) ?: zebind_release_program(program));
    zebind_job_free(plain);
    zebind_job_free(changed);
}

static struct zebind_job *endless_job(void)
{
    struct zebind_job *job = job_for("spin", 1);

    zebind_job_add_buffer(job, "flag", NULL, sizeof(int));
    zebind_job_arg_buffer(job, "flag", 0);
    return job;
}

TEST(cancelling_stops_running_and_abandoned_jobs)
{
    struct zebind_job *abandoned = endless_job(), *waited = endless_job();
    struct zebind_job *greeting = job_for("greet", 1);

    ASSERT_OK(zebind_job_submit(abandoned, NULL, NULL) ?: zebind_job_submit(waited, NULL, NULL));
    zebind_job_free(abandoned);
    ASSERT_OK(zebind_cancel(zebind));
    assert_int_equal(zebind_job_wait(waited), ZEBIND_ERROR_CANCELLED);
    zebind_job_arg_integer(greeting, 3);
    ASSERT_OK(zebind_job_run(greeting));
    assert_memory_equal(zebind_job_printf_output(greeting), "hello 3", 7);
    zebind_job_free(waited);
    zebind_job_free(greeting);
}

TEST(a_job_reports_its_first_mistake_when_it_is_run)
{
    struct zebind_job *job = zebind_job_new(zebind);

    zebind_job_set_zebin_file(job, "absent.zebin");
    zebind_job_arg_integer(job, 1);
    zebind_job_add_buffer(job, "\xff", NULL, 1);
    assert_int_equal(zebind_job_run(job), ZEBIND_ERROR_SYSTEM);
    assert_non_null(strstr(zebind_error_message(zebind), "absent.zebin"));
    zebind_job_free(job);

    job = zebind_job_new(NULL);
    zebind_job_add_dispatch(job, "k", 1, NULL, NULL, NULL);
    assert_int_equal(zebind_job_run(job), ZEBIND_ERROR_SYSTEM);
}

TEST(a_broken_connection_is_an_error_and_no_signal)
{
    struct zebind_job *job = job_for("nothing", 1);

    shutdown(zebind_fd(zebind), SHUT_RDWR);
    assert_int_equal(zebind_job_run(job), ZEBIND_ERROR_CONNECTION);
    assert_int_equal(zebind_events(zebind), 0);
    ASSERT_OK(zebind_connect(zebind));
    assert_int_equal(zebind_job_run(job), ZEBIND_ERROR_USAGE);
    assert_true(zebind_list_devices(zebind) > 0);
    zebind_job_free(job);
}

TEST(a_forked_child_reconnects_and_its_parent_goes_on)
{
    struct zebind_job *job = job_for("nothing", 1);
    int status;

    ASSERT_OK(zebind_job_submit(job, NULL, NULL));
    if (fork() == 0)
        _exit(zebind_list_devices(zebind) != ZEBIND_ERROR_CONNECTION || zebind_connect(zebind) ||
              zebind_load_file(zebind, "k.zebin", NULL, &program));
    wait(&status);
    assert_int_equal(status, 0);
    ASSERT_OK(zebind_job_wait(job));
    zebind_job_free(job);
}

static void keep_reply(int status, const char *reply, void *userdata)
{
    *(bool *)userdata = status == 0 && strstr(reply, "io.zebind");
}

TEST(any_method_can_be_called)
{
    bool answered = false;

    ASSERT_OK(zebind_call_submit(zebind, "org.varlink.service.GetInfo", NULL, NULL, 0, keep_reply,
                                 &answered));
    assert_int_equal(zebind_call(zebind, "io.zebind.Absent", "{}", NULL, 0, NULL),
                     ZEBIND_ERROR_PROTOCOL);
    assert_string_equal(zebind_error_subject(zebind), "org.varlink.service.MethodNotFound");
    assert_true(answered);
}

#define CONNECTED(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        CONNECTED(small_and_large_data_go_both_ways_and_a_job_runs_again),
        CONNECTED(resident_and_shared_buffers),
        CONNECTED(pipelining_in_the_callers_loop_does_not_deadlock),
        CONNECTED(a_prepared_run_is_replayed_with_changes),
        CONNECTED(cancelling_stops_running_and_abandoned_jobs),
        CONNECTED(a_job_reports_its_first_mistake_when_it_is_run),
        CONNECTED(a_broken_connection_is_an_error_and_no_signal),
        CONNECTED(a_forked_child_reconnects_and_its_parent_goes_on),
        CONNECTED(any_method_can_be_called),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
