/* The kinds of value that a kernel can ask to find in its payload. */
#pragma once

#include "base/macro.h"

/* Our name, and the arg_type in .ze_info. */
#define PAYLOAD_KINDS(X)                             \
    X(VALUE, "arg_byvalue")                          \
    X(POINTER, "arg_bypointer")                      \
    X(BUFFER_ADDRESS, "buffer_address")              \
    X(BUFFER_OFFSET, "buffer_offset")                \
    X(BUFFER_SIZE, "buffer_size")                    \
    X(WORK_DIMENSIONS, "work_dimensions")            \
    X(GLOBAL_SIZE, "global_size")                    \
    X(GLOBAL_OFFSET, "global_id_offset")             \
    X(LOCAL_SIZE, "local_size")                      \
    X(ENQUEUED_LOCAL_SIZE, "enqueued_local_size")    \
    X(GROUP_COUNT, "group_count")                    \
    X(PRIVATE_BASE, "private_base_stateless")        \
    X(CONSTANT_BASE, "const_base")                   \
    X(GLOBAL_BASE, "global_base")                    \
    X(PRINTF_BUFFER, "printf_buffer")                \
    X(ASSERT_BUFFER, "assert_buffer")                \
    X(SYNC_BUFFER, "sync_buffer")                    \
    X(IMPLICIT_ARGUMENTS, "implicit_arg_buffer")     \
    X(IMAGE_WIDTH, "image_width")                    \
    X(IMAGE_HEIGHT, "image_height")                  \
    X(IMAGE_DEPTH, "image_depth")                    \
    X(IMAGE_ARRAY_SIZE, "image_array_size")          \
    X(IMAGE_CHANNEL_TYPE, "image_channel_data_type") \
    X(IMAGE_CHANNEL_ORDER, "image_channel_order")    \
    X(IMAGE_SRGB, "image_srgb_channel_order")        \
    X(IMAGE_SAMPLES, "image_num_samples")            \
    X(IMAGE_MIP_LEVELS, "image_num_mip_levels")      \
    X(FLAT_IMAGE_BASE, "flat_image_baseoffset")      \
    X(FLAT_IMAGE_WIDTH, "flat_image_width")          \
    X(FLAT_IMAGE_HEIGHT, "flat_image_height")        \
    X(FLAT_IMAGE_PITCH, "flat_image_pitch")          \
    X(SAMPLER_ADDRESSING, "sampler_address")         \
    X(SAMPLER_NORMALIZED, "sampler_normalized")      \
    X(SAMPLER_SNAP, "sampler_snap_wa")               \
    X(INLINE_SAMPLER, "inline_sampler")

enum payload_kind {
#define X(kind, name) PAYLOAD_##kind,
    PAYLOAD_KINDS(X)
#undef X
    PAYLOAD_KIND_COUNT
};

/* How the kernel reaches what a pointer, an image or a sampler stands for. */
enum payload_addressing {
    ADDRESSING_NONE,
    ADDRESSING_STATELESS, /* by address */
    ADDRESSING_STATEFUL,  /* through the binding table, or the table of samplers */
    ADDRESSING_BINDLESS,  /* by the offset of its state */
    ADDRESSING_SLM,
};

#define NO_INDEX UINT16_MAX

struct payload_field {
    enum payload_kind kind;
    enum payload_addressing addressing;
    uint32_t offset;
    uint32_t size;
    uint32_t source_offset; /* of a piece of a struct */
    uint16_t parameter;     /* or NO_INDEX */
    uint16_t slot;          /* among the kernel's surfaces or samplers, or NO_INDEX */
};

const char *payload_kind_name(enum payload_kind kind);
const char *payload_addressing_name(enum payload_addressing addressing);
