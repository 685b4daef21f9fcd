/* What the steps of decoding one zebin share. */
#pragma once

#include "base/yaml_tree.h"
#include "zebin/object.h"
#include "zebin/program.h"
#include "zebin/refusal.h"

/* The compiler lists this as a kernel, but it holds the program's functions. */
#define FUNCTIONS_KERNEL_NAME "Intel_Symbol_Table_Void_Program"

struct decoder {
    struct program *program;
    struct error *error;
    struct object object;
    struct arena scratch; /* ends with the decoding */
    struct expense *expense;
    uint64_t reserved_bytes; /* of that: all but the program's arena */

    bool allows_nonuniform_groups;
    bool has_strings;

    struct program_kernel *kernels;
    struct program_kernel *kernel;   /* the one being read, or NULL */
    struct program_kernel functions; /* what any of the functions asks of its caller */

    struct hint *hints;
    size_t unknown_count; /* of kernels with an attribute that we have never heard of */
    bool kernel_has_unknown;
};

/* Both lose the whole zebin: they fill in the error, and return false. */
bool decoder_invalid(struct decoder *decoder, const struct tree_node *node, const char *format, ...)
    PRINTF_LIKE(3);
bool decoder_over_limit(struct decoder *decoder, const char *limit, uint64_t most,
                        const char *what);

/* For a name that we do not know, and that could change execution: refuses the kernel being read,
 * and returns true, or else the whole zebin. */
bool decoder_unknown(struct decoder *decoder, const char *what, const char *name);

/* Has dispatches of this kernel refused. The first reason stands. */
void decoder_refuse(struct decoder *decoder, struct program_kernel *kernel, const char *feature,
                    const char *format, ...) PRINTF_LIKE(4);

/* For metadata that Intel's driver loads but no launch can honour: refuses the kernel being read,
 * and returns true. */
bool decoder_cannot_run(struct decoder *decoder, const struct tree_node *node, const char *format,
                        ...) PRINTF_LIKE(3);

/* Refuses the kernel being read. `evidence` is what the zebin calls the feature. */
void decoder_refuse_feature(struct decoder *decoder, enum refusal refusal, const char *evidence);

void decoder_hint(struct decoder *decoder, const char *code, const char *format, ...)
    PRINTF_LIKE(3);

/* Once the metadata has been read. NULL if there is none. */
struct program_kernel *decoder_find_kernel(struct decoder *decoder, const char *name);

#define DECODER_MAX_KEPT_BYTES 4096

/* A printable copy of text that only describes. It lasts as long as the program. */
const char *decoder_keep(struct decoder *decoder, const char *text, size_t length);

/* Holds the decoded form to its limit, however much the input asks for. */
bool decoder_check_budget(struct decoder *decoder);

/* Pays for memory that the next step may take outside the program's arena. */
bool decoder_reserve(struct decoder *decoder, uint64_t bytes);

/* Adds what a function needs to what its caller does. */
void kernel_inherit(struct program_kernel *caller, const struct program_kernel *callee);

/* The steps. */
bool decode_metadata(struct decoder *decoder);
bool decode_kernel(struct decoder *decoder, const struct tree_node *node,
                   const struct tree_node *argument_infos);
bool decode_function(struct decoder *decoder, const struct tree_node *node);
bool decode_spirv(struct decoder *decoder);
bool decode_layout(struct decoder *decoder);
void decode_source(struct decoder *decoder);
