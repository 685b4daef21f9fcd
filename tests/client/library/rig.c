/* SPDX-License-Identifier: MIT */
#include "client/library/rig.h"

#include <dirent.h>
#include <fcntl.h>
#include <jansson.h>
#include <poll.h>
#include <stdatomic.h>

struct zebind *zebind;
struct zebind_program *program;
struct json_heap json_heap;

static int descriptors_before;

static void *json_allocate(size_t size)
{
    if (json_heap.fail_after && !--json_heap.fail_after)
        return NULL;
    /* Relaxed, or ThreadSanitizer would take each allocation to order the threads. */
    atomic_fetch_add_explicit(&json_heap.blocks, 1, memory_order_relaxed);
    atomic_fetch_add_explicit(&json_heap.total_bytes, size, memory_order_relaxed);

    max_align_t *header = malloc(sizeof *header + size);
    return header + 1;
}

static void json_release(void *block)
{
    atomic_fetch_sub_explicit(&json_heap.blocks, 1, memory_order_relaxed);
    free((max_align_t *)block - 1);
}

int count_descriptors(void)
{
    DIR *folder = opendir("/proc/self/fd");
    int count = 0;

    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

int rig_set_up_with_no_device(void **state UNUSED)
{
    json_set_alloc_funcs(json_allocate, json_release);
    json_heap = (struct json_heap){0};
    descriptors_before = count_descriptors();
    zebind = zebind_new(NULL);
    return 0;
}

int rig_set_up(void **state)
{
    return rig_set_up_with_no_device(state) ?: zebind_load_file(zebind, "k.zebin", NULL, &program);
}

int rig_tear_down(void **state UNUSED)
{
    json_malloc_t allocate;

    zebind_free(zebind);
    json_get_alloc_funcs(&allocate, NULL);
    assert_ptr_equal(allocate, json_allocate);
    assert_int_equal(json_heap.blocks, 0);
    assert_int_equal(count_descriptors(), descriptors_before);
    return 0;
}

void *read_file(const char *path, size_t *size)
{
    CLEANUP(close) int fd = open(path, O_RDONLY);
    void *bytes = malloc(*size = lseek(fd, 0, SEEK_END));

    assert_int_equal(pread(fd, bytes, *size, 0), *size);
    return bytes;
}

struct zebind_job *job_for(const char *kernel, uint64_t items)
{
    struct zebind_job *job = zebind_job_new(zebind);

    zebind_job_set_program(job, program);
    zebind_job_add_dispatch(job, kernel, 1, &items, NULL, NULL);
    return job;
}

struct zebind_job *job_that_adds(uint64_t count, int amount)
{
    struct zebind_job *job = job_for("add", count);

    zebind_job_arg_buffer(job, "from", 0);
    zebind_job_arg_buffer(job, "to", 0);
    zebind_job_arg_integer(job, amount);
    return job;
}

void add_own_buffers(struct zebind_job *job, const int *from, int *to, size_t count)
{
    zebind_job_add_buffer(job, "from", from, count * sizeof *from);
    zebind_job_add_buffer(job, "to", NULL, count * sizeof *to);
    zebind_job_add_read(job, "to", to, count * sizeof *to);
}

int *counting(size_t count)
{
    int *values = malloc(count * sizeof *values);

    for (size_t i = 0; i < count; i++)
        values[i] = (int)i;
    return values;
}

void assert_counts_from(const int *values, size_t count, int first)
{
    for (size_t i = 0; i < count; i++)
        if (values[i] != first + (int)i)
            fail_msg("value %zu is %d", i, values[i]);
}

struct zebind_job *job_that_counts(const char *buffer)
{
    struct zebind_job *job = job_for("add", 1);

    zebind_job_arg_buffer(job, buffer, 0);
    zebind_job_arg_buffer(job, buffer, 0);
    zebind_job_arg_integer(job, 1);
    return job;
}

struct zebind_job *job_that_faults(void)
{
    struct zebind_job *job = job_for("stray", 1);

    zebind_job_arg_integer(job, UNMAPPED_ADDRESS);
    return job;
}

struct zebind_job *endless_job(void)
{
    struct zebind_job *job = job_for("spin", 1);

    zebind_job_add_buffer(job, "flag", NULL, sizeof(int));
    zebind_job_arg_buffer(job, "flag", 0);
    return job;
}

int first_int_of(const char *buffer)
{
    int value = -1;

    ASSERT_OK(zebind_read_buffer(zebind, buffer, 0, &value, sizeof value));
    return value;
}

int run_once(struct zebind_job *job)
{
    int status = zebind_job_run(job);

    zebind_job_free(job);
    return status;
}

int poll_and_dispatch(void)
{
    poll(&(struct pollfd){.fd = zebind_fd(zebind), .events = zebind_events(zebind)}, 1, -1);
    return zebind_dispatch(zebind);
}
