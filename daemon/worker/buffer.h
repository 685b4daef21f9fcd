/* A client's buffer or image. Offsets and sizes here are the client's: padding never shows.
 *
 * Its bytes are normally in device memory. They are in host memory while the connection has no
 * device yet. Those of a shared buffer are the client's memfd, which the device uses in place if it
 * can, and else through a mirror. */
#pragma once

#include "launch/launch.h"
#include "worker/memory.h"
#include "worker/registry.h"
#include "worker/request.h"
#include "worker/storage.h"

struct buffer {
    struct entry entry;
    uint64_t size;
    struct hw_image_shape shape; /* with no format for a plain buffer */
    struct hw_image image;
    struct launch_buffer target;
    struct memory *memory;
    struct allocator *allocator;

    uint8_t *host;
    uint64_t host_charge;
    bool written; /* else its zeros need not be moved */

    bool shared;
    bool needs_atomics;
    int shared_fd; /* until it has device memory */
    uint64_t shared_offset;
    uint8_t *snapshot; /* what a mirror held at the run's start */

    char name[];
};

/* A buffer with a size and no memory. An InvalidJob's field is within the Buffer. */
struct buffer *buffer_new(struct allocator *allocator, const struct buffer_request *request,
                          uint64_t data_bytes, struct error *error);

/* The same name and shape, with no memory. */
struct buffer *buffer_new_like(const struct buffer *original);
void buffer_free(struct buffer *buffer);
DEFINE_CLEANUP(struct buffer *, buffer_free)

/* Fills in `target`, less its address, if this GPU can have such a buffer. */
bool buffer_lay_out(struct buffer *buffer, const struct hw_gpu *gpu, struct error *error);

/* Gives it zeroed memory, or that of a memfd which cannot shrink; `shared_fd` stays the caller's.
 */
bool buffer_allocate(struct buffer *buffer, struct error *error);
bool buffer_share(struct buffer *buffer, int fd, uint64_t offset, struct error *error);

/* Moving to the allocator's device takes two steps, so that a refused call can undo the first.
 * Between them, the caller transfers the bytes of one that was written and is not shared. */
bool buffer_begin_move(struct buffer *buffer, struct error *error);
void buffer_end_move(struct buffer *buffer, bool keep);

/* The first is where the client's bytes are read and written; the second, what kernels see. */
struct storage buffer_storage(const struct buffer *buffer);
struct storage buffer_device_storage(const struct buffer *buffer);

/* An InvalidJob's field is "offset" or `size_field`. */
bool buffer_check_range(const struct buffer *buffer, uint64_t offset, uint64_t size,
                        const char *size_field, struct error *error);
