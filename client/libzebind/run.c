/* Sending a job, and turning its replies into results and callbacks. */
#include <inttypes.h>

#include "libzebind/handle.h"
#include "libzebind/job.h"
#include "libzebind/raw.h"

enum {
    /* Past this much base64 in one job, small buffers go through the memfd too. */
    INLINE_TOTAL_BYTES = 1 * MIB,
    /* A shared range starts on a page, whatever size the daemon's or the GPU's pages are. */
    MEMFD_ALIGNMENT = 64 * KIB,
};

/* One message in the making. All of its large data lies in one memfd. */
struct message {
    struct zebind_job *job;
    json_t *parameters;
    int fds[2];
    size_t fd_count;
    uint64_t memfd_bytes;
    uint64_t inline_bytes;
};

static void place(struct message *message, struct transfer *transfer, bool in_memfd)
{
    transfer->memfd_offset = in_memfd ? message->memfd_bytes : NOT_IN_MEMFD;
    if (in_memfd)
        message->memfd_bytes = wire_size(message->memfd_bytes) +
                               align_up(MIN(transfer->size, INT64_MAX / 2), MEMFD_ALIGNMENT);
}

static void place_input(struct message *message, struct transfer *input, bool is_read)
{
    bool large = input->size > INLINE_MAX_BYTES;
    bool crowded = message->inline_bytes + input->size > INLINE_TOTAL_BYTES;

    place(message, input, input->source ? large || crowded : large && is_read);
    if (input->source && input->memfd_offset == NOT_IN_MEMFD)
        message->inline_bytes += input->size;
}

static int lay_out(struct message *message)
{
    struct zebind_job *job = message->job;

    place_input(message, &job->zebin, false);
    for (struct transfer *buffer = job->buffers; buffer; buffer = buffer->next)
        place_input(message, buffer, transfer_find(job->reads, transfer_name(buffer)));
    for (struct transfer *read = job->reads; read; read = read->next) {
        const struct transfer *own = transfer_find(job->buffers, transfer_name(read));

        if (own && read->size > own->size)
            return FAIL_WITH(job->zebind, ZEBIND_ERROR_INVALID_JOB,
                             "cannot read %" PRIu64 " bytes of '%s', which has %" PRIu64,
                             read->size, transfer_name(read), own->size);
        read->received_bytes = 0;
        read->has_read_call = !own && read->size > INLINE_MAX_BYTES;
        if (own)
            read->memfd_offset = own->memfd_offset;
        else
            place(message, read, read->has_read_call);
    }
    if (message->memfd_bytes) {
        job->memfd = memfd_new(&job->zebind->latest, message->memfd_bytes);
        if (job->memfd < 0)
            return job->memfd;
        message->fds[message->fd_count++] = job->memfd;
    }
    return ZEBIND_OK;
}

static int put(struct message *message, json_t *object, const char *key, json_t *value)
{
    return json_object_set_new(object, key, value) ? fail_to_build(&message->job->zebind->latest)
                                                   : ZEBIND_OK;
}

static int put_in_list(struct message *message, const char *key, json_t *value)
{
    if (!json_object_get(message->parameters, key))
        json_object_set_new(message->parameters, key, json_array());
    return json_array_append_new(json_object_get(message->parameters, key), value)
               ? fail_to_build(&message->job->zebind->latest)
               : ZEBIND_OK;
}

static int put_data(struct message *message, json_t *object, const char *key,
                    const struct transfer *input)
{
    struct zebind_job *job = message->job;

    if (input->memfd_offset == NOT_IN_MEMFD)
        return input->source ? put(message, object, key, bytes_inline(input->source, input->size))
                             : ZEBIND_OK;
    return memfd_store(&job->zebind->latest, job->memfd, input->memfd_offset, input->source,
                       input->source ? input->size : 0)
               ?: put(message, object, key, bytes_in_file(0, input->memfd_offset, input->size));
}

static int put_inputs(struct message *message)
{
    struct zebind_job *job = message->job;
    int status = put_data(message, message->parameters, "zebin", &job->zebin);

    if (!status && !job->zebin.source && job->zebin_fd >= 0) {
        status = put(message, message->parameters, "zebin",
                     json_pack("{s:i}", "fd", (int)message->fd_count));
        message->fds[message->fd_count++] = job->zebin_fd;
    }
    for (struct transfer *input = job->buffers; input && !status; input = input->next) {
        json_t *buffer = json_copy(input->description);
        bool shared =
            input->memfd_offset != NOT_IN_MEMFD && transfer_find(job->reads, transfer_name(input));

        status =
            put_in_list(message, "buffers", buffer) ?: put_data(message, buffer, "data", input);
        if (!status && shared)
            status = put(message, buffer, "shared", json_true());
    }
    return status;
}

static int check_ready(struct zebind_job *job)
{
    if (!job)
        return ZEBIND_ERROR_SYSTEM;
    if (job->mistake.status) {
        job->zebind->latest = job->mistake;
        return job->mistake.status;
    }
    if (job->pending)
        return FAIL_WITH(job->zebind, ZEBIND_ERROR_USAGE, "the job is already running");
    if (job->connection_number && job->connection_number != job->zebind->connection_number)
        return FAIL_WITH(job->zebind, ZEBIND_ERROR_USAGE,
                         "the job's program or prepared run went with an earlier connection");
    return ZEBIND_OK;
}

static void close_memfd(struct zebind_job *job)
{
    close_at_exit(&job->memfd);
    job->memfd = -1;
}

/* On success, the caller has the parameters to release, and the job's memfd to close. */
static int compose(struct message *message, struct zebind_job *job, bool with_reads)
{
    int status = check_ready(job);

    if (status)
        return status;
    *message = (struct message){.job = job, .parameters = json_copy(job->parameters)};
    status = lay_out(message) ?: put_inputs(message);
    for (struct transfer *read = job->reads; with_reads && read && !status; read = read->next)
        if (read->memfd_offset == NOT_IN_MEMFD)
            status = put_in_list(message, "read", json_string(transfer_name(read)));
    if (status) {
        json_decref(message->parameters);
        close_memfd(job);
    }
    return status;
}

static struct request request_for(struct message *message, const char *method)
{
    return (struct request){method, message->parameters, message->fds, message->fd_count, false};
}

static void take_hints(struct zebind_job *job, const json_t *reply)
{
    const json_t *hint;

    for (size_t i = 0; job->on_hint && !job->abandoned && (hint = member_at(reply, "hints", i));
         i++)
        job->on_hint(member_string(hint, "code") ?: "", member_string(hint, "message") ?: "",
                     member_integer(hint, "dispatch", -1), job->hint_userdata);
}

static void take_finished(struct zebind_job *job, const json_t *reply)
{
    const json_t *entry;

    for (size_t i = 0;
         job->on_finished && !job->abandoned && (entry = member_at(reply, "finished", i)); i++) {
        uint64_t local[3];

        for (unsigned axis = 0; axis < ARRAY_SIZE(local); axis++)
            local[axis] = json_integer_value(member_at(entry, "local", axis)) ?: 1;
        job->on_finished(member_integer(entry, "dispatch", -1), local,
                         member_integer(entry, "deviceNs", 0), job->finished_userdata);
    }
}

static void take_printf(struct zebind_job *job, const json_t *reply)
{
    const json_t *text = json_object_get(reply, "printf");

    if (!json_string_length(text) || job->abandoned)
        return;
    if (job->on_printf) {
        job->on_printf(json_string_value(text), job->printf_userdata);
        return;
    }
    /* The NUL is kept, but not counted, so that the next text replaces it. */
    writer_raw(&job->printed, json_string_value(text), json_string_length(text) + 1);
    job->printed.length -= !job->printed.failed;
}

static void take_chunks(struct zebind_job *job, const json_t *reply)
{
    const json_t *chunk;

    for (size_t i = 0; !job->abandoned && (chunk = member_at(reply, "chunks", i)); i++) {
        struct transfer *read = transfer_find(job->reads, member_string(chunk, "buffer"));

        if (read)
            read->received_bytes += chunk_store(chunk, 0, read->destination, read->size);
    }
}

static void complete_reads(struct zebind_job *job)
{
    for (struct transfer *read = job->reads; read && !job->result.status; read = read->next) {
        if (read->memfd_offset != NOT_IN_MEMFD)
            memfd_fetch(&job->result, job->memfd, read->memfd_offset, read->destination,
                        read->size);
        else if (read->received_bytes < read->size)
            SET_FAILURE(&job->result, ZEBIND_ERROR_INVALID_JOB,
                        "cannot read %" PRIu64 " bytes of '%s', which has %" PRIu64, read->size,
                        transfer_name(read), read->received_bytes);
    }
    if (job->printed.failed && !job->result.status)
        SET_FAILURE(&job->result, ZEBIND_ERROR_SYSTEM, "out of memory for printf's output");
}

static int report_result(struct zebind_job *job)
{
    if (job->result.status)
        job->zebind->latest = job->result;
    return job->result.status;
}

static void end_call(struct zebind_job *job, const struct failure *failure)
{
    if (failure && !job->result.status)
        job->result = *failure;
    if (--job->unanswered_calls)
        return;
    if (!job->abandoned)
        complete_reads(job);
    close_memfd(job);
    job->pending = false;
    if (job->abandoned)
        zebind_job_free(job);
    else if (job->on_done)
        job->on_done(job, report_result(job), job->done_userdata);
}

static void on_run_reply(struct call *call, json_t *reply, const struct failure *failure, bool last)
{
    struct zebind_job *job = CONTAINER_OF(call, struct zebind_job, call);

    take_hints(job, reply);
    take_printf(job, reply);
    take_finished(job, reply);
    take_chunks(job, reply);
    if (last) {
        job->summary = json_incref(json_object_get(reply, "summary"));
        end_call(job, failure);
    }
}

static void on_read_reply(struct call *call, json_t *reply UNUSED, const struct failure *failure,
                          bool last)
{
    if (last)
        end_call(CONTAINER_OF(call, struct transfer, read_call)->job, failure);
}

static void send_read_call(struct zebind_job *job, struct transfer *read)
{
    struct request request = {
        .method = "io.zebind.ReadBuffer",
        .parameters =
            json_pack("{s:s, s:I, s:i, s:I}", "name", transfer_name(read), "size",
                      wire_size(read->size), "fd", 0, "fdOffset", wire_size(read->memfd_offset)),
        .fds = &job->memfd,
        .fd_count = 1,
    };

    read->read_call.on_reply = on_read_reply;
    if (connection_send(job->zebind, request, &read->read_call))
        job->result = job->zebind->latest;
    else
        job->unanswered_calls++;
}

int zebind_job_submit(struct zebind_job *job, zebind_done_callback *done, void *userdata)
{
    struct message message;
    int status = compose(&message, job, true);

    if (status)
        return status;
    struct request request =
        request_for(&message, job->replay ? "io.zebind.Replay" : "io.zebind.Run");
    request.more = true;
    job->call.on_reply = on_run_reply;
    status = connection_send(job->zebind, request, &job->call);
    if (status) {
        close_memfd(job);
        return status;
    }
    job->on_done = done;
    job->done_userdata = userdata;
    job->pending = true;
    job->unanswered_calls = 1;
    job->result.status = ZEBIND_OK;
    json_decref(TAKE_POINTER(job->summary));
    job->printed.length = 0;
    for (struct transfer *read = job->reads; read; read = read->next)
        if (read->has_read_call)
            send_read_call(job, read);
    return ZEBIND_OK;
}

int zebind_job_wait(struct zebind_job *job)
{
    int status = job ? connection_may_wait(job->zebind) : ZEBIND_ERROR_SYSTEM;

    if (status)
        return status;
    connection_wait(job->zebind, &job->pending);
    return report_result(job);
}

int zebind_job_run(struct zebind_job *job)
{
    int status = job ? connection_may_wait(job->zebind) : ZEBIND_ERROR_SYSTEM;

    return status ?: zebind_job_submit(job, NULL, NULL) ?: zebind_job_wait(job);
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

/* For the methods that take a job's description, but do not run it. */
static int compose_description(struct message *message, struct zebind_job *job)
{
    int status = compose(message, job, false);

    if (status)
        return status;
    json_object_del(message->parameters, "timeoutMs");
    json_object_del(message->parameters, "linked");
    json_object_del(message->parameters, "profile");
    return ZEBIND_OK;
}

int zebind_job_prepare(struct zebind_job *job, struct zebind_prepared **prepared)
{
    struct message message;
    struct handle *handle = NULL;
    int status = compose_description(&message, job);

    if (!status) {
        status = handle_create(job->zebind, request_for(&message, "io.zebind.Prepare"), &handle);
        close_memfd(job);
    }
    *prepared = (struct zebind_prepared *)handle;
    if (handle) {
        job->pending = true; /* so that a callback that frees the job only marks it */
        take_hints(job, handle->reply);
        job->pending = false;
        if (job->abandoned)
            zebind_job_free(job);
    }
    return status;
}

int zebind_job_explain(struct zebind_job *job, char **reply)
{
    struct message message;
    int status = compose_description(&message, job);

    if (status)
        return status;
    json_object_del(message.parameters, "hints");
    status = raw_call(job->zebind, request_for(&message, "io.zebind.Explain"), reply);
    close_memfd(job);
    return status;
}
