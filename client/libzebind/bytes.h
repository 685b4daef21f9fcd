/* Data on its way to or from the daemon: a little goes as base64, a lot through a memfd. */
#pragma once

#include "libzebind/connection.h"

enum {
    INLINE_MAX_BYTES = 32 * KIB
};

/* These return a descriptor, or a negative status. A memfd cannot shrink. */
int memfd_zeroed(uint64_t size, struct zebind_error *failure);
int memfd_holding(const void *data, uint64_t size, struct zebind_error *failure);
int memfd_new(struct zebind *zebind, uint64_t size);
int file_open(struct zebind_error *failure, const char *path);

/* Sets errno on failure. */
bool memfd_resize(int fd, uint64_t size);

int memfd_store(struct zebind *zebind, int fd, uint64_t offset, const void *data, uint64_t size);
int memfd_fetch(struct zebind *zebind, int fd, uint64_t offset, void *data, uint64_t size);

/* The protocol's Bytes; NULL if they cannot be built. */
json_t *bytes_inline(const void *data, size_t size);
json_t *bytes_in_file(size_t fd_index, uint64_t offset, uint64_t size);

/* Decodes a Chunk of the range whose `start` is at `destination`. Returns the bytes stored: none if
 * the chunk is not within the range. */
uint64_t chunk_store(const json_t *chunk, uint64_t start, void *destination, uint64_t size);

/* The daemon refuses a size past its range, which is what this makes of one past JSON's. */
static inline json_int_t wire_size(uint64_t size)
{
    return MIN(size, (uint64_t)INT64_MAX);
}

/* To the daemon, a null is a member that is absent. */
static inline json_t *size_unless_zero(uint64_t size)
{
    return size ? json_integer(wire_size(size)) : json_null();
}
