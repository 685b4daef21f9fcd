/* SPDX-License-Identifier: MIT */
/* zebind-compiler.h. Each build that the cache lacks has a socket, and a compiler, of its own. */
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>

#include "libzebind/bytes.h"
#include "libzebind/cache.h"
#include "libzebind/compiler_job.h"
#include "libzebind/context.h"
#include "proto/code.h"

struct zebind_compiler {
    /* It has one of these two. */
    struct zebind_context *context;
    struct zebind *zebind;

    json_t *description; /* the reply to DescribeCompiler */
};

static int call_daemon(const struct zebind_compiler *compiler, struct request request,
                       json_t **reply, struct zebind_error *error)
{
    if (compiler->context)
        return context_call(compiler->context, request, reply, error);

    HOLD_CONNECTION(compiler->zebind);
    if (connection_call(compiler->zebind, request, reply))
        return failure_copy(error, &compiler->zebind->latest);
    return ZEBIND_OK;
}

static int describe(const struct zebind_compiler *compiler, const char *target, json_t **reply,
                    struct zebind_error *error)
{
    const struct request request = {.method = "io.zebind.DescribeCompiler",
                                    .parameters = json_pack("{s:s?}", "device", target)};
    struct zebind_error failure;

    if (!call_daemon(compiler, request, reply, &failure))
        return ZEBIND_OK;
    if (strcmp(failure.subject, "org.varlink.service.MethodNotFound") == 0)
        return SET_FAILURE_ABOUT(error, ZEBIND_ERROR_UNSUPPORTED, "compiler",
                                 "this daemon is too old to compile");
    return failure_copy(error, &failure);
}

DEFINE_CLEANUP(struct zebind_compiler *, zebind_compiler_free)

static int open_compiler(struct zebind_compiler initial, const char *target,
                         struct zebind_compiler **opened, struct zebind_error *error)
{
    CLEANUP(zebind_compiler_free) struct zebind_compiler *compiler = malloc(sizeof *compiler);

    *opened = NULL;
    if (!compiler)
        return OUT_OF_MEMORY(error);
    *compiler = initial;

    int status = describe(compiler, target, &compiler->description, error);
    if (!status)
        *opened = TAKE_POINTER(compiler);
    return status;
}

int zebind_compiler_open(struct zebind_context *context, const char *target,
                         struct zebind_compiler **compiler, struct zebind_error *error)
{
    return open_compiler((struct zebind_compiler){.context = context},
                         target ?: context_device_name(context), compiler, error);
}

int zebind_compiler_open_on(struct zebind *zebind, const char *target,
                            struct zebind_compiler **compiler, struct zebind_error *error)
{
    return open_compiler((struct zebind_compiler){.zebind = zebind}, target, compiler, error);
}

void zebind_compiler_free(struct zebind_compiler *compiler)
{
    if (!compiler)
        return;
    json_decref(compiler->description);
    free(compiler);
}

const char *zebind_compiler_target(const struct zebind_compiler *compiler)
{
    return member_string(compiler->description, "target");
}

const char *zebind_compiler_version(const struct zebind_compiler *compiler)
{
    return member_string(compiler->description, "version");
}

void zebind_built_clear(struct zebind_built *built)
{
    free(built->bytes);
    free(built->log);
    *built = (struct zebind_built){0};
}

/* Jobs */

/* Returns a socket with a compiler at its other end, or a negative status. */
static int start_compiler(const struct zebind_compiler *compiler, struct zebind_error *error)
{
    int pair[2] = {-1, -1};

    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair);

    CLEANUP(close) int ours = descriptor_off_stdio(pair[0]);
    CLEANUP(close) int theirs = descriptor_off_stdio(pair[1]);
    if (ours < 0 || theirs < 0)
        return SET_FAILURE(error, ZEBIND_ERROR_SYSTEM, "cannot make a socket to a compiler: %m");

    const struct request request = {
        .method = "io.zebind.OpenCompiler",
        .parameters = json_pack("{s:s, s:i}", "device", zebind_compiler_target(compiler), "fd", 0),
        .fds = &theirs,
        .fd_count = 1,
    };
    return call_daemon(compiler, request, NULL, error) ?: take_fd(&ours);
}

/* The daemon is asked each time, since a reload may have given it another compiler. */
static int make_key(const struct zebind_compiler *compiler, const struct compiler_job *job,
                    struct cache_key *key, struct zebind_error *error)
{
    CLEANUP(free) char *parameters = text_from_json(job->parameters);
    json_auto_t *description = NULL;

    if (!parameters)
        return SET_FAILURE(error, ZEBIND_ERROR_USAGE, CANNOT_BUILD);

    int status = describe(compiler, zebind_compiler_target(compiler), &description, error);
    *key = (struct cache_key){0};
    cache_key_add_text(key, member_string(description, "id"));
    cache_key_add_text(key, member_string(description, "target"));
    cache_key_add_text(key, job->method);
    cache_key_add_text(key, parameters);
    for (size_t i = 0; i < job->input_count; i++)
        cache_key_add(key, job->inputs[i].bytes, job->inputs[i].size);
    return status;
}

static int check_sizes(const struct compiler_job *job, struct zebind_error *error)
{
    for (size_t i = 0; i < job->input_count; i++) {
        if (job->inputs[i].size > CODE_MAX_BYTES)
            return SET_FAILURE_ABOUT(error, ZEBIND_ERROR_LIMIT_EXCEEDED, "code-size",
                                     "the code has %zu bytes, and the limit is %d",
                                     job->inputs[i].size, CODE_MAX_BYTES);
    }
    return ZEBIND_OK;
}

static int run_job(const struct zebind_compiler *compiler, const struct compiler_job *job,
                   const struct zebind_source *source, struct zebind_built *built,
                   struct zebind_error *error)
{
    struct cache_key key;
    int status = check_sizes(job, error) ?: make_key(compiler, job, &key, error);

    if (status)
        return status;
    for (size_t i = 0; i < source->header_count; i++) {
        cache_key_add_text(&key, source->headers[i].name);
        cache_key_add(&key, source->headers[i].text.bytes, source->headers[i].text.size);
    }
    if (cache_load(key, source, built))
        return ZEBIND_OK;

    int socket = start_compiler(compiler, error);
    if (socket < 0)
        return socket;

    struct includes includes = {.source = source};
    status = compiler_job_run(job, socket, &includes, built, error);
    if (!status)
        cache_store(key, &includes, built);
    includes_finish(&includes);

    /* A compiler also ends with its connection, which is then the failure to report. */
    if (status == ZEBIND_ERROR_COMPILER_CRASHED)
        return describe(compiler, zebind_compiler_target(compiler), NULL, error) ?: status;
    return status;
}

/* Compiling */

static json_t *describe_constants(const struct zebind_source *source)
{
    json_auto_t *list = json_array();

    for (size_t i = 0; i < source->constant_count; i++) {
        const struct zebind_constant *constant = &source->constants[i];

        if (json_array_append_new(list, json_pack("{s:I, s:I}", "id", (json_int_t)constant->id,
                                                  "value", (json_int_t)constant->value)) < 0)
            return NULL;
    }
    return TAKE_POINTER(list);
}

static json_t *describe_extensions(const struct zebind_source *source)
{
    json_auto_t *list = json_array();

    for (size_t i = 0; i < source->extension_count; i++) {
        if (json_array_append_new(list, json_string(source->extensions[i])) < 0)
            return NULL;
    }
    return TAKE_POINTER(list);
}

static json_t *describe_options(const struct zebind_source *source)
{
    return json_sprintf("%s%s", source->header_count ? "-I " INCLUDES_OWN_FOLDER " " : "",
                        source->options ?: "");
}

static int compile(const struct zebind_compiler *compiler, const struct zebind_source *source,
                   bool to_object, struct zebind_built *built, struct zebind_error *error)
{
    json_auto_t *parameters = json_pack(
        "{s:i, s:i, s:s*, s:o, s:o, s:o, s:b}", "output", 0, "code", 1, "name", source->name,
        "options", describe_options(source), "constants", describe_constants(source), "extensions",
        describe_extensions(source), "object", to_object);
    const struct compiler_job job = {COMPILER_COMPILE, parameters, &source->code, 1};

    *built = (struct zebind_built){0};
    return run_job(compiler, &job, source, built, error);
}

int zebind_build(struct zebind_compiler *compiler, const struct zebind_source *source,
                 struct zebind_built *zebin, struct zebind_error *error)
{
    return compile(compiler, source, false, zebin, error);
}

int zebind_compile(struct zebind_compiler *compiler, const struct zebind_source *source,
                   struct zebind_built *object, struct zebind_error *error)
{
    return compile(compiler, source, true, object, error);
}

/* Each macro that is defined adds a kernel, whose name can be seen in the object. */
int zebind_compiler_defines(struct zebind_compiler *compiler, const char *options,
                            const char *const *macros, size_t count, bool *defined,
                            struct zebind_error *error)
{
#define MARK "zebind_has_%zu_"
    struct writer text = {0};
    struct zebind_built object = {0};
    char line[128];

    for (size_t i = 0; i < count; i++) {
        writer_raw(&text, "#ifdef ", strlen("#ifdef "));
        writer_raw(&text, macros[i], strlen(macros[i]));
        writer_raw(&text, line, sprintf(line, "\nkernel void " MARK "(void) {}\n#endif\n", i));
    }

    const struct zebind_source source = {.code = {text.bytes, text.length}, .options = options};
    int status =
        text.failed ? OUT_OF_MEMORY(error) : compile(compiler, &source, true, &object, error);

    for (size_t i = 0; i < count && !status; i++)
        defined[i] = memmem(object.bytes, object.size, line, sprintf(line, MARK, i));
    zebind_built_clear(&object);
    writer_finish(&text);
    return status;
#undef MARK
}

/* Linking */

static json_t *describe_objects(size_t count)
{
    json_auto_t *list = json_array();

    for (size_t i = 0; i < count; i++) {
        if (json_array_append_new(list, json_integer(1 + (json_int_t)i)) < 0)
            return NULL;
    }
    return TAKE_POINTER(list);
}

static int link_at_once(struct zebind_compiler *compiler, const struct zebind_code *objects,
                        size_t count, const char *options, struct zebind_built *library,
                        struct zebind_error *error)
{
    json_auto_t *parameters = json_pack("{s:i, s:o, s:s*}", "output", 0, "objects",
                                        describe_objects(count), "options", options);
    const struct compiler_job job = {COMPILER_LINK, parameters, objects, count};

    *library = (struct zebind_built){0};
    return run_job(compiler, &job, &(struct zebind_source){0}, library, error);
}

/* One call takes only so many, so each later call adds more to the library that there is. */
int zebind_link_library(struct zebind_compiler *compiler, const struct zebind_code *objects,
                        size_t count, const char *options, struct zebind_built *library,
                        struct zebind_error *error)
{
    size_t linked = MIN(count, CODE_MAX_LINKED);
    int status = link_at_once(compiler, objects, linked, options, library, error);

    while (!status && linked < count) {
        struct zebind_built earlier = *library;
        struct zebind_code parts[CODE_MAX_LINKED] = {{earlier.bytes, earlier.size}};
        const size_t more = MIN(count - linked, CODE_MAX_LINKED - 1);

        memcpy(parts + 1, objects + linked, more * sizeof *parts);
        status = link_at_once(compiler, parts, 1 + more, options, library, error);
        library->cached &= earlier.cached;
        zebind_built_clear(&earlier);
        linked += more;
    }
    return status;
}

/* ocloc's linker makes only libraries. */
int zebind_link(struct zebind_compiler *compiler, const struct zebind_code *objects, size_t count,
                const char *options, struct zebind_built *zebin, struct zebind_error *error)
{
    int status = zebind_link_library(compiler, objects, count, options, zebin, error);

    if (status)
        return status;

    struct zebind_built library = *zebin;
    const struct zebind_source source = {.code = {library.bytes, library.size}, .options = options};

    status = compile(compiler, &source, false, zebin, error);
    zebin->cached &= library.cached;
    zebind_built_clear(&library);
    return status;
}
