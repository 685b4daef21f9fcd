#include "worker/buffer.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>

#include "base/alloc.h"

#define HOST_PAGE_BYTES ((uint64_t)getpagesize())

/* Its memory's and the device's records of it, and its place in the registry. */
#define BOOKKEEPING_BYTES 384

static struct buffer *new_named(struct tenant *tenant, const char *name)
{
    size_t name_size = strlen(name) + 1;
    struct buffer *buffer = xcalloc(1, sizeof *buffer + name_size);

    memcpy(buffer->name, name, name_size);
    buffer->expense = tenant_new_expense(tenant);
    buffer->tenant = tenant;
    buffer->share.fd = -1;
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
        .slice_pitch = image->slice_pitch.value,
        .samples = image->samples.value,
        .levels = image->levels.value,
    };

    struct hw_image layout;
    if (!buffer->shape.format || !hw_image_lay_out(&layout, NULL, &buffer->shape, error)) {
        error_nest_field(error, "image");
        return false;
    }
    buffer->size = layout.client_bytes;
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
        return FAIL(error, ERROR_INVALID_JOB, request->parent ? "offset" : "data",
                    "a buffer cannot be empty");
    if ((request->data && data_bytes > buffer->size) ||
        (request->shared && data_bytes < buffer->size))
        return FAIL(error, ERROR_INVALID_JOB, request->size.given ? "size" : "data",
                    "the data has %" PRIu64 " bytes, and the %sbuffer %" PRIu64, data_bytes,
                    request->shared ? "shared " : "", buffer->size);
    return true;
}

struct buffer *buffer_new(struct tenant *tenant, const struct buffer_request *request,
                          uint64_t data_bytes, struct error *error)
{
    CLEANUP(buffer_free) struct buffer *buffer = new_named(tenant, request->name);

    buffer->size = request->size.given ? request->size.value : data_bytes;
    buffer->address = request->address.value;
    buffer->share.no_atomics = request->no_atomics;
    if (!expense_set(&buffer->expense, sizeof *buffer + strlen(buffer->name) + BOOKKEEPING_BYTES,
                     error))
        return NULL;
    if (request->image && !describe_image(buffer, request->image, error))
        return NULL;
    return check_size(buffer, request, data_bytes, error) ? TAKE_POINTER(buffer) : NULL;
}

struct buffer *buffer_new_like(const struct buffer *original)
{
    struct buffer *buffer = new_named(original->tenant, original->name);

    buffer->size = original->size;
    buffer->shape = original->shape;
    return buffer;
}

static void stop_waiting(struct buffer *buffer)
{
    uint64_t lead = buffer->share.offset % HOST_PAGE_BYTES;

    if (buffer->host)
        munmap(TAKE_POINTER(buffer->host) - lead, lead + buffer->size);
    if (buffer->share.fd >= 0)
        close(take_fd(&buffer->share.fd));
}

void buffer_free(struct buffer *buffer)
{
    stop_waiting(buffer);
    tenant_refund(buffer->tenant, buffer->host_charge);
    view_release(buffer->view);
    expense_finish(&buffer->expense);
    free(buffer);
}

bool buffer_share(struct buffer *buffer, int fd, uint64_t offset, struct error *error)
{
    buffer->share.fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    buffer->share.offset = offset;
    buffer->share.size = buffer->size;
    return buffer->share.fd >= 0 ||
           FAIL(error, ERROR_LIMIT_EXCEEDED, "descriptors",
                "cannot keep the memfd of buffer \"%s\": %s", buffer->name, strerror(errno));
}

bool buffer_wait_for_device(struct buffer *buffer, struct error *error)
{
    const struct share_request *share = &buffer->share;
    uint64_t lead = share->offset % HOST_PAGE_BYTES;
    uint64_t charge = align_up(buffer->size, HOST_PAGE_BYTES);

    if (!tenant_charge(buffer->tenant, charge, error))
        return false;
    buffer->host_charge = charge;

    int flags = share->fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE : MAP_SHARED;
    uint8_t *map = mmap(NULL, lead + buffer->size, PROT_READ | PROT_WRITE, flags, share->fd,
                        (off_t)(share->offset - lead));
    if (map == MAP_FAILED)
        return FAIL(error, ERROR_LIMIT_EXCEEDED, "memory",
                    "cannot map %" PRIu64 " bytes for buffer \"%s\": %s", buffer->size,
                    buffer->name, strerror(errno));
    buffer->host = map + lead;
    return true;
}

static bool lay_out_image(const struct buffer *buffer, const struct context *context,
                          struct hw_image *image, struct error *error)
{
    if (!hw_image_lay_out(image, context->device->gpu.product->generation, &buffer->shape, error)) {
        error_nest_field(error, "image");
        return false;
    }
    return buffer->address % hw_tile_bytes(&image->tile) == 0 ||
           FAIL(error, ERROR_INVALID_JOB, "address",
                "this image must start at a multiple of %" PRIu64, hw_tile_bytes(&image->tile));
}

bool buffer_place(struct buffer *buffer, struct context *context, struct error *error)
{
    const uint64_t most = context->device->gpu.max_buffer_bytes;
    struct share_request share = buffer->share;
    struct hw_image image;

    share.image = buffer->shape.format ? &image : NULL;
    if (share.image && !lay_out_image(buffer, context, &image, error))
        return false;

    const struct memory_request request = {share.image ? image.bytes : buffer->size,
                                           DEVICE_MEMORY_BUFFER, buffer->address,
                                           .prepaid_bytes = buffer->host_charge};
    if (request.size > most)
        return FAIL(error, ERROR_LIMIT_EXCEEDED, "buffer-size",
                    "buffer \"%s\" needs %" PRIu64 " bytes, and the device's limit is %" PRIu64,
                    buffer->name, request.size, most);

    CLEANUP(memory_release)
    struct memory *memory = share.fd >= 0 ? memory_share(context, &request, &share, error)
                                          : memory_new(context, &request, error);
    if (memory)
        buffer->view = view_new(memory, 0, request.size, share.image);
    return memory;
}

void buffer_settle(struct buffer *buffer, bool keep)
{
    if (!keep) {
        view_release(TAKE_POINTER(buffer->view));
        return;
    }
    buffer->view->memory->charged_bytes += buffer->host_charge;
    buffer->host_charge = 0;
    stop_waiting(buffer);
}

/* The parent's bytes cannot move, so they must lie as the hardware would have put them. */
static bool fit_image_to_parent(struct hw_image *image, uint64_t address, struct error *error)
{
    const bool has_slices = hw_image_slices(image) > 1;

    if (hw_image_is_interleaved(image))
        return FAIL(error, ERROR_INVALID_JOB, image->levels > 1 ? "image.levels" : "image.samples",
                    "over a buffer, an image has one level and one sample");
    if (image->row_pitch != image->client_row_pitch)
        return FAIL(error, ERROR_INVALID_JOB, "image.rowPitch",
                    "over a buffer, this image needs a row pitch such as %" PRIu64 ", not %" PRIu64,
                    image->row_pitch, image->client_row_pitch);
    if (has_slices && image->bytes != image->client_bytes)
        return FAIL(error, ERROR_INVALID_JOB, "image.height",
                    "over a buffer, this image needs a height such as %" PRIu64
                    ", or a slice pitch of %" PRIu64,
                    image->slice_pitch / image->row_pitch, image->slice_pitch);
    if (address % HW_IMAGE_ALIGNMENT_BYTES)
        return FAIL(error, ERROR_INVALID_JOB, "offset",
                    "an image must start at a multiple of %d bytes in the buffer that holds it",
                    HW_IMAGE_ALIGNMENT_BYTES);
    image->bytes = image->client_bytes;
    return true;
}

bool buffer_place_over(struct buffer *buffer, const struct view *parent, uint64_t offset,
                       struct error *error)
{
    const bool is_image = buffer->shape.format;
    struct hw_image image;

    if (parent->target.image)
        return FAIL(error, ERROR_INVALID_JOB, "parent", "a parent cannot be an image");
    if (is_image && (!lay_out_image(buffer, parent->memory->context, &image, error) ||
                     !fit_image_to_parent(&image, parent->target.address + offset, error)))
        return false;
    buffer->view =
        view_new(parent->memory, parent->offset + offset, buffer->size, is_image ? &image : NULL);
    return true;
}

struct storage buffer_storage(const struct buffer *buffer)
{
    return buffer->view ? view_storage(buffer->view) : host_storage(buffer->host);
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
