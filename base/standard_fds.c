/* SPDX-License-Identifier: MIT */
#include "base/standard_fds.h"

#include <fcntl.h>

#include "base/macro.h"

void standard_fds_reserve(void)
{
    /* open() takes the lowest free number. */
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 &&
            open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY) < 0)
            exit(EXIT_FAILURE);
}
