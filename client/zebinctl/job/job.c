#include "zebinctl/job/job.h"

#include <stdio.h>
#include <string.h>

#include "base/duration.h"
#include "zebinctl/job/argument.h"
#include "zebinctl/job/buffer.h"
#include "zebinctl/job/geometry.h"
#include "zebinctl/job/kernel.h"
#include "zebinctl/job/one_line.h"
#include "zebinctl/options.h"
#include "zebinctl/process_arena.h"

#define DISPATCH_KEYS "kernel", "global", "local", "offset", "args", "program"

static bool timeout_parse(const char *text, uint64_t *milliseconds)
{
    return duration_parse(text, milliseconds) && *milliseconds;
}

static const struct tree_node *read_document(void)
{
    const char *path = options.operands[0];
    size_t size;

    if (one_line_applies(path))
        return one_line_document();
    if (options.operand_count > 1 || options.kernel || options.global || options.local)
        die(EXIT_USAGE,
            "arguments, --kernel, --global and --local go with a .cl or .spv file or a zebin, "
            "and %s is taken for a job file",
            path);
    const char *bytes = read_file(path, JOB_FILE_MAX_BYTES, &size);
    return document_parse(path, bytes, size);
}

static void read_programs(struct job *job, const struct tree_node *root)
{
    const struct tree_node *map = node_member(root, "programs");
    const struct tree_node *shared_options = node_member(root, "options");

    job->programs = ARENA_NEW(&process_arena, struct job_program, map ? map->count : 1);
    if (!map) {
        program_read(&job->programs[job->program_count++], root, NULL);
        return;
    }
    node_one_of(root, NAMES("programs", "zebin", "source", "constants"));
    if (options.constants)
        die(EXIT_USAGE, "--constants goes with a job of one program");
    if (map->kind != TREE_MAP || !map->count)
        JOB_MISTAKE(map, "'programs' is a map from names to programs, such as {source: a.cl}");
    if (map->count > JOB_MAX_PROGRAMS)
        die_at(map, EXIT_LIMIT_EXCEEDED, "a job has at most %d programs", JOB_MAX_PROGRAMS);
    TREE_FOR_EACH(node, map) {
        struct job_program *program = &job->programs[job->program_count++];

        node_check_keys(node, "a program", NAMES(PROGRAM_KEYS));
        program->name = node->key;
        program_read(program, node, shared_options ? node_text(shared_options) : NULL);
    }
}

static void read_settings(struct job *job, const struct tree_node *root)
{
    const struct tree_node *device = node_member(root, "device");
    const struct tree_node *timeout = node_member(root, "timeout");

    job->device = options.device ?: (device ? node_text(device) : NULL);
    if (timeout && !timeout_parse(node_text(timeout), &job->timeout_ms))
        JOB_MISTAKE(timeout, "'%s' is not a time such as 10s, 200ms or 2min", timeout->text);
    if (options.timeout && !timeout_parse(options.timeout, &job->timeout_ms))
        die(EXIT_USAGE, "--timeout '%s' is not a time such as 10s, 200ms or 2min", options.timeout);
}

static const struct tree_node *read_list(const struct tree_node *parent)
{
    const struct tree_node *run = node_member(parent, "run");

    if (!run || run->kind != TREE_LIST || !run->count)
        JOB_MISTAKE(run ?: parent, "'run' must be a list of dispatches, each starting '- kernel:'");
    return run;
}

static void add_dispatch(struct job *job, const struct tree_node *node, uint64_t repeat)
{
    struct step *step = &job->steps[job->step_count - 1];

    if (!node_member(node, "global"))
        JOB_MISTAKE(node, "a dispatch needs a 'global' size");
    job->dispatches[job->dispatch_count++] = (struct dispatch){.node = node, .repeat = repeat};
    step->dispatch_count++;
}

static void read_step(struct job *job, const struct tree_node *node)
{
    bool is_group = node->kind == TREE_MAP && tree_find(node, "run");

    node_check_keys(node, is_group ? "a repeated step" : "a dispatch",
                    is_group ? NAMES("repeat", "run") : NAMES(DISPATCH_KEYS, "repeat"));
    const struct tree_node *count = node_member(node, "repeat");
    uint64_t repeat = count ? node_size(count, 1) : 0;

    if (repeat || !job->step_count || job->steps[job->step_count - 1].repeat)
        job->steps[job->step_count++] = (struct step){
            .node = node,
            .dispatches = &job->dispatches[job->dispatch_count],
            .repeat = repeat,
        };
    if (!is_group) {
        add_dispatch(job, node, repeat);
        return;
    }
    TREE_FOR_EACH(inner, read_list(node)) {
        node_check_keys(inner, "a dispatch in a repeated step", NAMES(DISPATCH_KEYS));
        add_dispatch(job, inner, repeat);
    }
}

void job_read(struct job *job)
{
    const struct tree_node *root = read_document();

    if (tree_is_null(root))
        JOB_MISTAKE(root, "the job is empty");
    node_check_keys(root, "a job",
                    NAMES(PROGRAM_KEYS, "programs", "device", "timeout", "buffers", "run"));
    *job = (struct job){.buffers = ARENA_NEW(&process_arena, struct buffer, JOB_MAX_BUFFERS)};
    read_programs(job, root);
    read_settings(job, root);

    const struct tree_node *buffers = node_member(root, "buffers");
    if (buffers && buffers->kind != TREE_MAP)
        JOB_MISTAKE(buffers, "'buffers' is a map from names to buffers");
    for (const struct tree_node *node = buffers ? buffers->first : NULL; node; node = node->next)
        buffer_define(job, node->key, node);

    const struct tree_node *run = read_list(root);
    size_t most = run->count;
    TREE_FOR_EACH(node, run)
        most += node_member(node, "run") ? node_member(node, "run")->count : 0;
    job->steps = ARENA_NEW(&process_arena, struct step, run->count);
    job->dispatches = ARENA_NEW(&process_arena, struct dispatch, most);
    TREE_FOR_EACH(node, run)
        read_step(job, node);
}

void job_bind(struct job *job)
{
    bool has_output = false;

    for (size_t i = 0; i < job->dispatch_count; i++) {
        job->dispatches[i].kernel = kernel_find(job, job->dispatches[i].node);
        arguments_match(job, &job->dispatches[i]);
    }
    for (size_t i = 0; i < job->buffer_count; i++) {
        struct buffer *buffer = &job->buffers[i];

        buffer_resolve(job, buffer);
        has_output |= buffer->print || buffer->save_path || buffer->expected.kind ||
                      node_member(buffer->node, "print");
    }
    /* A kernel that works in place would otherwise show nothing. */
    for (size_t i = 0; i < job->buffer_count && !has_output; i++)
        job->buffers[i].print = true;
    for (size_t i = 0; i < job->dispatch_count; i++) {
        geometry_evaluate(job, &job->dispatches[i]);
        arguments_evaluate(job, &job->dispatches[i]);
    }
}

void step_describe(const struct step *step, struct zebind_job *call)
{
    for (size_t i = 0; i < step->dispatch_count; i++) {
        const struct dispatch *dispatch = &step->dispatches[i];
        const struct geometry sizes = geometry_at(dispatch, 0);

        zebind_job_add_dispatch(call, dispatch->kernel->name, dispatch->dimensions, sizes.global,
                                sizes.has_local ? sizes.local : NULL, sizes.offset);
        if (dispatch->kernel->program->loaded)
            zebind_job_set_dispatch_program(call, dispatch->kernel->program->loaded);
        for (size_t k = 0; k < dispatch->kernel->parameter_count; k++)
            argument_describe(&dispatch->arguments[k], 0, call);
    }
}

/* Takes "NAME[INDEX]", and a dot after it, off the front of a field's path. */
static bool take_index(const char **field, const char *name, size_t *index)
{
    char *end;

    if (strncmp(*field, name, strlen(name)) != 0 || (*field)[strlen(name)] != '[')
        return false;
    *index = strtoul(*field + strlen(name) + 1, &end, 10);
    *field = end + strspn(end, "].");
    return true;
}

bool job_saves_to_standard_output(const struct job *job)
{
    for (size_t i = 0; i < job->buffer_count; i++)
        if (job->buffers[i].save_path && strcmp(job->buffers[i].save_path, "-") == 0)
            return true;
    return false;
}

void step_die(const struct step *step, const struct zebind *zebind, int status)
{
    const char *field = status == ZEBIND_ERROR_INVALID_JOB ? zebind_error_subject(zebind) : "";
    const struct tree_node *node = NULL;
    size_t index = zebind_error_dispatch(zebind);

    take_index(&field, "dispatches", &index);
    if (step->dispatch_count == 1 && status != ZEBIND_ERROR_CONNECTION)
        index = 0;
    if (index < step->dispatch_count) {
        const struct dispatch *dispatch = &step->dispatches[index];
        const char *key = arena_strndup(&process_arena, field, strcspn(field, "[."));

        node = node_member(dispatch->node, key) ?: dispatch->node;
        if (take_index(&field, "args", &index) && index < dispatch->kernel->parameter_count)
            node = dispatch->arguments[index].node;
    }
    die_at(node, exit_code_by_name(zebind_status_name(status)), "%s", zebind_error_message(zebind));
}
