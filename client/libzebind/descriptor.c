/* SPDX-License-Identifier: MIT */
#include "libzebind/descriptor.h"

#include <fcntl.h>
#include <sys/stat.h>

static int duplicate(int fd)
{
    return fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
}

/* The daemon uses no file position, so a regular file that was opened the same way will do. */
static struct descriptor *find(struct descriptor_list *list, const struct stat *file, int flags)
{
    struct descriptor *descriptor;

    if (!S_ISREG(file->st_mode))
        return NULL;
    LIST_FOREACH(descriptor, list, link) {
        if (descriptor->device == file->st_dev && descriptor->inode == file->st_ino &&
            descriptor->flags == flags)
            return descriptor;
    }
    return NULL;
}

struct descriptor *descriptor_share(struct descriptor_list *list, int fd)
{
    int flags = fcntl(fd, F_GETFL);
    struct stat file;

    if (flags < 0 || fstat(fd, &file) < 0)
        return NULL;
    struct descriptor *descriptor = find(list, &file, flags);
    if (descriptor) {
        descriptor->references++;
        return descriptor;
    }

    CLEANUP(close) int copy = duplicate(fd);
    descriptor = copy < 0 ? NULL : malloc(sizeof *descriptor);
    if (!descriptor)
        return NULL;
    *descriptor = (struct descriptor){
        .fd = take_fd(&copy),
        .references = 1,
        .device = file.st_dev,
        .inode = file.st_ino,
        .flags = flags,
    };
    LIST_INSERT_HEAD(list, descriptor, link);
    return descriptor;
}

void descriptor_release(struct descriptor *descriptor)
{
    if (!descriptor || --descriptor->references)
        return;
    LIST_REMOVE(descriptor, link);
    close(descriptor->fd);
    free(descriptor);
}

int descriptor_off_stdio(int fd)
{
    if (fd < 0 || fd > STDERR_FILENO)
        return fd;

    CLEANUP(close) int low = fd;
    return duplicate(low);
}
