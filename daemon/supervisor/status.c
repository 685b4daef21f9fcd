#include "supervisor/status.h"

#include "base/alloc.h"

/* A live connection, read from its worker's page once, so that the sums agree with each other. */
struct sample {
    const struct client *client;
    const struct pool_device *device;
    struct usage usage;
    uint64_t memory_bytes;
    bool running;
};

struct report {
    struct writer *out;
    uint64_t now_ms;
    struct sample *samples;
    size_t sample_count;
};

struct sum {
    struct usage usage;
    uint64_t memory_bytes;
    uint64_t connections;
};

static void take_samples(struct report *report, struct pool *pool)
{
    const struct child *child;

    TAILQ_FOREACH(child, &pool->children.list, link) {
        if (!child->client)
            continue;

        uint64_t claimed_bytes = child->process.page->memory_bytes;
        *XAPPEND(report->samples, report->sample_count) = (struct sample){
            .client = child->client,
            .device = pool_device_of(pool, child),
            .usage = child_usage(child),
            .memory_bytes = MIN(claimed_bytes, child->client->lease.bytes),
            .running = child->process.page->deadline_ns != 0,
        };
    }
}

/* Adds the live connections of an account, of a device, or all, to those that have ended. */
static struct sum add_up(const struct report *report, const struct usage *ended,
                         const struct account *account, const struct pool_device *device)
{
    struct sum sum = {.usage = *ended};

    for (size_t i = 0; i < report->sample_count; i++) {
        const struct sample *sample = &report->samples[i];

        if ((account && sample->client->account != account) || (device && sample->device != device))
            continue;
        usage_add(&sum.usage, &sample->usage);
        sum.memory_bytes += sample->memory_bytes;
        sum.connections++;
    }
    return sum;
}

static void write_count(struct writer *out, const char *key, uint64_t value)
{
    writer_integer(out, key, MIN(value, INT64_MAX));
}

static void write_usage(struct writer *out, const struct usage *usage)
{
    writer_begin_object(out, "usage");
    write_count(out, "runs", usage->runs);
    write_count(out, "failedRuns", usage->failed_runs);
    write_count(out, "dispatches", usage->dispatches);
    write_count(out, "deviceNs", usage->device_ns);
    writer_end_object(out);
}

static void write_memory(struct writer *out, uint64_t used, uint64_t leased, uint64_t most)
{
    write_count(out, "memoryBytes", used);
    write_count(out, "leasedBytes", leased);
    write_count(out, "maxMemoryBytes", most);
}

static void write_device(const struct report *report, const struct pool_device *device)
{
    struct sum sum = add_up(report, &device->ended_usage, NULL, device);
    struct writer *out = report->out;

    if (!device->present && sum.connections == 0)
        return;
    writer_begin_object(out, NULL);
    writer_string(out, "name", device->identity.name);
    writer_string(out, "target", device->identity.target);
    writer_string(out, "driver", device->identity.driver);
    write_count(out, "connections", sum.connections);
    write_usage(out, &sum.usage);
    writer_end_object(out);
}

static void write_tenant(const struct report *report, const struct account *account)
{
    struct sum sum = add_up(report, &account->ended_usage, account, NULL);
    struct writer *out = report->out;

    writer_begin_object(out, NULL);
    writer_string(out, "socket", account->socket);
    write_count(out, "uid", account->uid);
    writer_string(out, "rule", account->rule_name);
    write_count(out, "weight", account->policy.weight);
    write_count(out, "connections", account->connections);
    write_count(out, "maxConnections", account->policy.connections);
    write_memory(out, sum.memory_bytes, account->leased_bytes, account->policy.memory_bytes);
    write_count(out, "strikes", account_recent_strikes(account, report->now_ms));
    writer_bool(out, "suspended", account_suspension_ms(account, report->now_ms) != 0);
    write_count(out, "admitted", account->admitted);
    write_count(out, "refused", account->refused);
    write_count(out, "hangs", account->hangs);
    write_count(out, "crashes", account->crashes);
    write_count(out, "compiles", account->compiles);
    write_count(out, "compilers", account->running_compiles);
    write_usage(out, &sum.usage);
    writer_end_object(out);
}

static void write_connection(const struct report *report, const struct sample *sample)
{
    const struct client *client = sample->client;
    struct writer *out = report->out;

    writer_begin_object(out, NULL);
    write_count(out, "id", client->id);
    writer_string(out, "socket", client->peer.socket);
    write_count(out, "uid", client->peer.uid);
    write_count(out, "pid", client->peer.pid);
    write_count(out, "workerPid", client->worker_pid);
    if (sample->device)
        writer_string(out, "device", sample->device->identity.name);
    write_count(out, "ageMs", report->now_ms - client->arrival_ms);
    writer_bool(out, "running", sample->running);
    write_count(out, "memoryBytes", sample->memory_bytes);
    write_usage(out, &sample->usage);
    writer_end_object(out);
}

void status_write(struct writer *out, const struct ledger *ledger, struct pool *pool,
                  uint64_t start_ms, uint64_t now_ms)
{
    struct report report = {.out = out, .now_ms = now_ms};
    const struct account *account;

    take_samples(&report, pool);
    struct sum sum = add_up(&report, &ledger->ended_usage, NULL, NULL);

    writer_string(out, "version", ZEBIND_VERSION);
    write_count(out, "pid", getpid());
    write_count(out, "uptimeMs", now_ms - start_ms);
    writer_bool(out, "confined", pool->options.confine);
    write_memory(out, sum.memory_bytes, ledger->leased_bytes, ledger->max_memory_bytes);
    write_usage(out, &sum.usage);

    writer_begin_array(out, "devices");
    for (size_t i = 0; i < pool->device_count; i++)
        write_device(&report, &pool->devices[i]);
    writer_end_array(out);

    writer_begin_array(out, "tenants");
    TAILQ_FOREACH(account, &ledger->accounts, link)
        write_tenant(&report, account);
    writer_end_array(out);

    writer_begin_array(out, "connections");
    for (size_t i = 0; i < report.sample_count; i++)
        write_connection(&report, &report.samples[i]);
    writer_end_array(out);
    free(report.samples);
}
