#include "proto/control.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>

union one_descriptor {
    struct cmsghdr header;
    char space[CMSG_SPACE(sizeof(int))];
};

bool control_send(int socket, struct control_packet packet, int fd)
{
    struct iovec part = {&packet, sizeof packet};
    struct msghdr message = {.msg_iov = &part, .msg_iovlen = 1};
    union one_descriptor rights = {.space = {0}};

    if (fd >= 0) {
        rights.header.cmsg_len = CMSG_LEN(sizeof fd);
        rights.header.cmsg_level = SOL_SOCKET;
        rights.header.cmsg_type = SCM_RIGHTS;
        memcpy(CMSG_DATA(&rights.header), &fd, sizeof fd);
        message.msg_control = &rights;
        message.msg_controllen = sizeof rights;
    }
    return TEMP_FAILURE_RETRY(sendmsg(socket, &message, MSG_NOSIGNAL)) == sizeof packet;
}

bool control_receive(int socket, struct control_packet *packet, int *fd)
{
    struct iovec part = {packet, sizeof *packet};
    union one_descriptor rights;
    /* Given no room for descriptors, the kernel drops them. */
    struct msghdr message = {
        .msg_iov = &part,
        .msg_iovlen = 1,
        .msg_control = fd ? &rights : NULL,
        .msg_controllen = fd ? sizeof rights : 0,
    };
    ssize_t size = TEMP_FAILURE_RETRY(recvmsg(socket, &message, MSG_CMSG_CLOEXEC));

    if (size < 0)
        return false;
    if (size != sizeof *packet || (message.msg_flags & MSG_TRUNC)) {
        errno = size == 0 ? EPIPE : EBADMSG;
        return false;
    }
    if (fd) {
        *fd = -1;
        if (CMSG_FIRSTHDR(&message))
            memcpy(fd, CMSG_DATA(&rights.header), sizeof *fd);
    }
    return true;
}
