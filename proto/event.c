/* SPDX-License-Identifier: MIT */
#include "proto/event.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>

#include "base/clock.h"

void shared_event_announce(struct shared_event *event)
{
    event->count++;
    if (event->sleepers)
        syscall(SYS_futex, &event->count, FUTEX_WAKE, INT_MAX);
}

bool shared_event_sleep(struct shared_event *event, uint32_t seen, uint64_t timeout_ns)
{
    const struct timespec timeout = {(time_t)(timeout_ns / NS_PER_S),
                                     (long)(timeout_ns % NS_PER_S)};

    event->sleepers++;
    bool woken =
        syscall(SYS_futex, &event->count, FUTEX_WAIT, seen, &timeout) == 0 || errno == EAGAIN;
    event->sleepers--;
    return woken;
}
