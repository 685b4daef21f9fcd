#include "supervisor/client.h"

#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

#include "base/alloc.h"
#include "proto/varlink.h"
#include "supervisor/discard.h"
#include "supervisor/refusal.h"

enum {
    LOG_BURST_REFUSALS = 10
};

enum verdict {
    VERDICT_ADMIT,
    VERDICT_FULL, /* for now */
    VERDICT_REFUSE,
};

void client_log(const struct client *client, enum log_level level, const char *event,
                const char *format, ...)
{
    if (level > log_get_level())
        return;

    char message[LOG_MAX_MESSAGE_BYTES], id[24], uid[16], pid[16], worker_pid[16];
    const struct log_field fields[] = {
        {"ZEBIND_EVENT", event},
        {"ZEBIND_CONNECTION", id},
        {"ZEBIND_SOCKET", client->peer.socket},
        {"ZEBIND_CLIENT_UID", uid},
        {"ZEBIND_CLIENT_PID", pid},
        {client->worker_pid ? "ZEBIND_WORKER_PID" : NULL, worker_pid},
        {0},
    };
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    snprintf(id, sizeof id, "%" PRIu64, client->id);
    snprintf(uid, sizeof uid, "%u", client->peer.uid);
    snprintf(pid, sizeof pid, "%d", client->peer.pid);
    snprintf(worker_pid, sizeof worker_pid, "%d", client->worker_pid);
    log_with_fields(level, fields, "connection %s (uid %s, pid %s): %s", id, uid, pid, message);
}

static void enlist(struct client *client, enum client_state state)
{
    struct clients *clients = client->clients;
    bool admitted = state != CLIENT_HELD;

    client->state = state;
    TAILQ_INSERT_TAIL(&clients->lists[state], client, link);
    clients->counts[state]++;
    client->account->connections += admitted;
    clients->ledger->connections += admitted;
}

static void delist(struct client *client)
{
    struct clients *clients = client->clients;
    bool admitted = client->state != CLIENT_HELD;

    TAILQ_REMOVE(&clients->lists[client->state], client, link);
    clients->counts[client->state]--;
    client->account->connections -= admitted;
    clients->ledger->connections -= admitted;
}

void client_set_state(struct client *client, enum client_state state)
{
    delist(client);
    enlist(client, state);
}

static void client_free(struct client *client)
{
    delist(client);
    lease_shrink(&client->lease, 0);
    client->account->references--;
    if (client->fd >= 0)
        discard_socket(client->fd);
    peer_finish(&client->peer);
    free(client);
}

static void refuse(struct client *client, const struct error *error)
{
    uv_loop_t *loop = client->clients->loop;
    struct writer reply = {0};

    client->account->refused++;
    if (rate_limit_allows(&client->account->log_limit, uv_now(loop), LOG_BURST_REFUSALS,
                          "refusals of one tenant"))
        client_log(client, LOG_LEVEL_WARNING, "refused", "refused: %s", error->message);
    varlink_write_error(&reply, error);
    refusal_send(loop, take_fd(&client->fd), &reply);
    client_free(client);
}

void clients_refuse_all(struct clients *clients, enum client_state state, const struct error *error)
{
    struct client *client = TAILQ_FIRST(&clients->lists[state]), *next;

    for (; client; client = next) {
        next = TAILQ_NEXT(client, link);
        refuse(client, error);
    }
}

static enum verdict judge(const struct client *client, struct error *error)
{
    const struct clients *clients = client->clients;
    const struct policy *policy = &client->policy;
    uint64_t suspension_ms = account_suspension_ms(client->account, uv_now(clients->loop));

    if (!policy->allow) {
        error_set(error, ERROR_LIMIT_EXCEEDED, "access",
                  "the daemon's configuration does not let uid %u use this socket",
                  client->peer.uid);
        return VERDICT_REFUSE;
    }
    if (suspension_ms) {
        error_set(error, ERROR_LIMIT_EXCEEDED, "strikes",
                  "this tenant has reached its limit of %" PRIu64
                  " hangs and crashes; it may connect again in %" PRIu64 " s",
                  policy->strikes, div_round_up(suspension_ms, 1000));
        return VERDICT_REFUSE;
    }
    if (client->account->connections >= policy->connections) {
        error_set(error, ERROR_LIMIT_EXCEEDED, "connections",
                  "this tenant has reached its limit of %" PRIu64 " connections",
                  policy->connections);
        return VERDICT_FULL;
    }
    if (clients->ledger->connections >= clients->config->total_connections) {
        error_set(error, ERROR_LIMIT_EXCEEDED, "connections",
                  "the daemon has reached its limit of %" PRIu64 " connections",
                  clients->config->total_connections);
        return VERDICT_FULL;
    }
    return VERDICT_ADMIT;
}

static void decide(struct client *client)
{
    struct clients *clients = client->clients;
    struct error error;
    enum verdict verdict = judge(client, &error);
    bool may_wait = clients->counts[CLIENT_HELD] <= CLIENT_MAX_HELD &&
                    uv_now(clients->loop) < client->arrival_ms + CLIENT_HOLD_MS;

    if (verdict == VERDICT_ADMIT) {
        client->account->admitted++;
        client_set_state(client, CLIENT_WAITING);
        client_log(client, LOG_LEVEL_DEBUG, "admitted", "admitted on %s", client->peer.socket);
    } else if (verdict == VERDICT_REFUSE || !may_wait) {
        refuse(client, &error);
    }
}

static void on_hold_timer(uv_timer_t *timer);

static void decide_held(struct clients *clients)
{
    struct client *client = TAILQ_FIRST(&clients->lists[CLIENT_HELD]), *next;

    for (; client; client = next) {
        next = TAILQ_NEXT(client, link);
        decide(client);
    }
    if (clients->counts[CLIENT_HELD] && !uv_is_active((uv_handle_t *)&clients->hold_timer))
        uv_timer_start(&clients->hold_timer, on_hold_timer, CLIENT_HOLD_MS, 0);
}

static void on_hold_timer(uv_timer_t *timer)
{
    struct clients *clients = CONTAINER_OF(timer, struct clients, hold_timer);

    decide_held(clients);
    clients->callbacks->decided(clients);
}

static void apply_rule(struct client *client, const struct rule *rule)
{
    struct policy policy = config_policy(client->clients->config, rule);

    /* One that would no longer be let in is not rewarded with the higher limits of the defaults. */
    if (!policy.allow && client->state != CLIENT_HELD) {
        policy.memory_bytes = MIN(policy.memory_bytes, client->policy.memory_bytes);
        policy.run_time_ms = MIN(policy.run_time_ms, client->policy.run_time_ms);
        policy.default_run_time_ms = MIN(policy.default_run_time_ms, policy.run_time_ms);
        policy.weight = MIN(policy.weight, client->policy.weight);
    }
    client->policy = client->account->policy = policy;
    client->lease.limit_bytes = policy.memory_bytes;
    memcpy(client->account->rule_name, rule->name, sizeof rule->name);
}

void client_arrive(struct clients *clients, const char *socket, int fd)
{
    struct peer peer;

    if (!peer_read(&peer, fd, socket)) {
        log_warning("cannot read the credentials of a client on %s: %m", socket);
        discard_socket(fd);
        return;
    }

    struct client *client = XNEW(struct client);
    struct account *account = ledger_open_account(clients->ledger, &peer);

    *client = (struct client){
        .clients = clients,
        .id = ++clients->last_id,
        .arrival_ms = uv_now(clients->loop),
        .fd = fd,
        .peer = peer,
        .account = account,
        .lease = {.ledger = clients->ledger, .account = account},
    };
    apply_rule(client, config_match(clients->config, &peer));
    enlist(client, CLIENT_HELD);
    decide_held(clients);
    clients->callbacks->decided(clients);
}

void client_end(struct client *client)
{
    struct clients *clients = client->clients;

    client_log(client, LOG_LEVEL_DEBUG, "ended", "ended");
    client_free(client);
    decide_held(clients);
    clients->callbacks->ended(clients);
}

void clients_apply_config(struct clients *clients, const struct config *config)
{
    clients->config = config;
    for (size_t state = 0; state < CLIENT_STATE_COUNT; state++) {
        struct client *client;

        TAILQ_FOREACH(client, &clients->lists[state], link)
            apply_rule(client, config_match(config, &client->peer));
    }
}

void clients_init(struct clients *clients, uv_loop_t *loop, struct ledger *ledger,
                  const struct clients_callbacks *callbacks)
{
    *clients = (struct clients){.callbacks = callbacks, .loop = loop, .ledger = ledger};
    for (size_t state = 0; state < CLIENT_STATE_COUNT; state++)
        TAILQ_INIT(&clients->lists[state]);
    uv_timer_init(loop, &clients->hold_timer);
}

void clients_close(struct clients *clients)
{
    uv_close((uv_handle_t *)&clients->hold_timer, NULL);
}
