/* Small helpers that every component uses. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#define KIB (UINT64_C(1) << 10)
#define MIB (UINT64_C(1) << 20)
#define GIB (UINT64_C(1) << 30)

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define CONTAINER_OF(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

/* Like the C library's MIN and MAX, this evaluates its arguments more than once. */
#define CLAMP(value, low, high) MIN(MAX(value, low), high)

#define SWAP(a, b)                   \
    do {                             \
        __typeof__(a) swapped = (a); \
        (a) = (b);                   \
        (b) = swapped;               \
    } while (0)

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define ALWAYS_INLINE inline __attribute__((always_inline))
#define UNUSED __attribute__((unused))

static inline uint64_t div_round_up(uint64_t value, uint64_t divisor)
{
    return value / divisor + (value % divisor != 0);
}

/* The alignment is a power of two. */
static inline uint64_t align_up(uint64_t value, uint64_t alignment)
{
    return (value + alignment - 1) & ~(alignment - 1);
}

static inline uint64_t align_down(uint64_t value, uint64_t alignment)
{
    return value & ~(alignment - 1);
}

static inline bool is_power_of_two(uint64_t value)
{
    return value && !(value & (value - 1));
}

static inline unsigned log2_ceil(uint64_t value)
{
    return value <= 1 ? 0 : 64 - __builtin_clzll(value - 1);
}

/* A mask of the low `count` bits, 0 to 64. */
static inline uint64_t low_bits(unsigned count)
{
    return count >= 64 ? UINT64_MAX : (UINT64_C(1) << count) - 1;
}

/* Whether [offset, offset + size) lies within `total`, without overflow. */
static inline bool range_fits(uint64_t offset, uint64_t size, uint64_t total)
{
    return offset <= total && size <= total - offset;
}

/* Scope-bound clean-up. TAKE_POINTER and take_fd hand the resource on instead. */
#define CLEANUP(function) __attribute__((cleanup(function##_at_exit), unused))
#define DEFINE_CLEANUP(type, function)                               \
    static inline void function##_at_exit(__typeof__(type) *pointer) \
    {                                                                \
        if (*pointer)                                                \
            function(*pointer);                                      \
    }

#define TAKE_POINTER(variable)                   \
    ({                                           \
        __typeof__(variable) taken = (variable); \
        (variable) = NULL;                       \
        taken;                                   \
    })

static inline int take_fd(int *fd)
{
    int taken = *fd;
    *fd = -1;
    return taken;
}

static inline void free_at_exit(void *pointer)
{
    free(*(void **)pointer);
}

static inline void close_at_exit(const int *fd)
{
    if (*fd >= 0)
        close(*fd);
}
