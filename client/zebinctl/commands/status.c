#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "zebinctl/commands/commands.h"
#include "zebinctl/job/document.h"
#include "zebinctl/options.h"
#include "zebinctl/process_arena.h"
#include "zebinctl/prometheus.h"
#include "zebinctl/session.h"
#include "zebinctl/table.h"

#define USAGE_HEADINGS "RUNS", "FAILED", "DISPATCHES", "DEVICE TIME"

static const char *seconds(json_int_t nanoseconds)
{
    return arena_printf(&process_arena, "%.3f s", (double)nanoseconds / NS_PER_S);
}

static void print_section(const json_t *rows, const char *const *headings, const char *const *keys)
{
    struct table table = {.headings = headings};
    const json_t *row;
    size_t i;

    json_array_foreach(rows, i, row) {
        const json_t *usage = json_object_get(row, "usage");
        const json_t *memory = json_object_get(row, "memoryBytes");

        for (const char *const *key = keys; *key; key++)
            table_add_member(&table, row, *key);
        if (memory)
            table_add(&table, "%s", format_bytes(json_integer_value(memory)));
        for (const char *const *key = NAMES("runs", "failedRuns", "dispatches"); *key; key++)
            table_add_member(&table, usage, *key);
        table_add(&table, "%s", seconds(json_member_integer(usage, "deviceNs")));
    }
    if (table.cell_count)
        putchar('\n');
    table_print(&table);
}

/* There is a software device for every product, and most are never used. */
static json_t *notable_devices(const json_t *devices)
{
    json_t *notable = json_array(), *device;
    size_t i;

    json_array_foreach(devices, i, device) {
        if (strcmp(json_member_text(device, "driver"), "soft") != 0 ||
            json_member_integer(device, "connections") ||
            json_member_integer(json_object_get(device, "usage"), "runs"))
            json_array_append(notable, device);
    }
    return notable;
}

static void print_status(const json_t *status)
{
    const json_t *usage = json_object_get(status, "usage");
    json_auto_t *devices = notable_devices(json_object_get(status, "devices"));

    printf("zebind %s, pid %s, up %lld s%s\n", json_member_text(status, "version"),
           json_member_text(status, "pid"), json_member_integer(status, "uptimeMs") / 1000,
           json_is_true(json_object_get(status, "confined")) ? "" : ", WORKERS NOT CONFINED");
    printf("Memory: %s of %s. Runs: %s, of which %s failed. Device time: %s.\n",
           format_bytes(json_member_integer(status, "memoryBytes")),
           format_bytes(json_member_integer(status, "maxMemoryBytes")),
           json_member_text(usage, "runs"), json_member_text(usage, "failedRuns"),
           seconds(json_member_integer(usage, "deviceNs")));
    print_section(devices, NAMES("DEVICE", "DRIVER", "CONNECTIONS", USAGE_HEADINGS),
                  NAMES("name", "driver", "connections"));
    print_section(
        json_object_get(status, "tenants"),
        NAMES("SOCKET", "UID", "RULE", "WEIGHT", "CONNECTIONS", "REFUSED", "STRIKES", "SUSPENDED",
              "MEMORY", USAGE_HEADINGS),
        NAMES("socket", "uid", "rule", "weight", "connections", "refused", "strikes", "suspended"));
    print_section(json_object_get(status, "connections"),
                  NAMES("ID", "UID", "PID", "DEVICE", "RUNNING", "MEMORY", USAGE_HEADINGS),
                  NAMES("id", "uid", "pid", "device", "running"));
}

void command_status(void)
{
    if (options.json && options.prometheus)
        die(EXIT_USAGE, "give --json or --prometheus, not both");

    json_auto_t *status = session_call(session_open_admin(), "io.zebind.admin.Status", NULL);
    if (options.json)
        print_json_line(json_incref(status));
    else if (options.prometheus)
        prometheus_print(status);
    else
        print_status(status);
}
