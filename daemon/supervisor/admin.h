/* The admin socket's connections, which speak io.zebind.admin. */
#pragma once

#include "supervisor/pool.h"

enum {
    ADMIN_MAX_CONNECTIONS = 32
};

struct admin {
    uv_loop_t *loop;
    const struct ledger *ledger;
    struct pool *pool;
    uint64_t start_ms;

    TAILQ_HEAD(, admin_connection) connections;
    size_t count;
};

void admin_init(struct admin *admin, uv_loop_t *loop, const struct ledger *ledger,
                struct pool *pool);
void admin_close(struct admin *admin);

/* Takes over `fd`. */
void admin_accept(struct admin *admin, int fd);
