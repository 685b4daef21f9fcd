/* SPDX-License-Identifier: MIT */
#include "libzebind/staging.h"

#include <fcntl.h>

#include "libzebind/bytes.h"

/* The file only grows. Ranges that are done with become holes, which cost no memory. */
struct staging_file {
    int fd;
    uint64_t size;
    unsigned ranges;
    pid_t pid;
};

static int start_file(struct zebind *zebind, uint64_t size)
{
    CLEANUP(close) int fd = memfd_new(zebind, size);

    if (fd < 0)
        return fd;
    struct staging_file *file = malloc(sizeof *file);
    if (!file)
        return FAIL_WITH(zebind, ZEBIND_ERROR_SYSTEM, "out of memory");
    *file = (struct staging_file){.fd = take_fd(&fd), .pid = getpid()};
    zebind->staging = file;
    return ZEBIND_OK;
}

int staging_reserve(struct zebind *zebind, uint64_t size, struct staging *staging)
{
    struct staging_file *file = zebind->staging;

    if (!file || !range_fits(file->size, size, INT64_MAX) ||
        !memfd_resize(file->fd, file->size + size)) {
        int status = start_file(zebind, size);

        if (status)
            return status;
        file = zebind->staging;
    }
    *staging = (struct staging){file, file->fd, file->size, size};
    file->size += size;
    file->ranges++;
    return ZEBIND_OK;
}

void staging_release(struct zebind *zebind, struct staging *staging)
{
    struct staging_file *file = TAKE_POINTER(staging->file);

    if (!file)
        return;
    if (--file->ranges) {
        /* After a fork, the range is still the parent's. */
        if (file->pid == getpid())
            fallocate(file->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, staging->offset,
                      staging->size);
        return;
    }
    if (zebind->staging == file)
        zebind->staging = NULL;
    close(file->fd);
    free(file);
}
