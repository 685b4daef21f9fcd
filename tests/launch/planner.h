/* Plans a launch of a forged kernel, and writes its payload where a test can read it. */
#pragma once

#include "hw/layout.h"
#include "launch/launch.h"
#include "zebin/forge.h"

#define PAYLOAD_ADDRESS UINT64_C(0x7700000000)
#define SURFACE_OFFSET 0x1000
#define SAMPLER_OFFSET 0x200
#define MEMORY_ADDRESS(kind) (((kind) + UINT64_C(1)) << 40)

#define INTEGER(value)                              \
    {                                               \
        LAUNCH_ARGUMENT_INTEGER, .integer = (value) \
    }
#define REAL(value)                           \
    {                                         \
        LAUNCH_ARGUMENT_REAL, .real = (value) \
    }
#define BYTES(text)                                                                       \
    {                                                                                     \
        LAUNCH_ARGUMENT_BYTES, .bytes = (const uint8_t *)(text), .size = sizeof(text) - 1 \
    }
#define BUFFER(its_buffer, its_offset)                                         \
    {                                                                          \
        LAUNCH_ARGUMENT_BUFFER, .buffer = (its_buffer), .offset = (its_offset) \
    }
#define LOCAL(size)                                  \
    {                                                \
        LAUNCH_ARGUMENT_LOCAL, .local_bytes = (size) \
    }
#define NULL_POINTER                      \
    {                                     \
        LAUNCH_ARGUMENT_NULL, .offset = 0 \
    }
#define ARGUMENTS(...)                                          \
    .arguments = (const struct launch_argument[]){__VA_ARGS__}, \
    .argument_count = ARRAY_SIZE(((const struct launch_argument[]){__VA_ARGS__}))

struct planner {
    struct hw_gpu gpu;
    struct program *program;
    struct arena arena;
    struct launch launch;
    struct error error;
    uint8_t inline_data[HW_MAX_INLINE_BYTES];
    uint8_t *payload;
};

struct hw_gpu planner_gpu(const char *target);
struct planner *planner_new(const struct blueprint *blueprint);
void planner_free(struct planner *planner);
DEFINE_CLEANUP(struct planner *, planner_free)

/* Declares `planner`. What follows the metadata are more fields of a blueprint. */
#define PLANNER(...)      \
    CLEANUP(planner_free) \
    struct planner *planner = planner_new(&(struct blueprint){.metadata = __VA_ARGS__})

/* Plans the first kernel, over one work item if the request has no dimensions. */
bool planner_plan(struct planner *planner, struct launch_request request);
void planner_write(struct planner *planner, size_t region);

/* Both of those, for the first region. Fails the test on a refusal. */
void planner_launch(struct planner *planner, struct launch_request request);
uint64_t planner_number(const struct planner *planner, size_t offset, size_t size);

/* Both take fields of a launch_request. */
#define LAUNCH(...) planner_launch(planner, (struct launch_request){__VA_ARGS__})

#define assert_refused(its_subject, part, ...)                                     \
    do {                                                                           \
        assert_false(planner_plan(planner, (struct launch_request){__VA_ARGS__})); \
        assert_contains(planner->error.message, part);                             \
        assert_string_equal(planner->error.subject, its_subject);                  \
    } while (0)

#define assert_payload(offset, size, value) \
    assert_int_equal(planner_number(planner, offset, size), value)
#define assert_triple(actual, x, y, z) \
    assert_memory_equal(actual, ((const uint32_t[]){x, y, z}), 3 * sizeof(uint32_t))
