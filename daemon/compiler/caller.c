/* SPDX-License-Identifier: MIT */
#include "compiler/caller.h"

#include <inttypes.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "proto/code.h"
#include "proto/descriptions.h"

static const struct varlink_interface interface = {
    COMPILER_INTERFACE,
    DESCRIPTION_IO_ZEBIND_COMPILER,
};

static void drop_call(struct caller *caller)
{
    stream_message_finish(&caller->message);
    json_decref(caller->call.root);
    caller->message = (struct stream_message){0};
    caller->call = (struct varlink_call){0};
}

void caller_finish(struct caller *caller)
{
    drop_call(caller);
    stream_finish(&caller->stream);
}

static bool has_gone(struct error *error)
{
    return FAIL(error, ERROR_CANCELLED, NULL, "the client has closed the socket");
}

static bool check_time(const struct caller *caller, struct error *error)
{
    if (monotonic_ns() >= caller->deadline_ns)
        return FAIL(error, ERROR_TIMED_OUT, NULL, "the compiler has used up its time");
    return true;
}

bool caller_check(const struct caller *caller, struct error *error)
{
    struct pollfd request = {.fd = caller->stream.fd};

    return poll(&request, 1, 0) > 0 ? has_gone(error) : check_time(caller, error);
}

static bool wait_for(const struct caller *caller, short events, struct error *error)
{
    struct pollfd request = {.fd = caller->stream.fd, .events = events};
    uint64_t now_ns = MIN(monotonic_ns(), caller->deadline_ns);

    poll(&request, 1, (int)div_round_up(caller->deadline_ns - now_ns, NS_PER_MS));
    return check_time(caller, error);
}

bool caller_flush(struct caller *caller, struct error *error)
{
    enum stream_status status;

    while ((status = stream_flush(&caller->stream)) == STREAM_AGAIN) {
        if (!wait_for(caller, POLLOUT, error))
            return false;
    }
    return status == STREAM_OK || has_gone(error);
}

static bool receive_call(struct caller *caller, struct error *error)
{
    drop_call(caller);
    while (!stream_next(&caller->stream, &caller->message)) {
        if (!wait_for(caller, POLLIN, error))
            return false;

        enum stream_status status = stream_receive(&caller->stream);
        if (status != STREAM_OK && status != STREAM_AGAIN)
            return has_gone(error);
    }
    return varlink_parse_call(&caller->call, &caller->message, varlink_shape_of(&caller->message),
                              error);
}

static bool is_ours(const char *method)
{
    return strcmp(method, COMPILER_COMPILE) == 0 || strcmp(method, COMPILER_LINK) == 0 ||
           strcmp(method, COMPILER_PROVIDE) == 0;
}

bool caller_receive(struct caller *caller, struct error *error)
{
    while (caller_flush(caller, error) && receive_call(caller, error)) {
        if (is_ours(caller->call.method))
            return true;
        if (!caller->call.oneway)
            varlink_answer_service(&caller->stream.output, &caller->call, &interface);
    }
    return false;
}

int caller_file(const struct caller *caller, struct count index, const char *field, uint64_t *size,
                struct error *error)
{
    struct stat status;

    if (index.value >= caller->message.fd_count) {
        error_set(error, ERROR_INVALID_JOB, field,
                  "there is no descriptor %" PRIu64 ": %zu came with this message", index.value,
                  caller->message.fd_count);
        return -1;
    }

    int fd = caller->message.fds[index.value];
    if (fstat(fd, &status) < 0 || !S_ISREG(status.st_mode)) {
        error_set(error, ERROR_INVALID_JOB, field,
                  "descriptor %" PRIu64 " is not a regular file or a memfd", index.value);
        return -1;
    }
    if (status.st_size > CODE_MAX_BYTES) {
        error_set(error, ERROR_LIMIT_EXCEEDED, "code-size",
                  "a file for the compiler has %jd bytes, and the limit is %d",
                  (intmax_t)status.st_size, CODE_MAX_BYTES);
        return -1;
    }
    if (size)
        *size = status.st_size;
    return fd;
}
