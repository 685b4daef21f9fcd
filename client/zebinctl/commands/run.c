#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "zebinctl/commands/commands.h"
#include "zebinctl/compile.h"
#include "zebinctl/data/output.h"
#include "zebinctl/job/execute.h"
#include "zebinctl/job/results.h"
#include "zebinctl/job/transfer.h"
#include "zebinctl/options.h"
#include "zebinctl/process_arena.h"
#include "zebinctl/session.h"

static void describe_kernels(struct job_program *program)
{
    const struct zebind_kernel *kernel;

    for (size_t i = 0; (kernel = zebind_program_kernel(program->loaded, i)); i++) {
        const struct signature *signature = program_add_kernel(
            program, zebind_kernel_name(kernel), zebind_kernel_parameter_count(kernel));

        for (size_t k = 0; k < signature->parameter_count; k++)
            signature->parameters[k] = (struct parameter){
                .name = zebind_kernel_parameter_name(kernel, k),
                .type_name = zebind_kernel_parameter_type(kernel, k),
                .kind = zebind_kernel_parameter_kind(kernel, k),
                .size = zebind_kernel_parameter_size(kernel, k),
            };
    }
}

/* Without a device named, the daemon picks the best one that a zebin suits. */
static void load(struct zebind *zebind, struct job *job, struct job_program *program)
{
    const struct zebind_device *device = session_choose_device(zebind, job->device);
    const char *name = job->device || program->is_source ? zebind_device_name(device) : NULL;
    const struct zebind_code zebin = program_zebin(program, zebind_device_target(device));
    struct zebind_program *loaded;
    const char *hint;

    int status = zebind_load(zebind, zebin.bytes, zebin.size, name, &loaded);
    if (status)
        die_at(program->files, exit_code_by_name(zebind_status_name(status)), "%s: %s",
               node_path(program->files), zebind_error_message(zebind));
    program->loaded = loaded;
    describe_kernels(program);

    job->device = zebind_program_device(loaded);
    job->max_buffer_bytes =
        zebind_device_max_buffer_size(session_choose_device(zebind, job->device));
    for (size_t i = 0; (hint = zebind_program_hint(loaded, i)); i++)
        note("%shint: %s", node_location(program->files), hint);
}

/* Zebins go first: source can be built for whichever device they need. */
static void load_programs(struct zebind *zebind, struct job *job)
{
    for (int is_source = false; is_source <= true; is_source++) {
        for (size_t i = 0; i < job->program_count; i++)
            if (job->programs[i].is_source == is_source)
                load(zebind, job, &job->programs[i]);
    }
}

static void check_expectations(struct job *job, struct execution *execution)
{
    const struct buffer *first = NULL;
    const char *all = "";

    for (size_t i = 0; i < job->buffer_count; i++) {
        const char *difference = result_compare(&job->buffers[i]);

        if (!difference)
            continue;
        all = arena_printf(&process_arena, "%.1000s%s%s", all, first ? "; " : "", difference);
        first = first ?: &job->buffers[i];
    }
    if (!first)
        return;
    report_attach("device", json_string(zebind_program_device(execution->program)));
    report_attach("printf", execution_printed(execution));
    die_at(node_member(first->node, "expect"), EXIT_MISMATCH, "on %s, %s",
           zebind_program_device(execution->program), all);
}

/* The buffers are written by hand: they can be huge, and jansson has no ulong. */
static void print_as_json(const struct job *job, struct execution *execution)
{
    json_auto_t *saved = json_object();
    const char *separator = "", *key;
    json_t *value;

    for (size_t i = 0; i < job->buffer_count; i++)
        if (job->buffers[i].save_path)
            json_object_set_new(saved, job->buffers[i].name, json_text(job->buffers[i].save_path));
    json_auto_t *summary = json_pack(
        "{s:s, s:I, s:O, s:O, s:o, s:O}", "device", zebind_program_device(execution->program),
        "deviceNs", (json_int_t)execution->device_ns, "dispatches", execution->dispatches, "hints",
        execution->hints, "printf", execution_printed(execution), "saved", saved);

    putchar('{');
    json_object_foreach(summary, key, value) {
        printf("\"%s\": ", key);
        print_json(json_incref(value));
        fputs(", ", stdout);
    }
    fputs("\"buffers\": {", stdout);
    for (size_t i = 0; i < job->buffer_count; i++) {
        if (!job->buffers[i].print)
            continue;
        fputs(separator, stdout);
        print_json(json_text(job->buffers[i].name));
        fputs(": ", stdout);
        result_print_json(&job->buffers[i]);
        separator = ", ";
    }
    puts("}}");
}

static void print_summary(const struct job *job, const struct execution *execution)
{
    for (size_t i = 0; i < job->buffer_count; i++) {
        const struct buffer *buffer = &job->buffers[i];

        if (buffer->expected.kind)
            note("%s is as expected", buffer->name);
        if (buffer->save_path && strcmp(buffer->save_path, "-") != 0)
            note("Saved %s to %s", buffer->name, buffer->save_path);
    }
    note("Ran on %s in %.2f ms", zebind_program_device(execution->program),
         (double)execution->device_ns / NS_PER_MS);
}

void command_run(void)
{
    static struct job job;
    static struct execution execution = {.job = &job};

    job_read(&job);
    execution.zebind = session_open();
    load_programs(execution.zebind, &job);
    execution.program = job.programs[0].loaded;
    job_bind(&job);

    transfer_stage_outputs(&job);
    for (size_t i = 0; i < job.buffer_count; i++)
        transfer_upload(execution.zebind, &job.buffers[i]);
    execute(&execution);
    for (size_t i = 0; i < job.buffer_count; i++)
        transfer_download(execution.zebind, &job.buffers[i]);

    for (size_t i = 0; i < job.buffer_count && !options.json; i++)
        if (job.buffers[i].print)
            result_print(&job.buffers[i]);
    check_expectations(&job, &execution);
    output_commit();
    if (options.json)
        print_as_json(&job, &execution);
    else
        print_summary(&job, &execution);
}
