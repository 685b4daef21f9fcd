#include "supervisor/peer.h"

#include <errno.h>
#include <sys/socket.h>

#include "base/alloc.h"

bool peer_read(struct peer *peer, int fd, const char *socket)
{
    struct ucred credentials;
    socklen_t size = sizeof credentials, groups_size = 0;

    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &credentials, &size) < 0)
        return false;
    if (getsockopt(fd, SOL_SOCKET, SO_PEERGROUPS, NULL, &groups_size) < 0 && errno != ERANGE)
        return false;

    size_t count = 1 + groups_size / sizeof(gid_t);
    CLEANUP(free) gid_t *groups = XNEW_ARRAY(gid_t, count);

    groups[0] = credentials.gid;
    if (groups_size && getsockopt(fd, SOL_SOCKET, SO_PEERGROUPS, groups + 1, &groups_size) < 0)
        return false;
    *peer = (struct peer){socket, credentials.pid, credentials.uid, TAKE_POINTER(groups), count};
    return true;
}

void peer_finish(struct peer *peer)
{
    free(peer->groups);
}

bool peer_is_in_group(const struct peer *peer, gid_t group)
{
    for (size_t i = 0; i < peer->group_count; i++) {
        if (peer->groups[i] == group)
            return true;
    }
    return false;
}
