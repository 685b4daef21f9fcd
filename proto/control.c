#include "proto/control.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#include "base/log.h"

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

static off_t routine_offset(uint64_t product)
{
    return (off_t)(product * (sizeof(struct control_routine) + CONTROL_MAX_ROUTINE_BYTES));
}

static off_t code_offset(uint64_t product)
{
    return routine_offset(product) + (off_t)sizeof(struct control_routine);
}

bool control_write_routine(int fd, uint64_t product, const struct control_routine *routine,
                           const void *code)
{
    const ssize_t size = (ssize_t)routine->code_bytes;

    return pwrite(fd, code, size, code_offset(product)) == size &&
           pwrite(fd, routine, sizeof *routine, routine_offset(product)) == sizeof *routine;
}

bool control_read_routine(int fd, uint64_t product, struct control_routine *routine, void *code)
{
    if (pread(fd, routine, sizeof *routine, routine_offset(product)) != sizeof *routine)
        return false;

    const ssize_t size = (ssize_t)routine->code_bytes;
    return size && (!code || pread(fd, code, size, code_offset(product)) == size);
}

static void log_to_supervisor(enum log_level level, UNUSED const struct log_field *fields,
                              const char *message)
{
    dprintf(STDERR_FILENO, CONTROL_LOG_PREFIX "%s\n", level, message);
}

static struct control_page *map_page(void)
{
    CLEANUP(close) int fd = CONTROL_PAGE_FD;
    void *page = mmap(NULL, sizeof(struct control_page), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

    return page == MAP_FAILED ? NULL : page;
}

/* When the machine runs out of memory, one child is a smaller loss than the daemon. */
static void volunteer_for_oom_kill(void)
{
    static const char score[] = "500";
    CLEANUP(close) int fd = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);

    if (fd < 0 || write(fd, score, strlen(score)) < 0)
        log_debug("cannot raise the OOM score: %m");
}

struct control_page *control_attach(const char *name)
{
    struct control_page *page = map_page();

    if (!page) {
        log_error("only zebind itself can start %s", name);
        return NULL;
    }
    log_set_level(page->setup.log_level);
    log_set_sink(log_to_supervisor);
    prctl(PR_SET_NAME, name);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    volunteer_for_oom_kill();
    signal(SIGHUP, SIG_IGN);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    return page;
}
