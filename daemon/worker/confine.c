#include "worker/confine.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "base/log.h"

/* All of these act on the process itself, or on descriptors that it already has. */
static const int always_allowed[] = {
    /* Descriptors */
    SCMP_SYS(read),
    SCMP_SYS(readv),
    SCMP_SYS(pread64),
    SCMP_SYS(preadv),
    SCMP_SYS(preadv2),
    SCMP_SYS(write),
    SCMP_SYS(writev),
    SCMP_SYS(pwrite64),
    SCMP_SYS(pwritev),
    SCMP_SYS(pwritev2),
    SCMP_SYS(recvfrom),
    SCMP_SYS(recvmsg),
    SCMP_SYS(sendmsg),
    SCMP_SYS(shutdown),
    SCMP_SYS(close),
    SCMP_SYS(dup),
    SCMP_SYS(lseek),
    SCMP_SYS(fstat),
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
    /* Memory */
    SCMP_SYS(brk),
    SCMP_SYS(munmap),
    SCMP_SYS(mremap),
    SCMP_SYS(madvise),
    /* Threads */
    SCMP_SYS(futex),
    SCMP_SYS(set_robust_list),
    SCMP_SYS(rseq),
    SCMP_SYS(sched_yield),
    SCMP_SYS(sched_getaffinity),
    SCMP_SYS(getpid),
    SCMP_SYS(gettid),
    SCMP_SYS(exit),
    SCMP_SYS(exit_group),
    /* Signals */
    SCMP_SYS(rt_sigaction),
    SCMP_SYS(rt_sigprocmask),
    SCMP_SYS(rt_sigreturn),
    SCMP_SYS(sigaltstack),
    SCMP_SYS(restart_syscall),
    /* Time and randomness */
    SCMP_SYS(clock_gettime),
    SCMP_SYS(clock_getres),
    SCMP_SYS(clock_nanosleep),
    SCMP_SYS(gettimeofday),
    SCMP_SYS(nanosleep),
    SCMP_SYS(getrandom),
};

/* The kernel reads only the low half of an int. */
#define INT_MASK UINT32_MAX

#define NAMESPACE_FLAGS                                                                           \
    (CLONE_NEWCGROUP | CLONE_NEWIPC | CLONE_NEWNET | CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWUSER | \
     CLONE_NEWUTS)

/* Allows a call if (its argument & mask) == value. */
struct condition {
    int call;
    unsigned argument;
    uint64_t mask, value;
};

static const struct condition sometimes_allowed[] = {
    /* No new code. */
    {SCMP_SYS(mmap), 2, PROT_EXEC, 0},
    {SCMP_SYS(mprotect), 2, PROT_EXEC, 0},
    /* Threads, but no processes. */
    {SCMP_SYS(clone), 0, CLONE_THREAD | NAMESPACE_FLAGS, CLONE_THREAD},
    {SCMP_SYS(prctl), 0, INT_MASK, PR_SET_NAME},
    /* Reading a limit, for the size of a thread's stack. */
    {SCMP_SYS(prlimit64), 2, UINT64_MAX, 0},
    /* glibc's fstat(). A filter cannot see whether the path is really empty. */
    {SCMP_SYS(newfstatat), 3, AT_EMPTY_PATH, AT_EMPTY_PATH},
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

static int allow_if(scmp_filter_ctx filter, struct condition condition)
{
    return seccomp_rule_add(
        filter, SCMP_ACT_ALLOW, condition.call, 1,
        SCMP_CMP(condition.argument, SCMP_CMP_MASKED_EQ, condition.mask, condition.value));
}

static int add_rules(scmp_filter_ctx filter, const unsigned long *ioctls, size_t ioctl_count)
{
    /* clone3's flags are out of a filter's sight, and glibc falls back to clone. */
    int result = seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), SCMP_SYS(clone3), 0);

    for (size_t i = 0; i < ARRAY_SIZE(always_allowed) && result == 0; i++)
        result = seccomp_rule_add(filter, SCMP_ACT_ALLOW, always_allowed[i], 0);
    for (size_t i = 0; i < ARRAY_SIZE(sometimes_allowed) && result == 0; i++)
        result = allow_if(filter, sometimes_allowed[i]);
    for (size_t i = 0; i < ioctl_count && result == 0; i++)
        result = allow_if(filter,
                          (struct condition){SCMP_SYS(ioctl), 1, INT_MASK, ioctls[i] & INT_MASK});

    /* abort() signals its own process. */
    return result ?: allow_if(filter, (struct condition){SCMP_SYS(tgkill), 0, INT_MASK, getpid()});
}

DEFINE_CLEANUP(scmp_filter_ctx, seccomp_release)

/* Other calls fail, and do not kill: libraries probe for files and for io_uring, and cope. */
static bool load_filter(const unsigned long *ioctls, size_t ioctl_count)
{
    CLEANUP(seccomp_release) scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(EPERM));
    int result = filter ? 0 : -ENOMEM;

    result = result ?: seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_KILL_PROCESS);
    result = result ?: seccomp_attr_set(filter, SCMP_FLTATR_CTL_TSYNC, true);
    result = result ?: seccomp_attr_set(filter, SCMP_FLTATR_API_SYSRAWRC, true);
    result = result ?: add_rules(filter, ioctls, ioctl_count);
    result = result ?: seccomp_load(filter);
    errno = -result;
    return result == 0;
}

/* There is no limit on address space or file size: buffers are mapped, and clients' files are
 * written. Leases bound memory instead. */
static bool lower_limits(void)
{
    static const struct {
        int resource;
        rlim_t most;
    } limits[] = {
        {RLIMIT_CORE, 0},     {RLIMIT_NOFILE, CONFINED_MAX_FDS},
        {RLIMIT_MSGQUEUE, 0}, {RLIMIT_RTPRIO, 0},
        {RLIMIT_MEMLOCK, 0},
    };

    for (size_t i = 0; i < ARRAY_SIZE(limits); i++) {
        struct rlimit limit;

        if (getrlimit(limits[i].resource, &limit) < 0)
            return false;
        limit.rlim_cur = limit.rlim_max = MIN(limit.rlim_max, limits[i].most);
        if (setrlimit(limits[i].resource, &limit) < 0)
            return false;
    }
    return true;
}

/* The kernel drivers ask for CAP_SYS_NICE before they give a high priority. */
static bool drop_capabilities(void)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct had[_LINUX_CAPABILITY_U32S_3] = {0};
    struct __user_cap_data_struct kept[_LINUX_CAPABILITY_U32S_3] = {0};
    unsigned word = CAP_TO_INDEX(CAP_SYS_NICE);

    if (syscall(SYS_capget, &header, had) < 0)
        return false;
    kept[word].effective = kept[word].permitted = had[word].effective & CAP_TO_MASK(CAP_SYS_NICE);
    return syscall(SYS_capset, &header, kept) == 0;
}

static bool step(bool done, const char *what)
{
    if (!done)
        log_error("cannot confine a worker: %s: %m", what);
    return done;
}

bool confine(const unsigned long *ioctls, size_t ioctl_count)
{
    return step(lower_limits(), "lowering its resource limits") &&
           step(drop_capabilities(), "dropping its capabilities") &&
           step(prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) == 0, "making it undumpable") &&
           step(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0, "giving up new privileges") &&
           step(load_filter(ioctls, ioctl_count), "loading its seccomp filter");
}
