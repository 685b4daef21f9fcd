/* A decoded zebin: its kernels, and the code and data to place in GPU memory. */
#pragma once

#include "base/arena.h"
#include "base/budget.h"
#include "hw/surface.h"
#include "zebin/archive.h"
#include "zebin/payload.h"

#define PROGRAM_MAX_METADATA_BYTES (16 * MIB)
#define PROGRAM_MAX_METADATA_VALUES 1000000
#define PROGRAM_MAX_DECODED_BYTES (64 * MIB)
#define PROGRAM_MAX_CODE_BYTES (256 * MIB)
#define PROGRAM_MAX_DATA_BYTES (2 * GIB) /* of constants, and of globals */
#define PROGRAM_MAX_KERNELS 32768
#define PROGRAM_MAX_SYMBOLS 1000000
#define PROGRAM_MAX_RELOCATIONS 1000000
#define PROGRAM_MAX_HINTS 16

#define KERNEL_MAX_PARAMETERS 2048
#define KERNEL_MAX_FIELDS 4096
#define KERNEL_MAX_PAYLOAD_BYTES (255 * 32) /* the most that a GPGPU_WALKER can load */
#define KERNEL_MAX_BINDING_TABLE 240        /* the indices above stand for special surfaces */
#define KERNEL_MAX_SAMPLERS 128

/* Advice that does not stop a job. The text is printable UTF-8. */
struct hint {
    const char *code;
    const char *message;
    uint32_t local[3]; /* all 0 unless it is about the group size */
};

enum parameter_kind {
    PARAMETER_VALUE,
    PARAMETER_BUFFER,
    PARAMETER_LOCAL,
    PARAMETER_IMAGE,
    PARAMETER_SAMPLER,
};

/* What a value's type is made of. */
enum value_class {
    VALUE_UNKNOWN, /* a struct, a typedef, or a zebin that gives no types */
    VALUE_SIGNED,
    VALUE_UNSIGNED,
    VALUE_REAL,
};

/* The source's words around a parameter's type. */
#define PARAMETER_QUALIFIER_COUNT 7
extern const char *const parameter_qualifier_names[PARAMETER_QUALIFIER_COUNT];

struct program_parameter {
    const char *name;      /* NULL if the zebin does not say */
    const char *type_name; /* likewise; "float*", "uchar4" */
    enum parameter_kind kind;
    uint8_t qualifiers; /* a mask of indices of parameter_qualifier_names */

    uint32_t size;      /* of a value; 0 if the zebin says nothing at all of the parameter */
    bool size_is_least; /* the zebin has no types, and only shows how much the kernel reads */
    bool is_struct;
    enum value_class value_class;
    uint8_t element_bytes, element_count; /* a float3 has 4 and 3, and a size of 16 */

    bool read_only;
    bool write_only;
    bool needs_surface;     /* a buffer that the kernel may reach through a surface state */
    bool has_buffer_offset; /* which may then start before the pointer */
    uint32_t slm_alignment;
    uint32_t image_kinds; /* a mask of the enum hw_image_kind that it takes */
    bool media_block;
};

/* A surface or sampler state that a kernel needs. */
struct program_slot {
    enum {
        SLOT_UNUSED,
        SLOT_ARGUMENT,
        SLOT_CONSTANTS,
        SLOT_GLOBALS,
        SLOT_INLINE_SAMPLER,
    } source;
    uint16_t parameter;
    struct hw_sampler sampler;
};

enum thread_scheduling {
    THREAD_SCHEDULING_DEFAULT,
    THREAD_SCHEDULING_AGE_BASED,
    THREAD_SCHEDULING_ROUND_ROBIN,
    THREAD_SCHEDULING_ROUND_ROBIN_STALL,
};

/* Where the offsets of local arguments count from. */
enum slm_offsets {
    SLM_OFFSETS_FROM_ARGUMENTS, /* the code adds the size of its own SLM */
    SLM_OFFSETS_FROM_START,
};

/* How functions find the launch's sizes and buffers. */
enum implicit_arguments {
    IMPLICIT_ARGUMENTS_NONE,
    IMPLICIT_ARGUMENTS_BY_POINTER,
    IMPLICIT_ARGUMENTS_BEFORE_PAYLOAD,
};

/* What a kernel's source does, and its machine code no longer shows. */
enum kernel_use {
    KERNEL_USES_BARRIERS = 1 << 0,
    KERNEL_USES_GROUP_FUNCTIONS = 1 << 1, /* of sub-groups or work-groups, but for barrier() */
    KERNEL_USES_SAMPLING = 1 << 2,
};

#define SCRATCH_SLOTS 2

struct program_kernel {
    const char *name;
    uint32_t code_offset; /* in the code segment */
    uint32_t code_bytes;

    /* Why it cannot be dispatched, to follow "kernel NAME"; both are NULL if it can. */
    const char *unsupported_feature;
    const char *unsupported_reason;

    const struct program_parameter *parameters;
    size_t parameter_count;

    const char *attributes; /* as the source would have them; NULL if there are none */
    uint32_t simd;
    uint32_t required_sub_group_size; /* 0 if any will do */
    uint32_t grf_count;
    uint32_t eu_thread_count; /* 0: follows from grf_count */
    uint32_t barrier_count;
    uint32_t required_group_size[3]; /* all 0 if any will do */
    uint32_t walk_order[3];          /* dimensions, the one that changes fastest first */
    bool requires_walk_order;
    bool allows_nonuniform_groups;
    enum thread_scheduling thread_scheduling;
    uint32_t group_dispatch_size; /* 0: the driver's choice */
    bool disable_mid_thread_preemption;
    bool disable_eu_fusion;
    bool independent_forward_progress;
    bool has_4gb_buffers;
    bool has_dpas;
    bool has_global_atomics;
    bool has_image_fence;
    bool has_images;
    bool has_sample;
    bool has_stack_calls;
    bool has_printf;
    bool has_assert;
    bool has_sync_buffer;
    bool is_heapless; /* it takes the address of its payload, or of its scratch */
    bool asks_for_implicit_arguments;
    enum implicit_arguments implicit_arguments;

    uint32_t slm_bytes; /* its own, less local arguments */
    enum slm_offsets slm_offsets;
    uint32_t scratch_bytes[SCRATCH_SLOTS]; /* for one thread */
    uint32_t spill_bytes;                  /* the part of that which holds registers */
    uint32_t variable_bytes;               /* likewise, private variables; 0 if it is not known */
    uint64_t private_bytes;                /* for one thread, in the private buffer */

    const struct payload_field *fields;
    size_t field_count;
    uint32_t cross_thread_bytes;  /* a multiple of 32, inline data included */
    uint32_t inline_bytes;        /* the part of it that travels in the walker */
    uint32_t local_id_bytes;      /* for one thread; 0 if it takes no local ids */
    bool packed_local_ids;        /* x, y and z side by side, for SIMD1 */
    uint32_t skip_local_id_bytes; /* of code, when the hardware makes the ids */

    const struct program_slot *surfaces; /* the binding table's, then the bindless ones */
    size_t surface_count;
    size_t binding_table_count;
    const struct program_slot *samplers;
    size_t sampler_count;

    unsigned ruled_out_uses; /* a mask of enum kernel_use; none without SPIR-V */
    const struct local_variable *local_variables; /* by offset; see source.h */
    size_t local_variable_count;
};

static inline bool kernel_may_use(const struct program_kernel *kernel, enum kernel_use use)
{
    return !(kernel->ruled_out_uses & use);
}

/* Whether its own SLM holds nothing but `local_variables`. Group functions keep values there. */
static inline bool kernel_lists_local_memory(const struct program_kernel *kernel)
{
    return kernel->local_variable_count && !kernel_may_use(kernel, KERNEL_USES_GROUP_FUNCTIONS);
}

enum program_segment {
    PROGRAM_SEGMENT_CODE,
    PROGRAM_SEGMENT_CONSTANTS,
    PROGRAM_SEGMENT_GLOBALS,
    PROGRAM_SEGMENT_COUNT,
};

enum l1_cache_policy {
    L1_CACHE_DEFAULT,
    L1_CACHE_WRITE_BYPASS,
    L1_CACHE_UNCACHED,
    L1_CACHE_WRITE_BACK,
    L1_CACHE_WRITE_THROUGH,
    L1_CACHE_WRITE_STREAMING,
};

/* Every name in it is printable UTF-8. */
struct program {
    struct hw_code_target target;
    unsigned version_major, version_minor; /* of .ze_info */
    const char *build_options;             /* "" if it has none */
    bool from_compiler;                    /* Intel's, and not an assembler such as oneDNN's nGEN */
    enum l1_cache_policy l1_cache_policy;
    unsigned implicit_arguments_version;

    const struct program_kernel *kernels;
    size_t kernel_count;
    const struct hint *hints;
    size_t hint_count;
    const struct source_line *lines; /* by offset; see source.h */
    size_t line_count;

    uint64_t segment_bytes[PROGRAM_SEGMENT_COUNT];   /* 0 if it needs none */
    struct gpu_span segments[PROGRAM_SEGMENT_COUNT]; /* once linked */

    const struct program_kernel **kernels_by_name;
    struct program_layout *layout;
    struct arena arena;
};

/* Needs no device. The member's bytes must stay until the program is linked, and no longer. */
struct program *program_decode(const struct zebin_member *member, struct error *error);

/* The same, and raises `expense` ahead of the memory that decoding takes. */
struct program *program_decode_within(const struct zebin_member *member, struct expense *expense,
                                      struct error *error);
size_t program_held_bytes(const struct program *program);
void program_free(struct program *program);
DEFINE_CLEANUP(struct program *, program_free)

/* Fills zeroed memory of at least segment_bytes each, and applies the relocations. The memory stays
 * the caller's, and must outlive the program's use. Code must lie below 4 GiB. */
void program_link(struct program *program, const struct gpu_span segments[PROGRAM_SEGMENT_COUNT]);

/* The error is an InvalidJob of the field "kernel", with the near name. */
const struct program_kernel *program_find_kernel(const struct program *program, const char *name,
                                                 struct error *error);

const struct program_kernel *program_lookup_kernel(const struct program *program, const char *name);

bool program_kernel_is_supported(const struct program_kernel *kernel, struct error *error);

/* A range of the code segment, in the zebin's own bytes; NULL if no section holds it. */
const uint8_t *program_unlinked_code(const struct program *program, uint32_t offset, uint32_t size);

/* The kernel or function at an instruction address, and the offset in it; NULL if there is none. */
const char *program_locate(const struct program *program, uint64_t address, uint32_t *offset);

/* "value", "buffer", "local", "image" or "sampler". */
const char *parameter_kind_name(enum parameter_kind kind);

static inline uint64_t program_kernel_address(const struct program *program,
                                              const struct program_kernel *kernel)
{
    return program->segments[PROGRAM_SEGMENT_CODE].address + kernel->code_offset;
}

/* Older metadata does not say how much of a kernel's scratch holds registers. */
bool program_knows_spills(const struct program *program, const struct program_kernel *kernel);

/* What is set aside for them: the structure of the program's version, in whole cache lines. */
static inline uint32_t implicit_arguments_bytes(const struct program *program)
{
    return program->implicit_arguments_version == 0 ? 128 : 192;
}
