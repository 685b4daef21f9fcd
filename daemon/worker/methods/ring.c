/* SPDX-License-Identifier: MIT */
/* OpenRing. */
#include <inttypes.h>

#include "worker/methods/methods.h"

static bool offers_our_version(const struct ring_request *request)
{
    for (size_t i = 0; i < request->versions.count; i++) {
        if (request->versions.items[i].value == RING_VERSION)
            return true;
    }
    return false;
}

static bool open_ring(struct call *call, struct error *error)
{
    const struct ring_request *request = &call->request.ring;
    struct session *session = call->session;
    struct source memory;

    if (!offers_our_version(request))
        return FAIL(error, ERROR_UNSUPPORTED, "ring-version", "this daemon's ring is of version %d",
                    RING_VERSION);
    if (session->ring.memory)
        return FAIL(error, ERROR_INVALID_JOB, "fd", "this connection already has a ring");
    if (!files_find_source(&call->files, &(struct bytes_request){.fd = request->fd}, &memory,
                           error) ||
        !files_check_shareable(memory.file, error))
        return false;
    if (memory.size < sizeof(struct ring_memory))
        return FAIL(error, ERROR_INVALID_JOB, "fd", "a ring needs %zu bytes, not %" PRIu64,
                    sizeof(struct ring_memory), memory.size);
    if (!ring_open(&session->ring, memory.file->fd, session->tenant, error))
        return false;

    varlink_begin_reply(&call->answer);
    writer_integer(&call->answer, "version", RING_VERSION);
    varlink_end_reply(&call->answer, false);
    return true;
}

const struct method open_ring_method = {
    .name = "io.zebind.OpenRing",
    .schema = &ring_schema,
    .steps = {open_ring},
};
