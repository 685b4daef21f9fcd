#include "zebinctl/prometheus.h"

#include <stdio.h>
#include <string.h>

#include "zebinctl/table.h"

enum level {
    OF_DAEMON = 1 << 0,
    OF_DEVICE = 1 << 1,
    OF_TENANT = 1 << 2,
    OF_ALL = OF_DAEMON | OF_DEVICE | OF_TENANT,
};

static const struct subject {
    enum level level;
    const char *prefix;
    const char *list_key;
    const char *labels[3];
} subjects[] = {
    {OF_DAEMON, "zebind_", NULL, {NULL}},
    {OF_DEVICE, "zebind_device_", "devices", {"name", "driver"}},
    {OF_TENANT, "zebind_tenant_", "tenants", {"socket", "uid"}},
};

/* A name that ends in _total is a counter. A key is the subject's, or else its usage's. */
static const struct metric {
    const char *name;
    unsigned levels;
    const char *key;
    double units_per_value;
    const char *help;
} metrics[] = {
    {"uptime_seconds", OF_DAEMON, "uptimeMs", 1e3, "Time since the daemon started."},
    {"confined", OF_DAEMON, "confined", 1, "Whether workers are confined."},
    {"connections", OF_ALL, "connections", 1, "Open connections."},
    {"max_connections", OF_TENANT, "maxConnections", 1, "The limit on open connections."},
    {"memory_bytes", OF_DAEMON | OF_TENANT, "memoryBytes", 1, "Memory in use."},
    {"leased_bytes", OF_DAEMON | OF_TENANT, "leasedBytes", 1, "Memory counted against the limit."},
    {"max_memory_bytes", OF_DAEMON | OF_TENANT, "maxMemoryBytes", 1, "The limit on memory."},
    {"strikes", OF_TENANT, "strikes", 1, "Recent hangs and crashes."},
    {"suspended", OF_TENANT, "suspended", 1, "Whether new connections are refused for strikes."},
    {"admitted_total", OF_TENANT, "admitted", 1, "Connections admitted."},
    {"refused_total", OF_TENANT, "refused", 1, "Connections refused."},
    {"hangs_total", OF_TENANT, "hangs", 1, "Hangs of a device or a worker."},
    {"crashes_total", OF_TENANT, "crashes", 1, "Crashes of a worker."},
    {"compiles_total", OF_TENANT, "compiles", 1, "Compilers started."},
    {"compilers", OF_TENANT, "compilers", 1, "Compilers at work."},
    {"runs_total", OF_ALL, "runs", 1, "Runs that have ended."},
    {"failed_runs_total", OF_ALL, "failedRuns", 1, "Runs that ended with an error."},
    {"dispatches_total", OF_ALL, "dispatches", 1, "Dispatches that have run."},
    {"busy_seconds_total", OF_ALL, "deviceNs", 1e9, "Time that runs have spent on a device."},
};

static void print_labels(const struct subject *subject, const json_t *object)
{
    for (const char *const *label = subject->labels; *label; label++) {
        printf("%s%s=\"", label == subject->labels ? "{" : ",", *label);
        for (const char *c = json_member_text(object, *label); *c; c++)
            printf("%s%c", *c == '"' || *c == '\\' ? "\\" : "", *c);
        fputs(label[1] ? "\"" : "\"}", stdout);
    }
}

static void print_sample(const struct subject *subject, const struct metric *metric,
                         const json_t *object)
{
    const json_t *value = json_object_get(object, metric->key)
                              ?: json_object_get(json_object_get(object, "usage"), metric->key);
    /* A truth is 1, and a list stands for its length. */
    double number = json_number_value(value) + json_is_true(value) + json_array_size(value);

    printf("%s%s", subject->prefix, metric->name);
    print_labels(subject, object);
    printf(" %.15g\n", number / metric->units_per_value);
}

void prometheus_print(const json_t *status)
{
    for (const struct subject *subject = subjects; subject < subjects + ARRAY_SIZE(subjects);
         subject++) {
        for (const struct metric *metric = metrics; metric < metrics + ARRAY_SIZE(metrics);
             metric++) {
            const json_t *object;
            size_t i;

            if (!(metric->levels & subject->level))
                continue;
            printf("# HELP %s%s %s\n# TYPE %s%s %s\n", subject->prefix, metric->name, metric->help,
                   subject->prefix, metric->name,
                   strstr(metric->name, "_total") ? "counter" : "gauge");
            if (!subject->list_key)
                print_sample(subject, metric, status);
            json_array_foreach(json_object_get(status, subject->list_key), i, object)
                print_sample(subject, metric, object);
        }
    }
}
