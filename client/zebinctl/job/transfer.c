#include "zebinctl/job/transfer.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "zebinctl/data/output.h"
#include "zebinctl/options.h"

/* Large enough that calls cost nothing, and small enough to show progress. */
#define SLICE_BYTES (64 * MIB)

static const struct tree_node *save_node(const struct buffer *buffer)
{
    return node_member(buffer->node, "save");
}

static noreturn void die_saving(const struct buffer *buffer, const char *cause)
{
    die_at(save_node(buffer), EXIT_SYSTEM, "cannot write %s: %s", buffer->save_path, cause);
}

void transfer_stage_outputs(struct job *job)
{
    for (size_t i = 0; i < job->buffer_count; i++) {
        struct buffer *buffer = &job->buffers[i];

        if (!buffer->save_path)
            continue;
        if (strcmp(buffer->save_path, "-") == 0 && options.json)
            JOB_MISTAKE(save_node(buffer), "--json needs standard output for itself");
        buffer->save_fd = output_stage(buffer->save_path);
        if (buffer->save_fd < 0 && errno == EEXIST)
            JOB_MISTAKE(save_node(buffer), "another buffer is saved to %s", buffer->save_path);
        if (buffer->save_fd < 0)
            die_saving(buffer, strerror(errno));
    }
}

static void check(const struct zebind *zebind, const struct buffer *buffer, int status)
{
    if (status)
        die_at(buffer->node, exit_code_by_name(zebind_status_name(status)), "buffer '%s': %s",
               buffer->name, zebind_error_message(zebind));
}

static void move(struct zebind *zebind, const struct buffer *buffer, uint64_t offset,
                 const struct region *region, __typeof__(zebind_write_buffer_fd) *move_slice,
                 const char *verb)
{
    for (uint64_t done = 0; done < region->size; done += SLICE_BYTES) {
        progress("%s %s: %s of %s", verb, buffer->name, format_bytes(done),
                 format_bytes(region->size));
        check(zebind, buffer,
              move_slice(zebind, buffer->name, offset + done, region->fd, region->offset + done,
                         MIN(region->size - done, SLICE_BYTES)));
    }
}

void transfer_upload(struct zebind *zebind, struct buffer *buffer)
{
    check(zebind, buffer,
          buffer->image.kind
              ? zebind_create_described_image(zebind, buffer->name, &buffer->image, buffer->size)
              : zebind_create_buffer(zebind, buffer->name, NULL, buffer->size));
    if (!buffer->contents.kind)
        return;

    const struct region *region =
        contents_produce(&buffer->contents, buffer->type, buffer->contents_count);
    move(zebind, buffer, 0, region, zebind_write_buffer_fd, "Sending");
    contents_drop(&buffer->contents);
}

/* NumPy has no padding in a vector of three. */
static void write_unpadded(const struct buffer *buffer, const uint8_t *bytes)
{
    FILE *stream = fdopen(dup(buffer->save_fd), "a");

    if (!stream)
        die_saving(buffer, strerror(errno));
    for (uint64_t at = 0; at < buffer->result.size; at += element_size(buffer->type))
        fwrite(bytes + at, buffer->type.scalar->size, buffer->type.lanes, stream);
    if (ferror(stream) || fclose(stream) != 0)
        die_saving(buffer, strerror(errno));
}

void transfer_download(struct zebind *zebind, struct buffer *buffer)
{
    bool to_png = buffer->save_path && has_extension(buffer->save_path, ".png");
    bool to_npy = buffer->save_path && has_extension(buffer->save_path, ".npy");
    bool converted = to_png || (to_npy && buffer->type.lanes == 3);
    const uint64_t size = shape_count(&buffer->result_shape) * element_size(buffer->type);
    size_t header_size = 0;

    if (!buffer_is_result(buffer))
        return;
    if (to_npy) {
        const char *header = npy_header(buffer->type, buffer->result_shape, &header_size);

        if (!write_all(buffer->save_fd, header, header_size))
            die_saving(buffer, strerror(errno));
    }
    if (buffer->save_path && !converted) {
        buffer->result = (struct region){buffer->save_fd, header_size, size};
        /* So that a full disk is our error, with the file's name. */
        errno = posix_fallocate(buffer->save_fd, header_size, size);
        if (errno == ENOSPC || errno == EFBIG || errno == EDQUOT)
            die_saving(buffer, strerror(errno));
    } else {
        buffer->result = region_new(size);
    }
    move(zebind, buffer, buffer->result_offset, &buffer->result, zebind_read_buffer_fd,
         "Receiving");
    if (!converted)
        return;

    uint8_t *bytes = region_map(&buffer->result, false);
    const char *problem = NULL;
    if (to_png)
        problem = picture_encode(buffer->save_fd, buffer->type, &buffer->result_shape, bytes);
    else
        write_unpadded(buffer, bytes);
    if (problem)
        die_saving(buffer, problem);
    region_unmap(&buffer->result, bytes);
}
