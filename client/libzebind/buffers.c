/* Buffers that last across jobs. */
#include <sys/mman.h>

#include "libzebind/bytes.h"
#include "libzebind/image.h"

/* A large copy reuses one memfd of this size, rather than doubling the data. */
#define SLICE_BYTES (16 * MIB)

static int call_with_fd(struct zebind *zebind, const char *method, json_t *parameters, int fd)
{
    return connection_call(zebind, (struct request){method, parameters, &fd, fd >= 0, false}, NULL);
}

static int create(struct zebind *zebind, json_t *buffer, int fd)
{
    return call_with_fd(zebind, "io.zebind.CreateBuffer", json_pack("{s:o}", "buffer", buffer), fd);
}

int zebind_create_buffer(struct zebind *zebind, const char *name, const void *data, uint64_t size)
{
    HOLD_CONNECTION(zebind);
    int status = create(zebind, json_pack("{s:s, s:I}", "name", name, "size", wire_size(size)), -1);

    if (status || !data)
        return status;
    status = zebind_write_buffer(zebind, name, 0, data, size);
    if (status) {
        struct zebind_error cause = zebind->latest;

        zebind_release_buffer(zebind, name);
        connection_fail(zebind, &cause);
    }
    return status;
}

int zebind_create_shared_buffer(struct zebind *zebind, const char *name, uint64_t size,
                                void **memory)
{
    int status = connection_may_wait(zebind);

    if (status)
        return status;
    if (!size)
        return FAIL_WITH(zebind, ZEBIND_ERROR_INVALID_JOB, "a buffer cannot be empty");
    CLEANUP(close) int fd = memfd_new(zebind, size);
    if (fd < 0)
        return fd;
    void *map = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (map == MAP_FAILED)
        return FAIL_WITH(zebind, ZEBIND_ERROR_SYSTEM, "cannot map the buffer: %m");
    status = create(zebind,
                    json_pack("{s:s, s:b, s:o}", "name", name, "shared", true, "data",
                              bytes_in_file(0, 0, size)),
                    fd);
    if (status)
        munmap(map, size);
    else
        *memory = map;
    return status;
}

static int create_image(struct zebind *zebind, const char *name, json_t *image, uint64_t size)
{
    return create(
        zebind,
        size ? json_pack("{s:s, s:o, s:I}", "name", name, "image", image, "size", wire_size(size))
             : json_pack("{s:s, s:o}", "name", name, "image", image),
        -1);
}

int zebind_create_image(struct zebind *zebind, const char *name, const char *kind,
                        const char *order, const char *channel, const uint64_t *extents,
                        uint64_t size)
{
    return create_image(zebind, name, image_describe_by_extents(kind, order, channel, extents),
                        size);
}

int zebind_create_described_image(struct zebind *zebind, const char *name,
                                  const struct zebind_image *image, uint64_t size)
{
    return create_image(zebind, name, image_describe(image), size);
}

static int check_may_copy(struct zebind *zebind, const void *data, uint64_t size)
{
    int status = connection_may_wait(zebind);

    if (!status && size && !data)
        return FAIL_WITH(zebind, ZEBIND_ERROR_USAGE, "the data is NULL");
    return status;
}

static int write_bytes(struct zebind *zebind, const char *name, uint64_t offset, json_t *bytes,
                       int fd)
{
    return call_with_fd(
        zebind, "io.zebind.WriteBuffer",
        json_pack("{s:s, s:I, s:o}", "name", name, "offset", wire_size(offset), "data", bytes), fd);
}

int zebind_write_buffer_fd(struct zebind *zebind, const char *name, uint64_t offset, int fd,
                           uint64_t fd_offset, uint64_t size)
{
    return write_bytes(zebind, name, offset, bytes_in_file(0, fd_offset, size), fd);
}

int zebind_read_buffer_fd(struct zebind *zebind, const char *name, uint64_t offset, int fd,
                          uint64_t fd_offset, uint64_t size)
{
    return call_with_fd(zebind, "io.zebind.ReadBuffer",
                        json_pack("{s:s, s:I, s:I, s:i, s:I}", "name", name, "offset",
                                  wire_size(offset), "size", wire_size(size), "fd", 0, "fdOffset",
                                  wire_size(fd_offset)),
                        fd);
}

int zebind_write_buffer(struct zebind *zebind, const char *name, uint64_t offset, const void *data,
                        uint64_t size)
{
    HOLD_CONNECTION(zebind);
    int status = check_may_copy(zebind, data, size);

    if (status)
        return status;
    if (size <= INLINE_MAX_BYTES)
        return write_bytes(zebind, name, offset, bytes_inline(data, size), -1);

    CLEANUP(close) int fd = memfd_new(zebind, MIN(size, SLICE_BYTES));
    if (fd < 0)
        return fd;
    /* From the end, so that a range past the buffer is refused before any of it is written. */
    for (uint64_t left = size; left && !status;) {
        uint64_t slice = MIN(left, SLICE_BYTES);

        left -= slice;
        status = memfd_store(zebind, fd, 0, (const char *)data + left, slice);
        if (!status)
            status = zebind_write_buffer_fd(zebind, name, wire_size(offset) + left, fd, 0, slice);
    }
    return status;
}

static int read_inline(struct zebind *zebind, const char *name, uint64_t offset, void *data,
                       uint64_t size)
{
    struct request request = {
        .method = "io.zebind.ReadBuffer",
        .parameters = json_pack("{s:s, s:I, s:I}", "name", name, "offset", wire_size(offset),
                                "size", wire_size(size)),
    };
    json_auto_t *reply = NULL;
    int status = connection_call(zebind, request, &reply);
    const json_t *chunk;
    uint64_t stored = 0;

    for (size_t i = 0; (chunk = member_at(reply, "chunks", i)); i++)
        stored += chunk_store(chunk, offset, data, size);
    if (!status && stored != size)
        return FAIL_WITH(zebind, ZEBIND_ERROR_PROTOCOL, "the daemon sent too little of '%s'", name);
    return status;
}

int zebind_read_buffer(struct zebind *zebind, const char *name, uint64_t offset, void *data,
                       uint64_t size)
{
    HOLD_CONNECTION(zebind);
    int status = check_may_copy(zebind, data, size);

    if (status)
        return status;
    if (size <= INLINE_MAX_BYTES)
        return read_inline(zebind, name, offset, data, size);

    CLEANUP(close) int fd = memfd_new(zebind, MIN(size, SLICE_BYTES));
    if (fd < 0)
        return fd;
    for (uint64_t done = 0; done < size && !status; done += SLICE_BYTES) {
        uint64_t slice = MIN(size - done, SLICE_BYTES);

        status = zebind_read_buffer_fd(zebind, name, offset + done, fd, 0, slice);
        if (!status)
            status = memfd_fetch(zebind, fd, 0, (char *)data + done, slice);
    }
    return status;
}

int zebind_release_buffer(struct zebind *zebind, const char *name)
{
    return call_with_fd(zebind, "io.zebind.Release", json_pack("{s:[s]}", "buffers", name), -1);
}
