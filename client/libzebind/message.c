/* SPDX-License-Identifier: MIT */
#include "libzebind/message.h"

#include <inttypes.h>

enum {
    /* Past this much base64 for one job, small buffers are staged too. */
    INLINE_TOTAL_BYTES = 1 * MIB,
    STAGING_FD_INDEX = 0,
};

static void stage(struct message *message, struct transfer *transfer, enum route route)
{
    uint64_t alignment = route == ROUTE_SHARED ? STAGING_ALIGNMENT : 1;

    transfer->route = route;
    transfer->staged_at = align_up(message->staged_bytes, alignment);
    /* No device has a buffer past this size: the daemon will refuse the job, and use no room. */
    uint64_t end = MIN(transfer->staged_at + wire_size(transfer->size), INT64_MAX / 2);
    message->staged_bytes = align_up(end, alignment);
}

static void route_by_size(struct message *message, struct transfer *transfer, bool has_bytes)
{
    uint64_t size = has_bytes ? transfer->size : 0;

    if (size > INLINE_MAX_BYTES || message->inline_bytes + size > INLINE_TOTAL_BYTES) {
        stage(message, transfer, ROUTE_COPIED);
    } else {
        transfer->route = ROUTE_INLINE;
        message->inline_bytes += size;
    }
}

/* Sharing saves a copy, but a device that cannot share copies all of the buffer back. */
static bool is_worth_sharing(const struct transfer *buffer, const struct transfer *read)
{
    return read && read->size > INLINE_MAX_BYTES && read->size > buffer->size / 2;
}

static int route_data(struct message *message)
{
    struct zebind_job *job = message->job;

    for (size_t i = 0; i < job->buffers.count; i++) {
        struct transfer *buffer = &job->buffers.items[i];

        if (is_worth_sharing(buffer, transfer_find(&job->reads, transfer_name(buffer))))
            stage(message, buffer, ROUTE_SHARED);
        else
            route_by_size(message, buffer, buffer->source);
    }
    for (size_t i = 0; i < job->reads.count; i++) {
        struct transfer *read = &job->reads.items[i];
        const struct transfer *own = transfer_find(&job->buffers, transfer_name(read));

        if (own && read->size > own->size)
            return FAIL_WITH(job->zebind, ZEBIND_ERROR_INVALID_JOB,
                             "cannot read %" PRIu64 " bytes of '%s', which has %" PRIu64,
                             read->size, transfer_name(read), own->size);
        read->received_bytes = 0;
        if (own && own->route == ROUTE_SHARED) {
            read->route = ROUTE_SHARED;
            read->staged_at = own->staged_at;
        } else {
            route_by_size(message, read, true);
        }
    }
    return ZEBIND_OK;
}

static int reserve_staging(struct message *message)
{
    if (!message->staged_bytes)
        return ZEBIND_OK;

    int status =
        staging_reserve(message->job->zebind, align_up(message->staged_bytes, STAGING_ALIGNMENT),
                        &message->staging);
    message->fds[STAGING_FD_INDEX] = message->staging.fd;
    message->fd_count = 1;
    return status;
}

/* Takes a result of jansson's. */
static int check(struct message *message, int result)
{
    return result ? FAIL_WITH(message->job->zebind, ZEBIND_ERROR_SYSTEM, "out of memory")
                  : ZEBIND_OK;
}

static int put(struct message *message, json_t *object, const char *key, json_t *value)
{
    return check(message, json_object_set_new(object, key, value));
}

static int put_in_list(struct message *message, const char *key, json_t *value)
{
    if (!json_object_get(message->parameters, key))
        json_object_set_new(message->parameters, key, json_array());
    return check(message, json_array_append_new(json_object_get(message->parameters, key), value));
}

static int put_data(struct message *message, json_t *object, const char *key,
                    const struct transfer *input)
{
    uint64_t offset = message->staging.offset + input->staged_at;

    if (input->route == ROUTE_INLINE)
        return input->source ? put(message, object, key, bytes_inline(input->source, input->size))
                             : ZEBIND_OK;

    int status = memfd_store(message->job->zebind, message->staging.fd, offset, input->source,
                             input->source ? input->size : 0);
    if (status)
        return status;
    return put(message, object, key, bytes_in_file(STAGING_FD_INDEX, offset, input->size));
}

static int put_zebin(struct message *message)
{
    const struct zebind_job *job = message->job;

    if (!job->zebin_file)
        return put_data(message, message->parameters, "zebin", &job->zebin);
    message->fds[message->fd_count] = job->zebin_file->fd;
    return put(message, message->parameters, "zebin",
               json_pack("{s:i}", "fd", (int)message->fd_count++));
}

static int put_buffer(struct message *message, const struct transfer *input)
{
    json_t *buffer = object_copy(input->description);
    int status = put_in_list(message, "buffers", buffer);

    if (status)
        return status;
    if (input->route == ROUTE_SHARED)
        status = put(message, buffer, "shared", json_true());
    if (status)
        return status;
    return put_data(message, buffer, "data", input);
}

static int put_range(struct message *message, const struct transfer *read)
{
    const char *name = transfer_name(read);
    json_int_t size = wire_size(read->size);

    if (read->route == ROUTE_SHARED)
        return ZEBIND_OK;
    if (read->route == ROUTE_INLINE)
        return put_in_list(message, "ranges",
                           json_pack("{s:s, s:I}", "buffer", name, "size", size));
    return put_in_list(message, "ranges",
                       json_pack("{s:s, s:I, s:i, s:I}", "buffer", name, "size", size, "fd",
                                 STAGING_FD_INDEX, "fdOffset",
                                 wire_size(message->staging.offset + read->staged_at)));
}

static int begin(struct message *message, struct zebind_job *job)
{
    struct zebind *zebind = job->zebind;

    *message = (struct message){.job = job};
    if (job->mistake.status)
        return connection_fail(zebind, &job->mistake);
    if (job->pending)
        return FAIL_WITH(zebind, ZEBIND_ERROR_USAGE, "the job is already running");
    if (job->connection_number && job->connection_number != zebind->connection_number)
        return FAIL_WITH(zebind, ZEBIND_ERROR_USAGE,
                         "the job's program or prepared run went with an earlier connection");

    /* Before anything is staged, since a forked child must not write to its parent's memfd. */
    int status = connection_ensure(zebind);
    if (status)
        return status;
    route_by_size(message, &job->zebin, job->zebin.source);
    message->parameters = object_copy(job->parameters);
    return check(message, !message->parameters);
}

static int end(struct message *message, int status)
{
    if (status) {
        json_decref(message->parameters);
        staging_release(message->job->zebind, &message->staging);
    }
    return status;
}

int message_for_run(struct message *message, struct zebind_job *job)
{
    int status = begin(message, job);

    if (!status)
        status = route_data(message);
    if (!status)
        status = reserve_staging(message);
    if (!status)
        status = put_zebin(message);
    for (size_t i = 0; i < job->buffers.count && !status; i++)
        status = put_buffer(message, &job->buffers.items[i]);
    for (size_t i = 0; i < job->reads.count && !status; i++)
        status = put_range(message, &job->reads.items[i]);
    return end(message, status);
}

int message_for_description(struct message *message, struct zebind_job *job)
{
    int status = begin(message, job);

    if (!status)
        status = reserve_staging(message);
    if (!status)
        status = put_zebin(message);
    for (size_t i = 0; i < job->buffers.count && !status; i++)
        status = put_in_list(message, "buffers", json_incref(job->buffers.items[i].description));
    json_object_del(message->parameters, "timeoutMs");
    json_object_del(message->parameters, "linked");
    json_object_del(message->parameters, "profile");
    json_object_del(message->parameters, "livePrintf");
    json_object_del(message->parameters, "check");
    json_object_del(message->parameters, "count");
    return end(message, status);
}
