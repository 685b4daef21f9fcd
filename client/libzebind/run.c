/* Sending a job, and turning its replies into results and callbacks. */
#include <stdio.h>
#include <string.h>

#include "libzebind/finding.h"
#include "libzebind/handle.h"
#include "libzebind/message.h"
#include "libzebind/raw.h"

/* Any callback may have freed the job, or ended it by freeing the connection. */
static bool is_heeded(const struct zebind_job *job)
{
    return !job->freed && !job->zebind->freed;
}

static void take_hints(struct zebind_job *job, const json_t *reply)
{
    const json_t *hint;

    for (size_t i = 0; job->on_hint && is_heeded(job) && (hint = member_at(reply, "hints", i)); i++)
        job->on_hint(member_string(hint, "code") ?: "", member_string(hint, "message") ?: "",
                     member_integer(hint, "dispatch", -1), job->hint_userdata);
}

static void take_finished(struct zebind_job *job, const json_t *reply)
{
    const json_t *entry;

    for (size_t i = 0;
         job->on_finished && is_heeded(job) && (entry = member_at(reply, "finished", i)); i++) {
        uint64_t local[3];

        for (unsigned axis = 0; axis < ARRAY_SIZE(local); axis++)
            local[axis] = json_integer_value(member_at(entry, "local", axis)) ?: 1;
        job->on_finished(member_integer(entry, "dispatch", -1), local,
                         member_integer(entry, "deviceNs", 0), job->finished_userdata);
    }
}

static void take_findings(struct zebind_job *job, const json_t *reply)
{
    const json_t *finding;

    for (size_t i = 0;
         job->on_finding && is_heeded(job) && (finding = member_at(reply, "findings", i)); i++)
        finding_deliver(finding, job->on_finding, job->finding_userdata);
}

static void take_details(struct zebind_job *job, const json_t *reply)
{
    static const char *const keys[] = {
        "counts",   "omittedFindings", "kernel",      "function",          "file",   "line",
        "workItem", "group",           "instruction", "instructionOffset", "address"};

    for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
        json_t *value = json_object_get(reply, keys[i]);

        if (value)
            json_object_set(job->details = job->details ?: json_object(), keys[i], value);
    }
}

static void take_printf(struct zebind_job *job, const json_t *reply)
{
    const json_t *text = json_object_get(reply, "printf");

    if (!json_string_length(text) || !is_heeded(job))
        return;
    if (job->on_printf) {
        job->on_printf(json_string_value(text), job->printf_userdata);
        return;
    }
    /* The NUL is kept, but not counted, so that the next text replaces it. */
    writer_raw(&job->printed, json_string_value(text), json_string_length(text) + 1);
    job->printed.length -= !job->printed.failed;
}

static bool awaits_chunks(const struct transfer *read)
{
    return read->route == ROUTE_INLINE && read->received_bytes < read->size;
}

/* Chunks come in the order of the reads. */
static void take_chunks(struct zebind_job *job, const json_t *reply)
{
    const json_t *chunk;

    for (size_t i = 0; is_heeded(job) && (chunk = member_at(reply, "chunks", i)); i++) {
        while (job->next_read < job->reads.count &&
               !awaits_chunks(&job->reads.items[job->next_read]))
            job->next_read++;
        if (job->next_read == job->reads.count)
            return;

        struct transfer *read = &job->reads.items[job->next_read];
        read->received_bytes += chunk_store(chunk, 0, read->destination, read->size);
    }
}

static void on_reply(struct call *call, json_t *reply)
{
    struct zebind_job *job = CONTAINER_OF(call, struct zebind_job, call);
    HOLD_JOB(job);

    json_decref(job->summary);
    job->summary = json_incref(json_object_get(reply, "summary"));
    take_hints(job, reply);
    take_printf(job, reply);
    take_finished(job, reply);
    take_details(job, reply);
    take_findings(job, reply);
    take_chunks(job, reply);
}

static int complete_results(struct zebind_job *job)
{
    struct zebind *zebind = job->zebind;
    int status = ZEBIND_OK;

    for (size_t i = 0; i < job->reads.count && !status; i++) {
        const struct transfer *read = &job->reads.items[i];

        if (awaits_chunks(read))
            return FAIL_WITH(zebind, ZEBIND_ERROR_PROTOCOL, "the daemon sent too little of '%s'",
                             transfer_name(read));
        if (read->route != ROUTE_INLINE)
            status = memfd_fetch(zebind, job->staging.fd, job->staging.offset + read->staged_at,
                                 read->destination, read->size);
    }
    if (!status && job->printed.failed)
        return FAIL_WITH(zebind, ZEBIND_ERROR_SYSTEM, "out of memory for printf's output");
    return status;
}

static void forget_results(struct zebind_job *job)
{
    job->result.status = ZEBIND_OK;
    job->next_read = 0;
    json_decref(TAKE_POINTER(job->summary));
    json_decref(TAKE_POINTER(job->details));
    writer_finish(&job->printed);
}

static int report_result(struct zebind_job *job)
{
    if (job->result.status)
        job->zebind->latest = job->result;
    return job->result.status;
}

/* Reads travel as "ranges", but programs know a bad one as "read[i]". */
static void name_failed_read(struct zebind_error *error)
{
    const char *index = error->subject + strlen("ranges[");

    if (strncmp(error->subject, "ranges[", strlen("ranges[")) == 0)
        snprintf(error->subject, sizeof error->subject, "read[%lu]", strtoul(index, NULL, 10));
}

static void on_end(struct call *call, const struct zebind_error *failure)
{
    struct zebind_job *job = CONTAINER_OF(call, struct zebind_job, call);

    if (!failure && !job->freed && complete_results(job))
        failure = &job->zebind->latest;
    if (failure) {
        job->result = *failure;
        name_failed_read(&job->result);
        json_decref(TAKE_POINTER(job->summary));
    }
    staging_release(job->zebind, &job->staging);
    job->pending = false;
    if (job->on_done && !job->freed)
        job->on_done(job, report_result(job), job->done_userdata);
    job_release(job);
}

static int send_job(struct zebind_job *job)
{
    struct message message;
    int status = message_for_run(&message, job);

    if (status)
        return status;
    struct request request =
        message_request(&message, job->replay ? "io.zebind.Replay" : "io.zebind.Run");
    request.more = true;
    job->call = (struct call){.on_reply = on_reply, .on_end = on_end};
    job->staging = message.staging;
    status = connection_send(job->zebind, request, &job->call);
    if (status)
        staging_release(job->zebind, &job->staging);
    return status;
}

int zebind_job_submit(struct zebind_job *job, zebind_done_callback *done, void *userdata)
{
    if (!job)
        return ZEBIND_ERROR_SYSTEM;

    int status = send_job(job);
    if (job->pending)
        return status; /* it was refused, and the earlier submission goes on */
    forget_results(job);
    if (status) {
        job->result = job->zebind->latest;
        return status;
    }
    job->on_done = done;
    job->done_userdata = userdata;
    job->pending = true;
    job_hold(job);
    return ZEBIND_OK;
}

int zebind_job_wait(struct zebind_job *job)
{
    HOLD_JOB(job);
    int status = job ? connection_may_wait(job->zebind) : ZEBIND_ERROR_SYSTEM;

    if (status)
        return status;
    connection_wait(job->zebind, &job->pending);
    return report_result(job);
}

int zebind_job_run(struct zebind_job *job)
{
    int status = job ? connection_may_wait(job->zebind) : ZEBIND_ERROR_SYSTEM;

    if (!status)
        status = zebind_job_submit(job, NULL, NULL);
    if (!status)
        status = zebind_job_wait(job);
    return status;
}

const char *zebind_job_device(const struct zebind_job *job)
{
    return job ? member_string(job->summary, "device") : NULL;
}

uint64_t zebind_job_device_ns(const struct zebind_job *job)
{
    return job ? member_integer(job->summary, "deviceNs", 0) : 0;
}

const char *zebind_job_printf_output(const struct zebind_job *job)
{
    return job && job->printed.length ? job->printed.bytes : "";
}

char *zebind_job_details(const struct zebind_job *job)
{
    return job && job->details ? text_from_json(job->details) : strdup("{}");
}

int zebind_job_prepare(struct zebind_job *job, struct zebind_prepared **prepared)
{
    HOLD_JOB(job);
    struct message message;
    struct handle *handle = NULL;
    int status = job ? message_for_description(&message, job) : ZEBIND_ERROR_SYSTEM;

    if (!status) {
        status =
            handle_create(job->zebind, message_request(&message, "io.zebind.Prepare"), &handle);
        staging_release(job->zebind, &message.staging);
    }
    *prepared = (struct zebind_prepared *)handle;
    if (handle) {
        json_auto_t *reply = json_incref(handle->reply); /* a callback may release the handle */

        take_hints(job, reply);
    }
    return status;
}

int zebind_job_explain(struct zebind_job *job, char **reply)
{
    HOLD_JOB(job);
    struct message message;
    int status = job ? message_for_description(&message, job) : ZEBIND_ERROR_SYSTEM;

    if (reply)
        *reply = NULL;
    if (status)
        return status;
    json_object_del(message.parameters, "hints");
    status = raw_call(job->zebind, message_request(&message, "io.zebind.Explain"), reply);
    staging_release(job->zebind, &message.staging);
    return status;
}
