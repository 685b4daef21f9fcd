#include "libzebind/bytes.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "proto/base64.h"

bool memfd_resize(int fd, uint64_t size)
{
    struct rlimit limit;

    /* Growing a file past this limit would raise SIGXFSZ. */
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && size > limit.rlim_cur) {
        errno = EFBIG;
        return false;
    }
    return TEMP_FAILURE_RETRY(ftruncate(fd, wire_size(size))) == 0;
}

int memfd_zeroed(uint64_t size, struct zebind_error *failure)
{
    CLEANUP(close)
    int fd = descriptor_off_stdio(memfd_create("libzebind", MFD_CLOEXEC | MFD_ALLOW_SEALING));

    if (fd < 0 || !memfd_resize(fd, size) || fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK) < 0)
        return SET_FAILURE(failure, ZEBIND_ERROR_SYSTEM,
                           "cannot make a memfd of %" PRIu64 " bytes: %m", size);
    return take_fd(&fd);
}

int memfd_new(struct zebind *zebind, uint64_t size)
{
    struct zebind_error failure;
    int fd = memfd_zeroed(size, &failure);

    return fd < 0 ? connection_fail(zebind, &failure) : fd;
}

int file_open(struct zebind_error *failure, const char *path)
{
    /* Without O_NONBLOCK, a FIFO would stall here instead of being refused by the daemon. */
    int fd = descriptor_off_stdio(open(path ?: "", O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));

    return fd >= 0 ? fd
                   : SET_FAILURE(failure, ZEBIND_ERROR_SYSTEM, "cannot open %s: %m", path ?: "");
}

static int copy(int fd, uint64_t offset, const void *from, void *to, uint64_t size,
                struct zebind_error *failure)
{
    for (uint64_t done = 0; done < size;) {
        ssize_t moved = TEMP_FAILURE_RETRY(
            to ? pread(fd, (char *)to + done, size - done, offset + done)
               : pwrite(fd, (const char *)from + done, size - done, offset + done));
        if (moved <= 0)
            return SET_FAILURE(failure, ZEBIND_ERROR_SYSTEM, "cannot copy through a memfd: %m");
        done += moved;
    }
    return ZEBIND_OK;
}

int memfd_holding(const void *data, uint64_t size, struct zebind_error *failure)
{
    CLEANUP(close) int fd = memfd_zeroed(size, failure);

    if (fd < 0)
        return fd;
    int status = copy(fd, 0, data, NULL, size, failure);
    return status ? status : take_fd(&fd);
}

int memfd_store(struct zebind *zebind, int fd, uint64_t offset, const void *data, uint64_t size)
{
    struct zebind_error failure;

    return copy(fd, offset, data, NULL, size, &failure) ? connection_fail(zebind, &failure)
                                                        : ZEBIND_OK;
}

int memfd_fetch(struct zebind *zebind, int fd, uint64_t offset, void *data, uint64_t size)
{
    struct zebind_error failure;

    return copy(fd, offset, NULL, data, size, &failure) ? connection_fail(zebind, &failure)
                                                        : ZEBIND_OK;
}

json_t *bytes_inline(const void *data, size_t size)
{
    size_t length = base64_encoded_length(size);
    CLEANUP(free) char *text = size < STREAM_MAX_MESSAGE_BYTES ? malloc(length + 1) : NULL;

    if (!text || (size && !data))
        return NULL;
    base64_encode(text, data, size);
    return json_pack("{s:o}", "base64", json_stringn_nocheck(text, length));
}

json_t *bytes_in_file(size_t fd_index, uint64_t offset, uint64_t size)
{
    return json_pack("{s:I, s:I, s:I}", "fd", wire_size(fd_index), "offset", wire_size(offset),
                     "size", wire_size(size));
}

uint64_t chunk_store(const json_t *chunk, uint64_t start, void *destination, uint64_t size)
{
    const json_t *base64 = json_object_get(chunk, "base64");
    const char *text = json_string_value(base64) ?: "";
    size_t length = json_string_length(base64), chunk_size = base64_decoded_size(text, length);
    uint64_t offset = member_integer(chunk, "offset", 0) - start;

    if (!range_fits(offset, chunk_size, size))
        return 0;
    return base64_decode((char *)destination + offset, text, length) ? chunk_size : 0;
}
