/* SPDX-License-Identifier: MIT */
#include "compiler/trap.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/seccomp.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <xxhash.h>

/* It fails only if ocloc has died, which is noticed elsewhere. */
static void answer(const struct trap *trap, struct seccomp_notif_resp response)
{
    response.id = trap->id;
    ioctl(trap->listener, SECCOMP_IOCTL_NOTIF_SEND, &response);
}

void trap_let_through(const struct trap *trap)
{
    answer(trap, (struct seccomp_notif_resp){.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE});
}

void trap_fail(const struct trap *trap, int number)
{
    answer(trap, (struct seccomp_notif_resp){.error = -number});
}

static struct iovec in_ocloc(uint64_t address, size_t size)
{
    return (struct iovec){(void *)(uintptr_t)address, size}; // NOLINT(performance-no-int-to-ptr)
}

/* The next page may not be mapped, and the kernel promises only whole pieces. */
static bool read_path(struct trap *trap, uint64_t address)
{
    size_t first = PATH_MAX - address % PATH_MAX;
    struct iovec to = {trap->path, PATH_MAX};
    struct iovec from[] = {in_ocloc(address, first), in_ocloc(address + first, PATH_MAX - first)};
    ssize_t size = process_vm_readv(trap->pid, &to, 1, from, ARRAY_SIZE(from), 0);

    if (size > 0)
        errno = ENAMETOOLONG;
    return size > 0 && memchr(trap->path, '\0', size);
}

bool trap_receive(struct trap *trap, int listener)
{
    struct seccomp_notif call = {0};

    if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call) < 0)
        return false;
    trap->listener = listener;
    trap->id = call.id;
    trap->instruction = call.data.instruction_pointer;
    trap->opens = call.data.nr == SYS_openat;
    trap->open_flags = trap->opens ? (int)call.data.args[2] : 0;
    trap->stat_address = trap->opens ? 0 : call.data.args[2];
    if (read_path(trap, call.data.args[1]))
        return true;
    trap_fail(trap, errno);
    return false;
}

static void give_status(const struct trap *trap, struct stat *status)
{
    struct iovec from = {status, sizeof *status}, to = in_ocloc(trap->stat_address, sizeof *status);

    trap_fail(trap, process_vm_writev(trap->pid, &from, 1, &to, 1, 0) < 0 ? errno : 0);
}

void trap_give_file(const struct trap *trap, int fd)
{
    struct seccomp_notif_addfd request = {.id = trap->id, .srcfd = fd};
    struct stat status;

    if (!trap->opens) {
        if (fstat(fd, &status) < 0)
            trap_fail(trap, errno);
        else
            give_status(trap, &status);
        return;
    }

    /* A duplicate shares the position, which an earlier one may have moved. */
    lseek(fd, 0, SEEK_SET);
    int number = ioctl(trap->listener, SECCOMP_IOCTL_NOTIF_ADDFD, &request);
    if (number < 0)
        trap_fail(trap, errno);
    else
        answer(trap, (struct seccomp_notif_resp){.val = number});
}

/* Clang takes directories with one inode number for the same. */
void trap_give_directory(const struct trap *trap)
{
    struct stat status = {
        .st_mode = S_IFDIR | S_IRUSR | S_IXUSR,
        .st_ino = XXH3_64bits(trap->path, strlen(trap->path)),
    };

    if (trap->opens)
        trap_fail(trap, EISDIR);
    else
        give_status(trap, &status);
}
