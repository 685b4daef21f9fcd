/* SPDX-License-Identifier: MIT */
#include "libzebind/compiler_job.h"

#include <poll.h>
#include <string.h>

#include "libzebind/bytes.h"
#include "libzebind/waiting_call.h"
#include "proto/code.h"

struct conversation {
    struct transport transport;
    json_t *reply; /* the latest, or an error's parameters */
    struct zebind_error error;
};

static int call(struct conversation *conversation, struct request request)
{
    struct transport *transport = &conversation->transport;
    struct waiting_call waiting = waiting_call_new(false);
    int status = transport_send(transport, request, &waiting.call, &conversation->error);

    if (status)
        return status;
    while (waiting.pending) {
        poll(&(struct pollfd){transport->stream.fd, transport_events(transport), 0}, 1, -1);
        transport_exchange(transport);
    }
    json_decref(conversation->reply);
    conversation->reply = json_incref(waiting.reply);
    return waiting_call_finish(&waiting, NULL, &conversation->error);
}

static int start(struct conversation *conversation, const struct compiler_job *job, int output_fd)
{
    int fds[1 + CODE_MAX_LINKED] = {output_fd};
    size_t count = 1;
    int status = ZEBIND_OK;

    for (size_t i = 0; i < job->input_count && !status; i++) {
        int fd = memfd_holding(job->inputs[i].bytes, job->inputs[i].size, &conversation->error);

        if (fd < 0)
            status = fd;
        else
            fds[count++] = fd;
    }
    if (!status)
        status = call(conversation, (struct request){.method = job->method,
                                                     .parameters = json_incref(job->parameters),
                                                     .fds = fds,
                                                     .fd_count = count});
    while (count > 1)
        close(fds[--count]);
    return status;
}

static int provide(struct conversation *conversation, struct includes *includes, const char *path)
{
    struct include found;
    int status = includes_find(includes, path, &found, &conversation->error);

    if (status)
        return status;

    CLEANUP(close) int fd = found.fd;
    json_t *parameters = fd < 0 ? json_pack("{s:b}", "directory", found.is_directory)
                                : json_pack("{s:i}", "file", 0);
    return call(conversation, (struct request){.method = COMPILER_PROVIDE,
                                               .parameters = parameters,
                                               .fds = &fd,
                                               .fd_count = fd >= 0});
}

static int fetch_result(const json_t *result, int output_fd, struct zebind_built *built,
                        struct zebind_error *error)
{
    const int64_t size = member_integer(result, "size", 0);

    if (size <= 0 || size > CODE_MAX_BYTES)
        return SET_FAILURE(error, ZEBIND_ERROR_PROTOCOL, "the compiler's reply has no result");

    CLEANUP(free) void *bytes = malloc(size);
    if (!bytes)
        return OUT_OF_MEMORY(error);
    if (pread(output_fd, bytes, size, 0) != size)
        return SET_FAILURE(error, ZEBIND_ERROR_PROTOCOL, "the compiler's result is cut short");
    built->bytes = TAKE_POINTER(bytes);
    built->size = size;
    return ZEBIND_OK;
}

static int converse(struct conversation *conversation, const struct compiler_job *job,
                    struct includes *includes, struct zebind_built *built)
{
    CLEANUP(close) int output_fd = memfd_zeroed(0, &conversation->error);
    int status = output_fd < 0 ? output_fd : start(conversation, job, output_fd);

    for (const char *path; !status && (path = member_string(conversation->reply, "wanted"));)
        status = provide(conversation, includes, path);

    const json_t *result =
        status ? conversation->reply : json_object_get(conversation->reply, "built");
    const char *log = member_string(result, "log");

    if (log && *log && !(built->log = strdup(log)))
        return OUT_OF_MEMORY(&conversation->error);
    return status ?: fetch_result(result, output_fd, built, &conversation->error);
}

/* The transport knows only the errors of io.zebind, and gives the name of any other. */
static void name_failure(struct zebind_error *error)
{
    if (error->status == ZEBIND_ERROR_CONNECTION) {
        failure_set(error, ZEBIND_ERROR_COMPILER_CRASHED, NULL,
                    "the compiler ended without an answer; the daemon's log may say why");
    } else if (strcmp(error->subject, COMPILER_BUILD_FAILED) == 0) {
        error->status = ZEBIND_ERROR_BUILD_FAILED;
        error->subject[0] = '\0';
    } else if (strcmp(error->subject, COMPILER_CRASHED) == 0) {
        error->status = ZEBIND_ERROR_COMPILER_CRASHED;
        error->subject[0] = '\0';
    }
}

int compiler_job_run(const struct compiler_job *job, int socket, struct includes *includes,
                     struct zebind_built *built, struct zebind_error *error)
{
    struct conversation conversation = {0};

    transport_adopt(&conversation.transport, socket);
    int status = converse(&conversation, job, includes, built);
    transport_close(&conversation.transport);
    json_decref(conversation.reply);
    if (!status)
        return ZEBIND_OK;
    name_failure(&conversation.error);
    return failure_copy(error, &conversation.error);
}
