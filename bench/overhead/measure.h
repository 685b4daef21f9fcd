/* What the timed clients share. Each prints its figures as lines of a name and a number. */
#pragma once

#include <err.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/macro.h"

enum {
    STARTS = 11,
    SAMPLES = 20000,
    STREAMS = 7,
    STREAMED_DISPATCHES = 50000,
    GLOBAL_SIZE = 1024,
    LOCAL_SIZE = 64,
    BUFFER_BYTES = 4096,
    LARGEST_FILE_BYTES = 64 * KIB,
};

static inline double now_us(void)
{
    return (double)monotonic_ns() / 1e3;
}

static inline double per_second(double count, double start_us)
{
    return count * 1e6 / (now_us() - start_us);
}

static inline int compare_samples(const void *a, const void *b)
{
    double x = *(const double *)a, y = *(const double *)b;

    return (x > y) - (x < y);
}

static inline double median(double *samples, size_t count)
{
    qsort(samples, count, sizeof *samples, compare_samples);
    return samples[count / 2];
}

static inline double median_of_calls(double (*sample)(void), size_t count)
{
    static double samples[SAMPLES];

    for (size_t i = 0; i < count; i++)
        samples[i] = sample();
    return median(samples, count);
}

/* Programs seldom make the same launch twice in a row, so neither do we. It has three digits. */
static inline uint32_t next_argument(void)
{
    static uint32_t launches;

    return 100 + launches++ % 900;
}

static inline void report(const char *name, double value)
{
    printf("%s %.3f\n", name, value);
}

/* Into memory that the next call reuses. */
static inline uint8_t *read_file(const char *path, size_t *size)
{
    static uint8_t bytes[LARGEST_FILE_BYTES];
    FILE *file = fopen(path, "rb");

    if (!file)
        err(EXIT_FAILURE, "%s", path);
    *size = fread(bytes, 1, sizeof bytes, file);
    fclose(file);
    return bytes;
}

/* In a process started by time_first_result(). */
static inline int signal_first_result(void)
{
    double end = now_us();

    return write(STDOUT_FILENO, &end, sizeof end) == sizeof end ? EXIT_SUCCESS : EXIT_FAILURE;
}

/* The milliseconds from starting this command line again, any dynamic loader included, with
 * "first" in place of "warm", until it has a result. */
static inline double time_first_result(void)
{
    double samples[STARTS], end;
    char *arguments[32] = {0};
    size_t size, count = 0;
    char *line = (char *)read_file("/proc/self/cmdline", &size);
    posix_spawn_file_actions_t actions;
    int ends[2], status;
    pid_t child;

    for (char *word = line; word < line + size && count + 1 < ARRAY_SIZE(arguments);
         word += strlen(word) + 1)
        arguments[count++] = strcmp(word, "warm") ? word : "first";
    if (pipe(ends) < 0)
        err(EXIT_FAILURE, "pipe");
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);

    for (int i = 0; i < STARTS; i++) {
        usleep(50 * 1000);
        double start = now_us();
        if (posix_spawn(&child, "/proc/self/exe", &actions, NULL, arguments, environ) ||
            waitpid(child, &status, 0) < 0 || status || read(ends[0], &end, sizeof end) < 0)
            errx(EXIT_FAILURE, "the timed process failed");
        samples[i] = (end - start) / 1e3;
    }
    posix_spawn_file_actions_destroy(&actions);
    close(ends[0]);
    close(ends[1]);
    return median(samples, STARTS);
}
