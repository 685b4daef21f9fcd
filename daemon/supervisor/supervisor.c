#include "supervisor/supervisor.h"

#include <inttypes.h>
#include <malloc.h>
#include <string.h>
#include <sys/resource.h>

#include "supervisor/admin.h"
#include "supervisor/listener.h"
#include "supervisor/pool.h"
#include "supervisor/refusal.h"
#include "supervisor/stderr_log.h"
#include "supervisor/systemd.h"

#define DEFAULT_SOCKET "/run/zebind/io.zebind"
#define DEFAULT_ADMIN_SOCKET "/run/zebind-admin/io.zebind.admin"

enum {
    TRIM_DELAY_MS = 200,
    FDS_PER_WORKER = 2,
    OWN_FDS = 32,
    RESERVED_FDS = 2 * OWN_FDS + REFUSAL_MAX_LINGERING + CLIENT_MAX_HELD + ADMIN_MAX_CONNECTIONS,
};

enum supervisor_phase {
    SUPERVISOR_STARTING, /* until a first worker is ready */
    SUPERVISOR_RUNNING,
    SUPERVISOR_STOPPING, /* until the last worker has gone */
    SUPERVISOR_STOPPED,
};

struct supervisor {
    const struct supervisor_options *options;
    struct config *config;
    enum supervisor_phase phase;
    int exit_status;

    /* Each part uses only those before it, and reports to those after it by callbacks. */
    struct listener_list listeners;
    struct ledger ledger;
    struct clients clients;
    struct pool pool;
    struct admin admin;

    uv_loop_t loop;
    uv_signal_t signals[3];
    uv_timer_t watchdog, idle_timer;
};

static void close_listeners(struct supervisor *supervisor, bool admin)
{
    struct listener *listener;

    TAILQ_FOREACH(listener, &supervisor->listeners, link) {
        if (listener->is_admin == admin)
            listener_close(listener);
    }
}

static void finish_stopping(struct supervisor *supervisor)
{
    if (supervisor->phase != SUPERVISOR_STOPPING || !pool_is_empty(&supervisor->pool))
        return;

    /* With the last handle closed, the loop ends. */
    supervisor->phase = SUPERVISOR_STOPPED;
    close_listeners(supervisor, true);
    admin_close(&supervisor->admin);
    refusals_close_all();
    clients_close(&supervisor->clients);
    pool_close(&supervisor->pool);
    stderr_log_stop();
    uv_close((uv_handle_t *)&supervisor->watchdog, NULL);
    uv_close((uv_handle_t *)&supervisor->idle_timer, NULL);
    for (size_t i = 0; i < ARRAY_SIZE(supervisor->signals); i++)
        uv_close((uv_handle_t *)&supervisor->signals[i], NULL);
}

static void stop(struct supervisor *supervisor)
{
    struct error error;

    if (supervisor->phase > SUPERVISOR_RUNNING)
        return;
    supervisor->phase = SUPERVISOR_STOPPING;
    systemd_notify("STOPPING=1");
    close_listeners(supervisor, false);

    error_set(&error, ERROR_CANCELLED, NULL, "the daemon is stopping");
    clients_refuse_all(&supervisor->clients, CLIENT_HELD, &error);
    clients_refuse_all(&supervisor->clients, CLIENT_WAITING, &error);
    children_stop(&supervisor->pool.children);
    finish_stopping(supervisor);
}

static void on_stop_signal(uv_signal_t *handle, UNUSED int number)
{
    struct supervisor *supervisor = handle->loop->data;

    if (supervisor->phase <= SUPERVISOR_RUNNING) {
        log_info("stopping; jobs have %g s to finish",
                 (double)supervisor->config->stop_grace_ms / 1000);
        stop(supervisor);
        return;
    }
    log_info("stopping now");
    children_kill(&supervisor->pool.children);
}

static void on_idle(uv_timer_t *timer)
{
    struct supervisor *supervisor = timer->loop->data;

    if (supervisor->ledger.connections > 0)
        return;
    if (supervisor->options->exit_when_idle)
        stop(supervisor);
    else
        malloc_trim(0);
}

static void on_clients_decided(struct clients *clients)
{
    pool_balance(&CONTAINER_OF(clients, struct supervisor, clients)->pool);
}

static void on_client_ended(struct clients *clients)
{
    struct supervisor *supervisor = CONTAINER_OF(clients, struct supervisor, clients);
    uint64_t delay_ms = supervisor->options->exit_when_idle ? 0 : TRIM_DELAY_MS;

    uv_timer_start(&supervisor->idle_timer, on_idle, delay_ms, 0);
}

static void on_worker_ready(struct pool *pool)
{
    struct supervisor *supervisor = CONTAINER_OF(pool, struct supervisor, pool);

    if (supervisor->phase == SUPERVISOR_STARTING) {
        supervisor->phase = SUPERVISOR_RUNNING;
        systemd_notify("READY=1");
    }
}

static void on_worker_failed_to_start(struct pool *pool)
{
    struct supervisor *supervisor = CONTAINER_OF(pool, struct supervisor, pool);

    if (supervisor->phase == SUPERVISOR_STARTING) {
        supervisor->exit_status = EXIT_FAILURE;
        stop(supervisor);
    }
}

static void on_worker_gone(struct pool *pool)
{
    finish_stopping(CONTAINER_OF(pool, struct supervisor, pool));
}

static void init_parts(struct supervisor *supervisor)
{
    static const struct clients_callbacks clients_callbacks = {
        .decided = on_clients_decided,
        .ended = on_client_ended,
    };
    static const struct pool_callbacks pool_callbacks = {
        .worker_is_ready = on_worker_ready,
        .worker_failed_to_start = on_worker_failed_to_start,
        .worker_has_gone = on_worker_gone,
    };
    struct pool_options pool_options = {
        .confine = supervisor->options->confine,
        .debug_batches = supervisor->options->debug_batches,
        .keep_spares = !supervisor->options->exit_when_idle,
    };
    uv_loop_t *loop = &supervisor->loop;

    clients_init(&supervisor->clients, loop, &supervisor->ledger, &clients_callbacks);
    pool_init(&supervisor->pool, loop, &supervisor->clients, pool_options, &pool_callbacks);
    admin_init(&supervisor->admin, loop, &supervisor->ledger, &supervisor->pool);
}

/* Returns how many workers the descriptors are enough for. */
static uint64_t raise_descriptor_limit(void)
{
    struct rlimit limit = {0};

    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);

    /* Under a low limit, a flood of refusals may find none left. They then wait to be accepted. */
    uint64_t reserved = CLAMP(limit.rlim_cur / 2, OWN_FDS, RESERVED_FDS);
    return (limit.rlim_cur - MIN(reserved, limit.rlim_cur)) / FDS_PER_WORKER;
}

static bool is_listening_on(const struct supervisor *supervisor, const char *name)
{
    const struct listener *listener;

    TAILQ_FOREACH(listener, &supervisor->listeners, link) {
        if (!listener->is_admin && (!name || strcmp(listener->name, name) == 0))
            return true;
    }
    return false;
}

static void adopt_config(struct supervisor *supervisor)
{
    struct config *config = supervisor->config;
    uint64_t workers = raise_descriptor_limit();
    uint64_t room = workers - MIN(config->spare_workers, workers / 2);

    config_warn(config);
    if (room < config->total_connections) {
        log_info("the limit on open files leaves room for %" PRIu64 " connections", room);
        config->total_connections = room;
    }
    supervisor->ledger.max_memory_bytes = config->total_memory_bytes;
    clients_apply_config(&supervisor->clients, config);

    for (size_t i = 0; i < config->rule_count; i++) {
        const struct rule *rule = &config->rules[i];

        if (rule->socket && !is_listening_on(supervisor, rule->socket))
            log_warning("%s is for the socket %s, on which this daemon does not listen", rule->name,
                        rule->socket);
    }
}

static void on_reload_signal(uv_signal_t *handle, UNUSED int number)
{
    struct supervisor *supervisor = handle->loop->data;

    if (supervisor->phase > SUPERVISOR_RUNNING)
        return;

    struct config *config = config_load(&supervisor->options->config);
    if (!config) {
        log_error("the configuration was not reloaded; the old settings stay");
        return;
    }
    config_free(supervisor->config);
    supervisor->config = config;
    adopt_config(supervisor);
    log_info("reloaded the configuration");
    pool_apply_config(&supervisor->pool, config);
}

static bool open_listeners(struct supervisor *supervisor)
{
    const struct supervisor_options *options = supervisor->options;
    struct listener_list *list = &supervisor->listeners;
    const char *admin_socket = options->admin_socket;

    if (!listeners_adopt_activated(list))
        return false;
    for (size_t i = 0; i < options->socket_count; i++) {
        if (!listeners_create(list, options->sockets[i], false))
            return false;
    }
    if (TAILQ_EMPTY(list)) {
        admin_socket = admin_socket ?: DEFAULT_ADMIN_SOCKET;
        if (!listeners_create(list, DEFAULT_SOCKET, false))
            return false;
    }
    return !admin_socket || listeners_create(list, admin_socket, true);
}

static void on_accepted(struct listener *listener, int fd)
{
    struct supervisor *supervisor = listener->poll.loop->data;

    if (listener->is_admin)
        admin_accept(&supervisor->admin, fd);
    else
        client_arrive(&supervisor->clients, listener->name, fd);
}

static void start_handles(struct supervisor *supervisor)
{
    static const struct {
        int number;
        uv_signal_cb callback;
    } signals[ARRAY_SIZE(supervisor->signals)] = {
        {SIGTERM, on_stop_signal},
        {SIGINT, on_stop_signal},
        {SIGHUP, on_reload_signal},
    };
    uv_loop_t *loop = &supervisor->loop;
    struct listener *listener;

    for (size_t i = 0; i < ARRAY_SIZE(signals); i++) {
        uv_signal_init(loop, &supervisor->signals[i]);
        uv_signal_start(&supervisor->signals[i], signals[i].callback, signals[i].number);
    }
    TAILQ_FOREACH(listener, &supervisor->listeners, link) {
        listener_start(listener, loop, on_accepted);
        log_info("listening on %s%s", listener->name, listener->is_admin ? " (admin)" : "");
    }
    uv_timer_init(loop, &supervisor->watchdog);
    systemd_start_watchdog(&supervisor->watchdog);
    uv_timer_init(loop, &supervisor->idle_timer);
    if (supervisor->options->exit_when_idle)
        uv_timer_start(&supervisor->idle_timer, on_idle, SUPERVISOR_FIRST_CLIENT_MS, 0);
}

/* From the moment that a socket exists, a signal must not end the process and leave it behind. */
static void hold_signals(bool hold)
{
    sigset_t set;

    sigemptyset(&set);
    if (hold) {
        sigaddset(&set, SIGTERM);
        sigaddset(&set, SIGINT);
        sigaddset(&set, SIGHUP);
    }
    sigprocmask(SIG_SETMASK, &set, NULL);
}

static bool serve(struct supervisor *supervisor)
{
    hold_signals(true);
    if (!open_listeners(supervisor))
        return false;

    int result = uv_loop_init(&supervisor->loop);
    if (result < 0) {
        log_error("cannot make the loop: %s", uv_strerror(result));
        return false;
    }
    supervisor->loop.data = supervisor;
    stderr_log_start(&supervisor->loop);
    if (!supervisor->options->confine)
        log_warning("CONFINEMENT IS OFF: a client that breaks its worker gets all of this user's "
                    "rights");

    init_parts(supervisor);
    adopt_config(supervisor);
    start_handles(supervisor);
    hold_signals(false);
    pool_apply_config(&supervisor->pool, supervisor->config);
    uv_run(&supervisor->loop, UV_RUN_DEFAULT);
    uv_loop_close(&supervisor->loop);
    return true;
}

int supervisor_run(const struct supervisor_options *options)
{
    struct supervisor supervisor = {.options = options};

    signal(SIGPIPE, SIG_IGN);
    supervisor.config = config_load(&options->config);
    if (!supervisor.config)
        return EXIT_BAD_CONFIG;

    TAILQ_INIT(&supervisor.listeners);
    ledger_init(&supervisor.ledger);
    if (!serve(&supervisor))
        supervisor.exit_status = EXIT_FAILURE;
    ledger_finish(&supervisor.ledger);
    listeners_free(&supervisor.listeners);
    config_free(supervisor.config);
    return supervisor.exit_status;
}
