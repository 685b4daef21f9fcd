/* A buffer or an image that a client has named. Offsets and sizes here are the client's: padding
 * never shows. It is a view, but while the connection has no device it is plain host memory. */
#pragma once

#include "core/view.h"
#include "worker/request.h"

struct buffer {
    uint64_t size;
    struct hw_image_shape shape; /* with no format for a plain buffer */
    uint64_t address;            /* if the client has chosen it; else 0 */
    struct view *view;           /* NULL until it is placed */
    uint64_t mark;               /* for visiting each buffer of a list once */
    struct expense expense;

    /* Only while it waits for a device. */
    struct tenant *tenant;
    uint8_t *host;
    uint64_t host_charge;
    bool written;               /* else its zeros need not be moved */
    struct share_request share; /* its `fd` is -1 unless the buffer is shared */

    char name[];
};

/* A buffer with a size and no memory. `data_bytes` is the size if nothing else gives one. In all of
 * these, an InvalidJob's field is within the Buffer. */
struct buffer *buffer_new(struct tenant *tenant, const struct buffer_request *request,
                          uint64_t data_bytes, struct error *error);

/* The same name and shape, with no memory. */
struct buffer *buffer_new_like(const struct buffer *original);
void buffer_free(struct buffer *buffer);
DEFINE_CLEANUP(struct buffer *, buffer_free)

/* Makes it stand for a range of a memfd that cannot shrink, once it is placed or waits. */
bool buffer_share(struct buffer *buffer, int fd, uint64_t offset, struct error *error);

bool buffer_wait_for_device(struct buffer *buffer, struct error *error);

/* Gives it a view. buffer_settle() then keeps that or takes it back, so that a refused call can
 * leave a buffer waiting. Between the two, the caller transfers the bytes of one that was written.
 */
bool buffer_place(struct buffer *buffer, struct context *context, struct error *error);
void buffer_settle(struct buffer *buffer, bool keep);

/* Gives it a view of the memory of another, which is no image. */
bool buffer_place_over(struct buffer *buffer, const struct view *parent, uint64_t offset,
                       struct error *error);

/* Where the client's bytes are read and written. */
struct storage buffer_storage(const struct buffer *buffer);

/* An InvalidJob's field is "offset" or `size_field`. */
bool buffer_check_range(const struct buffer *buffer, uint64_t offset, uint64_t size,
                        const char *size_field, struct error *error);
