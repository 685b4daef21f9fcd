#include "zebin/program.h"

#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "base/search.h"
#include "base/text.h"
#include "zebin/decoder.h"
#include "zebin/layout.h"

#define NEWEST_IMPLICIT_ARGUMENTS 2
#define SPILL_SIZE_SINCE_MINOR 39
#define NAMES_TO_LIST 4

static int compare_kernels(const void *left, const void *right)
{
    const struct program_kernel *const *a = left, *const *b = right;

    return strcmp((*a)->name, (*b)->name);
}

static bool index_kernels(struct decoder *decoder)
{
    struct program *program = decoder->program;
    const struct program_kernel **sorted =
        arena_alloc(&program->arena, program->kernel_count, sizeof(void *));

    for (size_t i = 0; i < program->kernel_count; i++)
        sorted[i] = &program->kernels[i];
    qsort(sorted, program->kernel_count, sizeof(void *), compare_kernels);
    program->kernels_by_name = sorted;

    for (size_t i = 1; i < program->kernel_count; i++)
        if (strcmp(sorted[i - 1]->name, sorted[i]->name) == 0)
            return FAIL(decoder->error, ERROR_INVALID_ZEBIN, NULL, "two kernels are named %s",
                        SHORT_NAME(sorted[i]->name));
    return true;
}

static bool has_option(const struct object_section *options, const char *text)
{
    return memmem(options->bytes, options->size, text, strlen(text));
}

static void read_build_options(struct decoder *decoder)
{
    const struct object_section *options =
        object_find(&decoder->object, SHT_ZE_MISC, ".misc.buildOptions");
    const char *text = options ? (const char *)options->bytes : "";

    decoder->program->build_options =
        decoder_keep(decoder, text, options ? strnlen(text, options->size) : 0);

    /* As in OpenCL, this follows from the language version; .ze_info does not say. Assembled code
     * has no language, and whoever launches it knows what it can take. */
    if (options)
        decoder->allows_nonuniform_groups = has_option(options, "-cl-std=") &&
                                            !has_option(options, "-cl-std=CL1") &&
                                            !has_option(options, "-cl-uniform-work-group-size");
    else
        decoder->allows_nonuniform_groups = !decoder->program->from_compiler;
}

static void finish_kernel(struct decoder *decoder, struct program_kernel *kernel)
{
    if (kernel->has_stack_calls)
        kernel_inherit(kernel, &decoder->functions);
    if (!kernel->implicit_arguments)
        return;

    /* Before version 1.59, nothing says whether a function prints. */
    kernel->has_printf |= decoder->has_strings && kernel->has_stack_calls;
    if (decoder->program->implicit_arguments_version > NEWEST_IMPLICIT_ARGUMENTS)
        decoder_refuse(decoder, kernel, "implicit-arguments",
                       "needs version %u of the implicit arguments, and the newest known is %d",
                       decoder->program->implicit_arguments_version, NEWEST_IMPLICIT_ARGUMENTS);
}

static void refuse_kernel(const struct program_kernel *kernel, struct error *error)
{
    error_set(error, ERROR_UNSUPPORTED, kernel->unsupported_feature, "kernel %s %s",
              SHORT_NAME(kernel->name), kernel->unsupported_reason);
}

static bool finish_kernels(struct decoder *decoder)
{
    const struct program *program = decoder->program;

    /* A zebin in which we understand no kernel is of no use at all. */
    if (decoder->unknown_count && decoder->unknown_count == program->kernel_count) {
        refuse_kernel(&program->kernels[0], decoder->error);
        return false;
    }
    for (size_t i = 0; i < program->kernel_count; i++) {
        struct program_kernel *kernel = &decoder->kernels[i];

        kernel->allows_nonuniform_groups = decoder->allows_nonuniform_groups;
        finish_kernel(decoder, kernel);
        if (kernel->unsupported_feature)
            decoder_hint(decoder, "kernel-unsupported", "kernel %s %s", SHORT_NAME(kernel->name),
                         kernel->unsupported_reason);
    }
    return true;
}

static bool decode(struct decoder *decoder, const struct zebin_member *member)
{
    struct program *program = decoder->program;

    if (!decoder_reserve(decoder, object_bytes_needed(member->bytes, member->size)) ||
        !object_open(&decoder->object, member->bytes, member->size, decoder->error))
        return false;
    program->target = decoder->object.target;
    program->implicit_arguments_version = decoder->object.implicit_arguments_version;
    program->from_compiler = object_is_from_compiler(&decoder->object);
    read_build_options(decoder);
    if (!decode_metadata(decoder) || !index_kernels(decoder))
        return false;
    if (!decode_spirv(decoder) || !decode_layout(decoder))
        return false;
    decode_source(decoder);
    return finish_kernels(decoder);
}

struct program *program_decode(const struct zebin_member *member, struct error *error)
{
    return program_decode_within(member, &(struct expense){0}, error);
}

struct program *program_decode_within(const struct zebin_member *member, struct expense *expense,
                                      struct error *error)
{
    CLEANUP(program_free) struct program *program = XNEW(struct program);
    struct decoder decoder = {.program = program, .expense = expense, .error = error};
    bool decoded = decode(&decoder, member);

    object_close(&decoder.object);
    arena_finish(&decoder.scratch);
    return decoded ? TAKE_POINTER(program) : NULL;
}

size_t program_held_bytes(const struct program *program)
{
    return sizeof *program + arena_held_bytes(&program->arena) +
           program->layout->relocation_count * sizeof(struct relocation) +
           program->layout->function_count * sizeof(struct function);
}

void program_free(struct program *program)
{
    if (!program)
        return;
    if (program->layout) {
        free(program->layout->relocations);
        free(program->layout->functions);
    }
    arena_finish(&program->arena);
    free(program);
}

const struct program_kernel *program_lookup_kernel(const struct program *program, const char *name)
{
    const struct program_kernel **sorted = program->kernels_by_name;
    size_t index = FIRST_WHERE(i, program->kernel_count, strcmp(sorted[i]->name, name) >= 0);

    if (index == program->kernel_count || strcmp(sorted[index]->name, name) != 0)
        return NULL;
    return sorted[index];
}

const struct program_kernel *program_find_kernel(const struct program *program, const char *name,
                                                 struct error *error)
{
    const struct program_kernel *kernel = program_lookup_kernel(program, name);
    struct near_name near = {.given = name};

    if (kernel)
        return kernel;

    for (size_t i = 0; i < program->kernel_count; i++)
        near_name_offer(&near, program->kernels[i].name);
    if (near.best) {
        error_set(error, ERROR_INVALID_JOB, "kernel", "the program has no kernel '%s'%s", name,
                  did_you_mean(&near, "'%s'", ""));
        return NULL;
    }

    char names[sizeof error->message] = "none";
    size_t length = 0;
    for (size_t i = 0; i < MIN(program->kernel_count, NAMES_TO_LIST); i++)
        length += snprintf(names + length, sizeof names - length, "%s%s", i ? ", " : "",
                           SHORT_NAME(program->kernels[i].name));
    error_set(error, ERROR_INVALID_JOB, "kernel", "the program has no kernel '%s'; it has %s%s",
              SHORT_NAME(name), names, program->kernel_count > NAMES_TO_LIST ? " and more" : "");
    return NULL;
}

bool program_kernel_is_supported(const struct program_kernel *kernel, struct error *error)
{
    if (kernel->unsupported_feature)
        refuse_kernel(kernel, error);
    return !kernel->unsupported_feature;
}

bool program_knows_spills(const struct program *program, const struct program_kernel *kernel)
{
    return program->version_minor >= SPILL_SIZE_SINCE_MINOR || kernel->spill_bytes ||
           (!kernel->scratch_bytes[0] && !kernel->scratch_bytes[1]);
}

const char *program_locate(const struct program *program, uint64_t address, uint32_t *offset)
{
    uint64_t place = address - program->segments[PROGRAM_SEGMENT_CODE].address;

    for (size_t i = 0; i < program->kernel_count; i++) {
        const struct program_kernel *kernel = &program->kernels[i];

        *offset = place - kernel->code_offset;
        if (place - kernel->code_offset < kernel->code_bytes)
            return kernel->name;
    }
    for (size_t i = 0; i < program->layout->function_count; i++) {
        const struct function *function = &program->layout->functions[i];

        *offset = place - function->offset;
        if (place - function->offset < function->size)
            return function->name;
    }
    return NULL;
}

const char *parameter_kind_name(enum parameter_kind kind)
{
    static const char *const names[] = {
        [PARAMETER_VALUE] = "value", [PARAMETER_BUFFER] = "buffer",   [PARAMETER_LOCAL] = "local",
        [PARAMETER_IMAGE] = "image", [PARAMETER_SAMPLER] = "sampler",
    };

    return names[kind];
}
