#include "supervisor/pool.h"

#include <poll.h>
#include <string.h>
#include <sys/wait.h>

#include "supervisor/state.h"

static struct pool_device *find_device(struct pool *pool, const char *name)
{
    for (size_t i = 0; i < pool->device_count; i++) {
        if (strncmp(pool->devices[i].identity.name, name, CONTROL_DEVICE_NAME_BYTES) == 0)
            return &pool->devices[i];
    }
    return NULL;
}

struct pool_device *pool_device_of(struct pool *pool, const struct child *child)
{
    return find_device(pool, child->process.page->device_name);
}

/* A spare has read nothing from a client, so its page can be believed. */
static void note_devices(struct pool *pool, const struct control_page *page)
{
    for (size_t i = 0; i < pool->device_count; i++)
        pool->devices[i].present = false;
    for (size_t i = 0; i < page->device_count; i++) {
        struct pool_device *device = find_device(pool, page->devices[i].name);

        if (!device && pool->device_count == ARRAY_SIZE(pool->devices))
            continue;
        device = device ?: &pool->devices[pool->device_count++];
        device->identity = page->devices[i];
        device->present = true;
    }
}

static void announce_devices(const struct control_page *page)
{
    size_t software = 0;

    for (size_t i = 0; i < page->device_count; i++) {
        const struct control_device *device = &page->devices[i];

        if (strcmp(device->driver, "soft") == 0)
            software++;
        else
            log_info("offering %s: %s, on %s", device->name, device->target, device->driver);
    }
    if (software)
        log_info("offering %zu software devices", software);
    if (page->device_count == 0)
        log_warning("there is no device to offer");
}

void pool_spare_is_ready(struct supervisor *supervisor, const struct control_page *page)
{
    struct pool *pool = &supervisor->pool;

    pool->failing = false;
    note_devices(pool, page);
    if (page->setup.log_device_problems)
        announce_devices(page);
    supervisor_worker_is_ready(supervisor);
    pool_balance(supervisor);
}

void pool_spawn_failed(struct supervisor *supervisor)
{
    struct pool *pool = &supervisor->pool;
    struct error error;

    pool->failing = true;
    if (pool->counts[CHILD_STARTING] == 0) {
        error_set(&error, ERROR_LIMIT_EXCEEDED, "workers",
                  "the daemon cannot start a worker; its log says why");
        clients_refuse_all(supervisor, CLIENT_WAITING, &error);
    }
    supervisor_worker_failed_to_start(supervisor);
}

static void spawn(struct supervisor *supervisor)
{
    const struct config *config = supervisor->config;
    struct control_setup setup = {
        .log_level = log_get_level(),
        .confine = supervisor->options->confine,
        .debug_batches = supervisor->options->debug_batches,
        .log_device_problems = !supervisor->pool.devices_are_logged,
        .allow_unpreemptible = config->allow_unpreemptible,
        .soft_devices = config->soft_devices,
        .soft_threads = config->soft_threads,
    };

    if (child_spawn(supervisor, &setup))
        supervisor->pool.devices_are_logged = true;
    else
        pool_spawn_failed(supervisor);
}

static size_t shortfall(const struct supervisor *supervisor)
{
    const struct pool *pool = &supervisor->pool;
    bool wants_spares = !pool->failing && !supervisor->options->exit_when_idle;
    size_t wanted = supervisor->clients.counts[CLIENT_WAITING] +
                    (wants_spares ? supervisor->config->spare_workers : 0);
    size_t coming = pool->counts[CHILD_STARTING] + pool->counts[CHILD_SPARE];

    if (supervisor->phase > SUPERVISOR_RUNNING || pool->counts[CHILD_STARTING] >= POOL_MAX_STARTING)
        return 0;
    return wanted - MIN(wanted, coming);
}

/* One start a turn, since each holds up the loop until its exec. */
static void on_refill(uv_timer_t *timer)
{
    struct supervisor *supervisor = CONTAINER_OF(timer, struct supervisor, pool.refill_timer);

    if (shortfall(supervisor))
        spawn(supervisor);
    if (shortfall(supervisor))
        uv_timer_start(timer, on_refill, 1, 0);
}

/* Tenants take turns, so that one's flood of connections does not hold up another's. */
static struct client *next_client(struct supervisor *supervisor)
{
    struct client *client, *best = NULL;

    TAILQ_FOREACH(client, &supervisor->clients.lists[CLIENT_WAITING], link) {
        if (!best || client->account->last_turn < best->account->last_turn)
            best = client;
    }
    return best;
}

static struct child *next_spare(struct pool *pool)
{
    struct child *child;

    TAILQ_FOREACH(child, &pool->children, link) {
        if (child->state == CHILD_SPARE)
            break;
    }
    return child;
}

static bool has_hung_up(const struct client *client)
{
    struct pollfd request = {.fd = client->fd};

    return poll(&request, 1, 0) > 0;
}

void pool_balance(struct supervisor *supervisor)
{
    struct pool *pool = &supervisor->pool;
    const size_t *waiting = &supervisor->clients.counts[CLIENT_WAITING];

    while (*waiting && pool->counts[CHILD_SPARE]) {
        struct client *client = next_client(supervisor);

        client->account->last_turn = ++pool->turns;
        if (has_hung_up(client))
            client_end(client);
        else
            child_hand_over(next_spare(pool), client);
    }
    /* Clients that left while they waited leave too many. The very first is kept in any case. */
    while (pool->counts[CHILD_SPARE] > MAX(supervisor->config->spare_workers, 1))
        child_dismiss(next_spare(pool));
    if (!shortfall(supervisor))
        return;
    if (*waiting || supervisor->clients.last_id == 0)
        uv_timer_start(&pool->refill_timer, on_refill, 0, 0);
    else if (!uv_is_active((uv_handle_t *)&pool->refill_timer))
        uv_timer_start(&pool->refill_timer, on_refill, POOL_REFILL_DELAY_MS, 0);
}

void pool_apply_config(struct supervisor *supervisor)
{
    struct pool *pool = &supervisor->pool;
    struct child *child;

    TAILQ_FOREACH(child, &pool->children, link) {
        if (child->client)
            child_apply_policy(child);
        else
            child_dismiss(child);
    }
    pool->devices_are_logged = false;
    spawn(supervisor);
}

static void on_child_signal(uv_signal_t *handle, UNUSED int number)
{
    struct supervisor *supervisor = CONTAINER_OF(handle, struct supervisor, pool.child_signal);
    int status;

    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
        struct child *child;

        TAILQ_FOREACH(child, &supervisor->pool.children, link) {
            if (child->process.pid == pid)
                break;
        }
        if (child)
            child_exited(child, status);
    }
    pool_balance(supervisor);
    supervisor_worker_has_gone(supervisor);
}

void pool_start(struct supervisor *supervisor)
{
    struct pool *pool = &supervisor->pool;

    TAILQ_INIT(&pool->children);
    uv_timer_init(&supervisor->loop, &pool->refill_timer);
    uv_signal_init(&supervisor->loop, &pool->child_signal);
    uv_signal_start(&pool->child_signal, on_child_signal, SIGCHLD);
    spawn(supervisor);
}

void pool_close(struct supervisor *supervisor)
{
    uv_close((uv_handle_t *)&supervisor->pool.child_signal, NULL);
    uv_close((uv_handle_t *)&supervisor->pool.refill_timer, NULL);
}
