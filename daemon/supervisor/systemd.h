/* The service manager's journal, readiness and watchdog. Without systemd, these do nothing. */
#pragma once

#include <uv.h>

/* Sends the log to the journal, with its fields, if that is where stderr leads. */
void systemd_use_journal(void);

/* `state` is as for sd_notify(3). */
void systemd_notify(const char *state);

/* The loop itself pings, so a supervisor that is stuck gets restarted. */
void systemd_start_watchdog(uv_timer_t *timer);
