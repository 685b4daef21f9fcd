/* SPDX-License-Identifier: MIT */
/* Descriptors that the library keeps. Thousands of jobs may name one file, and a process often has
 * only 1,024 descriptors, so they share one. */
#pragma once

#include <sys/queue.h>
#include <sys/types.h>

#include "base/macro.h"

struct descriptor {
    int fd;

    /* The rest is private. */
    unsigned references;
    dev_t device;
    ino_t inode;
    int flags;
    LIST_ENTRY(descriptor) link;
};

LIST_HEAD(descriptor_list, descriptor);

/* A descriptor that is as good as `fd`, which stays the caller's. Sets errno on failure. */
struct descriptor *descriptor_share(struct descriptor_list *list, int fd);
void descriptor_release(struct descriptor *descriptor);

/* Moves a new descriptor off 0, 1 and 2: if the host has closed those, what it prints would land
 * in it. Passes -1 and errno through. */
int descriptor_off_stdio(int fd);
