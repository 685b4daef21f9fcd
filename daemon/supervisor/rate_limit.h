/* Keeps what a client can cause from flooding the log. */
#pragma once

#include "base/log.h"

enum {
    RATE_LIMIT_PERIOD_MS = 10000
};

struct rate_limit {
    uint64_t period_end_ms;
    uint64_t count;
};

/* Whether one more message of this kind may be logged. Debugging lifts the limit. */
static inline bool rate_limit_allows(struct rate_limit *limit, uint64_t now_ms, unsigned burst,
                                     const char *kind)
{
    if (log_get_level() == LOG_LEVEL_DEBUG)
        return true;
    if (now_ms >= limit->period_end_ms)
        *limit = (struct rate_limit){.period_end_ms = now_ms + RATE_LIMIT_PERIOD_MS};
    if (limit->count == burst)
        log_warning("too many %s; leaving them out of the log for some seconds", kind);
    return limit->count++ < burst;
}
