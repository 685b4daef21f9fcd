/* SPDX-License-Identifier: MIT */
#include "soft/check/traffic.h"

/* From the latest back, since neighbouring lanes mostly share a line. */
static bool is_new_line(struct checker *checker, uint64_t line)
{
    for (size_t i = checker->line_count; i--;) {
        if (checker->lines[i] == line)
            return false;
    }
    if (checker->line_count < ARRAY_SIZE(checker->lines))
        checker->lines[checker->line_count++] = line;
    return true;
}

void traffic_add(struct check_thread *thread, enum soft_storage storage, enum soft_action action,
                 uint64_t address, unsigned bytes)
{
    struct soft_traffic *traffic = &thread->site->counts.traffic[storage];
    const uint64_t first = address / SOFT_CACHE_LINE_BYTES;
    const uint64_t last = (address + bytes - 1) / SOFT_CACHE_LINE_BYTES;

    traffic->read_bytes += action != SOFT_ACTION_WRITE ? bytes : 0;
    traffic->written_bytes += action != SOFT_ACTION_READ ? bytes : 0;
    traffic->cache_lines += is_new_line(thread->checker, first);
    traffic->cache_lines += last != first && is_new_line(thread->checker, last);
}
