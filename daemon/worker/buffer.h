/* A client's buffer or image. Offsets and sizes here are the client's: padding never shows.
 *
 * Its bytes are normally in device memory. They are in host memory while the connection has no
 * device yet, and for a shared image whose layout the device cannot use in place. */
#pragma once

#include "launch/launch.h"
#include "worker/memory.h"
#include "worker/registry.h"
#include "worker/request.h"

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
    int shared_fd; /* until it is imported */
    uint64_t shared_offset;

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

/* Moving to the allocator's device takes two steps, so that a refused call can undo the first. */
bool buffer_begin_move(struct buffer *buffer, struct error *error);
void buffer_end_move(struct buffer *buffer, bool keep);

/* Finds the byte at `offset`, and returns how many lie there in a row, at most `size`. */
uint64_t buffer_locate(const struct buffer *buffer, uint64_t offset, uint64_t size,
                       uint8_t **bytes);
void buffer_copy_in(struct buffer *buffer, uint64_t offset, const uint8_t *bytes, uint64_t size);
void buffer_copy_out(const struct buffer *buffer, uint64_t offset, uint8_t *bytes, uint64_t size);

/* Whether it is shared through a copy, which each run must keep in step. */
bool buffer_is_mirrored(const struct buffer *buffer);
bool buffer_before_run(struct buffer *buffer, struct error *error);
void buffer_after_run(struct buffer *buffer);
