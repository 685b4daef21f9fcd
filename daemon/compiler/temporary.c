/* SPDX-License-Identifier: MIT */
#include "compiler/temporary.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>

#include "base/alloc.h"

/* One that is made again hides the earlier one. */
static int find(const struct temporaries *temporaries, const char *path)
{
    for (size_t i = temporaries->count; i--;) {
        if (strcmp(temporaries->items[i].path, path) == 0)
            return temporaries->items[i].fd;
    }
    errno = ENOENT;
    return -1;
}

static int create(struct temporaries *temporaries, const char *path)
{
    if (temporaries->count == MAX_TEMPORARIES) {
        errno = ENOSPC;
        return -1;
    }

    const int fd = memfd_create("ocloc-temporary", MFD_CLOEXEC);
    if (fd >= 0)
        *XAPPEND(temporaries->items, temporaries->count) = (struct temporary){xstrdup(path), fd};
    return fd;
}

bool temporaries_answer(struct temporaries *temporaries, const struct trap *trap)
{
    if (strncmp(trap->path, TEMPORARY_FOLDER "/", strlen(TEMPORARY_FOLDER "/")) != 0)
        return false;

    const int fd = trap->open_flags & O_CREAT ? create(temporaries, trap->path)
                                              : find(temporaries, trap->path);
    if (fd >= 0)
        trap_give_file(trap, fd);
    else
        trap_fail(trap, errno);
    return true;
}

uint64_t temporaries_bytes(const struct temporaries *temporaries)
{
    uint64_t bytes = 0;
    struct stat status;

    for (size_t i = 0; i < temporaries->count; i++)
        bytes += fstat(temporaries->items[i].fd, &status) == 0 ? status.st_size : 0;
    return bytes;
}

void temporaries_finish(struct temporaries *temporaries)
{
    for (size_t i = 0; i < temporaries->count; i++) {
        close(temporaries->items[i].fd);
        free(temporaries->items[i].path);
    }
    free(temporaries->items);
}
