/* SPDX-License-Identifier: MIT */
/* The client's end of io.zebind.compiler. A compiler does one thing at a time, so these block. */
#pragma once

#include "proto/schema.h"
#include "proto/varlink.h"

struct caller {
    struct stream stream;
    uint64_t deadline_ns;

    /* The latest call. */
    struct stream_message message;
    struct varlink_call call;
};

void caller_finish(struct caller *caller);

/* Sends what has been written to the stream. */
bool caller_flush(struct caller *caller, struct error *error);

/* Waits for a call, and answers those of org.varlink.service meanwhile. Fails with Cancelled once
 * the client has gone, and with TimedOut at the deadline. */
bool caller_receive(struct caller *caller, struct error *error);

/* Fails in the same ways, without waiting. */
bool caller_check(const struct caller *caller, struct error *error);

/* One of the latest call's descriptors, which must be a regular file of at most CODE_MAX_BYTES.
 * Returns -1 on failure. */
int caller_file(const struct caller *caller, struct count index, const char *field, uint64_t *size,
                struct error *error);
