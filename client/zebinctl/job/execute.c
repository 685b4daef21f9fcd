#include "zebinctl/job/execute.h"

#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "zebinctl/interrupt.h"
#include "zebinctl/job/argument.h"
#include "zebinctl/job/findings.h"
#include "zebinctl/job/geometry.h"
#include "zebinctl/job/profile.h"
#include "zebinctl/options.h"
#include "zebinctl/session.h"
#include "zebinctl/table.h"

enum {
    TICK_MS = 100
};

static size_t job_index(const struct execution *execution, int64_t dispatch)
{
    return execution->step->dispatches - execution->job->dispatches + dispatch;
}

static bool is_in_step(const struct execution *execution, int64_t dispatch)
{
    return dispatch >= 0 && (size_t)dispatch < execution->step->dispatch_count;
}

static void on_printf(const char *text, void *userdata)
{
    struct execution *execution = userdata;

    if (options.json)
        fputs(text, execution->printed);
    else
        print_lines(job_saves_to_standard_output(execution->job) ? stderr : stdout, text);
}

static void on_hint(const char *code, const char *message, int64_t dispatch, void *userdata)
{
    struct execution *execution = userdata;
    bool placed = is_in_step(execution, dispatch);

    json_array_append_new(execution->hints,
                          json_pack("{s:s, s:s, s:o*}", "code", code, "message", message,
                                    "dispatch",
                                    placed ? json_integer(job_index(execution, dispatch)) : NULL));
    note("%shint: %s", node_location(placed ? execution->step->dispatches[dispatch].node : NULL),
         message);
}

static void on_finished(int64_t dispatch, const uint64_t *local, uint64_t device_ns, void *userdata)
{
    struct execution *execution = userdata;

    if (!is_in_step(execution, dispatch))
        return;
    json_t *entry = json_array_get(execution->dispatches, job_index(execution, dispatch));
    json_t *total = json_object_get(entry, "deviceNs"), *sizes = json_array();

    for (unsigned axis = 0; axis < execution->step->dispatches[dispatch].dimensions; axis++)
        json_array_append_new(sizes, json_integer(local[axis]));
    json_object_set_new(entry, "local", sizes);
    json_integer_set(total, json_integer_value(total) + device_ns);
    execution->finished_dispatches = MAX(execution->finished_dispatches,
                                         job_index(execution, dispatch) + !execution->step->repeat);
}

static void on_finding(const struct zebind_finding *finding, void *userdata)
{
    struct execution *execution = userdata;

    findings_take(execution->findings, finding, execution->job->device);
}

static void on_done(struct zebind_job *call UNUSED, int status UNUSED, void *userdata)
{
    *(bool *)userdata = true;
}

json_t *execution_printed(struct execution *execution)
{
    fflush(execution->printed);
    return json_text(execution->printed_text);
}

static void check(struct execution *execution, int status)
{
    if (!status)
        return;
    if (options.json)
        report_attach("printf", execution_printed(execution));
    if (execution->findings)
        report_attach("findings", json_incref(execution->findings));
    if (execution->job->compares) {
        report_attach("device", json_string(execution->job->device));
        warning("the job failed on %s", execution->job->device);
    }
    if (status == ZEBIND_ERROR_FAULT || status == ZEBIND_ERROR_TIMED_OUT)
        findings_die_if_any(execution->findings, zebind_error_message(execution->zebind));
    step_die(execution->step, execution->zebind, status);
}

/* An error's "file" and "line" are the job file's, so the kernel's go in a member of their own. */
static void take_details(struct execution *execution, const struct zebind_job *call)
{
    json_auto_t *details = session_parse_reply(zebind_job_details(call));

    profile_take(execution->profile, json_object_get(details, "counts"), execution->job->device);
    findings_omit(json_member_integer(details, "omittedFindings"));
    json_object_del(details, "omittedFindings");
    if (json_object_get(details, "kernel"))
        report_attach("origin", json_incref(details));
}

/* Only the first device is heard: the others would say it all again. */
static bool is_heard(const struct execution *execution)
{
    return execution->job->device == execution->first_device;
}

static void show_progress(const struct execution *execution, uint64_t repetition)
{
    const struct job *job = execution->job;
    size_t current = MIN(execution->finished_dispatches, job->dispatch_count - 1);
    double seconds = (double)(monotonic_ns() - execution->start_ns) / NS_PER_S;

    if (repetition)
        progress("Running repetition %" PRIu64 " of %" PRIu64 ": %.1f s", repetition + 1,
                 execution->step->repeat, seconds);
    else
        progress("Running %.40s, dispatch %zu of %zu: %.1f s",
                 job->dispatches[current].kernel->name, current + 1, job->dispatch_count, seconds);
}

static void run_call(struct execution *execution, struct zebind_job *call, uint64_t repetition)
{
    struct zebind *zebind = execution->zebind;
    uint64_t spent_ms = (monotonic_ns() - execution->start_ns) / NS_PER_MS;
    uint64_t timeout_ms = execution->job->timeout_ms;
    bool done = false, cancelled = false;

    if (timeout_ms && spent_ms >= timeout_ms)
        die_at(execution->step->node, EXIT_TIMED_OUT, "the job did not finish in %" PRIu64 " ms",
               timeout_ms);
    if (timeout_ms)
        zebind_job_set_timeout_ms(call, timeout_ms - spent_ms);
    if (is_heard(execution))
        zebind_job_on_printf(call, on_printf, execution);
    if (is_heard(execution) && (options.json || progress_wanted()))
        zebind_job_on_finished(call, on_finished, execution);
    zebind_job_on_finding(call, options.check ? on_finding : NULL, execution);
    zebind_job_set_counting(call, options.profile);

    check(execution, zebind_job_submit(call, on_done, &done));
    interrupt_defer();
    while (!done) {
        show_progress(execution, repetition);
        if (interrupt_pending() && !cancelled)
            cancelled = zebind_cancel(zebind) == ZEBIND_OK;
        poll(&(struct pollfd){.fd = zebind_fd(zebind), .events = zebind_events(zebind)}, 1,
             TICK_MS);
        zebind_dispatch(zebind);
    }
    take_details(execution, call);
    check(execution, zebind_job_wait(call));
    interrupt_resume();
    if (is_heard(execution))
        execution->device_ns += zebind_job_device_ns(call);
    zebind_job_free(call);
}

/* Returns how many things change from one repetition to the next. `call` may be NULL. */
static size_t describe_changes(const struct step *step, uint64_t repetition,
                               struct zebind_job *call)
{
    size_t count = 0;

    for (size_t i = 0; i < step->dispatch_count; i++) {
        const struct dispatch *dispatch = &step->dispatches[i];

        if (geometry_varies(dispatch)) {
            const struct geometry sizes = geometry_at(dispatch, repetition);

            zebind_job_change_sizes(call, i, dispatch->dimensions, sizes.global,
                                    sizes.has_local ? sizes.local : NULL, sizes.offset);
            count++;
        }
        for (size_t k = 0; k < dispatch->kernel->parameter_count; k++) {
            if (!argument_varies(&dispatch->arguments[k]))
                continue;
            zebind_job_change_argument(call, i, k);
            argument_describe(&dispatch->arguments[k], repetition, call);
            count++;
        }
    }
    return count;
}

static void run_repeated(struct execution *execution, struct zebind_job *description)
{
    const struct step *step = execution->step;
    uint64_t calls = describe_changes(step, 0, NULL) ? step->repeat : 1;
    struct zebind_prepared *prepared;

    check(execution, zebind_job_prepare(description, &prepared));
    zebind_job_free(description);
    for (uint64_t repetition = 0; repetition < calls; repetition++) {
        struct zebind_job *call = zebind_job_new_replay(prepared, step->repeat / calls);

        describe_changes(step, repetition, call);
        run_call(execution, call, repetition);
    }
    check(execution, zebind_release_prepared(prepared));
}

static void begin(struct execution *execution)
{
    const struct job *job = execution->job;

    execution->hints = json_array();
    execution->findings = options.check ? json_array() : NULL;
    execution->profile = options.profile ? json_array() : NULL;
    execution->dispatches = json_array();
    execution->printed = open_memstream(&execution->printed_text, &execution->printed_size);
    if (!execution->printed)
        die(EXIT_SYSTEM, "out of memory");
    for (size_t i = 0; i < job->dispatch_count; i++)
        json_array_append_new(
            execution->dispatches,
            json_pack("{s:s, s:i}", "kernel", job->dispatches[i].kernel->name, "deviceNs", 0));
}

void execute(struct execution *execution)
{
    const struct job *job = execution->job;

    if (is_heard(execution))
        begin(execution);
    execution->start_ns = monotonic_ns();
    for (size_t i = 0; i < job->step_count; i++) {
        struct zebind_job *call = zebind_job_new(execution->zebind);

        execution->step = &job->steps[i];
        execution->finished_dispatches = job_index(execution, 0);
        zebind_job_set_program(call, job->programs[0].loaded);
        if (is_heard(execution))
            zebind_job_on_hint(call, on_hint, execution);
        step_describe(execution->step, call);
        if (execution->step->repeat)
            run_repeated(execution, call);
        else
            run_call(execution, call, 0);
    }
}
