/* SPDX-License-Identifier: MIT */
/* Room for a job's large data while the job is queued. A connection's jobs share one memfd, so that
 * a long queue does not use up the host's descriptors. */
#pragma once

#include "libzebind/connection.h"

/* A shared buffer starts on a page, whatever size the daemon's or the GPU's pages are. */
enum {
    STAGING_ALIGNMENT = 64 * KIB
};

/* A zeroed one is empty. */
struct staging {
    struct staging_file *file;
    int fd;
    uint64_t offset, size;
};

/* The bytes are zero. `size` is a multiple of the alignment. */
int staging_reserve(struct zebind *zebind, uint64_t size, struct staging *staging);
void staging_release(struct zebind *zebind, struct staging *staging);
