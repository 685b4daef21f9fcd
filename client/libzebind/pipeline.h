/* SPDX-License-Identifier: MIT */
/* A connection's unanswered calls, in order.
 *
 * The daemon reads only so far ahead, and would not see a Cancel behind that point. So calls past a
 * smaller window are held here, where a Cancel can overtake them. A held run that must not happen
 * is withdrawn: it is never sent, and fails when its turn comes. */
#pragma once

#include "libzebind/descriptor.h"
#include "libzebind/failure.h"
#include "proto/stream.h"

struct call {
    /* For each reply, an error's too. May be NULL. */
    void (*on_reply)(struct call *call, json_t *parameters);
    /* Once, when the call has left the pipeline. `failure` is NULL if it succeeded. */
    void (*on_end)(struct call *call, const struct zebind_error *failure);
    bool is_run;
    bool linked;

    /* The rest is private. */
    const struct zebind_error *withdrawn;
    size_t length, fd_count;
    char *text; /* this and the descriptors only while it is held */
    struct descriptor **descriptors;
    STAILQ_ENTRY(call) link;
};

STAILQ_HEAD(call_list, call);

struct pipeline {
    /* The latest call is known to have failed. Set it for one that fails before it gets here: the
     * daemon never learns of that, and would run a linked one after it. */
    bool latest_failed;

    /* The rest is private. */
    struct stream *stream;
    struct descriptor_list *descriptors;
    struct call_list passed, held; /* passed: sent, or withdrawn */
    size_t passed_calls, passed_bytes, passed_fds;
    size_t window_fds;
    bool last_passed_was_withdrawn;
};

void pipeline_init(struct pipeline *pipeline, struct stream *stream,
                   struct descriptor_list *descriptors);

/* These two take `text`, which is from malloc(), but not `fds`. They set errno on failure. */
bool pipeline_add(struct pipeline *pipeline, struct call *call, char *text, const int *fds,
                  size_t fd_count);
/* Withdraws the runs that are held, and sends `call` ahead of them. */
bool pipeline_overtake(struct pipeline *pipeline, struct call *call, char *text);

/* Sends what the window and the socket have room for. */
enum stream_status pipeline_flush(struct pipeline *pipeline);

/* The call that the next reply answers, unless pipeline_first_withdrawn() gives a reason. */
struct call *pipeline_awaited(const struct pipeline *pipeline);
const struct zebind_error *pipeline_first_withdrawn(const struct pipeline *pipeline);

/* Takes out the oldest call, held or not. NULL if there is none. */
struct call *pipeline_take_first(struct pipeline *pipeline, bool failed);

static inline bool pipeline_holds_calls(const struct pipeline *pipeline)
{
    return !STAILQ_EMPTY(&pipeline->held);
}

static inline bool pipeline_is_empty(const struct pipeline *pipeline)
{
    return STAILQ_EMPTY(&pipeline->passed) && !pipeline_holds_calls(pipeline);
}

static inline size_t pipeline_passed_calls(const struct pipeline *pipeline)
{
    return pipeline->passed_calls;
}
