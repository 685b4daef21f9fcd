/* SPDX-License-Identifier: MIT */
#include "sandbox/compiler.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/landlock.h>
#include <linux/seccomp.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "base/log.h"
#include "sandbox/confine.h"

static const char *const system_libraries[] = {
    "/etc/ld.so.cache", "/lib",           "/lib64",           "/usr/lib",
    "/usr/lib64",       "/usr/local/lib", "/usr/local/lib64",
};

bool sandbox_ocloc_is_possible(const char **missing)
{
    uint32_t action = SECCOMP_RET_USER_NOTIF;

    if (syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION) < 1)
        *missing = "Landlock, of Linux 5.13 and later, enabled by lsm= on its command line";
    else if (syscall(SYS_seccomp, SECCOMP_GET_ACTION_AVAIL, 0, &action) < 0)
        *missing = "seccomp's user notification";
    else
        return true;
    return false;
}

/* A path that does not exist needs no rule. */
static bool let_read(int ruleset, const char *path)
{
    CLEANUP(close) int fd = open(path, O_PATH | O_CLOEXEC);
    struct landlock_path_beneath_attr rule = {
        .allowed_access = LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_EXECUTE,
        .parent_fd = fd,
    };

    if (fd < 0)
        return errno == ENOENT;
    return syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0) == 0;
}

static bool restrict_files(const char *ocloc, const char *libraries)
{
    /* All the rights of Landlock's first version. Later ones are for calls that the filter fails.
     */
    struct landlock_ruleset_attr rights = {.handled_access_fs =
                                               2 * LANDLOCK_ACCESS_FS_MAKE_SYM - 1};
    CLEANUP(close) int ruleset = syscall(SYS_landlock_create_ruleset, &rights, sizeof rights, 0);

    if (ruleset < 0)
        return false;
    for (size_t i = 0; i < ARRAY_SIZE(system_libraries); i++) {
        if (!let_read(ruleset, system_libraries[i]))
            return false;
    }
    return let_read(ruleset, ocloc) && let_read(ruleset, libraries) &&
           prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           syscall(SYS_landlock_restrict_self, ruleset, 0) == 0;
}

bool sandbox_ocloc(const char *ocloc, const char *libraries, int *listener)
{
    static const int always_allowed[] = {
        SCMP_SYS(execve),  SCMP_SYS(arch_prctl), SCMP_SYS(set_tid_address),
        SCMP_SYS(sysinfo), SCMP_SYS(getcwd),     SCMP_SYS(ftruncate),
    };
    /* Shared memory would escape the count of what it uses. */
    static const struct condition sometimes_allowed[] = {{SCMP_SYS(mmap), 3, MAP_SHARED, 0}};

    if (!restrict_files(ocloc, libraries)) {
        log_error("cannot confine ocloc: applying Landlock: %m");
        return false;
    }

    struct filter filter = filter_new();
    FILTER_ALLOW(&filter, always_allowed);
    FILTER_ALLOW_IF(&filter, sometimes_allowed);
    /* That is how it finds a free name for a temporary file. */
    filter_fail(&filter, SCMP_SYS(access), ENOENT);
    filter_refer(&filter, (struct condition){.call = SCMP_SYS(openat)});
    filter_refer(&filter, (struct condition){SCMP_SYS(newfstatat), 3, AT_EMPTY_PATH, 0});
    return confine("ocloc", &filter, 0, listener);
}

bool sandbox_compiler(pid_t ocloc)
{
    static const int always_allowed[] = {
        SCMP_SYS(pwrite64),
        SCMP_SYS(memfd_create),
        SCMP_SYS(poll),
        SCMP_SYS(ppoll),
    };
    const struct condition sometimes_allowed[] = {
        {SCMP_SYS(mmap), 2, PROT_EXEC, 0},
        {SCMP_SYS(sendto), 4, UINT64_MAX, 0},
        {SCMP_SYS(ioctl), 1, INT_MASK, SECCOMP_IOCTL_NOTIF_RECV},
        {SCMP_SYS(ioctl), 1, INT_MASK, SECCOMP_IOCTL_NOTIF_SEND},
        {SCMP_SYS(ioctl), 1, INT_MASK, SECCOMP_IOCTL_NOTIF_ADDFD},
        {SCMP_SYS(process_vm_readv), 0, INT_MASK, ocloc},
        {SCMP_SYS(process_vm_writev), 0, INT_MASK, ocloc},
        {SCMP_SYS(wait4), 0, INT_MASK, ocloc},
        /* This takes a pidfd. The process has one, and cannot make another. */
        {.call = SCMP_SYS(pidfd_send_signal)},
    };
    struct filter filter = filter_new();

    FILTER_ALLOW(&filter, always_allowed);
    FILTER_ALLOW_IF(&filter, sometimes_allowed);
    return confine("a compiler", &filter, 0, NULL);
}
