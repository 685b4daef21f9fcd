#include "zebinctl/compile.h"

#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>

#include "proto/code.h"
#include "zebinctl/data/file.h"
#include "zebinctl/options.h"
#include "zebinctl/own_ocloc.h"
#include "zebinctl/process_arena.h"
#include "zebinctl/session.h"

static struct zebind_code map_file(const struct tree_node *file)
{
    const char *path = node_path(file);
    struct region region;

    if (!region_open(&region, path, CODE_MAX_BYTES))
        die_at(file, errno == EFBIG ? EXIT_LIMIT_EXCEEDED : EXIT_SYSTEM, "cannot read %s: %s", path,
               strerror(errno));

    struct zebind_code code = {region_map(&region, false), region.size};
    region_close(&region);
    return code;
}

static struct zebind_source read_source(const struct job_program *program,
                                        const struct tree_node *file)
{
    const char *path = node_path(file);
    const struct zebind_code code = map_file(file);

    if (!code.size)
        die_at(file, EXIT_INVALID_ZEBIN, "%s is empty", path);
    return (struct zebind_source){
        .code = code,
        .name = path,
        .folder = dirname(arena_strndup(&process_arena, path, strlen(path))),
        .options = program->options,
        .constants = program->constants,
        .constant_count = program->constant_count,
    };
}

/* Scripts know one code for source that does not compile, whatever the compiler's reason. */
static enum exit_code exit_code_of(const struct zebind_error *error)
{
    if (error->status == ZEBIND_ERROR_BUILD_FAILED ||
        error->status == ZEBIND_ERROR_COMPILER_CRASHED ||
        (error->status == ZEBIND_ERROR_INVALID_JOB && !strstr(error->subject, "constants")))
        return EXIT_INVALID_ZEBIN;
    return exit_code_by_name(zebind_status_name(error->status));
}

/* Shows the log, clears `built`, and returns its bytes. Dies if the build failed. */
static struct zebind_code settle(const struct tree_node *file, int status,
                                 struct zebind_built *built, const struct zebind_error *error)
{
    const char *log = built->log ?: "";
    struct zebind_code code = {arena_strndup(&process_arena, built->bytes ?: "", built->size),
                               built->size};

    if (status || !options.quiet)
        print_lines(stderr, log);
    if (status)
        report_attach("compilerOutput", json_text(log));
    zebind_built_clear(built);
    if (status)
        die_at(file, exit_code_of(error), "%s: %s", node_path(file), error->message);
    return code;
}

static struct zebind_code build_in_daemon(const struct job_program *program,
                                          struct zebind_compiler *compiler)
{
    struct zebind_code *parts = ARENA_NEW(&process_arena, struct zebind_code, program->file_count);
    const struct tree_node *file = program->files;
    const bool links = program->file_count > 1;
    struct zebind_built built;
    struct zebind_error error;

    for (size_t i = 0; i < program->file_count; i++, file = file->next) {
        struct zebind_source source = read_source(program, file);

        source.name = printable(source.name);
        int status = (links ? zebind_compile : zebind_build)(compiler, &source, &built, &error);
        parts[i] = settle(file, status, &built, &error);
    }
    if (!links)
        return parts[0];

    int status =
        zebind_link(compiler, parts, program->file_count, program->options, &built, &error);
    return settle(program->files, status, &built, &error);
}

/* `refusal` is the daemon's, if it was asked. It is the better advice when both lack a compiler. */
static struct zebind_code build_here(const struct job_program *program, const char *target,
                                     const struct zebind_error *refusal)
{
    const struct zebind_source source = read_source(program, program->files);
    struct zebind_built built;
    struct zebind_error error;

    if (program->file_count > 1 || program->constant_count)
        die_at(program->files, EXIT_UNSUPPORTED,
               "several sources, and constants, need the daemon's compiler: %s",
               refusal ? refusal->message : "unset $ZEBIND_OCLOC");

    int status = own_ocloc_build(target, &source, &built, &error);
    if (refusal &&
        (status == ZEBIND_ERROR_SYSTEM || (status && !strstr(built.log ?: "", "error:"))))
        memcpy(error.message, refusal->message, sizeof error.message);
    return settle(program->files, status, &built, &error);
}

struct zebind_code program_zebin(const struct job_program *program, const char *target)
{
    static struct zebind_compiler *compiler;
    struct zebind_error error;

    if (!program->is_source)
        return map_file(program->files);
    if (own_ocloc_is_named())
        return build_here(program, target, NULL);

    zebind_compiler_free(compiler);
    int status = zebind_compiler_open_on(session_open(), target, &compiler, &error);
    if (status == ZEBIND_ERROR_UNSUPPORTED)
        return build_here(program, target, &error);
    if (status)
        die(exit_code_of(&error), "%s", error.message);
    return build_in_daemon(program, compiler);
}
