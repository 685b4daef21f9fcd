#pragma once

#include <stdint.h>
#include <time.h>

#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_S UINT64_C(1000000000)

static inline uint64_t read_clock_ns(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * NS_PER_S + (uint64_t)now.tv_nsec;
}

static inline uint64_t monotonic_ns(void)
{
    return read_clock_ns(CLOCK_MONOTONIC);
}

/* The same clock as of the kernel's last tick, for loops that only ask whether time is up. */
static inline uint64_t coarse_monotonic_ns(void)
{
    return read_clock_ns(CLOCK_MONOTONIC_COARSE);
}
