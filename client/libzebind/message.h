/* SPDX-License-Identifier: MIT */
/* A job, as the parameters and descriptors of one call. */
#pragma once

#include "libzebind/job.h"

struct message {
    json_t *parameters;
    int fds[2];
    size_t fd_count;
    struct staging staging; /* all of the large data, in and out */

    /* The rest is private. */
    struct zebind_job *job;
    uint64_t staged_bytes;
    uint64_t inline_bytes;
};

/* On success, the caller has the parameters and the staging range to release. The job's data has
 * been copied by then. */
int message_for_run(struct message *message, struct zebind_job *job);
/* For Prepare and Explain, which need no more of the buffers than their sizes. */
int message_for_description(struct message *message, struct zebind_job *job);

static inline struct request message_request(struct message *message, const char *method)
{
    return (struct request){method, message->parameters, message->fds, message->fd_count, false};
}
