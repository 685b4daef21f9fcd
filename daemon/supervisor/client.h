/* A connection, from accept() to the end of its worker; and admission. */
#pragma once

#include <uv.h>

#include "base/error.h"
#include "supervisor/ledger.h"

struct clients;

enum {
    /* A closed connection counts until its worker has gone. So a client at a limit waits this long
     * before it is refused, in case it only came back too quickly. */
    CLIENT_HOLD_MS = 250,
    CLIENT_MAX_HELD = 32,
};

enum client_state {
    CLIENT_HELD,    /* at a limit */
    CLIENT_WAITING, /* admitted; for a worker */
    CLIENT_SERVED,
    CLIENT_STATE_COUNT
};

struct client {
    TAILQ_ENTRY(client) link;
    struct clients *clients;
    enum client_state state;
    uint64_t id;
    uint64_t arrival_ms;
    int fd; /* until a worker has confirmed that it has the socket */
    pid_t worker_pid;

    struct peer peer;
    struct account *account;
    struct policy policy;
    struct lease lease;
};

TAILQ_HEAD(client_list, client);

struct clients_callbacks {
    void (*decided)(struct clients *clients); /* some may have begun to wait for a worker */
    void (*ended)(struct clients *clients);
};

struct clients {
    const struct clients_callbacks *callbacks;
    uv_loop_t *loop;
    struct ledger *ledger;
    const struct config *config;

    struct client_list lists[CLIENT_STATE_COUNT]; /* each in order of entry */
    size_t counts[CLIENT_STATE_COUNT];
    uint64_t last_id;
    uv_timer_t hold_timer;
};

/* No client may arrive before clients_apply_config(). */
void clients_init(struct clients *clients, uv_loop_t *loop, struct ledger *ledger,
                  const struct clients_callbacks *callbacks);
void clients_close(struct clients *clients);

/* Takes over `fd`, and admits, holds or refuses it. */
void client_arrive(struct clients *clients, const char *socket, int fd);

void client_set_state(struct client *client, enum client_state state);
void client_end(struct client *client);

/* Gives this answer to every client in a state before CLIENT_SERVED. */
void clients_refuse_all(struct clients *clients, enum client_state state,
                        const struct error *error);

/* Borrows `config` until the next call. A client that would no longer be let in keeps its
 * connection, under the lower of its old and new limits. */
void clients_apply_config(struct clients *clients, const struct config *config);

/* Logs with the client's identity, in the text and as fields. `event` is for scripts. */
void client_log(const struct client *client, enum log_level level, const char *event,
                const char *format, ...) PRINTF_LIKE(4);
