/* SPDX-License-Identifier: MIT */
#include "supervisor/stderr_log.h"

#include <limits.h>
#include <poll.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "proto/writer.h"

enum {
    MAX_KEPT_BYTES = MIB,
    RETRY_MS = 20,
    LAST_CHANCE_MS = 1000,
};

static struct writer kept;
static size_t lost_lines;
static uv_timer_t retry_timer;

/* Other processes share the file's flags, so it cannot be made non-blocking. A pipe that polls as
 * writable takes PIPE_BUF bytes without waiting. */
static bool write_some(int timeout_ms)
{
    if (poll(&(struct pollfd){STDERR_FILENO, POLLOUT, 0}, 1, timeout_ms) <= 0)
        return false;

    ssize_t size = write(STDERR_FILENO, kept.bytes, MIN(kept.length, PIPE_BUF));
    kept.length = size < 0 ? 0 : kept.length - size;
    if (kept.length)
        memmove(kept.bytes, kept.bytes + size, kept.length);
    return true;
}

static void flush(uv_timer_t *timer)
{
    while (kept.length && write_some(0))
        continue;
    if (!kept.length && lost_lines) {
        const size_t count = lost_lines;

        lost_lines = 0;
        log_warning("%zu lines of the log were lost, since nothing read them", count);
    }
    if (kept.length && !uv_is_closing((uv_handle_t *)timer))
        uv_timer_start(timer, flush, RETRY_MS, 0);
}

static void keep_line(enum log_level level, UNUSED const struct log_field *fields,
                      const char *message)
{
    char line[LOG_MAX_LINE_BYTES];

    if (lost_lines || kept.length >= MAX_KEPT_BYTES)
        lost_lines++;
    else
        writer_raw(&kept, line, log_format_line(line, level, message));
    flush(&retry_timer);
}

void stderr_log_start(uv_loop_t *loop)
{
    uv_timer_init(loop, &retry_timer);
    if (!log_has_sink())
        log_set_sink(keep_line);
}

void stderr_log_stop(void)
{
    const uint64_t end_ns = monotonic_ns() + LAST_CHANCE_MS * NS_PER_MS;

    while (kept.length && monotonic_ns() < end_ns)
        write_some(RETRY_MS);
    uv_close((uv_handle_t *)&retry_timer, NULL);
}
