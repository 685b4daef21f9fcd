/* What one connection may ask for. docs/protocol.md lists these; the tenant has its own. */
#pragma once

#include "base/macro.h"

enum {
    MAX_DISPATCHES = 32768, /* in one call; also its changes or commands */
    MAX_ARGUMENTS = 4096,
    MAX_BUFFERS = 8192, /* that last; as many again for one run */
    MAX_PROGRAMS = 1024,
    MAX_PREPARED_RUNS = 1024,
    MAX_QUEUES = 64,
    MAX_POINTS = 256,         /* that one task is to follow */
    MAX_UNREAD_TIMES = 65536, /* of a queue */
    MAX_RING_VERSIONS = 64,   /* that a client offers */
    MAX_REPEAT = 1000 * 1000 * 1000,
    MAX_HINTS = 256, /* in one call's replies */

    /* Reading stops while the unanswered calls are past any of these. */
    MAX_CALLS_AHEAD = 4096,
    MAX_BYTES_AHEAD = 32 * MIB,
    MAX_FDS_AHEAD = 256,

    /* No reply is made while more than this waits for the client. */
    MAX_UNSENT_BYTES = 256 * KIB,
    CHUNK_BYTES = 768 * KIB,

    /* What one dispatch prints with "more". Without it, the run's one reply sets the limit. Also
     * what a queue keeps unread. */
    MAX_PRINTF_BYTES = 16 * MIB,
};
