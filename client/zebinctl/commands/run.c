#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "zebinctl/commands/commands.h"
#include "zebinctl/data/output.h"
#include "zebinctl/job/comparison.h"
#include "zebinctl/job/findings.h"
#include "zebinctl/job/load.h"
#include "zebinctl/job/profile.h"
#include "zebinctl/job/results.h"
#include "zebinctl/job/transfer.h"
#include "zebinctl/options.h"
#include "zebinctl/process_arena.h"
#include "zebinctl/session.h"
#include "zebinctl/table.h"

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
    die_at(node_member(first->node, "expect"), EXIT_MISMATCH, "on %s, %s", execution->first_device,
           all);
}

static void check_agreement(const json_t *differences)
{
    const char *all = "";
    const json_t *difference;
    size_t i;

    json_array_foreach(differences, i, difference)
        all = arena_printf(&process_arena, "%.1500s; on %s, %s", all,
                           json_member_text(difference, "device"),
                           json_member_text(difference, "message"));
    if (*all)
        die(EXIT_MISMATCH, "the devices disagree:%s", all + 1);
}

/* What --json shows besides the results, whether or not the job then counts as failed. */
static json_t *describe_checks(const struct execution *execution, json_t *devices,
                               json_t *differences)
{
    const bool compares = json_array_size(devices) > 1;

    return json_pack("{s:O*, s:O*, s:O*, s:O*}", "findings", execution->findings, "profile",
                     execution->profile, "devices", compares ? devices : NULL, "differences",
                     compares ? differences : NULL);
}

static void judge(struct job *job, struct execution *execution, json_t *checks)
{
    const char *key;
    json_t *value;

    report_attach("device", json_string(execution->first_device));
    report_attach("printf", execution_printed(execution));
    json_object_foreach(checks, key, value)
        report_attach(key, json_incref(value));
    findings_die_if_any(execution->findings, NULL);
    check_expectations(job, execution);
    check_agreement(json_object_get(checks, "differences"));
}

/* The buffers are written by hand: they can be huge, and jansson has no ulong. */
static void print_as_json(const struct job *job, struct execution *execution, json_t *checks)
{
    json_auto_t *saved = json_object();
    const char *separator = "", *key;
    json_t *value;

    for (size_t i = 0; i < job->buffer_count; i++)
        if (job->buffers[i].save_path)
            json_object_set_new(saved, job->buffers[i].name, json_text(job->buffers[i].save_path));
    json_auto_t *summary =
        json_pack("{s:s, s:I, s:O, s:O, s:o, s:O}", "device", execution->first_device, "deviceNs",
                  (json_int_t)execution->device_ns, "dispatches", execution->dispatches, "hints",
                  execution->hints, "printf", execution_printed(execution), "saved", saved);

    json_object_update(summary, checks);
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

static void print_summary(const struct job *job, const struct execution *execution,
                          const json_t *devices)
{
    bool has_results = false;

    for (size_t i = 0; i < job->buffer_count; i++) {
        const struct buffer *buffer = &job->buffers[i];

        has_results |= buffer_is_result(buffer);
        if (buffer->expected.kind)
            note("%s is as expected", buffer->name);
        if (buffer->save_path && strcmp(buffer->save_path, "-") != 0)
            note("Saved %s to %s", buffer->name, buffer->save_path);
    }
    if (options.check)
        note("No findings");
    if (job->compares)
        note("Ran on %s%s", json_display(devices),
             has_results ? ", which agree" : "; the job has no results to compare");
    else if (options.check || options.profile)
        note("Ran on %s", execution->first_device);
    else
        note("Ran on %s in %.2f ms", execution->first_device,
             (double)execution->device_ns / NS_PER_MS);
}

static void check_output_is_free(const struct job *job)
{
    if (options.profile && !options.json && job_saves_to_standard_output(job))
        die(EXIT_USAGE, "--profile needs standard output for itself");
}

static void run_on_first_device(struct job *job, struct execution *execution)
{
    execution->zebind = session_open();
    job_load(job, execution->zebind);
    execution->first_device = job->device;
    job_bind(job);
    check_output_is_free(job);

    transfer_stage_outputs(job);
    for (size_t i = 0; i < job->buffer_count; i++)
        transfer_upload(execution->zebind, &job->buffers[i]);
    execute(execution);
    for (size_t i = 0; i < job->buffer_count; i++)
        transfer_download(execution->zebind, &job->buffers[i]);
}

void command_run(void)
{
    static struct job job;
    static struct execution execution = {.job = &job};
    json_auto_t *devices = json_array(), *differences = json_array();

    job_read(&job);

    const char *const *names = comparison_devices(job.device);
    job.device = names[0];
    job.compares = names[1];
    run_on_first_device(&job, &execution);
    json_array_append_new(devices, json_string(job.device));
    for (const char *const *name = names + 1; *name; name++) {
        comparison_run(&job, &execution, *name, differences);
        json_array_append_new(devices, json_string(job.device));
    }

    for (size_t i = 0; i < job.buffer_count && !options.json; i++)
        if (job.buffers[i].print)
            result_print(&job.buffers[i]);
    profile_sort(execution.profile);
    if (!options.json)
        profile_print(execution.profile);

    json_auto_t *checks = describe_checks(&execution, devices, differences);
    judge(&job, &execution, checks);
    output_commit();
    if (options.json)
        print_as_json(&job, &execution, checks);
    else
        print_summary(&job, &execution, devices);
}
