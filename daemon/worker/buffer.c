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

static void release_host(struct buffer *buffer)
{
    uint64_t lead = buffer->shared_offset % HOST_PAGE_BYTES;

    if (buffer->host)
        munmap(TAKE_POINTER(buffer->host) - lead, lead + buffer->size);
    if (buffer->shared_fd >= 0)
        close(take_fd(&buffer->shared_fd));
}

void buffer_free(struct buffer *buffer)
{
    release_host(buffer);
    tenant_refund(buffer->allocator->tenant, buffer->host_charge);
    memory_release(buffer->memory);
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
        buffer->memory = memory_import(allocator, buffer->shared_fd, buffer->shared_offset,
                                       buffer->size, buffer->host_charge, error);
    else
        buffer->memory = memory_allocate(allocator, buffer->target.size, DEVICE_MEMORY_BUFFER,
                                         buffer->shared ? 0 : buffer->host_charge, error);
    if (buffer->memory)
        buffer->target.address = buffer->memory->span.address;
    return buffer->memory;
}

static uint64_t locate_on_device(const struct buffer *buffer, uint64_t offset, uint64_t size,
                                 uint8_t **bytes)
{
    uint64_t length = is_padded(buffer) ? hw_image_locate(&buffer->image, offset, &offset) : size;

    *bytes = buffer->memory->span.map + offset;
    return MIN(length, size);
}

static void copy_with_host(struct buffer *buffer, bool to_device)
{
    uint8_t *bytes;

    for (uint64_t done = 0, length; done < buffer->size; done += length) {
        length = locate_on_device(buffer, done, buffer->size - done, &bytes);
        if (to_device)
            memcpy(bytes, buffer->host + done, length);
        else
            memcpy(buffer->host + done, bytes, length);
    }
}

void buffer_end_move(struct buffer *buffer, bool keep)
{
    if (!keep) {
        memory_release(TAKE_POINTER(buffer->memory));
    } else if (buffer->shared && !can_import(buffer)) {
        close(take_fd(&buffer->shared_fd));
    } else {
        if (buffer->written && !buffer->shared)
            copy_with_host(buffer, true);
        release_host(buffer);
    }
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

uint64_t buffer_locate(const struct buffer *buffer, uint64_t offset, uint64_t size, uint8_t **bytes)
{
    if (!buffer->host)
        return locate_on_device(buffer, offset, size, bytes);
    *bytes = buffer->host + offset;
    return size;
}

void buffer_copy_in(struct buffer *buffer, uint64_t offset, const uint8_t *bytes, uint64_t size)
{
    uint8_t *place;

    buffer->written = true;
    for (uint64_t done = 0, length; done < size; done += length) {
        length = buffer_locate(buffer, offset + done, size - done, &place);
        memcpy(place, bytes + done, length);
    }
}

void buffer_copy_out(const struct buffer *buffer, uint64_t offset, uint8_t *bytes, uint64_t size)
{
    uint8_t *place;

    for (uint64_t done = 0, length; done < size; done += length) {
        length = buffer_locate(buffer, offset + done, size - done, &place);
        memcpy(bytes + done, place, length);
    }
}

bool buffer_is_mirrored(const struct buffer *buffer)
{
    if (!buffer->shared)
        return false;

    const struct device_memory *backing = buffer->memory->backing;
    return buffer->host || backing->copied || (backing->lacks_atomics && buffer->needs_atomics);
}

bool buffer_before_run(struct buffer *buffer, struct error *error)
{
    struct memory *memory = buffer->memory;

    if (buffer->host) {
        copy_with_host(buffer, true);
        return true;
    }
    if (memory->backing->lacks_atomics &&
        !device_memory_allow_atomics(memory->device, memory->backing, error))
        return false;
    device_memory_to_gpu(memory->device, memory->backing, 0, buffer->size);
    return true;
}

void buffer_after_run(struct buffer *buffer)
{
    if (buffer->host)
        copy_with_host(buffer, false);
    else
        device_memory_to_cpu(buffer->memory->device, buffer->memory->backing, 0, buffer->size);
}
