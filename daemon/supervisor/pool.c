#include "supervisor/pool.h"

#include <poll.h>
#include <string.h>

static struct pool *pool_of(struct children *children)
{
    return CONTAINER_OF(children, struct pool, children);
}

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
        if (strcmp(device->identity.driver, "soft") != 0)
            scheduler_note_gpu(&pool->children.scheduler, device->identity.name);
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

static void on_ready(struct child *child)
{
    struct pool *pool = pool_of(child->children);
    const struct control_page *page = child->process.page;

    pool->failing = false;
    note_devices(pool, page);
    if (page->setup.log_device_problems)
        announce_devices(page);
    pool->callbacks->worker_is_ready(pool);
    pool_balance(pool);
}

static void on_failed_to_start(struct children *children)
{
    struct pool *pool = pool_of(children);
    struct error error;

    pool->failing = true;
    if (children->counts[CHILD_STARTING] == 0) {
        error_set(&error, ERROR_LIMIT_EXCEEDED, "workers",
                  "the daemon cannot start a worker; its log says why");
        clients_refuse_all(pool->clients, CLIENT_WAITING, &error);
    }
    pool->callbacks->worker_failed_to_start(pool);
}

static struct control_setup child_setup(const struct pool *pool)
{
    const struct config *config = pool->config;

    return (struct control_setup){
        .log_level = log_get_level(),
        .confine = pool->options.confine,
        .debug_batches = pool->options.debug_batches,
        .log_device_problems = !pool->devices_are_logged,
        .allow_unpreemptible = config->allow_unpreemptible,
        .soft_devices = config->soft_devices,
        .soft_threads = config->soft_threads,
    };
}

static void spawn(struct pool *pool)
{
    struct control_setup setup = child_setup(pool);

    if (child_spawn(&pool->children, &setup))
        pool->devices_are_logged = true;
    else
        on_failed_to_start(&pool->children);
}

static size_t shortfall(const struct pool *pool)
{
    const size_t *counts = pool->children.counts;
    bool wants_spares = !pool->failing && pool->options.keep_spares;
    size_t wanted =
        pool->clients->counts[CLIENT_WAITING] + (wants_spares ? pool->config->spare_workers : 0);
    size_t coming = counts[CHILD_STARTING] + counts[CHILD_SPARE];

    if (pool->children.stopping || counts[CHILD_STARTING] >= POOL_MAX_STARTING)
        return 0;
    return wanted - MIN(wanted, coming);
}

/* One start a turn, since each holds up the loop until its exec. */
static void on_refill(uv_timer_t *timer)
{
    struct pool *pool = CONTAINER_OF(timer, struct pool, refill_timer);

    if (shortfall(pool))
        spawn(pool);
    if (shortfall(pool))
        uv_timer_start(timer, on_refill, 1, 0);
}

/* Tenants take turns, so that one's flood of connections does not hold up another's. */
static struct client *next_client(struct pool *pool)
{
    struct client *client, *best = NULL;

    TAILQ_FOREACH(client, &pool->clients->lists[CLIENT_WAITING], link) {
        if (!best || client->account->last_turn < best->account->last_turn)
            best = client;
    }
    return best;
}

static struct child *next_spare(struct pool *pool)
{
    struct child *child;

    TAILQ_FOREACH(child, &pool->children.list, link) {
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

void pool_balance(struct pool *pool)
{
    const size_t *waiting = &pool->clients->counts[CLIENT_WAITING];

    /* A worker's first answer may say which devices have a compiler. */
    while (*waiting && pool->children.counts[CHILD_SPARE] && pool->compilers.known) {
        struct client *client = next_client(pool);

        client->account->last_turn = ++pool->turns;
        if (has_hung_up(client))
            client_end(client);
        else
            child_hand_over(next_spare(pool), client);
    }
    /* Clients that left while they waited leave too many. The very first is kept in any case. */
    while (pool->children.counts[CHILD_SPARE] > *waiting + MAX(pool->config->spare_workers, 1))
        child_dismiss(next_spare(pool));
    if (!shortfall(pool))
        return;
    if (*waiting || pool->clients->last_id == 0 || !pool->children.counts[CHILD_SPARE])
        uv_timer_start(&pool->refill_timer, on_refill, 0, 0);
    else if (!uv_is_active((uv_handle_t *)&pool->refill_timer))
        uv_timer_start(&pool->refill_timer, on_refill, POOL_REFILL_DELAY_MS, 0);
}

void pool_apply_config(struct pool *pool, const struct config *config)
{
    pool->config = config;
    children_apply_config(&pool->children, config);
    pool->devices_are_logged = false;
    spawn(pool);

    struct control_setup setup = child_setup(pool);
    if (!pool->children.stopping)
        compilers_survey(&pool->compilers, config, &setup);
}

static void on_surveyed(struct compilers *compilers)
{
    struct pool *pool = CONTAINER_OF(compilers, struct pool, compilers);

    children_apply_compilers(&pool->children);
    pool_balance(pool);
}

static void on_served(struct child *child, const struct usage *usage)
{
    struct pool *pool = pool_of(child->children);
    struct pool_device *device = pool_device_of(pool, child);

    usage_add(&child->client->account->ended_usage, usage);
    usage_add(&pool->clients->ledger->ended_usage, usage);
    if (device)
        usage_add(&device->ended_usage, usage);
}

static void on_reaped(struct children *children)
{
    struct pool *pool = pool_of(children);

    pool_balance(pool);
    pool->callbacks->worker_has_gone(pool);
}

void pool_init(struct pool *pool, uv_loop_t *loop, struct clients *clients,
               struct pool_options options, const struct pool_callbacks *callbacks)
{
    static const struct children_callbacks children_callbacks = {
        .ready = on_ready,
        .failed_to_start = on_failed_to_start,
        .served = on_served,
        .reaped = on_reaped,
    };
    static const struct compilers_callbacks compilers_callbacks = {.surveyed = on_surveyed};

    *pool = (struct pool){.callbacks = callbacks, .options = options, .clients = clients};
    compilers_init(&pool->compilers, loop, &compilers_callbacks);
    children_init(&pool->children, loop, &pool->compilers, &children_callbacks);
    uv_timer_init(loop, &pool->refill_timer);
}

bool pool_is_empty(const struct pool *pool)
{
    return TAILQ_EMPTY(&pool->children.list) && TAILQ_EMPTY(&pool->compilers.list);
}

void pool_close(struct pool *pool)
{
    children_close(&pool->children);
    compilers_finish(&pool->compilers);
    uv_close((uv_handle_t *)&pool->refill_timer, NULL);
}
