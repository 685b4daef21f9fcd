/* SPDX-License-Identifier: MIT */
#include "compiler/job.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "base/log.h"
#include "compiler/constants.h"
#include "hw/product.h"
#include "proto/code.h"

#define DEFAULT_NAME "source.cl"
#define RESULT "zebind-result"
#define REFUSED_OPTIONS "Unrecognized build options: "

enum {
    WATCH_PERIOD_MS = 10,
    /* What ocloc's main() makes of the code that it returns when it has caught its own fault. */
    EXIT_CAUGHT_CRASH = (uint8_t)-5152,
};

struct job {
    struct caller *caller;
    struct ocloc *ocloc;
    struct tenant *tenant;
    const struct control_compile *setup;

    struct arena arena;
    struct build_request request;
    struct ocloc_command command;
    const char *source_name; /* as ocloc has it */
    int output_fd;
    uint64_t ocloc_bytes; /* that have been charged */

    uint64_t result_bytes;
    struct writer log;
    struct error error;
    const char *error_name; /* if it is not one of io.zebind's */
};

#define FAIL_AS(job, name, ...) \
    ((job)->error_name = (name), FAIL(&(job)->error, ERROR_NONE, NULL, __VA_ARGS__))

static bool copy_file(int to, int from, uint64_t size)
{
    char bytes[64 * KIB];

    for (uint64_t done = 0; done < size;) {
        errno = ENODATA;
        ssize_t length = pread(from, bytes, MIN(sizeof bytes, size - done), (off_t)done);

        if (length > 0)
            length = pwrite(to, bytes, length, (off_t)done);
        if (length <= 0)
            return false;
        done += length;
    }
    return true;
}

/* ocloc gets a copy, which can be checked and specialised. It fails on an empty file. */
static struct ocloc_input *add_input(struct job *job, struct count index, const char *field,
                                     enum code_kind *kind)
{
    uint64_t size;
    int fd = caller_file(job->caller, index, field, &size, &job->error);

    if (fd < 0 || !tenant_charge(job->tenant, size, &job->error))
        return NULL;

    struct ocloc_input *input = &job->command.inputs[job->command.input_count++];
    char start[SARMAG] = "";

    input->fd = memfd_create("ocloc-input", MFD_CLOEXEC);
    if (input->fd < 0 || pwrite(input->fd, "\n", 1, 0) < 0 || !copy_file(input->fd, fd, size) ||
        pread(input->fd, start, sizeof start, 0) < 0) {
        error_set(&job->error, ERROR_INVALID_JOB, field, "cannot read descriptor %" PRIu64 ": %m",
                  index.value);
        return NULL;
    }
    *kind = code_kind_of(start, MIN(size, sizeof start));
    return input;
}

static bool specialise(struct job *job, int fd)
{
    size_t size = lseek(fd, 0, SEEK_END);
    void *words = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

    if (words == MAP_FAILED)
        return FAIL(&job->error, ERROR_LIMIT_EXCEEDED, "memory", "cannot map the SPIR-V: %m");

    bool done = spirv_specialise(words, size, job->request.constants.items,
                                 job->request.constants.count, &job->error);
    munmap(words, size);
    return done;
}

/* With -g, ocloc puts the name between quotes among the options, and clang looks for headers in its
 * directory. */
static const char *name_for_ocloc(struct job *job)
{
    const char *base = basename(job->request.name);
    char *name = arena_printf(&job->arena, "%.*s", NAME_MAX, *base ? base : DEFAULT_NAME);

    for (char *special = name; (special = strpbrk(special, "\"\\"));)
        *special = '_';
    return name;
}

/* This follows ocloc's own list, and so overrides it. */
static const char *extensions_option(struct job *job)
{
    const char *option = "-cl-ext=-all";

    for (size_t i = 0; i < job->request.extensions.count; i++)
        option = arena_printf(&job->arena, "%s,+%s", option, job->request.extensions.items[i]);
    return option;
}

static bool plan_compile(struct job *job)
{
    const struct build_request *request = &job->request;
    struct ocloc_command *command = &job->command;
    enum code_kind kind;
    struct ocloc_input *input = add_input(job, request->code, "code", &kind);

    if (!input)
        return false;
    if (kind == CODE_ZEBIN)
        return FAIL(&job->error, ERROR_INVALID_JOB, "code", "this is compiled already");
    if (kind == CODE_LIBRARY && request->object)
        return FAIL(&job->error, ERROR_INVALID_JOB, "object", "a library can be linked as it is");
    if (kind != CODE_SPIRV && request->constants.count)
        return FAIL(&job->error, ERROR_INVALID_JOB, "constants",
                    "only SPIR-V has specialisation constants");
    if (kind == CODE_SPIRV && !specialise(job, input->fd))
        return false;
    if (kind == CODE_SPIRV && request->object)
        return true;

    input->name = job->source_name;
    OCLOC_ADD(command, "compile", "-file", input->name, "-device",
              hw_products[job->setup->product].target, "--format", "zebin", "-output", RESULT,
              "-output_no_suffix");
    if (request->extensions.count)
        OCLOC_ADD(command, "-internal_options", extensions_option(job));
    if (kind != CODE_SOURCE)
        OCLOC_ADD(command, kind == CODE_SPIRV ? "-spirv_input" : "-llvm_input");
    if (request->object)
        OCLOC_ADD(command, "-spv_only");

    /* Later versions add a suffix even when told not to. */
    command->result_names[0] = request->object ? RESULT ".spv" : RESULT;
    command->result_names[1] = request->object ? NULL : RESULT ".bin";
    return true;
}

static bool plan_link(struct job *job)
{
    const struct build_request *request = &job->request;

    if (!request->objects.count)
        return FAIL(&job->error, ERROR_INVALID_JOB, "objects", "there is nothing to link");
    OCLOC_ADD(&job->command, "link", "-out", RESULT, "-out_format", "LLVM_BC");
    job->command.result_names[0] = RESULT;

    for (size_t i = 0; i < request->objects.count; i++) {
        const char *field = arena_printf(&job->arena, "objects[%zu]", i);
        enum code_kind kind;
        struct ocloc_input *input = add_input(job, request->objects.items[i], field, &kind);

        if (!input)
            return false;
        if (kind != CODE_SPIRV && kind != CODE_LIBRARY)
            return FAIL(&job->error, ERROR_INVALID_JOB, field,
                        "this is neither an object nor a library");
        input->name = field;
        OCLOC_ADD(&job->command, "-file", input->name);
    }
    return true;
}

static bool plan(struct job *job)
{
    const struct varlink_call *call = &job->caller->call;
    struct build_request *request = &job->request;
    bool links = strcmp(call->method, COMPILER_LINK) == 0;

    if (strcmp(call->method, COMPILER_PROVIDE) == 0)
        return FAIL(&job->error, ERROR_INVALID_JOB, "", "no path is wanted");
    if (!schema_decode(links ? &link_schema : &compile_schema, call->parameters, request,
                       &job->arena, &job->error))
        return false;
    request->name = request->name ?: DEFAULT_NAME;
    job->source_name = name_for_ocloc(job);

    if (caller_file(job->caller, request->output, "output", NULL, &job->error) < 0 ||
        !(links ? plan_link(job) : plan_compile(job)))
        return false;
    job->output_fd = take_fd(&job->caller->message.fds[request->output.value]);
    if (job->command.argument_count && request->options && *request->options)
        OCLOC_ADD(&job->command, "-options", request->options);
    return true;
}

static bool fetch_header(struct job *job)
{
    const struct trap *trap = &job->ocloc->trap;
    struct caller *caller = job->caller;
    struct provide_request provided = {0};

    varlink_begin_reply(&caller->stream.output);
    writer_string(&caller->stream.output, "wanted", trap->path);
    varlink_end_reply(&caller->stream.output, false);
    if (!caller_receive(caller, &job->error))
        return false;
    if (strcmp(caller->call.method, COMPILER_PROVIDE) != 0)
        return FAIL(&job->error, ERROR_INVALID_JOB, "", "a path is wanted, so Provide must follow");
    if (!schema_decode(&provide_schema, caller->call.parameters, &provided, &job->arena,
                       &job->error))
        return false;

    if (provided.file.given) {
        int fd = caller_file(caller, provided.file, "file", NULL, &job->error);

        if (fd < 0)
            return false;
        trap_give_file(trap, fd);
    } else if (provided.directory) {
        trap_give_directory(trap);
    } else {
        trap_fail(trap, ENOENT);
    }
    return true;
}

/* The tenant pays for the most that ocloc has used. */
static bool charge_memory(struct job *job)
{
    uint64_t bytes = ocloc_memory_bytes(job->ocloc);
    uint64_t more_bytes = bytes - MIN(bytes, job->ocloc_bytes);

    if (bytes > job->setup->max_memory_bytes)
        return FAIL(&job->error, ERROR_LIMIT_EXCEEDED, "compile-memory",
                    "the compiler needs more than its limit of %" PRIu64 " bytes of memory",
                    job->setup->max_memory_bytes);
    job->ocloc_bytes += more_bytes;
    return tenant_charge(job->tenant, more_bytes, &job->error);
}

static bool run_ocloc(struct job *job)
{
    enum ocloc_event event;

    ocloc_execute(job->ocloc, &job->command);
    while ((event = ocloc_wait(job->ocloc, job->caller->stream.fd, WATCH_PERIOD_MS)) !=
           OCLOC_EXITED) {
        if (!caller_check(job->caller, &job->error) || !charge_memory(job))
            return false;
        if (event == OCLOC_WANTS_HEADER && !fetch_header(job))
            return false;
    }
    return true;
}

/* The rest of the first line that has `text`, from there on. */
static const char *find_in_log(struct job *job, const char *text)
{
    const char *log = arena_strndup(&job->arena, job->log.bytes ?: "", job->log.length);
    const char *found = strstr(log, text);

    return found ? arena_strndup(&job->arena, found, strcspn(found, "\n")) : NULL;
}

static bool judge_exit(struct job *job)
{
    const char *target = hw_products[job->setup->product].target;
    const char *refused = find_in_log(job, REFUSED_OPTIONS);
    const char *mistake = find_in_log(job, "error: ");
    int status = job->ocloc->status;

    if (status == 0 && ocloc_result_bytes(job->ocloc))
        return true;
    if (WIFSIGNALED(status) || WEXITSTATUS(status) == EXIT_CAUGHT_CRASH ||
        find_in_log(job, "Internal Compiler Error")) {
        const char *cause = WIFSIGNALED(status) ? sigdescr_np(WTERMSIG(status)) : NULL;

        log_info("ocloc crashed: %s", cause ?: "it caught its own fault");
        return FAIL_AS(job, COMPILER_CRASHED, "Intel's compiler crashed on this code for %s%s%s",
                       target, cause ? ": " : "", cause ?: "");
    }
    if (refused)
        return FAIL(&job->error, ERROR_INVALID_JOB, "options", "the compiler does not know %s",
                    refused + strlen(REFUSED_OPTIONS));
    return FAIL_AS(job, COMPILER_BUILD_FAILED, "the code does not build for %s%s%s", target,
                   mistake ? ": " : "", mistake ? mistake + strlen("error: ") : "");
}

static bool deliver(struct job *job, int fd)
{
    job->result_bytes = lseek(fd, 0, SEEK_END);
    if (job->result_bytes > CODE_MAX_BYTES)
        return FAIL(&job->error, ERROR_LIMIT_EXCEEDED, "code-size",
                    "the result is larger than the limit of %d bytes", CODE_MAX_BYTES);
    if (!copy_file(job->output_fd, fd, job->result_bytes))
        return FAIL(&job->error, ERROR_INVALID_JOB, "output", "cannot write the result: %m");
    return true;
}

static bool build(struct job *job)
{
    if (!caller_receive(job->caller, &job->error) || !plan(job))
        return false;
    /* SPIR-V is an object as it is. */
    if (!job->command.argument_count)
        return deliver(job, job->command.inputs[0].fd);

    bool exited = run_ocloc(job);
    build_log_add(&job->log, job->ocloc->log.bytes, job->ocloc->log.length, job->source_name,
                  job->request.name);
    return exited && judge_exit(job) && deliver(job, job->ocloc->result_fd);
}

static void reply(struct job *job, bool built)
{
    struct writer *writer = &job->caller->stream.output;

    if (job->error.kind == ERROR_TIMED_OUT)
        error_set(&job->error, ERROR_TIMED_OUT, NULL,
                  "the compiler has not finished within its limit of %g s",
                  (double)job->setup->max_time_ms / 1000);
    if (built) {
        varlink_begin_reply(writer);
        writer_begin_object(writer, "built");
        writer_integer(writer, "size", (int64_t)job->result_bytes);
    } else if (job->error_name) {
        varlink_begin_named_error(writer, job->error_name);
        writer_string(writer, "message", job->error.message);
    } else {
        varlink_begin_error(writer, &job->error);
    }
    if (built || job->error_name)
        writer_text(writer, "log", job->log.bytes ?: "", job->log.length);
    if (built)
        writer_end_object(writer);
    varlink_end_reply(writer, false);
    caller_flush(job->caller, &job->error);
}

void job_serve(struct caller *caller, struct ocloc *ocloc, struct tenant *tenant,
               const struct control_compile *setup)
{
    struct job job = {
        .caller = caller, .ocloc = ocloc, .tenant = tenant, .setup = setup, .output_fd = -1};

    reply(&job, build(&job));
    for (size_t i = 0; i < job.command.input_count; i++)
        close_at_exit(&job.command.inputs[i].fd);
    close_at_exit(&job.output_fd);
    writer_finish(&job.log);
    arena_finish(&job.arena);
}
