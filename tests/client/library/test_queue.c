/* SPDX-License-Identifier: MIT */
/* Many jobs at once: their order, links, cancelling and descriptors. */
#include "client/library/rig.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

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
    while (done < JOBS)
        ASSERT_OK(poll_and_dispatch());
    assert_counts_from(to, COUNT, JOBS - 1);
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

/* Holds the queue up until the flag that it returns is set. */
static volatile int *submit_gate(void)
{
    struct zebind_job *job = job_for("spin", 1);
    void *flag;

    ASSERT_OK(zebind_create_shared_buffer(zebind, "gate", sizeof(int), &flag));
    zebind_job_arg_buffer(job, "gate", 0);
    ASSERT_OK(zebind_job_submit(job, NULL, NULL));
    zebind_job_free(job);
    return flag;
}

struct tally {
    int expected_status;
    int done;
};

static void check_and_free(struct zebind_job *job, int status, void *userdata)
{
    struct tally *tally = userdata;

    assert_int_equal(status, tally->expected_status);
    tally->done++;
    zebind_job_free(job);
}

static void check_reply(int status, const char *reply UNUSED, void *userdata)
{
    check_and_free(NULL, status, userdata);
}

static void dispatch_until(const struct tally *tally, int done)
{
    while (tally->done < done)
        ASSERT_OK(poll_and_dispatch());
}

static void submit_linked_count(struct tally *tally)
{
    struct zebind_job *job = job_that_counts("count");

    zebind_job_set_linked(job, true);
    ASSERT_OK(zebind_job_submit(job, check_and_free, tally));
}

static void assert_link_is_broken(void)
{
    struct tally tally = {ZEBIND_ERROR_CANCELLED, 0};

    submit_linked_count(&tally);
    submit_linked_count(&tally);
    dispatch_until(&tally, 2);
    assert_int_equal(first_int_of("count"), 0);
}

TEST(a_linked_job_does_not_run_after_a_fault_whatever_was_to_be_read)
{
    static int values[SMALLEST_STAGED];
    const size_t counts[] = {1, LARGEST_INLINE, SMALLEST_STAGED};

    ASSERT_OK(zebind_create_buffer(zebind, "count", NULL, sizeof values));
    memset(values, -1, sizeof values);
    for (size_t i = 0; i < 2 * ARRAY_SIZE(counts); i++) {
        struct zebind_job *job = job_that_faults();

        if (i % 2)
            zebind_job_add_buffer(job, "own", NULL, sizeof values);
        zebind_job_add_read(job, i % 2 ? "own" : "count", values, counts[i / 2] * sizeof(int));
        ASSERT_OK(zebind_job_submit(job, NULL, NULL));
        assert_link_is_broken();
        assert_int_equal(zebind_job_wait(job), ZEBIND_ERROR_FAULT);
        assert_int_equal(values[0], -1);
        zebind_job_free(job);
    }
}

TEST(a_linked_job_does_not_run_after_a_call_that_the_library_refused)
{
    struct zebind_job *job = job_for("nothing", 1);
    struct tally tally = {ZEBIND_OK, 0};
    struct zebind_program *absent;
    void *unreadable = mmap(NULL, MIB, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    ASSERT_OK(zebind_create_buffer(zebind, "count", NULL, sizeof(int)));
    zebind_job_add_buffer(job, NULL, NULL, 1);
    assert_int_equal(run_once(job), ZEBIND_ERROR_USAGE);
    assert_link_is_broken();
    assert_int_equal(zebind_load_file(zebind, "absent", NULL, &absent), ZEBIND_ERROR_SYSTEM);
    assert_link_is_broken();
    assert_int_equal(zebind_call(zebind, "io.zebind.Cancel", "{", NULL, 0, NULL),
                     ZEBIND_ERROR_USAGE);
    assert_link_is_broken();
    /* Here the last thing that the daemon hears is the clean-up, which succeeds. */
    assert_int_equal(zebind_create_buffer(zebind, "other", unreadable, MIB), ZEBIND_ERROR_SYSTEM);
    assert_link_is_broken();

    submit_linked_count(&tally);
    assert_int_equal(first_int_of("count"), 1);
    munmap(unreadable, MIB);
}

/* The bytes of memory in the library's memfds. */
static uint64_t staged_bytes(void)
{
    DIR *folder = opendir("/proc/self/fd");
    uint64_t bytes = 0;
    struct stat file;

    for (struct dirent *entry; (entry = readdir(folder));) {
        char target[64] = "";

        if (readlinkat(dirfd(folder), entry->d_name, target, sizeof target - 1) > 0 &&
            strstr(target, "memfd:libzebind") &&
            fstatat(dirfd(folder), entry->d_name, &file, 0) == 0)
            bytes += file.st_blocks * 512;
    }
    closedir(folder);
    return bytes;
}

TEST(a_long_queue_of_large_jobs_needs_few_descriptors)
{
    enum {
        JOBS = 1200,
        COUNT = SMALLEST_STAGED
    };
    CLEANUP(close) int file = open("k.zebin", O_RDONLY);
    CLEANUP(free) int *from = counting(COUNT);
    CLEANUP(free) int(*to)[COUNT] = calloc(JOBS, sizeof *to);
    struct tally tally = {ZEBIND_OK, 0};
    struct rlimit limit;

    getrlimit(RLIMIT_NOFILE, &limit);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){32, limit.rlim_max});
    ASSERT_OK(zebind_connect(zebind) ?: zebind_load_file(zebind, "k.zebin", NULL, &program));
    ASSERT_OK(zebind_create_buffer(zebind, "copy", NULL, 4));
    volatile int *gate = submit_gate();
    for (int i = 0; i < JOBS; i++) {
        struct zebind_job *job = zebind_job_new(zebind);

        /* Each job takes the data as it is when the job is submitted. */
        from[0] = -i;
        zebind_job_set_zebin_file(job, "square.zebin");
        zebind_job_add_buffer(job, "from", from, sizeof *to);
        zebind_job_add_read(job, "from", to[i], sizeof *to);
        ASSERT_OK(zebind_job_submit(job, check_and_free, &tally));
        ASSERT_OK(zebind_call_submit(zebind, "io.zebind.WriteBuffer",
                                     "{\"name\": \"copy\", \"data\": {\"fd\": 0, \"size\": 4}}",
                                     &file, 1, check_reply, &tally));
    }
    close(take_fd(&file));

    /* The jobs that are done give their memory back while others wait. */
    uint64_t full = staged_bytes();
    *gate = 1;
    dispatch_until(&tally, 3 * JOBS / 2);
    assert_true(staged_bytes() < full * 3 / 4);

    dispatch_until(&tally, 2 * JOBS);
    setrlimit(RLIMIT_NOFILE, &limit);
    for (int i = 0; i < JOBS; i++) {
        assert_int_equal(to[i][0], -i);
        assert_counts_from(to[i] + 1, COUNT - 1, 1);
    }
    assert_memory_equal(&(int){first_int_of("copy")}, "\177ELF", 4);
}

TEST(cancelling_overtakes_more_than_the_daemon_reads_ahead)
{
    /* Past its limits on calls, on bytes and on descriptors. */
    static const struct {
        int jobs;
        size_t count;
    } queues[] = {{6000, 1}, {1200, LARGEST_INLINE}, {600, SMALLEST_STAGED}};
    CLEANUP(free) int *values = counting(SMALLEST_STAGED);

    ASSERT_OK(zebind_create_buffer(zebind, "count", NULL, sizeof(int)));
    for (size_t i = 0; i < ARRAY_SIZE(queues); i++) {
        struct tally runs = {ZEBIND_ERROR_CANCELLED, 0}, others = {ZEBIND_OK, 0};

        ASSERT_OK(zebind_job_submit(endless_job(), check_and_free, &runs));
        for (int k = 1; k < queues[i].jobs; k++) {
            struct zebind_job *job = job_that_counts("count");

            zebind_job_add_buffer(job, "ballast", values, queues[i].count * sizeof(int));
            ASSERT_OK(zebind_job_submit(job, check_and_free, &runs));
            if (k == queues[i].jobs - 2)
                ASSERT_OK(zebind_call_submit(zebind, "org.varlink.service.GetInfo", NULL, NULL, 0,
                                             check_reply, &others));
        }
        ASSERT_OK(zebind_cancel(zebind));
        submit_linked_count(&others);
        dispatch_until(&others, 2);
        assert_int_equal(runs.done, queues[i].jobs);
        assert_int_equal(first_int_of("count"), i + 1);
    }
}

static void submit_again(struct zebind_job *job, int status, void *userdata)
{
    assert_int_equal(status, ZEBIND_ERROR_CANCELLED);
    ++*(int *)userdata;
    ASSERT_OK(zebind_job_submit(job, submit_again, userdata));
}

TEST(a_job_that_keeps_failing_leaves_the_host_its_loop)
{
    struct zebind_job *job = job_for("nothing", 1);
    int rounds = 0;

    assert_int_equal(run_once(job_that_faults()), ZEBIND_ERROR_FAULT);
    zebind_job_set_linked(job, true);
    ASSERT_OK(zebind_job_submit(job, submit_again, &rounds));
    for (int turn = 1; turn <= 3; turn++) {
        ASSERT_OK(poll_and_dispatch());
        assert_int_equal(rounds, turn);
    }
    zebind_job_free(job);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CONNECTED(pipelining_in_the_callers_loop_does_not_deadlock),
        CONNECTED(cancelling_stops_running_and_abandoned_jobs),
        CONNECTED(a_linked_job_does_not_run_after_a_fault_whatever_was_to_be_read),
        CONNECTED(a_linked_job_does_not_run_after_a_call_that_the_library_refused),
        CONNECTED(a_long_queue_of_large_jobs_needs_few_descriptors),
        CONNECTED(cancelling_overtakes_more_than_the_daemon_reads_ahead),
        CONNECTED(a_job_that_keeps_failing_leaves_the_host_its_loop),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
