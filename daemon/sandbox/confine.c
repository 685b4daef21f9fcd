/* SPDX-License-Identifier: MIT */
#include "sandbox/confine.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <sched.h>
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
    SCMP_SYS(write),
    SCMP_SYS(writev),
    SCMP_SYS(recvmsg),
    SCMP_SYS(sendmsg),
    SCMP_SYS(close),
    SCMP_SYS(lseek),
    SCMP_SYS(fstat),
    /* Memory */
    SCMP_SYS(brk),
    SCMP_SYS(munmap),
    SCMP_SYS(mremap),
    SCMP_SYS(madvise),
    /* Threads */
    SCMP_SYS(futex),
    SCMP_SYS(set_robust_list),
    SCMP_SYS(rseq),
    SCMP_SYS(getcpu),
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

#define NAMESPACE_FLAGS                                                                           \
    (CLONE_NEWCGROUP | CLONE_NEWIPC | CLONE_NEWNET | CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWUSER | \
     CLONE_NEWUTS)

static const struct condition sometimes_allowed[] = {
    /* Threads, but no processes. */
    {SCMP_SYS(clone), 0, CLONE_THREAD | NAMESPACE_FLAGS, CLONE_THREAD},
    /* Reading a limit, for the size of a thread's stack. */
    {SCMP_SYS(prlimit64), 2, UINT64_MAX, 0},
    /* glibc's fstat(). A filter cannot see whether the path is really empty. */
    {SCMP_SYS(newfstatat), 3, AT_EMPTY_PATH, AT_EMPTY_PATH},
    /* No new code. */
    {SCMP_SYS(mprotect), 2, PROT_EXEC, 0},
};

static void add_rule(struct filter *filter, uint32_t action, struct condition condition)
{
    if (filter->result == 0)
        filter->result =
            seccomp_rule_add(filter->rules, action, condition.call, !!condition.mask,
                             SCMP_CMP(condition.argument, SCMP_CMP_MASKED_EQ, condition.mask,
                                      condition.value & condition.mask));
}

void filter_allow(struct filter *filter, const int *calls, size_t count)
{
    for (size_t i = 0; i < count; i++)
        add_rule(filter, SCMP_ACT_ALLOW, (struct condition){.call = calls[i]});
}

void filter_allow_if(struct filter *filter, const struct condition *conditions, size_t count)
{
    for (size_t i = 0; i < count; i++)
        add_rule(filter, SCMP_ACT_ALLOW, conditions[i]);
}

void filter_fail(struct filter *filter, int call, int number)
{
    add_rule(filter, SCMP_ACT_ERRNO(number), (struct condition){.call = call});
}

void filter_refer(struct filter *filter, struct condition condition)
{
    add_rule(filter, SCMP_ACT_NOTIFY, condition);
}

struct filter filter_new(void)
{
    struct filter filter = {.rules = seccomp_init(SCMP_ACT_ERRNO(EPERM))};

    filter.result = filter.rules ? 0 : -ENOMEM;
    FILTER_ALLOW(&filter, always_allowed);
    FILTER_ALLOW_IF(&filter, sometimes_allowed);
    /* clone3's flags are out of a filter's sight, and glibc falls back to clone. */
    filter_fail(&filter, SCMP_SYS(clone3), ENOSYS);
    /* abort() signals its own process. */
    add_rule(&filter, SCMP_ACT_ALLOW, (struct condition){SCMP_SYS(tgkill), 0, INT_MASK, getpid()});
    return filter;
}

static bool load_filter(const struct filter *filter, int *listener)
{
    scmp_filter_ctx rules = filter->rules;
    int result = filter->result;

    result = result ?: seccomp_attr_set(rules, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_KILL_PROCESS);
    result = result ?: seccomp_attr_set(rules, SCMP_FLTATR_CTL_TSYNC, true);
    result = result ?: seccomp_attr_set(rules, SCMP_FLTATR_API_SYSRAWRC, true);
    result = result ?: seccomp_load(rules);
    if (result == 0 && listener)
        *listener = seccomp_notify_fd(rules);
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

static bool drop_capabilities(uint32_t kept_mask)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct had[_LINUX_CAPABILITY_U32S_3] = {0};
    struct __user_cap_data_struct kept[_LINUX_CAPABILITY_U32S_3] = {0};

    if (syscall(SYS_capget, &header, had) < 0)
        return false;
    kept[0].effective = kept[0].permitted = had[0].effective & kept_mask;
    return syscall(SYS_capset, &header, kept) == 0;
}

static bool step(bool done, const char *role, const char *what)
{
    if (!done)
        log_error("cannot confine %s: %s: %m", role, what);
    return done;
}

bool confine(const char *role, struct filter *filter, uint32_t kept_capabilities, int *listener)
{
    bool done =
        step(lower_limits(), role, "lowering its resource limits") &&
        step(drop_capabilities(kept_capabilities), role, "dropping its capabilities") &&
        step(prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) == 0, role, "making it undumpable") &&
        step(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0, role, "giving up new privileges") &&
        step(load_filter(filter, listener), role, "loading its seccomp filter");

    seccomp_release(filter->rules);
    return done;
}
