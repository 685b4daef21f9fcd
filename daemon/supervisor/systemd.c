#include "supervisor/systemd.h"

#define SD_JOURNAL_SUPPRESS_LOCATION

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <systemd/sd-daemon.h>
#include <systemd/sd-journal.h>

#include "base/arena.h"
#include "base/log.h"

enum {
    JOURNAL_MAX_FIELDS = 16
};

static struct iovec text_vector(char *text)
{
    return (struct iovec){text, strlen(text)};
}

static void log_to_journal(enum log_level level, const struct log_field *fields,
                           const char *message)
{
    struct iovec entry[JOURNAL_MAX_FIELDS];
    struct arena arena = {0};
    int count = 0;

    entry[count++] = text_vector(arena_printf(&arena, "MESSAGE=%s", message));
    entry[count++] = text_vector(arena_printf(&arena, "PRIORITY=%d", level));
    entry[count++] = text_vector("SYSLOG_IDENTIFIER=zebind");
    for (; fields && fields->name && count < JOURNAL_MAX_FIELDS; fields++)
        entry[count++] = text_vector(arena_printf(&arena, "%s=%s", fields->name, fields->value));

    if (sd_journal_sendv(entry, count) < 0)
        dprintf(STDERR_FILENO, "<%d>%s\n", level, message);
    arena_finish(&arena);
}

void systemd_use_journal(void)
{
    const char *stream = getenv("JOURNAL_STREAM");
    char ours[64];
    struct stat file;

    if (!stream || fstat(STDERR_FILENO, &file) < 0)
        return;
    snprintf(ours, sizeof ours, "%ju:%ju", (uintmax_t)file.st_dev, (uintmax_t)file.st_ino);
    if (strcmp(stream, ours) == 0)
        log_set_sink(log_to_journal);
}

void systemd_notify(const char *state)
{
    int result = sd_notify(false, state);

    if (result < 0)
        log_warning("cannot notify the service manager: %s", strerror(-result));
}

static void on_watchdog(UNUSED uv_timer_t *timer)
{
    systemd_notify("WATCHDOG=1");
}

void systemd_start_watchdog(uv_timer_t *timer)
{
    uint64_t period_us;

    if (sd_watchdog_enabled(true, &period_us) > 0)
        uv_timer_start(timer, on_watchdog, 0, MAX(period_us / 1000 / 2, 1));
}
