/* SPDX-License-Identifier: MIT */
#include "libzebind/pipeline.h"

#include <string.h>
#include <sys/resource.h>

/* Half of the daemon's read-ahead. It counts bytes once decoded, which can be many times more. */
enum {
    WINDOW_CALLS = 2048,
    WINDOW_BYTES = 2 * MIB,
    WINDOW_FDS = 128,
};

static const struct zebind_error cancelled = {
    .status = ZEBIND_ERROR_CANCELLED,
    .command = -1,
    .message = "the run was cancelled",
};
static const struct zebind_error link_broken = {
    .status = ZEBIND_ERROR_CANCELLED,
    .command = -1,
    .message = "the run is linked to a call that did not succeed",
};
static const struct zebind_error unsendable = {
    .status = ZEBIND_ERROR_SYSTEM,
    .command = -1,
    .message = "cannot send the call: out of descriptors or memory",
};

void pipeline_init(struct pipeline *pipeline, struct stream *stream,
                   struct descriptor_list *descriptors)
{
    struct rlimit limit = {.rlim_cur = RLIM_INFINITY};

    /* The kernel refuses to send more once a user has this many descriptors waiting in sockets. */
    getrlimit(RLIMIT_NOFILE, &limit);
    *pipeline = (struct pipeline){
        .stream = stream,
        .descriptors = descriptors,
        .window_fds = MIN(WINDOW_FDS, limit.rlim_cur / 4),
    };
    STAILQ_INIT(&pipeline->passed);
    STAILQ_INIT(&pipeline->held);
}

static void drop_message(struct call *call)
{
    for (size_t i = 0; call->descriptors && i < call->fd_count; i++)
        descriptor_release(call->descriptors[i]);
    free(TAKE_POINTER(call->descriptors));
    free(TAKE_POINTER(call->text));
}

static void withdraw(struct call *call, const struct zebind_error *reason)
{
    drop_message(call);
    call->length = call->fd_count = 0;
    call->withdrawn = call->withdrawn ?: reason;
}

/* The daemon never sees a withdrawn call, so it could not know that the link is broken. */
static bool is_cut_off(const struct pipeline *pipeline, const struct call *call)
{
    return call->linked && pipeline->last_passed_was_withdrawn;
}

static bool may_pass(const struct pipeline *pipeline, const struct call *call)
{
    if (call->withdrawn)
        return true;
    if (pipeline->passed_calls >= WINDOW_CALLS || pipeline->passed_bytes >= WINDOW_BYTES)
        return false;
    if (!call->fd_count)
        return true;
    /* The stream duplicates the descriptors of each message that it has yet to send. */
    return !stream_unsent_bytes(pipeline->stream) &&
           (!pipeline->passed_fds || pipeline->passed_fds + call->fd_count <= pipeline->window_fds);
}

static void pass(struct pipeline *pipeline, struct call *call)
{
    drop_message(call);
    STAILQ_INSERT_TAIL(&pipeline->passed, call, link);
    pipeline->passed_calls++;
    pipeline->passed_bytes += call->length;
    pipeline->passed_fds += call->fd_count;
    pipeline->last_passed_was_withdrawn = call->withdrawn;
}

static bool hold(struct pipeline *pipeline, struct call *call, const int *fds)
{
    if (call->fd_count && !(call->descriptors = calloc(call->fd_count, sizeof(void *))))
        return false;
    for (size_t i = 0; i < call->fd_count; i++) {
        call->descriptors[i] = descriptor_share(pipeline->descriptors, fds[i]);
        if (!call->descriptors[i])
            return false;
    }
    STAILQ_INSERT_TAIL(&pipeline->held, call, link);
    return true;
}

static bool send_or_hold(struct pipeline *pipeline, struct call *call, const int *fds)
{
    if (call->withdrawn || is_cut_off(pipeline, call) || pipeline_holds_calls(pipeline) ||
        !may_pass(pipeline, call))
        return hold(pipeline, call, fds);
    if (!stream_queue(pipeline->stream, call->text, call->length, fds, call->fd_count))
        return false;
    pass(pipeline, call);
    return true;
}

bool pipeline_add(struct pipeline *pipeline, struct call *call, char *text, const int *fds,
                  size_t fd_count)
{
    call->withdrawn = NULL;
    call->text = text;
    call->length = strlen(text);
    call->fd_count = fd_count;
    if (call->linked && pipeline->latest_failed)
        withdraw(call, &link_broken);

    pipeline->latest_failed = !send_or_hold(pipeline, call, fds);
    if (pipeline->latest_failed)
        drop_message(call);
    return !pipeline->latest_failed;
}

bool pipeline_overtake(struct pipeline *pipeline, struct call *call, char *text)
{
    struct call *held;

    call->length = strlen(text);
    pipeline->latest_failed = !stream_queue(pipeline->stream, text, call->length, NULL, 0);
    free(text);
    if (pipeline->latest_failed)
        return false;
    pass(pipeline, call);
    STAILQ_FOREACH(held, &pipeline->held, link) {
        if (held->is_run)
            withdraw(held, &cancelled);
    }
    return true;
}

static bool may_pass_held(const struct pipeline *pipeline)
{
    return pipeline_holds_calls(pipeline) && may_pass(pipeline, STAILQ_FIRST(&pipeline->held));
}

static void pass_held(struct pipeline *pipeline)
{
    struct call *call = STAILQ_FIRST(&pipeline->held);
    int fds[STREAM_MAX_FDS];

    STAILQ_REMOVE_HEAD(&pipeline->held, link);
    if (is_cut_off(pipeline, call))
        withdraw(call, &link_broken);
    for (size_t i = 0; i < call->fd_count; i++)
        fds[i] = call->descriptors[i]->fd;
    if (!call->withdrawn &&
        !stream_queue(pipeline->stream, call->text, call->length, fds, call->fd_count))
        withdraw(call, &unsendable);
    pass(pipeline, call);
}

enum stream_status pipeline_flush(struct pipeline *pipeline)
{
    enum stream_status status;

    do {
        while (may_pass_held(pipeline))
            pass_held(pipeline);
        status = stream_flush(pipeline->stream);
    } while (status == STREAM_OK && may_pass_held(pipeline));
    return status;
}

struct call *pipeline_awaited(const struct pipeline *pipeline)
{
    return STAILQ_FIRST(&pipeline->passed);
}

const struct zebind_error *pipeline_first_withdrawn(const struct pipeline *pipeline)
{
    return pipeline_awaited(pipeline) ? pipeline_awaited(pipeline)->withdrawn : NULL;
}

struct call *pipeline_take_first(struct pipeline *pipeline, bool failed)
{
    struct call *call = pipeline_awaited(pipeline);

    if (call) {
        STAILQ_REMOVE_HEAD(&pipeline->passed, link);
        pipeline->passed_calls--;
        pipeline->passed_bytes -= call->length;
        pipeline->passed_fds -= call->fd_count;
    } else if ((call = STAILQ_FIRST(&pipeline->held))) {
        STAILQ_REMOVE_HEAD(&pipeline->held, link);
        drop_message(call);
    }
    if (failed && pipeline_is_empty(pipeline))
        pipeline->latest_failed = true;
    return call;
}
