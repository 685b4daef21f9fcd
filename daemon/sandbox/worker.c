#include "sandbox/worker.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "sandbox/confine.h"

static const int always_allowed[] = {
    /* Descriptors */
    SCMP_SYS(preadv),
    SCMP_SYS(preadv2),
    SCMP_SYS(pwrite64),
    SCMP_SYS(pwritev),
    SCMP_SYS(pwritev2),
    SCMP_SYS(recvfrom),
    SCMP_SYS(shutdown),
    SCMP_SYS(dup),
    SCMP_SYS(fstatfs),
    SCMP_SYS(ftruncate),
    SCMP_SYS(fallocate),
    SCMP_SYS(memfd_create),
    SCMP_SYS(pipe2),
    /* The loop */
    SCMP_SYS(epoll_create1),
    SCMP_SYS(epoll_ctl),
    SCMP_SYS(epoll_wait),
    SCMP_SYS(epoll_pwait),
    SCMP_SYS(epoll_pwait2),
    SCMP_SYS(poll),
    SCMP_SYS(ppoll),
    SCMP_SYS(eventfd2),
    SCMP_SYS(timerfd_create),
    SCMP_SYS(timerfd_settime),
};

static const struct condition sometimes_allowed[] = {
    /* No new code. */
    {SCMP_SYS(mmap), 2, PROT_EXEC, 0},
    {SCMP_SYS(prctl), 0, INT_MASK, PR_SET_NAME},
    /* send(), which has no address. */
    {SCMP_SYS(sendto), 4, UINT64_MAX, 0},
    /* Not F_SETOWN or F_SETLEASE, which lead to signals, and no locks. */
    {SCMP_SYS(fcntl), 1, INT_MASK, F_GETFD},
    {SCMP_SYS(fcntl), 1, INT_MASK, F_SETFD},
    {SCMP_SYS(fcntl), 1, INT_MASK, F_GETFL},
    {SCMP_SYS(fcntl), 1, INT_MASK, F_DUPFD_CLOEXEC},
    {SCMP_SYS(fcntl), 1, INT_MASK, F_GET_SEALS},
    {SCMP_SYS(fcntl), 1, INT_MASK, F_ADD_SEALS},
    /* libuv makes each descriptor that it polls non-blocking. */
    {SCMP_SYS(ioctl), 1, INT_MASK, FIONBIO},
};

/* The kernel drivers ask for CAP_SYS_NICE before they give a high priority. */
bool sandbox_worker(const unsigned long *ioctls, size_t ioctl_count)
{
    struct filter filter = filter_new();

    FILTER_ALLOW(&filter, always_allowed);
    FILTER_ALLOW_IF(&filter, sometimes_allowed);
    for (size_t i = 0; i < ioctl_count; i++)
        filter_allow_if(&filter, &(struct condition){SCMP_SYS(ioctl), 1, INT_MASK, ioctls[i]}, 1);
    return confine("a worker", &filter, 1U << CAP_SYS_NICE, NULL);
}
