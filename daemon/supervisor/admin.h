/* The admin socket's connections, which speak io.zebind.admin. */
#pragma once

#include <sys/queue.h>

#include "base/macro.h"

struct supervisor;

enum {
    ADMIN_MAX_CONNECTIONS = 32
};

struct admin {
    TAILQ_HEAD(, admin_connection) connections;
    size_t count;
};

void admin_init(struct supervisor *supervisor);
void admin_close(struct supervisor *supervisor);

/* Takes over `fd`. */
void admin_accept(struct supervisor *supervisor, int fd);
