/* The kinds of value that a kernel can ask to find in its payload. */
#pragma once

#include "base/macro.h"

/* Our name, the arg_type in .ze_info, what it tells of, and its full size (0: any). */
#define PAYLOAD_KINDS(X)                                       \
    X(VALUE, "arg_byvalue", VALUE, 0)                          \
    X(POINTER, "arg_bypointer", POINTER, 8)                    \
    X(BUFFER_ADDRESS, "buffer_address", BUFFER, 8)             \
    X(BUFFER_OFFSET, "buffer_offset", BUFFER, 4)               \
    X(BUFFER_SIZE, "buffer_size", BUFFER, 8)                   \
    X(WORK_DIMENSIONS, "work_dimensions", LAUNCH, 4)           \
    X(GLOBAL_SIZE, "global_size", LAUNCH, 12)                  \
    X(GLOBAL_OFFSET, "global_id_offset", LAUNCH, 12)           \
    X(LOCAL_SIZE, "local_size", LAUNCH, 12)                    \
    X(ENQUEUED_LOCAL_SIZE, "enqueued_local_size", LAUNCH, 12)  \
    X(GROUP_COUNT, "group_count", LAUNCH, 12)                  \
    X(PRIVATE_BASE, "private_base_stateless", LAUNCH, 8)       \
    X(CONSTANT_BASE, "const_base", LAUNCH, 8)                  \
    X(GLOBAL_BASE, "global_base", LAUNCH, 8)                   \
    X(PRINTF_BUFFER, "printf_buffer", LAUNCH, 8)               \
    X(ASSERT_BUFFER, "assert_buffer", LAUNCH, 8)               \
    X(SYNC_BUFFER, "sync_buffer", LAUNCH, 8)                   \
    X(IMPLICIT_ARGUMENTS, "implicit_arg_buffer", LAUNCH, 8)    \
    X(INDIRECT_DATA, "indirect_data_pointer", LAUNCH, 8)       \
    X(SCRATCH_SURFACE, "scratch_pointer", LAUNCH, 8)           \
    X(IMAGE_WIDTH, "image_width", IMAGE, 4)                    \
    X(IMAGE_HEIGHT, "image_height", IMAGE, 4)                  \
    X(IMAGE_DEPTH, "image_depth", IMAGE, 4)                    \
    X(IMAGE_ARRAY_SIZE, "image_array_size", IMAGE, 4)          \
    X(IMAGE_CHANNEL_TYPE, "image_channel_data_type", IMAGE, 4) \
    X(IMAGE_CHANNEL_ORDER, "image_channel_order", IMAGE, 4)    \
    X(IMAGE_SRGB, "image_srgb_channel_order", IMAGE, 4)        \
    X(IMAGE_SAMPLES, "image_num_samples", IMAGE, 4)            \
    X(IMAGE_MIP_LEVELS, "image_num_mip_levels", IMAGE, 4)      \
    X(FLAT_IMAGE_BASE, "flat_image_baseoffset", IMAGE, 8)      \
    X(FLAT_IMAGE_WIDTH, "flat_image_width", IMAGE, 4)          \
    X(FLAT_IMAGE_HEIGHT, "flat_image_height", IMAGE, 4)        \
    X(FLAT_IMAGE_PITCH, "flat_image_pitch", IMAGE, 4)          \
    X(SAMPLER_ADDRESSING, "sampler_address", SAMPLER, 4)       \
    X(SAMPLER_NORMALIZED, "sampler_normalized", SAMPLER, 4)    \
    X(SAMPLER_SNAP, "sampler_snap_wa", SAMPLER, 4)             \
    X(INLINE_SAMPLER, "inline_sampler", LAUNCH, 8)

enum payload_kind {
#define X(kind, name, subject, size) PAYLOAD_##kind,
    PAYLOAD_KINDS(X)
#undef X
    PAYLOAD_KIND_COUNT
};

/* What a kind of field tells of. */
enum payload_subject {
    SUBJECT_LAUNCH,
    SUBJECT_VALUE,
    SUBJECT_POINTER, /* whatever its address space says */
    SUBJECT_BUFFER,
    SUBJECT_IMAGE,
    SUBJECT_SAMPLER,
};

/* How the kernel reaches what a pointer, an image or a sampler stands for. */
enum payload_addressing {
    ADDRESSING_NONE,
    ADDRESSING_STATELESS, /* by address */
    ADDRESSING_STATEFUL,  /* through the binding table, or the table of samplers */
    ADDRESSING_BINDLESS,  /* by the offset of its state, or with no heaps its address */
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

/* Takes other spellings too. False if there is no such kind. */
bool payload_kind_by_name(const char *name, enum payload_kind *kind);
const char *payload_kind_name(enum payload_kind kind);
enum payload_subject payload_kind_subject(enum payload_kind kind);
uint32_t payload_kind_size(enum payload_kind kind);

extern const char *const payload_addressing_names[ADDRESSING_SLM + 1];
const char *payload_addressing_name(enum payload_addressing addressing);
