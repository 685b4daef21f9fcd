/* Plans a launch of a forged kernel, and writes its payload where a test can read it. */
#pragma once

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

struct rig {
    struct hw_gpu gpu;
    struct program *program;
    struct arena arena;
    struct launch launch;
    struct error error;
    uint8_t inline_data[KERNEL_INLINE_BYTES];
    uint8_t *payload;
};

struct hw_gpu rig_gpu(const char *target);
struct rig *rig_new(const struct blueprint *blueprint);
void rig_free(struct rig *rig);
DEFINE_CLEANUP(struct rig *, rig_free)

/* Declares `rig`. What follows the metadata are more fields of a blueprint. */
#define RIG(...) \
    CLEANUP(rig_free) struct rig *rig = rig_new(&(struct blueprint){.metadata = __VA_ARGS__})

/* Plans the first kernel, over one work item if the request has no dimensions. */
bool rig_plan(struct rig *rig, struct launch_request request);
void rig_write(struct rig *rig, size_t region);

/* Both of those, for the first region. Fails the test on a refusal. */
void rig_launch(struct rig *rig, struct launch_request request);
uint64_t rig_number(const struct rig *rig, size_t offset, size_t size);

/* Both take fields of a launch_request. */
#define LAUNCH(...) rig_launch(rig, (struct launch_request){__VA_ARGS__})

#define assert_refused(its_subject, part, ...)                             \
    do {                                                                   \
        assert_false(rig_plan(rig, (struct launch_request){__VA_ARGS__})); \
        assert_contains(rig->error.message, part);                         \
        assert_string_equal(rig->error.subject, its_subject);              \
    } while (0)

#define assert_payload(offset, size, value) assert_int_equal(rig_number(rig, offset, size), value)
#define assert_triple(actual, x, y, z) \
    assert_memory_equal(actual, ((const uint32_t[]){x, y, z}), 3 * sizeof(uint32_t))
