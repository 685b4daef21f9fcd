/* SPDX-License-Identifier: MIT */
#include "opencl/program.h"

#include <stdio.h>
#include <string.h>

#include "libzebind/description.h"
#include "opencl/checking.h"
#include "opencl/extensions.h"
#include "opencl/spirv.h"
#include "proto/code.h"

#define SPACES " \t\n\r\f\v"

/* The errors of one of clBuildProgram, clCompileProgram and clLinkProgram. */
struct step {
    cl_int unavailable, bad_options, failure;
};

static const struct step building = {CL_COMPILER_NOT_AVAILABLE, CL_INVALID_BUILD_OPTIONS,
                                     CL_BUILD_PROGRAM_FAILURE};
static const struct step compiling = {CL_COMPILER_NOT_AVAILABLE, CL_INVALID_COMPILER_OPTIONS,
                                      CL_COMPILE_PROGRAM_FAILURE};
static const struct step linking = {CL_LINKER_NOT_AVAILABLE, CL_INVALID_LINKER_OPTIONS,
                                    CL_LINK_PROGRAM_FAILURE};

/* A build on its way. */
struct attempt {
    struct zebind_compiler *compiler;
    struct zebind_built built;
    struct zebind_error error; /* its status is 0 while all is well */
    cl_program_binary_type type;
};

static void destroy_executable(void *object)
{
    zebind_module_free(((struct executable *)object)->module);
}

static const struct object_type executable_type = {CL_INVALID_PROGRAM_EXECUTABLE,
                                                   destroy_executable, NULL};

static void destroy_program(void *object)
{
    cl_program program = object;

    object_drop(program->executable);
    free(program->code);
    free(program->constants);
    free(program->options);
    free(program->compiler_options);
    free(program->log);
    free(program->binary);
    object_drop(program->context);
}

const struct object_type program_type = {CL_INVALID_PROGRAM, destroy_program, NULL};

cl_program program_new(cl_context context, enum program_origin origin, char *code, size_t size)
{
    cl_program program = object_new(&program_type, sizeof *program);

    if (!program) {
        free(code);
        return NULL;
    }
    program->context = object_hold(context);
    program->origin = origin;
    program->code = code;
    program->code_size = size;
    program->status = CL_BUILD_NONE;
    pthread_mutex_init(&program->lock, NULL);
    return program;
}

static struct executable *load(cl_context context, const void *zebin, size_t size,
                               struct zebind_error *error)
{
    CLEANUP(object_drop) struct executable *loaded = object_new(&executable_type, sizeof *loaded);

    if (!loaded) {
        run_out_of_memory(error);
        return NULL;
    }
    if (zebind_module_load(context->connection, zebin, size, &loaded->module, error) < 0)
        return NULL;
    loaded->description = module_description(loaded->module);
    loaded->kernels = json_object_get(loaded->description, "kernels");
    return TAKE_POINTER(loaded);
}

cl_int program_set_binary(cl_program program, const void *binary, size_t size)
{
    struct zebind_error error;

    if (code_kind_of(binary, size) == CODE_LIBRARY)
        program->binary_type = CL_PROGRAM_BINARY_TYPE_LIBRARY;
    else if (spirv_is_module(binary, size))
        program->binary_type = CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT;
    else if ((program->executable = load(program->context, binary, size, &error)))
        program->binary_type = CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
    else if (error.status == ZEBIND_ERROR_INVALID_ZEBIN || error.status == ZEBIND_ERROR_UNSUPPORTED)
        return context_refuse(program->context, CL_INVALID_BINARY, "%s", error.message);
    else
        return context_fail(program->context, &error);
    program->binary = duplicate(binary, size);
    program->binary_size = size;
    return program->binary ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
}

cl_int program_set_constant(cl_program program, uint32_t id, const void *value, size_t size)
{
    const size_t wanted = spirv_constant_bytes((void *)program->code, program->code_size, id);
    struct zebind_constant constant = {.id = id};
    cl_int status = CL_SUCCESS;
    size_t at = 0;

    if (!wanted || wanted > sizeof constant.value)
        return CL_INVALID_SPEC_ID;
    if (size != wanted || !value)
        return CL_INVALID_VALUE;
    memcpy(&constant.value, value, size);

    pthread_mutex_lock(&program->lock);
    while (at < program->constant_count && program->constants[at].id != id)
        at++;

    const size_t count = MAX(program->constant_count, at + 1);
    struct zebind_constant *grown = NULL;
    if (program->status == CL_BUILD_IN_PROGRESS) {
        status = CL_INVALID_OPERATION;
    } else if ((grown = reallocarray(program->constants, count, sizeof constant))) {
        grown[at] = constant;
        program->constants = grown;
        program->constant_count = count;
    } else {
        status = CL_OUT_OF_HOST_MEMORY;
    }
    pthread_mutex_unlock(&program->lock);
    return status;
}

struct executable *program_executable(cl_program program)
{
    pthread_mutex_lock(&program->lock);
    struct executable *executable =
        program->status == CL_BUILD_SUCCESS ? object_hold(program->executable) : NULL;
    pthread_mutex_unlock(&program->lock);
    return executable;
}

bool program_hides_argument_names(cl_program program)
{
    return program->origin == FROM_SOURCE && !strstr(program->options, "-cl-kernel-arg-info");
}

/* Until end_build(), no other thread changes the program. */
static cl_int begin_build(cl_program program, const char *options)
{
    CLEANUP(free) char *copy = strdup(options ?: "");
    CLEANUP(free) char *for_compiler = checking_options(options ?: "");
    cl_int status = copy && for_compiler ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;

    pthread_mutex_lock(&program->lock);
    if (program->status == CL_BUILD_IN_PROGRESS || program->kernel_count)
        status = CL_INVALID_OPERATION;
    if (status == CL_SUCCESS) {
        program->status = CL_BUILD_IN_PROGRESS;
        free(program->options);
        program->options = TAKE_POINTER(copy);
        free(program->compiler_options);
        program->compiler_options = TAKE_POINTER(for_compiler);
    }
    pthread_mutex_unlock(&program->lock);
    return status;
}

/* The compiler's words, the daemon's, and why any kernel will not run. */
static char *write_log(const struct attempt *attempt, const struct executable *executable)
{
    char *log = NULL;
    size_t size, i;
    json_t *kernel;
    FILE *stream = open_memstream(&log, &size);

    if (!stream)
        return NULL;
    fputs(attempt->built.log ?: "", stream);
    if (attempt->error.status &&
        (attempt->error.status != ZEBIND_ERROR_BUILD_FAILED || !attempt->built.log))
        fprintf(stream, "error: %s\n", attempt->error.message);
    json_array_foreach(executable ? executable->kernels : NULL, i, kernel) {
        if (member_string(kernel, "unsupported"))
            fprintf(stream, "warning: %s\n", member_string(kernel, "unsupported"));
    }
    fclose(stream);
    return log;
}

static void keep_binary(cl_program program, struct attempt *attempt)
{
    free(program->binary);
    program->binary = TAKE_POINTER(attempt->built.bytes);
    program->binary_size = attempt->built.size;
    program->binary_type = attempt->type;
}

static cl_int status_of_attempt(const struct attempt *attempt, const struct step *step)
{
    switch (attempt->error.status) {
    case ZEBIND_OK:
        return CL_SUCCESS;
    case ZEBIND_ERROR_SYSTEM:
    case ZEBIND_ERROR_CONNECTION:
    case ZEBIND_ERROR_DEVICE_LOST:
        return status_of_error(&attempt->error);
    case ZEBIND_ERROR_UNSUPPORTED:
        return attempt->compiler ? step->failure : step->unavailable;
    default:
        return strcmp(attempt->error.subject, "options") == 0 ? step->bad_options : step->failure;
    }
}

/* The compiler leaves a symbol that nothing defines for a later link, and OpenCL has none. */
static struct executable *load_whole(cl_context context, struct attempt *attempt)
{
    CLEANUP(object_drop)
    struct executable *executable =
        load(context, attempt->built.bytes, attempt->built.size, &attempt->error);
    json_t *kernel;
    size_t i;

    json_array_foreach(executable ? executable->kernels : NULL, i, kernel) {
        if (strcmp(member_string(kernel, "unsupportedFeature") ?: "", "undefined-symbol") == 0) {
            attempt->error = (struct zebind_error){.status = ZEBIND_ERROR_INVALID_ZEBIN};
            snprintf(attempt->error.message, sizeof attempt->error.message, "%s",
                     member_string(kernel, "unsupported") ?: "");
            return NULL;
        }
    }
    return TAKE_POINTER(executable);
}

/* With no bytes and no error, the program keeps the executable that it has. */
static cl_int end_build(cl_program program, struct attempt *attempt, const struct step *step)
{
    const struct zebind_built *built = &attempt->built;
    struct executable *executable = NULL;

    if (built->bytes && attempt->type == CL_PROGRAM_BINARY_TYPE_EXECUTABLE)
        executable = load_whole(program->context, attempt);
    else if (!built->bytes && !attempt->error.status)
        executable = object_hold(program->executable);

    pthread_mutex_lock(&program->lock);
    if (built->bytes && !attempt->error.status) {
        keep_binary(program, attempt);
    } else if (attempt->error.status && program->origin != FROM_BINARY) {
        program->binary_size = 0;
        program->binary_type = CL_PROGRAM_BINARY_TYPE_NONE;
    }
    free(program->log);
    program->log = write_log(attempt, executable);
    program->status = attempt->error.status ? CL_BUILD_ERROR : CL_BUILD_SUCCESS;

    struct executable *earlier = program->executable;
    program->executable = executable;
    pthread_mutex_unlock(&program->lock);

    object_drop(earlier);
    if (attempt->error.status)
        debug("%s", attempt->error.message);
    zebind_built_clear(&attempt->built);
    return status_of_attempt(attempt, step);
}

static bool open_compiler(cl_program program, struct attempt *attempt)
{
    return context_compiler(program->context, &attempt->compiler, &attempt->error) == 0;
}

/* Of a compiled object or a library. */
static struct zebind_code module_of(cl_program program)
{
    return (struct zebind_code){program->binary, program->binary_size};
}

/* Source sees just the extensions that the device lists. `names` is room for them. */
static bool describe_source(cl_program program, struct zebind_source *source,
                            const char *names[MAX_COMPILER_EXTENSIONS], struct zebind_error *error)
{
    *source = (struct zebind_source){
        .code = {program->code, program->code_size},
        .options = program->compiler_options,
        .constants = program->constants,
        .constant_count = program->constant_count,
        .extensions = names,
    };
    if (program->origin == FROM_BINARY)
        source->code = module_of(program);
    if (program->origin != FROM_SOURCE)
        return true;

    const struct extensions *found = device_extensions(program->context->device, error);
    if (found)
        source->extension_count = extensions_for_compiler(found, program->options, names);
    return found;
}

cl_int program_build(cl_program program, const char *options)
{
    struct attempt attempt = {.type = CL_PROGRAM_BINARY_TYPE_EXECUTABLE};
    const char *names[MAX_COMPILER_EXTENSIONS];
    struct zebind_source source;

    TRY(begin_build(program, options));

    const bool is_done = program->origin == FROM_BINARY && program->executable;
    if (!is_done && open_compiler(program, &attempt) &&
        describe_source(program, &source, names, &attempt.error))
        zebind_build(attempt.compiler, &source, &attempt.built, &attempt.error);
    return end_build(program, &attempt, &building);
}

cl_int program_compile(cl_program program, const char *options, const struct zebind_header *headers,
                       size_t header_count)
{
    struct attempt attempt = {.type = CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT};
    const char *names[MAX_COMPILER_EXTENSIONS];
    struct zebind_source source;

    TRY(begin_build(program, options));
    if (open_compiler(program, &attempt) &&
        describe_source(program, &source, names, &attempt.error)) {
        source.headers = headers;
        source.header_count = header_count;
        zebind_compile(attempt.compiler, &source, &attempt.built, &attempt.error);
    }
    return end_build(program, &attempt, &compiling);
}

/* Blanks an option out, and returns whether it was there. */
static bool take_option(char *options, const char *option)
{
    bool found = false;

    for (size_t length; *(options += strspn(options, SPACES)); options += length) {
        length = strcspn(options, SPACES);
        if (length == strlen(option) && memcmp(options, option, length) == 0)
            found = memset(options, ' ', length);
    }
    return found;
}

/* A copy, since another thread may build the input again. */
static cl_int copy_module(cl_program input, struct zebind_code *copy)
{
    cl_int status = CL_INVALID_OPERATION;

    pthread_mutex_lock(&input->lock);
    if (input->status != CL_BUILD_IN_PROGRESS &&
        (input->binary_type == CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT ||
         input->binary_type == CL_PROGRAM_BINARY_TYPE_LIBRARY)) {
        *copy = module_of(input);
        copy->bytes = duplicate(copy->bytes, copy->size);
        status = copy->bytes ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
    }
    pthread_mutex_unlock(&input->lock);
    return status;
}

/* Only the compiler's front end refuses options, and a link does not use that. */
static bool check_link_options(struct attempt *attempt, const char *options)
{
    const struct zebind_source nothing = {.code = {"", 0}, .options = options};
    struct zebind_built object = {0};

    if (options[strspn(options, SPACES)])
        zebind_compile(attempt->compiler, &nothing, &object, &attempt->error);
    zebind_built_clear(&object);
    return !attempt->error.status;
}

static cl_int link_modules(cl_program program, const char *options,
                           const struct zebind_code *modules, size_t count)
{
    CLEANUP(free) char *rest = strdup(options ?: "");

    if (!rest)
        return CL_OUT_OF_HOST_MEMORY;

    const bool is_library = take_option(rest, "-create-library");
    struct attempt attempt = {.type = is_library ? CL_PROGRAM_BINARY_TYPE_LIBRARY
                                                 : CL_PROGRAM_BINARY_TYPE_EXECUTABLE};
    /* It only permits later options to change the library. */
    if (take_option(rest, "-enable-link-options") && !is_library)
        return CL_INVALID_LINKER_OPTIONS;
    TRY(begin_build(program, options));
    if (open_compiler(program, &attempt) && check_link_options(&attempt, rest))
        (is_library ? zebind_link_library : zebind_link)(attempt.compiler, modules, count, rest,
                                                         &attempt.built, &attempt.error);
    return end_build(program, &attempt, &linking);
}

cl_int program_link(cl_program program, const char *options, const cl_program *inputs,
                    size_t input_count)
{
    CLEANUP(free) struct zebind_code *modules = calloc(input_count, sizeof *modules);
    cl_int status = CL_SUCCESS;

    if (!modules)
        return CL_OUT_OF_HOST_MEMORY;
    for (size_t i = 0; i < input_count && status == CL_SUCCESS; i++)
        status = copy_module(inputs[i], &modules[i]);
    if (status == CL_SUCCESS)
        status = link_modules(program, options, modules, input_count);
    for (size_t i = 0; i < input_count; i++)
        free((void *)modules[i].bytes);
    return status;
}
