/* Who is at the other end of a socket, as the kernel saw it at connect(). */
#pragma once

#include <sys/types.h>

#include "base/macro.h"

struct peer {
    const char *socket; /* the listener's name, which lasts as long as the daemon */
    pid_t pid;
    uid_t uid;
    gid_t *groups; /* the primary one too */
    size_t group_count;
};

/* Sets errno on failure. */
bool peer_read(struct peer *peer, int fd, const char *socket);
void peer_finish(struct peer *peer);

bool peer_is_in_group(const struct peer *peer, gid_t group);
