#include "zebinctl/job/job.h"

#include <stdio.h>
#include <string.h>

#include "base/duration.h"
#include "zebinctl/job/argument.h"
#include "zebinctl/job/buffer.h"
#include "zebinctl/job/one_line.h"
#include "zebinctl/options.h"
#include "zebinctl/process_arena.h"

#define DISPATCH_KEYS "kernel", "global", "local", "offset", "args"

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
            "arguments, --kernel, --global and --local go with a .cl file or a zebin, "
            "and %s is taken for a job file",
            path);
    const char *bytes = read_file(path, JOB_FILE_MAX_BYTES, &size);
    return document_parse(path, bytes, size);
}

static void read_settings(struct job *job, const struct tree_node *root)
{
    const struct tree_node *compiler_options = node_member(root, "options");
    const struct tree_node *device = node_member(root, "device");
    const struct tree_node *timeout = node_member(root, "timeout");

    job->code = node_one_of(root, NAMES("zebin", "source"));
    if (!job->code)
        JOB_MISTAKE(root, "a job needs a 'zebin' or a 'source'");
    job->is_source = strcmp(job->code->key, "source") == 0;
    job->compiler_options =
        options.compiler_options ?: (compiler_options ? node_text(compiler_options) : NULL);
    if (job->compiler_options && !job->is_source)
        JOB_MISTAKE(compiler_options, "compiler options go with source, not with a zebin");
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
                    NAMES("zebin", "source", "options", "device", "timeout", "buffers", "run"));
    *job = (struct job){.buffers = ARENA_NEW(&process_arena, struct buffer, JOB_MAX_BUFFERS)};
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

struct signature signature_new(const char *name, size_t parameter_count)
{
    return (struct signature){name, ARENA_NEW(&process_arena, struct parameter, parameter_count),
                              parameter_count};
}

/* A command line has no room for the longest names, so they may be given as we show them. */
static const struct signature *find_shortened(const struct tree_node *node, const char *name,
                                              const struct signature *kernels, size_t count)
{
    const struct signature *found = NULL;

    for (size_t i = 0; i < count; i++) {
        if (strcmp(SHORT_NAME(kernels[i].name), name) != 0)
            continue;
        if (found)
            JOB_MISTAKE(node,
                        "several kernels are shown as '%s'; 'zebinctl inspect --json' has their "
                        "whole names",
                        name);
        found = &kernels[i];
    }
    return found;
}

static const struct signature *find_kernel(const struct tree_node *dispatch,
                                           const struct signature *kernels, size_t count)
{
    const struct tree_node *node = node_member(dispatch, "kernel");
    struct near_name search = {.given = node ? node_text(node) : ""};
    const char *all = "";

    if (!node && count == 1)
        return kernels;
    for (size_t i = 0; i < count; i++)
        if (strcmp(kernels[i].name, search.given) == 0)
            return &kernels[i];

    const struct signature *shortened = find_shortened(node, search.given, kernels, count);
    if (shortened)
        return shortened;
    for (size_t i = 0; i < count; i++) {
        near_name_offer(&search, kernels[i].name);
        all = arena_printf(&process_arena, "%.300s%s%s", all, i ? ", " : "",
                           SHORT_NAME(kernels[i].name));
    }
    if (!node && !count)
        JOB_MISTAKE(dispatch, "the program has no kernels");
    if (!node)
        JOB_MISTAKE(dispatch, "say which kernel to run, of: %s", all);
    const char *listed =
        count ? arena_printf(&process_arena, "; there are: %s", all) : "; there are none";
    JOB_MISTAKE(node, "no kernel is named '%s'%s", SHORT_NAME(search.given),
                did_you_mean(&search, "'%s'", listed));
}

/* A number, a list of up to three, or a buffer, for its width, height and depth. */
static unsigned read_sizes(const struct job *job, const struct tree_node *node, uint64_t least,
                           uint64_t sizes[3])
{
    const struct buffer *buffer = buffer_find(job, node->text);
    size_t count = buffer ? buffer->shape.rank : node->kind == TREE_LIST ? node->count : 1;
    const struct tree_node *size = node->kind == TREE_LIST ? node->first : node;

    if (count < 1 || count > 3)
        JOB_MISTAKE(node, "'%s' has one to three dimensions, not %zu", node->key, count);
    for (unsigned axis = 0; axis < count; axis++) {
        sizes[axis] = buffer ? shape_along(&buffer->shape, axis) : size_evaluate(job, size, least);
        size = size->next ?: size;
    }
    return count;
}

static void read_geometry(const struct job *job, struct dispatch *dispatch)
{
    const struct tree_node *local = node_member(dispatch->node, "local");
    const struct tree_node *offset = node_member(dispatch->node, "offset");
    unsigned dimensions =
        read_sizes(job, node_member(dispatch->node, "global"), 0, dispatch->global);

    dispatch->dimensions = dimensions;
    dispatch->has_local = local;
    if (local && read_sizes(job, local, 1, dispatch->local) != dimensions)
        JOB_MISTAKE(local, "'local' needs as many dimensions as 'global', which has %u",
                    dimensions);
    if (offset && read_sizes(job, offset, 0, dispatch->offset) != dimensions)
        JOB_MISTAKE(offset, "'offset' needs as many dimensions as 'global', which has %u",
                    dimensions);
}

void job_bind(struct job *job, const struct signature *kernels, size_t kernel_count)
{
    bool has_output = false;

    for (size_t i = 0; i < job->dispatch_count; i++) {
        job->dispatches[i].kernel = find_kernel(job->dispatches[i].node, kernels, kernel_count);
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
        read_geometry(job, &job->dispatches[i]);
        arguments_evaluate(job, &job->dispatches[i]);
    }
}

void step_describe(const struct step *step, struct zebind_job *call)
{
    for (size_t i = 0; i < step->dispatch_count; i++) {
        const struct dispatch *dispatch = &step->dispatches[i];

        zebind_job_add_dispatch(call, dispatch->kernel->name, dispatch->dimensions,
                                dispatch->global, dispatch->has_local ? dispatch->local : NULL,
                                dispatch->offset);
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
