#include "worker/buffer.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>

#include "base/alloc.h"

#define HOST_PAGE_BYTES ((uint64_t)getpagesize())

static struct buffer *new_named(struct allocator *allocator, const char *name)
{
    size_t name_size = strlen(name) + 1;
    struct buffer *buffer = xcalloc(1, sizeof *buffer + name_size);

    buffer->entry.name = memcpy(buffer->name, name, name_size);
    buffer->allocator = allocator;
    buffer->shared_fd = -1;
    return buffer;
}

static bool describe_image(struct buffer *buffer, const struct image_request *image,
                           struct error *error)
{
    buffer->shape = (struct hw_image_shape){
        .kind = image->kind,
        .format = hw_format_by_name(image->order, image->channel, error),
        .width = image->width.value,
        .height = image->height.value,
        .depth = image->depth.value,
        .layers = image->layers.value,
        .row_pitch = image->row_pitch.value,
    };
    if (!buffer->shape.format || !hw_image_lay_out(&buffer->image, NULL, &buffer->shape, error)) {
        error_nest_field(error, "image");
        return false;
    }
    buffer->size = buffer->image.client_bytes;
    return true;
}

static bool check_size(const struct buffer *buffer, const struct buffer_request *request,
                       uint64_t data_bytes, struct error *error)
{
    if (request->size.given && request->size.value != buffer->size)
        return FAIL(error, ERROR_INVALID_JOB, "size",
                    "an image of this shape has %" PRIu64 " bytes, not %" PRIu64, buffer->size,
                    request->size.value);
    if (buffer->size == 0)
        return FAIL(error, ERROR_INVALID_JOB, "data", "a buffer cannot be empty");
    if (data_bytes > buffer->size || (request->shared && data_bytes < buffer->size))
        return FAIL(error, ERROR_INVALID_JOB, request->size.given ? "size" : "data",
                    "the data has %" PRIu64 " bytes, and the %sbuffer %" PRIu64, data_bytes,
                    request->shared ? "shared " : "", buffer->size);
    return true;
}

struct buffer *buffer_new(struct allocator *allocator, const struct buffer_request *request,
                          uint64_t data_bytes, struct error *error)
{
    CLEANUP(buffer_free) struct buffer *buffer = new_named(allocator, request->name);

    buffer->size = request->size.given ? request->size.value : data_bytes;
    if (request->image && !describe_image(buffer, request->image, error))
        return NULL;
    return check_size(buffer, request, data_bytes, error) ? TAKE_POINTER(buffer) : NULL;
}

struct buffer *buffer_new_like(const struct buffer *original)
{
    struct buffer *buffer = new_named(original->allocator, original->name);

    buffer->size = original->size;
    buffer->shape = original->shape;
    return buffer;
}

static void unmap_host(struct buffer *buffer)
{
    uint64_t lead = buffer->shared_offset % HOST_PAGE_BYTES;

    if (buffer->host)
        munmap(TAKE_POINTER(buffer->host) - lead, lead + buffer->size);
}

void buffer_free(struct buffer *buffer)
{
    unmap_host(buffer);
    close_at_exit(&buffer->shared_fd);
    tenant_refund(buffer->allocator->tenant, buffer->host_charge);
    memory_release(buffer->memory);
    free(buffer->snapshot);
    free(buffer);
}

bool buffer_lay_out(struct buffer *buffer, const struct hw_gpu *gpu, struct error *error)
{
    buffer->target = (struct launch_buffer){.size = buffer->size};
    if (buffer->shape.format) {
        if (!hw_image_lay_out(&buffer->image, gpu->product->generation, &buffer->shape, error)) {
            error_nest_field(error, "image");
            return false;
        }
        buffer->target =
            (struct launch_buffer){.size = buffer->image.bytes, .image = &buffer->image};
    }
    if (buffer->target.size > gpu->max_buffer_bytes)
        return FAIL(error, ERROR_LIMIT_EXCEEDED, "buffer-size",
                    "buffer \"%s\" needs %" PRIu64 " bytes, and the device's limit is %" PRIu64,
                    buffer->name, buffer->target.size, gpu->max_buffer_bytes);
    return true;
}

static bool map_host(struct buffer *buffer, int fd, struct error *error)
{
    uint64_t lead = buffer->shared_offset % HOST_PAGE_BYTES;
    uint64_t charge = align_up(buffer->size, HOST_PAGE_BYTES);

    if (!tenant_charge(buffer->allocator->tenant, charge, error))
        return false;
    buffer->host_charge = charge;

    int flags = fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE : MAP_SHARED;
    uint8_t *map = mmap(NULL, lead + buffer->size, PROT_READ | PROT_WRITE, flags, fd,
                        (off_t)(buffer->shared_offset - lead));
    if (map == MAP_FAILED)
        return FAIL(error, ERROR_LIMIT_EXCEEDED, "memory",
                    "cannot map %" PRIu64 " bytes for buffer \"%s\": %s", buffer->size,
                    buffer->name, strerror(errno));
    buffer->host = map + lead;
    return true;
}

static bool is_padded(const struct buffer *buffer)
{
    const struct hw_image *image = &buffer->image;

    return buffer->shape.format &&
           (image->row_pitch != image->client_row_pitch || image->bytes != image->client_bytes);
}

/* Whether the device can have the memfd's own pages, as far as the layout goes. */
static bool can_import(const struct buffer *buffer)
{
    return buffer->shared && !is_padded(buffer) &&
           !(buffer->shape.format && buffer->shared_offset % HOST_PAGE_BYTES);
}

bool buffer_begin_move(struct buffer *buffer, struct error *error)
{
    struct allocator *allocator = buffer->allocator;

    if (!buffer_lay_out(buffer, &allocator->device->gpu, error))
        return false;
    if (can_import(buffer))
        buffer->memory =
            memory_import(allocator, buffer->shared_fd, buffer->shared_offset, buffer->size);
    if (!buffer->memory)
        buffer->memory =
            memory_allocate(allocator, buffer->target.size,
                            buffer->shared ? DEVICE_MEMORY_MAPPED : DEVICE_MEMORY_BUFFER,
                            buffer->host_charge, error);
    if (!buffer->memory)
        return false;

    const struct device_memory *backing = buffer->memory->backing;
    allocator->may_need_mirrors |=
        buffer->shared && (!backing->is_import || backing->lacks_atomics);
    buffer->target.address = backing->span.address;
    return true;
}

void buffer_end_move(struct buffer *buffer, bool keep)
{
    if (!keep)
        memory_release(TAKE_POINTER(buffer->memory));
    else if (buffer->shared)
        close(take_fd(&buffer->shared_fd));
    else
        unmap_host(buffer);
}

static bool move_if_possible(struct buffer *buffer, struct error *error)
{
    if (!buffer->allocator->device)
        return true;
    if (!buffer_begin_move(buffer, error))
        return false;
    buffer_end_move(buffer, true);
    return true;
}

bool buffer_allocate(struct buffer *buffer, struct error *error)
{
    return buffer->allocator->device ? move_if_possible(buffer, error)
                                     : map_host(buffer, -1, error);
}

bool buffer_share(struct buffer *buffer, int fd, uint64_t offset, struct error *error)
{
    buffer->shared = true;
    buffer->shared_offset = offset;
    buffer->shared_fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    if (buffer->shared_fd < 0)
        return FAIL(error, ERROR_LIMIT_EXCEEDED, "descriptors",
                    "cannot keep the memfd of buffer \"%s\": %s", buffer->name, strerror(errno));
    return map_host(buffer, fd, error) && move_if_possible(buffer, error);
}

struct storage buffer_device_storage(const struct buffer *buffer)
{
    return (struct storage){buffer->memory->span, is_padded(buffer) ? &buffer->image : NULL};
}

struct storage buffer_storage(const struct buffer *buffer)
{
    bool is_on_host = buffer->shared || !buffer->memory;

    return is_on_host ? host_storage(buffer->host) : buffer_device_storage(buffer);
}

bool buffer_check_range(const struct buffer *buffer, uint64_t offset, uint64_t size,
                        const char *size_field, struct error *error)
{
    return range_fits(offset, size, buffer->size) ||
           FAIL(error, ERROR_INVALID_JOB, offset > buffer->size ? "offset" : size_field,
                "%" PRIu64 " bytes from offset %" PRIu64 " end past the %" PRIu64
                " of buffer \"%s\"",
                size, offset, buffer->size, buffer->name);
}
