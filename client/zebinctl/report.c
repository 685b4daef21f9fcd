#include "zebinctl/report.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "zebinctl/options.h"
#include "zebinctl/process_arena.h"

enum {
    MESSAGE_BYTES = 2048,
    PROGRESS_COLUMNS = 79,
    PROGRESS_DELAY_NS = 500 * NS_PER_MS,
    PROGRESS_INTERVAL_NS = 100 * NS_PER_MS,
};

#define DAEMON_EXIT_CODE(kind, name, subject) {EXIT_##kind, name},

/* The names are what --json shows. */
static const struct {
    enum exit_code code;
    const char *name;
} exit_codes[] = {
    {EXIT_MISMATCH, "Mismatch"},     {EXIT_USAGE, "Usage"},
    {EXIT_CONNECTION, "Connection"}, {EXIT_SYSTEM, "System"},
    {EXIT_FINDINGS, "Findings"},     ERROR_KINDS(DAEMON_EXIT_CODE) /* the rest are the daemon's */
};

static json_t *attachments;
static bool progress_shown;
static int output_errno;

enum exit_code exit_code_by_name(const char *name)
{
    for (size_t i = 0; i < ARRAY_SIZE(exit_codes); i++)
        if (strcmp(exit_codes[i].name, name) == 0)
            return exit_codes[i].code;
    return EXIT_CONNECTION;
}

static const char *exit_code_name(enum exit_code code)
{
    size_t i = 0;

    while (i + 1 < ARRAY_SIZE(exit_codes) && exit_codes[i].code != code)
        i++;
    return exit_codes[i].name;
}

const char *printable(const char *text)
{
    size_t length = strlen(text), size = length * strlen("\\xNN") + 1;
    char *escaped = arena_alloc_uninitialized(&process_arena, size);

    text_escape(escaped, size, text, length);
    return escaped;
}

/* A stream remembers that it failed, but not why. */
static void flush(FILE *stream)
{
    fflush(stream);
    if (stream == stdout && ferror(stream) && !output_errno)
        output_errno = errno;
}

static const char *say(const char *prefix, const char *format, va_list arguments)
{
    char raw[MESSAGE_BYTES];

    vsnprintf(raw, sizeof raw, format, arguments);
    const char *message = printable(raw);
    progress_clear();
    flush(stdout);
    fprintf(stderr, "%s%s\n", prefix, message);
    return message;
}

void report_attach(const char *key, json_t *value)
{
    if (!attachments)
        attachments = json_object();
    json_object_set_new(attachments, key, value);
}

void die(enum exit_code code, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    const char *message = say("zebinctl: ", format, arguments);
    va_end(arguments);
    if (options.json) {
        json_t *error = json_pack("{s:s, s:s, s:i}", "error", exit_code_name(code), "message",
                                  message, "exitCode", code);
        json_object_update(error, attachments);
        print_json_line(error);
    }
    exit(code);
}

void die_with(const struct error *error, const char *context)
{
    die(exit_code_by_name(error_kind_name(error->kind)), "%s: %s", context, error->message);
}

void note(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    if (!options.quiet)
        say("", format, arguments);
    va_end(arguments);
}

void warning(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    say("warning: ", format, arguments);
    va_end(arguments);
}

bool progress_wanted(void)
{
    return !options.quiet && isatty(STDERR_FILENO);
}

void progress(const char *format, ...)
{
    static uint64_t due_ns;
    char raw[MESSAGE_BYTES], line[PROGRESS_COLUMNS + 1];
    uint64_t now_ns = monotonic_ns();
    va_list arguments;

    if (!due_ns)
        due_ns = now_ns + PROGRESS_DELAY_NS;
    if (now_ns < due_ns || !progress_wanted())
        return;
    due_ns = now_ns + PROGRESS_INTERVAL_NS;
    va_start(arguments, format);
    vsnprintf(raw, sizeof raw, format, arguments);
    va_end(arguments);
    text_escape(line, sizeof line, raw, strlen(raw));
    fprintf(stderr, "\r%s\033[K", line);
    progress_shown = true;
}

void progress_clear(void)
{
    if (progress_shown)
        fputs("\r\033[K", stderr);
    progress_shown = false;
}

const char *format_bytes(uint64_t bytes)
{
    static const char *const units[] = {"KiB", "MiB", "GiB", "TiB"};
    double amount = (double)bytes / KIB;
    size_t unit = 0;

    if (bytes < KIB)
        return arena_printf(&process_arena, "%" PRIu64 " B", bytes);
    for (; amount >= KIB && unit + 1 < ARRAY_SIZE(units); unit++)
        amount /= KIB;
    return arena_printf(&process_arena, "%.4g %s", amount, units[unit]);
}

void print_lines(FILE *stream, const char *text)
{
    bool terminal = isatty(fileno(stream));

    progress_clear();
    for (size_t length = strlen(text); length;) {
        uint32_t code_point;
        size_t size = text_decode(text, length, &code_point);
        bool harmless = size && (!text_is_control(code_point) || strchr("\n\t", *text));

        size = MAX(size, 1);
        if (harmless || !terminal)
            fwrite(text, 1, size, stream);
        else
            fprintf(stream, "\\x%02x", (uint8_t)*text);
        text += size;
        length -= size;
    }
    flush(stream);
}

void print_json(json_t *value)
{
    json_dumpf(value, stdout, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
    json_decref(value);
}

void print_json_line(json_t *value)
{
    print_json(value);
    putchar('\n');
}

json_t *json_text(const char *text)
{
    return json_string(text) ?: json_string(printable(text));
}

void flush_output(void)
{
    flush(stdout);
    if (ferror(stdout))
        die(EXIT_SYSTEM, "cannot write to standard output: %s", strerror(output_errno));
}
