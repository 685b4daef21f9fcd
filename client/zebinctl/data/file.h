/* Bytes that have a descriptor, so that the daemon can be handed them without a copy. */
#pragma once

#include "base/macro.h"

#define PIPE_MAX_BYTES (4 * GIB)

struct region {
    int fd;
    uint64_t offset;
    uint64_t size;
};

/* A path, or "-" for standard input. What is not a regular file is read into memory, up to
 * PIPE_MAX_BYTES. Sets errno and returns false on failure; past either limit, it is EFBIG. */
bool region_open(struct region *region, const char *path, uint64_t max_size);

/* `size` bytes of zeros, in memory. */
struct region region_new(uint64_t size);
void region_close(struct region *region);

void *region_map(const struct region *region, bool writable);
void region_unmap(const struct region *region, void *map);

/* The whole of a small file, with a NUL after it. Dies if it cannot be read. */
char *read_file(const char *path, uint64_t max_size, size_t *size);

bool write_all(int fd, const void *bytes, size_t size);
bool has_extension(const char *path, const char *extension);
